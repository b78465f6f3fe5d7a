"""`mplproof server`."""

import click

lazy from mplproof.server.protocol import create_server


@click.command()
@click.option("--stdio", is_flag=True, expose_value=False, help="Has no effect. Some editors pass it.")
def server() -> None:
    """Serve an editor by the Language Server Protocol, on standard input and output."""
    create_server().start_io()
