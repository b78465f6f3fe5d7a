"""The structure of a polynomial in generators: its transcendental parts and its estimated difficulty."""

from collections.abc import Sequence
from functools import lru_cache
from math import log2

from mplproof.kernel.algebra.rational_functions import (
    CACHE_SIZE,
    Atom,
    RationalFunction,
    Ring,
    make_generator,
    multiply_all,
    sum_all,
)

WEIGHTS = {"var": 0.0, "pi": 0.0, "root": 0.6, "exp": 1.0, "ln": 1.0, "sin": 0.6, "cos": 0.6, "atan": 1.2}


def find_dependent_generators(f: RationalFunction, x: str) -> list[int]:
    """Return the indices of the generators of `f` that depend on `x`."""
    return [i for i, atom in enumerate(f.ring.atoms) if x in atom.free_variables]


def make_monomial(ring: Ring, indices: Sequence[int], powers: Sequence[int]) -> RationalFunction:
    return multiply_all(
        make_generator(*ring.generators[i]) ** n for i, n in zip(indices, powers, strict=True) if n
    )


def make_monomial_logarithm(ring: Ring, indices: Sequence[int], powers: Sequence[int]) -> RationalFunction:
    """Return the logarithm of a monomial in the generators at `indices`, which are assumed positive."""
    chosen = [(*ring.generators[i], n) for i, n in zip(indices, powers, strict=True) if n]
    return sum_all(_make_atom_logarithm(atom) * n / q for atom, q, n in chosen)


def _make_atom_logarithm(atom: Atom) -> RationalFunction:
    return (
        atom.arg
        if atom.kind == "exp"
        else make_generator(Atom("ln", atom.arg if atom.height else make_generator(atom)))
    )


@lru_cache(CACHE_SIZE)
def group_terms(p: RationalFunction, x: str | None = None) -> dict[RationalFunction, RationalFunction]:
    """Map each monomial of `p` in the functions of `x` (of any variable, if None) to its coefficient."""
    indices = [
        i
        for i, atom in enumerate(p.ring.atoms)
        if atom.height and (x in atom.free_variables if x else atom.free_variables)
    ]
    return {make_monomial(p.ring, indices, powers): c for powers, c in p.collect_terms(indices).items()}


def has_function(f: RationalFunction, *kinds: str) -> bool:
    """Return whether a generator of `f` is a nonconstant function of one of `kinds`."""
    return any(atom.kind in kinds and atom.free_variables for atom in f.ring.atoms)


@lru_cache(CACHE_SIZE)
def _estimate_atom_difficulty(atom: Atom) -> float:
    if not atom.free_variables:
        return 0
    outer_difficulty = WEIGHTS.get(atom.kind, 1.5) + 0.7 * max(atom.order - 1, 0)
    inner_difficulty = sum(map(_estimate_atom_difficulty, atom.arg.ring.atoms))
    return outer_difficulty + inner_difficulty / 2


@lru_cache(CACHE_SIZE)
def estimate_difficulty(p: RationalFunction) -> float:
    """Estimate the number of steps needed to prove the sign of the polynomial `p`."""
    if not p.free_variables:
        return 0
    degrees = p.numerator_poly.degrees()
    functions = sum(
        _estimate_atom_difficulty(atom) * (1 if atom.kind in ("exp", "root") else min(int(n), 3) ** 0.7)
        for atom, n in zip(p.ring.atoms, degrees, strict=True)
    )
    return (
        0.6 * functions
        + 0.35 * (len(group_terms(p)) - 1)
        + 0.3 * log2(len(p.numerator_poly))
        + 0.3 * len(p.free_variables)
    )
