"""From a scalar counterexample to one that a reader can check by hand: 1/4, not 0.2487."""

import math
import time
from fractions import Fraction
from functools import cache

from mplproof.core.evidence import Point
from mplproof.core.expressions import Expr, Number
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.kernel.evaluation.points import Fails, Undefined, certify_point
from mplproof.kernel.operator_properties import ZERO
from mplproof.numeric.floats import TIE_TOLERANCE, compile_expression
from mplproof.numeric.folding import fold_negation, fold_sum
from mplproof.numeric.roots import find_simplest_fraction
from mplproof.numeric.sampling import Domain, Position, Sample

_SIMPLE_FRACTIONS = "0 1 2 1/2 3 1/4 3/4 1/3 2/3 4 3/2 5 1/8 7/8 1/10 9/10 6 7 8 10"
_EXPONENTS = (*range(1, 13), 15, 20, 25, 30, 35, 40, 50, 60, 100, 200, 400, 1000, 10_000)
_OPERATOR_COMPLEXITIES = {Operator.NEG: 1, Operator.POW: 9, Operator.EXP: 14}
_DEFAULT_OPERATOR_COMPLEXITY = 4


@cache
def make_power_of_ten(exponent: int) -> Expr:
    return Number(Fraction(10) ** exponent) if abs(exponent) <= 6 else Number(10) ** Number(exponent)


def measure_complexity(value: Expr) -> float:
    """Estimate the bits needed to read `value`. Quarters are simpler than thirds; decimals are short."""
    total = 0.0
    for node in walk(value):
        if isinstance(node, Number):
            total += _measure_fraction(abs(node.value.numerator), node.value.denominator) + 0.7 * (
                node.value < 0
            )
        else:
            total += _OPERATOR_COMPLEXITIES.get(node.operator, _DEFAULT_OPERATOR_COMPLEXITY)
    return total


def _measure_fraction(numerator: int, denominator: int) -> float:
    bits = math.log2(numerator + denominator) - 0.5 * (denominator == 4)
    for digit_count in range(1, 30) if denominator > 4 or numerator >= 100 else ():
        power = 10**digit_count
        if denominator > 4 and power % denominator == 0:  # a terminating decimal
            return min(bits, 1.5 + 2.2 * digit_count + math.log2(1 + numerator // denominator))
        if denominator == 1 and numerator % power == 0:  # an integer with trailing zeros
            bits = min(bits, math.log2(1 + numerator // power) + 1 + 2 * digit_count)
    return bits


def shrink_point(
    domain: Domain, sample: Sample, point: Point, result: Fails | Undefined, deadline: float | None
) -> tuple[Point, Fails | Undefined]:
    """Simplify the values of `point` in turn, while the kernel's result is as convincing as `result`."""
    free_names = [name for name in domain.order if name not in domain.determined]
    for name in free_names * min(len(free_names), 3):
        uses_floats = isinstance(result, Fails) and _fails_in_floats(domain, sample, 1e3 * TIE_TOLERANCE)
        frozen = sample | {other: Position(point[other]) for other in free_names if sample[other].step}
        later_names = domain.order[domain.order.index(name) + 1 :]
        contexts = (
            [frozen] if all(frozen[other] == sample[other] for other in later_names) else [frozen, sample]
        )
        values = _list_simpler_values(point[name], sample[name], name in domain.integers)
        for candidate in (context | {name: Position(value)} for value in values for context in contexts):
            if deadline is not None and time.monotonic() > deadline:
                return point, result
            if uses_floats and not _fails_in_floats(domain, candidate, TIE_TOLERANCE):
                continue
            if (new_point := domain.to_point(candidate)) is None:
                continue
            is_symbolic = bool(domain.determined) or not uses_floats
            new_result = certify_point(domain.statement, new_point, (64, 256, 2048), symbolic=is_symbolic)
            if isinstance(new_result, Fails | Undefined) and _rank_result(new_result) <= _rank_result(result):
                sample, point, result = candidate, new_point, new_result
                break
    return point, result


def _fails_in_floats(domain: Domain, sample: Sample, tolerance: float) -> bool:
    values = domain.to_floats(sample)
    return values is not None and domain.compute_margin(values) < -tolerance


def _rank_result(result: Fails | Undefined) -> int:
    """Return 0 for two different finite sides, 1 for a tie or an infinity, and 2 for an undefined side."""
    if isinstance(result, Undefined):
        return 2
    return int(result.values[0] == result.values[1] or "infinity" in "".join(result.values))


def _list_simpler_values(value: Expr, position: Position, is_integer: bool) -> list[Expr]:
    """Return values that are simpler than `value`, the simplest first."""
    limit = measure_complexity(value)
    candidates = [candidate for candidate, complexity in _list_simple_fractions() if complexity < limit]
    if limit > 5:
        candidates += _list_approximations(value, position)
    complexities = {
        candidate: measure_complexity(candidate)
        for candidate in candidates
        if not (is_integer and isinstance(candidate, Number) and candidate.value.denominator > 1)
    }
    return sorted((each for each in complexities if complexities[each] < limit), key=complexities.__getitem__)


def _list_approximations(value: Expr, position: Position) -> list[Expr]:
    """Return roundings of `value`, powers of ten, and values a power of ten away from `position.start`."""
    approximations: list[Expr] = []
    estimate = compile_expression(value)({})
    if math.isfinite(estimate) and estimate:
        center = Fraction(estimate)
        radii = [abs(center) / 3**exponent for exponent in range(1, 30)]
        approximations += [
            Number(find_simplest_fraction(center - radius, center + radius)) for radius in radii
        ]
        approximations += [Number(Fraction(f"{estimate:.{digit_count}e}")) for digit_count in range(14)]
    is_negative = estimate < 0 or (not estimate and value.operator is Operator.NEG)
    powers = [make_power_of_ten(-exponent if abs(estimate) < 1 else exponent) for exponent in _EXPONENTS]
    approximations += map(fold_negation, powers) if is_negative else powers
    if not position.start.free_variables and position.start != ZERO:
        for distance in [make_power_of_ten(-exponent) for exponent in _EXPONENTS]:
            approximations += [fold_sum(position.start, step) for step in (distance, fold_negation(distance))]
    return approximations


@cache
def _list_simple_fractions() -> list[tuple[Expr, float]]:
    values = [Number(sign * Fraction(text)) for text in _SIMPLE_FRACTIONS.split() for sign in (1, -1)]
    return [(value, measure_complexity(value)) for value in values]
