"""Points that meet the hypotheses of a scalar statement, the same ones on every run.

Variables get their values in turn. Each is positioned relative to formulas in the earlier variables: its
bounds, where a hypothesis becomes an equality, and its critical values, such as poles of the claim. So a
point can lie exactly on a boundary, and stays on it when an earlier variable changes.
"""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, lru_cache
from random import Random
from typing import NamedTuple

from flint import ctx, fmpq

from mplproof.core.evidence import Point
from mplproof.core.expressions import Expr, Number, Relation, Variable, make_call, make_relation, split_links
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import CaptureError, substitute, walk
from mplproof.core.types import INTEGER
from mplproof.kernel.errors import InsufficientPrecisionError, KernelError, UndefinedValueError
from mplproof.kernel.evaluation.balls import PointEvaluator
from mplproof.kernel.operator_properties import ONE, ZERO
from mplproof.numeric.floats import FloatFunction, FloatPoint, compile_expression, compute_slack, is_satisfied
from mplproof.numeric.folding import fold_difference, fold_product, fold_sum
from mplproof.numeric.roots import extract_quadratic, list_critical_equations, solve_equation

PRECISION_BITS = 256
MAX_CRITICAL_VALUES = 40  # of one variable
MAX_IMPLIED_HYPOTHESES = 6  # from the bounds of one variable
HALF = Number(Fraction(1, 2))
_ROUND_FRACTIONS = (0.5, 0.5, 0.25, 0.75, 0.125, 0.875, 0.1, 0.9)
_ROUND_STEPS = (1, 1, 1, 2, 2, 3, 4, 0.5, 0.5, 0.25, 5, 10)


class Position(NamedTuple):
    """The value `start + step * (end - start)`, or `start + step` with no end. An integer is rounded."""

    start: Expr
    step: float | Expr = 0.0  # a float stands for the decimal that it prints as
    end: Expr | None = None


type Sample = dict[str, Position]


def get_comparators(chain: Expr) -> tuple[str, ...]:
    assert isinstance(chain, Relation)
    return chain.comparators


def _is_equation(link: Expr) -> bool:
    return get_comparators(link) == ("=",)


@lru_cache(maxsize=1024)
def _make_decimal(step: float) -> Expr:
    return Number(Fraction(repr(step)))


