"""Which rostered products an answer names, where, and in what order."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from evidence.names import fold
from evidence.rosters import Product
from scorer.everyday import is_everyday
from scorer.spotting import Spotter
from scorer.visible import Visible

_ADDRESS = re.compile(r"(?:https?://|www\.|\b[a-z0-9-]+\.[a-z]{2,}/)[^\s<>()\[\]]+")


class Mention(NamedTuple):
    product: str
    """The product's slug."""
    start: int
    end: int
    words: str
    """answer[start:end]"""


class Matcher:
    def __init__(self, products: Iterable[Product]) -> None:
        self._products = {
            fold(name): product for product in products for name in (product.name, *product.aliases)
        }
        self._spotter = Spotter(self._products)

    def find(self, visible: Visible) -> list[Mention]:
        """Whole names in reading order. Where two overlap, the longer wins."""
        answer, text = visible.source.decode(), visible.text
        addresses = [found.span() for found in _ADDRESS.finditer(text)]
        spellings = sorted(self._spotter.spot(text), key=lambda found: (found[1], -found[2]))
        mentions = []
        taken = 0
        for key, start, end in spellings:
            if start < taken or any(first <= start < last for first, last in addresses):
                continue
            words = text[start:end]
            if _is_whole(text, start, end) and not (words.islower() and is_everyday(words)):
                taken = end
                first, last = visible.source_span(start, end)
                mentions.append(Mention(self._products[key].slug, first, last, answer[first:last]))
        return mentions


def positions(mentions: Iterable[Mention]) -> dict[str, int]:
    """Each product's place, by first appearance, among the distinct products named."""
    products = dict.fromkeys(mention.product for mention in mentions)
    return {product: place for place, product in enumerate(products, 1)}


def _is_whole(text: str, start: int, end: int) -> bool:
    """Not part of a longer word or of a host name."""
    before, after = text[max(start - 2, 0) : start], text[end : end + 2]
    inside_host = re.fullmatch(r"\.[a-z]", after) or (
        re.fullmatch(r"\w\.", before) and text[start].islower()
    )
    return not (before[-1:].isalnum() or after[:1].isalnum() or inside_host)
