"""Limits in SymPy, as t falls to 0.

`sympy.limit` is slow on sums of logarithms that cancel, which is what most proofs ask for. Taylor's theorem
makes those algebraic first.
"""

import sympy
from sympy.polys.ring_series import rs_log

ORDER = 5  # of the remainders
T = sympy.Symbol("(t)", positive=True)  # no variable of a statement has such a name
_DEPTH = sympy.Symbol("(-ln t)", positive=True)  # it grows more slowly than any power of 1/t


def limit(formula: sympy.Expr) -> sympy.Expr:
    """Of a formula in `T` alone."""
    shorter = _leading_term(formula)
    return sympy.limit(formula if shorter is None else shorter, T, 0, "+")


def _leading_term(formula: sympy.Expr) -> sympy.Expr | None:
    """Each remainder has an unknown, bounded coefficient. The term counts only if none of them is in it."""
    functions = [part for part in sympy.ordered(formula.atoms(sympy.Function)) if part.has(T)]
    if not functions or not all(map(_is_log_of_rational, functions)):
        return None
    expanded = formula.xreplace({log: _expansion(log.args[0], i) for i, log in enumerate(functions)})
    numerator, denominator = (
        sympy.expand(side).as_leading_term(T) for side in sympy.fraction(sympy.together(expanded))
    )
    if not numerator.free_symbols | denominator.free_symbols <= {T, _DEPTH}:
        return None
    return (numerator / denominator).xreplace({_DEPTH: -sympy.log(T)})


def _is_log_of_rational(function: sympy.Expr) -> bool:
    inner = function.args[0]
    algebraic = all(power.exp.is_Integer for power in inner.atoms(sympy.Pow))
    return function.func is sympy.log and algebraic and not inner.atoms(sympy.Function, sympy.NumberSymbol)


def _expansion(argument: sympy.Expr, number: int) -> sympy.Expr:
    numerator, denominator = map(_log_of_polynomial, sympy.fraction(sympy.together(argument)))
    return numerator - denominator + sympy.Symbol(f"(remainder {number})", real=True) * T**ORDER


def _log_of_polynomial(polynomial: sympy.Expr) -> sympy.Expr:
    """ln |c t^k (1 + ...)|, up to the remainder."""
    ring, t = sympy.ring([T], sympy.QQ)
    ring_element = ring.from_expr(polynomial)
    (k,), c = min(ring_element.terms())
    rest = rs_log(ring_element.quo_term(((k,), c)), t, ORDER)
    return sympy.log(abs(ring.domain.to_sympy(c))) - k * _DEPTH + rest.as_expr()
