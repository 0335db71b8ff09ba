"""The excerpt in a question's row, as plain words with the match marked.

Patterns remove its Markdown. A parser would misread it, since it may begin inside any element.
"""

import re

from markupsafe import Markup

from publisher.snapshot.database import Record

_INLINE = re.compile(
    r"""\*\* | ` | \\(?=[$~*_]) | \[\d{1,3}\](?!\()
    | (?<!\w) \* (\w[^*\n]*) (?<!\s) \*
    | (?: \[ ([^][]*) )? \] \(https?://[^)\s]*\)?""",
    re.VERBOSE,
)
"""Marks, escapes and footnotes. The words inside emphasis and links are captured, to be kept."""
_ENDS_A_LINK = re.compile(r"[^][]*\]\(https?://")
_BETWEEN_BLOCKS = re.compile(
    r"""(?: \n\s* (?: (?:[-*+>]|\#+|\d{1,2}\.) (?:[ ]|\Z) | -{3,} | \| ) | \n(?=\n)
    | [ ]\|(?!\S) | (?<=\|)[ :]*-{3,}[ :]*\| )+ \s*""",
    re.VERBOSE,
)
"""What separates paragraphs, headings, list items and table cells."""


def excerpt_of(row: Record) -> Markup:
    if (text := row["excerpt"]) is None:
        return Markup("<em>No excerpt is published.</em>")
    start = row["words_at"] or 0
    end = start + len(row["words"] or "")
    before, after = text[:start], text[end:]
    if _ENDS_A_LINK.match(after):
        before = re.sub(r"\[([^][]*)\Z", r"\1", before)
    # The query may have cut through a word at either end.
    if row["more_before"]:
        before = re.sub(r"^\S*\s+", "", before)
    if row["more_after"]:
        after = re.sub(r"\s+\S*\Z", "", after)
    before = "…" * bool(row["more_before"]) + _plain(f"\n{before}").lstrip("\n ·")
    after = _plain(after).rstrip("\n ·") + "…" * bool(row["more_after"])
    mark = Markup("<mark>{}</mark>").format(text[start:end]) if end else ""
    return Markup("{}{}{}").format(before, mark, after)


def _plain(markdown: str) -> str:
    return _BETWEEN_BLOCKS.sub(" · ", _INLINE.sub(r"\1\2", markdown))
