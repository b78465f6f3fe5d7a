"""Every kernel back end implements each scalar function and rejects every other operator."""

from fractions import Fraction
from itertools import pairwise
from math import inf

import pytest
from flint import arb, ctx

from mplproof.core.expressions import Number, Variable, make_call, make_relation
from mplproof.core.operators import (
    ASYMPTOTIC_COMPARATORS,
    FUNCTIONS,
    SCALAR_COMPARATORS,
    SEMIDEFINITE_COMPARATORS,
    UNARY_FUNCTIONS,
    Operator,
)
from mplproof.core.statements import SCALAR_OPERATORS, Statement
from mplproof.core.types import REAL
from mplproof.kernel.algebra.cells import ObligationCollector, make_cell
from mplproof.kernel.algebra.normalizer import Normalizer
from mplproof.kernel.algebra.values import PointBatch
from mplproof.kernel.derivatives import differentiate_expression
from mplproof.kernel.errors import KernelError, UndefinedValueError
from mplproof.kernel.evaluation.balls import PointEvaluator
from mplproof.kernel.evaluation.points import Undecided, certify_point
from mplproof.kernel.goals import make_goal
from mplproof.kernel.intervals.programs import EnclosureEvaluator, Program
from mplproof.kernel.operator_properties import (
    OPERATOR_PROPERTIES,
    Monotonicity,
    get_properties,
    may_be_discontinuous,
    may_be_infinite,
)
from mplproof.kernel.replay import apply_rule

X = Variable("x")
TRUE_STATEMENT = Statement((("x", REAL),), (), make_relation(X, "=", X))
GRID = [Fraction(numerator, 4) for numerator in range(-12, 13)]


@pytest.fixture(autouse=True)
def _set_precision():
    with ctx.workprec(192):
        yield


def evaluate_at(expression, x):
    """Return the value of `expression` at `x` as a ball, or None if it is undefined there."""
    try:
        return arb(PointEvaluator({"x": Number(x)}, "e", symbolic=True).evaluate(expression))
    except UndefinedValueError:
        return None


def test_each_scalar_operator_has_a_row():
    assert SCALAR_OPERATORS - OPERATOR_PROPERTIES.keys() == set()


@pytest.mark.parametrize("operator", FUNCTIONS)
def test_all_back_ends_agree_on_a_function(operator):
    expression = make_call(operator, X, *[Fraction(1, 4)] * (operator.min_arity - 1))
    x = Fraction(11, 8) if evaluate_at(expression, Fraction(3, 8)) is None else Fraction(3, 8)
    expected = evaluate_at(expression, x)
    step = Fraction(1, 2**60)
    difference_quotient = (evaluate_at(expression, x + step) - expected) * 2**60
    expected_derivative = difference_quotient + arb(0, 1e-12)

    collector = ObligationCollector(make_cell(()), [])
    x_form = Normalizer(collector, {}, frozenset()).normalize_finite(Number(x))
    normal_form = Normalizer(collector, {"x": x_form}, frozenset()).normalize_finite(expression)
    assert PointBatch(1).evaluate(normal_form)[0].overlaps(expected)

    assert evaluate_at(differentiate_expression(expression, "x", "e"), x).overlaps(expected_derivative)

    program = Program(["x"], "e")
    slot = program.compile_expression(expression)
    derivative_slot = program.compile_derivative(slot, 0)
    balls = EnclosureEvaluator(program, [slot, derivative_slot]).compute_balls(((arb(float(x)),) * 2,))
    assert balls[slot].is_finite() and balls[slot].overlaps(expected)
    assert balls[derivative_slot].is_finite() and balls[derivative_slot].overlaps(expected_derivative)


@pytest.mark.parametrize("operator", UNARY_FUNCTIONS)
def test_declared_properties_hold_on_a_grid(operator):
    properties, expression = get_properties(operator), make_call(operator, X)
    values = {x: value for x in GRID if (value := evaluate_at(expression, x)) is not None}
    assert len(values) >= 5
    if properties.is_total:
        assert list(values) == GRID
    if properties.domain:
        low, high, is_closed = properties.domain
        high = inf if high is None else high
        assert list(values) == [x for x in GRID if (low <= x <= high if is_closed else low < x < high)]
    for x, value in values.items():
        if properties.is_integer_valued or (properties.preserves_integers and x.denominator == 1):
            assert value.is_integer()
    for left, right in pairwise(values.values()):
        assert {
            None: True,
            Monotonicity.STRICTLY_INCREASING: left < right,
            Monotonicity.NONDECREASING: left <= right,
            Monotonicity.STRICTLY_DECREASING: left > right,
        }[properties.monotonicity]


def test_an_operator_with_no_row_has_conservative_properties():
    series = make_call(Operator.SERIES, X, X, 1)
    assert may_be_infinite(series + 1) and may_be_discontinuous(series + 1)
    assert not get_properties(Operator.SERIES).is_total


@pytest.mark.parametrize("operator", sorted(set(Operator) - SCALAR_OPERATORS))
def test_scalar_code_rejects_every_other_operator(operator):
    expression = make_call(operator, *[X] * operator.min_arity)
    statement = TRUE_STATEMENT._replace(claim=make_relation(expression, "=", expression))
    with pytest.raises(KernelError):
        make_goal(statement)
    with pytest.raises(KernelError):
        apply_rule(make_goal(TRUE_STATEMENT), "let", (expression, "u", False))
    with pytest.raises(KernelError):
        Normalizer(ObligationCollector(make_cell(()), []), {}, frozenset()).normalize(expression)
    assert isinstance(certify_point(statement, {"x": Number(1)}), Undecided)


@pytest.mark.parametrize("comparator", [*SEMIDEFINITE_COMPARATORS, *ASYMPTOTIC_COMPARATORS, "approx"])
def test_scalar_code_rejects_every_other_comparator(comparator):
    assert comparator not in SCALAR_COMPARATORS
    relation = make_relation(X, comparator, X)
    statement = TRUE_STATEMENT._replace(claim=relation)
    with pytest.raises(KernelError):
        make_goal(statement)
    with pytest.raises(KernelError):
        apply_rule(make_goal(TRUE_STATEMENT), "have", (relation,))
    assert isinstance(certify_point(statement, {"x": Number(1)}), Undecided)
