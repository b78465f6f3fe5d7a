"""Shapes whose dimensions may be unknown, and their unification."""

from mplproof.core.expressions import Expr, Variable
from mplproof.core.source import Location
from mplproof.core.traversal import substitute
from mplproof.core.typecheck import ONE, Shape, add_dimensions, get_shape
from mplproof.core.types import Type
from mplproof.elaboration.base import UNKNOWN_DIMENSION
from mplproof.elaboration.ranks import MATRIX, ROW, VECTOR, Rank, get_value_type
from mplproof.syntax.errors import ReadError
from mplproof.syntax.printers.plain import format_plain

SCALAR_SHAPE: Shape = (ONE, ONE)


class ShapeError(ReadError):
    """The operands of `expression` have `shapes` that do not fit.

    `is_conclusive` is False if a convention, such as applying a function to each entry, could explain it.
    """

    def __init__(
        self, message: str, expression: Expr, shapes: tuple[Shape, ...], is_conclusive: bool
    ) -> None:
        super().__init__(message, find_location(expression))
        self.expression, self.shapes, self.is_conclusive = expression, shapes, is_conclusive

    def __reduce__(self) -> tuple[object, ...]:
        return ReadError, (self.message, self.location)


def find_location(expression: Expr) -> Location | None:
    return expression.location or next(filter(None, map(find_location, expression.args)), None)


def _is_unknown(dimension: Expr) -> bool:
    return isinstance(dimension, Variable) and dimension.name[0] == "?"


class Dimensions:
    """A union-find structure over unknown dimensions, which are variables named `?0`, `?1`, ..."""

    def __init__(self) -> None:
        self.values: dict[str, Expr] = {}
        self.stems: dict[str, str] = {}  # for each unknown, the name that it gets if it stays unknown

    def make_unknown(self, stem: str = "") -> Variable:
        unknown = Variable(f"?{len(self.stems)}")
        self.stems[unknown.name] = stem
        return unknown

    def make_shape(self, rank: Rank | None, owner: str) -> Shape:
        """Return a shape of `rank` with unknown dimensions, for the values of the name `owner`."""
        stem = owner.partition("/")[0].rstrip("_")
        if rank is MATRIX:
            return self.make_unknown(f"rows_{stem}"), self.make_unknown(f"cols_{stem}")
        size = self.make_unknown(f"dim_{stem}") if rank in (VECTOR, ROW) else ONE
        return (ONE, size) if rank is ROW else (size, ONE)

    def instantiate(self, declared: Type, owner: str) -> Shape:
        """Return the shape of the values of the type `declared`, with a new unknown for each that it has."""
        shape = get_shape(get_value_type(declared)) or SCALAR_SHAPE
        stems = ("dim", "dim") if ONE in shape else ("rows", "cols")
        rows, columns = (
            self.make_unknown(f"{stem}_{owner.rstrip('_')}") if size == UNKNOWN_DIMENSION else size
            for size, stem in zip(shape, stems, strict=True)
        )
        return rows, columns

    def resolve(self, dimension: Expr) -> Expr:
        while not dimension.free_variables.isdisjoint(self.values):
            dimension = substitute(dimension, self.values)
        return add_dimensions([dimension]) if dimension.args else dimension

    def unify(self, first: Expr, second: Expr) -> bool:
        """Make two dimensions equal, or return False. An unknown dimension is never made 1."""
        first, second = self.resolve(first), self.resolve(second)
        if first == second:
            return True
        if (
            isinstance(first, Variable)
            and isinstance(second, Variable)
            and _is_unknown(first)
            and _is_unknown(second)
        ):
            first, second = sorted(
                (first, second), key=lambda each: (bool(self.stems[each.name]), -int(each.name[1:]))
            )
        elif not _is_unknown(first):
            first, second = second, first
        if (
            not isinstance(first, Variable)
            or not _is_unknown(first)
            or second == ONE
            or first.name in second.free_variables
        ):
            return False
        self.values[first.name] = second
        return True

    def unify_shapes(self, first: Shape, second: Shape) -> bool:
        return first is second or (self.unify(first[0], second[0]) and self.unify(first[1], second[1]))

    def describe(self, shape: Shape) -> str:
        """Return `shape` in words, such as "a vector of size d"."""
        sizes = [self.resolve(size) for size in shape]
        rows, columns = (
            "" if any(name[0] == "?" for name in size.free_variables) else format_plain(size)
            for size in sizes
        )
        if ONE not in sizes:
            return f"a matrix of size {rows or '?'} × {columns or '?'}" if rows or columns else "a matrix"
        if sizes == [ONE, ONE]:
            return "a number"
        noun, size = ("a vector", rows) if sizes[1] == ONE else ("a row vector", columns)
        return f"{noun} of size {size}" if size else noun

    def make_error(
        self, template: str, expression: Expr, *shapes: Shape, is_conclusive: bool = True
    ) -> ShapeError:
        """Return the error whose message is `template` with `shapes` in words."""
        resolved = tuple([(self.resolve(rows), self.resolve(columns)) for rows, columns in shapes])
        message = "shape mismatch: " + template.format(*map(self.describe, shapes))
        return ShapeError(message, expression, resolved, is_conclusive)
