"""Normal forms of matrix products, transposes, inverses, traces, determinants and norms.

A factor of a word is an array atom or its transpose. A scalar product of arrays is an atom of its own.
"""

from typing import TYPE_CHECKING

from mplproof.core.expressions import Binder, Expr, Number, make_call
from mplproof.core.operators import Operator
from mplproof.core.typecheck import ONE as UNIT_DIMENSION
from mplproof.kernel.typed.normal_form import entries
from mplproof.kernel.typed.normal_form.functions import MAX_EXPONENT, make_absolute_value
from mplproof.kernel.typed.polynomials import (
    ONE,
    ZERO,
    Polynomial,
    Term,
    Word,
    add_polynomials,
    get_sort_key,
    make_matrix_product,
)
from mplproof.kernel.typed.positivity import is_symmetric, transpose
from mplproof.kernel.typed.replacement import rename_bound_variable

if TYPE_CHECKING:
    from mplproof.kernel.typed.normal_form.normalizer import Normalizer

LINEAR_OPERATORS = (Operator.SUM, Operator.SUM_OVER, Operator.EXPECTATION)


def get_word_key(word: Word) -> list[tuple[int, str]]:
    return [get_sort_key(factor) for factor in word]


def strip_transpose(factor: Expr) -> Expr:
    return factor.args[0] if factor.operator is Operator.TRANSPOSE else factor


def transpose_word(normalizer: Normalizer, word: Word) -> Word:
    return tuple([_transpose_factor(normalizer, factor) for factor in reversed(word)])


def _transpose_factor(normalizer: Normalizer, factor: Expr) -> Expr:
    if factor.operator is Operator.TRANSPOSE:
        return factor.args[0]
    if factor.operator is Operator.INVERSE:
        inverted = normalizer.normalize(factor.args[0])
        return factor if transpose_polynomial(normalizer, inverted) == inverted else transpose(factor)
    return factor if is_symmetric(normalizer.context, factor) else transpose(factor)


def transpose_polynomial(normalizer: Normalizer, polynomial: Polynomial) -> Polynomial:
    return Polynomial(
        (Term(term.monomial, transpose_word(normalizer, term.word)), coefficient)
        for term, coefficient in polynomial.terms.items()
    )


def normalize_linear_algebra(normalizer: Normalizer, node: Expr) -> Polynomial | None:
    """Return the normal form of an operator of linear algebra, or None if it is an atom."""
    context, operand = normalizer.context, node.args[0]
    match node.operator:
        case Operator.TRANSPOSE:
            return transpose_polynomial(normalizer, normalizer.normalize(operand))
        case Operator.INNER:
            if context.is_scalar(operand):
                return normalizer.multiply(*map(normalizer.normalize, node.args))
            product = make_call(Operator.MATMUL, transpose(operand), node.args[1])
            return normalizer.normalize(make_call(Operator.TRACE, product))
        case Operator.TRACE:
            size = context.infer_shape(operand)[0]
            return add_polynomials(
                normalizer.multiply(
                    Polynomial.from_term(term.monomial, (), coefficient),
                    _make_trace(normalizer, term.word, size),
                )
                for term, coefficient in normalizer.normalize(operand).terms.items()
            )
        case Operator.INVERSE:
            return _normalize_inverse(normalizer, operand)
        case Operator.DETERMINANT:
            return _normalize_determinant(normalizer, operand)
        case Operator.MATRIX_POWER if (
            exponent := normalizer.normalize(node.args[1]).get_constant()
        ) is not None:
            base = operand if exponent >= 0 else make_call(Operator.INVERSE, operand)
            if abs(exponent) < MAX_EXPONENT:
                return normalizer.raise_to_power(normalizer.normalize(base), abs(int(exponent)))
        case Operator.P_NORM if node.args[1] == Number(2):
            return normalizer.normalize(make_call(Operator.NORM, operand))
        case Operator.NORM | Operator.P_NORM | Operator.SPECTRAL_NORM:
            return _normalize_norm(normalizer, node)
    return None


