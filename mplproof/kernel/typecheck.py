"""Syntactic checks and transformations of scalar expressions and relations."""

from typing import assert_never

from mplproof.core.expressions import Apply, Binder, Expr, Number, Relation, Variable, make_call
from mplproof.core.operators import SCALAR_COMPARATORS, Operator
from mplproof.core.statements import SCALAR_OPERATORS, LogBase
from mplproof.kernel.errors import KernelError
from mplproof.kernel.operator_properties import get_properties

MAX_POLYGAMMA_ORDER = 50
NEGATED_COMPARATORS = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}
_BASE_DEPENDENT_OPERATORS = (Operator.LOG, Operator.BINARY_ENTROPY, Operator.KL)
_NON_APPLY_OPERATORS = (Operator.NUMBER, Operator.VARIABLE, Operator.RELATION)


def check_scalar_expression(expression: Expr) -> None:
    """Raise `KernelError` unless `expression` is a well-formed number built from `SCALAR_OPERATORS`."""
    operator, args = expression.operator, expression.args
    if operator not in SCALAR_OPERATORS or not operator.accepts_arity(len(args)):
        raise KernelError(f"{operator} with {len(args)} arguments is not a scalar expression")
    match expression:
        case Number() | Variable():
            pass
        case Apply():
            _check_application(expression)
        case Binder():
            if not operator.is_binder:
                raise KernelError(f"{operator} does not bind a variable")
        case Relation():
            raise KernelError("a relation is not a scalar expression")
        case _:
            assert_never(expression)
    for arg in args:
        check_scalar_expression(arg)


def _check_application(application: Apply) -> None:
    operator = application.operator
    if operator.is_binder or operator in _NON_APPLY_OPERATORS:
        raise KernelError(f"{operator} is not the operator of an application")
    if operator is Operator.DIFF and not isinstance(application.args[1], Variable):
        raise KernelError("the second argument of diff must be a variable")
    if operator is not Operator.POLYGAMMA:
        if application.order is not None:
            raise KernelError(f"{operator} has no order")
    elif type(application.order) is not int or not 0 <= application.order <= MAX_POLYGAMMA_ORDER:
        raise KernelError(f"the order of polygamma must be between 0 and {MAX_POLYGAMMA_ORDER}")


def check_scalar_relation(relation: Expr) -> None:
    """Raise `KernelError` unless `relation` is a chain of `SCALAR_COMPARATORS` between scalar expressions."""
    comparators = get_comparators(relation)
    if not comparators or len(comparators) + 1 != len(relation.args):
        raise KernelError("a relation needs one comparator between each two operands")
    if any(comparator not in SCALAR_COMPARATORS for comparator in comparators):
        raise KernelError(f"a scalar relation has only the comparators {' '.join(SCALAR_COMPARATORS)}")
    for operand in relation.args:
        check_scalar_expression(operand)


def get_comparators(relation: Expr) -> tuple[str, ...]:
    """Return the comparators of `relation`. Raise `KernelError` if it is any other expression."""
    if not isinstance(relation, Relation):
        raise KernelError(f"a relation is needed, not {relation.operator}")
    return relation.comparators


def get_comparator(link: Expr) -> str:
    """Return the only comparator of `link`. Raise `KernelError` if it is a longer chain or no relation."""
    comparators = get_comparators(link)
    if len(comparators) != 1:
        raise KernelError("a single relation is needed, not a chain")
    return comparators[0]


def negate_relation(link: Expr) -> Expr:
    """Return the relation that holds exactly when `link` does not, if both operands are defined."""
    return Relation(link.args, (NEGATED_COMPARATORS[get_comparator(link)],))


def convert_to_nats(expression: Expr, base: LogBase) -> Expr:
    """Return an expression with no `log` or `log2` whose value in base e is `expression`'s in `base`."""
    if not expression.args:
        return expression
    operator = expression.operator
    args = [convert_to_nats(arg, base) for arg in expression.args]
    is_logarithm = operator in (Operator.LOG, Operator.LOG2)
    in_nats = make_call(Operator.LN, *args) if is_logarithm else expression.with_args(*args)
    is_in_bits = operator is Operator.LOG2 or (base == "2" and operator in _BASE_DEPENDENT_OPERATORS)
    return in_nats / make_call(Operator.LN, 2) if is_in_bits else in_nats


def get_integer_conditions(expression: Expr, integer_names: frozenset[str]) -> list[Expr] | None:
    """Return exponents whose nonnegativity makes `expression` an integer wherever it is finite.

    The variables in `integer_names` are integers. Return None if `expression` may not be an integer.
    """
    if isinstance(expression, Number):
        return [] if expression.value.denominator == 1 else None
    if isinstance(expression, Variable):
        return [] if expression.name in integer_names else None
    properties = get_properties(expression.operator)
    if properties.is_integer_valued:
        return []
    is_power = expression.operator is Operator.POW
    if not (properties.preserves_integers or is_power):
        return None
    exponents = [expression.args[1]] if is_power else []
    for arg in expression.args:
        arg_exponents = get_integer_conditions(arg, integer_names)
        if arg_exponents is None:
            return None
        exponents = arg_exponents + exponents
    return [exponent for exponent in exponents if not isinstance(exponent, Number) or exponent.value < 0]


def replace_subexpression(expression: Expr, old: Expr, new: Expr) -> Expr:
    """Replace each occurrence of `old` in `expression` by `new`, which has the same value at one point.

    Occurrences under a derivative, or under a binder of a variable of `old` or `new`, are kept, because
    they are evaluated at other points.
    """
    if expression == old:
        return new
    may_contain_old = expression.args and old.free_variables <= expression.free_variables
    if expression.operator is Operator.DIFF or not may_contain_old:
        return expression
    args = [replace_subexpression(arg, old, new) for arg in expression.args]
    if isinstance(expression, Binder):
        args[1] = expression.variable
        if expression.variable.name in old.free_variables | new.free_variables:
            args[0] = expression.body
    return expression.with_args(*args)
