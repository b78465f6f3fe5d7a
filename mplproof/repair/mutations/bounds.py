"""Bounds on scalar variables that exclude the samples at which a claim fails."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, product
from typing import NamedTuple

from mplproof.core.expressions import Expr, Variable, make_relation, split_links
from mplproof.core.operators import MIRRORED_COMPARATORS
from mplproof.core.types import ScalarType
from mplproof.repair.mutations.closed_forms import find_closed_forms
from mplproof.repair.mutations.inventory import Inventory
from mplproof.repair.samples.base import Sample, Status
from mplproof.repair.samples.sample_set import SampleSet, select_evenly
from mplproof.repair.terms import ONE, ZERO, make_rational

MAX_COMPARED_VARIABLES = 6
CUSTOMARY_BOUNDS = (("<=", ONE), ("<=", ONE / 2), (">=", ONE))
# Thresholds that floats blur if the sides are tangent there, with their costs.
LANDMARKS = ((ZERO, 0.0), (ONE, 0.5), (ONE / 2, 1.0), (-ONE, 1.5))
LANDMARK_DISTANCE = 0.02


class Restriction(NamedTuple):
    """Hypotheses to add. Authors state a customary one, such as `x <= 1`, even where more is true."""

    hypotheses: tuple[Expr, ...]
    cost: float
    is_customary: bool = False


def generate_bounds(sample_set: SampleSet, inventory: Inventory) -> Iterator[Restriction]:
    variables = inventory.select_variables(ScalarType)
    variables = [variable for variable in variables if variable.name not in inventory.dimension_names]
    for variable in variables if sample_set.failing else ():
        yield from _bound_variable(sample_set, variable, variable.name in inventory.integer_names)
    for first, second in combinations(variables[:MAX_COMPARED_VARIABLES], 2):
        for comparator, cost in (("<=", 1.0), (">=", 1.0), ("<", 1.3), (">", 1.3), ("!=", 1.0)):
            yield Restriction((make_relation(first, comparator, second),), cost)
        yield Restriction((make_relation(first + second, "<=", ONE),), 2.5)
    for variable, (comparator, limit) in product(variables, CUSTOMARY_BOUNDS):
        yield Restriction((make_relation(variable, comparator, limit),), 0.75, is_customary=True)


def _bound_variable(sample_set: SampleSet, variable: Variable, is_integer: bool) -> Iterator[Restriction]:
    """Keep `variable` above or below all of its values at failing samples, or between two landmarks."""
    for direction, weak, strict in ((1, ">=", ">"), (-1, "<=", "<")):
        is_strict_now = any(
            link
            in (
                make_relation(variable, strict, link.args[-1]),
                make_relation(link.args[0], MIRRORED_COMPARATORS[strict], variable),
            )
            for hypothesis in sample_set.statement.given
            for link in split_links(hypothesis)
        )
        strictness_cost = -0.5 if is_strict_now and not sample_set.is_scalar else 0.3
        for threshold, cost in _find_thresholds(sample_set, variable.name, direction, is_integer):
            yield Restriction((make_relation(variable, weak, threshold),), cost)
            if not is_integer:
                yield Restriction((make_relation(variable, strict, threshold),), cost + strictness_cost)
    yield Restriction((make_relation(variable, "!=", ZERO),), 0.5)
    yield Restriction((make_relation(variable, "!=", ONE),), 1.0)
    for lower_bound in (ZERO, -ONE):
        yield Restriction(
            (make_relation(variable, ">=", lower_bound), make_relation(variable, "<=", ONE)), 2.5
        )


def _find_thresholds(
    sample_set: SampleSet, name: str, direction: int, is_integer: bool
) -> list[tuple[Expr, float]]:
    """Return values of `name` beyond which, in `direction`, the claim holds, with their costs."""
    failing_value = direction * max(direction * sample.scalars[name] for sample in sample_set.failing)
    passing_values = [
        sample.scalars[name]
        for sample in sample_set.passing
        if direction * sample.scalars[name] > direction * failing_value
    ]
    if not passing_values:
        return []
    passing_values.sort(key=lambda value: direction * value)
    if sample_set.is_scalar:
        failing_value = _bisect(sample_set, name, direction, is_integer, failing_value, passing_values)
    if is_integer:
        threshold = int(failing_value) + direction
        return [(make_rational(Fraction(threshold)), math.log(1 + abs(threshold)) / 4)]
    # Without bisection, the threshold lies anywhere up to the nearest passing sample.
    tolerance = LANDMARK_DISTANCE + (
        0 if sample_set.is_scalar else abs(passing_values[0] - failing_value) + 0.5
    )
    costs = dict(find_closed_forms(failing_value, direction)) if sample_set.is_scalar else {}
    for landmark, cost in LANDMARKS:
        if -1e-9 <= direction * (sample_set.samples[0].evaluate(landmark) - failing_value) < tolerance:
            costs[landmark] = cost
    return list(costs.items())


def _bisect(
    sample_set: SampleSet,
    name: str,
    direction: int,
    is_integer: bool,
    failing_value: float,
    passing_values: list[float],
) -> float:
    """Return the last value of `name` at which the claim fails, with the other variables at any sample."""
    statement, nearest, farthest = sample_set.statement, passing_values[0], passing_values[-1]

    def fails_at(sample: Sample, value: float) -> bool:
        moved = sample.assign({name: value})
        return moved.check(statement.claim) is not Status.HOLDS and moved.satisfies(statement.given)

    ordered = sorted(sample_set.samples, key=lambda sample: -direction * sample.scalars[name])
    extreme = [sample for sample in sample_set.failing if sample.scalars[name] == failing_value]
    for sample in select_evenly(ordered, 40) + extreme:
        if not fails_at(sample, failing_value):
            continue
        is_nearest_passing = direction * nearest > direction * failing_value and not fails_at(sample, nearest)
        passing_value = nearest if is_nearest_passing else farthest
        while abs(passing_value - failing_value) > (1 if is_integer else 1e-9 * (1 + abs(failing_value))):
            total = passing_value + failing_value
            middle = total // 2 if is_integer else total / 2
            if fails_at(sample, middle):
                failing_value = middle
            else:
                passing_value = middle
    return failing_value
