"""The warning for a round or square bracket that has no partner in its sentence."""

import re
from collections.abc import Iterator

from mplproof.documents.model import Formula, Sentence
from mplproof.documents.tokens import SourceError, Token, Tokens, join_text, make_command_set, read_argument

_CLOSERS = {"(": ")", "[": "]"}
_BRACKETS = frozenset("()[]")
_UNPRINTED_ARGUMENT_COMMANDS = make_command_set("label tag footnote")
_REVERSED_INTERVAL_PREFIXES = (r"\in", "=", r"\left", "")  # what may precede the `]` of `]0, 1]`


def find_unmatched_brackets(sentence: Sentence) -> Iterator[SourceError]:
    """Yield a warning for each bracket that no formula and no prose of `sentence` closes or opens."""
    if sentence.container:
        return
    formulas = sentence.formulas
    unmatched = [*_find_unmatched_in_formula(formula) for formula in formulas]
    if not unmatched:
        return
    formula_balance = sum(1 if token.text in _CLOSERS else -1 for token in unmatched)
    prose_balance = sentence.parts.count("(") - sentence.parts.count(")")
    if formula_balance in (0, -prose_balance) or any(map(_has_reversed_interval_end, formulas)):
        return
    item_labels = [
        formula.tokens[-1] for formula in formulas if re.fullmatch(r"\w+\)", join_text(formula.tokens))
    ]
    for token in unmatched:
        if (token.text in _CLOSERS) == (formula_balance > 0) and token.typed and token not in item_labels:
            yield SourceError(f"this `{token.text}` has no partner", token, code="unmatched-bracket")


def _iterate_printed_tokens(tokens: Tokens) -> Iterator[Token]:
    index = 0
    while index < len(tokens):
        token = tokens[index]
        index += 1
        if token.text in _UNPRINTED_ARGUMENT_COMMANDS:
            index = read_argument(tokens, index)[1]
        elif token.text != " ":
            yield token


def _find_unmatched_in_formula(formula: Formula) -> list[Token]:
    """Return the unmatched brackets. `[0, 1)` and `]0, 1[` are intervals, and `\\right.` closes anything."""
    texts = [token.text for token in formula.tokens]
    if _BRACKETS.isdisjoint(texts) or "#" in texts:  # `#` delimits short verbatim text
        return []
    unmatched: list[Token] = []
    stack: list[tuple[Token, bool]] = []  # each open bracket, and whether a comma has followed it
    previous = ""
    for token in _iterate_printed_tokens(formula.tokens):
        text = token.text
        if text == "." and previous in (r"\left", r"\right"):
            return []
        if text in (",", ";") and stack:
            stack[-1] = stack[-1][0], True
        elif text in _BRACKETS:
            opener, has_comma = (stack[-1][0].text, stack[-1][1]) if stack else ("", False)
            ends_interval = has_comma and (text in ")]" or (text == "[" and opener == "]"))
            if _CLOSERS.get(opener) == text or ends_interval:
                stack.pop()
            elif text in _CLOSERS or (text == "]" and previous in _REVERSED_INTERVAL_PREFIXES):
                stack.append((token, False))
            else:
                unmatched.append(token)
        previous = text
    return unmatched + [token for token, _ in stack]


def _has_reversed_interval_end(formula: Formula) -> bool:
    """Return whether `formula` has an interval such as `[0, 1[`, which counts as two open brackets."""
    punctuation = "".join(token.text for token in formula.tokens if token.text in "()[],;")
    return re.search(r"\[[,;]\[", punctuation) is not None and not punctuation.endswith("]")
