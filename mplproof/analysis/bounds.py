"""Syntactic reasoning about lists of hypotheses: what they bound, imply and contradict."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from mplproof.core.expressions import Apply, Expr, Number, Relation, Variable, split_links
from mplproof.core.operators import Operator
from mplproof.core.statements import LogBase, Statement
from mplproof.core.traversal import walk
from mplproof.core.typecheck import get_type_variables
from mplproof.core.types import INTEGER, REAL, Type

ZERO = Number(0)
_NONNEGATIVE = (Fraction(0), False)  # the strength of `>= 0`


class NumericBound(NamedTuple):
    """`side * term >= threshold`, or `>` if `is_strict`. `side` is 1 for a lower bound, else -1."""

    term: Expr
    side: int
    threshold: Fraction
    is_strict: bool

    @property
    def strength(self) -> tuple[Fraction, bool]:
        return self.threshold, self.is_strict


def get_comparator(proposition: Expr) -> str:
    """Return the comparator of `proposition`, or "" unless it is a single relation."""
    is_single = isinstance(proposition, Relation) and len(proposition.comparators) == 1
    return proposition.comparators[0] if is_single and isinstance(proposition, Relation) else ""


def collect_free_variables(expressions: Iterable[Expr]) -> frozenset[str]:
    return frozenset().union(*[expression.free_variables for expression in expressions])


def make_statement(
    claim: Expr, given: Iterable[Expr], types: Mapping[str, Type], base: LogBase = "e"
) -> Statement:
    """Return the statement of `claim` with the variables that it uses, in order of first occurrence."""
    given = tuple(dict.fromkeys(given))
    free_names = collect_free_variables((claim, *given))
    nodes = (node for expression in (claim, *given) for node in walk(expression))
    names = dict.fromkeys(
        node.name for node in nodes if isinstance(node, Variable) and node.name in free_names
    )
    variables = {name: types.get(name, REAL) for name in names}
    for declared_type in list(variables.values()):
        variables |= dict.fromkeys(sorted(get_type_variables(declared_type)), INTEGER)
    return Statement(tuple(variables.items()), given, claim, base)


def replace_hypotheses(
    statement: Statement, given: Iterable[Expr], integers: Iterable[str] = ()
) -> Statement:
    """Return the claim of `statement` under `given`, with the variables in `integers` made integers."""
    types = dict(statement.variables) | dict.fromkeys(integers, INTEGER)
    return make_statement(statement.claim, given, types, statement.base)


def get_rational_value(expression: Expr) -> Fraction | None:
    """Return the value of a signed number or a quotient of numbers, and None for anything else."""
    match expression:
        case Number(value):
            return Fraction(value)
        case Apply(Operator.NEG, (operand,)) if (magnitude := get_rational_value(operand)) is not None:
            return -magnitude
        case Apply(Operator.DIV, (numerator, denominator)):
            dividend, divisor = get_rational_value(numerator), get_rational_value(denominator)
            return dividend / divisor if dividend is not None and divisor else None
    return None


def find_bounds(given: Iterable[Expr], name: str) -> Iterator[tuple[str, Expr]]:
    """Yield `(direction, bound)` for each `name < bound`, `name > bound` or `name = bound` in `given`."""
    for hypothesis in given:
        direction = get_comparator(hypothesis)[:1]
        if direction not in ("<", ">", "="):
            continue
        left, right = hypothesis.args
        if left == Variable(name):
            yield direction, right
        elif right == Variable(name):
            yield {"<": ">", ">": "<"}.get(direction, direction), left


def get_numeric_bound(proposition: Expr) -> NumericBound | None:
    comparator = get_comparator(proposition)
    if comparator[:1] not in ("<", ">"):
        return None
    side = 1 if comparator[0] == ">" else -1
    for term, limit in (proposition.args, proposition.args[::-1]):
        if (value := get_rational_value(limit)) is not None:
            return NumericBound(term, side, value * side, len(comparator) == 1)
        side = -side
    return None


def is_implied(proposition: Expr, hypotheses: Sequence[Expr]) -> bool:
    """Return whether one of `hypotheses` is `proposition`, or a numeric bound that implies it."""
    if proposition in hypotheses:
        return True
    known_bounds = list(filter(None, map(get_numeric_bound, hypotheses)))
    if get_comparator(proposition) == "!=" and proposition.args[1] == ZERO:
        return any(
            bound.term == proposition.args[0] and bound.strength > _NONNEGATIVE for bound in known_bounds
        )
    required = get_numeric_bound(proposition)
    return required is not None and any(
        (bound.term, bound.side) == (required.term, required.side) and bound.strength >= required.strength
        for bound in known_bounds
    )


def has_conflicting_bounds(hypotheses: Iterable[Expr]) -> bool:
    """Return whether two of `hypotheses` bound one term by numbers that leave it no value."""
    return any(
        first.term == second.term
        and first.side != second.side
        and (first.threshold + second.threshold, first.is_strict or second.is_strict) > _NONNEGATIVE
        for first, second in combinations(filter(None, map(get_numeric_bound, hypotheses)), 2)
    )


def simplify_hypotheses(given: Iterable[Expr]) -> tuple[Expr, ...]:
    """Drop the bounds that others imply, and join `0 < x, x < 1` into one chain."""
    links = list(dict.fromkeys(*split_links(hypothesis) for hypothesis in given))
    for link in links[::-1]:
        others = [other for other in links if other is not link]
        links = others if is_implied(link, others) else links
    chains: list[Expr] = []
    for link in links:
        match chains[-1:], get_comparator(link):
            case [Relation(args, (*_, "<" | "<=") as comparators)], ("<" | "<=") as comparator if args[
                -1
            ] == link.args[0] and not isinstance(args[-1], Number):
                chains[-1] = Relation((*args, link.args[1]), (*comparators, comparator))
            case _:
                chains.append(link)
    return tuple(chains)


def is_reduced(side: Expr) -> bool:
    """Return whether `side` is a sum of unlike products of unlike factors, which no algebra would rewrite."""
    terms = [_get_factors(term) for term in (side.args if side.operator is Operator.ADD else [side])]
    for factors in terms:
        operands = [operand for factor in factors for operand in factor.args]
        is_atomic = all(isinstance(operand, Variable) or not operand.free_variables for operand in operands)
        occurrence_count = sum(len(factor.free_variables) for factor in factors)
        if not is_atomic or occurrence_count > len(collect_free_variables(factors)):
            return False
    return len(set(map(frozenset, terms))) == len(terms)


def _get_factors(term: Expr) -> list[Expr]:
    if term.operator in (Operator.MUL, Operator.DIV, Operator.NEG):
        return [*_get_factors(arg) for arg in term.args]
    return [term] if term.free_variables else []


def count_nodes(*expressions: Expr) -> int:
    return sum(1 for expression in expressions for _ in walk(expression))


def convert_logarithms_to_base_ten(expression: Expr) -> Expr:
    """Rewrite each `log` with no base, and each logarithm that is written `\\lg`, as a common logarithm."""
    args = [convert_logarithms_to_base_ten(arg) for arg in expression.args]
    location = expression.location
    is_lg = location is not None and location.excerpt.text.startswith(r"\lg", location.span[0])
    if expression.operator is Operator.LOG or (expression.operator is Operator.LOG2 and is_lg):
        return Apply(Operator.LN, (args[0],), location) / Apply(Operator.LN, (Number(10),))
    return expression.with_args(*args)
