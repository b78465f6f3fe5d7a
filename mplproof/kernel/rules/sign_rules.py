"""Rules for a `SignGoal`. In their docstrings, f is the goal's function."""

from math import inf

from mplproof.core.expressions import Expr
from mplproof.core.statements import Statement
from mplproof.kernel.algebra import functions
from mplproof.kernel.algebra.cells import Cell, ObligationCollector, SignGoal, make_cell
from mplproof.kernel.algebra.limits import compute_limit
from mplproof.kernel.algebra.normalizer import Normalizer
from mplproof.kernel.algebra.rational_functions import RationalFunction, make_variable
from mplproof.kernel.algebra.trivial_signs import Fibre
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import Goal, make_goal, rule
from mplproof.kernel.typecheck import get_comparator


def normalize_argument(expression: Expr, collector: ObligationCollector) -> RationalFunction:
    """Return the normal form of a rule's argument. It is regular on the cell if the obligations hold."""
    return Normalizer(collector, {}, frozenset()).normalize_finite(expression)


def require_relation(link: Expr, slack: RationalFunction, collector: ObligationCollector) -> None:
    """Add the obligations which imply `link`, given its `slack` from `Normalizer.normalize_slack`."""
    comparator = get_comparator(link)
    if comparator == "!=":
        collector.require_strict_sign(slack)
    else:
        collector.add_obligation(slack, strict=comparator in ("<", ">"))
    if comparator == "=":
        collector.add_obligation(-slack, strict=False)


def split_cell(
    cell: Cell, name: str, position: RationalFunction, collector: ObligationCollector
) -> tuple[Cell, Cell]:
    """Return the parts of `cell` with `name` below and above `position`, which must be inside its fibre."""
    _, low, high = cell.get_fibre(name)
    prefix_collector = collector.for_cell(cell.get_prefix(name))
    if low is not None:
        prefix_collector.add_obligation(position - low, strict=True)
    if high is not None:
        prefix_collector.add_obligation(high - position, strict=True)
    return cell.replace_fibre(Fibre(name, low, position)), cell.replace_fibre(Fibre(name, position, high))


def restrict_to_face(
    cell: Cell, name: str, position: RationalFunction, collector: ObligationCollector
) -> ObligationCollector:
    """Return a collector for the cell of the other variables where `name` = `position`, inside its fibre."""
    face_collector = collector.for_cell(cell.get_prefix(name))
    for later_name, *bounds in cell.fibres[len(face_collector.cell.fibres) + 1 :]:
        low, high = (
            None if bound is None else functions.substitute(bound, name, position, face_collector)
            for bound in bounds
        )
        face_cell = make_cell((*face_collector.cell.fibres, Fibre(later_name, low, high)))
        face_collector = collector.for_cell(face_cell)
    return face_collector


def divide_by_positive(
    function: RationalFunction, divisor: Expr, collector: ObligationCollector
) -> RationalFunction:
    """Return `function / divisor`, and require that `divisor` is positive, so that the sign is unchanged."""
    divisor_form = normalize_argument(divisor, collector)
    if collector.require_strict_sign(divisor_form) < 0:
        raise KernelError("the divisor is negative")
    return function / divisor_form


def compute_end_limit(
    function: RationalFunction, name: str, at_lower_end: bool, collector: ObligationCollector
) -> RationalFunction | float:
    """Return the limit of `function` at the lower or upper end of the fibre of `name`."""
    _, low, high = collector.cell.get_fibre(name)
    base_collector = collector.for_cell(collector.cell.remove_variable(name))
    return compute_limit(function, name, low if at_lower_end else high, at_lower_end, base_collector)


