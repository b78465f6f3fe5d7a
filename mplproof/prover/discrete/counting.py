"""Replaces a binomial coefficient or a factorial by a standard bound."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from mplproof.core.expressions import Expr, Number, Variable
from mplproof.core.operators import Operator
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import RelationGoal
from mplproof.kernel.typecheck import get_comparator
from mplproof.prover.discrete import COUNTING, facts
from mplproof.prover.discrete.plans import Path, Plan, build_first_tactics, find_subterms, run_builders
from mplproof.prover.search_tree import Tactic
from mplproof.prover.tactics.hints import match_pattern

BOUNDS = {  # (lower, upper), simple ones first
    Operator.BINOMIAL: (
        ["positive", "one", "(n/k)^k", "entropy below", "Stirling below"],
        ["2^n", "below 2^n", "n^k", "n!", "entropy above", "(en/k)^k", "n^k/k!", "Stirling above"],
    ),
    Operator.FACTORIAL: (["n! >= 1", "(n/e)^n", "Robbins below"], ["n^n", "Robbins above"]),
}


def _apply_bound(plan: Plan, path: Path, term: Expr, key: str, cost: float) -> Tactic:
    plan = plan.use_fact(facts.get_fact(key), *term.args).apply_estimate(path)
    penalty = 1.0
    for path, term in islice(
        find_subterms(plan.goal.claim, (Operator.BINOMIAL,)), 1
    ):  # the next must allow a bound too
        if not (following := next(_generate_bounds(plan, path, term, 1), None)):
            raise KernelError("no bound on the next binomial coefficient holds at the samples")
        penalty = following.cost / plan.penalty
    return plan.make_tactic(cost * penalty**2)


def _generate_bounds(plan: Plan, path: Path, term: Expr, cost: float) -> Iterator[Tactic]:
    keys = BOUNDS[term.operator][plan.needs_upper_bound(plan.goal.claim, path)]
    return run_builders(
        partial(_apply_bound, plan, path, term, key, cost) for key in keys if facts.is_available(key)
    )


def generate_tactics(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    """Yield up to three bounds on the claim's first binomial coefficient or factorial."""
    terms = [*find_subterms(goal.claim, (operator,)) for operator in COUNTING]
    rows = {(term.operator, term.args[0]) for _, term in terms}
    rows_by_side = {(path[0], term.operator, term.args[0]) for path, term in terms}
    if len(rows_by_side) > len(rows):
        cost *= 20  # terms of one row on both sides are best compared by their ratio
    if 0 < len(terms) <= 3 and get_comparator(goal.claim) not in ("=", "!="):
        tactics = islice(_generate_bounds(Plan.from_goal(goal), *terms[0], cost), 3)
        for rank, tactic in enumerate(sorted(tactics, key=lambda tactic: tactic.cost)):
            yield tactic._replace(cost=tactic.cost * 4**rank)


def generate_decay_bounds(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    """Bound each power (1 - x)^y in the claim by exp(-x*y)."""

    def builder(path: Path, x: Expr, y: Expr, key: str) -> Plan:
        return Plan.from_goal(goal).use_fact(facts.get_fact(key), x, y).apply_estimate(path)

    power_pattern = (Number(1) - Variable("x")) ** Variable("y")
    for path, term in find_subterms(goal.claim, (Operator.POW,)) if not facts.FACTS_IN_PROGRESS else ():
        if (results := match_pattern(power_pattern, term, {})) and results["y"].free_variables:
            keys = ("strict decay", "decay") if get_comparator(goal.claim) in ("<", ">") else ("decay",)
            yield from build_first_tactics(
                [partial(builder, path, results["x"], results["y"], key) for key in keys], cost, 1
            )
