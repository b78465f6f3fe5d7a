"""Orders the verdicts by their dependencies: lemmas in a `.lemma` file, and premises in a paper.

What a claim receives depends on the files alone, never on the order in which workers finish.
"""

import pickle
from collections.abc import Callable, Sequence
from functools import partial
from threading import Lock
from typing import NamedTuple

from mplproof.core.claims import Claim
from mplproof.core.evidence import Lemma
from mplproof.core.results import Result, theorem
from mplproof.runner.jobs import PickledLemma, PickledLemmas
lazy from mplproof.triage.premises import resolve_premises

LEMMA_WINDOW = 40  # a claim receives this many preceding claims of its file, and any earlier one it names
LOOKAHEAD = 8  # the claims after its own that are read before a claim is checked

type LemmaSupplier = Callable[[], PickledLemmas]


class _Summary(NamedTuple):
    """What later claims need of a result."""

    lemmas: PickledLemmas
    conditional_result: Result | None  # the result, without its proof, if it is `follows`
    is_proved: bool


class ClaimScheduler:
    """Decides each claim once, in the first thread that needs it: the run's own, or another claim's.

    `decide_claim` calls its second argument only if it needs lemmas. Those come from earlier claims, so
    locks are acquired in descending order and there is no deadlock. `claims` may grow during the run.
    """

    def __init__(
        self, claims: Sequence[Claim], decide_claim: Callable[[Claim, LemmaSupplier], Result]
    ) -> None:
        self._claims, self._decide_claim = claims, decide_claim
        self._locks: dict[int, Lock] = {}
        self._summaries: dict[int, _Summary] = {}
        self._uncollected_results: dict[int, Result] = {}
        self._resolved_links: dict[int, bool] = {}

    def take_result(self, index: int) -> Result:
        """Return the verdict on the claim at `index`. It is not retained, so a second call recomputes it."""
        self._get_summary(index)
        result = self._uncollected_results.pop(index, None)
        if result is None:
            result = self._decide(index)
        if result.verdict != "follows":
            return result
        result = resolve_premises(result, partial(self._is_premise_proved, (index,)))
        self._resolved_links[index] = result.proved
        return result

    def _decide(self, index: int) -> Result:
        return self._decide_claim(self._claims[index], partial(self._collect_lemmas, index))

    def _get_summary(self, index: int) -> _Summary:
        with self._locks.setdefault(index, Lock()):
            if index not in self._summaries:
                self._uncollected_results[index] = result = self._decide(index)
                conditional_result = Result(result.claim, "follows") if result.verdict == "follows" else None
                self._summaries[index] = _Summary(_extract_lemmas(result), conditional_result, result.proved)
            return self._summaries[index]

    def _find_nearest_claim(self, name: str | None, stop: int) -> int | None:
        """Return the greatest index below `stop` of a claim whose id, or whose correction's, is `name`."""
        indices = reversed(range(min(stop, len(self._claims))))
        return next((index for index in indices if _has_id(self._claims[index], name)), None)

    def _collect_lemmas(self, index: int) -> PickledLemmas:
        claim = self._claims[index]
        window = range(max(0, index - LEMMA_WINDOW), index)
        source_indices = {earlier for earlier in window if self._claims[earlier].file == claim.file}
        for name in (*claim.uses, *[hint.name for hint in claim.hints if hint.kind == "use"]):
            if (named_index := self._find_nearest_claim(name, index)) is not None:
                source_indices.add(named_index)
        return tuple([*self._get_summary(source).lemmas for source in sorted(source_indices)])

    def _is_premise_proved(self, dependents: tuple[int, ...], link_id: str) -> bool:
        """Return whether the link `link_id` is `proved`. The last of `dependents` uses it directly."""
        index = self._find_nearest_claim(link_id, dependents[-1] + LOOKAHEAD + 1)
        if index is None or index in dependents or index > dependents[0] + LOOKAHEAD:
            return False
        summary = self._get_summary(index)
        if summary.conditional_result is None:
            return summary.is_proved
        if index not in self._resolved_links:
            is_proved = partial(self._is_premise_proved, (*dependents, index))
            self._resolved_links[index] = resolve_premises(summary.conditional_result, is_proved).proved
        return self._resolved_links[index]


def _has_id(claim: Claim, name: str | None) -> bool:
    return claim.id == name or any(correction.id == name for correction in claim.corrections)


def _extract_lemmas(result: Result) -> PickledLemmas:
    """Return what `result` and its corrections prove. An undefined claim serves where it is defined."""
    lemmas = [
        Lemma(each.claim.id, *proved)
        for each in (result, *result.corrections)
        if each.verdict in ("proved", "undefined")
        and not each.claim.is_in_paper
        and each.statement
        and each.outcome
        and (proved := theorem(each.statement, each.outcome))
    ]
    return tuple([PickledLemma(lemma.name, pickle.dumps(lemma)) for lemma in lemmas])
