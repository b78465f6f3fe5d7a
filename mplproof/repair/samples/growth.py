"""Orders of growth, estimated from a few moderate arguments: fast enough for every edit of an O(.) claim."""

import math
from collections.abc import Callable
from typing import NamedTuple

from mplproof.repair.samples.base import Status

# The number of consecutive arguments at each end, so that an oscillation is not read as a trend.
WINDOW_SIZE, TRIGONOMETRIC_WINDOW_SIZE = 2, 44


class Scale(NamedTuple):
    """Two arguments, and the least slope between them that is no effect of lower-order terms."""

    low: int
    high: int
    tolerance: float


# The first scale at which both functions are finite is used. Each tolerance is below the slope of ln n.
SCALES = (Scale(1 << 11, 1 << 15, 0.05), Scale(100, 400, 0.1), Scale(30, 120, 0.12), Scale(8, 24, 0.2))
SCALES_FOR_SUMS = SCALES[2:]


class Growth(NamedTuple):
    """The slopes of the upper and the lower envelope of a ratio, on logarithmic axes."""

    upper: float
    lower: float
    tolerance: float

    def check(self, comparator: str) -> Status:
        is_bounded_above, is_bounded_below = self.upper <= self.tolerance, self.lower >= -self.tolerance
        holds = {
            "O": is_bounded_above,
            "o": self.upper < -self.tolerance,
            "Omega": is_bounded_below,
            "Theta": is_bounded_above and is_bounded_below,
        }[comparator]
        return Status.HOLDS if holds else Status.FAILS


def estimate_growth(
    compute_ratio: Callable[[int], float], scales: tuple[Scale, ...], window_size: int
) -> Growth | None:
    """Return the growth of `compute_ratio(n)`, or None if it is not finite at any of `scales`."""
    for low, high, tolerance in scales:
        if not math.isfinite(compute_ratio(high)):
            continue
        early, late = (
            [abs(compute_ratio(start + offset)) for offset in range(window_size)] for start in (low, high)
        )
        if all(map(math.isfinite, (*early, *late))):
            slopes = [
                (_log(select(late)) - _log(select(early))) / math.log(high / low)
                if select(late)
                else -math.inf
                for select in (max, min)
            ]
            return Growth(slopes[0], slopes[1], tolerance)
    return None


def _log(magnitude: float) -> float:
    return math.log(magnitude) if magnitude else -math.inf
