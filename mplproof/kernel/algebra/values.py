"""The semantics of a normal form: its ball values at points, and an `Expr` with the same value."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from math import factorial
from operator import add, mul, truediv

from flint import arb, fmpq

from mplproof.core.expressions import PI, Apply, E, Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.kernel.algebra.rational_functions import CACHE_SIZE, Atom, Generator, RationalFunction, Term

PRECISION_BITS = 192  # affects only completeness: a ball encloses the true value at any precision

_ATOM_FUNCTIONS: dict[str, Callable[[arb], arb]] = {
    "pi": lambda _: arb.pi(),
    "root": lambda argument: argument,
    "ln": arb.log,
    "exp": arb.exp,
    "sin": arb.sin,
    "cos": arb.cos,
    "atan": arb.atan,
    "erfc": arb.erfc,
}


class PointBatch:
    """`count` points, stored as a column of balls for each variable, with memoized evaluation."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.columns: dict[str, list[arb]] = {}
        self._power_cache: dict[tuple[Generator, int], list[arb]] = {}
        self._value_cache: dict[RationalFunction, list[arb]] = {}

    def evaluate(self, function: RationalFunction) -> list[arb]:
        """Return an enclosure of `function` at each point."""
        if (values := self._value_cache.get(function)) is None:
            if function.denominator_poly.is_one():
                values = self._evaluate_polynomial(function)
            else:
                numerators = self.evaluate(function.numerator)
                values = list(map(truediv, numerators, self.evaluate(function.denominator), strict=False))
            self._value_cache[function] = values
        return values

    def _evaluate_polynomial(self, polynomial: RationalFunction) -> list[arb]:
        values = [arb(0)] * self.count
        power_values: dict[tuple[int, int], list[arb]] = {}  # keyed by index, which hashes faster than atoms
        for coefficient, powers in polynomial.terms:
            term_values = [arb(coefficient)] * self.count
            for power in powers:
                if power not in power_values:
                    index, exponent = power
                    power_values[power] = self._evaluate_power(polynomial.ring.generators[index], exponent)
                term_values = list(map(mul, term_values, power_values[power], strict=False))
            values = list(map(add, values, term_values, strict=False))
        return values

    def _evaluate_power(self, generator: Generator, exponent: int) -> list[arb]:
        if (values := self._power_cache.get((generator, exponent))) is None:
            atom, root_degree = generator
            if exponent > 1:
                lower_half = self._evaluate_power(generator, exponent // 2)
                upper_half = self._evaluate_power(generator, exponent - exponent // 2)
                values = list(map(mul, lower_half, upper_half, strict=True))
            elif root_degree > 1:
                values = [value.root(root_degree) for value in self._evaluate_power((atom, 1), 1)]
            elif atom.kind == "var":
                values = self.columns[atom.name]
            else:
                values = [_evaluate_atom(atom, argument) for argument in self.evaluate(atom.arg)]
            self._power_cache[generator, exponent] = values
        return values


def _evaluate_atom(atom: Atom, argument: arb) -> arb:
    if atom.kind != "lgamma":
        return _ATOM_FUNCTIONS[atom.kind](argument)
    if atom.order > 1:  # DLMF 25.11.12
        return arb((-1) ** atom.order * factorial(atom.order - 1)) * arb(atom.order).zeta(argument)
    return argument.digamma() if atom.order else argument.lgamma()


def get_ball_sign(value: arb) -> int:
    """Return +1 or -1 if all of `value` has that sign, and otherwise 0."""
    return 1 if value > 0 else -1 if value < 0 else 0


@lru_cache(CACHE_SIZE)
def build_expression(function: RationalFunction) -> Expr:
    """Return an expression that is defined and equals `function` wherever `function` is regular."""
    if not function.denominator_poly.is_one():
        return build_expression(function.numerator) / build_expression(function.denominator)
    positive_terms_first = sorted(function.terms, key=lambda term: term[0] < 0)
    terms = [_build_term(function, term) for term in positive_terms_first] or [Number(0)]
    return terms[0] if len(terms) == 1 else make_call(Operator.ADD, *terms)


def _build_term(polynomial: RationalFunction, term: Term) -> Expr:
    coefficient, powers = term
    factors = []
    for index, exponent in reversed(powers):
        atom, root_degree = polynomial.ring.generators[index]
        factors.append(_build_power(atom, fmpq(exponent, root_degree)))
    if abs(coefficient.p) != 1 or not factors:
        factors.insert(0, Number(abs(int(coefficient.p))))
    magnitude = factors[0] if len(factors) == 1 else make_call(Operator.MUL, *factors)
    if coefficient.q != 1:
        magnitude = magnitude / int(coefficient.q)
    return magnitude if coefficient > 0 else -magnitude


def _build_power(atom: Atom, exponent: fmpq) -> Expr:
    if atom.kind == "exp":
        argument = build_expression(atom.arg * exponent)
        return E if argument == Number(1) else make_call(Operator.EXP, argument)
    base = _build_atom(atom)
    if exponent == 1:
        return base
    if 2 * exponent == 1:
        return make_call(Operator.SQRT, base)
    return base ** Number(Fraction(int(exponent.p), int(exponent.q)))


def _build_atom(atom: Atom) -> Expr:
    match atom.kind:
        case "var":
            return Variable(atom.name)
        case "pi":
            return PI
        case "root":
            return build_expression(atom.arg)
        case "lgamma" if atom.order:
            return Apply(Operator.POLYGAMMA, (build_expression(atom.arg),), order=atom.order - 1)
        case "lgamma":
            return make_call(Operator.LN, make_call(Operator.GAMMA, build_expression(atom.arg)))
    return make_call(Operator(atom.kind), build_expression(atom.arg))
