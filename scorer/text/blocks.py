"""Split an answer into blocks, and find the block that each one stands under."""

import re
import sys
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import Literal

from scorer.text.foreign_text import SOURCES_TITLE, ForeignSpan, foreign_spans
from scorer.text.language import is_english
from scorer.text.markdown import Element, Visible
from scorer.text.sentences import lowered, skip

Kind = Literal["heading", "label", "item", "text", "row"]
"""A label is a line that serves as a heading. Text is any other line, of one or more sentences."""

LONGEST_LABEL = 120

# A block stands under the nearest earlier one that has a lower depth. Headings have 1 to 6.
_LABEL, _PARAGRAPH, _ITEM = 7, 9, 12
_LIST_STEP = 4
# Each pattern opens with one set of characters, because Python can then skip quickly to those.
_LINE_END = r"""(?<=\n) \n* | (?<=\r) (?<![,;(]\r) (?<!\bthe\r) (?![a-z,.;)—–])"""
# Scraping drops line breaks. What is left of one is a missing space, or a no-break space.
_LOST_LINE_END = r"""(?<=[.!?:]\xa0) | (?<=[a-z]\xa0) (?=[A-Z])
    | (?<=[\w)%"+][.!?]) (?<!\b[A-Z\d]\.) (?<!\bvs\.) (?= [A-Z][A-Za-z]* [ :-] | \d\.[ ]
        | (?!com|io|ai|dev)[a-z]+[ ][A-Z0-9][^.:]{0,40}: )
    | (?<=:) (?!Pros|Cons|Best|Price|Why) (?=[A-Z][^.:,\xa0]{1,50}:)
    | (?<=[\d+]\)) (?=[A-Za-z])"""
_LINE_ENDS = {
    False: re.compile(rf"[\n\r] (?: {_LINE_END} )", re.VERBOSE),
    True: re.compile(rf"[\n\r\xa0.!?:)] (?: {_LINE_END} | {_LOST_LINE_END} )", re.VERBOSE),
}
_JOINED_CAPITAL = re.compile(r"[A-Z](?:(?<=[a-z\d]B)est |(?<=[a-z]{3}.)[a-z])")
_LOWER_CASE_WORD = re.compile(r" [a-z]{3,20}\Z")
_LOST_BREAK = re.compile(
    r"""[.!?:$£€] (?: (?<=[a-z)]{2}[.!?:]) [A-Z][a-z] | (?<=[A-Za-z)][$£€]) \d
    | (?<=\.) \d\d[A-Z][a-z] | (?<=:) \xa0 )""",
    re.VERBOSE,
)
_NUMBERING = re.compile(r"[^\w$£€]*(?:(?:\d{1,2}[.)](?!\d)|\d\ufe0f?\u20e3|#\d)[^\w$£€]*)?")
_LEAD = re.compile(r"[^:→]{1,100}:")
_PRICE_AND_RATING = re.compile(r"[$£€]\d.*\)$")
_ENDS_AS_A_SENTENCE = re.compile(r" [a-z]+ [a-z]+ [^\n]{0,200}[.!]$")
FIELD = re.compile(
    r"""(?: (?:best|ideal|good|great|recommended|perfect)[ ](?:for|if|when)\b | why\b[^:]{0,30}:
    | (?:key[ ]|main[ ])? (?:pros?|cons?|price|pricing|cost|features?|strengths?|weakness(?:es)?
      |downsides?|drawbacks?|highlights?|notes?|tag|caveats?|trade.?offs?|verdict|materials?)[ ]?: )
    """,
    re.VERBOSE | re.IGNORECASE,
)
"""The start of a line that says something about the entry above it."""


@dataclass(slots=True, eq=False)
class Block:
    kind: Kind
    start: int
    """Where its words begin, after any bullet, number or emoji."""
    end: int
    depth: int
    parent: "Block | None" = None
    previous: "Block | None" = None
    children: list["Block"] = field(default_factory=list)

    @property
    def margin(self) -> int:
        """The earliest start of a name in it. One such as .NET starts before its words do."""
        return self.previous.end if self.previous else 0


