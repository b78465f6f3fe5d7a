"""Elementary functions of normal forms, their derivatives, and substitution.

A normal form is *regular* on a cell if its atoms are analytic there and its denominator has no zero. Each
function here maps regular forms to a regular form, provided that the signs it requires of `oracle` hold.
"""

from functools import lru_cache
from math import comb, factorial
from typing import Protocol

from flint import fmpq, fmpz

from mplproof.kernel.algebra.composition import apply_chain_rule, compose_polynomial
from mplproof.kernel.algebra.rational_functions import (
    CACHE_SIZE,
    ONE,
    ZERO,
    Atom,
    RationalFunction,
    factorize,
    make_constant,
    make_generator,
    make_polynomial,
    make_quotient,
    make_variable,
    multiply_all,
    sum_all,
)
from mplproof.kernel.errors import KernelError, UndefinedOnCellError

# The largest p and q for which exp(p/q * m) is a power of exp(m), and the largest shift of gamma's argument.
MAX_EXPANDED_COEFFICIENT = 64
MAX_ANGLE_MULTIPLE = 8  # the largest n for which cos(n*m) and sin(n*m) are expanded
PI = make_generator(Atom("pi"))
HALF = make_constant(fmpq(1, 2))


class SignOracle(Protocol):
    """Provides the signs of regular normal forms on one cell."""

    def require_strict_sign(self, function: RationalFunction) -> int:
        """Return +1 or -1: the sign of `function` on the whole cell, if the recorded obligations hold."""

    def is_trivially_positive(self, function: RationalFunction, strict: bool) -> bool:
        """Return whether `function > 0` (`>= 0` unless `strict`) holds with no obligation."""

    def get_sample_sign(self, function: RationalFunction) -> int:
        """Return the sign of `function` at one point of the cell."""


def divide(dividend: RationalFunction, divisor: RationalFunction, oracle: SignOracle) -> RationalFunction:
    """Return `dividend / divisor`, and require that `divisor` has no zero."""
    if divisor.is_zero:
        raise UndefinedOnCellError("division by zero")
    oracle.require_strict_sign(divisor)
    return dividend / divisor


def ln(argument: RationalFunction, oracle: SignOracle) -> RationalFunction:
    """Return the sum of the logarithms of the absolute values of the factors of `argument`.

    `argument` is required to have no zero, so each factor has a constant sign on the connected cell.
    """
    if argument.is_zero or oracle.require_strict_sign(argument) < 0:
        raise UndefinedOnCellError("the logarithm of a number that is not positive")
    constant, factors = factorize(argument)
    return _ln_rational(abs(constant)) + sum_all(
        _ln_factor(factor * oracle.get_sample_sign(factor)) * exponent for factor, exponent in factors
    )


def _ln_rational(number: fmpq) -> RationalFunction:
    denominator_powers = [(factor, -exponent) for factor, exponent in _factorize_integer(number.q)]
    return sum_all(
        make_generator(Atom("ln", make_constant(int(factor)))) * int(exponent)
        for factor, exponent in [*_factorize_integer(number.p), *denominator_powers]
    )


def _factorize_integer(number: fmpz) -> list[tuple[fmpz, int]]:
    """Return (factor, exponent) pairs for the small prime factors of `number` and for their cofactor."""
    return list(number.factor_smooth(15)) if number.bit_length() < 4000 else [(number, 1)]


@lru_cache(CACHE_SIZE)
def _ln_factor(factor: RationalFunction) -> RationalFunction:
    """Return the logarithm of a positive irreducible polynomial."""
    if factor.generator is None:
        return make_generator(Atom("ln", factor))
    atom, root_degree = factor.generator
    if atom.kind == "exp":
        return atom.arg / root_degree
    radicand = atom.arg if atom.kind == "root" else make_generator(atom)
    return make_generator(Atom("ln", radicand)) / root_degree


@lru_cache(CACHE_SIZE)
def split_summands(function: RationalFunction) -> tuple[tuple[fmpq, RationalFunction], ...]:
    """Return (coefficient, summand) pairs that add up to `function`.

    Each summand is a monomial, or a monomial over a denominator, so that related functions share summands.
    """
    atom_indices = [index for index, atom in enumerate(function.ring.atoms) if atom.kind != "var"]
    summands = []
    for exponents, variable_polynomial in function.collect_terms(atom_indices).items():
        atom_monomial = multiply_all(
            make_generator(*function.ring.generators[index]) ** exponent
            for index, exponent in zip(atom_indices, exponents, strict=True)
        )
        group = variable_polynomial * atom_monomial / function.denominator
        ring = group.ring
        quotient, remainder = divmod(group.numerator_poly, group.denominator_poly)
        for numerator, denominator in ((quotient, ring.one), (remainder, group.denominator_poly)):
            for monomial, coefficient in numerator.terms():
                summand = make_quotient(ring, ring.context.from_dict({monomial: 1}), denominator)
                summands.append((coefficient, summand))
    return tuple(summands)


