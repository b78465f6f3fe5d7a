"""Normal forms, signs and theorems agree with the floating-point evaluator. No search runs here."""

import math
from importlib import import_module
from random import Random

import numpy as np
import pytest
from typed_expressions import (
    GOAL,
    HYPOTHESES,
    INDEX,
    MODELS,
    STATEMENT,
    A,
    C,
    Generator,
    S,
    X,
    Y,
    Z,
    b,
    compute_value,
    d,
    make_entry,
    make_joint,
    multiply,
    n,
    transpose,
)

from mplproof.core.expressions import INFINITY, Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator as Op
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.application import RULE_MODULES, apply_typed_rule
from mplproof.kernel.typed.goals import make_typed_goal
from mplproof.kernel.typed.normal_form.normalizer import get_normalizer
from mplproof.kernel.typed.rules.theorems import THEOREMS
from mplproof.kernel.typed.signs import Sign, add_signs, get_number_sign, multiply_signs
from mplproof.numeric.evaluation import compute_margin, evaluate
from mplproof.numeric.models import generate_models

TOLERANCE = 1e-5


def draw_expression(seed):
    random = Random(seed)
    generator = Generator(random)
    draw = random.choice([*[generator.draw_scalar] * 3, generator.draw_vector, generator.draw_matrix])
    return draw(random.choice([2, 3, 3, 4]))


@pytest.mark.parametrize("options", [(), ("ranges",), ("entries",)])
def test_normal_form_has_the_value_of_its_expression(options):
    comparison_count = 0
    for expression in map(draw_expression, range(150)):
        normal_form = get_normalizer(GOAL.context, options).simplify(expression)
        for model in MODELS:
            if (expected := compute_value(expression, model)) is not None:
                actual = compute_value(normal_form, model)
                assert actual is not None, expression
                assert np.allclose(actual, expected, rtol=1e-4, atol=TOLERANCE), expression
                comparison_count += 1
    assert comparison_count > 700


def test_evident_signs_and_definedness_hold_in_every_model():
    signed_count = 0
    for expression in map(draw_expression, range(250)):
        sign = GOAL.context.infer_sign(expression)
        signed_count += sign != Sign.UNKNOWN
        for model in MODELS:
            values = np.ravel(evaluate(expression, model))
            assert not (GOAL.context.is_defined(expression) and np.isnan(values).any()), expression
            clear_values = [value for value in values if value == 0 or abs(value) > TOLERANCE]
            assert all(get_number_sign(value) in sign for value in clear_values), expression
    assert signed_count > 30


def test_sign_arithmetic_covers_every_pair_of_numbers():
    for first in map(Sign, range(1, 8)):
        for second in map(Sign, range(1, 8)):
            pairs = [
                (left, right)
                for left in range(-2, 3)
                for right in range(-2, 3)
                if get_number_sign(left) in first and get_number_sign(right) in second
            ]
            assert {get_number_sign(left + right) for left, right in pairs} == set(add_signs([first, second]))
            assert {get_number_sign(left * right) for left, right in pairs} == set(
                multiply_signs([first, second])
            )


def draw_operator(random, draw_body):
    """Return a sum or an expectation whose body `draw_body` draws from a generator."""
    if random.random() < 0.5:
        return make_call(Op.SUM, draw_body(Generator(random, (INDEX,))), INDEX, 1, random.choice([n, d]))
    return make_call(Op.EXPECTATION, draw_body(Generator(random, (), True)), make_joint())


def draw_extremum(random, operators=(Op.MAX_OVER, Op.MIN_OVER)):
    body = Generator(random, (INDEX,)).draw_scalar(1)
    return make_call(random.choice(operators), body, INDEX, make_call(Op.RANGE, 1, d))


def draw_congruence(random, generator):
    first, second = generator.draw_scalar(1), generator.draw_scalar(1)
    wrap = random.choice(
        [
            lambda operand: make_call(Op.EXP, operand),
            lambda operand: make_call(Op.MAX, operand, 1),
            lambda operand: make_call(Op.INDICATOR, make_relation(0, "<=", operand)),
            lambda operand: make_call(Op.PRODUCT, operand, INDEX, 1, 2),
            lambda operand: make_call(Op.SUM, operand, INDEX, 1, n),
            lambda operand: operand**2,
            lambda operand: operand**-1,
        ]
    )
    return wrap(first), random.choice(["<=", "<", "="]), wrap(second)


def draw_jensen(random, generator):
    variable = Variable("t")
    body = random.choice([variable**2, variable**3, make_call(Op.ABS, variable), -(variable**2)])
    function = make_call(Op.LAMBDA, body, variable, make_call(Op.REALS))
    weight = random.choice([Number(1), Number(2), 1 + X - make_call(Op.EXPECTATION, X, make_joint())])
    return function, random.choice(["<=", ">="]), make_call(Op.EXPECTATION, weight * Z, make_joint())


def draw_kernels(random, generator):
    joints = [make_joint(*random.sample([X, Y, Z], random.choice([0, 1, 1, 2]))) for _ in range(4)]
    return ((make_call(Op.MASS, joints[0], make_joint()), make_call(Op.MASS, *joints[2:])),)


def draw_norm(random, generator):
    operand = random.choice(
        [
            generator.draw_vector(1) + generator.draw_vector(1),
            draw_operator(random, lambda each: each.draw_vector(1)),
        ]
    )
    return (
        random.choice(
            [make_call(Op.NORM, operand), make_call(Op.P_NORM, operand, random.choice([1, 3, INFINITY]))]
        ),
    )


