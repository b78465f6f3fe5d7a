"""Tactics that pass a goal to interval arithmetic, to sums of squares or to Z3."""

from collections.abc import Hashable, Iterator
from functools import partial

from mplproof.core.expressions import Number
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import walk
from mplproof.kernel.algebra.cells import ObligationCollector, SignGoal
from mplproof.kernel.algebra.functions import substitute
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import Goal, RelationGoal, make_statement
from mplproof.prover.probe import get_samples
from mplproof.prover.search_tree import SIDE_CONDITION, Tactic, make_tactic
from mplproof.prover.stages import Stage
from mplproof.prover.work import WORK
lazy from mplproof import smt
lazy from mplproof.prover.polynomial import radicals
lazy from mplproof.prover.polynomial import tactics as polynomial_tactics
lazy from mplproof.prover.tactics import boxes

POLYNOMIAL = (
    Operator.RELATION,
    Operator.NUMBER,
    Operator.VARIABLE,
    Operator.ADD,
    Operator.NEG,
    Operator.MUL,
    Operator.DIV,
    Operator.POW,
)


def generate_box_tactics(statement: Statement, effort: float) -> Iterator[Tactic]:
    if step := boxes.find_box_proof(statement, effort, WORK.deadline):
        yield make_tactic(0, "boxes", *step.args)


def generate_bounded_cell_tactics(goal: SignGoal) -> Iterator[Tactic]:
    if (
        goal.cell.fibres
        and all(len(fibre.bounds) == 2 for fibre in goal.cell.fibres)
        and _is_bounded_away_from_zero(goal)
    ):
        yield from generate_box_tactics(make_statement(goal), 0.02)


def _is_bounded_away_from_zero(goal: SignGoal) -> bool:
    """Return whether the function appears to have no zero or singularity on the closure of the cell."""
    sizes = sorted(float(value) for value in get_samples(goal.cell).evaluate(goal.function))
    if not sizes[0] > 1e-12 * sizes[-1]:
        return False
    if len(goal.cell.fibres) > 1:
        return True
    (fibre,) = goal.cell.fibres
    collector = ObligationCollector(goal.cell.remove_variable(fibre.name), [])
    try:
        return not any(substitute(goal.function, fibre.name, end, collector).is_zero for end in fibre.bounds)
    except KernelError:
        return False


def generate_smt_tactics(goal: Goal) -> Iterator[Tactic]:
    """Yield the `smt` step if `goal` is polynomial and Z3 proves it."""
    statement = make_statement(goal)
    nodes = [*walk(chain) for chain in (statement.claim, *statement.given)]
    exponents = [node.args[1] for node in nodes if node.operator is Operator.POW]
    has_integer_exponents = all(
        isinstance(exponent, Number) and exponent.value.denominator == 1 for exponent in exponents
    )
    if statement.variables and has_integer_exponents and all(node.operator in POLYNOMIAL for node in nodes):
        WORK.done += 4000
        if smt.is_valid(statement, 0.3):
            yield make_tactic(0, "smt")


def list_polynomial_stages(goal: RelationGoal, context: Hashable, use_library: bool) -> list[Stage]:
    """Return the sum-of-squares stages for a claim made of arithmetic and roots, and otherwise none."""
    nodes = list(walk(goal.claim))
    variable_count = len(goal.claim.free_variables)
    if variable_count < 2 or not all(node.operator in (*POLYNOMIAL, Operator.SQRT) for node in nodes):
        return []
    exponents = [node.args[1] for node in nodes if node.operator is Operator.POW]
    if any(exponent.free_variables for exponent in exponents):
        return []
    scale = (1 if variable_count > 2 else 3) * (4 if context == SIDE_CONDITION else 1)
    has_roots = any(node.operator is Operator.SQRT for node in nodes) or any(
        exponent.operator is Operator.DIV for exponent in exponents
    )
    if has_roots:
        return [
            (4 * scale, lambda: radicals.generate_bound_tactics(goal, scale) if use_library else ()),
            (8 * scale, lambda: radicals.generate_variable_tactics(goal, scale) if use_library else ()),
        ]

    def solve_program(level: int) -> Iterator[Tactic]:
        return polynomial_tactics.generate_semidefinite_tactics(goal, level)

    return [
        (1.6 * scale, lambda: polynomial_tactics.generate_difference_tactics(goal)),
        *[(cost * scale, partial(solve_program, level)) for level, cost in enumerate((4, 10, 25))],
    ]
