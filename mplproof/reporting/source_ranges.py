"""The source text that a claim covers, for the HTML view and the language server."""

from typing import NamedTuple

from mplproof.core.claims import Claim


class Position(NamedTuple):
    line: int  # from 1
    column: int  # from 1, in characters


class SourceRange(NamedTuple):
    start: Position
    end: Position  # exclusive


def find_claim_range(claim: Claim) -> SourceRange:
    """Return the range of `claim.file` from the first character of the claim to its last."""
    excerpt, text = claim.excerpt, claim.excerpt.text
    if excerpt.file != claim.file or not text.strip():
        return SourceRange(Position(claim.line, 1), Position(claim.line, 1))
    first_offset, last_offset = len(text) - len(text.lstrip()), len(text.rstrip()) - 1
    # A macro can reorder its arguments, so the extremes need not be at the ends of the excerpt.
    segment_offsets = [
        segment.offset for segment in excerpt.runs if first_offset < segment.offset <= last_offset
    ]
    positions = [
        Position(*excerpt.locate(offset)) for offset in (first_offset, *segment_offsets, last_offset)
    ]
    last = max(positions)
    return SourceRange(min(positions), Position(last.line, last.column + 1))