def reduce_word(normalizer: Normalizer, term: Term) -> Polynomial | None:
    """Return `term` with an inverse cancelled or a scalar product extracted, or None if it has neither."""
    word = term.word

    def replace(start: int, stop: int, value: Polynomial) -> Polynomial:
        prefix, suffix = (
            Polynomial.from_term(term.monomial, word[:start]),
            Polynomial.from_term(word=word[stop:]),
        )
        return normalizer.reduce(prefix * value * suffix)

    for index, factor in enumerate(word):
        if inverted := _get_inverted_word(normalizer, factor):
            if word[index + 1 : index + 1 + len(inverted)] == inverted:
                return replace(index, index + 1 + len(inverted), ONE)
            if word[:index][-len(inverted) :] == inverted:
                return replace(index - len(inverted), index + 1, ONE)
        if factor.operator is Operator.MATRIX_SQRT and word[index + 1 : index + 2] == (factor,):
            return replace(index, index + 2, normalizer.normalize(factor.args[0]))
    row_index = None
    for index, factor in enumerate(word):
        rows, columns = normalizer.context.infer_shape(factor)
        if rows == UNIT_DIMENSION:
            row_index = index
        elif columns == UNIT_DIMENSION and row_index is not None:
            return replace(
                row_index, index + 1, _make_scalar_product(normalizer, word[row_index : index + 1])
            )
    return None


def _get_inverted_word(normalizer: Normalizer, factor: Expr) -> Word:
    """Return the word whose inverse is `factor`, or an empty word if there is none."""
    atom = strip_transpose(factor)
    item = normalizer.normalize(atom.args[0]).get_single_term() if atom.operator is Operator.INVERSE else None
    if item is None or item[0].monomial or item[1] != 1:
        return ()
    return item[0].word if atom is factor else transpose_word(normalizer, item[0].word)


def move_into_operator(normalizer: Normalizer, word: Word, index: int, is_trace: bool) -> Expr | None:
    """Return `word`, or its trace, as one sum or expectation: that of its factor at `index`.

    Return None if another factor is not constant under the expectation.
    """
    atom, others = strip_transpose(word[index]), word[:index] + word[index + 1 :]
    if isinstance(atom, Binder):
        atom = rename_bound_variable(atom, frozenset(normalizer.context.environment))
    elif not all(map(normalizer.context.is_deterministic, others)):
        return None
    body = transpose(atom.args[0]) if word[index].operator is Operator.TRANSPOSE else atom.args[0]
    product = make_matrix_product([*word[:index], body, *word[index + 1 :]])
    return atom.with_args(make_call(Operator.TRACE, product) if is_trace else product, *atom.args[1:])


def _normalize_matrix_operator(normalizer: Normalizer, word: Word, is_trace: bool) -> Polynomial | None:
    """Return a scalar `word`, or a trace, under its one matrix-valued sum or expectation, if it has one."""
    indices = [
        index
        for index, factor in enumerate(word)
        if strip_transpose(factor).operator in LINEAR_OPERATORS
        and UNIT_DIMENSION not in normalizer.context.infer_shape(factor)
    ]
    moved = move_into_operator(normalizer, word, indices[0], is_trace) if len(indices) == 1 else None
    return None if moved is None else normalizer.normalize(moved)


def _make_scalar_product(normalizer: Normalizer, word: Word) -> Polynomial:
    """Return the product of a row, matrices and a column. It equals its own transpose."""
    if normalizer.expands_entries:
        return normalizer.normalize(entries.make_word_entry(normalizer.context, word, Number(1), Number(1)))
    if (moved := _normalize_matrix_operator(normalizer, word, is_trace=False)) is not None:
        return moved
    return Polynomial.from_atom(
        make_matrix_product(min(word, transpose_word(normalizer, word), key=get_word_key))
    )


def _make_trace(normalizer: Normalizer, word: Word, size: Expr) -> Polynomial:
    """Return the trace of a square `word` with `size` rows. Rotation and transposition preserve it."""
    if not word:
        return normalizer.normalize(size)
    rotations = [word[index:] + word[:index] for index in range(len(word))]
    for rotation in rotations:
        reduced = normalizer.reduce(Polynomial.from_term(word=rotation))
        if reduced != Polynomial.from_term(word=rotation):
            return normalizer.normalize(make_call(Operator.TRACE, make_matrix_product(rotation)))
    if normalizer.expands_entries:
        return normalizer.normalize(entries.make_diagonal_sum(normalizer.context, word, size))
    if (moved := _normalize_matrix_operator(normalizer, word, is_trace=True)) is not None:
        return moved
    canonical = min(rotations + [transpose_word(normalizer, each) for each in rotations], key=get_word_key)
    return Polynomial.from_atom(make_call(Operator.TRACE, make_matrix_product(canonical)))


