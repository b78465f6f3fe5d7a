"""Normal forms: quotients of polynomials over the rationals, in generators.

A generator is an atom, such as `x`, `pi` or `ln(1 + x)`, or a root of a positive atom. Every operation here
is an identity of rational functions, or one of the relations `(P^(1/q))^q = P` and `sin^2 = 1 - cos^2`. So
equal normal forms have equal values. The converse is false: a nonzero normal form may have the value 0.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from math import gcd, lcm
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx

from mplproof.kernel.errors import KernelError

MAX_DEGREE = 500
MAX_TERMS = 10_000
MAX_BITS = 100_000  # of an expanded power; any other rational may have four times as many
MAX_GENERATORS = 256
MAX_ATOM_KEY_LENGTH = 50_000
MAX_FACTORED_TERMS = 500  # of a larger polynomial, only the monomial factor is extracted
MAX_FACTORED_DEGREE = 100
CACHE_SIZE = 1 << 14  # of each memoized function

type Poly = Any  # FLINT's fmpq_mpoly
type Term = tuple[fmpq, tuple[tuple[int, int], ...]]  # a coefficient, and (generator index, exponent) pairs
type Generator = tuple[Atom, int]  # (atom, q) is the q-th root of atom


class Atom:
    """The variable `name` (`kind` "var"), "pi", or the function `kind` applied to `arg`.

    The functions are "ln", "exp", "sin", "cos", "atan", "erfc", "lgamma" (the derivative of ln gamma of
    `order`) and "root", which is the identity on a positive `arg`, so that roots of `arg` can be generators.
    `height` is the nesting depth of functions, and `key` is a string that identifies the atom.
    """

    __slots__ = ("arg", "free_variables", "height", "key", "kind", "name", "order")

    def __init__(
        self, kind: str, arg: RationalFunction | None = None, name: str = "", order: int = 0
    ) -> None:
        self.kind, self.name, self.order = kind, name, order
        self.arg: RationalFunction = ZERO if arg is None else arg
        self.height: int = 0 if arg is None else 1 + max((atom.height for atom in arg.ring.atoms), default=0)
        self.free_variables: frozenset[str] = frozenset([name]) if kind == "var" else self.arg.free_variables
        self.key: str = f"{kind}{order}{name!r}({self.arg.key})"
        if len(self.key) > MAX_ATOM_KEY_LENGTH:
            raise KernelError("functions are nested too deeply")

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Atom) and self.key == other.key


class Ring:
    """A polynomial ring whose `generators` are in canonical order: outer atoms before those inside them."""

    def __init__(self, generators: tuple[Generator, ...]) -> None:
        self.generators = generators
        self.atoms = tuple(atom for atom, _ in generators)
        self.context = fmpq_mpoly_ctx.get(("g", len(generators)), "lex")
        self.one = self.context.constant(1)
        self.key = ",".join(f"{atom.key}/{root_degree}" for atom, root_degree in generators)
        self.free_variables: frozenset[str] = frozenset().union(*[atom.free_variables for atom in self.atoms])
        self.has_roots = any(root_degree > 1 for _, root_degree in generators)
        # The generators that satisfy an algebraic relation with others.
        self.related_indices = [i for i, atom in enumerate(self.atoms) if atom.kind in ("root", "sin")]

    def lift_polynomial(self, poly: Poly, source: Ring) -> Poly:
        """Express `poly`, a polynomial of the subring `source`, in this ring's generators."""
        if source is self:
            return poly
        if poly.is_one():
            return self.one
        index_map, exponent_factors = _compute_embedding(source, self)
        if not exponent_factors:
            return poly.project_to_context(self.context, mapping=index_map)
        lifted = poly.inflate(exponent_factors).project_to_context(self.context, mapping=index_map)
        return _check_size(self, lifted)

    def lift_fraction(self, function: RationalFunction) -> tuple[Poly, Poly]:
        """Return the numerator and the denominator of `function` in this ring's generators."""
        return (
            self.lift_polynomial(function.numerator_poly, function.ring),
            self.lift_polynomial(function.denominator_poly, function.ring),
        )


