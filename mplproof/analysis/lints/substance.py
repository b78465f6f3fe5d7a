"""How much algebra an identity does. An edit is evidence only if the edited step does some.

Most equations of a paper hold only in context, as `E[Z] = a` does, and one edit turns many of them into a
triviality. An edit that yields a real calculation is unlikely to be a coincidence.
"""

from functools import lru_cache

from mplproof.analysis.context.canonical import get_comparison_key
from mplproof.analysis.context.step_diff import find_residuals
from mplproof.core.expressions import Binder, Expr, Number, make_call
from mplproof.core.operators import Operator

# The operators that are the identity function on the samples.
_TRANSPARENT_OPERATORS = frozenset(
    (
        Operator.TRANSPOSE,
        Operator.EXPECTATION,
        Operator.ABS,
        Operator.NORM,
        Operator.TRACE,
        Operator.DETERMINANT,
    )
)
_EQUIVALENT_OPERATORS = {
    Operator.INNER: Operator.MUL,
    Operator.SUPREMUM: Operator.MAX_OVER,
    Operator.INFIMUM: Operator.MIN_OVER,
    Operator.LOG: Operator.LN,
}


@lru_cache(4096)
def _erase_notation(expression: Expr) -> Expr:
    args = [_erase_notation(arg) for arg in expression.args]
    if expression.operator in _TRANSPARENT_OPERATORS:
        return args[0]
    if expression.operator is Operator.IDENTITY:
        return Number(1)
    if expression.operator is Operator.POW and args[1] == Number(1):
        return args[0]
    if expression.operator is Operator.DIV and args[1] == Number(1):
        return args[0]
    if expression.operator is Operator.MUL and len(
        factors := [arg for arg in args if arg != Number(1)]
    ) < len(args):
        return make_call(Operator.MUL, *factors) if len(factors) > 1 else (*factors, Number(1))[0]
    if expression.operator in _EQUIVALENT_OPERATORS:
        return make_call(_EQUIVALENT_OPERATORS[expression.operator], *args)
    return expression.with_args(*args)


def get_skeleton(expression: Expr) -> Expr:
    """Return a comparison key that also ignores the notation to which the samples are blind."""
    return get_comparison_key(_erase_notation(expression))


def count_nodes(expression: Expr) -> int:
    """Return the size of `expression`, not counting indices, signs and the ranges of binders."""
    if expression.operator is Operator.ENTRY:
        return 1
    if expression.operator in (Operator.VARIANCE, Operator.COVARIANCE):
        return 2 + sum(map(count_nodes, expression.args))
    if isinstance(expression, Binder):
        return 2 + count_nodes(expression.body)
    is_free = expression.operator in (Operator.NEG, Operator.APPLY, Operator.JOINT, Operator.WEIGHT)
    return (not is_free) + sum(map(count_nodes, expression.args))


def measure_calculation(left: Expr, right: Expr) -> int:
    """Return the size of what differs between `left` and `right`, or 0 if only their notation does."""
    left, right = get_skeleton(left), get_skeleton(right)
    if left == right:
        return 0
    residuals = find_residuals(left, right)[-1]
    return 0 if residuals[0] == residuals[1] else sum(map(count_nodes, residuals))
