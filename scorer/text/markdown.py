"""The text that a reader sees in a Markdown answer, and where each character came from."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple, TypedDict

import numpy as np
import pyromark

BLOCK_END = "\n"
CELL_END = "\t"
LINE_WRAP = "\r"
"""A line break inside a paragraph. It reads as a space, so a name may continue across it."""

DEEPEST_INDENT = 200
"""How many spaces, list marks and quote marks may start a line, before its last mark."""

_MARK = r"(?:>|(?:[-+*]|\d{1,9}[.)])(?=[ \t]))"
_TOO_DEEP = re.compile(rf"\n(?:[ \t]|{_MARK}){{{DEEPEST_INDENT + 1}}}[ \t]*+{_MARK}")
_MARKDOWN = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
)
_INLINE = {"Strong", "Emphasis", "Strikethrough", "Link", "Image"}
_TAG_OR_TEXT = re.compile(r"(?P<tag><!--.*?(?:-->|$)|<[^<>]*>)|(?P<text>[^<]+)|<", re.DOTALL)
_INLINE_TAG = re.compile(r"</?(?:a|b|i|u|em|strong|span|mark|code)\b", re.IGNORECASE)


class ByteRange(TypedDict):
    start: int
    end: int


def markdown_events(answer: str) -> Iterator[tuple[str, Any, ByteRange]]:
    """Parse into (kind, detail, span in the UTF-8 bytes), for both matching and display."""
    for event, origin in _parse(answer):
        kind, detail = (event, None) if type(event) is str else event.popitem()
        yield kind, detail, origin


def _parse(answer: str) -> Any:
    """Two shapes would take the parser quadratic time, so such an answer is one block of text."""
    lines = "\n" + answer.replace("\r", "\n")  # a search for one character is far quicker
    if not _TOO_DEEP.search(lines) and _table_cells(answer) <= len(answer):
        return _MARKDOWN.events_with_range(answer)
    whole = ByteRange(start=0, end=len(answer.encode()))
    return [(e, whole) for e in ({"Start": "CodeBlock"}, {"Text": answer}, {"End": "CodeBlock"})]


def _table_cells(answer: str) -> int:
    """About how many cells its tables have, once the parser has filled up the short rows."""
    cells = columns = 0
    for line in answer.encode().splitlines() if "|" in answer else ():
        if not line.strip(b" \t"):
            columns = 0
        elif not line.strip(b" \t>|:-"):
            columns = max(columns, line.count(b"|"))
        cells += columns
    return cells


def character_offsets(source: bytes) -> memoryview:
    """The index in the text of each offset in its UTF-8 bytes, which is what the parser counts."""
    starts_a_character = np.frombuffer(source + b" ", np.uint8) & 0xC0 != 0x80
    return memoryview(starts_a_character.cumsum() - 1)


def element_name(detail: Any) -> str:
    """The element that a Start or End event is about."""
    return detail if isinstance(detail, str) else str(next(iter(detail)))


class Element(NamedTuple):
    name: str
    start: int
    end: int
    url: str | None = None
    level: int = 0
    """A heading's level, from 1 to 6."""


@dataclass
class Visible:
    source: bytes
    text: str
    elements: list[Element]
    """Links, emphasis, headings, cells and so on, as spans of `text`."""
    _pieces: list[str]
    _origins: list[ByteRange]
    """Where each piece of `text` is written in the source."""
    _placed: dict[int, tuple[int, int, int]] = field(default_factory=dict)

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        """Where text[start:end] stands in the answer, in characters."""
        first = self._source_of(start)
        if end <= self._starts[bisect_right(self._starts, start)] and first[1] - first[0] == 1:
            return first[0], first[0] + end - start  # the usual case: one piece, with no entity
        return first[0], self._source_of(end - 1)[1]

    @cached_property
    def emphasised(self) -> dict[int, int]:
        """The end of each bold span and heading, by its start."""
        return {e.start: e.end for e in self.elements if e.name in ("Strong", "Heading")}

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(map(len, self._pieces))]

    @cached_property
    def _characters(self) -> memoryview:
        return character_offsets(self.source)

    def _source_of(self, index: int) -> tuple[int, int]:
        number = bisect_right(self._starts, index) - 1
        if number not in self._placed:
            self._placed[number] = self._place(self._pieces[number], self._origins[number])
        base, offset, length = self._placed[number]
        if offset < 0:  # an entity such as &amp;, where one character stands for the whole piece
            return base, base + length
        at = base + offset + index - self._starts[number]
        return at, at + 1

    def _place(self, shown: str, origin: ByteRange) -> tuple[int, int, int]:
        """A piece's start in the answer, the offset of its shown text, and its written length."""
        written = self.source[origin["start"] : origin["end"]].decode()
        return self._characters[origin["start"]], offset_in(written, shown), len(written)


def offset_in(written: str, shown: str) -> int:
    """Where the shown text starts in what was written, or -1 for an entity such as &amp;."""
    return 0 if shown == written else written.replace("\n", " ").find(shown.replace("\n", " "))


def read_visible(answer: str) -> Visible:
    source = answer.encode()
    pieces: list[str] = []
    origins: list[ByteRange] = []
    elements: list[Element] = []
    opened: list[tuple[str, int, Any]] = []
    length = images = 0
    detail: Any
    for event, origin in _parse(answer):
        kind, detail = (event, None) if type(event) is str else event.popitem()
        if kind == "Start":
            name = detail
            if type(detail) is not str:
                name, detail = detail.popitem()
                images += name == "Image"
            if name != "List":
                opened.append((name, length, detail))
                continue
            opened.append((name, length + 1, detail))
            shown = BLOCK_END  # a nested list starts without ending its parent's line
        elif kind == "End":
            name, first, detail = opened.pop()
            if name == "Link":
                elements.append(Element(name, first, length, detail["dest_url"]))
            elif name == "Heading":
                elements.append(Element(name, first, length, None, int(detail["level"][1])))
            elif name == "Image":
                images -= 1
            elif name != "Paragraph":
                elements.append(Element(name, first, length))
            if name in _INLINE:
                continue
            shown = CELL_END if name == "TableCell" else BLOCK_END
        elif images:
            continue
        elif kind == "Text" or kind == "Code":
            shown = detail
        elif kind in ("Html", "InlineHtml"):
            for shown, part in _between_tags(source, origin):
                pieces.append(shown)
                origins.append(part)
                length += len(shown)
            continue
        else:
            shown = LINE_WRAP if kind == "SoftBreak" else BLOCK_END
        pieces.append(shown)
        origins.append(origin)
        length += len(shown)
    return Visible(source, "".join(pieces), elements, pieces, origins)


def _between_tags(source: bytes, origin: ByteRange) -> Iterator[tuple[str, ByteRange]]:
    at = origin["start"]
    for part in _TAG_OR_TEXT.finditer(source[at : origin["end"]].decode()):
        start, at = at, at + len(part[0].encode())
        if part["text"]:
            yield part["text"], {"start": start, "end": at}
        elif part["tag"] and not _INLINE_TAG.match(part["tag"]):
            yield BLOCK_END, {"start": start, "end": start}