get_ring = lru_cache(CACHE_SIZE)(Ring)


@lru_cache(CACHE_SIZE)
def join_rings(*rings: Ring) -> Ring:
    """Return the smallest ring that contains all of `rings`."""
    root_degrees: dict[Atom, int] = {}
    for ring in rings:
        for atom, root_degree in ring.generators:
            root_degrees[atom] = lcm(root_degree, root_degrees.get(atom, 1))
    if len(root_degrees) > MAX_GENERATORS:
        raise KernelError(f"an expression has over {MAX_GENERATORS} variables and function values")
    generators = sorted(root_degrees.items(), key=lambda item: (item[0].height, item[0].key), reverse=True)
    return get_ring(tuple(generators))


@lru_cache(CACHE_SIZE)
def _compute_embedding(source: Ring, target: Ring) -> tuple[dict[int, int], list[int]]:
    """Return each source generator's index in `target`, and the factors on exponents (empty if all are 1)."""
    index_map = {index: target.atoms.index(atom) for index, atom in enumerate(source.atoms)}
    exponent_factors = [
        target.generators[index_map[index]][1] // root_degree
        for index, (_, root_degree) in enumerate(source.generators)
    ]
    return index_map, exponent_factors if any(factor > 1 for factor in exponent_factors) else []


class RationalFunction:
    """A quotient of polynomials in lowest terms, with no unused generator. `make_quotient` constructs it."""

    def __init__(self, ring: Ring, numerator_poly: Poly, denominator_poly: Poly) -> None:
        self.ring, self.free_variables = ring, ring.free_variables
        self.numerator_poly, self.denominator_poly = numerator_poly, denominator_poly
        denominator_key = "" if denominator_poly.is_one() else str(denominator_poly)
        self._key_parts = (ring.key, str(numerator_poly), denominator_key)
        self._hash = hash(self._key_parts)
        self.rational: fmpq | None = None if ring.atoms else numerator_poly.leading_coefficient()
        self.is_zero: bool = numerator_poly.is_zero()

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, RationalFunction) and self._key_parts == other._key_parts)

    @property
    def key(self) -> str:
        return "|".join(self._key_parts)

    def __add__(self, other: RationalFunction | int | fmpq) -> RationalFunction:
        return _add_functions(self, make_constant(other))

    def __sub__(self, other: RationalFunction | int | fmpq) -> RationalFunction:
        return _add_functions(self, make_constant(other).negative)

    def __mul__(self, other: RationalFunction | int | fmpq) -> RationalFunction:
        return _multiply_functions(self, make_constant(other))

    def __truediv__(self, other: RationalFunction | int | fmpq) -> RationalFunction:
        """Divide by `other`. The caller must establish that it has no zero."""
        return _multiply_functions(self, make_constant(other).reciprocal)

    def __neg__(self) -> RationalFunction:
        return self.negative

    def __pow__(self, exponent: int) -> RationalFunction:
        if exponent < 0:
            return self.reciprocal**-exponent
        if exponent == 1:
            return self
        if not self.can_expand(exponent):
            raise KernelError("a power is too large to expand")
        numerator = expand_power(self.numerator_poly, exponent)
        return make_quotient(self.ring, numerator, expand_power(self.denominator_poly, exponent))

    def can_expand(self, exponent: int) -> bool:
        """Return whether the power with `exponent` is within `MAX_BITS` and `MAX_DEGREE`."""
        coefficients = self.numerator_poly.coeffs() + self.denominator_poly.coeffs()
        bit_count = max(coefficient.height_bits() for coefficient in coefficients)
        degree = max(self.numerator_poly.total_degree(), self.denominator_poly.total_degree())
        return bool(exponent * max(bit_count - 1, 1) <= MAX_BITS and exponent * degree <= MAX_DEGREE)

    @cached_property
    def negative(self) -> RationalFunction:
        return RationalFunction(self.ring, -self.numerator_poly, self.denominator_poly)

    @cached_property
    def reciprocal(self) -> RationalFunction:
        """The reciprocal, with each root that divides its denominator moved to the numerator."""
        multiplier = self.ring.one
        content_degrees = self.numerator_poly.term_content().degrees()
        for index, (atom, root_degree) in enumerate(self.ring.generators):
            if atom.kind == "root":
                missing_degree = -content_degrees[index] % root_degree
                multiplier = multiplier * self.ring.context.gen(index) ** missing_degree
        return make_quotient(self.ring, self.denominator_poly * multiplier, self.numerator_poly * multiplier)

    @cached_property
    def numerator(self) -> RationalFunction:
        return self if self.denominator_poly.is_one() else make_polynomial(self.ring, self.numerator_poly)

    @cached_property
    def denominator(self) -> RationalFunction:
        return make_polynomial(self.ring, self.denominator_poly)

    @cached_property
    def terms(self) -> list[Term]:
        """The terms of the numerator."""
        return [
            (coefficient, tuple([(index, int(power)) for index, power in enumerate(exponents) if power]))
            for exponents, coefficient in self.numerator_poly.terms()
        ]

    @cached_property
    def generator(self) -> Generator | None:
        """The generator that this function equals, if any."""
        is_univariate_polynomial = len(self.ring.atoms) == 1 and self.denominator_poly.is_one()
        if is_univariate_polynomial and self.numerator_poly == self.ring.context.gen(0):
            return self.ring.generators[0]
        return None

    def collect_terms(self, indices: Sequence[int]) -> dict[tuple[int, ...], RationalFunction]:
        """Return the numerator as a map from exponents of the generators at `indices` to coefficients."""
        groups: dict[tuple[int, ...], dict[tuple[int, ...], fmpq]] = {}
        for exponents, coefficient in self.numerator_poly.terms():
            selected_exponents = tuple([int(exponents[index]) for index in indices])
            other_exponents = tuple([0 if i in indices else power for i, power in enumerate(exponents)])
            groups.setdefault(selected_exponents, {})[other_exponents] = coefficient
        return {
            exponents: make_polynomial(self.ring, self.ring.context.from_dict(group))
            for exponents, group in groups.items()
        }


