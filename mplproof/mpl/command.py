"""`mplproof mpl`. Each command imports what it needs, so that listing them is fast."""

from typing import Any, Literal, TextIO

import click

from mplproof.mpl import Refusal
lazy from mplproof.mpl import buckets, program
lazy from mplproof.mpl.seeds import least, tabulate_lengths
lazy from mplproof.reporting.report.construction import draw_error_curves


class RefusalGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refusal as error:
            click.echo(f"error: {error}", err=True)
        except click.FileError as error:
            click.echo(f"error: {error.format_message()}", err=True)
        ctx.exit(2)


@click.group("mpl", cls=RefusalGroup)
def command() -> None:
    """Run the construction of Manoj and Srebro's paper."""


@command.command()
@click.argument("examples", nargs=-1, required=True, metavar="STRING:LABEL...")
@click.option(
    "--order",
    type=click.Choice(["lexicographic", "drawn"], case_sensitive=False),
    default="lexicographic",
    show_default=True,
    help="The order in which GenHash tries tables. `drawn` reaches larger samples.",
)
def encode(examples: tuple[str, ...], order: Literal["lexicographic", "drawn"]) -> None:
    """Print the program of Theorem 3.1 for a sample.

    A sample is written as 001:1 010:0.
    """
    sample: dict[str, int] = {}
    for example in examples:
        x, _, y = example.partition(":")
        if y not in ("0", "1"):
            raise Refusal(f"{example!r} is not a string of bits and its label, such as 001:1")
        if sample.setdefault(x, int(y)) != int(y):
            raise Refusal(f"{x!r} has both labels, so no program fits the sample")
    sample_program = program.encode(sample, order)
    click.echo(sample_program.bits)
    parts = ", ".join(f"{name} {bits}" for name, bits in sample_program.parts)
    click.echo(
        f"{len(sample_program.bits)} bits, against a bound of {sample_program.bound:.1f}: {parts}", err=True
    )


@command.command()
@click.argument("bits")
@click.argument("strings", nargs=-1)
def decode(bits: str, strings: tuple[str, ...]) -> None:
    """Run a program on the given strings, or on all."""
    sample_program = program.decode(bits)
    strings = strings or tuple(f"{x:0{sample_program.size.b}b}" for x in range(2**sample_program.size.b))
    click.echo(" ".join([f"{x}:{sample_program.label(x)}" for x in strings]))


@command.command()
@click.argument("size", nargs=3, type=int, required=False, metavar="[M K B]")
def seeds(size: tuple[int, int, int] | None) -> None:
    """Find the least seed length in Lemma 3.3."""
    rows = [least(*size)] if size else tabulate_lengths()
    click.echo("m  k  b  least  union bound  paper's r  how")
    for row in rows:
        click.echo(
            f"{row.m}  {row.k}  {row.b}  {row.least:5}  {row.union_bound:11}  {row.paper:9.2f}  "
            f"{row.justification}"
        )


@command.command()
@click.argument("alphas", nargs=-1, type=float)
@click.option("-m", "--size", default=100_000, show_default=True, help="Points in the sample.")
def simulate(alphas: tuple[float, ...], size: int) -> None:
    """Encode and decode large samples at these noise levels."""
    runs = [buckets.measure(alpha, size) for alpha in alphas or buckets.ALPHAS]
    click.echo(" noise  training errors  test error  2a(1 - a)     bits  bits / mH")
    for run in runs:
        errors = f"{run.training_errors:15}  {run.test_error:10.4f}  {run.sampling_error:9.4f}"
        click.echo(f"{run.alpha:6g}  {errors}  {run.bits:7}  {run.bits / run.entropy_bits:9.2f}")
    click.echo("These illustrate the construction. They do not test MPL, which is uncomputable.")


@command.command()
@click.argument(
    "output_file", metavar="[OUT]", type=click.File("w", encoding="utf-8", atomic=True), default="-"
)
def figure(output_file: TextIO) -> None:
    """Draw Figure 1, with the measured points, as SVG."""
    output_file.write(draw_error_curves(buckets.measure_noise_levels()))
