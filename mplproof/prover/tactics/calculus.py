"""Tactics that differentiate: monotonicity, a single maximum, and cuts at turning points."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from mplproof.kernel.algebra.cells import Cell, SignGoal
from mplproof.kernel.algebra.functions import differentiate
from mplproof.kernel.algebra.rational_functions import (
    ONE,
    RationalFunction,
    factorize,
    make_generator,
    make_variable,
    multiply_all,
)
from mplproof.kernel.algebra.values import build_expression
from mplproof.prover.probe import (
    SignPattern,
    find_unknown_sign_factors,
    get_sampled_sign,
    get_sign_pattern,
    is_numerically_zero,
)
from mplproof.prover.search_tree import Call, Tactic, make_tactic
from mplproof.prover.tactics.anchors import find_closed_form_zeros
from mplproof.prover.tactics.shapes import (
    estimate_difficulty,
    find_dependent_generators,
    group_terms,
    has_function,
)
from mplproof.prover.tactics.zeros import find_cut, find_cut_at, guess_cut
from mplproof.prover.work import WORK

MAX_DIVISORS = 6
MAX_TERMS = 400


class Derivative(NamedTuple):
    """`value` is the derivative in `x` of the goal's function over `divisor`."""

    x: str
    divisor: RationalFunction
    value: RationalFunction
    sign_pattern: SignPattern


class LastVariable(NamedTuple):
    """Tactic context: order the variables so that `name` is last."""

    name: str


def estimate_cost(goal: SignGoal, *remaining: RationalFunction) -> float:
    """Return the cost of a tactic that reduces `goal` to the signs of the `remaining` functions."""
    difficulties = [
        estimate_difficulty(p)
        for f in remaining
        for p in find_unknown_sign_factors(goal.cell, f, strict=False)
    ]
    if not difficulties:
        return 1
    change = (
        max(difficulties) + 0.2 * (sum(difficulties) - max(difficulties)) - estimate_difficulty(goal.function)
    )
    return 1 + math.pow(2.5, min(change + 0.6, 8))


def list_divisors(p: RationalFunction, x: str) -> list[RationalFunction]:
    """Return divisors of `p` that make one part constant in `x`, or free its logarithm of a factor."""
    results = []
    parts = group_terms(p, x)
    for monomial, coefficient in sorted(parts.items(), key=lambda part: -estimate_difficulty(part[0])):
        powers = [
            (q, n)
            for q, n in factorize(monomial)[1]
            if q.generator and q.generator[0].kind in ("exp", "root")
        ]
        scale = multiply_all(q**n for q, n in powers)
        results.append(
            scale * multiply_all(q**n for q, n in factorize(coefficient)[1] if x in q.free_variables)
        )
        results += [scale] if has_function(scale, "exp") else []
    results.append(ONE)
    if has_function(p, "sin", "cos", "ln", "atan", "erfc"):
        for monomial in parts:
            results += [
                q**n
                for q, n in factorize(monomial)[1]
                if has_function(q, "sin", "cos") or (len(parts) > 2 and n > 0)
            ]
    for i in find_dependent_generators(p, x) if len(parts) == 1 else ():
        results.append(make_generator(*p.ring.generators[i]) ** int(p.numerator_poly.degrees()[i]))
    leading = [ONE] if len(parts) == 1 else []
    return list(dict.fromkeys(leading + results[: MAX_DIVISORS - 1] + [ONE] + results))[: MAX_DIVISORS + 2]


def is_absent_from_bounds(cell: Cell, x: str) -> bool:
    return not any(x in bound.free_variables for fibre in cell.fibres for bound in fibre.bounds)


def generate_derivatives(cell: Cell, f: RationalFunction, x: str) -> Iterator[Derivative | RationalFunction]:
    """Yield the derivative in `x` of `f` over each divisor, or the divisor itself if it changes sign."""
    for g in list_divisors(f, x):
        if x not in (f / g).free_variables:
            continue
        sign = 1 if g == ONE else get_sampled_sign(cell, g)
        if not sign:
            yield g
            continue
        WORK.done += 2 + len(f.numerator_poly) * (len(g.numerator_poly) + len(f.ring.atoms)) / 25
        value = differentiate(f / (g * sign), x)
        if len(value.numerator_poly) <= MAX_TERMS:
            yield Derivative(x, g * sign, value, get_sign_pattern(cell, value))


def reorder_if_needed(goal: SignGoal, x: str, cost: float, *tactics: Tactic) -> list[Tactic]:
    """Return `tactics`, or, if a bound depends on `x`, one that restates `goal` with `x` last."""
    if is_absent_from_bounds(goal.cell, x):
        return list(tactics)
    return [Tactic(cost * 2.5, [("restate", ())], LastVariable(x))]


def generate_eliminations(goal: SignGoal) -> Iterator[Tactic]:
    """Restate `goal` with a variable last if it occurs only in bounds, which then drops it."""
    for x in goal.cell.names:
        if x not in goal.function.free_variables:
            yield Tactic(2, [("restate", ())], LastVariable(x))


