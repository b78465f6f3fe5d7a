"""What a reader assumes of a scalar variable that has no stated range."""

from collections.abc import Iterator
from itertools import combinations

from mplproof.analysis.bounds import find_bounds, get_rational_value
from mplproof.core.evidence import Point
from mplproof.core.expressions import Expr, Number, Variable, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import walk

_COUNTER_LETTERS = frozenset("dijklmnstBDKMNST") | {"ell"}  # integers as often as not
_TOLERANCE_LETTERS = ("epsilon", "delta", "eta")  # below 1 as often as not
MAX_GUESSED_VARIABLES = 4


def is_counter(name: str) -> bool:
    return name.partition("_")[0] in _COUNTER_LETTERS


def is_tolerance(name: str) -> bool:
    return name.partition("_")[0] in _TOLERANCE_LETTERS


def has_unknown_sign(statement: Statement, name: str) -> bool:
    """Return whether no hypothesis shows that `name` may be zero or negative, or that it is not."""
    for direction, bound in find_bounds(statement.given, name):
        has_negation = any(node.operator is Operator.NEG for node in walk(bound))
        is_lower_bound = direction == ">" and (has_negation or not bound.free_variables)
        is_nonpositive = direction == "<" and (
            bound.operator is Operator.NEG or get_rational_value(bound) == 0
        )
        if direction == "=" or is_lower_bound or is_nonpositive:
            return False
    nodes = (node for hypothesis in statement.given for node in walk(hypothesis))
    return not any(node.operator is Operator.ABS and node.args[0] == Variable(name) for node in nodes)


def may_be_integer(statement: Statement, name: str) -> bool:
    for direction, bound in find_bounds(statement.given, name):
        value = get_rational_value(bound)
        if direction == "=" or (direction == "<" and value is not None and value <= 1):
            return False
    derivatives = (node for node in walk(statement.claim) if node.operator is Operator.DIFF)
    return is_counter(name) and all(derivative.args[1] != Variable(name) for derivative in derivatives)


def may_be_small(statement: Statement, name: str) -> bool:
    """Return whether `name` may be meant to be below 1, although no hypothesis says how large it is."""
    bounds = find_bounds(statement.given, name)
    return is_tolerance(name) and all(
        direction == ">" and get_rational_value(bound) == 0 for direction, bound in bounds
    )


def guess_conditions(statement: Statement, counterexample: Point) -> Iterator[Expr]:
    """Yield simple conditions that exclude `counterexample`, the likeliest first."""
    names = sorted(statement.claim.free_variables)
    if len(names) > MAX_GUESSED_VARIABLES:
        return
    values = {
        name: value
        for name in names
        if name in counterexample and (value := get_rational_value(counterexample[name])) is not None
    }
    for name, value in values.items():
        is_defined = any(direction == "=" for direction, _ in find_bounds(statement.given, name))
        if (value < 1 or not is_counter(name)) and not is_defined:
            yield make_relation(Variable(name), ">=" if value < 1 else "<", 1)
    for (first_name, first), (second_name, second) in combinations(values.items(), 2):
        if first != second:
            yield make_relation(Variable(first_name), "<" if first > second else ">", Variable(second_name))
    for name, value in values.items():
        if 1 <= value < 2:
            yield make_relation(Variable(name), ">=", 2)
        elif not is_counter(name):
            yield make_relation(Variable(name), "<=", Number(1) / 2)
