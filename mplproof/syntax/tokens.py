"""The one token type of plain text, LaTeX and Unicode."""

import re
from collections.abc import Callable
from enum import Enum, auto

type Choose = Callable[[int], int]  # given the number of readings, returns the index of the one to follow

NO_SPACING, THIN_SPACING, WIDE_SPACING = range(3)
_PIECE = re.compile(r"[0-9]+|.")


class Dialect(Enum):
    PLAIN = auto()  # a run of letters is one name
    LATEX = auto()  # a statement in LaTeX: a run of letters is a product, unless it is a known name
    PAPER = auto()  # LaTeX with no keywords outside `\text`, in which no error is fatal


class Token:
    """`kind` is `num`, `name`, `word`, `prose`, `text`, `function`, `accent`, `unknown`, or a symbol's kind.

    `spacing` is the widest explicit space before the token. `label` is the source text over a relation.
    """

    __slots__ = ("end", "kind", "label", "spacing", "start", "value")

    def __init__(self, kind: str, value: str, start: int, end: int, spacing: int = NO_SPACING) -> None:
        self.kind = kind
        self.value = value
        self.start = start
        self.end = end
        self.spacing = spacing
        self.label = ""

    def __repr__(self) -> str:
        return f"Token({self.kind!r}, {self.value!r}, {self.start}, {self.end})"

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end


def make_symbol(kind: str, offset: int) -> Token:
    """Return a token of `kind` that has no source text, at `offset`."""
    return Token(kind, kind, offset, offset)


def split_characters(text: str, start: int) -> list[Token]:
    """Return a token for each letter, run of digits and symbol of `text`, which begins at offset `start`."""
    tokens = []
    for match in _PIECE.finditer(text):
        piece = match[0]
        kind = "name" if piece.isalpha() else "num" if piece.isdigit() else piece
        tokens.append(Token(kind, piece, start + match.start(), start + match.end()))
    return tokens
