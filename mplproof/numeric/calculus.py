"""Float estimates of integrals, series, limits and growth rates. They are heuristics, never evidence.

Each routine takes a callable that returns nan, or raises `ArithmeticError` or `ValueError`, where it has no
float value. None of them raises.
"""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

type RealFunction = Callable[[float], float]

TARGET_TOLERANCE = 1e-10  # the relative error at which refinement stops
RELIABLE_TOLERANCE = 1e-4  # the largest relative error of a `CONVERGED` estimate
MAX_PANELS = 100
MAX_SERIES_TERMS = 2048
MAX_LIMIT_EXPONENT = 14  # a limit is sampled up to 2^14: cancellation dominates beyond it
DIVERGENT_RATIO = 0.985  # successive differences that shrink by less than this do not converge
NOISE_LEVEL = 1e-11  # a smaller side of an asymptotic relation may be rounding error
_SCAN_STEP = 0.25
_SCAN_STEP_COUNT = 24

# The 15-point Kronrod rule on [-1, 1]: node, Kronrod weight, and weight in the embedded 7-point Gauss rule.
_KRONROD_HALF = (
    (0.991455371120812639, 0.022935322010529225, 0.0),
    (0.949107912342758525, 0.063092092629978553, 0.129484966168869693),
    (0.864864423359769073, 0.104790010322250184, 0.0),
    (0.741531185599394440, 0.140653259715525919, 0.279705391489276668),
    (0.586087235467691130, 0.169004726639267903, 0.0),
    (0.405845151377397167, 0.190350578064785410, 0.381830050505118945),
    (0.207784955007898468, 0.204432940075298892, 0.0),
)
_KRONROD_RULE = (
    *_KRONROD_HALF,
    (0.0, 0.209482141084727828, 0.417959183673469388),
    *[(-node, kronrod_weight, gauss_weight) for node, kronrod_weight, gauss_weight in _KRONROD_HALF],
)


class Status(Enum):
    CONVERGED = auto()
    DIVERGENT = auto()  # appears to diverge, or to be undefined on part of the range
    UNRELIABLE = auto()


class Estimate(NamedTuple):
    """`value` with an estimate of its absolute `error`. A `DIVERGENT` value is +inf, -inf or nan."""

    value: float
    error: float
    status: Status


UNRELIABLE = Estimate(math.nan, math.inf, Status.UNRELIABLE)
UNDEFINED = Estimate(math.nan, math.inf, Status.DIVERGENT)


def _evaluate(function: RealFunction, argument: float) -> float:
    try:
        return float(function(argument))
    except ArithmeticError, ValueError, TypeError:  # `float` raises the last for an array
        return math.nan


def _make_estimate(value: float, error: float, magnitude: float) -> Estimate:
    is_reliable = error <= RELIABLE_TOLERANCE * magnitude
    return Estimate(value, error, Status.CONVERGED if is_reliable else Status.UNRELIABLE)


def _make_divergent(sign: float) -> Estimate:
    return Estimate(math.copysign(math.inf, sign), math.inf, Status.DIVERGENT)


def estimate_integral(integrand: RealFunction, low: float, high: float) -> Estimate:
    """Estimate the oriented integral from `low` to `high`, either of which may be infinite.

    A double exponential substitution removes end-point singularities, and bisection resolves kinks.
    """
    if math.isnan(low) or math.isnan(high):
        return UNDEFINED
    if low == high:
        return Estimate(0.0, 0.0, Status.CONVERGED)
    if low > high:
        reversed_estimate = estimate_integral(integrand, high, low)
        return reversed_estimate._replace(value=-reversed_estimate.value)
    transformed = _transform_integrand(integrand, low, high)
    (start, start_tail), (stop, stop_tail) = _find_cutoff(transformed, -1), _find_cutoff(transformed, 1)
    estimate, magnitude = _integrate_adaptively(transformed, start, stop)
    if estimate.status is Status.DIVERGENT:
        return estimate
    if math.isinf(start_tail + stop_tail):
        return _make_divergent(estimate.value) if estimate.status is Status.CONVERGED else UNRELIABLE
    if magnitude == 0 and math.isinf(high - low):  # every sample may have missed a narrow peak
        return estimate._replace(status=Status.UNRELIABLE)
    return _make_estimate(estimate.value, estimate.error + start_tail + stop_tail, magnitude)


