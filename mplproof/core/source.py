"""Where a piece of a formula was typed."""

from bisect import bisect_right
from typing import NamedTuple

STATEMENT_FILE = "<statement>"  # the file name of a statement that was passed as an argument


class Segment(NamedTuple):
    """From `offset` on, an excerpt's text comes from `line` and `column` (both from 1) of its file."""

    offset: int
    line: int
    column: int
    typed: bool = True  # False for text that a macro produced: all of it points at the macro's call


class Excerpt(NamedTuple):
    """Text as the reader sees it, and the way back to the file that it came from."""

    text: str
    file: str = STATEMENT_FILE
    runs: tuple[Segment, ...] = (Segment(0, 1, 1),)

    def run_at(self, offset: int) -> Segment:
        return self.runs[max(0, bisect_right(self.runs, offset, key=lambda run: run.offset) - 1)]

    def locate(self, offset: int) -> tuple[int, int]:
        """The line and column at which the character at `offset` was typed."""
        run = self.run_at(offset)
        return run.line, run.column + (offset - run.offset if run.typed else 0)


type Span = tuple[int, int]


class Location(NamedTuple):
    """The part of an excerpt that a node was read from."""

    excerpt: Excerpt
    span: Span  # the node itself
    outer: Span  # with the brackets round it, if any
    signs: tuple[Span, ...] = ()  # its operators, relation signs or function name; empty spans if unwritten
