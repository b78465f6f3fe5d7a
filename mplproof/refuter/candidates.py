"""Candidate counterexamples beyond random samples: small integers, local minima and extreme values."""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from random import Random

from mplproof.core.expressions import Expr, Number, make_call, split_links
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.kernel.operator_properties import DOMAINS, ZERO
from mplproof.numeric.floats import FloatFunction, FloatPoint, compile_expression
from mplproof.numeric.folding import fold_negation
from mplproof.numeric.roots import find_simplest_fraction
from mplproof.numeric.sampling import Domain, Position, Sample, get_comparators
from mplproof.refuter.shrinking import make_power_of_ten

_EXPONENTS = (3, 7, 13, 22, 35, 60, 400)
_DOUBLE_EXPONENTS = (4, 7, 14, 40)  # for exp(10^k) and exp(-10^k)
_ROUNDING_TOLERANCES = (1e-3, 1e-5, 1e-7, 1e-11)


def list_integer_grid(domain: Domain, max_count: int, max_width: int) -> list[tuple[Sample, FloatPoint]]:
    """Return the feasible ones of about `max_count` grid points, if all free variables are integers."""
    free_names = [name for name in domain.order if name not in domain.determined]
    if not free_names or not domain.integers.issuperset(free_names):
        return []
    width = min(max_width, int(max_count ** (1 / len(free_names))))
    positions = [Position(ZERO, float(value)) for value in range(-(width // 4), width)]
    base_sample = next(domain.generate_samples(40, "round"), ({}, {}))[0]
    if not base_sample:
        return []
    rows = itertools.islice(itertools.product(positions, repeat=len(free_names)), 3 * max_count)
    samples = (base_sample | dict(zip(free_names, row, strict=True)) for row in rows)
    return [(sample, values) for sample in samples if (values := domain.to_floats(sample)) is not None]


def generate_local_minima(
    domain: Domain, samples: list[tuple[Sample, FloatPoint]], step_count: int
) -> Iterator[Sample]:
    """Yield local minima of the claim's slack and of each part that must not vanish, also rounded."""
    for objective, start_count in _list_objectives(domain):
        costs = [objective(values) for _, values in samples[:600]]
        ranked = sorted((cost, index) for index, cost in enumerate(costs) if math.isfinite(cost))
        for rank in range(start_count if ranked else 0):  # the best, and some that are probably far from it
            start = samples[ranked[len(ranked) * rank**2 // 40][1]][0]
            sample, values = _minimize_locally(domain, objective, start, step_count // 4)
            yield sample
            if rank == 0:
                yield _move_to_bounds(domain, objective, sample, objective(values))
            for tolerance in _ROUNDING_TOLERANCES:
                yield sample | _round_sample(sample, values, Fraction(tolerance))


def _list_objectives(domain: Domain) -> list[tuple[FloatFunction, int]]:
    """Return each function to minimize, with the number of starting points for it."""
    claim, base = domain.statement.claim, domain.statement.base
    objectives: list[tuple[FloatFunction, int]] = [(domain.compute_margin, 4)]
    for link in split_links(claim):
        (left, right), (comparator,) = link.args, get_comparators(link)
        if comparator == "!=":
            objectives.append((compile_expression(make_call(Operator.ABS, left - right), base), 3))
        elif comparator != "=":
            objectives.append(
                (compile_expression(right - left if comparator[0] == "<" else left - right, base), 3)
            )
    restricted_args = [
        node.args[-1] if node.operator is Operator.DIV else node.args[0]
        for node in walk(claim)
        if node.operator in (Operator.DIV, *DOMAINS)
    ]
    compound_args = [
        arg
        for arg in dict.fromkeys(restricted_args)
        if arg.args and frozenset() < arg.free_variables <= set(domain.order)
    ]
    return objectives + [
        (compile_expression(make_call(Operator.ABS, arg), base), 1) for arg in compound_args[:6]
    ]


def _minimize_locally(
    domain: Domain, objective: FloatFunction, sample: Sample, step_count: int
) -> tuple[Sample, FloatPoint]:
    """Scale one variable's step at a time, by a factor that grows on success and shrinks on failure."""
    values = domain.to_floats(sample) or {}
    least_cost = objective(values)
    log_factors = {name: 0.5 for name, position in sample.items() if position.step}
    for name in itertools.islice(itertools.cycle(log_factors), step_count * min(3, len(log_factors))):
        position = sample[name]
        if isinstance(position.step, Expr) or abs(log_factors[name]) < 1e-15:
            continue
        moved = sample | {name: position._replace(step=position.step * math.exp(log_factors[name]))}
        moved_values = domain.to_floats(moved)
        if moved_values is not None and (cost := objective(moved_values)) < least_cost:
            sample, values, least_cost = moved, moved_values, cost
            log_factors[name] = max(-8, min(8, 2 * log_factors[name]))
        else:
            log_factors[name] *= -0.6
    return sample, values


def _move_to_bounds(domain: Domain, objective: FloatFunction, sample: Sample, least_cost: float) -> Sample:
    """Move each variable onto one of its bounds, or next to it, if that lowers `objective`."""
    for name in domain.order:
        for bound, step in itertools.product(domain.bounds[name], (0.0, 1e-6, -1e-6)):
            moved = sample | {name: Position(bound, step)}
            if (values := domain.to_floats(moved)) is not None and (cost := objective(values)) < least_cost:
                sample, least_cost = moved, cost
    return sample


def _round_sample(sample: Sample, values: FloatPoint, tolerance: Fraction) -> Sample:
    rounded = {}
    for name in (name for name, position in sample.items() if position.step):
        value = Fraction(values[name])
        radius = tolerance * max(abs(value), tolerance)
        rounded[name] = Position(Number(find_simplest_fraction(value - radius, value + radius)))
    return rounded


def generate_axis_extremes(domain: Domain, base_samples: list[Sample]) -> Iterator[Sample]:
    """Change one variable of each base sample: to each critical value, very close to it, and very far."""
    free_names = [name for name in domain.order if name not in domain.determined]
    for base_sample in base_samples:
        axes = [
            [base_sample | {name: each} for each in _generate_extreme_positions(domain, name)]
            for name in free_names
        ]
        yield from (sample for row in itertools.zip_longest(*axes) for sample in row if sample is not None)


def _generate_extreme_positions(domain: Domain, name: str) -> Iterator[Position]:
    critical_values = list(dict.fromkeys([*domain.bounds[name], *domain.critical_values[name]]))
    yield from map(Position, critical_values)
    magnitudes = [make_power_of_ten(exponent) for exponent in (2, *_EXPONENTS)]
    if name in domain.integers:
        distances: list[Expr] = [Number(1), Number(2)]
    else:
        distances = [make_power_of_ten(-exponent) for exponent in _EXPONENTS]
        logarithms = [*_with_both_signs(make_power_of_ten(exponent)) for exponent in _DOUBLE_EXPONENTS]
        magnitudes += [make_call(Operator.EXP, logarithm) for logarithm in logarithms]
    yield from (Position(ZERO, step) for magnitude in magnitudes for step in _with_both_signs(magnitude))
    for value in critical_values[:14]:
        yield from (Position(value, step) for distance in distances for step in _with_both_signs(distance))


def generate_joint_extremes(domain: Domain, samples: list[Sample], count: int) -> Iterator[Sample]:
    """Change several variables of a sample to extreme values, each on the same side of its start."""
    random = Random(3)
    for _ in range(count if len(domain.order) > 1 else 0):
        sample = dict(random.choice(samples))
        shared_exponent = random.choice(_EXPONENTS)
        for name, (start, step, end) in sample.items():
            if name not in domain.determined and random.random() < 0.25:
                sample[name] = Position(random.choice(domain.critical_values[name][:4]))
            elif isinstance(step, float) and step and random.random() < 0.7:
                is_small = name not in domain.integers and (end is not None or random.random() < 0.5)
                exponent = shared_exponent if random.random() < 0.5 else random.choice(_EXPONENTS)
                magnitude = make_power_of_ten(-exponent if is_small else exponent)
                sample[name] = Position(start, magnitude if step > 0 else fold_negation(magnitude), end)
        yield sample


def _with_both_signs(magnitude: Expr) -> tuple[Expr, Expr]:
    return magnitude, fold_negation(magnitude)
