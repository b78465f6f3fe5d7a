"""Subexpressions that no author would leave standing, such as `x - x`, `1*x`, `ln(1)` and `2*3*x`."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from mplproof.core.expressions import Binder, Expr, Number
from mplproof.core.operators import Category, Operator
from mplproof.repair.terms import ONE, ZERO, get_comparators

# Pairs of an outer and an inner operator that an author would simplify.
_REDUCIBLE_COMPOSITIONS = {
    (Operator.LN, Operator.EXP),
    (Operator.EXP, Operator.LN),
    (Operator.ABS, Operator.ABS),
    (Operator.ABS, Operator.NEG),
    (Operator.SQRT, Operator.SQRT),
    (Operator.LN, Operator.E),
    (Operator.LN, Operator.LN),
    (Operator.ABS, Operator.NORM),
    (Operator.NORM, Operator.NEG),
    (Operator.TRANSPOSE, Operator.TRANSPOSE),
    (Operator.INVERSE, Operator.INVERSE),
    (Operator.TRANSPOSE, Operator.MATMUL),
    (Operator.TRANSPOSE, Operator.GRADIENT),
    (Operator.TRACE, Operator.TRANSPOSE),
    (Operator.DETERMINANT, Operator.TRANSPOSE),
}
_NONTRIVIAL_AT_ONE = (Operator.EXP, Operator.SIN, Operator.COS, Operator.TAN)
_NEEDS_DISTINCT_ARGUMENTS = (Operator.KL, Operator.BINOMIAL, Operator.MIN, Operator.MAX, Operator.COVARIANCE)
_MOMENTS = (Operator.EXPECTATION, Operator.VARIANCE)


class Redundancies(NamedTuple):
    degenerate: int  # operations that do nothing or undo themselves
    unsimplified: int


@lru_cache(maxsize=1 << 14)
def count_redundancies(expression: Expr) -> Redundancies:
    degenerate, unsimplified = int(_is_degenerate(expression)), int(_is_unsimplified(expression))
    for arg in expression.args:
        below = count_redundancies(arg)
        degenerate, unsimplified = degenerate + below.degenerate, unsimplified + below.unsimplified
    return Redundancies(degenerate, unsimplified)


def has_equal_sides(chain: Expr, must_match_order: bool = False) -> bool:
    """Return whether two adjacent sides of `chain` have the same terms and factors."""
    sides = chain.args if must_match_order else map(_count_terms, chain.args)
    return any(left == right for left, right in pairwise(sides))


def repeats_side(chain: Expr) -> bool:
    """Return whether all terms of one side of `chain`, except constants, are also terms of the next."""
    sides = [{term for term, _ in generate_signed_terms(side) if term.free_variables} for side in chain.args]
    return any(left and right and (left <= right or right <= left) for left, right in pairwise(sides))


def _count_terms(side: Expr) -> Counter[Hashable]:
    return Counter(
        (sign, *[tuple(sorted(map(hash, factors))) for factors in _split_fraction(term)])
        for term, sign in generate_signed_terms(side)
    )


def _is_degenerate(node: Expr) -> bool:
    operator, args = node.operator, node.args
    match operator:
        case Operator.RELATION:
            directions = {comparator[0] for comparator in get_comparators(node)}
            return has_equal_sides(node, must_match_order=True) or {"<", ">"} <= directions
        case Operator.ADD:
            terms = set(generate_signed_terms(node))
            return any((term, -sign) in terms or term == ZERO for term, sign in terms)
        case Operator.MUL | Operator.POW | Operator.MATRIX_POWER:
            return ONE in args or ZERO in args
        case Operator.DIV:
            return args[1] in (ONE, args[0]) or ZERO in args
        case Operator.NEG:
            return args[0].operator is Operator.NEG or args[0] == ZERO
        case Operator.MATMUL:
            inverted = [{arg, arg.args[0]} for arg in args if arg.operator is Operator.INVERSE]
            return any({left, right} in inverted for left, right in pairwise(args))
    if operator in _NEEDS_DISTINCT_ARGUMENTS:
        return len(set(args)) < len(args) or (operator is Operator.BINOMIAL and args[1] in (ZERO, ONE))
    if isinstance(node, Binder):
        has_one_term = len(node.operands) == 2 and node.operands[0] == node.operands[1]
        return has_one_term or (
            node.variable.name not in node.body.free_variables and operator is not Operator.LAMBDA
        )
    if operator in _MOMENTS:
        return args[0].free_variables <= args[1].free_variables
    is_unary = operator.category is Category.FUNCTION and len(args) == 1
    return is_unary and (args[0] == ZERO or (args[0] == ONE and operator not in _NONTRIVIAL_AT_ONE))


def _is_unsimplified(node: Expr) -> bool:
    operator, args = node.operator, node.args
    match operator:
        case Operator.RELATION:
            return repeats_side(node)
        case Operator.ADD:
            terms = list(generate_signed_terms(node))
            return len(set(terms)) < len(terms) or sum(isinstance(term, Number) for term, _ in terms) > 1
        case Operator.MUL | Operator.DIV:
            numerator, denominator = _split_fraction(node)
            integers = [
                [
                    int(each.value)
                    for each in factors
                    if isinstance(each, Number) and each.value.denominator == 1
                ]
                for factors in (numerator, denominator)
            ]
            has_common_divisor = math.gcd(*map(math.prod, integers)) > 1
            has_repeated_factor = len({*numerator, *denominator}) < len(numerator) + len(denominator)
            return has_common_divisor or has_repeated_factor or max(map(len, integers)) > 1
        case Operator.POW:
            is_nested = args[0].operator in (Operator.POW, Operator.SQRT, Operator.NEG) and args[0] != -ONE
            return is_nested or all(isinstance(arg, Number) for arg in args)
        case Operator.SQRT if args[0].operator is Operator.POW:
            return isinstance(args[0].args[1], Number)
        case Operator.INNER:
            return args[0] == args[1]
    return len(args) == 1 and (operator, args[0].operator) in _REDUCIBLE_COMPOSITIONS


def generate_signed_terms(expression: Expr, sign: int = 1) -> Iterator[tuple[Expr, int]]:
    """Yield the terms of nested sums and negations, each with its sign, times `sign`."""
    if expression.operator in (Operator.ADD, Operator.NEG):
        for arg in expression.args:
            yield from generate_signed_terms(arg, -sign if expression.operator is Operator.NEG else sign)
    else:
        yield expression, sign


def _split_fraction(expression: Expr) -> tuple[list[Expr], list[Expr]]:
    """Return the factors of the numerator and of the denominator of nested products and quotients."""
    if expression.operator not in (Operator.MUL, Operator.DIV):
        return [] if expression == ONE else [expression], []
    fractions = [_split_fraction(arg) for arg in expression.args]
    if expression.operator is Operator.DIV:
        fractions[1] = fractions[1][::-1]
    return [*fraction[0] for fraction in fractions], [*fraction[1] for fraction in fractions]
