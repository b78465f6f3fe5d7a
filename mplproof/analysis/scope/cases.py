"""Where a case that the text has opened, as with "if x < 1", ends.

A case that is kept too long proves false steps and refutes true ones. One that is ended too soon only leaves
a step unchecked, so any sign of an end is taken for one.
"""

from collections.abc import Sequence
from dataclasses import replace

from mplproof.analysis.bounds import get_comparator, has_conflicting_bounds
from mplproof.analysis.prose import keywords
from mplproof.analysis.prose.clauses import ClauseRole, MathClause, ParsedSentence, Remark
from mplproof.analysis.prose.descriptions import get_subjects
from mplproof.analysis.prose.shapes import collect_letters
from mplproof.analysis.scope.hypotheses import Extent, Hypothesis
from mplproof.analysis.scope.table import ScopeTable
from mplproof.core.claims import AssumptionKind
from mplproof.core.expressions import make_relation
from mplproof.core.types import ScalarType
from mplproof.documents.model import Sentence
from mplproof.kernel.typecheck import NEGATED_COMPARATORS

_QUANTIFIER_WORDS = keywords.make_word_set(", and for all any every each holds")
_RESTRICTORS = keywords.make_word_set("such with satisfying if when whenever where")
_INTRODUCERS = {"if": "if", "when": "if", "whenever": "if", "for": "for"}


def end_cases(sentence: ParsedSentence, scope: ScopeTable) -> list[Hypothesis]:
    """Close the cases that the opening words of `sentence` end. After "otherwise", return the negation."""
    source, opening = sentence.source, sentence.text.partition("$")[0]
    is_otherwise = keywords.OTHERWISE.match(opening)
    is_other_case = keywords.OTHER_CASE.search(opening)
    is_next_case = is_other_case or keywords.NEXT_CASE.search(opening) or keywords.PART_LABEL.match(opening)
    opens_with_if = keywords.OPENS_WITH_IF.match(opening)
    if not (is_otherwise or is_next_case or opens_with_if):
        return []
    active = [each for each in scope.get_recent(source.block) if scope.is_active(each, source)]
    cases, supposed = [each for each in active if each.is_case], _get_last_supposed(active)
    if is_otherwise and supposed:
        scope.close(each for each in supposed if each.is_case)  # after "we may assume", an aside follows
        return _negate(supposed, source, Extent.PARAGRAPH if supposed[0].is_case else Extent.SENTENCE)
    if opens_with_if:
        scope.close(each for each in cases if each.defined is not None)
    if is_next_case:
        scope.close([*cases, *(supposed if is_other_case and source.block.kind == "proof" else ())])
    return []


def mark_case(
    hypothesis: Hypothesis, sentence: ParsedSentence, scope: ScopeTable, has_conclusion: bool
) -> Hypothesis:
    """Return `hypothesis`, marked if it opens a case, and close the earlier cases about its variables.

    `has_conclusion` says that its block has already made a claim.
    """
    is_in_theorem = sentence.source.block.kind == "theorem"
    is_value = hypothesis.defined is not None and hypothesis.names == hypothesis.subjects
    if hypothesis.defined is not None and not is_in_theorem and keywords.OPENS_WITH_IF.match(sentence.text):
        return replace(hypothesis, is_case=True)  # "if x < 0 then y = -x" defines y for that case only
    is_worded = (hypothesis.is_supposed or is_value) and keywords.OPENS_CASE.search(sentence.text)
    if not (hypothesis.is_case or (is_worded and not is_in_theorem and not hypothesis.is_standing)):
        return hypothesis
    is_nested = keywords.NESTED_CASE.search(sentence.text) and all(
        c.qualified_index is None for c in sentence.clauses
    )
    rivals = [
        each
        for each in scope.get_recent(sentence.source.block)
        if each.kind is AssumptionKind.HYPOTHESIS and not each.names.isdisjoint(hypothesis.names)
    ]
    if not is_nested:
        scope.close(each for each in rivals if each.is_case)
    is_partial = rivals and is_in_theorem and (has_conclusion or is_nested)  # "if moreover x < 1"
    return replace(hypothesis, is_case=True, extent=Extent.PARAGRAPH if is_partial else hypothesis.extent)


