"""Claims about distributions are refuted by a model that the kernel certifies, or else tested."""

import pytest

from mplproof.core.evidence import SearchOptions
from mplproof.elaboration.reader import Context, read_statement
from mplproof.engine.decision import decide
from mplproof.kernel.evaluation.points import Fails
from mplproof.kernel.instantiation.certification import certify_model

LEARNER = (
    "for (X, Y), (X1, Y1) iid, U random, f function, (X, Y) independent of (X1, Y1, U), f(U, X1) = Y1: "
    "-log(1 - Pr[f(U, X) != Y]) <= I(X1, Y1; U)"
)


def parse_statement(text):
    (statement,) = read_statement(text, Context("2"))
    return statement


@pytest.mark.parametrize(
    "text",
    [
        "I(A, B; C) >= I(A; C) + I(B; C)",
        "for A ⊥ B: I(A; B | C) = 0",
        "for X -> Y -> Z: I(X; Z) >= I(X; Y)",
        "for X random: H(X) <= 1",
        "I(A; B) <= I(A; B | C) + I(A; B | D) + I(C; D)",  # Ingleton's
        "for X random, X > 0: E[log(X)] >= log(E[X])",
        "for X random, a > 0: Pr[X >= a] <= E[X]/a",
        "for X random, E[X] = 0: E[X^3] = 0",
        "for x in R^n, x_i >= 0: sum(x_i^2, i, 1, n) >= sum(x_i, i, 1, n)^2",
        "for x in R^n, sum(x_i, i, 1, n) = 0: sum(x_i^3, i, 1, n) = 0",
        "for p, q in simplex(n), p > 0, q > 0: KL(p, q) = KL(q, p)",
        "for U, N random, g function, g in {0, 1}, g(U) = N: E[N] <= 1/2",
        "for U random, g function, g in {0, 1}: Var[g(U)] = 0",
        LEARNER + "/2",
    ],
)
def test_refuted_by_a_certified_model(text):
    statement = parse_statement(text)
    outcome = decide(statement)
    assert outcome.verdict == "refuted"
    assert isinstance(certify_model(statement, outcome.point), Fails)


@pytest.mark.parametrize(
    "text",
    [
        r"for A, B random, q distribution, q > 0: I(A; B) \ge \mathbb{E}[\log \frac{q(A|B)}{P(A)}]",
        "for L random, L in [0, 1]: E[H(L)] <= H(E[L])",
        "for X, Y independent: E[X*Y] = E[X]*E[Y]",
        "for U random, l function, E[2^(-l(U))/P(U)] <= 1: E[l(U)] >= H(U)",
        r"for n in N: \left(\sum_{i=1}^n a_i b_i\right)^2 \le (\sum_{i=1}^n a_i^2)(\sum_{i=1}^n b_i^2)",
        "for p in simplex(n): H(p) <= log(n)",
        LEARNER,
    ],
)
def test_true_claims_are_tested_on_many_models(text):
    outcome = decide(parse_statement(text), effort=0.2, options=SearchOptions(proving=0))
    assert outcome.verdict == "tested"
    assert outcome.sampling.points >= 20


def test_a_chain_has_a_verdict_for_each_link():
    outcome = decide(parse_statement("H(A | B) <= H(A) <= H(B)"))
    assert (outcome.link, [link.verdict for link in outcome.links]) == (1, ["proved", "refuted"])


def test_undefined_and_unknown_verdicts():
    assert (
        decide(parse_statement("for X random, X >= 0: E[log(X)] <= log(E[X])"), effort=0.1).verdict
        == "undefined"
    )
    assert decide(parse_statement("for X random, H(X) > 40: H(X) > 50"), effort=0.1).verdict == "unknown"
