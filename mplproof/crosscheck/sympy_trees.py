"""Source trees to SymPy and back.

SymPy forgets domains and can misjudge the sign of a number, so it is asked for algebra alone. What it
derives comes back as a tree, and intervals judge that.
"""

import sys
from collections.abc import Callable, Mapping
from fractions import Fraction
from inspect import CO_GENERATOR
from types import FrameType

import sympy

# SymPy loads these on first use. Inside a `Budget` that would be charged to whichever claim came first.
import sympy.assumptions.wrapper
import sympy.physics.units
import sympy.sets.setexpr
import sympy.tensor.tensor

from mplproof.core.expressions import PI, Apply, E, Expr, Number, Variable, make_call
from mplproof.core.operators import RANGE_OPERATORS, UNARY_FUNCTIONS, Operator
from mplproof.core.statements import LogBase
from mplproof.crosscheck.operands import get_variable_name

LARGEST_BITS = 20_000  # of a power or a factorial that SymPy would work out
_RENAMED = {
    "ln": "log",
    "abs": "Abs",
    "ceil": "ceiling",
    "min": "Min",
    "max": "Max",
    "add": "Add",
    "mul": "Mul",
}
_SAME = (*(op for op in UNARY_FUNCTIONS if op not in ("log", "log2", "H", *_RENAMED)), "binomial")
_FUNCTIONS = {op: getattr(sympy, _RENAMED.get(op, op)) for op in (*_SAME, *_RENAMED)}
_OPS = {function: op for op, function in _FUNCTIONS.items()}


class GaveUp(Exception):
    """SymPy cannot do this, or not within its steps."""


class _OutOfSteps(BaseException):
    """Not an `Exception`, or SymPy would catch it and go on."""


class Budget:
    """SymPy has no limits of its own, so its function calls are counted: unlike time, that is repeatable."""

    def __init__(self, calls: int) -> None:
        self.calls = calls

    def run[T](self, most: int, work: Callable[[], T], estimate: int | None = None) -> T:
        """Work that comes with an estimate is charged that, and is not counted."""
        allowed = min(most, self.calls)
        left = allowed - (estimate or 0)
        if left < 0:
            raise GaveUp

        def count(frame: FrameType, event: str, argument: object) -> None:
            nonlocal left
            left -= 1
            if left < 0 and not frame.f_code.co_flags & CO_GENERATOR:  # one that is closing would swallow it
                raise _OutOfSteps

        before = sys.gettrace()
        sys.settrace(count if estimate is None else before)
        try:
            return work()
        except (_OutOfSteps, Exception) as error:  # SymPy gives up with errors of every type
            raise GaveUp from error
        finally:
            sys.settrace(before)
            self.calls -= allowed - left


def to_sympy(node: Expr, values: Mapping[str, sympy.Expr], base: LogBase = "e") -> sympy.Expr:
    """Variables with no value become real symbols."""
    if isinstance(node, Number):
        return sympy.Rational(node.value.numerator, node.value.denominator)
    if isinstance(node, Variable):
        return values[node.name] if node.name in values else sympy.Symbol(node.name, real=True)
    if node.operator == Operator.DIFF:
        body, x = node.args
        if get_variable_name(x) not in values:
            return to_sympy(body, values, base).diff(to_sympy(x, values, base))
        t = sympy.Dummy(real=True)
        return (
            to_sympy(body, {**values, get_variable_name(x): t}, base)
            .diff(t)
            .subs(t, values[get_variable_name(x)])
        )
    if node.operator in RANGE_OPERATORS:
        body, index, *limits = node.args
        low, high = (to_sympy(limit, values, base) for limit in limits)
        _check_size_limit(low, high)
        k = sympy.Dummy(integer=True)
        term = to_sympy(body, {**values, get_variable_name(index): k}, base)
        return (sympy.Sum if node.operator == Operator.SUM else sympy.Product)(term, (k, low, high)).doit()
    return _apply(
        node, [to_sympy(arg, values, base) for arg in node.args], sympy.log(2) if base == "2" else 1
    )


def _apply(node: Expr, args: list[sympy.Expr], unit: sympy.Expr) -> sympy.Expr:
    match node.operator, args:
        case Operator.PI | Operator.E, _:
            return sympy.pi if node.operator == Operator.PI else sympy.E
        case Operator.NEG, (u,):
            return -u
        case Operator.DIV, (u, v):
            return u / v
        case Operator.POW, (u, v):
            _check_size_limit(u, v)
            return u**v
        case Operator.LOG | Operator.LOG2, (u,):
            return sympy.log(u) / (unit if node.operator == Operator.LOG else sympy.log(2))
        case Operator.BINARY_ENTROPY, (p,):
            return -(_weighted_log(p, 1) + _weighted_log(1 - p, 1)) / unit
        case Operator.KL, (p, q):
            return (_weighted_log(p, q) + _weighted_log(1 - p, 1 - q)) / unit
        case Operator.POLYGAMMA, (u,) if isinstance(node, Apply):
            _check_size_limit(u, u)
            return sympy.polygamma(node.order, u)
        case Operator.GAMMA | Operator.FACTORIAL | Operator.BINOMIAL, (u, *_):
            _check_size_limit(u, args[-1])
        case Operator.EXP, (u,) if u.has(sympy.log):
            _check_size_limit(u, u)
    if node.operator not in _FUNCTIONS:
        raise GaveUp
    return _FUNCTIONS[node.operator](*args)


def _weighted_log(p: sympy.Expr, q: sympy.Expr) -> sympy.Expr:
    return p if p == 0 else p * sympy.log(p / q)


def _check_size_limit(base: sympy.Expr, exponent: sympy.Expr) -> None:
    """Arithmetic on long integers makes no function calls, so a `Budget` could not stop it."""

    def height(expression: sympy.Expr) -> int:
        return int(max((max(abs(x.p), x.q) for x in expression.atoms(sympy.Rational)), default=1))

    if height(base).bit_length() * height(exponent) > LARGEST_BITS:
        raise GaveUp


def to_tree(expression: sympy.Expr) -> Expr:
    if expression.is_Rational:
        size = Number(abs(Fraction(expression.p, expression.q)))
        return -size if expression.p < 0 else size
    if expression.is_Symbol:
        return Variable(expression.name)
    if expression in (sympy.pi, sympy.E, sympy.EulerGamma):
        return {sympy.pi: PI, sympy.E: E}.get(expression) or -Apply(Operator.POLYGAMMA, (Number(1),), order=0)
    if expression.is_Mul and expression.as_coeff_Mul()[0].is_negative:
        return -to_tree(-expression)
    if expression.is_Mul or expression.is_Pow:
        numerator, denominator = sympy.fraction(expression, exact=True)
        if denominator != 1:
            return to_tree(numerator) / to_tree(denominator)
    args = [to_tree(arg) for arg in expression.args]
    if expression.is_Add:
        args.sort(key=lambda term: term.operator == Operator.NEG)
    if expression.is_Pow:
        return make_call(Operator.SQRT, args[0]) if expression.exp == sympy.S.Half else args[0] ** args[1]
    if expression.func is sympy.sign:
        return args[0] / make_call(Operator.ABS, args[0])
    if expression.func is sympy.loggamma:
        return make_call(Operator.LN, make_call(Operator.GAMMA, *args))
    if expression.func is sympy.polygamma:
        return Apply(Operator.POLYGAMMA, (args[1],), order=int(expression.args[0]))
    if expression.func not in _OPS:
        raise GaveUp
    return make_call(Operator(_OPS[expression.func]), *args)
