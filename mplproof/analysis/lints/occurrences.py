"""Where names occur in an untyped expression: free or bound, as a value or as an index."""

from collections.abc import Iterator, Sequence

from mplproof.analysis.lints.untyped.lookups import is_symbol
from mplproof.core.expressions import Binder, Expr, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk

type Scope = tuple[Binder, ...]  # outermost first

LOOKUP_OPERATORS = (Operator.ENTRY, Operator.APPLY, Operator.WEIGHT)


def has_operator(expression: Expr, *operators: Operator) -> bool:
    return any(node.operator in operators for node in walk(expression))


def list_binders(expression: Expr) -> list[Binder]:
    return [node for node in walk(expression) if isinstance(node, Binder)]


def walk_with_scope(expression: Expr, scope: Scope = ()) -> Iterator[tuple[Expr, Scope]]:
    """Yield each subexpression with the binders round it, of which `scope` has the outer ones."""
    yield expression, scope
    if isinstance(expression, Binder):
        yield from walk_with_scope(expression.body, (*scope, expression))
    for arg in expression.operands if isinstance(expression, Binder) else expression.args:
        yield from walk_with_scope(arg, scope)


def list_free_occurrences(expression: Expr, scope: Scope = ()) -> list[Variable]:
    """Return the occurrences of names that are not bound, also by `scope`, and not indexed or called."""
    heads = {id(node.args[0]) for node in walk(expression) if node.operator in LOOKUP_OPERATORS}
    return [
        node
        for node, binders in walk_with_scope(expression, scope)
        if isinstance(node, Variable) and id(node) not in heads and is_symbol(node.name)
        if all(binder.variable != node for binder in binders)
    ]


def get_operand_names(expression: Expr, operators: Sequence[Operator] = LOOKUP_OPERATORS) -> set[str]:
    """Return the names in the indices or arguments of the `operators` in `expression`."""
    lookups = [node for node in walk(expression) if node.operator in operators]
    return {*operand.free_variables for lookup in lookups for operand in lookup.args[1:]}
