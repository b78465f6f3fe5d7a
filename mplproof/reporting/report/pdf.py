"""Renders a document as PDF. The template receives it as JSON, so a user's text is never Typst source."""

import json
from importlib.resources import files
from pathlib import Path
from typing import assert_never

import typst

from mplproof.reporting.report import model
from mplproof.reporting.report.fonts import find_fallback_fonts
from mplproof.reporting.text import escape_control_characters
from mplproof.syntax.printers.typst import TypstPrinter, format_typst


def _serialize_inline(inline: model.Inline) -> object:
    match inline:
        case str():
            return escape_control_characters(inline)
        case model.Math(formula, marks):
            return {"kind": "math", "source": format_typst(formula, marks)}
        case model.Styled(style, text):
            return {"kind": style, "text": escape_control_characters(text)}
        case model.Badge(text, tone):
            colours = {"colour": model.TEXT_COLOURS[tone], "background": model.BACKGROUND_COLOURS[tone]}
            return {"kind": "badge", "text": escape_control_characters(text), **colours}
        case model.Link(text, anchor):
            return {"kind": "link", "text": escape_control_characters(text), "anchor": anchor}
        case _:
            assert_never(inline)


def _serialize_phrase(phrase: model.Phrase) -> list[object]:
    return [_serialize_inline(inline) for inline in phrase]


def _serialize_block(block: model.Block) -> dict[str, object]:
    match block:
        case model.Heading(level, text, anchor):
            return {"kind": "heading", "level": level, "text": _serialize_phrase(text), "anchor": anchor}
        case model.Paragraph(text, is_small):
            return {"kind": "paragraph", "text": _serialize_phrase(text), "small": is_small}
        case model.Display(math):
            return {"kind": "display", "lines": math.format_lines(TypstPrinter)}
        case model.BulletList(items):
            return {"kind": "bullets", "items": [[depth, _serialize_phrase(text)] for depth, text in items]}
        case model.Card(title, fields, anchor):
            rows = [[label, _serialize_phrase(phrase)] for label, phrase in fields]
            return {"kind": "card", "title": _serialize_phrase(title), "fields": rows, "anchor": anchor}
        case model.Table(headers, column_weights, table_rows):
            cells = [_serialize_phrase(cell) for row in table_rows for cell in row]
            return {"kind": "table", "headers": headers, "weights": column_weights, "cells": cells}
        case model.Figure(svg, caption):
            return {"kind": "figure", "svg": svg, "caption": _serialize_phrase(caption)}
        case _:
            assert_never(block)


def render_pdf(document: model.Document) -> bytes:
    data = {
        "title": escape_control_characters(document.title),
        "subtitle": escape_control_characters(document.subtitle),
        "summary": [_serialize_block(block) for block in document.summary],
        "appendices": [_serialize_block(block) for block in document.appendices],
    }
    serialized = json.dumps(data, ensure_ascii=False)
    fonts = find_fallback_fonts(serialized)
    font_directories = sorted({Path(path).parent for path in fonts.paths})
    return typst.compile(
        files(__package__).joinpath("template.typ").read_bytes(),
        font_paths=typst.Fonts(include_system_fonts=False, font_paths=font_directories),
        ignore_system_fonts=True,
        pdf_tags=False,
        sys_inputs={"report": fonts.replace_missing_characters(serialized)},
    )
