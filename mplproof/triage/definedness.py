"""The conditions under which a formula has a value. A paper that states no range means those."""

from collections.abc import Iterator, Set

from mplproof.analysis.bounds import ZERO, is_implied
from mplproof.core.expressions import (
    Apply,
    Binder,
    Expr,
    Number,
    Variable,
    make_call,
    make_relation,
    split_links,
)
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import substitute, walk
from mplproof.core.types import INTEGER

_LOGARITHMS = (Operator.LN, Operator.LOG, Operator.LOG2, Operator.GAMMA)
_NEVER_ZERO = (Operator.EXP, Operator.POW, Operator.GAMMA, Operator.FACTORIAL, Operator.COSH)
_NEVER_NEGATIVE = (
    *(Operator.NUMBER, Operator.ABS, Operator.SQRT, Operator.EXP, Operator.PI, Operator.E),
    *(Operator.NORM, Operator.P_NORM, Operator.SPECTRAL_NORM, Operator.VARIANCE, Operator.INDICATOR),
)
_SIGN_PRESERVING = (Operator.ADD, Operator.MUL, Operator.DIV, Operator.MAX, Operator.MIN)
_DERIVATIVES = (Operator.GRADIENT, Operator.JACOBIAN, Operator.HESSIAN)
_DOMAIN_BINDERS = (
    *(Operator.SUM_OVER, Operator.PRODUCT_OVER, Operator.MAX_OVER, Operator.MIN_OVER),
    *(Operator.SUPREMUM, Operator.INFIMUM),
)


def find_definedness_conditions(statement: Statement, ranged_names: Set[str]) -> list[Expr]:
    """Return what the partial operations of the claim require, beyond the hypotheses of `statement`.

    A condition on `ranged_names` alone is left out, since the text states their range.
    """
    integers = {name for name, declared_type in statement.variables if declared_type is INTEGER}
    given = [*split_links(hypothesis) for hypothesis in statement.given]
    conditions = list(dict.fromkeys(_find_conditions(statement.claim, integers)))
    return [
        condition
        for condition in conditions
        if not condition.free_variables <= ranged_names
        and not is_implied(condition, [*given, *[other for other in conditions if other is not condition]])
    ]


def _find_conditions(expression: Expr, integers: Set[str]) -> Iterator[Expr]:
    if isinstance(expression, Binder):
        yield from _find_binder_conditions(expression, integers)
        return
    if expression.operator is Operator.CASES:
        return  # a branch needs a value only under its own condition
    for arg in expression.args:
        yield from _find_conditions(arg, integers)
    match expression:
        case Apply(Operator.DIV, (_, denominator)):
            yield from (make_relation(factor, "!=", ZERO) for factor in _get_vanishing_factors(denominator))
        case Apply(operator, (argument,)) if operator in _LOGARITHMS and _get_vanishing_factors(argument):
            yield make_relation(argument, ">", ZERO)
        case Apply(Operator.POW, (base, exponent)) if base.free_variables:
            if exponent.free_variables - integers:
                yield make_relation(base, ">", ZERO)
            elif exponent.operator is Operator.NEG:
                yield make_relation(base, "!=", ZERO)
        case Apply(Operator.SQRT, (argument,)) if argument.free_variables and not _is_nonnegative(argument):
            yield make_relation(argument, ">=", ZERO)
        case Apply(Operator.EXPECTATION, (_, Apply(Operator.JOINT, ()) as joint, event)):
            yield make_relation(make_call(Operator.EXPECTATION, event, joint), ">", ZERO)
        case Apply(Operator.INVERSE, (matrix,)):
            yield make_relation(make_call(Operator.DETERMINANT, matrix), "!=", ZERO)


def _find_binder_conditions(binder: Binder, integers: Set[str]) -> Iterator[Expr]:
    """Yield the conditions of the body, quantified over the range of the bound variable if that is finite."""
    for operand in binder.operands:
        yield from _find_conditions(operand, integers)
    name, domain = binder.variable.name, None
    if binder.operator in RANGE_OPERATORS:
        domain = make_call(Operator.RANGE, *binder.operands)
        low, high = binder.operands
        if isinstance(low, Number) and high.free_variables:  # a paper's sum does not run backwards
            yield make_relation(high, ">=", low if isinstance(high, Variable) else Number(low.value - 1))
    elif binder.operator in _DOMAIN_BINDERS:
        domain = binder.operands[0]
    is_integer = binder.operator in (*RANGE_OPERATORS, Operator.SERIES)
    for condition in _find_conditions(binder.body, {*integers, name} if is_integer else integers):
        if name not in condition.free_variables:
            yield condition
        elif binder.operator in _DERIVATIVES:
            yield substitute(condition, {name: binder.operands[0]})
        elif domain is not None and any(map(_is_lookup, walk(condition))):
            yield make_call(Operator.FORALL, condition, binder.variable, domain)


def _is_lookup(expression: Expr) -> bool:
    return expression.operator in (Operator.ENTRY, Operator.APPLY)


def _get_vanishing_factors(expression: Expr) -> list[Expr]:
    """Return the factors of `expression` that have variables and may be zero."""
    if expression.operator in (Operator.MUL, Operator.NEG, Operator.DIV):
        return [*_get_vanishing_factors(arg) for arg in expression.args]
    is_constant_power = expression.operator is Operator.POW and not expression.args[1].free_variables
    if is_constant_power or expression.operator in (Operator.SQRT, Operator.ABS):
        return _get_vanishing_factors(expression.args[0])
    return [expression] if expression.free_variables and expression.operator not in _NEVER_ZERO else []


def _is_nonnegative(expression: Expr) -> bool:
    if expression.operator in _SIGN_PRESERVING:
        return all(map(_is_nonnegative, expression.args))
    if expression.operator in (Operator.SUM, Operator.SUM_OVER, Operator.EXPECTATION):
        return _is_nonnegative(expression.args[0])
    is_square = expression.operator is Operator.POW and expression.args[1] == Number(2)
    return is_square or expression.operator in _NEVER_NEGATIVE
