"""One typing for a link and its premises, each of which was elaborated by itself."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mplproof.core.caveats import Provenance
from mplproof.core.expressions import Expr, Variable
from mplproof.core.operators import Operator
from mplproof.core.types import (
    INTEGER,
    FunctionType,
    MatrixType,
    RandomType,
    ScalarType,
    SequenceType,
    SetType,
    Type,
    VectorType,
)
from mplproof.elaboration.base import UNKNOWN_DIMENSION
from mplproof.elaboration.caveat_codes import SPECIALIZING_CODES
from mplproof.elaboration.papers import retype
from mplproof.elaboration.symbol_table import Symbol, SymbolTable

_SIZED_OPERATORS = (Operator.IDENTITY, Operator.ZEROS, Operator.ONES, Operator.REALS)
_GENERATED_DIMENSION_PREFIXES = ("dim_", "rows_", "cols_", "?")


class JointTyping(NamedTuple):
    formulas: Mapping[Expr, Expr]  # each input that fits, as retyped
    types: Mapping[str, Type]
    implied: tuple[Expr, ...]


def erase_type(declared: Type) -> Type:
    """Return `declared` with one unknown for every dimension, and without randomness."""
    match declared:
        case VectorType():
            return VectorType(UNKNOWN_DIMENSION)
        case MatrixType():
            return MatrixType(UNKNOWN_DIMENSION, UNKNOWN_DIMENSION)
        case RandomType(element):
            return erase_type(element)
        case SequenceType(element) | SetType(element):
            return type(declared)(erase_type(element))
        case FunctionType(parameters, result):
            return FunctionType(parameters and tuple(map(erase_type, parameters)), erase_type(result))
    return declared


def erase_types(types: Mapping[str, Type]) -> dict[str, Type]:
    """Return the types under which formulas are matched, whatever names their dimensions were given."""
    return {UNKNOWN_DIMENSION.name: INTEGER} | {name: erase_type(each) for name, each in types.items()}


def erase_sizes(expression: Expr, is_generated_only: bool = False) -> Expr:
    """Replace the sizes of identity matrices and the like by the unknown dimension."""
    if expression.operator not in _SIZED_OPERATORS:
        return expression.with_args(*[erase_sizes(arg, is_generated_only) for arg in expression.args])
    sizes = [
        UNKNOWN_DIMENSION if _is_generated(size) or not is_generated_only else size
        for size in expression.args
    ]
    return expression.with_args(*sizes)


def _is_generated(size: Expr) -> bool:
    return isinstance(size, Variable) and size.name.startswith(_GENERATED_DIMENSION_PREFIXES)


def type_jointly(
    formulas: Sequence[Expr], types: Mapping[str, Type], table: SymbolTable
) -> JointTyping | None:
    """Return one typing of `formulas`, in which the first prevails, or None if that one has no exact typing.

    `types` are those of the separate elaborations. They apply to the names that `table` does not declare.
    """
    if all(isinstance(each, ScalarType) for each in types.values()):
        return JointTyping({formula: formula for formula in reversed(formulas)}, types, ())
    symbols = [
        Symbol(name, _keep_randomness(each), Provenance.INFERRED)
        for name, each in types.items()
        if table.get(name) is None
        and not name.startswith(_GENERATED_DIMENSION_PREFIXES)
        and not _is_deterministic_function(each)
    ]
    reading = retype(
        [erase_sizes(formula, is_generated_only=True) for formula in formulas], table.declare(*symbols)
    )
    first = reading.formulas[0]
    if not first.expressions or any(caveat.code in SPECIALIZING_CODES for caveat in first.caveats):
        return None
    # Of equal formulas the first must prevail, since the locations of the link are not those of a premise.
    pairs = reversed(list(zip(formulas, reading.formulas, strict=True)))
    typed = {old: new.expressions[0] for old, new in pairs if new.expressions}
    return JointTyping(typed, {name: symbol.type for name, symbol in reading.symbols.items()}, reading.given)


def _is_deterministic_function(declared: Type) -> bool:
    return isinstance(declared, FunctionType) and not isinstance(declared.result, RandomType)


def _keep_randomness(declared: Type) -> Type:
    match declared:
        case RandomType(element) | SequenceType(element):
            return type(declared)(_keep_randomness(element))
        case FunctionType(_, result):
            return FunctionType(None, _keep_randomness(result))
    return erase_type(declared)
