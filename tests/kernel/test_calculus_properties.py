"""Expansions, limits and enclosures of random expressions agree with mpmath. No search is involved."""

from fractions import Fraction
from random import Random

import mpmath
import pytest
from calculus_references import convert_ball, evaluate_reference, generate_expression
from flint import ctx

from mplproof.core.expressions import INFINITY, Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import substitute, walk
from mplproof.core.types import REAL
from mplproof.kernel.algebra.values import PRECISION_BITS, build_expression
from mplproof.kernel.calculus.asymptotics import find_limit
from mplproof.kernel.calculus.certification import ACCURACIES, CalculusEvaluator
from mplproof.kernel.calculus.expander import Expander, make_integer_path, make_real_path
from mplproof.kernel.calculus.expansions import ExpansionArithmetic
from mplproof.kernel.calculus.oracle import ParameterOracle
from mplproof.kernel.calculus.rules.tables import TABLE
from mplproof.kernel.calculus.scale_bounds import build_scale_expression
from mplproof.kernel.errors import KernelError, UndefinedOnCellError
from mplproof.kernel.evaluation.balls import InsufficientPrecisionError, UndefinedValueError
from mplproof.kernel.evaluation.points import Holds, certify_point

y = Variable("y")


@pytest.fixture(autouse=True)
def set_precision():
    with ctx.workprec(PRECISION_BITS), mpmath.workprec(300):
        yield


def evaluate_scale(scale, position):
    return evaluate_reference(build_scale_expression(scale, y), {"y": position})


def check_expansion(expression, expansion, position):
    terms = [
        evaluate_reference(build_expression(coefficient), {}) * evaluate_scale(scale, position)
        for scale, coefficient in expansion.terms.items()
    ]
    bound = sum(
        sum(convert_ball(size)) * evaluate_scale(scale, position) for scale, size in expansion.errors.items()
    )
    remainder = abs(evaluate_reference(expression, {"y": position}) - sum(terms))
    assert remainder <= bound * (1 + 1e-20) + mpmath.ldexp(1 + sum(map(abs, terms)), -150), (
        expression,
        position,
    )


def test_explicit_remainder_bounds_hold_from_the_threshold():
    random, checked_count = Random(1), 0
    for _ in range(250):
        expression, threshold = generate_expression(random, y, 3), random.choice((16, 16, 64))
        is_integer = random.random() < 0.4
        path = make_integer_path("y") if is_integer else make_real_path("y", None, -1)
        positions = [threshold + step for step in ((0, 1, 31) if is_integer else (0.001, 1.37, 31.4))]
        expander = Expander(
            ExpansionArithmetic(ParameterOracle({}), random.choice((2, 3, 5)), threshold), path
        )
        try:
            expansion = expander.expand(expression)
        except UndefinedOnCellError:
            if any(
                node.operator is Operator.TAN or (node.args and not node.free_variables)
                for node in walk(expression)
            ):
                continue  # mpmath does not find the exact zero of a constant
            with pytest.raises((ValueError, OverflowError)):
                evaluate_reference(expression, {"y": positions[1]})
            continue
        except KernelError:
            continue
        if all(size.is_finite() for size in expansion.errors.values()):
            try:
                for position in positions:
                    check_expansion(expression, expansion, position)
            except OverflowError:
                continue
            checked_count += 1
    assert checked_count > 100


