"""Derivatives of source trees by the schoolbook rules, for the engines that cannot differentiate.

Where both a formula and the tree given here are defined, that tree is the formula's derivative.
At a kink or a jump the tree divides by zero.
"""

import operator
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, reduce

from mplproof.core.expressions import PI, Apply, Expr, Number, make_call
from mplproof.core.operators import Operator
from mplproof.core.statements import LogBase
from mplproof.core.traversal import walk
from mplproof.crosscheck.operands import get_variable_name

LARGEST_TREE = 5000
ZERO, ONE, HALF = Number(0), Number(1), Number(Fraction(1, 2))


class NoDerivative(Exception):
    """No rule applies, or the tree would be too large."""


def _ln(u: Expr | int) -> Expr:
    return make_call(Operator.LN, u)


def _polygamma(order: int, u: Expr) -> Expr:
    return Apply(Operator.POLYGAMMA, (u,), order=order)


_OUTER: dict[Operator, Callable[[Expr], Expr]] = {
    Operator.NEG: lambda u: -ONE,
    Operator.LN: lambda u: 1 / u,
    Operator.EXP: lambda u: make_call(Operator.EXP, u),
    Operator.SQRT: lambda u: HALF / make_call(Operator.SQRT, u),
    Operator.ABS: lambda u: u / make_call(Operator.ABS, u),
    Operator.FLOOR: lambda u: 0 / (u - make_call(Operator.FLOOR, u)),
    Operator.CEIL: lambda u: 0 / (u - make_call(Operator.CEIL, u)),
    Operator.SIN: lambda u: make_call(Operator.COS, u),
    Operator.COS: lambda u: -make_call(Operator.SIN, u),
    Operator.TAN: lambda u: 1 / make_call(Operator.COS, u) ** 2,
    Operator.ASIN: lambda u: 1 / make_call(Operator.SQRT, 1 - u**2),
    Operator.ACOS: lambda u: -1 / make_call(Operator.SQRT, 1 - u**2),
    Operator.ATAN: lambda u: 1 / (1 + u**2),
    Operator.SINH: lambda u: make_call(Operator.COSH, u),
    Operator.COSH: lambda u: make_call(Operator.SINH, u),
    Operator.TANH: lambda u: 1 / make_call(Operator.COSH, u) ** 2,
    Operator.ASINH: lambda u: 1 / make_call(Operator.SQRT, u**2 + 1),
    Operator.ACOSH: lambda u: 1 / make_call(Operator.SQRT, u**2 - 1),
    Operator.ATANH: lambda u: 1 / (1 - u**2),
    Operator.ERF: lambda u: 2 * make_call(Operator.EXP, -(u**2)) / make_call(Operator.SQRT, PI),
    Operator.ERFC: lambda u: -2 * make_call(Operator.EXP, -(u**2)) / make_call(Operator.SQRT, PI),
    Operator.GAMMA: lambda u: make_call(Operator.GAMMA, u) * _polygamma(0, u),
}


def in_base(nats: Expr, base: LogBase) -> Expr:
    return nats / _ln(2) if base == "2" else nats


def definition(node: Expr, base: LogBase) -> Expr | None:
    """A function in terms of plainer ones, inside its domain (so H and KL without their bounds)."""
    match node.operator, node.args:
        case Operator.LOG | Operator.LOG2, (u,):
            return in_base(_ln(u), base if node.operator == Operator.LOG else "2")
        case Operator.BINARY_ENTROPY, (p,):
            return in_base(-(p * _ln(p)) - (1 - p) * _ln(1 - p), base)
        case Operator.KL, (p, q):
            return in_base(p * _ln(p / q) + (1 - p) * _ln((1 - p) / (1 - q)), base)
        case Operator.FACTORIAL, (u,):
            return make_call(Operator.GAMMA, u + 1)
        case Operator.BINOMIAL, (n, k):
            return make_call(Operator.GAMMA, n + 1) / (
                make_call(Operator.GAMMA, k + 1) * make_call(Operator.GAMMA, n - k + 1)
            )
        case Operator.MAX, args:
            return reduce(lambda u, v: (u + v + make_call(Operator.ABS, u - v)) / 2, args)
        case Operator.MIN, args:
            return reduce(lambda u, v: (u + v - make_call(Operator.ABS, u - v)) / 2, args)
        case Operator.DIFF, (body, x):
            return derivative(body, get_variable_name(x), base)
    return None


@lru_cache(maxsize=256)
def derivative(node: Expr, x: str, base: LogBase) -> Expr:
    result = _derive(node, x, base)
    if any(count > LARGEST_TREE for count, _ in enumerate(walk(result))):
        raise NoDerivative
    return result


def _derive(node: Expr, x: str, base: LogBase) -> Expr:
    def chain(outer: Expr, inner: Expr) -> Expr:
        derivative_value = derivative(inner, x, base)
        return outer if derivative_value == ONE else outer * derivative_value

    def total(*terms: tuple[Expr, Expr]) -> Expr:
        return reduce(
            operator.add, [chain(outer, inner) for outer, inner in terms if x in inner.free_variables]
        )

    if x not in node.free_variables:
        return ZERO
    match node.operator, node.args:
        case Operator.VARIABLE, _:
            return ONE
        case Operator.ADD, args:
            return reduce(operator.add, [derivative(arg, x, base) for arg in args if x in arg.free_variables])
        case Operator.MUL, args:
            others = [reduce(operator.mul, args[:i] + args[i + 1 :]) for i in range(len(args))]
            return total(*zip(others, args, strict=True))
        case Operator.DIV, (u, v):
            return total((1 / v, u), (-u / v**2, v))
        case Operator.POW, (u, v):
            lower = (
                u ** Number(v.value - 1) if isinstance(v, Number) and v.value.denominator == 1 else node / u
            )
            return total((v * lower, u), (node * _ln(u), v))
        case Operator.POLYGAMMA, (u,) if isinstance(node, Apply):
            return chain(_polygamma((node.order or 0) + 1, u), u)
        case Operator.SUM, (body, index, low, high) if x not in low.free_variables | high.free_variables:
            return node.with_args(derivative(body, x, base), index, low, high)
        case Operator.PRODUCT, (body, index, low, high) if x not in low.free_variables | high.free_variables:
            return node * make_call(Operator.SUM, derivative(body, x, base) / body, index, low, high)
        case op, (u,) if op in _OUTER:
            return chain(_OUTER[op](u), u)
    if (plainer := definition(node, base)) is None:
        raise NoDerivative
    return derivative(plainer, x, base)
