"""`mplproof check`."""

import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import click

from mplproof.cli import options
from mplproof.cli.options import print_line
from mplproof.core.claims import has_formulas
from mplproof.core.results import Result, Standing, exit_status
from mplproof.reporting.terminal.output import OutputFormat, print_results, track_progress
from mplproof.runner.inputs import Inputs
from mplproof.runner.pipeline import Run
from mplproof.runner.selection import is_in_ranges, select_line_ranges
from mplproof.runner.stages import RunOptions
from mplproof.runner.tasks import find_fixes, prepare_rocq_check, write_certificates
lazy from mplproof.reporting.html_view.page import check_output_file
lazy from mplproof.runner.fixes import FixPlan
lazy from mplproof.runner.html_output import write_html_view
lazy from mplproof.runner.patches import Patch, PatchError


@click.command(
    epilog=options.format_examples(
        "check notes.lemma --strict",
        "check paper.tar.gz --html paper.html",
        "check paper.tex --proof lem:descent",
        "check paper.tex --diff",
        "check lemmas --certificates proofs",
    )
)
@options.paths_argument
@options.timeout_option
@options.jobs_option
@click.option("--quick", is_flag=True, help="Leave out the second opinions of SymPy, mpmath and Z3.")
@options.cache_option
@click.option(
    "--certificates",
    "certificate_directory",
    type=options.OUTPUT_DIRECTORY,
    metavar="DIR",
    help="Write the certificate of each proof here.",
)
@options.rocq_option
@click.option("--strict", is_flag=True, help="Exit with 3 if a claim is undecided, or has a warning.")
@click.option("--all", "show_all", is_flag=True, help="Show every link of a paper, not only the findings.")
@click.option("--lines", multiple=True, metavar="[FILE:]FIRST-LAST", help="Check only these lines.")
@click.option(
    "--proof",
    "proofs",
    multiple=True,
    metavar="LABEL|[FILE:]LINE",
    help="Check only the proof of the result with this label, or at this line.",
)
@options.allow_option
@options.notes_option
@click.option("--fix", is_flag=True, help="Apply each repair that is proved and clearly first.")
@click.option("--diff", is_flag=True, help="Print what --fix would change, as a patch.")
@click.option(
    "--html",
    "html_file",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write the source, coloured by verdict, as one page.",
)
@click.option("--github", is_flag=True, help="Print findings as GitHub Actions annotations.")
@options.json_option
def check(
    paths: tuple[Path, ...],
    timeout: float,
    jobs: int | None,
    quick: bool,
    no_cache: bool,
    certificate_directory: Path | None,
    rocq_directory: Path | None,
    strict: bool,
    show_all: bool,
    lines: tuple[str, ...],
    proofs: tuple[str, ...],
    allowed_directories: tuple[Path, ...],
    side_file: Path | None,
    fix: bool,
    diff: bool,
    html_file: Path | None,
    github: bool,
    as_json: bool,
) -> None:
    """Check .lemma files and papers, or directories or archives of them. `-` is standard input.

    With no path it takes lemmas/, or else the lemmas that came with the package.
    """
    if diff + github + as_json > 1 or (diff and fix):
        raise click.UsageError("--diff, --github and --json exclude each other, and --diff excludes --fix")
    if (fix or diff) and (lines or proofs):
        raise click.UsageError("--fix and --diff check the whole input, so they exclude --lines and --proof")
    if html_file:
        check_output_file(html_file)
    standings: set[Standing] = set()
    retained_results: list[Result] = []

    def record_results(results: Iterable[Result]) -> Iterator[Result]:
        for result in results:
            standings.update(result.exit_standings)
            if fix or diff or html_file:
                retained_results.append(result)
            yield result

    output_format: OutputFormat = "json" if as_json else "github" if github else "count" if diff else "text"
    run_options = RunOptions(timeout, jobs, opinions=not quick, cache=not no_cache, fresh_repairs=fix)
    with Run(run_options) as run:
        inputs = Inputs(paths or [options.announce_default_directory()], allowed_directories, side_file)
        is_selected = partial(is_in_ranges, select_line_ranges(inputs, lines, proofs))
        add_rocq_verdicts = prepare_rocq_check(run, rocq_directory)
        claims, results = run.read_and_check(inputs.read_claims(), is_selected)
        results = track_progress(write_certificates(results, certificate_directory), len(claims))
        print_results(record_results(add_rocq_verdicts(results)), output_format, show_all, inputs.loader)
    options.print_skipped_paths(inputs, show_all)
    if html_file:
        write_html_view(inputs, retained_results, html_file)
        print_line(f"Wrote {html_file}", to_stderr=True)
    if fix or diff:
        try:
            plan = find_fixes(inputs, retained_results, run_options)
            _apply_plan(plan, write=fix)
        except PatchError as error:
            options.exit_with_error(str(error))
        if fix and plan.patches:  # the recheck asks for no second opinion, so it cannot clear a conflict
            standings &= {"conflict"}
            standings.update(*[result.exit_standings for result in plan.results_after])
    if not has_formulas(claims):
        print_line("warning: no claim was found", to_stderr=True)
        standings.add("warning")
    sys.exit(exit_status(standings, strict))


def _apply_plan(plan: FixPlan, write: bool) -> None:
    """Write the patches of `plan` if `write`, or else print them, and say which findings remain."""
    for patch in plan.patches:
        if write:
            patch.write()
            fixed_ids = [result.claim.id for result in plan.fixed if result.claim.excerpt.file == patch.file]
            print_line(f"Fixed {patch.file}: {', '.join(fixed_ids)}", to_stderr=True)
        else:
            _print_diff(patch)
    if unfixed_ids := [result.claim.id for result in plan.unfixed]:
        message = (
            f"Left as it is, since no one proved edit is clearly best and safe: {', '.join(unfixed_ids)}"
        )
        print_line(message, to_stderr=True)


def _print_diff(patch: Patch) -> None:
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(patch.format_diff())
        return
    for line in patch.format_diff().splitlines():
        print_line(line.decode(errors="replace"))
