"""The functions of the statement language in mpmath: exact on rationals where they can be, else enclosed.

mpmath's own interval functions can miss the true value. So each function is taken at the ends of its
argument with spare bits, and the result is widened. That is strong evidence, though not proof.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial, reduce
from typing import Any

from mpmath import libmp
from mpmath.ctx_iv import MPIntervalContext
from mpmath.ctx_mp import MPContext

type Value = Any  # a Fraction, an interval of `iv`, or an infinite float (which only KL gives rise to)

EXACT_BITS = 12_000  # longer rationals become intervals
LARGEST_BITS = 4_000  # exp and its kin refuse arguments above 2 to this power
SPARE_BITS = 30
ZERO, HALF, ONE = Fraction(0), Fraction(1, 2), Fraction(1)

iv, mp = MPIntervalContext(), MPContext()  # our own, so that nobody else's precision changes


class Undefined(Exception):
    """The formula certainly has no value."""


class Undecided(Exception):
    """The precision does not suffice, the numbers are too large, or the case is a matter of convention."""


def set_digits(digits: int) -> None:
    if iv.dps != digits:
        iv.dps = digits
        mp.prec = iv.prec + SPARE_BITS


def is_exact(x: Value) -> bool:
    return type(x) is Fraction


def is_infinite(x: Value) -> bool:
    return type(x) is float


def is_integer(x: Value) -> bool:
    return is_exact(x) and x.denominator == 1


def height(x: Fraction) -> int:
    return max(x.numerator.bit_length(), x.denominator.bit_length())


def enclose(x: Value) -> Value:
    if is_infinite(x):
        raise Undecided
    if not is_exact(x):
        return x
    return _enclosure(x.numerator, x.denominator, iv.prec)


@lru_cache(maxsize=1024)
def _enclosure(numerator: int, denominator: int, bits: int) -> Value:
    end = partial(libmp.from_rational, numerator, denominator, bits)
    return iv.make_mpf((end(libmp.round_floor), end(libmp.round_ceiling)))


def ends(x: Value) -> tuple[Any, Any]:
    low, high = enclose(x)._mpi_
    return mp.make_mpf(low), mp.make_mpf(high)


def middle(x: Value) -> Any:
    return sum(ends(x)) / 2


def decimal(x: Value) -> str:
    """Eight digits of the value, for people to read."""
    if is_infinite(x):
        return "infinity" if x > 0 else "-infinity"
    low, high = ends(x)
    if low <= 0 <= high:
        return "0"
    if abs(mp.mag(low)) > 10**9:
        return "a vast number" if mp.mag(low) > 0 else "a minute number"
    return str(mp.nstr(middle(x), 8)).removesuffix(".0")


def rational(x: Value) -> Fraction:
    """The value if it is exact, and otherwise a rational in its enclosure."""
    if is_exact(x):
        return Fraction(x)
    centre = middle(x)
    if centre and abs(mp.mag(centre)) > LARGEST_BITS:
        raise Undecided
    return Fraction(*libmp.to_rational(centre._mpf_))


def sign(x: Value) -> int:
    if is_exact(x):
        return int(x.numerator > 0) - int(x.numerator < 0)
    if is_infinite(x):
        return 1 if x > 0 else -1
    low, high = map(libmp.mpf_sign, x._mpi_)
    if low != high:
        raise Undecided
    return int(low)


def _shortened(x: Fraction) -> Value:
    return x if height(x) <= EXACT_BITS else enclose(x)


def add(x: Value, y: Value) -> Value:
    if is_exact(x) and is_exact(y):
        return _shortened(x + y)
    if is_infinite(x) or is_infinite(y):
        if is_infinite(x) and is_infinite(y) and x != y:
            raise Undefined
        return x if is_infinite(x) else y
    return enclose(x) + enclose(y)


def subtract(x: Value, y: Value) -> Value:
    return _shortened(x - y) if is_exact(x) and is_exact(y) else add(x, -y)


def multiply(x: Value, y: Value) -> Value:
    if is_exact(x) and is_exact(y):
        return _shortened(x * y)
    if is_infinite(x) or is_infinite(y):
        if not (direction := sign(x) * sign(y)):
            raise Undefined
        return direction * math.inf
    if (is_exact(x) and not x) or (is_exact(y) and not y):
        return ZERO
    return enclose(x) * enclose(y)


def divide(x: Value, y: Value) -> Value:
    if not sign(y):
        raise Undefined
    if is_exact(x) and is_exact(y):
        return _shortened(x / y)
    return multiply(x, 1 / (y if is_exact(y) else enclose(y)))


def power(x: Value, y: Value) -> Value:
    if is_infinite(x) or is_infinite(y):
        raise Undecided
    if is_integer(y) and abs(y) <= EXACT_BITS:
        n = abs(int(y))
        raised = x**n if is_exact(x) and height(x) * n <= EXACT_BITS else enclose(x) ** n if n else ONE
        return raised if y >= 0 else divide(ONE, raised)
    if sign(x) == 0:
        if sign(y) < 0:
            raise Undefined
        return ZERO if sign(y) else ONE
    if sign(x) < 0:
        if is_integer(y):
            return -power(-x, y) if y % 2 else power(-x, y)
        raise Undefined if sign(subtract(y, floor(y))) else Undecided
    if is_exact(y) and y.denominator == 2:
        return power(sqrt(x), 2 * y)
    return exp(multiply(y, ln(x)))


def _monotone(function: Callable[[Any], Any], x: Value, any_size: bool = False) -> Value:
    low, high = ends(x)
    if not any_size and max(mp.mag(low), mp.mag(high)) > LARGEST_BITS:
        raise Undecided
    low, high = [function(low)] * 2 if low == high else sorted((function(low), function(high)))
    low, high = low - mp.ldexp(abs(low), -iv.prec), high + mp.ldexp(abs(high), -iv.prec)
    return iv.make_mpf((low._mpf_, high._mpf_))


def _through(name: str, at_zero: Fraction) -> Callable[[Value], Value]:
    """A function that is monotone on the whole line, and has the given value at 0."""
    return lambda x: at_zero if is_exact(x) and not x else _monotone(getattr(mp, name), x)


exp = _through("exp", ONE)


def ln(x: Value) -> Value:
    if sign(x) <= 0:
        raise Undefined
    return ZERO if is_exact(x) and x == 1 else _monotone(mp.ln, x, any_size=True)


def in_bits(nats: Value) -> Value:
    return multiply(nats, _bits_in_a_nat(iv.prec))


@lru_cache
def _bits_in_a_nat(_precision: int) -> Value:
    return 1 / +iv.ln2


def log2(x: Value) -> Value:
    if is_exact(x) and x > 0 and (x.numerator * x.denominator).bit_count() == 1:
        return Fraction(x.numerator.bit_length() - x.denominator.bit_length())
    return in_bits(ln(x))


def sqrt(x: Value) -> Value:
    if sign(x) < 0:
        raise Undefined
    if is_exact(x) and (root := Fraction(math.isqrt(x.numerator), math.isqrt(x.denominator))) ** 2 == x:
        return root
    return x if is_infinite(x) else _monotone(mp.sqrt, x, any_size=True)


def absolute(x: Value) -> Value:
    return abs(x if is_exact(x) else enclose(x))


def floor(x: Value) -> Value:
    if is_exact(x):
        return Fraction(math.floor(x))
    low, high = ends(x)
    if max(mp.mag(low), mp.mag(high)) > iv.prec or mp.floor(low) != mp.floor(high):
        raise Undecided
    return Fraction(int(mp.floor(low)))


def _extreme(pick: Callable[..., Any], *xs: Value) -> Value:
    if all(map(is_exact, xs)):
        return pick(xs)
    return iv.make_mpf(tuple(pick(side)._mpf_ for side in zip(*map(ends, xs), strict=True)))


def _wave(name: str, at_zero: Fraction, x: Value) -> Value:
    """sin and cos move no faster than their argument."""
    if is_exact(x) and not x:
        return at_zero
    low, high = ends(x)
    if max(mp.mag(low), mp.mag(high)) > iv.prec:
        raise Undecided
    width = iv.mpf(high) - iv.mpf(low)
    return _monotone(getattr(mp, name), iv.mpf(low)) + width * iv.mpf([-1, 1])


sin, cos = partial(_wave, "sin", ZERO), partial(_wave, "cos", ONE)


def _within(x: Value, low: Fraction, high: Fraction) -> Value:
    if sign(subtract(x, low)) < 0 or sign(subtract(high, x)) < 0:
        raise Undefined
    return x


def asin(x: Value) -> Value:
    return _through("asin", ZERO)(_within(x, -ONE, ONE))


def acos(x: Value) -> Value:
    return ZERO if is_exact(x) and x == 1 else _monotone(mp.acos, _within(x, -ONE, ONE))


def acosh(x: Value) -> Value:
    return ln(add(x, multiply(sqrt(subtract(x, ONE)), sqrt(add(x, ONE)))))


def atanh(x: Value) -> Value:
    return multiply(HALF, subtract(ln(add(ONE, x)), ln(subtract(ONE, x))))


def gamma(x: Value) -> Value:
    """Increasing from 2 on; below that, gamma(x) = gamma(x + 1)/x."""
    if is_integer(x) and 0 < x <= 1000:
        return Fraction(math.factorial(int(x) - 1))
    if (start := ends(x)[0]) < -100:
        raise Undecided
    shifts = [add(x, Fraction(i)) for i in range(4 - int(start) if start < 2 else 1)]
    return reduce(divide, shifts[:-1], _monotone(mp.gamma, shifts[-1]))


def polygamma(order: int, x: Value) -> Value:
    if sign(x) <= 0:
        raise Undecided
    return _monotone(partial(mp.psi, order), x)


def binomial(n: Value, k: Value) -> Value:
    if is_integer(n) and is_integer(k) and n >= 0:
        if not 0 <= k <= n:
            return ZERO
        if min(k, n - k) * height(n) <= EXACT_BITS:
            return Fraction(math.comb(int(n), int(k)))
    arguments = [add(x, ONE) for x in (n, k, subtract(n, k))]
    if min(map(sign, arguments)) <= 0:
        raise Undecided
    return reduce(divide, map(gamma, arguments))


def _weighted_log(log: Callable[[Value], Value], p: Value, q: Value) -> Value:
    """p log(p/q), with 0 log 0 = 0."""
    if sign(p) == 0:
        return ZERO
    return multiply(p, log(divide(p, q))) if sign(q) else math.inf


def entropy(log: Callable[[Value], Value], p: Value) -> Value:
    _within(p, ZERO, ONE)
    return -add(_weighted_log(log, p, ONE), _weighted_log(log, subtract(ONE, p), ONE))


def divergence(log: Callable[[Value], Value], p: Value, q: Value) -> Value:
    _within(p, ZERO, ONE)
    _within(q, ZERO, ONE)
    return add(_weighted_log(log, p, q), _weighted_log(log, subtract(ONE, p), subtract(ONE, q)))


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "pi": lambda: +iv.pi,
    "e": lambda: +iv.e,
    "add": lambda *xs: reduce(add, xs, ZERO) if len(xs) < 2 else reduce(add, xs),
    "mul": lambda *xs: reduce(multiply, xs, ONE) if len(xs) < 2 else reduce(multiply, xs),
    "neg": lambda x: -x,
    "ceil": lambda x: -floor(-x),
    "tan": lambda x: divide(sin(x), cos(x)),
    "cosh": lambda x: _through("cosh", ONE)(absolute(x)),
    "erfc": _through("erfc", ONE),
    "factorial": lambda x: gamma(add(x, ONE)),
    **{name: _through(name, ZERO) for name in ("atan", "sinh", "tanh", "asinh", "erf")},
    **{f.__name__: f for f in (ln, log2, sqrt, floor, asin, acos, acosh, atanh, gamma, binomial)},
    **{"div": divide, "pow": power, "abs": absolute, "exp": exp, "sin": sin, "cos": cos},
    **{"min": partial(_extreme, min), "max": partial(_extreme, max)},
}
FUNCTIONS: dict[str, dict[str, Callable[..., Value]]] = {  # for each base of the logarithm
    base: _FUNCTIONS | {"log": log, "H": partial(entropy, log), "KL": partial(divergence, log)}
    for base, log in (("e", ln), ("2", log2))
}
