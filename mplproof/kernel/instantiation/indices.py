"""Recognizes indices of the form `t + c`, and recurrences in them."""

from typing import NamedTuple

from mplproof.core.expressions import Apply, Expr, Number, Relation, Variable
from mplproof.core.operators import MIRRORED_COMPARATORS, Operator


class ShiftedIndex(NamedTuple):
    """The index `name + shift`, or the constant `shift` if `name` is None."""

    name: str | None
    shift: int


class Recurrence(NamedTuple):
    """The relation `sequence[t + shift] comparator formula`."""

    sequence: str
    shift: int
    comparator: str
    formula: Expr


def parse_index(index: Expr) -> ShiftedIndex | None:
    match index:
        case Variable(name):
            return ShiftedIndex(name, 0)
        case Number(value) if value.denominator == 1:
            return ShiftedIndex(None, value.numerator)
        case Apply(Operator.NEG, (Number(value),)) if value.denominator == 1:
            return ShiftedIndex(None, -value.numerator)
        case Apply(Operator.ADD, args):
            terms = [term for arg in args if (term := parse_index(arg))]
            names = [term.name for term in terms if term.name]
            if len(terms) == len(args) and len(names) <= 1:
                return ShiftedIndex(names[0] if names else None, sum(term.shift for term in terms))
    return None


def find_recurrence(link: Expr, index_name: str) -> Recurrence | None:
    """Return `link` as a definition of the side that is an entry with the larger shift of `index_name`."""
    if not isinstance(link, Relation) or link.comparators[0] not in ("=", "<=", ">=", "<", ">"):
        return None
    candidates = []
    (left, right), comparator = link.args, link.comparators[0]
    for side, oriented, other in ((left, comparator, right), (right, MIRRORED_COMPARATORS[comparator], left)):
        match side:
            case Apply(Operator.ENTRY, (Variable(sequence), index)):
                if (parsed := parse_index(index)) and parsed.name == index_name:
                    candidates.append(Recurrence(sequence, parsed.shift, oriented, other))
    return max(candidates, key=lambda candidate: candidate.shift, default=None)
