"""One model of a checked claim, from which the terminal, Markdown, PDF and JSON are all made."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, NoReturn

from mplproof.core.claims import SKIP_ANNOTATION_CODE, Claim, Diagnostic
from mplproof.core.evidence import Line, Outcome, Point, Step, Verdict, make_contradiction
from mplproof.core.statements import Statement
lazy from mplproof.reporting.notebook import format_notebook_cell
lazy from mplproof.reporting.terminal.diagnostics import format_diagnostic
lazy from mplproof.syntax.printers.plain import format_plain

# What a verdict means for the run. `known` is a known erratum, and `stale` one that turns out to hold.
type Standing = Literal[
    "holds", "finding", "known", "stale", "warning", "undecided", "unchecked", "error", "conflict", "bug"
]
FINDINGS = ("refuted", "undefined", "vacuous")


class Opinion(NamedTuple):
    """What SymPy, mpmath or Z3 made of a verdict."""

    engine: Literal["sympy", "mpmath", "z3"]
    stance: Literal["agrees", "disagrees", "inconclusive", "not applicable"]
    work: str  # what it did, in a sentence with no timings
    point: Point | None = None  # where it disagrees


class RocqVerdict(NamedTuple):
    """What Rocq made of the export of a verdict. Only `coqc`, in the same run, gives `accepted`."""

    status: Literal["accepted", "rejected", "not exported", "not run"]
    file: str | None  # relative to the project's directory
    reason: str = ""  # why it is not accepted or, if it is, what the file leaves out


class Edit(NamedTuple):
    """A change to the user's own text, within one line."""

    file: str
    line: int
    column: int
    old: str
    new: str


class Repair(NamedTuple):
    statement: Statement
    verdict: Verdict
    origin: Literal["found", "supplied"]
    text: str  # the whole corrected statement, in the user's notation
    summary: str  # "turn `+` into `-`"
    edits: tuple[Edit, ...] = ()  # none if the text cannot be changed in place
    clear: bool = False  # proved, and well ahead of every other: `--fix` may apply it
    proof: Step | None = None  # if proved
    typo: bool = True  # False for a solved range or constant, or an edit that is an unlikely slip


@dataclass(frozen=True, repr=False)
class Result:
    """A checked claim. It has no truth value, so that `tested` cannot pass for `proved`."""

    claim: Claim
    verdict: Verdict
    statement: Statement | None = None  # the reading that `outcome` is about
    outcome: Outcome | None = None
    message: str = ""  # for error, unknown, needs, skipped and conflict: the cause
    seconds: float = 0.0
    opinions: tuple[Opinion, ...] = ()
    repairs: tuple[Repair, ...] = ()
    corrections: tuple[Result, ...] = ()  # of the supplied corrections
    outline: tuple[Line, ...] = ()
    readings: tuple[tuple[Statement, Outcome], ...] = ()  # each that was decided, if there are several
    advice: str = ""  # what the search for a repair concluded, if it found none
    bug: bool = False  # it is `unknown` because mplproof itself failed
    code: str = ""  # the stable name of the diagnostic, such as `unused-index`
    rocq: RocqVerdict | None = None  # of a decided claim, if Rocq was asked

    @property
    def proved(self) -> bool:
        return self.verdict == "proved"

    @property
    def counterexample(self) -> dict[str, str] | None:
        """The exact value of each variable, in plain text, at a point where the claim fails."""
        if self.verdict not in ("refuted", "undefined") or self.outcome is None:
            return None
        return {name: format_plain(value) for name, value in (self.outcome.point or {}).items()}

    @property
    def standing(self) -> Standing:
        if self.bug or (self.rocq and self.rocq.status == "rejected"):
            return "bug"
        known = self.claim.erratum is not None
        match self.verdict:
            case "error" | "conflict":
                return self.verdict
            case "skipped":
                return "warning" if self.claim.role == "lint" else "unchecked"
            case "suspect":
                return "warning"
            case "proved" | "follows":
                return "stale" if known else "holds"
            case verdict if verdict not in FINDINGS:
                return "undecided"
        if known:
            return "known"
        match self.outcome:
            case Outcome(verdict="undefined", extent="boundary", elsewhere=(_, Outcome(verdict="proved"))):
                return "warning"
        return "finding"

    @property
    def standings(self) -> set[Standing]:
        """Its own standing, and those of its supplied corrections."""
        return {self.standing}.union(*[correction.standings for correction in self.corrections])

    @property
    def suggested_edits(self) -> list[Diagnostic]:
        """The diagnostics of a `suspect` link that come with an edit."""
        diagnostics = self.claim.link.diagnostics if self.claim.link and self.verdict == "suspect" else ()
        return [diagnostic for diagnostic in diagnostics if diagnostic.summary]

    @property
    def is_unchecked_link(self) -> bool:
        """Whether it is an asserted link of a paper that was skipped without a `skip` annotation."""
        is_asserted = self.claim.is_in_paper and self.claim.role in ("claim", "skipped")
        return is_asserted and self.verdict == "skipped" and self.code != SKIP_ANNOTATION_CODE

    @property
    def exit_standings(self) -> set[Standing]:
        """The standings that decide the exit status: `--strict` counts an unchecked link as undecided."""
        return self.standings | {"undecided"} if self.is_unchecked_link else self.standings

    def __bool__(self) -> NoReturn:
        raise TypeError("a result is neither true nor false: use `.proved`, or compare `.verdict`")

    def __repr__(self) -> str:
        return f"<{self.verdict}: {' '.join((self.claim.excerpt.text or self.message).split())}>"

    def __str__(self) -> str:
        return format_diagnostic(self)

    def _repr_markdown_(self) -> str:
        return format_notebook_cell(self)


def theorem(statement: Statement, outcome: Outcome) -> tuple[Statement, Step] | None:
    """What an outcome proves, and how: the claim, the claim where it is defined, or `0 < 0` if vacuous."""
    if outcome.elsewhere:
        return theorem(*outcome.elsewhere)
    if outcome.proof is None or outcome.verdict not in ("proved", "vacuous"):
        return None
    if outcome.verdict == "vacuous":
        statement = make_contradiction(statement)
    return statement, outcome.proof


def exit_status(standings: Iterable[Standing], strict: bool = False) -> int:
    found = set(standings)
    if found & {"conflict", "bug"}:
        return 4
    if "error" in found:
        return 2
    if found & {"finding", "stale"}:
        return 1
    return 3 if strict and found & {"undecided", "warning"} else 0


def status_of(results: Iterable[Result], strict: bool = False) -> int:
    return exit_status([*result.exit_standings for result in results], strict)
