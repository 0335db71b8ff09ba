"""An answer as HTML. Every tag here is ours: whatever the assistant wrote is escaped."""

import re
from collections.abc import Iterable
from html import escape
from typing import Any

from markupsafe import Markup

from publisher.database import Record
from scorer.visible import element_name, markdown_events

_TAGS = {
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
_BREAKS = {"SoftBreak": "\n", "HardBreak": "<br>", "Rule": "<hr>"}


def is_linkable(url: str) -> bool:
    return bool(re.match(r"https?://[^\s/]", url, re.IGNORECASE))


def render_answer(answer: str, spans: Iterable[Record]) -> Markup:
    """Rendered by the parser that matched it, so a highlight falls on the words that counted."""
    source = answer.encode()
    marks = [
        (len(answer[: span["span_start"]].encode()), len(answer[: span["span_end"]].encode()), span)
        for span in spans
    ]
    html: list[str] = []
    closings: list[str] = []
    for kind, detail, start, end in markdown_events(answer):
        if kind == "Start":
            opening, closing = _tags(detail)
            html.append(opening)
            closings.append(closing)
        elif kind == "End":
            html.append(closings.pop())
        elif kind in _BREAKS:
            html.append(_BREAKS[kind])
        elif kind == "InlineHtml" and re.fullmatch(r"<br ?/?>", detail):
            html.append("<br>")
        else:
            touching = [mark for mark in marks if mark[0] < end and start < mark[1]]
            text = _highlight(detail, source, start, end, touching) if touching else escape(detail)
            html.append(f"<code>{text}</code>" if kind == "Code" else text)
    return Markup("".join(html))


def _tags(detail: Any) -> tuple[str, str]:
    name = element_name(detail)
    if name == "Link" and is_linkable(url := detail[name]["dest_url"]):
        return f'<a href="{escape(url)}" rel="nofollow noopener">', "</a>"
    if name == "Heading":  # not a heading of our page, whose outline it would break
        return '<p class="answer-heading">', "</p>"
    if name == "List":
        first = detail[name]
        return ("<ul>", "</ul>") if first is None else (f'<ol start="{first:d}">', "</ol>")
    if name == "Table":
        return '<div class="scroll" tabindex="0"><table>', "</table></div>"
    if name == "Image":
        return "[image: ", "]"
    tag = _TAGS.get(name, "span")
    return f"<{tag}>", f"</{tag}>"


def _highlight(
    text: str, source: bytes, start: int, end: int, marks: list[tuple[int, int, Record]]
) -> str:
    shown = text.encode()
    lead = source[start:end].replace(b"\n", b" ").find(shown.replace(b"\n", b" "))
    html = []
    done = 0
    for first, last, span in marks:
        # An entity shows as other bytes than were written, and is marked whole.
        first, last = (0, len(shown)) if lead < 0 else (first - start - lead, last - start - lead)
        first = max(first, done)
        html += [
            escape(shown[done:first].decode()),
            f'<mark data-product="{escape(span["product_slug"])}">',
            escape(shown[first:last].decode()),
            "</mark>",
        ]
        done = last
    return "".join(html) + escape(shown[done:].decode())
