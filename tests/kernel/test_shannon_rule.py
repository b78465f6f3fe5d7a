"""Shannon inequalities are proved, and the kernel's rule takes nothing else."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mplproof.core.expressions import Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.types import RANDOM, REAL
from mplproof.elaboration.reader import Context, read_statement
from mplproof.engine.decision import decide
from mplproof.kernel.errors import KernelError
from mplproof.kernel.evaluation.points import Fails
from mplproof.kernel.instantiation.certification import certify_model
from mplproof.kernel.rules.entropy import check_shannon_proof
from mplproof.prover.tactics import entropy
from mplproof.syntax.printers.plain import format_plain

ONE = Number(1)


def parse_statement(text):
    (statement,) = read_statement(text, Context("2"))
    return statement


@pytest.mark.parametrize(
    "text",
    [
        "I((A, B); C) = I(B; C | A) + I(A; C)",
        r"for A \perp B: I(A, B; C) \ge I(A; C) + I(B; C)",
        "for A ⊥ B | C: I(A; B) <= I(A; C)",
        "for W -> X -> Y -> Z: I(W; Z) <= I(X; Y)",
        "for X, Y random, Y = f(X): H(Y) <= H(X)",
        "for Y function of (U, X), H(Y | X) = H(p): I(Y; U | X) = H(p)",
        "for X, Y, Z random, Z = X + Y: H(Z) <= H(X) + H(Y)",
        r"for X_1, X_2, X_3 independent: H(U) \ge I(X_1, X_2, X_3; U) \ge \sum_{i=1}^3 I(X_i; U)",
        "for I(X; Y) > c: H(X)/3 > c/3",
        "for X random: H(X) + 1/7 > 0",
        "H(A, B, C) <= (H(A, B) + H(B, C) + H(A, C))/2",
    ],
)
def test_proved_with_an_outline(text):
    statement = parse_statement(text)
    outcome = decide(statement)
    assert outcome.verdict == "proved"
    assert check_shannon_proof(statement, *outcome.proof.args) is None
    assert entropy.make_shannon_outline(statement, outcome.proof)


def test_hans_inequality_has_a_short_proof():
    names = [f"X{i}" for i in range(14)]
    others = " + ".join(f"H({', '.join(x for x in names if x != left)})" for left in names)
    assert len(decide(parse_statement(f"13*H({', '.join(names)}) <= {others}")).proof.args[0]) == 13


def test_a_true_inequality_that_is_not_shannons_is_not_refuted():
    zhang_yeung = parse_statement("2*I(C; D) <= I(A; B) + I(A; C, D) + 3*I(C; D | A) + I(C; D | B)")
    assert decide(zhang_yeung, effort=0.2).verdict == "tested"


def test_contradictory_hypotheses():
    assert decide(parse_statement("for I(X; Y) > H(X): H(X) = 3")).verdict == "vacuous"


@pytest.mark.parametrize(
    ("text", "sums"),
    [
        ("I(A; B) <= 0", [((Number(-1), 1, 2, 0),)]),  # a negative weight
        ("for I(A; B) >= 1: I(A; B) <= 1", [((Number(-1), 0),)]),
        ("I(A; B) >= 0", [((Number(2), 1, 2, 0),)]),  # something is left over
        ("I(A; B) > 0", [((ONE, 1, 2, 0),)]),  # nothing is strict
        ("for I(A; B) > 0: H(A | B) > 0", [((ONE, 1, 1, 2), (Number(0), 0))]),
        ("I(A; B) >= 1", [((ONE, 1, 2, 0),)]),  # the constant is negative
        ("I(A; B) = 0", [((ONE, 1, 2, 0),)]),  # only one direction
        ("I(A; B) != 0", []),
        ("for I(A; B) != 0: I(A; B) <= 0", [((ONE, 0),)]),
        ("for I(A; B) <= 0: I(A; B) <= 0", [((ONE, -1),)]),
        ("I(A; B) >= 0", [((ONE, 1, 2, 0), (ONE, 4, 0, 0))]),  # no such variable
        ("I(A; B) + 1/x - 1/x >= 0", [((ONE, 1, 2, 0),)]),  # undefined at 0
        ("I(A; B) + 0*ln(x) >= 0", [((ONE, 1, 2, 0),)]),
        ("I(A; B)/0 >= 0", [()]),
        ("I(A; B)*x >= 0", [((ONE, 1, 2, 0),)]),
        ("for KL(p, q) >= H(A | B): KL(p, q) - KL(p, q) >= 0", [()]),  # infinity less infinity
        ("for A, B random, A = B^2: H(B) <= H(A)", [((ONE, 0), (ONE, 1, 1, 2))]),
        ("for A, B random, A <= B: H(A | B) <= 0", [((ONE, 0),)]),
        ("I(A; B) >= 0", [(("1", 1, 2, 0),)]),
        ("I(A; B) >= 0", [None]),
    ],
)
def test_a_wrong_certificate_is_rejected(text, sums):
    with pytest.raises(KernelError):
        check_shannon_proof(parse_statement(text), *sums)


def test_a_number_has_no_entropy():
    statement = parse_statement("H(A | B) >= 0")._replace(variables=(("A", RANDOM), ("B", REAL)))
    with pytest.raises(KernelError):
        check_shannon_proof(statement, ((ONE, 1, 1, 0),))


JOINTS = st.lists(st.sampled_from("ABC"), max_size=2).map(
    lambda names: make_call(Operator.JOINT, *map(Variable, names))
)
TERMS = st.builds(
    lambda c, *sets: c * make_call(Operator.INFORMATION, *sets), st.integers(-1, 2), JOINTS, JOINTS, JOINTS
)
FORMS = st.builds(
    lambda terms, c: make_call(Operator.ADD, c, *terms),
    st.lists(TERMS, min_size=1, max_size=3),
    st.integers(-1, 1),
)
RELATIONS = st.builds(make_relation, FORMS, st.sampled_from([">=", ">=", ">", "="]), st.just(0))
ROWS = st.lists(st.tuples(*[st.integers(0, 1)] * 3, st.integers(1, 3)), min_size=1, max_size=5)


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.lists(RELATIONS, max_size=1), RELATIONS, ROWS)
def test_what_is_proved_fails_in_no_distribution(hypotheses, claim, rows):
    statement = Statement(tuple((name, RANDOM) for name in "ABC"), tuple(hypotheses), claim, "2")
    if proof := entropy.prove(statement):
        check_shannon_proof(statement, *proof.args)
        *columns, weights = zip(*rows, strict=True)
        point = {name: make_call(Operator.LIST, *column) for name, column in zip("ABC", columns, strict=True)}
        point["Pr"] = make_call(
            Operator.LIST, *[Number(Fraction(weight, sum(weights))) for weight in weights]
        )
        assert not isinstance(certify_model(statement, point), Fails), format_plain(statement)
