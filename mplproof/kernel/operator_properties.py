"""The mathematical properties of each operator that the kernel relies on, one row per operator.

Every default is the conservative one: an operator with no row may be undefined, infinite or discontinuous
anywhere, and has no known derivative, monotonicity or limit.
"""

from collections.abc import Callable
from enum import Enum, auto
from functools import reduce
from math import inf
from typing import NamedTuple

from mplproof.core.expressions import PI, Apply, Expr, Number, make_call
from mplproof.core.operators import Operator
from mplproof.core.statements import LogBase
from mplproof.core.traversal import walk

ZERO, ONE = Number(0), Number(1)


class ArgumentInterval(NamedTuple):
    """The interval that contains every argument of a function. A `high` of None is +infinity."""

    low: int
    high: int | None
    is_closed: bool


class Monotonicity(Enum):
    """How a function varies with each argument, over its whole domain, which must be an interval."""

    STRICTLY_INCREASING = auto()
    NONDECREASING = auto()
    STRICTLY_DECREASING = auto()


class OperatorProperties(NamedTuple):
    """The properties of an operator at finite arguments, apart from `limits`."""

    is_total: bool = False  # it is defined at all arguments
    domain: ArgumentInterval | None = None  # it is defined exactly on this interval
    is_finite: bool = False  # its value is finite wherever it is defined
    is_continuous: bool = False  # it is continuous in the interior of its domain
    preserves_integers: bool = False  # it maps integers to an integer
    is_integer_valued: bool = False  # it maps all arguments to an integer
    monotonicity: Monotonicity | None = None
    # Its values at -infinity and +infinity: a constant, `inf`, `-inf`, or None where it is undefined.
    limits: tuple[Expr | float | None, Expr | float | None] = (None, None)
    # f'(u) from `u` and `f`, the expression f(u). If f is continuous, it must be undefined wherever f' is.
    derivative: Callable[[Expr, Apply], Expr] | None = None
    # The same function of the arguments in terms of other operators, with `log` in the statement's base.
    definition: Callable[..., Expr] | None = None


def _sqrt(argument: Expr) -> Expr:
    return make_call(Operator.SQRT, argument)


def _log(argument: Expr) -> Expr:
    return make_call(Operator.LOG, argument)


def _gamma(argument: Expr) -> Expr:
    return make_call(Operator.GAMMA, argument)


def _gaussian(argument: Expr) -> Expr:
    return make_call(Operator.EXP, -(argument**2))


def _define_minimum(*args: Expr) -> Expr:
    return reduce(lambda a, b: (a + b - make_call(Operator.ABS, a - b)) / 2, args)


def _define_maximum(*args: Expr) -> Expr:
    return reduce(lambda a, b: (a + b + make_call(Operator.ABS, a - b)) / 2, args)


_POSITIVE = ArgumentInterval(0, None, is_closed=False)
_PROBABILITY = ArgumentInterval(0, 1, is_closed=True)
_SINE_RANGE = ArgumentInterval(-1, 1, is_closed=True)

_FINITE = OperatorProperties(is_finite=True)
_CONTINUOUS = _FINITE._replace(is_continuous=True)
_TOTAL = _CONTINUOUS._replace(is_total=True)
_INCREASING = _CONTINUOUS._replace(monotonicity=Monotonicity.STRICTLY_INCREASING)
_TOTAL_INCREASING = _INCREASING._replace(is_total=True)
_TOTAL_DECREASING = _TOTAL._replace(monotonicity=Monotonicity.STRICTLY_DECREASING)
_EXTREMUM = _TOTAL._replace(preserves_integers=True, monotonicity=Monotonicity.NONDECREASING)
_LOGARITHM = _CONTINUOUS._replace(domain=_POSITIVE, limits=(None, inf))
_ROUNDING = _FINITE._replace(
    is_total=True,
    is_integer_valued=True,
    monotonicity=Monotonicity.NONDECREASING,
    derivative=lambda u, f: ZERO,
)

