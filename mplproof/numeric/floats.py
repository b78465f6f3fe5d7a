"""Compiles scalar expressions to fast functions of floats. Their results are suggestions for the kernel."""

import math
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache, lru_cache

from flint import arb

from mplproof.core.expressions import Apply, Binder, Expr, Number, Variable
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.statements import LogBase
from mplproof.kernel.derivatives import differentiate_expression
from mplproof.kernel.errors import KernelError
from mplproof.kernel.evaluation.ball_arithmetic import evaluate_polygamma

type FloatPoint = Mapping[str, float]
type FloatFunction = Callable[[FloatPoint], float]

MAX_FLOAT_TERMS = 120  # a longer sum or product evaluates to nan
TIE_TOLERANCE = 1e-11  # sides that differ by a smaller fraction of their size count as equal
_REPETITION_KEY = ""  # in a point: the number of times that the enclosing sums evaluate the current one


@lru_cache(maxsize=8192)
def compile_expression(node: Expr, base: LogBase = "e") -> FloatFunction:
    """Return a function from the variables' values to the value of `node`.

    It never raises: it returns nan where `node` is undefined or outside the range of floats.

    >>> reciprocal = compile_expression(1 / Variable("x"))
    >>> reciprocal({"x": 4.0}), reciprocal({"x": 0.0})
    (0.25, nan)
    """
    unguarded = _compile_unguarded(node, base)

    def evaluate_guarded(point: FloatPoint) -> float:
        try:
            return unguarded(point)
        except ArithmeticError, ValueError:
            return math.nan

    return evaluate_guarded


def compute_slack(left: float, comparator: str, right: float) -> float:
    """Return by what fraction of its sides' size a relation holds: from -1 to 1, and nan if a side is."""
    if math.isnan(left) or math.isnan(right):
        return math.nan
    if math.isinf(left) or math.isinf(right):
        difference = float((right > left) - (right < left))
    else:
        difference = (right - left) / (abs(left) + abs(right) + 1e-300)
    return orient_difference(difference, comparator)


def orient_difference(difference: float, comparator: str) -> float:
    """Return `difference`, the right side minus the left, signed so that a negative value is a failure."""
    if comparator[0] == "<":
        return difference
    if comparator[0] == ">":
        return -difference
    return -abs(difference) if comparator == "=" else abs(difference)


def is_satisfied(left: float, comparator: str, right: float) -> bool:
    """Return whether a relation appears to hold, with nearly equal sides taken as equal."""
    if comparator == "=" and abs(left - right) < 1e-14:
        return True
    slack = compute_slack(left, comparator, right)
    return slack >= -TIE_TOLERANCE if comparator in ("<=", ">=", "=") else slack > 1e-15


def to_float(value: Fraction | float) -> float:
    try:
        return value if isinstance(value, float) else value.numerator / value.denominator
    except OverflowError:
        return math.inf if value > 0 else -math.inf


@cache
def get_float_operation(name: Operator, base: LogBase) -> Callable[..., float]:
    """Return the operator `name` on floats. Where undefined, it returns nan or raises as `math` does."""
    function = _OPERATIONS.get(name) or getattr(math, name, lambda *_: math.nan)
    if base == "2" and name in (Operator.LOG, Operator.BINARY_ENTROPY, Operator.KL):
        bits_per_nat = 1 / math.log(2)
        return lambda *values: function(*values) * bits_per_nat
    return function


def make_polygamma(order: int) -> Callable[..., float]:
    return lambda value: float(evaluate_polygamma(order, arb(value)))


