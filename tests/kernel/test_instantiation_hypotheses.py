"""The kernel accepts a model only if it meets each hypothesis at all indices and all arguments."""

import pytest
from model_literals import make_entry, make_forall_index, make_matrix, make_sequence, make_vector

from mplproof.core.expressions import Number, Relation, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.types import (
    INTEGER,
    REAL,
    SEQUENCE,
    FunctionType,
    MatrixType,
    SequenceType,
    SetType,
    VectorType,
)
from mplproof.kernel.errors import KernelError
from mplproof.kernel.evaluation.points import Fails, OutsideDomain, Undecided, Undefined
from mplproof.kernel.instantiation.certification import certify_model

t, s, u, v, w, x, f, A = map(Variable, "tsuvwxfA")
FALSE, TWO, REALS = make_relation(1, "<", 0), Number(2), make_call(Operator.REALS)
a_t, a_next, b_t, b_next = [make_entry(name, index) for name in "ab" for index in (t, t + 1)]
IS_POSITIVE = make_relation(a_t, ">", 0)
PARTIAL_SUM = make_call(Operator.SUM, make_entry("a", s), s, 0, t)

# The relations hold for all t >= 0. A false claim then fails only if the tables certainly extend.
SEQUENCE_CASES = {
    "constant tail": ([make_relation(a_t, "<=", a_next), IS_POSITIVE], (1, 2, 5), Fails),
    "fails at a listed index": ([make_relation(a_t, "<=", a_next)], (1, 3, 2), Undecided),
    "contraction": ([make_relation(a_next, "=", a_t / 2), IS_POSITIVE], (4, 2, 1), Fails),
    "index outside an entry": ([make_relation(a_next, "<=", a_t - 1 / (t + 1))], (4, 3, 2), Fails),
    "partial sums": ([make_relation(a_next, "=", PARTIAL_SUM), IS_POSITIVE], (1, 1, 2), Fails),
    "coupled recurrences": (
        [make_relation(a_next, "=", a_t + b_next), make_relation(b_next, "=", a_t + b_t)],
        (1, 3),
        Fails,
    ),
    "zero tail": (
        [make_relation(a_next, "<=", (1 - 1 / (t + 2)) * a_t), make_relation(a_t, ">=", 0)],
        (2, 1),
        Fails,
    ),
    "strictly increasing": ([make_relation(a_t, "<", a_next)], (1, 2), Fails),
    "strictly decreasing and positive": ([make_relation(a_next, "<", a_t), IS_POSITIVE], (2, 1), Fails),
    "strictly decreasing by a constant": (
        [make_relation(a_next, "<", a_t - 1), IS_POSITIVE],
        (4000, 2000),
        Undecided,
    ),
    "becomes negative": ([make_relation(a_next, "=", a_t - 1), IS_POSITIVE], (100, 99), Undecided),
    "exceeds a bound": (
        [make_relation(a_next, "=", 2 * a_t), make_relation(a_t, "<=", 1000)],
        (1, 2),
        Undecided,
    ),
    "reaches a pole": ([make_relation(a_next, "=", 0 * a_t / (t - 50))], (1, 0), Undecided),
    "strictly increasing integers": (
        [Relation((a_t + 1, a_next, Number(100)), ("<=", "<="))],
        (0, 1),
        Undecided,
    ),
    "bound on the index": ([make_relation(t, "<=", 50 + 0 * a_t)], (1, 1), Undecided),
    "two recurrences": (
        [make_relation(a_next, "=", a_t + t), make_relation(a_next, "<=", a_t + 50)],
        (1, 1),
        Undecided,
    ),
    "circular": (
        [make_relation(a_t, "=", b_t + make_call(Operator.MAX, 0, t - 50)), make_relation(b_t, "=", 1 * a_t)],
        (1, 2),
        Undecided,
    ),
}


@pytest.mark.parametrize("name", SEQUENCE_CASES)
def test_hypotheses_on_all_indices(name):
    relations, entries, expected = SEQUENCE_CASES[name]
    given = tuple(make_forall_index(relation, t) for relation in relations)
    statement = Statement((("a", SEQUENCE), ("b", SEQUENCE)), given, FALSE)
    point = {"a": make_sequence(*entries), "b": make_sequence(1, 2)}
    assert isinstance(certify_model(statement, point), expected)


def test_a_recurrence_does_not_extend_an_integer_sequence():
    given = (make_forall_index(make_relation(a_next, "=", a_t / 2), t),)
    statement = Statement((("a", SequenceType(INTEGER)),), given, FALSE)
    assert isinstance(certify_model(statement, {"a": make_sequence(1024, 512)}), Undecided)


def test_the_claim_reads_only_listed_entries():
    statement = Statement(
        (("a", SEQUENCE),), (make_forall_index(IS_POSITIVE, t),), make_relation(make_entry("a", 5), "<", 0)
    )
    assert certify_model(statement, {"a": make_sequence(1, 2)}) == Undecided("the table of a lacks an entry")


def apply_f(argument):
    return make_call(Operator.APPLY, f, argument)


def differentiate_f(argument):
    return make_call(Operator.GRADIENT, apply_f(x), x, argument)


