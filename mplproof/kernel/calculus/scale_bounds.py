"""Scales of `kernel.algebra.scales` as functions of y = 1/t: their expressions, and explicit bounds."""

from flint import arb

from mplproof.core.expressions import Expr, Number, make_call
from mplproof.core.operators import Operator
from mplproof.kernel.algebra.scales import (
    UNIT_SCALE,
    Scale,
    convert_to_scale,
    get_growth_sign,
    multiply_scales,
)
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.calculus.oracle import ParameterOracle

MIN_THRESHOLD = 16  # for y >= 16, ln y > e and ln ln ln y > 0
MAX_LOGARITHM_DEPTH = 3


def invert_scale(scale: Scale) -> Scale:
    return multiply_scales(UNIT_SCALE, scale, -1)


def build_scale_expression(scale: Scale, variable: Expr) -> Expr:
    """Return an expression that equals `scale` at y = `variable`, for all large enough y."""
    result: Expr = Number(1)
    for base, coefficient in scale:
        if isinstance(base, int):  # exp(c L(k)) is L(k - 1)^c, where L(0) is y
            logarithm = variable
            for _ in range(base - 1):
                logarithm = make_call(Operator.LN, logarithm)
            result *= logarithm ** build_expression(coefficient)
        else:
            exponent = build_expression(coefficient) * build_scale_expression(base, variable)
            result *= make_call(Operator.EXP, exponent)
    return result


def bound_scale(scale: Scale, threshold: int, oracle: ParameterOracle) -> arb:
    """Return an upper bound on `scale` for all y >= `threshold`, or nan. `scale` must have no parameter.

    Let b be the fastest base. Every base is positive, so the logarithm of `scale` is at most b times
    the sum of b's coefficient and of c * sup(other / b) for each other base with a coefficient c > 0.
    If that sum is negative, the product is largest where b is smallest.
    """
    if not scale:
        return arb(1)
    is_too_deep = any(isinstance(base, int) and base > MAX_LOGARITHM_DEPTH for base, _ in scale)
    if threshold < MIN_THRESHOLD or is_too_deep or any(c.free_variables for _, c in scale):
        return arb.nan()
    fastest = scale[0][0]
    for base, _ in scale[1:]:
        if (
            get_growth_sign(
                multiply_scales(convert_to_scale(base), convert_to_scale(fastest), -1),
                oracle.require_strict_sign,
            )
            > 0
        ):
            fastest = base
    rate = arb(0)
    for base, coefficient in scale:
        value = oracle.evaluate_at_sample(coefficient)
        if base == fastest:
            rate += value
        elif not value < 0:
            rate += value.abs_upper() * _bound_base_ratio(base, fastest, threshold, oracle)
    if isinstance(fastest, int):
        minimum = _iterate_logarithm(fastest, threshold)
    else:
        minimum = 1 / bound_scale(invert_scale(fastest), threshold, oracle)
    return (rate.upper() * minimum).exp().upper() if rate < 0 and minimum > 0 else arb.nan()


def _bound_base_ratio(
    slower: Scale | int, faster: Scale | int, threshold: int, oracle: ParameterOracle
) -> arb:
    if not (isinstance(slower, int) and isinstance(faster, int)):
        return bound_scale(
            multiply_scales(convert_to_scale(slower), convert_to_scale(faster), -1), threshold, oracle
        )
    if faster == 1:  # L(3) <= L(2), and ln(z)/z decreases for z >= e
        return _iterate_logarithm(2, threshold) / _iterate_logarithm(1, threshold)
    return 1 / arb.const_e()  # the maximum of ln(z)/z


def _iterate_logarithm(depth: int, argument: int) -> arb:
    value = arb(argument)
    for _ in range(depth):
        value = value.log()
    return value
