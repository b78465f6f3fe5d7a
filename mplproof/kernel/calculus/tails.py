"""Enclosures of the integral or the sum of an expansion over y >= its threshold."""

from flint import arb

from mplproof.kernel.algebra.rational_functions import ZERO, RationalFunction, make_constant
from mplproof.kernel.algebra.scales import Scale, make_scale, multiply_scales
from mplproof.kernel.calculus.expansions import Expansion, InsufficientOrderError
from mplproof.kernel.calculus.oracle import ParameterOracle
from mplproof.kernel.calculus.scale_bounds import bound_scale

MAX_LOGARITHM_POWER = 12


def enclose_tail(expansion: Expansion, threshold: int, oracle: ParameterOracle, is_sum: bool) -> arb:
    """Enclose the absolutely convergent tail of a function with this `expansion` for y >= `threshold`."""
    total, errors = arb(0), list(expansion.errors.items())
    for scale, coefficient in expansion.terms.items():
        value = _enclose_power_tail(scale, threshold, oracle, is_sum)
        if value is None:
            errors.append((scale, oracle.bound_magnitude(coefficient)))
        else:
            total += oracle.evaluate_at_sample(coefficient) * value
    for scale, magnitude in errors:
        total += magnitude * _bound_scale_tail(scale, threshold, oracle, is_sum) * arb(0, 1)
    if not total.is_finite():
        raise InsufficientOrderError
    return total


def _enclose_power_tail(scale: Scale, threshold: int, oracle: ParameterOracle, is_sum: bool) -> arb | None:
    """Enclose the tail of y^(-p) (ln y)^q for p > 1 and a natural number q. Return None for other scales."""
    exponents = dict(scale)
    power = -oracle.evaluate_at_sample(exponents.pop(1, ZERO))
    log_power = exponents.pop(2, ZERO).rational
    if exponents or not power > 1 or log_power is None or log_power not in range(MAX_LOGARITHM_POWER + 1):
        return None
    start, logarithm, count = arb(threshold), arb(threshold).log(), int(log_power.p)
    if is_sum and count == 0:
        return power.zeta(start)  # Hurwitz's zeta function
    integral = arb(0)
    for exponent in range(count + 1):  # integration by parts
        integral = (start ** (1 - power) * logarithm**exponent + exponent * integral) / (power - 1)
    if not is_sum:
        return integral
    if not power * logarithm > count:
        return None
    return integral.union(integral + start**-power * logarithm**count)  # the summand decreases


def _bound_scale_tail(scale: Scale, threshold: int, oracle: ParameterOracle, is_sum: bool) -> arb:
    """Bound the tail of `scale` by that of y^(-p) times the supremum of their ratio, for some p > 1."""
    exact = _enclose_power_tail(scale, threshold, oracle, is_sum)
    if exact is not None:
        return exact
    powers: list[RationalFunction] = [make_constant(2), (-dict(scale).get(1, ZERO) + 1) / 2]
    for power in powers:
        reference = make_scale([(1, -power)])
        tail = _enclose_power_tail(reference, threshold, oracle, is_sum)
        if (
            tail is not None
            and (ratio := bound_scale(multiply_scales(scale, reference, -1), threshold, oracle)).is_finite()
        ):
            return ratio * tail
    return arb.nan()
