"""Find every place where one of many names is spelled, in one pass over the text."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
from ahocorasick_rs import AhoCorasick

from evidence.names import fold, fold_character

_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_ASCII_WIDTHS = np.array([len(fold_character(chr(code))) for code in range(128)] + [0])
_ASCII_DROPPED = bytes(code for code in range(128) if not _ASCII_WIDTHS[code])


class Spotter:
    def __init__(self, names: Iterable[str]) -> None:
        self._keys = sorted({fold(name) for name in names} - {""})
        self._automaton = AhoCorasick(self._keys)

    def spot(self, text: str) -> Iterator[tuple[str, int, int]]:
        """(folded name, start, end) for every spelling, overlapping or inside a word."""
        folded, origins = _fold_with_origins(text)
        # Overlapping, because the longest spelling may fail a later test that a shorter passes.
        for key, start, end in self._automaton.find_matches_as_indexes(folded, overlapping=True):
            first, last = int(origins[start]), int(origins[end - 1])
            splits_a_character = (start and origins[start - 1] == first) or (
                end < len(folded) and origins[end] == last
            )
            if not splits_a_character:
                yield self._keys[key], first, last + 1


def _fold_with_origins(text: str) -> tuple[str, np.ndarray]:
    """`fold(text)`, and each folded character's index in `text`, without a loop over ASCII."""
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    widths = _ASCII_WIDTHS[np.minimum(codes, 128)]
    widths[codes > 127] = [len(fold_character(c)) for c in _NON_ASCII.findall(text)]
    folded = _NON_ASCII.sub(lambda found: fold_character(found[0]), text)
    folded = folded.encode().lower().translate(None, _ASCII_DROPPED).decode()
    return folded, np.repeat(np.arange(len(text)), widths)
