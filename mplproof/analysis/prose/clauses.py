"""The formulas of a sentence, each with the words around it and its grammatical role."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from mplproof.analysis.prose.shapes import is_range
from mplproof.documents.model import Formula, Sentence
from mplproof.syntax.tree import Chain, SyntaxTree

type Words = tuple[str, ...]


class ClauseRole(Enum):
    MAIN = auto()  # in the main clause, or in a reason or a complement of it
    CONDITION = auto()  # after "if", "for", "suppose", "such that"
    DEFINITION = auto()  # after "let", "where", "define"


class Remark(Enum):
    """Why a formula that reads as a condition is only mentioned."""

    EXAMPLE = auto()  # "(e.g., x = 1)", "with equality at x = 1"
    SPECIAL_POINT = auto()  # "the minimum is attained at x = 1"


@dataclass(frozen=True, eq=False, slots=True)
class MathClause:
    """One chain of relations, or one expression, of a formula."""

    formula: Formula
    tree: SyntaxTree
    before: Words  # since the previous clause of the sentence
    after: Words  # up to the next one
    role: ClauseRole = ClauseRole.MAIN
    is_persistent: bool = False  # a condition or a definition that outlasts its paragraph
    is_universal: bool = False  # after "for all"
    is_existential: bool = False  # after "there exists", outside every condition
    is_reason: bool = False  # after "since" or "using"
    is_committed: bool = False  # the author asserts or assumes it, so that it may be a premise
    qualified_index: int | None = None  # the index of the assertion that this condition trails
    remark: Remark | None = None
    is_continued_after_words: bool = False  # its first side is from a display that words separate from it
    is_fragment: bool = False  # a side of it may continue in an adjacent formula

    @property
    def chain(self) -> Chain | None:
        return self.tree if isinstance(self.tree, Chain) else None

    @property
    def is_range(self) -> bool:
        return is_range(self.tree)

    @property
    def is_assertion(self) -> bool:
        return self.role is ClauseRole.MAIN and self.chain is not None

    @property
    def relation_kinds(self) -> Words:
        return tuple(relation.kind for relation in self.chain.relations) if self.chain else ()


@dataclass(frozen=True, eq=False, slots=True)
class Link:
    """One relation of a chain, with its two sides. `index` is its position in the chain."""

    sentence: Sentence
    clause: MathClause
    index: int
    tree: Chain

    @property
    def kind(self) -> str:
        return self.tree.relations[0].kind

    @property
    def file(self) -> str:
        return self.tree.excerpt.file

    @property
    def line(self) -> int:
        return self.tree.excerpt.locate(self.tree.relations[0].start)[0]


@dataclass(frozen=True, eq=False, slots=True)
class ParsedSentence:
    source: Sentence
    position: int  # its index in the document
    text: str  # its words, with `$` for each clause
    clauses: tuple[MathClause, ...]
    links: Mapping[MathClause, tuple[Link, ...]]

    @property
    def all_links(self) -> list[Link]:
        return [*links for links in self.links.values()]
