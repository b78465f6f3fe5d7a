"""Caveats from the text around a link: signs that one of its hypotheses was missed."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace

from mplproof.analysis.bounds import is_implied
from mplproof.analysis.caveats import phrases
from mplproof.analysis.prose import keywords
from mplproof.analysis.prose.clauses import ClauseRole, Link, ParsedSentence
from mplproof.analysis.prose.shapes import DEFINING_RELATIONS, collect_base_letters, collect_letters
from mplproof.analysis.scope.hypotheses import Extent, Hypothesis, get_passage
from mplproof.analysis.scope.selection import Selection
from mplproof.analysis.summary import DocumentSummary
from mplproof.core.caveats import Caveat
from mplproof.core.expressions import Expr
from mplproof.documents.model import Sentence

_EQUATION_KINDS = DEFINING_RELATIONS | {"="}


def find_context_caveats(
    link: Link,
    claim: Expr,
    sentences: Sequence[ParsedSentence],
    selection: Selection,
    used: Sequence[Hypothesis],
    summary: DocumentSummary,
) -> Iterator[Caveat]:
    """`sentences` are the sentence of `link` and the next one. `used` are the sources of all its premises."""
    selection = replace(selection, distant=tuple(used))
    if not claim.free_variables:
        return
    gaps = list(_find_gaps(link, claim, sentences, selection, summary))
    yield from gaps
    certain_names = selection.quantified if link.kind == "=" else selection.ranged
    if gaps or not claim.free_variables <= certain_names:
        yield from _find_particular_uses(link, claim, sentences[0], selection, summary)


def _get_letters(names: Iterable[str]) -> frozenset[str]:
    return frozenset(name.partition("_")[0] for name in names)


def _find_gaps(
    link: Link,
    claim: Expr,
    sentences: Sequence[ParsedSentence],
    selection: Selection,
    summary: DocumentSummary,
) -> Iterator[Caveat]:
    sentence, source, used = sentences[0], link.sentence, selection.explicit
    own = [hypothesis for hypothesis in used if hypothesis.sentence is source]
    fresh_names = frozenset().union(*[hypothesis.subjects for hypothesis in own if hypothesis.is_universal])
    names = (
        claim.free_variables.union(*[each.names for each in used if each.defined is not None]) - fresh_names
    )
    if selection.is_truncated:
        yield Caveat("unused-hypothesis", "not every hypothesis was used")
    has_unequal_sides = len({side.free_variables for side in claim.args}) > 1
    if link.clause.is_reason and has_unequal_sides and not claim.free_variables <= selection.quantified:
        yield Caveat("recalled-reason", "it is recalled as a reason")
    if link.clause.is_range and source.block.kind != "theorem":
        yield Caveat("condition", "it may be a condition")
    positions = [
        summary.first_worded_hypotheses.get(each) for each in (get_passage(source), source.block.proves)
    ]
    is_worded_earlier = any(position is not None and position <= sentence.position for position in positions)
    if (names and is_worded_earlier) or phrases.HYPOTHESIS_IN_WORDS.search(sentence.text):
        yield Caveat("hypothesis-in-words", "a hypothesis may be given in words")
    if phrases.RESTRICTS.match(" ".join(link.clause.after)):
        yield Caveat("restricted-range", "the words after it may say where it holds")
    if sentences[1:] and _gives_reason(sentences[1], source, _get_letters(names)):
        yield Caveat("later-reason", "the next sentence may give its reason")
    for hypothesis in selection.in_scope:
        is_own_condition = (
            hypothesis.sentence is source and hypothesis.formulas and not hypothesis.is_asserted
        )
        if (
            is_own_condition
            and hypothesis.names <= claim.free_variables
            and hypothesis not in (*used, *selection.distant)
        ):
            yield Caveat("unread-condition", f"`{hypothesis.text}` may bear on it")
        relevant_names = names | fresh_names if hypothesis.sentence is source else names
        is_relevant = hypothesis.is_near(source) or hypothesis.is_standing or hypothesis.formulas
        if not hypothesis.is_complete and is_relevant and not hypothesis.names.isdisjoint(relevant_names):
            yield Caveat("described-symbol", f"`{hypothesis.text}` may bear on it")
    known = [*hypothesis.formulas for hypothesis in used]
    located_names = frozenset().union(*[hypothesis.subjects for hypothesis in own])
    for hypothesis in selection.expired:
        is_superseded = hypothesis.is_case and hypothesis.names <= located_names
        is_redundant = hypothesis.is_complete and all(is_implied(each, known) for each in hypothesis.formulas)
        may_last = hypothesis.extent is not Extent.SENTENCE and hypothesis.is_near(source)
        if may_last and not (is_superseded or is_redundant or hypothesis.names.isdisjoint(names)):
            yield Caveat("unused-hypothesis", f"`{hypothesis.text}` may bear on it")
    if text := _find_unused_relation(link, _get_letters(names), selection, summary, is_equation=False):
        yield Caveat("unused-hypothesis", f"`{text}` may bear on it")


def _gives_reason(following: ParsedSentence, source: Sentence, letters: Set[str]) -> bool:
    if get_passage(following.source) != get_passage(source) or not phrases.EXPLAINS.search(following.text):
        return False
    reasons = [clause.tree for clause in following.clauses if clause.is_reason and clause.chain]
    return not letters.isdisjoint(collect_letters(*reasons))


def _find_particular_uses(
    link: Link, claim: Expr, sentence: ParsedSentence, selection: Selection, summary: DocumentSummary
) -> Iterator[Caveat]:
    """Yield the signs that a link with no stated range is meant for particular values only."""
    own = [hypothesis for hypothesis in selection.in_scope if hypothesis.sentence is link.sentence]
    is_tuned = phrases.TUNED_VALUES.search(sentence.text) and all(each.defined is None for each in own)
    if link.clause.relation_kinds == ("=",) and (is_tuned or phrases.PARTICULAR_VALUES.search(sentence.text)):
        yield Caveat("particular-values", "it may hold for particular values only")
    if phrases.NEGATIVE.search(sentence.text):
        yield Caveat("negative-values", "its variables may be negative")
    for hypothesis in own:
        if not hypothesis.is_complete and not hypothesis.names.isdisjoint(claim.free_variables):
            yield Caveat(
                "unread-condition", f"what its sentence says of `{hypothesis.text}` was not understood"
            )
    letters = collect_base_letters(link.tree)
    if text := _find_unused_relation(link, letters, selection, summary, is_equation=True):
        yield Caveat("related-equation", f"`{text}` may bear on it")
    used_lines = {(each.sentence, each.line) for each in selection.explicit}
    for letter in sorted(letters) if link.kind == "=" else ():
        solution = summary.values.get((get_passage(link.sentence), letter), link)
        if solution.clause is not link.clause and (solution.sentence, solution.line) not in used_lines:
            yield Caveat("equation-to-solve", f"it may be solved for `{letter}`")


def _find_unused_relation(
    link: Link, letters: Set[str], selection: Selection, summary: DocumentSummary, is_equation: bool
) -> str | None:
    """Return the text of an unused relation among `letters` that the document states outside other proofs."""
    block = link.sentence.block
    used_sentences = {(each.sentence, each.line) for each in (*selection.explicit, *selection.distant)}
    for other, other_letters in (*summary.relations.get(letter, ()) for letter in sorted(letters)):
        if (
            (other.kind in _EQUATION_KINDS) != is_equation
            or not other_letters <= letters
            or other.clause is link.clause
        ):
            continue
        other_block = other.sentence.block
        is_derived = (
            other.clause.role is ClauseRole.MAIN and not other.clause.is_reason and other_block is block
        )
        definitions = [each for each in selection.explicit if each.defined is not None]
        if (
            is_derived
            and block.kind == "proof"
            and any(other_letters <= _get_letters(each.names) for each in definitions)
        ):
            continue
        is_lasting = (
            len(other_letters) > 1
            or other_block.is_assumption
            or keywords.STANDING.search(other.sentence.words)
        )
        is_elsewhere = other_block.kind in ("proof", "theorem", "other") and other_block not in (
            block,
            block.proves,
        )
        is_foreign = is_elsewhere and other.sentence.container != "algorithm"
        if (
            (is_equation or is_lasting)
            and not is_foreign
            and (other.sentence, other.line) not in used_sentences
        ):
            return " ".join(other.tree.text.split())
    return None
