"""Uninterpreted terms, each named by its own source, as a function of the indices that it mentions."""

import zlib
from collections.abc import Container, Sequence

from mplproof.core.expressions import Expr, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.source import Location
from mplproof.syntax.names import OPAQUE_PREFIX
from mplproof.syntax.notation import NAME_KINDS
from mplproof.syntax.tree import SyntaxTree, get_tokens

_MAX_PARAMETERS = 4
_LAYOUT_KINDS = ("{", "}")


def make_opaque_term(
    trees: Sequence[SyntaxTree], parameter_letters: Container[str], start: int | None = None
) -> Expr:
    """Return the term that spans the consecutive `trees`, from the offset `start` or their own start.

    It is a function of those of its letters that are in `parameter_letters`. Two terms have one name exactly
    if they have the same tokens, up to the names of those letters.
    """
    excerpt, end = trees[0].excerpt, trees[-1].end
    start = trees[0].start if start is None else start
    parameters: dict[str, int] = {}
    key_parts: list[str] = []
    template: list[str] = []
    offset = start
    for position, tree in enumerate(trees):
        if position:
            key_parts.append(
                "".join(excerpt.text[trees[position - 1].end : tree.start].split()).replace("\\,", "")
            )
        for token in get_tokens(tree):
            is_parameter = (
                token.kind in NAME_KINDS and token.value in parameter_letters and token.start >= offset
            )
            if is_parameter and (token.value in parameters or len(parameters) < _MAX_PARAMETERS):
                placeholder = f"#{parameters.setdefault(token.value, len(parameters))}"
                is_script = excerpt.text[token.start - 1 : token.start] in ("_", "^")
                follows_letter = excerpt.text[token.start - 1 : token.start].isalpha()
                template += [
                    excerpt.text[offset : token.start].replace("#", ""),
                    f"{{{placeholder}}}" if is_script else " " * follows_letter + placeholder,
                ]
                key_parts.append(placeholder)
                offset = token.end
            elif token.kind not in _LAYOUT_KINDS or len(trees) > 1 or token.start > start < token.end < end:
                is_generic = token.kind in ("relation", "bigop", "pm", "integral", "*", "mod", "subset")
                key_parts.append(excerpt.text[token.start : token.end] if is_generic else token.value)
    template.append(excerpt.text[offset:end].replace("#", ""))
    checksum = zlib.crc32(" ".join(key_parts).encode(errors="replace"))
    location = Location(excerpt, (start, end), (start, end))
    text = " ".join("".join(template).replace("&", "").split())
    head = Variable(f"{OPAQUE_PREFIX}{checksum:08x}", location, text)
    return (
        make_call(Operator.APPLY, head, *map(Variable, parameters), location=location) if parameters else head
    )


def is_opaque(name: str) -> bool:
    return name.startswith(OPAQUE_PREFIX)
