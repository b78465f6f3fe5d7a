"""Tactics for integers, floors, binomials, sums and products. They are imported on first use."""

from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.traversal import walk
from mplproof.kernel.goals import RelationGoal

ROUNDING = (Operator.FLOOR, Operator.CEIL)
COUNTING = (Operator.BINOMIAL, Operator.FACTORIAL)
DISCRETE_OPERATORS = (*ROUNDING, *COUNTING, *RANGE_OPERATORS)


def is_discrete_goal(goal: RelationGoal) -> bool:
    nodes = (*walk(chain) for chain in (goal.claim, *goal.given))
    return bool(goal.integers) or any(
        node.operator in DISCRETE_OPERATORS and node.free_variables for node in nodes
    )