OPERATOR_PROPERTIES: dict[Operator, OperatorProperties] = {
    Operator.NUMBER: _TOTAL,
    Operator.VARIABLE: _TOTAL,
    Operator.PI: _TOTAL,
    Operator.E: _TOTAL,
    Operator.ADD: _TOTAL_INCREASING._replace(preserves_integers=True),
    Operator.NEG: _TOTAL_DECREASING._replace(preserves_integers=True, derivative=lambda u, f: Number(-1)),
    Operator.MUL: _TOTAL._replace(preserves_integers=True),
    Operator.DIV: _CONTINUOUS,
    Operator.POW: _CONTINUOUS,
    Operator.LN: _INCREASING._replace(domain=_POSITIVE, limits=(None, inf), derivative=lambda u, f: 1 / u),
    Operator.LOG: _LOGARITHM,  # `expand_definition` supplies the base
    Operator.LOG2: _LOGARITHM._replace(
        definition=lambda u: make_call(Operator.LN, u) / make_call(Operator.LN, 2)
    ),
    Operator.EXP: _TOTAL_INCREASING._replace(limits=(ZERO, inf), derivative=lambda u, f: f),
    Operator.SQRT: _INCREASING._replace(
        domain=ArgumentInterval(0, None, is_closed=True),
        limits=(None, inf),
        derivative=lambda u, f: 1 / (2 * f),
    ),
    Operator.ABS: _TOTAL._replace(preserves_integers=True, limits=(inf, inf), derivative=lambda u, f: u / f),
    Operator.FLOOR: _ROUNDING,
    Operator.CEIL: _ROUNDING,
    Operator.ERF: _TOTAL_INCREASING._replace(
        limits=(Number(-1), ONE), derivative=lambda u, f: 2 * _gaussian(u) / _sqrt(PI)
    ),
    Operator.ERFC: _TOTAL_DECREASING._replace(
        limits=(Number(2), ZERO), derivative=lambda u, f: -2 * _gaussian(u) / _sqrt(PI)
    ),
    Operator.GAMMA: _CONTINUOUS._replace(
        derivative=lambda u, f: f * Apply(Operator.POLYGAMMA, (u,), order=0)
    ),
    Operator.FACTORIAL: _CONTINUOUS._replace(preserves_integers=True, definition=lambda u: _gamma(u + 1)),
    Operator.POLYGAMMA: _CONTINUOUS._replace(
        domain=_POSITIVE, derivative=lambda u, f: Apply(Operator.POLYGAMMA, (u,), order=(f.order or 0) + 1)
    ),
    Operator.SIN: _TOTAL._replace(derivative=lambda u, f: make_call(Operator.COS, u)),
    Operator.COS: _TOTAL._replace(derivative=lambda u, f: -make_call(Operator.SIN, u)),
    Operator.TAN: _CONTINUOUS._replace(derivative=lambda u, f: 1 + f**2),
    Operator.ASIN: _INCREASING._replace(domain=_SINE_RANGE, derivative=lambda u, f: 1 / _sqrt(1 - u**2)),
    Operator.ACOS: _CONTINUOUS._replace(
        domain=_SINE_RANGE,
        monotonicity=Monotonicity.STRICTLY_DECREASING,
        derivative=lambda u, f: -1 / _sqrt(1 - u**2),
    ),
    Operator.ATAN: _TOTAL_INCREASING._replace(
        limits=(-PI / 2, PI / 2), derivative=lambda u, f: 1 / (1 + u**2)
    ),
    Operator.SINH: _TOTAL_INCREASING._replace(derivative=lambda u, f: make_call(Operator.COSH, u)),
    Operator.COSH: _TOTAL._replace(derivative=lambda u, f: make_call(Operator.SINH, u)),
    Operator.TANH: _TOTAL_INCREASING._replace(limits=(Number(-1), ONE), derivative=lambda u, f: 1 - f**2),
    Operator.ASINH: _TOTAL_INCREASING._replace(derivative=lambda u, f: 1 / _sqrt(u**2 + 1)),
    Operator.ACOSH: _INCREASING._replace(
        domain=ArgumentInterval(1, None, is_closed=True), derivative=lambda u, f: 1 / _sqrt(u**2 - 1)
    ),
    Operator.ATANH: _INCREASING._replace(
        domain=ArgumentInterval(-1, 1, is_closed=False), derivative=lambda u, f: 1 / (1 - u**2)
    ),
    Operator.MIN: _EXTREMUM._replace(definition=_define_minimum),
    Operator.MAX: _EXTREMUM._replace(definition=_define_maximum),
    # These three are also defined at some points where their definition is not: each back end handles those.
    Operator.BINARY_ENTROPY: _CONTINUOUS._replace(
        domain=_PROBABILITY, definition=lambda p: -(p * _log(p) + (1 - p) * _log(1 - p))
    ),
    Operator.KL: OperatorProperties(
        domain=_PROBABILITY,
        is_continuous=True,
        definition=lambda p, q: p * _log(p / q) + (1 - p) * _log((1 - p) / (1 - q)),
    ),
    Operator.BINOMIAL: _CONTINUOUS._replace(
        preserves_integers=True, definition=lambda n, k: _gamma(n + 1) / (_gamma(k + 1) * _gamma(n - k + 1))
    ),
    Operator.DIFF: _CONTINUOUS,
    Operator.SUM: _CONTINUOUS,
    Operator.PRODUCT: _CONTINUOUS,
    # Random variables take finitely many values, and the entries of tables are real.
    Operator.JOINT: _FINITE,
    Operator.EXPECTATION: _FINITE,
    Operator.VARIANCE: _FINITE,
    Operator.COVARIANCE: _FINITE,
    Operator.INDICATOR: _FINITE,
    Operator.ENTROPY: _FINITE,
    Operator.INFORMATION: _FINITE,
    Operator.TOTAL_VARIATION: _FINITE,
    Operator.MASS: _FINITE,
    Operator.WEIGHT: _FINITE,
    Operator.ENTRY: _FINITE,
    Operator.APPLY: _FINITE,
    Operator.RELATION: _FINITE,
}
DOMAINS: dict[str, ArgumentInterval] = {
    operator: properties.domain for operator, properties in OPERATOR_PROPERTIES.items() if properties.domain
}
_DEFAULT_PROPERTIES = OperatorProperties()


def get_properties(operator: Operator) -> OperatorProperties:
    return OPERATOR_PROPERTIES.get(operator, _DEFAULT_PROPERTIES)


def may_be_infinite(expression: Expr) -> bool:
    """Return whether some subexpression of `expression` may be defined and infinite."""
    return not all(get_properties(node.operator).is_finite for node in walk(expression))


def may_be_discontinuous(expression: Expr) -> bool:
    """Return whether some operator in `expression` may be discontinuous inside its domain."""
    return not all(get_properties(node.operator).is_continuous for node in walk(expression))


def expand_definition(expression: Expr, base: LogBase) -> Expr:
    """Replace the outermost operator by its definition. Return `expression` itself if there is none."""
    if expression.operator is Operator.LOG:
        return make_call(Operator.LN if base == "e" else Operator.LOG2, *expression.args)
    definition = get_properties(expression.operator).definition
    return expression if definition is None else definition(*expression.args)
