"""The conditions under which an expression has a finite value.

An unknown function is total, and is differentiable as often as a statement differentiates it.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from mplproof.core.expressions import Binder, Expr, Number, Relation, make_call, make_relation
from mplproof.core.operators import ASYMPTOTIC_COMPARATORS, Operator
from mplproof.core.traversal import instantiate_body, walk
from mplproof.kernel.typed.polynomials import get_integer_value
from mplproof.kernel.typed.propositions import (
    DERIVATIVE_BINDERS,
    get_comparator,
    get_domain,
    is_infinite_bound,
    make_forall,
)

# These have a finite value whenever their operands do. Any operator that is not listed may be partial.
_TOTAL_OPERATORS = frozenset(
    {
        *(Operator.NUMBER, Operator.VARIABLE, Operator.PI, Operator.E),
        *(Operator.ADD, Operator.NEG, Operator.MUL, Operator.ABS, Operator.MIN, Operator.MAX),
        *(Operator.FLOOR, Operator.CEIL, Operator.EXP, Operator.ERF, Operator.ERFC),
        *(Operator.SIN, Operator.COS, Operator.ATAN, Operator.SINH, Operator.COSH, Operator.TANH),
        *(Operator.ASINH, Operator.MATMUL, Operator.TRANSPOSE, Operator.TRACE, Operator.DETERMINANT),
        *(Operator.INNER, Operator.NORM, Operator.SPECTRAL_NORM, Operator.HADAMARD, Operator.DIAGONAL),
        *(Operator.IDENTITY, Operator.ZEROS, Operator.ONES, Operator.VECTOR, Operator.MATRIX, Operator.LIST),
        *(Operator.JOINT, Operator.VARIANCE, Operator.COVARIANCE, Operator.INDICATOR, Operator.ENTROPY),
        *(Operator.INFORMATION, Operator.TOTAL_VARIATION, Operator.MASS, Operator.WEIGHT, Operator.APPLY),
        *(Operator.RELATION, Operator.FORALL, Operator.IMPLIES, Operator.OR, Operator.MEMBER),
        *(Operator.REALS, Operator.INTEGERS, Operator.RANGE, Operator.INTERVAL, Operator.FINITE_SET),
        *(Operator.FILTER, Operator.LAMBDA),
    }
)
_INFINITE_OPERATORS = (Operator.KL, Operator.RELATIVE_ENTROPY, Operator.LIMIT, Operator.INFINITY)
# These can have a value although an operand has none.
_LAZY_OPERATORS = (Operator.IMPLIES, Operator.OR, Operator.CASES, Operator.LAMBDA, Operator.FILTER)
# These are infinitely differentiable wherever `list_conditions` holds.
_SMOOTH_OPERATORS = frozenset(
    {
        *(Operator.VARIABLE, Operator.ADD, Operator.NEG, Operator.MUL, Operator.DIV, Operator.EXP),
        *(Operator.LN, Operator.SIN, Operator.COS, Operator.TANH, Operator.MATMUL, Operator.TRANSPOSE),
        *(Operator.INVERSE, Operator.TRACE, Operator.DETERMINANT, Operator.INNER, Operator.MATRIX_POWER),
        Operator.APPLY,
    }
)


class Condition(NamedTuple):
    proposition: Expr
    is_necessary: bool = True  # whether it holds wherever the expression has a value, finite or not


def make_definedness_claim(term: Expr) -> Expr:
    """Return the proposition that `term` has a finite value, given that its operands do."""
    side = term - term if term.operator in _INFINITE_OPERATORS else term
    return make_relation(side, "=", side)


def match_definedness_claim(proposition: Expr) -> Expr | None:
    """Return the term that `proposition` says is defined, if it has the form `t = t` or `t - t = t - t`."""
    if get_comparator(proposition) != "=" or proposition.args[0] != proposition.args[1]:
        return None
    side = proposition.args[0]
    return side.args[0] if side.operator is Operator.ADD and side == side.args[0] - side.args[0] else side


def make_integrality_claim(term: Expr) -> Expr:
    return make_relation(make_call(Operator.FLOOR, term), "=", term)


def match_integrality_claim(proposition: Expr) -> Expr | None:
    """Return the term that `proposition` says is an integer, also under quantifiers."""
    while isinstance(proposition, Binder):
        proposition = proposition.body
    term = proposition.args[-1]
    is_candidate = proposition.args[0].operator is Operator.FLOOR
    return term if is_candidate and proposition == make_integrality_claim(term) else None


def _list_value_operands(node: Expr) -> list[Expr]:
    """Return the operands of `node` outside its binder's scope, without its infinite bounds."""
    operands = node.operands if isinstance(node, Binder) else node.args
    has_bounds = node.operator in (Operator.RANGE, Operator.INTERVAL, Operator.INTEGRAL, Operator.LIMIT)
    first_bound = 0 if has_bounds else 1 if node.operator is Operator.P_NORM else len(operands)
    return [each for index, each in enumerate(operands) if index < first_bound or not is_infinite_bound(each)]


