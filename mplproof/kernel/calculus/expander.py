"""The asymptotic expansion of an expression along a path.

Success shows that the expression is defined wherever the expansion is valid. `UndefinedOnCellError` shows
that it is defined nowhere there. Logarithms are natural.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, reduce
from math import factorial, prod
from typing import NamedTuple

from flint import arb, fmpq

from mplproof.core.expressions import PI, Apply, Binder, Expr, Number, Relation, make_call, split_links
from mplproof.core.operators import RANGE_OPERATORS, SCALAR_COMPARATORS, Operator
from mplproof.core.statements import is_scalar_expression
from mplproof.core.traversal import substitute
from mplproof.kernel.algebra import functions
from mplproof.kernel.algebra.rational_functions import (
    ONE,
    ZERO,
    Atom,
    RationalFunction,
    make_constant,
    make_generator,
    make_variable,
)
from mplproof.kernel.algebra.scales import RECIPROCAL_T, UNIT_SCALE, Scale
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.calculus.expansions import (
    Expansion,
    ExpansionArithmetic,
    InsufficientOrderError,
    make_error,
    make_term,
)
from mplproof.kernel.calculus.scale_bounds import invert_scale
from mplproof.kernel.errors import KernelError, UndefinedOnCellError
from mplproof.kernel.evaluation.ball_arithmetic import evaluate_polygamma
from mplproof.kernel.evaluation.points import SIGNS
from mplproof.kernel.operator_properties import expand_definition
from mplproof.kernel.typecheck import get_integer_conditions
lazy from mplproof.kernel.calculus.variable_ranges import expand_range

MAX_MULTIPLIED_EXPONENT = 16  # a larger integer power goes through exp and ln
HALF = Number(Fraction(1, 2))
_GAMMA_QUOTIENTS = (Operator.GAMMA, Operator.FACTORIAL, Operator.BINOMIAL)
_PLACEHOLDER = "z"  # the variable of `functions.build_stirling_series`


def _call(operator: Operator) -> Callable[[Expr], Expr]:
    return lambda argument: make_call(operator, argument)


exp, ln, sqrt, atan = map(_call, (Operator.EXP, Operator.LN, Operator.SQRT, Operator.ATAN))
sin, cos, gamma, erfc = map(_call, (Operator.SIN, Operator.COS, Operator.GAMMA, Operator.ERFC))

# Each definition has exactly the domain of its function.
_DEFINITIONS: dict[Operator, Callable[[Expr], Expr]] = {
    Operator.LOG: ln,
    Operator.SQRT: lambda u: u**HALF,
    Operator.TAN: lambda u: sin(u) / cos(u),
    Operator.SINH: lambda u: (exp(u) - exp(-u)) / 2,
    Operator.COSH: lambda u: (exp(u) + exp(-u)) / 2,
    Operator.TANH: lambda u: (exp(2 * u) - 1) / (exp(2 * u) + 1),
    Operator.ASIN: lambda u: 2 * atan(u / (1 + sqrt(1 - u**2))),
    Operator.ACOS: lambda u: PI / 2 - make_call(Operator.ASIN, u),
    Operator.ASINH: lambda u: ln(u + sqrt(u**2 + 1)),
    Operator.ACOSH: lambda u: ln(u + sqrt(u - 1) * sqrt(u + 1)),
    Operator.ATANH: lambda u: (ln(1 + u) - ln(1 - u)) / 2,
    Operator.ERF: lambda u: 1 - erfc(u),
    Operator.FACTORIAL: lambda u: gamma(u + 1),
    Operator.CEIL: lambda u: -make_call(Operator.FLOOR, -u),
}


class Path(NamedTuple):
    """The values of the variable `name` as a function of y.

    If `is_integer`, both y and the variable are integers. If `phase` is given, y runs through a sequence
    that tends to `phase` modulo 2 pi. One exists among the integers too, since pi is irrational.
    """

    name: str
    value: Expansion
    is_integer: bool = False
    phase: RationalFunction | None = None


def make_integer_path(name: str, period: int = 1, residue: int = 0) -> Path:
    """Return the path `period * y + residue`."""
    terms = {RECIPROCAL_T: make_constant(period)} | make_term(make_constant(residue)).terms
    return Path(name, Expansion(terms, {}), is_integer=True)


def make_real_path(name: str, end: RationalFunction | None, side: int) -> Path:
    """Return the path to `end` from above if `side` is 1, and from below if it is -1.

    If `end` is None, the path leads to the infinity that is approached from that side.
    """
    if end is None:
        return Path(name, make_term(make_constant(-side), RECIPROCAL_T))
    return Path(name, Expansion({invert_scale(RECIPROCAL_T): make_constant(side)} | make_term(end).terms, {}))


class Expander:
    def __init__(self, arithmetic: ExpansionArithmetic, path: Path) -> None:
        self.arithmetic, self.oracle, self.path = arithmetic, arithmetic.oracle, path
        if path.name in self.oracle.names:
            raise KernelError(f"the bound variable {path.name} is also a parameter")
        self._cache: dict[Expr, Expansion] = {}

    def expand(self, node: Expr) -> Expansion:
        if node not in self._cache:
            self._cache[node] = self._compute_expansion(node)
        return self._cache[node]

    def require_sign(self, node: Expr) -> int:
        return self.arithmetic.require_sign(self.expand(node))

    def is_integer(self, node: Expr) -> bool:
        """Return True only if `node` is an integer wherever it is defined."""
        integers = self.oracle.integers | ({self.path.name} if self.path.is_integer else set())
        exponents = get_integer_conditions(node, integers)
        return exponents is not None and all(self.require_sign(exponent) >= 0 for exponent in exponents)

    def tends_to_infinity(self, node: Expr) -> bool:
        """Return True only if `node` tends to an infinity of either sign."""
        expansion = self.expand(node)
        if self.arithmetic.split_by_trend(expansion)[0].is_zero:
            return False
        return self.arithmetic.require_trend(self.arithmetic.split_leading_term(expansion).scale) > 0

    def _compute_expansion(self, node: Expr) -> Expansion:
        if self.path.name not in node.free_variables and is_scalar_expression(node):
            return make_term(self.oracle.normalize(node))
        match node:
            case _ if node.operator is Operator.VARIABLE:
                return self.path.value
            case Binder(operator) if operator in (*RANGE_OPERATORS, Operator.SERIES, Operator.INTEGRAL):
                return expand_range(self, node)
            case Apply(Operator.ADD, operands):
                return self.arithmetic.add(*map(self.expand, operands))
            case Apply(Operator.MUL, operands):
                return reduce(self.arithmetic.multiply, map(self.expand, operands))
            case Apply(Operator.DIV, (dividend, divisor)):
                return self.arithmetic.multiply(self.expand(dividend), self._expand_reciprocal(divisor))
            case Apply(Operator.POW, (base, exponent)):
                return self._expand_power(base, exponent)
            case Apply(Operator.MIN | Operator.MAX):
                return self._expand_extremum(node)
            case Apply(Operator.BINOMIAL, (top, bottom)):
                return self._expand_binomial(node, top, bottom)
            case Apply(Operator.BINARY_ENTROPY | Operator.KL, operands):
                if any(self.require_sign(each) <= 0 or self.require_sign(1 - each) <= 0 for each in operands):
                    raise KernelError(f"an argument of {node.operator} is not strictly between 0 and 1")
                return self.expand(expand_definition(node, "e"))
            case Apply(Operator.INDICATOR, conditions):
                return make_term(ONE if all(map(self.is_true, conditions)) else ZERO)
            case Apply(Operator.CASES, operands):
                return self._expand_cases(operands)
            case Apply(_, (argument,)):
                return self._expand_unary(node, argument)
        raise KernelError(f"{node.operator} has no asymptotic expansion")

    def _expand_unary(self, node: Apply, argument: Expr) -> Expansion:
        match node.operator:
            case operator if operator in _DEFINITIONS:
                return self.expand(_DEFINITIONS[operator](argument))
            case Operator.NEG:
                return self.arithmetic.multiply(self.expand(argument), make_term(-ONE))
            case Operator.EXP:
                return self.arithmetic.apply_exponential(self.expand(argument))
            case Operator.LN if argument.operator in _GAMMA_QUOTIENTS and self._has_positive_gamma_arguments(
                argument
            ):
                return self._expand_log_gamma_quotient(argument)
            case Operator.LN:
                if self.require_sign(argument) <= 0:
                    raise UndefinedOnCellError("the logarithm of a number that is not positive")
                return self._expand_log_magnitude(argument)
            case Operator.ABS:
                return self._expand_absolute_value(argument)
            case Operator.FLOOR:
                return self._expand_floor(argument)
            case Operator.SIN | Operator.COS:
                return self._expand_sinusoid(node.operator.value, argument)
            case Operator.ATAN if self.tends_to_infinity(argument):
                return self.expand(self.require_sign(argument) * PI / 2 - atan(1 / argument))
            case Operator.ATAN:  # the k-th derivative is at most (k - 1)!
                return self._apply_atom("atan", self.expand(argument), arb(1))
            case Operator.ERFC if self.tends_to_infinity(argument):
                return self._expand_erfc_at_infinity(argument)
            case Operator.ERFC:  # the k-th derivative is at most 2 k!, by Cramér's inequality (DLMF 18.14.9)
                return self._apply_atom("erfc", self.expand(argument), arb(2))
            case Operator.GAMMA:
                return self.arithmetic.apply_exponential(self._expand_log_gamma(argument, 0))
            case Operator.POLYGAMMA if node.order is not None:
                return self._expand_log_gamma(argument, node.order + 1)
        raise KernelError(f"{node.operator} has no asymptotic expansion")

    def _expand_reciprocal(self, divisor: Expr) -> Expansion:
        if self.expand(divisor).is_zero:
            raise UndefinedOnCellError("division by zero")
        return self.arithmetic.compute_reciprocal(self.expand(divisor))

    def _expand_log_magnitude(self, node: Expr) -> Expansion:
        return self.arithmetic.apply_logarithm(self.arithmetic.split_leading_term(self.expand(node)))

    def _expand_power(self, base: Expr, exponent: Expr) -> Expansion:
        arithmetic, exponent_expansion = self.arithmetic, self.expand(exponent)
        count = _get_exact_rational(exponent_expansion)
        if count is not None and count.q == 1 and abs(count) <= MAX_MULTIPLIED_EXPONENT:
            factor = self.expand(base) if count >= 0 else self._expand_reciprocal(base)
            return arithmetic.raise_to_power(factor, abs(int(count.p)))
        base_sign = self.require_sign(base)
        if base_sign == 0:
            if self.require_sign(exponent) < 0:
                raise UndefinedOnCellError("zero to a negative power")
            return make_term(ZERO)
        logarithm = arithmetic.multiply(exponent_expansion, self._expand_log_magnitude(base))
        if base_sign > 0:
            return arithmetic.apply_exponential(logarithm)
        if not self.is_integer(exponent) and self.require_sign(
            exponent - make_call(Operator.FLOOR, exponent)
        ):
            raise UndefinedOnCellError("a negative number to a power that is not an integer")
        return arithmetic.multiply(self.expand(cos(PI * exponent)), arithmetic.apply_exponential(logarithm))

    def _reduce_modulo(self, expansion: Expansion, modulus: RationalFunction) -> Expansion:
        """Drop the terms that are an integer multiple of `modulus` times a positive power of an integer y."""
        if not self.path.is_integer:
            return expansion
        terms = {
            scale: value
            for scale, value in expansion.terms.items()
            if not (_is_natural_power(scale) and _is_integer_constant(value / modulus))
        }
        return Expansion(terms, expansion.errors)

    def _expand_absolute_value(self, argument: Expr) -> Expansion:
        expansion = self.expand(argument)
        try:
            sign = self.arithmetic.require_sign(expansion)
        except InsufficientOrderError:
            return self.arithmetic.convert_to_error(expansion)
        return self.arithmetic.multiply(expansion, make_term(make_constant(sign)))

    def _expand_extremum(self, node: Apply) -> Expansion:
        direction = 1 if node.operator is Operator.MAX else -1
        best, *others = node.args
        try:
            for other in others:
                best = other if self.require_sign(other - best) == direction else best
        except InsufficientOrderError:
            return self.expand(expand_definition(node, "e"))
        return self.expand(best)

    def is_true(self, condition: Expr) -> bool:
        if not isinstance(condition, Relation) or not set(condition.comparators) <= set(SCALAR_COMPARATORS):
            raise KernelError("expected a scalar relation as a condition")
        try:
            signs = [self.require_sign(link.args[0] - link.args[1]) for link in split_links(condition)]
        except UndefinedOnCellError as error:
            raise KernelError("a condition is undefined") from error
        return all(sign in SIGNS[name] for sign, name in zip(signs, condition.comparators, strict=True))

    def _expand_cases(self, operands: tuple[Expr, ...]) -> Expansion:
        for condition, value in zip(operands[::2], operands[1::2], strict=False):
            if self.is_true(condition):
                return self.expand(value)
        if len(operands) % 2 == 0:
            raise UndefinedOnCellError("no case applies")
        return self.expand(operands[-1])

    def _expand_floor(self, argument: Expr) -> Expansion:
        arithmetic, expansion = self.arithmetic, self.expand(argument)
        if self.is_integer(argument):
            return expansion
        reduced = self._reduce_modulo(expansion, ONE)
        constant = reduced.terms.get(UNIT_SCALE, ZERO).rational
        if constant is not None:
            integer_part = Expansion({s: c for s, c in expansion.terms.items() if s not in reduced.terms}, {})
            for candidate in (constant.floor(), constant.floor() - 1):
                low, high = (make_term(make_constant(int(candidate) + step)) for step in (0, 1))
                try:
                    low_sign = arithmetic.require_sign(arithmetic.subtract(reduced, low))
                    high_sign = arithmetic.require_sign(arithmetic.subtract(reduced, high))
                except InsufficientOrderError:
                    break
                if low_sign >= 0 > high_sign:
                    return arithmetic.add(integer_part, low)
        return arithmetic.add(expansion, make_term(-functions.HALF), make_error(arb(0.5)))

    def _expand_sinusoid(self, kind: str, argument: Expr) -> Expansion:
        arithmetic = self.arithmetic
        angle = self._reduce_modulo(self.expand(argument), functions.PI * 2)
        frequency = angle.terms.get(RECIPROCAL_T)
        if self.path.phase is not None and frequency is not None and _is_integer_constant(frequency):
            shift = Expansion({RECIPROCAL_T: -frequency}, {UNIT_SCALE: arb(0)})
            angle = arithmetic.add(angle, shift, make_term(frequency * self.path.phase))
        if any(arithmetic.require_trend(scale) > 0 for scale in angle.scales):
            return make_error(arb(1))
        if UNIT_SCALE in angle.errors and not angle.errors[UNIT_SCALE] < 0.5:
            return make_error(arb(1))
        return self._apply_atom(kind, angle, arb(1) / factorial(arithmetic.order))

    def _apply_atom(self, kind: str, argument: Expansion, remainder_bound: arb, order: int = 0) -> Expansion:
        """Apply the function of an atom of `kind` and `order` to a bounded `argument`."""
        growing, center, rest = self.arithmetic.split_by_trend(argument)
        self.arithmetic.bound(rest)
        if not growing.is_zero:
            raise InsufficientOrderError

        def get_coefficient(index: int) -> RationalFunction:
            derivative = _differentiate_atom(kind, order, index)
            return functions.substitute(derivative, _PLACEHOLDER, center, self.oracle) / factorial(index)

        return self.arithmetic.apply_taylor_series(get_coefficient, rest, remainder_bound)

    def _expand_erfc_at_infinity(self, argument: Expr) -> Expansion:
        """For a positive argument, the remainder is at most the first omitted term (DLMF 7.12.1)."""
        if self.require_sign(argument) < 0:
            return self.expand(2 - erfc(-argument))
        *terms, omitted = (
            self.expand(Number(Fraction(prod(range(1, 2 * k, 2)), (-2) ** k)) * (1 / argument) ** (2 * k + 1))
            for k in range(self.arithmetic.order // 2 + 2)
        )
        series = self.arithmetic.add(*terms, self.arithmetic.convert_to_error(omitted))
        return self.arithmetic.multiply(series, self.expand(exp(-(argument**2)) / sqrt(PI)))

    def _expand_log_gamma(self, argument: Expr, order: int) -> Expansion:
        """Expand the derivative of ln gamma of this `order`, at a positive `argument`.

        The remainder of Stirling's series, and of each derivative of it, is at most the first omitted term
        (DLMF 5.11(ii), 5.15.8).
        """
        arithmetic = self.arithmetic
        if self.require_sign(argument) <= 0:
            raise KernelError("gamma has no asymptotic expansion at an argument that is not positive")
        if self.tends_to_infinity(argument):
            series, omitted = (
                self.expand(substitute(template, {_PLACEHOLDER: argument}))
                for template in _build_stirling_templates(order, arithmetic.order // 2)
            )
            return arithmetic.add(series, arithmetic.convert_to_error(omitted))
        _, center, rest = arithmetic.split_by_trend(self.expand(argument))
        if center.is_zero:  # ln gamma(z) = ln gamma(z + 1) - ln z
            pole = substitute(build_expression(_differentiate_atom("ln", 0, order)), {_PLACEHOLDER: argument})
            return arithmetic.subtract(self._expand_log_gamma(argument + 1, order), self.expand(pole))
        radius, remainder_bound = arithmetic.bound(rest), arb.nan()
        if not center.free_variables and (minimum := self.oracle.evaluate_at_sample(center) - radius) > 0:
            # From the second on, each derivative decreases in absolute value.
            remainder_bound = abs(evaluate_polygamma(order + arithmetic.order - 1, minimum))
        elif not radius.is_zero():
            raise InsufficientOrderError
        return self._apply_atom("lgamma", self.expand(argument), remainder_bound, order)

    def _expand_binomial(self, node: Expr, top: Expr, bottom: Expr) -> Expansion:
        if self.require_sign(top + 1) <= 0:
            raise UndefinedOnCellError("binomial(n, k) needs n > -1")
        for part, other in ((bottom, top - bottom), (top - bottom, bottom)):
            if self.require_sign(part + 1) <= 0:  # 1/gamma(z + 1) = -sin(pi z) gamma(-z)/pi, also at poles
                if self.is_integer(part):
                    return make_term(ZERO)
                return self.expand(-sin(PI * part) * gamma(-part) / PI * gamma(top + 1) / gamma(other + 1))
        return self.arithmetic.apply_exponential(self._expand_log_gamma_quotient(node))

    def _has_positive_gamma_arguments(self, node: Expr) -> bool:
        return all(self.require_sign(argument) > 0 for argument in _list_gamma_arguments(node))

    def _expand_log_gamma_quotient(self, node: Expr) -> Expansion:
        """Expand the logarithm of `node`, which may succeed where a remainder is too large for `node`."""
        dividend, *divisors = (
            self._expand_log_gamma(argument, 0) for argument in _list_gamma_arguments(node)
        )
        return self.arithmetic.subtract(dividend, self.arithmetic.add(*divisors))


def _list_gamma_arguments(node: Expr) -> list[Expr]:
    """Return a, b, ... such that the gamma, factorial or binomial `node` is gamma(a)/(gamma(b) ...)."""
    first, last = node.args[0], node.args[-1]
    if node.operator is Operator.BINOMIAL:
        return [first + 1, last + 1, first - last + 1]
    return [first if node.operator is Operator.GAMMA else first + 1]


def _get_exact_rational(expansion: Expansion) -> fmpq | None:
    is_constant = not expansion.errors and expansion.terms.keys() <= {UNIT_SCALE}
    return expansion.terms.get(UNIT_SCALE, ZERO).rational if is_constant else None


def _is_integer_constant(function: RationalFunction) -> bool:
    return function.rational is not None and function.rational.q == 1


def _is_natural_power(scale: Scale) -> bool:
    if len(scale) != 1 or scale[0][0] != 1:
        return False
    exponent = scale[0][1].rational
    return exponent is not None and exponent.q == 1 and exponent > 0


@lru_cache(256)
def _differentiate_atom(kind: str, order: int, count: int) -> RationalFunction:
    if count:
        return functions.differentiate(_differentiate_atom(kind, order, count - 1), _PLACEHOLDER)
    return make_generator(Atom(kind, make_variable(_PLACEHOLDER), order=order))


@lru_cache(64)
def _build_stirling_templates(order: int, term_count: int) -> tuple[Expr, Expr]:
    """Return Stirling's series with `term_count` Bernoulli terms, and its first omitted term."""
    series, longer = (functions.build_stirling_series(order, count) for count in (term_count, term_count + 1))
    terms = [build_expression(monomial * value) for value, monomial in functions.split_summands(series)]
    return make_call(Operator.ADD, 0, *terms), build_expression(longer - series)
