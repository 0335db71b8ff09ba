"""Names that are also ordinary English."""

import gzip
from functools import cache
from importlib.resources import files


def is_everyday(words: str) -> bool:
    return words.lower() in _english()


@cache
def _english() -> frozenset[str]:
    packed = files("scorer").joinpath("words/english.txt.gz").read_bytes()
    return frozenset(gzip.decompress(packed).decode().split())
