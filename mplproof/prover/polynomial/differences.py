"""Difference substitution: order the variables, and expand in the differences of neighbouring ones.

If every coefficient is then nonnegative, the polynomial is a sum of products of hypotheses. This proves
Schur's and Muirhead's inequalities, and most symmetric or cyclic ones, with no numerical solver.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from flint import fmpq_mat

from mplproof.core.evidence import Step
from mplproof.core.expressions import make_relation
from mplproof.kernel.algebra.rational_functions import Poly
from mplproof.kernel.goals import RelationGoal
from mplproof.prover.polynomial.problem import Problem, Square, make_number
from mplproof.prover.search_tree import Tactic
from mplproof.prover.work import WORK

MAX_VARIABLE_COUNT = 4  # n variables have n! orders


class ProvedGoal(NamedTuple):
    goal: RelationGoal
    proof: Step


class Coordinate(NamedTuple):
    """A linear `form` that a hypothesis makes nonnegative, or positive if `is_strict`."""

    form: Poly
    hypothesis_index: int
    is_strict: bool


def _generate_coordinate_systems(problem: Problem) -> Iterator[tuple[dict[int, Coordinate], Poly]]:
    """Yield independent linear hypotheses, one for each variable, and `problem.target` expanded in them."""
    context, variables = problem.context, problem.variable_indices
    generators = context.gens()
    linear = [
        Coordinate(form, index, problem.is_strict_hypothesis(index))
        for index, form in problem.inequalities.items()
        if form.total_degree() == 1
    ]
    linear.sort(key=lambda coordinate: -len(coordinate.form))  # triangle inequalities before signs
    for start in dict.fromkeys([0, len(linear) - len(variables)] if len(linear) >= len(variables) else []):
        chosen = linear[start : start + len(variables)]
        matrix = fmpq_mat(
            [[each.form.derivative(v).leading_coefficient() for v in variables] for each in chosen]
        )
        if not matrix.det():
            continue
        inverse, origin = matrix.inv(), (0,) * context.nvars()
        shifted = [generators[v] - each.form[origin] for v, each in zip(variables, chosen, strict=True)]
        values: list[Poly] = list(generators)
        for row, variable in enumerate(variables):
            values[variable] = sum(term * inverse[row, column] for column, term in enumerate(shifted))
        yield dict(zip(variables, chosen, strict=True)), problem.target.compose(*values)


class _OrderSplitter:
    """Builds a proof of `problem.target >= 0` by cases on the order of the coordinates."""

    def __init__(self, problem: Problem, coordinates: dict[int, Coordinate], polynomial: Poly) -> None:
        self.problem, self.coordinates, self.polynomial = problem, coordinates, polynomial

    def prove(self, comparisons: dict[tuple[int, int], Coordinate]) -> Step | None:
        """Return a proof under `comparisons`, which maps (smaller, larger) variables to their difference."""
        if (step := self._prove_by_coefficients(comparisons)) is not None:
            return step
        known = set(comparisons)
        for _ in self.coordinates:
            known |= {(a, d) for a, b in known for c, d in known if b == c}
        undecided = [pair for pair in combinations(self.coordinates, 2) if not {pair, pair[::-1]} & known]
        if not undecided:
            return None
        first, second = undecided[0]
        index = len(self.problem.goal.given) + len(comparisons)
        forms = self.coordinates[first].form, self.coordinates[second].form
        lower = self.prove(comparisons | {(first, second): Coordinate(forms[1] - forms[0], index, False)})
        upper = lower and self.prove(
            comparisons | {(second, first): Coordinate(forms[0] - forms[1], index, True)}
        )
        if lower is None or upper is None:
            return None
        left, right = map(self.problem.build_expression, forms)
        return Step("cases", (make_relation(left, "<=", right),), (lower, upper))

    def _prove_by_coefficients(self, comparisons: dict[tuple[int, int], Coordinate]) -> Step | None:
        """Write each variable as a smaller one plus their difference, and look for a negative coefficient."""
        generators = self.problem.context.gens()
        polynomial, coordinates = self.polynomial, dict(self.coordinates)
        predecessors: dict[int, int] = {}
        for smaller, larger in comparisons:
            if larger not in predecessors or self._is_below(predecessors[larger], smaller, comparisons):
                predecessors[larger] = smaller
        values: list[Poly] = list(generators)
        for variable, predecessor in predecessors.items():
            coordinates[variable] = comparisons[predecessor, variable]
            ancestor: int | None = predecessor
            while ancestor is not None:
                values[variable] = values[variable] + generators[ancestor]
                ancestor = predecessors.get(ancestor)
        polynomial = polynomial.compose(*values)
        WORK.done += 2 + len(polynomial) / 5
        if any(coefficient < 0 for coefficient in polynomial.coeffs()):
            return None
        terms = [
            [coordinates[variable] for variable in coordinates for _ in range(int(exponents[variable]))]
            for exponents in polynomial.monoms()
        ]
        if self.problem.is_strict and not any(all(factor.is_strict for factor in term) for term in terms):
            return None
        weights = tuple(map(make_number, polynomial.coeffs()))
        products = tuple(tuple(factor.hypothesis_index for factor in term) for term in terms)
        bases = (self.problem.build_expression(self.problem.one),) * len(terms)
        return Step("sum_of_squares", ((), weights, products, bases, (), ()))

    def _is_below(self, low: int, high: int, comparisons: dict[tuple[int, int], Coordinate]) -> bool:
        successors = [larger for smaller, larger in comparisons if smaller == low]
        return high in successors or any(self._is_below(each, high, comparisons) for each in successors)


def find_difference_proof(problem: Problem, cost: float) -> Tactic | None:
    """Return a tactic that proves `problem.target >= 0` by cases, and then derives the claim from that."""
    if not 0 < len(problem.variable_indices) <= MAX_VARIABLE_COUNT or problem.target.is_zero():
        return None
    for coordinates, polynomial in _generate_coordinate_systems(problem):
        if (proof := _OrderSplitter(problem, coordinates, polynomial).prove({})) is not None:
            goal = problem.goal
            lemma = make_relation(
                problem.build_expression(problem.target), ">" if problem.is_strict else ">=", 0
            )
            problem.inequalities[len(goal.given)] = problem.target
            conclusion = problem.make_call(
                [Square(problem.one.leading_coefficient(), (len(goal.given),), problem.one)]
            )
            return Tactic(
                cost, [("have", (lemma,)), conclusion], facts=[ProvedGoal(goal.with_claim(lemma), proof)]
            )
    return None
