"""Beamer overlays. All the text of a frame is read, and each formula as it stands on its last slide."""

import re

from mplproof.documents.commands.layout import print_unbraced
from mplproof.documents.commands.registry import CommandRegistry
from mplproof.documents.expander import Expander
from mplproof.documents.tokens import Token, join_text

COMMANDS = CommandRegistry()

_MAX_LOOKAHEAD_TOKENS = 400
_MAX_SPECIFICATION_TOKENS = 20
_FORMULA_END = re.compile(r"\$|\\\]|\\\)|\\end\{(?:equation|align|gather|multline|eqnarray)\*?\}")
_SPECIFICATION = re.compile(r"\\(?:only|uncover|visible|onslide|alt) ?<([^<>]*)>")


def _read_specification(expander: Expander) -> str:
    """Consume an overlay specification such as `<2-|handout:0>`, and return its part for slides.

    Text for the article or the handout alone is read too, but is no part of a formula on a slide.
    """
    parts = join_text(expander.stream.read_optional("<", ">") or ()).replace(" ", "").split("|")
    for part in parts:
        if not re.match("handout|article|trans", part):
            return part.removeprefix("beamer:")
    return "0" if expander.is_math and ":" not in parts[0] else ""


def _is_beamer_command(expander: Expander) -> bool:
    """Return whether the command just read is beamer's, and not an unknown symbol with the same name."""
    upcoming = join_text(expander.stream.stack[:-_MAX_SPECIFICATION_TOKENS:-1])
    return "beamer" in expander.state.packages or re.match(r"<[\w+.,:|()-]+>", upcoming) is not None


def _find_last_slide(specification: str) -> int:
    return max(map(int, re.findall(r"\d{1,6}", specification)), default=0)


def _is_replaced_later(expander: Expander, specification: str) -> bool:
    """Return whether `specification` ends before a slide that the current formula mentions elsewhere."""
    if not re.search(r"[\d+)]$", specification):
        return False
    upcoming = _FORMULA_END.split(join_text(expander.stream.stack[:-_MAX_LOOKAHEAD_TOKENS:-1]))[0]
    later_specifications = _SPECIFICATION.findall(upcoming)
    if "+" in specification:
        return any("+" in later for later in later_specifications)
    last_slide = max([expander.state.last_slide, *map(_find_last_slide, later_specifications)])
    return _find_last_slide(specification) < last_slide


def _record_slide(expander: Expander, specification: str) -> None:
    """Keep `state.last_slide` equal to the last slide mentioned so far in the current formula."""
    formula = next((group for group in expander.groups if group.is_math), None)
    if formula is not expander.state.overlay_formula:
        expander.state.overlay_formula, expander.state.last_slide = formula, 0
    expander.state.last_slide = max(expander.state.last_slide, _find_last_slide(specification))


@COMMANDS.register("only uncover visible onslide action alert structure", redefinable=True)
def _print_overlay(expander: Expander, command: Token) -> None:
    stream = expander.stream
    if not _is_beamer_command(expander):
        expander.output.append(command)
        return
    if command.text == r"\onslide":
        _ = stream.accept("*") or stream.accept("+")
    specification = _read_specification(expander)
    if command.text == r"\onslide" and stream.peek_nonspace() != "{":
        return
    content = stream.read_argument()
    if command.text == r"\only" and not specification and not expander.is_math:
        specification = _read_specification(expander)
    if command.text not in (r"\alert", r"\structure"):
        _record_slide(expander, specification)
        is_replaced = (
            command.text == r"\only" and expander.is_math and _is_replaced_later(expander, specification)
        )
        if specification == "0" or is_replaced:
            return
    print_unbraced(expander, command, content)


@COMMANDS.register("alt temporal", redefinable=True)
def _print_last_alternative(expander: Expander, command: Token) -> None:
    if not _is_beamer_command(expander):
        expander.output.append(command)
        return
    is_open_ended = _read_specification(expander).endswith("-")
    alternatives = [expander.stream.read_argument() for _ in range(2 if command.text == r"\alt" else 3)]
    print_unbraced(expander, command, alternatives[-2 if is_open_ended else -1])


@COMMANDS.register("item")
def _begin_item(expander: Expander, command: Token) -> None:
    expander.output.append(command)
    if "beamer" in expander.state.packages:
        _read_specification(expander)
