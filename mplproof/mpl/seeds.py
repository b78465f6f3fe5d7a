"""The least seed length that has the property of Lemma 3.3, beside the length that the paper prescribes."""

import math
from itertools import count
from typing import NamedTuple

from mplproof.mpl.table_search import TableSearch
from mplproof.mpl.tables import SampleSize

SIZES = (
    (2, 1, 1),
    (2, 1, 2),
    (3, 1, 2),
    (4, 2, 2),
    (2, 1, 3),
    (3, 1, 3),
    (4, 1, 3),
    (4, 2, 3),
    (6, 3, 3),
    (8, 4, 3),
)


class SeedLengths(NamedTuple):
    m: int
    k: int
    b: int
    least: int
    justification: str  # why no shorter seed suffices
    union_bound: int  # the least length at which the sum in (3.1), taken exactly, is below 1
    paper: float


def _compute_union_bound(size: SampleSize) -> int:
    if size.fit_probability == 1:
        return 0
    return next(r for r in count() if 2**r * -math.log1p(-size.fit_probability) > math.log(size.sample_count))


def least(m: int, k: int, b: int) -> SeedLengths:
    """Return the seed lengths for this size. Z3 finds a table, and counting or Z3 excludes less."""
    size = SampleSize(m, k, b)
    search, start = TableSearch(size), (size.min_seed_count - 1).bit_length()
    length = next(r for r in count(start) if search.find_any_table(2**r))
    justification = "Z3 finds a table; " + (
        "counting rules out fewer bits" if length == start else "Z3 rules out fewer bits"
    )
    return SeedLengths(m, k, b, length, justification, _compute_union_bound(size), size.paper_length)


def tabulate_lengths() -> tuple[SeedLengths, ...]:
    return tuple(least(*size) for size in SIZES)
