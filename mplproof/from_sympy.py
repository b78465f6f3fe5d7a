"""Converts SymPy relations to statement text, which is then parsed like any other."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

lazy import sympy

from mplproof.core.expressions import PI, Expr, Number, Variable, make_call, make_relation
from mplproof.core.operators import FUNCTIONS, Operator
from mplproof.elaboration.reader import read_statement
from mplproof.runner import UsageError
from mplproof.syntax.printers.plain import format_plain

RENAMED_FUNCTIONS = {"log": "ln", "Abs": "abs", "Min": "min", "Max": "max", "ceiling": "ceil"}
SIGN_ASSUMPTIONS = {
    "positive": ">",
    "negative": "<",
    "zero": "=",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
}
SUPPORTED_ASSUMPTIONS = ("integer", "real", *SIGN_ASSUMPTIONS)


def format_statement(claim: Any, hypotheses: Sequence[Any]) -> str:
    """Return the text of the statement with this `claim` and these `hypotheses`, each text or SymPy."""
    sympy_parts = [part for part in (*hypotheses, claim) if not isinstance(part, str)]
    given = _declare_symbols(sympy_parts) if sympy_parts else []
    for hypothesis in hypotheses:
        if isinstance(hypothesis, str):
            given.append(hypothesis)
        else:
            given += map(format_plain, _convert_conjunction(hypothesis))
    claim_text = claim if isinstance(claim, str) else format_plain(_convert_claim(claim))
    if not given:
        return claim_text
    prefix = re.match(r"\s*for\s+(?:all\s+)?", claim_text, re.IGNORECASE)
    return f"for {', '.join(given)}" + (f", {claim_text[prefix.end() :]}" if prefix else f": {claim_text}")


def _declare_symbols(parts: list[Any]) -> list[str]:
    """Return the hypotheses that the assumptions of the free symbols of `parts` state."""
    for part in parts:
        if isinstance(part, bool | sympy.logic.boolalg.BooleanAtom):
            raise UsageError(
                f"this is already {part}: write Eq(a, b) for a == b, and pass evaluate=False, or text"
            )
        if not isinstance(part, sympy.Basic):
            raise TypeError(f"expected text or a SymPy relation, not {type(part).__name__}")
    _require_distinct_names(sorted(set().union(*[part.atoms(sympy.Symbol) for part in parts]), key=str))
    free_symbols = sorted(set().union(*[part.free_symbols for part in parts]), key=str)
    declarations = [f"{symbol.name} in {'Z' if symbol.is_integer else 'R'}" for symbol in free_symbols]
    for symbol in free_symbols:
        _require_supported_assumptions(symbol)
        signs = [sign for name, sign in SIGN_ASSUMPTIONS.items() if getattr(symbol, f"is_{name}")]
        declarations += [f"{symbol.name} {sign} 0" for sign in signs[:1]]
    return declarations


def _require_distinct_names(symbols: list[Any]) -> None:
    """Raise `UsageError` unless each of `symbols` is parsed as a variable of its own: `ε` is `epsilon`."""
    symbols_by_name: dict[str, Any] = {}
    for symbol in symbols:
        name = _parse_variable_name(symbol.name)
        if (other := symbols_by_name.setdefault(name, symbol)) != symbol:
            raise UsageError(f"the different symbols {other} and {symbol} have the same name, `{name}`")


def _parse_variable_name(name: str) -> str:
    error = UsageError(f"the symbol {name!r} needs a name of letters and digits, other than pi")
    if not re.fullmatch(r"[^\W\d_]\w*", name) or name in ("pi", "π"):
        raise error
    try:
        left_sides = {reading.claim.args[0] for reading in read_statement(f"for {name} in R: {name} > 0")}
    except ValueError:
        raise error from None
    match list(left_sides):
        case [Variable(parsed_name)]:
            return parsed_name
    raise error


def _require_supported_assumptions(symbol: Any) -> None:
    supported = {name: True for name in SUPPORTED_ASSUMPTIONS if getattr(symbol, f"is_{name}")}
    implied = sympy.Symbol("x", **{"real": True} | supported).assumptions0
    if unsupported := [name for name, value in symbol.assumptions0.items() if implied.get(name) != value]:
        raise UsageError(f"cannot use what {symbol} assumes about `{min(unsupported)}`: state it in `given`")


def _convert_conjunction(part: Any) -> list[Expr]:
    if isinstance(part, sympy.And):
        return [*_convert_conjunction(conjunct) for conjunct in part.args]
    if not part.is_Relational:
        raise UsageError(f"{part} is not a relation")
    comparator = "=" if part.rel_op == "==" else part.rel_op
    return [make_relation(_convert_term(part.lhs), comparator, _convert_term(part.rhs))]


def _convert_claim(claim: Any) -> Expr:
    relation, *other_relations = _convert_conjunction(claim)
    if other_relations:
        raise UsageError("the claim must be one relation: prove each part of an And by itself")
    return relation


def _convert_term(term: Any) -> Expr:
    if term.is_Symbol:
        return Variable(term.name)
    if term.is_Rational or term.is_Float:
        return _convert_number(Fraction(str(term)))  # a Float is the decimal that it prints as
    if term in (sympy.pi, sympy.E):
        return PI if term == sympy.pi else make_call(Operator.EXP, 1)
    if term.is_Add:
        return make_call(Operator.ADD, *map(_convert_term, term.args))
    if term.is_Mul:
        return _convert_product(list(term.args))
    if term.is_Pow:
        return _convert_power(term)
    if isinstance(term, sympy.Derivative):
        return _convert_derivative(term)
    if isinstance(term, sympy.Sum | sympy.Product):
        return _convert_range_operator(term)
    class_name = type(term).__name__
    name = RENAMED_FUNCTIONS.get(class_name, class_name)
    is_builtin = type(term) is getattr(sympy, class_name, None)
    if name in FUNCTIONS and is_builtin and Operator(name).accepts_arity(len(term.args)):
        return make_call(Operator(name), *map(_convert_term, term.args))
    raise _make_unsupported_error(term)


def _make_unsupported_error(term: Any) -> UsageError:
    return UsageError(f"{term} has no counterpart in the statement language")


def _convert_number(value: Fraction) -> Expr:
    magnitude: Expr = Number(abs(value.numerator))
    if value.denominator > 1:
        magnitude /= value.denominator
    return -magnitude if value < 0 else magnitude


def _multiply_factors(factors: list[Any]) -> Expr:
    if len(factors) > 1:
        return make_call(Operator.MUL, *map(_convert_term, factors))
    return _convert_term(factors[0]) if factors else Number(1)


def _convert_product(factors: list[Any]) -> Expr:
    coefficient, *other_factors = factors
    if coefficient.is_Rational and coefficient < 0:
        return -_multiply_factors(other_factors if coefficient == -1 else [-coefficient, *other_factors])
    divisors = [factor.base for factor in factors if factor.is_Pow and factor.exp == -1]
    numerator = _multiply_factors([factor for factor in factors if not (factor.is_Pow and factor.exp == -1)])
    return numerator / _multiply_factors(divisors) if divisors else numerator


def _convert_power(power: Any) -> Expr:
    base = _convert_term(power.base)
    if power.exp == -1:
        return 1 / base
    return make_call(Operator.SQRT, base) if power.exp == sympy.S.Half else base ** _convert_term(power.exp)


def _convert_derivative(derivative: Any) -> Expr:
    if not all(symbol.is_Symbol and order.is_Integer for symbol, order in derivative.variable_count):
        raise _make_unsupported_error(derivative)
    body = _convert_term(derivative.expr)
    for symbol in derivative.variables:
        body = make_call(Operator.DIFF, body, _convert_term(symbol))
    return body


def _convert_range_operator(term: Any) -> Expr:
    """Convert a `Sum` or a `Product`, keeping SymPy's meaning where the limits are reversed.

    There SymPy negates the sum, or inverts the product, from `high + 1` to `low - 1`, and ours is empty.
    """
    is_sum = isinstance(term, sympy.Sum)
    operator = Operator.SUM if is_sum else Operator.PRODUCT
    body = _convert_term(term.function)
    for index, low, high in term.limits:
        variable, term_count = _convert_term(index), high - low + 1
        forward = make_call(operator, body, variable, _convert_term(low), _convert_term(high))
        if term_count.is_nonnegative:
            body = forward
        else:
            reverse = make_call(operator, body, variable, _convert_term(high + 1), _convert_term(low - 1))
            body = forward - reverse if is_sum else forward / reverse
    return body
