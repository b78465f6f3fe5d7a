"""Candidate formulas for the solutions of an equation, and for the critical values of a variable."""

import itertools
import math
from fractions import Fraction
from functools import lru_cache, reduce

from mplproof.core.expressions import PI, Expr, Number, Variable, make_call
from mplproof.core.operators import RANGE_OPERATORS, Category, Operator
from mplproof.core.statements import LogBase
from mplproof.kernel.operator_properties import DOMAINS, ONE, ZERO
from mplproof.numeric.folding import fold_difference, fold_negation, fold_product, fold_quotient, fold_sum

type Polynomial = list[Expr]  # coefficients, the constant first

_TWO = Number(2)
_PERIODIC_FUNCTIONS = (Operator.SIN, Operator.COS, Operator.TAN)
_INVERSES = {
    **{Operator.EXP: Operator.LN, Operator.SIN: Operator.ASIN, Operator.COS: Operator.ACOS},
    **{Operator.TAN: Operator.ATAN, Operator.SINH: Operator.ASINH, Operator.COSH: Operator.ACOSH},
    Operator.TANH: Operator.ATANH,
}
_INVERSES |= {inverse: function for function, inverse in _INVERSES.items()} | {Operator.LOG: Operator.EXP}


def _add_polynomials(first: Polynomial, second: Polynomial) -> Polynomial:
    longer, shorter = (first, second) if len(first) >= len(second) else (second, first)
    return [*map(fold_sum, longer, shorter, strict=False), *longer[len(shorter) :]]


def _multiply_polynomials(first: Polynomial, second: Polynomial) -> Polynomial:
    product: list[Expr] = [ZERO] * (len(first) + len(second) - 1)
    for (i, left), (j, right) in itertools.product(enumerate(first), enumerate(second)):
        product[i + j] = fold_sum(product[i + j], fold_product(left, right))
    return product


@lru_cache(maxsize=4096)
def extract_quadratic(node: Expr, name: str) -> Polynomial | None:
    """Return the coefficients of `node` in the variable `name`, if it is written with degree at most 2."""
    is_foldable_constant = not node.free_variables and node.operator in (Operator.NEG, Operator.DIV)
    if name not in node.free_variables and not is_foldable_constant:
        return [node]
    if isinstance(node, Variable):
        return [ZERO, ONE]
    if node.operator.category is not Category.ARITHMETIC:
        return None
    operands = [operand for arg in node.args if (operand := extract_quadratic(arg, name))]
    if len(operands) < len(node.args):
        return None
    match node.operator:
        case Operator.NEG:
            return list(map(fold_negation, operands[0]))
        case Operator.DIV if len(operands[1]) == 1:
            return [fold_quotient(coefficient, operands[1][0]) for coefficient in operands[0]]
        case Operator.ADD:
            return reduce(_add_polynomials, operands)
        case Operator.POW if node.args[1] == _TWO:
            operands = [operands[0]] * 2
        case Operator.DIV | Operator.POW:
            return None
    degree = sum(len(operand) - 1 for operand in operands)
    return reduce(_multiply_polynomials, operands) if degree <= 2 else None


def solve_equation(left: Expr, right: Expr, name: str, base: LogBase) -> list[Expr]:
    """Return candidates for the solutions of `left = right` in `name`. Some solutions may be missing."""
    if name in right.free_variables:
        left, right = (left - right, ZERO) if name in left.free_variables else (right, left)
    if isinstance(left, Variable):
        return [right] if left.name == name else []
    dependent_args = [arg for arg in left.args if name in arg.free_variables]
    if len(dependent_args) == 1 and left.operator not in (*RANGE_OPERATORS, Operator.DIFF):
        preimages = _find_preimages(left, dependent_args[0], right, base)
        return [*solve_equation(dependent_args[0], preimage, name, base) for preimage in preimages]
    if left.operator in (Operator.MIN, Operator.MAX) or (left.operator is Operator.MUL and right == ZERO):
        return [*solve_equation(arg, right, name, base) for arg in dependent_args]
    if left.operator is Operator.DIV and dependent_args:
        return solve_equation(left.args[0], fold_product(right, left.args[1]), name, base)
    match extract_quadratic(fold_difference(left, right), name):
        case [c, b] | [c, b, Number(0)]:
            return [fold_quotient(fold_negation(c), b)]
        case [c, b, a]:
            discriminant = fold_sum(fold_product(b, b), fold_product(Number(-4), fold_product(a, c)))
            root = make_call(Operator.SQRT, discriminant)
            numerators = [fold_sum(fold_negation(b), signed_root) for signed_root in (root, -root)]
            return [fold_quotient(numerator, fold_product(_TWO, a)) for numerator in numerators]
    return []


