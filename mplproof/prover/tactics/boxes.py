"""Searches for the bisection plans that the rule `boxes` checks."""

import heapq
import math
import time
from string import ascii_lowercase

from flint import arb, ctx

from mplproof.core.evidence import Step
from mplproof.core.expressions import split_links
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.kernel.errors import KernelError
from mplproof.kernel.intervals.boxes import (
    BOX_PRECISION_BITS,
    EXAMINE_ACTION,
    MAX_PLAN_LENGTH,
    BoxInequality,
    bisect_box,
    build_inequalities,
)
from mplproof.kernel.intervals.programs import Box
from mplproof.kernel.intervals.taylor_models import decode_monomial
from mplproof.prover.work import WORK

BUDGET = 75_000  # units of work at an effort of 1
MIN_RELATIVE_WIDTH = 2.0**-36  # an unproved box this narrow indicates that the claim is tight


def find_box_proof(statement: Statement, effort: float = 1.0, deadline: float | None = None) -> Step | None:
    """Return an unverified `boxes` step for `statement`, or None if it is tight or unbounded."""
    bounds_only = all(
        len(link.free_variables) == 1 and any(side.operator is Operator.VARIABLE for side in link.args)
        for chain in statement.given
        for link in split_links(chain)
    )
    work_limit = WORK.done + BUDGET * effort
    for constrained in (False,) if bounds_only else (False, True):
        try:
            with ctx.workprec(BOX_PRECISION_BITS):
                plans = [
                    _find_plan(goal, work_limit, deadline)
                    for goal in build_inequalities(statement, constrained)
                ]
        except KernelError:
            continue
        if sum(map(len, plans)) <= MAX_PLAN_LENGTH:
            return Step("boxes", (constrained, tuple(plans)))
    return None


def _find_plan(goal: BoxInequality, work_limit: float, deadline: float | None) -> str:
    """Return the plan for `goal`. The box with the least slack is first, so a tight point fails early."""
    actions: dict[int, tuple[str, range]] = {}  # the action and the children of each box, by index
    queue, count = [(0.0, 0, goal.root_box)], 1
    WORK.done += 3 + len(goal.full_evaluator.steps) / 5
    while queue:
        if WORK.done > work_limit or (deadline is not None and time.monotonic() > deadline):
            raise KernelError("the work limit or the deadline was reached")
        _, rank, box = heapq.heappop(queue)
        action, parts = EXAMINE_ACTION, goal.examine_box(box)
        WORK.done += (
            2
            + len(goal.full_evaluator.steps) / 50
            + (len(goal.slack_evaluator.steps) / 3 if goal.model or parts else 0)
        )
        centre = goal.slack_evaluator.compute_balls(_get_centre(box))[goal.slack_slot] if parts else arb(1)
        if not centre > 0 and _satisfies_hypotheses(goal):
            raise KernelError("the claim is tight, false or undefined at the centre of a box")
        priority = float(centre) if centre > 0 and (goal.model or parts != [box]) else 0.0
        if parts == [box]:
            i = _choose_bisection_variable(goal, box)
            action, parts = ascii_lowercase[i], bisect_box(box, i)
        actions[-rank] = action, range(count, count + len(parts))
        for part in parts:
            heapq.heappush(queue, (priority, -count, part))
            count += 1
    plan, stack = [], [0]
    while stack:
        action, children = actions[stack.pop()]
        plan.append(action)
        stack += children
    return "".join(plan)


def _satisfies_hypotheses(goal: BoxInequality) -> bool:
    """Return whether the box that `goal` last examined certainly satisfies the hypotheses."""
    return all(
        sign != "=" and (goal.balls[slot] < 0 if sign == "<" else goal.balls[slot] > 0)
        for slot, sign in goal.hypotheses
    )


def _get_centre(box: Box) -> Box:
    return tuple((middle := ((low + high) / 2).mid(), middle) for low, high in box)


def _choose_bisection_variable(goal: BoxInequality, box: Box) -> int:
    """Return the variable with most weight in the model's nonlinear terms, or else the widest one."""
    widths = [float(high - low) for low, high in box]
    relative_widths = [
        w and w / float(high - low) for w, (low, high) in zip(widths, goal.root_box, strict=True)
    ]
    if not any(relative_widths):
        raise KernelError("the claim is tight")
    weights = [0.0] * len(box)
    for part in (goal.model or [])[2:]:
        for key, c in part.items():
            for i, power in decode_monomial(key):
                weights[i] += power * abs(float(c))
    uncertainty = float(goal.model[0][0].rad()) if goal.model and not goal.hypotheses else math.inf
    if math.isfinite(uncertainty) and uncertainty + sum(weights) > 0:
        scores = [
            weight + uncertainty * relative_width / max(relative_widths)
            for weight, relative_width in zip(weights, relative_widths, strict=True)
        ]
    else:
        scores = relative_widths
    i = max(range(len(box)), key=scores.__getitem__)
    if not relative_widths[i] > MIN_RELATIVE_WIDTH:
        raise KernelError("the claim is tight")
    return i