RATIONALS = get_ring(())


@lru_cache(CACHE_SIZE)
def _make_rational(numerator: int, denominator: int) -> RationalFunction:
    if max(numerator.bit_length(), denominator.bit_length()) > 4 * MAX_BITS:
        raise KernelError(f"a rational number is too long: it has over {4 * MAX_BITS:,} bits")
    value = RATIONALS.context.constant(fmpq(numerator, denominator))
    return RationalFunction(RATIONALS, value, RATIONALS.one)


def make_constant(value: RationalFunction | int | fmpq) -> RationalFunction:
    """Convert a number to a normal form. A normal form is returned unchanged."""
    if isinstance(value, RationalFunction):
        return value
    return _make_rational(int(value.numerator), int(value.denominator))


ZERO, ONE = make_constant(0), make_constant(1)


@lru_cache(CACHE_SIZE)
def make_generator(atom: Atom, root_degree: int = 1) -> RationalFunction:
    """Return the root of `atom` of `root_degree`. If that exceeds 1, `atom` must be positive."""
    ring = get_ring(((atom, root_degree),))
    return make_quotient(ring, ring.context.gen(0), ring.one)


@lru_cache(CACHE_SIZE)
def make_variable(name: str) -> RationalFunction:
    return make_generator(Atom("var", name=name))


def make_polynomial(ring: Ring, poly: Poly) -> RationalFunction:
    return make_quotient(ring, poly, ring.one)


