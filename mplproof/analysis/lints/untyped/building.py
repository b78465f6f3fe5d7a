"""Constructors of untyped expressions that keep their source locations."""

from collections.abc import Sequence

from mplproof.analysis.lints.untyped.lookups import OPAQUE_PREFIX, UNREADABLE_PREFIX
from mplproof.core.expressions import Apply, Binder, Expr, Number, Variable
from mplproof.core.operators import Operator
from mplproof.core.source import Location, Span
from mplproof.syntax.tree import SyntaxTree


def join_locations(first: Location | None, last: Location | None, *signs: Span) -> Location | None:
    if first is None or last is None:
        return None
    span = first.outer[0], last.outer[1]
    return Location(first.excerpt, span, span, signs)


def make_product(factors: Sequence[Expr]) -> Expr:
    if len(factors) < 2:
        return factors[0] if factors else Number(1)
    return Apply(Operator.MUL, tuple(factors), join_locations(factors[0].location, factors[-1].location))


def make_sum(terms: Sequence[Expr], signs: Sequence[Span]) -> Expr:
    """`signs` has the span of the sign before each term. It is empty for a first term without one."""
    if len(terms) == 1:
        return terms[0]
    return Apply(Operator.ADD, tuple(terms), join_locations(terms[0].location, terms[-1].location, *signs))


def make_negation(operand: Expr, sign: Location) -> Expr:
    return Apply(Operator.NEG, (operand,), join_locations(sign, operand.location, sign.span))


def make_opaque(name: str, operands: Sequence[Expr], location: Location | None) -> Expr:
    """Return an uninterpreted function of `operands`. Equal `name`s stand for the same function."""
    head = Variable(OPAQUE_PREFIX + name)
    return Apply(Operator.APPLY, (head, *operands), location) if operands else Variable(head.name, location)


def make_unreadable(tree: SyntaxTree, operands: Sequence[Expr] = ()) -> Expr:
    """Return a placeholder for `tree`, which excludes its link from evaluation, and keeps `operands`."""
    head = Variable(UNREADABLE_PREFIX + "".join(tree.text.split()), tree.location)
    return Apply(Operator.APPLY, (head, *operands), tree.location) if operands else head


def replace_subterm(expression: Expr, old: Expr, new: Expr) -> Expr:
    """Replace each `old` by `new`, except under a binder."""
    if expression == old:
        return new
    if isinstance(expression, Binder):
        return expression
    return expression.with_args(*[replace_subterm(arg, old, new) for arg in expression.args])
