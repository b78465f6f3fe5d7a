"""Each operator has NumPy's value at several dimensions, in the kernel's expansion and in floating point."""

from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from flint import arb, ctx
from model_literals import make_list, make_matrix, make_sequence, make_table, make_vector

from mplproof.core.expressions import INFINITY, PI, Apply, E, Number, Variable, make_call, make_relation
from mplproof.core.operators import Category, Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import walk
from mplproof.core.typecheck import infer_type
from mplproof.core.types import (
    DISTRIBUTION,
    INTEGER,
    RANDOM,
    REAL,
    SEQUENCE,
    FunctionType,
    MatrixType,
    RandomType,
    VectorType,
)
from mplproof.kernel.errors import KernelError
from mplproof.kernel.evaluation.balls import PointEvaluator
from mplproof.kernel.evaluation.points import Fails, Holds
from mplproof.kernel.instantiation import expansion
from mplproof.kernel.instantiation.certification import certify_model
from mplproof.kernel.instantiation.values import EMPTY_SCOPE
from mplproof.numeric.evaluation import compiler, evaluate
from mplproof.numeric.evaluation.linear_algebra import from_matrix
from mplproof.numeric.model import LazyTable, Model, RandomValue

Op, call = Operator, make_call
n, t, i, z, x, y, A, B, S, X, Y, V, f, q = map(Variable, "ntizxyABSXYVfq")
TYPES = {
    "n": INTEGER,
    "t": REAL,
    "x": VectorType(n),
    "y": VectorType(n),
    "A": MatrixType(n, n),
    "S": MatrixType(n, n),
}
TYPES |= {
    "B": MatrixType(n, Number(2)),
    "X": RANDOM,
    "Y": RANDOM,
    "V": RandomType(VectorType(n)),
    "a": SEQUENCE,
}
TYPES |= {"f": FunctionType((VectorType(n),)), "q": DISTRIBUTION}
PROBABILITIES = np.array([1, 2, 2, 3]) / 8
UNCONDITIONAL, INDICES, X_I = call(Op.JOINT), call(Op.RANGE, 1, n), call(Op.ENTRY, x, i)
GIVEN_Y, JOINT_X = call(Op.JOINT, Y), call(Op.JOINT, X)
F_OF_Z, X_IS_POSITIVE = call(Op.APPLY, f, z), make_relation(X, ">", 0)


def compute_entropy(*columns):
    labels = np.unique(np.array(columns), axis=1, return_inverse=True)[1]
    masses = np.bincount(labels, PROBABILITIES)
    return -masses @ np.log(masses)


def compute_conditional_mean(values, selected):
    return np.average(values[selected], weights=PROBABILITIES[selected])