def make_quotient(ring: Ring, numerator: Poly, denominator: Poly) -> RationalFunction:
    """Return the normal form of `numerator / denominator`. Cancellation adds no zero to the denominator."""
    if ring.related_indices:
        ring, numerator, denominator = _reduce_by_relations(ring, numerator, denominator)
    if denominator.is_zero():
        raise KernelError("division by zero")
    if not denominator.is_one():
        common_factor = _check_size(ring, numerator).gcd(_check_size(ring, denominator))
        if not common_factor.is_one():
            numerator, denominator = numerator / common_factor, denominator / common_factor
        leading_coefficient = denominator.leading_coefficient()
        numerator, denominator = numerator / leading_coefficient, denominator / leading_coefficient
    return _drop_unused_generators(ring, _check_size(ring, numerator), denominator)


def _reduce_by_relations(ring: Ring, numerator: Poly, denominator: Poly) -> tuple[Ring, Poly, Poly]:
    """Reduce modulo g^q - P for each q-th root g of P, and modulo sin^2 + cos^2 - 1. Both are zero."""
    degrees = list(map(max, numerator.degrees(), denominator.degrees(), strict=True))
    for index in ring.related_indices:
        atom, root_degree = ring.generators[index]
        relation_degree = root_degree if atom.kind == "root" else 2
        if degrees[index] >= relation_degree:
            value = atom.arg if atom.kind == "root" else ONE - make_generator(Atom("cos", atom.arg)) ** 2
            joined = join_rings(ring, value.ring)
            power = joined.lift_polynomial(ring.context.gen(index) ** relation_degree, ring)
            relation = power - joined.lift_polynomial(value.numerator_poly, value.ring)
            numerator = joined.lift_polynomial(numerator, ring) % relation
            denominator = joined.lift_polynomial(denominator, ring) % relation
            return _reduce_by_relations(joined, numerator, denominator)
    return ring, numerator, denominator


