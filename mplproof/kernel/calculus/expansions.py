"""Arithmetic on asymptotic expansions in a variable y that tends to infinity, with bounded remainders.

An `Expansion` of f states that |f(y) - sum of terms| <= sum of magnitude * scale over its errors.

- With a threshold, that holds for every y >= threshold. A nan magnitude is no bound.
- With no threshold, it holds for all large enough y once any positive number is added to each magnitude.
  So a zero magnitude means o(scale), and a nan magnitude means O(scale).
"""

from collections.abc import Callable, Iterable
from math import factorial
from typing import NamedTuple

from flint import arb, fmpq

from mplproof.kernel.algebra import functions
from mplproof.kernel.algebra.rational_functions import ONE, ZERO, RationalFunction, make_constant
from mplproof.kernel.algebra.scales import (
    UNIT_SCALE,
    Scale,
    convert_to_base,
    convert_to_scale,
    get_growth_sign,
    make_scale,
    multiply_scales,
)
from mplproof.kernel.calculus.oracle import ParameterOracle, UnknownSignError
from mplproof.kernel.calculus.scale_bounds import bound_scale, invert_scale
from mplproof.kernel.errors import KernelError

MAX_TERM_PRODUCTS = 20_000


class InsufficientOrderError(KernelError):
    """A remainder is too large to decide the result. A higher order or threshold may decide it."""

    def __init__(self) -> None:
        super().__init__("the remainder of an asymptotic expansion is too large")


class Expansion(NamedTuple):
    terms: dict[Scale, RationalFunction]
    errors: dict[Scale, arb]

    @property
    def is_zero(self) -> bool:
        return not self.terms and not self.errors

    @property
    def scales(self) -> tuple[Scale, ...]:
        return (*self.terms, *self.errors)


class LeadingTerm(NamedTuple):
    """The factorization `coefficient * scale * (1 + rest)`, in which |rest| <= `radius` < 1."""

    scale: Scale
    coefficient: RationalFunction
    sign: int  # of `coefficient`, and so of the expanded function
    rest: Expansion
    radius: arb


def make_term(coefficient: RationalFunction, scale: Scale = UNIT_SCALE) -> Expansion:
    return Expansion({} if coefficient.is_zero else {scale: coefficient}, {})


def make_error(magnitude: arb, scale: Scale = UNIT_SCALE) -> Expansion:
    return Expansion({}, {scale: magnitude})


def _multiply_magnitudes(first: arb, second: arb) -> arb:
    """Return the product, which is 0 if one factor is 0: a nan magnitude stands for a finite number."""
    return arb(0) if first.is_zero() or second.is_zero() else first * second


