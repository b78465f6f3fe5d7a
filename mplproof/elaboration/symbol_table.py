"""What a paper says about its names: declared types with their provenance, and its notational habits."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from mplproof.core.caveats import Provenance
from mplproof.core.source import Location
from mplproof.core.types import Type
from mplproof.elaboration.ranks import Rank


class Symbol(NamedTuple):
    """A name with its type. A dimension that is not known is `base.UNKNOWN_DIMENSION`."""

    name: str
    type: Type
    provenance: Provenance
    location: Location | None = None


@dataclass(slots=True)
class Usage:
    """How some formulas use their names. A name with a subscript is listed as its family, such as `x_`."""

    functions: set[str] = field(default_factory=set)  # before a bracket that can only hold arguments
    densities: set[str] = field(default_factory=set)  # functions with a conditioning bar
    values: set[str] = field(default_factory=set)  # with no bracket after them
    bound: set[str] = field(default_factory=set)  # bound by a big operator, an integral or a derivative
    indices: dict[str, set[str]] = field(default_factory=dict)  # the index letters of each indexed family
    iterates: set[str] = field(default_factory=set)  # families whose superscript is an index
    labels: set[str] = field(default_factory=set)  # letters in the superscript of a function, as in `V^\pi`
    random: set[str] = field(default_factory=set)  # the only name in some expectation or variance
    ranks: dict[str, Rank] = field(default_factory=dict)
    has_prime_transposes: bool = False


@dataclass(frozen=True, slots=True)
class SymbolTable:
    symbols: Mapping[str, Symbol] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)  # of the whole document

    def get(self, name: str) -> Symbol | None:
        return self.symbols.get(name)

    def declare(self, *symbols: Symbol) -> SymbolTable:
        """Return a table with `symbols`. Each replaces an earlier one of its name, unless that is more
        reliable.
        """
        merged = dict(self.symbols)
        for symbol in symbols:
            if symbol.name not in merged or merged[symbol.name].provenance <= symbol.provenance:
                merged[symbol.name] = symbol
        return replace(self, symbols=merged)


EMPTY_TABLE = SymbolTable()
