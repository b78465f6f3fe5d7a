"""Selects the discrete tactics that apply to a goal, with their costs."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial

from mplproof.core.expressions import Expr
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.traversal import walk
from mplproof.kernel.goals import RelationGoal
from mplproof.prover.discrete import (
    COUNTING,
    DISCRETE_OPERATORS,
    ROUNDING,
    counting,
    induction,
    integers,
    rounding,
    sums,
)
from mplproof.prover.search_tree import SIDE_CONDITION, Tactic
from mplproof.prover.stages import Stage


def _make_stage(cost: float, generate: Callable[..., Iterable[Tactic]], *arguments: object) -> Stage:
    return cost, partial(generate, *arguments, cost)


def _has_discrete_term(link: Expr) -> bool:
    """Return whether `link` has a sum, a floor or a binomial, along which cells are hard to cut."""
    return any(node.operator in DISCRETE_OPERATORS and node.free_variables for node in walk(link))


def list_discrete_stages(goal: RelationGoal, context: Hashable, use_library: bool) -> list[Stage]:
    if goal.cell.fibres or goal.fixed_values:
        return []
    operators = {node.operator for node in walk(goal.claim) if node.free_variables}
    hypothesis_operators = {
        node.operator for link in goal.given for node in walk(link) if node.free_variables
    }
    has_sums = any(
        node.operator in RANGE_OPERATORS and node.args[2].free_variables | node.args[3].free_variables
        for node in walk(goal.claim)
    )
    cost_factor = 4 if context == SIDE_CONDITION else 1
    stages = []
    if discrete_indices := [
        i for i, link in enumerate(goal.given) if context != "step" and _has_discrete_term(link)
    ]:
        stages.append(_make_stage(0.05, integers.drop_discrete_hypotheses, goal, discrete_indices))
    if operators.intersection(ROUNDING):
        stages.append(_make_stage(0.2 * cost_factor, rounding.generate_claim_tactics, goal))
    if hypothesis_operators.intersection(ROUNDING):
        stages.append(_make_stage(1.1 * cost_factor, rounding.generate_hypothesis_tactics, goal))
    if (operators | hypothesis_operators).intersection(ROUNDING):
        stages.append(
            _make_stage(
                0.3 * cost_factor if operators.intersection(ROUNDING) and not has_sums else 1.5 * cost_factor,
                rounding.generate_integer_variable_tactics,
                goal,
            )
        )
    if use_library and operators.intersection(COUNTING) and (context != "step" or has_sums):
        is_binomial_side = any(side.operator is Operator.BINOMIAL for side in goal.claim.args)
        stages.append(
            _make_stage(
                0.2
                if Operator.BINOMIAL in operators and (is_binomial_side or cost_factor == 1)
                else 1.5 * cost_factor,
                counting.generate_tactics,
                goal,
            )
        )
    if has_sums:
        stages += [
            _make_stage(0.1, sums.generate_exact_tactics, goal),
            _make_stage(0.15, sums.generate_bounding_tactics, goal),
        ]
    if goal.integers & goal.claim.free_variables:
        cost = (
            0.12 if has_sums else 1.05 * cost_factor if operators.intersection(COUNTING) else 12 * cost_factor
        )
        if context != "step":
            cost *= 8 if discrete_indices else 1
            stages.append(_make_stage(cost, induction.generate_tactics, goal))
        if (has_sums or operators.intersection(COUNTING)) and context not in ("tail", "step"):
            stages.append(
                _make_stage(
                    2 * cost_factor if has_sums else 10 * cost_factor,
                    integers.generate_small_value_cases,
                    goal,
                )
            )
        if use_library and Operator.POW in operators and context != "step":
            stages.append(
                _make_stage(
                    0.3 * cost_factor**2 if len(goal.claim.free_variables) > 2 else 3 * cost_factor,
                    counting.generate_decay_bounds,
                    goal,
                )
            )
        stages.append(_make_stage(5 * cost_factor, integers.generate_parity_tactics, goal))
    return stages


def list_cell_stages(goal: RelationGoal, context: Hashable) -> list[Stage]:
    """Return the stages for a goal on a cell, after its hypotheses have been processed."""
    if not goal.integers or not (goal.cell.fibres or goal.fixed_values):
        return []
    return [
        _make_stage(0.2, integers.generate_empty_cell_tactics, goal),
        _make_stage(1.5, integers.generate_integer_cuts, goal, context),
    ]
