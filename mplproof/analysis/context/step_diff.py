"""The part of a step that changes, after the structure that both sides share is cancelled."""

from collections import Counter
from collections.abc import Sequence

from mplproof.analysis.context.canonical import get_comparison_key
from mplproof.core.expressions import Expr, Number, make_call
from mplproof.core.operators import Operator

_NEUTRAL_ELEMENTS = {Operator.ADD: Number(0), Operator.MUL: Number(1)}


def find_residuals(left: Expr, right: Expr) -> list[tuple[Expr, Expr]]:
    """Return the pairs of subexpressions in which canonical `left` and `right` differ, outermost first.

    The first pair is `(left, right)`, and each later pair is what remains of the one before it.
    """
    residuals = [(left, right)]
    while residual := _cancel_shared_structure(*residuals[-1]):
        residuals.append(residual)
    return residuals


def _cancel_shared_structure(left: Expr, right: Expr) -> tuple[Expr, Expr] | None:
    for operator in _NEUTRAL_ELEMENTS:
        if operator in (left.operator, right.operator):
            left_operands, right_operands = _get_operands(operator, left), _get_operands(operator, right)
            left_only = _subtract_operands(left_operands, right_operands)
            if len(left_only) < len(left_operands):
                right_only = _subtract_operands(right_operands, left_operands)
                return _combine_operands(operator, left_only), _combine_operands(operator, right_only)
    if left.operator is not right.operator or len(left.args) != len(right.args):
        return None
    differing_pairs = [pair for pair in zip(left.args, right.args, strict=True) if pair[0] != pair[1]]
    return differing_pairs[0] if len(differing_pairs) == 1 else None


def _get_operands(operator: Operator, expression: Expr) -> Sequence[Expr]:
    return expression.args if expression.operator is operator else (expression,)


def _subtract_operands(operands: Sequence[Expr], removed: Sequence[Expr]) -> list[Expr]:
    removed_counts = Counter(map(get_comparison_key, removed))
    remaining = []
    for operand in operands:
        key = get_comparison_key(operand)
        removed_counts[key] -= 1
        if removed_counts[key] < 0:
            remaining.append(operand)
    return remaining


def _combine_operands(operator: Operator, operands: Sequence[Expr]) -> Expr:
    if len(operands) > 1:
        return make_call(operator, *operands)
    return operands[0] if operands else _NEUTRAL_ELEMENTS[operator]
