"""Added hypotheses: restrictions under which a claim holds, and the conditions for it to be defined."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from mplproof.core.expressions import Binder, Expr, Number, Relation, Variable, make_relation
from mplproof.core.operators import MIRRORED_COMPARATORS, Category, Operator
from mplproof.core.traversal import walk
from mplproof.elaboration.sets import MEMBERSHIP
from mplproof.refuter.definedness import get_domain_conditions
from mplproof.repair.mutations.base import Kind, Mutation, Replacement, make_mutation
from mplproof.repair.mutations.bounds import generate_bounds
from mplproof.repair.mutations.inventory import Inventory
from mplproof.repair.mutations.properties import generate_properties
from mplproof.repair.samples.base import Sample, Status
from mplproof.repair.samples.sample_set import SampleSet
from mplproof.repair.terms import (
    ONE,
    ZERO,
    get_comparators,
    make_product,
    make_rational,
    make_sum,
    replace_item,
)

type LinearForm = dict[Expr, Fraction]  # the coefficient of each term; that of ONE is the constant


class RestrictionKey(NamedTuple):
    """The `detail` of an added hypothesis. Bounds with one key differ only in their threshold."""

    subject: Expr | None
    direction: str = ""
    is_customary: bool = False


def restrict_domain(tree: Expr, sample_set: SampleSet, inventory: Inventory) -> Iterator[Mutation]:
    """Yield the statement `tree` with hypotheses that exclude all failing samples."""
    restrictions = list(generate_bounds(sample_set, inventory)) if sample_set.failing else []
    if not sample_set.is_scalar:
        restrictions += generate_properties(sample_set.statement, inventory)
    for hypotheses, cost, is_customary in restrictions:
        if sample_set.excludes_failures(hypotheses):
            first = hypotheses[0].body if isinstance(hypotheses[0], Binder) else hypotheses[0]
            subject = (
                first.args[0] if isinstance(first, Relation) and not first.args[1].free_variables else first
            )
            key = RestrictionKey(subject, "".join(get_comparators(first))[:1], is_customary)
            yield make_mutation(
                (), Replacement(Kind.HYPOTHESIS, reduce(add_hypothesis, hypotheses, tree), cost, key)
            )
            for replaced in _replace_implied_hypotheses(tree, hypotheses[0]):
                yield make_mutation((), Replacement(Kind.HYPOTHESIS, replaced, cost - 0.1, key))
    if sample_set.select_failing(Status.UNDEFINED) and (mutation := require_definedness(tree, sample_set)):
        yield mutation


def _replace_implied_hypotheses(tree: Expr, hypothesis: Expr) -> Iterator[Expr]:
    """Yield `tree` with independence in place of a zero covariance, or definiteness in place of symmetry."""
    implied = {Operator.INFORMATION: Operator.COVARIANCE}.get(hypothesis.args[0].operator)
    is_definiteness = get_comparators(hypothesis) in (("succ",), ("succeq",))
    for index, old in enumerate(tree.args[1:], 1):
        if get_comparators(old) != ("=",) or not old.free_variables <= hypothesis.free_variables:
            continue
        is_symmetry = {side.operator for side in old.args} == {Operator.VARIABLE, Operator.TRANSPOSE}
        if old.args[0].operator is implied or (is_definiteness and is_symmetry):
            yield tree.with_args(*replace_item(tree.args, index, hypothesis))


def add_hypothesis(tree: Expr, hypothesis: Expr) -> Expr:
    """Return the statement `tree` with `hypothesis`, merged into an existing bound if there is one."""
    for merge in (_tighten_bound, _extend_chain):
        for index, old in enumerate(tree.args[1:], 1):
            if merged := _merge_hypotheses(old, hypothesis, merge):
                return tree.with_args(*replace_item(tree.args, index, merged))
    return tree.with_args(*tree.args, hypothesis)


def _merge_hypotheses(
    old: Expr, new: Expr, merge: Callable[[Relation, Relation], Expr | None]
) -> Expr | None:
    """Apply `merge` to two relations, or to the bodies of two quantifiers over one domain."""
    if isinstance(old, Binder) and isinstance(new, Binder) and old.args[1:] == new.args[1:]:
        body = _merge_hypotheses(old.body, new.body, merge)
        return body and old.with_args(body, *old.args[1:])
    return merge(old, new) if isinstance(old, Relation) and isinstance(new, Relation) else None


def _is_bound_on(chain: Relation, bound: Relation) -> bool:
    subject = bound.args[0]
    is_name = isinstance(subject, Variable) or subject.operator is Operator.ENTRY
    return is_name and subject in chain.args and bound.comparators[0] not in ("!=", "=")


def _tighten_bound(chain: Relation, bound: Relation) -> Expr | None:
    """Return `chain` with `bound` in place of a constant bound on the same side, or None."""
    if not _is_bound_on(chain, bound):
        return None
    (subject, limit), comparator = bound.args, bound.comparators[0]
    position, link_count = chain.args.index(subject), len(chain.comparators)
    for link, end, oriented in (
        (position, position + 1, comparator),
        (position - 1, position - 1, MIRRORED_COMPARATORS[comparator]),
    ):
        if (
            end not in (0, link_count)
            or not 0 <= link < link_count
            or chain.comparators[link][0] != oriented[0]
        ):
            continue
        old_limit = chain.args[end]
        if old_limit == limit or not (old_limit.free_variables or limit.free_variables):
            args = replace_item(chain.args, end, old_limit if old_limit == limit else limit)
            return Relation(args, replace_item(chain.comparators, link, oriented))
    return None


def _extend_chain(chain: Relation, bound: Relation) -> Expr | None:
    """Return `chain` with `bound` at its open end, as in `0 <= x <= 1`, or None."""
    if not _is_bound_on(chain, bound) or chain.text == MEMBERSHIP:
        return None
    (subject, limit), comparator = bound.args, bound.comparators[0]
    first, last = chain.comparators[0], chain.comparators[-1]
    if chain.args[0] == subject and (first[0], comparator[0]) == ("<", ">"):
        return Relation((limit, *chain.args), (MIRRORED_COMPARATORS[comparator], *chain.comparators))
    if chain.args[-1] == subject and (last[0], comparator[0]) == ("<", "<"):
        return Relation((*chain.args, limit), (*chain.comparators, comparator))
    is_lower_bound = len(chain.args) == 2 and chain.args[0] == subject and first[0] == ">"
    if is_lower_bound and comparator[0] == "<" and not isinstance(subject, Variable):
        return Relation((chain.args[1], subject, limit), (MIRRORED_COMPARATORS[first], comparator))
    return None


def require_definedness(tree: Expr, sample_set: SampleSet) -> Mutation | None:
    """Add to `tree` the domain conditions of its claim that fail at some sample, the innermost first."""
    samples, added_count = sample_set.samples, 0
    names = {name for name, _ in sample_set.statement.variables}
    for node in reversed(list(dict.fromkeys(walk(tree.args[0])))):
        is_partial = node.operator.category in (Category.ARITHMETIC, Category.FUNCTION, Category.CALCULUS)
        if not (is_partial and node.free_variables and node.free_variables <= names):
            continue
        for condition in get_domain_conditions(node):
            excluded = [sample for sample in samples if not sample.satisfies([condition])]
            if excluded and all(math.isnan(sample.evaluate(node)) for sample in excluded):
                samples = [sample for sample in samples if sample not in excluded]
                tree, added_count = (
                    add_hypothesis(tree, _simplify_condition(condition, samples)),
                    added_count + 1,
                )
    if not (added_count and samples):
        return None
    return make_mutation((), Replacement(Kind.HYPOTHESIS, tree, added_count / 2 - 1, RestrictionKey(None)))


def _simplify_condition(condition: Expr, samples: list[Sample]) -> Expr:
    """Write `(k - a)/(m - a) <= 1` as `k <= m`: clear a divisor of constant sign, and collect like terms."""
    (left, right), comparator = condition.args, get_comparators(condition)[0]
    if left.operator is Operator.DIV and isinstance(right, Number):
        numerator, denominator = left.args
        if comparator == "!=" or all(sample.evaluate(denominator) >= 0 for sample in samples):
            left, right = numerator, right * denominator
    if right == ZERO and comparator == "!=":
        if left.operator is Operator.MUL:
            left = make_product(*[factor for factor in left.args if factor.free_variables] or [left])
        if left.operator is Operator.POW and isinstance(left.args[1], Number):
            left = left.args[0]
    form = {term: coefficient for term, coefficient in _collect_terms(left - right).items() if coefficient}
    if len(form.keys() - {ONE}) == 1:
        (term,) = form.keys() - {ONE}
        threshold = make_rational(-form.get(ONE, Fraction(0)) / form[term])
        return make_relation(
            term, comparator if form[term] > 0 else MIRRORED_COMPARATORS[comparator], threshold
        )
    positive, negative = (
        [_scale_term(term, abs(coefficient)) for term, coefficient in form.items() if coefficient * sign > 0]
        for sign in (1, -1)
    )
    return make_relation(make_sum(*positive or [ZERO]), comparator, make_sum(*negative or [ZERO]))


def _collect_terms(expression: Expr) -> LinearForm:
    if isinstance(expression, Number):
        return {ONE: expression.value}
    if expression.operator is Operator.NEG:
        return {term: -coefficient for term, coefficient in _collect_terms(expression.args[0]).items()}
    if expression.operator is Operator.MUL and isinstance(factor := expression.args[0], Number):
        form = _collect_terms(make_product(*expression.args[1:]))
        return {term: factor.value * coefficient for term, coefficient in form.items()}
    if expression.operator is not Operator.ADD:
        return {expression: Fraction(1)}
    total: LinearForm = {}
    for term, coefficient in (*_collect_terms(arg).items() for arg in expression.args):
        total[term] = total.get(term, Fraction(0)) + coefficient
    return total


def _scale_term(term: Expr, coefficient: Fraction) -> Expr:
    if term == ONE:
        return make_rational(coefficient)
    return term if coefficient == 1 else make_rational(coefficient) * term
