"""Fit text into a picture. SVG does not wrap text, so its width is estimated here."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from evidence.names import without_controls
from publisher.site.png import drawable

BOLD = 1.07
"""How much wider bold letters are."""
_WORD = re.compile(r"[^ /]*[ /]|[^ /]+")


@dataclass(frozen=True)
class Canvas:
    """A picture's shape, in SVG units. With no height, it is as tall as its contents."""

    width: int
    height: int
    most_rows: int
    spelled: Callable[[str], str] = str
    text_width: float = 1
    """How wide the font's Latin letters are, where 1 allows for any font that a reader may have."""

    def lines(self, text: str, size: float, width: float) -> list[str]:
        """Nothing is cut short, since two products' names may differ only in their last word."""
        room, lines, used = width / size, [""], 0.0
        for word in _WORD.findall(self.written(text)):
            for piece in [word] if self._ems(word.rstrip()) <= room else word:
                if piece.strip() and used + self._ems(piece.rstrip()) > room:
                    lines.append("")
                    used = 0
                lines[-1] += piece
                used += self._ems(piece)
        return [line.strip() for line in lines]

    def width_of(self, text: str, size: float) -> float:
        return size * self._ems(self.written(text))

    def written(self, text: str) -> str:
        """XML forbids control characters."""
        return self.spelled(without_controls(text))

    def _ems(self, text: str) -> float:
        return _width_in_ems(text, self.text_width)


@lru_cache(maxsize=1 << 12)
def _width_in_ems(text: str, text_width: float) -> float:
    return sum(_em(character, text_width) for character in text)


def _em(character: str, text_width: float) -> float:
    if character in "MWmw@%…ЖШЩЮжшщю" or unicodedata.east_asian_width(character) in "WF":
        return 1
    if character in " ,.:'()/-Iijlftr":
        return 0.32 * text_width
    ems = 0.72 if character.isupper() else 0.56
    return ems * (text_width if character.isascii() else 1.15)


TALL = Canvas(440, 0, most_rows=8)
"""For an article, where it must be read on a phone."""
WIDE = Canvas(640, 336, most_rows=6, spelled=drawable, text_width=0.92)
"""The shape in which social networks show a link's image."""
