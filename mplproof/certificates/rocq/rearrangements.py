"""Terms with the same value as a normal form, whose limits follow more easily from those of their parts."""

from functools import reduce
from operator import add

from mplproof.certificates.rocq.terms import Term, make_generator_term, make_term
from mplproof.kernel.algebra.rational_functions import (
    ZERO,
    RationalFunction,
    factorize,
    make_generator,
    multiply_all,
)


def _list_function_indices(form: RationalFunction, name: str) -> list[int]:
    """Return the indices of the generators that are transcendental functions of the variable `name`."""
    atoms = enumerate(form.ring.atoms)
    return [
        index for index, atom in atoms if atom.kind not in ("var", "root") and name in atom.free_variables
    ]


def distribute_denominator(form: RationalFunction, name: str) -> Term | None:
    """Return a sum with one quotient for each monomial in the functions of `name`, if there are several."""
    indices = _list_function_indices(form, name)
    generators = [make_generator(*form.ring.generators[index]) for index in indices]
    summands = [
        make_term(coefficient * multiply_all(map(pow, generators, exponents, strict=True)) / form.denominator)
        for exponents, coefficient in form.collect_terms(indices).items()
    ]
    return reduce(add, summands) if len(summands) > 1 else None


def subtract_logarithms(form: RationalFunction, name: str) -> Term | None:
    """Write a linear combination of logarithms of `name` with their differences from the first one."""
    indices = _list_function_indices(form, name)
    coefficients = form.collect_terms(indices)
    is_linear = all(sum(exponents) <= 1 for exponents in coefficients) and not _list_function_indices(
        form.denominator, name
    )
    if len(indices) < 2 or not is_linear or any(form.ring.atoms[index].kind != "ln" for index in indices):
        return None
    logarithms = [make_generator_term(form.ring.atoms[index]) for index in indices]
    summands, remainder = [], form
    for exponents, coefficient in coefficients.items():
        if any(exponents[1:]):
            difference = logarithms[exponents.index(1)] - logarithms[0]
            summands.append(make_term(coefficient / form.denominator) * difference)
            remainder -= summands[-1].form
    total: Term = reduce(add, summands, make_term(remainder))
    return total


def sum_exponents(form: RationalFunction, name: str) -> RationalFunction | None:
    """Return the logarithm of the factors of `form` that are exponentials of `name`, if there are several."""
    exponents = [
        factor.generator[0].arg * exponent / factor.generator[1]
        for factor, exponent in factorize(form)[1]
        if factor.generator and factor.generator[0].kind == "exp" and name in factor.free_variables
    ]
    return sum(exponents, ZERO) if len(exponents) > 1 else None