def dismiss_cases(sentence: ParsedSentence, stated: Sequence[Hypothesis], scope: ScopeTable) -> None:
    """Close the cases that `sentence` only lists, or calls trivial, in which case the negation holds."""
    source, text = sentence.source, sentence.text
    is_list = keywords.CASE_LIST.search(text) and all(c.is_range for c in sentence.clauses if c.chain)
    if is_list and has_conflicting_bounds(*each.formulas for each in stated):
        scope.close(stated)
    if source.block.kind == "theorem" or not keywords.CASE_DISMISSED.search(text):
        return
    if any(clause.is_assertion for clause in sentence.clauses) and not keywords.CASE_DONE.search(text):
        return  # "if x < 1 then clearly x^2 < x" goes on
    is_absurd = keywords.ABSURD.search(text)
    recent = [each for each in scope.get_recent(source.block) if not scope.is_closed(each)]
    supposed = _get_last_supposed([each for each in recent if each.is_case or is_absurd or each in stated])
    scope.close(supposed)
    if supposed and supposed[0].sentence is source:
        for negation in _negate(
            supposed, source, Extent.BLOCK if source.block.kind == "proof" else Extent.PARAGRAPH
        ):
            scope.add(negation)


def _get_last_supposed(hypotheses: Sequence[Hypothesis]) -> list[Hypothesis]:
    """Return what the last sentence to suppose anything supposed."""
    supposed = [each for each in hypotheses if each.is_supposed]
    return [each for each in supposed if each.sentence is supposed[-1].sentence]


def _negate(case: Sequence[Hypothesis], sentence: Sentence, extent: Extent) -> list[Hypothesis]:
    """Return the negation of `case`, if that is one comparison of scalars with no free index."""
    if len(case) != 1 or len(case[0].formulas) != 1 or not case[0].is_complete:
        return []
    hypothesis, formula = case[0], case[0].formulas[0]
    comparator = NEGATED_COMPARATORS.get(get_comparator(formula))
    if comparator is None or not all(isinstance(each, ScalarType) for each in hypothesis.types.values()):
        return []
    negation = make_relation(formula.args[0], comparator, formula.args[1])
    return [
        replace(
            hypothesis,
            text=f"not {hypothesis.text}",
            sentence=sentence,
            formulas=(negation,),
            extent=extent,
            is_case=True,
            is_universal=False,
            is_introduction=False,
        )
    ]


def select_governing_clauses(clause: MathClause, clauses: Sequence[MathClause]) -> list[MathClause]:
    """Return the other clauses of the sentence whose hypotheses apply to `clause`. A later one prevails."""
    position = clauses.index(clause)
    earlier, later = clauses[:position], clauses[position + 1 :]
    if any(
        "otherwise" in words for words in (clause.after[:2], *[c.before for c in clauses[1 : position + 1]])
    ):
        earlier = [other for other in earlier if not _is_ended_by_otherwise(other, clauses)]
    trailing = [other for other in later if other.qualified_index == position]
    conditions = [
        c for c in earlier if c.role is ClauseRole.CONDITION and c.qualified_index is None
    ] + trailing
    earlier = [
        old for old in earlier if not any(_replaces(new, old, position, clauses) for new in conditions)
    ]
    explanations = [
        other
        for other in later
        if other not in trailing
        and (
            other.qualified_index is not None
            or other.is_reason
            or other.role is ClauseRole.DEFINITION
            or not other.chain
        )
    ]
    return [
        other
        for other in (*explanations, *earlier, *trailing)
        if not is_only_mentioned(other, clauses) and not _is_for_another_row(other, clause, position)
    ]


