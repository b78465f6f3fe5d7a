"""Short formulas for a floating-point number."""

import math
from decimal import Decimal
from fractions import Fraction

from mplproof.core.expressions import PI, E, Expr, Number, make_call
from mplproof.core.operators import Operator
from mplproof.numeric.floats import compile_expression
from mplproof.numeric.roots import find_simplest_fraction
from mplproof.repair.terms import ONE, make_numeral, make_product

IRRATIONALS: tuple[Expr, ...] = (  # the likeliest first
    make_call(Operator.LN, 2),
    PI,
    E,
    *(make_call(Operator.SQRT, radicand) for radicand in (2, 3, PI, 2 * PI)),
    PI**2,
    E**2,
    make_call(Operator.SQRT, E),
    make_call(Operator.SQRT, 5),
    make_call(Operator.LN, 3),
    E - 2,
    E - 1,
)
EXACT_ERROR = 1e-8
# Relative errors on the safe side of a bound, with the cost of each.
ERROR_COSTS = ((EXACT_ERROR, 0.0), (0.002, 0.0), (0.01, 0.5), (0.15, 2.0))
MAX_IRRATIONAL_ERROR = 0.1
MAX_FORMS = 5
MAX_DECIMAL_PLACES = 9


def find_closed_forms(value: float, direction: int) -> list[tuple[Expr, float]]:
    """Return formulas for `value` with their costs. They may exceed it in `direction`, which is 1, -1 or 0.

    A looser match, or a longer formula, costs more, since it is more likely to be a coincidence.
    """
    if abs(value) < 1e-9:
        return [(Number(0), 0.0)]
    magnitude, may_grow = abs(value), direction * value > 0
    costs: dict[Expr, float] = {}
    for error, error_cost in ERROR_COSTS if direction else ERROR_COSTS[:1]:
        low, high = (1 - EXACT_ERROR, 1 + error) if may_grow else (1 - error, 1 + EXACT_ERROR)
        irrationals = IRRATIONALS if error < MAX_IRRATIONAL_ERROR else ()
        for constant, exponent in ((ONE, 1), *[(each, sign) for each in irrationals for sign in (1, -1)]):
            unit = compile_expression(constant)({}) ** exponent
            ratio = find_simplest_fraction(
                Fraction(magnitude * low / unit), Fraction(magnitude * high / unit)
            )
            length = math.log(ratio.numerator * ratio.denominator) / 2 + (ratio.denominator > 1) / 2
            length += 0 if constant == ONE else 1.5 + IRRATIONALS.index(constant) / 5
            if length < (7 if constant == ONE and error == EXACT_ERROR else 4.5):
                costs.setdefault(_make_multiple(ratio, constant, exponent), length + error_cost)
    for digit_count in (2, 3, 5) if direction else ():
        place_count = digit_count - 1 - math.floor(math.log10(magnitude))
        scaled = magnitude * 10.0**place_count
        digits = math.ceil(scaled - 1e-6) if may_grow else math.floor(scaled + 1e-6)
        costs.setdefault(_make_decimal(digits, place_count), 2.0 + digit_count / 2)
    cheapest = sorted(costs.items(), key=lambda item: item[1])[:MAX_FORMS]
    return [(form, cost) if value > 0 else (-form, cost + 2) for form, cost in cheapest]


def _make_multiple(ratio: Fraction, constant: Expr, exponent: int) -> Expr:
    """Return `ratio * constant**exponent` for an `exponent` of 1 or -1, with no factor of 1."""
    numerator: list[Expr] = [Number(ratio.numerator)] if ratio.numerator != 1 else []
    denominator: list[Expr] = [Number(ratio.denominator)] if ratio.denominator != 1 else []
    if constant != ONE:
        (numerator if exponent > 0 else denominator).append(constant)
    product = make_product(*numerator or [ONE])
    return product / make_product(*denominator) if denominator else product


def round_like(numeral: Number, value: float) -> list[tuple[Expr, float]]:
    """Return `value` rounded down and up to the decimal places of `numeral`. The nearer one costs less."""
    place_count = len((numeral.text or "").partition(".")[2])
    if not 0 < value < 1e12 or not (place_count or numeral.value > 10) or place_count > MAX_DECIMAL_PLACES:
        return []
    scaled = value * 10**place_count
    truncated = math.floor(scaled + 1e-6)
    return [
        (_make_decimal(digits, place_count), abs(digits - scaled) + (digits > truncated) / 2)
        for digits in (truncated, truncated + 1)
        if digits
    ]


def _make_decimal(digits: int, place_count: int) -> Expr:
    return make_numeral(f"{Decimal(digits).scaleb(-place_count):f}")
