"""Renders a document as Markdown pages that GitHub displays."""

import re
from collections.abc import Iterator
from typing import assert_never

from mplproof.reporting.report import model
from mplproof.reporting.text import escape_control_characters
from mplproof.syntax.printers.latex import LatexPrinter, format_latex

MAIN_PAGE = "report.md"
MAX_DISPLAY_LENGTH = 170  # characters of LaTeX, beyond which a chain is broken at its comparators
# GitHub stops rendering mathematics on a page at about 2,000 formulas plus opening braces.
MAX_PAGE_COST = 1_800
_MARKUP_CHARACTERS = re.compile(r"[][\\`*_<>&#|~]")
_AUTOLINK_TRIGGERS = re.compile(r"[$@]|:(?=//|[\w+-]+:)|(?<=www)\.")  # GitHub finds these after parsing
_BLOCK_OPENER = re.compile(r"^\d*([-+=]|(?<=\d)[.)](?= |$))")
_FORMULA = re.compile(r"\$`(.*?)`\$|```math\n(.*?)\n```", re.DOTALL)
_ANCHOR = re.compile(r'<a name="([^"]+)">')
_LINK_TARGET = re.compile(r"\]\(#([^)]+)\)")


def escape_text(text: str) -> str:
    """Escape `text` with entities, which neither Markdown nor HTML interprets."""
    escaped = _MARKUP_CHARACTERS.sub(_escape_last_character, escape_control_characters(text))
    return _AUTOLINK_TRIGGERS.sub(r"<span>\g<0></span>", escaped)


def _escape_last_character(match: re.Match[str]) -> str:
    return f"{match[0][:-1]}&#{ord(match[0][-1])};"


def _render_inline(inline: model.Inline) -> str:
    match inline:
        case str():
            return escape_text(inline)
        case model.Math(formula, marks):
            return f"$`{format_latex(formula, marks).strip()}`$"
        case model.Styled("code", text):
            return f"<code>{escape_text(text)}</code>"
        case model.Styled() | model.Badge():
            return f"<b>{escape_text(inline.text)}</b>"
        case model.Link(text, anchor):
            return f"[{escape_text(text)}](#{anchor})"
        case _:
            assert_never(inline)


def _render_phrase(phrase: model.Phrase) -> str:
    return _BLOCK_OPENER.sub(_escape_last_character, "".join(map(_render_inline, phrase)).strip())


def _render_anchor(anchor: str) -> str:
    return anchor and f'<a name="{anchor}"></a>'


def _render_display(math: model.Math) -> str:
    lines = math.format_lines(LatexPrinter)
    if sum(map(len, lines)) <= MAX_DISPLAY_LENGTH:
        return " ".join(lines)
    return "\\begin{aligned}\n& " + " \\\\\n& \\quad ".join(lines) + "\n\\end{aligned}"


def _render_bullets(bullets: model.BulletList) -> Iterator[str]:
    depth = -1
    for item_depth, phrase in bullets.items:
        depth = min(item_depth, depth + 1)  # skipping a level would start a code block
        yield f"{'  ' * depth}- {_render_phrase(phrase)}"


def _render_block(block: model.Block, figures: dict[str, str]) -> str:
    """Return the Markdown of `block`, and add any SVG that it shows to `figures`, by path."""
    match block:
        case model.Heading(level, text, anchor):
            return f"{'#' * (level + 1)} {_render_anchor(anchor)}{_render_phrase(text)}"
        case model.Paragraph(text):
            return _render_phrase(text)
        case model.Display(math):
            return f"```math\n{_render_display(math)}\n```"
        case model.BulletList():
            return "\n".join(_render_bullets(block))
        case model.Card(title, fields, anchor):
            items = [f"- <i>{escape_text(label)}:</i> {_render_phrase(phrase)}" for label, phrase in fields]
            return "\n".join([_render_anchor(anchor) + _render_phrase(title), "", *items])
        case model.Table(headers, _, rows):
            cells = [list(map(escape_text, headers)), ["---"] * len(headers)]
            cells += [list(map(_render_phrase, row)) for row in rows]
            return "\n".join(f"| {' | '.join(row)} |" for row in cells)
        case model.Figure(svg, caption):
            path = f"figures/report-{len(figures) + 1}.svg"
            figures[path] = svg
            return f"![Figure {len(figures)}]({path})\n\n{_render_phrase(caption)}"
        case _:
            assert_never(block)


def compute_math_cost(markdown: str) -> int:
    """Return the number of formulas in `markdown` plus the number of opening braces in them."""
    return sum(1 + match[0].count("{") for match in _FORMULA.finditer(markdown))


def _render_sections(blocks: list[model.Block], figures: dict[str, str]) -> list[str]:
    """Render `blocks` as texts that are each kept on one page: a heading or a card starts a new one."""
    sections: list[list[str]] = [[]]
    is_after_heading = True
    for block in blocks:
        if isinstance(block, model.Heading | model.Card) and not is_after_heading:
            sections.append([])
        is_after_heading = isinstance(block, model.Heading)
        sections[-1].append(_render_block(block, figures))
    return ["\n\n".join(filter(None, section)) for section in sections if section]


def _paginate(sections: list[str]) -> list[list[str]]:
    pages: list[list[str]] = []
    page_cost = 0
    for section in sections:
        cost = compute_math_cost(section)
        if not pages or page_cost + cost > MAX_PAGE_COST:
            pages.append([])
            page_cost = 0
        pages[-1].append(section)
        page_cost += cost
    return pages


def render_markdown(document: model.Document) -> dict[str, str]:
    """Return the pages and the figures of `document` by path. A short report is a single page."""
    figures: dict[str, str] = {}
    summary = _render_sections(list(document.summary), figures)
    appendices = _render_sections(list(document.appendices), figures)
    pages = _paginate([*summary, "---", *appendices])
    if len(pages) > 1:
        pages = _paginate(summary) + _paginate(appendices)
    names = [MAIN_PAGE, *[f"report-{number}.md" for number in range(2, len(pages) + 1)]]
    header = [f"# {escape_text(document.title)}", _render_phrase([document.subtitle])]
    texts = {}
    for name, page in zip(names, pages, strict=True):
        links = [
            f"<b>{number}</b>" if each == name else f"[{number}]({each})"
            for number, each in enumerate(names, 1)
        ]
        navigation = f"Page {' · '.join(links)}" if len(names) > 1 else ""
        texts[name] = "\n\n".join(filter(None, [*header, *page, navigation])) + "\n"
    return _resolve_links(texts) | figures


def _resolve_links(texts: dict[str, str]) -> dict[str, str]:
    """Prefix each link to an anchor on another page of `texts` with that page's name."""
    anchor_pages = {anchor: name for name, text in texts.items() for anchor in _ANCHOR.findall(text)}

    def resolve_page_links(name: str) -> str:
        def resolve_link(match: re.Match[str]) -> str:
            page = anchor_pages[match[1]]
            return match[0] if page == name else f"]({page}#{match[1]})"

        return _LINK_TARGET.sub(resolve_link, texts[name])

    return {name: resolve_page_links(name) for name in texts}
