"""The values that expressions take in a model, and the validation of a model against its types.

A model is a `Point`, with a closed expression for each variable:

- a number, a `vector` or `matrix` literal, a `set`, or a `lambda`;
- for a random variable, the `list` of its values at the outcomes, whose probabilities are the `list` `Pr`;
- for a sequence, a function or a distribution, a `table` of some entries. Each row is three lists: the
  arguments, the conditions of q(A | B), and the one value. A vector is a `table` if it has extra entries.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from mplproof.core.evidence import Point
from mplproof.core.expressions import Binder, Expr, Number
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.typecheck import get_shape, get_type_variables
from mplproof.core.types import (
    INTEGER,
    REAL,
    DistributionType,
    FunctionType,
    RandomType,
    SequenceType,
    SetType,
    Type,
    VectorType,
)
from mplproof.kernel.errors import KernelError
from mplproof.kernel.instantiation.arrays import Array, get_array_shape, get_entries, get_scalar, stack_rows
from mplproof.kernel.typecheck import convert_to_nats
lazy from mplproof.kernel.calculus.integer_ranges import is_finite_at_all_integers
lazy from mplproof.kernel.instantiation.expansion import Expander

PROBABILITIES_KEY = "Pr"

type TableKey = tuple[tuple[Fraction, ...], tuple[Fraction, ...]]  # arguments and conditions
type Value = Array | Table | Closure | RandomValue | FiniteSet


class Scope(NamedTuple):
    """The values of bound variables, the current outcome, and the entry that a bare table name stands for."""

    bindings: Mapping[str, Value]
    outcome: int = 0
    table_key: TableKey | None = None

    def bind(self, name: str, value: Value) -> Scope:
        return Scope({**self.bindings, name: value}, self.outcome, self.table_key)

    def at_outcome(self, outcome: int) -> Scope:
        return Scope(self.bindings, outcome, self.table_key)


EMPTY_SCOPE = Scope({})


@dataclass(frozen=True, eq=False)
class Table:
    """Some entries of the variable `name`. If it is a vector, `vector` has entries 1 to its size."""

    name: str
    entries: dict[TableKey, Value] = field(default_factory=dict)
    vector: Array | None = None


@dataclass(frozen=True, eq=False)
class Closure:
    function: Binder
    scope: Scope


@dataclass(frozen=True)
class RandomValue:
    by_outcome: tuple[Value, ...]


@dataclass(frozen=True)
class FiniteSet:
    elements: tuple[Array, ...]


def make_index_key(*indices: int | Fraction) -> TableKey:
    return tuple(map(Fraction, indices)), ()


def read_probabilities(point: Point) -> tuple[Fraction, ...]:
    if PROBABILITIES_KEY not in point:
        return (Fraction(1),)
    probabilities = _read_rationals(point[PROBABILITIES_KEY])
    if sum(probabilities) != 1 or min(probabilities) <= 0:
        raise KernelError("the probabilities of the outcomes must be positive and add up to 1")
    return probabilities


def read_variables(statement: Statement, point: Point, expander: Expander) -> None:
    """Give `expander` the value of each variable, or raise `KernelError` if one is not of its type."""
    types = dict(statement.variables)
    if types.keys() != point.keys() - {PROBABILITIES_KEY} or any(v.free_variables for v in point.values()):
        raise KernelError("a model gives each variable of the statement a value with no variables in it")
    for name in sorted(types, key=lambda name: bool(get_type_variables(types[name]))):  # dimensions first
        expander.variables[name] = read_value(name, point[name], types[name], expander)


def read_value(name: str, literal: Expr, value_type: Type, expander: Expander) -> Value:
    match value_type:
        case RandomType(element):
            if literal.operator is not Operator.LIST or len(literal.args) != len(expander.probabilities):
                raise KernelError(f"{name} needs a list with one value for each outcome")
            return RandomValue(tuple([read_value(name, each, element, expander) for each in literal.args]))
        case SetType(element) if literal.operator is Operator.FINITE_SET and literal.args:
            elements = [_read_array(name, each, element, expander) for each in literal.args]
            return FiniteSet(expander.remove_duplicates(elements))
        case FunctionType() if literal.operator is Operator.LAMBDA:
            return _read_closure(name, literal, value_type, expander)
        case SequenceType(element) if literal.operator is Operator.LAMBDA:
            return _read_closure(name, literal, FunctionType((INTEGER,), element), expander)
        case SequenceType(element) | FunctionType(_, element):
            return _read_table(name, literal, element, expander)
        case DistributionType():
            return _read_distribution(name, literal, expander)
        case VectorType(size) if literal.operator is Operator.TABLE:
            table = _read_table(name, literal, REAL, expander)
            indices = range(1, expander.expand_integer(size, EMPTY_SCOPE) + 1)
            entries = [expander.look_up(table, make_index_key(index)) for index in indices]
            return Table(name, table.entries, stack_rows([expander.to_array(each) for each in entries]))
    return _read_array(name, literal, value_type, expander)


def _read_array(name: str, literal: Expr, value_type: Type, expander: Expander) -> Array:
    shape = get_shape(value_type)
    array = expander.expand_array(literal, EMPTY_SCOPE)
    if shape is None or get_array_shape(array) != tuple(expander.expand_integer(size) for size in shape):
        raise KernelError(f"the value of {name} does not have its declared shape")
    for row in array:
        for entry in row:
            if not expander.is_finite(entry):
                raise KernelError(f"the value of {name} is not finite")
    if value_type is INTEGER and expander.to_rational(get_scalar(array)).denominator != 1:
        raise KernelError(f"the value of {name} is not an integer")
    return array


def _read_closure(name: str, literal: Expr, function_type: FunctionType, expander: Expander) -> Closure:
    """A function must be total, so its formula is expanded at symbolic arguments and checked."""
    assert isinstance(literal, Binder)
    closure = Closure(literal, EMPTY_SCOPE)
    result: Value = closure
    parameters = function_type.parameters
    index = 0
    while isinstance(result, Closure) and (parameters is None or index < len(parameters)):
        argument = expander.make_symbolic_array(name, REAL if parameters is None else parameters[index])
        result = expander.apply_function(result, [argument])
        index += 1
    array, shape = expander.to_array(result), get_shape(function_type.result)
    is_complete = parameters is None or index == len(parameters)
    if not is_complete or shape is None or function_type.result is INTEGER:
        raise KernelError(f"the formula for {name} does not have its declared type")
    if get_array_shape(array) != tuple(expander.expand_integer(size) for size in shape):
        raise KernelError(f"the formula for {name} does not have its declared shape")
    if parameters != (INTEGER,) or not all(
        _is_total_sequence(entry, expander) for entry in get_entries(array)
    ):
        expander.require_total(array)
    return closure


def _is_total_sequence(entry: Expr, expander: Expander) -> bool:
    """Return True only if `entry`, whose only variable is an integer index, is finite at every index."""
    if len(entry.free_variables) != 1 or expander.is_entire(entry):
        return False  # `require_total` decides these
    return is_finite_at_all_integers(convert_to_nats(entry, expander.base), min(entry.free_variables))


def _read_rationals(literal: Expr) -> tuple[Fraction, ...]:
    rationals = tuple([each.value for each in literal.args if isinstance(each, Number)])
    if literal.operator is not Operator.LIST or len(rationals) != len(literal.args):
        raise KernelError("expected a list of rational numbers")
    return rationals


def _read_table(name: str, literal: Expr, element: Type, expander: Expander) -> Table:
    has_rows = all(len(row.args) == 3 and len(row.args[2].args) == 1 for row in literal.args)
    if literal.operator is not Operator.TABLE or not has_rows:
        raise KernelError(f"{name} needs a table")
    table = Table(name)
    for arguments, conditions, value in [row.args for row in literal.args]:
        key = _read_rationals(arguments), _read_rationals(conditions)
        table.entries[key] = read_value(name, value.args[0], element, expander)
    return table


def _read_distribution(name: str, literal: Expr, expander: Expander) -> Table:
    table = _read_table(name, literal, REAL, expander)
    weights_by_condition = defaultdict(list)
    for (_, condition), value in table.entries.items():
        weights_by_condition[condition].append(expander.to_rational(get_scalar(expander.to_array(value))))
    if any(sum(weights) != 1 or min(weights) < 0 for weights in weights_by_condition.values()):
        raise KernelError(f"the weights of {name} must be at least 0 and add up to 1")
    return table
