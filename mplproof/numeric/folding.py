"""Arithmetic on expressions that folds constants and identities. It may discard an undefined operand."""

from mplproof.core.expressions import Expr, Number
from mplproof.core.operators import Operator
from mplproof.kernel.operator_properties import ONE, ZERO


def fold_sum(left: Expr, right: Expr) -> Expr:
    if isinstance(left, Number) and isinstance(right, Number):
        return Number(left.value + right.value)
    if left == ZERO:
        return right
    return left if right == ZERO else left + right


def fold_product(left: Expr, right: Expr) -> Expr:
    if isinstance(left, Number) and isinstance(right, Number):
        return Number(left.value * right.value)
    if ZERO in (left, right):
        return ZERO
    if left == ONE:
        return right
    return left if right == ONE else left * right


def fold_negation(operand: Expr) -> Expr:
    if isinstance(operand, Number):
        return Number(-operand.value)
    return operand.args[0] if operand.operator is Operator.NEG else -operand


def fold_difference(left: Expr, right: Expr) -> Expr:
    return fold_sum(left, fold_negation(right))


def fold_quotient(numerator: Expr, denominator: Expr) -> Expr:
    if isinstance(denominator, Number) and denominator.value:
        if isinstance(numerator, Number):
            return Number(numerator.value / denominator.value)
        if abs(denominator.value) == 1:
            return numerator if denominator.value > 0 else fold_negation(numerator)
    return ZERO if numerator == ZERO else numerator / denominator
