"""The rule `boxes`: an inequality holds on a closed box if it holds on each box of a subdivision."""

import itertools
from collections.abc import Sequence
from string import ascii_lowercase

from flint import arb, ctx

from mplproof.core.expressions import Expr, Variable, make_call, split_links
from mplproof.core.operators import MIRRORED_COMPARATORS, Operator
from mplproof.core.statements import LogBase, Statement, is_scalar
from mplproof.kernel.errors import KernelError
from mplproof.kernel.intervals.images import Interval, compute_hull
from mplproof.kernel.intervals.programs import Box, EnclosureEvaluator, Program, evaluate_constant
from mplproof.kernel.intervals.taylor_models import TaylorModel, compute_lower_bound
from mplproof.kernel.operator_properties import may_be_discontinuous
from mplproof.kernel.typecheck import get_comparator

BOX_PRECISION_BITS = 96
MAX_PLAN_LENGTH = 200_000  # over all plans of one step
MAX_ABS_BRANCHES = 8
EXAMINE_ACTION = "."  # every other action is a letter: bisect the box in its first, second, ... variable


def prove_on_boxes(statement: Statement, use_hypotheses: bool, plans: Sequence[str]) -> None:
    """Prove the claim on the closed box that the hypotheses' constant bounds give, or raise `KernelError`.

    `plans` has a string of actions for each result of `build_inequalities`. Each action pops a stack that
    starts with the root box and must end empty. This is sound because the root box contains the domain, two
    halves cover their box, and `BoxInequality.examine_box` discards only what it has proved.
    """
    if sum(map(len, plans)) > MAX_PLAN_LENGTH:
        raise KernelError(f"the plans have more than {MAX_PLAN_LENGTH:,} actions")
    with ctx.workprec(BOX_PRECISION_BITS):
        inequalities = build_inequalities(statement, use_hypotheses)
        if len(inequalities) != len(plans):
            raise KernelError(f"boxes needs {len(inequalities)} plans")
        for inequality, plan in zip(inequalities, plans, strict=True):
            _run_plan(inequality, plan)


def _run_plan(inequality: BoxInequality, plan: str) -> None:
    valid_actions = EXAMINE_ACTION + ascii_lowercase[: len(inequality.root_box)]
    stack = [inequality.root_box]
    for action in plan:
        if not stack or action not in valid_actions:
            raise KernelError(f"the action `{action}` has no box or variable to act on")
        if action == EXAMINE_ACTION:
            stack += inequality.examine_box(stack.pop())
        else:
            stack += bisect_box(stack.pop(), ascii_lowercase.index(action))
    if stack:
        raise KernelError("the inequality is not proved on a part of the box")


def bisect_box(box: Box, index: int) -> list[Box]:
    """Return the two halves of `box` in the variable at `index`."""
    low, high = box[index]
    midpoint = min(high, max(low, ((low + high) / 2).mid()))
    return [(*box[:index], half, *box[index + 1 :]) for half in ((low, midpoint), (midpoint, high))]


def build_inequalities(statement: Statement, use_hypotheses: bool) -> list[BoxInequality]:
    """Return inequalities that together imply the claim.

    If `use_hypotheses`, a box on which a hypothesis is false can be discarded. Otherwise hypotheses only
    supply the bounds of the root box.
    """
    if not is_scalar(statement):
        raise KernelError("boxes are for real and integer variables")
    bounds = _compute_variable_bounds(statement)
    hypotheses = [
        link
        for relation in (statement.given if use_hypotheses else ())
        for link in split_links(relation)
        if link.free_variables <= bounds.keys() and get_comparator(link) != "!="
    ]
    names = sorted(statement.claim.free_variables.union(*[link.free_variables for link in hypotheses]))
    if not 0 < len(names) <= len(ascii_lowercase) or not bounds.keys() >= set(names):
        raise KernelError("boxes needs from 1 to 26 variables, each with a constant bound on both sides")
    used_bounds = {name: bounds[name] for name in names}
    try:
        return [
            BoxInequality(
                slack, get_comparator(link) not in ("<=", ">="), used_bounds, hypotheses, statement.base
            )
            for link in split_links(statement.claim)
            for slack in _build_slacks(link)
        ]
    except RecursionError:
        raise KernelError("the formula is nested too deeply for boxes") from None


def _build_slacks(link: Expr) -> list[Expr]:
    """Return expressions whose positivity (nonnegativity, if `link` is weak) implies `link`."""
    (left, right), comparator = link.args, get_comparator(link)
    if comparator == "=":
        raise KernelError("boxes cannot prove an equation")
    if comparator == "!=":
        return [make_call(Operator.ABS, left - right)]
    return _split_abs_branches(right - left if comparator in ("<", "<=") else left - right, is_negated=False)


def _split_abs_branches(expression: Expr, is_negated: bool) -> list[Expr]:
    """Return expressions with the domain of `expression`, one of which equals it at each point.

    Each subtracted abs is replaced by both of its branches, since a kink would make Taylor models loose.
    `is_negated` says whether `expression` itself is subtracted in the slack.
    """
    if expression.operator is Operator.ABS and is_negated:
        return [expression.args[0], -expression.args[0]]
    if expression.operator in (Operator.ADD, Operator.NEG):
        are_args_negated = is_negated != (expression.operator is Operator.NEG)
        branches = [_split_abs_branches(arg, are_args_negated) for arg in expression.args]
        combinations = list(itertools.islice(itertools.product(*branches), MAX_ABS_BRANCHES + 1))
        if len(combinations) <= MAX_ABS_BRANCHES:
            return [expression.with_args(*args) for args in combinations]
    return [expression]


