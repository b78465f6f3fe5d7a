"""Structural rules for relation goals: hypotheses, case splits, lemmas, new variables and induction."""

from mplproof.core.expressions import Binder, Expr, Number, Variable, make_relation, split_links
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import instantiate_body, make_fresh_name, substitute
from mplproof.core.types import INTEGER, REAL, Type
from mplproof.kernel.algebra.cells import ObligationCollector
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import Goal, RelationGoal, make_goal, rule
from mplproof.kernel.operator_properties import get_properties
from mplproof.kernel.rules.cell_rules import get_hypothesis
from mplproof.kernel.typecheck import (
    get_comparator,
    get_integer_conditions,
    negate_relation,
    replace_subexpression,
)


def require_finite(goal: RelationGoal, term: Expr) -> list[Goal]:
    """Return subgoals which imply that `term` is defined and finite under the hypotheses of `goal`."""
    if isinstance(term, Binder) and term.operator in RANGE_OPERATORS:
        low, high = term.operands
        body_goal, index = add_index_variable(goal, term.variable.name, low, high)
        limit_goals = [*require_integer(goal, low), *require_integer(goal, high)]
        return [*limit_goals, *require_finite(body_goal, instantiate_body(term, index))]
    conditions = _get_finiteness_conditions(term)
    if conditions is None:  # `term - term` is undefined if `term` is undefined or infinite
        return [goal.with_claim(make_relation(term - term, "=", 0))]
    argument_goals = [subgoal for arg in term.args for subgoal in require_finite(goal, arg)]
    return [*argument_goals, *map(goal.with_claim, conditions)]


def _get_finiteness_conditions(term: Expr) -> list[Expr] | None:
    """Return relations that make `term` finite if its arguments are, or None if none are known."""
    properties = get_properties(term.operator)
    if properties.is_total and properties.is_finite:
        return []
    match term.operator, term.args:
        case Operator.DIV, (_, Number(value)) if value != 0:
            return []
        case Operator.DIV, (_, divisor):
            return [make_relation(divisor, "!=", 0)]
        case Operator.POW, (_, Number(exponent)) if exponent >= 0 and exponent.denominator == 1:
            return []
        case Operator.BINARY_ENTROPY, (p,):
            return [make_relation(0, "<=", p), make_relation(p, "<=", 1)]
        case Operator.BINOMIAL, (n, _):
            return [make_relation(n, ">", -1)]
    return None


def require_integer(goal: RelationGoal, term: Expr) -> list[Goal]:
    """Return subgoals which imply that `term` is an integer under the hypotheses of `goal`."""
    exponents = get_integer_conditions(term, goal.integers)
    if exponents is None:
        raise KernelError("an expression may not be an integer")
    exponent_goals = [goal.with_claim(make_relation(exponent, ">=", 0)) for exponent in exponents]
    return [*require_finite(goal, term), *exponent_goals]


def add_variable(goal: RelationGoal, name: str, variable_type: Type) -> RelationGoal:
    if name in goal.names:
        raise KernelError(f"{name} is not a new variable")
    return goal._replace(variables=(*goal.variables, (name, variable_type)))


def add_index_variable(goal: RelationGoal, stem: str, low: Expr, high: Expr) -> tuple[RelationGoal, Expr]:
    """Add to `goal` a fresh integer from `low` to `high`, named after `stem`. Return the goal and it."""
    index = Variable(make_fresh_name(stem, goal.names))
    bounds = make_relation(low, "<=", index), make_relation(index, "<=", high)
    return add_variable(goal, index.name, INTEGER).with_hypotheses(*bounds), index


def _remove_hypothesis(goal: RelationGoal, hypothesis: Expr) -> RelationGoal:
    return goal._replace(given=tuple(other for other in goal.given if other != hypothesis))


