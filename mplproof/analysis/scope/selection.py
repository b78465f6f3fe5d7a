"""Selects, from the hypotheses in scope, those that bear on the variables of one link."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

from mplproof.analysis.bounds import find_bounds
from mplproof.analysis.scope.hypotheses import Extent, Hypothesis
from mplproof.analysis.scope.table import ScopeTable, overrides
from mplproof.core.claims import AssumptionKind
from mplproof.core.expressions import Variable
from mplproof.core.types import ScalarType
from mplproof.documents.model import Sentence

MAX_FORMULAS = 14
MAX_CLOSURE_ROUNDS = 3
MAX_NEW_NAMES = 2  # that a hypothesis may add, unless it locates a variable in use


@dataclass(frozen=True, slots=True)
class Selection:
    explicit: tuple[Hypothesis, ...]  # the link surely stands under these
    distant: tuple[Hypothesis, ...]  # these are from other passages, and are tried if the link fails
    in_scope: tuple[Hypothesis, ...]  # all that mention its variables, selected or not
    expired: tuple[Hypothesis, ...]  # those that do, and were taken to have ended
    is_truncated: bool
    ranged: frozenset[str]
    quantified: frozenset[str]


def select_hypotheses(
    names: Set[str], sentence: Sentence, local: Sequence[Hypothesis], scope: ScopeTable
) -> Selection:
    """Return the hypotheses on `names`, and on the names that those add. `local` are those of `sentence`."""
    local = [
        each
        for index, each in enumerate(local)
        if not any(overrides(later, each) for later in local[index + 1 :])
    ]
    visibility: dict[Hypothesis, bool] = {}
    selected: list[Hypothesis] = []
    reached_names, searched_names = set(names), set[str]()
    is_truncated = False
    for _ in range(MAX_CLOSURE_ROUNDS):
        related = scope.find_related(reached_names - searched_names, sentence)
        searched_names |= reached_names
        for hypothesis in (*related, *local):
            if hypothesis not in visibility:
                visibility[hypothesis] = scope.is_in_scope(hypothesis, sentence, local)
        relevant = [
            each
            for each, is_visible in visibility.items()
            if is_visible and _is_relevant(each, reached_names)
        ]
        relevant.sort(key=lambda each: (not each.is_near(sentence), len(each.names - reached_names)))
        for hypothesis in [each for each in relevant if each not in selected]:
            if hypothesis.is_annotation or sum(len(each.formulas) for each in selected) < MAX_FORMULAS:
                selected.append(hypothesis)
                reached_names |= hypothesis.names if hypothesis.formulas else set()
            else:
                is_truncated = True
    selected.sort(key=list(visibility).index)
    explicit = [each for each in selected if _is_explicit(each, sentence)]
    ranged = _collect_ranged_names(explicit, sentence)
    return Selection(
        tuple(explicit),
        tuple(each for each in selected if each not in explicit and each.formulas),
        tuple(each for each, is_visible in visibility.items() if is_visible),
        tuple(each for each, is_visible in visibility.items() if not is_visible),
        is_truncated,
        ranged,
        ranged & _collect_quantified_names(explicit, sentence),
    )


def is_pattern(hypothesis: Hypothesis) -> bool:
    """Return whether the formula index supplies `hypothesis`, as instances at the terms of a link."""
    if hypothesis.defined is not None:
        is_scalar = all(isinstance(each, ScalarType) for each in hypothesis.types.values())
        return not (isinstance(hypothesis.defined, Variable) and is_scalar)
    return bool(hypothesis.parameters)


def _is_relevant(hypothesis: Hypothesis, names: Set[str]) -> bool:
    """A definition or a range is relevant if its subject is in use; anything else, if it adds few names."""
    if is_pattern(hypothesis) or hypothesis.is_asserted or not (hypothesis.formulas or hypothesis.ranged):
        return False
    if hypothesis.defined is not None:
        return not hypothesis.subjects.isdisjoint(names)
    if hypothesis.names.isdisjoint(names):
        return hypothesis.is_annotation and not hypothesis.names
    if hypothesis.is_annotation or not hypothesis.subjects.isdisjoint(names):
        return True
    new_names = hypothesis.names - names
    return not hypothesis.subjects and len(new_names) <= min(MAX_NEW_NAMES, len(hypothesis.names) // 2)


def _is_explicit(hypothesis: Hypothesis, sentence: Sentence) -> bool:
    is_lasting = (
        hypothesis.sentence is sentence or hypothesis.extent is Extent.BLOCK or not hypothesis.is_universal
    )
    is_simple_range = hypothesis.defined is None and len(hypothesis.names) == 1
    return (is_lasting and hypothesis.is_near(sentence)) or is_simple_range


def _collect_ranged_names(explicit: Sequence[Hypothesis], sentence: Sentence) -> frozenset[str]:
    """Return the variables with a range in `sentence` or its theorem, and those that these determine."""
    stated = [
        each
        for each in explicit
        if each.is_annotation or each.sentence is sentence or each.block.kind == "theorem"
    ]
    ranged = set[str]().union(*[each.ranged for each in stated])
    for _ in range(MAX_CLOSURE_ROUNDS):
        for hypothesis in explicit:
            if hypothesis.defined is not None and hypothesis.names - hypothesis.subjects <= ranged:
                ranged |= hypothesis.subjects
            elif hypothesis in stated and hypothesis.kind is AssumptionKind.HYPOTHESIS:
                ranged |= {
                    name for name in hypothesis.subjects if _is_bounded_below(name, hypothesis, ranged)
                }
    return frozenset(ranged)


def _is_bounded_below(name: str, hypothesis: Hypothesis, ranged: Set[str]) -> bool:
    """Return whether `hypothesis` is like `n >= 4T`, with a range for each variable of the bound."""
    return any(
        direction == ">" and not isinstance(bound, Variable) and bound.free_variables <= ranged
        for direction, bound in find_bounds(hypothesis.formulas, name)
    )


def _collect_quantified_names(explicit: Sequence[Hypothesis], sentence: Sentence) -> frozenset[str]:
    """Return the variables after "for all" in `sentence`, or with a range in the theorem that it states."""
    is_in_theorem = sentence.block.kind == "theorem"
    return frozenset().union(
        *[
            each.ranged
            for each in explicit
            if (each.is_universal and each.sentence is sentence)
            or (is_in_theorem and each.block is sentence.block)
        ]
    )
