"""Rejects candidates that are true for no useful reason."""

import math
from itertools import pairwise

from mplproof.core.expressions import Expr, Variable, split_links
from mplproof.core.operators import Operator
from mplproof.repair.mutations.base import INSERTION_KINDS, Candidate
from mplproof.repair.ranking.form import collect_subexpressions
from mplproof.repair.redundancy import count_redundancies, has_equal_sides, repeats_side
from mplproof.repair.samples.base import ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE
from mplproof.repair.samples.sample_set import SampleSet
from mplproof.repair.terms import get_comparators, get_factors, is_equation

MIN_SAMPLES, MAX_SAMPLES = 4, 12  # on which an expression is tested for being constant
_VARYING_OPERATORS = (Operator.ADD, Operator.MUL, Operator.DIV)


def is_degenerate(candidate: Candidate, original: Candidate, sample_set: SampleSet) -> bool:
    """Return whether `candidate` assumes its claim, or adds `x - x`, equal sides or a constant expression."""
    claim = candidate.claim
    if count_redundancies(candidate.tree).degenerate > count_redundancies(original.tree).degenerate:
        return True
    added_links = [*split_links(each) for each in candidate.given if each not in original.given]
    if any(_assumes_claim(link, claim) for link in added_links):
        return True
    if claim == original.claim:
        return False
    is_insertion = not candidate.kinds.isdisjoint(INSERTION_KINDS)
    if is_insertion and repeats_side(claim) and not repeats_side(original.claim):
        return True
    if is_insertion and _has_side_as_factor(claim) and not _has_side_as_factor(original.claim):
        return True
    may_only_reorder = set(get_comparators(claim)) == {"="} and not is_insertion
    return has_equal_sides(claim, must_match_order=may_only_reorder) or (
        _count_constant_expressions(claim, sample_set)
        > _count_constant_expressions(original.claim, sample_set)
    )


def _assumes_claim(hypothesis: Expr, claim: Expr) -> bool:
    """Return whether `hypothesis` is a link of `claim`, or both are only bounds on the same variables."""
    sides = (*hypothesis.args, *claim.args)
    are_bounds = all(isinstance(side, Variable) or not side.free_variables for side in sides)
    if are_bounds and hypothesis.free_variables == claim.free_variables:
        return True
    return any({*hypothesis.args} == {*link.args} for link in split_links(claim))


def _count_constant_expressions(claim: Expr, sample_set: SampleSet) -> int:
    """Count the subexpressions that have variables and yet one value, except the sides of an equation."""
    samples, names = sample_set.generic[:MAX_SAMPLES], {name for name, _ in sample_set.statement.variables}
    equated = {*link.args for link in split_links(claim) if is_equation(link)}
    constant_count = 0
    for node in collect_subexpressions(claim) - equated if len(samples) >= MIN_SAMPLES else ():
        if node.operator in _VARYING_OPERATORS and node.free_variables and node.free_variables <= names:
            first, rest = samples[0].evaluate(node), (sample.evaluate(node) for sample in samples[1:])
            constant_count += all(
                math.isclose(value, first, rel_tol=RELATIVE_TOLERANCE**2, abs_tol=ABSOLUTE_TOLERANCE**2)
                for value in rest
            )
    return constant_count


def _has_side_as_factor(claim: Expr) -> bool:
    """Return whether a compound side of `claim` is a factor of an adjacent side, so that it cancels."""
    pairs = (*pairwise(claim.args), *pairwise(claim.args[::-1]))
    return any(side.args and side in get_factors(other) for side, other in pairs)