def _require_positive_limit(
    function: RationalFunction, name: str, at_lower_end: bool, strict: bool, collector: ObligationCollector
) -> None:
    """Require that the limit of `function` at one end of `name`'s fibre is > 0 (>= 0 unless `strict`)."""
    limit = compute_end_limit(function, name, at_lower_end, collector)
    if isinstance(limit, RationalFunction):
        collector.for_cell(collector.cell.remove_variable(name)).add_obligation(limit, strict)
    elif limit != inf:
        raise KernelError("the limit is minus infinity")


@rule("factor", SignGoal)
def split_into_factors(goal: SignGoal, collector: ObligationCollector) -> list[Goal]:
    """Prove that each factor of f has a constant sign. Then f has its sample point's sign everywhere."""
    if goal.function.is_zero and not goal.strict:
        return []
    if collector.get_sample_sign(goal.function) < 0:
        raise KernelError("the expression is negative at a point")
    return [
        SignGoal(goal.cell, factor * collector.get_sample_sign(factor), goal.strict)
        for factor in goal.cell.get_unknown_sign_factors(goal.function, goal.strict)
    ]


@rule("split", SignGoal, "name", "formula")
def split_sign_goal(goal: SignGoal, collector: ObligationCollector, name: str, position: Expr) -> list[Goal]:
    """Split into the cases `name` <, > and = `position`. A weak sign extends to the last by continuity."""
    value = normalize_argument(position, collector.for_cell(goal.cell.get_prefix(name)))
    lower_cell, upper_cell = split_cell(goal.cell, name, value, collector)
    if goal.strict:
        face_collector = restrict_to_face(goal.cell, name, value, collector)
        face_value = functions.substitute(goal.function, name, value, face_collector)
        face_collector.add_obligation(face_value, strict=True)
    return [goal._replace(cell=lower_cell), goal._replace(cell=upper_cell)]


@rule("last", SignGoal, "name")
def reorder_cell(goal: SignGoal, collector: ObligationCollector, name: str) -> list[Goal]:
    """Make `name`, on which no bound depends, the last variable. The cell is the same set of points."""
    return [goal._replace(cell=goal.cell.move_variable_last(name))]


@rule("add", SignGoal, "formula", "flag")
def split_into_summands(
    goal: SignGoal, collector: ObligationCollector, summand: Expr, is_summand_strict: bool
) -> list[Goal]:
    """Require that `summand` and f - `summand` are nonnegative. Their sum is positive if either is."""
    summand_form = normalize_argument(summand, collector)
    collector.add_obligation(summand_form, is_summand_strict)
    collector.add_obligation(goal.function - summand_form, goal.strict and not is_summand_strict)
    return []


@rule("sides", SignGoal, "formula", "name")
def transform_both_sides(
    goal: SignGoal, collector: ObligationCollector, minuend: Expr, transformation: str
) -> list[Goal]:
    """Write f as a - b, with `minuend` for a, and compare their images under an increasing function.

    `transformation` is "exp", "ln" or "square". For squares a >= 0 suffices: a^2 >= b^2 then gives
    a >= |b| >= b, and likewise strictly.
    """
    left = normalize_argument(minuend, collector)
    right = left - goal.function
    if transformation == "square":
        collector.add_obligation(left, strict=False)
        collector.add_obligation(left * left - right * right, goal.strict)
    elif transformation == "ln":
        collector.add_obligation(functions.ln(left, collector) - functions.ln(right, collector), goal.strict)
    elif transformation == "exp":
        collector.add_obligation(functions.exp(left) - functions.exp(right), goal.strict)
    else:
        raise KernelError(f"the transformation must be exp, ln or square, not {transformation}")
    return []


@rule("monotone", SignGoal, "name", "formula", "flag", "flag")
def prove_by_monotonicity(
    goal: SignGoal, collector: ObligationCollector, name: str, divisor: Expr, increasing: bool, strictly: bool
) -> list[Goal]:
    """Require that h = f/`divisor` is monotone in `name`, and bound it by its limit at one end.

    If `increasing`, h is at least its limit at the lower end, and otherwise at the upper end. If `strictly`,
    its derivative has no zero, so h exceeds that limit.
    """
    quotient = divide_by_positive(goal.function, divisor, collector)
    _require_positive_limit(quotient, name, increasing, goal.strict and not strictly, collector)
    collector.add_obligation(functions.differentiate(quotient, name) * (1 if increasing else -1), strictly)
    return []


