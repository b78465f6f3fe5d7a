"""Normal forms of powers, roots, absolute values, exponentials and logarithms."""

from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING

from flint import fmpz

from mplproof.core.expressions import Expr, Number, make_call
from mplproof.core.operators import Operator
from mplproof.kernel.typed.polynomials import (
    CONSTANT_TERM,
    ONE,
    ZERO,
    Monomial,
    Polynomial,
    Term,
    add_polynomials,
    get_sort_key,
)
from mplproof.kernel.typed.signs import Sign

if TYPE_CHECKING:
    from mplproof.kernel.typed.normal_form.normalizer import Normalizer

MAX_EXPONENT = 13
MAX_FACTORED_INTEGER = 10**12
ROOT_OPERATORS = (Operator.SQRT, Operator.ABS, Operator.NORM)


def normalize_function(normalizer: Normalizer, node: Expr) -> Polynomial | None:
    """Return the normal form of a scalar function, or None if it is an atom."""
    match node.operator, node.args:
        case Operator.E, _:
            return make_exponential(normalizer, ONE)
        case Operator.EXP, (exponent,):
            return make_exponential(normalizer, normalizer.normalize(exponent))
        case Operator.LN, (operand,):
            return _normalize_logarithm(normalizer, operand)
        case Operator.POW, (base, exponent):
            return _normalize_power(normalizer, base, normalizer.normalize(exponent))
        case Operator.ABS, (operand,):
            if normalizer.context.has_sign(operand, Sign.NONNEGATIVE):
                return normalizer.normalize(operand)
            return make_absolute_value(normalizer, normalizer.normalize(operand))
        case Operator.SQRT, (operand,):
            return _make_square_root(normalizer, normalizer.normalize(operand))
        case Operator.MIN | Operator.MAX, operands:
            simplified = sorted(set(map(normalizer.simplify, operands)), key=get_sort_key)
            for operand in list(simplified):
                pairs = [
                    (operand, other) if node.operator is Operator.MAX else (other, operand)
                    for other in simplified
                    if other != operand
                ]
                if any(
                    normalizer.context.has_sign(larger - smaller, Sign.NONNEGATIVE)
                    for smaller, larger in pairs
                ):
                    simplified.remove(operand)
            is_single = len(simplified) == 1
            return (
                normalizer.normalize(simplified[0])
                if is_single
                else Polynomial.from_atom(node.with_args(*simplified))
            )
    return None


