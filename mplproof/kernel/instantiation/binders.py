"""Expands the operators that bind a variable: aggregates, derivatives, and those of calculus."""

from collections.abc import Sequence
from functools import lru_cache, reduce

from mplproof.core.expressions import INFINITY, Binder, Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import substitute
from mplproof.core.typecheck import make_array_type
from mplproof.kernel.derivatives import differentiate_expression
from mplproof.kernel.errors import KernelError
from mplproof.kernel.instantiation import arrays
from mplproof.kernel.instantiation.arrays import ONE, ZERO, Array, get_entries, get_scalar, make_scalar
from mplproof.kernel.instantiation.errors import UndefinedError
from mplproof.kernel.instantiation.polynomials import make_quadratic_form, to_polynomial
from mplproof.kernel.instantiation.values import Closure, FiniteSet, Scope, Value
lazy from mplproof.kernel.instantiation.expansion import Expander
lazy from mplproof.kernel.instantiation.propositions import is_true

MAX_DIFFERENTIATED_NODES = 1_500
INFINITIES = (INFINITY, -INFINITY)
_MAXIMIZING = (Operator.MAX_OVER, Operator.SUPREMUM, Operator.ARGMAX)
_EXTREMA = (*_MAXIMIZING, Operator.MIN_OVER, Operator.INFIMUM, Operator.ARGMIN)


@lru_cache(4096)
def count_tree_nodes(expression: Expr) -> int:
    """Return the size of `expression` with each shared subexpression counted at every occurrence."""
    return 1 + sum(map(count_tree_nodes, expression.args))


def expand_binder(expander: Expander, node: Binder, scope: Scope) -> Value:
    match node.operator:
        case Operator.LAMBDA:
            return Closure(node, scope)
        case Operator.INTEGRAL | Operator.INTEGRAL_OVER | Operator.SERIES | Operator.LIMIT:
            return keep_binder(expander, node, scope)
        case Operator.GRADIENT | Operator.JACOBIAN | Operator.HESSIAN:
            return _expand_derivative(expander, node, scope)
        case Operator.SUM | Operator.PRODUCT:
            limits = [expander.expand_scalar(limit, scope) for limit in node.operands]
            if not all(map(expander.is_closed, limits)):
                return keep_binder(expander, node, scope)
            elements = enumerate_domain(expander, make_call(Operator.RANGE, *node.operands), scope)
        case _ if node.operator in _EXTREMA and node.operands[0].operator is Operator.REALS:
            return _expand_quadratic_extremum(expander, node, scope)
        case _:
            elements = enumerate_domain(expander, node.operands[0], scope)
    terms = [expander.expand_array(node.body, scope.bind(node.variable.name, each)) for each in elements]
    match node.operator:
        case Operator.SUM | Operator.SUM_OVER:
            return arrays.map_entries(arrays.add, *terms) if terms else _make_empty_sum(expander, node, scope)
        case Operator.PRODUCT | Operator.PRODUCT_OVER:
            return make_scalar(arrays.multiply(*map(get_scalar, terms)))
    return _select_extremum(expander, node, elements, list(map(get_scalar, terms)))


def enumerate_domain(expander: Expander, domain: Expr, scope: Scope) -> Sequence[Array]:
    """Return the distinct elements of `domain`, or raise `KernelError` if it is not finite."""
    if domain.operator is Operator.RANGE:
        low, high = [expander.expand_integer(limit, scope) for limit in domain.args]
        expander.count_steps(max(0, high - low))
        return [make_scalar(Number(index)) for index in range(low, high + 1)]
    if domain.operator is Operator.FINITE_SET:
        return expander.remove_duplicates(expander.expand_array(element, scope) for element in domain.args)
    if isinstance(domain, Binder) and domain.operator is Operator.FILTER:
        name, candidates = domain.variable.name, enumerate_domain(expander, domain.operands[0], scope)
        return [each for each in candidates if is_true(expander, domain.body, scope.bind(name, each))]
    if domain.operator not in (Operator.REALS, Operator.INTEGERS, Operator.INTERVAL):
        value = expander.expand(domain, scope)
        if isinstance(value, FiniteSet):
            return value.elements
    raise KernelError("cannot enumerate a domain that is not finite")


def keep_binder(expander: Expander, node: Binder, scope: Scope) -> Array:
    """Return `node` with a scalar variable, applied to each entry of its expanded body."""
    variable = expander.make_variable(node.variable.name)
    body = expander.expand_array(node.body, scope.bind(node.variable.name, make_scalar(variable)))
    operands = [_expand_operand(expander, operand, scope) for operand in node.operands]
    return arrays.map_entries(lambda entry: node.with_args(entry, variable, *operands), body)


def _expand_operand(expander: Expander, operand: Expr, scope: Scope) -> Expr:
    """Expand a limit, a target, or a domain of scalars."""
    if operand in INFINITIES or operand.operator is Operator.INTEGERS or operand == make_call(Operator.REALS):
        return operand
    if operand.operator in (Operator.RANGE, Operator.INTERVAL):
        return operand.with_args(*[_expand_operand(expander, limit, scope) for limit in operand.args])
    return expander.expand_scalar(operand, scope)


def _make_empty_sum(expander: Expander, node: Binder, scope: Scope) -> Array:
    row_count, column_count = expander.infer_shape(node, scope)
    return arrays.make_array(row_count, column_count, lambda *_: ZERO)


