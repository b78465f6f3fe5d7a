"""A model of a typed statement in floating point. Values are drawn when they are first read."""

from collections.abc import Callable, Hashable
from fractions import Fraction
from typing import Any

from mplproof.core.statements import LogBase

# A float, a 2-D array with more than one entry, a `RandomValue`, a `LazyTable`, a callable, or the tuple of
# the elements of a set. Compiled code relies on the statement's types and does not test for the variant.
type FloatValue = Any
type Bindings = dict[str, FloatValue]

OUTCOME = "#outcome"  # the key of the current outcome in `Bindings`
EXACT_TOLERANCE = 1e-9  # sides that differ by a smaller fraction of their size count as equal
APPROXIMATE_TOLERANCE = 1e-6  # the same, once a derivative, an integral or an optimum has been estimated
MAX_STEPS = 200_000  # for one evaluation


class CircularDrawError(ValueError):
    """Drawing a value needs that value itself."""


class RandomValue(list[FloatValue]):
    """The values of a random variable at each outcome."""


class LazyTable(dict[Any, FloatValue]):
    """A mapping that calls `draw(key)` for a missing key and stores the result."""

    def __init__(self, draw: Callable[[Any], FloatValue]) -> None:
        self._draw = draw
        self._pending: set[Hashable] = set()

    def __missing__(self, key: Hashable) -> FloatValue:
        if key in self._pending:
            raise CircularDrawError(key)
        self._pending.add(key)
        try:
            value = self[key] = self._draw(key)
        finally:
            self._pending.remove(key)
        return value


class Model:
    """`values` maps each variable to its value. A table's keys are tuples of floats (see `make_key`)."""

    def __init__(
        self, base: LogBase, random_names: frozenset[str], draw: Callable[[str], FloatValue]
    ) -> None:
        self.base, self.random_names = base, random_names
        self.values = LazyTable(draw)
        self.vector_tables: dict[str, LazyTable] = {}  # for the entries outside a vector's dimension
        self.exact_probabilities = [Fraction(1)]
        self.probabilities = [1.0]
        self.last_tested_index = 3  # of a hypothesis on all indices
        self.tolerance = EXACT_TOLERANCE
        self.cache: dict[Hashable, FloatValue] = {}
        self.step_count = 0  # a measure of the work done, for search budgets
        self.step_limit = MAX_STEPS

    def count_steps(self, count: int) -> None:
        self.step_count += count
        if self.step_count > self.step_limit:
            raise OverflowError(f"the evaluation takes more than {MAX_STEPS:,} steps")


def list_entries(value: FloatValue) -> list[float]:
    return [value] if type(value) is float else value.ravel().tolist()


def make_key(values: list[FloatValue]) -> tuple[float, ...]:
    """Return the entries of `values`, rounded so that equal arguments give one key."""
    return tuple(
        [
            entry if entry.is_integer() else round(entry, 12)
            for value in values
            for entry in list_entries(value)
        ]
    )
