"""Verdicts on statements with integrals, series, limits, asymptotic relations and approximations."""

from pathlib import Path

import pytest

from mplproof.core.evidence import Step
from mplproof.core.expressions import Number
from mplproof.elaboration.reader import read_statement
from mplproof.engine.decision import confirm, decide
from mplproof.prover.typed.entry import prove_typed
from mplproof.verifier import verify_counterexample

ROWS = [
    tuple(field.strip() for field in line.split(" | "))
    for line in (Path(__file__).parent / "calculus_verdicts.txt").read_text(encoding="utf-8").splitlines()
    if line and not line.startswith("#")
]


@pytest.mark.parametrize(
    ("verdict", "text", "detail"), [(*row, "")[:3] for row in ROWS], ids=[row[1] for row in ROWS]
)
def test_verdict(verdict, text, detail):
    outcome = decide(read_statement(text)[0])
    axioms = [dependency.removeprefix("axiom: ") for dependency in outcome.rests_on if "axiom" in dependency]
    assert (outcome.verdict, outcome.reason or "; ".join(axioms)) == (verdict, detail)


@pytest.mark.parametrize(
    "text",
    [
        "for a < b, a*b != 0: integral(1/x^2, x, a, b) = 1/a - 1/b",
        "for p >= 1: integral(x^(-p), x, 1, inf)*(p - 1) = 1",
        "integral(x/(1 + x^2), x, -inf, inf) = 0",
        "for -1 <= r < 1: sum(r^k, k, 0, inf) = 1/(1 - r)",
        "sum(1/k, k, 1, inf) - sum(1/(k + 1), k, 1, inf) = 1",
        "sum((-1)^(k + 1)/k, k, 1, inf) = sum(1/(2*k - 1), k, 1, inf) - sum(1/(2*k), k, 1, inf)",
        "for 0 <= x <= 1: limit(x^n, n, inf) = 0",
        "for a >= -1: sum(k^a, k, 1, n) = Theta(n^(a + 1)) as n -> inf",
        "n*(1 + sin(n)) = Theta(n) as n -> inf",
    ],
)
def test_false_claim_has_no_proof(text):
    assert prove_typed(read_statement(text)[0], effort=0.03).proof is None


def test_counterexample_with_closed_forms_is_confirmed_only_with_its_proof():
    [statement] = read_statement("integral(integral(x*y, y, 0, x), x, 0, 1) = 1/4")
    outcome = decide(statement)
    assert (outcome.verdict, outcome.values) == ("refuted", ("1/8", "1/4"))
    assert confirm(statement, outcome) == outcome
    assert verify_counterexample(statement, outcome.point) is None
    wrong_value = Step(outcome.proof.rule, (Number(7), outcome.proof.args[1]), outcome.proof.then)
    assert verify_counterexample(statement, outcome.point, wrong_value) is None


def test_false_asymptotic_relation_shows_both_leading_terms():
    outcome = decide(read_statement("sum(k*ln(k), k, 1, n) = O(n^2) as n -> inf")[0])
    assert outcome.values == ("about 0.5*n^2*ln(n)", "about n^2")