class Outline:
    """An answer's blocks, in order. Mentions, picks and refusals are all read from it."""

    def __init__(self, visible: Visible) -> None:
        self.visible = visible
        self.is_scraped = bool(_LOST_BREAK.search(visible.text))
        self.foreign = sorted(foreign_spans(visible))
        """The parts that are not the assistant's own words."""
        self.text = _blanked(visible.text, self.foreign)
        """The visible text, with spaces in place of those parts."""
        self.top = Block("heading", 0, 0, 0)
        """The parent of the blocks that stand under no other."""
        self.blocks = [*self._split()]
        self._starts = [block.start for block in self.blocks]
        self._nest()
        if source_lists := [*self._source_lists()]:
            self.foreign = sorted(self.foreign + source_lists)
            self.text = _blanked(self.text, source_lists)
        self.lowered = lowered(self.text)
        self.is_english = is_english(self.text.lstrip())

    def block_at(self, index: int) -> Block:
        place = bisect_right(self._starts, index)
        if place < len(self.blocks) and (not place or index >= self.blocks[place - 1].end):
            return self.blocks[place]  # a name such as .NET may begin before its block's words
        return self.blocks[place - 1] if place else self.top

    def words(self, block: Block, most: int = sys.maxsize) -> str:
        """A block's text, or only its first `most` characters."""
        return self.text[block.start : min(block.end, block.start + most)]

    def _lines(self) -> Iterator[tuple[int, int]]:
        text = self.text
        ends = {0, len(text), *map(re.Match.end, _LINE_ENDS[self.is_scraped].finditer(text))}
        for capital in _JOINED_CAPITAL.finditer(text) if self.is_scraped else ():
            at = capital.start()
            if capital[0] == "Best " or _LOWER_CASE_WORD.search(text, max(at - 21, 0), at):
                ends.add(at)
        return pairwise(sorted(ends))

    def _split(self) -> Iterator[Block]:
        text, elements = self.text, self.visible.elements
        headings = {e.start: e.level for e in elements if e.level}
        bold = self.visible.emphasised
        items = sorted((e for e in elements if e.name == "Item"), key=lambda e: (-e.start, e.end))
        around: list[Element] = []
        for first, last in self._lines():
            start = first if text[first].isalpha() else skip(_NUMBERING, text, first, last)
            if not (words := text[start:last].rstrip()):
                continue
            end, is_item = start + len(words), False
            while around and around[-1].end <= start:
                around.pop()
            while items and items[-1].start <= start:
                if (item := items.pop()).end > start:
                    around.append(item)
                    is_item = True
            base = _ITEM + _LIST_STEP * (len(around) - 1)
            if "\t" in text[first:last]:
                yield Block("row", first, end, base + 2 if around else _PARAGRAPH)
            elif is_item:
                yield Block("item", start, end, base)
            elif around:
                yield Block("text", start, end, base + 2)
            elif first in headings:
                yield Block("heading", start, end, headings[first])
            else:
                is_bold = max(bold.get(first, 0), bold.get(start, 0)) >= end - 1
                is_wrapped = text[first - 1 : first] == "\r"
                kind, depth = self._plain_line(words, is_bold, is_wrapped, text[first:start])
                # A scraped heading ends with a no-break space, and a lesser label with none.
                depth += kind == "label" and self.is_scraped and text[last - 1] == ":"
                yield Block(kind, start, end, depth)

    def _plain_line(
        self, words: str, is_bold: bool, is_wrapped: bool, mark: str
    ) -> tuple[Kind, int]:
        """The kind and depth of a line that Markdown calls neither a heading nor an item."""
        has_lead = _LEAD.match(words, 0, len(words) - 1)
        is_short = len(words) <= LONGEST_LABEL and words[-1] not in ".!" and not has_lead
        is_short &= words[-1] != "?" or len(words) <= LONGEST_LABEL // 2
        is_short = is_short and not is_wrapped and not _PRICE_AND_RATING.search(words)
        if words.endswith(":") or is_bold or is_short:
            return "label", _LABEL
        if mark.strip(" \xa0")[:1] in (*"•·-*0123456789",) or (has_lead and self.is_scraped):
            return "item", _ITEM
        return "text", _ITEM + 2 if self.is_scraped else _PARAGRAPH + is_wrapped

    def _nest(self) -> None:
        stack = [self.top]
        for block in self.blocks:
            previous = block.previous = stack[-1]
            is_field = block.kind not in ("heading", "row") and FIELD.match(
                self.text, block.start, block.end
            )
            if is_field and self._has_value(block):
                block.depth = max(block.depth, _PARAGRAPH) + 1
            elif block.kind == previous.kind == "label":
                block.depth = _LABEL + 1  # "Best overall" above or under a name that is a label too
            elif block.kind == previous.kind == "row":
                block.depth += 1  # a table's rows stand under its header
            while stack[-1].depth >= block.depth:
                stack.pop()
            block.parent = stack[-1]
            block.parent.children.append(block)
            stack.append(block)

    def _has_value(self, block: Block) -> bool:
        """ "Best for: small shops" is a field, but "Best for small shops: Quorva" is an entry."""
        lead, colon, _ = self.words(block, 100).partition(":")
        return bool(colon) and (len(lead.split()) <= 2 or lead.lower().startswith("why"))

    def _is_no_sentence(self, block: Block) -> bool:
        return not _ENDS_AS_A_SENTENCE.search(self.words(block))

    def _source_lists(self) -> Iterator[ForeignSpan]:
        for block in self.blocks:
            if title := SOURCES_TITLE.match(self.text, block.start, block.end):
                last = block
                while title.end() == block.end and last.children:
                    listed = [child for child in last.children if child.kind == "item"]
                    lines = [*takewhile(self._is_no_sentence, last.children)]
                    last = (listed or lines or last.children[:1])[-1]
                yield ForeignSpan(block.start, last.end, "citation")


def _blanked(text: str, spans: list[ForeignSpan]) -> str:
    """Line ends are kept, so that the blocks on each side stay apart."""
    pieces, done = [], 0
    for start, end, _ in sorted(spans):
        if end > done:
            start = max(start, done)
            lines = text[start:end].split("\n")
            pieces += [text[done:start], "\n".join(" " * len(line) for line in lines)]
            done = end
    return "".join(pieces) + text[done:]
