"""Theorems about norms, inverses, determinants and the eigenvalues of a symmetric matrix."""

from mplproof.core.expressions import Binder, Expr, Number, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.types import INTEGER, SEQUENCE, RandomType
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.context import Context
from mplproof.kernel.typed.goals import TypedGoal, typed_rule
from mplproof.kernel.typed.polynomials import make_matrix_product, make_product, make_sum
from mplproof.kernel.typed.positivity import is_semidefinite
from mplproof.kernel.typed.propositions import make_forall, make_range
from mplproof.kernel.typed.rules.algebra import compare_with_zero, make_symmetry_claim
from mplproof.kernel.typed.rules.operators import (
    FINITE_LINEAR_OPERATORS,
    refresh_bound_variable,
    replace_body,
)
from mplproof.kernel.typed.rules.theorems import Instance, theorem

NORM_OPERATORS = (Operator.ABS, Operator.NORM, Operator.P_NORM, Operator.SPECTRAL_NORM)
MAX_TRACE_POWER = 4


def make_identity(context: Context, matrix: Expr) -> Expr:
    """Return the identity matrix with as many rows as `matrix`."""
    return make_call(Operator.IDENTITY, context.infer_shape(matrix)[0])


@theorem("cauchy_schwarz", "expression", "expression")
def apply_cauchy_schwarz(context: Context, first: Expr, second: Expr) -> Instance:
    """|<u, v>| <= |u| |v|, since |t u + v|^2 >= 0 for every t. The other conclusions restate it."""
    product = make_call(Operator.INNER, first, second)
    bound = make_call(Operator.NORM, first) * make_call(Operator.NORM, second)
    smaller_sides = (product, -product, make_call(Operator.ABS, product))
    return Instance(
        [],
        [
            *[make_relation(each, "<=", bound) for each in smaller_sides],
            make_relation(product**2, "<=", bound**2),
        ],
    )


@theorem("gram_determinant", "expression", "expression", "expression")
def bound_gram_determinant(context: Context, *vectors: Expr) -> Instance:
    """The Gram matrix of three vectors is semidefinite, so its determinant is nonnegative."""
    squares = [make_call(Operator.INNER, vector, vector) for vector in vectors]
    opposite_products = [
        make_call(Operator.INNER, vectors[index - 1], vectors[index - 2]) for index in range(3)
    ]
    minors = make_sum([square * each**2 for square, each in zip(squares, opposite_products, strict=True)])
    return Instance(
        [], [make_relation(minors, "<=", make_product(squares) + 2 * make_product(opposite_products))]
    )


@theorem("triangle", "expression")
def apply_triangle_inequality(context: Context, norm: Expr) -> Instance:
    """A norm is subadditive and homogeneous, so it is at most the sum or the expectation of the norms."""
    if norm.operator not in NORM_OPERATORS or not all(map(context.is_deterministic, norm.args[1:])):
        raise KernelError("the term must be a norm")
    operand = refresh_bound_variable(context, norm.args[0])
    if operand.operator is Operator.ADD:
        bound = make_sum([replace_body(norm, summand) for summand in operand.args])
    elif operand.operator in FINITE_LINEAR_OPERATORS:
        bound = replace_body(operand, replace_body(norm, operand.args[0]))
    else:
        raise KernelError("the operand of the norm must be a sum or an expectation")
    return Instance([], [make_relation(norm, "<=", bound)])


@theorem("zero_norm", "expression")
def equate_to_zero(context: Context, array: Expr) -> Instance:
    """The squared norm is the sum of the squares of the entries, so it is positive unless they are all 0."""
    return Instance(
        [make_relation(make_call(Operator.NORM, array) ** 2, "<=", 0)],
        [compare_with_zero(context, "=", array)],
    )


@theorem("submultiplicative", "expression", "expression")
def bound_norm_of_product(context: Context, left: Expr, right: Expr) -> Instance:
    """A matrix stretches each column or row by at most its spectral norm, which is at most its norm."""
    operands = (make_matrix_product([left, right]), left, right)
    product_norm, left_norm, right_norm = (make_call(Operator.NORM, each) for each in operands)
    product_spectral, left_spectral, right_spectral = (
        make_call(Operator.SPECTRAL_NORM, each) for each in operands
    )
    bounds = (left_norm * right_norm, left_spectral * right_norm, left_norm * right_spectral)
    conclusions = [make_relation(product_norm, "<=", bound) for bound in bounds]
    conclusions += [make_relation(product_norm**2, "<=", bound**2) for bound in bounds]
    return Instance([], [*conclusions, make_relation(product_spectral, "<=", left_spectral * right_spectral)])


@theorem("inverse", "expression")
def define_inverse(context: Context, matrix: Expr) -> Instance:
    """A matrix times its inverse, in either order, is the identity."""
    inverse, identity = make_call(Operator.INVERSE, matrix), make_identity(context, matrix)
    products = (make_matrix_product([matrix, inverse]), make_matrix_product([inverse, matrix]))
    return Instance([], [make_relation(product, "=", identity) for product in products])


