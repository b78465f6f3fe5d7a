"""The appendix that `show: construction` requests: Manoj and Srebro's interpolating program, running."""

import io
from collections.abc import Iterator, Sequence

from mplproof.mpl import buckets, figure, program, seeds
from mplproof.reporting.report import plots
from mplproof.reporting.report.model import Block, Figure, Heading, Paragraph, Styled, Table, join_phrases

BUCKETS_CAVEAT = (
    "One seed for a whole sample takes about 2^(m·H(α)) trials to find, so these runs hash the sample into "
    "buckets and search one seed for each. They illustrate the construction, and do not test MPL, which is "
    "uncomputable: the bias of the hash is set to k/m, and that builds the test error in."
)


def describe_construction() -> Iterator[Block]:
    yield from _describe_error_rates()
    yield from _describe_seed_lengths()
    yield from _describe_round_trip()


def draw_error_curves(measurements: Sequence[buckets.Measurement]) -> str:
    """Return the paper's Figure 1 as SVG, with the test errors of `measurements`."""
    points = figure.curves()
    noise_levels = [point.alpha for point in points]
    output = io.StringIO()
    with plots.open_plot(output, "noise level α", "error", height_inches=2.7) as axes:
        axes.plot(
            noise_levels, [point.agnostic for point in points], color=plots.BLUE, label="agnostic bound"
        )
        axes.plot(
            noise_levels, [point.sampling for point in points], color=plots.ORANGE, label="random label noise"
        )
        axes.plot(noise_levels, noise_levels, "--", color=plots.GREY, label="Bayes error")
        if measurements:
            test_errors = [run.test_error for run in measurements]
            axes.plot(
                [run.alpha for run in measurements],
                test_errors,
                "o",
                color=plots.GREEN,
                markersize=4,
                label="measured",
            )
    return output.getvalue()


def _describe_error_rates() -> Iterator[Block]:
    measurements = buckets.measure_noise_levels()
    caption = "The limiting error of MPL: the bound of Theorem 2.2, and the value in Theorem 2.3."
    yield Heading(2, ["Figure 1, with measured points"])
    yield Figure(draw_error_curves(measurements), [caption])
    yield Paragraph([BUCKETS_CAVEAT])
    rows = [
        [
            f"{run.alpha:g}",
            f"{run.m:,}",
            f"{run.training_errors}",
            f"{run.test_error:.4f}",
            f"{run.sampling_error:.4f}",
            f"{run.bits:,.0f}",
            f"{run.bits / run.entropy_bits:.2f}",
        ]
        for run in measurements
    ]
    yield _make_table(["α", "m", "Training errors", "Test error", "2α(1 − α)", "Bits", "Bits / m·H(α)"], rows)


def _describe_seed_lengths() -> Iterator[Block]:
    yield Heading(2, ["The least seed length"])
    yield Paragraph(
        ["The fewest bits of seed with which a function as in Lemma 3.3 exists, beside the paper's r."]
    )
    rows = [
        [
            f"{row.m}, {row.k}, {row.b}",
            f"{row.least}",
            f"{row.union_bound}",
            f"{row.paper:.2f}",
            row.justification,
        ]
        for row in seeds.tabulate_lengths()
    ]
    table = _make_table(
        ["m, k, b", "Least", "Exact union bound", "The paper's r", "How it was settled"], rows
    )
    yield table._replace(column_weights=[0, 0, 0, 0, 1])


def _describe_round_trip() -> Iterator[Block]:
    example = program.run_example()
    sample = join_phrases([Styled("code", f"{x} → {y}")] for x, y in example.sample.items())
    fields = join_phrases([f"{name} ", Styled("code", bits)] for name, bits in example.parts)
    correct_count = sum(example.decoded[x] == y for x, y in example.sample.items())
    outcome = f"Decoding those bits gives back {correct_count} of the {len(example.sample)} labels."
    yield Heading(2, ["A sample, encoded and decoded"])
    yield Paragraph(["The sample ", *sample, f" becomes {len(example.bits)} bits: ", *fields, f". {outcome}"])


def _make_table(headers: list[str], rows: list[list[str]]) -> Table:
    return Table(headers, [1] * len(headers), [[[cell] for cell in row] for row in rows])
