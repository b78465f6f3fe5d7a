"""The atoms of a goal: their ranks, the options of its normal form, and factorization."""

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import IntEnum
from fractions import Fraction
from functools import lru_cache
from itertools import combinations

from flint import fmpq, fmpq_mpoly_ctx

from mplproof.core.expressions import Binder, Expr, Variable
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.statements import SCALAR_OPERATORS
from mplproof.core.traversal import walk
from mplproof.core.types import SequenceType
from mplproof.kernel.typed.context import Context
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.normal_form.normalizer import ALIGN_RANGES, EXPAND_ENTRIES, Normalizer
from mplproof.kernel.typed.polynomials import ONE, Polynomial, Term, expand, make_product

MAX_FACTORED_TERMS = 200
ARITHMETIC_OPERATORS = (Operator.ADD, Operator.NEG, Operator.MUL, Operator.DIV, Operator.POW)
_CONTRACTIONS = (Operator.INNER, Operator.MATMUL, Operator.NORM, Operator.TRACE)


class Rank(IntEnum):
    """Atoms of a lower rank serve as coefficients of those of a higher one."""

    PARAMETER = 0  # a function of scalar variables
    ENTRY = 1  # a function of those and of entries
    OPAQUE = 2  # anything with a sum, an expectation, an array or an unknown function


@lru_cache(1 << 14)
def get_rank(atom: Expr) -> Rank:
    if atom.operator is Operator.ENTRY:
        return Rank.ENTRY
    if atom.operator not in SCALAR_OPERATORS or atom.operator in RANGE_OPERATORS:
        return Rank.OPAQUE
    return max(map(get_rank, atom.args), default=Rank.PARAMETER)


def get_polynomial_rank(polynomial: Polynomial) -> Rank:
    return max(
        (get_rank(atom) for term in polynomial.terms for atom, _ in term.monomial), default=Rank.PARAMETER
    )


def group_by_rank(polynomial: Polynomial, min_rank: int) -> dict[Term, Polynomial]:
    """Return the coefficient of each word and monomial in the atoms of at least `min_rank`."""
    groups: dict[Term, list[tuple[Term, Fraction]]] = {}
    for term, coefficient in polynomial.terms.items():
        high = tuple([power for power in term.monomial if get_rank(power[0]) >= min_rank])
        low = tuple([power for power in term.monomial if get_rank(power[0]) < min_rank])
        groups.setdefault(Term(high, term.word), []).append((Term(low), coefficient))
    return {term: Polynomial(items) for term, items in groups.items()}


def iterate_closed_subterms(expression: Expr, bound_names: frozenset[str] = frozenset()) -> Iterator[Expr]:
    """Yield the subterms of `expression` in which no variable is bound from outside, parents first."""
    if bound_names.isdisjoint(expression.free_variables):
        yield expression
    if isinstance(expression, Binder):
        yield from iterate_closed_subterms(expression.body, bound_names | {expression.variable.name})
    for operand in expression.operands if isinstance(expression, Binder) else expression.args:
        yield from iterate_closed_subterms(operand, bound_names)


def find_subterms(expressions: Iterable[Expr], *operators: Operator) -> list[Expr]:
    """Return the distinct closed subterms of `expressions` that apply one of `operators`."""
    subterms = (node for expression in expressions for node in iterate_closed_subterms(expression))
    return list(dict.fromkeys(node for node in subterms if node.operator in operators))


def _is_array_entry(context: Context, node: Expr) -> bool:
    if node.operator is not Operator.ENTRY:
        return False
    head = node.args[0]
    return not (isinstance(head, Variable) and isinstance(context.environment.get(head.name), SequenceType))


