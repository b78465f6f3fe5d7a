"""Seeded hash functions as tables, and what Lemma 3.3 asks of one."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from mplproof.mpl import Refusal
from mplproof.mpl.figure import compute_entropy

MAX_INPUT_BITS = 16
MAX_POINTS = 64


@dataclass(frozen=True)
class SampleSize:
    """Samples of m distinct strings of b bits, of which k have the label 1."""

    m: int
    k: int
    b: int

    def __post_init__(self) -> None:
        if not (1 <= self.b <= MAX_INPUT_BITS and 1 <= self.m <= MAX_POINTS):
            raise Refusal(f"{self}: b must be from 1 to {MAX_INPUT_BITS}, and m from 1 to {MAX_POINTS}")
        if not 0 <= self.k <= self.m <= 2**self.b:
            raise Refusal(f"{self}: there is no such sample, which needs 0 <= k <= m <= 2^b")

    def __str__(self) -> str:
        return f"m = {self.m}, k = {self.k}, b = {self.b}"

    @property
    def sample_count(self) -> int:
        return math.comb(2**self.b, self.m) * math.comb(self.m, self.k)

    @property
    def fit_probability(self) -> Fraction:
        """The probability that a hash with bias k/m fits a given sample: 2^(-m H(k/m))."""
        return Fraction(self.k**self.k * (self.m - self.k) ** (self.m - self.k), self.m**self.m)

    @property
    def paper_length(self) -> float:
        """The r of Lemma 3.3, which is seldom an integer."""
        return self.m * compute_entropy(self.k / self.m) + math.log2(self.m * self.b) + 1

    @property
    def seed_length(self) -> int:
        """floor(r), computed exactly. The union bound (3.1) still holds for it."""
        return math.floor(2 * self.m * self.b / self.fit_probability).bit_length() - 1

    def _count_fitted_samples(self, one_count: int) -> int:
        """Return the number of samples that a seed fits if it gives `one_count` strings the label 1."""
        return math.comb(one_count, self.k) * math.comb(2**self.b - one_count, self.m - self.k)

    @property
    def best_weight(self) -> int:
        return max(range(2**self.b + 1), key=self._count_fitted_samples)

    @property
    def min_seed_count(self) -> int:
        """A lower bound on the number of seeds, by counting."""
        return -(-self.sample_count // self._count_fitted_samples(self.best_weight))


class Table(NamedTuple):
    """hash(seed, x) is bit number `seed` of `columns[x]`."""

    seed_count: int
    columns: tuple[int, ...]

    def hash(self, seed: int, x: int) -> int:
        return self.columns[x] >> seed & 1

    def fits_every_sample(self, size: SampleSize) -> bool:
        """Return whether this table has the property of Lemma 3.3, by enumerating all samples."""

        def fits_every_completion(start: int, one_count: int, zero_count: int, fitting_seeds: int) -> bool:
            if not fitting_seeds or one_count == zero_count == 0:
                return bool(fitting_seeds)
            return all(
                (
                    not one_count
                    or fits_every_completion(
                        x + 1, one_count - 1, zero_count, fitting_seeds & self.columns[x]
                    )
                )
                and (
                    not zero_count
                    or fits_every_completion(
                        x + 1, one_count, zero_count - 1, fitting_seeds & ~self.columns[x]
                    )
                )
                for x in range(start, len(self.columns) - one_count - zero_count + 1)
            )

        return len(self.columns) == 2**size.b and fits_every_completion(
            0, size.k, size.m - size.k, 2**self.seed_count - 1
        )
