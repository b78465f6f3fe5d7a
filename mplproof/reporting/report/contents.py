"""Classifies the results for the report, and gives each its name, number and anchor."""

from collections.abc import Iterable, Sequence

from mplproof.core.claims import IN_WORDS, Claim
from mplproof.core.results import FINDINGS, Result
from mplproof.reporting.report.model import Badge, Inline, Link, Tone, join_phrases
from mplproof.reporting.report.status import STATE_LABELS, DependencyGraph, State, is_boundary_case

STATE_TONES: dict[State, Tone] = {
    "holds": "good",
    "corrected": "corrected",
    "unchecked": "undecided",
    "fails": "bad",
}


class Contents:
    """Groups of `results`, each a list of indices."""

    def __init__(self, results: Sequence[Result]) -> None:
        self.results = results
        self.dependencies = DependencyGraph(results)
        self.papers: list[Claim] = [results[index].claim for index in self.filter_by_role("paper")]
        formulas = [index for index, result in enumerate(results) if result.claim.role not in IN_WORDS]
        self.checked = [index for index in formulas if results[index].verdict != "skipped"]
        self.skipped = [index for index in formulas if results[index].verdict == "skipped"]
        self.lemmas = [index for index, result in enumerate(results) if result.claim.lemma]
        self.statuses = {index: self.dependencies.compute_status(index) for index in self.lemmas}
        named_first = [*self._resolve_ids(paper, "first") for paper in self.papers] or self.lemmas
        self.featured = [
            index for index in dict.fromkeys(named_first) if results[index].claim.role not in IN_WORDS
        ]
        self.lemmas.sort(key=lambda index: results[index].claim.role != "result")  # theorems come first
        faults = [index for index in self.checked if results[index].verdict in (*FINDINGS, "suspect")]
        self.errata = sorted(faults, key=lambda index: is_boundary_case(results[index]))
        self.erratum_numbers = {index: f"E{number}" for number, index in enumerate(self.errata, 1)}

    def _resolve_ids(self, claim: Claim, field_name: str) -> list[int]:
        indices = [self.dependencies.find_index(name, claim.file) for name in claim.listed(field_name)]
        return [index for index in indices if index is not None]

    def filter_by_role(self, role: str) -> list[int]:
        return [index for index, result in enumerate(self.results) if result.claim.role == role]

    def list_affected(self, remark_index: int) -> list[int]:
        """Return the results that the remark at `remark_index` qualifies."""
        return self._resolve_ids(self.results[remark_index].claim, "affects")

    def list_qualifying_remarks(self, index: int) -> list[int]:
        return [remark for remark in self.filter_by_role("note") if index in self.list_affected(remark)]

    def get_name(self, index: int) -> str:
        claim = self.results[index].claim
        return claim.title or claim.id

    def format_title(self, index: int) -> str:
        """Return the erratum number of `index`, its name, and its location unless the name contains it."""
        claim, name, number = self.results[index].claim, self.get_name(index), self.erratum_numbers.get(index)
        parts = [name, number] if claim.lemma else [number, name]
        return " · ".join(filter(None, [*parts, "" if claim.where in name else claim.where]))

    def make_link(self, index: int) -> Link | str:
        """Link an erratum by its number, and anything else by its name. A skipped formula has no entry."""
        result = self.results[index]
        if result.verdict == "skipped" and result.claim.role not in ("assumed", "result", "note"):
            return self.get_name(index)
        if index in self.erratum_numbers and not result.claim.lemma:
            return self.make_erratum_link(index)
        return Link(self.get_name(index), make_anchor(index))

    def make_erratum_link(self, index: int) -> Link:
        return Link(self.erratum_numbers[index], make_anchor(index, "erratum"))

    def make_links(self, indices: Iterable[int], separator: str = ", ") -> list[Inline]:
        return join_phrases(([self.make_link(index)] for index in indices), separator)

    def make_status_badge(self, index: int) -> Badge:
        state = self.statuses[index].state
        return Badge(STATE_LABELS[state], STATE_TONES[state])


def make_anchor(index: int, prefix: str = "entry") -> str:
    return f"{prefix}-{index + 1}"
