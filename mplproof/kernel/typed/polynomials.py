"""Polynomials with rational coefficients in commuting scalar atoms and non-commuting array factors.

An atom with a negative exponent is nonzero wherever the expression that it came from is defined.
"""

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, Self

from mplproof.core.expressions import Expr, Number, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import normalize_bound_names
from mplproof.kernel.errors import KernelError

MAX_TERM_COUNT = 4000
MAX_EXPANDED_EXPONENT = 8
_POLYNOMIAL_OPERATORS = (Operator.VARIABLE, Operator.NUMBER, Operator.ADD, Operator.NEG, Operator.MUL)

type Monomial = tuple[tuple[Expr, int], ...]  # atoms with nonzero exponents, sorted by `get_sort_key`
type Word = tuple[Expr, ...]  # the factors of a matrix product; empty for a scalar or an identity matrix


class Term(NamedTuple):
    monomial: Monomial = ()
    word: Word = ()


CONSTANT_TERM = Term()


@lru_cache(1 << 16)
def get_sort_key(expression: Expr) -> tuple[int, str]:
    """Return a key that orders expressions by size, and is the same in every process."""
    text = repr(expression)
    return len(text), text


def get_term_key(term: Term) -> tuple[object, ...]:
    atom_keys = [(get_sort_key(atom), exponent) for atom, exponent in term.monomial]
    return len(term.word), [get_sort_key(factor) for factor in term.word], len(atom_keys), atom_keys


def multiply_monomials(left: Monomial, right: Monomial) -> Monomial:
    if not left or not right:
        return left or right
    exponents = dict(left)
    for atom, exponent in right:
        exponents[atom] = exponents.get(atom, 0) + exponent
    powers = [power for power in exponents.items() if power[1]]
    return tuple(sorted(powers, key=lambda power: get_sort_key(power[0])))


def raise_monomial(monomial: Monomial, exponent: int) -> Monomial:
    return tuple([(atom, power * exponent) for atom, power in monomial]) if exponent else ()


class Polynomial:
    """An immutable map from terms to nonzero coefficients. Multiplication concatenates words."""

    __slots__ = ("terms",)

    def __init__(self, items: Iterable[tuple[Term, Fraction]] = ()) -> None:
        totals: dict[Term, Fraction] = {}
        for term, coefficient in items:
            totals[term] = totals[term] + coefficient if term in totals else coefficient
        if len(totals) > MAX_TERM_COUNT:
            raise KernelError(f"a normal form has more than {MAX_TERM_COUNT} terms")
        self.terms = {term: coefficient for term, coefficient in totals.items() if coefficient}

    @classmethod
    def from_term(cls, monomial: Monomial = (), word: Word = (), coefficient: Fraction | int = 1) -> Self:
        return cls([(Term(monomial, word), Fraction(coefficient))])

    @classmethod
    def from_constant(cls, value: Fraction | int) -> Self:
        return cls.from_term(coefficient=value)

    @classmethod
    def from_atom(cls, atom: Expr, exponent: int = 1) -> Self:
        return cls.from_term(((atom, exponent),))

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms))

    def __repr__(self) -> str:
        return repr(self.to_expression())

    def __add__(self, other: Polynomial) -> Polynomial:
        return Polynomial([*self.terms.items(), *other.terms.items()])

    def __neg__(self) -> Polynomial:
        return self.scale(-1)

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + -other

    def __mul__(self, other: Polynomial) -> Polynomial:
        if len(self.terms) * len(other.terms) > 10 * MAX_TERM_COUNT:
            raise KernelError(f"a product has more than {10 * MAX_TERM_COUNT} terms")
        return Polynomial(
            (Term(multiply_monomials(left.monomial, right.monomial), left.word + right.word), first * second)
            for left, first in self.terms.items()
            for right, second in other.terms.items()
        )

    def __pow__(self, exponent: int) -> Polynomial:
        """Return the power with a nonnegative `exponent`."""
        return multiply_polynomials([self] * exponent)

    def scale(self, factor: Fraction | int) -> Polynomial:
        return Polynomial([(term, coefficient * factor) for term, coefficient in self.terms.items()])

    def get_constant(self) -> Fraction | None:
        """Return the value of a constant polynomial, and None for any other."""
        return self.terms.get(CONSTANT_TERM, Fraction(0)) if self.terms.keys() <= {CONSTANT_TERM} else None

    def get_single_term(self) -> tuple[Term, Fraction] | None:
        return next(iter(self.terms.items())) if len(self.terms) == 1 else None

    def list_terms(self) -> list[tuple[Term, Fraction]]:
        """Return the terms with their coefficients, the greatest by `get_term_key` first."""
        return sorted(self.terms.items(), key=lambda item: get_term_key(item[0]), reverse=True)

    def list_atoms(self) -> list[Expr]:
        return sorted({atom for term in self.terms for atom, _ in term.monomial}, key=get_sort_key)

    def split_content(self) -> tuple[Fraction, Monomial, Polynomial]:
        """Return a rational, a monomial, and a monic polynomial with no monomial factor: their product."""
        exponents = [dict(term.monomial) for term in self.terms]
        minima = [(atom, min(each.get(atom, 0) for each in exponents)) for atom in self.list_atoms()]
        common = tuple([power for power in minima if power[1]])
        primitive = self * Polynomial.from_term(raise_monomial(common, -1))
        leading_coefficient = primitive.list_terms()[0][1]
        return leading_coefficient, common, primitive.scale(1 / leading_coefficient)

    def to_expression(self, identity: Expr | None = None, zero: Expr | None = None) -> Expr:
        """Return the canonical expression. For an array, `identity` is the empty word and `zero` no terms."""
        summands = [_format_term(term, coefficient, identity) for term, coefficient in self.list_terms()]
        return make_sum(summands) if summands else zero or Number(0)


