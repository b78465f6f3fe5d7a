"""A canonical form for matching. It keeps the value and the type of an expression."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache

from mplproof.core.expressions import Apply, Expr, Number, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import normalize_bound_names

ASSOCIATIVE_OPERATORS = (Operator.ADD, Operator.MUL, Operator.MATMUL)
COMMUTATIVE_OPERATORS = (Operator.ADD, Operator.MUL, Operator.INNER, Operator.MIN, Operator.MAX)

_ONE = Number(1)


def get_linear_form(expression: Expr) -> dict[Expr, Fraction]:
    """Return the nonzero coefficient of each term of `expression`. The constant is that of `Number(1)`."""
    coefficients: defaultdict[Expr, Fraction] = defaultdict(Fraction)
    stack = [(expression, Fraction(1))]
    while stack:
        term, scale = stack.pop()
        match term:
            case Number(value):
                coefficients[_ONE] += scale * value
            case Apply(Operator.ADD, terms):
                stack += [(each, scale) for each in terms]
            case Apply(Operator.NEG, (operand,)):
                stack.append((operand, -scale))
            case Apply(Operator.MUL, (Number(value), operand)):
                stack.append((operand, scale * value))
            case _:
                coefficients[term] += scale
    return {term: coefficient for term, coefficient in coefficients.items() if coefficient}


def simplify_index(index: Expr) -> Expr:
    """Collect the like terms of `index`, with the constant last: `(t - 1) + 2` becomes `t + 1`."""
    coefficients = get_linear_form(index)
    terms: list[Expr] = []
    for term in sorted(coefficients, key=lambda each: (each == _ONE, get_sort_key(each))):
        magnitude = abs(coefficients[term])
        scaled = Number(magnitude) if term == _ONE else term if magnitude == 1 else Number(magnitude) * term
        terms.append(scaled if coefficients[term] > 0 else -scaled)
    return make_call(Operator.ADD, *terms) if len(terms) > 1 else terms[0] if terms else Number(0)


@lru_cache(8192)
def simplify_indices(expression: Expr) -> Expr:
    """Apply `simplify_index` to the indices of every entry in `expression`."""
    args = [simplify_indices(arg) for arg in expression.args]
    if expression.operator is Operator.ENTRY:
        args[1:] = map(simplify_index, args[1:])
    return expression.with_args(*args)


@lru_cache(8192)
def get_sort_key(expression: Expr) -> str:
    """Return a key that is the same in every process, unlike a hash."""
    return repr(expression)


def _flatten_operands(operator: Operator, operands: Iterable[Expr]) -> Iterator[Expr]:
    for operand in operands:
        yield from operand.args if operand.operator is operator else (operand,)


@lru_cache(8192)
def canonicalize(expression: Expr) -> Expr:
    """Flatten associative operators, sort the operands of commutative ones, and simplify indices."""
    operator = expression.operator
    args = [canonicalize(arg) for arg in expression.args]
    if operator is Operator.ENTRY:
        args[1:] = map(simplify_index, args[1:])
    if operator in ASSOCIATIVE_OPERATORS:
        args = list(_flatten_operands(operator, args))
    if operator in COMMUTATIVE_OPERATORS:
        args.sort(key=get_sort_key)
    return expression.with_args(*args)


def get_comparison_key(expression: Expr) -> Expr:
    """Return a key that ignores the order and grouping of operands, and the names of bound variables."""
    return canonicalize(normalize_bound_names(expression))