CASES = [
    (t * x - y / 2 + PI * E * y, lambda m: m.t * m.x - m.y / 2 + np.pi * np.e * m.y),
    (call(Op.MATMUL, call(Op.TRANSPOSE, x), A, B), lambda m: m.x.T @ m.A @ m.B),
    (call(Op.MATMUL, x, call(Op.TRANSPOSE, y)), lambda m: m.x @ m.y.T),
    (call(Op.INVERSE, A), lambda m: np.linalg.inv(m.A)),
    (call(Op.MATRIX_POWER, A, -2), lambda m: np.linalg.matrix_power(m.A, -2)),
    (call(Op.MATRIX_POWER, A, 0), lambda m: np.eye(m.n)),
    (
        call(Op.MATRIX_POWER, call(Op.MATRIX_SQRT, call(Op.MATMUL, call(Op.TRANSPOSE, B), B)), 2),
        lambda m: m.B.T @ m.B,
    ),
    (call(Op.TRACE, A), lambda m: np.trace(m.A)),
    (call(Op.DETERMINANT, call(Op.SQRT, 2) * A), lambda m: np.linalg.det(np.sqrt(2) * m.A)),
    (call(Op.MAX_EIGENVALUE, S), lambda m: np.linalg.eigvalsh(m.S)[-1]),
    (call(Op.MIN_EIGENVALUE, S), lambda m: np.linalg.eigvalsh(m.S)[0]),
    (call(Op.SPECTRAL_NORM, PI * B), lambda m: np.linalg.norm(np.pi * m.B, 2)),
    (call(Op.INNER, A, S), lambda m: np.sum(m.A * m.S)),
    (call(Op.NORM, B) + call(Op.NORM, x) ** 2, lambda m: np.linalg.norm(m.B) + np.sum(m.x**2)),
    (call(Op.P_NORM, x, 3), lambda m: np.linalg.norm(m.x[:, 0], 3)),
    (call(Op.P_NORM, x, INFINITY), lambda m: abs(m.x).max()),
    (call(Op.HADAMARD, A, S), lambda m: m.A * m.S),
    (
        call(Op.DIAGONAL, x) + call(Op.IDENTITY, n) + call(Op.ONES, n, n),
        lambda m: np.diag(m.x[:, 0]) + np.eye(m.n) + 1,
    ),
    (call(Op.VECTOR, x, t, call(Op.ZEROS, n)), lambda m: np.vstack([m.x, m.t, 0 * m.x])),
    (
        call(Op.MATRIX, make_list(A, x), make_list(call(Op.TRANSPOSE, y), t)),
        lambda m: np.block([[m.A, m.x], [m.y.T, m.t]]),
    ),
    (call(Op.ENTRY, B, n, 1) + call(Op.ENTRY, Variable("a"), n + 1), lambda m: m.B[-1, 0] + (m.n + 1) ** 2),
    (call(Op.SUM, X_I * y, i, 2, n), lambda m: m.x[1:].sum() * m.y),
    (call(Op.PRODUCT, X_I, i, 1, n), lambda m: m.x.prod()),
    (
        call(Op.SUM_OVER, X_I, i, call(Op.FILTER, make_relation(X_I, ">", 0), i, INDICES)),
        lambda m: m.x[m.x > 0].sum(),
    ),
    (
        call(Op.PRODUCT_OVER, z + 1, z, call(Op.FINITE_SET, 1, n, 2)),
        lambda m: np.prod(np.unique([1, m.n, 2]) + 1),
    ),
    (call(Op.CARDINALITY, call(Op.FINITE_SET, 1, n)), lambda m: len({1, m.n})),
    (call(Op.MAX_OVER, X_I, i, INDICES) - call(Op.INFIMUM, X_I, i, INDICES), lambda m: np.ptp(m.x)),
    (call(Op.SUPREMUM, X_I, i, INDICES) - call(Op.MIN_OVER, X_I, i, INDICES), lambda m: np.ptp(m.x)),
    (
        call(Op.ARGMAX, X_I, i, INDICES) - call(Op.ARGMIN, X_I, i, INDICES),
        lambda m: m.x.argmax() - m.x.argmin(),
    ),
    (
        call(Op.ARGMIN, call(Op.NORM, z - x) ** 2 + call(Op.INNER, y, z), z, call(Op.REALS, n)),
        lambda m: m.x - m.y / 2,
    ),
    (call(Op.SUPREMUM, t * z - z**2, z, call(Op.REALS)), lambda m: m.t**2 / 4),
    (call(Op.GRADIENT, F_OF_Z, z, x + y), lambda m: 2 * (m.x + m.y) + 1),
    (call(Op.GRADIENT, call(Op.NORM, x), x, x), lambda m: m.x / np.linalg.norm(m.x)),
    (call(Op.GRADIENT, call(Op.LN, call(Op.DETERMINANT, A) ** 2), A, A), lambda m: 2 * np.linalg.inv(m.A).T),
    (call(Op.JACOBIAN, call(Op.MATMUL, call(Op.TRANSPOSE, B), z), z, x), lambda m: m.B.T),
    (call(Op.HESSIAN, call(Op.MATMUL, call(Op.TRANSPOSE, z), A, z), z, x), lambda m: m.A + m.A.T),
    (call(Op.DIFF, call(Op.EXP, t) * x, t), lambda m: np.exp(m.t) * m.x),
    (call(Op.APPLY, call(Op.LAMBDA, z**2, z, call(Op.REALS)), t), lambda m: m.t**2),
    (call(Op.EXPECTATION, X * V, UNCONDITIONAL), lambda m: m.V @ (PROBABILITIES * m.X)[:, None]),
    (call(Op.EXPECTATION, X, GIVEN_Y), lambda m: compute_conditional_mean(m.X, m.Y[0] == m.Y)),
    (
        call(Op.EXPECTATION, Y, UNCONDITIONAL, call(Op.INDICATOR, X_IS_POSITIVE)),
        lambda m: compute_conditional_mean(m.Y, m.X > 0),
    ),
    (call(Op.VARIANCE, V, UNCONDITIONAL), lambda m: np.cov(m.V, aweights=PROBABILITIES, bias=True)),
    (
        call(Op.COVARIANCE, V, X, UNCONDITIONAL),
        lambda m: np.cov(m.V, m.X, aweights=PROBABILITIES, bias=True)[:-1, -1:],
    ),
    (call(Op.ENTROPY, JOINT_X, GIVEN_Y), lambda m: compute_entropy(m.X, m.Y) - compute_entropy(m.Y)),
    (
        call(Op.INFORMATION, JOINT_X, GIVEN_Y, UNCONDITIONAL),
        lambda m: compute_entropy(m.X) + compute_entropy(m.Y) - compute_entropy(m.X, m.Y),
    ),
    (
        call(Op.TOTAL_VARIATION, JOINT_X, GIVEN_Y),
        lambda m: sum(abs(PROBABILITIES @ (k == m.X) - PROBABILITIES @ (k == m.Y)) for k in range(-3, 4)) / 2,
    ),
    (call(Op.MASS, JOINT_X, GIVEN_Y), lambda m: compute_conditional_mean(m.X[0] == m.X, m.Y[0] == m.Y)),
    (call(Op.WEIGHT, q, GIVEN_Y, UNCONDITIONAL), lambda m: [0.25, 0.75][int(m.Y[0])]),
    (call(Op.RELATIVE_ENTROPY, n, t), lambda m: m.n * np.log(m.n / m.t)),
    (
        call(Op.CASES, make_relation(n, "=", 1), x, make_relation(n, "<", 3), y, -y),
        lambda m: [m.x, m.y, -m.y][m.n - 1],
    ),
    (
        call(Op.INDICATOR, call(Op.FORALL, make_relation(X_I, ">", -2), i, INDICES)),
        lambda m: (m.x > -2).all(),
    ),
    (
        call(Op.INDICATOR, call(Op.IMPLIES, make_relation(n, ">", 1), make_relation(n, ">", 2))),
        lambda m: m.n != 2,
    ),
    (call(Op.INDICATOR, call(Op.OR, make_relation(n, "=", 1), make_relation(x, "=", y))), lambda m: m.n == 1),
    (call(Op.INDICATOR, call(Op.MEMBER, n, call(Op.INTERVAL, 2, INFINITY))), lambda m: m.n >= 2),
    (call(Op.INDICATOR, call(Op.MEMBER, n / 2, call(Op.INTEGERS))), lambda m: m.n == 2),
    (
        call(Op.INDICATOR, make_relation(S, "succ", -4 * call(Op.IDENTITY, n))),
        lambda m: np.linalg.eigvalsh(m.S)[0] > -4,
    ),
    (call(Op.INDICATOR, make_relation(A, "succeq", A)), lambda m: (m.A == m.A.T).all()),
    (Apply(Op.POLYGAMMA, (Number(1),), order=1) * x, lambda m: np.pi**2 / 6 * m.x),
]
NORM_SQUARED = call(Op.NORM, x) ** 2
# The kernel leaves these binders in place, and encloses them.
LIMIT_CASES = [
    (call(Op.INTEGRAL, call(Op.NORM, z * x) ** 2, z, 0, 1), lambda m: np.sum(m.x**2) / 3),
    (
        call(Op.INTEGRAL_OVER, NORM_SQUARED * call(Op.EXP, -z), z, call(Op.INTERVAL, 0, INFINITY)),
        lambda m: np.sum(m.x**2),
    ),
    (call(Op.SERIES, NORM_SQUARED / Number(2) ** i, i, 0), lambda m: 2 * np.sum(m.x**2)),
    (call(Op.LIMIT, NORM_SQUARED + 1 / i, i, call(Op.INTEGERS), INFINITY), lambda m: np.sum(m.x**2)),
]


