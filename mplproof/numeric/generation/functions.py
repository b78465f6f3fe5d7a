"""Closed forms for unknown functions and sequences, as float callables and as exact expressions."""

import itertools
from collections.abc import Callable, Sequence
from functools import cached_property

lazy import numpy as np

from mplproof.core.expressions import Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.kernel.instantiation.arrays import ZERO, Array, add, make_array, multiply
from mplproof.numeric.evaluation.linear_algebra import from_matrix, to_matrix
from mplproof.numeric.model import FloatValue, list_entries

type Shape = tuple[int, int]
type NumberConverter = Callable[[float], Expr]


def count_coefficients(input_size: int) -> int:
    """Return the number of coefficients of one output of a `PolynomialFunction`."""
    return input_size**2 + 2 * input_size + 1


def make_literal(array: Array) -> Expr:
    if len(array[0]) > 1:
        return make_call(Operator.MATRIX, *[make_call(Operator.LIST, *row) for row in array])
    return make_call(Operator.VECTOR, *[row[0] for row in array]) if len(array) > 1 else array[0][0]


class PolynomialFunction:
    """Each output is sum(c_i z_i^3) + z^T Q z / 2 + b^T z + a, where z has the entries of all arguments.

    `coefficients` lists c, Q, b and a for each output in turn. Only the symmetric part of Q matters.
    """

    def __init__(
        self, coefficients: Sequence[float], input_shapes: Sequence[Shape], output_shape: Shape
    ) -> None:
        self.input_shapes, self.output_shape = input_shapes, output_shape
        self.input_size = size = sum(rows * columns for rows, columns in input_shapes)
        table = np.array(coefficients).reshape(-1, count_coefficients(size))
        self.cubic, self.linear, self.constant = table[:, :size], table[:, -size - 1 : -1], table[:, -1]
        quadratic = table[:, size : -size - 1].reshape(-1, size, size)
        self.quadratic = (quadratic + quadratic.transpose(0, 2, 1)) / 2

    def __call__(self, *arguments: FloatValue) -> FloatValue:
        z = np.array([*list_entries(argument) for argument in arguments])
        outputs = (self.cubic * z**2 + self.quadratic @ z / 2 + self.linear) @ z + self.constant
        return from_matrix(outputs.reshape(self.output_shape))

    def compute_gradient(self, point: FloatValue) -> FloatValue:
        z = np.array(list_entries(point))
        gradient = 3 * self.cubic[0] * z**2 + self.quadratic[0] @ z + self.linear[0]
        return from_matrix(gradient.reshape(to_matrix(point).shape))

    def compute_hessian(self, point: FloatValue) -> FloatValue:
        return from_matrix(np.diag(6 * self.cubic[0] * list_entries(point)) + self.quadratic[0])

    @cached_property
    def stationary_point(self) -> FloatValue:
        """The stationary point of the quadratic part of the first output, in the least-squares sense."""
        return np.linalg.lstsq(self.quadratic[0], -self.linear[0])[0]

    def to_expression(self, to_exact_number: NumberConverter) -> Expr:
        """Return the function as nested lambdas, with `to_exact_number` applied to each coefficient."""
        names = (
            "xyz" if len(self.input_shapes) <= 3 else [f"x{index}" for index in range(len(self.input_shapes))]
        )
        variables = [Variable(name) for name in names[: len(self.input_shapes)]]
        z = [
            *_make_entry_lookups(variable, shape)
            for variable, shape in zip(variables, self.input_shapes, strict=True)
        ]

        def make_output(row: int, column: int) -> Expr:
            output = row * self.output_shape[1] + column
            terms = [(self.cubic[output, i], entry**3) for i, entry in enumerate(z)]
            for i, j in itertools.combinations_with_replacement(range(len(z)), 2):
                coefficient = self.quadratic[output, i, j]
                terms.append((coefficient / 2, z[i] ** 2) if i == j else (coefficient, z[i] * z[j]))
            terms += zip(self.linear[output], z, strict=True)
            return _make_sum(
                [
                    (to_exact_number(float(weight)), term)
                    for weight, term in [*terms, (self.constant[output], Number(1))]
                ]
            )

        body = make_literal(make_array(*self.output_shape, make_output))
        for variable, shape in reversed(list(zip(variables, self.input_shapes, strict=True))):
            dimensions = shape if shape[1] > 1 else shape[:1] if shape[0] > 1 else ()
            body = make_call(Operator.LAMBDA, body, variable, make_call(Operator.REALS, *dimensions))
        return body


class GeometricSequence:
    """The sequence `offset + factor * ratio^t`, for a statement that takes a limit of it."""

    def __init__(self, offset: float, factor: float, ratio: float) -> None:
        self.offset, self.factor, self.ratio = offset, factor, ratio

    def __call__(self, index: float) -> float:
        return float(self.offset + self.factor * self.ratio**index)

    def to_expression(self, to_exact_number: NumberConverter) -> Expr:
        index = Variable("t")
        terms = [
            (to_exact_number(self.factor), to_exact_number(self.ratio) ** index),
            (to_exact_number(self.offset), Number(1)),
        ]
        return make_call(Operator.LAMBDA, _make_sum(terms), index, make_call(Operator.INTEGERS))


def _make_entry_lookups(variable: Variable, shape: Shape) -> list[Expr]:
    if shape == (1, 1):
        return [variable]
    ranges = [range(1, size + 1) for size in (shape if shape[1] > 1 else shape[:1])]
    return [make_call(Operator.ENTRY, variable, *indices) for indices in itertools.product(*ranges)]


def _make_sum(terms: Sequence[tuple[Expr, Expr]]) -> Expr:
    """Return the sum of the products in `terms`, in order, with negative coefficients as subtractions."""
    products = [
        -multiply(Number(-weight.value), term)
        if isinstance(weight, Number) and weight.value < 0
        else multiply(weight, term)
        for weight, term in terms
        if weight != ZERO
    ]
    return make_call(Operator.ADD, *products) if len(products) > 1 else add(*products)
