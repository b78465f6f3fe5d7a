"""Checks one document repeatedly, and decides again only the links that an edit can have changed."""

from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

from mplproof.core.claims import Claim
from mplproof.core.results import Edit, Result
from mplproof.core.source import Excerpt, Location
from mplproof.documents.files import FileLoader
from mplproof.reporting.terminal.output import needs_attention
from mplproof.runner.inputs import Inputs
from mplproof.runner.pipeline import Run
from mplproof.runner.stages import RunOptions

RUN_OPTIONS = RunOptions(timeout=10, opinions=False)
# The fields that say where something is, or that only a repair reads.
_IGNORED_FIELDS = frozenset(("id", "file", "line", "link_id", "context"))


def make_fingerprint(value: object) -> Hashable:
    """Return `value`, a claim or a part of one, without its source positions."""
    if isinstance(value, Location | Edit):
        return None
    if isinstance(value, Excerpt):
        return value.text
    if not isinstance(value, tuple):
        return value
    names = getattr(value, "_fields", range(len(value)))
    return tuple(
        [
            make_fingerprint(item)
            for name, item in zip(names, value, strict=True)
            if name not in _IGNORED_FIELDS
        ]
    )


class CancelledCheckError(Exception):
    """A newer edit made the check stale."""


class DocumentSession:
    """The state of the document whose main file is `main_file`, between checks."""

    def __init__(self, main_file: Path) -> None:
        self.main_file = main_file
        self.claims: Sequence[Claim] = ()  # as of the last complete read
        self._silent_fingerprints: set[Hashable] = set()  # of links whose result gives no diagnostic
        self._active_run: Run | None = None

    def abort_workers(self) -> None:
        """Stop the worker calls of the check in progress. Any thread may call this."""
        if run := self._active_run:
            run.abort()

    def find_problems(self, loader: FileLoader, is_stale: Callable[[], bool]) -> list[Result]:
        """Return the results that need attention. Raise `CancelledCheckError` once `is_stale()` is true."""

        def raise_if_stale() -> None:
            if is_stale():
                raise CancelledCheckError

        claims = []
        for claim in Inputs([self.main_file], loader=loader).read_claims():
            raise_if_stale()
            claims.append(claim)
        self.claims = claims
        fingerprints = [make_fingerprint(claim) if claim.is_in_paper else object() for claim in claims]
        self._silent_fingerprints.intersection_update(fingerprints)
        indices = [index for index, each in enumerate(fingerprints) if each not in self._silent_fingerprints]
        problems = []
        with Run(RUN_OPTIONS) as self._active_run:
            for index, result in zip(indices, self._active_run.check_claims(claims, indices), strict=True):
                raise_if_stale()
                if needs_attention(result):
                    problems.append(result)
                elif result.verdict != "unknown":  # it may have timed out
                    self._silent_fingerprints.add(fingerprints[index])
        return problems

    def check_selected(self, is_selected: Callable[[Claim], bool]) -> list[Result]:
        """Return the results of the claims that `is_selected` accepts, as of the last complete read."""
        claims = self.claims
        indices = [index for index, claim in enumerate(claims) if is_selected(claim)]
        with Run(RUN_OPTIONS._replace(jobs=1)) as run:
            return list(run.check_claims(claims, indices))
