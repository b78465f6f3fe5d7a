"""Rules that close a goal by delegating it to Z3 or to interval arithmetic."""

from mplproof.kernel.algebra.cells import ObligationCollector, SignGoal
from mplproof.kernel.goals import Goal, RelationGoal, make_statement, rule
lazy from mplproof.kernel.intervals.boxes import prove_on_boxes


@rule("smt", (RelationGoal, SignGoal))
def delegate_to_smt(goal: Goal, collector: ObligationCollector) -> list[Goal]:
    """Check only that `goal` can be stated. `replay_proof` lists it in `Theorem.smt_goals`, unproved."""
    make_statement(goal)
    return []


@rule("boxes", (RelationGoal, SignGoal), "flag", "texts")
def close_by_intervals(
    goal: Goal, collector: ObligationCollector, use_hypotheses: bool, plans: tuple[str, ...]
) -> list[Goal]:
    """Prove `goal` on each box of a subdivision. `prove_on_boxes` describes the arguments."""
    prove_on_boxes(make_statement(goal), use_hypotheses, plans)
    return []
