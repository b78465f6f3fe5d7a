"""The type of an expression, given the types of its free variables. The kernel relies on these rules.

Randomness is not tracked: a random variable has the type of its values. Dimensions are compared
structurally, up to the order of the terms of a sum.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import assert_never

from mplproof.core.expressions import Apply, Binder, Expr, Number, Relation, Variable, make_call
from mplproof.core.operators import (
    ASYMPTOTIC_COMPARATORS,
    SCALAR_COMPARATORS,
    SEMIDEFINITE_COMPARATORS,
    Category,
    Operator,
)
from mplproof.core.statements import Statement
from mplproof.core.types import (
    BOOLEAN,
    DISTRIBUTION,
    INTEGER,
    REAL,
    FunctionType,
    MatrixType,
    RandomType,
    ScalarType,
    SequenceType,
    SetType,
    Type,
    VectorType,
)

type Environment = Mapping[str, Type]
type Shape = tuple[Expr, Expr]  # rows and columns

ONE = Number(1)
_INTEGER_PRESERVING = (Operator.ABS, Operator.MIN, Operator.MAX)


class TypeCheckError(ValueError):
    """`expression` is ill-typed. `types` are the conflicting types of its operands, if known."""

    def __init__(self, message: str, expression: Expr, types: tuple[Type, ...] = ()) -> None:
        super().__init__(message, expression, types)
        self.message, self.expression, self.types = message, expression, types

    def __str__(self) -> str:
        return self.message


def _require(condition: object, message: str, expression: Expr, *types: Type) -> None:
    if not condition:
        raise TypeCheckError(f"{expression.operator}: {message}", expression, types)


def add_dimensions(dimensions: Sequence[Expr]) -> Expr:
    """Return the sum of `dimensions` in a canonical form."""
    terms: Counter[Expr] = Counter()
    constant, stack = Fraction(0), list(dimensions)
    while stack:
        term = stack.pop()
        if isinstance(term, Number):
            constant += term.value
        elif term.operator is Operator.ADD:
            stack += term.args
        else:
            terms[term] += 1
    parts = sorted(terms.elements(), key=repr) + ([Number(constant)] if constant or not terms else [])
    return parts[0] if len(parts) == 1 else make_call(Operator.ADD, *parts)


def make_array_type(rows: Expr, columns: Expr) -> Type:
    """Return the canonical type of this shape: one column is a vector, and 1 by 1 is a scalar."""
    if columns != ONE:
        return MatrixType(rows, columns)
    return REAL if rows == ONE else VectorType(rows)


@lru_cache(1024)
def get_shape(value_type: Type) -> Shape | None:
    """Return the rows and columns of a scalar, vector or matrix type, and None for any other."""
    match value_type:
        case ScalarType():
            return ONE, ONE
        case VectorType(size):
            return add_dimensions([size]), ONE
        case MatrixType(rows, columns):
            return add_dimensions([rows]), add_dimensions([columns])
    return None


def get_type_variables(value_type: Type) -> frozenset[str]:
    """Return the variables that occur in the dimensions of `value_type`."""
    match value_type:
        case VectorType(size):
            return size.free_variables
        case MatrixType(rows, columns):
            return rows.free_variables | columns.free_variables
        case SequenceType(element) | RandomType(element) | SetType(element):
            return get_type_variables(element)
        case FunctionType(parameters, result):
            return frozenset().union(*map(get_type_variables, (*(parameters or ()), result)))
    return frozenset()


def is_assignable(actual: Type, expected: Type) -> bool:
    """Return whether a value of type `actual` is also one of type `expected`."""
    if expected is INTEGER or get_shape(expected) is None:
        return actual == expected
    return get_shape(actual) == get_shape(expected)


def _strip_randomness(value_type: Type) -> Type:
    return value_type.element if isinstance(value_type, RandomType) else value_type


def _require_shape(value_type: Type, expression: Expr) -> Shape:
    shape = get_shape(value_type)
    if shape is None:
        message = f"{expression.operator}: expected a number, a vector or a matrix"
        raise TypeCheckError(message, expression, (value_type,))
    return shape


def _require_scalars(types: Sequence[Type], expression: Expr) -> None:
    for operand_type in types:
        _require(get_shape(operand_type) == (ONE, ONE), "expected a number", expression, operand_type)


def _require_square(value_type: Type, expression: Expr) -> Expr:
    rows, columns = _require_shape(value_type, expression)
    _require(rows == columns, "expected a square matrix", expression, value_type)
    return rows


def _join_types(types: Sequence[Type], expression: Expr) -> Type:
    """Return the common type of `types`, which must have one shape."""
    shape = _require_shape(types[0], expression)
    for other in types[1:]:
        _require(get_shape(other) == shape, "the shapes differ", expression, types[0], other)
    return INTEGER if all(each is INTEGER for each in types) else make_array_type(*shape)


def check_statement(statement: Statement) -> None:
    """Raise `TypeCheckError` unless the hypotheses and the claim are well-typed propositions."""
    environment = dict(statement.variables)
    _require(len(environment) == len(statement.variables), "a variable is declared twice", statement.claim)
    for declared in environment.values():
        has_integer_dimensions = all(
            environment.get(name) is INTEGER for name in get_type_variables(declared)
        )
        _require(has_integer_dimensions, "a dimension must be an integer", statement.claim, declared)
    for proposition in (*statement.given, statement.claim):
        _require(infer_type(proposition, environment) == BOOLEAN, "expected a proposition", proposition)


def infer_type(expression: Expr, environment: Environment) -> Type:
    """Return the type of `expression` with free variables typed by `environment`, or raise `TypeCheckError`.

    `INTEGER` means an integer wherever the expression is defined. Other numbers are `REAL`.
    """
    _require(expression.operator.accepts_arity(len(expression.args)), "wrong argument count", expression)
    match expression:
        case Number(value):
            return INTEGER if value.denominator == 1 else REAL
        case Variable(name):
            _require(name in environment, f"{name} is not declared", expression)
            return _strip_randomness(environment[name])
        case Relation():
            return _infer_relation(expression, [infer_type(arg, environment) for arg in expression.args])
        case Binder():
            return _infer_binder(expression, environment)
        case Apply():
            return _infer_application(expression, environment)
        case _:
            assert_never(expression)


def _infer_relation(relation: Relation, types: list[Type]) -> Type:
    _require(len(relation.comparators) + 1 == len(types), "wrong comparator count", relation)
    for comparator, left, right in zip(relation.comparators, types, types[1:], strict=False):
        if comparator in ASYMPTOTIC_COMPARATORS:
            for side in (left, right):
                is_sequence = isinstance(side, FunctionType) and isinstance(side.result, ScalarType)
                _require(is_sequence, "expected a function of the asymptotic variable", relation, side)
        elif comparator in SEMIDEFINITE_COMPARATORS:
            _require_square(_join_types((left, right), relation), relation)
        elif comparator == "approx":
            _require_scalars((left, right), relation)
        else:
            _require(comparator in SCALAR_COMPARATORS, f"{comparator} is not a comparator", relation)
            _join_types((left, right), relation)
    return BOOLEAN


def infer_bound_type(binder: Binder, environment: Environment) -> Type:
    """Return the type of the variable that `binder` binds."""
    operand_types = [infer_type(operand, environment) for operand in binder.operands]
    match binder.operator:
        case Operator.SUM | Operator.PRODUCT | Operator.SERIES | Operator.INTEGRAL:
            _require_scalars(operand_types, binder)
            return REAL if binder.operator is Operator.INTEGRAL else INTEGER
        case Operator.GRADIENT | Operator.JACOBIAN | Operator.HESSIAN:
            return make_array_type(*_require_shape(operand_types[0], binder))
    domain = operand_types[0]
    if not isinstance(domain, SetType):
        raise TypeCheckError(f"{binder.operator}: expected a domain", binder, (domain,))
    return domain.element


def _infer_binder(binder: Binder, environment: Environment) -> Type:
    name, bound_type = binder.variable.name, infer_bound_type(binder, environment)
    visible_types = [environment[free] for free in binder.free_variables if free in environment]
    is_dimension = any(name in get_type_variables(each) for each in (bound_type, *visible_types))
    _require(not is_dimension, f"the dimension {name} cannot be bound", binder)
    body_type = infer_type(binder.body, {**environment, name: bound_type})
    _require(name not in get_type_variables(body_type), f"the shape depends on {name}", binder)
    match binder.operator:
        case Operator.FORALL | Operator.FILTER:
            _require(body_type == BOOLEAN, "expected a proposition", binder, body_type)
            return BOOLEAN if binder.operator is Operator.FORALL else SetType(bound_type)
        case Operator.LAMBDA if isinstance(body_type, FunctionType) and body_type.parameters:
            return FunctionType((bound_type, *body_type.parameters), body_type.result)
        case Operator.LAMBDA:
            return FunctionType((bound_type,), body_type)
        case Operator.SUM | Operator.SUM_OVER:
            return _join_types([body_type], binder)
        case Operator.SERIES | Operator.INTEGRAL | Operator.INTEGRAL_OVER | Operator.LIMIT:
            return make_array_type(*_require_shape(body_type, binder))
        case Operator.JACOBIAN:
            output_size, output_columns = _require_shape(body_type, binder)
            input_size, input_columns = _require_shape(bound_type, binder)
            _require(
                output_columns == input_columns == ONE, "expected vectors", binder, body_type, bound_type
            )
            return make_array_type(output_size, input_size)
    _require_scalars([body_type], binder)
    match binder.operator:
        case Operator.GRADIENT | Operator.ARGMAX | Operator.ARGMIN:
            return bound_type
        case Operator.HESSIAN:
            size, columns = _require_shape(bound_type, binder)
            _require(columns == ONE, "expected a vector", binder, bound_type)
            return make_array_type(size, size)
    return body_type


def _infer_application(node: Apply, environment: Environment) -> Type:
    _require(not node.operator.is_binder, "expected a bound variable", node)
    if node.operator is Operator.MATRIX:
        return _infer_block_matrix(node, environment)
    if node.operator.category is Category.PROBABILITY:
        return _infer_probability(node, environment)
    types = [infer_type(arg, environment) for arg in node.args]
    match node.operator.category:
        case Category.LEAF:
            _require(node.operator in (Operator.PI, Operator.E, Operator.INFINITY), "not a constant", node)
            return REAL
        case Category.ARITHMETIC:
            return _infer_arithmetic(node, types)
        case Category.CALCULUS if node.operator is Operator.DIFF:
            _require(isinstance(node.args[1], Variable), "expected a variable", node)
            _require_scalars(types[1:], node)
            return make_array_type(*_require_shape(types[0], node))
        case Category.FUNCTION | Category.CALCULUS:
            _require_scalars(types, node)
            if node.operator in _INTEGER_PRESERVING:
                return _join_types(types, node)
            return INTEGER if node.operator in (Operator.FLOOR, Operator.CEIL) else REAL
        case Category.AGGREGATE:
            _require(isinstance(types[0], SetType), "expected a set", node, types[0])
            return INTEGER
        case Category.LINEAR_ALGEBRA:
            return _infer_linear_algebra(node, types)
        case Category.TABLE:
            return _infer_lookup(node, types)
        case Category.LOGIC:
            return _infer_logic(node, types)
        case Category.DOMAIN:
            return _infer_domain(node, types)
    raise TypeCheckError(f"{node.operator} has no type", node)


def _infer_arithmetic(node: Apply, types: list[Type]) -> Type:
    match node.operator:
        case Operator.MUL:
            arrays = [each for each in types if _require_shape(each, node) != (ONE, ONE)]
            _require(len(arrays) <= 1, "at most one factor may be a vector or a matrix", node, *arrays)
            return _join_types(arrays or types, node)
        case Operator.DIV:
            _require_scalars(types[1:], node)
            return make_array_type(*_require_shape(types[0], node))
        case Operator.POW:
            _require_scalars(types, node)
            exponent = node.args[1]
            is_natural_power = isinstance(exponent, Number) and exponent.value >= 0
            return _join_types(types, node) if is_natural_power else REAL
    return _join_types(types, node)


def _infer_linear_algebra(node: Apply, types: list[Type]) -> Type:
    shapes = [_require_shape(each, node) for each in types]
    rows, columns = shapes[0]
    match node.operator:
        case Operator.MATMUL:
            for (next_rows, next_columns), next_type in zip(shapes[1:], types[1:], strict=True):
                left_type = make_array_type(rows, columns)
                _require(columns == next_rows, "the inner dimensions differ", node, left_type, next_type)
                columns = next_columns
            return make_array_type(rows, columns)
        case Operator.TRANSPOSE:
            return make_array_type(columns, rows)
        case Operator.INVERSE | Operator.MATRIX_SQRT | Operator.MATRIX_POWER:
            _require(all(each is INTEGER for each in types[1:]), "expected an integer exponent", node)
            return make_array_type(_require_square(types[0], node), columns)
        case Operator.TRACE | Operator.DETERMINANT | Operator.MAX_EIGENVALUE | Operator.MIN_EIGENVALUE:
            _require_square(types[0], node)
        case Operator.INNER:
            _join_types(types, node)
        case Operator.HADAMARD:
            return _join_types(types, node)
        case Operator.P_NORM:
            _require(ONE in (rows, columns), "expected a vector", node, types[0])
            _require_scalars(types[1:], node)
        case Operator.DIAGONAL:
            _require(columns == ONE, "expected a vector", node, types[0])
            return make_array_type(rows, rows)
        case Operator.IDENTITY | Operator.ZEROS | Operator.ONES:
            _require(all(each is INTEGER for each in types), "expected integer dimensions", node)
            default_columns = node.args[0] if node.operator is Operator.IDENTITY else ONE
            return make_array_type(node.args[0], (*node.args, default_columns)[1])
        case Operator.VECTOR:
            _require(all(shape[1] == ONE for shape in shapes), "expected numbers or vectors", node, *types)
            return make_array_type(add_dimensions([shape[0] for shape in shapes]), ONE)
    return REAL


def _infer_block_matrix(node: Apply, environment: Environment) -> Type:
    heights, widths = [], []
    for row in node.args:
        _require(row.operator is Operator.LIST and row.args, "expected a list for each row", node)
        shapes = [_require_shape(infer_type(block, environment), node) for block in row.args]
        _require(len({shape[0] for shape in shapes}) == 1, "the blocks of a row differ in height", node)
        heights.append(shapes[0][0])
        widths.append(add_dimensions([shape[1] for shape in shapes]))
    _require(len(set(widths)) == 1, "the rows differ in width", node)
    return make_array_type(add_dimensions(heights), widths[0])


def _infer_probability(node: Apply, environment: Environment) -> Type:
    def infer_value_types(value_count: int) -> list[Type]:
        """Return the types of the first `value_count` arguments, and check that the rest are conditions."""
        for index, condition in enumerate(node.args[value_count:]):
            is_event = node.operator is Operator.EXPECTATION and index == 1
            expected = Operator.INDICATOR if is_event else Operator.JOINT
            _require(condition.operator is expected, f"expected a {expected}", node)
            for part in (condition,) if is_event else condition.args:
                _require_shape(infer_type(part, environment), node)
        return [infer_type(arg, environment) for arg in node.args[:value_count]]

    _require(node.operator is not Operator.JOINT, "expected one value", node)
    match node.operator:
        case Operator.EXPECTATION:
            return make_array_type(*_require_shape(infer_value_types(1)[0], node))
        case Operator.VARIANCE | Operator.COVARIANCE:
            types = infer_value_types(len(node.args) - 1)
            first, second = _require_shape(types[0], node), _require_shape(types[-1], node)
            _require(first[1] == second[1] == ONE, "expected numbers or vectors", node, *types)
            return make_array_type(first[0], second[0])
        case Operator.INDICATOR:
            _require(set(infer_value_types(len(node.args))) == {BOOLEAN}, "expected propositions", node)
            return INTEGER
        case Operator.WEIGHT:
            _require(infer_value_types(1) == [DISTRIBUTION], "expected a distribution", node)
        case Operator.RELATIVE_ENTROPY:
            _require_scalars(infer_value_types(2), node)
        case _:
            infer_value_types(0)
    return REAL


def _infer_lookup(node: Apply, types: list[Type]) -> Type:
    head, *arguments = types
    if node.operator is Operator.APPLY:
        if not isinstance(head, FunctionType):
            raise TypeCheckError("apply: expected a function", node, (head,))
        parameters = (REAL,) * len(arguments) if head.parameters is None else head.parameters
        _require(len(parameters) == len(arguments), "wrong argument count", node, head)
        for argument, parameter in zip(arguments, parameters, strict=True):
            _require(is_assignable(argument, parameter), "wrong argument type", node, parameter, argument)
        return _strip_randomness(head.result)
    _require_scalars(arguments, node)
    if isinstance(head, SequenceType):
        return _strip_randomness(head.element)
    index_counts = (1,) if ONE in _require_shape(head, node) else ()
    _require(len(arguments) in (*index_counts, 2), "wrong index count", node, head)
    return REAL


def _infer_logic(node: Apply, types: list[Type]) -> Type:
    if node.operator is Operator.MEMBER:
        element, domain = types
        if not isinstance(domain, SetType):
            raise TypeCheckError("member: expected a domain", node, (domain,))
        _join_types((element, domain.element), node)
        return BOOLEAN
    if node.operator is not Operator.CASES:
        _require(node.operator is not Operator.RELATION, "expected comparators", node)
        _require(set(types) == {BOOLEAN}, "expected propositions", node)
        return BOOLEAN
    paired_count = len(types) // 2 * 2
    _require(set(types[:paired_count:2]) == {BOOLEAN}, "expected a condition for each case", node)
    return _join_types(types[1::2] + types[paired_count:], node)


def _infer_domain(node: Apply, types: list[Type]) -> Type:
    if node.operator is Operator.FINITE_SET:
        return SetType(_join_types(types, node))
    _require_scalars(types, node)
    if node.operator is Operator.REALS:
        _require(all(each is INTEGER for each in types), "expected integer dimensions", node)
        return SetType(make_array_type(*(*node.args, ONE, ONE)[:2]))
    return SetType(REAL if node.operator is Operator.INTERVAL else INTEGER)
