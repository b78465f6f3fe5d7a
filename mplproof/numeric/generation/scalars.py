"""Maps a parameter to a number that meets some requirements."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mplproof.core.expressions import Expr
from mplproof.numeric.evaluation import EVALUATION_ERRORS
from mplproof.numeric.generation.requirements import Requirement, are_satisfied
from mplproof.numeric.model import OUTCOME, FloatValue

# Thresholds of `tightness`: from the first an infeasible parameter moves to a bound, and from the second any.
CLAMPED, ALWAYS_TIGHT = 0.75, 0.85


class InfeasibleError(ValueError):
    """No value was found that meets the requirements."""


class Drawn(NamedTuple):
    """`value`, with a formula that gives it exactly under the bindings of `source`, if there is one."""

    value: FloatValue
    formula: Expr | None = None
    source: Requirement | None = None


def draw_scalar(
    parameter: float, requirements: Sequence[Requirement], is_integer: bool, tightness: float
) -> Drawn:
    """Return `parameter` if it is feasible, and otherwise a feasible value that varies with it.

    `tightness` is uniform in [0, 1): a larger one prefers a value at which a requirement is an equality.
    """
    parameter = float(round(parameter)) if is_integer else parameter
    has_moving_bound = any(root.free_variables for each in requirements for root in each.constraint.roots)
    prefers_bound = has_moving_bound and tightness >= ALWAYS_TIGHT
    if not prefers_bound and are_satisfied(requirements, parameter):
        return Drawn(parameter)
    roots = _evaluate_roots(requirements)
    nearest = sorted(roots, key=lambda root: abs(root - parameter))
    if prefers_bound:
        nearest.sort(key=lambda root: not (formula := roots[root].formula) or not formula.free_variables)
    interior = _generate_interior_values(parameter, sorted(roots))
    fallbacks = (
        abs(parameter),
        -parameter,
        float(round(parameter) % 2),
        1 / (1 + abs(parameter)),
        0.0,
        1.0,
        2.0,
    )
    is_tight = prefers_bound or (tightness >= CLAMPED and has_moving_bound)
    groups = (nearest, interior) if is_tight else (interior, nearest)
    for candidate in itertools.chain(*groups, fallbacks):
        values = dict.fromkeys((math.floor(candidate), math.ceil(candidate))) if is_integer else (candidate,)
        for value in map(float, values):
            if are_satisfied(requirements, value):
                return roots.get(value) or Drawn(value)
    raise InfeasibleError("no number meets the hypotheses")


def _evaluate_roots(requirements: Sequence[Requirement]) -> dict[float, Drawn]:
    roots: dict[float, Drawn] = {}
    for requirement in requirements:
        varies = requirement.constraint.has_other_random_variables and OUTCOME not in requirement.bindings
        outcomes = range(len(requirement.model.probabilities))
        for source in map(requirement.at_outcome, outcomes) if varies else (requirement,):
            for formula in requirement.constraint.roots:
                try:
                    value = source.evaluate(formula)
                except (*EVALUATION_ERRORS, TypeError):  # a root of an inequality between arrays is no number
                    continue
                if type(value) is float and math.isfinite(value):
                    roots.setdefault(value, Drawn(value, formula, source))
    return roots


def _generate_interior_values(parameter: float, roots: Sequence[float]) -> Iterator[float]:
    """Yield one value in each interval between `roots`, starting with those nearest to `parameter`."""
    magnitude = abs(parameter) or 1.0
    fraction = magnitude / (1 + magnitude) if parameter >= 0 or magnitude < 1 else 1 / magnitude
    fraction = 1 - fraction if -1 < parameter < 0 else fraction
    intervals = list(itertools.pairwise([-math.inf, *roots, math.inf])) if roots else []
    for low, high in sorted(intervals, key=lambda ends: max(ends[0] - parameter, parameter - ends[1])):
        if math.isinf(low) or math.isinf(high):
            yield high - magnitude if math.isinf(low) else low + magnitude
        else:
            yield low + fraction * (high - low)
            yield (low + high) / 2
