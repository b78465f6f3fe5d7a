"""The state that the readers of a paper's notation share."""

from collections.abc import Sequence
from typing import NamedTuple

from mplproof.core.caveats import Caveat
from mplproof.core.expressions import Expr
from mplproof.core.source import Location
from mplproof.core.types import Type
from mplproof.elaboration.elaborator import ExpressionElaborator
from mplproof.elaboration.names import get_letters
from mplproof.elaboration.occurrences import scan_tree
from mplproof.elaboration.opaque import make_opaque_term
from mplproof.elaboration.stream import Stream
from mplproof.elaboration.symbol_table import SymbolTable
from mplproof.syntax.errors import ReadError
from mplproof.syntax.notation import INDEX_LETTERS, PREFIX_OPERATORS
from mplproof.syntax.tokens import Choose
from mplproof.syntax.tree import Chain, Script, SyntaxTree, get_head_kind, walk_tree


class Density(NamedTuple):
    """A call such as `p(x, y | z)` of a density of the `family`, whose `indices` are its parameters."""

    family: str
    text: str  # a template for the name of the family
    indices: tuple[Expr, ...]
    targets: tuple[tuple[str, Expr], ...]  # the label of each random variable, and its value
    conditions: tuple[tuple[str, Expr], ...] = ()


class PaperState(ExpressionElaborator):
    """An elaborator of the formula `tree`, whose names are described by `table`."""

    is_paper = True

    def __init__(self, table: SymbolTable, tree: SyntaxTree, choose: Choose) -> None:
        super().__init__(choose, is_latex=True)
        self.table, self.tree = table, tree
        self.usage, self.local_usage = table.usage, scan_tree(tree)
        self.caveats: list[Caveat] = []
        self.averaged: list[Expr] = []  # the variables of the enclosing expectations that name them
        self.densities: dict[Expr, Density] = {}
        self.calls: dict[str, dict[Expr, None]] = {}  # the calls of each function, by its key in a `Usage`
        self.call_choices: dict[str, bool] = {}  # whether each ambiguous name is a function in this reading
        self.is_truncated = False  # whether a decimal ends in an ellipsis

    def get_type(self, name: str) -> Type | None:
        symbol = self.table.get(name)
        return symbol and symbol.type

    def is_declared(self, name: str) -> bool:
        return name in self.table.symbols or name in self.bound_names

    def is_free_index(self, name: str) -> bool:
        for side in self.tree.sides if isinstance(self.tree, Chain) else (self.tree,):
            nodes = [
                node
                for node in walk_tree(side)
                if isinstance(node, Script) and name in get_letters(node.script)
            ]
            if nodes and get_head_kind(nodes[0]) not in PREFIX_OPERATORS:
                return True
        return name in self.bound_names

    def add_caveat(self, code: str, message: str, location: Location | None) -> None:
        if all(caveat.code != code for caveat in self.caveats):
            self.caveats.append(Caveat(code, message, location))

    def is_index_letter(self, letter: str) -> bool:
        return letter in INDEX_LETTERS or letter in self.bound_names or letter in self.local_usage.bound

    def has_prime_transposes(self) -> bool:
        return self.usage.has_prime_transposes or self.local_usage.has_prime_transposes

    def take_opaque(self, stream: Stream, first_index: int, end: int) -> Expr:
        """Consume the factors of `stream` from `first_index` up to `end` as one uninterpreted term."""
        factors: list[SyntaxTree] = []
        for factor in stream.factors[first_index:end]:
            if not factors or factor.end > factors[-1].end:  # a sign includes the factors of its operand
                factors.append(factor)
        stream.seek(end)
        stream.suffixes, stream.end = [], factors[-1].end
        return self.make_opaque(factors)

    def make_opaque(self, trees: Sequence[SyntaxTree], error: ReadError | None = None) -> Expr:
        inner = {*scan_tree(tree).bound for tree in trees} - {*self.bound_names}
        term = make_opaque_term(trees, (INDEX_LETTERS | {*self.bound_names} | self.local_usage.bound) - inner)
        assert term.location is not None
        text = format_source(term.location)
        self.add_caveat("uninterpreted-term", f"`{text}` is read as an arbitrary value", term.location)
        self.needs_typing = True
        return term


def format_placeholders(first: int, count: int) -> str:
    """Return the part of a template that lists `count` arguments, from the one at position `first`."""
    return ", ".join(f"#{position}" for position in range(first, first + count))


def format_source(location: Location) -> str:
    """Return the source text at `location` on one line, shortened for a message."""
    text = " ".join(location.excerpt.text[slice(*location.span)].replace("&", "").split())
    return text if len(text) <= 60 else text[:57] + "..."
