"""Random well-typed expressions, and models in which the floating-point evaluator computes them."""

import numpy as np

from mplproof.core.expressions import INFINITY, Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator as Op
from mplproof.core.statements import Statement
from mplproof.core.types import (
    INTEGER,
    RANDOM,
    REAL,
    SEQUENCE,
    FunctionType,
    MatrixType,
    SequenceType,
    VectorType,
)
from mplproof.kernel.typed.goals import make_typed_goal
from mplproof.numeric.evaluation import evaluate
from mplproof.numeric.models import generate_models

d, m, n, c, p, a, b, x, y, u, v, A, B, S, C, X, Y, Z, f = map(Variable, "dmncpabxyuvABSCXYZf")
VARIABLES = {
    **dict.fromkeys("dmn", INTEGER),
    **dict.fromkeys("cp", REAL),
    **dict.fromkeys("ab", SEQUENCE),
    **dict.fromkeys("xy", VectorType(d)),
    **dict.fromkeys("ABS", MatrixType(d, d)),
    **dict.fromkeys("XYZ", RANDOM),
    **{"u": VectorType(m), "v": SequenceType(VectorType(d)), "C": MatrixType(d, m)},
    "f": FunctionType((VectorType(d),), REAL),
}


def make_joint(*variables):
    return make_call(Op.JOINT, *variables)


def make_entry(array, *indices):
    return make_call(Op.ENTRY, array, *indices)


def multiply(*factors):
    return make_call(Op.MATMUL, *factors)


def transpose(matrix):
    return make_call(Op.TRANSPOSE, matrix)


INDEX = Variable("i")
HYPOTHESES = (
    *(
        make_relation(d, ">=", 1),
        make_relation(m, ">=", 1),
        make_relation(n, ">=", 0),
        make_relation(p, ">", 0),
    ),
    make_call(
        Op.FORALL, make_relation(make_entry(b, INDEX), ">", 0), INDEX, make_call(Op.RANGE, 1, INFINITY)
    ),
    make_relation(S, "succ", make_call(Op.ZEROS, d, d)),
    make_relation(make_call(Op.INFORMATION, make_joint(X), make_joint(Y), make_joint()), "=", 0),
)
STATEMENT = Statement(tuple(VARIABLES.items()), HYPOTHESES, make_relation(0, "=", 0))
GOAL = make_typed_goal(STATEMENT)
MODELS = generate_models(STATEMENT, 7)


