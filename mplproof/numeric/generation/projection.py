"""Changes a list of numbers until it meets requirements that involve several of them."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

lazy import numpy as np

from mplproof.core.expressions import Relation
from mplproof.numeric.evaluation import EVALUATION_ERRORS
from mplproof.numeric.generation.constraints import is_equation
from mplproof.numeric.generation.requirements import Requirement, are_satisfied
from mplproof.numeric.generation.scalars import InfeasibleError
from mplproof.numeric.model import OUTCOME, FloatValue, list_entries

MAX_STEPS = 1_200  # after which no new direction is tried
MAX_GRADIENT_SIZE = 8
MAX_COORDINATES = 3  # that are tried one at a time
_LINE_STEPS = (1.0, -0.5, -2.0, -0.75, 3.0, -3.0, -0.9, 9.0, -11.0, -0.99, 99.0, -1.0)
_PIVOT_TOLERANCE = 1e-9


def project_entries(
    entries: list[float],
    make_value: Callable[[list[float]], FloatValue],
    requirements: Sequence[Requirement],
    anchors: Sequence[list[float]] = (),
    keeps_direction: bool = False,
) -> FloatValue:
    """Return `make_value` of numbers near `entries` that meet `requirements`, or raise `InfeasibleError`.

    It solves the linear equations, and searches along lines for the rest: by scaling, towards one of
    `anchors`, or in one coordinate. With `keeps_direction` it tries no single coordinates.
    """
    value = make_value(entries)
    if are_satisfied(requirements, value):
        return value
    projection = _Projection(make_value, requirements, anchors, keeps_direction)
    for candidate in projection.generate_candidates(np.array(entries)):
        value = make_value(candidate.tolist())
        if are_satisfied(requirements, value):
            return value
    raise InfeasibleError("no entries were found that meet the hypotheses")


class _Projection:
    def __init__(
        self,
        make_value: Callable[[list[float]], FloatValue],
        requirements: Sequence[Requirement],
        anchors: Sequence[list[float]],
        keeps_direction: bool,
    ) -> None:
        self.make_value, self.requirements = make_value, requirements
        self.anchors, self.keeps_direction = anchors, keeps_direction
        self._model = requirements[0].model
        self._step_limit = self._model.step_count + MAX_STEPS
        self._fixed_point: FloatValue = 0.0  # scaling about it preserves the linear equations, if possible

    def generate_candidates(self, start: FloatValue) -> Iterator[FloatValue]:
        equations = [each for each in self.requirements if is_equation(each.constraint.proposition)]
        linear = [equation for equation in equations if self._is_linear(equation, start)]
        if len(equations) == 1 and linear:  # scaling keeps the signs, as on a simplex
            at_zero, at_start = [self._compute_residuals(linear, point) for point in (0 * start, start)]
            if at_zero.size == 1 and at_zero[0] * (at_zero[0] - at_start[0]) > 0:
                yield start * (at_zero[0] / (at_zero[0] - at_start[0]))
        if linear and len(linear) < len(self.requirements):
            self._fixed_point = self._find_constant_solution(linear, start.size)
        for point in self._solve_linear(linear, start) if linear else (start,):
            yield point
            yield from self._search_lines(point, remaining_count=2)

    def _compute_residuals(self, equations: Sequence[Requirement], point: FloatValue) -> FloatValue:
        value, residuals = self.make_value(point.tolist()), []
        equations[0].model.count_steps(4 * len(equations))
        for equation in equations:
            left, right = equation.constraint.proposition.args
            varies = equation.constraint.is_random and OUTCOME not in equation.bindings
            outcomes = range(len(equation.model.probabilities))
            for each in map(equation.at_outcome, outcomes) if varies else (equation,):
                residuals += list_entries(each.evaluate(left, value) - each.evaluate(right, value))
        return np.array(residuals)

    def _find_constant_solution(self, equations: Sequence[Requirement], size: int) -> float:
        """Return the c for which equal entries c solve the first of the linear `equations`, or else 0."""
        at_zero, at_one = [self._compute_residuals(equations[:1], np.full(size, c))[0] for c in (0.0, 1.0)]
        return float(at_zero / (at_zero - at_one)) if abs(at_zero - at_one) > _PIVOT_TOLERANCE else 0.0

    def _is_linear(self, equation: Requirement, start: FloatValue) -> bool:
        direction = np.sin(np.arange(1.0, start.size + 1)) * (1 + 2 * abs(start))
        try:
            before, at_start, after = [
                self._compute_residuals([equation], start + k * direction) for k in (-1, 0, 1)
            ]
        except EVALUATION_ERRORS:
            return False
        return bool(np.all(abs(before + after - 2 * at_start) <= 1e-7 * (abs(before) + abs(after) + 1e-6)))

    def _solve_linear(self, equations: Sequence[Requirement], start: FloatValue) -> Iterator[FloatValue]:
        """Yield solutions that change few entries: first the last ones, then the first ones."""
        residuals = self._compute_residuals(equations, start)
        columns = [
            self._compute_residuals(equations, start + unit) - residuals for unit in np.eye(start.size)
        ]
        system = np.column_stack([*columns, -residuals])
        orders = [range(start.size - 1, -1, -1), range(start.size)]
        for order in orders[: 1 + (len(equations) < len(self.requirements) and start.size > 1)]:
            solution = start + _solve_by_elimination(system.copy(), order)
            solution[abs(solution) < 1e-12 * max(abs(start))] = 0.0
            yield solution

    def _search_lines(self, point: FloatValue, remaining_count: int) -> Iterator[FloatValue]:
        """Yield points that meet the first violated requirement, or up to `remaining_count` in turn."""
        value = self.make_value(point.tolist())
        violated = next((each for each in self.requirements if not each.compute_margin(value) >= 0), None)
        if violated is None:
            return
        directions = [point - self._fixed_point, *[point - np.array(anchor) for anchor in self.anchors]]
        if not self.keeps_direction and (center := self._estimate_center(violated, point)) is not None:
            directions.append(point - center)
        preferred_count = len(directions)
        if not self.keeps_direction and point.size > 1:
            directions += list(np.eye(point.size)[::-1][:MAX_COORDINATES] * (max(abs(point)) or 1.0))
        search = (
            self._find_roots if is_equation(violated.constraint.proposition) else self._find_feasible_points
        )
        for index, direction in enumerate(directions):
            if index and self._model.step_count > self._step_limit:
                return
            for candidate in (
                itertools.islice(search(violated, point, direction), 2) if direction.any() else ()
            ):
                yield candidate
                if remaining_count > 1 and index < preferred_count:
                    yield from self._search_lines(candidate, remaining_count - 1)

    def _estimate_center(self, requirement: Requirement, point: FloatValue) -> FloatValue | None:
        """Return the point on the gradient line where a parabola fitted to an inequality's residual is
        extreme, or else 0. For a ball or a half-space, that is its center or a point of its boundary."""
        link = requirement.constraint.proposition
        is_inequality = isinstance(link, Relation) and link.comparators[0][0] in "<>"
        if not is_inequality or point.size > MAX_GRADIENT_SIZE:
            return None

        def compute_residual(offset: FloatValue) -> float:
            return float(self._compute_residuals([requirement], point + offset).sum())

        with suppress(*EVALUATION_ERRORS):
            gradient = (
                np.array([compute_residual(unit) - compute_residual(-unit) for unit in np.eye(point.size)])
                / 2
            )
            before, residual, after = [compute_residual(step * gradient) for step in (-1, 0, 1)]
            derivative, curvature = (after - before) / 2, before + after - 2 * residual
            has_extremum = curvature * residual > 1e-9 * abs(derivative * residual)
            return point - gradient * (derivative / curvature if has_extremum else residual / derivative)
        return None

    def _find_feasible_points(
        self, requirement: Requirement, point: FloatValue, direction: FloatValue
    ) -> Iterator[FloatValue]:
        for step in _LINE_STEPS:
            candidate = point + step * direction
            if requirement.compute_margin(self.make_value(candidate.tolist())) >= 0:
                yield candidate

    def _find_roots(
        self, equation: Requirement, point: FloatValue, direction: FloatValue
    ) -> Iterator[FloatValue]:
        def compute_residual(step: float) -> float:
            return float(self._compute_residuals([equation], point + step * direction).sum())

        samples = []
        for step in sorted((0.0, *_LINE_STEPS)):
            with suppress(*EVALUATION_ERRORS):
                samples.append((step, compute_residual(step)))
        brackets = [pair for pair in itertools.pairwise(samples) if pair[0][1] * pair[1][1] <= 0]
        for low, high in sorted(brackets, key=lambda pair: abs(pair[0][0] + pair[1][0])):
            with suppress(*EVALUATION_ERRORS):
                yield point + _find_bracketed_root(compute_residual, *low, *high) * direction


def _find_bracketed_root(
    function: Callable[[float], float], a: float, at_a: float, b: float, at_b: float
) -> float:
    """Return a root of `function` between `a` and `b`, where its signs differ, by the Illinois method."""
    for _ in range(60):
        if at_a == 0 or at_b == 0 or math.isclose(a, b, rel_tol=1e-15):
            break
        c = b - at_b * (b - a) / (at_b - at_a)
        at_c = function(c)
        a, at_a = (b, at_b) if at_c * at_b < 0 else (a, at_a / 2)
        if c == b:
            break
        b, at_b = c, at_c
    return a if at_a == 0 else b


def _solve_by_elimination(system: FloatValue, column_order: Sequence[int]) -> FloatValue:
    """Return a solution of the augmented `system` that is nonzero only in the earliest usable columns."""
    pivot_columns: list[int] = []
    threshold = _PIVOT_TOLERANCE * abs(system[:, :-1]).max()
    for column in column_order:
        row = len(pivot_columns)
        if row == len(system):
            break
        pivot = row + int(abs(system[row:, column]).argmax())
        if abs(system[pivot, column]) > threshold:
            system[[row, pivot]] = system[[pivot, row]]
            pivot_row = system[row] / system[row, column]
            system -= np.outer(system[:, column], pivot_row)
            system[row] = pivot_row
            pivot_columns.append(column)
    solution = np.zeros(system.shape[1] - 1)
    solution[pivot_columns] = system[: len(pivot_columns), -1]
    return solution
