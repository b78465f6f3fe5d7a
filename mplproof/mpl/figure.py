"""The curves of the paper's Figure 1: the error of the shortest interpolator against the noise level."""

import math
from typing import NamedTuple


class CurvePoint(NamedTuple):
    alpha: float  # the Bayes error
    sampling: float  # the limit under random label noise (Theorem 2.3)
    agnostic: float  # the upper bound under any noise (Theorem 2.2)


def compute_entropy(p: float) -> float:
    """Return the binary entropy of `p`, in bits."""
    return sum(-x * math.log2(x) for x in (p, 1 - p) if x)


def compute_point(alpha: float) -> CurvePoint:
    return CurvePoint(alpha, 2 * alpha * (1 - alpha), 1 - 2 ** -compute_entropy(alpha))


def curves(interval_count: int = 100) -> tuple[CurvePoint, ...]:
    """Return the curves at evenly spaced noise levels from 0 to 1/2."""
    return tuple(compute_point(i / interval_count / 2) for i in range(interval_count + 1))
