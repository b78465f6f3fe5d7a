"""Selects the tactics for a sign goal, cheapest first."""

from collections.abc import Callable, Iterator
from functools import partial

from mplproof.kernel.algebra.cells import SignGoal
from mplproof.kernel.algebra.rational_functions import factorize
from mplproof.kernel.algebra.values import build_expression
from mplproof.prover.probe import find_unknown_sign_factors, get_sign_pattern
from mplproof.prover.search_tree import FalseGoalError, Tactic, make_tactic
from mplproof.prover.stages import Stage, merge_stages
from mplproof.prover.tactics import calculus, estimates, intervals, rewrites, solvers
from mplproof.prover.tactics.calculus import Derivative
from mplproof.prover.tactics.zeros import find_cut


def generate_tactics(goal: SignGoal, use_library: bool) -> Iterator[Tactic]:
    cell, f, strict = goal
    sign_pattern = get_sign_pattern(cell, f)
    if sign_pattern in ("-", "mixed") or (strict and sign_pattern == "0"):
        raise FalseGoalError
    yield Tactic(0.5)
    if (
        not f.denominator_poly.is_one()
        or [n for _, n in factorize(f)[1]] != [1]
        or not find_unknown_sign_factors(cell, f, strict)
    ):
        parts = find_unknown_sign_factors(cell, f, strict)
        sign_changing = [p for p in parts if get_sign_pattern(cell, p) == "mixed"]
        if not sign_changing and sign_pattern != "0":
            yield make_tactic(1, "factor")
            return
        if cut := next((cut for p in sign_changing if (cut := find_cut(cell, p, strict))), None):
            yield make_tactic(1, "split", cut[0], build_expression(cut[1]))
            return
    yield from merge_stages(_list_stages(goal, use_library))


def _list_stages(goal: SignGoal, use_library: bool) -> list[Stage]:
    mixed: list[Derivative] = []
    sign_changing_divisors = []
    stages: list[Stage] = [
        (1, lambda: rewrites.generate_tactics(goal)),
        (1.2, lambda: calculus.generate_shift_tactics(goal)),
    ]

    def differentiate(x: str) -> Iterator[Tactic]:
        for derivative in calculus.generate_derivatives(goal.cell, goal.function.numerator, x):
            if not isinstance(derivative, Derivative):
                sign_changing_divisors.append(derivative)
            elif derivative.sign_pattern == "mixed":
                mixed.append(derivative)
            else:
                yield from calculus.list_monotone_tactics(
                    goal, derivative._replace(divisor=derivative.divisor / goal.function.denominator)
                )

    def apply_to_mixed(
        list_tactics: Callable[[SignGoal, Derivative], list[Tactic]], max_count: int
    ) -> Iterator[Tactic]:
        for derivative in sorted(
            mixed, key=lambda derivative: calculus.estimate_cost(goal, derivative.value)
        )[:max_count]:
            yield from list_tactics(
                goal, derivative._replace(divisor=derivative.divisor / goal.function.denominator)
            )

    def cut_divisors() -> Iterator[Tactic]:
        for g in sign_changing_divisors:
            if cut := find_cut(goal.cell, g):
                yield make_tactic(3, "split", cut[0], build_expression(cut[1]))

    names = sorted(
        goal.function.free_variables,
        key=lambda x: (not calculus.is_absent_from_bounds(goal.cell, x), -goal.cell.names.index(x)),
    )
    for x in names:
        stages.append((1.2 if calculus.is_absent_from_bounds(goal.cell, x) else 2, partial(differentiate, x)))
    return [
        *stages,
        (2, lambda: apply_to_mixed(calculus.list_turning_point_cuts, 5)),
        (1.2, lambda: calculus.generate_diagonal_cuts(goal) if len(goal.function.free_variables) > 1 else ()),
        (2, lambda: calculus.generate_eliminations(goal)),
        (2.5, cut_divisors),
        (3, lambda: apply_to_mixed(calculus.list_unimodal_tactics, 3)),
        (3, lambda: estimates.generate_tactics(goal) if use_library else ()),
        (3, lambda: calculus.generate_equality_cuts(goal) if goal.function.free_variables else ()),
        (3.5, lambda: solvers.generate_bounded_cell_tactics(goal)),
        (3.5, lambda: intervals.generate_tactics(goal, mixed) if len(goal.cell.fibres) == 1 else ()),
        (4, lambda: apply_to_mixed(calculus.list_numeric_turning_point_cuts, 3)),
        (12, lambda: solvers.generate_smt_tactics(goal)),
    ]
