"""Fold names, so that different spellings of one name compare as equal."""

import unicodedata
from functools import cache, lru_cache

APOSTROPHES = "'’‘ʼ`´"

# Letters that Unicode does not decompose, as people type them on a plain keyboard.
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


@cache
def fold_character(character: str) -> str:
    """Drop case, accents, width, spaces, hyphens, apostrophes and trademark signs."""
    if character in "\n\t":
        return character
    if character in APOSTROPHES or character in "™℠®©" or character.isspace():
        return ""
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
    return "".join(
        c
        for c in plain.translate(_PLAIN_LETTERS)
        if not (is_invisible(c) or c in APOSTROPHES or unicodedata.category(c) in ("Pd", "Zs"))
    )


def without_controls(text: str) -> str:
    """Put a space for each unprintable character. XML forbids some, and a terminal obeys them."""
    return "".join(character if character.isprintable() else " " for character in text)


def is_invisible(character: str) -> bool:
    """Zero-width marks and loose accents, which neither end a word nor change it."""
    return (
        unicodedata.category(character) == "Cf"
        or "\u0300" <= character <= "\u036f"
        or "\ufe00" <= character <= "\ufe0f"
    )


@lru_cache(maxsize=1 << 12)
def fold(name: str) -> str:
    return "".join(map(fold_character, name))
