"""What the reader raises, and the limits past which it refuses."""

from mplproof.core.source import Location

MAX_CHARACTERS = 20_000
MAX_DEPTH = 150
MAX_BINDER_DEPTH = 32
MAX_NODES = 10_000
MAX_DIGITS = 1_000
MAX_VARIABLES = 32
MAX_DIMENSION = 1_000
MAX_READINGS = 16


class ReadError(ValueError):
    """A text that cannot be read: the cause, the place, and what to type instead if that is known."""

    def __init__(self, message: str, place: Location | None = None, suggestion: str = "") -> None:
        super().__init__(message, place, suggestion)
        self.message, self.location, self.suggestion = message, place, suggestion

    def __str__(self) -> str:
        return self.message


class LimitError(ReadError):
    """A text that is past one of the limits, however it is read."""
