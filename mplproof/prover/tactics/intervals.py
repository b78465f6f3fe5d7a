"""Univariate tactics: cut off each end, where the function may reach 0, and leave the middle to `boxes`."""

from collections.abc import Iterator
from fractions import Fraction
from math import isfinite

from mplproof.kernel.algebra import functions as fn
from mplproof.kernel.algebra.cells import ObligationCollector, SignGoal
from mplproof.kernel.algebra.rational_functions import ONE, RationalFunction, make_constant
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.errors import KernelError
from mplproof.prover.probe import (
    compute_sample_signs,
    find_unknown_sign_factors,
    get_samples,
    get_sign_pattern,
)
from mplproof.prover.search_tree import Call, Tactic, make_tactic
from mplproof.prover.tactics.calculus import Derivative, estimate_cost
from mplproof.prover.tactics.zeros import find_cut_at
from mplproof.prover.work import WORK

MAX_ORDER = 14


def generate_tactics(goal: SignGoal, mixed: list[Derivative]) -> Iterator[Tactic]:
    ((x, low, high),) = goal.cell.fibres
    for end, low_end in (low, True), (high, False):
        yield from _generate_taylor_tactics(goal, x, end, low_end) if end is not None else ()
    for derivative in sorted(mixed, key=lambda derivative: estimate_cost(goal, derivative.value))[:2]:
        for low_end in True, False:
            yield from _cut_before_sign_change(
                goal, x, derivative.value, low_end, 3.5 + estimate_cost(goal, derivative.value)
            )
    if low is None or high is None:
        start = low if high is None else high
        for rank, distance in enumerate((1, 4, 32) if start is not None else (0,)):
            position = (
                make_constant(distance)
                if start is None
                else start + (distance if high is None else -distance)
            )
            yield make_tactic(7 + 2 * rank, "split", x, build_expression(position))


def _generate_taylor_tactics(
    goal: SignGoal, x: str, end: RationalFunction, low_end: bool
) -> Iterator[Tactic]:
    """At a zero of order k at `end`, differentiate k times, on an interval where that gives one sign."""
    f, collector = goal.function, ObligationCollector(goal.cell.remove_variable(x), [])
    calls: list[Call] = []
    try:
        while (
            len(calls) < MAX_ORDER
            and len(f.numerator_poly) < 300
            and fn.substitute(f, x, end, collector).is_zero
        ):
            if (
                calls
                and not find_unknown_sign_factors(goal.cell, f, goal.strict)
                and get_sign_pattern(goal.cell, f) == "+"
            ):
                break
            f = fn.differentiate(f, x) * (1 if low_end else -1)
            WORK.done += 10 + len(f.numerator_poly) * (2 + len(f.ring.atoms)) / 4
            calls.append(("monotone", (x, build_expression(ONE), low_end, goal.strict)))
    except KernelError:
        return
    if calls and get_sign_pattern(goal.cell, f) == "+" and len(goal.cell.get_fibre(x).bounds) == 2:
        yield Tactic(3.5, calls)
    elif calls:
        yield from _cut_before_sign_change(goal, x, f, low_end, 4)


def _cut_before_sign_change(
    goal: SignGoal, x: str, derivative: RationalFunction, low_end: bool, cost: float
) -> Iterator[Tactic]:
    """Cut at a simple number just before the sign change of `derivative` that is nearest to one end."""
    positions = map(float, get_samples(goal.cell).columns[x])
    signed_samples = [
        pair
        for pair in zip(positions, compute_sample_signs(goal.cell, derivative), strict=True)
        if pair[1] and isfinite(pair[0])
    ]
    signed_samples.sort(reverse=not low_end)
    change = next((i for i, (_, sign) in enumerate(signed_samples) if sign != signed_samples[0][1]), 0)
    if change > 1:
        position = _find_dyadic_between(signed_samples[max(change - 3, 0)][0], signed_samples[change - 1][0])
        if cut := find_cut_at(goal.cell, x, position):
            yield make_tactic(cost, "split", x, build_expression(cut[1]))


def _find_dyadic_between(a: float, b: float) -> RationalFunction:
    low, high = sorted((Fraction(a), Fraction(b)))
    scale = Fraction(2) ** 60
    while (low // scale + 1) * scale > high > low:
        scale /= 2
    simple = (low // scale + 1) * scale if high > low else low
    return make_constant(simple.numerator) / simple.denominator
