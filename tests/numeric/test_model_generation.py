"""Generated models vary, meet their hypotheses, and keep derived values consistent."""

import numpy as np
import pytest

from mplproof.core.expressions import INFINITY, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.types import INTEGER, REAL, FunctionType, MatrixType, SequenceType, VectorType
from mplproof.numeric.evaluation import compute_margin, evaluate
from mplproof.numeric.generation.exact import to_exact_number
from mplproof.numeric.models import generate_models

d, t, r, x, y, z, f, w, A = map(Variable, "dtrxyzfwA")
VARIABLES = (
    *(("d", INTEGER), ("r", REAL), ("x", VectorType(d)), ("y", VectorType(d)), ("A", MatrixType(d, d))),
    *(("f", FunctionType((VectorType(d),))), ("w", SequenceType(VectorType(d)))),
)


def make_models(*given, count=12):
    statement = Statement(VARIABLES, (make_relation(d, ">=", 1), *given), make_relation(r, "=", r))
    return generate_models(statement, count)


def get_array(expression, model):
    return np.atleast_2d(evaluate(expression, model))


def make_gradient(body, point):
    return make_call(Operator.GRADIENT, body, z, point)


def test_models_have_several_sizes_and_both_signs_and_are_reproducible():
    models = make_models()
    entries = [get_array(x, model)[0, 0] for model in models]
    assert {evaluate(d, model) for model in models} >= {1, 2, 3}
    assert min(entries) < 0 < max(entries)
    assert entries == [get_array(x, model)[0, 0] for model in make_models()]


def test_models_have_the_stated_structure():
    unit_norms = [make_relation(make_call(Operator.NORM, vector), "=", 1) for vector in (x, y)]
    orthogonality = make_relation(make_call(Operator.INNER, x, y), "=", 0)
    definiteness = make_relation(A, "succ", r * make_call(Operator.IDENTITY, d))
    models = make_models(*unit_norms, orthogonality, definiteness)
    assert len(models) == 12
    for model in models:
        basis = np.hstack([get_array(x, model), get_array(y, model)])
        np.testing.assert_allclose(basis.T @ basis, np.eye(2), atol=1e-8)
        assert np.linalg.eigvalsh(get_array(A, model))[0] > evaluate(r, model)


def test_a_recurrence_defines_entries_that_the_statement_does_not_read():
    step = make_relation(make_call(Operator.ENTRY, w, t + 1), "=", make_call(Operator.ENTRY, w, t) + x)
    (model,) = make_models(
        make_call(Operator.FORALL, step, t, make_call(Operator.RANGE, 0, INFINITY)), count=1
    )
    difference = make_call(Operator.ENTRY, w, 500) - make_call(Operator.ENTRY, w, 0)
    np.testing.assert_allclose(get_array(difference, model), 500 * get_array(x, model))


def test_the_gradient_of_an_unknown_function_matches_its_finite_differences():
    application = make_call(Operator.APPLY, f, z)
    for model in make_models():
        analytic, estimated = make_gradient(application, x), make_gradient(application + 1, x)
        assert compute_margin(make_relation(analytic, "=", estimated), model) == 0


def test_contradictory_hypotheses_have_no_model():
    assert make_models(make_relation(make_call(Operator.NORM, x), "<", 0), count=2) == []


@pytest.mark.parametrize(
    ("value", "expected"),
    [(0.1 + 0.2, "3/10"), (1 / 3, "1/3"), (-(0.5**0.5), "neg(sqrt(1/2))"), (np.pi, "3141593/1000000")],
)
def test_floats_become_short_exact_numbers(value, expected):
    assert repr(to_exact_number(value)) == expected
