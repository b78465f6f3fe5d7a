"""GenHash, and the interpolating program of Theorem 3.1 as a real string of bits."""

import math
from collections.abc import Mapping
from functools import lru_cache
from itertools import count
from typing import Literal, NamedTuple

import numpy as np

from mplproof.mpl import Refusal, hashing
from mplproof.mpl.bits import BitReader, encode_elias, encode_fixed
from mplproof.mpl.figure import compute_entropy
from mplproof.mpl.table_search import TableSearch
from mplproof.mpl.tables import SampleSize, Table

type Order = Literal["lexicographic", "drawn"]
ORDERS: tuple[Order, ...] = ("lexicographic", "drawn")
MAX_SAMPLES = 1_000_000
MAX_CELLS = 2**22
MAX_WORK = 2**34  # samples times seeds


@lru_cache(maxsize=16)
def generate_hash(size: SampleSize, order: Order = "lexicographic") -> Table:
    """GenHash: return the first table, in `order`, that has a seed for every sample of this size.

    The paper's order is the lexicographic one. `drawn` goes through tables drawn as in the proof of
    Lemma 3.3, by a fixed generator. Nearly all of those qualify, so it handles larger sizes.
    """
    seed_count = 2**size.seed_length
    if order == "lexicographic":
        try:
            return TableSearch(size).find_first_table(seed_count)
        except Refusal as error:
            raise Refusal(f"{error}; the order `drawn` reaches further") from None
    if (
        size.sample_count > MAX_SAMPLES
        or seed_count << size.b > MAX_CELLS
        or seed_count * size.sample_count > MAX_WORK
    ):
        raise Refusal(
            f"{size} is beyond reach: GenHash would check 2^{size.seed_length} seeds "
            f"against about 2^{math.log2(size.sample_count):.0f} samples"
        )
    tables = (_draw_table(size, seed_count, attempt) for attempt in count())
    return next(table for table in tables if table.fits_every_sample(size))


def _draw_table(size: SampleSize, seed_count: int, attempt: int) -> Table:
    cells = hashing.flip_coins(hashing.generate_words(attempt, seed_count << size.b), size.k, size.m).reshape(
        -1, seed_count
    )
    columns = np.packbits(cells, axis=1, bitorder="little")
    return Table(seed_count, tuple(int.from_bytes(column.tobytes(), "little") for column in columns))


class Program(NamedTuple):
    """h(x) = GenHash(m, k, b)(seed, x), as in (3.2)."""

    size: SampleSize
    seed: int
    order: Order

    def label(self, x: str) -> int:
        return generate_hash(self.size, self.order).hash(self.seed, _parse_bits(x, self.size.b))

    @property
    def parts(self) -> tuple[tuple[str, str], ...]:
        """Each part's length follows from what precedes it, so no program begins with another."""
        size = self.size
        return (
            ("order", str(ORDERS.index(self.order))),
            ("m", encode_elias(size.m)),
            ("b", encode_elias(size.b)),
            ("k", encode_fixed(size.k, size.m.bit_length())),
            ("seed", encode_fixed(self.seed, size.seed_length)),
        )

    @property
    def bits(self) -> str:
        return "".join(bits for _, bits in self.parts)

    @property
    def bound(self) -> float:
        """No program of this size is longer: m H(k/m) + 4 log m + 3 log b + 4, and a bit for the order."""
        m, k, b = self.size.m, self.size.k, self.size.b
        return m * compute_entropy(k / m) + 4 * math.log2(m) + 3 * math.log2(b) + 5


def _parse_bits(x: str, b: int) -> int:
    if len(x) != b or set(x) - {"0", "1"}:
        raise Refusal(f"{x!r} is not a string of {b} bits")
    return int(x, 2)


def encode(sample: Mapping[str, int], order: Order = "lexicographic") -> Program:
    """Return the program with the first seed that gives each string of `sample` its label."""
    if not sample or any(y not in (0, 1) for y in sample.values()):
        raise Refusal("a sample needs at least one string, and each label must be 0 or 1")
    size = SampleSize(len(sample), sum(sample.values()), len(next(iter(sample))))
    labels = {_parse_bits(x, size.b): y for x, y in sample.items()}
    table = generate_hash(size, order)
    fitting_seeds = 2**table.seed_count - 1
    for x, y in labels.items():
        fitting_seeds &= table.columns[x] if y else ~table.columns[x]
    return Program(size, (fitting_seeds & -fitting_seeds).bit_length() - 1, order)


def decode(bits: str) -> Program:
    reader = BitReader(bits)
    order, m, b = ORDERS[reader.read_fixed(1)], reader.read_elias(), reader.read_elias()
    size = SampleSize(m, reader.read_fixed(m.bit_length()), b)
    seed = reader.read_fixed(size.seed_length)
    reader.require_end()
    return Program(size, seed, order)


class RoundTrip(NamedTuple):
    sample: dict[str, int]
    bits: str
    parts: tuple[tuple[str, str], ...]
    decoded: dict[str, int]
    bound: float


def run_example() -> RoundTrip:
    sample = {"001": 1, "010": 0, "100": 0, "111": 1}
    program = encode(sample)
    decoded = decode(program.bits)
    return RoundTrip(
        sample, program.bits, program.parts, {x: decoded.label(x) for x in sample}, program.bound
    )