def _replace_in_goal(goal: RelationGoal, old: Expr, new: Expr) -> RelationGoal:
    hypotheses = tuple(replace_subexpression(hypothesis, old, new) for hypothesis in goal.given)
    return goal._replace(given=hypotheses, claim=replace_subexpression(goal.claim, old, new))


def _substitute_in_goal(goal: RelationGoal, name: str, value: Expr) -> RelationGoal:
    hypotheses = tuple(substitute(hypothesis, {name: value}) for hypothesis in goal.given)
    return goal._replace(given=hypotheses, claim=substitute(goal.claim, {name: value}))


@rule("each_link", RelationGoal)
def split_chain(goal: RelationGoal, collector: ObligationCollector) -> list[Goal]:
    """Prove each link of the claim separately. A chain is the conjunction of its links."""
    return [goal.with_claim(link) for link in split_links(goal.claim)]


@rule("assumption", RelationGoal)
def close_by_assumption(goal: RelationGoal, collector: ObligationCollector) -> list[Goal]:
    """Close a goal whose claim is structurally equal to one of its hypotheses."""
    if goal.claim not in goal.given:
        raise KernelError("the claim is not a hypothesis")
    return []


@rule("forget", RelationGoal, "number")
def drop_hypothesis(goal: RelationGoal, collector: ObligationCollector, index: int) -> list[Goal]:
    """Remove hypothesis `index`, which only strengthens the goal."""
    return [_remove_hypothesis(goal, get_hypothesis(goal, index))]


@rule("have", RelationGoal, "chain")
def add_intermediate_claim(goal: RelationGoal, collector: ObligationCollector, relation: Expr) -> list[Goal]:
    """Prove `relation` from the hypotheses, and then the claim with `relation` as a hypothesis."""
    return [goal.with_claim(relation), goal.with_hypotheses(relation)]


@rule("cases", RelationGoal, "chain")
def split_on_relation(goal: RelationGoal, collector: ObligationCollector, condition: Expr) -> list[Goal]:
    """Assume `condition`, and then its negation. One of them holds, since both operands are finite."""
    negation = negate_relation(condition)
    left, right = condition.args
    return [
        *require_finite(goal, left),
        *require_finite(goal, right),
        goal.with_hypotheses(condition),
        goal.with_hypotheses(negation),
    ]


@rule("branch", RelationGoal, "formula")
def split_on_branches(goal: RelationGoal, collector: ObligationCollector, term: Expr) -> list[Goal]:
    """Replace `term`, a finite abs, min or max, by each branch in turn, assuming that it is the extreme one.

    Some branch is extreme at every point, and |u| is max(u, -u).
    """
    if term.operator not in (Operator.ABS, Operator.MIN, Operator.MAX):
        raise KernelError("only abs, min and max have branches")
    branches = (term.args[0], -term.args[0]) if term.operator is Operator.ABS else term.args
    comparator = "<=" if term.operator is Operator.MIN else ">="
    subgoals = require_finite(goal, term)
    for index, branch in enumerate(branches):
        other_branches = branches[:index] + branches[index + 1 :]
        comparisons = [make_relation(branch, comparator, other) for other in other_branches]
        subgoals.append(_replace_in_goal(goal, term, branch).with_hypotheses(*comparisons))
    return subgoals


@rule("contrapose", RelationGoal, "number")
def contrapose_hypothesis(goal: RelationGoal, collector: ObligationCollector, index: int) -> list[Goal]:
    """Assume the negated claim, and prove the negation of hypothesis `index`.

    The claim's operands must be finite, so that it holds wherever its negation does not.
    """
    negated_claim = negate_relation(goal.claim)
    hypothesis = get_hypothesis(goal, index)
    finiteness_goals = [subgoal for side in goal.claim.args for subgoal in require_finite(goal, side)]
    contrapositive = _remove_hypothesis(goal, hypothesis).with_hypotheses(negated_claim)
    return [*finiteness_goals, contrapositive.with_claim(negate_relation(hypothesis))]


