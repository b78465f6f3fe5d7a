"""A claim as a source file gives it: the statement, and all that the file says about it."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import PurePath
from typing import TYPE_CHECKING, Literal, NamedTuple

from mplproof.core.caveats import Caveat, Provenance
from mplproof.core.evidence import Hint
from mplproof.core.expressions import Expr
from mplproof.core.source import Excerpt, Location
from mplproof.core.statements import Statement
from mplproof.core.types import Type

if TYPE_CHECKING:
    from mplproof.core.results import Edit
    from mplproof.elaboration.reader import Context

# `lint` is a warning about the text, held in `problem`.
# The last four are in words: `excerpt` holds them, and there is nothing to decide.
type Role = Literal[
    "claim", "definition", "condition", "skipped", "lint", "assumed", "result", "note", "paper"
]
IN_WORDS: tuple[Role, ...] = ("assumed", "result", "note", "paper")
SKIP_ANNOTATION_CODE = "annotated-skip"


class Problem(NamedTuple):
    """Why something could not be read, and where."""

    message: str
    location: Location | None = None
    suggestion: str = ""
    code: str = ""


class AssumptionKind(StrEnum):
    HYPOTHESIS = "hypothesis"  # a condition, a declaration or a named property
    DEFINITION = "definition"  # a definition or an update rule
    ANNOTATION = "annotation"
    STEP = "step"  # an earlier asserted link, or the reason given for this one
    RESULT = "result"  # the conclusion of another theorem, or a named inequality


class Assumption(NamedTuple):
    """A premise of a link in a paper, with the source text that states it."""

    text: str
    file: str
    line: int
    formulas: tuple[Expr, ...] = ()  # the propositions that it contributes; none if it is always in use
    variable: str = ""  # if it gives the type or the meaning of a variable
    kind: AssumptionKind = AssumptionKind.HYPOTHESIS
    provenance: Provenance = Provenance.STATED
    variables: tuple[tuple[str, Type], ...] = ()  # the types of the free variables of `formulas`
    link_ids: tuple[str, ...] = ()  # for a step or a result: the ids of the claims that assert it
    is_proved: bool = False  # whether those claims are `proved`; set once their results are known
    is_substitutable: bool = False  # `formulas` is one equation whose right side may replace its left

    @property
    def is_established(self) -> bool:
        """Whether a link that rests on it can be `proved`, and not merely `follows`."""
        return self.is_proved or self.kind not in (AssumptionKind.STEP, AssumptionKind.RESULT)


class Diagnostic(NamedTuple):
    """Specific evidence of a typo, such as `unused-index`."""

    code: str
    message: str
    location: Location | None = None
    edits: tuple[Edit, ...] = ()  # the repair, if the text can be changed in place
    summary: str = ""  # the repair in words: "write `i` for `k`"


class LinkContext(NamedTuple):
    """What triage knows about a link of a paper, besides its statements and its assumptions."""

    is_annotated: bool = False  # an annotation says that no hypothesis is missing
    direction: str = ""  # of the rest of its chain: "<", ">", "=", or "" if that has none
    caveats: tuple[Caveat, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()  # from the lints: `suspect` unless the link holds
    candidates: tuple[Assumption, ...] = ()  # premises to try if the readings fail, the likeliest first
    is_supposed: bool = False  # it reads as a condition, and is tried in case it holds by itself
    is_in_chain: bool = False  # its chain has other links
    has_stated_base: bool = False  # the text or an annotation gives the base of `log`
    uses_earlier_definition: bool = False  # a definition from another sentence applies to it
    ranged: frozenset[str] = frozenset()  # variables with a stated range in its sentence or theorem
    quantified: frozenset[str] = frozenset()  # those of them for all of whose values it is asserted
    real: frozenset[str] = frozenset()  # variables that the text declares real, or puts in an interval
    binary: frozenset[str] = frozenset()  # variables with no range that take two values elsewhere
    silenced: frozenset[str] = frozenset()  # the codes that an annotation silences
    comment_format: str = "% mplproof: {}"


class Claim(NamedTuple):
    id: str
    file: str
    line: int
    excerpt: Excerpt  # the statement as written
    readings: tuple[Statement, ...] = ()  # one, or each way in which it can be read; none if `problem`
    problem: Problem | None = None
    hints: tuple[Hint, ...] = ()
    title: str = ""
    where: str = ""  # its place in the paper: "Lemma A.4, proof"
    note: str = ""
    erratum: str | None = None  # set if the fault is known: what is wrong, in words
    corrections: tuple[Claim, ...] = ()  # supplied, and checked like any claim
    uses: tuple[str, ...] = ()  # ids of the results that it depends on
    role: Role = "claim"
    assumed: tuple[Assumption, ...] = ()  # in a paper
    context: Context | None = None  # what `excerpt` was read in, so that a changed text can be read again
    lemma: bool = False  # a result in its own right, and not a step towards one
    premises: tuple[str, ...] = ()  # ids of the steps that it must follow from: `readings` is the implication
    section: str = ""
    fields: tuple[tuple[str, str], ...] = ()  # what only the report reads, such as `cite` and `covers`
    link: LinkContext | None = None  # in a paper

    @property
    def is_in_paper(self) -> bool:
        return self.link is not None

    @property
    def is_annotated(self) -> bool:
        """Whether it is a link of a paper whose hypotheses an annotation gives."""
        return self.link is not None and self.link.is_annotated

    @property
    def chain_direction(self) -> str:
        """The direction of the other links of its chain in a paper: "<", ">", "=" or ""."""
        return self.link.direction if self.link else ""

    def field(self, name: str) -> str:
        return " ".join(text for key, text in self.fields if key == name)

    def listed(self, name: str) -> list[str]:
        return [*listed(text) for key, text in self.fields if key == name]


def has_formulas(claims: Iterable[Claim]) -> bool:
    return any(claim.role not in IN_WORDS for claim in claims)


def listed(text: str) -> list[str]:
    """The items between commas."""
    return [item.strip() for item in text.split(",") if item.strip()]


def same_file(path: str, name: str) -> bool:
    """Whether a user means this file by `name`, which may be just the end of its path."""
    parts = PurePath(name).parts
    return PurePath(path).parts[-len(parts) :] == parts
