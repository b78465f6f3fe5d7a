"""Scalar expressions as polynomials with rational coefficients, and quadratics as symmetric matrices."""

import math
from collections.abc import Sequence
from fractions import Fraction

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from mplproof.core.expressions import Apply, Expr, Number, Variable
from mplproof.core.operators import Operator
from mplproof.kernel.errors import KernelError
from mplproof.kernel.instantiation.arrays import Array, make_array

MAX_EXPONENT = 8


def to_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def to_polynomial(expression: Expr, names: Sequence[str]) -> fmpq_mpoly:
    """Return `expression` as a polynomial in the variables `names`, or raise `KernelError`."""
    context = fmpq_mpoly_ctx.get(("x", len(names)))
    generators = dict(zip(names, context.gens(), strict=True))

    def convert_node(node: Expr) -> fmpq_mpoly:
        match node:
            case Number(value):
                return context.constant(fmpq(value.numerator, value.denominator))
            case Variable(name) if name in generators:
                return generators[name]
            case Apply(Operator.ADD, terms):
                return sum(map(convert_node, terms), context.constant(0))
            case Apply(Operator.MUL, factors):
                return math.prod(map(convert_node, factors), start=context.constant(1))
            case Apply(Operator.NEG, (operand,)):
                return -convert_node(operand)
            case Apply(Operator.POW, (base, Number(exponent))) if exponent in range(MAX_EXPONENT + 1):
                return convert_node(base) ** int(exponent)
        raise KernelError(
            "an expression in a continuous variable is not a polynomial with rational coefficients"
        )

    return convert_node(expression)


def make_quadratic_form(polynomial: fmpq_mpoly) -> Array:
    """Return the symmetric M with `polynomial` = (x, 1)^T M (x, 1), or raise `KernelError`."""
    if polynomial.total_degree() > 2:
        raise KernelError("a polynomial in a continuous variable has a degree above 2")
    variable_count = polynomial.context().nvars()
    matrix: dict[tuple[int, int], Fraction] = {}
    for exponents, coefficient in polynomial.to_dict().items():
        indices = [*[index] * int(exponent) for index, exponent in enumerate(exponents)]
        row, column = [*indices, variable_count, variable_count][:2]
        matrix[row, column] = matrix[column, row] = to_fraction(coefficient) / (1 if row == column else 2)
    size = variable_count + 1
    return make_array(size, size, lambda row, column: Number(matrix.get((row, column), 0)))
