"""Normal forms of finite sums and products."""

from fractions import Fraction
from typing import TYPE_CHECKING

from mplproof.core.expressions import Binder, Expr, Number, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import instantiate_body, walk
from mplproof.core.types import INTEGER
from mplproof.kernel.typed.normal_form.functions import make_exponential, split_exponentials
from mplproof.kernel.typed.normal_form.linearity import Integrand, apply_linear_operator
from mplproof.kernel.typed.polynomials import (
    CONSTANT_TERM,
    Polynomial,
    expand,
    get_sort_key,
    is_polynomial,
    make_product,
)
from mplproof.kernel.typed.propositions import get_comparator, make_range
from mplproof.kernel.typed.signs import Sign

if TYPE_CHECKING:
    from mplproof.kernel.typed.normal_form.normalizer import Normalizer

MAX_UNROLLED_TERMS = 12
MAX_LIMIT_OFFSET = 4


def normalize_aggregate(normalizer: Normalizer, node: Binder) -> Polynomial | None:
    """Return the normal form of a `sum`, `sum_over` or `prod`, or None if it is an atom."""
    context, operands = normalizer.context, [normalizer.simplify(operand) for operand in node.operands]
    if node.operator is Operator.SUM_OVER:
        if operands[0].operator is Operator.RANGE and _has_integer_limits(normalizer, operands[0].args):
            return normalizer.normalize(Binder(Operator.SUM, node.body, node.variable, operands[0].args))
        return _normalize_sum(normalizer, node.with_args(node.body, node.variable, *operands), operands[0])
    low, high = operands
    node = node.with_args(node.body, node.variable, low, high)
    count = normalizer.normalize(high - low + 1).get_constant()
    count = Fraction(0) if count is None and context.is_ordered(high + 1, low) else count
    if count is not None and count <= MAX_UNROLLED_TERMS and _has_integer_limits(normalizer, node.operands):
        values = [instantiate_body(node, low + offset) for offset in range(int(count))]
        return (
            normalizer.add(values)
            if node.operator is Operator.SUM
            else normalizer.normalize(make_product(values))
        )
    if node.operator is Operator.SUM:
        return _normalize_sum(normalizer, node, make_range(low, high))
    return _normalize_product(normalizer, node)


def _has_integer_limits(normalizer: Normalizer, limits: tuple[Expr, ...]) -> bool:
    return all(normalizer.context.infer_type(limit) is INTEGER for limit in limits)


def _normalize_sum(normalizer: Normalizer, node: Binder, domain: Expr) -> Polynomial:
    """Return a sum by linearity. A factor leaves a sum that may be empty only if it is defined anyway."""
    context = normalizer.context
    inner, index = normalizer.bind(domain)
    is_nonempty = domain.operator is Operator.VARIABLE or (
        node.operator is Operator.SUM and context.is_ordered(*domain.args)
    )

    def is_constant(factor: Expr) -> bool:
        return index.name not in factor.free_variables and (is_nonempty or context.is_defined(factor))

    def sum_integrand(integrand: Integrand) -> Polynomial:
        atom = node.with_args(inner.simplify(integrand.to_expression()), index, *node.operands)
        if node.operator is Operator.SUM_OVER:
            is_count = atom.body == Number(1)
            return normalizer.make_atom(make_call(Operator.CARDINALITY, domain) if is_count else atom)
        low, high = node.operands
        if atom.body == Number(1) and context.is_ordered(low, high + 1):
            return normalizer.normalize(high - low + 1)
        rewritten = _select_term(normalizer, atom, integrand) or _exchange_sums(
            normalizer, inner, atom, integrand
        )
        if rewritten is None and normalizer.aligns_ranges:
            rewritten = _shift_index(normalizer, atom) or _align_limits(normalizer, atom)
        return normalizer.make_atom(atom) if rewritten is None else normalizer.normalize(rewritten)

    body = inner.normalize(instantiate_body(node, index))
    return apply_linear_operator(normalizer, inner, body, is_constant, sum_integrand)


def _solve_for_index(binder: Binder, value: Expr) -> Expr | None:
    """Return the index at which `value`, which is the index or its negative plus a constant, is zero."""
    for direction in (1, -1):
        solution = expand(binder.variable - direction * value).to_expression()
        if binder.variable.name not in solution.free_variables:
            return solution
    return None


def _select_term(normalizer: Normalizer, atom: Binder, integrand: Integrand) -> Expr | None:
    """Return the only term of a sum with the factor indicator(index = j), for a j in its range."""
    context, (low, high) = normalizer.context, atom.operands
    for factor in integrand.factors:
        if factor.operator is Operator.INDICATOR and get_comparator(factor.args[0]) == "=":
            left, right = factor.args[0].args
            if not is_polynomial(left - right):
                continue
            index = _solve_for_index(atom, left - right)
            is_integer = (
                index is not None and context.infer_type(index) is INTEGER and context.is_deterministic(index)
            )
            if (
                index is not None
                and is_integer
                and context.is_ordered(low, index)
                and context.is_ordered(index, high)
            ):
                return instantiate_body(atom, index)
    return None


