"""A statement of the text that later links may use, with what determines its scope."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from mplproof.core.caveats import Caveat, Provenance
from mplproof.core.claims import Assumption, AssumptionKind
from mplproof.core.expressions import Expr
from mplproof.core.types import Type
from mplproof.documents.model import Block, Sentence


class Extent(Enum):
    SENTENCE = auto()
    PARAGRAPH = auto()
    BLOCK = auto()  # to the end of its theorem and proof; in running text, to the end of the document


@dataclass(frozen=True, eq=False, slots=True)
class Hypothesis:
    kind: AssumptionKind
    text: str
    file: str
    line: int
    sentence: Sentence
    names: frozenset[str]  # the variables that it mentions
    formulas: tuple[Expr, ...] = ()  # single links
    types: Mapping[str, Type] = field(default_factory=dict)
    is_complete: bool = True  # False if the text says more than `formulas` do
    subjects: frozenset[str] = frozenset()  # the variables that it locates or defines: x in `-a < x < a`
    ranged: frozenset[str] = frozenset()  # the variables to which it gives a type or a numeric bound
    real: frozenset[str] = frozenset()  # those of them that it declares real, or puts in an interval
    defined: Expr | None = None  # the left side, if it is a definition
    parameters: frozenset[str] = frozenset()  # the variables for all of whose values it is stated
    conditions: tuple[Expr, ...] = ()  # what the values of `parameters` must satisfy
    extent: Extent = Extent.BLOCK
    is_universal: bool = False  # "for all x > 0"
    is_introduction: bool = False  # it uses the names of `subjects` afresh, as "let x > 0" does
    is_standing: bool = False  # it is said to hold throughout, or is a named assumption
    is_supposed: bool = False  # after "if" or "suppose"
    is_case: bool = False  # it opens one case of several
    dependencies: tuple[Hypothesis, ...] = ()  # the conditions and definitions under which it was stated
    link_ids: tuple[str, ...] = ()
    caveats: tuple[Caveat, ...] = ()

    @property
    def block(self) -> Block:
        return self.sentence.block

    @property
    def is_asserted(self) -> bool:
        return self.kind in (AssumptionKind.STEP, AssumptionKind.RESULT)

    @property
    def is_annotation(self) -> bool:
        return self.kind is AssumptionKind.ANNOTATION

    def is_near(self, sentence: Sentence) -> bool:
        return self.is_annotation or is_near(self.sentence, sentence)

    def make_assumption(self, sentence: Sentence) -> Assumption:
        """Return this hypothesis as a premise of a link in `sentence`."""
        provenance = Provenance.STATED if self.is_near(sentence) or self.is_standing else Provenance.INFERRED
        return Assumption(
            self.text,
            self.file,
            self.line,
            self.formulas,
            kind=self.kind,
            provenance=Provenance.ANNOTATED if self.is_annotation else provenance,
            variables=tuple(self.types.items()),
            link_ids=self.link_ids,
        )


def is_near(earlier: Sentence, later: Sentence) -> bool:
    """Return whether two sentences are in one proof and its theorem, or in adjacent paragraphs of text."""
    if "section" in (earlier.block.kind, later.block.kind) and earlier.block is not later.block.proves:
        return earlier.block is later.block and later.paragraph - earlier.paragraph < 2
    return earlier.block in (later.block, later.block.proves, later.block.parent)


def is_enclosing(block: Block, sentence: Sentence) -> bool:
    """Return whether what `block` states reaches `sentence`."""
    is_global = block.kind == "section" and block.proves is None
    if is_global or (block.kind == "definition" and block.parent and is_enclosing(block.parent, sentence)):
        return True
    enclosing: Block | None = sentence.block
    while enclosing and block not in (enclosing, enclosing.proves):
        enclosing = enclosing.parent
    return enclosing is not None


def get_passage(sentence: Sentence) -> Block | int:
    """Return the proof or theorem of `sentence`, or else the number of its paragraph."""
    return sentence.paragraph if sentence.block.kind == "section" else sentence.block
