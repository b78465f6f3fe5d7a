"""The shapes of the free names of some formulas, and their types once the dimensions are unified."""

from collections.abc import Mapping, Sequence

from mplproof.core.expressions import Binder, Expr, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import make_fresh_name, substitute, walk
from mplproof.core.typecheck import Shape, make_array_type
from mplproof.core.types import (
    DISTRIBUTION,
    FUNCTION,
    INTEGER,
    REAL,
    FunctionType,
    RandomType,
    SequenceType,
    SetType,
    Type,
)
from mplproof.elaboration.dimensions import Dimensions
from mplproof.elaboration.ranks import SCALAR, Rank, get_type_rank, get_value_type
from mplproof.syntax.tokens import Choose

# Whose arguments are sizes.
SIZED_OPERATORS = (Operator.IDENTITY, Operator.ZEROS, Operator.ONES, Operator.REALS)


class ShapeTable:
    """A name has the shape of its type in `declared` if that has the rank in `ranks`; else an unknown one.

    With `is_scalar_only`, every array that is not written out has one entry.
    """

    def __init__(
        self,
        declared: Mapping[str, Type],
        ranks: Mapping[str, Rank],
        choose: Choose,
        is_scalar_only: bool = False,
    ) -> None:
        self.declared, self.ranks, self.choose, self.is_scalar_only = declared, ranks, choose, is_scalar_only
        self.dimensions = Dimensions()
        # The last value of each index, in each of its binders.
        self.sizes_by_index: dict[str, list[Expr]] = {}
        self.matrix_norm: int | None = None
        self.shapes: dict[str, Shape] = {}  # of the values of each free name, and of each parameter `f/k`
        self.arities: dict[str, int] = {}  # of the functions
        self.sequences: set[str] = set()
        self.sets: set[str] = set()
        self.set_families: set[str] = set()  # the sequences and functions whose values are sets
        self.bound: dict[str, Shape] = {}
        self.index_sizes: dict[str, Expr] = {}  # the last value of each bound index that starts at 1
        self.implicit_sizes: list[tuple[Binder, Expr]] = []  # the unknown last index of each `\\sum_i`
        self.lengths: dict[tuple[str, int], Expr] = {}  # of each sequence along each of its indices

    def choose_matrix_norm(self, count: int) -> int:
        """Return the reading of a matrix norm with no subscript, which is the same for all of them."""
        if self.matrix_norm is None:
            self.matrix_norm = self.choose(count)
        return self.matrix_norm

    def save_state(self) -> tuple[dict[str, Expr], dict[str, Shape]]:
        return dict(self.dimensions.values), dict(self.shapes)

    def restore_state(self, state: tuple[dict[str, Expr], dict[str, Shape]]) -> None:
        """Undo the unifications since `save_state` returned `state`."""
        self.dimensions.values, self.shapes = state

    def get_symbol_shape(self, name: str, declared: Type | None = None) -> Shape:
        if name not in self.shapes:
            declared = declared or self.declared.get(name)
            rank = SCALAR if self.is_scalar_only else self.ranks.get(name)
            if declared is not None and rank in (None, get_type_rank(declared)):
                self.shapes[name] = self.dimensions.instantiate(declared, name.partition("/")[0])
            else:
                self.shapes[name] = self.dimensions.make_shape(rank, name)
        return self.shapes[name]

    def find_unlimited_binder(self) -> Binder | None:
        """Return a binder such as `\\sum_i` whose range is not the size of any array, if there is one."""
        known = {self.dimensions.resolve(size) for shape in self.shapes.values() for size in shape}
        for binder, size in self.implicit_sizes:
            resolved = self.dimensions.resolve(size)
            if resolved not in known and any(name[0] == "?" for name in resolved.free_variables):
                return binder
        return None

    def name_dimensions(self, formulas: Sequence[Expr], stem: str = "") -> tuple[list[Expr], list[str]]:
        """Give each unknown dimension that matters a name, from `stem` or else from its owner.

        Return `formulas` with these names, and the names.
        """
        free_names = frozenset().union(*[formula.free_variables for formula in formulas])
        sizes = [*shape for name, shape in self.shapes.items() if name.partition("/")[0] in free_names]
        sizes += [Variable(name) for name in sorted(free_names) if name[0] == "?"]
        used_names = {
            node.name for formula in formulas for node in walk(formula) if isinstance(node, Variable)
        }
        used_names |= {*size.free_variables for size in sizes}
        names = []
        for size in sizes:
            for unknown in sorted(self.dimensions.resolve(size).free_variables):
                if unknown[0] == "?":
                    names.append(
                        make_fresh_name(stem or self.dimensions.stems[unknown] or "dim_I", used_names)
                    )
                    used_names.add(names[-1])
                    self.dimensions.values[unknown] = Variable(names[-1])
        values = {name: self.dimensions.resolve(Variable(name)) for name in free_names if name[0] == "?"}
        return [substitute(formula, values) for formula in formulas], names

    def get_type(self, name: str) -> Type:
        """Return the type of the free variable `name`, after `name_dimensions`."""
        declared = self.declared.get(name, REAL)
        if declared == DISTRIBUTION or name not in self.shapes:
            return declared
        value_type = self._make_value_type(name, declared)
        inner = (
            declared.element
            if isinstance(declared, SequenceType)
            else declared.result
            if isinstance(declared, FunctionType)
            else declared
        )
        if name in self.sets:
            return SetType(value_type)
        value_type = RandomType(value_type) if isinstance(inner, RandomType) else value_type
        value_type = SetType(value_type) if name in self.set_families else value_type
        if name in self.arities:
            declared_parameters = declared.parameters if isinstance(declared, FunctionType) else None
            parameters = [
                self._make_value_type(
                    f"{name}/{position}", declared_parameters[position] if declared_parameters else REAL
                )
                for position in range(self.arities[name])
            ]
            is_variadic = declared == FUNCTION and {*parameters} == {REAL}
            return FunctionType(None if is_variadic else tuple(parameters), value_type)
        return SequenceType(value_type) if name in self.sequences else value_type

    def _make_value_type(self, key: str, declared: Type) -> Type:
        rows, columns = self.shapes[key]
        value_type = make_array_type(self.dimensions.resolve(rows), self.dimensions.resolve(columns))
        return INTEGER if value_type is REAL and get_value_type(declared) is INTEGER else value_type
