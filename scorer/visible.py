"""The text that a reader sees in a Markdown answer, and where each character came from."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pyromark

BLOCK_END = "\n"
CELL_END = "\t"
LINE_WRAP = "\r"
"""A line break inside a paragraph. It reads as a space, so a name may continue across it."""

_MARKDOWN = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH
)
_INLINE = ("Strong", "Emphasis", "Strikethrough", "Link", "Image")
_TAG_OR_TEXT = re.compile(r"<!--.*?(?:-->|$)|<[^>]*>|([^<]+)", re.DOTALL)
_INLINE_TAG = re.compile(r"</?(?:a|b|i|u|em|strong|span|mark|code)\b", re.IGNORECASE)


def markdown_events(answer: str) -> Iterator[tuple[str, Any, int, int]]:
    """(kind, detail, start, end), with offsets in UTF-8 bytes. Matching and display share it."""
    event: Any
    for event, span in _MARKDOWN.events_with_range(answer):
        kind, detail = (event, None) if isinstance(event, str) else event.popitem()
        yield kind, detail, span["start"], span["end"]


def element_name(detail: Any) -> str:
    """The element that a Start or End event is about."""
    return detail if isinstance(detail, str) else str(next(iter(detail)))


@dataclass(frozen=True)
class Element:
    name: str
    start: int
    end: int
    url: str | None = None


@dataclass
class Visible:
    source: bytes
    text: str = ""
    elements: list[Element] = field(default_factory=list)
    """Links, emphasis, headings, cells and so on, as spans of `text`."""
    _starts: list[int] = field(default_factory=list)
    _pieces: list[tuple[str, int, int]] = field(default_factory=list)
    _cursor: tuple[int, int] = (0, 0)

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        """Where text[start:end] stands in the answer, in characters."""
        return self._source_of(start)[0], self._source_of(end - 1)[1]

    def _source_of(self, index: int) -> tuple[int, int]:
        number = bisect_right(self._starts, index) - 1
        shown, first_byte, last_byte = self._pieces[number]
        base = self._character_at(first_byte)
        written = self.source[first_byte:last_byte].decode()
        lead = written.replace("\n", " ").find(shown.replace("\n", " "))
        if lead < 0:  # an entity: what is shown stands for all that was written
            return base, base + len(written)
        at = base + lead + index - self._starts[number]
        return at, at + 1

    def _character_at(self, byte: int) -> int:
        """Counted on from the last call, since spans are asked for in reading order."""
        from_byte, characters = self._cursor if self._cursor[0] <= byte else (0, 0)
        self._cursor = byte, characters + len(self.source[from_byte:byte].decode())
        return self._cursor[1]


def read_visible(answer: str) -> Visible:
    visible = Visible(answer.encode())
    length = 0
    opened: list[tuple[str, int, str | None]] = []

    def show(text: str, start: int, end: int) -> None:
        nonlocal length
        visible._starts.append(length)
        visible._pieces.append((text, start, end))
        length += len(text)

    images = 0
    for kind, detail, start, end in markdown_events(answer):
        if kind == "Start":
            name = element_name(detail)
            images += name == "Image"
            if name == "List":  # a nested list starts without ending its parent's line
                show(BLOCK_END, start, start)
            opened.append((name, length, detail[name]["dest_url"] if name == "Link" else None))
        elif kind == "End":
            name, first, url = opened.pop()
            images -= name == "Image"
            visible.elements.append(Element(name, first, length, url))
            if name not in _INLINE:
                show(CELL_END if name == "TableCell" else BLOCK_END, end, end)
        elif images:
            continue
        elif kind in ("Text", "Code"):
            show(detail, start, end)
        elif kind in ("Html", "InlineHtml"):
            written = visible.source[start:end].decode()
            for part in _TAG_OR_TEXT.finditer(written):
                at = start + len(written[: part.start()].encode())
                if part[1]:
                    show(part[1], at, at + len(part[1].encode()))
                elif not _INLINE_TAG.match(part[0]):
                    show(BLOCK_END, at, at)
        else:
            show(LINE_WRAP if kind == "SoftBreak" else BLOCK_END, start, end)
    visible.text = "".join(text for text, _, _ in visible._pieces)
    return visible
