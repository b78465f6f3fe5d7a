"""The limits on one call to the engine."""

import time
from typing import NamedTuple

from mplproof.core.evidence import Hint, Lemma, SearchOptions

SHORT_PROOF_EFFORT = 0.08  # the fraction of the effort for the proof search before the long refutation


class Request(NamedTuple):
    """What a caller passes with a statement.

    `effort` scales the bounds on search steps, and `deadline` is a value of `time.monotonic()`.
    """

    hints: tuple[Hint, ...]
    facts: tuple[Lemma, ...]
    effort: float
    deadline: float | None
    options: SearchOptions
    model_search_fraction: float = 1.0  # of the effort; a chain and its links share one search budget

    def limit_time(self, fraction: float) -> Request:
        """Return this request with `fraction` of the remaining time."""
        if self.deadline is None:
            return self
        now = time.monotonic()
        return self._replace(deadline=now + fraction * (self.deadline - now))

    def limit_proof_search(self, is_short: bool) -> Request:
        """Return the request for the short or the long proof search."""
        effort_fraction, time_fraction = (SHORT_PROOF_EFFORT, 0.5) if is_short else (1.0, 0.8)
        effort = self.effort * min(effort_fraction, self.options.proving)
        return self.limit_time(time_fraction)._replace(effort=effort)

    def is_expired(self) -> bool:
        return self.deadline is not None and time.monotonic() > self.deadline
