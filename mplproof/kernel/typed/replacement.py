"""Replacement of a subterm by an equal one."""

from collections.abc import Callable

from mplproof.core.expressions import Binder, Expr, Relation, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import instantiate_body, make_fresh_name
from mplproof.kernel.typed.polynomials import make_comparison_key

# Their operands are not values: dimensions, names of random variables, or functions of a free variable.
_OPAQUE_OPERATORS = (
    *(Operator.IDENTITY, Operator.ZEROS, Operator.ONES, Operator.REALS, Operator.JOINT, Operator.DIFF),
)


def replace_subterm(expression: Expr, term: Expr, replacement: Expr) -> Expr:
    """Return `expression` with `replacement` wherever it takes the value of `term`.

    The array of an entry stays, since equal arrays may differ at an index outside their range.
    """
    captured_names = term.free_variables | replacement.free_variables

    def visit(node: Expr) -> Expr:
        if not term.free_variables <= node.free_variables or node.operator in _OPAQUE_OPERATORS:
            return node
        if isinstance(node, Relation) and "approx" in node.comparators:  # it reads the digits of a number
            return node
        if node.operator is term.operator and make_comparison_key(node) == make_comparison_key(term):
            return replacement
        if isinstance(node, Binder):
            return _visit_binder(rename_bound_variable(node, captured_names), visit)
        if node.operator is Operator.ENTRY:
            return node.with_args(node.args[0], *map(visit, node.args[1:]))
        return node.with_args(*map(visit, node.args))

    return visit(expression)


def _visit_binder(binder: Binder, visit: Callable[[Expr], Expr]) -> Expr:
    return binder.with_args(visit(binder.body), binder.variable, *map(visit, binder.operands))


def rename_bound_variable(binder: Binder, reserved_names: frozenset[str]) -> Binder:
    """Return `binder` with a bound variable that is not in `reserved_names`."""
    if binder.variable.name not in reserved_names:
        return binder
    variable = Variable(make_fresh_name(binder.variable.name, reserved_names | binder.body.free_variables))
    return binder.with_args(instantiate_body(binder, variable), variable, *binder.operands)
