"""Sets of possible signs, and the sign of a polynomial from linear combinations of known signs."""

from collections.abc import Iterable, Sequence
from enum import IntFlag
from fractions import Fraction
from typing import NamedTuple

from mplproof.core.operators import Operator
from mplproof.kernel.typed.polynomials import Polynomial, Term

MAX_CHAIN_LENGTH = 3  # the number of inequalities that `infer_linear_sign` adds up


class Sign(IntFlag):
    """The signs that a scalar, or any entry of an array, can have. The empty set means no value."""

    NEGATIVE = 1
    ZERO = 2
    POSITIVE = 4
    NONPOSITIVE = 3
    NONZERO = 5
    NONNEGATIVE = 6
    UNKNOWN = 7


# The signs of `right - left` for which `left COMPARATOR right` holds.
COMPARATOR_SIGNS = {
    **{"<": Sign.POSITIVE, "<=": Sign.NONNEGATIVE, ">": Sign.NEGATIVE, ">=": Sign.NONPOSITIVE},
    **{"=": Sign.ZERO, "!=": Sign.NONZERO},
}
POSITIVE_OPERATORS = (Operator.PI, Operator.E, Operator.EXP, Operator.COSH, Operator.ERFC, Operator.MASS)
NONNEGATIVE_OPERATORS = (
    *(Operator.ABS, Operator.SQRT, Operator.NORM, Operator.P_NORM, Operator.SPECTRAL_NORM),
    *(Operator.INDICATOR, Operator.ENTROPY, Operator.INFORMATION, Operator.TOTAL_VARIATION, Operator.WEIGHT),
    *(Operator.BINARY_ENTROPY, Operator.KL, Operator.CARDINALITY),
)


def get_number_sign(value: Fraction) -> Sign:
    return Sign.POSITIVE if value > 0 else Sign.NEGATIVE if value else Sign.ZERO


def negate_sign(sign: Sign) -> Sign:
    return Sign((sign.value & 1) << 2 | sign.value & 2 | sign.value >> 2)


def multiply_signs(signs: Iterable[Sign]) -> Sign:
    product = Sign.POSITIVE
    for sign in signs:
        if Sign.ZERO in (sign, product):
            product = Sign.ZERO
            continue
        zero = (product | sign) & Sign.ZERO
        from_positive = product if Sign.POSITIVE in sign else zero
        product = zero | from_positive | (negate_sign(product) if Sign.NEGATIVE in sign else zero)
    return product


def add_signs(signs: Iterable[Sign]) -> Sign:
    total = Sign.ZERO
    for sign in signs:
        nonzero = (total | sign) & Sign.NONZERO
        is_cancellable = nonzero == Sign.NONZERO and Sign.ZERO not in (total, sign)
        total = Sign.UNKNOWN if is_cancellable else nonzero | (total & sign & Sign.ZERO)
    return total


class Bound(NamedTuple):
    """The fact that `polynomial` has one of the signs in `sign`."""

    polynomial: Polynomial
    sign: Sign


def _get_intrinsic_sign(term: Term) -> Sign:
    signs = []
    for atom, exponent in term.monomial:
        if atom.operator in POSITIVE_OPERATORS:
            continue
        if exponent % 2 and atom.operator not in NONNEGATIVE_OPERATORS:
            return Sign.UNKNOWN
        signs.append(Sign.NONNEGATIVE if exponent > 0 else Sign.POSITIVE)
    return multiply_signs(signs)


def infer_linear_sign(polynomial: Polynomial, bounds: Sequence[Bound]) -> Sign:
    """Return the signs that rational multiples of `bounds` leave possible for `polynomial`."""
    sign = _find_lower_sign(polynomial, bounds, MAX_CHAIN_LENGTH)
    if sign != Sign.POSITIVE:
        sign &= negate_sign(_find_lower_sign(-polynomial, bounds, MAX_CHAIN_LENGTH))
    if Sign.ZERO in sign and polynomial:
        term, coefficient = next(iter(polynomial.terms.items()))
        for other, other_sign in bounds:
            is_candidate = other_sign == Sign.NONZERO and term in other.terms
            if is_candidate and other.scale(coefficient / other.terms[term]) == polynomial:
                return sign & Sign.NONZERO
    return sign


def _find_lower_sign(polynomial: Polynomial, bounds: Sequence[Bound], depth: int) -> Sign:
    """Return `POSITIVE`, `NONNEGATIVE` or `UNKNOWN`, after subtracting up to `depth` of `bounds`."""
    term_signs = {
        term: _get_intrinsic_sign(term) if coefficient > 0 else Sign.UNKNOWN
        for term, coefficient in polynomial.terms.items()
    }
    pending = [term for term, sign in term_signs.items() if sign == Sign.UNKNOWN]
    if not pending and Sign.POSITIVE in term_signs.values():
        return Sign.POSITIVE
    best = Sign.UNKNOWN if pending else Sign.NONNEGATIVE
    # A term of unknown sign must cancel. If only the constant is negative, any other term may.
    targets = [term for term in pending if term.monomial][:1] or [
        term for term in term_signs if term.monomial
    ]
    for term in targets[:3] if depth else ():
        for other, sign in bounds:
            if term not in other.terms:
                continue
            ratio = polynomial.terms[term] / other.terms[term]
            multiple_sign = sign if ratio > 0 else negate_sign(sign)
            if Sign.NEGATIVE not in multiple_sign:
                remainder_sign = _find_lower_sign(polynomial - other.scale(ratio), bounds, depth - 1)
                best &= add_signs([remainder_sign, multiple_sign | Sign.POSITIVE])
                if best == Sign.POSITIVE:
                    return best
    return best