class Generator:
    """Draws expressions of a given shape from `random`, a `random.Random`."""

    def __init__(self, random, indices=(), is_random=False):
        self.random, self.indices, self.is_random = random, indices, is_random

    def choose(self, *options):
        return self.random.choice(options)()

    def draw_index(self):
        return self.random.choice([*self.indices, *self.indices, n, Number(1)]) + self.random.choice(
            [0, 0, 1, -1]
        )

    def draw_aggregate(self, operator, shape, depth):
        index = Variable(f"k{len(self.indices)}")
        inner = Generator(self.random, (*self.indices, index), self.is_random)
        low = self.random.choice([0, 1, 1, 2])
        high = self.random.choice([n, d, d, n + 1, d - 1, 2, *self.indices])
        return make_call(operator, getattr(inner, f"draw_{shape}")(depth - 1), index, low, high)

    def draw_expectation(self, shape, depth):
        body = getattr(Generator(self.random, self.indices, True), f"draw_{shape}")(depth - 1)
        given = self.random.choice([(), (), (X,), (Z,), (X, Z)]) if self.is_random else ()
        return make_call(Op.EXPECTATION, body, make_joint(*given))

    def draw_scalar(self, depth):
        if depth <= 0:
            leaves = [
                c,
                p,
                Number(self.random.choice([-2, 1, 2, 3])),
                n,
                *self.indices,
                *[X, Y, Z] * self.is_random * 2,
            ]
            return self.random.choice(
                [*leaves, *[make_entry(each, self.draw_index()) for each in (a, a, b, b)]]
            )
        scalar, vector, matrix = (
            lambda draw=draw: draw(depth - self.random.choice([1, 1, 2]))
            for draw in (self.draw_scalar, self.draw_vector, self.draw_matrix)
        )
        comparator = self.random.choice(["<", "<=", "=", ">", "!="])
        return self.choose(
            lambda: scalar() + scalar(),
            lambda: scalar() - scalar(),
            lambda: scalar() * scalar(),
            lambda: scalar() * scalar(),
            lambda: scalar() / scalar(),
            lambda: scalar() ** self.random.choice([2, -1, -2, Number(1) / 2, n + 1, n - 1, c]),
            lambda: make_call(self.random.choice([Op.ABS, Op.SQRT, Op.LN, Op.EXP]), scalar()),
            lambda: make_call(self.random.choice([Op.MIN, Op.MAX]), scalar(), scalar()),
            lambda: make_call(Op.INDICATOR, make_relation(scalar(), comparator, scalar())),
            lambda: make_call(
                Op.INNER, *self.choose(lambda: (vector(), vector()), lambda: (matrix(), matrix()))
            ),
            lambda: make_call(self.random.choice([Op.NORM, Op.SPECTRAL_NORM]), self.choose(vector, matrix)),
            lambda: make_call(Op.P_NORM, vector(), self.random.choice([1, 3, INFINITY])),
            lambda: make_call(self.random.choice([Op.TRACE, Op.DETERMINANT]), matrix()),
            lambda: multiply(transpose(vector()), matrix(), vector()),
            lambda: self.choose(lambda: make_entry(vector(), 1), lambda: make_entry(matrix(), 1, d)),
            lambda: self.draw_aggregate(self.random.choice([Op.SUM, Op.SUM, Op.PRODUCT]), "scalar", depth),
            lambda: self.draw_aggregate(Op.SUM, "scalar", depth),
            lambda: self.draw_expectation("scalar", depth),
            lambda: self.draw_expectation("scalar", depth),
            lambda: make_call(Op.COVARIANCE, X * scalar(), Y + Z, make_joint()),
        )

    def draw_vector(self, depth):
        if depth <= 0:
            return self.random.choice([x, y, multiply(C, u), make_entry(v, self.draw_index())])
        return self.choose(
            lambda: self.draw_vector(depth - 1) - self.draw_vector(depth - 1),
            lambda: self.draw_scalar(depth - 1) * self.draw_vector(depth - 1),
            lambda: multiply(self.draw_matrix(depth - 1), self.draw_vector(depth - 1)),
            lambda: self.draw_aggregate(Op.SUM, "vector", depth),
            lambda: self.draw_expectation("vector", depth),
            lambda: make_call(Op.GRADIENT, Generator(self.random).draw_scalar(depth), x, self.draw_vector(0)),
        )

    def draw_matrix(self, depth):
        if depth <= 0:
            return self.random.choice(
                [A, B, S, make_call(Op.IDENTITY, d), multiply(C, transpose(C)), make_call(Op.MATRIX_SQRT, S)]
            )
        return self.choose(
            lambda: self.draw_matrix(depth - 1) + self.draw_matrix(depth - 1),
            lambda: self.draw_scalar(depth - 1) * self.draw_matrix(depth - 1),
            lambda: multiply(self.draw_matrix(depth - 1), self.draw_matrix(depth - 1)),
            lambda: multiply(self.draw_vector(depth - 1), transpose(self.draw_vector(depth - 1))),
            lambda: transpose(self.draw_matrix(depth - 1)),
            lambda: make_call(
                Op.INVERSE, self.draw_matrix(depth - 1) if self.random.random() < 0.5 else S + A
            ),
            lambda: self.draw_aggregate(Op.SUM, "matrix", depth),
            lambda: make_call(Op.GRADIENT, Generator(self.random).draw_scalar(depth), A, B),
        )


def compute_value(expression, model):
    """Return the value of `expression` as a flat array, or None if it is undefined or very large."""
    value = np.ravel(np.asarray(evaluate(expression, model), dtype=float))
    return value if np.all(np.abs(value) < 1e6) else None