ZERO, ONE = Polynomial(), Polynomial.from_constant(1)


def add_polynomials(polynomials: Iterable[Polynomial]) -> Polynomial:
    return Polynomial([item for polynomial in polynomials for item in polynomial.terms.items()])


def multiply_polynomials(polynomials: Iterable[Polynomial]) -> Polynomial:
    product = ONE
    for polynomial in polynomials:
        product = polynomial if product is ONE else product * polynomial
    return product


def _make_variadic(operator: Operator, operands: Iterable[Expr], unit: int) -> Expr:
    match tuple(operands):
        case ():
            return Number(unit)
        case (only,):
            return only
        case several:
            return make_call(operator, *several)


def make_sum(summands: Iterable[Expr]) -> Expr:
    return _make_variadic(Operator.ADD, summands, 0)


def make_product(factors: Iterable[Expr]) -> Expr:
    return _make_variadic(Operator.MUL, factors, 1)


def make_matrix_product(factors: Iterable[Expr]) -> Expr:
    return _make_variadic(Operator.MATMUL, factors, 1)


def _format_term(term: Term, coefficient: Fraction, identity: Expr | None) -> Expr:
    numerator: list[Expr] = [] if abs(coefficient) == 1 else [Number(abs(coefficient))]
    denominator: list[Expr] = []
    for atom, exponent in term.monomial:
        (numerator if exponent > 0 else denominator).append(
            atom if abs(exponent) == 1 else atom ** abs(exponent)
        )
    if term.word:
        numerator.append(make_matrix_product(term.word))
    elif identity is not None:
        numerator.append(identity)
    value = make_product(numerator) / make_product(denominator) if denominator else make_product(numerator)
    return value if coefficient > 0 else -value


def is_polynomial(expression: Expr) -> bool:
    """Return whether `expression` is built from variables and numbers by addition and multiplication."""
    return expression.operator in _POLYNOMIAL_OPERATORS and all(map(is_polynomial, expression.args))


def subtract(minuend: Expr, subtrahend: Expr) -> Expr:
    """Return the difference of two expressions, without an operand that is zero."""
    if not expand(subtrahend):
        return minuend
    return minuend - subtrahend if expand(minuend) else -subtrahend


def get_integer_value(expression: Expr) -> int | None:
    """Return the value of `expression` if it is an integer constant."""
    value = expand(expression).get_constant()
    return int(value) if value is not None and value.denominator == 1 else None


@lru_cache(1 << 15)
def expand(expression: Expr) -> Polynomial:
    """Return `expression` with its arithmetic expanded and every other subterm, arrays too, as an atom.

    The result does not depend on types or hypotheses. It has the value of `expression` where that is defined.
    """
    match expression.operator, expression.args:
        case _ if isinstance(expression, Number):
            return Polynomial.from_constant(expression.value)
        case Operator.ZEROS, _:
            return ZERO
        case Operator.ADD, summands:
            return add_polynomials(map(expand, summands))
        case Operator.NEG, (operand,):
            return -expand(operand)
        case Operator.MUL, factors:
            return multiply_polynomials(map(expand, factors))
        case Operator.DIV, (numerator, denominator):
            return expand(numerator) * invert_polynomial(expand(denominator))
        case Operator.POW, (base, exponent) if (count := get_integer_value(exponent)) is not None:
            if 0 <= count <= 2 or (len(expand(base).terms) == 1 and abs(count) <= MAX_EXPANDED_EXPONENT):
                return (expand(base) if count >= 0 else invert_polynomial(expand(base))) ** abs(count)
    return Polynomial.from_atom(make_comparison_key(expression))


@lru_cache(1 << 15)
def sort_subscripts(expression: Expr) -> Expr:
    """Return `expression` with each polynomial subscript in canonical form. Values and domains stay."""
    operands = [sort_subscripts(operand) for operand in expression.args]
    if expression.operator is Operator.ENTRY:
        operands[1:] = [
            expand(each).to_expression() if each.args and is_polynomial(each) else each
            for each in operands[1:]
        ]
    return expression.with_args(*operands) if operands else expression


def make_comparison_key(expression: Expr) -> Expr:
    """Return a key that ignores the names of bound variables and the spelling of subscripts."""
    return sort_subscripts(normalize_bound_names(expression))


def invert_polynomial(polynomial: Polynomial) -> Polynomial:
    """Return the reciprocal of a nonzero scalar `polynomial`. A sum becomes an atom with exponent -1."""
    if not polynomial:
        return Polynomial.from_atom(Number(0), -1)
    coefficient, common, primitive = polynomial.split_content()
    reciprocal = Polynomial.from_term(raise_monomial(common, -1), coefficient=1 / coefficient)
    return (
        reciprocal if primitive == ONE else reciprocal * Polynomial.from_atom(primitive.to_expression(), -1)
    )
