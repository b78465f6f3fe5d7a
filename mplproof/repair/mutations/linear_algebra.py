"""Typos in vectors and matrices: a transpose, an inverse, the order of a product, or the kind of a norm."""

from collections.abc import Iterator
from itertools import combinations

from mplproof.core.expressions import INFINITY, Expr, Number, make_call
from mplproof.core.operators import Operator
from mplproof.core.types import MatrixType
from mplproof.repair.mutations.base import Kind, Replacement
from mplproof.repair.mutations.inventory import Inventory
from mplproof.repair.mutations.sites import Site
from mplproof.repair.terms import (
    ONE,
    TWO,
    count_nodes,
    get_factors,
    get_operands,
    join_operands,
    replace_item,
)

_NORMS = (Operator.NORM, Operator.P_NORM, Operator.SPECTRAL_NORM)
_POSTFIX_KINDS = {Operator.TRANSPOSE: Kind.TRANSPOSE, Operator.INVERSE: Kind.INVERSE}


def mutate_linear_algebra(site: Site, inventory: Inventory) -> Iterator[Replacement]:
    """Yield replacements for `site`, some of them ill typed."""
    node = site.node
    if site.is_square_matrix:
        yield from _mutate_square_matrix(site)
    if node.operator is Operator.MATMUL:
        yield from _reorder_product(node.args)
    if not site.is_scalar or node.operator is Operator.MATMUL:
        yield from _insert_matrix_factor(site, inventory)
        yield from _symmetrize(node)
    if node.operator in _NORMS:
        yield from _mutate_norm(node)
    if node.operator is Operator.ENTRY and len(node.args) == 3:
        yield Replacement(Kind.INDEX, make_call(Operator.ENTRY, node.args[0], node.args[2], node.args[1]))
    if node.operator is Operator.ABS and node.args[0].operator is Operator.INNER:
        norms = [make_call(Operator.NORM, vector) for vector in node.args[0].args]
        yield Replacement(Kind.NORM, norms[0] * norms[1], 2.5)


def _toggle(operator: Operator, matrix: Expr) -> Expr:
    """Remove the transpose or inverse `operator` from `matrix`, or apply it."""
    return matrix.args[0] if matrix.operator is operator else make_call(operator, matrix)


def _multiply(*factors: Expr) -> Expr:
    return join_operands(Operator.MATMUL, factors)


def _mutate_square_matrix(site: Site) -> Iterator[Replacement]:
    node = site.node
    if node.operator in (Operator.IDENTITY, Operator.ZEROS):
        return
    needs_brackets = bool(node.args) and node.operator not in _POSTFIX_KINDS and not site.is_bracketed
    for operator, kind in _POSTFIX_KINDS.items():
        if site.parent is not operator:
            yield Replacement(kind, _toggle(operator, node), 1.0 * needs_brackets, node)
        if node.operator in _POSTFIX_KINDS:
            yield Replacement(kind, make_call(operator, node.args[0]), 0.7, (node, operator))
    if node.operator is not Operator.MATRIX_POWER:
        yield Replacement(
            Kind.MISSING_POWER, make_call(Operator.MATRIX_POWER, node, TWO), needs_brackets, node
        )
        return
    base, exponent = node.args
    yield Replacement(Kind.SPURIOUS_POWER, base, 0, node)
    if exponent == TWO:
        transposed = _toggle(Operator.TRANSPOSE, base)
        yield Replacement(Kind.TRANSPOSE, _multiply(transposed, base), 1.0, node)
        yield Replacement(Kind.TRANSPOSE, _multiply(base, transposed), 1.0, node)


def _reorder_product(factors: tuple[Expr, ...]) -> Iterator[Replacement]:
    """Swap two factors, reverse or rotate all, or move a transpose from one factor to another."""
    for first, second in combinations(range(len(factors)), 2):
        swapped = replace_item(replace_item(factors, first, factors[second]), second, factors[first])
        yield Replacement(Kind.PRODUCT_ORDER, _multiply(*swapped), 0.5 * (second - first > 1), factors)
        toggled = tuple(
            _toggle(Operator.TRANSPOSE, factor) if index in (first, second) else factor
            for index, factor in enumerate(factors)
        )
        yield Replacement(Kind.TRANSPOSE, _multiply(*toggled), 1.0, factors)
    if len(factors) > 2:
        for reordered in (factors[::-1], (*factors[1:], factors[0]), (factors[-1], *factors[:-1])):
            yield Replacement(Kind.PRODUCT_ORDER, _multiply(*reordered), 0.7, factors)
    transposed = [_toggle(Operator.TRANSPOSE, factor) for factor in reversed(factors)]
    yield Replacement(Kind.TRANSPOSE, _multiply(*transposed), 1.5, factors)


def _insert_matrix_factor(site: Site, inventory: Inventory) -> Iterator[Replacement]:
    if site.parent is Operator.MATMUL or site.node.operator in (
        Operator.MUL,
        Operator.DIV,
        Operator.IDENTITY,
    ):
        return
    factors = get_operands(Operator.MATMUL, site.node)
    for matrix, matrix_type, cost in inventory.list_fragments(site):
        if not isinstance(matrix_type, MatrixType) or matrix.operator in (Operator.IDENTITY, Operator.MUL):
            continue
        variants = [(matrix, cost)]
        if count_nodes(matrix) == 1:
            variants += [(make_call(operator, matrix), cost + 1) for operator in _POSTFIX_KINDS]
        for factor, factor_cost in variants:
            for index in range(len(factors) + 1):
                inserted = (*factors[:index], *get_operands(Operator.MATMUL, factor), *factors[index:])
                yield Replacement(Kind.MISSING_FACTOR, _multiply(*inserted), factor_cost, factor)


def _symmetrize(node: Expr) -> Iterator[Replacement]:
    """Replace `2 A` by `A + A^T`, or `A` by `(A + A^T)/2`, as if A had been taken to be symmetric."""
    *coefficients, product = get_factors(node)
    factors = get_operands(Operator.MATMUL, product)
    for index, factor in enumerate(factors):
        if factor.args:
            continue
        symmetrized = _multiply(*replace_item(factors, index, factor + make_call(Operator.TRANSPOSE, factor)))
        if coefficients[:1] == [TWO]:
            yield Replacement(
                Kind.TRANSPOSE, join_operands(Operator.MUL, (*coefficients[1:], symmetrized)), 1.5
            )
        elif not coefficients:
            yield Replacement(Kind.TRANSPOSE, ONE / TWO * symmetrized, 2.5)


def _mutate_norm(norm: Expr) -> Iterator[Replacement]:
    operand = norm.args[0]
    alternatives = [make_call(operator, operand) for operator in (Operator.NORM, Operator.SPECTRAL_NORM)]
    alternatives += [make_call(Operator.P_NORM, operand, order) for order in (Number(1), INFINITY)]
    for alternative in alternatives:
        yield Replacement(
            Kind.NORM, alternative, 0.1 * (alternative.operator is Operator.SPECTRAL_NORM), norm
        )