def draw_inverse_pair(random, generator):
    matrix = generator.draw_matrix(1)
    return matrix, random.choice([make_call(Op.INVERSE, matrix), generator.draw_matrix(0)])


def draw_range_operator(random):
    body = Generator(random, (INDEX,)).draw_scalar(1)
    return make_call(random.choice([Op.SUM, Op.PRODUCT]), body, INDEX, random.choice([1, 2]), n)


def draw_weighted_form(generator):
    return generator.draw_scalar(0) * make_call(Op.INNER, generator.draw_scalar(1), generator.draw_scalar(1))


EQUAL_LAWS = make_relation(make_call(Op.TOTAL_VARIATION, make_joint(X), make_joint(Z)), "=", 0)
ARGUMENT_GENERATORS = {
    "cancel_inverses": lambda random, each: (
        random.choice([A, 0 * A]),
        random.choice([A - A, S]),
        each.draw_matrix(0),
    ),
    "cauchy_schwarz": lambda random, each: (each.draw_vector(1), each.draw_vector(1)),
    "compare_squares": lambda random, each: (
        each.draw_scalar(0),
        random.choice(["<=", "<", "="]),
        each.draw_scalar(0),
    ),
    "congruence": draw_congruence,
    "decouple": lambda random, each: (
        EQUAL_LAWS,
        False,
        random.choice([Z * Y, (Z - Y) ** 2, make_call(Op.ABS, Z)]),
        (Y,),
    ),
    "determinant_update": lambda random, each: (
        each.draw_matrix(1),
        C,
        multiply(transpose(C), each.draw_matrix(0)),
    ),
    "divide_range": lambda random, each: (draw_range_operator(random), each.draw_index()),
    "eigenvalue_bounds": lambda random, each: (random.choice([S, A + transpose(A), A]),),
    "equal_law": lambda random, each: (
        EQUAL_LAWS,
        random.random() < 0.5,
        random.choice([X, Z]) ** 2 * random.choice([X, Y, Z]),
    ),
    "extremum_bound": lambda random, each: (draw_extremum(random), each.draw_scalar(0)),
    "gram_determinant": lambda random, each: tuple(each.draw_vector(1) for _ in range(3)),
    "inverse": lambda random, each: (each.draw_matrix(1),),
    "jensen": draw_jensen,
    "logarithm_tangent": lambda random, each: (each.draw_scalar(1),),
    "piecewise_bounds": lambda random, each: (
        make_call(random.choice([Op.MIN, Op.MAX]), each.draw_scalar(0), each.draw_scalar(0)),
    ),
    "pointwise": lambda random, each: (
        random.choice(["<=", "<", "="]),
        (each.draw_scalar(0),),
        (draw_operator(random, lambda inner: inner.draw_scalar(1)),),
    ),
    "reverse_range": lambda random, each: (draw_range_operator(random),),
    "right_inverse": draw_inverse_pair,
    "single_term": lambda random, each: (
        random.choice(
            [
                draw_extremum(random),
                make_call(Op.SUM, each.draw_scalar(0) * make_entry(b, INDEX), INDEX, 1, n),
            ]
        ),
        each.draw_index(),
    ),
    "submultiplicative": lambda random, each: (each.draw_matrix(1), random.choice([C, each.draw_vector(1)])),
    "tangent_plane": lambda random, each: (
        *draw_jensen(random, each)[:2],
        each.draw_scalar(0),
        each.draw_scalar(0),
    ),
    "zero_norm": lambda random, each: (each.draw_vector(0) - each.draw_vector(0),),
    "total_mass": draw_kernels,
    "triangle": draw_norm,
    "weighted_cauchy_schwarz": lambda random, each: (draw_operator(random, draw_weighted_form),),
}


def test_every_theorem_has_a_generator():
    for module in RULE_MODULES:
        import_module(f"mplproof.kernel.{module}")
    assert THEOREMS.keys() == ARGUMENT_GENERATORS.keys()


@pytest.mark.parametrize("name", ARGUMENT_GENERATORS)
def test_theorem_holds_wherever_its_side_conditions_do(name):
    goal, models, checked_count = GOAL, MODELS, 0
    if name in ("decouple", "equal_law"):
        statement = STATEMENT._replace(given=(*HYPOTHESES, EQUAL_LAWS))
        goal, models = make_typed_goal(statement), generate_models(statement, 7)
    for seed in range(40):
        random = Random(seed)
        try:
            *side_goals, result = apply_typed_rule(
                goal, name, ARGUMENT_GENERATORS[name](random, Generator(random))
            )
        except KernelError:
            continue
        conclusions = result.given[len(goal.given) :]
        for model in models:
            if all(holds_clearly(side_goal.claim, model) for side_goal in side_goals):
                margins = [compute_margin(conclusion, model) for conclusion in conclusions]
                assert not any(math.isnan(margin) or margin < -TOLERANCE for margin in margins), conclusions
                checked_count += len(margins)
    assert checked_count >= 10


def holds_clearly(proposition, model):
    """Return whether `proposition` holds, with some slack if it is strict."""
    is_strict = any(comparator in repr(proposition) for comparator in ("'<'", "'>'", "'!='"))
    return compute_margin(proposition, model) >= (TOLERANCE if is_strict else -1e-12)
