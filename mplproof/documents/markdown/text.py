"""Pieces of a Markdown file with their source positions, and the TeX tokens of their text and formulas."""

import re
from bisect import bisect_right
from itertools import accumulate
from typing import Self

from mplproof.documents.tokens import Token, make_token, tokenize

_ANNOTATION = re.compile(r"\s*mplproof\s*:", re.IGNORECASE)
_PROSE_TOKEN = re.compile(r"[A-Za-z]+|[^\W\d_\x00-\u03ff]|[\d.,:;?!()∎■□◻。 %]")
_MARKUP = (
    r"(?P<comment><!--+(?P<comment_text>(?s:.*?))-+->)|(?<=\\)%|(?<!\\)%.*|&(?:lt|gt|amp);|<br ?/?>"
    r"|\{%-? *(?:end)?raw *-?%\}|\(\\#(?P<label>eq:[\w-]+)\)"
)
_MATH_MARKUP = re.compile(
    rf"\\(?:text\w*|mathrm|mathtt|operatorname)\{{[^{{}}]*\}}|\\\\|(?P<escape>\\[_*])|{_MARKUP}"
)
_ESCAPED_MATH_MARKUP = re.compile(rf"(?P<escape>\\[!-$&-/:-@\[-`{{-~])|{_MARKUP}")
_DOUBLY_ESCAPED_BRACES = re.compile(r"(?<!\\)\\\\\{.*(?<!\\)\\\\\}")
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}


class MappedText:
    """Lines taken from `file`. `origins` has the source line and column at which each of `lines` starts."""

    def __init__(self, file: str, lines: list[str], origins: list[tuple[int, int]]) -> None:
        self.file, self.lines, self.origins = file, lines, origins
        self.text = "\n".join(lines)
        self._line_offsets = list(accumulate([len(line) + 1 for line in lines[:-1]], initial=0))

    @classmethod
    def from_file(cls, text: str, file: str) -> Self:
        lines = text.split("\n")
        return cls(file, lines, [(number, 1) for number in range(1, len(lines) + 1)])

    def locate_content(self, content: str, first_index: int) -> MappedText:
        """Map `content`, whose lines are the ends of `lines[first_index:]`, to its source positions."""
        lines = content.removesuffix("\n").split("\n")
        origins = []
        for index, line in enumerate(lines, first_index):
            index = min(index, len(self.lines) - 1)
            indent = len(line) - len(line.lstrip())
            number, column = self.origins[index]
            origins.append((number, column + max(0, self.lines[index].rfind(line.strip())) - indent))
        return MappedText(self.file, lines, origins)

    def make_token(self, text: str, offset: int, typed: bool = True) -> Token:
        """Return a token with `text` at the source position of `offset`."""
        index = bisect_right(self._line_offsets, offset) - 1
        line, column = self.origins[index]
        return make_token((text, self.file, line, max(1, column + offset - self._line_offsets[index]), typed))

    def tokenize_prose(self, start: int, end: int) -> list[Token]:
        """Return the words, digits, spaces and punctuation between the offsets `start` and `end`."""
        tokens: list[Token] = []
        for line_text in self.text[start:end].split("\n"):
            _, file, line, column, _ = self.make_token(" ", start)
            tokens += [
                make_token((r"\%" if match[0] == "%" else match[0], file, line, column + match.start(), True))
                for match in _PROSE_TOKEN.finditer(line_text)
            ]
            start += len(line_text) + 1
            if start <= end:
                tokens.append(Token(" ", file, line, column + len(line_text), False))
        return tokens

    def tokenize_comment(self, start: int, end: int) -> list[Token]:
        """Return the TeX comment that is equivalent to the HTML comment text, if that is an annotation."""
        prefix = _ANNOTATION.match(self.text, start, end)
        if prefix is None:
            return []
        tex_prefix = "%mplproof:"
        token = self.make_token(
            tex_prefix + self.text[prefix.end() : end].replace("\n", " ").rstrip(), prefix.end()
        )
        return [token._replace(column=token.column - len(tex_prefix))]

    def tokenize_formula(self, start: int, end: int, is_escaped: bool = False) -> list[Token]:
        """Return the tokens of the formula between `start` and `end`, without Markdown's own markup.

        If `is_escaped`, every backslash before a punctuation mark is a Markdown escape.
        """
        is_escaped = is_escaped or _DOUBLY_ESCAPED_BRACES.search(self.text, start, end) is not None
        pieces: list[str] = []
        offsets: list[int] = []  # the offset in `self.text` of each character of `pieces`
        comments: list[Token] = []
        position = start
        for match in (_ESCAPED_MATH_MARKUP if is_escaped else _MATH_MARKUP).finditer(self.text, start, end):
            if match["escape"]:
                replacement = match[0][1]
            elif match["label"]:
                replacement = rf"\label{{{match['label']}}}"
            elif match[0][0] == "\\" or (match[0] == "%" and self.text[match.start() - 1] == "\\"):
                continue
            else:
                replacement = _ENTITIES.get(match[0], "")
                comments += self.tokenize_comment(*match.span("comment_text")) if match["comment"] else []
            pieces += [self.text[position : match.start()], replacement]
            offsets += range(position, match.start())
            offsets += [match.start() + bool(match["escape"])] * len(replacement)
            position = match.end()
        pieces.append(self.text[position:end])
        offsets += range(position, end)
        tokens = []
        for token in tokenize("".join(pieces).replace("\n", " "), ""):
            offset = offsets[token.column - 1]
            tokens.append(self.make_token(token.text, offset, self.text.startswith(token.text, offset)))
        return sorted(tokens + comments, key=lambda token: (token.line, token.column)) if comments else tokens
