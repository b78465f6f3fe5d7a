"""Limits at the end of a fibre, from exact asymptotic series with explicit error terms.

Each result holds for every fixed value of the other variables, if the recorded obligations hold. Truncation
only adds error terms, and nothing is concluded while an error term may dominate.
"""

from collections.abc import Callable, Iterable, Sequence
from math import factorial, inf, prod
from typing import NamedTuple

from flint import fmpq

from mplproof.kernel.algebra import functions
from mplproof.kernel.algebra.cells import ObligationCollector
from mplproof.kernel.algebra.rational_functions import (
    ONE,
    ZERO,
    Atom,
    RationalFunction,
    make_constant,
    make_generator,
    make_variable,
    sum_all,
)
from mplproof.kernel.algebra.scales import (
    RECIPROCAL_T,
    UNIT_SCALE,
    Scale,
    convert_to_base,
    convert_to_scale,
    get_growth_sign,
    make_scale,
    multiply_scales,
    raise_scale,
)
from mplproof.kernel.errors import KernelError

EXPANSION_ORDERS = (1, 2, 3, 5, 8, 12)  # the numbers of Taylor terms to try
MAX_PRODUCTS = 4000  # of two terms, in one expansion
Z = make_variable("z")  # the variable of the templates of functions


class Series(NamedTuple):
    """The sum of coefficient * scale over `terms`, plus O(scale) for each of `errors`."""

    terms: dict[Scale, RationalFunction]
    errors: tuple[Scale, ...] = ()


class _InsufficientOrderError(Exception):
    """An error term may dominate the required term, so the expansion needs a higher order."""


class _NontrivialSignError(Exception):
    """The sign of a coefficient would need an obligation."""


def compute_limit(
    function: RationalFunction,
    variable_name: str,
    end: RationalFunction | None,
    from_above: bool,
    collector: ObligationCollector,
) -> RationalFunction | float:
    """Return the one-sided limit of `function` as `variable_name` tends to `end`. A float is infinite.

    An `end` of None is -infinity if `from_above`, and otherwise +infinity.
    """
    if end is not None:
        try:  # by continuity, if `function` is regular at `end`
            return collector.run_transaction(
                lambda tentative: functions.substitute(function, variable_name, end, tentative)
            )
        except KernelError:
            pass
    variable_series = _make_variable_series(end, from_above)
    for order in EXPANSION_ORDERS:

        def expand_to_limit(tentative: ObligationCollector, order: int = order) -> RationalFunction | float:
            return _SeriesExpander(tentative, order, variable_name, variable_series).compute_limit(function)

        try:
            return collector.run_transaction(expand_to_limit)
        except _InsufficientOrderError:
            continue
    raise KernelError(f"the limit was not found with {EXPANSION_ORDERS[-1]} terms")


def _make_variable_series(end: RationalFunction | None, from_above: bool) -> Series:
    """Return a function of t that tends to `end` from the given side as t decreases to 0."""
    direction = ONE if from_above else -ONE
    if end is None:
        return Series({RECIPROCAL_T: -direction})
    return Series({raise_scale(RECIPROCAL_T, -1): direction} | _make_constant_series(end).terms)