@rule("use", RelationGoal, "text", "statement", "formulas", dependency_kind="fact")
def instantiate_lemma(
    goal: RelationGoal, collector: ObligationCollector, name: str, lemma: Statement, values: tuple[Expr, ...]
) -> list[Goal]:
    """Add the claim of `lemma`, with `values` for its variables, as a hypothesis. `name` only labels it.

    The lemma itself is a subgoal, and so are the types of `values` and the lemma's hypotheses at them.
    """
    lemma_goal = make_goal(lemma)
    if len(values) != len(lemma.variables):
        raise KernelError("each variable of the fact needs a value")
    subgoals: list[Goal] = [lemma_goal]
    substitution = {}
    for (variable_name, variable_type), value in zip(lemma.variables, values, strict=True):
        subgoals += require_integer(goal, value) if variable_type == INTEGER else require_finite(goal, value)
        substitution[variable_name] = value
    subgoals += [goal.with_claim(substitute(hypothesis, substitution)) for hypothesis in lemma_goal.given]
    return [*subgoals, goal.with_hypotheses(substitute(lemma_goal.claim, substitution))]


@rule("let", RelationGoal, "formula", "name", "flag")
def define_variable(
    goal: RelationGoal, collector: ObligationCollector, term: Expr, name: str, is_integer: bool
) -> list[Goal]:
    """Replace the finite `term` by the fresh variable `name`, and append the hypothesis `name = term`.

    If `is_integer`, the variable is an integer, and `term` must be one.
    """
    extended_goal = add_variable(goal, name, INTEGER if is_integer else REAL)
    variable = Variable(name)
    return [
        *(require_integer(goal, term) if is_integer else require_finite(goal, term)),
        _replace_in_goal(extended_goal, term, variable).with_hypotheses(make_relation(variable, "=", term)),
    ]


@rule("tighten", RelationGoal, "number")
def tighten_integer_bound(goal: RelationGoal, collector: ObligationCollector, index: int) -> list[Goal]:
    """Replace hypothesis `index`, `a < b`, by `a + 1 <= b`, which is equivalent for integers."""
    hypothesis = get_hypothesis(goal, index)
    comparator = get_comparator(hypothesis)
    if comparator not in ("<", ">"):
        raise KernelError("the hypothesis is not a strict inequality")
    smaller, larger = hypothesis.args if comparator == "<" else reversed(hypothesis.args)
    hypotheses = (*goal.given[:index], make_relation(smaller + 1, "<=", larger), *goal.given[index + 1 :])
    return [*require_integer(goal, smaller), *require_integer(goal, larger), goal._replace(given=hypotheses)]


@rule("induct", RelationGoal, "name", "formula", "flag")
def apply_induction(
    goal: RelationGoal, collector: ObligationCollector, name: str, start: Expr, upwards: bool
) -> list[Goal]:
    """Apply induction on the integer variable `name` (n) from `start`, with the other variables fixed.

    Let m be n + 1 if `upwards`, and otherwise n - 1. The subgoals are: `start` is an integer; n is not before
    `start`; the claim at `start`; for n not before `start`, the hypotheses at m imply those at n; and those
    with the claim at n imply the claim at m.
    """
    if name not in goal.integers or name in start.free_variables or goal.cell.fibres or goal.fixed_values:
        raise KernelError("induction needs an integer variable, a start that is free of it, and no cell")
    variable = Variable(name)
    range_condition = make_relation(variable, ">=" if upwards else "<=", start)
    successor = variable + 1 if upwards else variable - 1
    step_goal = _substitute_in_goal(goal, name, successor).with_hypotheses(range_condition)
    hypothesis_goals = [step_goal.with_claim(link) for link in goal.given if name in link.free_variables]
    return [
        *require_integer(goal, start),
        goal.with_claim(range_condition),
        _substitute_in_goal(goal, name, start),
        *hypothesis_goals,
        step_goal.with_hypotheses(*goal.given, goal.claim),
    ]
