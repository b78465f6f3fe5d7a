"""Taylor models: a function on a box as a polynomial of low degree with ball coefficients.

The box is scaled to -1 <= t_i <= 1. A model represents f if, at each t, some choice of coefficients from the
balls gives f(t). A bound on truncated terms is added to the constant term, which preserves that invariant.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from flint import arb, arb_series, ctx

from mplproof.core.operators import Operator
from mplproof.kernel.intervals.images import NAN, Interval, compute_hull, enclose_image, make_ball

type Terms = dict[int, arb]  # coefficients by monomial, whose exponents are the digits of its key in base 16
type TaylorModel = list[Terms]  # the terms of each degree; the first is {0: the constant term}

UNIT_BALL = arb(0, 1)  # contains [-1, 1]
MAX_EXPANDED_EXPONENT = 16
# A function with no row here gets a constant model, which is sound but loose.
SERIES_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    Operator.LN: arb_series.log,
    Operator.EXP: arb_series.exp,
    Operator.SQRT: arb_series.sqrt,
    Operator.ERF: arb_series.erf,
    Operator.ERFC: arb_series.erfc,
    Operator.GAMMA: arb_series.gamma,
    Operator.SIN: arb_series.sin,
    Operator.COS: arb_series.cos,
    Operator.TAN: arb_series.tan,
    Operator.ASIN: arb_series.asin,
    Operator.ACOS: arb_series.acos,
    Operator.ATAN: arb_series.atan,
    Operator.SINH: lambda u: (u.exp() - (-u).exp()) / 2,
    Operator.COSH: lambda u: (u.exp() + (-u).exp()) / 2,
    Operator.TANH: lambda u: 1 - 2 * ((2 * u).exp() + 1).inv(),
    Operator.ASINH: lambda u: (u + (u * u + 1).sqrt()).log(),
    Operator.ACOSH: lambda u: (u + (u * u - 1).sqrt()).log(),
    Operator.ATANH: lambda u: ((1 + u).log() - (1 - u).log()) / 2,
    Operator.X_LN_X: lambda u: u * u.log(),
}
_SINGULAR_AT_ZERO = (Operator.POW, Operator.SQRT, Operator.LN, Operator.X_LN_X)


def make_constant_model(value: arb) -> TaylorModel:
    return [{0: value}]


def make_variable_model(index: int, interval: Interval) -> TaylorModel:
    """Return the model of the variable at `index`, which ranges over `interval`."""
    low, high = interval
    return make_constant_model(low) if low == high else [{0: (low + high) / 2}, {16**index: (high - low) / 2}]


def add_models(left: TaylorModel, right: TaylorModel) -> TaylorModel:
    result = list(left if len(left) >= len(right) else right)
    for degree, (left_terms, right_terms) in enumerate(zip(left, right, strict=False)):
        terms = result[degree] = left_terms | right_terms
        for monomial in left_terms.keys() & right_terms.keys():
            terms[monomial] = left_terms[monomial] + right_terms[monomial]
    return result


def scale_model(model: TaylorModel, factor: arb) -> TaylorModel:
    return [{monomial: coefficient * factor for monomial, coefficient in terms.items()} for terms in model]


def multiply_models(left: TaylorModel, right: TaylorModel, order: int) -> TaylorModel:
    """Return a model of the product, truncated after degree `order`."""
    if len(left) == 1 or len(right) == 1:
        return scale_model(left, right[0][0]) if len(right) == 1 else scale_model(right, left[0][0])
    full_degree = len(left) + len(right) - 2
    product: TaylorModel = [{} for _ in range(min(order, full_degree) + 1)]
    for left_degree, left_terms in enumerate(left):
        for right_terms, product_terms in zip(right, product[left_degree:], strict=False):
            if len(left_terms) <= len(right_terms):
                _accumulate_product(product_terms, left_terms, right_terms)
            else:
                _accumulate_product(product_terms, right_terms, left_terms)
    if full_degree > order:
        right_bounds = [_bound_magnitude(terms) for terms in right]
        truncation_bound = sum(
            _bound_magnitude(terms) * sum(right_bounds[order + 1 - degree :])
            for degree, terms in enumerate(left)
            if degree + len(right) > order + 1
        )
        product[0][0] = product[0].get(0, 0) + truncation_bound * UNIT_BALL
    return product


def _accumulate_product(result: Terms, outer_terms: Terms, inner_terms: Terms) -> None:
    """Add the product of `outer_terms` and `inner_terms` to `result`, in place."""
    for outer_monomial, outer_coefficient in outer_terms.items():
        for inner_monomial, inner_coefficient in inner_terms.items():
            monomial, coefficient = outer_monomial + inner_monomial, outer_coefficient * inner_coefficient
            result[monomial] = result[monomial] + coefficient if monomial in result else coefficient


def _bound_magnitude(terms: Terms) -> arb:
    """Return an upper bound on the absolute value of the sum of `terms` on the box."""
    return sum(map(arb.abs_upper, terms.values()), arb(0))


def apply_function(
    operation: str, parameter: Any, argument: TaylorModel, argument_ball: arb, order: int
) -> TaylorModel | None:
    """Return a model of `order` for `operation` of `argument`, or None unless that is certainly defined.

    `argument_ball` is another enclosure of `argument`, or NaN. `parameter` is as for `enclose_image`.
    """
    if operation == Operator.POW and parameter.q == 1 and 1 <= parameter <= MAX_EXPANDED_EXPONENT:
        power = argument
        for _ in range(1, parameter.p):
            power = multiply_models(power, argument, order)
        return power
    constant_term = argument[0][0]
    variation = sum(map(_bound_magnitude, argument[1:]), arb(0))
    argument_range = constant_term + variation * UNIT_BALL
    if argument_ball.is_finite() and argument_range.is_finite():
        argument_range = argument_range.intersection(argument_ball)
    low, high = compute_hull(argument_range)
    image = make_ball(enclose_image(operation, parameter, low, high)) if low.is_finite() else NAN
    if not image.is_finite():
        return None
    if operation == Operator.ABS and (low >= 0 or high <= 0):
        return argument if low >= 0 else scale_model(argument, arb(-1))
    centre = min(high, max(low, constant_term.mid()))
    coefficients = _compute_coefficients(operation, parameter, centre, order + 1) if len(argument) > 1 else []
    remainder = (
        _bound_remainder(operation, parameter, coefficients, centre, (low, high)) if coefficients else NAN
    )
    if not (remainder.is_finite() and remainder.rad() < image.rad()):
        return make_constant_model(image)
    # The constant term is centre + e. Dropping e changes the polynomial by at most |e| times its derivative.
    radius = (constant_term - centre).abs_upper() + variation
    derivative_bound = sum(
        degree * coefficient.abs_upper() * radius ** (degree - 1)
        for degree, coefficient in enumerate(coefficients)
        if degree
    )
    centring_error = (constant_term - centre) * UNIT_BALL * derivative_bound
    offset = power = [{}, *argument[1:]]
    result = make_constant_model(coefficients[0] + remainder + centring_error)
    result = add_models(result, scale_model(offset, coefficients[1]))
    for coefficient in coefficients[2:]:
        power = multiply_models(power, offset, order)
        result = add_models(result, scale_model(power, coefficient))
    return result


def _compute_coefficients(operation: str, parameter: Any, centre: arb, count: int) -> list[arb]:
    """Enclose `count` Taylor coefficients at each point of `centre`. Return [] unless analytic there."""
    if (operation != Operator.POW and operation not in SERIES_FUNCTIONS) or count > ctx.cap:
        return []
    if operation in _SINGULAR_AT_ZERO and centre.contains(0):
        return []
    identity = arb_series([centre, 1], prec=count)
    series = (
        identity ** arb(parameter) if operation == Operator.POW else SERIES_FUNCTIONS[operation](identity)
    )
    coefficients = [series[degree] for degree in range(count)]
    return coefficients if series.prec >= count and all(map(arb.is_finite, coefficients)) else []


def _bound_remainder(
    operation: str, parameter: Any, coefficients: list[arb], centre: arb, interval: Interval
) -> arb:
    """Enclose the function minus its Taylor polynomial, with `coefficients` at `centre`, over `interval`.

    By Lagrange it is c (u - centre)^k, for a value c of the next coefficient. If c has a constant sign, the
    remainder is monotone on each side of `centre`, so it lies between 0 and its values at the two ends.
    """
    degree, (low, high) = len(coefficients), interval
    if operation == Operator.EXP or (operation in _SINGULAR_AT_ZERO and (low > 0 or high < 0)):
        next_coefficient = arb(1)  # only its sign is used: from the second on, no derivative changes sign
    elif operation == Operator.ATAN:
        # Its k-th coefficient at u is the imaginary part of a number of modulus 1/(k |u + i|^k).
        next_coefficient = UNIT_BALL * (1 + make_ball(interval).abs_lower() ** 2).rsqrt() ** degree / degree
    else:
        enclosures = _compute_coefficients(operation, parameter, make_ball(interval), degree + 1)
        next_coefficient = enclosures[-1] if enclosures else NAN
    if not (next_coefficient > 0 or next_coefficient < 0):
        distance_powers = compute_hull(*[(end - centre).abs_upper() ** degree for end in interval])
        return next_coefficient * make_ball(distance_powers) * UNIT_BALL
    extreme_values = [arb(0)]
    for end in interval:
        polynomial_value = arb(0)
        for coefficient in reversed(coefficients):
            polynomial_value = polynomial_value * (end - centre) + coefficient
        extreme_values.append(make_ball(enclose_image(operation, parameter, end, end)) - polynomial_value)
    return make_ball(compute_hull(*extreme_values))


@cache
def decode_monomial(monomial: int) -> tuple[tuple[int, int], ...]:
    """Return the (variable index, exponent) pairs of the key `monomial`, without zero exponents."""
    pairs = [(index, monomial >> 4 * index & 15) for index in range((monomial.bit_length() + 3) // 4)]
    return tuple((index, exponent) for index, exponent in pairs if exponent)


def compute_lower_bound(model: TaylorModel, variable_count: int) -> arb:
    """Return a ball whose lower end is a lower bound of `model` on the box."""
    terms = {monomial: coefficient for part in model for monomial, coefficient in part.items()}
    while minimizing_ends := _find_monotone_variables(terms, variable_count):
        terms = _substitute_ends(terms, minimizing_ends)
    bound = terms.pop(0)
    for index in range(variable_count):
        # The minimum of b*t + a*t^2 is at an end, or at the vertex if that lies between the ends.
        linear = terms.pop(16**index, arb(0)).abs_upper()
        quadratic = terms.pop(2 * 16**index, arb(0)).lower()
        if quadratic <= 0 or linear >= 2 * quadratic:
            bound += quadratic - linear
        else:
            bound += -linear * linear / (4 * quadratic)
    for monomial, coefficient in terms.items():
        is_square = all(exponent % 2 == 0 for _, exponent in decode_monomial(monomial))
        bound += coefficient.min(arb(0)) if is_square else -coefficient.abs_upper()
    return bound


def _find_monotone_variables(terms: Terms, variable_count: int) -> dict[int, int]:
    """Map each variable whose linear term dominates its derivative to the end, -1 or 1, of the minimum."""
    nonlinear_bounds = [arb(0)] * variable_count
    for monomial, coefficient in terms.items():
        magnitude = coefficient.abs_upper()
        for index, exponent in decode_monomial(monomial):
            if monomial != 16**index:
                nonlinear_bounds[index] += magnitude * exponent
    linear_terms = {index: terms[16**index] for index in range(variable_count) if 16**index in terms}
    return {
        index: -1 if coefficient > 0 else 1
        for index, coefficient in linear_terms.items()
        if coefficient.abs_lower() > nonlinear_bounds[index]
    }


def _substitute_ends(terms: Terms, ends: dict[int, int]) -> Terms:
    """Return `terms` with each variable whose index is in `ends` replaced by its value there, -1 or 1."""
    result: Terms = {}
    for monomial, coefficient in terms.items():
        for index, exponent in decode_monomial(monomial):
            if index in ends:
                monomial -= exponent * 16**index
                if ends[index] < 0 and exponent % 2:
                    coefficient = -coefficient
        result[monomial] = result[monomial] + coefficient if monomial in result else coefficient
    return result
