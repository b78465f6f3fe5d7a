"""Builds a sequence of rule calls, and raises `KernelError` as soon as a subgoal fails at a sample."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from math import isnan, nan
from typing import Any, NamedTuple

from mplproof.core.expressions import Expr, make_relation, split_links
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import CaptureError, substitute, walk
from mplproof.core.types import Type
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import RelationGoal
from mplproof.kernel.replay import apply_rule
from mplproof.kernel.rules.sum_rules import get_monotonicity_conditions
from mplproof.kernel.typecheck import get_comparator, negate_relation
from mplproof.numeric.floats import (
    MAX_FLOAT_TERMS,
    FloatPoint,
    compile_expression,
    compute_slack,
    is_satisfied,
)
from mplproof.numeric.sampling import Domain
from mplproof.prover.library import LibraryFact
from mplproof.prover.search_tree import Call, Tactic
from mplproof.prover.work import WORK

type Path = tuple[int, ...]


@lru_cache(256)
def _generate_samples(
    variables: tuple[tuple[str, Type], ...], given: tuple[Expr, ...]
) -> tuple[FloatPoint, ...]:
    domain = Domain(Statement(variables, given, make_relation(0, "=", 0)))
    results = [
        point
        for style in ("round", "generic")
        for _, point in islice(domain.generate_samples(120, style), 24)
    ]
    extreme_points = (
        point for _, point in domain.generate_samples(40, "extreme")
    )  # at large values, long sums are not evaluated
    results += [
        point
        for point in extreme_points
        if all(v == 0 or 0.01 < abs(v) < 12 or MAX_FLOAT_TERMS < abs(v) < 1e5 for v in point.values())
    ][:12]
    return tuple({tuple(point.values()): point for point in results}.values())


def _is_violated(link: Expr, point: FloatPoint) -> bool:
    """Return whether `link` is clearly false at `point`. NaN counts only where overflow is unlikely."""
    left, right = (compile_expression(side)(point) for side in link.args)
    if isnan(left) or isnan(right):
        return all(v == 0 or 0.1 <= abs(v) <= 4 for v in point.values())
    if get_comparator(link) in ("<", ">", "!=") and abs(compute_slack(left, "=", right)) < 1e-14:
        return all(abs(v) <= 6 for v in point.values())
    return compute_slack(left, get_comparator(link), right) < -1e-7 and abs(left - right) > 1e-9


def _holds_at(link: Expr, point: FloatPoint) -> bool:
    left, right = (compile_expression(side)(point) for side in link.args)
    return is_satisfied(left, get_comparator(link), right)


def _charge_evaluation(node: Expr, count: int) -> None:
    WORK.done += 1 + count * sum(12 if part.operator in RANGE_OPERATORS else 1 for part in walk(node)) / 80


def add_index_samples(points: Sequence[FloatPoint], k: str, low: Expr, high: Expr) -> list[FloatPoint]:
    """Return `points`, each extended with a few values of the index `k` from `low` to `high`."""
    results: list[FloatPoint] = []
    for point in points:
        first, last = compile_expression(low)(point), compile_expression(high)(point)
        positions = dict.fromkeys((first, first + 1, (first + last) // 2, last))
        results += [{**point, k: position} for position in positions if first <= position <= last]
    return results


def find_subterms(link: Expr, operators: Sequence[Operator]) -> Iterator[tuple[Path, Expr]]:
    """Yield each nonconstant term with one of `operators` outside binders, with its path, outer
    ones first.
    """
    if link.operator in operators and link.free_variables:
        yield (), link
    if link.operator not in (Operator.DIFF, *RANGE_OPERATORS):
        yield from (
            ((i, *path), term)
            for i, arg in enumerate(link.args)
            for path, term in find_subterms(arg, operators)
        )


def find_path(link: Expr, term: Expr) -> Path:
    path = next((path for path, results in find_subterms(link, (term.operator,)) if results == term), None)
    if path is None:
        raise KernelError("the term is not in the formula")
    return path


class Plan(NamedTuple):
    """The rule `calls` so far, the `goal` that they leave, and sample `points` of its domain."""

    goal: RelationGoal
    points: Sequence[FloatPoint]
    calls: tuple[Call, ...] = ()
    facts: tuple[LibraryFact, ...] = ()
    penalty: float = 1

    @classmethod
    def from_goal(cls, goal: RelationGoal) -> Plan:
        WORK.done += 20 * len(goal.variables)
        return cls(goal, _generate_samples(goal.variables, goal.given))

    def evaluate(self, node: Expr) -> list[float]:
        _charge_evaluation(node, len(self.points))
        return list(map(compile_expression(node), self.points))

    def holds_at_samples(self, chain: Expr, points: Sequence[FloatPoint] | None = None) -> bool:
        points = self.points if points is None else points
        failures = (
            i
            for i, point in enumerate(points)
            if any(_is_violated(link, point) for link in split_links(chain))
        )
        first = next(failures, None)
        _charge_evaluation(chain, len(points) if first is None else first)
        return first is None

    def _passes_samples(self, subgoal: RelationGoal) -> bool:
        points, new_variable_count = self.points, len(subgoal.variables) - len(self.goal.variables)
        if new_variable_count == 1:  # the new variable runs through a range
            low, high = subgoal.given[-2].args[0], subgoal.given[-1].args[1]
            points = add_index_samples(points, subgoal.variables[-1][0], low, high)
        return new_variable_count > 1 or self.holds_at_samples(subgoal.claim, points)

    def add_step(self, rule: str, *arguments: Any) -> Plan:
        *others, last = (
            goal for goal in apply_rule(self.goal, rule, arguments) if isinstance(goal, RelationGoal)
        )
        if rule not in ("cases", "induct") and not all(map(self._passes_samples, others[rule == "use" :])):
            raise KernelError("a subgoal fails at a sample")
        points = self.points
        if rule == "let":
            points = [{**point, arguments[1]: compile_expression(arguments[0])(point)} for point in points]
        return self._replace(goal=last, points=points, calls=(*self.calls, (rule, arguments)))

    def assume(self, *conditions: Expr) -> Plan:
        """Continue under `conditions`. Each that fails at a sample adds a separate case for its negation."""
        plan = self
        for condition in conditions:
            if not plan.holds_at_samples(condition):
                remaining_points = [point for point in plan.points if _holds_at(condition, point)]
                if 4 * len(remaining_points) < len(plan.points):
                    raise KernelError("a condition seldom holds")
                plan = plan.add_step("cases", negate_relation(condition))._replace(
                    points=remaining_points, penalty=1.5 * plan.penalty
                )
        return plan

    def use_fact(self, fact: LibraryFact, *values: Expr) -> Plan:
        point = {x: value for (x, _), value in zip(fact.statement.variables, values, strict=True)}
        plan = self.assume(*[substitute(link, point) for link in fact.goal.given])
        return plan.add_step("use", fact.name, fact.statement, values)._replace(facts=(*self.facts, fact))

    def forget_hypothesis(self, index: int = -1) -> Plan:
        return self.add_step("forget", index % len(self.goal.given))

    def find_monotonicities(self, link: Expr, path: Path, strictly: bool = False) -> tuple[bool, ...]:
        """Return, for each function on `path` in `link`, whether it increases in its argument at
        the samples.
        """
        node, results = link.args[path[0]], []
        for i in path[1:]:
            for rising in True, False:
                try:
                    conditions = get_monotonicity_conditions(node, i, node.args[i], rising, strictly)
                except KernelError:
                    continue
                if all(map(self.holds_at_samples, conditions)):
                    results.append(rising)
                    break
            else:
                raise KernelError("the formula is not monotone in the term at the samples")
            node = node.args[i]
        return tuple(results)

    def needs_upper_bound(self, link: Expr, path: Path) -> bool:
        """Return whether replacing the term at `path` by an upper bound strengthens `link`."""
        if get_comparator(link) in ("=", "!="):
            raise KernelError("an inequality is needed")
        is_on_smaller_side = (get_comparator(link) in ("<", "<=")) == (path[0] == 0)
        return is_on_smaller_side == (self.find_monotonicities(link, path).count(False) % 2 == 0)

    def apply_estimate(self, path: Path, target: int = -1) -> Plan:
        """Replace the term at `path` in hypothesis `target` (the claim, if -1) by the last
        hypothesis's bound.
        """
        link = self.goal.claim if target < 0 else self.goal.given[target]
        if get_comparator(self.goal.given[-1]) in ("<", ">") and (get_comparator(link) in ("<", ">")) == (
            target < 0
        ):
            try:
                return self.add_step(
                    "estimate", target, path, self.find_monotonicities(link, path, True), True
                )
            except KernelError:
                pass
        return self.add_step("estimate", target, path, self.find_monotonicities(link, path), False)

    def keep_one_bound(self, term: Expr, upper: bool) -> Plan:
        """If the last two hypotheses are `a <= term <= b`, keep only the `upper` or the lower one."""
        if [link.args.index(term) for link in self.goal.given[-2:] if term in link.args] != [1, 0]:
            return self
        return self.forget_hypothesis(-2 if upper else -1)

    def make_tactic(self, cost: float, context: Hashable = None) -> Tactic:
        if not self.holds_at_samples(self.goal.claim):
            raise KernelError("the claim that is left fails at a sample")
        return Tactic(cost * self.penalty, self.calls, context, facts=self.facts)

    def evaluate_constant(self, node: Expr) -> float:
        """Return the value of `node` if it is the same at all samples, and otherwise NaN."""
        observed = set(self.evaluate(node))
        return observed.pop() if len(observed) == 1 else nan


def run_builders(builders: Iterable[Callable[[], Tactic]]) -> Iterator[Tactic]:
    """Yield the tactic of each of `builders` that raises no error."""
    for builder in builders:
        try:
            yield builder()
        except KernelError, CaptureError:
            continue


def build_first_tactics(builders: Iterable[Callable[[], Plan]], cost: float, max_count: int) -> list[Tactic]:
    """Return the tactics of the first `max_count` plans that `builders` complete without error."""
    return list(
        islice(
            run_builders(
                partial(lambda builder: builder().make_tactic(cost), builder) for builder in builders
            ),
            max_count,
        )
    )
