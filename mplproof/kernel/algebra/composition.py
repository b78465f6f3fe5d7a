"""Composition of a normal form with functions of its generators, and the chain rule."""

from collections.abc import Sequence

from mplproof.kernel.algebra.rational_functions import (
    RationalFunction,
    expand_power,
    join_rings,
    make_quotient,
    multiply_polynomials,
)


def apply_chain_rule(
    function: RationalFunction, generator_derivatives: Sequence[RationalFunction]
) -> RationalFunction:
    """Return the derivative of `function`, given the derivative of each of its generators."""
    ring = join_rings(function.ring, *[derivative.ring for derivative in generator_derivatives])
    polys = function.numerator_poly, function.denominator_poly
    # The derivatives of `polys`, each multiplied by `common_denominator`.
    derivatives, common_denominator = [ring.one * 0, ring.one * 0], ring.one
    for index, generator_derivative in enumerate(generator_derivatives):
        if generator_derivative.is_zero:
            continue
        inner_numerator, inner_denominator = ring.lift_fraction(generator_derivative)
        shared_factor = common_denominator.gcd(inner_denominator)
        rescaling = inner_denominator / shared_factor
        weight = multiply_polynomials(inner_numerator, common_denominator / shared_factor)
        partials = [ring.lift_polynomial(poly.derivative(index), function.ring) for poly in polys]
        derivatives = [
            multiply_polynomials(derivative, rescaling) + multiply_polynomials(partial, weight)
            for derivative, partial in zip(derivatives, partials, strict=True)
        ]
        common_denominator = multiply_polynomials(common_denominator, rescaling)
    numerator, denominator = ring.lift_fraction(function)
    return make_quotient(
        ring,
        multiply_polynomials(derivatives[0], denominator) - multiply_polynomials(numerator, derivatives[1]),
        multiply_polynomials(common_denominator, multiply_polynomials(denominator, denominator)),
    )


def compose_polynomial(polynomial: RationalFunction, images: Sequence[RationalFunction]) -> RationalFunction:
    """Return `polynomial` with each of its generators replaced by the corresponding one of `images`."""
    ring = join_rings(*[image.ring for image in images])
    numerator, denominator = ring.one * 0, ring.one
    power_tables = []  # for each image a/b, its powers multiplied by b^degree
    for image, degree in zip(images, map(int, polynomial.numerator_poly.degrees()), strict=True):
        a, b = ring.lift_fraction(image)
        table = [
            multiply_polynomials(expand_power(a, exponent), expand_power(b, degree - exponent))
            for exponent in range(degree + 1)
        ]
        power_tables.append(table)
        denominator = multiply_polynomials(denominator, table[0])
    for exponents, coefficient in polynomial.numerator_poly.terms():
        term = ring.one * coefficient
        for table, exponent in zip(power_tables, exponents, strict=True):
            term = multiply_polynomials(term, table[exponent])
        numerator = numerator + term
    return make_quotient(ring, numerator, denominator)
