"""Sums and products that are written with an ellipsis."""

from collections.abc import Iterator, Sequence

from mplproof.analysis.lints.untyped.building import replace_subterm
from mplproof.analysis.lints.untyped.evaluation import Budget, BudgetError, Interpretation, Sample
from mplproof.analysis.lints.untyped.sampling import EXACT_TOLERANCE, is_close
from mplproof.core.expressions import Binder, Expr, Number, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk

ELLIPSIS = Variable("?...")
COUNTER = Variable("#counter")
MAX_FIRST_INDEX = 4
MAX_LEADING_TERMS = 4
NODE_BUDGET = 5_000


def expand_ellipsis(operator: Operator, operands: Sequence[Expr]) -> list[Expr]:
    """Replace `a_1, a_2, ..., a_n` in `operands` by a `SUM` or a `PRODUCT`, if it has a pattern."""
    position = operands.index(ELLIPSIS)
    if not 0 < position < len(operands) - 1:
        return list(operands)
    sample = Sample(Interpretation(), 1, Budget(NODE_BUDGET))
    last = operands[position + 1]
    for count in range(min(position, MAX_LEADING_TERMS), 0, -1):
        leading = operands[position - count : position]
        if count < min(position, 2) and not leading[0].free_variables:
            break
        for end in _generate_ends(last):
            general = replace_subterm(last, end, COUNTER)
            try:
                first = _find_first_index(general, leading, sample)
            except BudgetError:
                return list(operands)
            if first is not None:
                aggregate = Binder(operator, general, COUNTER, (Number(first), end))
                return [*operands[: position - count], aggregate, *operands[position + 2 :]]
    return list(operands)


def _generate_ends(last: Expr) -> Iterator[Expr]:
    """Yield the subterms of `last` that may be the last value of the counter."""
    if last.operator in (Operator.FLOOR, Operator.CEIL):
        yield last
    for node in walk(last):
        if node.operator in (Operator.ENTRY, Operator.POW) and node.args[-1].free_variables:
            yield node.args[-1]
    yield from map(Variable, sorted(last.free_variables))
    if isinstance(last, Number):
        yield last


def _find_first_index(general: Expr, leading: Sequence[Expr], sample: Sample) -> int | None:
    def is_term_at(term: Expr, index: int) -> bool:
        expected = sample.evaluate(replace_subterm(general, COUNTER, Number(index)))
        actual = sample.evaluate(term)
        return expected is not None and actual is not None and is_close(expected, actual, EXACT_TOLERANCE)

    for first in range(MAX_FIRST_INDEX):
        if all(is_term_at(term, first + offset) for offset, term in enumerate(leading)):
            return first
    return None
