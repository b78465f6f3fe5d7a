"""The symbols of a paper's typed formulas: which are integers or random, and what was guessed about them."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set

from mplproof.core.caveats import Caveat, Provenance
from mplproof.core.expressions import Expr, Variable, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.core.typecheck import get_type_variables
from mplproof.core.types import INTEGER, REAL, FunctionType, RandomType, SequenceType, SetType, Type
from mplproof.elaboration.linear import to_affine
from mplproof.elaboration.randomness import find_random_names
from mplproof.elaboration.ranks import SCALAR, SCALAR_LETTERS, get_type_rank
from mplproof.elaboration.scope import is_random
from mplproof.elaboration.sets import make_unknown_interval
from mplproof.elaboration.shape_table import SIZED_OPERATORS, ShapeTable
from mplproof.elaboration.symbol_table import Symbol, SymbolTable
from mplproof.syntax.names import count_indices


class SymbolCollector:
    """Completes the types that `shapes` gives the free variables of `formulas`, whose dimensions are named.

    `provenances` tells where the rank of each name comes from. `integers` are stated to be integers.
    """

    def __init__(
        self,
        formulas: Sequence[Expr],
        shapes: ShapeTable,
        table: SymbolTable,
        provenances: Mapping[str, Provenance],
        integers: Set[str],
    ) -> None:
        self.table, self.provenances = table, provenances
        self.nodes = [*walk(formula) for formula in formulas]
        self.types = {
            name: shapes.get_type(name) for formula in formulas for name in sorted(formula.free_variables)
        }
        self.dimensions = self._find_dimensions(set(shapes.dimensions.stems.values()))
        self.integers = self.dimensions | (self.types.keys() & (integers | self._find_indices()))
        self.types |= {name: INTEGER for name in sorted(self.integers) if self.types.get(name, REAL) is REAL}
        declared_random = {name for name, each in self.types.items() if is_random(each)}
        sets = {name for name, each in self.types.items() if isinstance(each, SetType)}
        self.random = find_random_names(formulas, declared_random, table.usage.random, sets | self.dimensions)

    def _find_dimensions(self, inferred_names: Set[str]) -> set[str]:
        sizes = {*node.free_variables for node in self.nodes if node.operator in SIZED_OPERATORS}
        in_types = {*get_type_variables(each) for each in self.types.values()}
        return in_types | (self.types.keys() & (sizes | inferred_names))

    def _find_indices(self) -> set[str]:
        """Return the variables of affine indices, limits of sums and exponents of matrices."""
        operands: list[Expr] = []
        for node in self.nodes:
            if node.operator in (Operator.ENTRY, Operator.MATRIX_POWER):
                operands += node.args[1:]
            elif node.operator in (Operator.SUM, Operator.PRODUCT, Operator.SERIES):
                operands += node.args[2:]
            elif node.operator is Operator.RANGE:
                operands += node.args
            elif node.operator is Operator.APPLY and isinstance(head := node.args[0], Variable):
                indices = node.args[1 : 1 + count_indices(head.name)]
                operands += [index for index in indices if index.free_variables <= SCALAR_LETTERS]
        return {*(to_affine(operand) or ()) for operand in operands}

    def get_symbols(self) -> dict[str, Symbol]:
        return {name: self._make_symbol(name, value_type) for name, value_type in self.types.items()}

    def _make_symbol(self, name: str, value_type: Type) -> Symbol:
        declared = self.table.get(name)
        if name in self.random:
            return Symbol(name, _make_random(value_type), self.random[name])
        if declared and declared.type == value_type:
            return declared
        default = Provenance.INFERRED if name in self.integers else Provenance.DEFAULT
        return Symbol(name, value_type, self.provenances.get(name, default), declared and declared.location)

    def list_implied_hypotheses(self) -> list[Expr]:
        """Return that each dimension is positive, and that each unknown interval is not empty."""
        intervals = [
            make_unknown_interval(name.removesuffix("_low")) for name in self.types if name.endswith("_low")
        ]
        return [
            *[make_relation(Variable(name), ">=", 1) for name in sorted(self.dimensions)],
            *[make_relation(each.args[0], "<", each.args[1]) for each in intervals if each in self.nodes],
        ]

    def generate_caveats(self) -> Iterator[Caveat]:
        """Yield one caveat for each kind of guess: randomness, a shape, or the members of a set."""
        messages: dict[str, str] = {}
        for name, value_type in self.types.items():
            if self.random.get(name) is Provenance.DEFAULT:
                messages.setdefault(
                    "guessed-random", f"nothing says whether `{self._get_text(name)}` is random"
                )
            if get_type_rank(value_type) is not SCALAR and not self.provenances.get(name):
                messages.setdefault(
                    "guessed-shape", f"only its spelling shows the shape of `{self._get_text(name)}`"
                )
            if isinstance(value_type, SetType) and not name.endswith("_domain"):
                messages.setdefault("unknown-set", f"`{self._get_text(name)}` is read as any finite set")
        return (Caveat(code, message) for code, message in messages.items())

    def _get_text(self, name: str) -> str:
        texts = (node.text for node in self.nodes if isinstance(node, Variable) and node.name == name)
        return re.sub("#[0-9]", "·", next(filter(None, texts), name))


def _make_random(declared: Type) -> Type:
    if isinstance(declared, SequenceType):
        return SequenceType(_make_random(declared.element))
    if isinstance(declared, FunctionType):
        return FunctionType(declared.parameters, _make_random(declared.result))
    return declared if isinstance(declared, (RandomType, SetType)) else RandomType(declared)
