"""`mplproof prove` and `mplproof explain`."""

import os
import re
import sys
from pathlib import Path
from typing import NoReturn

import click

from mplproof.cli import options
from mplproof.core.results import Result, status_of
from mplproof.core.statements import LogBase
from mplproof.documents.formats import INPUT_SUFFIXES
from mplproof.reporting import json_output
from mplproof.reporting.terminal.diagnostics import format_diagnostic
from mplproof.reporting.terminal.output import should_use_colour
from mplproof.runner import UsageError
from mplproof.runner.inputs import Inputs
from mplproof.runner.tasks import check_statement, explain_claims
lazy from mplproof.documents.files import FileLoader


class StatementCommand(click.Command):
    """Accepts a statement that begins with a minus sign. It has a relation, unlike a mistyped option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.ignore_unknown_options = any(
            argument.startswith("-") and not re.fullmatch(r"-\w+|--[\w-]+(=\S*)?", argument)
            for argument in args
        )
        if ctx.ignore_unknown_options:
            ctx.help_option_names = ["--help"]  # otherwise `-h < 1` would ask for help
        return super().parse_args(ctx, args)


def _is_path(argument: str) -> bool:
    return argument.lower().endswith(INPUT_SUFFIXES) or os.path.isdir(argument)


def _print_and_exit(results: list[Result], as_json: bool, loader: FileLoader | None = None) -> NoReturn:
    if as_json:
        print(json_output.format_document(results), end="")
    else:
        print("\n\n".join(format_diagnostic(result, should_use_colour(), loader) for result in results))
    sys.exit(status_of(results, strict=True) or (0 if all(result.proved for result in results) else 3))


@click.command(
    cls=StatementCommand,
    epilog=options.format_examples(
        "prove 'for x > -1: ln(1 + x) <= x'",
        "prove 'for 0 <= p <= 1: H(p) <= 1' --log-base 2",
        r"prove 'for n \in \mathbb{N}: n^2 \le 2^n' --json",
    ),
)
@click.argument("statement")
@options.base_option
@options.timeout_option
@options.json_option
def prove(statement: str, log_base: LogBase | None, timeout: float, as_json: bool) -> None:
    """Prove or refute one statement. The status is 0 only if it is proved."""
    if _is_path(statement):
        raise UsageError(f"`prove` takes a statement; for a file, run `mplproof check {statement}`")
    _print_and_exit([check_statement(statement, log_base, timeout)], as_json)


@click.command(
    cls=StatementCommand,
    epilog=options.format_examples(
        "explain 'for x > -1: ln(1 + x) <= x'", "explain notes.lemma pinsker", "explain paper.tex 120"
    ),
)
@click.argument("subject", metavar="STATEMENT|FILE")
@click.argument("name", metavar="[ID|LINE]", required=False)
@options.base_option
@options.timeout_option
@options.allow_option
@options.notes_option
@options.json_option
def explain(
    subject: str,
    name: str | None,
    log_base: LogBase | None,
    timeout: float,
    allowed_directories: tuple[Path, ...],
    side_file: Path | None,
    as_json: bool,
) -> None:
    """Put the proof of a statement, or of claims in a file, in words."""
    position = re.fullmatch(r"(.+?):\d+(?:[.:]\d+)?", subject)
    if name is None and position and Path(position[1]).is_file():
        subject, name = position[1], Path(subject).name
    if name is None and not _is_path(subject):
        _print_and_exit([check_statement(subject, log_base, timeout, with_outline=True)], as_json)
    if log_base:
        raise click.UsageError("--log-base is for a statement; a file sets its own, with `log base 2`")
    inputs = Inputs([Path(subject)], allowed_directories, side_file)
    _print_and_exit(explain_claims(inputs, name, timeout), as_json, inputs.loader)
