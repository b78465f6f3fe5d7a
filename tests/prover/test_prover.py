"""The search finds proofs of each kind, the kernel replays them, and each has an outline."""

import pytest

from mplproof.core.evidence import Hint, Lemma, make_contradiction
from mplproof.core.expressions import Number
from mplproof.elaboration.reader import Context, read_formula, read_statement
from mplproof.explanation import explain
from mplproof.kernel.goals import make_goal
from mplproof.kernel.replay import apply_rule, iterate_steps, replay_proof
from mplproof.prover import library, search
from mplproof.syntax.printers.plain import format_plain


def parse_statement(text):
    (statement,) = read_statement(text, Context(base="e"))
    return statement


def collect_rules(text, **options):
    statement = parse_statement(text)
    proof = search.prove(statement, **options).proof
    assert proof is not None
    assert replay_proof(statement, proof).statement == statement
    assert explain.make_outline(statement, proof)
    explain.list_calculations(statement, proof)
    return {step.rule for _, step in iterate_steps(statement, proof)}


def format_outline(text):
    statement = parse_statement(text)
    lines = explain.make_outline(statement, search.prove(statement).proof)
    return [
        "".join(part if isinstance(part, str) else format_plain(part) for part in line.parts)
        for line in lines
    ]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("for x > 0: ln(x) <= x - 1", "monotone"),
        ("for 0 <= x <= pi/2: 2*x/pi <= sin(x)", "hump"),
        ("for x > 0: gamma(2*x) = 2^(2*x - 1)*gamma(x)*gamma(x + 1/2)/sqrt(pi)", "shift"),
        ("for a >= 0, b >= 0: sqrt(a + b) <= sqrt(a) + sqrt(b)", "sides"),
        ("for a >= 0, b >= 0, p > 1: a*b <= a^p/p + b^(p/(p - 1))*(p - 1)/p", "last"),
        ("for x > 0: gamma(x) <= 3*x^x + 1/x", "axiom"),
        ("for 0 <= p <= 1, 0 < q < 1, KL(p, q) <= c: abs(p - q) <= sqrt(c/2)", "use"),
        ("for b >= 1, c >= 1, k > 0, k <= b*ln(k) + c: k <= b*ln(b^2 + 2*c) + c", "contrapose"),
        ("for x != 0: abs(sin(x)/x^3 - cos(x)/x^2) <= 1/3", "branch"),
        ("for 0 <= x <= 1: abs(atan(x) - x/(1 + 0.28*x^2)) < 0.005", "boxes"),
        ("sin(x) + sin(y) = 2*sin((x + y)/2)*cos((x - y)/2)", "let"),
        ("abs(sin(x) + cos(x)) <= sqrt(2)", "use"),
        ("for a, b in Z, a < b: a + 1 <= b", "tighten"),
        ("for 0 < u < v, 0 < z, z + 1 < w: (u + v + z)^33 < (u + v + w + 1)^55", "sides"),
    ],
)
def test_proves_by(text, rule):
    assert rule in collect_rules(text)


LIBRARY = [text for sides in library.BOUNDS.values() for side in sides for family in side for text in family]
LIBRARY += [text for groups in library.LEMMAS.values() for group in groups for text in group.values()]


@pytest.mark.parametrize("text", LIBRARY)
def test_each_library_fact_has_a_proof(text):
    fact = library.get_fact(text)
    assert replay_proof(fact.statement, fact.proof).smt_goals == ()


def test_the_outline_reads_as_mathematics():
    sentence = "The function x - ln(x + 1) vanishes at x = 0, and its derivative x/(x + 1) has the sign of x."
    assert sentence in format_outline("for x > -1: ln(1 + x) <= x")


def test_the_same_input_gives_the_same_proof_whatever_came_before():
    statement = parse_statement("for 0 <= p <= 1, 0 < q < 1: abs(p - q) <= sqrt(1 - exp(-KL(p, q)))")
    first = search.prove(statement).proof
    collect_rules("for 0 <= p <= 1, 0 < q < 1: KL(p, q) >= 2*(p - q)^2")
    assert first is not None
    assert search.prove(statement).proof == first


def test_a_false_claim_gives_the_subgoal_and_a_point():
    attempt = search.prove(parse_statement("for x > 0: ln(x) <= x - 2"))
    assert attempt.proof is None
    assert format_plain(attempt.stuck) == "for x > 0: x - 2 - ln(x) >= 0"
    assert [set(point) for point in attempt.suspects] == [{"x"}]


def test_contradictory_hypotheses_prove_the_absurd():
    assert search.prove(make_contradiction(parse_statement("for exp(x) < x: x = 7"))).proof is not None
    assert search.prove(make_contradiction(parse_statement("for exp(x) < x + 2: x = 7"))).proof is None


@pytest.mark.parametrize(
    ("hint", "rule"),
    [
        (Hint("have", read_formula("ln(n) <= n - 1")[0]), "have"),
        (Hint("split", read_formula("n <= 3")[0]), "cases"),
        (Hint("induct", name="n"), "induct"),
    ],
)
def test_a_hint_is_followed(hint, rule):
    assert rule in collect_rules("for n in Z, n >= 1: ln(n) <= n", hints=[hint])


def test_a_false_hint_proves_nothing_false_and_spoils_nothing_true():
    hints = [Hint("have", read_formula("x >= 2")[0])]
    assert search.prove(parse_statement("for x > 0: x >= 1"), hints=hints, effort=0.05).proof is None
    assert "have" not in collect_rules("for x > 0: x >= -1", hints=hints)


def test_a_proved_lemma_is_matched_under_a_hypothesis():
    domain = "0 <= a <= 1, 0 < b < 1"
    lemma = parse_statement(f"for {domain}: abs(b - a) <= sqrt(2*a*KL(a, b)) + KL(a, b)")
    fact = Lemma("sharp", lemma, search.prove(lemma).proof)
    statement = parse_statement("for 0 <= p <= 1, 0 < q < 1, KL(p, q) <= r: abs(q - p) <= sqrt(2*p*r) + r")
    proof = search.prove(statement, facts=[fact]).proof
    assert "fact: sharp" in replay_proof(statement, proof).rests_on


def test_a_claim_past_the_limit_on_degree_is_stuck_and_no_error():
    attempt = search.prove(parse_statement("for x > 1, y > 1: x^(1/61)*y + x^9 + x^(1/59) > 1"), effort=0.05)
    assert attempt.proof is None
    assert attempt.stuck is not None


def test_a_stuck_subgoal_has_integer_points():
    goal = make_goal(parse_statement("for n in Z: n >= 0"))
    (goal,) = apply_rule(goal, "order", (("n",),))
    _, face, tail = apply_rule(goal, "cut", ("n", Number(125)))
    between, _, _ = apply_rule(tail, "cut", ("n", Number(126)))
    _, fractional_face, _ = apply_rule(goal, "cut", ("n", Number(1) / 2))
    has_points = [search.may_have_points(each) for each in (face, tail, between, fractional_face)]
    assert has_points == [True, True, False, False]


def test_the_outline_omits_trivial_boundary_cases():
    assert not any("boundary" in line for line in format_outline("for x >= 0: ln(1 + x) <= x"))
