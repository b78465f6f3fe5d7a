"""Sums, products and lists with an ellipsis, such as `x_1 + \\dots + x_n`, as binders."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from mplproof.core.expressions import Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.source import Location
from mplproof.core.traversal import make_fresh_name, substitute
from mplproof.elaboration.base import ELLIPSIS
from mplproof.elaboration.linear import AffineForm, add_forms, from_affine, is_constant, to_affine
from mplproof.syntax.errors import ReadError


class Progression(NamedTuple):
    """`operands[start:end]` are `body` for each value of `variable` from `low` to `high`."""

    body: Expr
    variable: Variable
    low: Expr
    high: Expr
    start: int
    end: int


def expand_ellipsis(operator: Operator, operands: Sequence[Expr], location: Location) -> Expr:
    """Return `operator` (`add`, `mul`, `min` or `max`) on `operands`, one of which is `ELLIPSIS`."""
    if operator is Operator.ADD:  # in `a - b_1 - ... - b_n` the ellipsis has the sign of its neighbours
        operands = [ELLIPSIS if operand == -ELLIPSIS else operand for operand in operands]
    body, index, low, high, start, end = find_progression(operands, location)
    if operator in (Operator.MIN, Operator.MAX):
        extremum = Operator.MIN_OVER if operator is Operator.MIN else Operator.MAX_OVER
        binder = make_call(extremum, body, index, make_call(Operator.RANGE, low, high), location=location)
    else:
        aggregate = Operator.SUM if operator is Operator.ADD else Operator.PRODUCT
        binder = make_call(aggregate, body, index, low, high, location=location)
    args = [*operands[:start], binder, *operands[end:]]
    return binder if len(args) == 1 else make_call(operator, *args, location=location)


def find_progression(operands: Sequence[Expr], location: Location) -> Progression:
    """Return the progression with step 1 or -1 that the neighbours of the one `ELLIPSIS` in `operands`
    show.
    """
    error = ReadError("the terms round `...` show no pattern", location, "write a sum as `sum(f, k, 1, n)`")
    position = operands.index(ELLIPSIS) if ELLIPSIS in operands else 0
    ellipsis_count = sum(ELLIPSIS.name in operand.free_variables for operand in operands)
    if ellipsis_count != 1 or position in (0, len(operands) - 1):
        raise error
    first, last = operands[position - 1], operands[position + 1]
    if last.operator is Operator.POW and not last.args[0].free_variables and to_affine(last.args[1]) is None:
        exponent = Variable(
            make_fresh_name("m", frozenset().union(*[each.free_variables for each in operands]))
        )
        simplified = [
            *operands[: position + 1],
            last.with_args(last.args[0], exponent),
            *operands[position + 2 :],
        ]
        progression = find_progression(simplified, location)
        return progression._replace(high=substitute(progression.high, {exponent.name: last.args[1]}))
    differences: list[tuple[AffineForm, AffineForm]] = []
    index = Variable(make_fresh_name("i", frozenset().union(*[each.free_variables for each in operands])))
    body = _generalize(first, last, index, differences)
    if body is None or not differences:
        raise error
    low, high = differences[0]
    if (
        body == index
        and low.keys().isdisjoint(high.keys() - {""})
        and not (is_constant(low) or is_constant(high))
    ):
        raise error
    span = add_forms(high, low, -1)
    if any(abs(coefficient) != 1 for name, coefficient in span.items() if name):
        raise error
    step = 1 if next((span[name] for name in span if name), span.get("", 1)) > 0 else -1
    start = position - 1
    while start and _is_instance(body, index, add_forms(low, {"": Fraction(-step)}), operands[start - 1]):
        start, low = start - 1, add_forms(low, {"": Fraction(-step)})
    has_similar_predecessor = start and _generalize(operands[start - 1], last, index, []) is not None
    if has_similar_predecessor and start == position - 1:  # the step is not 1
        raise error
    low, high = (low, high) if step == 1 else (high, low)
    return Progression(body, index, from_affine(low), from_affine(high), start, position + 2)


def _generalize(
    first: Expr, last: Expr, index: Variable, differences: list[tuple[AffineForm, AffineForm]]
) -> Expr | None:
    """Return the pattern in `index` of which `first` and `last` are instances, and list where they differ."""
    if first == last:
        return first
    low, high = to_affine(first), to_affine(last)
    if low is not None and high is not None:
        if not differences:
            is_renaming = not is_constant(low) and not is_constant(high) and low.keys() & high.keys() <= {""}
            if is_renaming and any("_" in name for name in low | high):  # x_1 and x_n are unrelated variables
                return None
            differences.append((low, high))
        for direction in (1, -1):
            offset = add_forms(low, differences[0][0], -direction)
            if add_forms(high, differences[0][1], -direction) == offset:
                return from_affine(add_forms({index.name: Fraction(direction)}, offset))
        return None
    if last.operator is Operator.POW and first.operator is not Operator.POW:
        first = _write_as_power(first, last.args[0])
    if first.operator is not last.operator or len(first.args) != len(last.args) or not first.args:
        return None
    args = []
    for first_arg, last_arg in zip(first.args, last.args, strict=True):
        if (arg := _generalize(first_arg, last_arg, index, differences)) is None:
            return None
        args.append(arg)
    return last.with_args(*args)


def _write_as_power(value: Expr, base: Expr) -> Expr:
    """Return `value` as a power of `base` if it is a small one: 1 is x^0, x is x^1, and 8 is 2^3."""
    if isinstance(value, Number) and isinstance(base, Number):
        return next((base**exponent for exponent in range(8) if base.value**exponent == value.value), value)
    return base**0 if value == Number(1) else value**1


def _is_instance(pattern: Expr, index: Variable, value: AffineForm, candidate: Expr) -> bool:
    """Return whether `candidate` is `pattern` with `value` for `index`."""
    if index.name not in pattern.free_variables:
        return pattern == candidate
    if (form := to_affine(pattern)) is not None:
        coefficient = form.pop(index.name, Fraction(0))
        return add_forms(form, value, coefficient) == to_affine(candidate)
    if candidate.operator is not pattern.operator:
        if pattern.operator is Operator.POW:
            candidate = _write_as_power(candidate, pattern.args[0])
        elif pattern.operator is Operator.DIV:
            candidate = candidate / 1
    is_similar = candidate.operator is pattern.operator and len(candidate.args) == len(pattern.args)
    pairs = zip(pattern.args, candidate.args, strict=False)
    return is_similar and all(_is_instance(arg, index, value, other) for arg, other in pairs)
