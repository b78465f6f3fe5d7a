"""`mplproof report`."""

import sys
from pathlib import Path

import click

from mplproof.cli import options
from mplproof.core.results import status_of
from mplproof.reporting.terminal.output import print_results, track_progress
from mplproof.runner.inputs import Inputs, find_paper_lemmas
from mplproof.runner.pipeline import Run
from mplproof.runner.stages import RunOptions
from mplproof.runner.tasks import check_report_arguments, prepare_rocq_check, write_report


@click.command(epilog=options.format_examples("report", "report paper.tex --out review"))
@options.paths_argument
@click.option(
    "--out",
    "output_directory",
    type=options.OUTPUT_DIRECTORY,
    default="reports",
    show_default=True,
    metavar="DIR",
    help="Where to write.",
)
@options.timeout_option
@options.jobs_option
@options.cache_option
@options.allow_option
@options.notes_option
@options.rocq_option
@options.json_option
def report(
    paths: tuple[Path, ...],
    output_directory: Path,
    timeout: float,
    jobs: int | None,
    no_cache: bool,
    allowed_directories: tuple[Path, ...],
    side_file: Path | None,
    rocq_directory: Path | None,
    as_json: bool,
) -> None:
    """Check files, and write a report as Markdown, PDF and JSON.

    With no path it takes lemmas/ without its classics/, or else the lemmas that came with the package.
    """
    inputs = Inputs(
        paths or find_paper_lemmas(options.announce_default_directory()), allowed_directories, side_file
    )
    check_report_arguments(inputs, output_directory)
    with Run(RunOptions(timeout, jobs, outlines=True, cache=not no_cache)) as run:
        add_rocq_verdicts = prepare_rocq_check(run, rocq_directory)
        claims, pending_results = run.read_and_check(inputs.read_claims())
        results = list(add_rocq_verdicts(track_progress(pending_results, len(claims))))
    print_results(results, "json" if as_json else "failures", loader=inputs.loader)
    options.print_skipped_paths(inputs)
    for file in write_report(inputs, results, output_directory):
        options.print_line(f"Wrote {file}", to_stderr=as_json)
    sys.exit(status_of(results))
