"""Sums, products and relations as sequences of operands: the constructors and accessors of edits."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache

from mplproof.core.expressions import Apply, Expr, Number, Relation, Variable
from mplproof.core.operators import Category, Operator

ZERO, ONE, TWO = Number(0), Number(1), Number(2)
EQUATION = ("=",)


def get_comparators(proposition: Expr) -> tuple[str, ...]:
    """Return the comparators of a relation, and none for any other `proposition`."""
    return proposition.comparators if isinstance(proposition, Relation) else ()


def is_equation(proposition: Expr) -> bool:
    return get_comparators(proposition) == EQUATION


def is_unary_function(operator: Operator | None) -> bool:
    return operator is not None and operator.category is Category.FUNCTION and operator.max_arity == 1


def replace_item[Item](items: tuple[Item, ...], index: int, item: Item) -> tuple[Item, ...]:
    return (*items[:index], item, *items[index + 1 :])


def join_operands(operator: Operator, operands: Sequence[Expr]) -> Expr:
    """Apply the variadic `operator` to `operands`, or return the operand if there is only one."""
    return operands[0] if len(operands) == 1 else Apply(operator, tuple(operands))


def make_sum(*terms: Expr) -> Expr:
    return join_operands(Operator.ADD, terms)


def make_product(*factors: Expr) -> Expr:
    return join_operands(Operator.MUL, factors)


def get_operands(operator: Operator, expression: Expr) -> tuple[Expr, ...]:
    """Return the arguments of `expression` if it applies `operator`, and otherwise `expression` alone."""
    return expression.args if expression.operator is operator else (expression,)


def get_terms(expression: Expr) -> tuple[Expr, ...]:
    return get_operands(Operator.ADD, expression)


def get_factors(expression: Expr) -> tuple[Expr, ...]:
    return get_operands(Operator.MUL, expression)


def flatten_factors(expression: Expr) -> list[Expr]:
    """Return the factors of `expression`, including those of nested products."""
    if expression.operator is not Operator.MUL:
        return [expression]
    return [*flatten_factors(factor) for factor in expression.args]


def insert_factor(expression: Expr, factor: Expr, is_leading: bool = False) -> Expr:
    """Return the product, with `factor` among the leading constants if it is constant or `is_leading`."""
    factors = get_factors(expression)
    if factor.free_variables and not is_leading:
        return make_product(*factors, factor)
    index = int(isinstance(factors[0], Number) and not isinstance(factor, Number))
    return make_product(*factors[:index], factor, *factors[index:])


def negate_term(term: Expr) -> Expr:
    return term.args[0] if term.operator is Operator.NEG else -term


def strip_negation(term: Expr) -> Expr:
    return term.args[0] if term.operator is Operator.NEG else term


def make_numeral(text: str) -> Number:
    """Return the decimal that is printed with exactly the digits of `text`."""
    return Number(Fraction(text), text=text)


def make_rational(value: Fraction) -> Expr:
    """Return `value` as an author writes it: a natural number or a quotient of two, with a sign."""
    numerator = Number(abs(value.numerator))
    magnitude = numerator if value.denominator == 1 else numerator / value.denominator
    return magnitude if value >= 0 else -magnitude


@lru_cache(maxsize=1 << 14)
def count_nodes(expression: Expr) -> int:
    return 1 + sum(map(count_nodes, expression.args))


@lru_cache(maxsize=1 << 14)
def erase_names(expression: Expr) -> Expr:
    """Return `expression` with one placeholder for all of its variables."""
    if isinstance(expression, Variable):
        return Variable("")
    return expression.with_args(*map(erase_names, expression.args))


def replace_subexpressions(expression: Expr, replacements: Mapping[Expr, Expr]) -> Expr:
    """Replace every occurrence of each key of `replacements`, the outermost first."""
    if expression in replacements:
        return replacements[expression]
    return expression.with_args(*[replace_subexpressions(arg, replacements) for arg in expression.args])
