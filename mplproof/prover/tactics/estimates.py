"""Tactics that replace a function by a library bound on it."""

from collections.abc import Iterator

from mplproof.kernel.algebra.cells import ObligationCollector, SignGoal
from mplproof.kernel.algebra.normalizer import Normalizer
from mplproof.kernel.algebra.rational_functions import (
    ZERO,
    Atom,
    RationalFunction,
    make_generator,
    multiply_all,
)
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typecheck import get_comparator
from mplproof.prover import library
from mplproof.prover.probe import get_sampled_sign, get_sign_pattern
from mplproof.prover.search_tree import Tactic, make_tactic
from mplproof.prover.tactics.calculus import estimate_cost
from mplproof.prover.tactics.shapes import make_monomial_logarithm
from mplproof.prover.work import WORK

type Target = tuple[
    str, RationalFunction, RationalFunction
]  # a function's name, its argument, and its coefficient in the goal


def generate_tactics(goal: SignGoal) -> Iterator[Tactic]:
    if len(goal.function.numerator_poly) > 150 or not goal.function.denominator_poly.is_one():
        return
    yield from _generate_extreme_splits(goal)
    for function, argument, coefficient in list(_generate_targets(goal))[:14]:
        if sign := get_sampled_sign(goal.cell, coefficient):
            for bounds in library.generate_bound_families(function, lower=sign > 0):
                results = next(
                    (
                        tactics
                        for bound in bounds
                        if (tactics := _apply_bound(goal, bound, argument, coefficient * sign))
                    ),
                    None,
                )
                yield from results or ()


def _generate_extreme_splits(goal: SignGoal) -> Iterator[Tactic]:
    """Split A + B*s, where s is a sine or a cosine, as (A + B)*(1 + s)/2 + (A - B)*(1 - s)/2."""
    for i, (atom, _) in enumerate(goal.function.ring.generators):
        if (
            atom.kind in ("sin", "cos")
            and atom.free_variables
            and goal.function.numerator_poly.degrees()[i] == 1
        ):
            parts = goal.function.collect_terms([i])
            a, b = parts.get((0,), ZERO), parts[(1,)]
            if get_sign_pattern(goal.cell, a + b) == get_sign_pattern(goal.cell, a - b) == "+":
                cost, part = estimate_cost(goal, a + b, a - b), (a + b) * (make_generator(atom) + 1) / 2
                if goal.strict:  # at least one part is positive, but neither everywhere
                    yield make_tactic(2 * cost, "add", build_expression(a / 1024), True)
                else:
                    yield make_tactic(cost, "add", build_expression(part), False)


def _generate_targets(goal: SignGoal) -> Iterator[Target]:
    """Yield the functions in which the goal is linear, and products of its logarithms and exponentials."""
    f, ring = goal.function, goal.function.ring
    logs: list[tuple[RationalFunction, RationalFunction]] = []
    for i, (atom, _) in enumerate(ring.generators):
        if (
            atom.free_variables
            and atom.kind not in ("var", "exp", "root")
            and f.numerator_poly.degrees()[i] == 1
        ):
            coefficient = f.collect_terms([i])[(1,)]
            yield atom.kind + (str(atom.order) if atom.kind == "lgamma" else ""), atom.arg, coefficient
            if (
                atom.kind == "lgamma"
            ):  # Stirling's series is sharper further out, and the recurrence leads back
                yield from ((f"lgamma{atom.order}", atom.arg + k, coefficient) for k in (1, 4))
            logs += [(atom.arg, coefficient)] if atom.kind == "ln" else []
        if atom.kind == "sin" and (cosine := (Atom("cos", atom.arg), 1)) in ring.generators:
            coefficients = f.collect_terms([i, ring.generators.index(cosine)])
            yield from [("sin*cos", atom.arg, coefficients[1, 1])] if (1, 1) in coefficients else ()
    for i, (p, c) in enumerate(logs):
        ratios = [(q, (d / c).rational) for q, d in logs[i:]]
        integer_ratios = [(q, int(n.p)) for q, n in ratios if n is not None and n.q == 1 and abs(n) <= 4]
        if len(integer_ratios) > 1:
            yield "ln", multiply_all(q**n for q, n in integer_ratios), c
        yield from (("ln", p / q, c) for q, n in integer_ratios if n == -1 and len(integer_ratios) > 2)
    indices = [i for i, atom in enumerate(ring.atoms) if atom.kind == "exp" and atom.free_variables]
    for powers, c in f.collect_terms(indices).items():
        if any(powers):
            yield "exp", make_monomial_logarithm(ring, indices, powers), c


def _apply_bound(
    goal: SignGoal, bound: library.LibraryFact, argument: RationalFunction, weight: RationalFunction
) -> list[Tactic]:
    """Return tactics that subtract `weight` times `bound` at `argument`, if all subgoals hold at
    the samples.
    """
    lemma, collector = bound.goal, ObligationCollector(goal.cell, [])
    instance = Normalizer(collector, {bound.statement.variables[0][0]: argument}, frozenset())
    WORK.done += 5
    try:
        conditions = [instance.normalize_slack(link) for link in lemma.given]
        if any(get_sign_pattern(goal.cell, condition) != "+" for condition in conditions):
            return []
        remainder = goal.function - weight * instance.normalize_slack(lemma.claim)
    except KernelError:
        return []
    if get_sign_pattern(goal.cell, remainder) not in ("+", "0"):
        return []
    cost = 1.5 * estimate_cost(goal, remainder, weight, *conditions)
    choices = [True, False] if goal.strict and get_comparator(lemma.claim) in "<>" else [False]
    arguments = bound.name, bound.statement, (build_expression(argument),), build_expression(weight)
    return [make_tactic(cost, "bound", *arguments, choice)._replace(facts=[bound]) for choice in choices]
