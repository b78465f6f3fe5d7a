"""The typed prover on the claims in the text files beside this one."""

from importlib import import_module
from pathlib import Path

import pytest

from mplproof.core.evidence import Hint, Lemma
from mplproof.elaboration.reader import read_statement
from mplproof.explanation.explain import make_outline
from mplproof.explanation.typed import THEOREM_REASONS
from mplproof.kernel.replay import replay_proof
from mplproof.kernel.typed.application import RULE_MODULES
from mplproof.kernel.typed.rules.theorems import THEOREMS
from mplproof.prover.typed.entry import find_used_hypotheses, prove_typed
from mplproof.prover.typed.search import TypedSearch
from mplproof.prover.work import WORK
from mplproof.syntax.printers.plain import format_plain


def read_claims(file_name):
    lines = Path(__file__).with_name(file_name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def parse_statement(text):
    return read_statement(text)[0]


@pytest.mark.parametrize("text", read_claims("paper_steps.txt") + read_claims("textbook_claims.txt"))
def test_true_claim_has_a_proof_that_replays_and_is_explained(text):
    statement = parse_statement(text)
    proof = prove_typed(statement).proof
    assert proof is not None
    assert replay_proof(statement, proof).statement == statement
    assert not any("Apply the rule" in str(line.parts[0]) for line in make_outline(statement, proof))


@pytest.mark.parametrize("text", read_claims("false_claims.txt"))
def test_false_claim_has_no_proof_even_without_sampling(text, monkeypatch):
    monkeypatch.setattr(TypedSearch, "get_models", lambda self, goal: [])
    assert prove_typed(parse_statement(text), effort=0.03).proof is None


def test_used_hypotheses_are_those_that_the_proof_needs():
    statement = parse_statement(
        "for x, y, z in R^d, norm(z) <= 1, norm(x) <= a, b > 0, a <= norm(y), c > 0: c*norm(x) <= c*norm(y)"
    )
    indices = find_used_hypotheses(statement, prove_typed(statement).proof)
    assert [format_plain(statement.given[index]) for index in indices] == [
        "norm(x) <= a",
        "a <= norm(y)",
        "c > 0",
    ]


def test_claim_about_an_unconstrained_term_fails_with_little_work():
    statement = parse_statement("for f: R^d -> R, x, y in R^d, norm(x) <= 1: f(x) <= f(y) + norm(x - y)^2")
    initial_work = WORK.done
    assert prove_typed(statement, effort=0.01).proof is None
    assert WORK.done - initial_work < 200


def test_hint_supplies_an_intermediate_step():
    declarations = "for X random, X >= 0, E[X] = 1: "
    statement = parse_statement(declarations + "E[X^4] >= 1")
    step = parse_statement(declarations + "X^4 >= 4*X - 3").claim
    assert prove_typed(statement, effort=0.1).proof is None
    proof = prove_typed(statement, [Hint("have", step)], effort=0.1).proof
    assert (proof.then[0].rule, proof.then[0].args) == ("lemma", (step,))
    assert replay_proof(statement, proof).rests_on == ()


def test_fact_is_instantiated_at_other_dimensions_and_terms():
    fact = parse_statement("for u, v in R^n: norm(u + v)^2 <= 2*norm(u)^2 + 2*norm(v)^2")
    statement = parse_statement(
        "for A in R^(m x d), x in R^d, y in R^m: norm(A*x + y)^2 <= 2*norm(A*x)^2 + 2*norm(y)^2"
    )
    facts = [Lemma("relaxed", fact, prove_typed(fact).proof)]
    proof = prove_typed(statement, [Hint("use", name="relaxed")], facts).proof
    assert replay_proof(statement, proof).rests_on == ("fact: relaxed",)


def test_outline_names_the_theorem_and_its_instance():
    statement = parse_statement("for x, y, z in R^d: norm(x - z) <= norm(x - y) + norm(y - z)")
    sentences = [line.parts[0] for line in make_outline(statement, prove_typed(statement).proof)]
    assert sentences == ["The sides differ by ", "To see that ", "By the triangle inequality, "]


def test_every_theorem_has_a_reason_in_words():
    for module in RULE_MODULES:
        import_module(f"mplproof.kernel.{module}")
    assert THEOREM_REASONS.keys() == THEOREMS.keys()
