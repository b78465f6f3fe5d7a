"""Theorems about finite distributions: total mass, and equal laws."""

from collections.abc import Mapping

from mplproof.core.expressions import Binder, Expr, Number, Variable, make_call, make_relation
from mplproof.core.operators import Category, Operator
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.context import Context
from mplproof.kernel.typed.independence import Sources, get_sources, is_independent, make_joint
from mplproof.kernel.typed.normal_form.expectations import make_expectation
from mplproof.kernel.typed.polynomials import make_product, sort_subscripts
from mplproof.kernel.typed.propositions import get_comparator
from mplproof.kernel.typed.rules.theorems import Instance, theorem


def make_mass(sources: Sources, given: Sources = frozenset()) -> Expr:
    return make_call(Operator.MASS, make_joint(sources), make_joint(given))


@theorem("total_mass", "expressions")
def bound_total_mass(context: Context, kernels: tuple[Expr, ...]) -> Instance:
    """The expectation of Q(S) / P(S) is the mass that Q gives to the values of S, which is at most 1.

    Q is the product of `kernels`. Each is a conditional distribution of new variables given earlier ones.
    """
    covered: Sources = frozenset()
    for kernel in kernels:
        if kernel.operator not in (Operator.MASS, Operator.WEIGHT) or not context.is_deterministic(
            make_product(kernel.args[:-2])
        ):
            raise KernelError(f"{kernel.operator} is not a conditional distribution")
        outputs, inputs = (get_sources(context, joint) for joint in kernel.args[-2:])
        if not outputs.isdisjoint(covered) or not inputs <= covered:
            raise KernelError("each distribution must be of new variables, given earlier ones")
        covered |= outputs
    return Instance(
        [], [make_relation(make_expectation(make_product(kernels) / make_mass(covered)), "<=", 1)]
    )


def match_equal_laws(context: Context, law: Expr, is_reversed: bool) -> dict[Expr, Expr]:
    """Return the copy of each random variable, from the equation `law`: TV(copies; originals) = 0."""
    if (
        get_comparator(law) != "="
        or law.args[0].operator is not Operator.TOTAL_VARIATION
        or law.args[1] != Number(0)
    ):
        raise KernelError("the hypothesis must say that two joints have the same law")
    copies, originals = (
        [sort_subscripts(each) for each in joint.args]
        for joint in law.args[0].args[:: -1 if is_reversed else 1]
    )
    is_plain = all(get_sources(context, each) == {each} for each in (*copies, *originals))
    if not is_plain or len(copies) != len(originals) or len(set(originals)) != len(originals):
        raise KernelError("the joints must list the same number of distinct random variables")
    return dict(zip(originals, copies, strict=True))


def transport(context: Context, node: Expr, copies: Mapping[Expr, Expr], fixed: Sources) -> Expr:
    """Return `node`, a function of the keys of `copies` and of `fixed`, at the copies and `fixed`."""
    if get_sources(context, node) <= fixed:
        return node
    if sort_subscripts(node) in copies:
        return copies[sort_subscripts(node)]
    reads_all_outcomes = (
        node.operator.category is Category.PROBABILITY and node.operator is not Operator.INDICATOR
    )
    if reads_all_outcomes or isinstance(node, Variable | Binder) or node.operator is Operator.DIFF:
        raise KernelError("the expression is not a function of the values of the given random variables")
    return node.with_args(*[transport(context, operand, copies, fixed) for operand in node.args])


@theorem("equal_law", "proposition", "flag", "expression")
def equate_expectations(context: Context, law: Expr, is_reversed: bool, body: Expr) -> Instance:
    """The expectation of a function of random variables depends on their joint law alone."""
    copy = transport(context, body, match_equal_laws(context, law, is_reversed), frozenset())
    return Instance([law], [make_relation(make_expectation(body), "=", make_expectation(copy))])


@theorem("decouple", "proposition", "flag", "expression", "expressions")
def decouple(
    context: Context, law: Expr, is_reversed: bool, body: Expr, others: tuple[Expr, ...]
) -> Instance:
    """Let C have the law of A and be independent of U, the `others`, and let `body` be g(A, U), with g >= 0.

    Then E[g(C, U) | U] is the sum of P(a) g(a, U) over all values a, and E[g(C, U)] that of
    P(a) P(u) g(a, u). The left sides of the conclusions are some of the terms of these sums.
    """
    copies, fixed = match_equal_laws(context, law, is_reversed), get_sources(context, make_joint(others))
    originals = frozenset(copies)
    if not fixed.isdisjoint(originals) or not is_independent(context, frozenset(copies.values()), fixed):
        raise KernelError("the copies must be independent of the other variables")
    copy = transport(context, body, copies, fixed)
    density = make_mass(originals) * make_mass(fixed) / make_mass(originals | fixed)
    conclusions = [
        make_relation(body * make_mass(originals), "<=", make_expectation(copy, fixed)),
        make_relation(make_expectation(body * density), "<=", make_expectation(copy)),
    ]
    return Instance([law, make_relation(0, "<=", copy)], conclusions)
