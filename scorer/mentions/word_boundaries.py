"""Where a name ends, and when it is only part of something longer."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import accumulate
from typing import Literal

from evidence.names import fold, is_invisible
from scorer.text.language import split_words

Boundary = Literal["clean", "joined", "inside"]
"""`joined` means that only a change of case or a digit marks the boundary, as in ProQuorva."""

_PUNCTUATION = frozenset(" \n\r\t,;:/()-'’")
_UNSPACED = re.compile("CJK|HIRAGANA|KATAKANA|HANGUL|THAI|LAO|KHMER|MYANMAR|HALFWIDTH")
_WORD_PART = re.compile(
    r"(?<=[a-z])(?=[A-Z\d])|(?<=\d)(?=[A-Za-z])|(?<=[A-Z])(?=[A-Z][a-z]|\d)|(?=&)|(?<=&)"
)
_DASH = re.compile(r"\s[-–]|[-–]\s|[—―]")
_PARTICLES = re.compile(
    "(?:앱|은|는|이|가|을|를|의|에|서|게|도|만|와|과|로|으로|랑|나|보다|부터|까지|처럼|같은|라는|라고|입니다"
    "|예요|요|다|든지?|며|하고|한테|마저|조차|밖에|뿐|인데|라면|라도|고|야){1,4}(?![가-힣])"
)
_KATAKANA_NOUN = re.compile(
    "(?:アプリ|サービス|プラン|カード|クラウド|モバイル|シリーズ|プロ|ゴールド|プレミアム|プラス|ペイ|ポイント"
    "|ビジネス|ストア|ユーザー|アカウント|ショップ|スタンダード|ライト)+(?![ァ-ー])"
)
_KATAKANA_WORD = re.compile("(?![ァィゥェォッャュョンー])[ァ-ー]{2}")
SHORT_NAME = 3
"""A Korean or katakana name of up to this many characters is often the start of another word."""


@cache
def unspaced_script(character: str) -> str | None:
    """The character's script, if words in it are not set apart by spaces.

    Korean is included. It has spaces, but its particles join the name before them.
    """
    name = unicodedata.name(character, "") if character else ""
    return script[0] if (script := _UNSPACED.match(name)) else None


def boundaries(text: str, start: int, end: int) -> tuple[Boundary, Boundary]:
    if text[start - 1 : start] in _PUNCTUATION and text[end : end + 1] in _PUNCTUATION:
        return "clean", "clean"  # the usual case, which no test below would change
    left, is_short = _left_boundary(text, start), end - start <= SHORT_NAME
    last, after = text[end - 1], text[end : end + 1]
    if (script := unspaced_script(last)) == unspaced_script(after) == "HANGUL":
        return left, "clean" if not is_short or _PARTICLES.match(text, end) else "inside"
    if script == unspaced_script(after) == "KATAKANA" and after != "・":
        compound = _KATAKANA_NOUN if is_short else _KATAKANA_WORD
        return left, "clean" if compound.match(text, end) else "inside"
    return left, right_boundary(text, end)


def _left_boundary(text: str, start: int) -> Boundary:
    before, first = _neighbour(text, start, -1), text[start]
    if unspaced_script(before) == unspaced_script(first) == "HANGUL":
        return "inside"
    if _separates(before, first):
        return "clean"
    opens_a_word = first.isupper() and (
        not before.isupper() or text[start + 1 : start + 2].islower()
    )
    return "joined" if opens_a_word or (before.isdecimal() and first.isalpha()) else "inside"


def right_boundary(text: str, end: int) -> Boundary:
    last, after = text[end - 1], _neighbour(text, end - 1, 1)
    if last.isdecimal() and re.match(r"\.?\d", text[end : end + 2]):
        return "inside"  # Flux 2 is not Flux 2.5
    if after and unicodedata.category(after)[0] == "M":
        return "inside"
    if _separates(after, last) or last in "+#!":
        return "clean"
    closes_a_word = after.isupper() and (not last.isupper() or text[end + 1 : end + 2].islower())
    return "joined" if closes_a_word or after.isdecimal() else "inside"


@lru_cache(maxsize=1 << 12)
def is_spaced_like(written: str, name: str) -> bool:
    """Words may be run together, but "a way" is not Away and "Nimbo – Desk" is two things."""
    if _DASH.search(written) and not _DASH.search(name):
        return False
    words = split_words(written)
    allowed = _word_ends([part for word in split_words(name) for part in _WORD_PART.split(word)])
    return _word_ends(words) <= allowed or all(len(w) > 2 and w.istitle() for w in words)


def _word_ends(words: list[str]) -> set[int]:
    return set(accumulate(len(fold(word)) for word in words))


def _neighbour(text: str, index: int, step: int) -> str:
    index += step
    while 0 <= index < len(text) and is_invisible(text[index]):
        index += step
    if not 0 <= index < len(text):
        return ""
    # An underscore between letters makes an identifier.
    if text[index] == "_" and text[index + step : index + step + 1].isalnum():
        return "a"
    return text[index]


def _separates(outside: str, inside: str) -> bool:
    if not (outside.isalpha() or outside.isdecimal()) or outside == "ʼ":
        return True
    scripts = unspaced_script(outside), unspaced_script(inside)
    return any(scripts) and scripts != ("KATAKANA", "KATAKANA")
