"""User annotations: `% mplproof:` comments, and the lines of a side file."""

import re
from dataclasses import dataclass

from mplproof.core.source import Excerpt, Segment
from mplproof.core.types import REAL
from mplproof.documents.files import SourceFile
from mplproof.documents.macros import Macro, Parameter
from mplproof.documents.tokens import (
    ANNOTATION_PREFIX,
    SourceError,
    Token,
    join_text,
    split_letters,
    synthesize_tokens,
    tokenize,
)
from mplproof.elaboration.reader import Context, read_formula
from mplproof.syntax.errors import ReadError
from mplproof.syntax.lexer import is_latex
from mplproof.syntax.printers.latex import format_latex

_DIRECTIVE = re.compile(
    r"(?:(?P<target>(?!for |let |macro |skip |by )\S.*?):\s+)??(?:%\s*mplproof:\s*)?"
    r"(?P<kind>for|let|by|macro|skip|ignore|log\s+base)(?![\w.])[ \t:]*(?P<text>.*?)\s*",
    re.IGNORECASE,
)
_MACRO_DEFINITION = re.compile(
    r"(?P<name>\\[A-Za-z]+)(?P<parameters>(?:\s*\{[^{}]+\})*)\s*:?=\s*(?P<body>.*)"
)
# A parameter between these delimiters is a complete function argument, and needs no parentheses.
_ARGUMENT_START = re.compile(r"([(,]|\\\||\\parallel)\s*$")
_ARGUMENT_END = re.compile(r"\s*(\\right)?([),]|\\\||\\parallel)")
_SYNTAX_HINT = (
    "write `for HYPOTHESES`, `let NAME = FORMULA`, `macro \\NAME{a} = FORMULA`, `by \\eqref{LABEL}`, "
    "`log base 2`, `ignore CODE` or `skip`"
)
_MAX_MACRO_PARAMETERS = 9


@dataclass(eq=False)
class Annotation:
    kind: str  # "for", "let", "by", "macro", "skip", "ignore" or "log"
    target: str  # the text before the colon, such as "proof" or "appendix.tex:96"; empty if there is none
    text: Token  # the text after the keyword
    source: Token  # the complete comment or line

    @property
    def excerpt(self) -> Excerpt:
        return Excerpt(self.text.text, self.text.file, (Segment(0, self.text.line, self.text.column),))


def parse_annotation(source: Token) -> Annotation:
    """Parse a comment or a side file line. Raise `SourceError` if `source` is not a valid annotation."""
    prefix = ANNOTATION_PREFIX.match(source.text)
    match = _DIRECTIVE.fullmatch(source.text, prefix.end() if prefix else 0)
    if match is None:
        raise SourceError("this annotation has no known keyword", source, _SYNTAX_HINT)
    kind, target = match["kind"].lower().split()[0], (match["target"] or "").strip()
    text = source._replace(text=match["text"], column=source.column + match.start("text"))
    if prefix and target.lower() not in ("", "proof", "file"):
        raise SourceError(
            f"a comment applies to the next formula, a `proof` or a `file`, not to `{target}`", source
        )
    if not text.text and kind != "skip":
        raise SourceError(f"nothing follows `{match['kind']}`", source, _SYNTAX_HINT)
    if kind == "log" and text.text.lower() not in ("2", "e", "10"):
        raise SourceError("the base is 2, e or 10", text)
    return Annotation(kind, target, text, source)


def split_side_file(side_file: SourceFile) -> list[Token]:
    """Return one token for each line of `side_file` that is neither blank nor a comment."""
    return [
        Token(line.strip(), str(side_file.path), number, len(line) - len(line.lstrip()) + 1)
        for number, line in enumerate(side_file.text.split("\n"), 1)
        if line.strip() and not line.lstrip().startswith("#")
    ]


def convert_to_latex(text: str, origin: Token) -> list[Token]:
    """Return the LaTeX tokens of the formula `text`, which is plain or LaTeX and starts at `origin`."""
    is_application = re.fullmatch(r"[A-Za-z]+'*\s*[\[(][^*/]*[])]", text)
    if is_latex(text) or (is_application and not _is_plain_formula(text)):
        return tokenize(text.replace("$", " "), origin.file, origin.line, origin.column)
    try:
        readings = read_formula(text, _declare_variables(text))
    except ReadError as error:
        raise SourceError(error.message, origin, error.suggestion) from None
    if len(readings) > 1:
        raise SourceError(
            "this formula can be read in more than one way", origin, "add brackets, and write each `*`"
        )
    return synthesize_tokens(format_latex(readings[0]), origin)


def _declare_variables(text: str) -> Context:
    """Return a context in which every name in `text` that is not a function is a real variable."""
    names = re.findall(r"\b(?!e\b|pi\b)[A-Za-z]\w*\b(?!\s*\()", text)
    return Context(variables=dict.fromkeys(names, REAL))


def _is_plain_formula(text: str) -> bool:
    try:
        return bool(read_formula(text, _declare_variables(text)))
    except ReadError:
        return False


def parse_macro_annotation(annotation: Annotation) -> tuple[str, Macro]:
    """Return the name and the definition that `macro \\NAME{a}{b} = FORMULA` states."""
    match = _MACRO_DEFINITION.fullmatch(annotation.text.text)
    if match is None or match["parameters"].count("{") > _MAX_MACRO_PARAMETERS:
        raise SourceError(
            "this does not say what a macro means", annotation.text, "write `macro \\NAME{a} = FORMULA`"
        )
    origin = annotation.text._replace(column=annotation.text.column + match.start("body"))
    parameter_names = [name.strip().lstrip("\\") for name in re.findall(r"\{([^{}]+)\}", match["parameters"])]
    tokens = list(split_letters(convert_to_latex(match["body"], origin) if match["body"] else []))
    body: list[Token] = []
    for index, token in enumerate(tokens):
        if (name := token.text.lstrip("\\")) not in parameter_names:
            body.append(token)
            continue
        reference = f"#{parameter_names.index(name) + 1}"
        before, after = join_text(tokens[:index]), join_text(tokens[index + 1 :])
        is_delimited = _ARGUMENT_START.search(before) and _ARGUMENT_END.match(after)
        body += synthesize_tokens(reference if is_delimited else rf"{{\left({reference}\right)}}", token)
    if parameter_names and not is_latex(match["body"]):
        body = [*synthesize_tokens(r"\left(", origin), *body, *synthesize_tokens(r"\right)", origin)]
    return match["name"], Macro((Parameter(),) * len(parameter_names), body)
