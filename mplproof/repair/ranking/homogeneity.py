"""Dimensional analysis. A published inequality is usually invariant under rescalings of its variables."""

from fractions import Fraction
from functools import lru_cache

from mplproof.core.expressions import Binder, Expr, Number, Variable
from mplproof.core.operators import Operator
from mplproof.repair.terms import ZERO

type Degree = dict[str, Fraction]  # the power of each variable's scale with which a value scales

# The operators whose operands, and result, have one degree.
_ADDITIVE = frozenset(
    {
        Operator.ADD,
        Operator.NEG,
        Operator.ABS,
        Operator.MIN,
        Operator.MAX,
        Operator.RELATION,
        Operator.TRANSPOSE,
    }
    | {
        Operator.NORM,
        Operator.SPECTRAL_NORM,
        Operator.TRACE,
        Operator.MAX_EIGENVALUE,
        Operator.MIN_EIGENVALUE,
    }
)
_MULTIPLICATIVE = (Operator.MUL, Operator.MATMUL, Operator.INNER, Operator.HADAMARD, Operator.COVARIANCE)
# The degree of the result, as a multiple of that of the first operand.
_DEGREE_FACTORS = {
    **dict.fromkeys((Operator.ENTRY, Operator.P_NORM, Operator.EXPECTATION, Operator.FORALL), Fraction(1)),
    **dict.fromkeys((Operator.SUM, Operator.SUM_OVER, Operator.MAX_OVER, Operator.MIN_OVER), Fraction(1)),
    **{Operator.SQRT: Fraction(1, 2), Operator.VARIANCE: Fraction(2), Operator.INVERSE: Fraction(-1)},
    **dict.fromkeys(
        (Operator.JOINT, Operator.INDICATOR, Operator.INFORMATION, Operator.ENTROPY), Fraction(0)
    ),
}


@lru_cache(maxsize=1024)
def count_scaling_symmetries(tree: Expr, names: frozenset[str]) -> int:
    """Return the number of independent rescalings of `names` that leave the statement `tree` unchanged."""
    constraints: list[Degree] = []
    for proposition in tree.args:
        _infer_degree(proposition, names, constraints)
    rank = 0
    while constraints:
        if pivot := constraints.pop():
            rank += 1
            name, coefficient = next(iter(pivot.items()))
            constraints = [_add_degrees(row, pivot, -row.get(name, 0) / coefficient) for row in constraints]
    return len(names & tree.free_variables) - rank


def _add_degrees(first: Degree, second: Degree, factor: Fraction | int = 1) -> Degree:
    total = {name: first.get(name, 0) + factor * second.get(name, Fraction(0)) for name in first | second}
    return {name: power for name, power in total.items() if power}


def _infer_degree(node: Expr, names: frozenset[str], constraints: list[Degree]) -> Degree:
    """Return the degree of `node`, and append to `constraints` each degree that must be zero."""
    if isinstance(node, Variable):
        return {node.name: Fraction(1)} if node.name in names else {}
    operator = node.operator
    args = [arg for arg in node.args if arg != ZERO and arg.operator is not Operator.ZEROS]
    inner_names = names - {node.variable.name} if isinstance(node, Binder) else names
    degrees = [_infer_degree(arg, inner_names, constraints) for arg in args]
    if not degrees:
        return {}
    if operator in _ADDITIVE:
        constraints += [_add_degrees(degree, degrees[0], -1) for degree in degrees[1:]]
        return {} if operator is Operator.RELATION else degrees[0]
    if operator in _MULTIPLICATIVE or operator is Operator.DIV:
        total = degrees[0]
        for degree in degrees[1:]:
            total = _add_degrees(total, degree, -1 if operator is Operator.DIV else 1)
        return total
    if operator in (Operator.POW, Operator.MATRIX_POWER) and isinstance(exponent := node.args[1], Number):
        return _add_degrees({}, degrees[0], exponent.value)
    if operator in _DEGREE_FACTORS:
        return _add_degrees({}, degrees[0], _DEGREE_FACTORS[operator])
    constraints += degrees
    return {}