def _get_ordered_pairs(statement: Statement) -> list[tuple[Expr, Expr]]:
    """Return the pairs (a, b) for which a hypothesis directly implies a <= b."""
    pairs: list[tuple[Expr, Expr]] = []
    for link in (link for relation in statement.given for link in split_links(relation)):
        comparator = get_comparator(link)
        for (left, right), oriented in (
            (link.args, comparator),
            (link.args[::-1], MIRRORED_COMPARATORS[comparator]),
        ):
            if oriented not in ("<", "<=", "="):
                continue
            if left.operator is Operator.ABS:
                pairs += [(left.args[0], right), (-right, left.args[0])]
            else:
                pairs.append((left, right))
    return pairs


def _compute_variable_bounds(statement: Statement) -> dict[str, Interval]:
    """Return the bounds from `x <= c`, `x >= c`, `x = c` and `abs(x) <= c`, propagated along `x <= y`."""
    pairs = _get_ordered_pairs(statement)
    lows: dict[Expr, arb] = {}
    highs: dict[Expr, arb] = {}
    for pair in pairs:
        for constant, other in (pair, pair[::-1]):
            if not constant.free_variables and isinstance(other, Variable):
                lows[constant], highs[constant] = compute_hull(
                    arb(evaluate_constant(constant, statement.base))
                )
    for _ in statement.variables:
        for smaller, larger in pairs:
            if smaller in lows and isinstance(larger, Variable):
                lows[larger] = max(lows[smaller], lows.get(larger, lows[smaller]))
            if larger in highs and isinstance(smaller, Variable):
                highs[smaller] = min(highs[larger], highs.get(smaller, highs[larger]))
    return {
        variable.name: (low, highs[variable])
        for variable, low in lows.items()
        if isinstance(variable, Variable) and variable in highs and low <= highs[variable]
    }


class BoxInequality:
    """The goal that `slack` is defined and > 0 (>= 0 unless `strict`) on the box of `bounds`.

    Points at which one of `hypotheses` is false are exempt. `base` is that of logarithms.
    """

    def __init__(
        self,
        slack: Expr,
        strict: bool,
        bounds: dict[str, Interval],
        hypotheses: Sequence[Expr],
        base: LogBase,
    ) -> None:
        self.strict, self.root_box = strict, tuple(bounds.values())
        program = Program(list(bounds), base)
        self.slack_slot = program.compile_expression(slack)
        self.derivative_slots = [
            program.compile_derivative(self.slack_slot, slot) for slot in range(len(bounds))
        ]
        # For each hypothesis, the slot of left - right, and "<", ">" or "=".
        self.hypotheses = [
            (program.compile_expression(link.args[0] - link.args[1]), get_comparator(link)[0])
            for link in hypotheses
        ]
        hypothesis_slots = [slot for slot, _ in self.hypotheses]
        self.slack_evaluator = EnclosureEvaluator(program, [self.slack_slot])
        self.full_evaluator = EnclosureEvaluator(
            program, [self.slack_slot, *self.derivative_slots, *hypothesis_slots]
        )
        self.has_minimum = not hypotheses and not may_be_discontinuous(slack)
        # The enclosures on the most recently examined box, which guide the search for a plan.
        self.balls: dict[int, arb] = {}
        self.model: TaylorModel | None = None

    def examine_box(self, box: Box) -> list[Box]:
        """Return what remains to be proved of `box`: nothing, one of its faces, or `box` itself."""
        balls = self.balls = self.full_evaluator.compute_balls(box)
        self.model = None
        for slot, direction in self.hypotheses:  # a hypothesis may be false on the whole box
            if (direction != ">" and balls[slot] > 0) or (direction != "<" and balls[slot] < 0):
                return []
        if self._is_sufficient(balls[self.slack_slot]):
            return []
        is_defined = balls[self.slack_slot].is_finite()
        if self.has_minimum and is_defined and (faces := self._restrict_to_minimizers(box)) != [box]:
            return faces
        self.model = self.slack_evaluator.compute_model(box, balls, self.slack_slot)
        if self.model and self._is_sufficient(compute_lower_bound(self.model, len(box))):
            return []
        lower_bound, _ = self.slack_evaluator.compute_intervals(box)[self.slack_slot]
        return [] if self._is_sufficient(lower_bound) else [box]

    def _is_sufficient(self, lower_bound: arb) -> bool:
        return bool(lower_bound.is_finite() and (lower_bound > 0 if self.strict else lower_bound >= 0))

    def _restrict_to_minimizers(self, box: Box) -> list[Box]:
        """Return the part of `box`, if any, that can contain a minimizer of the slack over the root box.

        The slack is shown to be defined on every box, so it is continuous and has a minimizer, and the goal
        holds if it holds there. Where a partial derivative is positive, a minimizer is on the root box's
        lower boundary in that variable; where it is negative, on the upper boundary.
        """
        intervals = list(box)
        for index, slot in enumerate(self.derivative_slots):
            if self.balls[slot] > 0 or self.balls[slot] < 0:
                end = int(self.balls[slot] < 0)
                if box[index][end] != self.root_box[index][end]:
                    return []
                intervals[index] = (box[index][end], box[index][end])
        return [tuple(intervals)]