def select_quantifiers(condition: MathClause, clauses: Sequence[MathClause]) -> list[MathClause]:
    """Return the quantifiers within which `condition` is assumed: "assume that $F$ for all $x$".

    In "for all $x$ such that $F$" it restricts the quantifier, and is not assumed for every x.
    """
    position = clauses.index(condition)
    trailing = []
    for clause in clauses[position + 1 :]:
        if not (clause.is_universal and set(clause.before) <= _QUANTIFIER_WORDS):
            break
        trailing.append(clause)
    is_quantifier = condition.is_universal and (condition.is_range or "for" in condition.before)
    is_restriction = is_quantifier or not _RESTRICTORS.isdisjoint(condition.before)
    leading = [clause for clause in clauses[:position] if clause.is_universal]
    is_assumed = condition.is_persistent and not is_restriction
    quantifiers = [*(leading if is_assumed else ()), *(() if is_quantifier else trailing)]
    own_letters = _get_subject_letters(condition) if condition.is_range else frozenset()
    return [clause for clause in quantifiers if own_letters != _get_subject_letters(clause)]


def is_only_mentioned(clause: MathClause, clauses: Sequence[MathClause]) -> bool:
    """An example is no hypothesis. Nor is a special point, if the sentence gives its variable a range."""
    if clause.remark is not Remark.SPECIAL_POINT:
        return clause.remark is not None
    ranges = [c for c in clauses if not c.remark and c.is_range and c.relation_kinds[0] != "="]
    return any(_get_subject_letters(clause) <= _get_subject_letters(other) for other in ranges)


def _get_subject_letters(clause: MathClause) -> frozenset[str]:
    return collect_letters(*get_subjects(clause)) or collect_letters(clause.tree)


def _get_introducer(clause: MathClause) -> str:
    return next((_INTRODUCERS[word] for word in reversed(clause.before) if word in _INTRODUCERS), "")


def _is_ended_by_otherwise(clause: MathClause, clauses: Sequence[MathClause]) -> bool:
    """In "for x > 0, A if x < 1, B otherwise", only the second condition is."""
    has_trailing_condition = any(other.qualified_index is not None for other in clauses)
    is_common = clause is clauses[0] and _get_introducer(clause) == "for" and has_trailing_condition
    return clause.role is ClauseRole.CONDITION and not (
        clause.is_persistent or clause.is_universal or is_common
    )


def _is_for_another_row(condition: MathClause, clause: MathClause, position: int) -> bool:
    qualifies_other = condition.qualified_index not in (None, position)
    return qualifies_other and condition.formula is clause.formula and _get_introducer(condition) == "if"


def _replaces(new: MathClause, old: MathClause, position: int, clauses: Sequence[MathClause]) -> bool:
    """Return whether `old` was for an earlier claim, as in "if x < 1 then A, and if x > 0 then B"."""
    if old.role is not ClauseRole.CONDITION or old.is_persistent or not old.chain:
        return False
    following = clauses[clauses.index(old) + 1 :]
    if new not in following or _get_subject_letters(new).isdisjoint(_get_subject_letters(old)):
        return False
    if keywords.NESTED_CASE.search(" ".join(new.before)):
        return False
    is_separated = any(other.is_assertion for other in following[: following.index(new)])
    is_trailing = new.qualified_index is not None
    if old.qualified_index not in (None, position) and (is_trailing or not is_separated):
        return True
    return is_separated and not is_trailing and _get_introducer(new) == _get_introducer(old)


def forget_pieces(
    hypothesis: Hypothesis, sentence: ParsedSentence, stated: Sequence[Hypothesis], scope: ScopeTable
) -> Hypothesis:
    """Return `hypothesis` with no formula if it is one piece of a definition by cases."""
    if hypothesis.defined is None:
        return hypothesis
    arguments = hypothesis.defined.free_variables - hypothesis.subjects
    conditions = [each for each in stated if each.defined is None and each.formulas and not each.is_universal]
    is_guarded = any(not each.names.isdisjoint(arguments) for each in conditions)
    has_cases = keywords.PIECEWISE.search(sentence.text)
    paragraph = [
        each
        for each in scope.get_recent(hypothesis.block)
        if each.sentence.paragraph == sentence.source.paragraph
    ]
    rivals = [*stated, *paragraph] if is_guarded else stated if has_cases else []
    if sum(each.defined == hypothesis.defined for each in rivals) > 1 or (is_guarded and has_cases):
        return replace(hypothesis, formulas=(), is_complete=False)
    return hypothesis