@pytest.fixture(scope="module", params=[(size, seed) for size in (1, 2, 3) for seed in (0, 1)], ids=str)
def values(request):
    size, seed = request.param
    random = np.random.default_rng(seed)
    matrix = random.integers(-3, 4, (size, size))
    return SimpleNamespace(
        n=size,
        t=0.75,
        x=random.permutation([-3, -1, 2, 4])[:size, None],
        y=random.integers(5, 9, (size, 1)),
        A=matrix + 11 * np.eye(size, dtype=int),
        S=matrix + matrix.T,
        B=random.integers(1, 5, (size, 2)),
        X=random.permutation([-1, 1, 1, 3]),
        Y=random.permutation([0, 0, 1, 1]),
        V=random.integers(-3, 4, (size, 4)),
    )


def make_point(values):
    point = {"n": Number(values.n), "t": Number(Fraction(values.t)), "Pr": make_list(*PROBABILITIES.tolist())}
    point |= {name: make_matrix(*getattr(values, name).tolist()) for name in "xyASB"}
    point |= {name: make_list(*getattr(values, name).tolist()) for name in "XY"}
    body = call(Op.INNER, z, z + call(Op.ONES, values.n))
    return point | {
        "V": make_list(*[make_vector(*column) for column in values.V.T.tolist()]),
        "a": make_sequence(*[index**2 for index in range(5)]),
        "f": call(Op.LAMBDA, body, z, call(Op.REALS, values.n)),
        "q": make_table(([0], [], "1/4"), ([1], [], "3/4")),
    }


