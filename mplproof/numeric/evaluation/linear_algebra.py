"""Linear algebra in floating point. An array with one entry is always represented as a float."""

import math
from functools import reduce
from typing import Any

lazy import numpy as np

from mplproof.core.expressions import Expr
from mplproof.core.operators import Operator
from mplproof.numeric.evaluation.compiler import Compiled, Context, compile_value
from mplproof.numeric.model import EXACT_TOLERANCE, FloatValue, list_entries

MAX_CONDITION_NUMBER = 1e7  # a matrix with a larger one counts as singular
MAX_DIMENSION = 100


def to_matrix(value: FloatValue) -> FloatValue:
    return np.array([[value]]) if type(value) is float else value


def from_matrix(matrix: FloatValue) -> FloatValue:
    return float(matrix.item()) if matrix.size == 1 else matrix


def get_magnitude(value: FloatValue) -> float:
    return abs(value) if type(value) is float else max(map(abs, list_entries(value)))


def transpose(value: FloatValue) -> FloatValue:
    return value if type(value) is float else value.T


def multiply_matrices(left: FloatValue, right: FloatValue) -> FloatValue:
    return left * right if type(left) is float or type(right) is float else from_matrix(left @ right)


def compute_eigenvalues(value: FloatValue) -> list[float]:
    """Return the eigenvalues in increasing order, or raise `ValueError` if `value` is not symmetric."""
    if type(value) is float:
        return [value]
    if get_magnitude(value - value.T) > EXACT_TOLERANCE * (get_magnitude(value) + 1e-3):
        raise ValueError("the matrix is not symmetric")
    return list_entries(np.linalg.eigvalsh(value))


def compile_linear_algebra(node: Expr, context: Context) -> Compiled:
    if node.operator is Operator.MATRIX:
        rows = [[compile_value(block, context) for block in row.args] for row in node.args]
        return lambda model, bindings: from_matrix(
            np.block([[to_matrix(block(model, bindings)) for block in row] for row in rows])
        )
    function, operands = _OPERATIONS[node.operator], [compile_value(arg, context) for arg in node.args]
    return lambda model, bindings: function(*[operand(model, bindings) for operand in operands])


def _invert_matrix(value: FloatValue) -> FloatValue:
    if type(value) is float:
        return 1 / value
    inverse = np.linalg.inv(value)
    if get_magnitude(inverse) * get_magnitude(value) > MAX_CONDITION_NUMBER:
        raise ValueError("the matrix is nearly singular")
    return inverse


def _compute_determinant(value: FloatValue) -> float:
    """A determinant that is negligible beside Hadamard's bound is a rounded 0."""
    if type(value) is float:
        return value
    determinant = float(np.linalg.det(value))
    return (
        determinant
        if abs(determinant) > 1e-12 * math.prod(math.hypot(*row) for row in value.tolist())
        else 0.0
    )


def _compute_power(value: FloatValue, exponent: float) -> FloatValue:
    factor = _invert_matrix(value) if exponent < 0 else value
    return from_matrix(np.linalg.matrix_power(to_matrix(factor), abs(int(exponent))))


def _compute_root(value: FloatValue) -> FloatValue:
    if compute_eigenvalues(value)[0] < -EXACT_TOLERANCE * get_magnitude(value):
        raise ValueError("the matrix is not positive semidefinite")
    eigenvalues, eigenvectors = np.linalg.eigh(to_matrix(value))
    eigenvalues[eigenvalues < 1e-13 * get_magnitude(value)] = 0
    return from_matrix((eigenvectors * np.sqrt(eigenvalues)) @ eigenvectors.T)


def _compute_p_norm(value: FloatValue, order: float) -> float:
    if not order >= 1:
        raise ValueError("a p-norm needs p >= 1")
    if order == math.inf:
        return get_magnitude(value)
    return math.pow(sum([math.pow(abs(entry), order) for entry in list_entries(value)]), 1 / order)


def _to_dimension(size: float) -> int:
    if not 1 <= size <= MAX_DIMENSION:
        raise ValueError(f"a dimension must be from 1 to {MAX_DIMENSION}, not {size}")
    return int(size)


def _fill_array(entry: float, row_count: float, column_count: float = 1.0) -> FloatValue:
    return from_matrix(np.full((_to_dimension(row_count), _to_dimension(column_count)), entry))


_OPERATIONS: dict[Operator, Any] = {
    Operator.MATMUL: lambda *factors: reduce(multiply_matrices, factors),
    Operator.TRANSPOSE: transpose,
    Operator.INVERSE: _invert_matrix,
    Operator.MATRIX_POWER: _compute_power,
    Operator.MATRIX_SQRT: _compute_root,
    Operator.TRACE: lambda value: value if type(value) is float else float(value.trace()),
    Operator.DETERMINANT: _compute_determinant,
    Operator.MAX_EIGENVALUE: lambda value: compute_eigenvalues(value)[-1],
    Operator.MIN_EIGENVALUE: lambda value: compute_eigenvalues(value)[0],
    Operator.INNER: lambda left, right: math.sumprod(list_entries(left), list_entries(right)),
    Operator.NORM: lambda value: math.hypot(*list_entries(value)),
    Operator.P_NORM: _compute_p_norm,
    Operator.SPECTRAL_NORM: lambda value: float(np.linalg.svd(to_matrix(value), compute_uv=False)[0]),
    Operator.HADAMARD: lambda left, right: left * right,
    Operator.DIAGONAL: lambda value: from_matrix(np.diag(list_entries(value))),
    Operator.IDENTITY: lambda size: from_matrix(np.eye(_to_dimension(size))),
    Operator.ZEROS: lambda *sizes: _fill_array(0.0, *sizes),
    Operator.ONES: lambda *sizes: _fill_array(1.0, *sizes),
    Operator.VECTOR: lambda *parts: from_matrix(np.vstack(list(map(to_matrix, parts)))),
}
