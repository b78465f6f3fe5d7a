"""Both sides of a false link along one variable, through its counterexample, for a plot."""

from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from mplproof.core.evidence import Point
from mplproof.core.expressions import Expr, split_links
from mplproof.core.statements import Statement, is_scalar
from mplproof.core.types import REAL
from mplproof.crosscheck import intervals
from mplproof.crosscheck.evaluation import Evaluator, Values
from mplproof.crosscheck.grid import Grid
from mplproof.crosscheck.intervals import Undecided, Undefined

INTERVALS = 80
LARGEST = 1e100


class Curves(NamedTuple):
    variable: str
    fixed: dict[str, Expr]  # the values of the other variables
    xs: tuple[float, ...]
    left: tuple[float | None, ...]  # None outside the hypotheses, and where the side has no finite value
    right: tuple[float | None, ...]
    at: float  # the counterexample


def curves(statement: Statement, point: Point, link: int = 0, variable: str | None = None) -> Curves | None:
    """Along the given variable, or else by preference a real one along which the sides cross."""
    if not is_scalar(statement):
        return None
    sides = split_links(statement.claim)[link]
    kinds = dict(statement.variables)
    names = [variable] if variable else [name for name in reversed(kinds) if name in sides.free_variables]
    result: dict[tuple[bool, bool], Curves] = {}
    for name in names:
        with suppress(Undefined, Undecided, OverflowError):
            curve = _along(statement, point, sides, name)
            pairs = {
                (a, b)
                for a, b in zip(curve.left, curve.right, strict=True)
                if a is not None and b is not None
            }
            if len(pairs) > 2:
                crossing = len({a < b for a, b in pairs if a != b}) > 1
                result.setdefault((kinds[name] == REAL, crossing), curve)
        if (True, True) in result:
            break
    return result[max(result)] if result else None


def _along(statement: Statement, point: Point, sides: Expr, name: str) -> Curves:
    evaluator = Evaluator(statement.base, digits=30)
    grid, at = Grid(statement, evaluator), evaluator.point(point)
    centre = intervals.rational(at[name])
    others = {other: intervals.rational(value) for other, value in at.items() if other != name}
    low, high = grid.compute_bounds(
        name, others, [link for link in grid.conditions if name in link.free_variables]
    )
    radius = max(abs(centre), Fraction(8 if name in grid.integers else 1))
    low, high = centre - radius if low is None else low, centre + radius if high is None else high
    xs = {centre, *(low + (high - low) * i / INTERVALS for i in range(INTERVALS + 1))}
    arguments = sorted({Fraction(round(x)) for x in xs} if name in grid.integers else xs)
    inside = [evaluator.holds(statement.given, {**at, name: x}) for x in arguments]
    left, right = (
        tuple(
            _finite(evaluator, side, {**at, name: x}) if ok else None
            for x, ok in zip(arguments, inside, strict=True)
        )
        for side in sides.args
    )
    fixed = {other: value for other, value in point.items() if other != name}
    return Curves(name, fixed, tuple(map(float, arguments)), left, right, float(centre))


def _finite(evaluator: Evaluator, side: Expr, at: Values) -> float | None:
    with suppress(Undefined, Undecided):
        value = intervals.middle(evaluator.value(side, at))
        if abs(value) < LARGEST:
            return float(value)
    return None
