"""Finds Gram matrices with Clarabel, and rounds them to an exact sum of squares."""

import math
import time
from collections.abc import Iterator, Sequence
from fractions import Fraction

import clarabel
import numpy as np
from flint import fmpq, fmpq_mat
from numpy.typing import NDArray
from scipy import linalg, sparse

from mplproof.kernel.algebra.rational_functions import Poly
from mplproof.prover.polynomial.gram_blocks import Block
from mplproof.prover.polynomial.problem import Exponents, Problem, Square
from mplproof.prover.work import WORK

MAX_ENTRY_COUNT = 1400  # in the upper triangles of all Gram matrices
MAX_REDUCTION_COUNT = 6
TOLERANCE = 1e-7  # an eigenvalue of smaller magnitude is taken to be 0, for a target scaled to 1
MAX_KERNEL_DENOMINATOR, KERNEL_TOLERANCE = 24, 4e-3

type Array = NDArray[np.float64]


class _Program:
    """The linear equations on the Gram matrices of `blocks`, with a row for each monomial.

    There is a column for each of `entries`: a block's index, and a row and a column of its upper triangle.
    """

    def __init__(self, problem: Problem, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self.entries = [
            (index, row, column)
            for index, block in enumerate(blocks)
            for column in range(len(block.basis))
            for row in range(column + 1)
        ]
        self.columns: list[Poly] = []
        for index, row, column in self.entries:
            _, factor, basis = blocks[index]
            term = factor * basis[row] * basis[column] * (1 if row == column else 2)
            self.columns.append(problem.divide_by_equations(term)[1] if problem.equations else term)
        target = problem.divide_by_equations(problem.target)[1]
        self.scale = max(map(abs, target.coeffs()))
        self.target = target / self.scale
        self.monomials: list[Exponents] = list(
            dict.fromkeys(monomial for each in (self.target, *self.columns) for monomial in each.monoms())
        )
        row_indices = {monomial: index for index, monomial in enumerate(self.monomials)}
        table = np.zeros((len(self.monomials), len(self.columns) + 1))
        for column, polynomial in enumerate((*self.columns, self.target)):
            for monomial, coefficient in polynomial.terms():
                table[row_indices[monomial], column] = float(coefficient)
        self.matrix, self.offsets = table[:, :-1], table[:, -1]

    def solve(self) -> tuple[float, Array] | None:
        """Return the largest possible least eigenvalue, and the entries that have it. None if infeasible."""
        rows = _select_independent_columns(np.column_stack([self.matrix, self.offsets]).T)
        is_diagonal = np.array([row == column for _, row, column in self.entries])
        # Clarabel minimises over (entries, t), with Gram - t*I in the cone and off-diagonals scaled.
        cone_scales = sparse.diags(np.where(is_diagonal, -1.0, -math.sqrt(2)))
        constraints = sparse.bmat(
            [
                [sparse.csc_matrix(self.matrix[rows]), None],
                [None, sparse.csc_matrix([[1.0]])],
                [cone_scales, sparse.csc_matrix(is_diagonal[:, None].astype(float))],
            ],
            format="csc",
        )
        offsets = np.concatenate([self.offsets[rows], [1.0], np.zeros(len(self.entries))])
        cones = [clarabel.ZeroConeT(len(rows)), clarabel.NonnegativeConeT(1)]
        cones += [clarabel.PSDTriangleConeT(len(block.basis)) for block in self.blocks]
        objective = np.append(np.zeros(len(self.entries)), -1.0)
        settings = clarabel.DefaultSettings()
        settings.verbose, settings.max_threads, settings.max_iter = False, 1, 40
        settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-11
        if WORK.deadline is not None:
            settings.time_limit = max(0.01, WORK.deadline - time.monotonic())
        triangle_sizes = [math.comb(len(block.basis) + 1, 2) for block in self.blocks]
        WORK.done += 200 + 3 * len(self.entries) + sum(size**3 for size in triangle_sizes) / 4000
        quadratic = sparse.csc_matrix((len(objective), len(objective)))
        solution = clarabel.DefaultSolver(quadratic, objective, constraints, offsets, cones, settings).solve()
        values = np.array(solution.x)
        if "Infeasible" in str(solution.status) or not np.isfinite(values).all():
            return None
        return float(values[-1]), values[:-1]

    def make_matrices[T](self, values: Sequence[T]) -> list[list[list[T]]]:
        """Return the symmetric Gram matrices that have `values` at `entries`."""
        matrices = [[[values[0]] * len(block.basis) for _ in block.basis] for block in self.blocks]
        for (index, row, column), value in zip(self.entries, values, strict=True):
            matrices[index][row][column] = matrices[index][column][row] = value
        return matrices

    def round_values(self, values: Array, denominator: int) -> list[fmpq] | None:
        """Round `values` to multiples of 1/`denominator`, and adjust some to solve the equations exactly."""
        exact = [fmpq(round(float(value) * denominator), denominator) for value in values]
        residual = self.target - sum(
            column * value for column, value in zip(self.columns, exact, strict=True)
        )
        adjusted = _select_independent_columns(self.matrix)
        polynomials = [*[self.columns[index] for index in adjusted], residual]
        system = fmpq_mat(
            [[polynomial[monomial] for polynomial in polynomials] for monomial in self.monomials]
        )
        WORK.done += len(exact) / 2 + len(self.monomials) * len(adjusted) / 15
        reduced, rank = system.rref()
        if rank != len(adjusted) or any(reduced[row, row] != 1 for row in range(rank)):
            return None
        for row, index in enumerate(adjusted):
            exact[index] += reduced[row, rank]
        return exact


def _select_independent_columns(matrix: Array) -> list[int]:
    """Return the indices of a well-conditioned basis of the columns of `matrix`, by pivoted QR."""
    triangle, pivots = linalg.qr(matrix, mode="r", pivoting=True)
    diagonal = np.abs(np.diag(triangle))
    return sorted(map(int, pivots[: int((diagonal > 1e-10 * diagonal[0]).sum())]))


def _decompose_matrix(block: Block, matrix: list[list[fmpq]], scale: fmpq) -> Iterator[Square]:
    """Yield the squares of the LDL factorisation of `scale * matrix`. A weight is negative if it fails."""
    for index, row in enumerate(matrix):
        if not any(row[index:]):
            continue
        pivot = row[index]
        if pivot <= 0:
            yield Square(fmpq(-1), block.product, block.basis[index])
            return
        base = sum(
            element * (entry / pivot) for element, entry in zip(block.basis[index:], row[index:], strict=True)
        )
        yield Square(pivot * scale, block.product, base)
        for later in range(index + 1, len(matrix)):
            ratio = row[later] / pivot
            for column in range(later, len(matrix)):
                matrix[later][column] -= ratio * row[column]


def _round_to_squares(program: _Program, values: Array, denominators: Sequence[int]) -> list[Square] | None:
    """Return the exact sum of squares from the first of `denominators` that keeps `values` semidefinite."""
    for denominator in denominators:
        exact = program.round_values(values, denominator)
        if exact is None:
            return None
        squares = [
            square
            for block, matrix in zip(program.blocks, program.make_matrices(exact), strict=True)
            for square in _decompose_matrix(block, matrix, program.scale)
        ]
        if all(square.weight > 0 for square in squares):
            return squares
    return None


def _find_rational_kernel(matrix: Array, threshold: float) -> list[list[fmpq]]:
    """Return simple rational vectors in the span of the eigenvectors with eigenvalues below `threshold`."""
    eigenvalues, eigenvectors = np.linalg.eigh(matrix)
    kernel = eigenvectors[:, eigenvalues < threshold].T
    if not len(kernel):
        return []
    echelon_form = np.linalg.solve(kernel[:, _select_independent_columns(kernel)], kernel)
    vectors = []
    for row in echelon_form:
        ratios = [Fraction(entry).limit_denominator(MAX_KERNEL_DENOMINATOR) for entry in row]
        if np.abs(row - np.array(ratios, dtype=float)).max() < KERNEL_TOLERANCE:
            vectors.append([fmpq(*ratio.as_integer_ratio()) for ratio in ratios])
    return vectors


def _reduce_face(program: _Program, values: Array) -> list[Block]:
    """Return the blocks restricted to the range of their Gram matrices, which `values` makes singular."""
    matrices = [np.array(matrix) for matrix in program.make_matrices(list(values))]
    spectrum = np.sort(np.concatenate([*map(np.linalg.eigvalsh, matrices), [1.0]])).clip(TOLERANCE / 100)
    gaps = np.where(spectrum[:-1] < 100 * TOLERANCE, spectrum[1:] / spectrum[:-1], 0)
    widest = int(gaps.argmax())
    threshold = math.sqrt(spectrum[widest] * spectrum[widest + 1])
    blocks = [
        block.restrict(_find_rational_kernel(matrix, threshold))
        for block, matrix in zip(program.blocks, matrices, strict=True)
    ]
    return [block for block in blocks if block.basis]


def find_squares(problem: Problem, blocks: list[Block]) -> list[Square] | None:
    """Return squares from `blocks` whose sum is `problem.target` modulo the equations, or None."""
    for _ in range(MAX_REDUCTION_COUNT):
        if not 0 < sum(math.comb(len(block.basis) + 1, 2) for block in blocks) <= MAX_ENTRY_COUNT:
            return None
        program = _Program(problem, blocks)
        solution = program.solve()
        if solution is None or solution[0] < -10 * TOLERANCE:
            return None
        least_eigenvalue, values = solution
        if least_eigenvalue > TOLERANCE:
            coarsest = 2 ** math.ceil(-math.log2(least_eigenvalue))
            denominators = [coarsest << shift for shift in (1, 4, 8, 14)]
        else:
            denominators = [720]  # a unique solution is often simple
        if (squares := _round_to_squares(program, values, denominators)) is not None:
            return squares
        reduced_blocks = _reduce_face(program, values)
        if [len(block.basis) for block in reduced_blocks] == [len(block.basis) for block in blocks]:
            return None
        blocks = reduced_blocks
    return None
