"""Which variables are random, and which expressions vary with the outcome."""

from functools import lru_cache

from mplproof.core.expressions import Expr, Variable
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.types import FunctionType, RandomType, SequenceType, Type


def is_random_type(value_type: Type) -> bool:
    match value_type:
        case SequenceType(element) | FunctionType(_, element):
            return is_random_type(element)
    return isinstance(value_type, RandomType)


def get_random_names(statement: Statement) -> frozenset[str]:
    return frozenset(name for name, declared in statement.variables if is_random_type(declared))


@lru_cache(8192)
def is_outcome_dependent(expression: Expr, random_names: frozenset[str]) -> bool:
    """Return False only if `expression` has the same value at every outcome."""
    if random_names.isdisjoint(expression.free_variables):
        return False
    match expression.operator:
        case Operator.ENTROPY | Operator.INFORMATION | Operator.TOTAL_VARIATION:
            return False
        case Operator.EXPECTATION | Operator.VARIANCE:
            return bool(expression.args[1].args)
        case Operator.COVARIANCE:
            return bool(expression.args[2].args)
    return isinstance(expression, Variable) or any(
        is_outcome_dependent(arg, random_names) for arg in expression.args
    )
