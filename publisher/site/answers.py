"""Render an answer as HTML. We write every tag, and escape whatever the assistant wrote."""

import re
from collections import deque
from collections.abc import Iterable
from functools import lru_cache
from html import escape
from itertools import count
from operator import itemgetter
from typing import Any, NamedTuple

from markupsafe import Markup

from publisher.snapshot.database import Record
from scorer.text.foreign_text import LONGEST_ADDRESS
from scorer.text.markdown import (
    character_offsets,
    element_name,
    markdown_events,
    offset_in,
    read_visible,
)
from scorer.text.sentences import SEARCH_LENGTH, sentence_around

CONTEXT = 160
LONGEST_JOINED_TEXT = 10_000
"""Without a limit, joining an answer that is all brackets would take quadratic time."""
MOST_FOOTNOTE_LINKS = 1000
"""Each link repeats its source's address, so both their number and its length are limited."""
_NUMBER = re.compile(r"\[(\d{1,2})\]")
# Answers' text is escaped, so only a link's address can hold a bracket inside a tag.
_FOOTNOTE = re.compile(rf"<(a|code|pre)\b.*?</\1>|{_NUMBER.pattern}", re.DOTALL)
_WEB_ADDRESS = re.compile(r"https?://[^\s/]", re.IGNORECASE)
_DELIMITER, _END_OF_MENTION = "\ue000", "\ue001"
_DELIMITERS = re.compile("[\ue000\ue001]")
_MENTION_OR_TEXT = re.compile(
    r"\ue000(\d{1,9})\ue000(?:([^\ue000\ue001]+)\ue001)?|([^\ue000\ue001]+)"
)
_ELEMENTS = {
    "Paragraph": "p",
    "BlockQuote": "blockquote",
    "CodeBlock": "pre",
    "HtmlBlock": "p",
    "Item": "li",
    "TableHead": "tr",
    "TableRow": "tr",
    "TableCell": "td",
    "Emphasis": "em",
    "Strong": "strong",
    "Strikethrough": "del",
}
_TAGS = {name: (f"<{tag}>", f"</{tag}>") for name, tag in _ELEMENTS.items()}
_BREAKS = {"SoftBreak": "\n", "HardBreak": "<br>", "Rule": "<hr>"}


Span = tuple[int, int, str]
"""A mention's start, its end and its product's slug."""


class Citation(NamedTuple):
    position: int
    url: str
    title: str | None
    page: str
    host: str | None


class ParsedAnswer:
    """It uses the same parser as matching does, so highlights fall on the words that counted."""

    def __init__(self, answer: str) -> None:
        texts: list[tuple[str, str, int, int]] = []
        characters, closings, tags, done = character_offsets(answer.encode()), [], [], 0
        joins_at = None
        for kind, detail, origin in markdown_events(answer):
            if kind == "Start":
                opening, closing = _tags(detail)
                tags.append(opening)
                closings.append(closing)
            elif kind == "End":
                tags.append(closings.pop())
            elif kind in _BREAKS:
                tags.append(_BREAKS[kind])
            elif kind == "InlineHtml" and re.fullmatch(r"<br ?/?>", detail):
                tags.append("<br>")
            else:
                start = max(characters[origin["start"]], done)
                done = end = max(characters[origin["end"]], start)
                if (lead := offset_in(answer[start:end], detail)) >= 0:
                    start, end = start + lead, start + lead + len(detail)
                if kind == "Code":
                    tags.append("<code>")
                # The parser splits text at each bracket. It is joined, so that footnotes are found.
                if not tags and lead == 0 and start == joins_at:
                    before, shown, start, _ = texts.pop()
                    shown += detail
                else:
                    before, shown = "".join(tags), detail
                texts.append((before, shown, start, end))
                joins_at = end if len(shown) == end - start < LONGEST_JOINED_TEXT else None
                tags = ["</code>"] if kind == "Code" else []
        self._texts = [
            (tags, shown, escape(shown), start, end) for tags, shown, start, end in texts
        ]
        """The tags before each piece of text, its words, their HTML and their span."""
        self._ending = "".join(tags)

    def highlighted(self, spans: Iterable[Span]) -> str:
        marks, html = deque(sorted(spans)), []
        for tags, shown, escaped, start, end in self._texts:
            while marks and marks[0][1] <= start:
                marks.popleft()
            is_marked = marks and marks[0][0] < end
            html += [tags, _highlight(shown, start, end, marks) if is_marked else escaped]
        return "".join(html) + self._ending

    def with_offsets(self) -> str:
        """HTML in which a script can highlight any span of the answer.

        Each piece of text says how many of the answer's characters were skipped since the piece
        before it. If it is not as long as what was written, it gives that length too.
        """
        html, done = [], 0
        for tags, shown, escaped, start, end in self._texts:
            length = "" if len(shown) == end - start else f" data-length={end - start}"
            html.append(f"{tags}<span data-skip={start - done}{length}>{escaped}</span>")
            done = end
        # A browser drops these two characters, which would shift every later offset.
        return "".join(html).replace("\r", "&#13;").replace("\0", "\ufffd") + self._ending


def is_linkable(url: str) -> bool:
    return bool(_WEB_ADDRESS.match(url))


def render_answer(answer: str, spans: Iterable[Record]) -> Markup:
    marks = map(itemgetter("span_start", "span_end", "product_slug"), spans)
    return Markup(ParsedAnswer(answer).highlighted(marks))


