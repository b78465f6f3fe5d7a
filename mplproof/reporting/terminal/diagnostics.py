"""One result as a compiler would print it: the verdict, the location, the evidence and the fix."""

from collections.abc import Iterable

lazy import click

from mplproof.core.results import Result
from mplproof.core.source import STATEMENT_FILE
from mplproof.reporting.json_output import format_sentence
from mplproof.reporting.notes import (
    Note,
    format_headline,
    format_label,
    format_reading,
    list_assumptions,
    list_notes,
    list_rocq_notes,
)
from mplproof.reporting.terminal.source_lines import find_source_mark, quote_source_line
from mplproof.reporting.text import escape_control_characters
from mplproof.syntax.printers.phrases import format_count
lazy from mplproof.documents.files import FileLoader

STANDING_COLOURS = {"holds": "green", "undecided": "cyan", "warning": "yellow", "known": "magenta"}


def _style_by_standing(text: str, result: Result, use_colour: bool) -> str:
    if not use_colour:
        return text
    if result.standing == "unchecked":
        return click.style(text, dim=True)
    return click.style(text, fg=STANDING_COLOURS.get(result.standing, "red"))


def _format_notes(notes: Iterable[Note], margin: str) -> list[str]:
    return [
        f"{margin} = {note.label}: {escape_control_characters(note.text)}"
        if note.label
        else f"{margin}     {escape_control_characters(note.text)}"
        for note in notes
    ]


def _format_title(result: Result, use_colour: bool) -> str:
    claim, headline = result.claim, format_headline(result)
    if claim.file != STATEMENT_FILE and not claim.is_in_paper:
        headline = f"{claim.id}{claim.title and f' ({claim.title})'}: {headline}"
    headline = escape_control_characters(headline)
    label = _style_by_standing(format_label(result), result, use_colour)
    return f"{label}: {click.style(headline, bold=True) if use_colour else headline}"


def format_diagnostic(result: Result, use_colour: bool = False, loader: FileLoader | None = None) -> str:
    """Return all that is known of `result`, and of each supplied correction that does not hold.

    The quoted source line comes from `loader`, by default from the disk.
    """
    mark = find_source_mark(result)
    is_in_file = result.claim.file != STATEMENT_FILE
    line_number = str(mark.line) if is_in_file else " "
    margin = " " * len(line_number)
    lines = [_format_title(result, use_colour)]
    if is_in_file:
        lines.append(f"{margin}--> {escape_control_characters(mark.file)}:{mark.line}:{mark.column}")
    if result.standing != "holds" and (quotation := quote_source_line(result, mark, loader)):
        source_line, carets = quotation
        lines.append(f"{line_number} | {source_line}")
        if carets:
            lines.append(
                f"{margin} | {_style_by_standing(f'{carets} {mark.label}'.rstrip(), result, use_colour)}"
            )
    lines += _format_notes(list_notes(result), margin)
    if result.outline:
        lines.append("")
        lines += [
            "  " * line.depth + escape_control_characters(format_sentence(line.parts))
            for line in result.outline
        ]
    for correction in result.corrections:
        if correction.standing != "holds":
            lines += ["", format_diagnostic(correction, use_colour, loader)]
    return "\n".join(lines)


def format_summary(result: Result, use_colour: bool = False) -> str:
    """Return one line for a result that needs no action, followed by its assumptions."""
    if result.statement and not (result.verdict == "skipped" and result.message):
        text = format_reading(result.statement)
    else:
        text = format_headline(result)
    if other_count := len(result.readings[1:]):
        text += f"  (and in its {format_count(other_count, 'other reading').removeprefix('1 ')})"
    label = _style_by_standing(format_label(result), result, use_colour)
    first_line = f"{label}: {escape_control_characters(f'{result.claim.id}: {text}')}"
    return "\n".join(
        [first_line, *_format_notes([*list_assumptions(result.claim), *list_rocq_notes(result)], " ")]
    )
