"""The exact subgoals and refusals of the rules on typed goals. No search runs here."""

import pytest

from mplproof.core.expressions import Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.types import REAL
from mplproof.elaboration.reader import read_statement
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import make_statement
from mplproof.kernel.typed.application import apply_typed_rule
from mplproof.kernel.typed.goals import make_typed_goal
from mplproof.kernel.typed.normal_form.expectations import make_expectation
from mplproof.syntax.printers.plain import format_plain

X, c, x = map(Variable, "Xcx")


def parse_goal(text):
    return make_typed_goal(read_statement(text)[0])


def apply_rule(text, rule, *arguments):
    """Return the subgoals of `rule` as "added hypotheses |- claim". A callable argument takes the goal."""
    goal = parse_goal(text)
    arguments = tuple(each(goal) if callable(each) else each for each in arguments)
    statements = map(make_statement, apply_typed_rule(goal, rule, arguments))
    return [
        ", ".join(format_plain(each) for each in statement.given if each not in goal.given)
        + f" |- {format_plain(statement.claim)}"
        for statement in statements
    ]


def get_last_hypothesis(goal):
    return goal.given[-1]


IDENTITY = "decompose", (), (), (), 0
CONSTANT_MEAN = Statement((("c", REAL),), (), make_relation(make_expectation(c), "=", c))
SUBGOALS = [
    ("for a in R^inf: a_1/a_1 = 1", IDENTITY, [" |- a_1 != 0"]),
    ("for a in R^inf: 1/a_1^2 > 0", ("evident",), [" |- a_1^2 != 0"]),
    ("for A in R^(n x n): A*A^-1 = I", IDENTITY, [" |- det(A) != 0"]),
    ("for A in R^(n x n): A succeq A", IDENTITY, [" |- A = A^T"]),
    ("for X random, c in R: 0 <= c*X", ("decompose", (), (c,), (X,), 0), [" |- 0 <= X", " |- 0 <= c"]),
    ("for X random, c in R: 0 < c*X", ("decompose", (), (c,), (X,), 1), [" |- 0 < X", " |- 0 < c"]),
    ("for X random, c in R: 0 <= c*X", ("decompose", (), (c,), (X,), 1), [" |- 0 = X"]),
    ("for X random, c in R: X > c", ("lemma", make_relation(c, "<", 1)), [" |- c < 1", "c < 1 |- X > c"]),
    (
        "for X random, c in R: X > c",
        ("split_cases", make_relation(1 / c, "<", 1)),
        [" |- c != 0", "1/c < 1 |- X > c", "1/c >= 1 |- X > c"],
    ),
    ("for X random: X >= E[X]", ("fix_outcome",), [" |- X_value >= E[X]"]),
    ("for X random: E[1/X] > 1", ("generalize", (), False), [" |- X != 0", " |- u > 1"]),
    (
        "for X random, c in R: E[X] > c",
        ("generalize", (make_relation(c, "<", 0),), False),
        [" |- c < 0", "c < 0 |- u > c"],
    ),
    (
        "for X random, c in R: E[c*X] > 0",
        ("substitute", make_relation(c, "=", 2), False),
        [" |- c = 2", "c = 2 |- E[2*X] > 0"],
    ),
    (
        "for c in Z, a in R^n, a_i > 0: a_1 > c",
        ("instantiate", get_last_hypothesis, (c,)),
        [" |- 1 <= c", " |- c <= n", "a_c > 0 |- a_1 > c"],
    ),
    ("for A in R^(n x n): A succ 0", ("quadratic_form",), [" |- A = A^T", "0 < norm(z) |- 0 < z^T*A*z"]),
    ("for x, y in R^d: x = y", ("antisymmetry",), [" |- x <= y", " |- y <= x"]),
    ("for x, y in R^d: x < y", ("entrywise",), [" |- (x_i < y_i for all i in range(1, d))"]),
    ("for X random, c in R: X > c", ("define", "z", 1 / c), [" |- c != 0", "z = 1/c |- X > c"]),
]
REFUSALS = [
    ("for X random: X >= 0", ("split_cases", make_relation(X, ">=", 0)), "not random"),
    ("for X random: X >= 0", ("evident",), "not evident"),
    ("for X random: X >= 0", ("lemma", make_relation(c, ">", 0)), "ill-typed"),
    ("for X random: X >= 0", ("lemma", X), "not a proposition"),
    ("for X random: X >= 0", ("introduce",), "not universal"),
    ("for X random: X < X", IDENTITY, "strict claim needs a term"),
    ("for X random: X >= 0", ("substitute", make_relation(X, ">=", 0), False), "not an equation"),
    (
        "for X random: X = X",
        ("lemma", make_relation(make_call(Operator.SUM, 1, c, 1, X), ">", 0)),
        "random domain",
    ),
    ("for x, y in R^d: x <= y", ("generalize", (), False), "compare numbers"),
    ("for A, B in R^(n x n): A*B = B*A", IDENTITY, "not the difference"),
    ("for X, Y random: E[X*Y] = E[X]*E[Y]", IDENTITY, "not the difference"),
    (
        r"for X, Y in R^d, X random, Y random, A in R^(d x d), X \perp Y: "
        "E[(X^T*A*X)*(X^T*Y)] = E[X^T*A*X]*E[X^T*Y]",
        IDENTITY,
        "not the difference",
    ),
    ("for n in N, a in R^inf: a_0*sum(1/n, i, 1, n) = a_0", IDENTITY, "not the difference"),
    (
        "for n in N, a in R^inf: sum(a_i - a_(i-1), i, 2, n) = a_n - a_1",
        ("decompose", ("ranges",), (), (), 0),
        "not the difference",
    ),
    (
        "for X, Y random, (E[u*Y] = 0 for all u in R): E[X*Y] = 0",
        ("instantiate", get_last_hypothesis, (X,)),
        "is random",
    ),
    (
        "for c in R, a in R^n, a_i > 0: a_1 > c",
        ("instantiate", get_last_hypothesis, (c,)),
        "does not have the type",
    ),
    ("for X random: E[X] = X", ("use_fact", "constant", CONSTANT_MEAN, (X,)), "is random"),
    (
        "for f: R -> R, x in R: f(x) > 0",
        ("define", "z", make_call(Operator.DIFF, make_call(Operator.APPLY, Variable("f"), x), x)),
        "differentiates",
    ),
]


