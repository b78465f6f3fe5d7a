"""The meaning of `approx`: a decimal on one side is the other side, rounded or truncated.

Only the value of the decimal counts, so its trailing zeros are not significant.
"""

from fractions import Fraction

from mplproof.core.expressions import Apply, Expr, Number, Relation
from mplproof.core.operators import Operator
from mplproof.kernel.errors import KernelError

MAX_DECIMAL_EXPONENT = 1000


def _get_literal_value(expression: Expr) -> Fraction | None:
    """Return the value of a signed number, which may be multiplied by a power of 10."""
    match expression:
        case Number(value):
            return Fraction(value)
        case Apply(Operator.NEG, (operand,)):
            literal = _get_literal_value(operand)
            return None if literal is None else -literal
        case Apply(Operator.MUL, (first, Apply(Operator.POW, (Number(10), second)))):
            mantissa, exponent = _get_literal_value(first), _get_literal_value(second)
            if (
                mantissa
                and exponent is not None
                and exponent.denominator == 1
                and abs(exponent) < MAX_DECIMAL_EXPONENT
            ):
                return mantissa * Fraction(10) ** int(exponent)
    return None


def _get_last_digit_unit(expression: Expr) -> tuple[Fraction, Fraction] | None:
    """Return the value of a nonzero decimal, and the unit of its last nonzero digit."""
    value = _get_literal_value(expression)
    if not value or 10 ** value.denominator.bit_length() % value.denominator:
        return None
    unit = Fraction(1)
    while value % unit:
        unit /= 10
    while value % (10 * unit) == 0:
        unit *= 10
    return value, unit


def convert_approximation(left: Expr, right: Expr) -> Relation:
    """Return the chain of inequalities that `left approx right` means.

    If both sides are decimals, the one with fewer digits approximates the other.
    """
    candidates = [
        (decimal, other)
        for side, other in ((right, left), (left, right))
        if (decimal := _get_last_digit_unit(side))
    ]
    if not candidates:
        raise KernelError("an approximation needs a nonzero decimal on one side")
    (value, unit), approximated = max(candidates, key=lambda candidate: candidate[0][1])
    if value > 0:
        return Relation((Number(value - unit / 2), approximated, Number(value + unit)), ("<=", "<"))
    return Relation((Number(value - unit), approximated, Number(value + unit / 2)), ("<", "<="))
