"""Converts Markdown blocks to TeX tokens: headings to sections, and directives to environments."""

import re
from collections.abc import Sequence

from markdown_it.token import Token as BlockToken

from mplproof.documents.markdown.parser import InlineSpan, find_inline_spans, parse_blocks
from mplproof.documents.markdown.text import MappedText
from mplproof.documents.model import MATH_ENVIRONMENT
from mplproof.documents.tokens import SourceError, Token, join_text

MAX_DIRECTIVE_DEPTH = 10

_STATEMENT_KINDS = "Theorem|Lemma|Proposition|Corollary|Claim|Fact|Definition|Assumption|Example|Remark|Proof"
# The start of a paragraph that opens a statement, unlike "Lemma 3 shows that" or "Proof of the pudding".
_STATEMENT_START = re.compile(
    rf"\s*(?:<\w+>|[*_])*({_STATEMENT_KINDS})(?!s| of the|(?: [A-Z]?[\d.]+)? [a-z]+ (?!Theorem|Lemma))"
)
_STATEMENT_CONTINUATION = re.compile(r"(Moreover|Further\w*|Let|Suppose|Assume|If|Define|Also|In addition)\b")
_DIRECTIVE_ENVIRONMENT = re.compile(
    rf"\b({_STATEMENT_KINDS}|conjecture|observation|axiom|algorithm|exercise|property)\b"
    r"|#(thm|lem|cor|prp|def|exm|exr)-",
    re.IGNORECASE,
)
_ENVIRONMENT_ALIASES = {
    **{"thm": "theorem", "lem": "lemma", "cor": "corollary", "prp": "proposition", "def": "definition"},
    **{"exm": "example", "exr": "exercise", "axiom": "assumption"},
}
_PROSE_DIRECTIVE = re.compile(
    rf"\{{(prf:|{_STATEMENT_KINDS}|note|warning|tip|hint|important|attention|caution|danger|error|seealso"
    r"|admonition|exercise|solution|dropdown|toggle|margin|sidebar|topic|epigraph"
    r"|card|tab|grid|div|only|block|figure|list-table|conjecture|axiom|algorithm|observation|property)",
    re.IGNORECASE,
)
_CODE_DIRECTIVE = re.compile(r"\{(code|literalinclude|raw|eval-rst|mermaid)|.*\.(content-)?hidden\b")
_DIRECTIVE_OPTIONS = re.compile(r"(?:\s*---\n(?s:.*?)\n---[ \t]*(?:\n|$)|(?:[ \t]*:[\w-]+:.*(?:\n|$))*)")
_LABEL_OPTION = re.compile(r"\b(?:label|name) *[:=] *['\"]?([^\s'\",}]+)|#([\w:-]+)")
_MACRO_DEFINITION = re.compile(r"\\(?:(?:re)?newcommand|DeclareMathOperator|def)\b.*\}")
# Just after a display: a printed number, a MyST label, or a Quarto label.
_DISPLAY_SUFFIX = re.compile(
    r"[ \t]*(?:\n?[ \t]*\((?P<tag>[A-Z]?[\d.]+[a-z]?)\)"
    r"|\((?P<label>[\w:.-]+)\)|\{#(?P<id>[^\s{}]+)\})[ \t]*$",
    re.MULTILINE,
)
_FOLLOWING_WORD = re.compile(r"[ \t,.;:)-]*[A-Za-z]")
_END_OF_PROOF = frozenset(("∎", "■", "□", "◻", "QED", r"\square", r"\blacksquare", r"\qed", r"\Box"))


def convert_markdown(text: str, file: str, warnings: list[SourceError]) -> list[Token]:
    """Return the TeX tokens of the Markdown `text` of `file`. Problems are appended to `warnings`."""
    converter = _Converter(warnings)
    converter.convert_blocks(MappedText.from_file(text, file), depth=0)
    return converter.tokens


