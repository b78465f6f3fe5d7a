"""The arguments, options and messages that several commands share."""

import sys
from pathlib import Path
from typing import NoReturn

import click

from mplproof.reporting.text import escape_control_characters
from mplproof.runner import DEFAULT_TIMEOUT_SECONDS
lazy from mplproof.runner.inputs import Inputs, find_default_directory

MAX_LISTED_PATHS = 10
OUTPUT_DIRECTORY = click.Path(file_okay=False, path_type=Path)

paths_argument = click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(path_type=Path))
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
base_option = click.option("--log-base", type=click.Choice(["2", "e"]), help="The base of log, H and KL.")
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(1, 256),
    metavar="N",
    help="Claims at a time.  [default: the cores, up to 8]",
)
cache_option = click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
timeout_option = click.option(
    "--timeout",
    type=float,
    default=DEFAULT_TIMEOUT_SECONDS,
    metavar="SECONDS",
    show_default=True,
    help="For each claim.",
)
allow_option = click.option(
    "--allow",
    "allowed_directories",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Let \\input read from this directory too.",
)
rocq_option = click.option(
    "--rocq",
    "rocq_directory",
    type=OUTPUT_DIRECTORY,
    metavar="DIR",
    help="Export proofs and counterexamples here, and have coqc check them.",
)
notes_option = click.option(
    "--notes",
    "side_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Read annotations from this side file.  [default: PAPER.mplproof]",
)


def format_examples(*argument_lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  mplproof {line}" for line in argument_lines)


def print_line(text: str, to_stderr: bool = False) -> None:
    print(escape_control_characters(text), file=sys.stderr if to_stderr else sys.stdout)


def exit_with_error(message: str, status: int = 2) -> NoReturn:
    print_line(f"error: {message}", to_stderr=True)
    sys.exit(status)


def print_skipped_paths(inputs: Inputs, show_all: bool = False) -> None:
    """Name what the directories of `inputs` hold that was not checked, by reason."""
    paths_by_reason: dict[str, list[str]] = {}
    for skipped in inputs.list_skipped_paths():
        reason = "no main file includes it" if skipped.is_fragment else skipped.reason
        paths_by_reason.setdefault(reason, []).append(str(skipped.path))
    for reason, paths in paths_by_reason.items():
        listed_paths = paths if show_all else paths[:MAX_LISTED_PATHS]
        remainder = f", and {len(paths) - len(listed_paths)} more" if len(paths) > len(listed_paths) else ""
        print_line(f"Not checked, since {reason}: {', '.join(listed_paths)}{remainder}", to_stderr=True)


def announce_default_directory() -> Path:
    """Return the directory that is checked when no path is given, and say which it is."""
    directory = find_default_directory()
    name = "lemmas/" if directory == Path("lemmas") else f"the installed lemmas, {directory}"
    print_line(f"Reading {name}", to_stderr=True)
    return directory
