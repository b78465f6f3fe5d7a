"""The rule `boxes`, its search, and certificates that it must reject."""

import pytest

from mplproof.elaboration.reader import Context, read_statement
from mplproof.kernel.errors import KernelError
from mplproof.kernel.intervals.boxes import MAX_PLAN_LENGTH, prove_on_boxes
from mplproof.kernel.replay import replay_proof
from mplproof.prover.tactics.boxes import find_box_proof
from mplproof.prover.work import WORK


def parse_statement(text):
    (statement,) = read_statement(text, Context(base="e"))
    return statement


@pytest.mark.parametrize(
    "text",
    [
        "for 0 <= x <= 1: abs(atan(x) - x/(1 + 0.28*x^2)) < 0.005",
        "for abs(x) <= 1/8: abs(exp(x) - (1 + x + x^2/2 + x^3/6 + x^4/24 + x^5/120 + x^6/720)) <= 10^(-10)",
        "for -1 <= x <= 1: sqrt(1 - x^2) + acos(x) < 3.2",
        "for 0 <= p <= 1: H(p) < 0.6932",
        "for 0 <= p <= 1, 1/4 <= q <= 1/2: KL(p, q) < 1.4",
        "for -3 <= x <= 3: floor(x)*x >= -1/2",
        "for -1 <= x <= 1: abs(sin(x)) <= abs(x) + 1/100",
        "for 0 <= x <= 2: max(x, cos(x)) > 0.739",
        "for 1/2 <= x <= 3: 0.8856 < gamma(x) < 2.1",
        "for 0 < x < y < 1: x*y - x - y > -1.001",
        "for 1 <= x <= 2: x^2 - x + 1 != 0",
        "for n in Z, 1 <= n <= 50: ln(n) < sqrt(n)",
        "for abs(x) <= 2, abs(y) <= 2, x^2 + y^2 <= 1: x + y < 1.5",
        "for abs(x) <= 2, abs(y) <= 2, abs(z) <= 2: x^4 + y^4 + z^4 - 4*x*y*z > -6.001 - 2",
    ],
)
def test_a_subdivision_is_found_and_replayed(text):
    statement = parse_statement(text)
    assert replay_proof(statement, find_box_proof(statement)).smt_goals == ()


@pytest.mark.parametrize(
    "text",
    [
        "for x >= 0: exp(x) > 0",
        "for -1 <= x <= 2: exp(x) >= 1 + x",
        "for 0 <= x <= 1: x*ln(x) < 1",
        "for 0 <= x <= 1: x/x > 0",
        "for 0 <= x <= 1: 0*ln(x - 1/3) + 1 > 0",
        "for 0 <= x <= 1: x > 0",
        "for 1 <= x <= 2: x + 0*ln((x - 3/2)^2) > 0",
        "for 0 <= x <= 1, x + 1 > 1/2: x > 2",
        "for 0 <= x <= 1, x - 1 < 1/2: x > 2",
        "for 0 <= x <= 3: tan(x)^2 + 1 > 0",
        "for 2 <= p <= 3, 4 <= q <= 5: KL(p, q) > -100",
        "for -2.6 <= n <= -2.5, 1/8 <= k <= 1/4: binomial(n, k) < 1000",
        "for -2 <= x <= -1: x^(1/3) < 5",
        "for 0 <= x <= 1: 1 + x - 2*exp(-10^20*(x - 0.3712)^2) > 0",
        "for 0 <= x <= 1.9: x - 2*floor(x) > -1/2",
        "for -1 <= x <= 1: diff(abs(x), x) < 2",
        "for 0 <= x <= 1, 1/2 <= x^2: 0.72 < x",
        "for 0 <= x <= 1, x^2 = 1/4: x > 0.6",
        "for 0 <= x <= 1: x = x + 1",
        "for 0 <= x <= 1: x + KL(1/2, 0) - KL(1/2, 0) > -1",
    ],
)
def test_unbounded_tight_false_and_undefined_claims_fail_quickly(text):
    statement, initial_work = parse_statement(text), WORK.done
    assert find_box_proof(statement) is None
    assert WORK.done - initial_work < 5000
    for plan in (".", "..", "a..", "a...", "aa..a.."):
        for constrained in (False, True):
            with pytest.raises(KernelError):
                prove_on_boxes(statement, constrained, [plan])


TRUE_CLAIM = "for 0 <= x <= 10: sin(x) + sin(3*x) < 1.54"


def test_corrupted_plans_are_rejected():
    statement = parse_statement(TRUE_CLAIM)
    constrained, (plan,) = find_box_proof(statement).args
    assert prove_on_boxes(statement, constrained, [plan]) is None
    invalid_plans = [
        [],
        [plan, plan],
        [""],
        ["."],
        [plan[:-1]],
        [plan + "."],
        [plan[1:]],
        [plan.replace("a", "b")],
    ]
    for plans in (*invalid_plans, [plan.replace(".", "?")], ["a" * (MAX_PLAN_LENGTH + 1)]):
        with pytest.raises(KernelError):
            prove_on_boxes(statement, constrained, plans)


@pytest.mark.parametrize(("old", "new"), [("1.54", "1.5396"), ("0 <= x", "x"), ("< 1.54", "> 1.54")])
def test_a_plan_is_rejected_for_a_false_claim(old, new):
    with pytest.raises(KernelError):
        prove_on_boxes(
            parse_statement(TRUE_CLAIM.replace(old, new)), *find_box_proof(parse_statement(TRUE_CLAIM)).args
        )


def test_the_search_stops_at_its_bound_on_steps():
    assert find_box_proof(parse_statement(TRUE_CLAIM), effort=0.0001) is None