class Domain:
    """The set where the hypotheses of `statement` hold, up to floating-point error.

    `order` is the order in which variables get values, and `determined` are those that an equation fixes.
    """

    def __init__(self, statement: Statement) -> None:
        self.statement, self.base = statement, statement.base
        self.integers = {name for name, declared in statement.variables if declared == INTEGER}
        self.order: list[str] = []
        self.bounds: dict[str, list[Expr]] = {}
        self.determined: set[str] = set()
        self._checks: dict[str, list[tuple[FloatFunction, str, FloatFunction]]] = {}
        unassigned_links = [*split_links(chain) for chain in statement.given]
        names = [name for name, _ in statement.variables]
        while names:
            name = max(reversed(names), key=lambda each: self._rank_as_last(each, unassigned_links))
            names.remove(name)
            self.order.insert(0, name)
            own_links = [link for link in unassigned_links if name in link.free_variables]
            other_links = [link for link in unassigned_links if name not in link.free_variables]
            unassigned_links = other_links + self._assign_links(name, own_links)
        self.sides = [compile_expression(side, self.base) for side in statement.claim.args]

    def _solve_link(self, link: Expr, name: str) -> list[Expr]:
        return solve_equation(link.args[0], link.args[1], name, self.base)

    def _rank_as_last(self, name: str, links: list[Expr]) -> tuple[bool, bool, bool, bool]:
        """Return a sort key that is largest for the best variable to get its value last."""
        coupling_links = [
            link
            for link in links
            if name in link.free_variables and (len(link.free_variables) > 1 or _is_equation(link))
        ]
        solvable_links = [link for link in coupling_links if self._solve_link(link, name)]
        equations = list(filter(_is_equation, solvable_links))
        is_isolated = any(Variable(name) in link.args for link in equations)
        return bool(equations), name not in self.integers, is_isolated, solvable_links == coupling_links

    def _assign_links(self, name: str, links: list[Expr]) -> list[Expr]:
        """Record the bounds that `links` give `name`, and return what those imply for other variables."""
        self._checks[name] = []
        for link in links:
            left, right = [compile_expression(side, self.base) for side in link.args]
            self._checks[name].append((left, get_comparators(link)[0], right))
        solved_links = [(link, roots) for link in links if (roots := self._solve_link(link, name))]
        equation_roots = next((roots for link, roots in solved_links if _is_equation(link)), None)
        self.bounds[name] = list(dict.fromkeys(equation_roots or [*roots for _, roots in solved_links]))
        if equation_roots:
            self.determined.add(name)
        if all(len(link.free_variables) == 1 for link in links):
            return []
        return _eliminate_variable(name, solved_links)

    @cached_property
    def critical_values(self) -> dict[str, list[Expr]]:
        """For each variable, the values at which a part of the statement has a pole, a kink or a zero."""
        values: dict[str, dict[Expr, None]] = {name: {} for name in self.order}
        chains = (self.statement.claim, *self.statement.given)
        nodes = list(dict.fromkeys(itertools.islice((*walk(chain) for chain in chains), 600)))
        for left, right in dict.fromkeys(
            *list_critical_equations(node) for node in nodes if node.free_variables
        ):
            names = left.free_variables | right.free_variables
            if names and names <= values.keys():
                last_name = max(names, key=self.order.index)
                values[last_name].update(dict.fromkeys(solve_equation(left, right, last_name, self.base)))
        constants = [node for node in nodes if node.operator in (Operator.NUMBER, Operator.PI, Operator.E)]
        for index, name in enumerate(self.order):
            earlier_variables = map(Variable, self.order[:index][-3:])
            values[name].update(dict.fromkeys([ZERO, ONE, HALF, *earlier_variables, *constants[:12]]))
        return {name: list(formulas)[:MAX_CRITICAL_VALUES] for name, formulas in values.items()}

    def to_floats(self, sample: Sample) -> FloatPoint | None:
        """Return the values of `sample`, or None if it appears to be outside the domain."""
        values: dict[str, float] = {}
        return values if all(self._try_position(name, sample[name], values) for name in self.order) else None

    def _try_position(self, name: str, position: Position, values: dict[str, float]) -> bool:
        """Set `values[name]`, and return whether the hypotheses hold whose last variable is `name`."""
        start, step, end = position
        origin = compile_expression(start, self.base)(values)
        step_size = compile_expression(step)(values) if isinstance(step, Expr) else step
        value = origin + step_size * (
            1 if end is None else compile_expression(end, self.base)(values) - origin
        )
        if not math.isfinite(value):
            return False
        values[name] = float(math.floor(value + 0.5)) if name in self.integers else value
        checks = self._checks[name]
        return all(
            is_satisfied(left(values), comparator, right(values)) for left, comparator, right in checks
        )

    def compute_margin(self, values: FloatPoint) -> float:
        """Return the least slack of the links: negative if one fails, else nan if one is undefined."""
        sides = [side(values) for side in self.sides]
        slacks = list(
            map(compute_slack, sides, get_comparators(self.statement.claim), sides[1:], strict=False)
        )
        known = [slack for slack in slacks if not math.isnan(slack)]
        return min(known) if known and (len(known) == len(slacks) or min(known) < 0) else math.nan

    def to_point(self, sample: Sample) -> Point | None:
        """Return `sample` as an exact point, or None if a formula is undefined. It may fail a hypothesis."""
        point: dict[str, Expr] = {}
        try:
            for name in self.order:
                start, step, end = sample[name]
                origin = self._substitute_point(start, point)
                offset = step if isinstance(step, Expr) else _make_decimal(step)
                if end is not None:
                    offset = fold_product(offset, fold_difference(self._substitute_point(end, point), origin))
                value = fold_sum(origin, offset)
                point[name] = self._round_to_integer(value) if name in self.integers else value
        except UndefinedValueError, InsufficientPrecisionError, KernelError, CaptureError:
            return None
        return {name: point[name] for name, _ in self.statement.variables}

    def _round_to_integer(self, value: Expr) -> Expr:
        if isinstance(value, Number) and value.value.denominator == 1:
            return value
        with ctx.workprec(PRECISION_BITS):
            is_integer = PointEvaluator({}, self.base).evaluate_integer(value) is not None
        return value if is_integer else self._substitute_point(make_call(Operator.FLOOR, value + HALF), {})

    def _substitute_point(self, formula: Expr, point: Point) -> Expr:
        """Return `formula` at `point`, with each part whose value is a short rational replaced by it."""
        if not formula.args:
            return point[formula.name] if isinstance(formula, Variable) else formula
        with ctx.workprec(PRECISION_BITS):
            value = PointEvaluator(point, self.base).evaluate(formula)
        if type(value) is fmpq and value.height_bits() < (24 if formula.operator is Operator.POW else 100):
            return Number(Fraction(int(value.p), int(value.q)))
        if formula.operator in (*RANGE_OPERATORS, Operator.DIFF):
            return substitute(formula, point)
        return formula.with_args(*[self._substitute_point(arg, point) for arg in formula.args])

    def generate_samples(
        self, attempt_count: int, style: str = "mixed", seed: int = 0
    ) -> Iterator[tuple[Sample, FloatPoint]]:
        """Yield at most `attempt_count` samples, with their values.

        `style` is `round` (small fractions and bounds), `generic` (interior, of moderate size, with no
        ties), `extreme` (at and near critical values, very large and very small) or `mixed`.
        """
        random = Random(seed)
        for _ in range(attempt_count if self.order else 1):
            sample_style = (
                random.choice(("round", "generic", "extreme", "extreme")) if style == "mixed" else style
            )
            sample: Sample = {}
            values: dict[str, float] = {}
            if all(self._draw_variable(name, sample, values, sample_style, random) for name in self.order):
                yield sample, values

    def _sort_bounds(self, name: str, values: FloatPoint) -> list[Expr]:
        """Return the bounds of `name` that are finite at `values`: one for each value, ascending."""
        by_value = {
            compile_expression(bound, self.base)(values): bound for bound in reversed(self.bounds[name])
        }
        return [by_value[value] for value in sorted(filter(math.isfinite, by_value))]

    @cached_property
    def _constant_bounds(self) -> dict[str, list[Expr]]:
        names = [
            name for name, bounds in self.bounds.items() if not any(each.free_variables for each in bounds)
        ]
        return {name: self._sort_bounds(name, {}) for name in names}

    def _draw_variable(
        self, name: str, sample: Sample, values: dict[str, float], style: str, random: Random
    ) -> bool:
        """Add `name` to `sample` and `values`, and return whether a feasible position was found."""
        bounds = self._constant_bounds.get(name) or self._sort_bounds(name, values) or [ZERO]
        for attempt in range(2 * len(bounds) if name in self.determined else 12):
            if name in self.determined:
                sample[name] = Position(random.choice(bounds))
            else:
                sample[name] = self._draw_position(name, bounds, style if attempt < 8 else "wide", random)
            if self._try_position(name, sample[name], values):
                return True
        return False

    def _draw_position(self, name: str, bounds: list[Expr], style: str, random: Random) -> Position:
        choice, sign, is_integer = random.random(), random.choice((-1, 1)), name in self.integers
        if style == "extreme" and choice < 0.45:
            critical_value = random.choice(self.critical_values[name])
            if choice < 0.25:
                return Position(critical_value)
            distance = random.randint(1, 3) if is_integer else 10.0 ** -random.randint(1, 9)
            return Position(critical_value, sign * distance)
        if style != "generic" and choice > 0.82:
            return Position(random.choice(bounds))
        if len(bounds) > 1 and random.random() < 0.8:
            index = random.randrange(len(bounds) - 1)
            start, end = (bounds[index], bounds[index + 1])[::sign]
            return Position(start, _draw_fraction(style, random), end)
        return Position(
            bounds[0] if sign < 0 else bounds[-1], sign * _draw_distance(style, is_integer, random)
        )


