"""TeX tokens with source positions, helpers for token sequences, and the error type of this package."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, repeat
from typing import NamedTuple, Self

from mplproof.core.claims import Problem
from mplproof.core.source import Excerpt, Location, Segment
from mplproof.syntax.errors import ReadError


class Token(NamedTuple):
    """A control sequence, a run of ASCII letters, one other character, or a `% mplproof:` comment."""

    text: str
    file: str
    line: int
    column: int
    typed: bool = True  # False if a macro produced the token: the position is then that of the macro call

    def derive_tokens(self, *texts: str) -> list[Token]:
        """Return one generated token for each of `texts`, all at the position of this token."""
        return [Token(text, self.file, self.line, self.column, False) for text in texts]


type Tokens = Sequence[Token]

MAX_OPTIONAL_ARGUMENT_TOKENS = 300
ANNOTATION_PREFIX = re.compile(r"%+[ \t]*mplproof[ \t]*:[ \t]*", re.IGNORECASE)
_TOKEN = re.compile(r"[A-Za-z]+| +|\\[A-Za-z@]+|\\.|%.*|.")
_GENERATED_TOKEN = re.compile(r"\\[A-Za-z@]+|\\.|[A-Za-z]+|\S|\s")
_INLINE_VERBATIM = re.compile(
    r"\\(?:verb\*?|Verb|lstinline(?:\[[^][\n]*\])?|mintinline\{\w+\})(?P<fence>[^A-Za-z\s{}[@\\]).{0,500}?(?P=fence)"
    r"|\\(?:url|href|lstinline(?:\[[^][\n]*\])?|mintinline\{\w+\})\{[^{}\n#]*\}"
    r"|\\(?:url|href)\{\w+://[^{}\n]*\}"
)
# Inside these environments `%` starts no comment, so their end counts even after one.
_VERBATIM_END = re.compile(r"\\end\{(?:[vV]erbatim\*?|lstlisting|minted)\}")
_OTHER_WHITESPACE = re.compile(r"[^\S \n]|[\u200b\ufeff]")

# Builds a token from a tuple of all its fields, several times faster than calling `Token`.
make_token: Callable[[tuple[str, str, int, int, bool]], Token] = partial(tuple.__new__, Token)


def tokenize(text: str, file: str, line: int = 1, column: int = 1) -> list[Token]:
    """Return the tokens of `text`, which starts at `line` and `column` of `file`.

    Comments other than annotations are dropped, as is inline verbatim text. A run of spaces or a line
    end gives one space, and a run of blank lines gives `\\par`.
    """
    text = _OTHER_WHITESPACE.sub(" ", text)
    text = _INLINE_VERBATIM.sub(lambda match: "{" + " " * (len(match[0]) - 2) + "}", text)
    lines = text.split("\n")
    tokens: list[Token] = []
    for index, content in enumerate(lines):
        number, is_last = line + index, index == len(lines) - 1
        stripped = content.lstrip(" ") if index else content
        start_column = (1 if index else column) + len(content) - len(stripped)
        if not stripped and index:
            if not is_last and not (tokens and tokens[-1].text == r"\par"):
                tokens.append(Token(r"\par", file, number, 1, False))
            continue
        texts = _TOKEN.findall(stripped)
        columns = list(accumulate(map(len, texts), initial=start_column))
        if "  " in stripped:
            texts = [" " if token_text[0] == " " else token_text for token_text in texts]
        comment = texts.pop() if texts and texts[-1][0] == "%" else ""
        if texts and texts[-1] == "\\":
            texts.pop()
        tokens += map(make_token, zip(texts, repeat(file), repeat(number), columns, repeat(True)))
        end_column = columns[len(texts)]
        if not comment:
            if not is_last and texts[-1:] != [" "]:
                tokens.append(Token(" ", file, number, end_column, False))
        elif ANNOTATION_PREFIX.match(comment):
            tokens.append(Token(comment.rstrip(), file, number, end_column))
        elif verbatim_end := _VERBATIM_END.search(comment):
            tokens += tokenize(verbatim_end[0], file, number, end_column + verbatim_end.start())
    return tokens


def synthesize_tokens(text: str, origin: Token) -> list[Token]:
    """Return the tokens of generated `text`, all at the position of `origin`."""
    return origin.derive_tokens(*_GENERATED_TOKEN.findall(text))


def is_word(text: str) -> bool:
    """Return whether `text` is a run of ASCII letters."""
    return text.isascii() and text.isalpha()


def split_letters(tokens: Iterable[Token]) -> Iterator[Token]:
    """Yield `tokens` with each run of letters split into one token per letter, as in math mode."""
    for token in tokens:
        text, file, line, column, typed = token
        if len(text) > 1 and is_word(text):
            for offset, letter in enumerate(text):
                yield Token(letter, file, line, column + offset * typed, typed)
        else:
            yield token


def join_text(tokens: Iterable[Token]) -> str:
    """Concatenate the text of `tokens`, with no separator after control words."""
    return "".join([token.text for token in tokens])


def find_group_end(tokens: Tokens, start: int) -> int:
    """Return the index past the brace group that opens at `start`, or past the single token there."""
    depth = 0
    for index in range(start, len(tokens)):
        text = tokens[index].text
        depth += (text == "{") - (text == "}")
        if depth <= 0:
            return index + 1
    return len(tokens)


def read_argument(tokens: Tokens, start: int) -> tuple[Tokens, int]:
    """Return the argument at index `start` without its braces, and the index past it."""
    while start < len(tokens) and tokens[start].text == " ":
        start += 1
    end = find_group_end(tokens, start)
    is_braced = start < len(tokens) and tokens[start].text == "{"
    return (tokens[start + 1 : end - 1] if is_braced else tokens[start:end]), end


def read_optional_argument(tokens: Tokens, start: int) -> tuple[Tokens, int]:
    """Return the bracketed argument at index `start` and the index past it, or `((), start)`."""
    if start < len(tokens) and tokens[start].text == "[":
        depth, in_formula = 0, False
        for index in range(start, min(len(tokens), start + MAX_OPTIONAL_ARGUMENT_TOKENS)):
            text = tokens[index].text
            if text == "]" and depth == 0 and not in_formula:
                return tokens[start + 1 : index], index + 1
            if text == r"\par":
                break
            depth += (text == "{") - (text == "}")
            in_formula ^= text == "$" and depth == 0
    return (), start


def find_unclosed_braces(tokens: Tokens) -> set[Token]:
    """Return the `{` tokens that no `}` closes."""
    stack: list[Token] = []
    for token in [token for token in tokens if token.text in "{}"]:
        if token.text == "{":
            stack.append(token)
        else:
            del stack[-1:]
    return set(stack)


def make_excerpt(tokens: Tokens) -> Excerpt:
    """Return the text of the non-empty sequence `tokens`, with the source position of each character."""
    file = next((token.file for token in tokens if token.typed), tokens[0].file)
    parts: list[str] = []
    segments: list[Segment] = []
    offset, expected_position = 0, None
    for token in tokens:
        text, _, line, column, typed = token
        typed = typed and token.file == file
        is_contiguous = (line, column, typed) == expected_position
        if parts and parts[-1][0] == "\\" and parts[-1][-1].isalpha() and text[0].isalpha():
            parts.append(" ")
            offset, is_contiguous = offset + 1, is_contiguous and not typed
        if not is_contiguous:
            segments.append(Segment(offset, line, column, typed))
        parts.append(text)
        offset += len(text)
        expected_position = (line, column + len(text) * typed, typed)
    return Excerpt("".join(parts), file, tuple(segments))


def format_tokens(tokens: Tokens) -> str:
    """Return `tokens` as one line of text, for a message."""
    return " ".join(make_excerpt(tokens).text.split()) if tokens else ""


def make_command_set(names: str) -> frozenset[str]:
    """Return the control sequences with the space-separated `names`; a single symbol stands for itself."""
    return frozenset(name if len(name) == 1 and not name.isalpha() else "\\" + name for name in names.split())


class SourceError(Exception):
    """An error or a warning about the source text at `token`. `code` identifies its kind."""

    def __init__(self, message: str, token: Token, suggestion: str = "", code: str = "invalid-annotation"):
        super().__init__(message)
        self.token = token
        self.code = code
        span = (0, len(token.text))
        self.problem = Problem(message, Location(make_excerpt([token]), span, span), suggestion, code)

    @classmethod
    def from_read_error(cls, error: ReadError, token: Token) -> Self:
        """Convert a parser `error`, located at `token` unless it has a location of its own."""
        converted = cls(error.message, token, error.suggestion)
        converted.problem = converted.problem._replace(location=error.location or converted.problem.location)
        return converted
