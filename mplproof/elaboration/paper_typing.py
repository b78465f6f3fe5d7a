"""Joint type inference for formulas of a paper. When shapes conflict, the least reliable types give way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import NamedTuple

from mplproof.core.caveats import Caveat, Provenance
from mplproof.core.expressions import Expr, Variable
from mplproof.core.operators import Operator
from mplproof.core.source import Location
from mplproof.core.traversal import substitute, walk
from mplproof.core.typecheck import TypeCheckError, get_type_variables, infer_type, make_array_type
from mplproof.core.types import FUNCTION, INTEGER, RANDOM, FunctionType, SequenceType, Type
from mplproof.elaboration import roles
from mplproof.elaboration.base import UNKNOWN_DIMENSION
from mplproof.elaboration.dimensions import ShapeError, find_location
from mplproof.elaboration.paper_shapes import PaperShapeResolver
from mplproof.elaboration.paper_symbols import SymbolCollector
from mplproof.elaboration.ranks import (
    MATRIX,
    SCALAR,
    SCALAR_LETTERS,
    VECTOR,
    Rank,
    RankInference,
    get_parameter_ranks,
    get_spelled_rank,
    get_type_rank,
    is_bold,
)
from mplproof.elaboration.symbol_table import Symbol, SymbolTable
from mplproof.syntax.errors import ReadError
from mplproof.syntax.tokens import Choose

type Groups = Sequence[Sequence[Expr]]  # the expressions of each formula

# What "random variable" and "function" declare, which may also be about vectors.
_TYPES_WITHOUT_RANK = (RANDOM, SequenceType(RANDOM), FUNCTION)
_ARRAY_OPERATORS = (Operator.TRANSPOSE, Operator.INNER, Operator.TRACE, Operator.DETERMINANT)
_MAX_OVERRIDDEN_NAMES = 4


class _Sources(IntEnum):
    """Where an attempt takes shapes from, besides the use of names in its own formulas."""

    ALL = auto()
    STATED = auto()
    NONE = auto()
    SCALARS_ONLY = auto()  # not even from their use


class ShapeMismatch(NamedTuple):
    """Operands of the types `left` and `right` do not fit. `provenance` is the least among their names."""

    message: str
    location: Location | None
    left: Type
    right: Type
    provenance: Provenance


@dataclass(slots=True)
class Typing:
    """`groups` has the typed expressions of each formula, or None for one that has an entry in `errors`."""

    groups: list[list[Expr] | None] = field(default_factory=list)
    errors: dict[int, ReadError] = field(default_factory=dict)
    mismatches: dict[int, ShapeMismatch] = field(default_factory=dict)
    symbols: dict[str, Symbol] = field(default_factory=dict)
    given: list[Expr] = field(default_factory=list)
    caveats: list[Caveat] = field(default_factory=list)
    ranks: dict[str, Rank] = field(default_factory=dict)
    provenances: dict[str, Provenance] = field(default_factory=dict)  # of `ranks`; absent for a default

    def record_mismatch(self, index: int, error: ReadError, provenances: Mapping[str, Provenance]) -> None:
        """Add `error`, of the formula at `index`, to `mismatches` if no convention could explain it."""
        if not isinstance(error, ShapeError) or not error.is_conclusive:
            return
        size_names = {*size.free_variables for shape in error.shapes for size in shape}
        unknowns = {name: UNKNOWN_DIMENSION for name in size_names if name[0] == "?"}
        types = [make_array_type(*[substitute(size, unknowns) for size in shape]) for shape in error.shapes]
        names = [name for name in error.expression.free_variables if name[0] != "?"]
        sources = [
            provenances.get(name, Provenance.DEFAULT)
            for name in names
            if name in provenances or name not in SCALAR_LETTERS
        ]
        mismatch = ShapeMismatch(
            error.message, error.location, types[0], types[-1], min(sources, default=Provenance.STATED)
        )
        self.mismatches.setdefault(index, mismatch)


def infer_types(groups: Groups, table: SymbolTable, integers: set[str], choose: Choose) -> Typing:
    """Type the untyped or typed expressions in `groups` jointly. The first group wins every conflict."""
    separator = roles.RoleSeparator([*group for group in groups], table)
    inference = _Inference([[*map(separator.rename, group)] for group in groups], table, integers, choose)
    typing = inference.attempt(_Sources.ALL)
    if 0 in typing.errors:
        typing = _relax_types(inference)
    for index, error in typing.errors.items():
        typing.record_mismatch(index, error, typing.provenances)
    for variable in separator.renamed[:1]:
        message = f"`{variable.text or variable.name}` stands both for a function or a set and for a value"
        typing.caveats.append(Caveat("function-as-value", message, variable.location))
    return typing


def _relax_types(inference: _Inference) -> Typing:
    """Return a typing that fits the first group, and gives up as few of the known types as possible."""
    stated = inference.attempt(_Sources.STATED)
    if (error := stated.errors.get(0)) is None:
        return stated
    for overrides in _list_overrides(stated, error):
        if 0 not in (typing := inference.attempt(_Sources.STATED, overrides)).errors:
            others = [caveat for caveat in typing.caveats if caveat.code != "guessed-shape"]
            typing.caveats = [
                *others,
                Caveat("guessed-shape", "its shapes are the first that were found to fit", error.location),
            ]
            return typing
    if 0 in (typing := inference.attempt(_Sources.NONE)).errors:
        typing = inference.attempt(_Sources.SCALARS_ONLY)
    if 0 in typing.errors:
        typing.errors[0] = error
    else:
        message = f"its types are not as declared or spelled ({error.message})"
        typing.caveats.append(Caveat("scalar-fallback", message, error.location))
    typing.record_mismatch(0, error, stated.provenances)
    return typing


def _list_overrides(typing: Typing, error: ReadError) -> list[dict[str, Rank]]:
    """Return each change of one inferred rank that may remove `error`. A transposed name stays an array."""
    if not isinstance(error, ShapeError):
        return []
    nodes = list(walk(error.expression))
    arrays = {*node.free_variables for node in nodes if node.operator in _ARRAY_OPERATORS}
    indices = {
        *index.free_variables for node in nodes if node.operator is Operator.ENTRY for index in node.args[1:]
    }
    stated = {name for name, provenance in typing.provenances.items() if provenance >= Provenance.STATED}
    variables = dict.fromkeys(
        [node.name for node in nodes if isinstance(node, Variable) and node.name[0] != "?"]
    )
    names = [name for name in variables if name not in stated and name not in indices]
    names.sort(key=lambda name: name.partition("_")[0] in SCALAR_LETTERS)

    def is_plausible(name: str, rank: Rank) -> bool:
        return name[0].isupper() if rank is MATRIX else rank is VECTOR or name not in arrays

    return [
        {name: rank}
        for rank in (VECTOR, MATRIX, SCALAR)
        for name in names[:_MAX_OVERRIDDEN_NAMES]
        if rank is not typing.ranks.get(name, SCALAR) and is_plausible(name, rank)
    ]


class _Inference:
    def __init__(self, groups: Groups, table: SymbolTable, integers: set[str], choose: Choose) -> None:
        self.groups, self.table, self.integers, self.choose = groups, table, integers, choose

    def attempt(self, sources: _Sources, overrides: Mapping[str, Rank] | None = None) -> Typing:
        """Type the groups with the shapes from `sources`, and with the ranks in `overrides`."""
        groups, symbols, typing = self.groups, self._select_symbols(sources), Typing()
        if sources is not _Sources.SCALARS_ONLY:
            typing = self._infer_ranks(groups, symbols, sources, overrides or {})
            known = self.table.usage.ranks if sources is _Sources.ALL else {}
            if resolved := roles.resolve_array_names(
                [*group for group in groups], typing.ranks, known, "I" in symbols
            ):
                groups = _regroup(resolved, groups)
                typing = self._infer_ranks(groups, symbols, sources, overrides or {})
        declared = {name: symbol.type for name, symbol in symbols.items()}
        resolver = PaperShapeResolver(declared, typing.ranks, self.choose, sources is _Sources.SCALARS_ONLY)
        for index, group in enumerate(groups):
            state = resolver.save_state()
            try:
                typing.groups.append([resolver.resolve(each).expression for each in group])
            except ReadError as error:
                resolver.restore_state(state)
                typing.groups.append(None)
                typing.errors[index] = error
                if index == 0 and sources is not _Sources.SCALARS_ONLY:
                    return typing
        self._complete(typing, resolver)
        return typing

    def _select_symbols(self, sources: _Sources) -> dict[str, Symbol]:
        """Return the declared symbols that `sources` include, among those that the groups may need."""
        formulas = [*group for group in self.groups]
        names = {*formula.free_variables for formula in formulas}
        names |= {*(name.rstrip("_"), name[:-1]) for name in names if name.endswith("_")}
        symbols = {}
        for symbol in filter(None, map(self.table.get, names)):
            declared = symbol.type
            if (
                isinstance(declared, FunctionType)
                and declared.parameters
                and _get_arity(formulas, symbol.name) != len(declared.parameters)
            ):
                symbol = symbol._replace(type=FunctionType(None, declared.result))
            is_stated = sources is _Sources.STATED and symbol.provenance >= Provenance.STATED
            if sources is _Sources.ALL or is_stated or declared in (INTEGER, *_TYPES_WITHOUT_RANK):
                symbols[symbol.name] = symbol
        return symbols

    def _infer_ranks(
        self, groups: Groups, symbols: Mapping[str, Symbol], sources: _Sources, overrides: Mapping[str, Rank]
    ) -> Typing:
        """Return a typing with only its `ranks` and their `provenances`."""
        formulas = [*group for group in groups]
        names = {*formula.free_variables for formula in formulas}
        hints = self.table.usage.ranks if sources <= _Sources.STATED else {}
        declared = {
            name: symbol.type for name, symbol in symbols.items() if symbol.type not in _TYPES_WITHOUT_RANK
        }
        ranks = {
            name: hints[name]
            for name in names & hints.keys()
            if sources is _Sources.ALL and hints[name] is not SCALAR
        }
        ranks |= {name: get_type_rank(each) for name, each in declared.items()} | get_parameter_ranks(
            declared
        )
        ranks |= {name: SCALAR for each in declared.values() for name in get_type_variables(each)}
        inference = RankInference({**ranks, **overrides}, set(), hints)
        if len(groups) > 1:
            inference.infer(groups[0])
        inference.infer(formulas)
        provenances = dict.fromkeys(inference.ranks, Provenance.INFERRED)
        provenances |= {name: symbols[name].provenance for name in declared}
        if sources <= _Sources.STATED:
            _assume_bold_arrays(inference, formulas)
        return Typing(ranks=inference.ranks, provenances=provenances)

    def _complete(self, typing: Typing, resolver: PaperShapeResolver) -> None:
        """Name the unknown dimensions of `typing`, give its variables their symbols, and check its
        formulas.
        """
        groups = [group or () for group in typing.groups]
        resolver.unify_index_ranges()
        formulas, _ = resolver.name_dimensions([*group for group in groups])
        collector = SymbolCollector(formulas, resolver, self.table, typing.provenances, self.integers)
        typing.symbols, typing.given = collector.get_symbols(), collector.list_implied_hypotheses()
        typing.caveats += collector.generate_caveats()
        environment = {name: symbol.type for name, symbol in typing.symbols.items()}
        has_integer_dimensions = all(environment[name] is INTEGER for name in collector.dimensions)
        for index, group in enumerate(_regroup(formulas, groups)):
            try:
                for formula in group:
                    infer_type(formula, environment)
                    if not has_integer_dimensions:
                        raise TypeCheckError("a dimension is not an integer", formula)
            except TypeCheckError as error:
                typing.errors[index] = ReadError(error.message, find_location(error.expression))
            typing.groups[index] = None if index in typing.errors else group
        if not has_integer_dimensions:
            typing.given = []


def _regroup(formulas: Sequence[Expr], groups: Groups) -> list[list[Expr]]:
    """Return `formulas` in groups of the same sizes as `groups`."""
    remaining = iter(formulas)
    return [[next(remaining) for _ in group] for group in groups]


def _get_arity(formulas: Sequence[Expr], name: str) -> int | None:
    calls = (node for formula in formulas for node in walk(formula) if node.operator is Operator.APPLY)
    return next((len(call.args) - 1 for call in calls if call.args[0] == Variable(name)), None)


def _assume_bold_arrays(inference: RankInference, formulas: Sequence[Expr]) -> None:
    """Make each bold name of unknown rank an array, unless it is a function or has two indices."""
    names = {*formula.free_variables for formula in formulas}
    for name in sorted(filter(is_bold, names)):
        if name not in inference.ranks and not name.endswith("__") and _get_arity(formulas, name) is None:
            inference.ranks[name] = get_spelled_rank(name)
            inference.propagate([*walk(formula) for formula in formulas])
