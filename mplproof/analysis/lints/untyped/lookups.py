"""Occurrences of a name with its indices and arguments, and the equations that define them."""

from collections.abc import Mapping
from typing import NamedTuple

from mplproof.core.expressions import Expr, Variable
from mplproof.core.operators import Operator

OPAQUE_PREFIX = "#"  # of a name that stands for a construct with no interpretation
UNREADABLE_PREFIX = "?"  # of a name that stands for text that may not be a term at all
# (body, target), with no bound variable. Unlike that of `Operator.DIFF`, the target may be an entry.
PARTIAL_DERIVATIVE = Operator.JACOBIAN


class Signature(NamedTuple):
    """What distinguishes `f`, `f_t`, `f(x)` and `f_t(x)`."""

    name: str
    index_count: int
    argument_count: int


class Lookup(NamedTuple):
    signature: Signature
    operands: tuple[Expr, ...]  # the indices, then the arguments


class Definition(NamedTuple):
    """`left = right`. Each of `parameters` is a name and an offset, as in `t + 1`, or None for a number."""

    left: Expr
    right: Expr
    parameters: tuple[tuple[str | None, float], ...]
    line: int


type Definitions = Mapping[Signature, Definition]


def split_lookup(expression: Expr) -> Lookup | None:
    """Return the parts of `expression` if it is a name, alone or with indices or arguments."""
    arguments = indices = expression.args[:0]
    if expression.operator is Operator.APPLY:
        expression, arguments = expression.args[0], expression.args[1:]
    if expression.operator is Operator.ENTRY:
        expression, indices = expression.args[0], expression.args[1:]
    if not isinstance(expression, Variable):
        return None
    return Lookup(Signature(expression.name, len(indices), len(arguments)), indices + arguments)


def is_symbol(name: str) -> bool:
    """Return whether `name` is one that the author wrote."""
    return not name.startswith((OPAQUE_PREFIX, UNREADABLE_PREFIX))


def is_readable(expression: Expr) -> bool:
    """Return whether `expression` has no unreadable text, and no undefined macro."""
    return not any(
        name.startswith(UNREADABLE_PREFIX) or "\\" in name[:1] for name in expression.free_variables
    )
