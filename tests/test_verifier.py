"""Only the verifier makes a certified outcome, and only from evidence that the kernel accepts."""

import ast
from pathlib import Path

import pytest

import mplproof
from mplproof import verifier
from mplproof.core.evidence import Step
from mplproof.core.expressions import Number, Variable, make_relation
from mplproof.core.statements import Statement
from mplproof.core.types import REAL

PACKAGE_DIRECTORY = Path(mplproof.__file__).parent
CERTIFIED_VERDICTS = {"proved", "vacuous", "refuted", "undefined"}
X = Variable("x")


def make_statement(claim, *hypotheses):
    return Statement((("x", REAL),), hypotheses, claim)


def may_make_certified_outcome(node):
    """Return whether `node` calls `Outcome` or `_replace` with a verdict that may be a certified one."""
    match node:
        case ast.Call(func=ast.Name("Outcome") | ast.Attribute(attr="Outcome"), args=arguments):
            verdicts = arguments[:1]
        case ast.Call(func=ast.Attribute(attr="_replace")):
            verdicts = []
        case _:
            return False
    verdicts += [keyword.value for keyword in node.keywords if keyword.arg == "verdict"]
    return any(not isinstance(value, ast.Constant) or value.value in CERTIFIED_VERDICTS for value in verdicts)


def test_only_the_verifier_makes_certified_outcomes():
    modules = {
        path.relative_to(PACKAGE_DIRECTORY).as_posix()
        for path in PACKAGE_DIRECTORY.rglob("*.py")
        if any(map(may_make_certified_outcome, ast.walk(ast.parse(path.read_bytes()))))
    }
    assert modules == {"verifier.py"}


def test_a_goal_delegated_to_z3_must_be_valid():
    outcome = verifier.verify_proof(make_statement(make_relation(X**2, ">=", 0)), Step("smt"))
    assert (outcome.verdict, outcome.rests_on) == ("proved", ("Z3: x^2 >= 0",))
    assert verifier.verify_proof(make_statement(make_relation(X**2, ">", 0)), Step("smt")) is None


def test_vacuity_needs_contradictory_hypotheses():
    positive, negative = make_relation(X, ">", 0), make_relation(X, "<", 0)
    assert (
        verifier.verify_vacuity(make_statement(positive, positive, negative), Step("smt")).verdict
        == "vacuous"
    )
    assert verifier.verify_vacuity(make_statement(positive, positive), Step("smt")) is None


@pytest.mark.parametrize(("value", "expected"), [(-1, "refuted"), (0, "undefined"), (1, None), (-9, None)])
def test_a_point_gives_the_verdict_that_it_shows(value, expected):
    statement = make_statement(make_relation(1 / X, ">", 0), make_relation(X, ">", -5))
    outcome = verifier.verify_counterexample(statement, {"x": Number(value)})
    assert (outcome and outcome.verdict) == expected
