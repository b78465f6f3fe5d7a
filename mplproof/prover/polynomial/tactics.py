"""Tactics that close a rational inequality with the rule `sum_of_squares`."""

from collections.abc import Iterator

from mplproof.kernel.algebra.rational_functions import Poly
from mplproof.kernel.goals import RelationGoal
from mplproof.kernel.typecheck import get_comparator
from mplproof.prover.polynomial.differences import find_difference_proof
from mplproof.prover.polynomial.gram_blocks import make_blocks
from mplproof.prover.polynomial.problem import Problem, Square, is_homogeneous
from mplproof.prover.search_tree import Tactic
lazy from mplproof.prover.polynomial.semidefinite import find_squares

CERTIFICATE_COST = 0.05  # only side conditions remain


def generate_difference_tactics(goal: RelationGoal) -> Iterator[Tactic]:
    """Yield a proof that needs no numerical solver: from the equations alone, or by differences."""
    problem = Problem(goal)
    if not problem.is_strict and problem.divide_by_equations(problem.target)[1].is_zero():
        yield Tactic(CERTIFICATE_COST, [problem.make_call([])])
    elif get_comparator(goal.claim) != "=":
        problem.homogenize()
        if tactic := find_difference_proof(problem, CERTIFICATE_COST):
            yield tactic


def generate_semidefinite_tactics(goal: RelationGoal, level: int) -> Iterator[Tactic]:
    """Yield a proof by semidefinite programming, with a certificate of a degree that rises with `level`."""
    if get_comparator(goal.claim) == "=":
        return
    problem = Problem(goal)
    if problem.homogenize():
        if (squares := _find_homogeneous_squares(problem, level)) is not None:
            yield Tactic(CERTIFICATE_COST, [problem.make_call(squares)])
            return
        problem = Problem(goal)
        hypotheses = (problem.inequalities | problem.equations).values()
        if all(map(is_homogeneous, (problem.target, *hypotheses))):
            return
    degree = max(int(each.total_degree()) for each in (problem.target, *problem.equations.values()))
    if not problem.inequalities:
        degree += degree % 2 + level
    if (squares := _solve_problem(problem, degree + level, is_form=False)) is not None:
        yield Tactic(CERTIFICATE_COST, [problem.make_call(squares)])


def _find_homogeneous_squares(problem: Problem, level: int) -> list[Square] | None:
    """Multiply `problem` by `level` positive forms, and solve it from its homogeneous hypotheses."""
    for _ in range(level):
        problem.multiply_by(_make_positive_form(problem))
    return _solve_problem(problem.keep_homogeneous_hypotheses(), int(problem.target.total_degree()), True)


def _make_positive_form(problem: Problem) -> Poly:
    """Return the sum of the variables if all are nonnegative, and otherwise the sum of their squares."""
    exponent = 1 if problem.find_sign_hypotheses().keys() >= set(problem.variable_indices) else 2
    return sum(problem.context.gen(index) ** exponent for index in problem.variable_indices)


def _solve_problem(problem: Problem, degree: int, is_form: bool) -> list[Square] | None:
    if problem.divide_by_equations(problem.target)[1].is_zero():
        return None
    blocks = make_blocks(problem, degree, is_form)
    squares = find_squares(problem, blocks) if blocks else None
    return squares and [_expose_monomial(problem, square) for square in squares]


def _expose_monomial(problem: Problem, square: Square) -> Square:
    """Write the square of a monomial as a product of sign hypotheses, which may show that it is positive."""
    if len(square.base) != 1:
        return square
    ((exponents, coefficient),) = (square.base**2).terms()
    term = problem.make_monomial_square(square.weight * coefficient, exponents)
    return term._replace(product=square.product + term.product) if term else square