def _transform_integrand(integrand: RealFunction, low: float, high: float) -> RealFunction:
    """Return a function on the real line with the same integral. It is nan where x rounds to a bound."""

    def transformed(parameter: float) -> float:
        exponent, slope = math.pi / 2 * math.sinh(parameter), math.pi / 2 * math.cosh(parameter)
        if math.isinf(low) and math.isinf(high):
            argument, jacobian = math.sinh(exponent), math.cosh(exponent)
        elif math.isinf(high - low):
            jacobian = math.exp(exponent)
            argument = low + jacobian if math.isinf(high) else high - jacobian
        else:
            fraction = 1 / (1 + math.exp(min(2 * abs(exponent), 700)))
            distance = (high - low) * fraction
            argument = low + distance if parameter < 0 else high - distance
            jacobian = 2 * distance * (1 - fraction)
        return _evaluate(integrand, argument) * jacobian * slope if low < argument < high else math.nan

    return transformed


def _find_cutoff(transformed: RealFunction, direction: int) -> tuple[float, float]:
    """Return where to truncate `transformed` in `direction`, and an estimate of the integral beyond."""
    samples: list[tuple[float, float]] = []
    parameter, step, peak = 0.0, _SCAN_STEP, 0.0
    for _ in range(_SCAN_STEP_COUNT):
        size = abs(transformed(direction * (parameter + step)))
        if not math.isfinite(size):
            if step < _SCAN_STEP / 8:
                break
            step /= 2
            continue
        parameter += step
        samples.append((parameter, size))
        peak = max(peak, size)
        if parameter >= 2 and peak and max(size, samples[-2][1]) < 1e-14 * peak:
            return direction * parameter, 0.0
    if len(samples) < 2:
        return direction * _SCAN_STEP, math.inf
    (previous_parameter, previous_size), (parameter, size) = samples[-2:]
    if size <= 1e-7 * peak:
        return direction * parameter, size
    best_parameter, best_size = min(samples, key=lambda sample: sample[1])
    if 0 < best_size < 1e-6 * peak and best_parameter >= 2 and size < 1e3 * samples[0][1]:
        return direction * best_parameter, best_size  # rounding noise dominates beyond the minimum
    if size >= previous_size:
        return direction * parameter, math.inf
    return direction * parameter, size * (parameter - previous_parameter) / math.log(previous_size / size)


class _Panel(NamedTuple):
    negated_error: float  # first, so that a min-heap yields the largest error
    start: float
    stop: float
    value: float
    magnitude: float


def _integrate_panel(function: RealFunction, start: float, stop: float) -> _Panel:
    center, radius = (start + stop) / 2, (stop - start) / 2
    kronrod_sum = gauss_sum = magnitude = 0.0
    for node, kronrod_weight, gauss_weight in _KRONROD_RULE:
        value = function(center + radius * node)
        kronrod_sum += kronrod_weight * value
        gauss_sum += gauss_weight * value
        magnitude += kronrod_weight * abs(value)
    return _Panel(
        -abs(kronrod_sum - gauss_sum) * radius, start, stop, kronrod_sum * radius, magnitude * radius
    )


