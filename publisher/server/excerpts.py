"""On a question's page, an excerpt is shown as the quotations on a product's page are.

The query's own excerpt is a piece of Markdown that may begin inside a link or a table. So it only
says where to look, and the words are taken from the answer.
"""

import sqlite3

from markupsafe import Markup, escape

from publisher.site.answers import CONTEXT, sentences_of, shortened
from publisher.snapshot.database import Record
from scorer.text.markdown import read_visible

REACH = 8000
"""How many characters are parsed on each side, so that a page of huge answers costs no more."""
_AS_WRITTEN = 60


def with_readable_excerpts(rows: list[Record], connection: sqlite3.Connection) -> list[Record]:
    def readable(row: Record) -> Markup:
        query = "SELECT answer FROM runs WHERE id = ?"
        [answer] = connection.execute(query, [row["run_id"]]).fetchone()
        if not row["words"]:
            return opening_of(answer)
        start = answer.find(row["excerpt"]) + row["words_at"]
        return sentence_at(answer, start, start + len(row["words"]))

    return [row | {"excerpt": row["excerpt"] and readable(row)} for row in rows]


def opening_of(answer: str) -> Markup:
    blocks = read_visible(answer[:REACH]).text.replace("\t", "\n").split("\n")
    text = " ".join(" · ".join(filter(str.strip, blocks)).split())
    return escape(shortened(text, 2 * CONTEXT))


def sentence_at(answer: str, start: int, end: int) -> Markup:
    first = max(start - REACH, 0)
    [sentence] = sentences_of(answer[first : end + REACH], [(start - first, end - first)])
    if sentence != (mark := Markup("<mark>{}</mark>").format(answer[start:end])):
        return sentence
    # The words are in no sentence, as in a link's address, so they are shown as they were written.
    before, after = answer[max(start - _AS_WRITTEN, 0) : start], answer[end : end + _AS_WRITTEN]
    is_cut_before, is_cut_after = start > _AS_WRITTEN, len(answer) - end > _AS_WRITTEN
    return escape("…" * is_cut_before + before) + mark + escape(after + "…" * is_cut_after)
