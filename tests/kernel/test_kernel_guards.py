"""Inputs on which evaluation, interval arithmetic and instantiation must report no result."""

from fractions import Fraction

import pytest
from flint import arb, ctx, fmpq
from kernel_goals import parse_formula, parse_statement

from mplproof.core.expressions import Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.types import FUNCTION, REAL
from mplproof.kernel.derivatives import differentiate_expression
from mplproof.kernel.errors import InsufficientPrecisionError, KernelError, UndefinedValueError
from mplproof.kernel.evaluation.balls import PointEvaluator
from mplproof.kernel.evaluation.points import Undecided, certify_point
from mplproof.kernel.instantiation import certification, expansion
from mplproof.kernel.intervals import taylor_models
from mplproof.kernel.intervals.boxes import MAX_PLAN_LENGTH, prove_on_boxes
from mplproof.kernel.intervals.images import UNDEFINED_INTERVAL, enclose_image

X = Variable("x")
TINY = "(exp(10^(-40)) - 1)"  # positive, but 64 bits cannot tell


@pytest.mark.parametrize(
    ("text", "x", "error"),
    [
        ("exp(exp(exp(10)))", "0", InsufficientPrecisionError),
        (f"prod((1 - k)*{TINY} + KL(k, 0), k, 0, 1)", "0", InsufficientPrecisionError),
        ("(-1)^(pi*10^30)", "0", InsufficientPrecisionError),
        ("sum(k, k, 1/2, 2)", "0", UndefinedValueError),
        ("diff(KL(x, 0), x)", "1/2", UndefinedValueError),
        ("diff(atan(x*KL(1, 0)), x)", "1", InsufficientPrecisionError),
        ("diff(exp(-KL(1/2, x^2 + 0*x)) + atan(x + KL(1, 0)), x)", "1/2", InsufficientPrecisionError),
        ("diff(sum(k, k, 1, 1 + x - x), x)", "0", InsufficientPrecisionError),
        ("diff(sqrt(x - floor(x + 1/2)*0 + abs(x) - x)*0, x)", "0", InsufficientPrecisionError),
        ("diff(0*binomial(2, x), x)", "3", InsufficientPrecisionError),
        ("diff((x - 3)^(x - x), x)", "0", InsufficientPrecisionError),
        ("diff(x^(2 + x), x)", "0", InsufficientPrecisionError),
        ("diff(0*(-1)^x, x)", "1", InsufficientPrecisionError),
    ],
)
def test_a_value_that_is_not_certain_is_not_given(text, x, error):
    with ctx.workprec(64), pytest.raises(error):
        PointEvaluator({"x": parse_formula(x)}, "e").evaluate(parse_formula(text))


def test_a_ball_between_two_integers_is_neither():
    with ctx.workprec(64):
        assert PointEvaluator({}, "e").evaluate_integer(parse_formula(f"1/2 + 3*10^18*{TINY}")) is None


def test_a_point_needs_known_functions_and_closed_values():
    claim = Statement((("x", REAL),), (), make_relation(make_call(Operator.TRACE, X), ">", 0))
    assert isinstance(certify_point(claim, {"x": Number(2)}), Undecided)
    with pytest.raises(KernelError):
        differentiate_expression(make_call(Operator.TRACE, X), "x", "e")
    for point in ({}, {"x": X}):
        with pytest.raises(KernelError):
            certify_point(claim, point)
    with pytest.raises(KernelError):
        certify_point(claim._replace(variables=()), {})


@pytest.mark.parametrize(
    ("operation", "parameter", "low", "high"),
    [("pow", fmpq(-1), -1, 1), ("pow", fmpq(1, 2), -1, 1), ("xlnx", None, -1, 1), ("gamma", None, -1.5, 0.5)],
)
def test_an_interval_that_leaves_the_domain_has_no_image(operation, parameter, low, high):
    assert enclose_image(operation, parameter, arb(low), arb(high)) is UNDEFINED_INTERVAL
    model = taylor_models.make_variable_model(0, (arb(low), arb(high)))
    assert taylor_models.apply_function(operation, parameter, model, arb.nan(), 4) is None


