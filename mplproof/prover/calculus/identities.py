"""Plans for scalar equations that hold although their sides have different normal forms."""

from collections.abc import Iterator

from mplproof.core.operators import Operator
from mplproof.core.statements import is_scalar_expression
from mplproof.core.traversal import walk
from mplproof.kernel.calculus.rules.tables import DUPLICATION_FORMULA
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.application import apply_typed_rule
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.propositions import get_comparator
from mplproof.prover.calculus.region import Plan, RuleCall, get_region

_RELEVANT_OPERATORS = (Operator.EXP, Operator.E, Operator.GAMMA)


def plan_identity(goal: TypedGoal) -> Plan:
    """Return a plan after which the claim's sides have one normal form at the sample, or else []."""
    claim = goal.claim
    is_candidate = get_comparator(claim) == "=" and is_scalar_expression(claim)
    if not is_candidate or all(node.operator not in _RELEVANT_OPERATORS for node in walk(claim)):
        return []
    if not get_region(goal).points or _has_equal_sides(goal):
        return []
    for rule, arguments in _generate_rule_calls(goal):
        try:
            result = apply_typed_rule(goal, rule, arguments)[-1]
        except KernelError:
            continue
        if isinstance(result, TypedGoal) and _has_equal_sides(result):
            return [(rule, arguments)]
    return []


def _generate_rule_calls(goal: TypedGoal) -> Iterator[RuleCall]:
    yield "equal_logarithms", ()
    for node in dict.fromkeys(walk(goal.claim)):
        if node.operator is Operator.GAMMA and node.free_variables:
            yield "gamma_duplication", (DUPLICATION_FORMULA, node.args[0])


def _has_equal_sides(goal: TypedGoal) -> bool:
    left, right = goal.claim.args
    try:
        return get_region(goal).make_sample_oracle({}).normalize(left - right).is_zero
    except KernelError:
        return False
