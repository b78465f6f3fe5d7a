"""Expands a typed expression in a model to an array of scalar expressions.

Every closed entry is evaluated as soon as it is built, so an undefined part raises `UndefinedError` even
if a later operation would discard it. Anything that cannot be expanded exactly raises `KernelError`.
"""

import itertools
from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from functools import lru_cache

from flint import fmpq

from mplproof.core.evidence import Point
from mplproof.core.expressions import Apply, Binder, Expr, Number, Variable
from mplproof.core.operators import Category, Operator
from mplproof.core.statements import Statement
from mplproof.core.typecheck import TypeCheckError, get_shape, infer_type
from mplproof.core.types import INTEGER, RandomType, SequenceType, Type
from mplproof.kernel.errors import KernelError, UndefinedValueError
from mplproof.kernel.evaluation.balls import PointEvaluator
from mplproof.kernel.instantiation import arrays, binders, linear_algebra, probability, propositions
from mplproof.kernel.instantiation.arrays import Array, get_entries, get_scalar, make_scalar
from mplproof.kernel.instantiation.errors import UndefinedError
from mplproof.kernel.instantiation.randomness import get_random_names, is_outcome_dependent
from mplproof.kernel.instantiation.values import (
    EMPTY_SCOPE,
    Closure,
    RandomValue,
    Scope,
    Table,
    TableKey,
    Value,
    read_probabilities,
    read_variables,
)

MAX_STEPS = 300_000
MAX_TREE_NODES = 50_000  # of one irrational value, since deciding a tie walks the whole tree
# Analytic on the whole real line, in every argument.
ENTIRE_OPERATORS = frozenset(
    {Operator.ADD, Operator.NEG, Operator.MUL, Operator.EXP, Operator.SIN, Operator.COS, Operator.ATAN}
    | {Operator.SINH, Operator.COSH, Operator.TANH, Operator.ASINH, Operator.ERF, Operator.ERFC}
)
# These have no value of their own: they occur only as operands of other operators, or in no statement.
REJECTED_OPERATORS = frozenset(
    {Operator.X_LN_X, Operator.JOINT}
    | {operator for operator in Operator if operator.category is Category.CONTAINER}
)


@lru_cache(4096)
def contains_binder(expression: Expr) -> bool:
    return isinstance(expression, Binder) or any(map(contains_binder, expression.args))