def make_float_model(values):
    floats = {"n": float(values.n), "t": values.t, "q": {(): {(0.0,): 0.25, (1.0,): 0.75}}}
    floats |= {name: from_matrix(1.0 * getattr(values, name)) for name in "xyASB"}
    floats |= {name: RandomValue(map(float, getattr(values, name))) for name in "XY"}
    floats["V"] = RandomValue([from_matrix(1.0 * column[:, None]) for column in values.V.T])
    floats |= {"a": LazyTable(lambda key: key[0] ** 2), "f": lambda z: float(np.sum(z * (z + 1)))}
    model = Model("e", frozenset("XYV"), floats.__getitem__)
    model.probabilities = PROBABILITIES.tolist()
    return model


def make_statement(claim):
    return Statement(tuple(TYPES.items()), (), claim)


def test_expansion_matches_numpy(values):
    with ctx.workprec(128):
        expander = expansion.Expander(make_statement(make_relation(0, "=", 0)), make_point(values))
        evaluator = PointEvaluator(expander.derivative_point, "e")
        for expression, compute_expected in CASES:
            infer_type(expression, TYPES)
            array = expander.expand_array(expression, EMPTY_SCOPE)
            actual = [[float(arb(evaluator.evaluate(entry))) for entry in row] for row in array]
            expected = 1.0 * np.atleast_2d(compute_expected(values))
            np.testing.assert_allclose(actual, expected, atol=1e-10, err_msg=repr(expression), strict=True)


def test_float_evaluation_matches_numpy(values):
    for expression, compute_expected in CASES + LIMIT_CASES:
        actual = np.atleast_2d(evaluate(expression, make_float_model(values)))
        expected = 1.0 * np.atleast_2d(compute_expected(values))
        np.testing.assert_allclose(
            actual, expected, rtol=1e-6, atol=1e-6, err_msg=repr(expression), strict=True
        )


def test_limits_are_enclosed_with_their_bodies_expanded(values):
    for expression, compute_expected in LIMIT_CASES:
        lower_bound = Number(Fraction(float(compute_expected(values))) * Fraction(999, 1000))
        for comparator, result_type in ((">", Holds), ("<", Fails)):
            statement = make_statement(make_relation(expression, comparator, lower_bound))
            assert isinstance(certify_model(statement, make_point(values)), result_type), expression


@pytest.mark.parametrize("backend", [expansion, compiler], ids=["kernel", "floats"])
def test_every_operator_is_covered_or_rejected(backend):
    covered = {node.operator for expression, _ in CASES + LIMIT_CASES for node in walk(expression)}
    scalar_functions = {operator for operator in Operator if operator.category is Category.FUNCTION}
    assert set(Operator) - covered - scalar_functions - backend.REJECTED_OPERATORS == set()


def test_rejected_operators_have_no_value(values):
    expander = expansion.Expander(make_statement(make_relation(0, "=", 0)), make_point(values))
    for operator in expansion.REJECTED_OPERATORS:
        node = Apply(operator, (t,) * operator.min_arity)
        assert np.isnan(evaluate(node, make_float_model(values)))
        with pytest.raises(KernelError, match="has no value in a model"):
            expander.expand(node, EMPTY_SCOPE)
