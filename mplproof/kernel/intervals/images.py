"""Enclosures of the image of an interval under one function. An interval is a pair of exact balls.

Unlike a ball, an interval can end exactly on the boundary of a domain, as [0, 1] does for sqrt.
"""

from typing import Any

from flint import arb, fmpq

from mplproof.core.operators import Operator
from mplproof.kernel.evaluation.ball_arithmetic import BALL_FUNCTIONS, evaluate_polygamma
from mplproof.kernel.operator_properties import OPERATOR_PROPERTIES

type Interval = tuple[arb, arb]

NAN = arb.nan()
UNDEFINED_INTERVAL = (NAN, NAN)  # the function may be undefined somewhere on the interval
# Two operations that are not operators. They occur only in derivatives.
ABS_DERIVATIVE, ROUNDING_DERIVATIVE = "abs_derivative", "rounding_derivative"
_MONOTONE_FUNCTIONS = {
    str(operator): BALL_FUNCTIONS[operator]
    for operator, properties in OPERATOR_PROPERTIES.items()
    if properties.monotonicity is not None and operator in BALL_FUNCTIONS
}


def make_ball(interval: Interval) -> arb:
    return interval[0].union(interval[1])


def compute_hull(*balls: arb) -> Interval:
    """Return an interval that contains all `balls`, or `UNDEFINED_INTERVAL` if one is not finite."""
    if not all(map(arb.is_finite, balls)):
        return UNDEFINED_INTERVAL
    return min(map(arb.lower, balls)), max(map(arb.upper, balls))  # exact balls are totally ordered


def enclose_image(operation: str, parameter: Any, low: arb, high: arb) -> Interval:
    """Return an interval that contains the image of the finite [`low`, `high`] under `operation`.

    `parameter` is the rational exponent of `pow` or the order of `polygamma`. The result is
    `UNDEFINED_INTERVAL` unless the function is certainly defined on the whole interval.
    """
    if function := _MONOTONE_FUNCTIONS.get(operation):  # its domain is an interval, and it is NaN outside
        return compute_hull(function(low), function(high))
    contains_zero = not (low > 0 or high < 0)
    if operation == ABS_DERIVATIVE:
        return (arb(-1), arb(1)) if contains_zero else compute_hull(low.sgn())
    if operation == ROUNDING_DERIVATIVE:  # 0 if the closed interval has no jump
        return UNDEFINED_INTERVAL if make_ball((low, high)).contains_integer() else compute_hull(arb(0))
    match operation:
        case Operator.POW:
            return _enclose_power(parameter, low, high, contains_zero)
        case Operator.ABS | Operator.COSH:  # even, and increasing from 0
            function = BALL_FUNCTIONS[operation]
            return compute_hull(function(low), function(high), function(arb(0) if contains_zero else low))
        case Operator.X_LN_X:
            return _enclose_x_ln_x(low, high)
        case Operator.GAMMA | Operator.POLYGAMMA if not low > 0:
            return UNDEFINED_INTERVAL
        case Operator.POLYGAMMA:  # monotone for x > 0
            return compute_hull(evaluate_polygamma(parameter, low), evaluate_polygamma(parameter, high))
        case Operator.GAMMA:  # log-convex, so digamma increases, and gamma is monotone where it has one sign
            is_monotone = low.digamma() > 0 or high.digamma() < 0
        case Operator.COS:
            is_monotone = not make_ball((low, high)).sin().contains(0)
        case Operator.SIN | Operator.TAN:  # for tan, this excludes the poles
            is_monotone = not make_ball((low, high)).cos().contains(0)
        case _:
            is_monotone = False
    function = BALL_FUNCTIONS[operation]
    if is_monotone:
        return compute_hull(function(low), function(high))
    return compute_hull(function(make_ball((low, high))))


def _enclose_power(exponent: fmpq, low: arb, high: arb, contains_zero: bool) -> Interval:
    """Enclose x^`exponent`, which is monotone on each side of 0."""
    if (exponent < 0 and contains_zero) or (exponent.q != 1 and low < 0):
        return UNDEFINED_INTERVAL
    exponent_ball = arb(exponent)
    end_values = [end**exponent_ball if end != 0 else arb(int(exponent == 0)) for end in (low, high)]
    return compute_hull(*end_values, arb(0)) if contains_zero and exponent != 0 else compute_hull(*end_values)


def _enclose_x_ln_x(low: arb, high: arb) -> Interval:
    """Enclose x ln x, which decreases from 0 at 0 to -1/e at 1/e, and then increases."""
    if low < 0:
        return UNDEFINED_INTERVAL
    end_values = [end * end.log() if end > 0 else arb(0) for end in (low, high)]
    minimizer = arb(-1).exp()
    if high < minimizer or low > minimizer:
        return compute_hull(*end_values)
    return compute_hull(*end_values, -minimizer)
