"""Whether the words and entries around an everyday name are products."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from itertools import islice

from scorer.text.blocks import Block, Outline
from scorer.text.language import is_everyday
from scorer.text.sentences import skip

MOST_COLUMNS = 30

_WORD = re.compile(r"[^\W_]{1,40}")
_FIRST_WORD = re.compile(r"\W*(?:[A-Z]\w* (?=[A-Za-z]))?")
_LEAD = re.compile(r"[^:→—–\t]{1,100}[:→—–]\W*")
_TAB = re.compile(r"\t")

_Place = tuple[Block | None, str, int]
"""Entries are siblings if they have the same parent, kind and column. Column 1 follows a label."""


@lru_cache(maxsize=1 << 12)
def is_coined(word: str) -> bool:
    """Whether a word is written as only a name would be: camel-cased, or not in the dictionary."""
    if re.search("[a-z][A-Z]", word):
        return True
    return word.istitle() and word.isalpha() and len(word) > 3 and not is_everyday(word)


class Neighbours:
    def __init__(self, outline: Outline, name_starts: Collection[int]) -> None:
        self._outline, self._text, self._name_starts = outline, outline.text, name_starts
        self._entries: dict[_Place, int] = defaultdict(int)
        self._products: dict[_Place, int] = defaultdict(int)
        self._parts: dict[Block, tuple[list[int], list[bool]]] = {}

    def is_product(self, index: int) -> bool:
        """Whether the word at this index starts a rostered name, or looks like a product's name."""
        if index in self._name_starts:
            return True
        return bool((word := _WORD.match(self._text, index)) and is_coined(word[0]))

    def is_among_products(self, index: int, *, or_alone: bool = True) -> bool:
        """Whether the entry that starts here is in a list, column or row of products.

        An entry with no siblings is, unless it stands under a product, which it then describes.
        """
        block = self._outline.block_at(index)
        if not (parent := block.parent):
            return or_alone
        if block not in self._parts:
            self._count_children(parent)
        starts, are_products = self._parts[block]
        column = max(bisect_right(starts, index) - 1, 0)
        place, is_own = (parent, block.kind, column), are_products[column]
        others, products = self._entries[place] - 1, self._products[place] - is_own
        if block.kind == "row" and column:
            is_beside_one = sum(are_products[1:]) > is_own
            if is_beside_one or parent.kind != "row":  # a header has no column of entries
                is_whole_cell = self._text.startswith("\t", skip(_WORD, self._text, index))
                return is_beside_one and (products > 0 or is_whole_cell)
        if parent.end and self._opens_with_product(parent.start):
            return products > 0
        return products > 1 or 4 * products >= others > 0 or (or_alone and not others)

    def _count_children(self, parent: Block) -> None:
        for block in parent.children:
            self._parts[block] = self._find_parts(block)
            for column, is_product in enumerate(self._parts[block][1]):
                self._entries[parent, block.kind, column] += 1
                self._products[parent, block.kind, column] += is_product

    def _find_parts(self, block: Block) -> tuple[list[int], list[bool]]:
        """Where each cell starts, or a line and its label's value, and whether with a product."""
        starts = [block.start]
        if block.kind == "row":
            tabs = _TAB.finditer(self._text, block.start, block.end)
            starts += [tab.end() for tab in islice(tabs, MOST_COLUMNS)]
        elif lead := _LEAD.match(self._text, block.start, block.end):
            starts.append(lead.end())
        return starts, [*map(self._opens_with_product, starts)]

    def _opens_with_product(self, start: int) -> bool:
        """A maker's name or "The" may come first."""
        second = skip(_FIRST_WORD, self._text, start, start + 40)
        return self.is_product(start) or self.is_product(second)