def _integrate_adaptively(function: RealFunction, start: float, stop: float) -> tuple[Estimate, float]:
    """Return the integral of `function` by global bisection, and the integral of its absolute value."""
    boundaries = (start, start / 2, 0.0, stop / 2, stop)
    panels = sorted(_integrate_panel(function, *pair) for pair in pairwise(boundaries))
    while True:
        error = -sum(panel.negated_error for panel in panels)
        magnitude = sum(panel.magnitude for panel in panels)
        if not math.isfinite(magnitude):
            return UNDEFINED, magnitude
        worst = panels[0]
        is_narrow = worst.stop - worst.start < 1e-10
        if is_narrow and worst.magnitude > 1e-3 * magnitude:  # a pole inside the range
            return UNDEFINED, magnitude
        if error <= 100 * TARGET_TOLERANCE * magnitude or is_narrow or len(panels) >= MAX_PANELS:
            return _make_estimate(sum(panel.value for panel in panels), error, magnitude), magnitude
        middle = (worst.start + worst.stop) / 2
        heapq.heapreplace(panels, _integrate_panel(function, worst.start, middle))
        heapq.heappush(panels, _integrate_panel(function, middle, worst.stop))


def _extrapolate(values: Sequence[float]) -> Estimate:
    """Estimate the limit of `values`, whose errors are near a sum of geometric sequences (Wynn's epsilon)."""
    if len(values) < 4:
        return UNRELIABLE
    magnitude = max(map(abs, values[-4:]))
    differences = [after - before for before, after in pairwise(values[-4:])]
    if max(map(abs, differences[-2:])) <= TARGET_TOLERANCE * magnitude:
        return Estimate(values[-1], abs(differences[-1]), Status.CONVERGED)
    if any(abs(after) >= DIVERGENT_RATIO * abs(before) for before, after in pairwise(differences)):
        is_monotonic = all(after * before > 0 for before, after in pairwise(differences))
        is_growing = all(
            abs(after) >= DIVERGENT_RATIO * abs(before) for before, after in pairwise(differences)
        )
        return _make_divergent(differences[-1]) if is_monotonic and is_growing else UNRELIABLE
    best_value, best_error = values[-1], abs(differences[-1]) / (1 - abs(differences[-1] / differences[-2]))
    previous_column, column = [0.0] * len(values), list(values)
    for order in range(1, len(values) - 1):
        steps = [after - before for before, after in pairwise(column)]
        if 0 in steps[-2:]:
            break
        next_column = [previous_column[index + 1] + 1 / (step or 1e-300) for index, step in enumerate(steps)]
        previous_column, column = column, next_column
        error = 4 * abs(column[-1] - column[-2])
        if order % 2 == 0 and error < best_error:
            best_value, best_error = column[-1], error
    return _make_estimate(best_value, best_error + 1e-13 * magnitude, magnitude)


def _extrapolate_lazily(values: Iterator[float]) -> Estimate:
    """Consume `values` until the extrapolated limit is accurate, or until one of them is not finite."""
    prefix: list[float] = []
    best = latest = UNRELIABLE
    for value in values:
        if not math.isfinite(value):
            break
        prefix.append(value)
        latest = _extrapolate(prefix)
        if latest.error < best.error or abs(latest.value - best.value) > latest.error + 100 * best.error:
            best = latest
        if len(prefix) >= 6 and latest.error <= 100 * TARGET_TOLERANCE * abs(latest.value):
            return latest
    is_precise = best.error <= 1e-6 * max(map(abs, prefix), default=0)
    return best if latest.status is not Status.DIVERGENT or is_precise else latest


