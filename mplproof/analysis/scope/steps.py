"""An asserted link as a premise of the links after it."""

from collections.abc import Sequence
from dataclasses import replace

from mplproof.analysis.bounds import get_comparator, is_reduced
from mplproof.analysis.prose.clauses import MathClause, ParsedSentence
from mplproof.analysis.prose.shapes import collect_letters
from mplproof.analysis.scope.hypotheses import Hypothesis
from mplproof.core.claims import AssumptionKind
from mplproof.core.expressions import Expr, Variable
from mplproof.core.types import MatrixType, ScalarType, VectorType

_CHAIN_COMPARATORS = {"=": "=", ":=": "=", "=:": "=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}


def generalize(
    hypothesis: Hypothesis, clause: MathClause, sentence: ParsedSentence, context: Sequence[Hypothesis]
) -> Hypothesis:
    """Return `hypothesis` with its parameters, their conditions, and the other hypotheses that it rests on.

    `context` are the conditions and definitions under which `clause` is stated.
    """
    related = [
        each for each in context if not each.is_asserted and not each.names.isdisjoint(hypothesis.names)
    ]
    is_result = hypothesis.kind is AssumptionKind.RESULT
    quantifiers = [
        each
        for each in related
        if each.defined is None
        and (
            (each.is_universal and each.sentence is sentence.source)
            or (is_result and each.block is hypothesis.block)
        )
    ]
    names = frozenset().union(*[each.subjects for each in quantifiers])
    if (
        clause.is_reason and not clause.is_range
    ):  # "since 1 + x <= e^x", with no x in the rest of the sentence
        other_letters = collect_letters(
            *[other.tree for other in sentence.clauses if other.is_assertion and other is not clause]
        )
        if other_letters and all(name.partition("_")[0] not in other_letters for name in hypothesis.names):
            names = hypothesis.names
    parameters = frozenset(
        name
        for name in names & hypothesis.names
        if isinstance(hypothesis.types.get(name), (ScalarType, VectorType, MatrixType))
    )
    conditions = [each for each in related if not each.names.isdisjoint(parameters) and each.defined is None]
    if any(not each.is_complete for each in conditions) and not hypothesis.is_asserted:
        hypothesis = replace(hypothesis, kind=AssumptionKind.STEP)  # its instances may lack a condition
    cases = [each for each in context if each.is_case and hypothesis.is_asserted]
    dependencies = [
        each
        for each in dict.fromkeys((*related, *cases))
        if each not in conditions and each.formulas and not each.is_annotation
    ]
    is_conditional = hypothesis.is_asserted or hypothesis.defined is not None
    return replace(
        hypothesis,
        parameters=parameters,
        conditions=tuple(*each.formulas for each in conditions),
        types={**{**each.types for each in conditions}, **hypothesis.types},
        dependencies=tuple(
            each for each in dependencies if is_conditional and (hypothesis.is_asserted or each.is_case)
        ),
    )


def is_self_contained(formula: Expr, hypothesis: Hypothesis, ranged: frozenset[str]) -> bool:
    """Return whether the scalar `formula` is true by itself or a misprint, and so of no use as a premise."""
    if hypothesis.parameters or not all(isinstance(each, ScalarType) for each in hypothesis.types.values()):
        return False
    left, right = formula.args
    if get_comparator(formula) != "=":
        return not formula.free_variables
    if isinstance(left, Variable) or isinstance(right, Variable) or (is_reduced(left) and is_reduced(right)):
        return not formula.free_variables
    return left.free_variables == right.free_variables or formula.free_variables <= ranged


def combine_relations(kinds: Sequence[str]) -> int | None:
    """Return the index of the one of `kinds` that relates the ends of their chain, or None if none does."""
    comparators = [_CHAIN_COMPARATORS.get(kind) for kind in kinds]
    directions = {comparator[0] for comparator in comparators if comparator} - {"="}
    if None in comparators or len(directions) > 1:
        return None
    return min(
        range(len(kinds)), key=lambda index: (comparators[index] == "=", len(comparators[index] or ""))
    )