def _split_scalar_factor(value: Polynomial) -> tuple[Polynomial, Polynomial]:
    """Return a scalar and a monic array with no scalar factor, whose product is the nonzero `value`."""
    coefficient, common, primitive = value.split_content()
    return Polynomial.from_term(common, (), coefficient), primitive


def _get_square_factors(normalizer: Normalizer, primitive: Polynomial) -> Word | None:
    """Return the word of `primitive` if it is a product of square matrices, and None otherwise."""
    item = primitive.get_single_term()
    is_square = item and all(len(set(normalizer.context.infer_shape(factor))) == 1 for factor in item[0].word)
    return item[0].word if item and is_square else None


def _normalize_inverse(normalizer: Normalizer, matrix: Expr) -> Polynomial | None:
    """Return the inverse of `matrix`. Each square factor of an invertible product is invertible."""
    value, shape = normalizer.normalize(matrix), normalizer.context.infer_shape(matrix)
    if not value:
        return None
    if normalizer.context.is_scalar(matrix):
        return normalizer.invert(value)
    scalar, primitive = _split_scalar_factor(value)
    word = _get_square_factors(normalizer, primitive)
    if word is None:
        inverse = make_call(Operator.INVERSE, normalizer.format(primitive, shape))
        return normalizer.multiply(normalizer.invert(scalar), Polynomial.from_term(word=(inverse,)))
    inverses = [_invert_factor(normalizer, factor) for factor in reversed(word)]
    return normalizer.multiply(normalizer.invert(scalar), *inverses)


def _invert_factor(normalizer: Normalizer, factor: Expr) -> Polynomial:
    if factor.operator is Operator.TRANSPOSE:
        return transpose_polynomial(normalizer, _invert_factor(normalizer, factor.args[0]))
    if factor.operator is Operator.INVERSE:
        return normalizer.normalize(factor.args[0])
    return Polynomial.from_term(word=(make_call(Operator.INVERSE, factor),))


def _normalize_determinant(normalizer: Normalizer, matrix: Expr) -> Polynomial:
    """Return det(`matrix`), which is multiplicative, homogeneous, and invariant under transposition."""
    value, shape = normalizer.normalize(matrix), normalizer.context.infer_shape(matrix)
    if not value or normalizer.context.is_scalar(matrix):
        return value
    scalar, primitive = _split_scalar_factor(value)
    factors = [] if scalar == ONE else [normalizer.normalize(scalar.to_expression() ** shape[0])]
    word = _get_square_factors(normalizer, primitive)
    if word is None:
        candidates = [
            normalizer.format(each, shape)
            for each in (primitive, transpose_polynomial(normalizer, primitive))
        ]
        factors.append(
            Polynomial.from_atom(make_call(Operator.DETERMINANT, min(candidates, key=get_sort_key)))
        )
    for atom in map(strip_transpose, word or ()):
        if atom.operator is Operator.INVERSE:
            factors.append(normalizer.invert(_normalize_determinant(normalizer, atom.args[0])))
        else:
            factors.append(Polynomial.from_atom(make_call(Operator.DETERMINANT, atom)))
    return normalizer.multiply(*factors)


def _normalize_norm(normalizer: Normalizer, norm: Expr) -> Polynomial:
    """Return a norm, which is absolutely homogeneous and invariant under transposition."""
    context, (array, *order) = normalizer.context, norm.args
    value, shape = normalizer.normalize(array), context.infer_shape(array)
    if not value:
        return ZERO
    if context.is_scalar(array):
        return make_absolute_value(normalizer, value)
    if norm.operator is Operator.SPECTRAL_NORM and UNIT_DIMENSION in shape:
        return normalizer.normalize(make_call(Operator.NORM, array))
    if normalizer.expands_entries and norm.operator is not Operator.SPECTRAL_NORM:
        return normalizer.normalize(entries.unfold_norm(context, norm))
    scalar, primitive = _split_scalar_factor(value)
    transposed = normalizer.format(transpose_polynomial(normalizer, primitive), shape[::-1])
    candidates = [normalizer.format(primitive, shape), transposed]
    if UNIT_DIMENSION in shape:
        del candidates[shape[1] == UNIT_DIMENSION]
    atom = norm.with_args(min(candidates, key=get_sort_key), *map(normalizer.simplify, order))
    return normalizer.multiply(make_absolute_value(normalizer, scalar), Polynomial.from_atom(atom))
