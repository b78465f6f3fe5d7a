"""Exact linear algebra on arrays of scalar expressions."""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce

from flint import fmpq, fmpq_poly

from mplproof.core.expressions import INFINITY, Expr, Number, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.kernel.errors import KernelError
from mplproof.kernel.instantiation import arrays
from mplproof.kernel.instantiation.arrays import ONE, ZERO, Array, add, get_entries, make_scalar, multiply
from mplproof.kernel.instantiation.errors import UndefinedError
from mplproof.kernel.instantiation.values import Scope
lazy from mplproof.kernel.instantiation.expansion import Expander

MAX_EXPONENT = 200


def expand_linear_algebra(expander: Expander, node: Expr, scope: Scope) -> Array:
    match node.operator:
        case Operator.IDENTITY:
            size = expander.expand_integer(node.args[0], scope)
            return arrays.make_array(size, size, lambda row, column: ONE if row == column else ZERO)
        case Operator.ZEROS | Operator.ONES:
            row_count, column_count = [*[expander.expand_integer(arg, scope) for arg in node.args], 1][:2]
            entry = ONE if node.operator is Operator.ONES else ZERO
            return arrays.make_array(row_count, column_count, lambda *_: entry)
        case Operator.MATRIX:
            rows = [[expander.expand_array(block, scope) for block in row.args] for row in node.args]
            joined = [arrays.transpose(arrays.stack_rows([*map(arrays.transpose, row)])) for row in rows]
            return arrays.stack_rows(joined)
        case Operator.P_NORM:
            return make_scalar(_compute_p_norm(expander, node, scope))
    operands = [expander.expand_array(arg, scope) for arg in node.args]
    matrix = operands[0]
    expander.count_steps(len(matrix) * len(matrix[0]) * len(operands[-1][0]))
    match node.operator:
        case Operator.VECTOR:
            return arrays.stack_rows(operands)
        case Operator.MATMUL:
            return reduce(arrays.multiply_matrices, operands)
        case Operator.TRANSPOSE:
            return arrays.transpose(matrix)
        case Operator.HADAMARD:
            return arrays.map_entries(multiply, *operands)
        case Operator.DIAGONAL:
            return arrays.make_diagonal(get_entries(matrix))
        case Operator.INNER:
            return make_scalar(add(*get_entries(arrays.map_entries(multiply, *operands))))
        case Operator.NORM:
            return make_scalar(_make_root(compute_squared_norm(matrix)))
        case Operator.SPECTRAL_NORM:
            narrow = matrix if len(matrix) >= len(matrix[0]) else arrays.transpose(matrix)
            gram_matrix = arrays.multiply_matrices(arrays.transpose(narrow), narrow)
            return make_scalar(_make_root(_compute_max_eigenvalue(expander, gram_matrix)))
    return _expand_square(expander, node, matrix, scope)


def _expand_square(expander: Expander, node: Expr, matrix: Array, scope: Scope) -> Array:
    arrays.require_same_shape((matrix, arrays.transpose(matrix)))
    match node.operator:
        case Operator.TRACE:
            return expander.retain_domain(make_scalar(arrays.compute_trace(matrix)), matrix)
        case Operator.DETERMINANT:
            return make_scalar(_compute_invariants(expander, matrix)[0][-1])
        case Operator.INVERSE:
            return _invert_matrix(expander, node, matrix)
        case Operator.MATRIX_POWER:
            exponent = expander.expand_integer(node.args[1], scope)
            if abs(exponent) > MAX_EXPONENT:
                raise KernelError(f"the exponent of a matrix exceeds {MAX_EXPONENT}")
            if exponent == 0:
                return expander.retain_domain(arrays.make_diagonal([ONE] * len(matrix)), matrix)
            expander.count_steps(abs(exponent) * len(matrix) ** 3)
            factor = matrix if exponent > 0 else _invert_matrix(expander, node, matrix)
            return reduce(arrays.multiply_matrices, [factor] * abs(exponent))
    if not expander.are_equal(matrix, arrays.transpose(matrix)):
        raise UndefinedError(node, "the matrix is not symmetric")
    match node.operator:
        case Operator.MAX_EIGENVALUE:
            return make_scalar(_compute_max_eigenvalue(expander, matrix))
        case Operator.MIN_EIGENVALUE:
            negated = arrays.map_entries(arrays.negate, matrix)
            return make_scalar(arrays.negate(_compute_max_eigenvalue(expander, negated)))
        case Operator.MATRIX_SQRT:
            return _compute_matrix_root(expander, node, matrix)
    raise NotImplementedError(node.operator)


def compute_squared_norm(array: Array) -> Expr:
    entries = get_entries(array)
    return add(*[multiply(entry, entry) if isinstance(entry, Number) else entry**2 for entry in entries])


