"""Samples of a typed statement: floating-point models of its hypotheses."""

import copy
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import cycle, islice

from mplproof.core.evidence import Point
from mplproof.core.expressions import Expr, Relation
from mplproof.core.operators import ASYMPTOTIC_COMPARATORS, RANGE_OPERATORS, Operator
from mplproof.core.statements import Statement, is_scalar_expression
from mplproof.core.traversal import walk
from mplproof.core.types import ScalarType, VectorType
from mplproof.kernel.calculus.fragment import has_calculus
from mplproof.kernel.instantiation.randomness import get_random_names
from mplproof.kernel.instantiation.values import PROBABILITIES_KEY
from mplproof.numeric.evaluation import call_guarded, compute_margin, evaluate
from mplproof.numeric.evaluation.compiler import Context, compile_value
from mplproof.numeric.evaluation.margins import TIE_MARGIN, compile_claim
from mplproof.numeric.generation.builder import ModelFactory
from mplproof.numeric.generation.exact import make_point
from mplproof.numeric.generation.parameters import Parameters, Style
from mplproof.numeric.model import OUTCOME, FloatValue, Model, RandomValue, list_entries
from mplproof.numeric.sampling import make_domain_statement
from mplproof.repair.samples.base import DrawnSamples, Sample, Status
from mplproof.repair.samples.growth import (
    SCALES,
    SCALES_FOR_SUMS,
    TRIGONOMETRIC_WINDOW_SIZE,
    WINDOW_SIZE,
    Growth,
    estimate_growth,
)
from mplproof.repair.samples.points import draw_points
from mplproof.repair.terms import get_comparators

ATTEMPTS_PER_MODEL = 3
MAX_REJECTED_STEPS_PER_MODEL = 1500
COUNT_DIVISOR = 3  # a model is more expensive than a point
CALCULUS_COUNT_DIVISOR = 8  # an integral or a limit is far more expensive than any other term
MAX_CALCULUS_PARAMETER = 8
SIGNATURE_ARGUMENT = 13.0  # at which a function, such as a side of O(.), is evaluated
_SIZES = (2, 3, 2, 3, 1, 4, 3, 2, 6)
MIN_COUNT_WITH_LARGE_MODELS = 12
_LARGE_SHAPES = ((8, Style.CONSTANT), (10, Style.SPARSE), (16, Style.POWER_LAW), (24, Style.CONSTANT))
_GENERIC_STYLES = (Style.GENERIC, Style.POSITIVE)
_STYLES = (
    *(Style.GENERIC, Style.GENERIC, Style.POSITIVE, Style.SMALL_INTEGERS, Style.GENERIC, Style.CONSTANT),
    *(Style.SCALED, Style.FRACTIONS, Style.SPARSE, Style.POWER_LAW),
)


class ModelSample(Sample):
    """`model`, in which `bindings` override some scalar variables."""

    def __init__(
        self, statement: Statement, model: Model, make_exact: Callable[[], Point | None], is_generic: bool
    ) -> None:
        self.model, self.make_exact, self.is_generic = model, make_exact, is_generic
        self.context = Context(model.base, model.random_names)
        self.bindings: dict[str, FloatValue] = {}
        self.scalars = {
            name: call_guarded(partial(model.values.__getitem__, name), model)
            for name, declared in statement.variables
            if isinstance(declared, ScalarType)
        }

    @property
    def step_count(self) -> int:
        return self.model.step_count

    def evaluate(self, expression: Expr) -> float:
        return float(call_guarded(lambda: self._compute_signature(expression), self.model))

    def _compute_value(self, expression: Expr) -> FloatValue:
        return compile_value(expression, self.context)(self.model, {OUTCOME: 0, **self.bindings})

    def _compute_signature(self, expression: Expr) -> float:
        value = self._compute_value(expression)
        if callable(value):
            value = value(SIGNATURE_ARGUMENT)
        return sum(entry * math.sqrt(index) for index, entry in enumerate(list_entries(value), 1))

    def compute_margin(self, proposition: Expr) -> float:
        """Return the relative slack of `proposition`: negative if it fails, and nan if it is undefined."""
        compiled = compile_claim(proposition, self.context)
        return float(call_guarded(lambda: compiled(self.model, dict(self.bindings)), self.model))

    def estimate_growth(self, link: Expr) -> Growth | None:
        """Return the growth of the left side of the asymptotic `link`, relative to the right side."""
        left, right = map(self._compute_value, link.args)
        operators = {node.operator for node in walk(link)}
        has_sums = not operators.isdisjoint(RANGE_OPERATORS)
        return estimate_growth(
            lambda index: call_guarded(lambda: left(index) / _require_finite(right(index)), self.model),
            SCALES_FOR_SUMS if has_sums or len(self.scalars) < len(link.free_variables) else SCALES,
            WINDOW_SIZE if operators.isdisjoint((Operator.SIN, Operator.COS)) else TRIGONOMETRIC_WINDOW_SIZE,
        )

    def measure_slack(self, link: Expr) -> float:
        """For an asymptotic `link`, the slack is 0 if the sides grow alike, and otherwise 1."""
        if get_comparators(link)[0] in ASYMPTOTIC_COMPARATORS:
            growth = self.estimate_growth(link)
            return float(abs(growth.upper) > growth.tolerance) if growth else math.nan
        is_scalar = type(call_guarded(lambda: self._compute_value(link.args[0]), self.model)) is float
        return super().measure_slack(link) if is_scalar else abs(self.compute_margin(link))

    def check(self, proposition: Expr) -> Status:
        if isinstance(proposition, Relation) and proposition.comparators[0] in ASYMPTOTIC_COMPARATORS:
            growth = self.estimate_growth(proposition)
            return growth.check(proposition.comparators[0]) if growth else Status.UNDEFINED
        margin = self.compute_margin(proposition)
        if math.isnan(margin):
            return Status.UNDEFINED
        return Status.HOLDS if margin >= 0 else Status.TIE if margin == TIE_MARGIN else Status.FAILS

    def satisfies(self, hypotheses: Iterable[Expr]) -> bool:
        return all(self.check(hypothesis) is Status.HOLDS for hypothesis in hypotheses)

    def assign(self, values: Mapping[str, float]) -> ModelSample:
        changed = copy.copy(self)
        changed.bindings, changed.scalars = {**self.bindings, **values}, {**self.scalars, **values}
        changed.make_exact = lambda: None
        return changed

    def to_point(self) -> Point | None:
        point = call_guarded(self.make_exact, self.model)
        return point if isinstance(point, dict) else None