@lru_cache(maxsize=16384)
def _compile_unguarded(node: Expr, base: LogBase) -> FloatFunction:
    if isinstance(node, Variable):
        return operator.itemgetter(node.name)
    if not node.args:
        constant = (
            to_float(node.value) if isinstance(node, Number) else getattr(math, node.operator, math.nan)
        )
        return lambda point: constant
    if isinstance(node, Binder) and node.operator in RANGE_OPERATORS:
        return _compile_range(node, base)
    if node.operator is Operator.DIFF:
        return _compile_derivative(node, base)
    operands = [_compile_unguarded(arg, base) for arg in node.args]
    first, last = operands[0], operands[-1]
    match node.operator, len(operands):
        case Operator.NEG, 1:
            return lambda point: -first(point)
        case Operator.ADD, 2:
            return lambda point: first(point) + last(point)
        case Operator.MUL, 2:
            return lambda point: first(point) * last(point)
        case Operator.DIV, 2:
            return lambda point: first(point) / last(point)
    order = node.order if isinstance(node, Apply) else None
    function = get_float_operation(node.operator, base) if order is None else make_polygamma(order)
    if len(operands) == 1:
        return lambda point: function(first(point))
    return lambda point: function(*[operand(point) for operand in operands])


def _compile_derivative(node: Expr, base: LogBase) -> FloatFunction:
    body, variable = node.args
    assert isinstance(variable, Variable)
    try:
        derivative = _compile_unguarded(differentiate_expression(body, variable.name, base), base)
    except KernelError:
        return lambda point: math.nan
    function = _compile_unguarded(body, base)
    return lambda point: derivative(point) + 0 * function(point)  # undefined wherever the function is


def _compile_range(node: Binder, base: LogBase) -> FloatFunction:
    body, low, high = [_compile_unguarded(part, base) for part in (node.body, *node.operands)]
    index_name, combine = node.variable.name, sum if node.operator is Operator.SUM else math.prod

    def fold_terms(point: FloatPoint) -> float:
        first, last = low(point), high(point)
        repetition_count = point.get(_REPETITION_KEY, 1) * max(1, last - first + 1)
        if first % 1 or last % 1 or last - first > MAX_FLOAT_TERMS or repetition_count > 10 * MAX_FLOAT_TERMS:
            raise ValueError("a limit is not an integer, or there are too many terms")
        inner_point, terms = {**point, _REPETITION_KEY: repetition_count}, []
        for index in range(int(first), int(last) + 1):
            inner_point[index_name] = float(index)
            terms.append(body(inner_point))
        return float(combine(terms))

    return fold_terms


def _compute_entropy_term(p: float, q: float) -> float:
    """Return p ln(p/q) for probabilities `p` and `q`."""
    if not (0 <= p <= 1 and 0 <= q <= 1):
        raise ValueError("a probability is outside [0, 1]")
    if p == 0:
        return 0.0
    return math.inf if q == 0 else p * math.log(p / q)


def _compute_binomial(n: float, k: float) -> float:
    if not n > -1:
        raise ValueError("binomial(n, k) needs n > -1")
    if any(part < 0 and part % 1 == 0 for part in (k, n - k)):
        return 0.0
    if n % 1 == 0 and k % 1 == 0 and n < 1000:
        return float(math.comb(int(n), int(k)))
    sign = math.prod(-1 if part < 0 and math.floor(part) % 2 else 1 for part in (k + 1, n - k + 1))
    return sign * math.exp(math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1))


def _propagate_nan(select: Callable[..., float]) -> Callable[..., float]:
    return lambda *values: math.nan if any(map(math.isnan, values)) else select(values)


_OPERATIONS: dict[Operator, Callable[..., float]] = {
    Operator.ADD: lambda *terms: sum(terms),
    Operator.MUL: lambda *factors: math.prod(factors),
    Operator.NEG: operator.neg,
    Operator.DIV: operator.truediv,
    Operator.MIN: _propagate_nan(min),
    Operator.MAX: _propagate_nan(max),
    Operator.LN: math.log,
    Operator.ABS: abs,
    Operator.FLOOR: lambda x: float(math.floor(x)),
    Operator.CEIL: lambda x: float(math.ceil(x)),
    Operator.FACTORIAL: lambda x: math.gamma(x + 1),
    Operator.BINOMIAL: _compute_binomial,
    Operator.BINARY_ENTROPY: lambda p: -_compute_entropy_term(p, 1) - _compute_entropy_term(1 - p, 1),
    Operator.KL: lambda p, q: _compute_entropy_term(p, q) + _compute_entropy_term(1 - p, 1 - q),
}
