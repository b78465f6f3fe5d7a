"""Symbolic differentiation of scalar expressions."""

from functools import lru_cache

from mplproof.core.expressions import Apply, Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.statements import SCALAR_OPERATORS, LogBase
from mplproof.kernel.errors import KernelError
from mplproof.kernel.operator_properties import ONE, ZERO, expand_definition, get_properties


@lru_cache(maxsize=4096)
def differentiate_expression(expression: Expr, variable_name: str, base: LogBase) -> Expr:
    """Return the partial derivative of `expression`, in which `log` has `base`, in `variable_name`.

    It is valid wherever no subexpression is at a kink, at a jump or on the boundary of its domain.
    """
    if variable_name not in expression.free_variables:
        return ZERO
    if isinstance(expression, Variable):
        return ONE
    operator, args = expression.operator, expression.args
    if operator not in SCALAR_OPERATORS:
        raise KernelError(f"`{operator}` has no derivative")
    if (definition := expand_definition(expression, base)) is not expression:
        return differentiate_expression(definition, variable_name, base)
    if operator is Operator.DIFF:
        (inner_name,) = args[1].free_variables
        inner_derivative = differentiate_expression(args[0], inner_name, base)
        return differentiate_expression(inner_derivative, variable_name, base)
    derivatives = [differentiate_expression(arg, variable_name, base) for arg in args]
    match operator:
        case Operator.ADD:
            return _make_sum(derivatives)
        case Operator.MUL:
            terms = [
                _make_product(*args[:index], derivative, *args[index + 1 :])
                for index, derivative in enumerate(derivatives)
            ]
            return _make_sum(terms)
        case Operator.DIV:
            return _make_sum([derivatives[0], _make_product(-expression, derivatives[1])]) / args[1]
        case Operator.POW if variable_name in args[1].free_variables:
            logarithm = args[1] * make_call(Operator.LN, args[0])
            return expression * differentiate_expression(logarithm, variable_name, base)
        case Operator.POW:
            power_base, exponent = args
            decremented = Number(exponent.value - 1) if isinstance(exponent, Number) else exponent - 1
            power = power_base if decremented == ONE else power_base**decremented
            return _make_product(exponent, power, derivatives[0])
        case Operator.SUM | Operator.PRODUCT if args[1] == Variable(variable_name):
            return ZERO  # the variable is free only in the integer limits
        case Operator.SUM:
            return make_call(Operator.SUM, derivatives[0], *args[1:])
        case Operator.PRODUCT:
            return expression * make_call(Operator.SUM, derivatives[0] / args[0], *args[1:])
    outer_derivative = get_properties(operator).derivative
    if outer_derivative is None or not isinstance(expression, Apply):
        raise KernelError(f"`{operator}` has no derivative")
    return _make_product(outer_derivative(args[0], expression), derivatives[0])


def _make_sum(terms: list[Expr]) -> Expr:
    nonzero_terms = [term for term in terms if term != ZERO] or [ZERO]
    return make_call(Operator.ADD, *nonzero_terms) if len(nonzero_terms) > 1 else nonzero_terms[0]


def _make_product(*factors: Expr) -> Expr:
    if ZERO in factors:
        return ZERO
    nonunit_factors = [factor for factor in factors if factor != ONE] or [ONE]
    return make_call(Operator.MUL, *nonunit_factors) if len(nonunit_factors) > 1 else nonunit_factors[0]