IS_CONVEX = make_call(
    Operator.FORALL,
    make_relation(apply_f(w * u + (1 - w) * v), "<=", w * apply_f(u) + (1 - w) * apply_f(v)),
    w,
    make_call(Operator.INTERVAL, 0, 1),
)
IS_SMOOTH = make_relation(
    make_call(Operator.ABS, differentiate_f(u) - differentiate_f(v)),
    "<=",
    2 * make_call(Operator.NORM, u - v),
)


@pytest.mark.parametrize(
    ("proposition", "formula", "expected"),
    [
        (IS_CONVEX, x**2 - x, Fails),
        (IS_CONVEX, -(x**2), Undecided),
        (IS_CONVEX, x**2 + x**3 / 1000, Undecided),
        (IS_CONVEX.with_args(*IS_CONVEX.args[:2], make_call(Operator.INTERVAL, 0, 2)), x**2, Undecided),
        (IS_SMOOTH, -(x**2), Fails),
        (IS_SMOOTH, 2 * x**2, Undecided),
        (make_relation(apply_f(u), ">=", 0), (x - 1) ** 2, Fails),
        (make_relation(apply_f(u), ">", 0), (x - 1) ** 2, Undecided),
        (make_relation(apply_f(u), ">=", 0), x / 1000 + 1000, Undecided),
        (make_relation(apply_f(u + v), "=", apply_f(u) + apply_f(v)), 3 * x, Fails),
        (make_relation(apply_f(u + v), "=", apply_f(u) + apply_f(v)), 3 * x + 1, Undecided),
    ],
)
def test_hypotheses_on_all_arguments(proposition, formula, expected):
    hypothesis = make_call(Operator.FORALL, make_call(Operator.FORALL, proposition, v, REALS), u, REALS)
    statement = Statement((("f", FunctionType((REAL,))),), (hypothesis,), FALSE)
    assert isinstance(
        certify_model(statement, {"f": make_call(Operator.LAMBDA, formula, x, REALS)}), expected
    )


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        (VectorType(TWO), make_vector(1, 2, 3)),
        (MatrixType(TWO, TWO), make_vector(1, 2)),
        (VectorType(TWO), make_vector(1, make_call(Operator.LN, 0))),
        (VectorType(TWO), make_vector(1, make_call(Operator.KL, 1, 0))),
        (INTEGER, Number(1) / 2),
        (SetType(INTEGER), make_call(Operator.FINITE_SET, Number(1) / 2)),
        (FunctionType((REAL,)), make_call(Operator.LAMBDA, 1 / u, u, REALS)),
        (FunctionType((REAL, REAL)), make_call(Operator.LAMBDA, u, u, REALS)),
    ],
)
def test_a_value_of_another_type_is_rejected(declared, value):
    with pytest.raises(KernelError):
        certify_model(Statement((("x", declared),), (), FALSE), {"x": value})


@pytest.mark.parametrize("right", [apply_f(v), apply_f(u + 1), u])
def test_a_table_does_not_meet_a_hypothesis_that_relates_different_arguments(right):
    inner = make_call(Operator.FORALL, make_relation(apply_f(u), "<=", right), v, REALS)
    statement = Statement(
        (("f", FunctionType((REAL,))),), (make_call(Operator.FORALL, inner, u, REALS),), FALSE
    )
    assert isinstance(certify_model(statement, {"f": make_sequence(0, 1)}), Undecided)


def certify_matrix(given, claim, *rows):
    return certify_model(Statement((("A", MatrixType(TWO, TWO)),), given, claim), {"A": make_matrix(*rows)})


def test_a_singular_inverse_is_undefined_in_a_claim_and_excluded_in_a_hypothesis():
    inverse = make_call(Operator.INVERSE, A)
    relation = make_relation(0 * inverse, "=", 0 * A)
    expected = Undefined(0, ("undefined", "[[0, 0], [0, 0]]"), inverse, "the matrix is singular")
    assert certify_matrix((), relation, [1, 2], [2, 4]) == expected
    assert certify_matrix((relation,), FALSE, [1, 2], [2, 4]) == OutsideDomain(relation)


@pytest.mark.parametrize(
    ("rows", "comparator", "expected"),
    [
        (([1, 1], [1, 1]), "succeq", Fails),
        (([1, 1], [1, 1]), "succ", OutsideDomain),
        (([0, 0], [0, -1]), "succeq", OutsideDomain),
        (([1, 1], [0, 1]), "succeq", OutsideDomain),
        (([-2, 1], [1, -1]), "prec", Fails),
    ],
)
def test_the_semidefinite_order_needs_symmetry_and_all_eigenvalues(rows, comparator, expected):
    hypothesis = make_relation(A, comparator, make_call(Operator.ZEROS, 2, 2))
    assert isinstance(certify_matrix((hypothesis,), FALSE, *rows), expected)


def test_a_failure_between_matrices_shows_both_sides():
    claim = make_relation(A, "=", make_call(Operator.TRANSPOSE, A))
    assert certify_matrix((), claim, [0, "1/2"], [1, 0]) == Fails(
        0, ("[[0, 1/2], [1, 0]]", "[[0, 1], [1/2, 0]]")
    )


def test_a_gradient_at_a_kink_is_not_a_value():
    gradient = make_call(Operator.GRADIENT, make_call(Operator.ABS, make_entry("A", 1, 1)), A, A)
    assert isinstance(certify_matrix((), make_relation(gradient, "=", A), [0, 1], [1, 1]), Undefined)
