"""The interface that points of scalar statements and models of typed statements share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import NamedTuple, Self

from mplproof.core.evidence import Point
from mplproof.core.expressions import Expr
from mplproof.repair.terms import get_terms

RELATIVE_TOLERANCE = 1e-7  # of the size of two sides: a smaller difference may be rounding error
ABSOLUTE_TOLERANCE = 1e-11


class Status(Enum):
    """The truth of a proposition at a sample."""

    HOLDS = auto()
    FAILS = auto()
    TIE = auto()  # a strict relation between sides that are equal in floating point
    UNDEFINED = auto()  # a side is nan


class Sample(ABC):
    """Values for all variables of a statement."""

    is_generic = False  # on no boundary of the domain, and of moderate size
    scalars: Mapping[str, float]  # the values of the scalar variables

    @abstractmethod
    def evaluate(self, expression: Expr) -> float:
        """Return the value of `expression`, or a fixed linear combination of its entries, or nan."""

    @abstractmethod
    def check(self, proposition: Expr) -> Status: ...

    @abstractmethod
    def satisfies(self, hypotheses: Iterable[Expr]) -> bool: ...

    @abstractmethod
    def assign(self, values: Mapping[str, float]) -> Self:
        """Return a copy with `values` for some scalar variables, which may be new."""

    @abstractmethod
    def to_point(self) -> Point | None:
        """Return exact values for the kernel, if there are any."""

    def measure_slack(self, link: Expr) -> float:
        """Return the distance between the sides of `link` as a fraction of the size of their terms, or nan.

        With terms, and not sides, `a - b >= 0` has the slack of `a >= b`.
        """
        left, right = link.args
        values = [*map(self.evaluate, get_terms(left)), *(-self.evaluate(term) for term in get_terms(right))]
        size = sum(map(abs, values))
        return abs(sum(values)) / size if 0 < size < math.inf else math.nan

    @property
    def step_count(self) -> int:
        """The work of all evaluations so far, where their cost varies widely."""
        return 0

    def is_bounded_by(self, bound: float) -> bool:
        """Return whether all scalars are within `bound`, so that a nan is no overflow or underflow."""
        return all(abs(value) <= bound for value in self.scalars.values())


class DrawnSamples(NamedTuple):
    well_conditioned: list[Sample]
    ill_conditioned: list[Sample]  # too near a boundary, or too large, for floats to be trusted
