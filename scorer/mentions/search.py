"""Find every place where one of many names is spelled, in one pass over the text."""

from collections.abc import Iterable

import numpy as np
from ahocorasick_rs import AhoCorasick, Implementation

from evidence.names import fold, fold_character

_ASCII_WIDTHS = bytes(len(fold_character(chr(code))) for code in range(128)).ljust(256, b"\0")
_ASCII_DROPPED = bytes(code for code in range(128) if not _ASCII_WIDTHS[code])


class NameSearch:
    def __init__(self, names: Iterable[str]) -> None:
        self._keys = sorted({fold(name) for name in names} - {""})
        # The default automaton takes quadratic time to build for a name that repeats itself.
        self._automaton = AhoCorasick(self._keys, implementation=Implementation.ContiguousNFA)

    def find(self, text: str) -> list[tuple[str, int, int]]:
        """(folded name, start, end) for each occurrence, even in a word or another name."""
        folded, origins = _fold_with_origins(text)
        found = []
        # Overlaps are kept, because a long name may fail a later test that a shorter one passes.
        for key, start, end in self._automaton.find_matches_as_indexes(folded, overlapping=True):
            first, last = origins[start], origins[end - 1]
            splits_a_character = (start and origins[start - 1] == first) or (
                end < len(folded) and origins[end] == last
            )
            if not splits_a_character:
                found.append((self._keys[key], first, last + 1))
        return found


def _fold_with_origins(text: str) -> tuple[str, memoryview]:
    """Return `fold(text)` and each folded character's index in `text`.

    The ASCII characters are folded all at once, as bytes. The others stand as "?" among them.
    """
    plain = text.encode("ascii", "replace")
    places = (np.frombuffer(plain, np.uint8) == ord("?")).nonzero()[0]
    others = [fold_character(text[place]) for place in places.tolist()]
    parts = [""] * (2 * len(others) + 1)
    parts[::2], parts[1::2] = plain.decode().split("?"), others
    folded = "".join(parts).encode().lower().translate(None, _ASCII_DROPPED).decode()
    widths = np.frombuffer(bytearray(plain.translate(_ASCII_WIDTHS)), np.uint8)
    widths[places] = [*map(len, others)]
    return folded, np.arange(len(text)).repeat(widths).data
