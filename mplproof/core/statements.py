"""The statement: what the engine proves or refutes."""

from typing import Literal, NamedTuple

from mplproof.core.expressions import Expr, Relation
from mplproof.core.operators import RANGE_OPERATORS, SCALAR_COMPARATORS, Category, Operator
from mplproof.core.traversal import walk
from mplproof.core.types import ScalarType, Type

type LogBase = Literal["2", "e"]

SCALAR_OPERATORS = frozenset(
    {operator for operator in Operator if operator.category in (Category.ARITHMETIC, Category.FUNCTION)}
    | {Operator.NUMBER, Operator.VARIABLE, Operator.PI, Operator.E, Operator.POLYGAMMA, Operator.DIFF}
    | {Operator.RELATION, *RANGE_OPERATORS}
)


class Statement(NamedTuple):
    """For all values of `variables` that satisfy `given`, `claim` is defined and true.

    A proposition with a random variable outside every expectation holds at every outcome.
    """

    variables: tuple[tuple[str, Type], ...]  # every free variable, dimensions included
    given: tuple[Expr, ...]  # propositions; `n in N` is an integer with `n >= 0` here, and `d >= 1` is here
    claim: Expr  # a `Relation`
    base: LogBase = "e"  # of `log`, `H`, `KL` and entropies


def is_scalar_expression(expression: Expr) -> bool:
    """Return whether `expression` has only scalar operators and comparators."""
    return all(
        node.operator in SCALAR_OPERATORS
        and not (isinstance(node, Relation) and any(c not in SCALAR_COMPARATORS for c in node.comparators))
        for node in walk(expression)
    )


def is_scalar(statement: Statement) -> bool:
    """Return whether `statement` is in the scalar fragment, to which typed goals and models reduce."""
    has_scalar_variables = all(isinstance(declared, ScalarType) for _, declared in statement.variables)
    return has_scalar_variables and all(map(is_scalar_expression, (*statement.given, statement.claim)))