@pytest.mark.parametrize(
    ("text", "use_hypotheses", "plan"),
    [
        ("for 0 <= x <= 1: x + 2 = 1", False, "."),
        ("for 0 <= x <= 1, x^2 < 4: x > 2", True, "."),
        ("for 0 <= x <= 1, x^2 > -4: x > 2", True, "."),
        ("for 0 <= x <= 1, A random: x < 2", False, "."),
        ("1 < 2", False, "."),
        pytest.param("for 0 <= x <= 1: x < 2", False, "a." * (MAX_PLAN_LENGTH // 2) + ".", id="too long"),
    ],
)
def test_boxes_refuse(text, use_hypotheses, plan):
    with pytest.raises(KernelError):
        prove_on_boxes(parse_statement(text), use_hypotheses, [plan])


def test_boxes_take_no_infinite_constant():
    with pytest.raises(KernelError, match="infinite"):
        prove_on_boxes(parse_statement("for 0 <= x <= 1: x < KL(1, 0)"), False, ["."])


def test_boxes_drop_a_piece_below_a_hypothesis():
    prove_on_boxes(parse_statement("for 0 <= x <= 1, x^2 > 4: x > 2"), True, ["."])


def make_list(*values):
    return make_call(Operator.LIST, *[Number(Fraction(value)) for value in values])


def make_table(*rows):
    return make_call(Operator.TABLE, *[make_call(Operator.LIST, *row) for row in rows])


COIN = {"X": make_list(0, 1), "Pr": make_list("1/2", "1/2")}
ENTRY = (make_list(1), make_list(), make_list(5))


@pytest.mark.parametrize(
    ("text", "point"),
    [
        ("for X random: H(X) < 0", COIN | {"X": make_call(Operator.ADD, 0, 1)}),
        ("for X random: H(X) < 0", COIN | {"X": make_list(0, 1, 2)}),
        ("for X random: H(X) < 0", COIN | {"Pr": make_list(1, 0)}),
        ("for X random: H(X) < 0", COIN | {"Pr": make_list(1, 1)}),
        ("for X random: H(X) < 0", COIN | {"y": Number(1)}),
        ("for f function: f(1) < 0", {"f": make_call(Operator.LIST, make_call(Operator.LIST, *ENTRY))}),
        ("for f function: f(1) < 0", {"f": make_table(ENTRY[:2])}),
    ],
)
def test_a_malformed_instance_is_rejected(text, point):
    with pytest.raises(KernelError):
        certification.certify_model(parse_statement(text), point)


@pytest.mark.parametrize(
    "claim",
    [
        "f(pi) < 0",
        "f(1) + sum(k, k, 1/2, 2) < 0",
        "f(1) + sum(k, k, 1, 3/2) < 0",
        "f(1) + sum(k, k, 1, 99) < 0",
    ],
)
def test_an_instance_that_cannot_be_unfolded_is_undecided(claim, monkeypatch):
    monkeypatch.setattr(expansion, "MAX_STEPS", 50)
    result = certification.certify_model(
        parse_statement(f"for f function: {claim}"), {"f": make_table(ENTRY)}
    )
    assert isinstance(result, Undecided)


def test_an_instance_has_no_derivative_and_no_empty_table():
    f, variables = Variable("f"), (("f", FUNCTION), ("x", REAL))
    derivative_statement = Statement(
        variables, (), make_relation(make_call(Operator.DIFF, make_call(Operator.APPLY, f, X), X), "<", 0)
    )
    assert isinstance(
        certification.certify_model(derivative_statement, {"f": make_table(ENTRY), "x": Number(1)}), Undecided
    )
    contradictory_statement = Statement(variables, (make_relation(f, "<", f),), make_relation(X, "<", 0))
    assert certification.certify_model(
        contradictory_statement, {"f": make_table(), "x": Number(1)}
    ) == Undecided("a table has no entries")


def test_an_integer_that_fills_the_precision_is_not_rounded_to_its_neighbour():
    with ctx.workprec(64):
        result = PointEvaluator({}, "e", symbolic=True).evaluate_integer(
            parse_formula("-(2^63 + 1) + (pi - pi)")
        )
    assert result == -(2**63 + 1)