class _SeriesExpander:
    """Expands normal forms, with `variable_series` for `variable_name`, using `order` Taylor terms."""

    def __init__(
        self, collector: ObligationCollector, order: int, variable_name: str, variable_series: Series
    ) -> None:
        self.collector, self.order = collector, order
        self.variable_name, self.variable_series = variable_name, variable_series
        self._product_count = 0
        self._power_cache: dict[tuple[Atom, int, int], Series] = {}

    def compute_limit(self, function: RationalFunction) -> RationalFunction | float:
        series = self.expand_function(function)
        if self._diverges_at_sample(series):
            return self._require_divergence(series)[1] * inf
        return self._require_convergence(series)[0]

    def expand_function(self, function: RationalFunction) -> Series:
        numerator = self._expand_polynomial(function.numerator)
        if function.denominator_poly.is_one():
            return numerator
        denominator = self._expand_polynomial(function.denominator)
        return self._multiply_series(numerator, self._expand_reciprocal(denominator))

    def _expand_polynomial(self, polynomial: RationalFunction) -> Series:
        ring = polynomial.ring
        indices = [
            index for index, atom in enumerate(ring.atoms) if self.variable_name in atom.free_variables
        ]
        terms = []
        for exponents, coefficient in polynomial.collect_terms(indices).items():
            term = _make_constant_series(coefficient)
            for index, exponent in zip(indices, exponents, strict=True):
                if exponent:
                    term = self._multiply_series(term, self._expand_power(*ring.generators[index], exponent))
            terms.append(term)
        return self._add_series(terms)

    def _expand_power(self, atom: Atom, root_degree: int, exponent: int) -> Series:
        key = atom, root_degree, exponent
        if key not in self._power_cache:
            if exponent == 1:
                self._power_cache[key] = self._expand_generator(atom, root_degree)
            else:
                lower_half = self._expand_power(atom, root_degree, exponent // 2)
                upper_half = self._expand_power(atom, root_degree, exponent - exponent // 2)
                self._power_cache[key] = self._multiply_series(lower_half, upper_half)
        return self._power_cache[key]

    def _expand_generator(self, atom: Atom, root_degree: int) -> Series:
        argument = self.variable_series if atom.kind == "var" else self.expand_function(atom.arg)
        match atom.kind:
            case "ln":
                return self._expand_ln(argument)
            case "exp":
                return self._expand_exp(self._scale_series(argument, ONE / root_degree))
            case "var" | "root" if root_degree == 1:
                return argument
            case "var" | "root":
                return self._expand_exp(self._scale_series(self._expand_ln(argument), ONE / root_degree))
        if self._diverges_at_sample(argument):
            return self._expand_at_infinity(atom, argument)
        centre, offset = self._require_convergence(argument)
        if atom.kind == "lgamma" and centre.is_zero:  # ln gamma(z) = ln gamma(z + 1) - ln z
            singular_part = _differentiate_template(make_generator(Atom("ln", Z)), atom.order)
            regular_part = make_generator(Atom("lgamma", Z + 1, order=atom.order))
            return self._expand_template(regular_part - singular_part, argument)
        template = make_generator(Atom(atom.kind, Z, order=atom.order))

        def get_coefficient(k: int) -> RationalFunction:
            derivative = _differentiate_template(template, k)
            return functions.substitute(derivative, "z", centre, self.collector) / factorial(k)

        return self._expand_taylor_series(get_coefficient, offset)

    def _expand_template(self, template: RationalFunction, argument: Series) -> Series:
        """Expand `template`, a function of z alone, at z = `argument`."""
        return _SeriesExpander(self.collector, self.order, "z", argument).expand_function(template)

    def _expand_at_infinity(self, atom: Atom, argument: Series) -> Series:
        """Expand `atom` at a divergent `argument`.

        Each remainder has the order of the first omitted term: DLMF 5.11, 5.15 and 7.12.
        """
        if atom.kind in ("sin", "cos"):
            return Series({}, (UNIT_SCALE,))
        scale, sign = self._require_divergence(argument)
        if atom.kind == "atan":
            return self._expand_template(functions.PI * sign / 2 - functions.atan(ONE / Z), argument)
        if atom.kind == "lgamma":
            stirling_series = functions.build_stirling_series(atom.order, self.order)
            error = Series({}, (raise_scale(scale, -(2 * self.order + 1 + atom.order)),))
            return self._add_series([self._expand_template(stirling_series, argument), error])
        if atom.kind != "erfc":
            raise KernelError(f"an atom of kind {atom.kind!r} has no series at infinity")
        # erfc(z) is exp(-z^2)/sqrt(pi) times this odd series, plus 2 as z tends to -infinity.
        odd_template = sum_all(
            Z ** (-2 * k - 1) * fmpq(prod(range(1, 2 * k, 2)), (-2) ** k) for k in range(self.order)
        )
        error = Series({}, (raise_scale(scale, -2 * self.order - 1),))
        odd_series = self._add_series([self._expand_template(odd_template, argument), error])
        gaussian = self._expand_template(functions.exp(-Z * Z) / make_generator(Atom("pi"), 2), argument)
        limit = _make_constant_series(make_constant(1 - sign))
        return self._add_series([self._multiply_series(gaussian, odd_series), limit])

    def _expand_reciprocal(self, series: Series) -> Series:
        scale, coefficient, correction = self._factor_leading_term(series)
        leading_term = Series({raise_scale(scale, -1): ONE / coefficient})
        geometric_series = self._expand_taylor_series(lambda k: make_constant((-1) ** k), correction)
        return self._multiply_series(leading_term, geometric_series)

    def _expand_ln(self, series: Series) -> Series:
        scale, coefficient, correction = self._factor_leading_term(series)

        def get_coefficient(k: int) -> RationalFunction:
            return make_constant(fmpq((-1) ** (k + 1), k)) if k else functions.ln(coefficient, self.collector)

        bounded_part = self._expand_taylor_series(get_coefficient, correction)
        ln_scale = Series({convert_to_scale(base): exponent for base, exponent in scale})
        return self._add_series([ln_scale, bounded_part])

    def _expand_exp(self, series: Series) -> Series:
        divergent_terms, constant_term, vanishing_part = self._split_by_growth(series)
        exponents = [(convert_to_base(scale), coefficient) for scale, coefficient in divergent_terms.items()]
        leading_term = Series({make_scale(exponents): functions.exp(constant_term)})
        correction = self._expand_taylor_series(lambda k: ONE / factorial(k), vanishing_part)
        return self._multiply_series(leading_term, correction)

    def _expand_taylor_series(
        self, get_coefficient: Callable[[int], RationalFunction], offset: Series
    ) -> Series:
        """Expand the analytic function with Taylor coefficients `get_coefficient` at `offset`.

        `offset` tends to 0, and is O(its largest scale), so the remainder is O(that scale^order).
        """
        offset_scales = (*offset.terms, *offset.errors)
        error = self._add_series(
            [Series({}, tuple(raise_scale(scale, self.order) for scale in offset_scales))]
        )
        terms, power = [_make_constant_series(get_coefficient(0)), error], _make_constant_series(ONE)
        for k in range(1, self.order if offset_scales else 0):
            power = self._add_series([self._multiply_series(power, offset), error])
            terms.append(self._scale_series(power, get_coefficient(k)))
        return self._add_series(terms)

    def _factor_leading_term(self, series: Series) -> tuple[Scale, RationalFunction, Series]:
        """Write `series` as scale * coefficient * (1 + correction), and return the three.

        The obligations ensure that the coefficient has no zero and that the correction tends to 0.
        """
        if not series.terms:
            raise _InsufficientOrderError
        leading_scale, *other_scales = series.terms
        for scale in other_scales:
            if get_growth_sign(multiply_scales(scale, leading_scale, -1), self.collector.get_sample_sign) > 0:
                leading_scale = scale
        coefficient = series.terms[leading_scale]
        inverse = Series({raise_scale(leading_scale, -1): functions.divide(ONE, coefficient, self.collector)})
        _, correction = self._require_convergence(self._multiply_series(series, inverse))
        return leading_scale, coefficient, correction

    def _diverges_at_sample(self, series: Series) -> bool:
        """Return whether a term diverges at the sample point. This only selects which case to require."""
        return any(get_growth_sign(scale, self.collector.get_sample_sign) > 0 for scale in series.terms)

    def _require_divergence(self, series: Series) -> tuple[Scale, int]:
        """Require that `series` tends to an infinity, and return its leading scale and its sign."""
        scale, coefficient, _ = self._factor_leading_term(series)
        if get_growth_sign(scale, self.collector.require_strict_sign) <= 0:
            raise KernelError("the series does not diverge")
        return scale, self.collector.require_strict_sign(coefficient)

    def _require_convergence(self, series: Series) -> tuple[RationalFunction, Series]:
        """Require that `series` has a finite limit, and return the limit and the part that tends to 0."""
        divergent_terms, constant_term, vanishing_part = self._split_by_growth(series)
        if divergent_terms:
            raise KernelError("the series diverges")
        return constant_term, vanishing_part

    def _split_by_growth(
        self, series: Series
    ) -> tuple[dict[Scale, RationalFunction], RationalFunction, Series]:
        """Return the divergent terms of `series`, its constant term, and the part that tends to 0."""
        if any(get_growth_sign(scale, self.collector.require_strict_sign) >= 0 for scale in series.errors):
            raise _InsufficientOrderError
        divergent_terms, vanishing_terms = {}, {}
        for scale, coefficient in series.terms.items():
            growth_sign = get_growth_sign(scale, self.collector.require_strict_sign)
            if growth_sign > 0:
                divergent_terms[scale] = coefficient
            elif growth_sign < 0:
                vanishing_terms[scale] = coefficient
        return divergent_terms, series.terms.get(UNIT_SCALE, ZERO), Series(vanishing_terms, series.errors)

    def _scale_series(self, series: Series, factor: RationalFunction) -> Series:
        return self._multiply_series(series, _make_constant_series(factor))

    def _multiply_series(self, left: Series, right: Series) -> Series:
        left_scales, right_scales = (*left.terms, *left.errors), (*right.terms, *right.errors)
        self._product_count += len(left_scales) * len(right_scales)
        if self._product_count > MAX_PRODUCTS:
            raise KernelError(f"the series is too long: it needs over {MAX_PRODUCTS} products of terms")
        errors = self._select_dominant_errors(
            [multiply_scales(error, scale) for error in left.errors for scale in right_scales]
            + [multiply_scales(error, scale) for error in right.errors for scale in left_scales]
        )
        terms = [
            (scale, left_coefficient * right_coefficient)
            for left_scale, left_coefficient in left.terms.items()
            for right_scale, right_coefficient in right.terms.items()
            if not self._is_absorbed(scale := multiply_scales(left_scale, right_scale), errors)
        ]
        return _make_series(terms, errors)

    def _add_series(self, summands: Sequence[Series]) -> Series:
        errors = self._select_dominant_errors(error for summand in summands for error in summand.errors)
        terms = [
            (scale, coefficient)
            for summand in summands
            for scale, coefficient in summand.terms.items()
            if not self._is_absorbed(scale, errors)
        ]
        return _make_series(terms, errors)

    def _select_dominant_errors(self, errors: Iterable[Scale]) -> tuple[Scale, ...]:
        dominant_errors: list[Scale] = []
        for error in errors:
            if not self._is_absorbed(error, dominant_errors):
                dominant_errors = [
                    other for other in dominant_errors if not self._is_absorbed(other, [error])
                ]
                dominant_errors.append(error)
        return tuple(dominant_errors)

    def _is_absorbed(self, scale: Scale, errors: Sequence[Scale]) -> bool:
        """Return whether `scale` is trivially O(one of `errors`). Returning False is always sound."""
        for error in errors:
            try:
                if get_growth_sign(multiply_scales(scale, error, -1), self._get_trivial_sign) <= 0:
                    return True
            except _NontrivialSignError:
                continue
        return False

    def _get_trivial_sign(self, function: RationalFunction) -> int:
        sign = self.collector.cell.get_sample_sign(function)
        if function.rational is None and not self.collector.is_trivially_positive(
            function * sign, strict=True
        ):
            raise _NontrivialSignError
        return sign


def _make_constant_series(value: RationalFunction) -> Series:
    return Series({} if value.is_zero else {UNIT_SCALE: value})


def _make_series(terms: Iterable[tuple[Scale, RationalFunction]], errors: tuple[Scale, ...]) -> Series:
    """Return the series of (scale, coefficient) `terms`, adding the coefficients of equal scales."""
    sums: dict[Scale, RationalFunction] = {}
    for scale, coefficient in terms:
        sums[scale] = sums.get(scale, ZERO) + coefficient
    return Series({scale: total for scale, total in sums.items() if not total.is_zero}, errors)


def _differentiate_template(template: RationalFunction, order: int) -> RationalFunction:
    for _ in range(order):
        template = functions.differentiate(template, "z")
    return template