def _draw_fraction(style: str, random: Random) -> float:
    fraction = random.choice(_ROUND_FRACTIONS) if style == "round" else round(random.uniform(0.02, 0.98), 4)
    if style == "extreme" and random.random() < 0.6:
        return float(f"{10 ** -random.uniform(0.5, 8):.2g}")
    return fraction


def _draw_distance(style: str, is_integer: bool, random: Random) -> float:
    if style == "round":
        return float(random.choice(_ROUND_STEPS))
    if style == "generic":
        min_exponent, max_exponent = -1.3, 1.0
    else:
        min_exponent, max_exponent = (-2, 3) if random.random() < 0.6 else (-9, 12)
    return float(f"{10 ** random.uniform(0 if is_integer else min_exponent, max_exponent):.4g}")


def _eliminate_variable(name: str, solved_links: list[tuple[Expr, list[Expr]]]) -> list[Expr]:
    """Return that each linear lower bound on `name` is at most each linear upper bound (Fourier-Motzkin)."""
    lower_bounds, upper_bounds = [], []
    for link, roots in solved_links:
        comparator = get_comparators(link)[0]
        match extract_quadratic(link.args[0] - link.args[1], name):
            case [_, Number(slope)] if slope and comparator != "!=":
                if comparator == "=" or (comparator[0] == ">") == (slope > 0):
                    lower_bounds.append(roots[0])
                if comparator == "=" or (comparator[0] == "<") == (slope > 0):
                    upper_bounds.append(roots[0])
    implied = [
        make_relation(low, "<=", high)
        for low, high in itertools.product(lower_bounds, upper_bounds)
        if low != high and (low.free_variables or high.free_variables)
    ]
    return implied[:MAX_IMPLIED_HYPOTHESES]


def make_fixed_sample(point: Point) -> Sample:
    return {name: Position(value) for name, value in point.items()}


def make_domain_statement(statement: Statement) -> Statement:
    """Return `statement` with a claim that always holds, so that the kernel checks only the hypotheses."""
    return statement._replace(claim=make_relation(0, "=", 0))
