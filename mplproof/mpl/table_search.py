"""Z3's search for a table, as a choice of rows. Enumeration checks each table that it returns.

A row is the labels that one seed gives to all the strings, read as a binary number.
"""

from collections.abc import Sequence
from itertools import combinations, count

import z3

from mplproof.mpl import Refusal
from mplproof.mpl.tables import SampleSize, Table

MAX_INPUT_BITS = 3  # there are 2^(2^b) rows to choose from
MAX_SOLVER_STEPS = 12_000_000  # of Z3's resource counter, for all the questions about one size


class TableSearch:
    """Finds tables for one size. Steps are counted, so every machine refuses the same sizes."""

    def __init__(self, size: SampleSize) -> None:
        if size.b > MAX_INPUT_BITS:
            raise Refusal(f"{size} is beyond Z3, which is given strings of at most {MAX_INPUT_BITS} bits")
        self.size, self.context, self.step_count = size, z3.Context(), 0
        self.rows = range(2**2**size.b)
        self.chosen = [z3.Bool(f"row{row}", self.context) for row in self.rows]
        cells = [1 << x for x in range(2**size.b)]
        script = [f"(declare-const row{row} Bool)" for row in self.rows]
        for xs in combinations(cells, size.m):
            sample_mask = sum(xs)
            for ones in map(sum, combinations(xs, size.k)):
                script.append(
                    f"(assert (or {' '.join(f'row{row}' for row in self.rows if row & sample_mask == ones)}))"
                )
        self.samples = z3.parse_smt2_string(
            "".join(script), ctx=self.context
        )  # as text, which is much faster

    def find_any_table(self, seed_count: int) -> Table | None:
        """Return a table with `seed_count` seeds, or None. Rows of the best weight are tried first."""
        exclusions = [
            z3.Not(self.chosen[row]) for row in self.rows if row.bit_count() != self.size.best_weight
        ]
        rows = self._solve(self._make_solver(seed_count, *exclusions)) or self._solve(
            self._make_solver(seed_count)
        )
        return self._make_table(rows, seed_count) if rows else None

    def find_first_table(self, seed_count: int) -> Table:
        """Return the first table in the lexicographic order of hash(0, 0), hash(0, 1), ..., hash(1, 0), ...

        It begins with as many rows of zeros as can be spared. The others are in increasing order, each as
        small as those before it allow.
        """
        for required_count in count(self.size.min_seed_count):
            if rows := self._solve(solver := self._make_solver(required_count)):
                break
        for row, chosen in enumerate(self.chosen):
            if row < rows[-1] and row not in rows:
                rows = self._solve(solver, chosen) or rows
            solver.add(chosen if row in rows else z3.Not(chosen))
        return self._make_table(rows, seed_count)

    def _make_solver(self, seed_count: int, *constraints: z3.BoolRef) -> z3.Solver:
        solver = z3.SolverFor("QF_FD", ctx=self.context)
        solver.add(self.samples, z3.AtMost(*self.chosen, seed_count), *constraints)
        return solver

    def _solve(self, solver: z3.Solver, *assumptions: z3.BoolRef) -> list[int]:
        """Return the chosen rows, or none if there is no such table."""
        solver.set(rlimit=max(1, MAX_SOLVER_STEPS - self.step_count))
        result = solver.check(*assumptions)
        self.step_count = solver.statistics().get_key_value("rlimit count")
        if result == z3.unknown:
            raise Refusal(f"Z3 does not settle {self.size} within its steps")
        if result == z3.unsat:
            return []
        model = solver.model()
        return [row for row in self.rows if z3.is_true(model[self.chosen[row]])]

    def _make_table(self, rows: Sequence[int], seed_count: int) -> Table:
        rows_by_seed = list(enumerate(rows, seed_count - len(rows)))
        shifts = reversed(range(2**self.size.b))
        table = Table(
            seed_count, tuple(sum((row >> i & 1) << seed for seed, row in rows_by_seed) for i in shifts)
        )
        if not table.fits_every_sample(self.size):
            raise RuntimeError(f"Z3 returned a table for {self.size} that misses a sample")
        return table