def list_normal_form_options(goal: TypedGoal) -> list[tuple[str, ...]]:
    """Return the options of the normal form that can matter for `goal`, the likeliest first."""
    nodes = [node for proposition in (goal.claim, *goal.given) for node in walk(proposition)]
    operators, claim_operators = (
        {node.operator for node in nodes},
        {node.operator for node in walk(goal.claim)},
    )
    options: list[tuple[str, ...]] = [()]
    ranges = {
        (node.operator, node.operands)
        for node in nodes
        if isinstance(node, Binder) and node.operator in RANGE_OPERATORS
    }
    if not claim_operators.isdisjoint(RANGE_OPERATORS) and (
        len(ranges) > 1 or Operator.ENTRY in claim_operators
    ):
        limits = [expand(limit) for _, (_, limit) in ranges]
        has_offset_limits = any((first - second).get_constant() for first, second in combinations(limits, 2))
        options.insert(0 if has_offset_limits else 1, (ALIGN_RANGES,))
    has_entries = any(_is_array_entry(goal.context, node) for node in nodes)
    if Operator.P_NORM in claim_operators or (has_entries and not operators.isdisjoint(_CONTRACTIONS)):
        options.append((EXPAND_ENTRIES,))
    return options


def _factor_polynomial(polynomial: Polynomial) -> tuple[Fraction, list[tuple[Polynomial, int]]]:
    """Return a rational and monic irreducible powers, whose product is `polynomial` in its atoms."""
    coefficient, common, primitive = polynomial.split_content()
    powers = [(Polynomial.from_atom(atom), exponent) for atom, exponent in common]
    if len(primitive.terms) > MAX_FACTORED_TERMS:
        return coefficient, [*powers, (primitive, 1)]
    if primitive == ONE:
        return coefficient, powers
    atoms = primitive.list_atoms()
    coefficients = {
        tuple([dict(term.monomial).get(atom, 0) for atom in atoms]): fmpq(value.numerator, value.denominator)
        for term, value in primitive.terms.items()
    }
    content, factors = fmpq_mpoly_ctx.get(("x", len(atoms))).from_dict(coefficients).factor()
    coefficient *= Fraction(int(content.p), int(content.q))
    for factor, exponent in factors:
        items = [
            (
                Term(
                    tuple([(atom, int(power)) for atom, power in zip(atoms, degrees, strict=True) if power])
                ),
                Fraction(int(value.p), int(value.q)),
            )
            for degrees, value in factor.to_dict().items()
        ]
        leading_coefficient, _, monic = Polynomial(items).split_content()
        coefficient *= leading_coefficient ** int(exponent)
        powers.append((monic, int(exponent)))
    return coefficient, powers


def factorize(
    normalizer: Normalizer, polynomial: Polynomial
) -> tuple[Fraction, list[tuple[Polynomial, int]]]:
    """Return a rational and powers of monic polynomials, whose product is the scalar `polynomial`."""
    numerator, divisors = normalizer.clear_denominators(polynomial)
    if not numerator:
        return Fraction(0), []
    coefficient, powers = _factor_polynomial(numerator)
    exponents = Counter(dict(powers))
    for divisor, count in divisors:
        divisor_coefficient, divisor_powers = _factor_polynomial(normalizer.normalize(divisor))
        coefficient /= divisor_coefficient**count
        exponents.subtract({factor: exponent * count for factor, exponent in divisor_powers})
    return coefficient, [(factor, exponent) for factor, exponent in exponents.items() if exponent]


def cancel_common_factors(normalizer: Normalizer, polynomial: Polynomial) -> Polynomial:
    """Return the scalar `polynomial` in lowest terms."""
    if not any(atom.operator is Operator.ADD for term in polynomial.terms for atom, _ in term.monomial):
        return polynomial
    coefficient, powers = factorize(normalizer, polynomial)
    return normalizer.multiply(*[normalizer.raise_to_power(*power) for power in powers]).scale(coefficient)


def format_powers(powers: Iterable[tuple[Expr, int]]) -> Expr:
    """Return the product of `powers`, as a quotient if an exponent is negative."""
    numerator: list[Expr] = []
    denominator: list[Expr] = []
    for base, exponent in powers:
        (numerator if exponent > 0 else denominator).append(
            base if abs(exponent) == 1 else base ** abs(exponent)
        )
    return make_product(numerator) / make_product(denominator) if denominator else make_product(numerator)