@pytest.mark.parametrize(("text", "step", "expected"), SUBGOALS)
def test_rule_leaves_exactly_these_subgoals(text, step, expected):
    assert apply_rule(text, *step) == expected


@pytest.mark.parametrize(("text", "step", "reason"), REFUSALS)
def test_rule_refuses(text, step, reason):
    with pytest.raises(KernelError, match=reason):
        apply_rule(text, *step)


def test_induction_has_a_base_case_and_a_step_within_the_range():
    goal = parse_goal("for a in R^n, a_i > 0: a_1 > 0")
    base, step = apply_typed_rule(goal._replace(given=goal.given[:1], claim=goal.given[-1]), "induction", ())
    assert format_plain(base.claim) == "a_1 > 0"
    assert [format_plain(each) for each in (*step.given[1:], step.claim)] == [
        "1 <= i",
        "i + 1 <= n",
        "a_i > 0",
        "a[i + 1] > 0",
    ]


def test_equal_vectors_may_differ_outside_their_range():
    goal = parse_goal("for x, y in R^d, x = y: x = y")
    entries = [make_call(Operator.ENTRY, side, Number(0)) for side in goal.claim.args]
    goal = goal.with_claim(make_relation(entries[0], "=", entries[1]))
    (result,) = apply_typed_rule(goal, "substitute", (goal.given[-1], False))
    assert result.claim == goal.claim
    with pytest.raises(KernelError, match="not be subscripted"):
        apply_typed_rule(goal, "congruence", (entries[0], "=", entries[1]))
