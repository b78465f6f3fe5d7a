"""Random expressions in one variable, and their values by mpmath."""

from fractions import Fraction

import mpmath

from mplproof.core.expressions import PI, Number, Variable, make_call
from mplproof.core.operators import Operator

UNARY_FUNCTIONS = {
    **{
        name: getattr(mpmath, name)
        for name in ("exp", "ln", "sqrt", "sin", "cos", "tan", "atan", "asin", "acos")
    },
    **{
        name: getattr(mpmath, name)
        for name in ("sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "erf", "erfc")
    },
    **{"gamma": mpmath.gamma, "factorial": mpmath.factorial, "floor": mpmath.floor, "ceil": mpmath.ceil},
    **{"abs": abs, "neg": lambda value: -value},
}
BINARY_FUNCTIONS = {
    "add": lambda *values: mpmath.fsum(values),
    "mul": lambda *values: mpmath.fprod(values),
    "div": lambda dividend, divisor: dividend / divisor,
    "pow": lambda base, exponent: base**exponent,
    "min": min,
    "max": max,
    "binomial": mpmath.binomial,
}
CONSTANTS = [
    *map(Number, (1, 2, 3, -1, -2, Fraction(1, 2), Fraction(-1, 2), Fraction(3, 2), Fraction(1, 3))),
    PI,
]
MAX_ARGUMENT_BITS = 60  # of a transcendental function: mpmath needs too long beyond it


def generate_expression(random, variable, depth):
    if depth == 0:
        return random.choice([variable, variable, 1 / variable, random.choice(CONSTANTS)])
    if random.random() < 0.45:
        name = random.choice([*UNARY_FUNCTIONS, *["exp", "ln", "sqrt"] * 3])
        return make_call(Operator(name), generate_expression(random, variable, depth - 1))
    name = random.choice([*BINARY_FUNCTIONS, *["add", "mul", "div"] * 2])
    operands = [generate_expression(random, variable, random.randrange(depth)) for _ in range(2)]
    return make_call(Operator(name), *operands)


def evaluate_reference(expression, values):
    """Return the value of `expression`. Raise `ValueError` if it has none, `OverflowError` if it is huge."""
    match expression:
        case Number(value):
            return mpmath.mpf(value.numerator) / value.denominator
        case Variable(name):
            return mpmath.mpf(values[name])
    if not expression.args:
        return +getattr(mpmath, expression.operator.value)
    operands = [evaluate_reference(operand, values) for operand in expression.args]
    name = expression.operator.value
    if name not in ("add", "mul", "div", "neg", "ln") and any(
        abs(each) > 2**MAX_ARGUMENT_BITS for each in operands
    ):
        raise OverflowError
    if name == "polygamma":
        return mpmath.psi(expression.order, operands[0])
    if name == "binomial" and operands[0] <= -1:
        raise ValueError("binomial(n, k) needs n > -1")
    try:
        result = (UNARY_FUNCTIONS.get(name) or BINARY_FUNCTIONS[name])(*operands)
    except ZeroDivisionError as error:
        raise ValueError("division by zero") from error
    if not isinstance(result, mpmath.mpf) or not mpmath.isfinite(result):
        raise ValueError(f"{name} has no real value")
    if name in ("mul", "div") and mpmath.almosteq(result, 1):  # y * (1/y) is exactly 1
        return mpmath.mpf(1)
    return result


def convert_ball(ball):
    """Return the midpoint and the radius of `ball` as mpmath numbers."""
    return tuple(mpmath.ldexp(*map(int, part.man_exp())) for part in (ball.mid(), ball.rad()))
