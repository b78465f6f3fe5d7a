"""What is known before a statement is read."""

from collections.abc import Mapping
from typing import NamedTuple

from mplproof.core.expressions import Expr
from mplproof.core.statements import LogBase
from mplproof.core.types import Type


class Definition(NamedTuple):
    """`g(a) := ...`, `r := ...` or `a_n := ...`. Its bodies are untyped, so it applies to any shape."""

    name: str  # `a_` for `a_n := ...`, where the subscript is the first parameter
    parameters: tuple[str, ...]
    bodies: tuple[Expr, ...]  # one for each reading
    node_count: int  # of the largest body


class Context(NamedTuple):
    base: LogBase | None = None  # None if it was never declared
    definitions: Mapping[str, Definition] = {}
    variables: Mapping[str, Type] = {}  # a statement takes those that it mentions
    given: tuple[Expr, ...] = ()  # a statement takes them all
    latex: bool = False  # the text is LaTeX even if it has no backslash: `xy` is a product
    products: bool = False  # `a(b + c)` is a product even if nothing shows that a is a number
    index_ranges: Mapping[str, tuple[Expr, Expr]] = {}  # the first and last index of sequences that have them

    def define(self, definition: Definition) -> Context:
        return self._replace(definitions={**self.definitions, definition.name: definition})


EMPTY_CONTEXT = Context()