@lru_cache(1 << 14)
def is_finite_valued(expression: Expr) -> bool:
    """Return whether no subterm of `expression` can be infinite."""
    bodies = [expression.body] if isinstance(expression, Binder) else []
    operands = bodies + _list_value_operands(expression)
    return expression.operator not in _INFINITE_OPERATORS and all(map(is_finite_valued, operands))


@lru_cache(1 << 14)
def list_conditions(expression: Expr) -> tuple[Condition, ...]:
    """Return conditions, innermost first, under which `expression` and its subterms have finite values."""
    operand_conditions = list(_iterate_operand_conditions(expression))
    is_lazy = (
        expression.operator in _LAZY_OPERATORS
        or (expression.operator is Operator.EXPECTATION and len(expression.args) == 3)
        or (expression.operator is Operator.INDICATOR and get_comparator(expression.args[0]) is None)
        or (expression.operator is Operator.INDICATOR and len(expression.args) > 1)
        or _may_state_divergence(expression)
    )
    if is_lazy:
        operand_conditions = [Condition(condition.proposition, False) for condition in operand_conditions]
    is_necessary = expression.operator not in _INFINITE_OPERATORS
    own_conditions = [Condition(each, is_necessary) for each in _list_own_conditions(expression)]
    return tuple(dict.fromkeys(operand_conditions + own_conditions))


def _may_state_divergence(expression: Expr) -> bool:
    """Return whether `expression` equates with an infinity, as a divergent series or integral may."""
    return (
        isinstance(expression, Relation)
        and "=" in expression.comparators
        and any(map(is_infinite_bound, expression.args))
    )


def _iterate_operand_conditions(expression: Expr) -> Iterator[Condition]:
    if expression.operator is Operator.DIFF:
        return
    for operand in _list_value_operands(expression):
        yield from list_conditions(operand)
    if isinstance(expression, Binder) and (domain := get_domain(expression)) is not None:
        for proposition, is_necessary in list_conditions(expression.body):
            yield Condition(make_forall(proposition, expression.variable, domain), is_necessary)


def _list_own_conditions(node: Expr) -> list[Expr]:
    """Return the conditions that `node` adds to those of its operands."""
    if isinstance(node, Relation) and not set(node.comparators).isdisjoint(ASYMPTOTIC_COMPARATORS):
        return []
    if node.operator is Operator.APPLY and isinstance(function := node.args[0], Binder):
        is_total = function.operands[0].operator is Operator.REALS and len(node.args) == 2
        return [] if is_total else [make_definedness_claim(node)]
    if node.operator in _TOTAL_OPERATORS:
        return []
    match node.operator, node.args:
        case Operator.DIV, (_, divisor):
            return [] if isinstance(divisor, Number) and divisor.value else [make_relation(divisor, "!=", 0)]
        case Operator.POW, (base, exponent) if (count := get_integer_value(exponent)) is not None:
            return [] if count >= 0 else [make_relation(base, "!=", 0)]
        case Operator.LN | Operator.LOG | Operator.LOG2, (operand,):
            return [make_relation(operand, ">", 0)]
        case Operator.SQRT, (operand,):
            return [make_relation(operand, ">=", 0)]
        case Operator.BINARY_ENTROPY, (operand,):
            return [make_relation(operand, ">=", 0), make_relation(operand, "<=", 1)]
        case Operator.BINOMIAL, (top, _):
            return [make_relation(top, ">", -1)]
        case (Operator.SUM | Operator.PRODUCT, (_, _, *integers)) | (Operator.ENTRY, (_, *integers)):
            return [make_integrality_claim(each) for each in integers]
        case Operator.INVERSE, (matrix,):
            return [make_relation(make_call(Operator.DETERMINANT, matrix), "!=", 0)]
        case Operator.MATRIX_SQRT, (matrix,):
            return [make_relation(matrix, "succeq", 0 * matrix)]
        case Operator.MAX_EIGENVALUE | Operator.MIN_EIGENVALUE, (matrix,):
            return [make_relation(matrix, "=", make_call(Operator.TRANSPOSE, matrix))]
        case Operator.P_NORM, (_, order):
            return [] if order.operator is Operator.INFINITY else [make_relation(order, ">=", 1)]
        case Operator.EXPECTATION, (_, joint, *events):
            return [make_relation(make_call(Operator.EXPECTATION, event, joint), ">", 0) for event in events]
        case Operator.CASES, branches if len(branches) % 2:
            return []
    return [make_definedness_claim(node)]


@lru_cache(1 << 14)
def get_differentiated_functions(node: Expr) -> frozenset[str]:
    """Return the unknown functions that `node` applies under a derivative."""
    names = frozenset[str]().union(*map(get_differentiated_functions, node.args))
    if node.operator in (*DERIVATIVE_BINDERS, Operator.DIFF):
        applications = [each for each in walk(node.args[0]) if each.operator is Operator.APPLY]
        names = names.union(*[each.args[0].free_variables & node.free_variables for each in applications])
    return names


