"""Expectations and information measures in floating point."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import lru_cache

from mplproof.core.expressions import Expr, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.numeric.evaluation.compiler import Compiled, Context, cache_per_model, compile_value
from mplproof.numeric.evaluation.linear_algebra import multiply_matrices, transpose
from mplproof.numeric.evaluation.margins import compile_margin
from mplproof.numeric.floats import get_float_operation
from mplproof.numeric.model import OUTCOME, Bindings, FloatValue, Model, make_key

ENTROPY_ROUNDING = 1e-14  # a smaller sum of entropies counts as 0

type _Statistic = Callable[[Model, Bindings, Sequence[int]], FloatValue]  # of the given outcomes


def compile_probability(node: Expr, context: Context) -> Compiled:
    args = node.args
    match node.operator:
        case Operator.EXPECTATION:
            return _compile_conditional(node, args[1], _make_expectation(node, context), context)
        case Operator.VARIANCE | Operator.COVARIANCE:
            return _compile_conditional(node, args[-1], _make_covariance(args[0], args[-2], context), context)
        case Operator.INDICATOR:
            return _compile_indicator([compile_margin(arg, context) for arg in args])
        case Operator.MASS:
            joint, given = _compile_mass(_merge_joints(*args), context), _compile_mass(args[1], context)
            return lambda model, bindings: joint(model, bindings) / given(model, bindings)
        case Operator.WEIGHT:
            return _compile_weight(node, context)
        case Operator.ENTROPY | Operator.INFORMATION:
            return _compile_information(args[0], args[-2], args[-1], context)
        case Operator.TOTAL_VARIATION:
            return _compile_total_variation(*[compile_joint(arg, context) for arg in args])
        case Operator.RELATIVE_ENTROPY:
            first, second = [compile_value(arg, context) for arg in args]
            log = get_float_operation(Operator.LOG, context.base)
            return lambda model, bindings: _compute_relent(
                first(model, bindings), second(model, bindings), log
            )
    raise NotImplementedError(node.operator)


@lru_cache(4096)
def compile_joint(joint: Expr, context: Context) -> Compiled:
    """Compile to the list of the values of `joint` at each outcome, as table keys."""
    parts = [compile_value(part, context) for part in joint.args]
    if len(parts) > 1:
        columns = [compile_joint(joint.with_args(part), context) for part in joint.args]

    def list_keys(model: Model, bindings: Bindings) -> list[tuple[float, ...]]:
        model.count_steps(len(model.probabilities) // 2)
        if len(parts) > 1:
            return [
                sum(row, ()) for row in zip(*[column(model, bindings) for column in columns], strict=True)
            ]
        scopes = [{**bindings, OUTCOME: outcome} for outcome in range(len(model.probabilities))]
        return [make_key([part(model, scope) for part in parts]) for scope in scopes]

    return cache_per_model(list_keys, joint, depends_on_outcome=False)


def _merge_joints(*joints: Expr) -> Expr:
    parts = {*joint.args for joint in joints}
    return make_call(Operator.JOINT, *sorted(parts, key=repr))


def _add_by_key(keys: Iterable[Hashable], probabilities: Iterable[float]) -> dict[Hashable, float]:
    totals: dict[Hashable, float] = defaultdict(float)
    for key, probability in zip(keys, probabilities, strict=True):
        totals[key] += probability
    return totals


@lru_cache(4096)
def _compile_distribution(joint: Expr, context: Context) -> Compiled:
    keys = compile_joint(joint, context)
    return cache_per_model(
        lambda model, bindings: _add_by_key(keys(model, bindings), model.probabilities), joint, False
    )


def _compile_mass(joint: Expr, context: Context) -> Compiled:
    keys, distribution = compile_joint(joint, context), _compile_distribution(joint, context)
    return lambda model, bindings: distribution(model, bindings)[keys(model, bindings)[bindings[OUTCOME]]]


def _compile_conditional(node: Expr, joint: Expr, statistic: _Statistic, context: Context) -> Compiled:
    """Compile `statistic` of the outcomes that agree on `joint`, computed once for each value of `joint`."""
    if not joint.args:
        return lambda model, bindings: statistic(model, bindings, range(len(model.probabilities)))
    list_keys = compile_joint(joint, context)

    def compute_for_class(model: Model, bindings: Bindings) -> FloatValue:
        keys = list_keys(model, bindings)
        key = keys[bindings[OUTCOME]]
        return statistic(model, bindings, [outcome for outcome, other in enumerate(keys) if other == key])

    cached = cache_per_model(compute_for_class, node, depends_on_outcome=True)

    def compute_at_first_outcome(model: Model, bindings: Bindings) -> FloatValue:
        keys = list_keys(model, bindings)
        return cached(model, {**bindings, OUTCOME: keys.index(keys[bindings[OUTCOME]])})

    return compute_at_first_outcome


def _list_values(
    compiled: Compiled, model: Model, bindings: Bindings, outcomes: Sequence[int]
) -> list[FloatValue]:
    model.count_steps(2 * len(outcomes))
    return [compiled(model, {**bindings, OUTCOME: outcome}) for outcome in outcomes]


def _compute_mean(model: Model, values: Sequence[FloatValue], outcomes: Sequence[int]) -> FloatValue:
    weights = [model.probabilities[outcome] for outcome in outcomes]
    return sum([weight * value for weight, value in zip(weights, values, strict=True)]) / sum(weights)


def _make_expectation(node: Expr, context: Context) -> _Statistic:
    body = compile_value(node.args[0], context)
    events = [compile_value(event, context) for event in node.args[2:]]

    def compute_expectation(model: Model, bindings: Bindings, outcomes: Sequence[int]) -> FloatValue:
        for event in events:
            outcomes = [outcome for outcome in outcomes if event(model, {**bindings, OUTCOME: outcome})]
        return _compute_mean(model, _list_values(body, model, bindings, outcomes), outcomes)

    return compute_expectation


def _make_covariance(first: Expr, second: Expr, context: Context) -> _Statistic:
    operands = compile_value(first, context), compile_value(second, context)

    def compute_covariance(model: Model, bindings: Bindings, outcomes: Sequence[int]) -> FloatValue:
        deviations = []
        for operand in operands:
            values = _list_values(operand, model, bindings, outcomes)
            shifted = [value - values[0] for value in values]  # so that a constant has variance exactly 0
            mean = _compute_mean(model, shifted, outcomes)
            deviations.append([value - mean for value in shifted])
        products = list(map(multiply_matrices, deviations[0], map(transpose, deviations[1]), strict=True))
        return _compute_mean(model, products, outcomes)

    return compute_covariance


def _compile_indicator(conditions: list[Compiled]) -> Compiled:
    def compute_indicator(model: Model, bindings: Bindings) -> float:
        margins = [condition(model, bindings) for condition in conditions]
        return math.nan if any(map(math.isnan, margins)) else float(min(margins) >= 0)

    return compute_indicator


def _compile_weight(node: Expr, context: Context) -> Compiled:
    """A distribution is a table from the values of the condition to a table of weights."""
    assert isinstance(node.args[0], Variable)
    name, (values, conditions) = node.args[0].name, [compile_joint(arg, context) for arg in node.args[1:]]

    def get_weight(model: Model, bindings: Bindings) -> float:
        outcome = bindings[OUTCOME]
        weights = model.values[name][conditions(model, bindings)[outcome]]
        return float(weights.get(values(model, bindings)[outcome], math.nan))

    return get_weight


def _compile_information(first: Expr, second: Expr, given: Expr, context: Context) -> Compiled:
    """I(A; B | C) = H(A, C) + H(B, C) - H(A, B, C) - H(C), whose terms a statement often repeats."""
    groups = ((first, given), (second, given), (first, second, given), (given,))
    entropies = [_compile_entropy(_merge_joints(*group), context) for group in groups]

    def compute_information(model: Model, bindings: Bindings) -> float:
        h_ac, h_bc, h_abc, h_c = [entropy(model, bindings) for entropy in entropies]
        information = h_ac + h_bc - h_abc - h_c
        return float(information) if information > ENTROPY_ROUNDING else 0.0

    return compute_information


@lru_cache(4096)
def _compile_entropy(joint: Expr, context: Context) -> Compiled:
    distribution = _compile_distribution(joint, context)
    log = math.log2 if context.base == "2" else math.log
    return cache_per_model(
        lambda model, bindings: -sum([p * log(p) for p in distribution(model, bindings).values()]),
        joint,
        False,
    )


def _compile_total_variation(first: Compiled, second: Compiled) -> Compiled:
    def compute_distance(model: Model, bindings: Bindings) -> float:
        signed = [*model.probabilities, *[-probability for probability in model.probabilities]]
        return (
            sum(map(abs, _add_by_key(first(model, bindings) + second(model, bindings), signed).values())) / 2
        )

    return compute_distance


def _compute_relent(a: float, b: float, log: Callable[[float], float]) -> float:
    if not (a >= 0 and b >= 0):
        raise ValueError("relent has no value at a negative argument")
    return 0.0 if a == 0 else math.inf if b == 0 else a * log(a / b)
