"""The rule `sum_of_squares` is sound, and the prover finds its certificates."""

from fractions import Fraction
from itertools import product
from random import Random

import pytest

from mplproof.core.evidence import Step
from mplproof.elaboration.reader import Context, read_formula, read_statement
from mplproof.explanation.explain import make_outline
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import make_goal
from mplproof.kernel.replay import apply_rule, iterate_steps, replay_proof
from mplproof.prover.search import prove
from mplproof.syntax.printers.plain import format_plain

POSITIVE = "for a > 0, b > 0, c > 0"


def parse_statement(text):
    return read_statement(text, Context(base="e"))[0]


def parse_formulas(texts):
    return tuple(read_formula(str(text))[0] for text in texts)


def make_arguments(squares=(), multipliers=(), cofactors=()):
    """`squares` has (weight, hypothesis indices, base) triples, and `cofactors` (index, cofactor) pairs."""
    return (
        parse_formulas(multipliers),
        parse_formulas(weight for weight, _, _ in squares),
        tuple(indices for _, indices, _ in squares),
        parse_formulas(base for _, _, base in squares),
        tuple(index for index, _ in cofactors),
        parse_formulas(cofactor for _, cofactor in cofactors),
    )


def check_certificate(text, **certificate):
    goal = make_goal(parse_statement(text))
    subgoals = apply_rule(goal, "sum_of_squares", make_arguments(**certificate))
    return [format_plain(subgoal.claim) for subgoal in subgoals]


def test_divisors_and_multipliers_become_subgoals():
    subgoals = check_certificate("for x > 0: x + 1/x >= 2", squares=[(1, (), "x - 1")], multipliers=["x"])
    assert subgoals == ["x != 0", "x > 0"]
    assert check_certificate("x/x >= 0", squares=[(1, (), 1)]) == ["x != 0"]


@pytest.mark.parametrize(
    ("text", "certificate", "message"),
    [
        ("x^2 >= 2*x", {"squares": [(1, (), "x - 1")]}, "not equal"),
        ("-x^2 >= 0", {"squares": [(-1, (), "x")]}, "positive number"),
        ("x >= 0", {"squares": [("x", (), 1)]}, "positive number"),
        ("x^2 > 0", {"squares": [(1, (), "x")]}, "strict"),
        ("0*x > 0", {"squares": [(1, (), 0)]}, "strict"),
        ("for x >= 0: x > 0", {"squares": [(1, (0,), 1)]}, "strict"),
        ("x^2 = 0", {"squares": [(1, (), "x")]}, "equations alone"),
        ("for x >= 0: -x >= 0", {"cofactors": [(0, -1)]}, "not an equation"),
        ("for x != 0: x >= 0", {"squares": [(1, (0,), 1)]}, "inequality or an equation"),
        ("for x = 0: 1 = 0", {"cofactors": [(0, "1/x")]}, "divides by a variable"),
        ("for 1/x < 0: 1 <= 0", {"squares": [(1, (0,), 1)]}, "not equal"),
        ("sqrt(x)^2 >= x", {}, "not an arithmetic operator"),
        ("(x^(1/2))^2 >= x", {}, "integer constant"),
    ],
)
def test_an_invalid_certificate_is_rejected(text, certificate, message):
    with pytest.raises(KernelError, match=message):
        check_certificate(text, **certificate)


def test_an_accepted_random_certificate_has_no_counterexample():
    random, accepted_count = Random(0), 0
    predicates = {">": Fraction.__gt__, ">=": Fraction.__ge__, "=": Fraction.__eq__}
    for _ in range(150):
        given, claimed = random.choices(list(predicates), k=2)
        weight, cofactor, root, shift, power = (random.choice((0, 1, 1, 2)) for _ in range(5))
        base = f"{root}*x + {shift}"
        text = f"for x - y {given} 0: {weight}*(x - y)^{power}*({base})^2 - {cofactor}*(x - y) {claimed} 0"
        squares = [(weight, (0,) * power, base)] if weight else []
        try:
            check_certificate(text, squares=squares, cofactors=[(0, -cofactor)] if cofactor else [])
        except KernelError:
            continue
        accepted_count += 1
        for x, y in product([Fraction(n, 2) for n in range(-4, 3)], repeat=2):
            value = weight * (x - y) ** power * (root * x + shift) ** 2 - cofactor * (x - y)
            assert not predicates[given](x - y, 0) or predicates[claimed](value, 0), text
    assert accepted_count > 15


@pytest.mark.parametrize(
    "text",
    [
        f"{POSITIVE}: a*(a - b)*(a - c) + b*(b - a)*(b - c) + c*(c - a)*(c - b) >= 0",
        f"{POSITIVE}, a + b + c = 1: 1/a + 1/b + 1/c >= 9",
        "(a^2 + b^2 + c^2)^2 >= 3*(a^3*b + b^3*c + c^3*a)",
    ],
)
def test_a_tight_inequality_is_proved_without_z3(text):
    statement = parse_statement(text)
    proof = prove(statement).proof
    assert replay_proof(statement, proof).smt_goals == ()
    assert "sum_of_squares" in {step.rule for _, step in iterate_steps(statement, proof)}
    words = [part for line in make_outline(statement, proof) for part in line.parts if isinstance(part, str)]
    assert any("products of hypotheses" in part for part in words)


def test_a_corrupted_certificate_is_rejected():
    statement = parse_statement("x^2 + y^2 >= 2*x*y")
    assert replay_proof(statement, Step("sum_of_squares", make_arguments([(1, (), "x - y")]))).rests_on == ()
    for squares in [(2, (), "x - y")], [(1, (), "x + y")], [(1, (0,), "x - y")], []:
        with pytest.raises(KernelError):
            replay_proof(statement, Step("sum_of_squares", make_arguments(squares)))
