"""Analytic expressions that equal a given expression near a point, and derivatives computed from them.

A `side` of 1 or -1 means just above or just below the point in the one free variable of the local form.
A `side` of 0 means a full neighbourhood of the point.
"""

from fractions import Fraction
from functools import reduce
from typing import TYPE_CHECKING

from mplproof.core.expressions import Binder, Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import substitute
from mplproof.kernel.derivatives import differentiate_expression
from mplproof.kernel.errors import InsufficientPrecisionError, UndefinedValueError
from mplproof.kernel.operator_properties import DOMAINS, ZERO, get_properties, may_be_discontinuous

if TYPE_CHECKING:
    from mplproof.kernel.evaluation.balls import PointEvaluator


def build_derivative_at_point(evaluator: PointEvaluator, derivative: Expr) -> Expr:
    """Return an expression with the value of `derivative`, a `diff`, if its one-sided values agree."""
    body, variable = derivative.args
    (variable_name,) = variable.free_variables
    if type(evaluator.evaluate(body)) is float:
        raise UndefinedValueError(derivative, "the derivative of an infinite value")
    branches = []
    for side in (-1, 1):
        try:
            branches.append(build_local_form(evaluator, body, variable.free_variables, side))
        except UndefinedValueError:
            reason = "a derivative at the edge of the function's domain"
            raise UndefinedValueError(derivative, reason) from None
        except InsufficientPrecisionError:
            continue  # the other side may still show that the derivative is undefined
    if len(branches) < 2:
        raise InsufficientPrecisionError
    left, right = (differentiate_expression(branch, variable_name, evaluator.base) for branch in branches)
    try:
        is_kink_or_jump = evaluator.compare(left, right) != 0 or (
            may_be_discontinuous(body) and any(evaluator.compare(branch, body) for branch in branches)
        )
    except UndefinedValueError:  # the differentiation rules fail here, but the derivative may exist
        raise InsufficientPrecisionError from None
    if is_kink_or_jump:
        raise UndefinedValueError(derivative, "a derivative at a kink or jump")
    return left


def build_local_form(
    evaluator: PointEvaluator, expression: Expr, free_names: frozenset[str], side: int
) -> Expr:
    """Return an expression in `free_names`, analytic at the point, that equals `expression` on `side`.

    `expression` must be defined at the point. `UndefinedValueError` means that it is undefined on `side`.
    """
    if isinstance(expression, Variable):
        return expression if expression.name in free_names else evaluator.point[expression.name]
    if isinstance(expression, Binder):
        return _unroll_binder(evaluator, expression, free_names, side)
    if expression.operator is Operator.DIFF:
        body, variable = expression.args
        (name,) = variable.free_variables
        body_form = build_local_form(evaluator, body, free_names | {name}, 0)
        derivative = differentiate_expression(body_form, name, evaluator.base)
        return derivative if name in free_names else substitute(derivative, {name: evaluator.point[name]})
    arg_forms = [build_local_form(evaluator, arg, free_names, side) for arg in expression.args]
    form = expression.with_args(*arg_forms)
    try:
        if free_names and float in (type(evaluator.evaluate(expression)), type(evaluator.evaluate(form))):
            raise InsufficientPrecisionError
    except UndefinedValueError:  # the branch beside a jump need not be defined at the point
        raise InsufficientPrecisionError from None
    return _select_branch(evaluator, form, side) if form.free_variables else form


def _unroll_binder(evaluator: PointEvaluator, binder: Binder, free_names: frozenset[str], side: int) -> Expr:
    """Return the local form of a sum or a product, whose limits must be locally constant."""
    for limit in binder.operands:
        limit_form = build_local_form(evaluator, limit, free_names, side)
        if evaluator.compare(limit_form, limit):  # the limit jumps at the point
            raise InsufficientPrecisionError
        if limit_form.free_variables:
            _compare_nearby(evaluator, limit_form, Number(evaluator.evaluate_integer(limit) or 0), side)
            raise UndefinedValueError(binder, "a limit is not an integer")
    terms = [
        build_local_form(term_evaluator, binder.body, free_names - {binder.variable.name}, side)
        for term_evaluator in evaluator.iterate_term_evaluators(binder)
    ]
    if binder.operator is Operator.SUM:
        return make_call(Operator.ADD, 0, 0, *terms)
    return make_call(Operator.MUL, 1, 1, *terms)


def _select_branch(evaluator: PointEvaluator, application: Expr, side: int) -> Expr:
    """Return the analytic branch on `side` of a function whose arguments are analytic."""
    operator, argument = application.operator, application.args[0]
    match operator:
        case Operator.ABS:
            return argument if _compare_nearby(evaluator, argument, ZERO, side) > 0 else -argument
        case Operator.MIN | Operator.MAX:
            direction = 1 if operator is Operator.MAX else -1
            return reduce(
                lambda a, b: b if _compare_nearby(evaluator, b, a, side) == direction else a, application.args
            )
        case Operator.FLOOR | Operator.CEIL:
            integer = evaluator.evaluate_integer(argument)
            if integer is not None:
                direction = _compare_nearby(evaluator, argument, Number(integer), side)
                argument = Number(integer + Fraction(direction, 2))
            return Number(evaluator.evaluate_integer(make_call(operator, argument)) or 0)
        case Operator.BINOMIAL:  # where it is 0, its definition by gammas has a pole
            _compare_nearby(evaluator, application, ZERO, 0)
    if not get_properties(operator).is_continuous:
        raise InsufficientPrecisionError
    boundary_arguments = _check_domain_nearby(evaluator, application, side)
    if not boundary_arguments:
        return application
    if operator is Operator.KL and all(arg is argument for arg in boundary_arguments):
        p, q = application.args
        if q.free_variables and not p.free_variables:  # p is constantly 0 or 1
            return -make_call(Operator.LOG, q if evaluator.compare(p) else 1 - q)
    raise InsufficientPrecisionError


def _check_domain_nearby(evaluator: PointEvaluator, application: Expr, side: int) -> list[Expr]:
    """Return the arguments on the boundary of the operator's domain. Raise if one leaves it on `side`."""
    boundary_triples: list[tuple[Expr, Expr, int]] = [
        (arg, bound, 1 if bound.value == DOMAINS[application.operator].low else -1)
        for arg, bound in evaluator.find_boundary_arguments(application)
    ]
    if application.operator is Operator.POW:
        base, exponent = application.args
        if exponent.free_variables:
            if evaluator.compare(base) <= 0:
                raise InsufficientPrecisionError
        elif evaluator.evaluate_integer(exponent) is None and evaluator.compare(base) == 0:
            boundary_triples = [(base, ZERO, 1)]
    for arg, bound, inward_direction in boundary_triples:
        if arg.free_variables and _compare_nearby(evaluator, arg, bound, side) != inward_direction:
            raise UndefinedValueError(application, "outside the domain")
    return [arg for arg, _, _ in boundary_triples]


def _compare_nearby(evaluator: PointEvaluator, left: Expr, right: Expr, side: int) -> int:
    """Return the nonzero sign of `left - right` on `side`, from its value or else its first derivative."""
    try:
        sign = evaluator.compare(left, right)
        if not sign and side and (names := left.free_variables | right.free_variables):
            sign = side * evaluator.compare(
                differentiate_expression(left - right, min(names), evaluator.base)
            )
    except UndefinedValueError:
        raise InsufficientPrecisionError from None
    if not sign:
        raise InsufficientPrecisionError
    return sign
