"""The types of variables and expressions. A dimension is an integer expression that is at least 1."""

from dataclasses import dataclass
from enum import StrEnum

from mplproof.core.expressions import Expr


class ScalarType(StrEnum):
    REAL = "real"
    INTEGER = "integer"


REAL, INTEGER = ScalarType.REAL, ScalarType.INTEGER


@dataclass(frozen=True, slots=True)
class BooleanType:
    """The type of a proposition. No variable has it."""


@dataclass(frozen=True, slots=True)
class VectorType:
    """A real column vector with entries 1 to `size`. An entry outside that range is an arbitrary real."""

    size: Expr


@dataclass(frozen=True, slots=True)
class MatrixType:
    """A real matrix. A transposed vector has one row."""

    rows: Expr
    columns: Expr


@dataclass(frozen=True, slots=True)
class SequenceType:
    """A value of type `element` for every tuple of integer indices."""

    element: Type = REAL


@dataclass(frozen=True, slots=True)
class FunctionType:
    """A total function. If `parameters` is None, it takes any number of scalars."""

    parameters: tuple[Type, ...] | None = None
    result: Type = REAL


@dataclass(frozen=True, slots=True)
class RandomType:
    """A random variable with finitely many values of type `element`. All share one probability space."""

    element: Type = REAL


@dataclass(frozen=True, slots=True)
class DistributionType:
    """A conditional distribution `q(A | B)`: nonnegative weights that add up to 1 for each `B`."""


@dataclass(frozen=True, slots=True)
class SetType:
    """A domain of a binder. A variable of this type is a finite, nonempty set."""

    element: Type = REAL


type Type = (
    ScalarType
    | BooleanType
    | VectorType
    | MatrixType
    | SequenceType
    | FunctionType
    | RandomType
    | DistributionType
    | SetType
)

BOOLEAN = BooleanType()
RANDOM, SEQUENCE, FUNCTION, DISTRIBUTION = RandomType(), SequenceType(), FunctionType(), DistributionType()
TABLE_TYPES = (SEQUENCE, FUNCTION, DISTRIBUTION)
# The types that have a one-word name in statements, certificates and JSON.
NAMED_TYPES: dict[str, Type] = {
    "real": REAL,
    "integer": INTEGER,
    "random": RANDOM,
    "sequence": SEQUENCE,
    "function": FUNCTION,
    "distribution": DISTRIBUTION,
}
TYPE_NAMES = {named_type: name for name, named_type in NAMED_TYPES.items()}
# The name in certificates of each type that has fields.
TYPE_CONSTRUCTORS: dict[str, type] = {
    "vector": VectorType,
    "matrix": MatrixType,
    "sequence": SequenceType,
    "function": FunctionType,
    "random": RandomType,
    "set": SetType,
}