@lru_cache(CACHE_SIZE)
def exp(argument: RationalFunction) -> RationalFunction:
    return multiply_all(
        _exp_summand(coefficient, summand) for coefficient, summand in split_summands(argument)
    )


def _exp_summand(coefficient: fmpq, summand: RationalFunction) -> RationalFunction:
    """Return exp(`coefficient` * `summand`). If `summand` is ln(P), P is positive and this is its power."""
    generator = summand.generator
    log_argument = generator[0].arg if generator is not None and generator[0].kind == "ln" else None
    if max(abs(coefficient.p), coefficient.q) > MAX_EXPANDED_COEFFICIENT or (
        log_argument is not None and not is_worth_expanding(log_argument, int(abs(coefficient).floor()))
    ):
        return make_generator(Atom("exp", summand * abs(coefficient))) ** (1 if coefficient > 0 else -1)
    if log_argument is None:
        base = Atom("exp", summand)
    elif log_argument.generator and log_argument.generator[0].kind in ("var", "pi"):
        base = log_argument.generator[0]
    else:
        base = Atom("root", log_argument)
    return make_generator(base, int(coefficient.q)) ** int(coefficient.p)


def is_worth_expanding(base: RationalFunction, exponent: int) -> bool:
    """Return whether `base` to the power `exponent` is expanded, and not kept as exp(exponent*ln(base))."""
    if exponent <= 2:
        return True
    term_count = max(len(base.numerator_poly), len(base.denominator_poly))
    return base.can_expand(exponent) and comb(term_count + exponent - 1, exponent) <= 4000 / exponent


def power(base: RationalFunction, exponent: RationalFunction, oracle: SignOracle) -> RationalFunction:
    """Return `base` to the power `exponent`, and require that `base` is positive."""
    return exp(exponent * ln(base, oracle))


def sqrt(argument: RationalFunction, oracle: SignOracle) -> RationalFunction:
    """Return the square root, and require that `argument` is positive unless it is identically 0."""
    return argument if argument.is_zero else power(argument, HALF, oracle)


def _sqrt_prime(prime: int) -> RationalFunction:
    return make_generator(Atom("root", make_constant(prime)), 2)


@lru_cache(CACHE_SIZE)
def cos_sin(argument: RationalFunction) -> tuple[RationalFunction, RationalFunction]:
    """Return the cosine and the sine of `argument`, expanded by the angle addition formulas."""
    cosine, sine = ONE, ZERO
    for coefficient, summand in split_summands(argument):
        if summand == PI and (coefficient * 12).q == 1:  # a multiple of pi/12
            step_count = int((coefficient * 12).p % 24)
            step_cosine = _sqrt_prime(2) * (_sqrt_prime(3) + 1) / 4
            step_sine = _sqrt_prime(2) * (_sqrt_prime(3) - 1) / 4
        else:
            step_count = abs(int(coefficient.p)) if abs(coefficient.p) <= MAX_ANGLE_MULTIPLE else 1
            step_angle = summand * (abs(coefficient) / step_count)
            step_cosine = make_generator(Atom("cos", step_angle))
            step_sine = make_generator(Atom("sin", step_angle)) * (1 if coefficient > 0 else -1)
        for _ in range(step_count):
            cosine, sine = cosine * step_cosine - sine * step_sine, sine * step_cosine + cosine * step_sine
    return cosine, sine


def atan(argument: RationalFunction) -> RationalFunction:
    if argument.numerator_poly.leading_coefficient() < 0:
        return -atan(-argument)
    exact_values = {ZERO: ZERO, ONE: PI / 4, _sqrt_prime(3): PI / 3, _sqrt_prime(3) / 3: PI / 6}
    return exact_values[argument] if argument in exact_values else make_generator(Atom("atan", argument))


def asin(argument: RationalFunction, oracle: SignOracle) -> RationalFunction:
    cosine = sqrt(ONE - argument * argument, oracle)
    return PI / 2 * oracle.require_strict_sign(argument) if cosine.is_zero else atan(argument / cosine)


def erfc(argument: RationalFunction) -> RationalFunction:
    if argument.numerator_poly.leading_coefficient() < 0:
        return -erfc(-argument) + 2
    return ONE if argument.is_zero else make_generator(Atom("erfc", argument))


