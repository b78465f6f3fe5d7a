"""Typed access to the parts of expressions whose class follows from their position in a statement."""

from mplproof.core.expressions import Expr, Relation, Variable


def get_comparators(proposition: Expr) -> tuple[str, ...]:
    """Return the comparators of `proposition`, which must be a `Relation`."""
    assert isinstance(proposition, Relation)
    return proposition.comparators


def get_variable_name(variable: Expr) -> str:
    """Return the name of `variable`, which must be a `Variable`."""
    assert isinstance(variable, Variable)
    return variable.name
