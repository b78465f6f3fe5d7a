"""The rule that checks a sum-of-squares (Positivstellensatz) certificate as an identity of polynomials."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly_ctx

from mplproof.core.expressions import Expr, Number, Variable, make_relation
from mplproof.core.operators import Operator
from mplproof.kernel.algebra.cells import ObligationCollector
from mplproof.kernel.algebra.rational_functions import (
    MAX_BITS,
    MAX_DEGREE,
    Poly,
    expand_power,
    multiply_polynomials,
)
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import Goal, RelationGoal, rule
from mplproof.kernel.rules.cell_rules import get_hypothesis
from mplproof.kernel.typecheck import get_comparator

STRICT_COMPARATORS = ("<", ">")


class Quotient(NamedTuple):
    """A quotient of polynomials. `denominator` has no zero where the expression it came from is defined."""

    numerator: Poly
    denominator: Poly


class PolynomialConverter:
    """Converts arithmetic expressions in the variables `names` to polynomials, or raises `KernelError`.

    `divisors` lists each converted subexpression that must be nonzero for its parent to be defined.
    """

    def __init__(self, names: Iterable[str]) -> None:
        self.names = sorted(names)
        self.context = fmpq_mpoly_ctx.get(("x", len(self.names)), "degrevlex")
        self.one = self.context.constant(1)
        self.divisors: list[Expr] = []

    def convert(self, expression: Expr) -> Quotient:
        if isinstance(expression, Number):
            return Quotient(self.one * fmpq(*expression.value.as_integer_ratio()), self.one)
        if isinstance(expression, Variable):
            return Quotient(self.context.gen(self.names.index(expression.name)), self.one)
        match expression.operator, expression.args:
            case Operator.ADD, terms:
                return reduce(_add_quotients, map(self.convert, terms))
            case Operator.MUL, factors:
                return reduce(_multiply_quotients, map(self.convert, factors))
            case Operator.NEG, (operand,):
                numerator, denominator = self.convert(operand)
                return Quotient(-numerator, denominator)
            case Operator.DIV, (dividend, divisor):
                return _multiply_quotients(self.convert(dividend), self._convert_reciprocal(divisor))
            case Operator.POW, (base, exponent):
                return self._convert_power(base, self.convert_polynomial(exponent))
        raise KernelError(f"{expression.operator} is not an arithmetic operator")

    def _convert_reciprocal(self, divisor: Expr) -> Quotient:
        numerator, denominator = self.convert(divisor)
        if numerator.is_zero():
            raise KernelError("division by zero")
        if divisor.free_variables:
            self.divisors.append(divisor)
        return _make_quotient(denominator, numerator)

    def _convert_power(self, base: Expr, exponent: Poly) -> Quotient:
        value = exponent.leading_coefficient()
        if not exponent.is_constant() or value.q != 1:
            raise KernelError("an exponent is not an integer constant")
        quotient = self._convert_reciprocal(base) if value < 0 else self.convert(base)
        power = abs(int(value.p))
        degree = max(1, *[part.total_degree() for part in quotient])
        bit_count = max(coefficient.height_bits() for part in quotient for coefficient in part.coeffs())
        if power * degree > MAX_DEGREE or power * bit_count > MAX_BITS:
            raise KernelError("a power is too large to expand")
        return Quotient(*[expand_power(part, power) for part in quotient])

    def convert_polynomial(self, expression: Expr) -> Poly:
        """Return `expression` as a polynomial. It may divide only by constants, so it is always defined."""
        divisor_count = len(self.divisors)
        quotient = self.convert(expression)
        if len(self.divisors) > divisor_count:
            raise KernelError("a polynomial is needed, but the expression divides by a variable")
        return quotient.numerator

    def convert_slack(self, relation: Expr) -> Quotient:
        """Return the larger side of `relation` minus the smaller; for an equation, left minus right."""
        comparator = get_comparator(relation)
        if comparator == "!=":
            raise KernelError("an inequality or an equation is needed")
        left, right = relation.args
        return self.convert(right - left if comparator in ("<", "<=") else left - right)

    def convert_hypothesis(self, hypothesis: Expr) -> Poly:
        """Return a polynomial with the sign of the slack of `hypothesis`, wherever that holds."""
        numerator, denominator = self.convert_slack(hypothesis)
        return (
            numerator if get_comparator(hypothesis) == "=" else multiply_polynomials(numerator, denominator)
        )


def _make_quotient(numerator: Poly, denominator: Poly) -> Quotient:
    """Return the quotient in lowest terms, with a monic denominator. Cancellation adds no zero to it."""
    if denominator.is_one():
        return Quotient(numerator, denominator)
    common_factor = numerator.gcd(denominator)
    common_factor *= denominator.leading_coefficient() / common_factor.leading_coefficient()
    return Quotient(numerator / common_factor, denominator / common_factor)


def _add_quotients(left: Quotient, right: Quotient) -> Quotient:
    (a, b), (c, d) = left, right  # a/b + c/d
    return _make_quotient(multiply_polynomials(a, d) + multiply_polynomials(b, c), multiply_polynomials(b, d))


def _multiply_quotients(left: Quotient, right: Quotient) -> Quotient:
    return _make_quotient(*map(multiply_polynomials, left, right, strict=True))


@rule("sum_of_squares", RelationGoal, "formulas", "formulas", "numberss", "formulas", "numbers", "formulas")
def check_sum_of_squares(
    goal: RelationGoal,
    collector: ObligationCollector,
    multipliers: tuple[Expr, ...],
    weights: tuple[Expr, ...],
    products: tuple[tuple[int, ...], ...],
    bases: tuple[Expr, ...],
    equation_indices: tuple[int, ...],
    cofactors: tuple[Expr, ...],
) -> list[Goal]:
    """Check that the claim's slack, times the product of `multipliers`, is identically

        the sum of weight * (the product of the hypotheses at the indices in product) * base^2
        + the sum of cofactor * (the equation at its index).

    The subgoals are that each divisor in the claim is nonzero, so the claim is defined, and that each
    multiplier is positive. Where the hypotheses hold, each equation is 0 and each other hypothesis is
    nonnegative. Weights are positive numbers, so the sum is nonnegative, and so is the slack. It is
    positive if some term has only strict hypotheses and a nonzero constant base, and 0 if there is no term.
    The goal's cell is not used, which only strengthens what is shown.
    """
    if not len(weights) == len(products) == len(bases) or len(equation_indices) != len(cofactors):
        raise KernelError("each square needs a weight and a product, and each equation a cofactor")
    converter = PolynomialConverter(goal.names)
    numerator, denominator = converter.convert_slack(goal.claim)
    conditions = [make_relation(divisor, "!=", 0) for divisor in converter.divisors]
    conditions += [make_relation(multiplier, ">", 0) for multiplier in multipliers]

    hypotheses = {
        index: converter.convert_hypothesis(get_hypothesis(goal, index))
        for index in {*equation_indices, *[index for product in products for index in product]}
    }
    comparators = {index: get_comparator(goal.given[index]) for index in hypotheses}
    total, is_positive = converter.one * 0, False
    for weight, product, base in zip(weights, products, bases, strict=True):
        if not isinstance(weight, Number) or weight.value <= 0:
            raise KernelError("the weight of a square must be a positive number")
        base_polynomial = converter.convert_polynomial(base)
        factors = [base_polynomial, base_polynomial, *[hypotheses[index] for index in product]]
        total += reduce(multiply_polynomials, factors, converter.convert_polynomial(weight))
        if base_polynomial.is_constant() and not base_polynomial.is_zero():
            is_positive = is_positive or all(comparators[index] in STRICT_COMPARATORS for index in product)
    for index, cofactor in zip(equation_indices, cofactors, strict=True):
        if comparators[index] != "=":
            raise KernelError(f"hypothesis {index} has a cofactor, but is not an equation")
        total += multiply_polynomials(converter.convert_polynomial(cofactor), hypotheses[index])

    scaled_numerator = reduce(multiply_polynomials, map(converter.convert_polynomial, multipliers), numerator)
    if scaled_numerator != multiply_polynomials(total, denominator):
        raise KernelError("the sum of squares is not equal to the slack of the claim")
    comparator = get_comparator(goal.claim)
    if comparator == "=" and weights:
        raise KernelError("an equation must follow from equations alone")
    if comparator in STRICT_COMPARATORS and not is_positive:
        raise KernelError("the claim is strict, but no term is certainly positive")
    return [goal.with_claim(condition) for condition in dict.fromkeys(conditions)]
