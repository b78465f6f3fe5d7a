"""A rational inequality as a polynomial problem, and a certificate for it as a call of `sum_of_squares`."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from fractions import Fraction
from math import prod
from typing import NamedTuple

from flint import fmpq

from mplproof.core.expressions import Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.kernel.algebra.rational_functions import Poly
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import RelationGoal
from mplproof.kernel.rules.sum_of_squares import STRICT_COMPARATORS, PolynomialConverter
from mplproof.kernel.typecheck import get_comparator
from mplproof.prover.discrete.plans import Plan
from mplproof.prover.search_tree import Call
from mplproof.prover.work import WORK

MAX_TERM_COUNT, MAX_DEGREE = 1500, 40  # of the claim's numerator

type Exponents = tuple[int, ...]


class Square(NamedTuple):
    """The term `weight * base^2`, times the hypotheses at the indices in `product`."""

    weight: fmpq
    product: tuple[int, ...]
    base: Poly


def is_homogeneous(polynomial: Poly) -> bool:
    return len(set(map(sum, polynomial.monoms()))) <= 1


def make_number(value: fmpq) -> Number:
    return Number(Fraction(int(value.p), int(value.q)))


class Problem:
    """The claim of `goal` as `target >= 0`, where `target` is its slack times the positive `multipliers`.

    `inequalities` and `equations` map the index of each arithmetic hypothesis to its polynomial.
    `known_squares` are terms that were already subtracted from `target`.
    """

    def __init__(self, goal: RelationGoal) -> None:
        self.goal = goal
        self.converter = PolynomialConverter(goal.names)
        self.context, self.one = self.converter.context, self.converter.one
        self.is_strict = get_comparator(goal.claim) in STRICT_COMPARATORS
        self.slack = self.converter.convert_slack(goal.claim)
        numerator = self.slack.numerator
        WORK.done += 5 + len(numerator) / 10
        if len(numerator) > MAX_TERM_COUNT or numerator.total_degree() > MAX_DEGREE:
            raise KernelError("the polynomial is too large")
        self.inequalities: dict[int, Poly] = {}
        self.equations: dict[int, Poly] = {}
        self._convert_hypotheses()
        self.multipliers = self._find_positive_multiple(self.slack.denominator)
        self.target: Poly = numerator * (prod(self.multipliers, start=self.one) / self.slack.denominator)
        self.known_squares: list[Square] = []

    def _convert_hypotheses(self) -> None:
        """Convert the arithmetic hypotheses that are connected to the claim by shared variables."""
        names = self.goal.claim.free_variables
        for _ in self.goal.variables:
            names = names.union(
                *[link.free_variables for link in self.goal.given if link.free_variables & names]
            )
        self.variable_indices = [index for index, name in enumerate(self.converter.names) if name in names]
        for index, hypothesis in enumerate(self.goal.given):
            if hypothesis.free_variables & names:
                with suppress(KernelError):
                    polynomial = self.converter.convert_hypothesis(hypothesis)
                    table = self.equations if get_comparator(hypothesis) == "=" else self.inequalities
                    if not polynomial.is_constant() and polynomial not in table.values():
                        table[index] = polynomial

    def _find_positive_multiple(self, denominator: Poly) -> list[Poly]:
        """Return polynomials that are positive at the samples, and whose product `denominator` divides."""
        multipliers = []
        for factor, exponent in sorted(denominator.factor()[1], key=str):
            values = Plan.from_goal(self.goal).evaluate(self.build_expression(factor))
            if all(value >= 0 for value in values):
                multipliers += [factor] * int(exponent)
            elif all(value <= 0 for value in values):
                multipliers += [-factor] * int(exponent)
            else:
                multipliers += [factor**2] * ((int(exponent) + 1) // 2)
        return multipliers

    def find_sign_hypotheses(self) -> dict[int, int]:
        """Map the index of each variable x that has the hypothesis `x >= 0` or `x > 0` to that of it."""
        generators = list(self.context.gens())
        return {
            generators.index(polynomial): index
            for index, polynomial in self.inequalities.items()
            if polynomial in generators
        }

    def is_strict_hypothesis(self, index: int) -> bool:
        return get_comparator(self.goal.given[index]) in STRICT_COMPARATORS

    def make_monomial_square(self, weight: fmpq, exponents: Exponents) -> Square | None:
        """Return a term as a product of sign hypotheses, or None if `weight` or a variable has no sign."""
        sign_hypotheses = self.find_sign_hypotheses()
        product, base = [], self.one
        for variable, exponent in enumerate(map(int, exponents)):
            if variable in sign_hypotheses:
                product += [sign_hypotheses[variable]] * exponent
            elif exponent % 2:
                return None
            else:
                base *= self.context.gen(variable) ** (exponent // 2)
        return Square(weight, tuple(product), base) if weight > 0 else None

    def homogenize(self) -> bool:
        """Make `target` homogeneous with a hypothesis that compares a form with a constant, if possible.

        Terms of lower degree are multiplied by powers of form/constant. If the hypothesis is an inequality,
        that must subtract a multiple of it whose terms are all nonnegative.
        """
        if is_homogeneous(self.target):
            return True
        degree = self.target.total_degree()
        for index, hypothesis in (self.equations | self.inequalities).items():
            constant = hypothesis[(0,) * self.context.nvars()]
            if not constant or not is_homogeneous(hypothesis - constant):
                continue
            unit, step = (constant - hypothesis) / constant, hypothesis.total_degree()
            if any((degree - sum(exponents)) % step for exponents in self.target.monoms()):
                continue
            form = sum(
                self.context.term(coefficient, exponents) * unit ** ((degree - sum(exponents)) // step)
                for exponents, coefficient in self.target.terms()
            )
            if index in self.inequalities:
                cofactor = (self.target - form) / hypothesis
                squares = [self.make_monomial_square(weight, powers) for powers, weight in cofactor.terms()]
                if None in squares:
                    continue
                self.known_squares += [
                    square._replace(product=(*square.product, index)) for square in filter(None, squares)
                ]
            self.target = form
            return True
        return False

    def keep_homogeneous_hypotheses(self) -> Problem:
        """Return a copy of this problem without the hypotheses that are not homogeneous."""
        restricted = copy(self)
        restricted.inequalities, restricted.equations = (
            {index: polynomial for index, polynomial in table.items() if is_homogeneous(polynomial)}
            for table in (self.inequalities, self.equations)
        )
        return restricted

    def multiply_by(self, multiplier: Poly) -> None:
        """Multiply the problem by `multiplier`, a positive polynomial whose terms are all nonnegative."""
        terms = [self.make_monomial_square(weight, exponents) for exponents, weight in multiplier.terms()]
        self.multipliers.append(multiplier)
        self.target = self.target * multiplier
        self.known_squares = [
            Square(square.weight * term.weight, square.product + term.product, square.base * term.base)
            for square in self.known_squares
            for term in filter(None, terms)
        ]

    def divide_by_equations(self, polynomial: Poly) -> tuple[dict[int, Poly], Poly]:
        """Return the cofactor of each equation in `polynomial`, and the remainder, which is linear in it."""
        cofactors = dict.fromkeys(self.equations, self.one * 0)
        previous = None
        while previous is None or polynomial != previous:
            previous = polynomial
            for index, equation in self.equations.items():
                quotient, polynomial = divmod(polynomial, equation)
                cofactors[index] = cofactors[index] + quotient
        return {index: cofactor for index, cofactor in cofactors.items() if cofactor}, polynomial

    def expand_squares(self, squares: Sequence[Square]) -> Poly:
        terms = [
            prod([self.inequalities[index] for index in product], start=base**2 * weight)
            for weight, product, base in squares
        ]
        return sum(terms, self.one * 0)

    def make_call(self, squares: Sequence[Square]) -> Call:
        """Return the rule call for `squares`, whose sum must be `target` modulo the equations."""
        squares = [*self.known_squares, *squares]
        scaled_slack = prod(self.multipliers, start=self.slack.numerator) / self.slack.denominator
        cofactors, _ = self.divide_by_equations(scaled_slack - self.expand_squares(squares))
        return "sum_of_squares", (
            tuple(map(self.build_expression, self.multipliers)),
            tuple(make_number(square.weight) for square in squares),
            tuple(square.product for square in squares),
            tuple(self.build_expression(square.base) for square in squares),
            tuple(cofactors),
            tuple(map(self.build_expression, cofactors.values())),
        )

    def build_expression(self, polynomial: Poly) -> Expr:
        """Return `polynomial` as a sum of monomials, those with positive coefficients first."""
        terms = []
        for exponents, coefficient in sorted(polynomial.terms(), key=lambda term: term[1] < 0):
            factors: list[Expr] = [
                Variable(name) if exponent == 1 else Variable(name) ** int(exponent)
                for name, exponent in zip(self.converter.names, exponents, strict=True)
                if exponent
            ]
            if abs(coefficient) != 1 or not factors:
                factors.insert(0, make_number(abs(coefficient)))
            term = make_call(Operator.MUL, *factors) if len(factors) > 1 else factors[0]
            terms.append(term if coefficient > 0 else -term)
        return make_call(Operator.ADD, *terms) if len(terms) > 1 else terms[0] if terms else Number(0)