def _find_preimages(node: Expr, argument: Expr, value: Expr, base: LogBase) -> list[Expr]:
    """Return values of `argument`, one of the arguments of `node`, at which `node` may equal `value`."""
    is_first = node.args[0] is argument
    others = [arg for arg in node.args if arg is not argument]
    match node.operator:
        case Operator.ADD:
            return [reduce(fold_difference, others, value)]
        case Operator.MUL:
            return [reduce(fold_quotient, others, value)]
        case Operator.DIV:
            return [fold_product(value, others[0]) if is_first else fold_quotient(others[0], value)]
        case Operator.POW if is_first:
            return _find_power_bases(others[0], value)
        case Operator.POW:
            return [make_call(Operator.LN, value) / make_call(Operator.LN, others[0])]
        case Operator.LOG2 | Operator.LOG if node.operator is Operator.LOG2 or base == "2":
            return [_TWO**value]
        case Operator.BINARY_ENTROPY:
            return [ZERO, ONE, ONE / 2]
        case Operator.KL:
            return others
        case Operator.NEG:
            return [fold_negation(value)]
        case Operator.ABS:
            return [value, fold_negation(value)]
        case Operator.SQRT:
            return [fold_product(value, value)]
        case Operator.FLOOR | Operator.CEIL | Operator.MIN | Operator.MAX:
            return [value]
    return _invert_function(node.operator, value) if node.operator in _INVERSES else []


def _find_power_bases(exponent: Expr, value: Expr) -> list[Expr]:
    if value == ZERO:
        return [ZERO]
    if exponent == _TWO:
        return [make_call(Operator.SQRT, value), -make_call(Operator.SQRT, value)]
    reciprocal = fold_quotient(ONE, exponent)
    return [value**reciprocal, -(value**reciprocal), -((-value) ** reciprocal)]


def _invert_function(function: Operator, value: Expr) -> list[Expr]:
    if value == ZERO and function in _PERIODIC_FUNCTIONS:
        return [PI / 2, -PI / 2, 3 * PI / 2] if function is Operator.COS else [ZERO, PI, -PI]
    roots = [make_call(_INVERSES[function], value)]
    if function is Operator.SIN:
        roots.append(PI - roots[0])
    elif function in (Operator.COS, Operator.COSH):
        roots.append(-roots[0])
    return roots + [root + 2 * PI for root in roots if function in _PERIODIC_FUNCTIONS]


def list_critical_equations(node: Expr) -> list[tuple[Expr, Expr]]:
    """Return equations that hold at the domain boundaries, poles, kinks, zeros and extrema of `node`."""
    operator, args = node.operator, node.args
    if operator in DOMAINS:
        boundaries = [(arg, Number(end)) for arg in args for end in DOMAINS[operator][:2] if end is not None]
        interior_points = {Operator.KL: args[-1], Operator.BINARY_ENTROPY: ONE / 2}
        return [*boundaries, (args[0], interior_points.get(operator, ONE))]
    match operator:
        case Operator.DIV | Operator.MUL:
            return [(arg, ZERO) for arg in reversed(args)]
        case Operator.MIN | Operator.MAX | Operator.BINOMIAL | Operator.RELATION:
            return list(itertools.pairwise(args))
        case Operator.SUM | Operator.PRODUCT:
            return [(args[2], args[3])]
        case Operator.SIN | Operator.COS | Operator.TAN:
            return [(args[0], angle) for angle in (PI / 2, PI, 3 * PI / 2, -(PI / 2))]
        case Operator.GAMMA | Operator.FACTORIAL | Operator.FLOOR | Operator.CEIL:
            return [(args[0], ZERO), (args[0], Number(-1))]
        case Operator.POW | Operator.ABS | Operator.EXP:
            return [(args[0], ZERO)]
    return []


def find_simplest_fraction(low: Fraction, high: Fraction) -> Fraction:
    """Return the fraction of least denominator from `low` to `high`, inclusive."""
    if low <= 0 <= high:
        return Fraction(0)
    if high < 0:
        return -find_simplest_fraction(-high, -low)
    ceiling = math.ceil(low)
    if ceiling <= high:
        return Fraction(ceiling)
    floor = ceiling - 1
    return floor + 1 / find_simplest_fraction(1 / (high - floor), 1 / (low - floor))
