"""Assembles the page: the findings, the coverage of each proof, and the coloured source."""

import base64
import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from importlib.resources import files
from itertools import accumulate
from pathlib import Path
from string import ascii_letters
from typing import NamedTuple

from mplproof.core.claims import IN_WORDS
from mplproof.core.results import Result
from mplproof.reporting.counts import VerdictCounts
from mplproof.reporting.html_view.details import render_details, render_message
from mplproof.reporting.notes import format_headline, format_label
from mplproof.reporting.source_ranges import Position, find_claim_range
from mplproof.reporting.terminal.output import needs_attention

PREAMBLE = (
    '<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><meta name="generator" content="mplproof">'
)
# The symbol of each CSS class, so that no verdict depends on colour alone.
SYMBOLS = {
    "proved": "✓",
    "follows": "⇒",
    "tested": "≈",
    "finding": "✗",
    "warning": "!",
    "undecided": "?",
    "unchecked": "–",
}
_CLASS_LABELS = {
    "finding": "refuted or unreadable",
    "warning": "suspect or a warning",
    "unchecked": "not checked",
}
_CHECKED_VERDICTS = ("proved", "follows", "tested", "refuted", "undefined", "suspect")


class ProofResults(NamedTuple):
    title: str
    indices: list[int]  # of the results in the proof


def classify_result(result: Result) -> str:
    """Return the key of `SYMBOLS` for `result`."""
    if result.verdict in ("proved", "follows", "tested"):
        return result.verdict
    return result.standing if result.standing in ("warning", "undecided", "unchecked") else "finding"


def _render_symbol(result: Result) -> str:
    css_class = classify_result(result)
    return f'<span class="badge {css_class}" aria-hidden="true">{SYMBOLS[css_class]}</span>'


def _render_findings(results: Sequence[Result]) -> str:
    items = [
        f'<li><a href="#link-{index}">{_render_symbol(result)} {escape(result.claim.id)}</a> '
        f"<b>{escape(format_label(result))}</b>: {render_message(format_headline(result))}</li>"
        for index, result in enumerate(results)
        if needs_attention(result) and result.standing != "undecided"
    ]
    return "<h2>Findings</h2>" + (f'<ol id="findings">{"".join(items)}</ol>' if items else "<p>None.</p>")


def _render_coverage(results: Sequence[Result], proofs: Sequence[ProofResults]) -> str:
    rows = []
    for proof in proofs:
        asserted = [index for index in proof.indices if results[index].claim.role in ("claim", "skipped")]
        if asserted:
            checked_count = sum(results[index].verdict in _CHECKED_VERDICTS for index in asserted)
            proved_count = sum(results[index].verdict in ("proved", "follows") for index in asserted)
            rows.append(
                f'<tr><td><a href="#link-{asserted[0]}">{escape(proof.title)}</a></td>'
                f"<td>{len(asserted)}</td>"
                f'<td><meter max="{len(asserted)}" value="{checked_count}"></meter> {checked_count}</td>'
                f"<td>{proved_count}</td></tr>"
            )
    header = "<tr><th>Proof</th><th>Steps</th><th>Checked</th><th>Proved or follows</th></tr>"
    table = f"<table>{header}{''.join(rows)}</table>"
    return f"<details open><summary>Coverage of each proof</summary>{table}</details>" if rows else ""


def _mark_up_source(text: str, results: Mapping[int, Result]) -> Iterator[str]:
    """Yield `text` as HTML with a badge after each of `results`. A shared side goes to the first link."""
    line_offsets = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def find_offset(position: Position) -> int:
        return min(len(text), line_offsets[min(position.line, len(line_offsets)) - 1] + position.column - 1)

    ranges = {index: find_claim_range(result.claim) for index, result in results.items()}
    cursor = 0
    for index in sorted(ranges, key=lambda index: ranges[index].end):
        start, end = (max(cursor, find_offset(position)) for position in ranges[index])
        if text[end - 1 : end] == "\\":  # the link ends in a macro, whose position is that of its backslash
            end += len(text[end : end + 40]) - len(text[end : end + 40].lstrip(ascii_letters))
        result, css_class = results[index], classify_result(results[index])
        yield escape(text[cursor:start])
        mark = f'<mark class="{css_class}" data-link="{index}">'
        yield "\n".join(f"{mark}{escape(line)}</mark>" for line in text[start:end].split("\n"))
        label = escape(f"{format_label(result)}, line {result.claim.line}")
        yield (
            f'<button id="link-{index}" class="badge {css_class}" data-link="{index}" '
            f'aria-label="{label}" title="{label}">{SYMBOLS[css_class]}</button>'
        )
        cursor = end
    yield escape(text[cursor:])


def _render_file(name: str, text: str, results: Mapping[int, Result]) -> str:
    lines = "".join(_mark_up_source(text.removesuffix("\n"), results)).split("\n")
    return (
        f'<h2>{escape(name)}</h2><div class="source">{"".join(f"<div>{line}</div>" for line in lines)}</div>'
    )


def _read_asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def render_page(
    title: str, results: Sequence[Result], sources: Mapping[str, str], proofs: Sequence[ProofResults]
) -> str:
    """Return the page for `results`. `sources` has the text of each file that a claim is in."""
    results_by_file: dict[str, dict[int, Result]] = {}
    for index, result in enumerate(results):
        if result.claim.role not in IN_WORDS:
            results_by_file.setdefault(result.claim.file, {})[index] = result
    legend = " ".join(
        f'<span><b class="badge {css_class}">{symbol}</b> {_CLASS_LABELS.get(css_class, css_class)}</span>'
        for css_class, symbol in SYMBOLS.items()
    )
    listings = [
        _render_file(name, sources.get(name, ""), by_index) for name, by_index in results_by_file.items()
    ]
    templates = [
        f'<template id="details-{index}">{render_details(result)}</template>'
        for by_index in results_by_file.values()
        for index, result in by_index.items()
    ]
    script = _read_asset("page.js")
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'"
    return f"""{PREAMBLE}
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title><style>{_read_asset("page.css")}</style></head><body>
<main><h1>{escape(title)}</h1><p><b>{VerdictCounts(results)}</b></p><p class="legend">{legend}</p>
{_render_findings(results)}{_render_coverage(results, proofs)}
{"\n".join(listings)}</main>
<aside id="details" tabindex="0" aria-live="polite" aria-label="Details of the selected link">
<p>Select a link to see how it was read. Keys: <kbd>n</kbd> and <kbd>p</kbd> go to the next and the previous
finding, <kbd>j</kbd> and <kbd>k</kbd> to the next and the previous link.</p></aside>
{"\n".join(templates)}
<script>{script}</script></body></html>
"""


def check_output_file(path: Path) -> None:
    """Raise `OSError` unless `path` is new or is a page that mplproof wrote. Create its directory."""
    if os.path.lexists(path):
        with path.open(encoding="utf-8", errors="replace") as stream:
            if path.is_symlink() or stream.read(len(PREAMBLE)) != PREAMBLE:
                raise FileExistsError(f"{path} was not written by mplproof: move it, or choose another file")
    path.parent.mkdir(parents=True, exist_ok=True)
