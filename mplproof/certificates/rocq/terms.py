"""Rocq terms of type `R`, each with the normal form of its value."""

from fractions import Fraction
from functools import lru_cache, reduce
from operator import add, mul, sub, truediv
from typing import NamedTuple

from flint import fmpq

from mplproof.certificates.rocq import ExportError
from mplproof.certificates.rocq.formulas import name_hypothesis, name_real
from mplproof.certificates.rocq.statements import format_rational
from mplproof.kernel.algebra.cells import Cell
from mplproof.kernel.algebra.rational_functions import (
    CACHE_SIZE,
    Atom,
    Generator,
    RationalFunction,
    factorize,
    make_constant,
    make_generator,
    make_variable,
)

BINARY_OPERATIONS = {"add": ("+", add), "sub": ("-", sub), "mul": ("*", mul), "div": ("/", truediv)}
MULTIPLICATIVE_OPERATIONS = ("mul", "div", "pow", "neg")
MAX_TERM_LENGTH = 200_000


class Term:
    """`operation` applied to `args`, written `text`, with the value `form`.

    `index` is the exponent of a power or the degree of a root. `generators` are those that `field` treats as
    variables in the term, and `divisors` are the denominators outside them.
    """

    def __init__(
        self,
        operation: str,
        args: tuple[Term, ...],
        text: str,
        form: RationalFunction,
        index: int = 0,
        generator: Generator | None = None,
    ) -> None:
        if len(text) > MAX_TERM_LENGTH:
            raise ExportError(f"a term of the proof has over {MAX_TERM_LENGTH:,} characters")
        self.operation, self.args, self.text, self.form, self.index = operation, args, text, form, index
        self.free_variables: frozenset[str] = form.free_variables.union(*[arg.free_variables for arg in args])
        self.generators: dict[Generator, None] = {generator: None} if generator else {}  # an ordered set
        self.divisors: dict[str, Term] = {args[1].text: args[1]} if operation == "div" else {}
        for arg in () if generator else args:
            self.generators |= arg.generators
            self.divisors |= arg.divisors
        self.has_division: bool = operation == "div" or (operation == "num" and "/" in text)
        self.has_division |= not generator and any(arg.has_division for arg in args)

    def __str__(self) -> str:
        return self.text

    def combine(self, operation: str, other: Term) -> Term:
        """Return the binary `operation` on this term and `other`."""
        symbol, compute = BINARY_OPERATIONS[operation]
        return Term(operation, (self, other), f"({self} {symbol} {other})", compute(self.form, other.form))

    def __add__(self, other: Term) -> Term:
        return self.combine("add", other)

    def __sub__(self, other: Term) -> Term:
        return self.combine("sub", other)

    def __mul__(self, other: Term) -> Term:
        return self.combine("mul", other)

    def __truediv__(self, other: Term) -> Term:
        return self.combine("div", other)

    def __neg__(self) -> Term:
        return Term("neg", (self,), f"(Ropp {self})", -self.form)

    def __pow__(self, exponent: int) -> Term:
        return Term("pow", (self,), f"({self} ^ {exponent})", self.form**exponent, exponent)

    @property
    def is_polynomial(self) -> bool:
        """Whether it is a polynomial in variables as written, with only numerals for divisors."""
        has_only_variables = all(atom.kind == "var" and degree == 1 for atom, degree in self.generators)
        return has_only_variables and all(divisor.operation == "num" for divisor in self.divisors.values())

    def list_factors(self) -> list[Term]:
        """Return the factors, as written, that are not rational numbers."""
        if self.operation in MULTIPLICATIVE_OPERATIONS:
            return [factor for arg in self.args for factor in arg.list_factors()]
        return [self] if self.generators else []


class Equation(NamedTuple):
    """A `term`, and a `proof` that some other term equals it, or has it as its value or its limit."""

    term: Term
    proof: str


def make_number(value: int | Fraction | fmpq) -> Term:
    fraction = Fraction(int(value.numerator), int(value.denominator))
    form = make_constant(fmpq(fraction.numerator, fraction.denominator))
    return Term("num", (), format_rational(fraction), form)


ZERO, ONE, TWO = map(make_number, (0, 1, 2))


@lru_cache(CACHE_SIZE)
def make_generator_term(atom: Atom, root_degree: int = 1) -> Term:
    form, generator = make_generator(atom, root_degree), (atom, root_degree)
    if root_degree > 1:
        radicand = make_generator_term(atom)
        return Term("root", (radicand,), f"(root {root_degree} {radicand})", form, root_degree, generator)
    match atom.kind:
        case "var":
            return Term("var", (), name_real(atom.name), form, generator=generator)
        case "pi":
            return Term("pi", (), "PI", form, generator=generator)
        case "root":
            return make_term(atom.arg)
        case "lgamma" if atom.order:
            raise ExportError(
                "the proof uses derivatives of the gamma function, which the Rocq library lacks"
            )
    argument = make_term(atom.arg)
    return Term(atom.kind, (argument,), f"({atom.kind} {argument})", form, generator=generator)


PI = make_generator_term(Atom("pi"))


def make_variable_term(name: str) -> Term:
    return make_term(make_variable(name))


def raise_term(base: Term, exponent: int) -> Term:
    return base if exponent == 1 else base**exponent


@lru_cache(CACHE_SIZE)
def make_term(form: RationalFunction) -> Term:
    """Return the canonical term of `form`. Its denominator is factored, so `field` needs only known signs."""
    if form.rational is not None:
        return make_number(form.rational)
    if not form.denominator_poly.is_one():
        constant, factors = factorize(form.denominator)
        powers = sorted((raise_term(make_term(factor), exponent) for factor, exponent in factors), key=str)
        return make_term(form.numerator / constant) / reduce(mul, powers)
    monomials = []
    for coefficient, exponents in form.terms:
        powers = [
            raise_term(make_generator_term(*form.ring.generators[index]), exponent)
            for index, exponent in exponents
        ]
        monomials.append(
            reduce(mul, powers if coefficient == 1 and powers else [make_number(coefficient), *powers])
        )
    polynomial: Term = reduce(add, monomials)
    return polynomial


class Bound(NamedTuple):
    """The hypothesis `smaller < larger` of a cell, called `hypothesis`."""

    hypothesis: str
    smaller: Term
    larger: Term

    @property
    def proposition(self) -> str:
        return f"{self.smaller} < {self.larger}"


@lru_cache(1024)
def list_bounds(cell: Cell) -> list[Bound]:
    bounds = []
    for name, low, high in cell.fibres:
        if low is not None:
            bounds.append(Bound(name_hypothesis("lo", name), make_term(low), make_variable_term(name)))
        if high is not None:
            bounds.append(Bound(name_hypothesis("hi", name), make_variable_term(name), make_term(high)))
    return bounds
