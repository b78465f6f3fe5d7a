"""Open cells, goals about signs on them, and the collection of such goals as proof obligations."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from flint import arb, ctx, fmpq

from mplproof.kernel.algebra.rational_functions import (
    CACHE_SIZE,
    RationalFunction,
    factorize,
    make_constant,
    make_variable,
)
from mplproof.kernel.algebra.trivial_signs import Fibre, has_constant_sign
from mplproof.kernel.algebra.values import PRECISION_BITS, PointBatch, get_ball_sign
from mplproof.kernel.errors import KernelError


class Cell:
    """The points with `low < x < high` for each of `fibres`, whose bounds use only earlier variables.

    The rules keep the bounds regular, with `low < high` for all values of the earlier variables. So a cell
    is open, connected and nonempty, and a regular function with no zero on it has a constant sign.
    """

    def __init__(self, fibres: tuple[Fibre, ...]) -> None:
        self.fibres = fibres
        self.names = tuple(fibre.name for fibre in fibres)
        self._hash = hash(fibres)
        self._constant_sign_cache: dict[tuple[RationalFunction, bool], bool] = {}

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Cell) and self.fibres == other.fibres)

    def get_fibre(self, name: str) -> Fibre:
        if name not in self.names:
            raise KernelError(f"{name} is not a variable of the cell")
        return self.fibres[self.names.index(name)]

    def get_prefix(self, name: str) -> Cell:
        """Return the cell of the variables that precede `name`."""
        return make_cell(self.fibres[: self.fibres.index(self.get_fibre(name))])

    def replace_fibre(self, new_fibre: Fibre) -> Cell:
        return make_cell(tuple(new_fibre if fibre.name == new_fibre.name else fibre for fibre in self.fibres))

    def remove_variable(self, name: str) -> Cell:
        """Return the cell of the other variables. No bound may depend on `name`."""
        if any(name in bound.free_variables for fibre in self.fibres for bound in fibre.bounds):
            raise KernelError(f"a bound depends on {name}")
        return make_cell(tuple(fibre for fibre in self.fibres if fibre is not self.get_fibre(name)))

    def move_variable_last(self, name: str) -> Cell:
        """Return the same set of points, with `name` as the last variable."""
        return make_cell((*self.remove_variable(name).fibres, self.get_fibre(name)))

    @cached_property
    def bound_distances(self) -> list[RationalFunction]:
        """The distance of each variable from each of its bounds. The cell is where all are positive."""
        above_low = [make_variable(name) - low for name, low, _ in self.fibres if low is not None]
        below_high = [high - make_variable(name) for name, _, high in self.fibres if high is not None]
        return above_low + below_high

    @cached_property
    def nonzero_polynomials(self) -> frozenset[RationalFunction]:
        """Polynomials with no zero on the cell, because they divide a bound distance or a fibre's length."""
        lengths = [high - low for _, low, high in self.fibres if low is not None and high is not None]
        positive_functions = self.bound_distances + lengths
        factors = frozenset(factor for function in positive_functions for factor, _ in factorize(function)[1])
        return factors.union(*map(get_nonzero_factors, self.bound_distances))

    def make_points(self, fractions: Sequence[Sequence[arb]], count: int) -> PointBatch:
        """Return `count` points. `fractions` has a column of positions in (0, 1) along each fibre."""
        points = PointBatch(count)
        for (name, low, high), column in zip(self.fibres, fractions, strict=True):
            lows = [None] * count if low is None else points.evaluate(low)
            highs = [None] * count if high is None else points.evaluate(high)
            points.columns[name] = list(map(interpolate_fibre, column, lows, highs, strict=False))
        return points

    def _make_sample(self) -> PointBatch:
        """Return one fixed point, with fractions chosen to avoid special values such as 1/2."""
        fractions = [fmpq(211 + (171 + 233 * index) % 571, 1009) for index in range(len(self.names))]
        return self.make_points([[arb(fraction)] for fraction in fractions], 1)

    sample = cached_property(_make_sample)

    def get_sample_sign(self, function: RationalFunction) -> int:
        """Return the sign of `function` at the sample point, or 0 if its enclosure contains 0."""
        if function.rational is not None:
            return (function.rational > 0) - (function.rational < 0)
        if sign := get_ball_sign(self.sample.evaluate(function)[0]):
            return sign
        with ctx.workprec(8 * PRECISION_BITS):
            return get_ball_sign(self._make_sample().evaluate(function)[0])

    def has_constant_sign(self, polynomial: RationalFunction, strict: bool) -> bool:
        """Return whether `polynomial` trivially has no zero or, unless `strict`, no change of sign."""
        key = polynomial, strict
        if key not in self._constant_sign_cache:
            self._constant_sign_cache[key] = polynomial in self.nonzero_polynomials or (
                self.get_sample_sign(polynomial) != 0
                and has_constant_sign(polynomial, strict, self.fibres, self.is_trivially_positive)
            )
        return self._constant_sign_cache[key]

    def is_trivially_positive(self, function: RationalFunction, strict: bool) -> bool:
        """Return whether `function > 0` (`>= 0` unless `strict`) holds on the cell with no further proof."""
        if function.is_zero:
            return not strict
        return self.get_sample_sign(function) > 0 and not self.get_unknown_sign_factors(function, strict)

    def get_unknown_sign_factors(self, function: RationalFunction, strict: bool) -> list[RationalFunction]:
        """Return the numerator's factors that may vanish or, unless `strict`, change `function`'s sign."""
        if not function.free_variables:
            return [] if self.get_sample_sign(function) else [function]
        return [
            factor
            for factor, exponent in factorize(function)[1]
            if exponent > 0
            and (strict or exponent % 2)
            and factor not in get_nonzero_factors(function)
            and not self.has_constant_sign(factor, strict)
        ]


