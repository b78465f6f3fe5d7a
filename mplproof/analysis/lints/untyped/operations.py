"""What each operator computes in dimension one."""

import cmath
import math
import operator as arithmetic
from collections.abc import Callable, Iterable
from typing import Any

from mplproof.core.expressions import Expr
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk

type Value = Any  # a float, or a complex number in a formula with an imaginary unit


def _extend_to_complex(name: str) -> Callable[[Value], Value]:
    return lambda value: getattr(cmath if isinstance(value, complex) else math, name)(value)


def _compute_power(base: Value, exponent: Value) -> Value:
    return base**exponent if complex in (type(base), type(exponent)) else math.pow(base, exponent)


def _compute_binomial(total: float, chosen: float) -> float:
    if total == round(total) >= 0 and chosen == round(chosen):
        return float(math.comb(min(round(total), 1000), round(chosen))) if chosen >= 0 else 0.0
    return math.gamma(total + 1) / math.gamma(chosen + 1) / math.gamma(total - chosen + 1)


FUNCTIONS_BY_OPERATOR: dict[Operator, Callable[..., Value]] = {
    **{
        operator: _extend_to_complex(operator)
        for operator in map(Operator, ("exp", "sqrt", "sin", "cos", "tan", "sinh", "cosh", "tanh"))
    },
    Operator.PI: lambda: math.pi,
    Operator.E: lambda: math.e,
    Operator.INFINITY: lambda: math.inf,
    Operator.ADD: lambda *terms: sum(terms),
    Operator.NEG: arithmetic.neg,
    Operator.MUL: lambda *factors: math.prod(factors),
    Operator.INNER: arithmetic.mul,
    Operator.DIV: arithmetic.truediv,
    Operator.POW: _compute_power,
    Operator.LN: math.log,
    Operator.LOG2: math.log2,
    Operator.ABS: abs,
    Operator.NORM: abs,
    Operator.FLOOR: lambda value: float(math.floor(value + 1e-12)),
    Operator.CEIL: lambda value: float(math.ceil(value - 1e-12)),
    Operator.ERF: math.erf,
    Operator.GAMMA: math.gamma,
    Operator.FACTORIAL: lambda value: math.gamma(value + 1),
    Operator.BINOMIAL: _compute_binomial,
    Operator.ASIN: math.asin,
    Operator.ACOS: math.acos,
    Operator.ATAN: math.atan,
    Operator.MIN: min,
    Operator.MAX: max,
    Operator.TRANSPOSE: lambda value: value.conjugate(),
    Operator.TRACE: arithmetic.pos,
    Operator.DETERMINANT: arithmetic.pos,
    Operator.IDENTITY: lambda: 1.0,
}
AGGREGATES_BY_OPERATOR: dict[Operator, Callable[[Iterable[Value]], Value]] = {
    **dict.fromkeys((Operator.SUM, Operator.SUM_OVER, Operator.INTEGRAL_OVER), sum),
    **dict.fromkeys((Operator.PRODUCT, Operator.PRODUCT_OVER), math.prod),
    **dict.fromkeys((Operator.MAX_OVER, Operator.SUPREMUM), max),
    **dict.fromkeys((Operator.MIN_OVER, Operator.INFIMUM), min),
}

_SYMBOLIC_OPERATORS = {
    Operator.TRANSPOSE,
    Operator.NORM,
    Operator.IDENTITY,
    Operator.TRACE,
    Operator.DETERMINANT,
}
_EXACT_OPERATORS = (FUNCTIONS_BY_OPERATOR.keys() - _SYMBOLIC_OPERATORS) | {
    *(Operator.NUMBER, Operator.VARIABLE, Operator.LOG),
    *(Operator.SUM, Operator.PRODUCT, Operator.INTEGRAL, Operator.LIMIT),
}


def is_exact(expression: Expr) -> bool:
    """Return whether an analytic sample gives `expression` its real meaning, with no generic operator."""
    return all(node.operator in _EXACT_OPERATORS for node in walk(expression))