def reduce_monomial(normalizer: Normalizer, term: Term) -> Polynomial:
    """Return `term` with sums and squared roots expanded, and with at most one exponential."""
    exponentials = [power for power in term.monomial if power[0].operator is Operator.EXP]
    if len(exponentials) > 1 or any(exponent != 1 for _, exponent in exponentials):
        total = add_polynomials(
            normalizer.normalize(atom.args[0]).scale(count) for atom, count in exponentials
        )
        return normalizer.multiply(_omit(term, exponentials), make_exponential(normalizer, total))
    for atom, exponent in term.monomial:
        if atom.operator is Operator.ADD and exponent > 0:
            value = normalizer.raise_to_power(normalizer.normalize(atom), exponent)
        elif atom.operator is Operator.INDICATOR and exponent > 1:
            value = Polynomial.from_atom(atom)
        elif atom.operator in ROOT_OPERATORS and abs(exponent) > 1:
            direction, operand = (1 if exponent > 0 else -1), atom.args[0]
            square = (
                operand if atom.operator is Operator.SQRT else make_call(Operator.INNER, operand, operand)
            )
            value = normalizer.raise_to_power(normalizer.normalize(square), direction * (abs(exponent) // 2))
            value = value * Polynomial.from_atom(atom, direction) if exponent % 2 else value
        else:
            continue
        return normalizer.multiply(_omit(term, [(atom, exponent)]), value)
    return Polynomial.from_term(*term)


def _omit(term: Term, powers: list[tuple[Expr, int]]) -> Polynomial:
    return Polynomial.from_term(tuple([power for power in term.monomial if power not in powers]), term.word)


def split_exponentials(normalizer: Normalizer, monomial: Monomial) -> Iterator[Expr]:
    """Yield factors whose product is `monomial`, with an exponential for each term of its exponent."""
    for atom, exponent in monomial:
        if atom.operator is Operator.EXP and exponent == 1:
            for item in normalizer.normalize(atom.args[0]).list_terms():
                yield atom.with_args(Polynomial([item]).to_expression())
        else:
            yield atom if exponent == 1 else atom**exponent


def make_exponential(normalizer: Normalizer, exponent: Polynomial) -> Polynomial:
    """Return exp(`exponent`), in which an integer multiple of ln(a) has become a power of a."""
    powers, remaining = [], []
    for term, coefficient in exponent.terms.items():
        match term.monomial:
            case ((atom, 1),) if atom.operator is Operator.LN and coefficient in range(
                -MAX_EXPONENT, MAX_EXPONENT
            ):
                powers.append(normalizer.raise_to_power(normalizer.normalize(atom.args[0]), int(coefficient)))
            case _:
                remaining.append((term, coefficient))
    if remaining:
        powers.append(Polynomial.from_atom(make_call(Operator.EXP, Polynomial(remaining).to_expression())))
    return normalizer.multiply(*powers)


def _normalize_power(normalizer: Normalizer, base: Expr, exponent: Polynomial) -> Polynomial | None:
    context, constant = normalizer.context, exponent.get_constant()
    if constant is not None and abs(constant) < MAX_EXPONENT and constant.denominator <= 2:
        if constant.denominator == 2:
            base = make_call(Operator.SQRT, base)
        factor = normalizer.normalize(base) if constant >= 0 else normalizer.normalize_reciprocal(base)
        return normalizer.raise_to_power(factor, abs(constant.numerator))
    offset = exponent.terms.get(CONSTANT_TERM, Fraction(0))
    if constant is None and offset and offset in range(-MAX_EXPONENT, MAX_EXPONENT):
        symbolic_power = base ** (exponent - Polynomial.from_constant(offset)).to_expression()
        if context.is_defined(symbolic_power * base ** int(offset)):
            return normalizer.normalize(symbolic_power * base ** int(offset))
    if context.has_sign(base, Sign.POSITIVE):
        return make_exponential(
            normalizer, normalizer.multiply(exponent, _normalize_logarithm(normalizer, base))
        )
    return None


def _normalize_logarithm(normalizer: Normalizer, operand: Expr) -> Polynomial:
    """Return ln(`operand`) as a sum over the factors of `operand` whose signs are evident."""
    factors = operand.args if operand.operator in (Operator.MUL, Operator.DIV) else ()
    if factors and sum(not normalizer.context.has_sign(factor, Sign.POSITIVE) for factor in factors) <= 1:
        logarithms = [_normalize_logarithm(normalizer, factor) for factor in factors]
        return (
            logarithms[0] - logarithms[1] if operand.operator is Operator.DIV else add_polynomials(logarithms)
        )
    value = normalizer.normalize(operand)
    if not value:
        return Polynomial.from_atom(make_call(Operator.LN, 0))
    coefficient, common, primitive = value.split_content()
    logarithms, remainder = (
        [_make_rational_logarithm(abs(coefficient))],
        primitive.scale(1 if coefficient > 0 else -1),
    )
    for atom, exponent in common:
        sign = normalizer.context.infer_sign(atom)
        direction = 1 if sign in Sign.NONNEGATIVE else -1 if sign in Sign.NONPOSITIVE else 0
        if not direction:
            remainder = remainder * Polynomial.from_atom(atom, exponent)
            continue
        remainder = remainder.scale(direction ** abs(exponent))
        logarithms.append(_make_atom_logarithm(normalizer, atom, direction).scale(exponent))
    if remainder != ONE:
        logarithms.append(
            Polynomial.from_atom(make_call(Operator.LN, normalizer.reduce(remainder).to_expression()))
        )
    return add_polynomials(logarithms)


def _make_atom_logarithm(normalizer: Normalizer, atom: Expr, direction: int) -> Polynomial:
    """Return ln(`direction` * `atom`), where that product is positive."""
    if atom.operator is Operator.EXP and direction > 0:
        return normalizer.normalize(atom.args[0])
    if atom.operator is Operator.SQRT and direction > 0:
        return _normalize_logarithm(normalizer, atom.args[0]).scale(Fraction(1, 2))
    return Polynomial.from_atom(
        make_call(Operator.LN, normalizer.normalize(atom).scale(direction).to_expression())
    )


def _make_rational_logarithm(value: Fraction) -> Polynomial:
    logarithms = []
    for integer, direction in ((value.numerator, 1), (value.denominator, -1)):
        powers = fmpz(integer).factor() if integer < MAX_FACTORED_INTEGER else [(integer, 1)]
        for prime, count in powers:
            logarithms.append(
                Polynomial.from_atom(make_call(Operator.LN, int(prime))).scale(direction * int(count))
            )
    return add_polynomials(logarithms)


def make_absolute_value(normalizer: Normalizer, value: Polynomial) -> Polynomial:
    """Return |`value`| as a product over its factors."""
    if not value:
        return ZERO
    coefficient, common, primitive = value.split_content()
    factors = [Polynomial.from_constant(abs(coefficient))]
    for factor, exponent in (*common, (primitive.to_expression(), 1)):
        sign, magnitude = normalizer.context.infer_sign(factor), normalizer.normalize(factor)
        if sign not in Sign.NONNEGATIVE:
            is_negative = sign in Sign.NONPOSITIVE
            magnitude = -magnitude if is_negative else Polynomial.from_atom(make_call(Operator.ABS, factor))
        factors.append(normalizer.raise_to_power(magnitude, exponent))
    return normalizer.multiply(*factors)


def _make_square_root(normalizer: Normalizer, radicand: Polynomial) -> Polynomial:
    """Return sqrt(`radicand`) as a product over its factors, as far as the rest stays nonnegative.

    A factor leaves the root if it is evidently positive, or if the rest is evidently nonnegative.
    """
    if not radicand:
        return ZERO
    context = normalizer.context
    coefficient, common, primitive = radicand.split_content()
    factors, remainder = (
        [_make_rational_root(abs(coefficient))],
        primitive.scale(1 if coefficient > 0 else -1),
    )
    is_separable = context.has_sign(remainder.to_expression(), Sign.NONNEGATIVE) and all(
        exponent % 2 == 0 or context.has_sign(atom, Sign.NONNEGATIVE) for atom, exponent in common
    )
    for atom, exponent in common:
        if not (is_separable or context.has_sign(atom, Sign.POSITIVE)):
            remainder = remainder * Polynomial.from_atom(atom, exponent)
        elif exponent % 2 == 0:
            magnitude = make_absolute_value(normalizer, normalizer.normalize(atom))
            factors.append(normalizer.raise_to_power(magnitude, exponent // 2))
        else:
            factors.append(normalizer.raise_to_power(_make_atom_root(normalizer, atom), exponent))
    if remainder != ONE:
        factors.append(
            Polynomial.from_atom(make_call(Operator.SQRT, normalizer.reduce(remainder).to_expression()))
        )
    return normalizer.multiply(*factors)


def _make_atom_root(normalizer: Normalizer, atom: Expr) -> Polynomial:
    match atom.operator, atom.args:
        case Operator.MATMUL, (row, column) if row == make_call(Operator.TRANSPOSE, column):
            return normalizer.normalize(make_call(Operator.NORM, column))
        case Operator.EXP, (exponent,):
            return make_exponential(normalizer, normalizer.normalize(exponent).scale(Fraction(1, 2)))
    return Polynomial.from_atom(make_call(Operator.SQRT, atom))


def _make_rational_root(value: Fraction) -> Polynomial:
    """Return sqrt(`value`) as a rational multiple of the roots of distinct primes."""
    integer = value.numerator * value.denominator
    root = Polynomial.from_constant(Fraction(1, value.denominator))
    for prime, count in fmpz(integer).factor() if integer < MAX_FACTORED_INTEGER else [(integer, 1)]:
        root = root.scale(int(prime) ** (int(count) // 2))
        if count % 2:
            root = root * Polynomial.from_atom(make_call(Operator.SQRT, Number(int(prime))))
    return root
