"""Prints a run as it proceeds: each result as it arrives, a progress bar, and the closing count."""

import os
import sys
from collections.abc import Iterable, Iterator
from typing import Literal, TextIO

lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

from mplproof.core.results import Result, exit_status
from mplproof.reporting import json_output
from mplproof.reporting.counts import VerdictCounts
from mplproof.reporting.terminal.diagnostics import format_diagnostic, format_summary
lazy from mplproof.documents.files import FileLoader
lazy from mplproof.reporting.github import format_annotations

# `failures` prints only the results that make the exit status nonzero, and `count` only the closing count.
type OutputFormat = Literal["text", "json", "github", "failures", "count"]


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def should_use_colour() -> bool:
    return is_terminal(sys.stdout) and not os.environ.get("NO_COLOR")


def track_progress[T](items: Iterable[T], total: int, description: str = "Checking") -> Iterator[T]:
    """Yield `items`, of which there are `total`, with a progress bar if standard error is a terminal."""
    if total < 2 or not is_terminal(sys.stderr):
        yield from items
        return
    columns = TextColumn(description), BarColumn(), MofNCompleteColumn()
    console = Console(stderr=True, soft_wrap=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as progress:
        yield from progress.track(items, total=total)


def needs_attention(result: Result) -> bool:
    """Return whether `result` is shown by default. Most links of a paper are undecided, so those are not."""
    hidden_standings = (
        {"holds", "unchecked", "undecided"} if result.claim.is_in_paper else {"holds", "unchecked"}
    )
    return not hidden_standings.issuperset(result.standings)


def _print_text(
    results: Iterable[Result], show_all: bool, use_colour: bool, loader: FileLoader | None
) -> None:
    follows_blank_line = True
    for result in results:
        is_in_paper = result.claim.is_in_paper
        if needs_attention(result) or (show_all and is_in_paper and result.verdict != "skipped"):
            separator = "" if follows_blank_line else "\n"
            print(f"{separator}{format_diagnostic(result, use_colour, loader)}\n", flush=True)
            follows_blank_line = True
        elif show_all or (result.proved and not is_in_paper):
            print(format_summary(result, use_colour), flush=True)
            follows_blank_line = False


def print_results(
    results: Iterable[Result],
    output_format: OutputFormat,
    show_all: bool = False,
    loader: FileLoader | None = None,
) -> None:
    """Print `results` and their count. `show_all` includes every link, and `loader` supplies source lines."""
    counts, use_colour = VerdictCounts(), should_use_colour()

    def count_results() -> Iterator[Result]:
        for result in results:
            counts.add(result)
            yield result

    match output_format:
        case "json":
            for chunk in json_output.stream_document(map(json_output.serialize_result, count_results())):
                print(chunk, end="", flush=True)
            return
        case "text":
            _print_text(count_results(), show_all, use_colour, loader)
            if counts.counts["needs"] and not show_all:
                print(
                    "With --all, each link is shown, and for each `needs` the comment that would settle it."
                )
        case "failures":
            failures = (result for result in count_results() if exit_status(result.standings))
            _print_text(failures, show_all, use_colour, loader)
        case "github":
            with_corrections = (*(result, *result.corrections) for result in count_results())
            for annotation in format_annotations(filter(needs_attention, with_corrections)):
                print(annotation)
        case "count":
            counts = VerdictCounts(results)
    print(counts, file=sys.stderr if output_format == "count" else sys.stdout)
