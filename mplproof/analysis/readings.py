"""Elaborates the formulas of one sentence under the declarations that are in force there."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from mplproof.analysis.bounds import collect_free_variables, convert_logarithms_to_base_ten
from mplproof.core.caveats import Caveat, Provenance
from mplproof.core.claims import Assumption, Diagnostic, Problem
from mplproof.core.expressions import Apply, Expr, Relation, Variable, make_relation, split_links
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.core.typecheck import TypeCheckError, get_type_variables, infer_type
from mplproof.core.types import REAL, FunctionType, ScalarType, Type, VectorType
from mplproof.elaboration.base import UNKNOWN_DIMENSION
from mplproof.elaboration.caveat_codes import AMBIGUOUS_CODES, SPECIALIZING_CODES, UNREAD_CODES
from mplproof.elaboration.papers import Reading, elaborate, get_name, read_declaration
from mplproof.elaboration.ranks import SCALAR
from mplproof.elaboration.symbol_table import Symbol, SymbolTable
from mplproof.syntax.clauses import make_link, split_chain
from mplproof.syntax.tokens import make_symbol
from mplproof.syntax.tree import Chain, Group, Items, SyntaxTree
lazy from mplproof.analysis.declarations import Declaration

_BASED_OPERATORS = (
    *(Operator.LOG, Operator.BINARY_ENTROPY, Operator.KL),
    *(Operator.ENTROPY, Operator.INFORMATION, Operator.RELATIVE_ENTROPY),
)


@dataclass(frozen=True, slots=True)
class Meaning:
    """One reading of a tree. `formulas` is empty, and `problem` says why, if it cannot be read."""

    formulas: tuple[Expr, ...] = ()
    types: Mapping[str, Type] = field(default_factory=dict)
    names: frozenset[str] = frozenset()
    implied: tuple[Expr, ...] = ()  # what the notation implies, such as `d >= 1` for a dimension
    is_complete: bool = True  # False if the tree says more than `formulas` do
    caveats: tuple[Caveat, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    problem: Problem | None = None

    @property
    def is_reliable(self) -> bool:
        """Whether `formulas` may be premises: they are neither a special case nor one of several meanings."""
        return all(caveat.code not in AMBIGUOUS_CODES | SPECIALIZING_CODES for caveat in self.caveats)


@dataclass(frozen=True, slots=True)
class FormulaReader:
    table: SymbolTable
    declarations: Mapping[str, Declaration]  # those behind the stated symbols of `table`
    log_base: str | None = None  # "2", "e" or "10"
    standard_functions: Mapping[str, Operator] = field(default_factory=dict)
    _links: dict[Chain, list[Meaning]] = field(default_factory=dict, init=False)

    def declare(self, symbols: Iterable[Symbol]) -> FormulaReader:
        symbols = list(symbols)
        declarations = {
            name: each for name, each in self.declarations.items() if all(name != s.name for s in symbols)
        }
        return replace(self, table=self.table.declare(*symbols), declarations=declarations)

    def get_name(self, tree: SyntaxTree) -> str | None:
        return get_name(tree, self.table)

    def read_link(self, link: Chain) -> list[Meaning]:
        """Return each reading of the two-sided chain `link`. The first has a `problem` if there is none."""
        if link not in self._links:
            self._links[link] = [self._convert(reading) for reading in elaborate([link], self.table)]
        meanings = self._links[link]
        readable = [
            each for each in meanings if len(each.formulas) == 1 and isinstance(each.formulas[0], Relation)
        ]
        if readable:
            return readable
        default = Caveat("inexact-relation", "it is not one exact comparison")
        caveat = next((each for each in meanings[0].caveats if each.code in UNREAD_CODES), default)
        return [
            replace(
                meanings[0], formulas=(), problem=Problem(caveat.message, caveat.location, code=caveat.code)
            )
        ]

    def read_condition(self, chains: Sequence[Chain]) -> Meaning:
        """Return the conjunction of `chains`. What has several readings is not read."""
        trees = [*(split_chain(chain) if chain.relations[0].kind != ":" else [chain]) for chain in chains]
        first, *others = elaborate(trees, self.table)
        meaning = self._convert(first)
        if others or not meaning.is_reliable:
            return replace(meaning, formulas=(), is_complete=False)
        is_declaration = all(read_declaration(chain, self.table) for chain in chains)
        is_read = all(caveat.code not in UNREAD_CODES for caveat in meaning.caveats)
        meaning = replace(meaning, is_complete=meaning.is_complete or (is_declaration and is_read))
        links = [link for formula in meaning.formulas for link in split_links(formula) if link.free_variables]
        return replace(meaning, formulas=tuple(links))

    def read_equation(self, left: SyntaxTree, right: SyntaxTree) -> Meaning:
        return self.read_condition([make_link(left, make_symbol("=", right.start), right)])

    def read_term(self, tree: SyntaxTree) -> Meaning:
        return self._convert(elaborate([tree], self.table)[0])

    def read_subject(self, tree: SyntaxTree) -> Meaning:
        """Return the meaning of the described symbol `tree`. The name of a function is that function."""
        name = self.get_name(tree) or ""
        symbol = self.table.get(name)
        is_declared = symbol is not None and isinstance(symbol.type, FunctionType)
        if not (is_declared or name in self.table.usage.functions) or name.endswith("_"):
            return self.read_term(tree)
        function_type = symbol.type if symbol and is_declared and symbol.type != FunctionType() else None
        if function_type is None:  # as a rule, the functions of a paper with vectors take a vector
            has_vectors = any(rank is not SCALAR for rank in self.table.usage.ranks.values())
            function_type = FunctionType((VectorType(UNKNOWN_DIMENSION) if has_vectors else REAL,))
        types = {name: function_type, **dict.fromkeys(get_type_variables(function_type), ScalarType.INTEGER)}
        return Meaning((Variable(name, text=tree.text),), types, frozenset([name]))

    def read_interval(self, variable: Variable, interval: SyntaxTree) -> Meaning:
        """Return the bounds that put `variable` in `interval`, a pair in round or square brackets."""
        assert isinstance(interval, Group)
        assert isinstance(interval.content, Items)
        ends = [self.read_term(end) for end in interval.content.items]
        if len(ends) != 2 or not all(end.formulas for end in ends):
            return Meaning(names=variable.free_variables, is_complete=False)
        bounds = [
            make_relation(ends[0].formulas[0], "<=" if interval.opener.kind == "[" else "<", variable),
            make_relation(variable, "<=" if interval.closer.kind == "]" else "<", ends[1].formulas[0]),
        ]
        finite = tuple(
            each for each in bounds if all(node.operator is not Operator.INFINITY for node in walk(each))
        )
        types = {variable.name: ScalarType.REAL, **ends[0].types, **ends[1].types}
        return Meaning(finite, types, frozenset(types))

    def is_scalar(self, term: Meaning) -> bool:
        try:
            return isinstance(infer_type(term.formulas[0], term.types), ScalarType)
        except TypeCheckError:
            return False

    def list_declarations(self, names: Iterable[str], listed: Sequence[Assumption]) -> list[Assumption]:
        """Return the declarations that give `names` a type other than real, and are not `listed`."""
        declarations = [self.declarations[name] for name in sorted(names) if name in self.declarations]
        texts = {assumption.text for assumption in listed}
        return list(
            {
                each.text: Assumption(each.text, each.file, each.line, variable=each.name)
                for each in declarations
                if each.type not in (None, ScalarType.REAL) and each.text not in texts
            }.values()
        )

    def _apply_standard_functions(self, expression: Expr) -> Expr:
        """Replace each call of a name that the document says is the binary entropy or divergence."""
        args = [self._apply_standard_functions(arg) for arg in expression.args]
        name = get_head_name(expression) if expression.operator is Operator.APPLY else None
        operator = self.standard_functions.get(re.sub(r"_+given\d$", "", name or ""))
        is_numeric = all(each[0].islower() for each in collect_free_variables(args[1:]))
        if operator and operator.accepts_arity(len(args) - 1) and is_numeric:
            return Apply(operator, tuple(args[1:]), expression.location)
        return expression.with_args(*args)

    def _convert(self, reading: Reading) -> Meaning:
        formulas = [*formula.expressions for formula in reading.formulas]
        if self.standard_functions:
            formulas = list(map(self._apply_standard_functions, formulas))
        if self.log_base == "10":
            formulas = list(map(convert_logarithms_to_base_ten, formulas))
        mismatches = [*formula.mismatches for formula in reading.formulas]
        return Meaning(
            tuple(formulas),
            {name: symbol.type for name, symbol in reading.symbols.items()},
            collect_free_variables(formulas) or frozenset(reading.symbols),
            tuple(reading.given),
            all(formula.expressions for formula in reading.formulas),
            tuple(*formula.caveats for formula in reading.formulas),
            tuple(
                Diagnostic("shape-mismatch", mismatch.message, mismatch.location)
                for mismatch in mismatches
                if mismatch.provenance >= Provenance.STATED
            ),
        )


def format_tree(tree: SyntaxTree) -> str:
    return " ".join(tree.text.replace("&", "").split())


def get_head_name(term: Expr) -> str | None:
    """Return the name of `term` if it is a variable, an entry of one, or a call of one."""
    while term.operator in (Operator.ENTRY, Operator.APPLY):
        term = term.args[0]
    return term.name if isinstance(term, Variable) else None


def depends_on_base(expression: Expr) -> bool:
    return any(node.operator in _BASED_OPERATORS for node in walk(expression))
