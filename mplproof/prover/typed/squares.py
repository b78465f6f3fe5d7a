"""Monomials as squared norms: the vectors, matrices and numbers of a Gram matrix."""

from functools import lru_cache

from mplproof.core.expressions import Expr, make_call
from mplproof.core.operators import Operator
from mplproof.kernel.typed.normal_form.matrices import transpose_word
from mplproof.kernel.typed.normal_form.normalizer import Normalizer
from mplproof.kernel.typed.polynomials import Monomial, make_matrix_product
from mplproof.kernel.typed.signs import Sign
from mplproof.prover.typed.atoms import format_powers


def list_array_roots(normalizer: Normalizer, atom: Expr) -> list[Expr]:
    """Return the words whose squared norm is `atom`, a scalar product or a trace."""
    if atom.operator is Operator.MATMUL:
        rotations = [atom.args]
    elif atom.operator is Operator.TRACE and atom.args[0].operator is Operator.MATMUL:
        word = atom.args[0].args
        rotations = [word[index:] + word[:index] for index in range(len(word))]
    else:
        return []
    halves = [(each[: len(each) // 2], each[len(each) // 2 :]) for each in rotations]
    roots = [
        make_matrix_product(right) for left, right in halves if transpose_word(normalizer, right) == left
    ]
    return list(dict.fromkeys(roots))


@lru_cache(4096)
def list_square_roots(normalizer: Normalizer, monomial: Monomial) -> tuple[Expr, ...]:
    """Return arrays, and then a number, whose squared norm is `monomial`."""
    halves = [(atom, exponent // 2) for atom, exponent in monomial if exponent // 2]
    odd_atoms = [atom for atom, exponent in monomial if exponent % 2]
    array_roots = [list_array_roots(normalizer, atom) for atom in odd_atoms]
    scalar_roots = []
    for atom, roots in zip(odd_atoms, array_roots, strict=True):
        if not roots and not normalizer.context.has_sign(atom, Sign.NONNEGATIVE):
            return ()
        scalar_roots.append(
            (make_call(Operator.NORM, roots[0]) if roots else make_call(Operator.SQRT, atom), 1)
        )
    arrays = [format_powers([*halves, (root, 1)]) for root in array_roots[0]] if len(odd_atoms) == 1 else []
    return *arrays, format_powers(halves + scalar_roots)
