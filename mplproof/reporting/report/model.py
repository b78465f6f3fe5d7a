"""The content of a report, independent of its output format. A `str` is always literal text."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from mplproof.core.expressions import Expr, Relation
from mplproof.core.operators import SCALAR_COMPARATORS
from mplproof.syntax.printers.base import Mark, Printer

type Tone = Literal["good", "bad", "corrected", "undecided", "neutral"]
TEXT_COLOURS: dict[Tone, str] = {
    "good": "#1a6b34",
    "bad": "#b3261e",
    "corrected": "#8a5a00",
    "undecided": "#1f5c99",
    "neutral": "#5c5c5c",
}
BACKGROUND_COLOURS: dict[Tone, str] = {
    "good": "#e2f3e6",
    "bad": "#fbe5e3",
    "corrected": "#fcf0d6",
    "undecided": "#e2edf8",
    "neutral": "#ececec",
}


class Math(NamedTuple):
    formula: Expr
    marks: tuple[Mark, ...] = ()  # the parts to show in red

    def format_lines(self, printer_class: type[Printer]) -> list[str]:
        """Return the first side of a chain, and then each other side preceded by its comparator."""
        chain, printer = self.formula, printer_class(self.marks)
        if not isinstance(chain, Relation) or not set(chain.comparators) <= set(SCALAR_COMPARATORS):
            return [printer.format(chain)]
        first_side, *other_sides = [printer.format(side) for side in chain.args]
        comparators = [
            printer.format_sign(chain, index, each) for index, each in enumerate(chain.comparators)
        ]
        return [first_side, *map(" ".join, zip(comparators, other_sides, strict=True))]


class Styled(NamedTuple):
    style: Literal["strong", "code"]
    text: str


class Badge(NamedTuple):
    text: str
    tone: Tone


class Link(NamedTuple):
    text: str
    anchor: str


type Inline = str | Math | Styled | Badge | Link
type Phrase = Sequence[Inline]


class Heading(NamedTuple):
    level: int  # 1 is a section, 2 a subsection, 3 a claim
    text: Phrase
    anchor: str = ""


class Paragraph(NamedTuple):
    text: Phrase
    is_small: bool = False


class Display(NamedTuple):
    """A relation on a line of its own, broken at its comparators if it is long."""

    math: Math


class BulletList(NamedTuple):
    """A list in small type."""

    items: Sequence[tuple[int, Phrase]]  # each with its nesting depth


class Card(NamedTuple):
    """A compact entry: a title, and labelled fields."""

    title: Phrase
    fields: Sequence[tuple[str, Phrase]]
    anchor: str = ""


class Table(NamedTuple):
    headers: Sequence[str]
    column_weights: Sequence[int]  # shares of the page width; 0 for the narrowest that fits
    rows: Sequence[Sequence[Phrase]]


class Figure(NamedTuple):
    svg: str
    caption: Phrase


type Block = Heading | Paragraph | Display | BulletList | Card | Table | Figure


class Document(NamedTuple):
    title: str
    subtitle: str
    summary: Sequence[Block]
    appendices: Sequence[Block]


def make_strong(text: str) -> Styled:
    return Styled("strong", text)


def parse_message(message: str) -> list[Inline]:
    """Convert one of mplproof's own messages, in which backticks enclose code."""
    return [Styled("code", piece) if index % 2 else piece for index, piece in enumerate(message.split("`"))]


def join_phrases(phrases: Iterable[Phrase], separator: str = ", ") -> list[Inline]:
    joined: list[Inline] = []
    for index, phrase in enumerate(phrases):
        joined += [separator, *phrase] if index else phrase
    return joined
