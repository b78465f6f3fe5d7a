"""Sums, products, extrema, integrals, series and limits in floating point."""

import math
from collections.abc import Callable

lazy import numpy as np

from mplproof.core.expressions import Binder, Expr, make_call
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.traversal import walk
from mplproof.numeric.evaluation.compiler import Compiled, Context, compile_value
from mplproof.numeric.evaluation.domains import compile_test_elements, is_finite_domain
from mplproof.numeric.evaluation.linear_algebra import from_matrix, get_magnitude, to_matrix
from mplproof.numeric.evaluation.margins import compile_margin
from mplproof.numeric.model import APPROXIMATE_TOLERANCE, Bindings, FloatValue, Model
lazy from mplproof.numeric import calculus

MAX_SEARCH_ROUNDS = 400  # of the search for an extremum over a continuous domain
_MAXIMIZING = (Operator.MAX_OVER, Operator.SUPREMUM, Operator.ARGMAX)
_LIMIT_OPERATORS = (Operator.INTEGRAL, Operator.INTEGRAL_OVER, Operator.SERIES, Operator.LIMIT)


def compile_binder(node: Expr, context: Context) -> Compiled:
    if not isinstance(node, Binder):  # the cardinality of a domain
        elements = _compile_finite_elements(node.args[0], context)
        return lambda model, bindings: float(len(elements(model, bindings)))
    if node.operator is Operator.LAMBDA:
        return _compile_function(node, context)
    if node.operator in _LIMIT_OPERATORS:
        return _compile_limit(node, context)
    if node.operator in (*RANGE_OPERATORS, Operator.SUM_OVER, Operator.PRODUCT_OVER):
        return _compile_fold(node, context)
    return _compile_extremum(node, context)


def _compile_finite_elements(domain: Expr, context: Context) -> Compiled:
    def reject_domain(model: Model, bindings: Bindings) -> FloatValue:
        raise ValueError("the domain is not finite")

    return compile_test_elements(domain, context) if is_finite_domain(domain) else reject_domain


def _compile_function(node: Binder, context: Context) -> Compiled:
    """Compile the body of `node` to a Python function of its variable, and of those of nested lambdas."""
    name, body = node.variable.name, compile_value(node.body, context)

    def make_function(model: Model, bindings: Bindings) -> Callable[..., FloatValue]:
        def call_function(argument: FloatValue, *others: FloatValue) -> FloatValue:
            model.count_steps(2)
            value = body(
                model, {**bindings, name: float(argument) if isinstance(argument, int) else argument}
            )
            return value(*others) if others else value

        return call_function

    return make_function


def _compile_fold(node: Binder, context: Context) -> Compiled:
    domain = (
        make_call(Operator.RANGE, *node.operands) if node.operator in RANGE_OPERATORS else node.operands[0]
    )
    list_elements, name = _compile_finite_elements(domain, context), node.variable.name
    body, body_size = compile_value(node.body, context), 1 + len(list(walk(node.body))) // 4
    is_sum = node.operator in (Operator.SUM, Operator.SUM_OVER)

    def fold_terms(model: Model, bindings: Bindings) -> FloatValue:
        elements, inner, terms = list_elements(model, bindings), bindings.copy(), []
        model.count_steps(body_size * len(elements))
        for inner[name] in elements:
            terms.append(body(model, inner))
        if is_sum and not terms:
            return _make_zero_like(body, model, {**bindings, name: 1.0})
        return sum(terms) if is_sum else math.prod(terms, start=1.0)

    return fold_terms


def _make_zero_like(body: Compiled, model: Model, bindings: Bindings) -> FloatValue:
    """Return the empty sum, which has the shape of a term if one can be evaluated."""
    try:
        term = body(model, bindings)
    except ArithmeticError, ValueError:
        return 0.0
    return 0.0 if type(term) is float else np.zeros_like(term)


def _compile_limit(node: Binder, context: Context) -> Compiled:
    make_function, domain = _compile_function(node, context), node.operands[0]
    if node.operator is Operator.INTEGRAL_OVER and domain.operator is not Operator.INTERVAL:
        is_line = domain == make_call(Operator.REALS)
        limits: list[Compiled] = [lambda *_: -math.inf if is_line else math.nan, lambda *_: math.inf]
    else:
        operands = domain.args if node.operator is Operator.INTEGRAL_OVER else node.operands
        limits = [compile_value(operand, context) for operand in operands[node.operator is Operator.LIMIT :]]

    def estimate_value(model: Model, bindings: Bindings) -> float:
        body, values = make_function(model, bindings), [limit(model, bindings) for limit in limits]

        def function(argument: float) -> float:
            """Return the body's value, or nan for a vector or a matrix: only scalars are estimated."""
            value = body(argument)
            return math.nan if isinstance(value, np.ndarray) else float(value)

        if node.operator is Operator.SERIES:
            result = calculus.estimate_series(function, int(values[0]))
        elif node.operator is Operator.LIMIT:
            is_upper_end = bool(domain.args) and node.operands[1] == domain.args[-1]
            result = calculus.estimate_limit(
                function, values[0], -1 if is_upper_end else int(node.operands[1] in domain.args)
            )
        else:
            result = calculus.estimate_integral(function, values[0], values[1])
        model.tolerance = APPROXIMATE_TOLERANCE
        is_accurate = 5 * result.error <= APPROXIMATE_TOLERANCE * (abs(result.value) + 1e-3)
        return result.value if result.status is calculus.Status.CONVERGED and is_accurate else math.nan

    return estimate_value


def _compile_extremum(node: Binder, context: Context) -> Compiled:
    domain, sign = node.operands[0], -1 if node.operator in _MAXIMIZING else 1
    make_function, list_elements = _compile_function(node, context), compile_test_elements(domain, context)
    is_continuous = domain.operator in (Operator.REALS, Operator.INTERVAL)
    if not is_continuous:
        list_elements = _compile_finite_elements(domain, context)
    name = node.variable.name
    membership = compile_margin(make_call(Operator.MEMBER, node.variable, domain), context)

    def find_extremum(model: Model, bindings: Bindings) -> FloatValue:
        function = make_function(model, bindings)

        def compute_cost(element: FloatValue) -> float:
            is_member = not is_continuous or membership(model, {**bindings, name: element}) >= 0
            cost = sign * function(element) if is_member else math.inf
            if math.isnan(cost):
                raise ValueError("the objective has no value")
            return float(cost)

        best = min(list_elements(model, bindings), key=compute_cost)
        if is_continuous:
            best, model.tolerance = _minimize_locally(compute_cost, best), APPROXIMATE_TOLERANCE
        return best if node.operator in (Operator.ARGMAX, Operator.ARGMIN) else function(best)

    return find_extremum


def _minimize_locally(compute_cost: Callable[[FloatValue], float], start: FloatValue) -> FloatValue:
    """Return a local minimizer by compass search, or raise `ValueError` if the search does not converge."""
    point, cost, step = to_matrix(start), compute_cost(start), 1.0
    directions = [sign * row.reshape(point.shape) for row in np.eye(point.size) for sign in (1, -1)]
    for _ in range(MAX_SEARCH_ROUNDS):
        neighbours = [point + step * direction for direction in directions]
        costs = [compute_cost(from_matrix(neighbour)) for neighbour in neighbours]
        if min(costs) < cost:
            point, cost, step = neighbours[costs.index(min(costs))], min(costs), 1.3 * step
        elif (step := step / 4) < 1e-9:
            return from_matrix(point)
        if get_magnitude(point) > 1e6:
            break
    raise ValueError("no extremum was found")
