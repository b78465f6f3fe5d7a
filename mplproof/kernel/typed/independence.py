"""What a random expression is a function of, and which random variables are evidently independent."""

from collections.abc import Iterable

from mplproof.core.expressions import Binder, Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.kernel.typed.context import Context
from mplproof.kernel.typed.polynomials import get_sort_key, sort_subscripts
from mplproof.kernel.typed.propositions import get_comparator

type Sources = frozenset[Expr]  # random variables, entries of random sequences, or other operands of a joint


def make_joint(sources: Iterable[Expr]) -> Expr:
    return make_call(Operator.JOINT, *sorted(set(sources), key=get_sort_key))


def get_sources(context: Context, node: Expr) -> Sources:
    """Return random expressions whose values at an outcome determine the value of `node` there.

    The sources of a `joint` also determine, and are determined by, the values of its operands.
    """
    if context.is_deterministic(node):
        return frozenset()
    match node.operator, node.args:
        case Operator.VARIABLE, _:
            return frozenset([node])
        case Operator.JOINT, operands:
            return frozenset(sort_subscripts(each) for each in operands if not context.is_deterministic(each))
        case Operator.ENTRY, (Variable(), *indices) if all(map(context.is_deterministic, indices)):
            return frozenset([sort_subscripts(node)])
        case (Operator.EXPECTATION | Operator.VARIANCE, (_, joint, *_)) | (
            Operator.COVARIANCE,
            (_, _, joint),
        ):
            return get_sources(context, joint)
    sources = frozenset().union(*[get_sources(context, operand) for operand in node.args])
    if not isinstance(node, Binder):
        return sources
    indexed = frozenset(source for source in sources if node.variable.name in source.free_variables)
    return (sources - indexed).union(*[map(Variable, context.get_random_variables(each)) for each in indexed])


def _match_information(fact: Expr) -> Expr | None:
    """Return the mutual information that `fact` says is zero, in any unit."""
    if get_comparator(fact) != "=" or fact.args[1] != Number(0):
        return None
    value = fact.args[0].args[0] if fact.args[0].operator is Operator.DIV else fact.args[0]
    is_finite = value is fact.args[0] or fact.args[0].args[1] == make_call(Operator.LN, 2)
    return value if is_finite and value.operator is Operator.INFORMATION else None


def is_independent(context: Context, first: Sources, second: Sources, given: Sources = frozenset()) -> bool:
    """Return whether a hypothesis I(A; B | C) = 0 makes `first` independent of `second`, given `given`.

    It implies the same for parts of A and B, given C and any other parts of A and B.
    """
    for fact in (*context.facts, *context.list_instances(make_joint(first | second))):
        if (information := _match_information(fact)) is not None:
            left, right, condition = (get_sources(context, joint) for joint in information.args)
            is_separated = (first <= left and second <= right) or (first <= right and second <= left)
            if is_separated and condition <= given <= condition | left | right:
                return True
    return False
