"""The text of one link, cut out of its display, with the source position of each character."""

from collections.abc import Sequence

from mplproof.core.source import Excerpt, Segment, Span
from mplproof.syntax.clauses import parse_formula
from mplproof.syntax.tree import Chain


def isolate_link(link: Chain) -> Chain:
    """Return `link` parsed from an excerpt of its own, which a repair can edit and read again.

    If that text does not parse as one relation, `link` is returned unchanged.
    """
    (left, right), [relation] = link.sides, link.relations
    if (
        left.excerpt is right.excerpt
        and not (right.excerpt.text[: left.start] + right.excerpt.text[right.end :]).strip()
    ):
        return link
    pieces = [
        (left.excerpt, (left.start, left.end)),
        (right.excerpt, relation.span),
        (right.excerpt, (right.start, right.end)),
    ]
    match parse_formula(_join_pieces(pieces)):
        case [clause] if isinstance(clause.tree, Chain) and [each.kind for each in clause.tree.relations] == [
            relation.kind
        ]:
            return clause.tree
    return link


def _join_pieces(pieces: Sequence[tuple[Excerpt, Span]]) -> Excerpt:
    """Join the spans of `pieces`. Typed white space between two is kept; other text becomes a space."""
    text, runs = "", list[Segment]()
    previous_excerpt, previous_end = None, 0
    for excerpt, (start, end) in pieces:
        if (
            excerpt is previous_excerpt
            and previous_end <= start
            and not excerpt.text[previous_end:start].strip()
        ):
            start = previous_end
        elif previous_excerpt is not None:
            runs.append(Segment(len(text), *excerpt.locate(start), typed=False))
            text += " "
        is_same_file = excerpt.file == pieces[-1][0].file
        for offset in (start, *[run.offset for run in excerpt.runs if start < run.offset < end]):
            is_typed = excerpt.run_at(offset).typed and is_same_file
            runs.append(Segment(len(text) + offset - start, *excerpt.locate(offset), is_typed))
        text += excerpt.text[start:end]
        previous_excerpt, previous_end = excerpt, end
    return Excerpt(text, pieces[-1][0].file, tuple(runs))