make_cell = lru_cache(1024)(Cell)


def interpolate_fibre(fraction: arb, low: arb | None, high: arb | None) -> arb:
    """Map `fraction` in (0, 1) increasingly onto the interval from `low` to `high`. None is infinite."""
    if low is not None:
        return low + fraction / (1 - fraction) if high is None else low + fraction * (high - low)
    if high is not None:
        return high - (1 - fraction) / fraction
    return (2 * fraction - 1) / (fraction * (1 - fraction))


@lru_cache(CACHE_SIZE)
def get_nonzero_factors(function: RationalFunction) -> frozenset[RationalFunction]:
    """Return polynomials with no zero where `function` is regular.

    They are the factors of its denominators and of the arguments of its logarithms, roots and ln gammas.
    """
    factors = {factor for factor, _ in factorize(function.denominator)[1]}
    for atom, root_degree in function.ring.generators:
        if atom.height:
            factors |= get_nonzero_factors(atom.arg)
        if atom.kind in ("ln", "root", "lgamma"):
            factors |= {factor for factor, _ in factorize(atom.arg)[1]}
        elif atom.kind == "var" and root_degree > 1:
            factors.add(make_variable(atom.name))
    return frozenset(factors)


class SignGoal(NamedTuple):
    """The goal that `function > 0` (`>= 0` unless `strict`) on all of `cell`, where it is regular."""

    cell: Cell
    function: RationalFunction
    strict: bool

    def drop_unused_variables(self) -> SignGoal:
        """Return the equivalent goal on the variables of `function` and those that their bounds use."""
        used_names, used_fibres = set(self.function.free_variables), []
        for fibre in reversed(self.cell.fibres):
            if fibre.name in used_names:
                used_names.update(*[bound.free_variables for bound in fibre.bounds])
                used_fibres.append(fibre)
        return self._replace(cell=make_cell(tuple(reversed(used_fibres))))


class ObligationCollector:
    """Evaluates signs at the sample point of `cell`, and appends each nontrivial one to `obligations`.

    An obligation is regular if the earlier ones hold, so proving all of them justifies every returned sign.
    `nonzero_polynomials` are already known to have no zero on `cell`.
    """

    def __init__(
        self,
        cell: Cell,
        obligations: list[SignGoal],
        nonzero_polynomials: frozenset[RationalFunction] = frozenset(),
    ) -> None:
        self.cell, self.obligations, self.nonzero_polynomials = cell, obligations, nonzero_polynomials
        self.names = frozenset(cell.names)

    def for_cell(self, cell: Cell) -> ObligationCollector:
        """Return a collector for `cell` that appends to the same `obligations`."""
        return ObligationCollector(cell, self.obligations)

    def run_transaction[T](self, computation: Callable[[ObligationCollector], T]) -> T:
        """Return the result of `computation`, keeping its obligations only if it does not raise."""
        tentative = ObligationCollector(self.cell, list(self.obligations), self.nonzero_polynomials)
        result = computation(tentative)
        self.obligations[:] = tentative.obligations
        return result

    def is_trivially_positive(self, function: RationalFunction, strict: bool) -> bool:
        return self.cell.is_trivially_positive(function, strict)

    def get_sample_sign(self, function: RationalFunction) -> int:
        """Return the sign of `function` at the sample point, +1 or -1, with no obligation."""
        if sign := self.cell.get_sample_sign(function):
            return sign
        raise KernelError("the sign of an expression cannot be determined at the sample point")

    def add_obligation(self, function: RationalFunction, strict: bool) -> None:
        """Record `function > 0` (`>= 0` unless `strict`) as a subgoal, unless it is trivial on the cell."""
        obligation = SignGoal(self.cell, function, strict)
        if obligation not in self.obligations and not self.cell.is_trivially_positive(function, strict):
            self.obligations.append(obligation)

    def require_strict_sign(self, function: RationalFunction) -> int:
        """Return the sign of `function`, +1 or -1, and require that none of its factors has a zero."""
        for factor in self.cell.get_unknown_sign_factors(function, strict=True):
            if factor not in self.nonzero_polynomials:
                self.add_obligation(factor * self.get_sample_sign(factor), strict=True)
        return self.get_sample_sign(function)

    def require_weak_sign(self, function: RationalFunction) -> int:
        """Return +1 or -1, and require that its product with `function` is nonnegative."""
        sign = self.cell.get_sample_sign(function) or 1
        self.add_obligation(function * sign, strict=False)
        return sign

    def require_floor(self, function: RationalFunction) -> RationalFunction:
        """Return an integer k, and require that `k <= function < k + 1` on the whole cell."""
        if function.rational is not None:
            return make_constant(int(function.rational.floor()))
        is_on_cell = function.free_variables <= set(self.cell.names)
        sample_value = self.cell.sample.evaluate(function)[0] if is_on_cell else arb.nan()
        if not abs(sample_value) < 2 ** (PRECISION_BITS // 2):
            raise KernelError("the floor of an expression cannot be determined at the sample point")
        floor = make_constant(int(sample_value.mid().floor().fmpq().p))
        self.add_obligation(function - floor, strict=False)
        self.add_obligation(floor + 1 - function, strict=True)
        return floor
