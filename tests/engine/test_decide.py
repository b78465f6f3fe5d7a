"""From a statement to a verdict, and back from a stored verdict to its evidence."""

import time

import pytest

from mplproof.core.evidence import Outcome, Step
from mplproof.core.expressions import Number
from mplproof.elaboration.reader import Context, read_statement
from mplproof.engine.decision import confirm, decide
from mplproof.prover import search
from mplproof.syntax.printers.plain import format_plain


def parse_statement(text):
    (statement,) = read_statement(text, Context(base="2"))
    return statement


def format_added_hypotheses(statement, restriction):
    return [format_plain(hypothesis) for hypothesis in restriction.given[len(statement.given) :]]


def test_proved_comes_with_a_point_of_the_domain():
    outcome = decide(parse_statement("for 3 < x < 4: ln(x) <= x"))
    assert outcome.verdict == "proved"
    assert 3 < outcome.point["x"].value < 4


def test_a_proof_that_the_kernel_rejects_is_not_reported(monkeypatch):
    unrelated_attempt = search.prove(parse_statement("for x > 0: x > -1"))
    monkeypatch.setattr(search.Search, "run", lambda *_: unrelated_attempt)
    assert decide(parse_statement("for x > 0: ln(x) < x"), effort=0.1).verdict == "tested"


def test_an_smt_step_is_checked_by_z3(monkeypatch):
    monkeypatch.setattr(search.Search, "run", lambda *_: search.Attempt(Step("smt")))
    (z3,) = decide(parse_statement("for x in R, y in R: x^2 + y^2 >= 2*x*y")).rests_on
    assert z3.startswith("Z3: ")
    assert confirm(parse_statement("for x in R: x^2 > 0"), Outcome("proved", Step("smt"))) is None


@pytest.mark.parametrize("text", ["for x > 1, x < 0: x = x", "for n in Z, 0 < n < 1: n = n + 1"])
def test_contradictory_hypotheses_are_vacuous(text):
    assert decide(parse_statement(text)).verdict == "vacuous"


def test_only_the_point_of_zero_times_infinity_is_excluded():
    statement = parse_statement("for 0 <= a <= 1, 0 <= b <= 1: a*KL(a, b) >= 0")
    outcome = decide(statement)
    assert (outcome.verdict, outcome.extent) == ("undefined", "boundary")
    assert outcome.point == {"a": Number(0), "b": Number(1)}
    restriction, restricted_outcome = outcome.elsewhere
    assert (format_added_hypotheses(statement, restriction), restricted_outcome.verdict) == (
        ["abs(a) + abs(b - 1) > 0"],
        "proved",
    )
    assert confirm(statement, outcome) == outcome


@pytest.mark.parametrize(
    ("text", "extent"),
    [
        ("for x >= 0: ln(x) <= x", "boundary"),
        ("for x > -10^(-30): ln(x) <= x", "region"),
        ("for x in R: x/x = 1", "boundary"),
        ("for n in Z, n > -1: ln(n) <= n", "boundary"),
        ("for n in N: ln(n - 1) <= n", "region"),
        ("for a, b, c in N, a > b + c: H((a - b)/(a - b - c)) <= 1", "region"),
        ("for x >= 0, y >= 0, x + y = 1: 1/x > 0", "boundary"),
        ("1/0 = 1", "region"),
    ],
)
def test_the_extent_of_an_undefined_set(text, extent):
    outcome = decide(parse_statement(text), effort=0.2)
    assert (outcome.verdict, outcome.extent) == ("undefined", extent)


def test_only_the_hypotheses_that_are_needed_are_added():
    statement = parse_statement("for x in R, y > 0: ln(x) + sqrt(y)/y > ln(x)")
    assert format_added_hypotheses(statement, decide(statement).elsewhere[0]) == ["x > 0"]


def test_each_link_of_a_chain_has_its_verdict():
    statement = parse_statement("for 0 < x < 1: x^2 < x < 1/2 < 2")
    outcome = decide(statement)
    assert (outcome.verdict, outcome.link) == ("refuted", 1)
    assert [link.verdict for link in outcome.links] == ["proved", "refuted", "proved"]
    assert confirm(statement, outcome) == outcome


def test_a_claim_is_tested_after_its_deadline():
    outcome = decide(parse_statement("for 0 < x < 1: gamma(x) + erf(x) > 1.5"), deadline=time.monotonic() - 1)
    assert (outcome.verdict, outcome.cut_short) == ("tested", True)
    assert outcome.sampling.digits >= 50


def test_sides_that_cannot_be_told_apart_do_not_pass_a_strict_test():
    assert (
        decide(
            parse_statement("1 + exp(-exp(10^5))*erf(1) > 1 + exp(-exp(10^5))*sin(erf(3))"), effort=0
        ).verdict
        != "tested"
    )


def test_stored_outcomes_are_checked_again():
    true_statement, false_statement = (
        parse_statement("for x > 0: ln(x) < x"),
        parse_statement("for x > 0: ln(x) > x"),
    )
    proved, refuted = decide(true_statement), decide(false_statement)
    assert (confirm(true_statement, proved), confirm(false_statement, refuted)) == (proved, refuted)
    assert confirm(false_statement, proved) is None
    assert confirm(true_statement, refuted) is None
    assert confirm(true_statement, proved._replace(verdict="vacuous")) is None
    assert confirm(true_statement, proved._replace(point={"x": Number(-1)})) is None
    assert confirm(false_statement, refuted._replace(verdict="undefined")) is None