class ExpansionArithmetic:
    """Operations on expansions. `order`, at least 2, is the number of terms taken from a Taylor series."""

    def __init__(self, oracle: ParameterOracle, order: int, threshold: int | None = None) -> None:
        self.oracle, self.order, self.threshold = oracle, max(order, 2), threshold
        self._product_count = 0
        self._trends: dict[Scale, int] = {}
        self._bounds: dict[Scale, arb] = {}

    def require_trend(self, scale: Scale) -> int:
        """Return 1 if `scale` tends to infinity, -1 if it tends to 0, and 0 if it is the constant 1."""
        if scale not in self._trends:
            self._trends[scale] = get_growth_sign(scale, self.oracle.require_strict_sign)
        return self._trends[scale]

    def _is_known_to_vanish(self, scale: Scale) -> bool:
        """Return whether `scale` tends to 0 without a new sign condition."""
        if scale not in self._trends:
            try:
                self._trends[scale] = get_growth_sign(scale, self._get_known_sign)
            except UnknownSignError:
                return False
        return self._trends[scale] < 0

    def _get_known_sign(self, function: RationalFunction) -> int:
        if sign := self.oracle.get_known_sign(function):
            return sign
        raise UnknownSignError(function)

    def _bound_scale(self, scale: Scale) -> arb:
        """Return the supremum of a `scale` that does not grow, or its limit if there is no threshold."""
        if self.threshold is None:
            return arb(int(scale == UNIT_SCALE))
        if scale not in self._bounds:
            self._bounds[scale] = bound_scale(scale, self.threshold, self.oracle)
        return self._bounds[scale]

    def bound(self, expansion: Expansion) -> arb:
        """Return the magnitude of `expansion` as a multiple of 1. Raise if a term or an error grows."""
        if any(self.require_trend(scale) > 0 for scale in expansion.scales):
            raise InsufficientOrderError
        parts = self._list_magnitudes(expansion)
        return sum((_multiply_magnitudes(size, self._bound_scale(scale)) for scale, size in parts), arb(0))

    def _list_magnitudes(self, expansion: Expansion) -> list[tuple[Scale, arb]]:
        terms = [(scale, self.oracle.bound_magnitude(value)) for scale, value in expansion.terms.items()]
        return [*terms, *expansion.errors.items()]

    def convert_to_error(self, expansion: Expansion) -> Expansion:
        """Return an expansion of every function that is at most `expansion` in absolute value."""
        return self._collect_terms((), self._list_magnitudes(expansion))

    def add(self, *expansions: Expansion) -> Expansion:
        terms = [term for expansion in expansions for term in expansion.terms.items()]
        return self._collect_terms(
            terms, [error for expansion in expansions for error in expansion.errors.items()]
        )

    def subtract(self, first: Expansion, second: Expansion) -> Expansion:
        return self.add(first, self.multiply(second, make_term(-ONE)))

    def multiply(self, first: Expansion, second: Expansion) -> Expansion:
        self._product_count += len(first.scales) * len(second.scales)
        if self._product_count > MAX_TERM_PRODUCTS:
            raise KernelError(f"an asymptotic expansion needs over {MAX_TERM_PRODUCTS} products of terms")
        terms = [
            (multiply_scales(scale, other_scale), value * other_value)
            for scale, value in first.terms.items()
            for other_scale, other_value in second.terms.items()
        ]
        errors = [
            (multiply_scales(scale, other_scale), _multiply_magnitudes(size, other_size))
            for factor, other in ((first, second), (second, Expansion(first.terms, {})))
            for scale, size in factor.errors.items()
            for other_scale, other_size in self._list_magnitudes(other)
        ]
        return self._collect_terms(terms, errors)

    def raise_to_power(self, base: Expansion, exponent: int) -> Expansion:
        """Return `base` to the power of a nonnegative `exponent`."""
        if exponent < 2:
            return base if exponent else make_term(ONE)
        half = self.raise_to_power(base, exponent // 2)
        square = self.multiply(half, half)
        return self.multiply(square, base) if exponent % 2 else square

    def _collect_terms(
        self, terms: Iterable[tuple[Scale, RationalFunction]], errors: Iterable[tuple[Scale, arb]]
    ) -> Expansion:
        """Add like terms, and merge each term and error into an error of a larger scale if there is one."""
        magnitudes: dict[Scale, arb] = {}
        for scale, size in errors:
            magnitudes[scale] = magnitudes.get(scale, arb(0)) + size
        for scale in list(magnitudes):
            if self._absorb_into_error(scale, magnitudes[scale], magnitudes):
                del magnitudes[scale]
        coefficients: dict[Scale, RationalFunction] = {}
        for scale, value in terms:
            coefficients[scale] = coefficients.get(scale, ZERO) + value
        kept_terms = {
            scale: value
            for scale, value in coefficients.items()
            if not value.is_zero
            and not (
                magnitudes and self._absorb_into_error(scale, self.oracle.bound_magnitude(value), magnitudes)
            )
        }
        return Expansion(kept_terms, magnitudes)

    def _absorb_into_error(self, scale: Scale, size: arb, magnitudes: dict[Scale, arb]) -> bool:
        """Add `size * scale` to a strictly larger scale in `magnitudes`, and return whether there was one."""
        for larger in magnitudes:
            ratio = multiply_scales(scale, larger, -1)
            if self._is_known_to_vanish(ratio) and (ratio_bound := self._bound_scale(ratio)).is_finite():
                magnitudes[larger] += _multiply_magnitudes(size, ratio_bound)
                return True
        return False

    def find_dominant_scale(self, scales: Iterable[Scale]) -> Scale:
        dominant, *others = scales
        for scale in others:
            if self.require_trend(multiply_scales(scale, dominant, -1)) > 0:
                dominant = scale
        return dominant

    def split_leading_term(self, expansion: Expansion) -> LeadingTerm:
        """Factor out the dominant term. This shows that the expanded function has no zero."""
        if not expansion.terms:
            raise InsufficientOrderError
        scale = self.find_dominant_scale(expansion.terms)
        coefficient = expansion.terms[scale]
        sign = self.oracle.require_strict_sign(coefficient)
        other_terms = {other: value for other, value in expansion.terms.items() if other != scale}
        rest = self.multiply(
            Expansion(other_terms, expansion.errors), make_term(ONE / coefficient, invert_scale(scale))
        )
        radius = self.bound(rest)
        if not radius < 1:
            raise InsufficientOrderError
        return LeadingTerm(scale, coefficient, sign, rest, radius)

    def require_sign(self, expansion: Expansion) -> int:
        """Return the constant sign of the expanded function, which is 0 only if it is identically 0."""
        return 0 if expansion.is_zero else self.split_leading_term(expansion).sign

    def split_by_trend(self, expansion: Expansion) -> tuple[Expansion, RationalFunction, Expansion]:
        """Return the growing terms, the constant term, and the rest, which includes every error."""
        trends = {scale: self.require_trend(scale) for scale in expansion.terms}
        growing = {scale: value for scale, value in expansion.terms.items() if trends[scale] > 0}
        vanishing = {scale: value for scale, value in expansion.terms.items() if trends[scale] < 0}
        return (
            Expansion(growing, {}),
            expansion.terms.get(UNIT_SCALE, ZERO),
            Expansion(vanishing, expansion.errors),
        )

    def apply_taylor_series(
        self, get_coefficient: Callable[[int], RationalFunction], argument: Expansion, remainder_bound: arb
    ) -> Expansion:
        """Return g(`argument`) by Taylor's theorem at 0, with Lagrange's remainder.

        `get_coefficient(k)` is g^(k)(0)/k!. `remainder_bound` bounds |g^(order)|/order! between 0 and
        `argument`.
        """
        result = make_term(get_coefficient(0))
        if argument.is_zero:
            return result
        argument_power = self.raise_to_power(self.convert_to_error(argument), self.order)
        truncation = Expansion({}, dict.fromkeys(argument_power.errors, arb(0)))
        parts, power = [result, self.multiply(argument_power, make_error(remainder_bound))], make_term(ONE)
        for index in range(1, self.order):
            power = self.add(self.multiply(power, argument), truncation)
            parts.append(self.multiply(power, make_term(get_coefficient(index))))
        return self.add(*parts)

    def compute_reciprocal(self, expansion: Expansion) -> Expansion:
        leading = self.split_leading_term(expansion)
        remainder_bound = (1 - leading.radius) ** -(self.order + 1)
        series = self.apply_taylor_series(lambda k: make_constant((-1) ** k), leading.rest, remainder_bound)
        return self.multiply(series, make_term(ONE / leading.coefficient, invert_scale(leading.scale)))

    def apply_logarithm(self, leading: LeadingTerm) -> Expansion:
        """Return the logarithm of the absolute value of the function that `leading` factors."""
        constant = functions.ln(leading.coefficient * leading.sign, self.oracle)
        series = self.apply_taylor_series(
            lambda k: make_constant(fmpq((-1) ** (k + 1), k)) if k else constant,
            leading.rest,
            (1 - leading.radius) ** -self.order / self.order,
        )
        return self.add(series, *[make_term(value, convert_to_scale(base)) for base, value in leading.scale])

    def apply_exponential(self, expansion: Expansion) -> Expansion:
        growing, constant, rest = self.split_by_trend(expansion)
        remainder_bound = self.bound(rest).exp() / factorial(self.order)
        series = self.apply_taylor_series(lambda k: ONE / factorial(k), rest, remainder_bound)
        scale = make_scale(
            (convert_to_base(term_scale), value) for term_scale, value in growing.terms.items()
        )
        return self.multiply(series, make_term(functions.exp(constant), scale))
