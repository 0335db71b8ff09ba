"""The entries of an answer: which products each block is about, and what its heading says."""

from bisect import bisect_left
from collections.abc import Sequence
from operator import itemgetter

from scorer.picks import labels
from scorer.picks.advice import Advice
from scorer.picks.clauses import REACH, Name, clauses_in, tidy
from scorer.picks.phrases import lead_of
from scorer.text.blocks import FIELD, Block, Outline
from scorer.text.language import is_everyday
from scorer.text.sentences import sentences_in

LONGEST_ENTRY = 15
"""How many blocks back an entry's name is looked for."""

Products = tuple[str, ...]


class Entries:
    def __init__(self, outline: Outline, named: Sequence[Name]) -> None:
        self._text, self._is_scraped, self._named = outline.text, outline.is_scraped, named
        self.name_starts = [*map(itemgetter(1), named)]
        self.products = frozenset(map(itemgetter(0), named))
        self._offered: dict[Block, Products] = {}
        self._headings: dict[Block, Advice | labels.ByNeed | None] = {}

    def names_in(self, start: int, end: int) -> Sequence[Name]:
        starts = self.name_starts
        return self._named[bisect_left(starts, start) : bisect_left(starts, end)]

    def subject_of(self, block: Block | None) -> Products:
        """The entry that a line opens, stands under or adds to, as "Battery: 9 hours" does."""
        for _ in range(LONGEST_ENTRY):
            if not block or not block.parent:
                break
            if offered := self._offered_by(block):
                return offered
            words = self._text[block.start : min(block.end, block.start + 80)]
            lead, colon, value = words.partition(":")
            names_a_rival = len(lead.split()) > 2 and value.lstrip()[:1].isupper()
            is_field = bool(FIELD.match(words)) and not names_a_rival
            if colon and not is_field and (labels.is_award(lead) or not is_everyday(lead)):
                break  # it is an entry of its own, though its product is not rostered
            adds = is_field or (colon and block.kind == ("item" if self._is_scraped else "text"))
            block = block.previous if adds and not self._offered_by(block.parent) else block.parent
        return ()

    def advice_over(self, entry: Block) -> Advice | labels.ByNeed | None:
        """What its heading says. The heading of a list does not cover the text after the list."""
        heading = entry.parent
        is_after_a_list = entry.kind == "text" and heading and heading.children[0].kind == "item"
        return None if is_after_a_list else self._heading(heading)

    def _offered_by(self, block: Block) -> Products:
        """The products that a block opens by offering."""
        if block not in self._offered:
            self._offered[block] = self._find_offered(block)
        return self._offered[block]

    def _find_offered(self, block: Block) -> Products:
        if block.kind == "row" or not self.names_in(block.margin, block.end):
            return ()
        start, end = next(sentences_in(self._text, block.start, block.end))
        if not (names := self.names_in(block.margin, end)):
            return ()
        if len(names) == 1 and names[0][1] <= start:
            return (names[0][0],)
        if FIELD.match(self._text[start : start + 12].partition(":")[0] + ":"):
            return ()
        clause = next(clauses_in(self._text, start, end, names))
        return () if lead_of(clause) is None else clause.products

    def _heading(self, heading: Block | None) -> Advice | labels.ByNeed | None:
        if not heading or not heading.parent or self._offered_by(heading):
            return None
        if heading not in self._headings:
            self._headings[heading] = self._read_heading(heading)
        return self._headings[heading]

    def _read_heading(self, heading: Block) -> Advice | labels.ByNeed | None:
        last = heading
        while last.children:
            last = last.children[-1]
        covered = {name[0] for name in self.names_in(heading.end, last.end)}
        covers_all = len(covered) == len(self.products) > 1
        words = tidy(self._text[max(heading.start, heading.end - REACH) : heading.end])
        found = labels.from_heading(words, is_label=heading.kind != "text", covers_all=covers_all)
        is_a_subgroup = not found and heading.kind == "label" and not labels.ASIDE.match(words)
        return self._heading(heading.parent) if is_a_subgroup else found
