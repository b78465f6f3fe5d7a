"""Synthesized formulas: the short scalar expression that an identity lacks, or has wrong, at one site.

The values that the site must take are solved for at two samples, and looked up among short expressions.
"""

import math
import operator
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, product
from typing import Any, NamedTuple

from mplproof.core.expressions import Expr, Variable, make_call, split_links
from mplproof.core.operators import Operator
from mplproof.repair.mutations.base import Kind, Mutation, Replacement, make_mutation
from mplproof.repair.mutations.constants import MAX_HOLES, Hole, find_root, generate_solvable_sites
from mplproof.repair.mutations.inventory import Inventory
from mplproof.repair.samples.base import Sample, Status
from mplproof.repair.samples.sample_set import SampleSet
from mplproof.repair.terms import ONE, ZERO, count_nodes, get_terms, insert_factor, is_equation, make_sum

type Values = tuple[float, float]  # at the two samples
type BinaryOperation = Callable[[Any, Any], Any]  # of floats or of expressions

# Each operation, with the function from its result and its first operand to its second operand.
OPERATIONS: tuple[tuple[BinaryOperation, BinaryOperation], ...] = (
    (operator.mul, operator.truediv),
    (operator.truediv, lambda result, first: first / result),
    (operator.add, operator.sub),
    (operator.sub, lambda result, first: first - result),
)
OPERATION_COST = 1.0
MAX_OPERANDS = 30
MAX_REPLACED_SIZE = 12


class Formula(NamedTuple):
    """An expression that is built only if its `values` match."""

    cost: float
    build: Callable[[], Expr]
    values: Values


def synthesize_formulas(sample_set: SampleSet, inventory: Inventory) -> Iterator[Mutation]:
    claim, links = sample_set.statement.claim, sample_set.failing_links
    samples = sample_set.select_failing(Status.FAILS, only_generic=True)[:2]
    if len(samples) < 2 or len(links) > 1 or not is_equation(links[0]):
        return
    link_index = split_links(claim).index(links[0])
    operands = _collect_operands(inventory, samples)
    pairs = (_combine(operation, *pair) for (operation, _), *pair in product(OPERATIONS, operands, operands))
    cheapest_last = sorted((*operands, *pairs), key=_get_cost)[::-1]
    table = {_make_key(formula.values): formula for formula in cheapest_last}
    for hole in islice(_generate_holes(sample_set, link_index), 3 * MAX_HOLES):
        link = split_links(hole.insert_unknown(claim))[link_index]
        first, second = (find_root(link, sample, sample.evaluate(hole.neutral)) for sample in samples)
        matches = _find_matches((first, second), operands, table) if first and second else ()
        if formula := min(matches, key=_get_cost, default=None):
            path, expression = hole.site.path, hole.fill(formula.build())
            yield make_mutation(
                path, Replacement(Kind.SYNTHESIZED, expression, hole.cost + formula.cost, path)
            )


def _generate_holes(sample_set: SampleSet, link_index: int) -> Iterator[Hole]:
    for site in generate_solvable_sites(sample_set):
        node = site.node
        is_in_link = site.path[1:2] in ((link_index,), (link_index + 1,))
        if not is_in_link or node.operator in (Operator.NEG, Operator.INDICATOR) or site.bound_variables:
            continue
        if site.is_scalar and count_nodes(node) <= MAX_REPLACED_SIZE:
            yield Hole(site, lambda formula: formula, node, count_nodes(node) / 6)
        is_factor = site.parent in (Operator.MUL, Operator.MATMUL)
        if site.is_side or not (is_factor or node.operator in (Operator.DIV, Operator.NUMBER)):
            yield Hole(site, partial(insert_factor, node, is_leading=not site.is_scalar), ONE)
        if site.is_side:
            yield Hole(site, partial(operator.truediv, node), ONE)
        if site.is_scalar and (site.is_side or node.operator is Operator.ADD):
            yield Hole(site, partial(_append_term, node, is_subtracted=False), ZERO)
            yield Hole(site, partial(_append_term, node, is_subtracted=True), ZERO)


def _append_term(node: Expr, term: Expr, is_subtracted: bool) -> Expr:
    return make_sum(*get_terms(node), *([-term] if is_subtracted else get_terms(term)))


def _collect_operands(inventory: Inventory, samples: list[Sample]) -> list[Formula]:
    """Return the cheapest scalar fragments, and their squares, roots and logarithms."""
    costs = {
        fragment.expression: fragment.cost + (count_nodes(fragment.expression) - 1) / 4
        for fragment in inventory.list_fragments()
        if fragment.is_scalar
    }
    for expression, cost in list(costs.items()):
        if expression.free_variables and expression.operator is not Operator.POW:
            costs.setdefault(expression**2, cost + OPERATION_COST)
        for function in (Operator.SQRT, Operator.LN) if isinstance(expression, Variable) else ():
            costs.setdefault(make_call(function, expression), cost + OPERATION_COST + 1)
    operands = []
    for expression, cost in costs.items():
        first, second = (sample.evaluate(expression) for sample in samples)
        if math.isfinite(first + second) and first and second:
            operands.append(Formula(cost, partial(make_sum, expression), (first, second)))
    return sorted(operands, key=_get_cost)[:MAX_OPERANDS]


def _find_matches(expected: Values, operands: list[Formula], table: dict[str, Formula]) -> Iterator[Formula]:
    """Yield the formulas with the `expected` values: one in `table`, or that combined with an operand."""
    if formula := table.get(_make_key(expected)):
        yield formula
        return
    for operand in operands:
        first, second = operand.values
        for operation, invert in OPERATIONS:
            if other := table.get(_make_key((invert(expected[0], first), invert(expected[1], second)))):
                yield _combine(operation, operand, other)
        if numerator := table.get(_make_key((expected[0] * first, expected[1] * second))):
            yield _combine(operator.truediv, numerator, operand)


def _combine(operation: BinaryOperation, left: Formula, right: Formula) -> Formula:
    first, second = (
        operation(x, y) if y else math.nan for x, y in zip(left.values, right.values, strict=True)
    )
    cost = left.cost + right.cost + OPERATION_COST
    return Formula(cost, lambda: operation(left.build(), right.build()), (first, second))


def _make_key(values: Values) -> str:
    return f"{values[0]:.6e} {values[1]:.6e}"


def _get_cost(formula: Formula) -> float:
    return formula.cost
