"""Points, floats and boxes against an independent evaluation by mpmath, on random formulas."""

import math
import os
from fractions import Fraction

import mpmath as mp
import pytest
from flint import arb, ctx, fmpq
from hypothesis import HealthCheck, assume, given, reject, settings
from hypothesis import strategies as st

from mplproof.core.expressions import PI, Number, Relation, Variable, make_call, make_relation
from mplproof.core.operators import UNARY_FUNCTIONS, Operator
from mplproof.core.statements import Statement
from mplproof.core.types import REAL
from mplproof.kernel.errors import KernelError
from mplproof.kernel.evaluation.points import Fails, Holds, Undefined, certify_point
from mplproof.kernel.intervals.boxes import BOX_PRECISION_BITS, build_inequalities, prove_on_boxes
from mplproof.kernel.intervals.taylor_models import compute_lower_bound, decode_monomial
from mplproof.numeric.floats import compile_expression

deterministic_settings = settings(
    max_examples=int(os.environ.get("MPLPROOF_EXAMPLES", 300)),
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
X, Y = Variable("x"), Variable("y")
VARIABLES = (("x", REAL), ("y", REAL))
fractions = st.builds(Fraction, st.integers(-12, 20), st.sampled_from([1, 2, 4, 8]))
unit_fractions = st.sampled_from([Fraction(i, 8) for i in range(9)])
widths = st.sampled_from([Fraction(1, 64), Fraction(1, 8), Fraction(1, 2), Fraction(2)])
powers = st.sampled_from([Number(Fraction(p)) for p in (-2, -1, 0, 2, 3, 17, "1/2", "3/2", "-1/2")])
BINARY_OPERATORS = [Operator.ADD, Operator.MUL, Operator.DIV, Operator.POW, Operator.MIN, Operator.MAX]
BINARY_OPERATORS += [Operator.KL, Operator.BINOMIAL, Operator.ADD, Operator.MUL]


def extend_formulas(children):
    return st.one_of(
        st.builds(make_call, st.sampled_from([*UNARY_FUNCTIONS, Operator.NEG]), children),
        st.builds(make_call, st.sampled_from(BINARY_OPERATORS), children, children),
        st.builds(pow, children, powers),
    )


formulas = extend_formulas(
    st.recursive(st.sampled_from([X, Y, X, Y, X, PI]) | fractions.map(Number), extend_formulas, max_leaves=4)
)


class ReferenceUndefinedError(Exception):
    pass


def compute_entropy_term(p, q):
    if not (0 <= p <= 1 and 0 <= q <= 1):
        raise ReferenceUndefinedError
    if p and not q:
        reject()
    return p * mp.log(p / q) if p else mp.mpf(0)


def compute_binomial(n, k):
    if n <= -1:
        raise ReferenceUndefinedError
    return mp.binomial(n, k)


REFERENCE_OPERATIONS = {
    **{"add": lambda a, b: a + b, "mul": lambda a, b: a * b, "div": lambda a, b: a / b, "neg": lambda a: -a},
    **{"pow": lambda a, b: a**b, "abs": abs, "min": min, "max": max, "binomial": compute_binomial},
    "log2": lambda a: mp.log(a, 2),
    "H": lambda p: -compute_entropy_term(p, 1) - compute_entropy_term(1 - p, 1),
    "KL": lambda p, q: compute_entropy_term(p, q) + compute_entropy_term(1 - p, 1 - q),
}


def to_mpf(q):
    return mp.mpf(q.numerator) / q.denominator


def evaluate_reference(node, x, y):
    """Return the value of `node`. Reject the example if a part is large or very near an integer."""
    if isinstance(node, Number):
        return to_mpf(node.value)
    if not node.args:
        return {X: x, Y: y, PI: +mp.pi}[node]
    args = [evaluate_reference(arg, x, y) for arg in node.args]
    try:
        value = (REFERENCE_OPERATIONS.get(node.operator) or getattr(mp, node.operator))(*args)
    except ZeroDivisionError, ValueError:
        raise ReferenceUndefinedError from None
    if isinstance(value, mp.mpc) or not mp.isfinite(value):
        raise ReferenceUndefinedError
    if abs(value) > 1000 or 0 < abs(value - mp.nint(value)) < 1e-9:
        reject()
    return value


def evaluate_at(node, x, y):
    try:
        with mp.workdps(60):
            return evaluate_reference(node, to_mpf(x), to_mpf(y))
    except ReferenceUndefinedError:
        return None


def certify_near(formula, value, x, y):
    center, tolerance = Number(Fraction(mp.nstr(value, 45))), Number(Fraction(1, 10**25))
    claim = make_relation(make_call(Operator.ABS, formula - center), "<", tolerance)
    return certify_point(Statement(VARIABLES, (), claim), {"x": Number(x), "y": Number(y)}, (64, 256))


@deterministic_settings
@given(formulas, fractions, fractions)
def test_certify_agrees_with_mpmath(formula, x, y):
    expected = evaluate_at(formula, x, y)
    actual = certify_near(formula, expected or mp.mpf(0), x, y)
    assert not isinstance(actual, Fails | (Holds if expected is None else Undefined))


@deterministic_settings
@given(formulas, fractions, fractions)
def test_a_certified_derivative_is_the_limit_of_both_difference_quotients(formula, x, y):
    value = evaluate_at(formula, x, y)
    assume(value is not None)
    for step in (Fraction(1, 10**8), Fraction(-1, 10**8)):
        shifted_value = evaluate_at(formula, x + step, y)
        with mp.workdps(60):
            quotient = mp.mpf(0) if shifted_value is None else (shifted_value - value) / to_mpf(step)
        error = make_call(
            Operator.ABS, make_call(Operator.DIFF, formula, X) - Number(Fraction(mp.nstr(quotient, 20)))
        )
        claim = make_relation(error, "<", Number(Fraction(mp.nstr(1e-3 * (1 + abs(quotient)), 5))))
        actual = certify_point(Statement(VARIABLES, (), claim), {"x": Number(x), "y": Number(y)}, (64, 256))
        assert not isinstance(actual, Fails if shifted_value is not None else Fails | Holds)


@deterministic_settings
@given(formulas, fractions, fractions)
def test_floats_agree_with_mpmath(formula, x, y):
    expected = evaluate_at(formula, x + Fraction(1, 1009), y + Fraction(1, 997))
    assume(expected is not None)
    actual = compile_expression(formula)({"x": float(x) + 1 / 1009, "y": float(y) + 1 / 997})
    assert math.isclose(actual, expected, rel_tol=1e-5, abs_tol=1e-6)


def make_box_statement(claim, x, y, width):
    sides = [
        Relation((Number(low), name, Number(low + width)), ("<=", "<=")) for low, name in ((x, X), (y, Y))
    ]
    return Statement(VARIABLES, tuple(sides), claim)


def check_enclosures(formula, x, y, width, s, t):
    """Check the enclosures of the value at one point of the box, and that of a difference quotient."""
    expected, corner = (
        evaluate_at(formula, x + s * width, y + t * width),
        evaluate_at(formula, x, y + t * width),
    )
    with ctx.workprec(BOX_PRECISION_BITS), mp.workdps(60):
        try:
            (goal,) = build_inequalities(
                make_box_statement(make_relation(formula * 1 + 0 * X * Y, ">", 0), x, y, width), False
            )
        except KernelError:
            return
        balls = goal.full_evaluator.compute_balls(goal.root_box)
        low, high = goal.slack_evaluator.compute_intervals(goal.root_box)[goal.slack_slot]
        enclosures = [balls[goal.slack_slot], low.union(high)]
        if model := goal.slack_evaluator.compute_model(goal.root_box, balls, goal.slack_slot):
            coordinates = [2 * fmpq(u.numerator, u.denominator) - 1 for u in (s, t)]
            terms = [
                c * math.prod(coordinates[i] ** p for i, p in decode_monomial(m))
                for part in model
                for m, c in part.items()
            ]
            enclosures += [sum(terms), compute_lower_bound(model, 2).union(arb(10**4))]
        for enclosure in filter(arb.is_finite, enclosures):
            assert expected is not None
            assert enclosure.overlaps(arb(mp.nstr(expected, 45), 1e-40))
        if s and balls[goal.slack_slot].is_finite():
            quotient = (expected - corner) / to_mpf(s * width)
            assert balls[goal.derivative_slots[0]].overlaps(arb(mp.nstr(quotient, 45), 1e-40))


@deterministic_settings
@given(formulas, fractions, fractions, widths, unit_fractions, unit_fractions)
def test_each_enclosure_contains_the_value(formula, x, y, width, s, t):
    check_enclosures(formula, x, y, width, s, t)


@pytest.mark.parametrize("name", UNARY_FUNCTIONS)
def test_each_function_is_enclosed_on_wide_intervals(name):
    for low, width in [("-5/4", "2"), ("-1/4", "1"), ("1/8", "3/4"), ("1/4", "1/4"), ("9/8", "3")]:
        for i in range(9):
            check_enclosures(
                make_call(Operator(name), X),
                Fraction(low),
                Fraction(0),
                Fraction(width),
                Fraction(i, 8),
                Fraction(0),
            )


@st.composite
def subdivision_plans(draw, depth=3):
    """Draw a plan of at most `depth` nested bisections."""
    if depth and draw(st.booleans()):
        return (
            draw(st.sampled_from("ab"))
            + draw(subdivision_plans(depth - 1))
            + draw(subdivision_plans(depth - 1))
        )
    return "." * draw(st.integers(1, 2))


@deterministic_settings
@given(
    formulas,
    fractions,
    fractions,
    widths,
    unit_fractions,
    unit_fractions,
    st.sampled_from([1, -1]),
    subdivision_plans(),
)
def test_the_box_rule_rejects_a_claim_that_is_barely_false_somewhere(formula, x, y, width, s, t, sign, plan):
    formula = sign * formula + 0 * X * Y
    value = evaluate_at(formula, x + s * width, y + t * width)
    bound = Number(-1000 if value is None else Fraction(mp.nstr(value, 45)) + Fraction(1, 10**15))
    for candidate_plan in (plan, ".", ".."):
        try:
            prove_on_boxes(
                make_box_statement(make_relation(formula, ">=", bound), x, y, width), False, [candidate_plan]
            )
        except KernelError:
            continue
        raise AssertionError(f"the plan {candidate_plan} proves a false claim")
