"""The panel for one result: its reading, premises, counterexample and repairs."""

import re
from collections.abc import Iterator
from html import escape

from mplproof.core.expressions import Variable, make_relation
from mplproof.core.results import Result
from mplproof.core.statements import Statement
from mplproof.core.types import REAL
from mplproof.reporting.html_view.mathml import render_formula
from mplproof.reporting.json_output import format_type
from mplproof.reporting.notes import format_headline, format_label, list_notes


def render_message(message: str) -> str:
    """Escape one of mplproof's own messages, in which backticks enclose code."""
    return re.sub("`(.+?)`", r"<code>\1</code>", escape(message))


def _render_statement(statement: Statement) -> str:
    types = [
        f"{name}: {format_type(declared)}" for name, declared in statement.variables if declared is not REAL
    ]
    parts = [f'<div class="formula">{render_formula(statement.claim)}</div>']
    if statement.given:
        parts.append(f'<div class="formula">for {", ".join(map(render_formula, statement.given))}</div>')
    if types:
        parts.append(f"<div>{escape('; '.join(types))}</div>")
    return "".join(parts)


def _list_fields(result: Result) -> Iterator[tuple[str, str]]:
    """Yield the label and the HTML of each field. Formulas are typeset, and the other notes are text."""
    statement, outcome = result.statement, result.outcome
    if statement:
        yield "read as", _render_statement(statement)
    if outcome and outcome.point and outcome.verdict in ("refuted", "undefined"):
        equations = [make_relation(Variable(name), "=", value) for name, value in outcome.point.items()]
        yield "false at", f'<div class="formula">{", ".join(map(render_formula, equations))}</div>'
    for note in list_notes(result):
        if note.label != "read as":
            yield note.label, render_message(note.text) if note.label else f"<pre>{escape(note.text)}</pre>"
    for repair in result.repairs[:1]:
        if repair.statement != statement:
            yield "corrected", _render_statement(repair.statement)


def render_details(result: Result) -> str:
    claim = result.claim
    fields = "".join(f"<dt>{escape(label)}</dt><dd>{content}</dd>" for label, content in _list_fields(result))
    return (
        f"<h2>{escape(format_label(result))}</h2><p>{render_message(format_headline(result))}</p>"
        f'<p class="location">{escape(claim.file)}:{claim.line} {escape(claim.where)}</p><dl>{fields}</dl>'
    )