def make_semidefinite_conditions(
    expander: Expander, larger: Array, smaller: Array, is_strict: bool
) -> list[Expr]:
    """Return scalar relations that all hold exactly if `larger` exceeds `smaller` in the semidefinite order.

    A symmetric matrix has real eigenvalues. They are all nonnegative (positive) exactly if all their
    elementary symmetric polynomials are, since det(A + tI) then has no root t > 0 (t >= 0).
    """
    invariants, _ = _compute_invariants(expander, arrays.map_entries(arrays.subtract, larger, smaller))
    symmetry = [
        make_relation(matrix[row][column], "=", matrix[column][row])
        for matrix in (larger, smaller)
        for row in range(len(matrix))
        for column in range(row)
    ]
    return symmetry + [make_relation(each, ">" if is_strict else ">=", ZERO) for each in invariants]


def _make_root(radicand: Expr) -> Expr:
    return make_call(Operator.SQRT, radicand)


def _compute_invariants(expander: Expander, matrix: Array) -> tuple[list[Expr], Array]:
    expander.count_steps(len(matrix) ** 4)
    invariants, adjugate = arrays.compute_eigenvalue_invariants(matrix)
    return list(map(expander.simplify_entry, invariants)), adjugate


def _invert_matrix(expander: Expander, node: Expr, matrix: Array) -> Array:
    (*_, determinant), adjugate = _compute_invariants(expander, matrix)
    if expander.is_closed(determinant) and expander.compare(determinant) == 0:
        raise UndefinedError(node, "the matrix is singular")
    return arrays.map_entries(lambda entry: arrays.divide(entry, determinant), adjugate)


def _compute_p_norm(expander: Expander, node: Expr, scope: Scope) -> Expr:
    vector, order = node.args
    magnitudes = [make_call(Operator.ABS, each) for each in get_entries(expander.expand_array(vector, scope))]
    if order == INFINITY:
        return make_call(Operator.MAX, ZERO, *magnitudes)
    exponent = expander.expand_scalar(order, scope)
    if expander.compare(exponent, ONE) < 0:
        raise UndefinedError(node, "a p-norm needs p >= 1")
    return add(*[magnitude**exponent for magnitude in magnitudes]) ** arrays.divide(ONE, exponent)


def _compute_max_eigenvalue(expander: Expander, symmetric: Array) -> Expr:
    """Return the largest of the largest roots of the factors of the characteristic polynomial."""
    invariants, _ = _compute_invariants(expander, symmetric)
    rationals = [each.value for each in invariants if isinstance(each, Number)]
    if len(rationals) < len(invariants):
        if len(invariants) > 2:
            raise KernelError("an eigenvalue of a matrix larger than 2 by 2 needs rational entries")
        return _compute_max_root([arrays.negate(invariants[0]), *invariants[1:]])
    signed = [(-1) ** order * fmpq(q.numerator, q.denominator) for order, q in enumerate(rationals, 1)]
    roots = []
    for factor, _ in fmpq_poly([*reversed(signed), 1]).factor()[1]:
        leading, *others = reversed(factor.coeffs())
        monic = [coefficient / leading for coefficient in others]
        roots.append(_compute_max_root([Number(Fraction(int(q.p), int(q.q))) for q in monic]))
    return make_call(Operator.MAX, *roots) if len(roots) > 1 else roots[0]


def _compute_max_root(coefficients: Sequence[Expr]) -> Expr:
    """Return the largest root of x^n + c_1 x^(n-1) + ... + c_n, whose roots are real (distinct if n = 3)."""
    match coefficients:
        case [b]:
            return arrays.negate(b)
        case [b, c]:
            return (_make_root(add(multiply(b, b), multiply(Number(-4), c))) - b) / 2
        case [Number(b), Number(c), Number(d)]:  # Viète's formula for t^3 + p t + q, with x = t - b/3
            p, q = c - b**2 / 3, 2 * b**3 / 27 - b * c / 3 + d
            radius = _make_root(Number(-p / 3))
            angle = make_call(Operator.ACOS, Number(3 * q / (2 * p)) / radius) / 3
            return 2 * radius * make_call(Operator.COS, angle) - Number(b / 3)
    raise KernelError("an eigenvalue of algebraic degree above 3 has no supported closed form")


def _compute_matrix_root(expander: Expander, node: Expr, symmetric: Array) -> Array:
    invariants, _ = _compute_invariants(expander, symmetric)
    if any(expander.compare(each) < 0 for each in invariants):
        raise UndefinedError(node, "the matrix is not positive semidefinite")
    diagonal = [row[index] for index, row in enumerate(symmetric)]
    if expander.are_equal(symmetric, arrays.make_diagonal(diagonal)):
        return arrays.make_diagonal(list(map(_make_root, diagonal)))
    if len(symmetric) > 2:
        raise KernelError("the root of a matrix is supported only if it is diagonal or 2 by 2")
    # By Cayley-Hamilton, the root S has tr(S) S = A + det(S) I.
    root_determinant = _make_root(invariants[1])
    root_trace = _make_root(invariants[0] + 2 * root_determinant)
    shifted = arrays.map_entries(add, symmetric, arrays.make_diagonal([root_determinant] * 2))
    return arrays.map_entries(lambda entry: entry / root_trace, shifted)