def _drop_unused_generators(ring: Ring, numerator: Poly, denominator: Poly) -> RationalFunction:
    """Return `numerator / denominator` in the smallest subring of `ring` that contains it."""
    degrees = numerator.degrees()
    if not denominator.is_one():
        degrees = list(map(max, degrees, denominator.degrees(), strict=True))
    used_indices = [index for index, degree in enumerate(degrees) if degree > 0]
    strides = [1] * len(degrees)
    if ring.has_roots and used_indices:
        # If every exponent of a^(1/q) is a multiple of the stride s, the generator becomes a^(s/q).
        columns = zip(*numerator.deflation_index(), *denominator.deflation_index(), strict=True)
        strides = [
            gcd(root_degree, *map(int, column))
            for (_, root_degree), column in zip(ring.generators, columns, strict=True)
        ]
        numerator, denominator = numerator.deflate(strides), denominator.deflate(strides)
    elif len(used_indices) == len(degrees):
        return RationalFunction(ring, numerator, denominator)
    subring = get_ring(tuple([(ring.atoms[i], ring.generators[i][1] // strides[i]) for i in used_indices]))
    index_map = {old_index: new_index for new_index, old_index in enumerate(used_indices)}
    numerator = numerator.project_to_context(subring.context, mapping=index_map)
    if denominator.is_one():
        return RationalFunction(subring, numerator, subring.one)
    denominator = denominator.project_to_context(subring.context, mapping=index_map)
    return RationalFunction(subring, numerator, denominator)


def _check_size(ring: Ring, poly: Poly) -> Poly:
    """Return `poly`, or raise `KernelError` if it exceeds `MAX_TERMS` or `MAX_DEGREE`."""
    degree = poly.total_degree()
    if degree > MAX_DEGREE:
        # Roots of constants are discounted: e^2 has degree 624 in a ring with e^(1/24) and e^(1/13).
        degree = sum(
            power if atom.free_variables else power // min(root_degree, 20)
            for (atom, root_degree), power in zip(ring.generators, poly.degrees(), strict=True)
        )
    if len(poly) > MAX_TERMS or degree > MAX_DEGREE:
        raise KernelError(f"a polynomial has over {MAX_TERMS} terms, or degree over {MAX_DEGREE}")
    return poly


def multiply_polynomials(left: Poly, right: Poly) -> Poly:
    if len(left) * len(right) > 50 * MAX_TERMS:
        raise KernelError("a product is too large to expand")
    return left * right


def expand_power(poly: Poly, exponent: int) -> Poly:
    """Return `poly` to the power `exponent` by repeated squaring, checking the size of each product."""
    if len(poly) <= 2 or exponent < 2:
        return poly**exponent
    half_power = expand_power(poly, exponent // 2)
    return multiply_polynomials(multiply_polynomials(half_power, half_power), poly ** (exponent % 2))


@lru_cache(CACHE_SIZE)
def _add_functions(left: RationalFunction, right: RationalFunction) -> RationalFunction:
    if left.is_zero or right.is_zero:
        return right if left.is_zero else left
    if left.rational is not None and right.rational is not None:
        return make_constant(left.rational + right.rational)
    ring = join_rings(left.ring, right.ring)
    (a, b), (c, d) = ring.lift_fraction(left), ring.lift_fraction(right)  # a/b + c/d
    if b == d:
        return make_quotient(ring, a + c, b)
    numerator = multiply_polynomials(a, d) + multiply_polynomials(b, c)
    return make_quotient(ring, numerator, multiply_polynomials(b, d))


@lru_cache(CACHE_SIZE)
def _multiply_functions(left: RationalFunction, right: RationalFunction) -> RationalFunction:
    if left.rational is not None:
        left, right = right, left
    if right.rational is None:
        ring = join_rings(left.ring, right.ring)
        (a, b), (c, d) = ring.lift_fraction(left), ring.lift_fraction(right)  # a/b * c/d
        return make_quotient(ring, multiply_polynomials(a, c), multiply_polynomials(b, d))
    if left.rational is not None:
        return make_constant(left.rational * right.rational)
    if right.is_zero:
        return ZERO
    if right.rational == 1:
        return left
    return RationalFunction(left.ring, left.numerator_poly * right.rational, left.denominator_poly)


def sum_all(terms: Iterable[RationalFunction]) -> RationalFunction:
    return sum(terms, ZERO)


def multiply_all(factors: Iterable[RationalFunction]) -> RationalFunction:
    product = ONE
    for factor in factors:
        product = product * factor
    return product


@lru_cache(CACHE_SIZE)
def factorize(function: RationalFunction) -> tuple[fmpq, tuple[tuple[RationalFunction, int], ...]]:
    """Return a constant and (polynomial, exponent) pairs with product `function`, in no specified order."""
    numerator_constant, numerator_factors = _factorize_polynomial(function.numerator_poly)
    denominator_constant, denominator_factors = _factorize_polynomial(function.denominator_poly)
    powers = [*numerator_factors, *[(poly, -exponent) for poly, exponent in denominator_factors]]
    factors = tuple((make_polynomial(function.ring, poly), int(exponent)) for poly, exponent in powers)
    return numerator_constant / denominator_constant, factors


def _factorize_polynomial(poly: Poly) -> tuple[fmpq, list[tuple[Poly, int]]]:
    if poly.is_constant():
        return poly.leading_coefficient(), []
    monomial = poly.term_content()
    cofactor = poly / monomial
    generator_powers = zip(poly.context().gens(), monomial.degrees(), strict=True)
    monomial_factors = [(generator, exponent) for generator, exponent in generator_powers if exponent]
    if len(cofactor) > MAX_FACTORED_TERMS or cofactor.total_degree() > MAX_FACTORED_DEGREE:
        return fmpq(1), [*monomial_factors, (cofactor, 1)]
    constant, other_factors = cofactor.factor()
    return constant, monomial_factors + other_factors