def _require_finite(value: float) -> float:
    return value if math.isfinite(value) else math.nan


def draw_models(statement: Statement, count: int, known_points: Sequence[Point]) -> DrawnSamples:
    """Return the models for `known_points`, and varied models of the hypotheses: fewer than `count`."""
    count = max(4, count // (CALCULUS_COUNT_DIVISOR if has_calculus(statement) else COUNT_DIVISOR))
    has_scalar_domain = all(map(is_scalar_expression, statement.given)) and all(
        isinstance(declared, ScalarType) for _, declared in statement.variables
    )
    generate = _convert_domain_points if has_scalar_domain else _generate_models
    samples: list[Sample] = list(generate(statement, count))
    if count >= MIN_COUNT_WITH_LARGE_MODELS and not has_scalar_domain:
        samples += _generate_large_models(statement)
    if statement.variables:
        samples += filter(None, (convert_point(statement, point) for point in known_points))
    return DrawnSamples(samples, [])


def _generate_models(statement: Statement, count: int) -> Iterator[ModelSample]:
    shapes = islice(zip(cycle(_SIZES), cycle(_STYLES)), ATTEMPTS_PER_MODEL * count)
    return islice(_build_models(statement, shapes, MAX_REJECTED_STEPS_PER_MODEL * max(count, 8)), count)


def _generate_large_models(statement: Statement) -> Iterator[ModelSample]:
    """Yield models in which a constant that should grow with the dimension is too small."""
    has_vectors = any(isinstance(declared, VectorType) for _, declared in statement.variables)
    return _build_models(statement, _LARGE_SHAPES if has_vectors else (), 4 * MAX_REJECTED_STEPS_PER_MODEL)


def _build_models(
    statement: Statement, shapes: Iterable[tuple[int, Style]], max_steps: int
) -> Iterator[ModelSample]:
    """Try one model for each size and style in `shapes`, until rejected ones have taken `max_steps`."""
    factory = ModelFactory(statement)
    for attempt, (size, style) in enumerate(shapes):
        if factory.step_count > max_steps:
            return
        if builder := factory.build_model(Parameters(1009 * attempt, size, style)):
            _forbid_outside_entries(statement, builder.model)
            is_generic = size > 1 and style in _GENERIC_STYLES
            yield ModelSample(statement, builder.model, partial(make_point, builder), is_generic)


def _forbid_outside_entries(statement: Statement, model: Model) -> None:
    """Make the entries outside the dimension of a vector undefined, unless `statement` itself reads one."""
    compute_margin(statement.claim, model)
    for name, table in list(model.vector_tables.items()):
        if name in model.values and len(table) <= len(list_entries(model.values[name])):
            del model.vector_tables[name]


def _convert_domain_points(statement: Statement, count: int) -> Iterator[ModelSample]:
    """Yield models for scalar variables only. Unlike generated models, these reach the boundaries."""
    points = draw_points(make_domain_statement(statement), 3 * count, ()).well_conditioned
    moderate = [point for point in points if point.is_bounded_by(MAX_CALCULUS_PARAMETER)] or points
    for is_generic in (True, False):
        for point in islice((each for each in moderate if each.is_generic == is_generic), count // 2):
            model = Model(statement.base, frozenset(), point.scalars.__getitem__)
            yield ModelSample(statement, model, point.to_point, is_generic)


def convert_point(statement: Statement, point: Point) -> ModelSample | None:
    """Return the model for an exact `point`, or None if it has a table, whose other entries are unknown."""
    if any(
        node.operator in (Operator.TABLE, Operator.FINITE_SET)
        for value in point.values()
        for node in walk(value)
    ):
        return None

    def convert_value(name: str) -> FloatValue:
        if point[name].operator is Operator.LIST:
            return RandomValue(evaluate(item, model) for item in point[name].args)
        return evaluate(point[name], model)

    model = Model(statement.base, get_random_names(statement), convert_value)
    if PROBABILITIES_KEY in point:
        model.probabilities = list(convert_value(PROBABILITIES_KEY))
    return ModelSample(statement, model, lambda: point, is_generic=False)
