"""The source position that a result points to, and the quoted line with carets under it."""

import unicodedata
from pathlib import Path
from typing import NamedTuple

from mplproof.core.expressions import split_links
from mplproof.core.results import Result
from mplproof.core.source import STATEMENT_FILE, Location, Span
from mplproof.reporting.text import MAX_LINE_WIDTH, escape_control_characters
lazy from mplproof.documents.files import FileLoader


class SourceMark(NamedTuple):
    file: str
    line: int
    column: int
    length: int = 0  # 0 for no caret
    label: str = ""


def _make_mark(location: Location, span: Span, label: str = "") -> SourceMark:
    start, end = span
    line, column = location.excerpt.locate(start)
    last_line, last_column = location.excerpt.locate(max(start, end - 1))
    length = max(1, last_column - column + 1) if last_line == line else MAX_LINE_WIDTH
    return SourceMark(location.excerpt.file, line, column, length, label)


def find_source_mark(result: Result) -> SourceMark:
    """Return the smallest span at fault: unreadable text, an undefined term, a typo, or else the relation."""
    claim, outcome = result.claim, result.outcome
    if claim.problem and (location := claim.problem.location):
        return _make_mark(location, location.span)
    if outcome and outcome.culprit and (location := outcome.culprit.location):
        return _make_mark(location, location.span, "has no value")
    if result.repairs and (repair := result.repairs[0]).typo and repair.edits:
        edit, label = repair.edits[0], "likely typo" if repair.clear else "possible typo"
        return SourceMark(edit.file, edit.line, edit.column, max(1, len(edit.old)), label)
    for diagnostic in claim.link.diagnostics if claim.link else ():
        if diagnostic.code == result.code and (location := diagnostic.location):
            return _make_mark(location, location.span)
    if result.statement and outcome and result.verdict != "vacuous":
        unproved_indices = [index for index, link in enumerate(outcome.links) if link.verdict != "proved"]
        link_index = min(unproved_indices, default=0) if outcome.link is None else outcome.link
        if (location := split_links(result.statement.claim)[link_index].location) and location.signs:
            return _make_mark(location, location.signs[0], "fails" if result.verdict == "refuted" else "")
    return SourceMark(claim.file, claim.line, claim.excerpt.locate(0)[1])


def _read_source_line(result: Result, mark: SourceMark, loader: FileLoader | None) -> str | None:
    if mark.file == STATEMENT_FILE:
        text = result.claim.excerpt.text
    else:
        loader, path = loader or FileLoader(), Path(mark.file)
        try:
            text = loader.read_source(path).text if loader.is_file(path) else ""
        except OSError:
            return None
    lines = text.split("\n", mark.line)
    return lines[mark.line - 1] if text and mark.line <= len(lines) else None


def _count_cells(text: str) -> int:
    """Return the width of `text` on a terminal."""
    spacing_characters = [character for character in text if not unicodedata.combining(character)]
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in spacing_characters)


def quote_source_line(result: Result, mark: SourceMark, loader: FileLoader | None) -> tuple[str, str] | None:
    """Return the line at `mark`, shortened round the marked text, and the carets to print under it."""
    if (line := _read_source_line(result, mark, loader)) is None:
        return None
    start = mark.column - 1
    end = start + min(mark.length, MAX_LINE_WIDTH // 2)
    before, marked, after = map(
        escape_control_characters, (line[:start], line[start:end], line[end:].rstrip())
    )
    if len(before + marked + after) > MAX_LINE_WIDTH:
        before_width = max(MAX_LINE_WIDTH // 2, MAX_LINE_WIDTH - len(marked + after))
        before = before if len(before) <= before_width else "..." + before[-before_width:]
        after_width = max(MAX_LINE_WIDTH // 4, MAX_LINE_WIDTH - len(before + marked))
        after = after if len(after) <= after_width else after[:after_width] + "..."
    carets = " " * _count_cells(before) + "^" * max(1, _count_cells(marked)) if mark.length else ""
    return before + marked + after, carets
