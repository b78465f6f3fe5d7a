"""Typed claims are refuted by small certified models, and true ones are tested on many."""

from pathlib import Path

import pytest

from mplproof.core.evidence import SearchOptions
from mplproof.core.expressions import Number
from mplproof.core.traversal import walk
from mplproof.elaboration.reader import Context, read_statement
from mplproof.engine.decision import confirm, decide

FALSE_CLAIMS = Path(__file__).with_name("false_typed_claims.txt").read_text(encoding="utf-8").splitlines()[1:]
MATRICES = r"for A, B \in \mathbb{R}^{n \times n}"


def decide_without_proof(text, effort=1.0, simplest=True):
    statement = read_statement(text, Context("e"))[0]
    return statement, decide(statement, effort=effort, options=SearchOptions(0, simplest))


@pytest.mark.parametrize("text", FALSE_CLAIMS, ids=range(2, len(FALSE_CLAIMS) + 2))
def test_a_false_claim_is_refuted_by_a_model_that_is_certified_again(text):
    statement, outcome = decide_without_proof(text, simplest=False)
    assert outcome.verdict == "refuted"
    assert confirm(statement, outcome) == outcome


def test_hardys_inequality_with_the_constant_2_is_shrunk_to_its_first_failure():
    _, outcome = decide_without_proof(
        r"for a \in \mathbb{R}^n: \sum_{k=1}^n (\frac{1}{k} \sum_{i=1}^k a_i)^2 \le 2 \sum_{k=1}^n a_k^2"
    )
    assert (outcome.verdict, outcome.point["n"]) == ("refuted", Number(11))


def test_a_matrix_counterexample_is_2_by_2_with_small_integer_entries():
    _, outcome = decide_without_proof(MATRICES + ": A B = B A")
    entries = {node.value for name in "AB" for node in walk(outcome.point[name]) if isinstance(node, Number)}
    assert (outcome.point["n"], entries) == (Number(2), {0, 1})


def test_a_singular_matrix_makes_an_inverse_undefined():
    _, outcome = decide_without_proof(MATRICES + ": A^{-1} A B = B", effort=0.2)
    assert (outcome.verdict, outcome.extent, outcome.reason) == (
        "undefined",
        "boundary",
        "the matrix is singular",
    )


@pytest.mark.parametrize(
    "text",
    [
        MATRICES + r", A \succ 0, B \succeq A: A^{-1} \succeq B^{-1}",
        r"for x, y \in \mathbb{R}^d, \|x\| = 1, \|y\| = 1: \|x - y\|^2 = 2 - 2 \langle x, y \rangle",
        r"for a \in \mathbb{R}^{\mathbb{N}}, a_t > 0, 2 a_{t+1} \le a_t, n \in N: 2^n a_n \le a_0",
        r"for X \text{ random}, \mathbb{E}[X] = 0, |X| \le 1, t > 0: \mathbb{E}[e^{t X}] \le e^{t^2 / 2}",
    ],
)
def test_a_true_claim_is_tested_on_many_models(text):
    _, outcome = decide_without_proof(text, effort=0.1)
    assert outcome.verdict == "tested"
    assert outcome.sampling.points >= 20


def test_a_claim_with_no_model_is_unknown():
    _, outcome = decide_without_proof(r"for x \in \mathbb{R}^d, \|x\|^2 + 1 < 0: x_1 > 0", effort=0.05)
    assert (outcome.verdict, outcome.reason) == ("unknown", "no model that meets the hypotheses was found")


def test_a_failure_that_cannot_be_certified_is_not_tested():
    _, outcome = decide_without_proof(
        r"for a \in \mathbb{R}^{\mathbb{N}}, a_{t+1} = a_t + 1, a_t \le 1000: a_2 \le a_1", effort=0.05
    )
    assert outcome.verdict == "unknown"
    assert "not known to meet a hypothesis at every index" in outcome.reason
