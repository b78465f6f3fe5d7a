"""The chains of a document, read without types, and their steps."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from mplproof.analysis.lints.occurrences import has_operator
from mplproof.analysis.lints.untyped.lookups import split_lookup
from mplproof.analysis.lints.untyped.reader import ALTERNATIVE_READINGS, Reading, UntypedReader
from mplproof.analysis.lints.untyped.symbols import SymbolUsage
from mplproof.core.expressions import Expr, Number, Relation
from mplproof.core.operators import Operator
from mplproof.core.source import Location
from mplproof.documents.model import Formula, Sentence
from mplproof.syntax.clauses import Clause, parse_formula
from mplproof.syntax.notation import make_word_set
from mplproof.syntax.tree import Atom, Chain, Empty, SyntaxTree

NEIGHBOUR_COUNT = 8
MAX_SIDES = 60
MAX_CLAUSE_LENGTH = 12_000  # characters

_CONDITION_WORDS = make_word_set(
    "if let suppose assume assuming when whenever where set setting sets denote denoting define defined "
    "such satisfy satisfies satisfying solve solving consider given unless whether choose choosing take "
    "taking require requires until constraint constraints condition"
)
_KEYWORDS = _CONDITION_WORDS | make_word_set(
    "then thus hence therefore so have has get gets gives give obtain yields yield implies follows become "
    "becomes find see note notice write written rewrite rewritten"
)
_OTHER_ALGEBRA_WORDS = make_word_set(
    "modulo mod xor boolean contradiction contradicts absurd false wrong incorrect fallacy mistake "
    "characteristic tropical semiring cardinal ordinal quaternion quaternions cross anticommute"
)
_MODULUS = re.compile(r"mod(ulo)?(?![a-z])")


@dataclass(eq=False)
class ReadChain:
    """A clause of a formula. A lone expression has one side and no comparator."""

    number: int  # its rank among the chains of the document
    sentence: Sentence
    formula: Formula
    clause: Clause
    trees: tuple[SyntaxTree, ...]  # a chain that starts with a comparator borrows its first side
    sides: tuple[Expr, ...]
    usage: SymbolUsage
    sentence_chains: Sequence[ReadChain]  # all those of `sentence`
    earlier_chains: Sequence[ReadChain]  # the last `NEIGHBOUR_COUNT` before it

    @property
    def is_continuation(self) -> bool:
        """Whether the first side is the last side of the previous chain."""
        return isinstance(self.clause.tree, Chain) and self.trees[0] is not self.clause.tree.sides[0]

    @cached_property
    def steps(self) -> list[Step]:
        tree = self.clause.tree
        return [
            Step(self, position, token.kind, Location(tree.excerpt, token.span, token.span, (token.span,)))
            for position, token in enumerate(tree.relations if isinstance(tree, Chain) else ())
        ]

    @cached_property
    def preceding_words(self) -> list[str]:
        """The words of the sentence before the formula."""
        parts = self.sentence.parts
        return [part for part in parts[: parts.index(self.formula)] if isinstance(part, str)]

    @cached_property
    def is_condition(self) -> bool:
        """Whether the last keyword before it introduces an assumption, a definition or a problem."""
        words = (
            " ".join([*self.preceding_words, self.clause.words.lower()]).replace("given by", "gives").split()
        )
        keyword = next((word for word in reversed(words) if word in _KEYWORDS), "")
        if self.clause.connective == "implies":
            return False
        return keyword in _CONDITION_WORDS or self.clause.connective in ("for", "iff", "exists")

    @cached_property
    def has_other_algebra(self) -> bool:
        """Whether its sentence says that its arithmetic is not that of the reals, or that it is false."""
        words = self.sentence.words.split()
        is_modular = any(_MODULUS.search(formula.excerpt.text) for formula in self.sentence.formulas)
        text = self.clause.tree.text
        has_second_product = " * " in text and r"\cdot" in text
        return is_modular or has_second_product or not _OTHER_ALGEBRA_WORDS.isdisjoint(words)


@dataclass(eq=False)
class Step:
    """The link of `chain` between its sides at `position` and `position + 1`."""

    chain: ReadChain
    position: int
    comparator: str
    location: Location
    previous: Step | None = None  # an earlier equation with the same left side: its right side replaces that

    @cached_property
    def link(self) -> Relation:
        left = self.previous.link.args[1] if self.previous else self.chain.sides[self.position]
        return Relation((left, self.chain.sides[self.position + 1]), (self.comparator,), self.location)

    @property
    def is_first(self) -> bool:
        return self.position == 0 and not self.chain.is_continuation

    @property
    def is_condition(self) -> bool:
        """Whether it is the first step of a chain that the text assumes, defines or solves."""
        is_set_to_zero = len(self.chain.steps) > 1 and self.chain.sides[-1] == Number(0)
        return self.is_first and self.chain.is_condition and not is_set_to_zero

    @property
    def is_definition_like(self) -> bool:
        """Whether it starts its chain with a name whose indices and arguments could be parameters."""
        left = self.link.args[0]
        has_compound_operand = has_operator(left, Operator.MUL, Operator.DIV, Operator.POW)
        return self.is_first and split_lookup(left) is not None and not has_compound_operand

    @property
    def is_solution_like(self) -> bool:
        """Whether it gives a first value for a name: it can only be checked against an equation for it."""
        return self.is_definition_like and self.previous is None

    def continue_from(self, previous: Step) -> Step:
        return Step(self.chain, self.position, self.comparator, self.location, previous)

    @property
    def line(self) -> int:
        return self.location.excerpt.locate(self.location.span[0])[0]

    def list_readings(self) -> list[Relation]:
        """Return `link`, and what it is under each other choice for ambiguous notation."""
        source, position = (
            (self.previous.chain, self.previous.position + 1)
            if self.previous
            else (self.chain, self.position)
        )
        trees = source.trees[position], self.chain.trees[self.position + 1]
        readers = [UntypedReader(self.chain.usage, reading) for reading in ALTERNATIVE_READINGS]
        return list(
            dict.fromkeys([self.link, *[self.link.with_args(*map(each.read, trees)) for each in readers]])
        )


def read_chains(sentences: Sequence[Sentence]) -> list[ReadChain]:
    """Return the clauses of all formulas in `sentences`, except those that are a single token."""
    clauses = list(_generate_clauses(sentences))
    usage = SymbolUsage(clause.tree for _, _, clause in clauses)
    reader = UntypedReader(usage, Reading())
    chains: list[ReadChain] = []
    chains_by_sentence: defaultdict[Sentence, list[ReadChain]] = defaultdict(list)
    for sentence, formula, clause in clauses:
        trees = clause.tree.sides if isinstance(clause.tree, Chain) else (clause.tree,)
        if isinstance(trees[0], Empty) and chains and chains[-1].formula.display and formula.display:
            trees = (chains[-1].trees[-1], *trees[1:])
        sides = tuple(map(reader.read, trees))
        siblings = chains_by_sentence[sentence]
        earlier = chains[-NEIGHBOUR_COUNT:]
        chains.append(
            ReadChain(len(chains), sentence, formula, clause, trees, sides, usage, siblings, earlier)
        )
        siblings.append(chains[-1])
    return chains


def _generate_clauses(sentences: Sequence[Sentence]) -> Iterator[tuple[Sentence, Formula, Clause]]:
    for sentence in sentences:
        if sentence.container not in ("drawing", "bibliography"):
            for formula in sentence.formulas:
                for clause in parse_formula(formula.excerpt):
                    if not isinstance(clause.tree, (Atom, Empty)) and _is_within_limits(clause.tree):
                        yield sentence, formula, clause


def _is_within_limits(tree: SyntaxTree) -> bool:
    side_count = len(tree.sides) if isinstance(tree, Chain) else 1
    return side_count <= MAX_SIDES and tree.end - tree.start <= MAX_CLAUSE_LENGTH
