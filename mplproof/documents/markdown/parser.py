"""The markdown-it parser, with rules that find formulas and record the offsets of inline elements."""

import re
from collections.abc import Callable
from functools import cache
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline, autolink, backtick, html_inline
from markdown_it.token import Token as BlockToken
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath.index import math_inline_dollar
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from mdit_py_plugins.myst_blocks import myst_block_plugin

from mplproof.documents.model import MATH_ENVIRONMENT

MAX_FORMULA_CHARACTERS = 20_000

# escaped_*: Markdown's backslash escapes apply inside. tex: LaTeX that needs no delimiters.
type SpanKind = Literal[
    "inline", "display", "escaped_inline", "escaped_display", "tex", "comment", "hidden", "reference",
    "label", "unclosed",
]  # fmt: skip
type InlineRule = Callable[[StateInline, bool], bool]


class InlineSpan(NamedTuple):
    """A part of a paragraph that is not plain text, by its offsets with and without its delimiters."""

    kind: SpanKind
    start: int
    end: int
    content_start: int
    content_end: int


# Elements that may span lines and contain what looks like block markup: kind, opener, closer.
_DELIMITERS: tuple[tuple[SpanKind, str, str], ...] = (
    ("display", r"\$\$(?![),;]|\.\s)", r"\$\$"),
    ("escaped_display", r"\\\\\\?\[", r"\\\\\\?\]"),
    ("escaped_inline", r"\\\\\\?\(", r"\\\\\\?\)"),
    ("display", r"\\\[(?!\[)", r"\\\]"),
    ("inline", r"\\\(", r"\\\)"),
    ("display", r"\{%-? *math *-?%\}", r"\{%-? *endmath *-?%\}"),
    ("display", r"\{%-? *katex[^%\n]*%\}", r"\{%-? *endkatex *-?%\}"),
    ("display", r"\{\{< *katex[^<>\n]*>\}\}", r"\{\{< */katex *>\}\}"),
    ("inline", r"\{%-? *m *-?%\}", r"\{%-? *em *-?%\}"),
    ("display", r"<script type=.math/tex[^<>]*>", r"</script>"),
    ("tex", rf"\\begin\{{{MATH_ENVIRONMENT.pattern}\}}", r"\\end\{NAME\}"),
    ("display", r"\\begin\{(?:aligned|split|gathered)\}", r"\\end\{NAME\}"),
    ("comment", r"<!--+", r"-+->"),
    ("hidden", r"\{%-? *(?:comment|highlight\b[^%\n]*) *-?%\}", r"\{%-? *end(?:comment|highlight) *-?%\}"),
    ("hidden", r"\{::comment\}", r"\{:/(?:comment)?\}"),
    (
        "hidden",
        r"<(?:pre|code|script|style|del|s|strike)(?: [^<>]*)?>",
        r"</(?:pre|code|script|style|del|s|strike)>",
    ),
)
_OPENER = re.compile("|".join(f"(?P<d{index}>{opener})" for index, (_, opener, _) in enumerate(_DELIMITERS)))
_CLOSERS = [re.compile(closer) for _, _, closer in _DELIMITERS]
_OPENER_OR_LITERAL = re.compile(rf"{_OPENER.pattern}|\\[$\\`]|(?P<ticks>`+)[^`\n]+(?P=ticks)")
_SHORT_ELEMENTS: tuple[tuple[SpanKind, re.Pattern[str]], ...] = (
    ("inline", re.compile(r"\$`([^`\n]+)`\$")),
    ("inline", re.compile(r"(?:\{math\}|:math:)`([^`]+)`")),
    ("label", re.compile(r":eqlabel:`([^`\n]+)`")),
    ("reference", re.compile(r"[{:](?:eq|(?:prf:|num|eq)?ref)[}:]`(?:[^`<\n]*<)?([^`<>\n]+)>?`")),
    ("reference", re.compile(r"\\(?:eq|c|C|auto)?ref\{([^{}\n]+)\}")),
    ("reference", re.compile(r"\\@ref\(([^()\n]+)\)")),
    ("reference", re.compile(r"@((?:eq|thm|lem|cor|prp|def)-[\w-]+)")),
    ("tex", re.compile(r"(\\(?:(?:re)?newcommand|providecommand|DeclareMathOperator|def)\b.*)")),
    ("hidden", re.compile(r"(~~(?![\s~])[^~]{1,2000}~~|\]\([^()\n]*\)|\[\^[^]\s]+\]|&#?\w+;)")),
    ("hidden", re.compile(r"(\{%[^%\n]*%\}|\{\{[^{}$\n]*\}\}|\{[:#.][^{}$\n]*\}|\{[a-z:]+\}(?=`))")),
    ("unclosed", re.compile(r"(\$\$)")),
)
_CONTENT_TAB = re.compile(r'(?m)^( *)===(?= ")')  # of MkDocs, indented as an admonition is
_MATH_SYMBOL = re.compile(r"[\\=<>^_+≤≥]")
_BLANK_LINE = re.compile(r"\n[ \t>]*\n")
_PROSE_START = re.compile(r" (?:[A-Za-z]+ )?[a-z]{3,}[ .,\n]")
_PROSE_LINE = re.compile(
    r"\n[ \t>]*\n[ \t>]*(?:#+ |```|[*_]*[A-Za-z]{3,}[,:.]?\n|[*_]*[A-Za-z]{2,}[,:]? [a-z]{2,})"
)
_parse_dollar_math = math_inline_dollar(allow_space=True, allow_digits=True, allow_double=False)


