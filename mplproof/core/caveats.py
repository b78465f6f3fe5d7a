"""How far a reading of a formula can be trusted: the origin of each type, and each reason for doubt."""

from enum import IntEnum
from typing import NamedTuple

from mplproof.core.source import Location


class Provenance(IntEnum):
    """Where a type or a hypothesis comes from. A greater value is more reliable."""

    DEFAULT = 0  # from the spelling of the name, or from nothing
    INFERRED = 1  # from the use of the name in a formula
    STATED = 2  # from a declaration in the document
    ANNOTATED = 3  # from an `mplproof:` comment or a side file


class Caveat(NamedTuple):
    """A reason to distrust a reading. `code` is stable, and `message` describes this occurrence."""

    code: str
    message: str
    location: Location | None = None
