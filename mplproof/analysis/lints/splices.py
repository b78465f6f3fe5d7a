"""Changes to the text of a formula, and the diagnostics that offer them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mplproof.core.claims import Diagnostic
from mplproof.core.expressions import Expr
from mplproof.core.results import Edit
from mplproof.core.source import Excerpt, Location, Span

MAX_QUOTE_LENGTH = 60

_SINGLE_TOKEN = re.compile(r"\\[A-Za-z]+|.?")
_BEFORE_UNBRACED_ARGUMENT = re.compile(r"([_^]|\\[dt]?frac\s*\w?|\\sqrt)\s*$")
_ENDS_IN_OPERAND = re.compile(r"(?<!\\le)(?<!\\leq)(?<!\\ge)(?<!\\geq)(?<=[\w)\]}])$")
_ENDS_IN_COMMAND = re.compile(r"\\[A-Za-z]+$")


class Splice(NamedTuple):
    """`text` in place of `span` of `excerpt`."""

    excerpt: Excerpt
    span: Span
    text: str

    @property
    def old_text(self) -> str:
        return self.excerpt.text[slice(*self.span)]


def get_source_text(expression: Expr) -> str:
    """Return the author's text of `expression`, without the brackets round it."""
    if expression.text and not expression.args:
        return expression.text
    location = expression.location
    return location.excerpt.text[slice(*location.span)] if location else ""


def get_bracketed_text(node: Expr) -> str:
    return node.location.excerpt.text[slice(*node.location.outer)] if node.location else ""


def quote_text(text: str) -> str:
    text = " ".join(text.split())
    return f"`{text if len(text) <= MAX_QUOTE_LENGTH else text[:MAX_QUOTE_LENGTH] + '...'}`"


def quote_source(expression: Expr) -> str:
    return quote_text(get_source_text(expression))


def make_splices(expression: Expr, text: str) -> tuple[Splice, ...]:
    """Return the splice that replaces `expression` by `text`, or none if its source is not contiguous."""
    location = expression.location
    if location is None or location.excerpt.text[slice(*location.span)] != get_source_text(expression):
        return ()
    return (Splice(location.excerpt, location.span, text),)


def make_diagnostic(
    code: str, message: str, location: Location | None, summary: str = "", splices: Sequence[Splice] = ()
) -> Diagnostic:
    """Return a diagnostic with the edits for `splices`, or with no edit unless each can be made in place."""
    edits = [edit for edit in map(_make_edit, splices) if edit is not None]
    return Diagnostic(code, message, location, tuple(edits) if len(edits) == len(splices) else (), summary)


def make_replacement(code: str, message: str, occurrences: Sequence[Expr], expected: Expr) -> Diagnostic:
    """Return a diagnostic at the first of the equal `occurrences`, which replaces each by `expected`."""
    actual, text = occurrences[0], get_source_text(expected)
    if not text or not get_source_text(actual):
        return make_diagnostic(code, message, actual.location)
    summary = f"write {quote_source(expected)} for {quote_source(actual)}"
    splices = [_merge_sign(splice) for each in occurrences for splice in make_splices(each, text)]
    return make_diagnostic(code, message, actual.location, summary, splices)


def _merge_sign(splice: Splice) -> Splice:
    """Return `splice` so that a new minus replaces the plus before it, and a removed minus leaves a plus."""
    start, end = splice.span
    before = splice.excerpt.text[:start].rstrip()
    if splice.text.startswith("-") and before.endswith("+"):
        return splice._replace(span=(len(before) - 1, end))
    is_subtraction = splice.old_text.startswith("-") and bool(_ENDS_IN_OPERAND.search(before[-20:]))
    return (
        splice._replace(text=f"+ {splice.text}")
        if is_subtraction and not splice.text.startswith("-")
        else splice
    )


def _make_edit(splice: Splice) -> Edit | None:
    """Return `splice` as an edit of its file, or None if its text is from a macro or several lines."""
    excerpt, (start, end), text = splice
    run = excerpt.run_at(start)
    if not run.typed or excerpt.run_at(max(start, end - 1)) != run or "\n" in splice.old_text:
        return None
    before = excerpt.text[max(0, start - 20) : start]
    if _BEFORE_UNBRACED_ARGUMENT.search(before) and not _SINGLE_TOKEN.fullmatch(text):
        if start == end:
            return None
        text = f"{{{text}}}"
    if _ENDS_IN_COMMAND.search(before) and text[:1].isalpha():
        text = f" {text}"
    if _ENDS_IN_COMMAND.search(text) and excerpt.text[end : end + 1].isalpha():
        text = f"{text} "
    return Edit(excerpt.file, *excerpt.locate(start), splice.old_text, text)
