"""Draws the coefficients of the closed forms of functions and sequences."""

import itertools
from collections.abc import Hashable, Sequence

lazy import numpy as np

from mplproof.core.operators import Operator
from mplproof.core.types import REAL, FunctionType
from mplproof.numeric.generation.functions import GeometricSequence, PolynomialFunction
from mplproof.numeric.generation.parameters import Parameters
from mplproof.numeric.generation.projection import project_entries
from mplproof.numeric.generation.requirements import Requirement, are_satisfied
from mplproof.numeric.generation.scalars import InfeasibleError
from mplproof.numeric.model import FloatValue
lazy from mplproof.numeric.generation.builder import ModelBuilder

MAX_ATTEMPTS = 5  # to draw a function that meets hypotheses on all of its arguments
MAX_INPUT_SIZE = 16
_RATIOS = (0.5, 0.5, 0.25, 0.75, 0.9, 2.0)


def draw_geometric_sequence(name: str, parameters: Parameters) -> GeometricSequence:
    offset = parameters.get_value(name, "offset") * parameters.choose_index(2, "has offset", name)
    ratio = _RATIOS[parameters.choose_index(len(_RATIOS), "ratio", name)]
    return GeometricSequence(offset, parameters.get_value(name, "factor"), ratio)


def draw_polynomial(
    builder: ModelBuilder,
    name: str,
    path: tuple[Hashable, ...],
    declared: FunctionType,
    requirements: Sequence[Requirement],
) -> FloatValue:
    """Return a polynomial that meets `requirements`: a quadratic if a hypothesis is on all arguments."""
    plan = builder.plan
    applications = [
        node for node in plan.nodes if node.operator is Operator.APPLY and name in node.args[0].free_variables
    ]
    arity = len(applications[0].args) - 1 if applications else 1
    input_shapes = [builder.get_shape(each) for each in declared.parameters or (REAL,) * arity]
    output_shape = builder.get_shape(declared.result)
    input_size = sum(rows * columns for rows, columns in input_shapes)
    if input_size > MAX_INPUT_SIZE:
        raise InfeasibleError(f"a function has more than {MAX_INPUT_SIZE} scalar arguments")
    quantified = [each for each in plan.hypotheses if each.bound_names and name in each.body.free_variables]
    scalar_names = sorted(
        {*each.body.free_variables for each in quantified}
        & {each for each, kind in plan.types.items() if kind is REAL}
    )
    earlier_names = [each for each in scalar_names if plan.order.index(each) < plan.order.index(name)]
    constants = [builder.model.values[each] for each in earlier_names]

    def make_function(coefficients: list[float]) -> PolynomialFunction:
        builder.model.count_steps(10)
        return PolynomialFunction(coefficients, input_shapes, output_shape)

    def meets_quantified(function: PolynomialFunction) -> bool:
        if path:
            return are_satisfied(requirements, function)
        builder.model.values[name] = function  # its stationary point becomes a test point
        try:
            return are_satisfied([each for each in requirements if each.constraint.is_quantified], function)
        finally:
            del builder.model.values[name]

    for attempt in range(MAX_ATTEMPTS):
        outputs = range(output_shape[0] * output_shape[1])
        keys = [(*path, attempt, output) for output in outputs]
        coefficients = [
            *_draw_coefficients(builder.parameters, name, key, input_size, constants if quantified else None)
            for key in keys
        ]
        if meets_quantified(make_function(coefficients)):
            return project_entries(coefficients, make_function, requirements)
    raise InfeasibleError(f"no closed form for {name} was found that meets the hypotheses")


def _draw_coefficients(
    parameters: Parameters, name: str, key: tuple[Hashable, ...], size: int, constants: list[float] | None
) -> list[float]:
    """Return the coefficients of one output, in the order of `PolynomialFunction`.

    If `constants` is not None, the output is a quadratic, and its curvatures and minimum are often among
    them, since they are the bounds in hypotheses such as smoothness.
    """

    def draw_values(label: str, count: int) -> list[float]:
        return [parameters.get_value(name, *key, label, index) for index in range(count)]

    if constants is None:
        has_cubic = parameters.get_uniform("cubic", name) < 0.6
        cubic = draw_values("cubic", size) if has_cubic else [0.0] * size
        return [
            *cubic,
            *[2 * each for each in draw_values("quadratic", size**2)],
            *draw_values("affine", size + 1),
        ]

    def choose_constant(*label: Hashable) -> float:
        means = [(first + second) / 2 for first, second in itertools.combinations([0.0, *constants], 2)]
        options = [*constants, *constants, *means, 0.0]
        return options[parameters.choose_index(len(options), name, *key, *label)]

    form = parameters.get_uniform("form", name, *key)
    if form < (0.7 if constants else 0.1):
        quadratic = np.diag([choose_constant("curvature", index) for index in range(size)])
    else:
        factor = np.array(draw_values("quadratic", size**2)).reshape(size, size)
        quadratic = factor @ factor.T * (-1 if form > 0.93 else 1)
    if parameters.get_uniform("has minimizer", name, *key) < 0.35:
        slopes = [choose_constant("slope"), *[0.0] * (size - 1)] if constants else draw_values("affine", size)
        affine = [*slopes, *draw_values("offset", 1)]
    else:
        minimizer = np.array(draw_values("minimizer", size))
        affine = [
            *(-quadratic @ minimizer).tolist(),
            float(minimizer @ quadratic @ minimizer) / 2 + choose_constant("minimum"),
        ]
    return [*[0.0] * size, *quadratic.ravel().tolist(), *affine]