def _exchange_sums(
    normalizer: Normalizer, inner: Normalizer, atom: Binder, integrand: Integrand
) -> Expr | None:
    """Return a double sum over a rectangle in the other order, if that is the canonical one.

    The canonical outer index has the lesser range, and then occurs first in the flattened summand.
    """
    nested = [factor for factor in integrand.factors if factor.operator is Operator.SUM]
    if len(nested) != 1 or not isinstance(second := nested[0], Binder) or integrand.word:
        return None
    first_index, second_index = atom.variable, second.variable
    if any(
        first_index.name in each.free_variables or not normalizer.context.is_defined(each)
        for each in second.operands
    ):
        return None
    summand = make_product([second.body, *[factor for factor in integrand.factors if factor is not second]])
    if second_index.name in inner.context.environment or any(
        node.operator is Operator.SUM for node in walk(summand)
    ):
        return None

    def get_key(binder: Binder) -> tuple[object, ...]:
        uses = [
            (repr(node.args[0]), position)
            for node in walk(summand)
            if node.operator in (Operator.ENTRY, Operator.APPLY)
            for position, argument in enumerate(node.args[1:])
            if binder.variable.name in argument.free_variables
        ]
        return [get_sort_key(limit) for limit in binder.operands], sorted(uses)

    if get_key(atom) <= get_key(second):
        return None
    return second.with_args(
        atom.with_args(summand, first_index, *atom.operands), second_index, *second.operands
    )


def _shift_index(normalizer: Normalizer, atom: Binder) -> Expr | None:
    """Return `atom` reindexed so that the least subscript in it is the index itself, or None if it is."""
    index, (low, high) = atom.variable, atom.operands
    subscripts = [
        expand(subscript)
        for node in walk(atom.body)
        if node.operator is Operator.ENTRY
        for subscript in node.args[1:]
        if index.name in subscript.free_variables
    ]
    offsets = [(subscript - expand(index)).to_expression() for subscript in subscripts]
    mirrors = [(subscript + expand(index)).to_expression() for subscript in subscripts]

    def are_constant(values: list[Expr]) -> bool:
        names = frozenset().union(*[value.free_variables for value in values])
        is_closed = bool(values) and names <= atom.free_variables
        return (
            is_closed and all(map(is_polynomial, values)) and _has_integer_limits(normalizer, tuple(values))
        )

    if are_constant(mirrors) and normalizer.context.is_deterministic(mirrors[0]):
        return atom.with_args(
            instantiate_body(atom, mirrors[0] - index), index, mirrors[0] - high, mirrors[0] - low
        )
    if not are_constant(offsets) or not normalizer.context.is_deterministic(offsets[0]):
        return None
    differences = [expand(offset - offsets[0]).get_constant() for offset in offsets]
    if None in differences:
        return None
    offset = offsets[0] + int(min(difference or 0 for difference in differences))
    return (
        atom.with_args(instantiate_body(atom, index - offset), index, low + offset, high + offset)
        if expand(offset)
        else None
    )


def _align_limits(normalizer: Normalizer, atom: Binder) -> Expr | None:
    """Return `atom` with one limit a step nearer to having no constant offset, or to 1 if it is a number.

    A sum gains a term only if that term is defined. A product only loses factors.
    """
    context, (low, high) = normalizer.context, atom.operands
    if not _has_integer_limits(normalizer, atom.operands):
        return None
    for limit, outward in ((high, 1), (low, -1)):
        offset = expand(limit).terms.get(CONSTANT_TERM, Fraction(0))
        if isinstance(limit, Number) or not limit.free_variables:
            offset = offset - 1 if outward < 0 else Fraction(0)
        if not 0 < abs(offset) <= MAX_LIMIT_OFFSET:
            continue
        moved = limit - 1 if offset > 0 else limit + 1
        rest = atom.with_args(atom.body, atom.variable, *((low, moved) if outward > 0 else (moved, high)))
        if offset * outward > 0 and context.is_ordered(low, high):
            removed = instantiate_body(atom, limit)
            return rest + removed if atom.operator is Operator.SUM else rest * removed
        if offset * outward < 0 and atom.operator is Operator.SUM and context.is_ordered(low, high + 1):
            added = instantiate_body(atom, moved)
            if context.is_defined(added):
                return rest - added
    return None


def _normalize_product(normalizer: Normalizer, node: Binder) -> Polynomial:
    """Return a product of positive factors as an exponential, and any other with one factor in each atom."""
    context, (low, high) = normalizer.context, node.operands
    inner, index = normalizer.bind(make_range(low, high))
    body = instantiate_body(node, index)
    if inner.context.has_sign(body, Sign.POSITIVE):
        logarithm = Binder(Operator.SUM, make_call(Operator.LN, body), index, node.operands)
        return make_exponential(normalizer, normalizer.normalize(logarithm))
    value = inner.normalize(body)
    factors = [value.to_expression()]
    if item := value.get_single_term():
        factors = [*split_exponentials(inner, item[0].monomial), *([] if item[1] == 1 else [Number(item[1])])]
    results = []
    for factor in factors:
        atom = node.with_args(factor, index, low, high)
        rewritten = None
        if index.name not in factor.free_variables and context.is_ordered(low, high):
            rewritten = factor ** (high - low + 1)
        elif normalizer.aligns_ranges:
            rewritten = _align_limits(normalizer, atom)
        results.append(Polynomial.from_atom(atom) if rewritten is None else normalizer.normalize(rewritten))
    return normalizer.multiply(*results)
