"""Pieces of sentences, for the second opinions and the reports."""

from collections.abc import Sequence

from mplproof.core.evidence import Point
from mplproof.syntax.printers.plain import format_plain


def format_count(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def format_enumeration(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def format_point_suffix(point: Point) -> str:
    """Return ` at x = 1, y = 2` for `point`, or "" if it has no variables."""
    values = ", ".join(f"{name} = {format_plain(value)}" for name, value in point.items())
    return values and f" at {values}"
