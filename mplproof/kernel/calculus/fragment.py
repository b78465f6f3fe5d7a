"""Recognition of the expressions that this package handles. It imports no algebra, so it is cheap to load."""

from mplproof.core.expressions import INFINITY, Binder, Expr, Number, Relation, Variable, make_call
from mplproof.core.operators import ASYMPTOTIC_COMPARATORS, Operator
from mplproof.core.statements import SCALAR_OPERATORS, Statement
from mplproof.core.traversal import instantiate_body, walk
from mplproof.core.types import ScalarType
from mplproof.kernel.errors import KernelError

CALCULUS_BINDERS = (Operator.INTEGRAL, Operator.INTEGRAL_OVER, Operator.SERIES, Operator.LIMIT)
NEGATIVE_INFINITY = -INFINITY
_SUPPORTED_OPERATORS = SCALAR_OPERATORS | {
    *CALCULUS_BINDERS,
    *(Operator.INFINITY, Operator.LAMBDA, Operator.CASES, Operator.INDICATOR),
    *(Operator.REALS, Operator.INTEGERS, Operator.RANGE, Operator.INTERVAL),
}


def is_calculus_node(node: Expr) -> bool:
    """Return whether `node` is an integral, a series, a limit, or an asymptotic or approximate relation."""
    if isinstance(node, Relation):
        return any(comparator in (*ASYMPTOTIC_COMPARATORS, "approx") for comparator in node.comparators)
    return node.operator in CALCULUS_BINDERS


def contains_calculus(expression: Expr) -> bool:
    return any(map(is_calculus_node, walk(expression)))


def has_calculus(statement: Statement) -> bool:
    return any(map(contains_calculus, (statement.claim, *statement.given)))


def is_calculus_statement(statement: Statement) -> bool:
    """Return whether `statement` has a calculus node, and is otherwise made of scalars and conditions."""
    nodes = (node for proposition in (statement.claim, *statement.given) for node in walk(proposition))
    return (
        all(isinstance(declared, ScalarType) for _, declared in statement.variables)
        and has_calculus(statement)
        and all(node.operator in _SUPPORTED_OPERATORS for node in nodes)
    )


def get_infinity_sign(expression: Expr) -> int:
    """Return 1 if `expression` is the literal infinity, -1 if it is its negation, and otherwise 0."""
    if expression.operator is Operator.NEG:
        return -get_infinity_sign(expression.args[0])
    return int(expression == INFINITY)


def differentiate_bounds(integral: Binder, variable: Variable) -> Expr:
    """Return f(b) b' - f(a) a' for the integral of f from a to b, where only a and b have `variable`."""
    if variable.name in integral.body.free_variables - {integral.variable.name}:
        raise KernelError(f"the integrand depends on {variable.name}")
    low_term, high_term = (
        instantiate_body(integral, bound) * make_call(Operator.DIFF, bound, variable)
        if variable.name in bound.free_variables
        else Number(0)
        for bound in integral.operands
    )
    return high_term - low_term


def convert_interval_integral(term: Binder) -> Binder:
    """Return an integral over the real line as an oriented integral, and any other `term` unchanged.

    An interval is converted only if one bound is infinite, since `[b, a]` is empty for a < b.
    """
    if term.operator is not Operator.INTEGRAL_OVER:
        return term
    domain = term.operands[0]
    bounds = (NEGATIVE_INFINITY, INFINITY) if domain == make_call(Operator.REALS) else domain.args
    is_interval = domain.operator is Operator.INTERVAL or domain == make_call(Operator.REALS)
    if is_interval and (get_infinity_sign(bounds[0]) < 0 or get_infinity_sign(bounds[1]) > 0):
        return Binder(Operator.INTEGRAL, term.body, term.variable, bounds)
    return term
