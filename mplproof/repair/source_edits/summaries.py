"""A repair in words, such as "turn `+` into `-` and assume `x > 0`"."""

from collections import Counter
from collections.abc import Callable, Iterator

from mplproof.core.expressions import Expr
from mplproof.core.statements import Statement
from mplproof.elaboration.sets import MEMBERSHIP
from mplproof.repair.source_edits.splices import MAX_QUOTED_LENGTH, Splice, split_hunks
from mplproof.repair.terms import get_comparators
from mplproof.syntax.printers.plain import format_plain


def summarize_splices(
    splices: list[Splice], old: Statement, new: Statement, format_hypothesis: Callable[[Expr], str]
) -> str:
    """Describe `splices`, which are in the claim, and the hypotheses of `new` that `old` lacks."""
    counts: Counter[str] = Counter()
    for splice in splices:
        is_short = max(len(splice.old), len(splice.new)) <= MAX_QUOTED_LENGTH
        counts.update(map(_describe_splice, [splice] if is_short else split_hunks(splice, is_fine=False)))
    phrases = [phrase + f" in {count} places" * (count > 1) for phrase, count in counts.items()]
    return _join_phrases(phrases + _describe_hypotheses(old, new, format_hypothesis))


def summarize_difference(old: Statement, new: Statement) -> str:
    """Describe the change from `old` to `new` in plain notation, for an edit that has no source text."""
    pairs = _find_differences(old.claim, new.claim)
    phrases = [f"write `{format_plain(after)}` for `{format_plain(before)}`" for before, after in pairs]
    return _join_phrases(phrases + _describe_hypotheses(old, new, format_plain))


def _describe_splice(splice: Splice) -> str:
    old, new = (" ".join(text.split()) for text in (splice.old, splice.new))
    if old and new:
        return f"turn `{old}` into `{new}`"
    return f"insert `{new}`" if new else f"remove `{old}`"


def _describe_hypotheses(
    old: Statement, new: Statement, format_hypothesis: Callable[[Expr], str]
) -> list[str]:
    phrases = []
    for before, after in zip(old.given, new.given, strict=False):
        if before != after:
            is_kept = before.text == MEMBERSHIP  # `n in N` stays
            phrases.append(
                f"`{format_hypothesis(after)}`"
                + f" in place of `{format_hypothesis(before)}`" * (not is_kept)
            )
    phrases += [f"`{format_hypothesis(hypothesis)}`" for hypothesis in new.given[len(old.given) :]]
    return [f"assume {_join_phrases(phrases)}"] if phrases else []


def _join_phrases(phrases: list[str]) -> str:
    return " and ".join([", ".join(phrases[:-1]), phrases[-1]] if len(phrases) > 1 else phrases)


def _find_differences(old: Expr, new: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Yield the smallest pairs of corresponding subexpressions of `old` and `new` that differ."""
    if old == new:
        return
    heads = [(each.operator, get_comparators(each), len(each.args)) for each in (old, new)]
    if not old.args or heads[0] != heads[1]:
        yield old, new
        return
    for pair in zip(old.args, new.args, strict=True):
        yield from _find_differences(*pair)
