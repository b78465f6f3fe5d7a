"""The names of a statement: their declared types, and the checks on those that nothing declares."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from mplproof.core.expressions import Expr, Variable
from mplproof.core.source import Location
from mplproof.core.types import (
    REAL,
    TYPE_NAMES,
    FunctionType,
    MatrixType,
    RandomType,
    ScalarType,
    SequenceType,
    Type,
    VectorType,
)
from mplproof.elaboration.context import Context
from mplproof.syntax.errors import ReadError
from mplproof.syntax.notation import CALLABLE_NAMES, FUNCTION_WORDS
from mplproof.syntax.suggestions import suggest_spelling
from mplproof.syntax.words import suggest_brackets

CONSTANTS = ("e", "pi")
_TYPE_NOUNS = {
    RandomType: "random",
    SequenceType: "sequence",
    FunctionType: "function",
    VectorType: "vector",
    MatrixType: "matrix",
}


class TypeRefinement(Exception):
    """The notation shows that some names are no numbers. The text is elaborated again with these `types`."""

    def __init__(self, types: Mapping[str, Type]) -> None:
        self.types = types


class UnresolvedName(NamedTuple):
    """A name that is an error unless something declares it: a word, or a name before a bracket."""

    name: str
    is_called: bool
    location: Location


def describe_type(value_type: Type) -> str:
    return _TYPE_NOUNS.get(type(value_type)) or TYPE_NAMES.get(value_type, "set")


class Scope:
    def __init__(self, context: Context, refined: Mapping[str, Type]) -> None:
        self.context = context
        self.refined = refined  # by an earlier pass over the same text
        self.types: dict[str, Type] = {}  # of the names in the hypotheses
        self.stated: set[str] = set()  # those of them that are put `in` a set, or given an attribute
        self.values: dict[str, None] = {}  # the names seen where no function can stand, in order
        self.unresolved: list[UnresolvedName] = []
        self.script_letters: dict[str, set[str]] = {}  # the letters in the scripts of each name

    def is_declared(self, name: str) -> bool:
        return name in self.types or name in self.refined or name in self.context.variables

    def get_type(self, name: str) -> Type:
        declared = self.types.get(name) or self.context.variables.get(name, REAL)
        refined = self.refined.get(name, declared)
        return declared if type(declared) is type(refined) else refined

    def has_random_variable(self) -> bool:
        return any(
            is_random(each)
            for types in (self.types, self.refined, self.context.variables)
            for each in types.values()
        )

    def has_nonscalar(self) -> bool:
        return bool(self.refined) or not all(
            isinstance(each, ScalarType)
            for types in (self.types, self.context.variables)
            for each in types.values()
        )

    def declare(self, variable: Expr, declared: Type) -> None:
        """Give `variable` the type `declared`, which is not that of a number."""
        if not isinstance(variable, Variable):
            raise ReadError("only a variable can be declared", variable.location)
        name, previous = variable.name, self.get_type(variable.name)
        if isinstance(declared, RandomType) and isinstance(previous, (VectorType, MatrixType, RandomType)):
            declared = previous if isinstance(previous, RandomType) else RandomType(previous)
        elif isinstance(previous, RandomType) and isinstance(declared, (VectorType, MatrixType)):
            declared = RandomType(declared)
        elif isinstance(previous, SequenceType) and isinstance(declared, VectorType) and name in self.refined:
            declared = previous  # a vector that is read outside its range
        elif isinstance(previous, ScalarType):
            if name in self.types:
                raise TypeRefinement({name: declared})
        elif type(previous) is type(declared) and declared in TYPE_NAMES:
            declared = previous  # `function` or `sequence` adds nothing
        elif previous != declared and (type(previous) is not type(declared) or previous not in TYPE_NAMES):
            raise ReadError(f"`{name}` was declared `{describe_type(previous)}` before", variable.location)
        self.types[name] = declared
        self.stated.add(name)

    def require(self, variables: Iterable[Expr], required: Type) -> None:
        """Raise `TypeRefinement` for those of `variables` that do not yet have the kind of type
        `required`.
        """
        refinements = {}
        for variable in variables:
            if not isinstance(variable, Variable):
                raise ReadError("only a variable can stand here", variable.location)
            name, current = variable.name, self.get_type(variable.name)
            if type(current) is type(required):
                continue
            is_fixed = name in self.stated or name in self.refined or name in self.context.variables
            if is_fixed or not isinstance(current, ScalarType):
                noun = "random" if isinstance(required, RandomType) else f"a {describe_type(required)}"
                raise ReadError(
                    f"`{name}` must be {noun} here, but was declared otherwise", variable.location
                )
            refinements[name] = required
        if refinements:
            raise TypeRefinement(refinements)

    def check_unresolved(self, free_names: frozenset[str]) -> None:
        for name, is_called, location in self.unresolved:
            is_factor = is_called and (name in self.values or self.context.products)
            if name in free_names and not self.is_declared(name) and not is_factor:
                raise _make_unresolved_error(name, is_called, location)

    def order_names(self, free_names: frozenset[str]) -> list[str]:
        """Return the declared names and `free_names`, in the order of writing."""
        inherited = [name for name in self.context.variables if name in free_names]
        written = [name for name in self.values if name in free_names]
        return list(dict.fromkeys([*inherited, *self.types, *written, *sorted(free_names)]))


def is_random(value_type: Type) -> bool:
    return isinstance(value_type.element if isinstance(value_type, SequenceType) else value_type, RandomType)


def _make_unresolved_error(name: str, is_called: bool, location: Location) -> ReadError:
    text = location.excerpt.text[slice(*location.span)]
    if is_called:
        similar = suggest_spelling(text, [*FUNCTION_WORDS, *CALLABLE_NAMES]) if len(text) > 1 else ""
        suggestion = similar or f"write `{text}*(...)` for a product, or define `{text}(x) := ...`"
        return ReadError(f"is `{text}` a function or a factor? Nothing says what it is", location, suggestion)
    if suggestion := suggest_brackets(text):
        return ReadError(f"`{text}` is not a known name", location, suggestion)
    suggestion = f"declare it with `for {name} in R`" + (
        f", or write `{'*'.join(name)}`" if len(name) < 5 else ""
    )
    return ReadError(f"is `{text}` one variable or a product? No hypothesis names it", location, suggestion)
