"""The group of commands, and the mapping from exceptions to exit statuses."""

import os
import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from mplproof import __version__
from mplproof.cli.options import exit_with_error, format_examples
from mplproof.runner import UsageError, describe_bug

# The module of each command and its name there, in the order of `--help`.
COMMANDS = {
    "prove": ("mplproof.cli.prove", "prove"),
    "explain": ("mplproof.cli.prove", "explain"),
    "check": ("mplproof.cli.check", "check"),
    "report": ("mplproof.cli.report", "report"),
    "verify": ("mplproof.cli.verify", "verify"),
    "server": ("mplproof.cli.server", "server"),
    "mpl": ("mplproof.mpl.command", "command"),
}
BROKEN_PIPE_STATUS = 141


class LazyGroup(click.Group):
    """Imports a command only when it is called or listed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module_name, attribute = COMMANDS[cmd_name]
        command: click.Command = getattr(import_module(module_name), attribute)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # as in `check | head`; click would exit with 1, which means a finding
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(BROKEN_PIPE_STATUS)


@click.group(
    cls=LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=format_examples("prove 'for x > -1: ln(1 + x) <= x'", "check paper.tex", "report")
    + "\n\nExit status, the first that applies: 4 a conflict, or another bug; 2 unreadable input or invalid"
    " arguments; 1 a finding, or a certificate that fails; 3 undecided or a warning (prove, explain,"
    " check --strict); else 0.",
)
@click.version_option(__version__, message="mplproof %(version)s")
def commands() -> None:
    """Prove or refute the formulas in theory papers, and find their typos."""


def run_command(arguments: list[str]) -> NoReturn:
    """Run the command that `arguments` name, and exit with its status. No failure shows a traceback."""
    try:
        sys.exit(commands.main(arguments, "mplproof", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except click.Abort:
        exit_with_error("interrupted", 130)
    except UsageError as error:
        exit_with_error(str(error))
    except OSError as error:
        exit_with_error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:  # Python would exit with 1, which means a finding
        if os.environ.get("MPLPROOF_DEBUG"):
            raise
        exit_with_error(describe_bug(error), 4)
