"""The bases of the squares in a certificate, reduced to the face of the cone on which a solution must lie.

Where the target is 0, every term is 0. So at such a point the squares vanish in each block whose product
of hypotheses does not. Without this facial reduction no Gram matrix is definite, and rounding fails.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, combinations_with_replacement, product
from math import prod
from operator import ge
from typing import NamedTuple

from flint import fmpq, fmpq_mat

from mplproof.kernel.algebra.rational_functions import Poly
from mplproof.prover.polynomial.problem import Exponents, Problem
from mplproof.prover.work import WORK

MAX_BLOCK_COUNT, MAX_MONOMIAL_COUNT, MAX_GRID_SIZE = 40, 130, 1500
GRID_VALUES = tuple(
    fmpq(*ratio)
    for ratio in [(1, 1), (0, 1), (2, 1), (1, 2), (-1, 1), (3, 1), (1, 3), (3, 2), (4, 1), (1, 4), (2, 3)]
)


class Block(NamedTuple):
    """Squares of combinations of `basis`, times `factor`: the product of the hypotheses at `product`."""

    product: tuple[int, ...]
    factor: Poly
    basis: list[Poly]

    def restrict(self, constraints: Sequence[Sequence[fmpq]]) -> Block:
        """Return the block of those combinations whose coefficients are orthogonal to all `constraints`."""
        if not constraints or not self.basis:
            return self
        reduced, rank = fmpq_mat(constraints).rref()
        rows = reduced.tolist()[:rank]
        pivots = [next(column for column, entry in enumerate(row) if entry) for row in rows]
        basis = [
            element - sum(self.basis[pivot] * row[column] for pivot, row in zip(pivots, rows, strict=True))
            for column, element in enumerate(self.basis)
            if column not in pivots
        ]
        return self._replace(basis=basis)


def _generate_monomials(problem: Problem, degrees: Sequence[int]) -> Iterator[Exponents]:
    for degree in degrees:
        for variables in combinations_with_replacement(problem.variable_indices, degree):
            yield tuple(variables.count(index) for index in range(problem.context.nvars()))


def _add_exponents(*monomials: Exponents) -> Exponents:
    return tuple(map(sum, zip(*monomials, strict=True)))


def _prune_monomials(target: Poly, monomials: dict[tuple[int, ...], tuple[Poly, list[Exponents]]]) -> None:
    """Remove each monomial whose square is not in `target`, and cannot cancel against a mixed product.

    `monomials` maps each product of hypotheses to its polynomial and its basis.
    """
    while True:
        cancellable = set(target.monoms())
        for factor, basis in monomials.values():
            mixed = {_add_exponents(*pair) for pair in combinations(basis, 2)}
            squares = {_add_exponents(each, each) for each in basis}
            for shift, coefficient in factor.terms():
                products = mixed if coefficient > 0 else mixed | squares
                cancellable.update(_add_exponents(shift, each) for each in products)
        removed_count = 0
        for factor, basis in monomials.values():
            shifts = [shift for shift, coefficient in factor.terms() if coefficient > 0]
            kept = [m for m in basis if all(_add_exponents(shift, m, m) in cancellable for shift in shifts)]
            removed_count += len(basis) - len(kept)
            basis[:] = kept
        if not removed_count:
            return


def _find_zeros(problem: Problem, target: Poly) -> list[list[fmpq]] | None:
    """Return the grid points of the closed domain where `target` is 0, or None if it is negative at one."""
    variable_count = len(problem.variable_indices)
    value_count = max(n for n in range(1, len(GRID_VALUES) + 1) if n**variable_count <= MAX_GRID_SIZE)
    grid = [*product(GRID_VALUES[:value_count], repeat=variable_count)]
    grid += [(value,) * variable_count for value in GRID_VALUES[value_count:]]
    WORK.done += len(grid) * (0.2 + len(target) / 100)
    zeros = []
    for values in grid:
        assignment = dict(zip(problem.variable_indices, values, strict=True))
        point = [assignment.get(index, fmpq(0)) for index in range(problem.context.nvars())]
        if any(equation(*point) for equation in problem.equations.values()):
            continue
        if all(inequality(*point) >= 0 for inequality in problem.inequalities.values()):
            if (value := target(*point)) < 0:
                return None
            if value == 0:
                zeros.append(point)
    return zeros


def make_blocks(problem: Problem, degree: int, is_form: bool) -> list[Block] | None:
    """Return the blocks for a certificate of `degree`, or None if they are too large or none can exist.

    If `is_form`, the target and the hypotheses are homogeneous, so all terms have exactly that degree.
    """
    leading_monomials = [equation.monoms()[0] for equation in problem.equations.values()]
    index_sets = [indices for size in range(5) for indices in combinations(problem.inequalities, size)]
    monomials: dict[tuple[int, ...], tuple[Poly, list[Exponents]]] = {}
    for indices in index_sets:
        factor = prod([problem.inequalities[index] for index in indices], start=problem.one)
        half_degree, parity = divmod(degree - int(factor.total_degree()), 2)
        if half_degree < 0 or (is_form and parity) or len(monomials) == MAX_BLOCK_COUNT:
            continue
        basis: list[Exponents] = []
        for monomial in _generate_monomials(
            problem, [half_degree] if is_form else range(half_degree, -1, -1)
        ):
            if not any(all(map(ge, monomial, leading, strict=True)) for leading in leading_monomials):
                basis.append(monomial)
            if len(basis) > MAX_MONOMIAL_COUNT:
                return None
        monomials[indices] = factor, basis
    WORK.done += sum(len(basis) ** 2 for _, basis in monomials.values()) / 10
    if not problem.equations:
        _prune_monomials(problem.target, monomials)
    zeros = _find_zeros(problem, problem.target)
    if zeros is None:
        return None
    blocks = []
    for indices, (factor, basis) in monomials.items():
        block = Block(indices, factor, [problem.context.term(1, monomial) for monomial in basis])
        constraints = [[element(*zero) for element in block.basis] for zero in zeros if factor(*zero)]
        blocks.append(block.restrict(constraints))
    return [block for block in blocks if block.basis]
