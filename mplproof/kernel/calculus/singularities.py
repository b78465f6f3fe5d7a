"""Candidates for the points at which an expression has a pole, a kink or the edge of its domain.

Nothing relies on the result: splitting an integral at any point is sound.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, pairwise

from mplproof.core.expressions import Apply, Expr, Number, Relation, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.kernel.algebra import functions
from mplproof.kernel.algebra.rational_functions import ONE, ZERO, Generator, RationalFunction, factorize
from mplproof.kernel.calculus.oracle import ParameterOracle
from mplproof.kernel.errors import KernelError

MAX_HALF_TURNS = 8  # the zeros of sin and cos are listed up to this multiple of pi


def find_critical_points(expression: Expr, name: str, oracle: ParameterOracle) -> list[RationalFunction]:
    """Return values of `name`, a parameter of `oracle`, at which `expression` may not be analytic."""
    points: list[RationalFunction] = []
    for critical in dict.fromkeys(each for node in walk(expression) for each in _list_critical_parts(node)):
        if name in critical.free_variables:
            with suppress(KernelError):
                points += find_zeros(oracle.normalize(critical), name, oracle)
    return list(dict.fromkeys(points))


def _list_critical_parts(node: Expr) -> list[Expr]:
    """Return expressions whose zeros are the singular points that `node` itself introduces."""
    match node:
        case Apply(Operator.POW, (_, Number(exponent))) if exponent.denominator == 1 and exponent >= 0:
            return []
        case Apply(Operator.DIV, (_, divisor)):
            return [divisor]
        case Apply(Operator.POW | Operator.LN | Operator.SQRT | Operator.ABS | Operator.GAMMA, (first, *_)):
            return [first]
        case Apply(Operator.ASIN | Operator.ACOS | Operator.ATANH | Operator.ACOSH, (argument,)):
            return [argument - 1, argument + 1]
        case Apply(Operator.TAN, (argument,)):
            return [make_call(Operator.COS, argument)]
        case Apply(Operator.MIN | Operator.MAX, operands):
            return [first - second for first, second in combinations(operands, 2)]
        case Relation(sides):
            return [first - second for first, second in pairwise(sides)]
    return []


def find_zeros(function: RationalFunction, name: str, oracle: ParameterOracle) -> Iterator[RationalFunction]:
    """Yield the zeros in `name` of each factor that is linear, quadratic or binomial in one generator."""
    for factor, exponent in factorize(function)[1]:
        indices = [index for index, atom in enumerate(factor.ring.atoms) if name in atom.free_variables]
        if exponent < 0 or len(indices) != 1:
            continue
        coefficients = {powers[0]: value for powers, value in factor.collect_terms(indices).items()}
        for value in _solve_polynomial(coefficients, oracle):
            with suppress(KernelError):
                yield from _invert_generator(factor.ring.generators[indices[0]], value, name, oracle)


def _solve_polynomial(
    coefficients: dict[int, RationalFunction], oracle: ParameterOracle
) -> list[RationalFunction]:
    degree = max(coefficients)
    constant, linear = (coefficients.get(power, ZERO) / coefficients[degree] for power in (0, 1))
    with suppress(KernelError):
        if degree == 1:
            return [-constant]
        if degree == 2:
            root = functions.power(linear * linear / 4 - constant, functions.HALF, oracle)
            return [-linear / 2 - root, -linear / 2 + root]
        if len(coefficients) == 2:
            sign = oracle.require_strict_sign(constant)
            root = functions.power(constant * sign, ONE / degree, oracle)
            return [root * -sign] if degree % 2 else [-root, root] if sign < 0 else []
    return []


def _invert_generator(
    generator: Generator, value: RationalFunction, name: str, oracle: ParameterOracle
) -> Iterator[RationalFunction]:
    """Yield values of `name` at which `generator` equals `value`."""
    atom, root_index = generator
    arguments: list[RationalFunction] = []
    match atom.kind:
        case "var":
            yield value**root_index
        case "root":
            arguments = [value**root_index]
        case "exp":
            arguments = [functions.ln(value, oracle) * root_index]
        case "ln":
            arguments = [functions.exp(value)]
        case "atan" if value.is_zero:
            arguments = [ZERO]
        case "sin" | "cos":
            angles = [
                functions.PI * count / 2 for count in range(-2 * MAX_HALF_TURNS, 2 * MAX_HALF_TURNS + 1)
            ]
            arguments = [angle for angle in angles if functions.cos_sin(angle)[atom.kind == "sin"] == value]
    for argument in arguments:
        yield from find_zeros(atom.arg - argument, name, oracle)
