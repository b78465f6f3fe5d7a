"""Normal forms of the entries of arrays, and arrays written out by their entries."""

from typing import TYPE_CHECKING

from mplproof.core.expressions import Binder, Expr, Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import make_fresh_name
from mplproof.core.typecheck import ONE as UNIT_DIMENSION
from mplproof.core.typecheck import get_shape
from mplproof.kernel.typed.context import Context
from mplproof.kernel.typed.polynomials import (
    Polynomial,
    Word,
    add_polynomials,
    get_sort_key,
)
from mplproof.kernel.typed.positivity import is_symmetric
from mplproof.kernel.typed.propositions import make_range
from mplproof.kernel.typed.replacement import rename_bound_variable

if TYPE_CHECKING:
    from mplproof.kernel.typed.normal_form.normalizer import Normalizer


def make_entry(context: Context, array: Expr, row: Expr, column: Expr) -> Expr:
    """Return the entry of `array`, with no index for a dimension of size 1."""
    indices = [
        index
        for index, size in zip((row, column), context.infer_shape(array), strict=True)
        if size != UNIT_DIMENSION
    ]
    return make_call(Operator.ENTRY, array, *indices) if indices else array


def _make_index(context: Context, *expressions: Expr) -> Variable:
    used_names = frozenset(context.environment).union(*[each.free_variables for each in expressions])
    return Variable(make_fresh_name("i", used_names))


def make_word_entry(context: Context, word: Word, row: Expr, column: Expr) -> Expr:
    """Return an entry of the product `word`, as sums of products of the entries of its factors."""
    if not word:
        return make_call(Operator.INDICATOR, make_relation(row, "=", column))
    if len(word) == 1:
        return make_entry(context, word[0], row, column)
    index = _make_index(context, row, column)
    product = make_entry(context, word[0], row, index) * make_word_entry(context, word[1:], index, column)
    return make_call(Operator.SUM, product, index, 1, context.infer_shape(word[0])[1])


def make_diagonal_sum(context: Context, word: Word, size: Expr) -> Expr:
    index = _make_index(context)
    return make_call(Operator.SUM, make_word_entry(context, word, index, index), index, 1, size)


def unfold_norm(context: Context, norm: Expr) -> Expr:
    """Return the definition of a Euclidean norm or a p-norm."""
    array = norm.args[0]
    if norm.operator is Operator.NORM:
        return make_call(Operator.SQRT, make_call(Operator.INNER, array, array))
    index, order = _make_index(context), norm.args[1]
    (size,) = [each for each in context.infer_shape(array) if each != UNIT_DIMENSION]
    magnitude = make_call(Operator.ABS, make_call(Operator.ENTRY, array, index))
    if order.operator is Operator.INFINITY:
        return make_call(Operator.MAX_OVER, magnitude, index, make_range(1, size))
    return make_call(Operator.SUM, magnitude**order, index, 1, size) ** (1 / order)


def normalize_entry(normalizer: Normalizer, entry: Expr) -> Polynomial:
    """Return an entry. It is linear in its array only if its indices are evidently within their ranges."""
    context, head = normalizer.context, entry.args[0]
    indices = list(map(normalizer.simplify, entry.args[1:]))
    shape = get_shape(context.infer_type(head))
    is_plain = (
        head.operator is Operator.VARIABLE and shape and len(indices) == 1 and not context.is_scalar(head)
    )
    if shape is not None and not is_plain:
        position = (
            indices
            if len(indices) == 2
            else [indices[0], Number(1)][:: -1 if shape[0] == UNIT_DIMENSION else 1]
        )
        limits = zip(position, shape, strict=True)
        if all(context.is_ordered(1, index) and context.is_ordered(index, size) for index, size in limits):
            return _normalize_entry_in_range(normalizer, head, *position)
    if shape is None and head.operator is Operator.ENTRY:
        head = head.with_args(head.args[0], *map(normalizer.simplify, head.args[1:]))
    return normalizer.make_atom(entry.with_args(normalizer.rename_bound_variables(head), *indices))


def _normalize_entry_in_range(normalizer: Normalizer, array: Expr, row: Expr, column: Expr) -> Polynomial:
    summands = []
    for (monomial, word), coefficient in normalizer.normalize(array).terms.items():
        if len(word) == 1:
            entry = _normalize_factor_entry(normalizer, word[0], row, column)
        else:
            entry = normalizer.normalize(make_word_entry(normalizer.context, word, row, column))
        summands.append(normalizer.multiply(Polynomial.from_term(monomial, (), coefficient), entry))
    return add_polynomials(summands)


def _normalize_factor_entry(normalizer: Normalizer, factor: Expr, row: Expr, column: Expr) -> Polynomial:
    context = normalizer.context
    match factor.operator, factor.args:
        case Operator.TRANSPOSE, (array,):
            return _normalize_factor_entry(normalizer, array, column, row)
        case Operator.ONES, _:
            return Polynomial.from_constant(1)
        case Operator.HADAMARD, (left, right):
            return normalizer.normalize(
                make_entry(context, left, row, column) * make_entry(context, right, row, column)
            )
        case Operator.DIAGONAL, (vector,):
            return normalizer.normalize(
                make_entry(context, vector, row, Number(1)) * make_word_entry(context, (), row, column)
            )
        case Operator.SUM | Operator.EXPECTATION, _ if context.is_deterministic(row + column):
            if isinstance(factor, Binder):
                factor = rename_bound_variable(factor, frozenset(context.environment))
            indices = make_entry(context, factor, row, column).args[1:]
            entry = make_call(Operator.ENTRY, factor.args[0], *indices)
            return normalizer.normalize(factor.with_args(entry, *factor.args[1:]))
    if is_symmetric(context, factor):
        row, column = sorted((row, column), key=get_sort_key)
    return Polynomial.from_atom(make_entry(context, factor, row, column))
