"""The free parameters of a model. A model is a function of them, so a search can perturb and round them."""

from collections.abc import Hashable, Mapping
from enum import Enum, auto
from random import Random

type ParameterKey = tuple[Hashable, ...]  # a kind, a variable name, and any indices

VALUE, INTEGER, WEIGHT = "value", "integer", "weight"  # the kinds of parameter
_WEIGHTS = (1, 1, 2, 3, 7, 20, 100, 1000)
_FRACTIONS = (0.5, 0.25, 0.75, 1.5, 0.125, 1.0, 2.0)


class Style(Enum):
    """The distribution from which values are drawn."""

    SMALL_INTEGERS = auto()
    FRACTIONS = auto()
    GENERIC = auto()  # of moderate size, with no ties
    POSITIVE = auto()
    SCALED = auto()  # each variable has its own order of magnitude
    SPREAD = auto()  # each entry has its own order of magnitude
    SPARSE = auto()
    CONSTANT = auto()  # the entries of a variable are equal or nearly so
    POWER_LAW = auto()  # the entries of a variable are a power of their position


class Parameters:
    """Each parameter is drawn when it is first read. `size` bounds dimensions and numbers of outcomes.

    `values` are numbers that a search may change. `choices` select between constructions.
    """

    def __init__(self, seed: int, size: int, style: Style) -> None:
        self.seed, self.size, self.style = seed, size, style
        self.values: dict[ParameterKey, float] = {}
        self.choices: dict[ParameterKey, float] = {}
        self.used_keys: dict[ParameterKey, None] = {}  # of `values`, in the order of first use
        self._random: Random | None = None
        self._draw_counts: dict[Hashable, int] = {}

    def replace_values(self, changes: Mapping[ParameterKey, float]) -> Parameters:
        changed = Parameters(self.seed + 1, self.size, self.style)
        changed.values, changed.choices = {**self.values, **changes}, self.choices.copy()
        return changed

    @property
    def random(self) -> Random:
        self._random = self._random or Random(self.seed)
        return self._random

    def get_uniform(self, *key: Hashable) -> float:
        if key not in self.choices:
            self.choices[key] = self.random.random()
        return self.choices[key]

    def choose_index(self, count: int, *key: Hashable) -> int:
        return int(count * self.get_uniform(*key))

    def get_value(self, name: str, *indices: Hashable) -> float:
        key = (VALUE, name, *indices)
        if key not in self.values:
            self.values[key] = float(self._draw_value(name))
        self.used_keys[key] = None
        return self.values[key]

    def get_size(self, name: str, is_dimension: bool) -> float:
        """Return a value for an integer variable: most often `size`."""
        key = INTEGER, name
        if key not in self.values:
            low = 1 if is_dimension else -2 if self.random.random() < 0.1 else 0
            is_full_size = self.random.random() < (0.6 if self.size < 8 else 0.85)
            self.values[key] = float(
                self.size if is_full_size else self.random.randint(low, self.size + 1 - is_dimension)
            )
        self.used_keys[key] = None
        return self.values[key]

    def get_weight(self, name: str, *indices: Hashable) -> int:
        """Return a positive integer, which is proportional to a probability."""
        key = (WEIGHT, name, *indices)
        if key not in self.values:
            is_moderate = self.style in (Style.SMALL_INTEGERS, Style.GENERIC)
            self.values[key] = float(
                self.random.choice(_WEIGHTS[: min(5 if is_moderate else 8, 2 * self.size)])
            )
        self.used_keys[key] = None
        return max(1, round(self.values[key]))

    def _draw_value(self, name: str) -> float:
        random = self.random
        position = self._draw_counts[name] = self._draw_counts.get(name, 0) + 1
        sign = random.choice((1, -1))
        generic = round(random.uniform(0.1, 3), 2)
        match self.style:
            case Style.SMALL_INTEGERS:
                return random.choice((0, 1, 1, 1, -1, -1, 2, 2, -2, 3))
            case Style.FRACTIONS:
                return random.choice(_FRACTIONS) * sign
            case Style.GENERIC:
                return generic * sign
            case Style.POSITIVE:
                return generic
            case Style.SCALED:
                return round(generic * sign * 10.0 ** (self.choose_index(5, "scale", name) - 2), 6)
            case Style.SPREAD:
                return random.choice((1, 2, 5)) * 10.0 ** random.randint(-3, 2) * sign
            case Style.SPARSE:
                return random.choice((0, 0, 0, 1, sign, 5 * sign))
            case Style.CONSTANT:
                level = (1, 1, 2, -1, 0.5, 0.1, 10, 0.01)[self.choose_index(8, "level", name)]
                noise = self.choose_index(2, "noise") * random.choice((0, 0.1, -0.1))
                return round(level * (1 + noise), 6)
            case Style.POWER_LAW:
                exponent = (-0.5, -1, 1, -0.5, 2)[self.choose_index(5, "exponent", name)]
                return round(float(position**exponent), 3)