def test_limit_with_a_parameter_is_that_of_each_instance():
    random, checked_count, parameter = Random(2), 0, Variable("a")
    for _ in range(60):
        inner = random.choice([y + parameter, y * parameter, y**parameter, parameter**y, 1 + parameter / y])
        body = substitute(generate_expression(random, y, 2), {"y": inner}) * random.choice(
            [Number(1), y, 1 / y]
        )
        term = make_call(Operator.LIMIT, body, y, make_call(Operator.INTEGERS), INFINITY)
        oracle = ParameterOracle({"a": Fraction(random.randint(-200, 300), 101)})
        try:
            general = find_limit(term, oracle)
        except KernelError:
            continue
        conditions = tuple(
            make_relation(build_expression(function), ">" if is_strict else ">=", 0)
            for function, is_strict in oracle.sign_conditions.items()
        )
        for value in map(Number, (-1, 0, Fraction(1, 2), 1, 2)):
            domain = Statement((("a", REAL),), conditions, make_relation(0, "=", 0))
            if not isinstance(certify_point(domain, {"a": value}), Holds):
                continue
            try:
                instance = find_limit(substitute(term, {"a": value}), ParameterOracle({}))
            except UndefinedOnCellError:
                pytest.fail(f"{body} is undefined at a = {value}")
            except KernelError:
                continue
            expected, actual = (
                each
                if isinstance(each, float)
                else evaluate_reference(substitute(build_expression(each), {"a": value}), {})
                for each in (general, instance)
            )
            assert expected == actual or abs(expected - actual) < 1e-50, (body, value)
            checked_count += 1
    assert checked_count > 40


def enclose(term):
    try:
        return convert_ball(CalculusEvaluator({}, ACCURACIES[0]).enclose(term))
    except KernelError, InsufficientPrecisionError, UndefinedValueError:
        return None


def test_integral_enclosure_contains_the_quadrature():
    random, checked_count = Random(3), 0
    for _ in range(50):
        weight, low, high = random.choice(
            [
                (Number(1), 1, 3),
                (y ** Number(Fraction(-1, 3)), 0, 1),
                (make_call(Operator.EXP, -y), 1, None),
                (y**-3, 2, None),
            ]
        )
        body = generate_expression(random, y, 2) * weight
        is_smooth = {"floor", "ceil", "sin", "cos", "tan", "min", "max"}.isdisjoint(
            node.operator for node in walk(body)
        )
        enclosure = is_smooth and enclose(make_call(Operator.INTEGRAL, body, y, low, high or INFINITY))
        if not enclosure:
            continue
        try:
            with mpmath.workprec(70):
                points = [low, low + 0.5, high] if high else [low, 4, 30, mpmath.inf]
                value, error = mpmath.quad(
                    lambda position, body=body: evaluate_reference(body, {"y": position}), points, error=True
                )
        except OverflowError, ValueError:  # a node rounds to a singular bound
            continue
        assert abs(value - enclosure[0]) <= enclosure[1] + 1000 * error + 1e-6 * abs(value), (body, low, high)
        checked_count += 1
    assert checked_count > 8


def test_series_enclosure_contains_the_sum():
    random, checked_count = Random(4), 0
    for _ in range(30):
        body = generate_expression(random, y, 2) * Number(Fraction(random.choice((1, -1)), 2)) ** y
        if (enclosure := enclose(make_call(Operator.SERIES, body, y, 2))) is None:
            continue
        try:
            terms = [evaluate_reference(body, {"y": index}) for index in range(2, 90)]
        except OverflowError:
            continue
        if abs(terms[-1]) + abs(terms[-2]) < 1e-15:
            assert abs(sum(terms) - enclosure[0]) <= enclosure[1] + 1e-12, body
            checked_count += 1
    assert checked_count > 8


@pytest.mark.parametrize("name", TABLE)
def test_table_entry_agrees_with_its_enclosure(name):
    entry, checked_count = TABLE[name], 0
    values = [
        {"a": Fraction(3, 4), "b": Fraction(5, 2), "x": Fraction(-1, 5)},
        {"a": 2, "b": Fraction(1, 2), "x": -1},
    ]
    for assignment in values if entry.parameters else values[:1]:
        point = {parameter: Number(assignment[parameter]) for parameter in entry.parameters}
        domain = Statement(tuple((each, REAL) for each in point), entry.hypotheses, make_relation(0, "=", 0))
        if isinstance(certify_point(domain, point), Holds):
            midpoint, radius = enclose(substitute(entry.term - entry.value, point))
            assert abs(midpoint) <= radius < 1e-3
            checked_count += 1
    assert checked_count
