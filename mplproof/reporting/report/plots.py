"""The report's line plots, as reproducible SVG."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import median

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mplproof.core.expressions import Relation, Variable, split_links
from mplproof.core.statements import Statement
from mplproof.core.types import INTEGER
from mplproof.syntax.printers.unicode import format_unicode
lazy from mplproof.crosscheck.curves import Curves

BLUE, GREY, RED, ORANGE, GREEN = "#1f5c99", "#5c5c5c", "#d1242f", "#c2571a", "#1a6b34"
WIDTH_INCHES = 5.0
# The vertical axis extends this many times as far from 0 as the failure, so that a pole cannot hide it.
MAX_ZOOM_RATIO = 8
_SATISFYING_SIGNS = {"<": {-1}, "<=": {-1, 0}, "=": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}


@contextmanager
def open_plot(
    output: io.StringIO, x_label: str, y_label: str = "", height_inches: float = 1.5
) -> Iterator[Axes]:
    """Yield axes to draw on, and then write them with their legend to `output`, whatever the user's style."""
    with mpl.rc_context(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # text stays text in the SVG, so a missing glyph is harmless
        mpl.rcdefaults()
        mpl.rcParams.update({"svg.hashsalt": "mplproof", "svg.fonttype": "none", "text.parse_math": False})
        mpl.rcParams.update({"font.family": "serif", "font.size": 8.5})
        figure = Figure(figsize=(WIDTH_INCHES, height_inches))
        bottom = 0.4 / height_inches
        axes = figure.add_axes((0.12, bottom, 0.57, 1 - bottom - 0.15 / height_inches))
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.locator_params(nbins=4)
        axes.grid(color="#e6e6e6")
        axes.spines[["top", "right"]].set_visible(False)
        yield axes
        axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
        figure.savefig(
            output, format="svg", metadata={"Date": None, "Creator": None, "Format": None, "Type": None}
        )


def _subtract_sides(left: float | None, right: float | None) -> float:
    if left is None or right is None:
        return math.nan
    return 0.0 if math.isclose(left, right, rel_tol=1e-14) else left - right


def _select_failures(differences: Sequence[float], comparator: str) -> list[float]:
    """Return `differences` with NaN wherever the relation with `comparator` holds."""
    signs = _SATISFYING_SIGNS[comparator]
    return [math.nan if (value > 0) - (value < 0) in signs else value for value in differences]


def draw_failure_plot(statement: Statement, link_index: int, sides: Curves) -> str:
    """Plot the difference of the `sides` of one link of `statement`, in red where the link fails."""
    link = split_links(statement.claim)[link_index]
    comparator = link.comparators[0] if isinstance(link, Relation) else "="
    differences = list(map(_subtract_sides, sides.left, sides.right, strict=True))
    if magnitudes := [abs(value) for value in _select_failures(differences, comparator) if abs(value) > 0]:
        at_counterexample = [
            abs(value) for x, value in zip(sides.xs, differences, strict=True) if x == sides.at
        ]
        limit = MAX_ZOOM_RATIO * max(median(magnitudes), *at_counterexample, 0)
        differences = [value if abs(value) <= limit else math.nan for value in differences]
    failures = _select_failures(differences, comparator)
    is_integer = (sides.variable, INTEGER) in statement.variables
    output = io.StringIO()
    with open_plot(output, format_unicode(Variable(sides.variable))) as axes:
        line_format = "." if is_integer else "-"
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.plot(sides.xs, differences, line_format, color=BLUE, label="left − right")
        axes.plot(sides.xs, failures, line_format, color=RED, label="the claim fails")
        if sum(not math.isnan(value) for value in failures) <= 2:  # a line would not show isolated points
            axes.plot(sides.xs, failures, "o", color=RED, markersize=4)
        axes.axvline(sides.at, color=RED, linestyle=":", linewidth=1, label="counterexample")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=is_integer))
    return output.getvalue()
