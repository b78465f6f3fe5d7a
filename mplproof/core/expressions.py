"""Immutable expression trees that keep the written shape of a formula. Nothing here simplifies.

`Expr` is a closed union. Two expressions are equal when their structures are: `location` and `text` are
ignored, except for the digits of an `approx`. The names of bound variables are not ignored.
"""

from collections.abc import Hashable, Iterable
from fractions import Fraction
from typing import Any, Self

from mplproof.core.operators import Operator
from mplproof.core.source import Location


class _Node:
    """The structure that all expressions share.

    `text` is the source text of a number or a name (`0.50`, `\\tilde{L}`), for printing.
    """

    __slots__ = ("_hash", "_structure", "args", "free_variables", "location", "operator", "text")

    operator: Operator
    args: tuple[Expr, ...]
    free_variables: frozenset[str]
    location: Location | None
    text: str | None

    def _initialize(
        self,
        operator: Operator,
        args: tuple[Expr, ...],
        payload: Hashable,
        location: Location | None,
        text: str | None,
    ) -> None:
        self.operator, self.args, self.location, self.text = operator, args, location, text
        self._structure = operator, args, payload
        self._hash = hash(self._structure)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        """Nodes that compare equal share one `_structure` from then on, so each tree is walked once."""
        if not isinstance(other, _Node) or self._hash != other._hash:
            return False
        if self._structure is not other._structure:
            if self._structure != other._structure:
                return False
            self._structure = other._structure = min(self._structure, other._structure, key=id)
        return True

    def __repr__(self) -> str:
        return f"{self.operator}({', '.join(map(repr, self.args))})" if self.args else self.operator

    def __add__(self: Any, other: Expr | int) -> Expr:
        return make_call(Operator.ADD, self, other)

    def __radd__(self: Any, other: int) -> Expr:
        return make_call(Operator.ADD, other, self)

    def __sub__(self: Any, other: Expr | int) -> Expr:
        return make_call(Operator.ADD, self, make_call(Operator.NEG, other))

    def __rsub__(self: Any, other: int) -> Expr:
        return make_call(Operator.ADD, other, -self)

    def __mul__(self: Any, other: Expr | int) -> Expr:
        return make_call(Operator.MUL, self, other)

    def __rmul__(self: Any, other: int) -> Expr:
        return make_call(Operator.MUL, other, self)

    def __truediv__(self: Any, other: Expr | int) -> Expr:
        return make_call(Operator.DIV, self, other)

    def __rtruediv__(self: Any, other: int) -> Expr:
        return make_call(Operator.DIV, other, self)

    def __pow__(self: Any, other: Expr | int) -> Expr:
        return make_call(Operator.POW, self, other)

    def __neg__(self: Any) -> Expr:
        return make_call(Operator.NEG, self)


def _collect_free_variables(args: tuple[Expr, ...]) -> frozenset[str]:
    if len(args) == 1:
        return args[0].free_variables
    if len(args) == 2:
        return args[0].free_variables | args[1].free_variables
    return frozenset().union(*[arg.free_variables for arg in args])


class Number(_Node):
    """An exact rational number."""

    __slots__ = ("value",)
    __match_args__ = ("value",)
    value: Fraction

    def __init__(
        self, value: int | Fraction, location: Location | None = None, text: str | None = None
    ) -> None:
        self.value = value if type(value) is Fraction else Fraction(value)
        self._initialize(Operator.NUMBER, (), self.value, location, text)
        self.free_variables = frozenset()

    def __reduce__(self) -> tuple[object, ...]:
        return Number, (self.value, self.location, self.text)

    def __repr__(self) -> str:
        return str(self.value)

    def with_args(self, *_: Expr) -> Self:
        return self


class Variable(_Node):
    """A free or bound variable. Its type is in the statement, or follows from its binder."""

    __slots__ = ("name",)
    __match_args__ = ("name",)

    def __init__(self, name: str, location: Location | None = None, text: str | None = None) -> None:
        self._initialize(Operator.VARIABLE, (), name, location, text)
        self.name = name
        self.free_variables = frozenset((name,))

    def __reduce__(self) -> tuple[object, ...]:
        return Variable, (self.name, self.location, self.text)

    def __repr__(self) -> str:
        return self.name

    def with_args(self, *_: Expr) -> Self:
        return self


