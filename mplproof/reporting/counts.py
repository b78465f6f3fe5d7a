"""The count of verdicts that ends a run and opens a report."""

from collections import Counter
from collections.abc import Iterable

from mplproof.core.results import Result
from mplproof.syntax.printers.phrases import format_count

COUNTED_KINDS = (
    *("proved", "follows", "tested", "refuted", "suspect", "undefined", "vacuous", "unknown", "needs"),
    *("error", "conflict", "definition", "condition", "assumed", "not checked"),
)
_NOUNS = ("error", "conflict", "definition", "condition")


class VerdictCounts:
    """Counts `results` by verdict, and skipped ones by role, so that nothing unchecked goes unmentioned."""

    def __init__(self, results: Iterable[Result] = ()) -> None:
        self.counts = Counter(proved=0, tested=0, refuted=0)  # a key is shown even if its count is 0
        self.known_errata_count = 0
        self.rocq_counts: Counter[str] = Counter()
        for result in results:
            self.add(result)

    def add(self, result: Result) -> None:
        role = result.claim.role
        if result.claim.is_in_paper:
            self.counts.update(dict.fromkeys(("needs", "definition", "not checked"), 0))
        if result.verdict != "skipped":
            self.counts[result.verdict] += 1
        else:  # notes, titles and warnings are not claims, and COUNTED_KINDS omits them
            self.counts["not checked" if role in ("claim", "skipped") else role] += 1
        self.known_errata_count += result.standing == "known"
        if result.rocq:
            self.rocq_counts[result.rocq.status] += 1

    def __str__(self) -> str:
        parts = [
            format_count(self.counts[kind], kind) if kind in _NOUNS else f"{self.counts[kind]} {kind}"
            for kind in COUNTED_KINDS
            if kind in self.counts
        ]
        errata = format_count(self.known_errata_count, "known erratum", "known errata")
        text = ", ".join(parts) + (f" ({errata})" if self.known_errata_count else "")
        rocq_parts = [f"{count} {status}" for status, count in sorted(self.rocq_counts.items())]
        return f"{text}; Rocq: {', '.join(rocq_parts)}" if rocq_parts else text
