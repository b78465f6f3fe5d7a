"""The sentence for each rule about sums, integers and estimates."""

from collections.abc import Sequence

from mplproof.core.evidence import Step
from mplproof.core.expressions import Expr
from mplproof.kernel.goals import Goal, RelationGoal


def describe_step(goal: Goal, step: Step, subgoals: Sequence[Goal]) -> tuple[str | Expr, ...] | None:
    """Return the sentence for `step`, or None for any other rule. The last of `subgoals` is the main one."""
    claims = [subgoal for subgoal in subgoals if isinstance(subgoal, RelationGoal)]
    match step.rule, step.args:
        case "no_integer", (term, _):
            return "Here ", term, " would lie between two neighbouring integers."
        case "rewrite", (term, new):
            return "Write ", term, " as ", new, "."
        case "split_range", (total, end, start):
            if end == total.args[2] or start == total.args[3]:
                return f"Take the {'first' if end == total.args[2] else 'last'} term of ", total, " apart."
            return "Split ", total, " after the term for ", end, "."
        case "logarithms", (total,):
            return "The factors of ", total, " are positive, so add their logarithms."
        case "termwise", _:
            term_claim, summed = claims[-2].claim, claims[-1].given[-1]
            return "Each term has ", term_claim, ". Adding these gives ", summed, "."
        case "estimate", (-1, *_) if len(set(claims[-1].claim.args)) == 1:
            return ("That is the claim.",)
        case "estimate", (-1, *_):
            return "So it is enough that ", claims[-1].claim, "."
        case "estimate", (target, *_):
            return "So the hypotheses give ", claims[-1].given[target], "."
    return None