def lgamma(order: int, z: RationalFunction, oracle: SignOracle) -> RationalFunction:
    """Return the derivative of ln gamma of `order` at `z`, and require that `z` is positive.

    The recurrence gamma(z + 1) = z*gamma(z), for z > 0, moves the constant term of `z` towards [0, 1).
    """
    ln_z = ln(z, oracle)
    origin = dict.fromkeys(range(len(z.ring.atoms)), 0)
    constant_term = make_polynomial(z.ring, (z.numerator_poly // z.denominator_poly).subs(origin)).rational
    if constant_term is not None and abs(constant_term) < MAX_EXPANDED_COEFFICIENT:
        if constant_term < 0:
            return lgamma(order, z + 1, oracle) - (_differentiate_ln(order, z) if order else ln_z)
        if constant_term >= 1 and oracle.is_trivially_positive(z - 1, strict=True):
            shifted = lgamma(order, z - 1, oracle)
            return shifted + (_differentiate_ln(order, z - 1) if order else ln(z - 1, oracle))
    if order == 0 and z in (ONE, HALF):
        return ZERO if z == ONE else _ln_factor(PI) / 2
    return make_generator(Atom("lgamma", z, order=order))


def _differentiate_ln(order: int, z: RationalFunction) -> RationalFunction:
    """Return the derivative of ln of `order` >= 1 at `z`."""
    return z**-order * (factorial(order - 1) * (1 if order % 2 else -1))


@lru_cache(CACHE_SIZE)
def build_stirling_series(order: int, term_count: int) -> RationalFunction:
    """Return the derivative of `order` of ln gamma(z)'s series to `term_count` terms (DLMF 5.11.1)."""
    if order:
        return differentiate(build_stirling_series(order - 1, term_count), "z")
    z = make_variable("z")
    bernoulli_terms = sum_all(
        z ** (1 - 2 * k) * (fmpq.bernoulli(2 * k) / (2 * k * (2 * k - 1))) for k in range(1, term_count + 1)
    )
    ln_two_pi = _ln_rational(fmpq(2)) + _ln_factor(PI)
    return (z - HALF) * _ln_factor(z) - z + ln_two_pi / 2 + bernoulli_terms


@lru_cache(CACHE_SIZE)
def differentiate(function: RationalFunction, variable_name: str) -> RationalFunction:
    if variable_name not in function.free_variables:
        return ZERO
    generator_derivatives = [
        _differentiate_generator(atom, root_degree, variable_name)
        for atom, root_degree in function.ring.generators
    ]
    return apply_chain_rule(function, generator_derivatives)


@lru_cache(CACHE_SIZE)
def _differentiate_generator(atom: Atom, root_degree: int, variable_name: str) -> RationalFunction:
    """Return the derivative of a generator. Each divisor is positive wherever the generator is defined."""
    if variable_name not in atom.free_variables:
        return ZERO
    argument, generator = atom.arg, make_generator(atom, root_degree)
    match atom.kind:
        case "var":
            return generator / (make_variable(variable_name) * root_degree) if root_degree > 1 else ONE
        case "exp":
            outer_derivative = generator / root_degree
        case "root":
            outer_derivative = generator / (argument * root_degree)
        case "ln":
            outer_derivative = ONE / argument
        case "sin":
            outer_derivative = make_generator(Atom("cos", argument))
        case "cos":
            outer_derivative = -make_generator(Atom("sin", argument))
        case "atan":
            outer_derivative = ONE / (argument * argument + 1)
        case "erfc":
            outer_derivative = exp(-argument * argument) * -2 / make_generator(Atom("pi"), 2)
        case "lgamma":
            outer_derivative = make_generator(Atom("lgamma", argument, order=atom.order + 1))
        case _:
            raise KernelError(f"an atom of kind {atom.kind!r} has no derivative")
    return outer_derivative * differentiate(argument, variable_name)


def substitute(
    function: RationalFunction, variable_name: str, value: RationalFunction, oracle: SignOracle
) -> RationalFunction:
    """Return `function` with `value` for `variable_name`, rebuilding each atom with its side conditions.

    So the result is regular, and `function` is continuous at `value`. A root of exactly 0 is 0, which is its
    limit from the side on which it is defined.
    """
    if variable_name not in function.free_variables:
        return function

    def substitute_in_polynomial(polynomial: RationalFunction) -> RationalFunction:
        if variable_name not in polynomial.free_variables:
            return polynomial
        images = [
            _substitute_in_generator(atom, root_degree, variable_name, value, oracle)
            for atom, root_degree in polynomial.ring.generators
        ]
        return compose_polynomial(polynomial, images)

    numerator = substitute_in_polynomial(function.numerator)
    return divide(numerator, substitute_in_polynomial(function.denominator), oracle)


def _substitute_in_generator(
    atom: Atom, root_degree: int, variable_name: str, value: RationalFunction, oracle: SignOracle
) -> RationalFunction:
    if variable_name not in atom.free_variables:
        return make_generator(atom, root_degree)
    argument = value if atom.kind == "var" else substitute(atom.arg, variable_name, value, oracle)
    match atom.kind:
        case "var" | "root":
            if root_degree == 1 or argument.is_zero:
                return argument
            return power(argument, ONE / root_degree, oracle)
        case "exp":
            return exp(argument / root_degree)
        case "ln":
            return ln(argument, oracle)
        case "lgamma":
            return lgamma(atom.order, argument, oracle)
        case "cos":
            return cos_sin(argument)[0]
        case "sin":
            return cos_sin(argument)[1]
        case "atan":
            return atan(argument)
        case "erfc":
            return erfc(argument)
    raise KernelError(f"cannot substitute in an atom of kind {atom.kind!r}")