class _Converter:
    def __init__(self, warnings: list[SourceError]) -> None:
        self.tokens: list[Token] = []
        self._warnings = warnings
        self._statement = ""  # the open environment that a paragraph or a heading has started
        self._statement_scope = ""  # "heading", "quote" or "paragraph": what it ends with
        self._quote_depth = 0
        self._in_explicit_environment = False  # in a directive that names a theorem or a proof
        self._display_closer_index: int | None = None  # in `tokens`, until text follows the display

    def _emit_command(self, origin: Token, command: str, argument: str) -> None:
        self.tokens += origin.derive_tokens(command, "{", argument, "}")

    # Blocks

    def convert_blocks(self, source: MappedText, depth: int) -> None:
        blocks = parse_blocks(source.text)
        origin = source.make_token(" ", 0)
        admonitions: list[str] = []
        for index, block in enumerate(blocks):
            if block.map:
                origin = Token(
                    " ", source.file, source.origins[min(block.map[0], len(source.lines) - 1)][0], 1
                )
            match block.type:
                case "inline" if block.map and blocks[index - 1].type != "admonition_title_open":
                    content = source.locate_content(block.content, block.map[0])
                    if index and blocks[index - 1].type == "heading_open":
                        self._convert_heading(content, origin)
                    else:
                        self._convert_paragraph(content, origin)
                case "fence" | "colon_fence" if block.map:
                    self._convert_fence(
                        block, source.locate_content(block.content, block.map[0] + 1), origin, depth
                    )
                case "front_matter":
                    header = source.locate_content(block.content, 1)
                    for definition in _MACRO_DEFINITION.finditer(header.text):
                        self.tokens += header.tokenize_formula(*definition.span())
                case "list_item_open":
                    self.tokens += origin.derive_tokens(r"\item")
                case "blockquote_open" | "blockquote_close":
                    self._quote_depth += block.nesting
                case "admonition_open":
                    admonitions.append(
                        self._begin_directive(f"{block.meta.get('tag')} {block.content}", "", origin)
                    )
                case "admonition_close":
                    self._end_directive(admonitions.pop(), origin)
                case "footnote_reference_open":
                    self.tokens += origin.derive_tokens(r"\footnote", "{")
                case "footnote_reference_close":
                    self.tokens += origin.derive_tokens("}", r"\par")

    def _set_statement(self, name: str, origin: Token, scope: str = "") -> None:
        """End the open statement, and open one of the environment `name` unless that is empty."""
        if self._statement:
            self._emit_command(origin, r"\end", self._statement)
        if name:
            self._emit_command(origin, r"\begin", name)
        self._statement, self._statement_scope = name, scope

    def _convert_heading(self, content: MappedText, origin: Token) -> None:
        if self._in_explicit_environment:
            return
        statement = _STATEMENT_START.match(content.text)
        self._set_statement(statement[1].lower() if statement else "", origin, "heading")
        if not statement:
            title = content.tokenize_prose(0, len(content.text))
            self.tokens += [*origin.derive_tokens(r"\section", "{"), *title, *origin.derive_tokens("}")]
        if not statement and not re.search(r"[=<>]|\\[lg]e", content.text):
            return
        self._convert_inline(content)
        self.tokens += origin.derive_tokens(r"\par")

    def _convert_paragraph(self, content: MappedText, origin: Token) -> None:
        statement = None if self._in_explicit_environment else _STATEMENT_START.match(content.text)
        if statement:
            self._set_statement(statement[1].lower(), origin, "quote" if self._quote_depth else "paragraph")
        elif self._statement not in ("", "proof") and self._ends_statement(content.text.lstrip(" *_")):
            self._set_statement("", origin)
        is_table = len(content.lines) > 1 and re.fullmatch(r"[ :|-]*-[ :]*\|[ :|-]*", content.lines[1])
        if is_table:
            self._emit_command(origin, r"\begin", "tabular")
        self._convert_inline(content)
        if is_table:
            self._emit_command(origin, r"\end", "tabular")
        self.tokens.append(content.make_token(r"\par", len(content.text), typed=False))

    def _ends_statement(self, paragraph: str) -> bool:
        """Return whether `paragraph` comes after the open theorem or definition, and not inside it."""
        if self._statement_scope != "paragraph":
            return self._statement_scope == "quote" and not self._quote_depth
        follows_display = self._display_closer_index is not None
        is_continuation = (
            re.match(r"Then\b", paragraph)
            or self.tokens[-1].text == r"\item"
            or (follows_display and _STATEMENT_CONTINUATION.match(paragraph))
        )
        return paragraph[:1].isupper() and not is_continuation

    def _convert_fence(self, block: BlockToken, content: MappedText, origin: Token, depth: int) -> None:
        """Convert a `math` fence, a MyST or bookdown directive or a Pandoc div. Code gives no tokens."""
        info = block.info.strip()
        options = _DIRECTIVE_OPTIONS.match(content.text)
        body_start, option_text = (options.end(), options[0]) if options else (0, "")
        is_prose = (
            not _CODE_DIRECTIVE.match(info) if block.type == "colon_fence" else _PROSE_DIRECTIVE.match(info)
        )
        if re.match(r"(math|\{math\}|\{=(la)?tex\}|katex)(\s|$)", info):
            label = _LABEL_OPTION.search(option_text)
            # MyST prints the parts between blank lines as separate equations.
            parts = (
                r"(?s)\S.*?(?=\n\s*\n\s*[^\s\\&=<>+-]|\Z)" if r"\begin" not in content.text else r"(?s)\S.*"
            )
            for part in re.compile(parts).finditer(content.text, body_start):
                span = InlineSpan("display", *part.span(), *part.span())
                self._emit_formula(content, span, origin)
                origin = content.make_token(" ", part.end() + 2)
            if label:
                self._label_display(r"\label", label[1] or label[2])
        elif is_prose and depth < MAX_DIRECTIVE_DEPTH:
            environment = self._begin_directive(info, option_text, origin)
            was_explicit = self._in_explicit_environment
            self._in_explicit_environment |= bool(environment)
            first_index = content.text.count("\n", 0, body_start)
            self.convert_blocks(content.locate_content(content.text[body_start:], first_index), depth + 1)
            self._in_explicit_environment = was_explicit
            self._end_directive(environment, origin)

    def _begin_directive(self, info: str, option_text: str, origin: Token) -> str:
        """Open the environment that the directive line `info` names, and return its name or ""."""
        match = _DIRECTIVE_ENVIRONMENT.search(info)
        if match is None:
            return ""
        name = (match[1] or match[2]).lower()
        name = _ENVIRONMENT_ALIASES.get(name, name)
        self._set_statement("", origin)
        self._emit_command(origin, r"\begin", name)
        if label := _LABEL_OPTION.search(f"{option_text} {info}"):
            self._emit_command(origin, r"\label", label[1] or label[2])
        return name

    def _end_directive(self, environment: str, origin: Token) -> None:
        if environment:
            self._set_statement("", origin)
            self._emit_command(origin, r"\end", environment)

    # Inline content

    def _convert_inline(self, content: MappedText) -> None:
        position = 0
        for span in find_inline_spans(content.text):
            if span.start < position:
                continue
            self._emit_text(content.tokenize_prose(position, span.start))
            position = span.end
            origin = content.make_token(content.text[span.start : span.end][:2], span.start)
            argument = content.text[span.content_start : span.content_end]
            match span.kind:
                case "comment":
                    self.tokens += content.tokenize_comment(span.content_start, span.content_end)
                case "reference":
                    self._emit_command(origin, r"\ref", argument)
                case "label":
                    self._label_display(r"\label", argument)
                case "unclosed":
                    if not content.text[span.end : span.end + 1].startswith((")", ",", ".", ";")):
                        message = "no `$$` closes this formula, so it is not checked"
                        self._warnings.append(SourceError(message, origin, code="unclosed-formula"))
                case "hidden":
                    pass
                case _:
                    self._emit_formula(content, span, origin)
                    if "inline" not in span.kind and (
                        suffix := _DISPLAY_SUFFIX.match(content.text, position)
                    ):
                        self._label_display(
                            r"\tag" if suffix["tag"] else r"\label", suffix[str(suffix.lastgroup)]
                        )
                        position = suffix.end()
        self._emit_text(content.tokenize_prose(position, len(content.text)))

    def _emit_text(self, tokens: Sequence[Token]) -> None:
        for token in tokens:
            if token.text in _END_OF_PROOF:
                self._set_statement("", token)
            else:
                self.tokens.append(token)
        if any(token.text.isalpha() for token in tokens):
            self._display_closer_index = None

    def _emit_formula(self, content: MappedText, span: InlineSpan, origin: Token) -> None:
        tokens = content.tokenize_formula(
            span.content_start, span.content_end, span.kind.startswith("escaped")
        )
        # In kramdown, `$$` also delimits a formula in the middle of a line.
        is_inline = "inline" in span.kind or (
            _FOLLOWING_WORD.match(content.text, span.end) is not None
            and content.text.startswith("$$", span.start)
            and not re.search(r"\n|\\begin|\\\\", content.text[span.start : span.end])
        )
        environment = re.fullmatch(r"(?s)\s*\\begin\{([\w*]+)\}.*\\end\{\1\}[\s.,]*", join_text(tokens))
        if environment and MATH_ENVIRONMENT.fullmatch(environment[1]):
            last_end = max(index for index, token in enumerate(tokens) if token.text == r"\end")
            self._display_closer_index = len(self.tokens) + last_end
            self.tokens += tokens
        elif span.kind == "tex":
            self.tokens += tokens
        else:
            opening, closing = origin.derive_tokens(*((r"\(", r"\)") if is_inline else (r"\[", r"\]")))
            self.tokens += [
                opening,
                *[token for token in tokens if token.text not in (r"\[", r"\]")],
                closing,
            ]
            self._display_closer_index = None if is_inline else len(self.tokens) - 1
        if any(token.text in _END_OF_PROOF for token in tokens):
            self._set_statement("", origin)

    def _label_display(self, command: str, label: str) -> None:
        """Insert `\\label` or `\\tag` at the end of the display that has just been converted."""
        index = self._display_closer_index
        if index is not None:
            self.tokens[index:index] = self.tokens[index - 1].derive_tokens(command, "{", label, "}")
