"""Signs, symmetry and semidefiniteness that follow from the structure of an expression.

Every result holds wherever the expression and its subterms have finite values.
"""

from typing import TYPE_CHECKING

from mplproof.core.expressions import Binder, Expr, Number, make_call
from mplproof.core.operators import SEMIDEFINITE_COMPARATORS, Operator
from mplproof.core.traversal import instantiate_body
from mplproof.kernel.typed.polynomials import expand, get_integer_value, make_matrix_product
from mplproof.kernel.typed.propositions import get_domain, orient_link
from mplproof.kernel.typed.signs import (
    NONNEGATIVE_OPERATORS,
    POSITIVE_OPERATORS,
    Sign,
    add_signs,
    get_number_sign,
    multiply_signs,
    negate_sign,
)

if TYPE_CHECKING:
    from mplproof.kernel.typed.context import Context

_SIGN_PRESERVING = (Operator.TRANSPOSE, Operator.SINH, Operator.TANH, Operator.ATAN, Operator.ERF)


def transpose(matrix: Expr) -> Expr:
    return matrix.args[0] if matrix.operator is Operator.TRANSPOSE else make_call(Operator.TRANSPOSE, matrix)


def infer_structural_sign(context: Context, node: Expr) -> Sign:
    """Return the signs that the entries of `node` can have, given those of its operands."""
    if isinstance(node, Number):
        return get_number_sign(node.value)
    if isinstance(node, Binder):
        return _infer_binder_sign(context, node)
    if node.operator in POSITIVE_OPERATORS:
        return Sign.POSITIVE
    match node.operator, node.args:
        case Operator.ZEROS, _:
            return Sign.ZERO
        case Operator.ADD, summands:
            return add_signs(map(context.infer_sign, summands))
        case Operator.NEG, (operand,):
            return negate_sign(context.infer_sign(operand))
        case Operator.MUL, factors:
            return multiply_signs(map(context.infer_sign, factors))
        case Operator.DIV, (numerator, denominator):
            divisor_sign = context.infer_sign(denominator) & Sign.NONZERO
            return multiply_signs([context.infer_sign(numerator), divisor_sign or Sign.UNKNOWN])
        case Operator.POW, (base, exponent):
            return _infer_power_sign(context.infer_sign(base), get_integer_value(exponent))
        case Operator.ABS | Operator.SQRT | Operator.NORM, (operand,):
            operand_sign = context.infer_sign(operand)
            return multiply_signs([operand_sign, operand_sign]) & Sign.NONNEGATIVE
        case Operator.LN, (operand,):
            return context.infer_sign(operand - 1)
        case Operator.MAX | Operator.MIN, operands:
            signs = [context.infer_sign(operand) for operand in operands]
            if node.operator is Operator.MAX:
                return _infer_maximum_sign(signs)
            return negate_sign(_infer_maximum_sign(list(map(negate_sign, signs))))
        case Operator.EXPECTATION, (body, *_):
            return _close_under_addition(context.infer_sign(body))
        case Operator.VARIANCE, _ if context.is_scalar(node):
            return Sign.NONNEGATIVE
        case Operator.FACTORIAL | Operator.GAMMA, (operand,) if context.has_sign(operand, Sign.NONNEGATIVE):
            return Sign.POSITIVE
        case Operator.MATMUL | Operator.INNER | Operator.TRACE | Operator.DETERMINANT, _:
            return _infer_matrix_sign(context, node)
        case _, (operand,) if node.operator in _SIGN_PRESERVING:
            return context.infer_sign(operand)
    return Sign.NONNEGATIVE if node.operator in NONNEGATIVE_OPERATORS else Sign.UNKNOWN


def _close_under_addition(sign: Sign) -> Sign:
    """Return the signs of a sum of at least one term, each with a sign in `sign`."""
    return add_signs([sign, sign])


def _infer_power_sign(base_sign: Sign, exponent: int | None) -> Sign:
    if exponent is None:
        return base_sign | Sign.POSITIVE if base_sign in Sign.NONNEGATIVE else Sign.UNKNOWN
    if exponent == 0:
        return Sign.POSITIVE
    return base_sign if exponent % 2 else multiply_signs([base_sign, base_sign]) & Sign.NONNEGATIVE


def _infer_maximum_sign(signs: list[Sign]) -> Sign:
    for candidate in (Sign.POSITIVE, Sign.NONNEGATIVE):
        if any(sign in candidate for sign in signs):
            return candidate
    return next(
        each for each in (Sign.NEGATIVE, Sign.NONPOSITIVE, Sign.UNKNOWN) if all(s in each for s in signs)
    )


def _infer_binder_sign(context: Context, binder: Binder) -> Sign:
    domain = get_domain(binder)
    if domain is None:
        return Sign.UNKNOWN
    inner, variable = context.bind(domain)
    body_sign = inner.infer_sign(instantiate_body(binder, variable))
    match binder.operator:
        case Operator.SUM if context.is_ordered(*binder.operands):
            return _close_under_addition(body_sign)
        case Operator.SUM | Operator.SUM_OVER | Operator.SERIES | Operator.SUPREMUM | Operator.INFIMUM:
            return _close_under_addition(body_sign | Sign.ZERO)
        case Operator.PRODUCT | Operator.PRODUCT_OVER:
            return body_sign | Sign.POSITIVE
        case Operator.MAX_OVER | Operator.MIN_OVER:
            return body_sign
    return Sign.UNKNOWN


