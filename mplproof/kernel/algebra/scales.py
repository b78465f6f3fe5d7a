"""Asymptotic scales as t decreases to 0: products of powers of 1/t, iterated logarithms and exponentials.

Let L(1) = ln(1/t) and L(k + 1) = ln L(k). The scale exp(c1*b1 + c2*b2 + ...) is stored as the pairs (b, c).
Each coefficient c is a normal form in the other variables. Each base b tends to +infinity: it is an integer
k, which denotes L(k), or another scale. So t^a is {(1, -a)}, L(1) is {(2, 1)}, and exp(1/t) is
{({(1, 1)}, 1)}.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache

from mplproof.kernel.algebra.rational_functions import CACHE_SIZE, ONE, ZERO, RationalFunction

type ScaleBase = Scale | int
type Scale = tuple[tuple[ScaleBase, RationalFunction], ...]
type SignFunction = Callable[[RationalFunction], int]  # returns +1 or -1 for a coefficient, or raises

UNIT_SCALE: Scale = ()
RECIPROCAL_T: Scale = ((1, ONE),)


def make_scale(pairs: Iterable[tuple[ScaleBase, RationalFunction]]) -> Scale:
    """Return the canonical scale for (base, coefficient) `pairs`, in which a base may repeat."""
    coefficients: dict[ScaleBase, RationalFunction] = {}
    for base, coefficient in pairs:
        coefficients[base] = coefficients.get(base, ZERO) + coefficient
    nonzero_pairs = [pair for pair in coefficients.items() if not pair[1].is_zero]
    return tuple(sorted(nonzero_pairs, key=lambda pair: _get_sort_key(pair[0])))


def _get_sort_key(base: ScaleBase) -> str:
    if isinstance(base, int):
        return str(base)
    return str([(_get_sort_key(inner_base), coefficient.key) for inner_base, coefficient in base])


@lru_cache(CACHE_SIZE)
def multiply_scales(left: Scale, right: Scale, exponent: int = 1) -> Scale:
    """Return `left * right^exponent`."""
    return make_scale([*left, *[(base, coefficient * exponent) for base, coefficient in right]])


def raise_scale(scale: Scale, exponent: int) -> Scale:
    return multiply_scales(UNIT_SCALE, scale, exponent)


def convert_to_scale(base: ScaleBase) -> Scale:
    return ((base + 1, ONE),) if isinstance(base, int) else base


def convert_to_base(scale: Scale) -> ScaleBase:
    """Return the canonical base for a `scale` that tends to infinity."""
    match scale:
        case ((int(level), coefficient),) if level > 1 and coefficient == ONE:
            return level - 1
    return scale


def get_growth_sign(scale: Scale, get_sign: SignFunction) -> int:
    """Return +1 if `scale` tends to infinity, -1 if it tends to 0, and 0 if it is 1.

    That is the sign of the coefficient of the fastest-growing base.
    """
    if not scale:
        return 0
    dominant_base, dominant_coefficient = scale[0]
    for base, coefficient in scale[1:]:
        if isinstance(base, int) and isinstance(dominant_base, int):
            grows_faster = base < dominant_base
        else:
            ratio = multiply_scales(convert_to_scale(base), convert_to_scale(dominant_base), -1)
            grows_faster = get_growth_sign(ratio, get_sign) > 0
        if grows_faster:
            dominant_base, dominant_coefficient = base, coefficient
    return get_sign(dominant_coefficient)
