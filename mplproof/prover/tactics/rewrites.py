"""Tactics that compare two sides under a monotone function, or split off a positive part."""

from collections.abc import Iterator

from mplproof.kernel.algebra import functions as fn
from mplproof.kernel.algebra.cells import ObligationCollector, SignGoal
from mplproof.kernel.algebra.rational_functions import ZERO, RationalFunction, sum_all
from mplproof.kernel.algebra.values import build_expression
from mplproof.prover.probe import get_sign_pattern
from mplproof.prover.search_tree import Tactic, make_tactic
from mplproof.prover.tactics.calculus import estimate_cost
from mplproof.prover.tactics.shapes import group_terms, has_function, make_monomial
from mplproof.prover.tactics.zeros import find_cut
from mplproof.prover.work import WORK

TRANSCENDENTAL = ("ln", "erfc", "atan", "sin", "cos", "lgamma")


def generate_tactics(goal: SignGoal) -> Iterator[Tactic]:
    if not goal.function.denominator_poly.is_one():
        return
    yield from _generate_logarithm_tactics(goal)
    yield from _generate_squarings(goal)
    yield from _generate_exponentiations(goal)
    yield from _generate_sine_eliminations(goal)


def _split_by_monomial(goal: SignGoal, indices: list[int]) -> list[RationalFunction]:
    """Return the goal's function as summands, one for each monomial in the generators at `indices`."""
    WORK.done += 1 + len(goal.function.numerator_poly) / 4
    return [
        c * make_monomial(goal.function.ring, indices, powers)
        for powers, c in goal.function.collect_terms(indices).items()
    ]


def _generate_left_sides(
    goal: SignGoal, parts: list[RationalFunction]
) -> Iterator[RationalFunction | Tactic]:
    """Yield each a for which the sum of `parts` is a - b with both positive, or a cut that may give one."""
    cell, f = goal.cell, goal.function
    patterns = {part: get_sign_pattern(cell, part) for part in parts}
    lefts = [
        sum_all(part for part in parts if patterns[part] == "+"),
        f - sum_all(part for part in parts if patterns[part] == "-"),
    ]
    if len(parts) <= 4:
        lefts += [part if patterns[part] == "+" else f - part for part in parts if patterns[part] != "mixed"]
    for left in dict.fromkeys(lefts):
        if get_sign_pattern(cell, left) == "+" and get_sign_pattern(cell, left - f) == "+":
            yield left
    for part in parts if len(parts) == 2 else ():
        if patterns[part] == "mixed" and (cut := find_cut(cell, part)):
            yield make_tactic(2.5, "split", cut[0], build_expression(cut[1]))
    if len(parts) > 1 and set(patterns.values()) == {"+"}:
        yield make_tactic(1.3, "add", build_expression(parts[0]), goal.strict)


def _generate_squarings(goal: SignGoal) -> Iterator[Tactic]:
    generators = goal.function.ring.generators
    roots = [
        i
        for i, (atom, q) in enumerate(generators)
        if atom.kind in ("root", "var") and q % 2 == 0 and atom.free_variables
    ]
    if not roots or len(goal.function.numerator_poly) > 120:
        return
    index_groups = [[i] for i in roots[:3]] + ([roots] if len(roots) > 1 else [])
    for indices in index_groups:
        parts: dict[tuple[int, ...], RationalFunction] = {}
        for powers, c in goal.function.collect_terms(indices).items():
            key = tuple(n % 2 for n in powers)
            parts[key] = parts.get(key, ZERO) + c * make_monomial(goal.function.ring, indices, powers)
        for left in _generate_left_sides(goal, list(parts.values())):
            if isinstance(left, Tactic):
                yield left
            elif (
                generators[indices[0]][0].kind == "root"
                or len(goal.function.numerator_poly) <= 4
                or len(roots) > 1
            ):
                WORK.done += 2 + len(goal.function.numerator_poly) ** 2 / 50
                cost = estimate_cost(goal, left * left - (left - goal.function) ** 2, left)
                yield make_tactic(max(1, cost * 0.7), "sides", build_expression(left), "square")


def _generate_logarithm_tactics(goal: SignGoal) -> Iterator[Tactic]:
    powers = [
        i
        for i, (a, q) in enumerate(goal.function.ring.generators)
        if a.kind == "exp" or (a.kind == "root" and q > 2)
    ]
    indices = [i for i in powers if goal.function.ring.atoms[i].free_variables]
    if not indices or len(goal.function.numerator_poly) > 60:
        return
    parts = _split_by_monomial(goal, indices)
    nested = any(
        goal.function.ring.atoms[i].arg.generator is None or goal.function.ring.atoms[i].height > 1
        for i in indices
    )
    simple = len(parts) == 2 and not any(
        has_function(c, *TRANSCENDENTAL) for c in goal.function.collect_terms(indices).values()
    )
    candidates = []
    for left in _generate_left_sides(goal, parts) if len(parts) <= 8 else ():
        if isinstance(left, Tactic):
            yield left
        elif nested or len(parts) == 2:
            collector = ObligationCollector(goal.cell, [])
            WORK.done += 6
            difference = fn.ln(left, collector) - fn.ln(left - goal.function, collector)
            candidates.append(
                (
                    estimate_cost(
                        goal, difference, *[obligation.function for obligation in collector.obligations]
                    ),
                    left,
                )
            )
    for rank, (cost, left) in enumerate(sorted(candidates, key=lambda pair: pair[0])):
        if not nested or rank:
            cost *= 3
        elif simple or len(parts) > 2:
            cost = min(cost, 1.1 if simple else 2)
        yield make_tactic(cost, "sides", build_expression(left), "ln")


def _generate_exponentiations(goal: SignGoal) -> Iterator[Tactic]:
    """Turn a sum of logarithms with small rational coefficients into a comparison of products."""
    parts = group_terms(goal.function)
    logs = {m: c for m, c in parts.items() if m.generator and m.generator[0].kind == "ln"}
    if not logs or has_function(goal.function, "lgamma") or len(parts) > len(logs) + 1:
        return
    if all(c.rational is not None and abs(c.rational) <= 12 for c in logs.values()):
        WORK.done += 6
        left = sum_all(m * c for m, c in logs.items() if c.numerator_poly.leading_coefficient() > 0)
        cost = estimate_cost(goal, fn.exp(left) - fn.exp(left - goal.function))
        yield make_tactic(cost if cost == 1 else 1.5 * cost, "sides", build_expression(left), "exp")


def _generate_sine_eliminations(goal: SignGoal) -> Iterator[Tactic]:
    """Reduce A + B*sin(u) >= 0 to A >= 0 and A^2 >= B^2*(1 - cos(u)^2)."""
    for i, atom in enumerate(goal.function.ring.atoms):
        if atom.kind == "sin" and atom.free_variables and len(goal.function.numerator_poly) < 20:
            left = goal.function.collect_terms([i]).get((0,), ZERO)
            remainder = left * left - (left - goal.function) ** 2
            if get_sign_pattern(goal.cell, left) == "+" and get_sign_pattern(goal.cell, remainder) in (
                "+",
                "0",
            ):
                yield make_tactic(
                    estimate_cost(goal, remainder, left), "sides", build_expression(left), "square"
                )