@theorem("right_inverse", "expression", "expression")
def identify_inverse(context: Context, matrix: Expr, candidate: Expr) -> Instance:
    """A square matrix with a right inverse is invertible, and has no other inverse."""
    condition = make_relation(make_matrix_product([matrix, candidate]), "=", make_identity(context, matrix))
    is_invertible = make_relation(make_call(Operator.DETERMINANT, matrix), "!=", 0)
    return Instance(
        [condition], [is_invertible, make_relation(make_call(Operator.INVERSE, matrix), "=", candidate)]
    )


@theorem("cancel_inverses", "expression", "expression", "expression")
def cancel_invertible_factors(context: Context, left: Expr, matrix: Expr, right: Expr) -> Instance:
    """An array is zero if its product with an invertible matrix on each side is."""
    determinants = [make_relation(make_call(Operator.DETERMINANT, each), "!=", 0) for each in (left, right)]
    product = compare_with_zero(context, "=", make_matrix_product([left, matrix, right]))
    return Instance([*determinants, product], [compare_with_zero(context, "=", matrix)])


@theorem("determinant_update", "expression", "expression", "expression")
def update_determinant(context: Context, matrix: Expr, left: Expr, right: Expr) -> Instance:
    """det(A + U V) = det(A) det(I + V A^-1 U): both are the determinant of the block matrix (A, -U; V, I)."""
    updated = make_call(Operator.DETERMINANT, matrix + make_matrix_product([left, right]))
    capacitance = make_identity(context, right) + make_matrix_product(
        [right, make_call(Operator.INVERSE, matrix), left]
    )
    factors = make_call(Operator.DETERMINANT, matrix) * make_call(Operator.DETERMINANT, capacitance)
    return Instance([], [make_relation(updated, "=", factors)])


@theorem("eigenvalue_bounds", "expression")
def bound_by_eigenvalues(context: Context, matrix: Expr) -> Instance:
    """A symmetric matrix lies between its extreme eigenvalues in the semidefinite order."""
    least, greatest = (
        make_call(operator, matrix) * make_identity(context, matrix)
        for operator in (Operator.MIN_EIGENVALUE, Operator.MAX_EIGENVALUE)
    )
    return Instance([], [make_relation(least, "preceq", matrix), make_relation(matrix, "preceq", greatest)])


@typed_rule("square_root", "expression")
def introduce_square_root(goal: TypedGoal, matrix: Expr) -> list[TypedGoal]:
    """A semidefinite matrix is the square of its semidefinite root, which is definite if the matrix is."""
    context, value = goal.context, make_call(Operator.MATRIX_SQRT, matrix)
    root_type = context.infer_type(value)
    inner, root = goal.with_variable(
        "S", root_type if context.is_deterministic(matrix) else RandomType(root_type)
    )
    comparator = "prec" if is_semidefinite(context, matrix, is_strict=True) else "preceq"
    facts = [
        make_relation(value, "=", root),
        make_relation(matrix, "=", make_matrix_product([root, root])),
        compare_with_zero(inner.context, comparator, root),
    ]
    return [*goal.require_defined(value), inner.with_hypotheses(*facts)]


@typed_rule("diagonalize", "expression")
def diagonalize(goal: TypedGoal, matrix: Expr) -> list[TypedGoal]:
    """A symmetric matrix has real eigenvalues, which a fresh sequence lists, by the spectral theorem.

    They give its determinant and the traces of its powers, and have the sign of its evident definiteness.
    """
    context = goal.context
    if not context.is_deterministic(matrix):
        raise KernelError("the matrix must not be random")
    inner, spectrum = goal.with_variable("eigenvalue", SEQUENCE)
    index, size = inner.with_variable("i", INTEGER)[1], context.infer_shape(matrix)[0]
    eigenvalue = make_call(Operator.ENTRY, spectrum, index)

    def aggregate(operator: Operator, body: Expr) -> Expr:
        return Binder(operator, body, index, (Number(1), size))

    is_definite = is_semidefinite(context, matrix, is_strict=True)
    least, greatest = (make_call(each, matrix) for each in (Operator.MIN_EIGENVALUE, Operator.MAX_EIGENVALUE))
    bounds = [make_relation(least, "<=", eigenvalue), make_relation(eigenvalue, "<=", greatest)]
    if is_semidefinite(context, matrix):
        bounds.append(make_relation(0, "<" if is_definite else "<=", eigenvalue))
    facts: list[Expr] = [make_forall(bound, index, make_range(1, size)) for bound in bounds]
    facts.append(
        make_relation(make_call(Operator.DETERMINANT, matrix), "=", aggregate(Operator.PRODUCT, eigenvalue))
    )
    for exponent in (*[-1] * is_definite, *range(1, MAX_TRACE_POWER + 1)):
        power = matrix if exponent == 1 else make_call(Operator.MATRIX_POWER, matrix, exponent)
        trace = make_call(Operator.TRACE, make_call(Operator.INVERSE, matrix) if exponent < 0 else power)
        facts.append(make_relation(trace, "=", aggregate(Operator.SUM, eigenvalue**exponent)))
    return [
        *goal.require_defined(matrix),
        *goal.require(make_symmetry_claim(matrix)),
        inner.with_hypotheses(*facts),
    ]
