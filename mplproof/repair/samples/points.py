"""Samples of a scalar statement: points of its domain."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from mplproof.core.evidence import Point
from mplproof.core.expressions import Expr
from mplproof.core.operators import RANGE_OPERATORS
from mplproof.core.statements import Statement
from mplproof.core.traversal import walk
from mplproof.numeric import sampling
from mplproof.numeric.floats import FloatPoint, compile_expression, is_satisfied
from mplproof.repair.samples.base import ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE, DrawnSamples, Sample, Status
from mplproof.repair.terms import get_comparators

ATTEMPTS_PER_POINT = 6
MAX_SUM_LENGTH = 24
MIN_BOUNDARY_DISTANCE, MAX_BOUNDARY_DISTANCE = 1e-3, 300  # of a well-conditioned point


class PointSample(Sample):
    def __init__(
        self,
        domain: sampling.Domain,
        scalars: FloatPoint,
        positions: sampling.Sample | None = None,
        is_generic: bool = False,
    ) -> None:
        self.domain, self.scalars, self.positions, self.is_generic = domain, scalars, positions, is_generic

    def evaluate(self, expression: Expr) -> float:
        return compile_expression(expression, self.domain.base)(self.scalars)

    def check(self, proposition: Expr) -> Status:
        status = Status.HOLDS
        right = self.evaluate(proposition.args[0])
        for comparator, side in zip(get_comparators(proposition), proposition.args[1:], strict=True):
            left, right = right, self.evaluate(side)
            difference = 0.0 if left == right else right - left
            if math.isnan(difference):
                status = Status.UNDEFINED
            elif abs(difference) <= RELATIVE_TOLERANCE * min(abs(left), abs(right)) + ABSOLUTE_TOLERANCE:
                is_strict = comparator in ("<", ">", "!=")
                if is_strict and status is Status.HOLDS and not is_satisfied(left, comparator, right):
                    status = Status.TIE
            elif comparator == "=" or comparator[0] == (">" if difference > 0 else "<"):
                return Status.FAILS
        return status

    def satisfies(self, hypotheses: Iterable[Expr]) -> bool:
        for chain in hypotheses:
            values = [self.evaluate(side) for side in chain.args]
            if not all(map(is_satisfied, values, get_comparators(chain), values[1:], strict=False)):
                return False
        return True

    def assign(self, values: Mapping[str, float]) -> PointSample:
        return PointSample(self.domain, {**self.scalars, **values})

    def to_point(self) -> Point | None:
        return None if self.positions is None else self.domain.to_point(self.positions)


def draw_points(statement: Statement, count: int, known_points: Sequence[Point]) -> DrawnSamples:
    """Return about `count` generic, round and extreme points, followed by `known_points`."""
    domain = sampling.Domain(statement)
    has_sums = any(node.operator in RANGE_OPERATORS for node in walk(statement.claim))
    count = count // 2 if has_sums else count
    accepted: dict[tuple[float, ...], Sample] = {}
    ill_conditioned: list[Sample] = []
    for style, style_count in (("generic", count // 2), ("round", count // 3), ("extreme", count)):
        drawn = domain.generate_samples(ATTEMPTS_PER_POINT * style_count, style)
        for positions, values in islice(drawn, style_count):
            if has_sums and accepted and any(abs(values[name]) > MAX_SUM_LENGTH for name in domain.integers):
                continue
            if _has_moderate_steps(positions) and _is_well_conditioned(domain, values):
                sample = PointSample(domain, values, positions, is_generic=style == "generic")
                accepted.setdefault(tuple(values.values()), sample)
            else:
                ill_conditioned.append(PointSample(domain, values, positions))
    for positions in map(sampling.make_fixed_sample, known_points):
        known_values = domain.to_floats(positions)
        if known_values is not None and _is_well_conditioned(domain, known_values):
            accepted.setdefault(tuple(known_values.values()), PointSample(domain, known_values, positions))
    return DrawnSamples(list(accepted.values()), ill_conditioned)


def _has_moderate_steps(positions: sampling.Sample) -> bool:
    steps = [position.step for position in positions.values()]
    return all(
        MIN_BOUNDARY_DISTANCE <= abs(step) <= MAX_BOUNDARY_DISTANCE
        for step in steps
        if isinstance(step, float) and step
    )


def _is_well_conditioned(domain: sampling.Domain, values: FloatPoint) -> bool:
    """Return whether a perturbation of the last digits of `values` leaves the claim's sides unchanged."""
    perturbed = {
        name: value if name in domain.integers else value * (1 + 1e-15 * (3 + 2 * index))
        for index, (name, value) in enumerate(values.items())
    }
    side_values = ((side(values), side(perturbed)) for side in domain.sides)
    return not any(
        abs(before - after) > (RELATIVE_TOLERANCE * abs(before) + ABSOLUTE_TOLERANCE) / 10
        for before, after in side_values
    )