def estimate_series(term: RealFunction, low: float) -> Estimate:
    """Estimate the sum of `term` over the integers from `low`."""
    if low % 1 != 0:
        return UNDEFINED
    partial_sums: list[float] = []
    block_sizes: list[float] = []  # the largest term between consecutive `partial_sums`
    total = magnitude = block_size = 0.0
    negligible_count = 0
    for count in range(1, MAX_SERIES_TERMS + 1):
        value = _evaluate(term, low + count - 1)
        if not math.isfinite(value):
            if count <= 16:
                return UNDEFINED
            break
        total, magnitude, block_size = total + value, magnitude + abs(value), max(block_size, abs(value))
        negligible_count = negligible_count + 1 if abs(value) < 1e-16 * magnitude else 0
        if negligible_count >= 6 or (count == 64 and magnitude == 0):
            return _make_estimate(total, 1e-14 * magnitude, max(abs(total), 1e-7 * magnitude))
        if count >= 2 and count.bit_count() == 1:
            partial_sums.append(total)
            block_sizes.append(block_size)
            block_size = 0.0
            if count >= 128 and block_sizes[-1] < DIVERGENT_RATIO * block_sizes[-2]:
                estimate = _extrapolate(partial_sums)
                if estimate.error <= 1e3 * TARGET_TOLERANCE * abs(total):
                    return estimate
    if len(block_sizes) >= 6 and block_sizes[-1] >= DIVERGENT_RATIO * block_sizes[-2]:
        return _make_divergent(total) if abs(total) > magnitude / 2 else UNDEFINED
    if (
        len(partial_sums) >= 6
        and block_size
        and abs(value := _evaluate(term, low + count - 2)) < 1e-9 * abs(total)
    ):
        return _make_estimate(total, count * abs(value), abs(total))  # a later term overflowed
    return _extrapolate(partial_sums)


def estimate_limit(function: RealFunction, target: float, side: int = 0) -> Estimate:
    """Estimate the limit of `function` at `target`: from above if `side` is 1, below if -1, both if 0.

    At an infinite `target`, `function` is called at integers only.
    """
    exponents = range(1, MAX_LIMIT_EXPONENT + 1)
    if math.isinf(target):
        paths = [
            [math.copysign(2.0**exponent + offset, target) for exponent in exponents] for offset in (0, 1)
        ]
    else:
        sides = (side,) if side else (1, -1)
        paths = [[target + each * 2.0**-exponent for exponent in exponents] for each in sides]
    estimates = [_extrapolate_lazily(_skip_undefined_prefix(function, path)) for path in paths]
    first, last = estimates[0], estimates[-1]
    if first.status is not last.status:
        return min(estimates, key=lambda estimate: estimate.error)._replace(status=Status.UNRELIABLE)
    if first.status is Status.DIVERGENT:
        return first if first.value == last.value else UNDEFINED
    if first.status is Status.CONVERGED and abs(first.value - last.value) > 100 * (first.error + last.error):
        return UNDEFINED
    return first


def _skip_undefined_prefix(function: RealFunction, arguments: Sequence[float]) -> Iterator[float]:
    is_started = False
    for argument in arguments:
        value = _evaluate(function, argument)
        is_started = is_started or math.isfinite(value)
        if is_started:
            yield value


def estimate_asymptotic_relation(left: RealFunction, comparator: str, right: RealFunction) -> bool | None:
    """Return whether `left` appears to be O, o, Omega or Theta of `right`, or None if that is unclear."""
    arguments = [2.0**exponent for exponent in range(2, MAX_LIMIT_EXPONENT + 1)]

    def compute_log_ratio(argument: float) -> float:
        sizes = abs(left(argument)), abs(right(argument))
        return math.log(sizes[0] / sizes[1]) if min(sizes) > NOISE_LEVEL else math.nan

    log_ratios = list(_skip_undefined_prefix(compute_log_ratio, arguments))
    finite_count = next((index for index, value in enumerate(log_ratios) if not math.isfinite(value)), None)
    differences = [after - before for before, after in pairwise(log_ratios[:finite_count])][-3:]
    if len(differences) < 3:
        return None
    ratios = [after / before if before else 0.0 for before, after in pairwise(differences)]
    if max(map(abs, differences)) < 1e-6 or (max(map(abs, ratios)) < 0.75 and abs(differences[-1]) < 0.05):
        return comparator != "o"
    if min(ratios) > 0.87 and abs(ratios[1] - ratios[0]) < 0.1 and abs(differences[-1]) > 0.02:
        return comparator == "Omega" if differences[-1] > 0 else comparator in ("O", "o")
    return None
