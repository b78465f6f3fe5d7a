"""Rules that decompose the space of a relation goal into cells, and close the goal on one cell."""

from mplproof.core.expressions import Expr, Relation, split_links
from mplproof.kernel.algebra import functions
from mplproof.kernel.algebra.cells import ObligationCollector, SignGoal, make_cell
from mplproof.kernel.algebra.trivial_signs import Fibre
from mplproof.kernel.errors import KernelError, UndefinedOnCellError
from mplproof.kernel.goals import Goal, RelationGoal, make_goal, make_statement, rule
from mplproof.kernel.rules.sign_rules import (
    normalize_argument,
    require_relation,
    restrict_to_face,
    split_cell,
)
from mplproof.kernel.typecheck import get_comparator, negate_relation


def get_hypothesis(goal: RelationGoal, index: int) -> Expr:
    if not 0 <= index < len(goal.given):
        raise KernelError(f"there is no such hypothesis: the index is {index}, of {len(goal.given)}")
    return goal.given[index]


@rule("order", RelationGoal, "names")
def add_cell_variables(
    goal: RelationGoal, collector: ObligationCollector, names: tuple[str, ...]
) -> list[Goal]:
    """Append the variables `names` to the cell. Their fibres are unbounded, so no point is lost."""
    available_names = goal.names - set(goal.cell.names) - dict(goal.fixed_values).keys()
    if len(set(names)) != len(names) or not available_names.issuperset(names):
        raise KernelError("only free variables can join the cell, and each only once")
    new_fibres = [Fibre(name, None, None) for name in names]
    return [goal._replace(cell=make_cell((*goal.cell.fibres, *new_fibres)))]


@rule("cut", RelationGoal, "name", "formula")
def cut_cell(goal: RelationGoal, collector: ObligationCollector, name: str, position: Expr) -> list[Goal]:
    """Split into the cases `name` <, = and > `position`, an expression in earlier variables.

    The cases cover the cell. Each keeps the original expressions, so definedness is checked again in it.
    """
    value = normalize_argument(position, collector.for_cell(goal.cell.get_prefix(name)))
    lower_cell, upper_cell = split_cell(goal.cell, name, value, collector)
    face_collector = restrict_to_face(goal.cell, name, value, collector)
    earlier_values = [
        (other_name, functions.substitute(other_value, name, value, face_collector))
        for other_name, other_value in goal.fixed_values
    ]
    face_goal = goal._replace(cell=face_collector.cell, fixed_values=(*earlier_values, (name, value)))
    return [goal._replace(cell=lower_cell), face_goal, goal._replace(cell=upper_cell)]


@rule("exclude", RelationGoal, "number")
def close_by_false_hypothesis(goal: RelationGoal, collector: ObligationCollector, index: int) -> list[Goal]:
    """Close a goal that is vacuous, because hypothesis `index` is undefined or false on the whole cell."""
    hypothesis = get_hypothesis(goal, index)
    try:
        slack = goal.make_normalizer(collector).normalize_slack(hypothesis)
    except UndefinedOnCellError:
        return []
    require_relation(negate_relation(hypothesis), -slack, collector)
    return []


@rule("conclude", RelationGoal)
def reduce_claim_to_signs(goal: RelationGoal, collector: ObligationCollector) -> list[Goal]:
    """Require that each link of the claim is defined on the cell, and that its slack has the right sign."""
    normalizer = goal.make_normalizer(collector)
    for link in split_links(goal.claim):
        require_relation(link, normalizer.normalize_slack(link), collector)
    return []


@rule("combine", RelationGoal, "numbers", "formulas")
def combine_hypotheses(
    goal: RelationGoal, collector: ObligationCollector, indices: tuple[int, ...], weights: tuple[Expr, ...]
) -> list[Goal]:
    """Bound the claim's slack below by the slacks of the hypotheses at `indices`, times `weights`.

    The weight of an inequality must be nonnegative. That of an equation, whose slack is 0, is arbitrary.
    A strict hypothesis with a positive weight makes the bound positive, so the remainder may then be 0.
    """
    comparator = get_comparator(goal.claim)
    if comparator == "!=" or len(indices) != len(weights):
        raise KernelError("one inequality or equation is needed, and a weight for each hypothesis")
    normalizer = goal.make_normalizer(collector)
    remainder = normalizer.normalize_slack(goal.claim)
    for index, weight_expression in zip(indices, weights, strict=True):
        hypothesis = get_hypothesis(goal, index)
        hypothesis_comparator = get_comparator(hypothesis)
        weight = normalizer.normalize_finite(weight_expression)
        if hypothesis_comparator != "=":
            if hypothesis_comparator == "!=" or comparator == "=":
                raise KernelError(f"hypothesis {index} cannot be added")
            collector.add_obligation(weight, strict=False)
            if hypothesis_comparator in ("<", ">") and collector.is_trivially_positive(weight, strict=True):
                comparator = "<="
        remainder = remainder - weight * normalizer.normalize_slack(hypothesis)
    require_relation(Relation(goal.claim.args, (comparator,)), remainder, collector)
    return []


@rule("restate", (RelationGoal, SignGoal))
def restate_goal(goal: Goal, collector: ObligationCollector) -> list[Goal]:
    """Replace `goal` by a statement that implies it and has no cell, so that variables can be reordered."""
    return [make_goal(make_statement(goal))]