@rule("hump", SignGoal, "name", "formula", "formula", "flag")
def prove_by_unimodality(
    goal: SignGoal,
    collector: ObligationCollector,
    name: str,
    divisor: Expr,
    derivative_divisor: Expr,
    strictly: bool,
) -> list[Goal]:
    """Require that h'/`derivative_divisor` decreases in `name`, for h = f/`divisor`, and bound h at its ends.

    h' then changes sign at most once, from + to -. So h is at least the smaller of its two limits, and
    exceeds it if the decrease is strict.
    """
    quotient = divide_by_positive(goal.function, divisor, collector)
    derivative = divide_by_positive(functions.differentiate(quotient, name), derivative_divisor, collector)
    for at_lower_end in (True, False):
        _require_positive_limit(quotient, name, at_lower_end, goal.strict and not strictly, collector)
    collector.add_obligation(-functions.differentiate(derivative, name), strictly)
    return []


@rule("shift", SignGoal, "name", "formula", "number")
def prove_by_shifting(
    goal: SignGoal, collector: ObligationCollector, name: str, divisor: Expr, step: int
) -> list[Goal]:
    """Require h(x) >= h(x + `step`), for h = f/`divisor` and x = `name`, and that h tends to a limit >= 0.

    Then h(x) >= h(x + step) >= h(x + 2*step) >= ..., and these values tend to that limit.
    """
    if goal.cell.get_fibre(name).high is not None or step < 1:
        raise KernelError("the variable must have no upper bound, and the step must be positive")
    quotient = divide_by_positive(goal.function, divisor, collector)
    _require_positive_limit(quotient, name, False, False, collector)
    # Substituting in both makes the arguments of gamma normalize in the same way.
    unshifted = functions.substitute(quotient, name, make_variable(name), collector)
    shifted = functions.substitute(quotient, name, make_variable(name) + step, collector)
    collector.add_obligation(unshifted - shifted, goal.strict)
    return []


@rule("bound", SignGoal, "text", "statement", "formulas", "formula", "flag", dependency_kind="fact")
def subtract_lemma(
    goal: SignGoal,
    collector: ObligationCollector,
    name: str,
    lemma: Statement,
    values: tuple[Expr, ...],
    weight: Expr,
    strictly: bool,
) -> list[Goal]:
    """Subtract from f `weight` times the slack of `lemma`, with `values` for its real variables.

    The lemma is a subgoal, and its hypotheses are obligations, so the slack is nonnegative. So are `weight`
    and the remainder. If `strictly`, the slack and `weight` are positive. `name` only labels the lemma.
    """
    lemma_goal = make_goal(lemma)
    allowed_comparators = ("<", ">") if strictly else ("<", ">", "<=", ">=")
    if (
        lemma_goal.integers
        or len(values) != len(lemma.variables)
        or get_comparator(lemma_goal.claim) not in allowed_comparators
    ):
        raise KernelError("the fact must be one inequality about real numbers, with a value for each")
    value_forms = {
        variable_name: normalize_argument(value, collector)
        for (variable_name, _), value in zip(lemma.variables, values, strict=True)
    }
    normalizer = Normalizer(collector, value_forms, frozenset())
    for hypothesis in lemma_goal.given:
        require_relation(hypothesis, normalizer.normalize_slack(hypothesis), collector)
    weight_form = normalize_argument(weight, collector)
    collector.add_obligation(weight_form, strictly)
    remainder = goal.function - weight_form * normalizer.normalize_slack(lemma_goal.claim)
    collector.add_obligation(remainder, goal.strict and not strictly)
    return [lemma_goal]