def list_sufficient_conditions(term: Expr) -> list[list[Expr]]:
    """Return alternatives, each a list of propositions under which `term` is finite if its operands are."""
    match term.operator, term.args:
        case Operator.POW, (base, exponent):
            is_integer = make_integrality_claim(exponent)
            return [
                [make_relation(base, ">", 0)],
                [make_relation(base, ">=", 0), make_relation(exponent, ">=", 0)],
                [is_integer, make_relation(exponent, ">=", 0)],
                [is_integer, make_relation(base, "!=", 0)],
            ]
        case Operator.GAMMA | Operator.FACTORIAL, (operand,):
            return [[make_relation(operand, ">", 0 if term.operator is Operator.GAMMA else -1)]]
        case Operator.RELATIVE_ENTROPY, (weight, reference):
            return [[make_relation(weight, ">=", 0), make_relation(reference, ">", 0)]]
        case Operator.KL, (first, second):
            bounds = [make_relation(first, ">=", 0), make_relation(first, "<=", 1)]
            return [[*bounds, make_relation(second, ">", 0), make_relation(second, "<", 1)]]
        case Operator.MATRIX_POWER, (matrix, exponent):
            determinant = make_call(Operator.DETERMINANT, matrix)
            return [[make_relation(exponent, ">=", 0)], [make_relation(determinant, "!=", 0)]]
        case Operator.SUM_OVER | Operator.PRODUCT_OVER, (_, _, domain) if _is_finite_domain(domain):
            return [[]]
        case Operator.CARDINALITY, (domain,) if _is_finite_domain(domain):
            return [[]]
        case (
            Operator.MAX_OVER | Operator.MIN_OVER | Operator.SUPREMUM | Operator.INFIMUM | Operator.ARGMAX
            | Operator.ARGMIN,
            (_, _, domain),
        ) if _is_finite_domain(domain) and domain.operator is not Operator.FILTER:  # fmt: skip
            if domain.operator is not Operator.RANGE:
                return [[]]
            return [
                [make_integrality_claim(domain.args[0]), make_relation(domain.args[0], "<=", domain.args[1])]
            ]
    if term.operator is Operator.DIFF:
        term = make_call(Operator.GRADIENT, *term.args, term.args[1])
    if isinstance(term, Binder) and term.operator in DERIVATIVE_BINDERS:
        conditions = _list_smoothness_conditions(term.body, term.variable.name)
        if conditions is not None:
            conditions += [condition.proposition for condition in list_conditions(term.body)]
            at_point = [Binder(Operator.LAMBDA, each, term.variable, term.operands) for each in conditions]
            return [[instantiate_body(each, term.operands[0]) for each in at_point]]
    return []


def _is_finite_domain(domain: Expr) -> bool:
    if domain.operator is Operator.FILTER:
        return _is_finite_domain(domain.args[2])
    if domain.operator is Operator.RANGE:
        return not any(map(is_infinite_bound, domain.args))
    return domain.operator in (Operator.VARIABLE, Operator.FINITE_SET)


def _list_smoothness_conditions(node: Expr, name: str) -> list[Expr] | None:
    """Return what makes `node` smooth in the variable `name` besides being defined, or None if unknown.

    Each of these conditions, and each of `list_conditions` that depends on `name`, defines an open set.
    """
    if name not in node.free_variables:
        return []
    operands: tuple[Expr, ...] = node.args
    own: list[Expr] = []
    match node.operator, node.args:
        case Operator.POW, (base, exponent):
            count = get_integer_value(exponent)
            if base.operator is Operator.NORM and count is not None and count >= 0 and count % 2 == 0:
                operands = base.args
            elif count is None:
                own = [make_relation(base, ">", 0)]
        case Operator.SQRT | Operator.ABS, (operand,):
            own = [make_relation(operand, "!=", 0)]
        case Operator.NORM, _:
            own = [make_relation(node, ">", 0)]
        case Operator.MATRIX_POWER, (_, exponent) if (get_integer_value(exponent) or 0) < 1:
            return None
        case Operator.SUM, (body, variable, low, high) if isinstance(node, Binder):
            inner = _list_smoothness_conditions(body, name)
            if inner is None or name in low.free_variables | high.free_variables:
                return None
            domain = make_call(Operator.RANGE, low, high)
            return [make_call(Operator.FORALL, each, variable, domain) for each in inner]
        case Operator.EXPECTATION, (body, joint) if name not in joint.free_variables:
            operands = (body,)
        case Operator.APPLY, (head, *_) if head.operator is not Operator.VARIABLE:
            return None
        case _ if node.operator not in _SMOOTH_OPERATORS:
            return None
    conditions: list[Expr] = []
    for operand in operands:
        if (inner := _list_smoothness_conditions(operand, name)) is None:
            return None
        conditions += inner
    return conditions + own
