"""Decorated letters as names: `\\tilde{L}_i^*` is `L_tilde_i_star`."""

from typing import NamedTuple

from mplproof.syntax.notation import ACCENTS, GREEK, MARKS

_ACCENT_NAMES = frozenset(ACCENTS.values()) - {""}
_MARK_NAMES = frozenset(MARKS.values())
OPAQUE_PREFIX = "opaque"  # starts the name of an uninterpreted term, whose `text` is its source


class NameParts(NamedTuple):
    stem: str
    accents: list[str]
    subscripts: list[str]
    marks: list[str]  # `sup2` is ^{(2)}

    def join(self) -> str:
        return "_".join([self.stem, *self.accents, *self.subscripts, *self.marks])

    def get_family(self) -> str:
        """Return the name without its subscripts."""
        return "_".join([self.stem, *self.accents, *self.marks])


def split_name(name: str) -> NameParts:
    stem, *words = name.split("_")
    split_name = NameParts(stem, [], [], [])
    while words and words[0] in _ACCENT_NAMES:
        split_name.accents.append(words.pop(0))
    while words and (words[-1] in _MARK_NAMES or (words[-1].startswith("sup") and _is_label(words[-1][3:]))):
        split_name.marks.insert(0, words.pop())
    split_name.subscripts.extend(words)
    return split_name


def _is_label(word: str) -> bool:
    return len(word) == 1 or word.isdigit() or word in GREEK


def count_indices(name: str) -> int:
    """Return the number of indices of the family `name` in a paper: it has a final `_` for each."""
    return len(name) - len(name.rstrip("_"))


def add_tag(name: str, tag: str) -> str:
    """Return a variant of `name` for another use of its letter. A variable with it prints as its source."""
    return f"{name.rstrip('_')}__{tag}" + "_" * count_indices(name)


def has_source_form(name: str) -> bool:
    """Return whether a variable called `name` prints as its `text`, and not as its name."""
    return name.startswith(OPAQUE_PREFIX) or "__" in name.rstrip("_")


def is_letter(name: str) -> bool:
    """Return whether `name` can only be one variable: `x`, `alpha` and `x_m` can, and `xy` cannot."""
    stem = name.partition("_")[0]
    return len(stem) == 1 or stem in GREEK
