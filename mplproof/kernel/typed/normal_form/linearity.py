"""Linearity, once for sums and expectations: the factors of a term that are constant move outside."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from mplproof.core.expressions import Expr
from mplproof.core.operators import Operator
from mplproof.core.typecheck import ONE as UNIT_DIMENSION
from mplproof.kernel.typed.normal_form.functions import split_exponentials
from mplproof.kernel.typed.normal_form.matrices import get_word_key, transpose_polynomial, transpose_word
from mplproof.kernel.typed.polynomials import (
    Polynomial,
    Term,
    Word,
    add_polynomials,
    make_matrix_product,
    make_product,
)

if TYPE_CHECKING:
    from mplproof.kernel.typed.normal_form.normalizer import Normalizer


class Integrand(NamedTuple):
    """The product of the scalar `factors` and `word`, on which a linear operator acts."""

    factors: tuple[Expr, ...]
    word: Word

    def to_expression(self) -> Expr:
        return make_product([*self.factors, *([make_matrix_product(self.word)] if self.word else [])])


def apply_linear_operator(
    outer: Normalizer,
    inner: Normalizer,
    body: Polynomial,
    is_constant: Callable[[Expr], bool],
    apply_to_integrand: Callable[[Integrand], Polynomial],
) -> Polynomial:
    """Return the image of `body`, a normal form of `inner`, under a linear operator, as one of `outer`.

    `is_constant` says whether a factor can move outside. `apply_to_integrand` gives the image of the rest.
    """
    return add_polynomials(
        _apply_to_term(outer, inner, term, is_constant, apply_to_integrand).scale(coefficient)
        for term, coefficient in body.terms.items()
    )


def _apply_to_term(
    outer: Normalizer,
    inner: Normalizer,
    term: Term,
    is_constant: Callable[[Expr], bool],
    apply_to_integrand: Callable[[Integrand], Polynomial],
) -> Polynomial:
    factors, word = list(split_exponentials(inner, term.monomial)), term.word
    constants = [factor for factor in factors if is_constant(factor)]
    varying = [factor for factor in factors if factor not in constants]
    one_sided_products = [
        factor
        for factor in varying
        if factor.operator is Operator.MATMUL and is_constant(factor.args[0]) != is_constant(factor.args[-1])
    ]
    if not word and len(one_sided_products) == 1:
        varying.remove(one_sided_products[0])
        word = one_sided_products[0].args
    indices = [index for index, factor in enumerate(word) if not is_constant(factor)]
    start, stop = (indices[0], indices[-1] + 1) if indices else (len(word), len(word))
    middle = word[start:stop]
    is_transposed = bool(middle) and _prefers_transpose(inner, middle)
    image = apply_to_integrand(
        Integrand(tuple(varying), transpose_word(inner, middle) if is_transposed else middle)
    )
    return outer.multiply(
        *map(outer.normalize, (*constants, *word[:start])),
        transpose_polynomial(outer, image) if is_transposed else image,
        *map(outer.normalize, word[stop:]),
    )


def _prefers_transpose(normalizer: Normalizer, word: Word) -> bool:
    """Return whether the canonical integrand is the transpose of `word`: a column, or the lesser matrix."""
    rows, columns = normalizer.context.infer_shape(word[0])[0], normalizer.context.infer_shape(word[-1])[1]
    if UNIT_DIMENSION in (rows, columns):
        return rows == UNIT_DIMENSION
    return get_word_key(transpose_word(normalizer, word)) < get_word_key(word)
