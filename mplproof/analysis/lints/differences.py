"""The small differences between two expressions of the same shape."""

from mplproof.analysis.lints.substance import count_nodes
from mplproof.core.expressions import Expr, Number, Relation
from mplproof.core.operators import Operator

MAX_FACTOR_SIZE = 3

type Difference = tuple[Expr, Expr]

_WRAPPERS = (Operator.NEG, Operator.TRANSPOSE, Operator.SQRT, Operator.POW)


def find_differences(first: Expr, second: Expr) -> list[Difference] | None:
    """Return the pairs of corresponding subterms that differ, or None if the shapes differ too much.

    The subterms of a pair are leaves, or differ by a sign, a transpose, a power or one short factor.
    """
    if first == second:
        return []
    if _is_wrapped(first, second) or _is_wrapped(second, first) or not (first.args or second.args):
        return [(first, second)]
    if first.operator is not second.operator or len(first.args) != len(second.args):
        return None
    if (
        isinstance(first, Relation)
        and isinstance(second, Relation)
        and first.comparators != second.comparators
    ):
        return None
    differences = []
    for pair in zip(first.args, second.args, strict=True):
        if (inner := find_differences(*pair)) is None:
            return None
        differences += inner
    return differences


def _is_wrapped(outer: Expr, inner: Expr) -> bool:
    if outer.operator in _WRAPPERS and outer.args[0] == inner:
        return outer.operator is not Operator.POW or not outer.args[1].free_variables
    if outer.operator is not Operator.MUL or isinstance(inner, Number):
        return False
    factors = inner.args if inner.operator is Operator.MUL else (inner,)
    return any(
        outer.args[:position] + outer.args[position + 1 :] == factors
        and count_nodes(factor) <= MAX_FACTOR_SIZE
        for position, factor in enumerate(outer.args)
    )
