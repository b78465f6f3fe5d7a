"""Prepares a user's text for one line of output."""

MAX_LINE_WIDTH = 110


def escape_control_characters(text: str) -> str:
    """Return `text` on one line, with each character that could control a terminal as an escape sequence."""
    if text.isprintable():
        return text
    return "".join(map(_escape_character, text))


def _escape_character(character: str) -> str:
    if character.isprintable():
        return character
    return " " if character.isspace() else ascii(character)[1:-1]


def _count_common_characters(first: str, second: str) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))


def abbreviate_change(before: str, after: str) -> str:
    """Return `after` on one line or, if it is too long, its part that differs from `before`, with context."""
    before, after = " ".join(before.split()), " ".join(after.split())
    if len(after) <= MAX_LINE_WIDTH:
        return after
    change_start = _count_common_characters(before, after)
    change_end = max(change_start, len(after) - _count_common_characters(before[::-1], after[::-1]))
    context_width = max(MAX_LINE_WIDTH // 5, (MAX_LINE_WIDTH - (change_end - change_start)) // 2)
    start = after.rfind(" ", 0, max(0, change_start - context_width)) + 1
    end = after.find(" ", change_end + context_width)
    prefix = "... " if start > 0 else ""
    return prefix + (after[start:] if end < 0 else f"{after[start:end]} ...")