class Apply(_Node):
    """An operator that binds no variable, applied to `args`. Only `polygamma` has an `order`."""

    __slots__ = ("order",)
    __match_args__ = ("operator", "args")

    def __init__(
        self,
        operator: Operator,
        args: tuple[Expr, ...] = (),
        location: Location | None = None,
        text: str | None = None,
        order: int | None = None,
    ) -> None:
        self._initialize(operator, args, order, location, text)
        self.order = order
        self.free_variables = _collect_free_variables(args)

    def __reduce__(self) -> tuple[object, ...]:
        return Apply, (self.operator, self.args, self.location, self.text, self.order)

    def with_args(self, *args: Expr) -> Apply:
        return Apply(self.operator, args, self.location, self.text, self.order)


class Binder(_Node):
    """An operator that binds `variable` in `body`, and not in `operands`. `args` has all three in turn."""

    __slots__ = ("body", "operands", "variable")
    __match_args__ = ("operator", "body", "variable", "operands")

    def __init__(
        self,
        operator: Operator,
        body: Expr,
        variable: Variable,
        operands: tuple[Expr, ...],
        location: Location | None = None,
        text: str | None = None,
    ) -> None:
        self._initialize(operator, (body, variable, *operands), None, location, text)
        self.body, self.variable, self.operands = body, variable, operands
        self.free_variables = (body.free_variables - {variable.name}) | _collect_free_variables(operands)

    def __reduce__(self) -> tuple[object, ...]:
        return Binder, (self.operator, self.body, self.variable, self.operands, self.location, self.text)

    def with_args(self, *args: Expr) -> Binder:
        return _make_binder(self.operator, args, self.location, self.text)


def _get_digits(side: Expr) -> str | None:
    """Return the text of `side` if it is a number with any sign."""
    if side.operator is Operator.NEG:
        return _get_digits(side.args[0])
    return side.text if isinstance(side, Number) else None


class Relation(_Node):
    """A chain of comparisons, with one of `comparators` between each two adjacent `args`."""

    __slots__ = ("comparators",)
    __match_args__ = ("args", "comparators")

    def __init__(
        self,
        args: tuple[Expr, ...],
        comparators: tuple[str, ...],
        location: Location | None = None,
        text: str | None = None,
    ) -> None:
        self._initialize(Operator.RELATION, args, comparators, location, text)
        if "approx" in comparators:  # 0.5 and 0.50 state different precisions
            self._structure = Operator.RELATION, args, (comparators, *map(_get_digits, args))
            self._hash = hash(self._structure)
        self.comparators = comparators
        self.free_variables = _collect_free_variables(args)

    def __reduce__(self) -> tuple[object, ...]:
        return Relation, (self.args, self.comparators, self.location, self.text)

    def __repr__(self) -> str:
        return f"chain{list(self.comparators)}({', '.join(map(repr, self.args))})"

    def with_args(self, *args: Expr) -> Relation:
        return Relation(args, self.comparators, self.location, self.text)


# Not a `type` statement, so that `isinstance` accepts it.
Expr = Number | Variable | Apply | Binder | Relation


def _make_binder(
    operator: Operator, args: tuple[Expr, ...], location: Location | None, text: str | None
) -> Binder:
    body, variable, *operands = args
    if not isinstance(variable, Variable):
        raise TypeError(f"the second argument of {operator} must be a variable, not {variable!r}")
    return Binder(operator, body, variable, tuple(operands), location, text)


def _convert_operands(operands: Iterable[Expr | int | Fraction]) -> tuple[Expr, ...]:
    return tuple([operand if isinstance(operand, _Node) else Number(operand) for operand in operands])


def make_call(operator: Operator, *args: Expr | int | Fraction, location: Location | None = None) -> Expr:
    """Return the `Apply` or `Binder` of `operator` on `args`, in which numbers become `Number`s."""
    if operator.is_binder:
        return _make_binder(operator, _convert_operands(args), location, None)
    return Apply(operator, _convert_operands(args), location)


def make_relation(left: Expr | int, comparator: str, right: Expr | int) -> Expr:
    return Relation(_convert_operands((left, right)), (comparator,))


PI, E, INFINITY = Apply(Operator.PI), Apply(Operator.E), Apply(Operator.INFINITY)


def split_links(proposition: Expr) -> list[Expr]:
    """Split `a < b <= c` into `a < b` and `b <= c`, each located at its own comparator.

    Any other `proposition` is its own only link.
    """
    if not isinstance(proposition, Relation) or len(proposition.comparators) == 1:
        return [proposition]
    location = proposition.location
    return [
        Relation(
            proposition.args[index : index + 2],
            (comparator,),
            location and location._replace(signs=location.signs[index : index + 1]),
        )
        for index, comparator in enumerate(proposition.comparators)
    ]
