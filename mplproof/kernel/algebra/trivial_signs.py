"""A sufficient test for a polynomial to have a constant sign on a cell.

Each generator lies in a known range. It is parametrized by a new variable u > 0, as `low + u`, `high - u` or
`(low + high*u)/(1 + u)`, and the denominators, which have no zero, are cleared. The result has no zero if
all its coefficients have one sign, or if it is univariate and has no positive root. Treating related
generators as independent only enlarges the set on which the sign is shown.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from flint import arb, fmpq, fmpq_poly

from mplproof.kernel.algebra.functions import PI
from mplproof.kernel.algebra.rational_functions import (
    MAX_BITS,
    MAX_TERMS,
    ONE,
    ZERO,
    Atom,
    Poly,
    RationalFunction,
    Ring,
    join_rings,
    make_constant,
    make_generator,
    make_variable,
    multiply_polynomials,
)
from mplproof.kernel.algebra.values import PointBatch, get_ball_sign
from mplproof.kernel.errors import KernelError

MAX_STURM_DEGREE = 40
_TWO = make_constant(2)
_ATAN_BOUND = make_constant(fmpq(355, 226))  # greater than pi/2

type PositivityTest = Callable[[RationalFunction, bool], bool]  # `Cell.is_trivially_positive`
type Range = tuple[RationalFunction | None, RationalFunction | None]  # None is infinite


class Fibre(NamedTuple):
    """The constraint `low < name < high` of a cell. A bound of None is infinite."""

    name: str
    low: RationalFunction | None
    high: RationalFunction | None

    @property
    def bounds(self) -> list[RationalFunction]:
        return [bound for bound in (self.low, self.high) if bound is not None]


def has_constant_sign(
    polynomial: RationalFunction, strict: bool, fibres: tuple[Fibre, ...], is_positive: PositivityTest
) -> bool:
    """Return True only if `polynomial` has no zero or, unless `strict`, no change of sign on `fibres`.

    `polynomial` must not be identically 0. `is_positive` decides the signs of the arguments of its atoms.
    """
    try:
        poly, ring, unbounded_indices = _parametrize_generators(polynomial, strict, fibres, is_positive)
        return _have_terms_one_sign(poly, ring, unbounded_indices, strict) or _has_no_root(
            poly, ring, unbounded_indices
        )
    except KernelError:  # a size limit was exceeded
        return False


def _parametrize_generators(
    polynomial: RationalFunction, strict: bool, fibres: tuple[Fibre, ...], is_positive: PositivityTest
) -> tuple[Poly, Ring, list[int]]:
    """Return `polynomial` in positive parameters, its ring, and the indices of generators with no bound."""
    ring = polynomial.ring
    for fibre in reversed(fibres):
        if make_variable(fibre.name).ring.atoms[0] in ring.atoms:
            ring = join_rings(ring, *[bound.ring for bound in fibre.bounds])
    poly = ring.lift_polynomial(polynomial.numerator_poly, polynomial.ring)
    variable_ranges = {make_variable(name).generator: (low, high) for name, low, high in fibres}
    # Later variables come first, since their bounds introduce earlier variables and other atoms.
    indices = [
        ring.generators.index(generator)
        for generator in reversed(variable_ranges)
        if generator in ring.generators
    ]
    indices += [
        index for index, atom in enumerate(ring.atoms) if atom.free_variables and index not in indices
    ]
    unbounded_indices = []
    for index in indices:
        if poly.degrees()[index] <= 0:
            continue
        generator = ring.generators[index]
        low, high = variable_ranges.get(generator) or _get_atom_range(generator[0], strict, is_positive)
        if low is None and high is None:
            unbounded_indices.append(index)
        else:
            poly = _parametrize_generator(poly, index, ring, low, high)
    return poly, ring, unbounded_indices


def _get_atom_range(atom: Atom, strict: bool, is_positive: PositivityTest) -> Range:
    """Return rational bounds on the generators of `atom`, which are strict if `strict`.

    A weak sign inside the bounds extends to them by continuity. A "var" atom here is under a root.
    """
    argument = make_variable(atom.name) if atom.kind == "var" else atom.arg

    def select_range(test: RationalFunction, if_positive: Range, if_negative: Range, default: Range) -> Range:
        if is_positive(test, strict):
            return if_positive
        return if_negative if is_positive(-test, strict) else default

    match atom.kind:
        case "exp":
            return select_range(argument, (ONE, None), (ZERO, ONE), (ZERO, None))
        case "var" | "root":
            return select_range(argument - 1, (ONE, None), (ZERO, ONE), (ZERO, None))
        case "ln":
            return select_range(argument - 1, (ZERO, None), (None, ZERO), (None, None))
        case "erfc":
            return select_range(argument, (ZERO, ONE), (ONE, _TWO), (ZERO, _TWO))
        case "atan":
            bound = _ATAN_BOUND
            return select_range(argument, (ZERO, bound), (-bound, ZERO), (-bound, bound))
        case "lgamma" if atom.order >= 2:  # these derivatives alternate in sign: DLMF 5.15.1
            return (None, ZERO) if atom.order % 2 else (ZERO, None)
        case "cos":
            return _get_cosine_range(argument, strict, is_positive)
        case "sin":
            return _get_cosine_range(argument - PI / 2, strict, is_positive)
    return None, None


def _get_cosine_range(angle: RationalFunction, strict: bool, is_positive: PositivityTest) -> Range:
    def is_within(radius: RationalFunction) -> bool:
        return is_positive(radius - angle, strict) and is_positive(radius + angle, strict)

    default_bound = make_constant(fmpq(2**40 + strict, 2**40))  # 1, or slightly more if `strict`
    low = ZERO if is_within(PI / 2) else -ONE if is_within(PI) else -default_bound
    is_nonzero = is_positive(angle, True) or is_positive(-angle, True)
    return low, ONE if is_nonzero and is_within(PI * 2) else default_bound


def _parametrize_generator(
    poly: Poly, index: int, ring: Ring, low: RationalFunction | None, high: RationalFunction | None
) -> Poly:
    """Substitute the parametrization of (`low`, `high`) for generator `index`, and clear denominators.

    The parameter u takes the generator's index in the result.
    """
    u = ring.context.gen(index)
    if low is not None and high is not None:
        (a, b), (c, d) = ring.lift_fraction(low), ring.lift_fraction(high)  # (a/b + u*c/d)/(1 + u)
        numerator, denominator = a * d + c * b * u, b * d * (1 + u)
    else:
        bound_numerator, denominator = ring.lift_fraction(low or high or ZERO)
        numerator = bound_numerator + denominator * u if high is None else bound_numerator - denominator * u
    if numerator == u and denominator.is_one():
        return poly
    result, numerator_power = ring.one * 0, ring.one
    while not poly.is_zero():
        poly, coefficient = divmod(poly, u)
        result = multiply_polynomials(result, denominator) + multiply_polynomials(
            coefficient, numerator_power
        )
        numerator_power = multiply_polynomials(numerator_power, numerator)
    if len(result) > MAX_TERMS:
        raise KernelError(f"a polynomial has over {MAX_TERMS} terms")
    return result


def _have_terms_one_sign(poly: Poly, ring: Ring, unbounded_indices: list[int], strict: bool) -> bool:
    """Return whether all terms of `poly` have one sign, with constant generators evaluated.

    An unbounded generator must have even exponents. It may vanish, so if `strict` one term must be free of
    all of them.
    """
    constant_values = {
        index: PointBatch(1).evaluate(make_generator(atom, root_degree))[0]
        for index, (atom, root_degree) in enumerate(ring.generators)
        if not atom.free_variables
    }
    if not unbounded_indices and all(value > 0 for value in constant_values.values()):
        coefficient_signs = {coefficient > 0 for coefficient in poly.coeffs()}
        if len(coefficient_signs) == 1 or not constant_values:
            return len(coefficient_signs) == 1
    coefficients: dict[tuple[int, ...], arb] = {}  # by monomial in the generators that are not constant
    for exponents, coefficient in poly.terms():
        if any(exponents[index] % 2 for index in unbounded_indices):
            return False
        monomial, value = list(exponents), arb(coefficient)
        for index, constant_value in constant_values.items():
            value *= constant_value ** monomial[index]
            monomial[index] = 0
        coefficients[tuple(monomial)] = coefficients.get(tuple(monomial), 0) + value
    if strict and all(any(monomial[index] for index in unbounded_indices) for monomial in coefficients):
        return False
    return set(map(get_ball_sign, coefficients.values())) in ({1}, {-1})


def _has_no_root(poly: Poly, ring: Ring, unbounded_indices: list[int]) -> bool:
    """Return whether `poly` is univariate and, by Sturm's theorem, has no root in its variable's range."""
    used_indices = [index for index, degree in enumerate(poly.degrees()) if degree > 0]
    if len(used_indices) != 1 or not ring.atoms[used_indices[0]].free_variables:
        return False
    univariate = fmpq_poly(0)
    for exponents, coefficient in (poly if unbounded_indices else poly / poly.term_content()).terms():
        univariate[int(exponents[used_indices[0]])] = coefficient
    degree = univariate.degree()
    if degree > MAX_STURM_DEGREE or degree * univariate.numer().height_bits() > MAX_BITS:
        return False
    sturm_sequence, remainder = [univariate], univariate.derivative()
    while not remainder.is_zero():
        sturm_sequence.append(remainder / abs(remainder.leading_coefficient()))
        remainder = -(sturm_sequence[-2] % sturm_sequence[-1])
    at_infinity = [member.leading_coefficient() for member in sturm_sequence]
    if unbounded_indices:
        at_lower_end = [member.leading_coefficient() * (-1) ** member.degree() for member in sturm_sequence]
    else:
        at_lower_end = [member[0] for member in sturm_sequence]
    return _count_sign_changes(at_lower_end) == _count_sign_changes(at_infinity)


def _count_sign_changes(numbers: list[fmpq]) -> int:
    return sum(left != right for left, right in pairwise(number > 0 for number in numbers if number != 0))