class Expander:
    """The values of expressions in the model `point` of `statement`, at FLINT's current precision.

    `derivative_point` has the values of the variables that scalar derivatives in the result refer to.
    `extend_table` gives the entries that a table does not list; by default they are an error.
    """

    def __init__(self, statement: Statement, point: Point) -> None:
        self.base = statement.base
        self.random_names = get_random_names(statement)
        self.types = dict(statement.variables)
        self.real_sequence_names = {
            name for name, declared in statement.variables if _is_real_sequence(declared)
        }
        self.probabilities = read_probabilities(point)
        self.variables: dict[str, Value] = {}
        self.derivative_point: dict[str, Expr] = {}
        self.extend_table: Callable[[Table, TableKey], Value] | None = None
        self.cache: dict[Hashable, Value] = {}
        self.step_count = 0
        self._evaluator = PointEvaluator(self.derivative_point, self.base, True)
        self._labels: dict[Expr, Expr] = {}
        self._variable_numbers = itertools.count(1)
        read_variables(statement, point, self)

    def expand(self, node: Expr, scope: Scope) -> Value:
        if isinstance(node, Number):
            return make_scalar(node)
        if isinstance(node, Variable):
            values = scope.bindings if node.name in scope.bindings else self.variables
            return select_outcome(values[node.name], scope)
        outcome = scope.outcome if is_outcome_dependent(node, self.random_names) else None
        bound = tuple([pair for pair in scope.bindings.items() if pair[0] in node.free_variables])
        key = node, outcome, bound, scope.table_key
        self.count_steps(1)
        if key not in self.cache:
            try:
                self.cache[key] = self._evaluate_entries(self._expand_operator(node, scope))
            except UndefinedValueError as error:
                raise UndefinedError(node, error.reason) from None
        return self.cache[key]

    def expand_array(self, node: Expr, scope: Scope) -> Array:
        return self.to_array(self.expand(node, scope), scope)

    def expand_scalar(self, node: Expr, scope: Scope) -> Expr:
        return get_scalar(self.expand_array(node, scope))

    def expand_integer(self, node: Expr, scope: Scope = EMPTY_SCOPE) -> int:
        value = self.to_rational(self.expand_scalar(node, scope))
        if value.denominator != 1:
            raise KernelError(f"an index, a limit or a dimension is {value}, not an integer")
        return value.numerator

    def expand_key(self, nodes: Iterable[Expr], scope: Scope) -> tuple[Fraction, ...]:
        """Return all entries of the values of `nodes`, which must be rational."""
        entries = [*get_entries(self.expand_array(node, scope)) for node in nodes]
        return tuple(map(self.to_rational, entries))

    def expand_label(self, nodes: Iterable[Expr], scope: Scope) -> tuple[Expr, ...]:
        """Return the entries of the values of `nodes`, with one fixed expression for each distinct number."""
        labels = []
        for entry in [*get_entries(self.expand_array(node, scope)) for node in nodes]:
            if entry not in self._labels:
                is_rational = isinstance(entry, Number)
                others = [
                    each for each in self._labels.values() if not (is_rational and isinstance(each, Number))
                ]
                self._labels[entry] = next((each for each in others if not self.compare(entry, each)), entry)
            labels.append(self._labels[entry])
        return tuple(labels)

    def to_array(self, value: Value, scope: Scope = EMPTY_SCOPE) -> Array:
        if isinstance(value, Table) and value.vector is not None:
            return value.vector
        if isinstance(value, Table) and scope.table_key is not None:
            value = select_outcome(self.look_up(value, scope.table_key), scope)
        if not isinstance(value, tuple):
            raise KernelError("expected a number, a vector or a matrix")
        return value

    def to_rational(self, entry: Expr) -> Fraction:
        entry = self.simplify_entry(entry)
        if not isinstance(entry, Number):
            raise KernelError("an index, a limit or an argument of a table must be rational")
        return Fraction(entry.value)

    def infer_shape(self, node: Expr, scope: Scope) -> tuple[int, int]:
        """Return the shape of `node` from its type. Bound scalars count as integers, which fit every use."""
        bound_types = {name: INTEGER for name, value in scope.bindings.items() if _is_scalar(value)}
        free_types = {name: declared for name, declared in self.types.items() if name not in scope.bindings}
        try:
            shape = get_shape(infer_type(node, free_types | bound_types))
        except TypeCheckError as error:
            raise KernelError(str(error)) from None
        assert shape is not None
        return self.expand_integer(shape[0]), self.expand_integer(shape[1])

    def count_steps(self, count: int) -> None:
        self.step_count += count
        if self.step_count > MAX_STEPS:
            raise KernelError(f"expanding the statement in this model takes more than {MAX_STEPS:,} steps")

    def is_closed(self, entry: Expr) -> bool:
        """Return whether `entry` is a number that `kernel.evaluation` can compute."""
        return entry.free_variables <= self.derivative_point.keys() and not contains_binder(entry)

    def is_finite(self, entry: Expr) -> bool:
        return self.is_closed(entry) and not isinstance(self._evaluator.evaluate(entry), float)

    def is_entire(self, entry: Expr) -> bool:
        """Return whether `entry` is certainly defined and analytic for all values of its variables."""
        if self.is_closed(entry):
            return self.is_finite(entry)
        match entry:
            case Variable():
                return True
            case Apply(Operator.POW, (base, Number(exponent))):
                return exponent >= 0 and exponent.denominator == 1 and self.is_entire(base)
            case Apply(Operator.POW, (Number(base_value), power)):
                return base_value > 0 and self.is_entire(power)
            case Apply(Operator.DIV, (numerator, denominator)):
                return (
                    self.is_finite(denominator)
                    and self.compare(denominator) != 0
                    and self.is_entire(numerator)
                )
        self.count_steps(1)
        return entry.operator in ENTIRE_OPERATORS and all(map(self.is_entire, entry.args))

    def require_total(self, array: Array) -> None:
        """Raise `KernelError` unless every entry of `array` has a value for all values of its variables."""
        if not all(self.is_closed(entry) or self.is_entire(entry) for entry in get_entries(array)):
            raise KernelError("cannot show that a formula is defined for all values of its variables")

    def retain_domain(self, result: Array, operand: Array) -> Array:
        """Return `result`, made undefined wherever an entry of `operand` is, which it may have discarded."""
        partial = [
            each for each in get_entries(operand) if not (self.is_closed(each) or self.is_entire(each))
        ]
        guards = [arrays.ZERO * each for each in partial]
        return arrays.map_entries(lambda entry: arrays.add(entry, *guards), result) if guards else result

    def simplify_entry(self, entry: Expr) -> Expr:
        """Evaluate `entry` if it is closed, and return it as a `Number` if its value is rational."""
        if isinstance(entry, Number) or not self.is_closed(entry):
            return entry
        if binders.count_tree_nodes(entry) > MAX_TREE_NODES:
            raise KernelError(f"a value in the model has more than {MAX_TREE_NODES:,} nodes")
        value = self._evaluator.evaluate(entry)
        return Number(Fraction(int(value.p), int(value.q))) if isinstance(value, fmpq) else entry

    def compare(self, left: Expr, right: Expr = arrays.ZERO) -> int:
        """Return the sign of `left - right`."""
        if isinstance(left, Number) and isinstance(right, Number):
            return int(left.value > right.value) - int(left.value < right.value)
        if not (self.is_closed(left) and self.is_closed(right)):
            raise KernelError("cannot compare values that depend on a continuous variable or on a limit")
        return self._evaluator.compare(left, right)

    def are_equal(self, left: Array, right: Array) -> bool:
        arrays.require_same_shape((left, right))
        return not any(map(self.compare, get_entries(left), get_entries(right), strict=True))

    def remove_duplicates(self, elements: Iterable[Array]) -> tuple[Array, ...]:
        distinct: list[Array] = []
        for element in elements:
            if not any(self.are_equal(element, other) for other in distinct):
                distinct.append(element)
        return tuple(distinct)

    def make_variable(self, stem: str) -> Variable:
        """Return a new scalar variable. No parsed or stored name contains `#`."""
        return Variable(f"{stem}#{next(self._variable_numbers)}")

    def make_symbolic_array(self, stem: str, value_type: Type) -> Array:
        """Return an array of `value_type` whose entries are new variables."""
        shape = get_shape(value_type)
        if shape is None:
            raise KernelError(f"{stem} must range over numbers, vectors or matrices")
        row_count, column_count = map(self.expand_integer, shape)
        return arrays.make_array(row_count, column_count, lambda *_: self.make_variable(stem))

    def look_up(self, table: Table, key: TableKey) -> Value:
        if key in table.entries:
            return table.entries[key]
        if self.extend_table is None:
            raise KernelError(f"the table of {table.name} lacks an entry")
        return self.extend_table(table, key)

    def apply_function(self, function: Value, arguments: Sequence[Array]) -> Value:
        if isinstance(function, Table):
            entries = [*get_entries(argument) for argument in arguments]
            return self.look_up(function, (tuple(map(self.to_rational, entries)), ()))
        for argument in arguments:
            if not isinstance(function, Closure):
                raise KernelError("a function has too many arguments")
            scope = function.scope.bind(function.function.variable.name, argument)
            function = self.expand(function.function.body, scope)
        for argument in arguments if isinstance(function, tuple) else ():
            function = self.retain_domain(self.to_array(function), argument)
        return function

    def _evaluate_entries(self, value: Value) -> Value:
        return arrays.map_entries(self.simplify_entry, value) if isinstance(value, tuple) else value

    def _expand_operator(self, node: Expr, scope: Scope) -> Value:
        operator = node.operator
        if operator in REJECTED_OPERATORS or operator.category is Category.DOMAIN:
            raise KernelError(f"`{operator}` has no value in a model")
        if operator is Operator.DIFF:
            return binders.expand_partial_derivative(self, node, scope)
        if operator is Operator.CARDINALITY:
            return make_scalar(Number(len(binders.enumerate_domain(self, node.args[0], scope))))
        if operator.category is Category.LOGIC:
            return propositions.expand_cases(self, node, scope)
        if isinstance(node, Binder):
            return binders.expand_binder(self, node, scope)
        if operator.category is Category.PROBABILITY:
            return probability.expand_probability(self, node, scope)
        if operator.category is Category.LINEAR_ALGEBRA:
            return linear_algebra.expand_linear_algebra(self, node, scope)
        if operator.category is Category.TABLE:
            return select_outcome(self._expand_lookup(node, scope), scope)
        return self._expand_arithmetic(node, scope)

    def _expand_lookup(self, node: Expr, scope: Scope) -> Value:
        head = self.expand(node.args[0], scope)
        if node.operator is Operator.APPLY or isinstance(head, Table | Closure):
            return self.apply_function(head, [self.expand_array(arg, scope) for arg in node.args[1:]])
        array = self.to_array(head)
        indices = [self.expand_integer(index, scope) for index in node.args[1:]]
        if len(indices) == 1:
            indices = [1, *indices] if len(array) == 1 else [*indices, 1]
            if 1 not in arrays.get_array_shape(array):
                raise KernelError("an entry of a matrix needs two indices")
        row, column = indices
        if not (1 <= row <= len(array) and 1 <= column <= len(array[0])):
            raise KernelError("the model has no entry at an index outside the dimensions")
        return self.retain_domain(make_scalar(array[row - 1][column - 1]), array)

    def _expand_arithmetic(self, node: Expr, scope: Scope) -> Array:
        match node:
            case Apply(Operator.INFINITY):
                raise KernelError("infinity is not a number")
            case Apply(Operator.POW, (Apply(Operator.NORM, (operand,)), Number(exponent))) if exponent == 2:
                return make_scalar(linear_algebra.compute_squared_norm(self.expand_array(operand, scope)))
        operands = [self.expand_array(arg, scope) for arg in node.args]
        match node.operator:
            case Operator.ADD:
                return arrays.map_entries(arrays.add, *operands)
            case Operator.NEG:
                return arrays.map_entries(arrays.negate, operands[0])
            case Operator.MUL:
                *factors, largest = sorted(operands, key=arrays.get_array_shape)
                return arrays.scale(arrays.multiply(*map(get_scalar, factors)), largest)
            case Operator.DIV:
                denominator = get_scalar(operands[1])
                return arrays.map_entries(lambda entry: arrays.divide(entry, denominator), operands[0])
        return make_scalar(node.with_args(*map(get_scalar, operands)))


def select_outcome(value: Value, scope: Scope) -> Value:
    return value.by_outcome[scope.outcome] if isinstance(value, RandomValue) else value


def _is_scalar(value: Value) -> bool:
    return isinstance(value, tuple) and arrays.get_array_shape(value) == (1, 1)


def _is_real_sequence(declared: Type) -> bool:
    """Return whether `declared` is a sequence whose entries may be any real numbers, vectors or matrices."""
    if not isinstance(declared, SequenceType):
        return False
    element = declared.element.element if isinstance(declared.element, RandomType) else declared.element
    return element is not INTEGER and get_shape(element) is not None
