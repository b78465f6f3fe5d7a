"""Finds installed fonts for the scripts, such as Chinese and Korean, that the PDF's own fonts lack."""

import contextlib
import re
from typing import NamedTuple

lazy from matplotlib.font_manager import findSystemFonts
lazy from matplotlib.ft2font import FT2Font

# Outside Latin, Greek, Cyrillic, punctuation and mathematics, which the embedded fonts cover.
_UNCOVERED_CHARACTER = re.compile("[^\x00-\u052f\u1d00-\u2bff\ufb00-\ufb06\U0001d400-\U0001d7ff]")


class FallbackFonts(NamedTuple):
    paths: list[str]
    missing_characters: set[str]  # those that no installed font has

    def replace_missing_characters(self, text: str) -> str:
        """Write each missing character of `text` as its code point, in place of an empty box."""
        return text.translate({ord(each): f"⟨U+{ord(each):04X}⟩" for each in self.missing_characters})


def find_fallback_fonts(text: str) -> FallbackFonts:
    """Return the installed fonts that `text` needs. Most texts need none, and look the same everywhere."""
    paths, missing_characters = [], set(_UNCOVERED_CHARACTER.findall(text))
    for path in sorted(findSystemFonts(), key=_rank_font) if missing_characters else ():
        with contextlib.suppress(OSError, RuntimeError):
            font = FT2Font(path)
            if covered := {
                character for character in missing_characters if font.get_char_index(ord(character))
            }:
                paths.append(path)
                missing_characters -= covered
        if not missing_characters:
            break
    return FallbackFonts(paths, missing_characters)


def _rank_font(path: str) -> tuple[bool, str]:
    return re.search("bold|italic|oblique|black|light|thin", path, re.IGNORECASE) is not None, path
