"""The evaluator of proofs and the evaluator of counterexamples agree at every special value."""

from itertools import product

import pytest
from flint import arb, ctx
from kernel_goals import parse_formula

from mplproof.core.expressions import Apply, Variable, make_call
from mplproof.core.operators import FUNCTIONS, Operator
from mplproof.kernel.algebra.cells import ObligationCollector, make_cell
from mplproof.kernel.algebra.normalizer import Normalizer
from mplproof.kernel.algebra.values import PRECISION_BITS, PointBatch
from mplproof.kernel.errors import KernelError, UndefinedOnCellError
from mplproof.kernel.evaluation import balls
from mplproof.kernel.typecheck import convert_to_nats

X, K = Variable("x"), Variable("k")
FINITE_VALUES = [
    parse_formula(text)
    for text in ("0", "1", "-1", "1/2", "-1/2", "2", "-2", "3", "-3/2", "pi/2", "sqrt(2)^2")
]
SPECIAL_VALUES = [*FINITE_VALUES, parse_formula("KL(1, 0)"), parse_formula("-KL(1, 0)")]
ARITY = {**FUNCTIONS, "neg": 1, **dict.fromkeys(("add", "mul", "div", "pow", "min", "max"), 2)}


def evaluate_by_balls(expression, point):
    try:
        return balls.PointEvaluator(point, "e", symbolic=True).evaluate(expression)
    except balls.UndefinedValueError:
        return "undefined"
    except balls.InsufficientPrecisionError:
        return None


def evaluate_by_normal_form(expression, point):
    collector = ObligationCollector(make_cell(()), [])
    try:
        fixed_values = {
            x: Normalizer(collector, {}, frozenset()).normalize_finite(value) for x, value in point.items()
        }
        value = Normalizer(collector, fixed_values, frozenset()).normalize(convert_to_nats(expression, "e"))
    except UndefinedOnCellError:
        value = "undefined"
    except KernelError:
        return None
    return (
        None
        if collector.obligations
        else value
        if isinstance(value, str | float)
        else PointBatch(1).evaluate(value)[0]
    )


def compare_evaluators(expression, **point):
    """Return whether both evaluators gave a result, and assert that the results then agree."""
    with ctx.workprec(PRECISION_BITS):
        a, b = evaluate_by_balls(expression, point), evaluate_by_normal_form(expression, point)
        if a is None or b is None:
            return False
        assert arb(a).overlaps(b) if type(b) is arb and not isinstance(a, str | float) else a == b, (
            expression,
            point,
        )
    return True


@pytest.mark.parametrize("operator", ARITY)
def test_functions(operator):
    assert (
        sum(
            compare_evaluators(make_call(Operator(operator), *args))
            for args in product(SPECIAL_VALUES, repeat=ARITY[operator])
        )
        >= 8
    )


@pytest.mark.parametrize("operator", ARITY)
def test_derivatives(operator):
    arguments = (
        [(X,)] if ARITY[operator] == 1 else [pair for c in SPECIAL_VALUES for pair in ((X, c), (c, X))]
    )
    count = sum(
        compare_evaluators(make_call(Operator.DIFF, make_call(Operator(operator), *args), X), x=x)
        for args in arguments
        for x in FINITE_VALUES
    )
    assert count or operator in ("floor", "ceil")


def test_sums_and_polygamma():
    bodies = [
        K,
        1 / K,
        K * SPECIAL_VALUES[-1],
        Apply(Operator.POLYGAMMA, (K,), order=0),
        Apply(Operator.POLYGAMMA, (K,), order=2),
    ]
    cases = product(("sum", "prod"), bodies, SPECIAL_VALUES[:4], SPECIAL_VALUES)
    assert (
        sum(
            compare_evaluators(make_call(Operator(operator), body, K, low, high))
            for operator, body, low, high in cases
        )
        > 100
    )


@pytest.mark.parametrize(
    "text",
    [
        "diff(sum(x, k, 1, floor(x)), x)",  # a jump
        "diff(sum(0, k, 1, floor(x) + x - x), x)",  # this derivative and the next are 0
        "diff(ln(1 + floor(x) - x) - ln(1 + floor(x) - x), x)",
    ],
)
def test_a_derivative_at_a_step_is_left_undecided(text):
    assert evaluate_by_balls(parse_formula(text), {"x": parse_formula("2")}) is None
