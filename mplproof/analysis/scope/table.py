"""Which hypotheses hold where. The work for one link does not grow with the document."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from mplproof.analysis.bounds import get_comparator, has_conflicting_bounds
from mplproof.analysis.scope.hypotheses import Extent, Hypothesis, is_enclosing
from mplproof.core.claims import AssumptionKind
from mplproof.core.expressions import Expr
from mplproof.documents.model import Block, Sentence

MAX_RECENT_PER_NAME = 24
MAX_RECENT_PER_BLOCK = 40
MAX_OVERRIDES = 6


class ScopeTable:
    """The hypotheses met so far. A later one hides an earlier one for as long as it is itself in scope."""

    def __init__(self) -> None:
        self._by_name: defaultdict[str, list[Hypothesis]] = defaultdict(list)  # without steps and results
        self._lasting_by_name: defaultdict[str, list[Hypothesis]] = defaultdict(list)  # those of running text
        self._by_block: defaultdict[Block, list[Hypothesis]] = defaultdict(list)
        self._overrides: defaultdict[Hypothesis, list[Hypothesis]] = defaultdict(list)
        self._closed: set[Hypothesis] = set()
        self._sequence_numbers: dict[Hypothesis, int] = {}

    def add(self, hypothesis: Hypothesis) -> None:
        self._sequence_numbers[hypothesis] = len(self._sequence_numbers)
        if hypothesis.is_asserted and hypothesis.defined is None:
            return
        for older in self.find_related(hypothesis.names, hypothesis.sentence):
            if overrides(hypothesis, older):
                self._overrides[older].append(hypothesis)
        self._by_block[hypothesis.block].append(hypothesis)
        is_lasting = hypothesis.extent is Extent.BLOCK and hypothesis.block.kind in ("section", "definition")
        for name in hypothesis.names:
            self._by_name[name].append(hypothesis)
            if is_lasting and name in hypothesis.subjects:
                self._lasting_by_name[name].append(hypothesis)

    def close(self, hypotheses: Iterable[Hypothesis]) -> None:
        """End `hypotheses` for good, as the next case does."""
        self._closed.update(hypotheses)

    def is_closed(self, hypothesis: Hypothesis) -> bool:
        return hypothesis in self._closed

    def get_recent(self, block: Block) -> list[Hypothesis]:
        """Return the last conditions and definitions of `block`, in scope or not, the oldest first."""
        return self._by_block[block][-MAX_RECENT_PER_BLOCK:]

    def find_related(self, names: Iterable[str], sentence: Sentence) -> list[Hypothesis]:
        """Return the recent conditions and definitions that mention one of `names`, the oldest first."""
        related: set[Hypothesis] = set()
        names = frozenset(names)
        for name in names:
            related.update(self._by_name[name][-MAX_RECENT_PER_NAME:], self._lasting_by_name[name][-4:])
        if theorem := sentence.block.proves or sentence.block.section.proves:
            related.update(each for each in self.get_recent(theorem) if not each.names.isdisjoint(names))
        return sorted(related, key=self._sequence_numbers.__getitem__)

    def is_active(self, hypothesis: Hypothesis, sentence: Sentence) -> bool:
        """Return whether the extent of `hypothesis` includes `sentence`, even if it is hidden there."""
        source = hypothesis.sentence
        if source is sentence:
            return True
        if hypothesis in self._closed or (hypothesis.is_case and source.item not in (0, sentence.item)):
            return False
        match hypothesis.extent:
            case Extent.SENTENCE:
                return False
            case Extent.PARAGRAPH:
                return source.block is sentence.block and source.paragraph == sentence.paragraph
        return is_enclosing(source.block, sentence)

    def is_in_scope(
        self, hypothesis: Hypothesis, sentence: Sentence, local: Sequence[Hypothesis] = ()
    ) -> bool:
        """Return whether `hypothesis` holds in `sentence`, whose own hypotheses are `local`."""
        if hypothesis.is_annotation or hypothesis in local:
            return True
        if hypothesis.sentence is sentence and not hypothesis.is_asserted:
            return False
        if not self.is_active(hypothesis, sentence) or any(overrides(each, hypothesis) for each in local):
            return False
        if any(
            self.is_active(each, sentence) for each in self._overrides.get(hypothesis, ())[-MAX_OVERRIDES:]
        ):
            return False
        return all(self.is_in_scope(each, sentence, local) for each in hypothesis.dependencies)


def overrides(newer: Hypothesis, older: Hypothesis) -> bool:
    """Return whether `older` is about an earlier use of names that `newer` defines, introduces or bounds."""
    if newer.is_asserted or older.is_annotation or newer.names.isdisjoint(older.names):
        return False
    if newer.defined is not None and older.defined is not None:
        return newer.defined == older.defined
    if _are_opposite_cases(newer.formulas, older.formulas):
        return newer.sentence is not older.sentence or newer.is_annotation
    if newer.is_annotation or newer.sentence is older.sentence or not newer.is_introduction:
        return False
    if older.kind is AssumptionKind.DEFINITION:
        is_value = older.names == older.subjects
        return not older.subjects.isdisjoint(newer.subjects) and (
            is_value or newer.is_universal or not newer.formulas
        )
    if older.is_standing or (_narrows_theorem(newer, older) and not newer.is_universal):
        return False
    return not newer.subjects.isdisjoint(older.subjects or older.names)


def _narrows_theorem(newer: Hypothesis, older: Hypothesis) -> bool:
    """Return whether `older` is a hypothesis of the theorem in whose statement or proof `newer` is."""
    return older.block.kind == "theorem" and is_enclosing(older.block, newer.sentence)


def _are_opposite_cases(first: Sequence[Expr], second: Sequence[Expr]) -> bool:
    """Return whether `first` and `second` compare the same two terms in different ways."""
    directions = dict(filter(None, map(_get_direction, first)))
    has_opposite_direction = any(
        directions.get(terms, direction) != direction
        for terms, direction in filter(None, map(_get_direction, second))
    )
    return has_opposite_direction or has_conflicting_bounds([*first, *second])


def _get_direction(proposition: Expr) -> tuple[frozenset[Expr], Expr | None] | None:
    """Return the two sides of a comparison and the smaller of them, which is None for an equation."""
    direction = get_comparator(proposition)[:1]
    if direction not in ("<", ">", "="):
        return None
    smaller = None if direction == "=" else proposition.args[direction == ">"]
    return frozenset(proposition.args), smaller
