"""Replacements of spans in an excerpt."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from mplproof.core.source import Excerpt, Span

MAX_QUOTED_LENGTH = 40  # a longer splice is applied and quoted only where its texts differ
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|[0-9.]+|[A-Za-z]\w*|[<>!]=|\s+|.", re.DOTALL)


class SpliceError(Exception):
    """An edited expression has no text of its own, as with the logarithms that stand for `\\log_3 x`."""


class Splice(NamedTuple):
    excerpt: Excerpt
    span: Span
    new: str

    @property
    def old(self) -> str:
        return self.excerpt.text[slice(*self.span)]


def apply_splices(excerpt: Excerpt, splices: list[Splice]) -> str:
    """Return the text of `excerpt` after those `splices` that lie in it, which must not overlap."""
    text, limit = excerpt.text, len(excerpt.text)
    for _, (start, end), new in sorted(
        (splice for splice in splices if splice.excerpt == excerpt), reverse=True
    ):
        if end > limit:
            raise SpliceError
        text, limit = text[:start] + new + text[end:], start
    return text


def split_hunks(splice: Splice, is_fine: bool) -> list[Splice]:
    """Return `splice` without the tokens that it keeps: at its ends or, if `is_fine`, anywhere."""
    old, new = _TOKEN.findall(splice.old), _TOKEN.findall(splice.new)
    offsets = list(accumulate(map(len, old), initial=splice.span[0]))
    if is_fine:
        opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        ranges = [opcode[1:] for opcode in opcodes if opcode[0] != "equal"]
    else:
        prefix, suffix = count_common_ends(old, new)

        def is_balanced() -> bool:
            return all(
                has_balanced_brackets("".join(each[prefix : len(each) - suffix])) for each in (old, new)
            )

        while suffix and not is_balanced():
            suffix -= 1
        while prefix and not is_balanced():
            prefix -= 1
        ranges = [(prefix, len(old) - suffix, prefix, len(new) - suffix)]
    return [
        Splice(splice.excerpt, (offsets[old_start], offsets[old_end]), "".join(new[new_start:new_end]))
        for old_start, old_end, new_start, new_end in ranges
    ]


def count_common_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """Return the lengths of the common prefix of `old` and `new`, and of the common suffix after it."""
    length = min(len(old), len(new))
    prefix = next((index for index in range(length) if old[index] != new[index]), length)
    suffix = next(
        (index for index in range(length - prefix) if old[-1 - index] != new[-1 - index]), length - prefix
    )
    return prefix, suffix


def has_balanced_brackets(text: str) -> bool:
    depths = list(
        accumulate(((token in "({") - (token in ")}") for token in _TOKEN.findall(text)), initial=0)
    )
    return min(depths) == depths[-1] == 0
