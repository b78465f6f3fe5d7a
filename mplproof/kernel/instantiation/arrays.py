"""Matrices of scalar expressions. A vector has one column, and a scalar is 1 by 1.

Arithmetic folds rational operands, and drops no operand that may be undefined.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction

from mplproof.core.expressions import Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.kernel.errors import KernelError

type Array = tuple[tuple[Expr, ...], ...]  # its rows

MAX_NUMBER_BITS = 20_000
MAX_ENTRIES = 10_000
ZERO, ONE = Number(0), Number(1)


def _fold_constant(operator: Operator, constant: Fraction, unit: int, operands: Sequence[Expr]) -> Expr:
    if constant.numerator.bit_length() + constant.denominator.bit_length() > MAX_NUMBER_BITS:
        raise KernelError(f"a number in the model has more than {MAX_NUMBER_BITS:,} bits")
    symbolic: list[Expr] = [operand for operand in operands if not isinstance(operand, Number)]
    if constant != unit or not symbolic:
        symbolic.insert(0, Number(constant))
    return symbolic[0] if len(symbolic) == 1 else make_call(operator, *symbolic)


def add(*terms: Expr) -> Expr:
    constant = sum([term.value for term in terms if isinstance(term, Number)], Fraction(0))
    return _fold_constant(Operator.ADD, constant, 0, terms)


def multiply(*factors: Expr) -> Expr:
    if ZERO in factors and all(isinstance(factor, Number | Variable) for factor in factors):
        return ZERO
    constants = [factor.value for factor in factors if isinstance(factor, Number)]
    return _fold_constant(Operator.MUL, math.prod(constants, start=Fraction(1)), 1, factors)


def negate(operand: Expr) -> Expr:
    return Number(-operand.value) if isinstance(operand, Number) else -operand


def subtract(left: Expr, right: Expr) -> Expr:
    return add(left, negate(right))


def divide(numerator: Expr, denominator: Expr) -> Expr:
    if isinstance(denominator, Number) and denominator.value:
        return multiply(numerator, Number(1 / denominator.value))
    return numerator / denominator


def make_scalar(entry: Expr) -> Array:
    return ((entry,),)


def make_array(row_count: int, column_count: int, get_entry: Callable[[int, int], Expr]) -> Array:
    """Return the array with `get_entry(row, column)` at each position, counted from 0."""
    if min(row_count, column_count) < 1 or row_count * column_count > MAX_ENTRIES:
        raise KernelError(f"a {row_count} by {column_count} array needs from 1 to {MAX_ENTRIES:,} entries")
    columns = range(column_count)
    return tuple([tuple([get_entry(row, column) for column in columns]) for row in range(row_count)])


def make_diagonal(entries: Sequence[Expr]) -> Array:
    return make_array(len(entries), len(entries), lambda row, column: entries[row] if row == column else ZERO)


def get_array_shape(array: Array) -> tuple[int, int]:
    return len(array), len(array[0])


def get_entries(array: Array) -> list[Expr]:
    return [*row for row in array]


def get_scalar(array: Array) -> Expr:
    if get_array_shape(array) != (1, 1):
        raise KernelError(f"expected a number, not an array of shape {get_array_shape(array)}")
    return array[0][0]


def require_same_shape(arrays: Iterable[Array]) -> None:
    if len(shapes := set(map(get_array_shape, arrays))) != 1:
        raise KernelError(f"the shapes {sorted(shapes)} differ")


def map_entries(function: Callable[..., Expr], *arrays: Array) -> Array:
    """Apply `function` to the corresponding entries of `arrays`."""
    require_same_shape(arrays)
    return tuple([tuple(map(function, *rows, strict=True)) for rows in zip(*arrays, strict=True)])


def scale(factor: Expr, array: Array) -> Array:
    return map_entries(lambda entry: multiply(factor, entry), array)


def transpose(array: Array) -> Array:
    return tuple(zip(*array, strict=True))


def multiply_matrices(left: Array, right: Array) -> Array:
    if len(left[0]) != len(right):
        raise KernelError(f"cannot multiply shapes {get_array_shape(left)} and {get_array_shape(right)}")
    columns = transpose(right)
    return make_array(
        len(left), len(columns), lambda i, j: add(*map(multiply, left[i], columns[j], strict=True))
    )


def stack_rows(arrays: Sequence[Array]) -> Array:
    if len({len(array[0]) for array in arrays}) != 1:
        raise KernelError("the blocks of a matrix differ in size")
    return tuple([*array for array in arrays])


def compute_trace(matrix: Array) -> Expr:
    return add(*[row[index] for index, row in enumerate(matrix)])


def compute_eigenvalue_invariants(matrix: Array) -> tuple[list[Expr], Array]:
    """Return the elementary symmetric polynomials e_1, ..., e_n of the eigenvalues, and the adjugate.

    This is the Faddeev-LeVerrier recurrence, which divides by integers only. e_n is the determinant.
    """
    size = len(matrix)
    if size != len(matrix[0]):
        raise KernelError(f"expected a square matrix, not one of shape {get_array_shape(matrix)}")
    invariants, adjugate = [], make_diagonal([ONE] * size)
    for order in range(1, size + 1):
        product = multiply_matrices(matrix, adjugate)
        invariants.append(divide(compute_trace(product), Number(order)))
        if order < size:
            adjugate = map_entries(subtract, make_diagonal([invariants[-1]] * size), product)
    return invariants, adjugate