def _infer_matrix_sign(context: Context, node: Expr) -> Sign:
    if node.operator is Operator.INNER and node.args[0] == node.args[1]:
        return context.infer_sign(make_call(Operator.NORM, node.args[0]))
    if node.operator in (Operator.TRACE, Operator.DETERMINANT) or (
        node.operator is Operator.MATMUL and context.is_scalar(node)
    ):
        matrix = node if node.operator is Operator.MATMUL else node.args[0]
        if is_semidefinite(context, matrix, is_strict=True):
            return Sign.POSITIVE
        if is_semidefinite(context, matrix):
            is_zero = any(context.has_sign(operand, Sign.ZERO) for operand in node.args)
            return Sign.ZERO if is_zero else Sign.NONNEGATIVE
    product_sign = multiply_signs(map(context.infer_sign, node.args))
    if node.operator is Operator.DETERMINANT:
        return Sign.ZERO if product_sign == Sign.ZERO else Sign.UNKNOWN
    return _close_under_addition(product_sign)


def _list_matrix_links(context: Context, matrix: Expr) -> list[tuple[Expr, str, Expr]]:
    links = map(orient_link, [*context.facts, *context.list_instances(matrix)])
    return [link for link in links if link and (link[1] == "=" or link[1] in SEMIDEFINITE_COMPARATORS)]


def is_symmetric(context: Context, matrix: Expr) -> bool:
    """Return whether `matrix` is evidently equal to its transpose."""
    rows, columns = context.infer_shape(matrix)
    if rows != columns or context.is_scalar(matrix):
        return rows == columns
    if not expand(matrix):
        return True
    for left, comparator, right in _list_matrix_links(context, matrix):
        if matrix in (left, right) and (comparator != "=" or left == transpose(right)):
            return True
    match matrix.operator, matrix.args:
        case Operator.IDENTITY | Operator.DIAGONAL | Operator.MATRIX_SQRT | Operator.VARIANCE, _:
            return True
        case Operator.ADD | Operator.NEG | Operator.MUL | Operator.DIV, operands:
            return all(is_symmetric(context, operand) for operand in operands)
        case Operator.TRANSPOSE | Operator.INVERSE | Operator.MATRIX_POWER, (operand, *_):
            return is_symmetric(context, operand)
        case Operator.EXPECTATION, (body, *_):
            return is_symmetric(context, body)
        case Operator.SUM, _ if isinstance(matrix, Binder):
            inner, variable = context.bind(make_call(Operator.RANGE, *matrix.operands))
            return is_symmetric(inner, instantiate_body(matrix, variable))
        case Operator.MATMUL, (first, *middle, last) if _are_transposes(context, first, last):
            return not middle or is_symmetric(context, make_matrix_product(middle))
    return False


def _are_transposes(context: Context, first: Expr, second: Expr) -> bool:
    return transpose(first) == second or (first == second and is_symmetric(context, first))


def is_semidefinite(
    context: Context, matrix: Expr, is_strict: bool = False, is_transitive: bool = True
) -> bool:
    """Return whether `matrix` is evidently symmetric and positive semidefinite (definite if `is_strict`).

    If `is_transitive`, a hypothesis may bound `matrix` below by another such matrix.
    """

    def check(operand: Expr, is_operand_strict: bool = False, scope: Context = context) -> bool:
        return is_semidefinite(scope, operand, is_operand_strict, is_transitive)

    required_sign = Sign.POSITIVE if is_strict else Sign.NONNEGATIVE
    if matrix.operator is not Operator.MATMUL and context.is_scalar(matrix):
        return context.has_sign(matrix, required_sign)
    if len(set(context.infer_shape(matrix))) != 1:
        return False
    if not expand(matrix):
        return not is_strict
    for left, comparator, right in _list_matrix_links(context, matrix):
        is_sufficient = comparator == "prec" or (comparator == "preceq" and not is_strict)
        if is_sufficient and expand(right - left) == expand(matrix):
            return True
        is_lower_bound = is_transitive and comparator != "=" and right == matrix
        if is_lower_bound and is_semidefinite(context, left, not is_sufficient, is_transitive=False):
            return True
    match matrix.operator, matrix.args:
        case Operator.IDENTITY, _:
            return True
        case Operator.VARIANCE, _:
            return not is_strict
        case Operator.ADD, summands:
            has_definite_summand = not is_strict or any(check(each, True) for each in summands)
            return has_definite_summand and all(check(each) for each in summands)
        case Operator.MUL | Operator.DIV, operands:
            return all(check(operand, is_strict) for operand in operands)
        case Operator.INVERSE, (operand,):
            return check(operand)
        case Operator.MATRIX_SQRT, (operand,):
            return not is_strict or check(operand, True)
        case Operator.TRANSPOSE | Operator.MATRIX_POWER | Operator.EXPECTATION, (operand, *_):
            return check(operand, is_strict)
        case Operator.DIAGONAL, (vector,):
            return context.has_sign(vector, required_sign)
        case Operator.SUM, _ if isinstance(matrix, Binder) and not is_strict:
            inner, variable = context.bind(make_call(Operator.RANGE, *matrix.operands))
            return check(instantiate_body(matrix, variable), scope=inner)
        case Operator.MATMUL, (first, *middle, last) if _are_transposes(context, first, last):
            if is_strict and not _is_injective(context, last):
                return False
            return not middle or check(make_matrix_product(middle), is_strict)
    return False


def _is_injective(context: Context, matrix: Expr) -> bool:
    """Return whether `matrix` is evidently a nonzero column or an invertible matrix."""
    rows, columns = context.infer_shape(matrix)
    if columns == Number(1):
        return context.has_sign(make_call(Operator.NORM, matrix), Sign.POSITIVE)
    return rows == columns and context.has_sign(make_call(Operator.DETERMINANT, matrix), Sign.NONZERO)