def _select_extremum(
    expander: Expander, node: Binder, elements: Sequence[Array], values: list[Expr]
) -> Array:
    if not values:
        raise UndefinedError(node, "the domain is empty")
    operator = Operator.MAX if node.operator in _MAXIMIZING else Operator.MIN
    if node.operator not in (Operator.ARGMAX, Operator.ARGMIN):
        return make_scalar(make_call(operator, *values) if len(values) > 1 else values[0])
    direction = 1 if operator is Operator.MAX else -1
    best = reduce(lambda a, b: b if expander.compare(b, a) == direction else a, values)
    optimal = [
        each for each, value in zip(elements, values, strict=True) if not expander.compare(value, best)
    ]
    if len(optimal) > 1:
        raise KernelError(f"{node.operator} is not unique in this model")
    return optimal[0]


def _expand_quadratic_extremum(expander: Expander, node: Binder, scope: Scope) -> Array:
    """x^T Q x + 2 b^T x + c with Q definite has its only extremum at -Q^(-1) b."""
    symbolic = expander.make_symbolic_array(
        node.variable.name, make_array_type(*(*node.operands[0].args, ONE, ONE)[:2])
    )
    objective = expander.expand_scalar(node.body, scope.bind(node.variable.name, symbolic))
    names = [entry.name for entry in get_entries(symbolic) if isinstance(entry, Variable)]
    form = make_quadratic_form(
        to_polynomial(-objective if node.operator in _MAXIMIZING else objective, names)
    )
    invariants, adjugate = arrays.compute_eigenvalue_invariants(tuple([row[:-1] for row in form[:-1]]))
    if any(expander.compare(invariant) <= 0 for invariant in invariants):
        raise KernelError("an extremum over all reals needs a strictly convex or concave quadratic")
    linear = tuple([row[-1:] for row in form[:-1]])
    entries = get_entries(
        arrays.scale(arrays.divide(Number(-1), invariants[-1]), arrays.multiply_matrices(adjugate, linear))
    )
    column_count = len(symbolic[0])
    optimum = arrays.make_array(len(symbolic), column_count, lambda i, j: entries[i * column_count + j])
    if node.operator in (Operator.ARGMAX, Operator.ARGMIN):
        return optimum
    return expander.expand_array(node.body, scope.bind(node.variable.name, optimum))


def expand_partial_derivative(expander: Expander, node: Expr, scope: Scope) -> Array:
    body, variable = node.args
    assert isinstance(variable, Variable)
    return _compute_partial(expander, body, variable.name, expander.expand_array(variable, scope), [0], scope)


def _expand_derivative(expander: Expander, node: Binder, scope: Scope) -> Array:
    point = expander.expand_array(node.operands[0], scope)
    row_count, column_count = arrays.get_array_shape(point)

    def differentiate_at(*positions: int) -> Array:
        return _compute_partial(expander, node.body, node.variable.name, point, positions, scope)

    if node.operator is Operator.JACOBIAN:
        columns = [tuple(get_entries(differentiate_at(position))) for position in range(row_count)]
        return arrays.transpose(tuple(columns))
    if node.operator is Operator.HESSIAN:
        return arrays.make_array(row_count, row_count, lambda i, j: get_scalar(differentiate_at(i, j)))
    return arrays.make_array(
        row_count, column_count, lambda i, j: get_scalar(differentiate_at(i * column_count + j))
    )


def _compute_partial(
    expander: Expander, body: Expr, name: str, point: Array, positions: Sequence[int], scope: Scope
) -> Array:
    """Return the partial derivative of `body` at `point`, in the entries of `name` at the flat `positions`.

    The rules of calculus are exact for an entire function. Any other derivative is left as a scalar `diff`
    for `kernel.evaluation`, which checks for kinks and poles, with its point in `derivative_point`.
    """
    expander.require_total(point)
    entries, column_count = get_entries(point), len(point[0])
    variables = {position: expander.make_variable(name) for position in positions}
    values = {variable.name: entries[position] for position, variable in variables.items()}
    moving = [variables.get(position, entry) for position, entry in enumerate(entries)]
    argument = arrays.make_array(len(point), column_count, lambda i, j: moving[i * column_count + j])
    expanded = expander.expand_array(body, scope.bind(name, argument))
    if max(map(count_tree_nodes, get_entries(expanded))) > MAX_DIFFERENTIATED_NODES:
        raise KernelError(f"a function to differentiate has more than {MAX_DIFFERENTIATED_NODES:,} nodes")
    is_entire = all(map(expander.is_entire, get_entries(expanded)))
    if not is_entire:
        constants = (
            frozenset().union(*[entry.free_variables for entry in get_entries(expanded)]) - values.keys()
        )
        if constants - expander.derivative_point.keys() or any(
            each.free_variables for each in values.values()
        ):
            raise KernelError("a derivative at a symbolic point is supported only for an entire function")
        expander.derivative_point.update(values)

    def differentiate_entry(entry: Expr) -> Expr:
        for position in positions:
            variable = variables[position]
            entry = (
                differentiate_expression(entry, variable.name, expander.base)
                if is_entire
                else make_call(Operator.DIFF, entry, variable)
            )
        return substitute(entry, values) if is_entire else entry

    return arrays.map_entries(differentiate_entry, expanded)
