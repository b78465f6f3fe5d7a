"""The errors for tokens that a statement cannot contain, and suggestions for misspelled words."""

import re
from collections.abc import Sequence
lazy from difflib import get_close_matches

from mplproof.core.source import Excerpt, Location
from mplproof.syntax.errors import ReadError
from mplproof.syntax.lexer import FONT_PATTERN, KNOWN_SPELLINGS, SIZE_PATTERN
from mplproof.syntax.notation import UNSUPPORTED_SYMBOLS
from mplproof.syntax.tokens import Token
from mplproof.syntax.words import suggest_brackets

_INVALID_KINDS = frozenset(("unknown", "text", "pm", "exists", "propto", "bigop", "relation"))


def suggest_spelling(spelling: str, known: Sequence[str]) -> str:
    """Return "did you mean ...?" with the word of `known` that is closest to `spelling`, or ""."""
    matches = [word for word in known if word.lower() == spelling.lower()]
    matches = matches or get_close_matches(spelling[:40], known, 1, 0.7)
    return f"did you mean `{matches[0]}`?" if matches else ""


def check_tokens(tokens: Sequence[Token], excerpt: Excerpt) -> None:
    """Raise `ReadError` at the first of `tokens` that has no meaning in a statement."""
    for token in tokens:
        if token.kind in _INVALID_KINDS:
            spelling = excerpt.text[token.start : token.end]
            if token.kind == "unknown" or token.kind == "text" or spelling in UNSUPPORTED_SYMBOLS:
                raise _make_token_error(token, spelling, Location(excerpt, token.span, token.span))


def _make_token_error(token: Token, spelling: str, location: Location) -> ReadError:
    if token.kind == "text":
        return ReadError(f"the words `{token.value}` are not part of a formula", location)
    if spelling in UNSUPPORTED_SYMBOLS:
        return ReadError(f"`{spelling}` {UNSUPPORTED_SYMBOLS[spelling]}", location)
    if suggestion := suggest_brackets(spelling):
        return ReadError(f"`{spelling}` would be a product", location, suggestion)
    if re.fullmatch(FONT_PATTERN, spelling):
        return ReadError(f"`{spelling}` can only hold one name, or words such as `for all`", location)
    if re.match(SIZE_PATTERN, spelling):
        return ReadError(f"`{spelling}` is not a bracket of the language", location)
    if len(spelling) > 1:
        return ReadError(
            f"unknown command `{spelling}`", location, suggest_spelling(spelling, [*KNOWN_SPELLINGS])
        )
    if spelling.isprintable():
        return ReadError(f"`{spelling}` has no meaning in a formula", location)
    suggestion = r"in a Python string, write r'...' to keep each backslash" if spelling < " " else ""
    return ReadError(f"the character U+{ord(spelling):04X} has no meaning in a formula", location, suggestion)
