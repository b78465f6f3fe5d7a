"""Arithmetic on exact rationals, Arb balls and the two infinities."""

import math
from collections.abc import Callable
from typing import Any

from flint import arb, ctx, fmpq

from mplproof.core.expressions import Expr
from mplproof.core.operators import Operator
from mplproof.kernel.errors import InsufficientPrecisionError, UndefinedValueError

type Value = Any  # an `fmpq`, a finite `arb`, or the float +inf or -inf

MAX_EXACT_BITS = 100_000  # a longer rational becomes a ball, and so does a shorter one at a low precision

# Each maps a ball to a ball that contains its image, or to NaN if the ball leaves the function's domain.
BALL_FUNCTIONS: dict[str, Callable[[arb], arb]] = {
    Operator.LN: arb.log,
    Operator.EXP: arb.exp,
    Operator.SQRT: arb.sqrt,
    Operator.ABS: abs,
    Operator.FLOOR: arb.floor,
    Operator.CEIL: arb.ceil,
    Operator.ERF: arb.erf,
    Operator.ERFC: arb.erfc,
    Operator.GAMMA: arb.gamma,
    Operator.SIN: arb.sin,
    Operator.COS: arb.cos,
    Operator.TAN: arb.tan,
    Operator.ASIN: arb.asin,
    Operator.ACOS: arb.acos,
    Operator.ATAN: arb.atan,
    Operator.SINH: arb.sinh,
    Operator.COSH: arb.cosh,
    Operator.TANH: arb.tanh,
    Operator.ASINH: arb.asinh,
    Operator.ACOSH: arb.acosh,
    Operator.ATANH: arb.atanh,
}


def evaluate_polygamma(order: int, x: arb) -> arb:
    """Return the derivative of gamma'/gamma of `order` at `x` > 0 (DLMF 25.11.12)."""
    if order == 0:
        return x.digamma()
    return arb(order + 1).zeta(x) * arb(order).fac() * (1 if order % 2 else -1)


def can_stay_exact(bit_count: Any) -> bool:
    """Return whether a rational of `bit_count` bits is kept exact at the current precision."""
    return bool(bit_count <= 8 * ctx.prec and bit_count <= MAX_EXACT_BITS)


def is_small_natural_number(value: Value, bits_per_factor: int) -> bool:
    """Return whether `value` is a natural number, and a product of that many factors can stay exact."""
    return type(value) is fmpq and value.q == 1 and value >= 0 and can_stay_exact(value * bits_per_factor)


def normalize_value(value: Value) -> Value:
    """Convert a long rational to a ball and a short exact ball to a rational. Reject a non-finite ball."""
    if type(value) is fmpq:
        return value if can_stay_exact(value.height_bits()) else arb(value)
    if type(value) is arb:
        if not value.is_finite():
            raise InsufficientPrecisionError
        if value.is_exact() and can_stay_exact(2 * abs(value.man_exp()[1])):
            return value.fmpq()
    return value


def reduce_values(expression: Expr, values: list[Value]) -> Value:
    """Return the sum or the product of the nonempty `values`, as the operator of `expression` specifies."""
    is_sum = expression.operator in (Operator.ADD, Operator.SUM)
    infinities = [value for value in values if type(value) is float]
    if not infinities:
        result = values[0]
        for value in values[1:]:
            result = result + value if is_sum else result * value
            if type(result) is fmpq and not can_stay_exact(result.height_bits()):
                result = arb(result)
        return result
    if is_sum:
        if min(infinities) != max(infinities):
            raise UndefinedValueError(expression, "infinity minus infinity")
        return infinities[0]
    if any(value == 0 for value in values):
        raise UndefinedValueError(expression, "0 times infinity")
    if not all(value > 0 or value < 0 for value in values):
        raise InsufficientPrecisionError
    return math.inf * (-1) ** sum(value < 0 for value in values)


def compute_positive_power(base: Value, exponent: Value) -> Value:
    """Return `base` > 0 to the power `exponent`, exactly if both and the result are short rationals."""
    are_rational = type(base) is fmpq and type(exponent) is fmpq
    if are_rational and can_stay_exact(abs(exponent.p) * base.height_bits()):
        if exponent.q == 1:
            return base ** int(exponent.p)
        if exponent.q <= base.height_bits():
            degree = int(exponent.q)
            root = fmpq(base.p.root(degree), base.q.root(degree))
            if root**degree == base:
                return root ** int(exponent.p)
    return arb(base) ** arb(exponent)