def _close_element(opener: re.Match[str], limit: int, unclosed: set[int]) -> InlineSpan | None:
    """Return the element that `opener` starts, if it is closed before the offset `limit`.

    `unclosed` caches the indexes in `_DELIMITERS` of the comment delimiters that have no closer left.
    """
    text, index = opener.string, int(str(opener.lastgroup)[1:])
    kind = _DELIMITERS[index][0]
    is_formula = kind not in ("comment", "hidden")
    is_environment = opener[0].startswith(r"\begin")
    pattern = (
        re.compile(re.escape(opener[0].replace("begin", "end", 1))) if is_environment else _CLOSERS[index]
    )
    if is_formula:
        limit = min(limit, opener.end() + MAX_FORMULA_CHARACTERS)
    closer = None if index in unclosed else pattern.search(text, opener.end(), limit)
    if closer is None:
        if not is_formula:
            unclosed.add(index)
        return None
    if is_environment:
        return InlineSpan(kind, opener.start(), closer.end(), opener.start(), closer.end())
    if is_formula and not _is_formula(opener[0], text[opener.end() : closer.start()], kind):
        return None
    return InlineSpan(kind, opener.start(), closer.end(), opener.end(), closer.start())


def _is_formula(opener: str, content: str, kind: SpanKind) -> bool:
    """Return whether `content` is a formula, and not the text after an unmatched or escaped `opener`."""
    if _BLANK_LINE.search(content):
        is_prose = (
            _PROSE_LINE.search(content) or _PROSE_START.match(content) or not _MATH_SYMBOL.search(content)
        )
        if is_prose or "inline" in kind:
            return False
    if opener not in (r"\(", r"\["):
        return True
    # These are also how Markdown escapes plain brackets.
    has_markup = re.search(r"\]\(|\\\\\(|</[a-z]+>", content)
    return len(content.strip()) < 3 or (_MATH_SYMBOL.search(content) is not None and not has_markup)


def _parse_paragraph(state: StateBlock, start_line: int, end_line: int, silent: bool) -> bool:
    """Parse a paragraph in which a formula or a comment spans lines; leave any other to the later rules.

    Inside such an element, a blank line or a line that starts with `>`, `-` or `=` ends nothing.
    """
    terminators = state.md.block.ruler.getRules("paragraph")
    parent_type, state.parentType = state.parentType, "paragraph"
    line, offset, has_multiline_element = start_line, 0, False
    while True:
        offset = max(offset, state.bMarks[line])
        if match := _OPENER_OR_LITERAL.search(state.src, offset, state.eMarks[line]):
            is_opener = match.lastgroup not in (None, "ticks")
            unclosed = state.env.setdefault("unclosed", set())
            span = _close_element(match, state.eMarks[state.lineMax - 1], unclosed) if is_opener else None
            offset = span.end if span else match.end()
            while state.eMarks[line] < offset:
                line, has_multiline_element = line + 1, True
            continue
        line += 1
        if line >= state.lineMax or state.isEmpty(line):
            break
        is_continuation = state.sCount[line] < 0 or state.sCount[line] - state.blkIndent > 3
        if not is_continuation and any(rule(state, line, state.lineMax, True) for rule in terminators):
            break
    state.parentType = parent_type
    if has_multiline_element:
        state.line = line
        token = state.push("inline", "", 0)
        token.content = state.getLines(start_line, line, state.blkIndent, False)
        token.map = [start_line, line]
    return has_multiline_element


