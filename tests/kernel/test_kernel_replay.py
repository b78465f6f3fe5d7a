"""Replay of complete proofs, the kernel's import boundary, its axioms, and regression cases."""

import ast
import re
import sys
from fractions import Fraction
from itertools import islice, product
from pathlib import Path
from random import Random

import false_claims
import pytest
from kernel_goals import compute_subgoals, has_counterexample, parse_goal, parse_statement

import mplproof
from mplproof.core.evidence import Step
from mplproof.core.expressions import Apply, Number, Relation, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.types import INTEGER, RANDOM, REAL
from mplproof.kernel import replay
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import make_goal
from mplproof.kernel.replay import RULE_MODULES, replay_proof
from mplproof.kernel.rules.axioms import AXIOMS, get_axiom_statement
from mplproof.prover import search

PACKAGE = Path(mplproof.__file__).parent
X, REAL_X = Variable("x"), (("x", REAL),)
CONCLUDE = Step("conclude")
TRUE_STATEMENT = parse_statement("x^2 >= 0")
PROOF = Step("order", (("x",),), (CONCLUDE,))


def walk_source(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def test_only_replay_builds_a_theorem():
    constructing_modules = {
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        for node in walk_source(path)
        if isinstance(node, ast.Call) and "Theorem" in ast.unparse(node.func).split(".")
    }
    assert constructing_modules == {"kernel/replay.py"}


def test_the_kernel_imports_only_flint_and_the_types_of_trees_and_evidence():
    imported = set()
    for node in [node for path in (PACKAGE / "kernel").rglob("*.py") for node in walk_source(path)]:
        if isinstance(node, ast.Assert):  # `python -O` removes it, so it may only narrow a type
            assert re.fullmatch(r"isinstance\(.*\)|\w+ is not None", ast.unparse(node.test))
        if isinstance(node, ast.Import | ast.ImportFrom):
            imported |= (
                {alias.name for alias in node.names} if isinstance(node, ast.Import) else {node.module}
            )
    external_modules = {name for name in imported if name.split(".")[0] not in sys.stdlib_module_names}
    external_modules = {name for name in external_modules if not name.startswith("mplproof.kernel")}
    assert {name for name in external_modules if not name.startswith("mplproof.core")} == {"flint"}


def test_the_manual_names_every_rule_and_axiom():
    pages = (Path(__file__).parents[2] / "docs").glob("*.md")
    page = "".join(path.read_text(encoding="utf-8") for path in pages)
    assert [name for name in RULE_MODULES if f"`{name}`" not in page] == []
    assert [name for name in AXIOMS if name not in page] == []


def test_a_theorem_says_what_it_rests_on():
    name = "the definition of floor"
    fact = (name, get_axiom_statement(name), (X,))
    theorem = replay_proof(TRUE_STATEMENT, Step("use", fact, (Step("axiom", (name, ())), Step("smt"))))
    assert theorem.rests_on == (f"fact: {name}", f"axiom: {name}")
    assert [leaf.claim for leaf in theorem.smt_goals] == [TRUE_STATEMENT.claim]
    assert replay_proof(TRUE_STATEMENT, PROOF) == (TRUE_STATEMENT, (), ())


@pytest.mark.parametrize(
    "proof",
    [
        Step("order", (("x",),)),
        Step("order", (("x",),), (CONCLUDE, CONCLUDE)),
        Step("order", (), (CONCLUDE,)),
        Step("order", ("x",), (CONCLUDE,)),
        Step("order", ((1,),), (CONCLUDE,)),
        Step("believe"),
        Step("factor"),
        Step("let", (X, 1, False), (PROOF,)),
        Step("let", (make_call(Operator.LN, 1, 2), "u", False), (Step("smt"), Step("smt"))),
        Step("shannon", (), (CONCLUDE,)),
    ],
)
def test_a_malformed_proof_is_rejected(proof):
    with pytest.raises(KernelError):
        replay_proof(TRUE_STATEMENT, proof)


@pytest.mark.parametrize(
    "malformed",
    [
        Statement((("x", REAL), ("x", INTEGER)), (), TRUE_STATEMENT.claim),
        Statement((("x", RANDOM),), (), TRUE_STATEMENT.claim),
        Statement((), (), TRUE_STATEMENT.claim),
        TRUE_STATEMENT._replace(base="10"),
        TRUE_STATEMENT._replace(given=(X,)),
        TRUE_STATEMENT._replace(claim=Relation((X,), ())),
        TRUE_STATEMENT._replace(claim=Relation((X, X, X), ("<=",))),
        TRUE_STATEMENT._replace(claim=Relation((X, X), ("=<",))),
        *[
            Statement(REAL_X, (), make_relation(1 + side, ">=", 0))
            for side in (
                make_call(Operator.LOG, 8, 2),
                make_call(Operator.ADD, X),
                make_call(Operator.TRACE, X),
                make_call(Operator.DIFF, X, 2),
                Apply(Operator.POLYGAMMA, (X,), order=-1),
                make_relation(X, "<", X),
            )
        ],
    ],
)
def test_a_malformed_statement_is_rejected(malformed):
    with pytest.raises(KernelError):
        replay_proof(malformed, Step("smt"))


def test_a_proof_past_a_limit_is_rejected(monkeypatch):
    deep = X
    for _ in range(sys.getrecursionlimit()):
        deep = -deep
    with pytest.raises(KernelError):
        replay_proof(TRUE_STATEMENT, Step("let", (deep, "u", False), (PROOF,)))
    monkeypatch.setattr(replay, "MAX_STEPS", 1)
    with pytest.raises(KernelError, match="steps"):
        replay_proof(TRUE_STATEMENT, PROOF)


@pytest.mark.parametrize("name", AXIOMS)
def test_an_axiom_holds_at_sample_points(name):
    for parameters in product(range(3), repeat=AXIOMS[name].__code__.co_argcount):
        assert not has_counterexample(
            make_goal(get_axiom_statement(name, parameters)), fine=name != "the binomial theorem"
        )


def test_no_false_claim_is_proved_with_sampling_off(monkeypatch):
    false_claims.disable_sampling(monkeypatch.setattr)
    for _, claim, neighbour_proof in islice(false_claims.generate_false_claims(Random(1)), 60):
        assert not false_claims.is_accepted(claim, neighbour_proof)
        assert not false_claims.is_accepted(claim, search.prove(claim, effort=0.002).proof)


def test_an_infinite_part_of_a_finite_side_does_not_keep_a_bound_strict():
    subgoals = compute_subgoals(
        "for x < y: ln(1 + exp(x - KL(1/2, 0))) < 0", "estimate", -1, (0, 0, 1, 0, 0), (True,) * 4, True
    )
    assert any(map(has_counterexample, subgoals))


def test_a_shannon_step_takes_exact_weights_and_plain_variables():
    third = parse_statement("for A random: H(A)/3 >= 0")
    assert replay_proof(third, Step("shannon", (((Number(Fraction(1, 3)), 1, 1, 0),),)))
    with pytest.raises(KernelError):
        replay_proof(third, Step("shannon", (((Number(1 / 3), 1, 1, 0),),)))
    with pytest.raises(KernelError, match="once"):
        replay_proof(third._replace(variables=(("A", RANDOM), ("A", REAL))), Step("shannon", ((),)))
    a, empty_joint = Variable("A"), make_call(Operator.JOINT)
    wrong = make_relation(
        make_call(Operator.ENTROPY, make_call(Operator.JOINT, a - a), empty_joint),
        "=",
        make_call(Operator.ENTROPY, make_call(Operator.JOINT, a), empty_joint),
    )
    with pytest.raises(KernelError):
        replay_proof(third._replace(claim=wrong), Step("shannon", ((), ())))


def test_the_oracle_tells_true_from_false():
    assert has_counterexample(parse_goal("0 < x || x - 1/1000000 > 0")) and has_counterexample(
        parse_goal("for n in Z, n > 1: 1/(n - 2) >= 0")
    )
    assert not has_counterexample(parse_goal("0 < x || x > 0"), certainly=False, fine=True)
