"""Pairing of brackets and bars. Afterwards every opener has its closer, and the others are `unmatched`."""

from collections import Counter

from mplproof.syntax.notation import (
    CLOSERS,
    CLOSING_KINDS,
    NAME_KINDS,
    PREFIX_OPERATORS,
    RELATIONS,
)
from mplproof.syntax.tokens import Choose, Token

_BARS = frozenset(("|", "||", "|<", "|>", "||<", "||>"))
_OPENERS = CLOSERS.keys() - _BARS
_CLOSERS = CLOSING_KINDS - _BARS
OPERAND_STARTS = frozenset(
    {*NAME_KINDS, *CLOSERS, *PREFIX_OPERATORS, "num", "accent", "frac", "binom", "root", "underbrace"}
    | {"infinity", "...", "unknown", "unmatched", "emptyset"}
)
OPERAND_ENDS = frozenset(
    {*NAME_KINDS, *CLOSING_KINDS, "num", "!", "'", "%", "infinity", "...", "unknown", "top", "star", "dagger"}
)
_INTERVAL_ENDS = {")": "[", "]": "("}
_LIST_KINDS = RELATIONS | {",", ";"}
_PAIRING_KINDS = _BARS | _OPENERS | _CLOSERS | _LIST_KINDS


def pair_delimiters(tokens: list[Token], choose: Choose) -> list[Token]:
    """Return `tokens` with each bar resolved to an opener, a closer, a separator or an `evaluation` bar.

    `choose` selects the reading of `|a|b|c|`. A parenthesis pairs with a square bracket, as in `[0, 1)`.
    """
    stack: list[int] = []
    levels: list[list[int]] = [[]]  # for each open bracket, the indices of its own bars and separators
    has_bars = False
    for index, token in enumerate(tokens):
        kind = token.kind
        if kind not in _PAIRING_KINDS:
            continue
        if kind == "]" and index and tokens[index - 1].kind == "in":
            kind = token.kind = "("  # the interval ]0, 1[
        elif (
            kind == "["
            and stack
            and tokens[stack[-1]].value == "]"
            and tokens[index - 1].kind in OPERAND_ENDS
        ):
            kind = token.kind = ")"
        if kind in _OPENERS:
            stack.append(index)
            levels.append([])
        elif kind in _CLOSERS:
            _close_bracket(tokens, token, stack, levels, choose)
        elif kind in _BARS:
            has_bars = True
            levels[-1].append(index)
        elif kind in _LIST_KINDS and levels[-1]:
            levels[-1].append(index)
    while stack:
        _abandon_bracket(tokens, stack, levels)
    if not has_bars:
        return tokens
    _pair_bars(tokens, levels[0], choose)
    return [token for token in tokens if token.kind != "merged"]


def _close_bracket(
    tokens: list[Token], closer: Token, stack: list[int], levels: list[list[int]], choose: Choose
) -> None:
    """Pair `closer` with the top of `stack`. TeX braces and environments take precedence over brackets."""
    if closer.kind in ("}", "endarray"):
        while stack and tokens[stack[-1]].kind not in ("{", "begin"):
            _abandon_bracket(tokens, stack, levels)
    opener_kind = tokens[stack[-1]].kind if stack else ""
    if CLOSERS.get(opener_kind) != closer.kind and _INTERVAL_ENDS.get(closer.kind) != opener_kind:
        closer.kind = "unmatched"
        return
    stack.pop()
    if indices := levels.pop():
        _pair_bars(tokens, indices, choose)


def _abandon_bracket(tokens: list[Token], stack: list[int], levels: list[list[int]]) -> None:
    tokens[stack.pop()].kind = "unmatched"
    inner_indices = levels.pop()
    levels[-1] += inner_indices


def _follows_operand(tokens: list[Token], index: int) -> bool:
    if index > 1 and tokens[index - 2].kind in ("^", "_") and tokens[index - 1].kind in ("*", "+", "-"):
        return True
    return index > 0 and tokens[index - 1].kind in OPERAND_ENDS


def _pair_bars(tokens: list[Token], indices: list[int], choose: Choose) -> None:
    """Resolve the bars among `indices`, which are the bars and separators of one bracket level."""
    stack: list[int] = []
    remaining = Counter(tokens[index].kind for index in indices)
    for position, index in enumerate(indices):
        token = tokens[index]
        if token.kind not in _BARS:
            continue
        remaining[token.kind] -= 1
        bar, side = token.kind.rstrip("<>"), token.kind.lstrip("|")
        following_kind = tokens[index + 1].kind if index + 1 < len(tokens) else ""
        can_close = bool(stack) and tokens[stack[-1]].kind == bar + "<"
        is_mistyped_closer = (
            side == "<" and can_close and _follows_operand(tokens, index) and not remaining[bar + ">"]
        )
        if is_mistyped_closer:  # `\lVert v \lVert`
            side = ">"
        elif side == ">" and not can_close and not _follows_operand(tokens, index) and remaining[bar + ">"]:
            side = "<"
        elif not side:
            if not _follows_operand(tokens, index) and not (can_close and tokens[index - 1].kind == "*"):
                side = "<"
            elif can_close:
                is_ambiguous = bar == "|" and following_kind in OPERAND_STARTS and remaining[bar] > len(stack)
                side = "<" if is_ambiguous and choose(2) else ">"
            elif following_kind not in ("_", "^") and _has_closer(tokens, indices, position, bar):
                side = "<"
        if side == "<":
            token.kind = bar + side
            stack.append(index)
        elif side == ">" and can_close:
            token.kind = bar + side
            stack.pop()
        elif following_kind in ("_", "^") and bar == "|":
            token.kind = "evaluation"
        elif bar == following_kind == "|":  # the separator of `D(p || q)`
            token.kind, token.end, tokens[index + 1].kind = "||", tokens[index + 1].end, "merged"
        else:
            token.kind = bar
    for index in stack:
        is_separator = _follows_operand(tokens, index) or (index > 0 and tokens[index - 1].kind == "*")
        tokens[index].kind = tokens[index].kind.rstrip("<") if is_separator else "unmatched"


def _has_closer(tokens: list[Token], indices: list[int], position: int, bar: str) -> bool:
    """Return whether the bar at `indices[position]`, which follows an operand, can open a pair."""
    later = indices[position + 1 : position + 12]
    if later and later[0] == indices[position] + 1 and tokens[later[0]].kind == bar == "|":
        later = later[1:]  # `2||x||` needs a second pair of adjacent bars
        return len(later) > 1 and later[1] == later[0] + 1 and _follows_operand(tokens, later[0])
    for index in later:
        kind = tokens[index].kind
        if kind in _LIST_KINDS:
            return False
        if kind in (bar, bar + ">"):
            return _follows_operand(tokens, index)
    return False