def list_monotone_tactics(goal: SignGoal, derivative: Derivative) -> list[Tactic]:
    cost = estimate_cost(goal, derivative.value)
    choices = [False]
    if goal.strict and derivative.sign_pattern != "0":
        choices = (
            [False, True] if find_unknown_sign_factors(goal.cell, derivative.value, strict=True) else [True]
        )
    directions = (True, False) if derivative.sign_pattern == "0" else (derivative.sign_pattern == "+",)
    tactics = [
        make_tactic(
            cost * (1 + i / 8),
            "monotone",
            derivative.x,
            build_expression(derivative.divisor),
            rising,
            strictly,
        )
        for rising in directions
        for i, strictly in enumerate(choices)
    ]
    return reorder_if_needed(goal, derivative.x, cost, *tactics)


def list_turning_point_cuts(goal: SignGoal, derivative: Derivative) -> list[Tactic]:
    """Return cuts where `derivative` changes sign, found symbolically."""
    cell, x = goal.cell, derivative.x
    parts = find_unknown_sign_factors(cell, derivative.value, strict=False)
    sign_changing = [p for p in parts if get_sign_pattern(cell, p) == "mixed"]
    cost = 1.5 * estimate_cost(goal, *[p for p in parts if p not in sign_changing]) + 0.3 * len(sign_changing)
    tactics = []
    for p in sign_changing[:1]:
        leading: list[Call] = []
        if x in p.free_variables and max(p.free_variables, key=cell.names.index) != x:
            if is_absent_from_bounds(cell, x):
                cell, leading = cell.move_variable_last(x), [("last", (x,))]
            else:
                tactics += reorder_if_needed(goal, x, cost * (1 + estimate_difficulty(p) / 2))
        if cut := find_cut(cell, p, strict=False):
            cost_factor = (
                1
                + estimate_difficulty(p) / 4
                + estimate_difficulty(cut[1].numerator) / 4
                + (x in p.free_variables and cut[0] != x)
            )
            tactics.append(
                Tactic(
                    cost * cost_factor,
                    [*leading, ("split", (cut[0], build_expression(cut[1])))],
                    is_equivalence=True,
                )
            )
    return tactics


def list_numeric_turning_point_cuts(goal: SignGoal, derivative: Derivative) -> list[Tactic]:
    """Return a cut where `derivative` changes sign, found numerically."""
    x = derivative.x
    if not is_absent_from_bounds(goal.cell, x):
        return []
    cell = goal.cell.move_variable_last(x)
    leading: list[Call] = [] if cell == goal.cell else [("last", (x,))]
    cuts = [
        cut
        for point in find_closed_form_zeros(cell, derivative.value.numerator)
        if (cut := find_cut_at(cell, x, point))
    ]
    return [
        Tactic(2.5, [*leading, ("split", (name, build_expression(point)))], is_equivalence=True)
        for name, point in cuts[len(cuts) // 2 :][:1]
    ]


def generate_diagonal_cuts(goal: SignGoal) -> Iterator[Tactic]:
    """Cut where the last variable equals another, if the function is 0 there."""
    x = goal.cell.names[-1]
    for y in map(make_variable, goal.cell.names[:-1] if not goal.strict else ()):
        if is_numerically_zero(goal.cell, goal.function, x, y) and (cut := find_cut_at(goal.cell, x, y)):
            yield make_tactic(1.2, "split", cut[0], build_expression(cut[1]))


def generate_equality_cuts(goal: SignGoal) -> Iterator[Tactic]:
    """Cut where the goal's function is numerically 0."""
    x = goal.cell.names[-1]
    if not goal.strict and (cut := guess_cut(goal.cell, goal.function, x)):
        yield make_tactic(3, "split", cut[0], build_expression(cut[1]))


def list_unimodal_tactics(goal: SignGoal, derivative: Derivative) -> list[Tactic]:
    """Return `hump` tactics if `derivative` changes sign, but decreases when divided by a positive
    function.
    """
    cell, x = goal.cell, derivative.x
    sign_changing = [
        p
        for p in find_unknown_sign_factors(cell, derivative.value, strict=False)
        if get_sign_pattern(cell, p) == "mixed"
    ]
    if len(sign_changing) != 1 or x not in sign_changing[0].free_variables:
        return []
    remainder = derivative.value / sign_changing[0]
    sign = get_sampled_sign(cell, remainder)
    tactics = []
    for second in generate_derivatives(cell, sign_changing[0] * sign, x) if sign else ():
        if isinstance(second, Derivative) and second.sign_pattern == "-":
            cost = 2 * estimate_cost(goal, second.value)
            arguments = (
                x,
                build_expression(derivative.divisor),
                build_expression(remainder * sign * second.divisor),
            )
            choices = (True, False) if goal.strict else (False,)
            tactics += reorder_if_needed(
                goal, x, cost, *[make_tactic(cost, "hump", *arguments, choice) for choice in choices]
            )
    return tactics


def generate_shift_tactics(goal: SignGoal) -> Iterator[Tactic]:
    """Compare the function at x and at x + 1, which cancels gamma functions."""
    for x, _, high in reversed(goal.cell.fibres):
        arguments = [a.arg for a in goal.function.ring.atoms if a.kind == "lgamma" and x in a.free_variables]
        rates = [differentiate(argument, x).rational for argument in arguments]
        if arguments and high is None and all(rate is not None and rate > 0 for rate in rates):
            step = max(int(rate.q) for rate in rates if rate is not None)
            for monomial, coefficient in group_terms(goal.function, x).items():
                if has_function(monomial, "lgamma") and (sign := get_sampled_sign(goal.cell, coefficient)):
                    yield from reorder_if_needed(
                        goal, x, 1.5, make_tactic(1.5, "shift", x, build_expression(coefficient * sign), step)
                    )
