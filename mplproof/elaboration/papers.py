"""Formulas of a paper to typed expressions. Nothing here raises: what cannot be read has a caveat."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mplproof.core.caveats import Caveat, Provenance
from mplproof.core.expressions import Expr
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.core.typecheck import get_type_variables
from mplproof.core.types import (
    INTEGER,
    REAL,
    FunctionType,
    MatrixType,
    RandomType,
    SequenceType,
    Type,
    VectorType,
)
from mplproof.elaboration import distributions
from mplproof.elaboration.attributes import read_function_type
from mplproof.elaboration.base import UNKNOWN_DIMENSION
from mplproof.elaboration.names import is_name, take_name
from mplproof.elaboration.opaque import is_opaque
from mplproof.elaboration.paper_elaborator import PaperElaborator
from mplproof.elaboration.paper_names import IndexedName, resolve_indices
from mplproof.elaboration.paper_relations import read_formula
from mplproof.elaboration.paper_typing import ShapeMismatch, Typing, infer_types
from mplproof.elaboration.ranks import is_bold
from mplproof.elaboration.readings import ChoiceSequence
from mplproof.elaboration.sets import read_listed_set, read_set
from mplproof.elaboration.stream import Stream
from mplproof.elaboration.symbol_table import EMPTY_TABLE, Symbol, SymbolTable
from mplproof.syntax.errors import ReadError
from mplproof.syntax.tree import Chain, Group, Items, Product, SyntaxTree, split_items, strip_braces

MAX_PAPER_READINGS = 4


class Formula(NamedTuple):
    """What one tree says: a relation for a link, bounds for a membership, and nothing if it is unusable."""

    expressions: tuple[Expr, ...]
    caveats: tuple[Caveat, ...] = ()  # with the codes of `caveat_codes`
    mismatches: tuple[ShapeMismatch, ...] = ()


class Reading(NamedTuple):
    formulas: tuple[Formula, ...]
    symbols: Mapping[str, Symbol]  # every free variable, dimensions included
    given: tuple[Expr, ...]  # what the notation implies, such as `d >= 1` or `p(x) > 0`


def elaborate(trees: Sequence[SyntaxTree], table: SymbolTable) -> tuple[Reading, ...]:
    """Return the readings of `trees`, the likeliest first, each with one consistent naming and typing."""
    readings: list[Reading] = []
    choices = ChoiceSequence()
    for _ in range(2 * MAX_PAPER_READINGS):
        reading = _elaborate_once(trees, table, choices)
        if all(
            [each.expressions for each in reading.formulas] != [each.expressions for each in other.formulas]
            for other in readings
        ):
            readings.append(reading)
        if not choices.advance():
            return tuple(readings)
        if len(readings) == MAX_PAPER_READINGS:
            break
    caveat = Caveat(
        "ambiguous-reading", f"it can be read in more than {len(readings)} ways", trees[0].location
    )
    return tuple(
        [
            each._replace(
                formulas=tuple(
                    [formula._replace(caveats=(*formula.caveats, caveat)) for formula in each.formulas]
                )
            )
            for each in readings
        ]
    )


def _elaborate_once(trees: Sequence[SyntaxTree], table: SymbolTable, choices: ChoiceSequence) -> Reading:
    states = [PaperElaborator(table, tree, choices.choose) for tree in trees]
    groups = [read_formula(state, tree) for state, tree in zip(states, trees, strict=True)]
    implied = [[each] for each in dict.fromkeys([*state.given for state in states])]
    typing = infer_types([*groups, *implied], table, {*state.integers for state in states}, choices.choose)
    return _make_reading(typing, [state.caveats for state in states])


def retype(expressions: Sequence[Expr], table: SymbolTable) -> Reading:
    """Return `expressions`, which were elaborated separately, with one typing. Each is one formula of the
    result.
    """
    typing = infer_types([[expression] for expression in expressions], table, set(), lambda _: 0)
    return _make_reading(typing, [[] for _ in expressions])


def _make_reading(typing: Typing, caveats: Sequence[Sequence[Caveat]]) -> Reading:
    formulas = []
    for index, own_caveats in enumerate(caveats):
        group = typing.groups[index]
        mismatches = (typing.mismatches[index],) if index in typing.mismatches else ()
        if group is None:
            error = typing.errors[index]
            formulas.append(Formula((), (Caveat("ill-typed", error.message, error.location),), mismatches))
        else:
            shared = typing.caveats if group and index == 0 else ()
            formulas.append(Formula(tuple(group), (*own_caveats, *shared), mismatches))
    implied = [*(group or ()) for group in typing.groups[len(caveats) :]]
    return Reading(tuple(formulas), typing.symbols, (*typing.given, *implied))


def _read_subject(tree: SyntaxTree, table: SymbolTable) -> tuple[IndexedName, Group | None] | None:
    """Return the name that `tree` consists of, and the bracket after it, if any."""
    tree = strip_braces(tree)
    stream = Stream(tree)
    if not is_name(core := stream.take()):
        return None
    try:
        name = resolve_indices(
            PaperElaborator(table, tree, lambda _: 0), stream, take_name(stream, core, is_paper=True), core
        )
    except ReadError:
        return None
    group = stream.take_group("(")
    return None if stream.suffixes or stream.operator.kind != "end" else (name, group)


def get_name(tree: SyntaxTree, table: SymbolTable = EMPTY_TABLE) -> str | None:
    """Return the variable that `tree` is about if it is a name, an entry or a call, such as `\\hat w` or
    `f(x)`.

    Whether `x_1` is a variable or an entry of the family `x_` depends on the usage in `table`.
    """
    subject = _read_subject(tree, table)
    return subject and subject[0].name


def read_declaration(chain: Chain, table: SymbolTable) -> tuple[Symbol, ...]:
    """Return the symbols that `x, y \\in R^d`, `f: R^d \\to R`, `i = 1, \\dots, n` or `X \\sim P`
    declares.
    """
    try:
        declared = _read_declared_type(PaperElaborator(table, chain, lambda _: 0), chain)
    except ReadError:
        return ()
    if declared is None:
        return ()
    symbols: dict[str, Type] = {
        name: INTEGER for name in sorted(get_type_variables(declared)) if name != UNKNOWN_DIMENSION.name
    }
    subjects = split_items(split_items(chain.sides[0], "|")[0], ",")
    for name, group in filter(None, [_read_subject(item, table) for item in subjects]):
        if isinstance(declared, FunctionType):
            parameters = declared.parameters and (*[REAL] * len(name.indices), *declared.parameters)
            symbols[name.name] = FunctionType(parameters, declared.result)
        elif group is not None:
            symbols |= (
                {name.name: FunctionType(None, declared)}
                if isinstance(declared, (VectorType, MatrixType))
                else {}
            )
        elif not (name.indices and declared in (REAL, INTEGER)):
            symbols[name.name] = SequenceType(declared) if name.indices else declared
    return tuple([Symbol(name, each, Provenance.STATED, chain.location) for name, each in symbols.items()])


def _read_declared_type(state: PaperElaborator, chain: Chain) -> Type | None:
    kinds, last = [relation.kind for relation in chain.relations], chain.sides[-1]
    if kinds in ([":", "->"], [":", "mapsto"]):
        sets = [*(side.factors if isinstance(side, Product) else (side,)) for side in chain.sides[1:]]
        is_known = all(
            "bb" in each.text or each.text[0] in "[(" or each.text.startswith(r"\R") for each in sets
        )
        return (
            _erase_dimensions(read_function_type(state, chain.sides[1], last)[0])
            if is_known
            else FunctionType()
        )
    if kinds == ["~"]:
        family = distributions.read_family(state, last)
        if family is None:
            return None
        names = [name for parameter in family[1] for name in parameter.free_variables]
        is_vector = any(is_bold(name) or name in ("Sigma", "I") or name[0] == "?" for name in names) or any(
            node.operator is Operator.IDENTITY for parameter in family[1] for node in walk(parameter)
        )
        return RandomType(VectorType(UNKNOWN_DIMENSION) if is_vector else REAL)
    if kinds == ["="] and isinstance(last, Items):
        return (
            INTEGER
            if read_listed_set(state, split_items(last, ","), last.location).scalar_type is INTEGER
            else None
        )
    if kinds != ["in"]:
        return None
    description = read_set(state, last)
    return (
        None
        if description.domain is not None and not description.dimensions
        else _erase_dimensions(description.get_member_type())
    )


def _erase_dimensions(declared: Type) -> Type:
    """Return `declared` with each dimension that is not a sum of variables and integers as unknown."""
    if isinstance(declared, FunctionType):
        return FunctionType(
            tuple(map(_erase_dimensions, declared.parameters or ())), _erase_dimensions(declared.result)
        )
    if not isinstance(declared, (VectorType, MatrixType)):
        return declared
    sizes = [declared.size] if isinstance(declared, VectorType) else [declared.rows, declared.columns]
    simple_operators = (Operator.VARIABLE, Operator.NUMBER, Operator.ADD, Operator.NEG)
    return type(declared)(
        *[
            size
            if all(node.operator in simple_operators for node in walk(size))
            and not any(map(is_opaque, size.free_variables))
            else UNKNOWN_DIMENSION
            for size in sizes
        ]
    )
