"""From a failing model to one that a reader can check by hand: low dimensions and small integer entries."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from mplproof.core.evidence import Point
from mplproof.core.traversal import walk
from mplproof.kernel.evaluation.points import Fails, PointResult, Undefined
from mplproof.numeric.evaluation.margins import TIE_MARGIN
from mplproof.numeric.generation.parameters import INTEGER, WEIGHT, ParameterKey, Parameters, Style
from mplproof.refuter.model_evaluation import Evaluation, ModelEvaluator
from mplproof.refuter.shrinking import measure_complexity

MAX_SHRINKING_STEPS = 60_000
RESAMPLING_STEPS = 2_500  # for each unit of size, on new models with small integer entries
STEPS_PER_DIMENSION = 1_500  # of the local search after a dimension is lowered
_SIMPLE_VALUES = (0.0, 1.0, -1.0, 2.0, -2.0, 0.5, 3.0)


class Counterexample(NamedTuple):
    evaluation: Evaluation
    point: Point
    result: Fails | Undefined


def certify_rounded(
    evaluator: ModelEvaluator, evaluation: Evaluation
) -> tuple[Counterexample | None, PointResult]:
    """Certify `evaluation`, after rounding its parameters to the fewest digits that keep its finding."""
    parameters = evaluation.builder.parameters
    for digit_count in (1, 2, 3, 5):
        rounded = {
            key: _round_digits(value, digit_count)
            for key, value in parameters.values.items()
            if key[0] != INTEGER
        }
        if all(value == parameters.values[key] for key, value in rounded.items()):
            break
        if (
            candidate := evaluator.evaluate_parameters(parameters.replace_values(rounded))
        ) and _has_same_finding(candidate, evaluation):
            evaluation = candidate
            break
    point, result = evaluator.certify_evaluation(evaluation)
    return (
        Counterexample(evaluation, point, result) if isinstance(result, Fails | Undefined) else None
    ), result


def shrink_model(evaluator: ModelEvaluator, counterexample: Counterexample) -> Counterexample:
    """Return a certified counterexample of the same kind that is at most as complex as `counterexample`."""
    step_limit = evaluator.step_count + MAX_SHRINKING_STEPS
    for start in (_resample_small(evaluator, counterexample.evaluation), counterexample.evaluation):
        if start is None:
            continue
        evaluation = _simplify_values(evaluator, _lower_sizes(evaluator, start, step_limit), step_limit)
        evaluation = _lower_sizes(evaluator, evaluation, step_limit, minimizes=False)
        if evaluation is counterexample.evaluation:
            break
        shrunk, result = certify_rounded(evaluator, evaluation)
        if shrunk and type(result) is type(counterexample.result):
            return min(shrunk, counterexample, key=_rank_counterexample)
    return counterexample


def _rank_counterexample(counterexample: Counterexample) -> tuple[bool, float]:
    values = counterexample.result.values
    size = sum(measure_complexity(value) + len(list(walk(value))) for value in counterexample.point.values())
    return values[0] == values[-1], size


def _round_digits(value: float, digit_count: int) -> float:
    return float(f"{value:.{digit_count}g}")


def _has_same_finding(evaluation: Evaluation, original: Evaluation) -> bool:
    """Return whether `evaluation` is undefined if `original` is, and else fails at least as clearly."""
    if math.isnan(original.margin):
        return math.isnan(evaluation.margin)
    return evaluation.margin < TIE_MARGIN or evaluation.margin == original.margin == TIE_MARGIN


def _resample_small(evaluator: ModelEvaluator, evaluation: Evaluation) -> Evaluation | None:
    """Look briefly for a failing model with small integer parameters, unless `evaluation` is one."""
    parameters = evaluation.builder.parameters
    if parameters.style is Style.SMALL_INTEGERS and parameters.size <= 3:
        return None
    step_limit, seed = evaluator.step_count + RESAMPLING_STEPS * min(parameters.size, 4), 0
    while evaluator.step_count < step_limit and not evaluator.is_expired():
        seed += 1
        size = min(1 + (seed > 3) + (seed > 20 and seed % 2), parameters.size)
        if (
            candidate := evaluator.evaluate_parameters(Parameters(7919 * seed, size, Style.SMALL_INTEGERS))
        ) and _has_same_finding(candidate, evaluation):
            return candidate
    return None


def _lower_sizes(
    evaluator: ModelEvaluator, evaluation: Evaluation, step_limit: int, minimizes: bool = True
) -> Evaluation:
    """Lower each integer parameter while the claim still fails, with `minimizes` after a local search."""
    for key in [key for key in evaluation.builder.parameters.used_keys if key[0] == INTEGER]:
        decrement = max(1, int(evaluation.builder.parameters.values[key]) // 2)
        while decrement and evaluator.step_count < step_limit and not evaluator.is_expired():
            parameters = evaluation.builder.parameters
            size = parameters.values[key] - decrement
            smaller = (
                evaluator.evaluate_parameters(parameters.replace_values({key: size})) if size >= 0 else None
            )
            if (
                minimizes
                and smaller
                and smaller.margin > 0
                and size > 1
                and parameters.size > 3
                and not math.isnan(evaluation.margin)
            ):
                step_budget = min(STEPS_PER_DIMENSION * size, step_limit - evaluator.step_count)
                smaller = evaluator.minimize_margin(smaller, step_budget if decrement == 1 else 0)
            if smaller and _has_same_finding(smaller, evaluation) and _is_smaller(smaller, evaluation, key):
                evaluation = smaller
            else:
                decrement //= 2
    return evaluation


def _is_smaller(evaluation: Evaluation, original: Evaluation, key: ParameterKey) -> bool:
    """A hypothesis may map a lower parameter to a higher value of its variable."""
    values, original_values = evaluation.builder.model.values, original.builder.model.values
    return key[1] not in values or bool(values[key[1]] < original_values[key[1]])


def _simplify_values(evaluator: ModelEvaluator, evaluation: Evaluation, step_limit: int) -> Evaluation:
    for key in [key for key in evaluation.builder.parameters.used_keys if key[0] != INTEGER]:
        parameters = evaluation.builder.parameters
        for value in _generate_simpler_values(parameters.values[key], key[0] == WEIGHT):
            if evaluator.step_count > step_limit or evaluator.is_expired():
                return evaluation
            if (
                candidate := evaluator.evaluate_parameters(parameters.replace_values({key: value}))
            ) and _has_same_finding(candidate, evaluation):
                evaluation = candidate
                break
    return evaluation


def _generate_simpler_values(value: float, is_weight: bool) -> Iterator[float]:
    """Yield values that are simpler than `value`, the simplest first."""
    simple = (1.0, 2.0, 3.0, 9.0) if is_weight else _SIMPLE_VALUES
    power_of_ten = math.copysign(10.0 ** round(math.log10(abs(value))), value) if value else 0.0
    for candidate in dict.fromkeys((*simple, power_of_ten, _round_digits(value, 1), _round_digits(value, 2))):
        if candidate == value:
            return
        yield candidate