def with_footnotes(html: str, run: Record, citations: list[Citation]) -> str:
    # Only imported sources match the answer's numbers, since we drop the ones that are not cited.
    if not run["source_id"] or run["id"].startswith("run-") or not _NUMBER.search(html):
        return html
    short = (citation for citation in citations if len(citation.url) <= LONGEST_ADDRESS)
    urls, made = {str(c.position): c.url for c in short if is_linkable(c.url)}, count()

    def link(found: re.Match[str]) -> str:
        if (url := urls.get(found[2])) and next(made) < MOST_FOOTNOTE_LINKS:
            return f"<sup>{_link(url)}{found[0]}</a></sup>"
        return found[0]

    return _FOOTNOTE.sub(link, html)


def render_sources(citations: list[Citation]) -> str:
    """The items of a list. Only a web address becomes a link."""
    items = []
    for _, url, given_title, page, _ in citations:
        title = (given_title or "").strip()
        if is_linkable(url):
            label = title or page.removeprefix("https://")[:90]
            items.append(f"<li>{_link(url)}{escape(label)}</a></li>")
        else:
            items.append(f"<li>{escape(title)} {escape(url)}</li>")
    return "".join(items)


def sentences_of(answer: str, spans: list[tuple[int, int]]) -> list[Markup]:
    """The sentence around each mention, as plain text with that mention marked.

    The spans are in reading order.
    """
    pieces, done = [], 0
    for number, (start, end) in enumerate(spans):
        before, words = (_DELIMITERS.sub("", p) for p in (answer[done:start], answer[start:end]))
        pieces.append(f"{before}{_DELIMITER}{number}{_DELIMITER}{words}{_END_OF_MENTION}")
        done = end
    marked = read_visible("".join(pieces) + _DELIMITERS.sub("", answer[done:])).text
    text, places = _without_marks(marked)
    return [
        _sentence(text, *places[number])
        if number in places  # it is not if it is hidden, as in an image's description
        else Markup("<mark>{}</mark>").format(answer[start:end])
        for number, (start, end) in enumerate(spans)
    ]


def _without_marks(marked: str) -> tuple[str, dict[int, tuple[int, int]]]:
    """The plain text, and the span in it of each numbered mention."""
    pieces, places, length = [], {}, 0
    for number, words, other in _MENTION_OR_TEXT.findall(marked):
        if words:
            places[int(number)] = length, length + len(words)
        pieces.append(words or other)
        length += len(pieces[-1])
    return "".join(pieces), places


def _sentence(whole: str, start: int, end: int) -> Markup:
    before, words = whole[max(start - 2 * SEARCH_LENGTH, 0) : start], whole[start:end]
    after = whole[end : end + 2 * SEARCH_LENGTH] + "\n"
    text = _DELIMITER.join([before, words, after])
    start, end = len(before), len(text) - len(after)
    first, last = sentence_around(text, start, end)
    if "\t" in text[first - 1 : last + 1]:  # a cell means little without its row
        first, last = text.rfind("\n", 0, start) + 1, text.index("\n", end)
    elif last - first < len(words) + 20:  # a heading means little without the next sentence
        following = len(text) - len(text[last:].lstrip())
        last = sentence_around(text, following, following + 1)[1] if following < len(text) else last
    before, words, after = " ".join(
        re.sub("[\t\n]+", " · ", text[first:last].strip()).split()
    ).split(_DELIMITER)
    # A cut falls between words if there is a space nearby.
    if len(before) > CONTEXT:
        before = "…" + re.sub(r"^\S{0,30} ", "", before[-CONTEXT:])
    after = shortened(after, CONTEXT)
    return Markup(f"{escape(before)}<mark>{escape(words)}</mark>{escape(after)}")


def shortened(text: str, length: int) -> str:
    """The start of the text, cut between words if there is a space nearby."""
    return re.sub(r" \S{0,30}$", "", text[:length]) + "…" if len(text) > length else text


@lru_cache(maxsize=1 << 12)
def _link(url: str) -> str:
    return f'<a href="{escape(url)}" rel="nofollow noopener">'


def _tags(detail: Any) -> tuple[str, str]:
    name = element_name(detail)
    if name in _TAGS:
        return _TAGS[name]
    if name == "Link" and is_linkable(url := detail[name]["dest_url"]):
        return _link(url), "</a>"
    if name == "Heading":  # a real heading would break the outline of our page
        return '<p class="answer-heading">', "</p>"
    if name == "List":
        first = detail[name]
        return ("<ul>", "</ul>") if first is None else (f'<ol start="{first:d}">', "</ol>")
    if name == "Table":
        return '<div class="scroll" tabindex="0"><table>', "</table></div>"
    if name == "Image":
        return "[image: ", "]"
    return "<span>", "</span>"


def _highlight(shown: str, start: int, end: int, marks: Iterable[Span]) -> str:
    html, done = [], 0
    for mark_start, mark_end, slug in marks:
        if mark_start >= end:
            break
        first, last = max(mark_start - start, done), mark_end - start
        if len(shown) != end - start:  # an entity is marked whole
            first, last = done, len(shown)
        before, words = escape(shown[done:first]), escape(shown[first:last])
        html.append(f'{before}<mark data-product="{escape(slug)}">{words}</mark>')
        done = last
    return "".join(html) + escape(shown[done:])