def _record_span(state: StateInline, span: InlineSpan) -> bool:
    state.env["spans"].append(span)
    state.pos = span.end
    return True


def _parse_element(state: StateInline, silent: bool) -> bool:
    """Record the formula, comment, reference or template tag at the current position."""
    if state.src[state.pos] not in "$\\{<:@~][&":
        return False
    opener = _OPENER.match(state.src, state.pos)
    if opener and (span := _close_element(opener, state.posMax, state.env["unclosed"])):
        return _record_span(state, span)
    for kind, pattern in _SHORT_ELEMENTS:
        if match := pattern.match(state.src, state.pos):
            return _record_span(state, InlineSpan(kind, *match.span(), *match.span(1)))
    return False


def _parse_single_dollars(state: StateInline, silent: bool) -> bool:
    """Record `$...$`, unless the dollar signs are more likely those of prices."""
    start = state.pos
    if not _parse_dollar_math(state, True):
        return False
    end, state.pos = state.pos, start
    content = state.src[start + 1 : end - 1]
    if _is_text_between_prices(content, precedes_digit=state.src[end : end + 1].isdigit()):
        return False
    return _record_span(state, InlineSpan("inline", start, end, start + 1, end - 1))


def _is_text_between_prices(content: str, precedes_digit: bool) -> bool:
    """Return whether `content`, between two dollar signs, is prose. A digit may follow the second sign."""
    if precedes_digit and content[0].isdigit():
        return True
    is_irregular = precedes_digit or content != content.strip()
    has_word = re.search(r"[A-Za-z]{2}", content) is not None
    return is_irregular and not _MATH_SYMBOL.search(content) and (has_word or not content.strip(" ,;\n"))


def _hide_matches(rule: InlineRule) -> InlineRule:
    """Return `rule`, changed to record the text that it consumes as hidden."""

    def parse_hidden(state: StateInline, silent: bool) -> bool:
        start = state.pos
        return rule(state, True) and _record_span(state, InlineSpan("hidden", start, state.pos, start, start))

    return parse_hidden


@cache
def _get_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark")
    for plugin in (front_matter_plugin, admon_plugin, colon_fence_plugin, deflist_plugin, myst_block_plugin):
        parser.use(plugin)
    parser.use(footnote_plugin, inline=False)
    parser.disable("html_block")  # MathJax also typesets the formulas inside HTML
    parser.block.ruler.before("deflist", "math_paragraph", _parse_paragraph)
    inline_rules = parser.inline.ruler
    inline_rules.enableOnly(["text", "escape"])
    inline_rules.before("escape", "math_element", _parse_element)
    inline_rules.before("escape", "math_dollars", _parse_single_dollars)
    for rule in (backtick, autolink, html_inline):
        inline_rules.push(f"hidden_{rule.__name__}", _hide_matches(rule))
    return parser


def parse_blocks(text: str) -> list[BlockToken]:
    """Return the block-level tokens of `text`, whose inline content is left unparsed."""
    parser = _get_parser()
    tokens: list[BlockToken] = []
    parser.block.parse(_CONTENT_TAB.sub(r"\1!!!", text), parser, {}, tokens)
    return tokens


def find_inline_spans(text: str) -> list[InlineSpan]:
    """Return the parts of the paragraph `text` that are not plain text, in order."""
    parser = _get_parser()
    spans: list[InlineSpan] = []
    parser.inline.tokenize(StateInline(text, parser, {"spans": spans, "unclosed": set()}, []))
    return spans
