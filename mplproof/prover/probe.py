"""Signs at sample points of a cell. They guide the choice of tactics, and prove nothing."""

from functools import lru_cache
from random import Random
from typing import Literal

from flint import arb, fmpq

from mplproof.core.expressions import Expr
from mplproof.kernel.algebra.cells import Cell, interpolate_fibre
from mplproof.kernel.algebra.rational_functions import RationalFunction, make_constant
from mplproof.kernel.algebra.values import PointBatch, build_expression
from mplproof.prover.work import WORK

type SignPattern = Literal["+", "-", "0", "mixed"]  # "0": no sample had a sign that its enclosure determines

BOUNDARY_DISTANCE_EXPONENTS = (45, 24, 14, 9, 6, 4)  # samples lie about 2^-k from each bound


@lru_cache
def _make_sample_fractions(dimension: int) -> list[list[arb]]:
    """Return each variable's sample positions as fractions of its fibre, sorted if `dimension` is 1."""
    if dimension == 1:
        low = [fmpq(61, 67 << k) for k in BOUNDARY_DISTANCE_EXPONENTS] + [
            fmpq(k, 1013) for k in range(97, 500, 54)
        ]
        return [[arb(share) for share in low + [1 - share * fmpq(97, 101) for share in reversed(low)]]]
    random = Random(dimension)

    def share() -> arb:
        simple = fmpq(random.randrange(30, 980), 1009)
        near_bound = simple / (1 << random.choice((2, 3, 4, 6, 8, 12, 20, 30)))
        return arb(random.choice((simple, simple, simple, near_bound, 1 - near_bound)))

    return [[share() for _ in range(min(16 + 20 * dimension, 96))] for _ in range(dimension)]


@lru_cache(256)
def get_samples(cell: Cell) -> PointBatch:
    fractions = _make_sample_fractions(len(cell.fibres))
    return cell.make_points(fractions, len(fractions[0]) if fractions else 1)


def sample_last_fibre(cell: Cell) -> PointBatch:
    """Return sorted points along the last variable of `cell`, with the others at their sample point."""
    (fractions,) = _make_sample_fractions(1)
    base_columns = cell.get_prefix(cell.names[-1]).sample.columns
    points = PointBatch(len(fractions))
    points.columns = {x: column * len(fractions) for x, column in base_columns.items()}
    x, *bounds = cell.fibres[-1]
    lows, highs = ([None] * len(fractions) if bound is None else points.evaluate(bound) for bound in bounds)
    points.columns[x] = list(map(interpolate_fibre, fractions, lows, highs, strict=False))
    return points


def compute_sample_signs(cell: Cell, function: RationalFunction) -> list[int]:
    points = get_samples(cell)
    WORK.done += (
        0.5
        + points.count
        * (len(function.numerator_poly) + len(function.denominator_poly) + 3 * len(function.ring.atoms))
        / 200
    )
    return [1 if value > 0 else -1 if value < 0 else 0 for value in points.evaluate(function)]


def get_sign_pattern(cell: Cell, function: RationalFunction) -> SignPattern:
    """Return which signs `function` takes at the samples of `cell`."""
    signs = (
        set(compute_sample_signs(cell, function))
        if function.free_variables
        else {cell.get_sample_sign(function)}
    )
    if 1 in signs:
        return "mixed" if -1 in signs else "+"
    return "-" if -1 in signs else "0"


def get_sampled_sign(cell: Cell, function: RationalFunction) -> int:
    """Return +1 or -1 if `function` has that sign at all samples of `cell`, and otherwise 0."""
    return {"+": 1, "-": -1}.get(get_sign_pattern(cell, function), 0)


def find_unknown_sign_factors(cell: Cell, function: RationalFunction, strict: bool) -> list[RationalFunction]:
    """Return the factors of `function` whose sign on `cell` is not trivially provable."""
    WORK.done += 1 + len(function.numerator_poly) * (1 + len(function.ring.atoms)) / 12
    return [] if function.is_zero else cell.get_unknown_sign_factors(function, strict)


def evaluate_at(cell: Cell, function: RationalFunction, x: str, x_value: arb) -> arb:
    """Evaluate `function`, which has no variable after `x`, at `x_value` and the earlier variables'
    sample.
    """
    point = PointBatch(1)
    point.columns = {**cell.get_prefix(x).sample.columns, x: [x_value]}
    return point.evaluate(function)[0]


def is_numerically_zero(cell: Cell, function: RationalFunction, x: str, position: RationalFunction) -> bool:
    """Return whether `function` is 0, to 20 digits, at a sample where `x` equals `position`."""
    value = evaluate_at(cell, function, x, cell.get_prefix(x).sample.evaluate(position)[0])
    WORK.done += 0.5 + len(function.numerator_poly) / 20
    return bool(value.contains(0) and abs(value) < 1e-20)


def find_negative_point(cell: Cell, function: RationalFunction) -> dict[str, Expr] | None:
    """Return a sample of `cell` at which `function` is negative, to about 60 digits, or None."""
    signs = compute_sample_signs(cell, function)
    if -1 not in signs:
        return None
    centres = {x: column[signs.index(-1)].mid() for x, column in get_samples(cell).columns.items()}
    if not all(abs(centre) < 2**500 and abs(centre.man_exp()[1]) < 1000 for centre in centres.values()):
        return None
    return {x: build_expression(make_constant(centre.fmpq())) for x, centre in centres.items()}
