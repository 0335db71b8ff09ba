"""A question's page: the fields of its form, and its results as tables."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby, pairwise
from typing import Any

from evidence.slugs import OVERALL
from publisher.server.excerpts import with_readable_excerpts
from publisher.server.question_cells import FLAGS, QuestionCells
from publisher.snapshot.database import Record

SHOWN_ROWS = 500

_SUBJECTS = ("product", "category", "platform")
"""If one of these is the same all down a table, it goes in the table's title instead."""
_TABLE_FOR_EACH = {
    "leaderboard": ("category", "platform"),
    "recompute": ("category", "platform"),
    "product_history": _SUBJECTS,
}
_FIRST_COLUMNS = {
    "evidence": ("excerpt", "run_id"),
    "answers": ("excerpt", "run_id"),
    "movers": (*_SUBJECTS, "finding", "published_before", "published_now"),
}
_HIDDEN = (
    *("product_slug", "words", "words_at", "more_before", "more_after"),
    *("score_high", "rank_worst", "baseline_id"),
)
_ALSO_HIDDEN = {"leaderboard": "eligible_runs", "movers": "snapshot_id"}
"""These are worded in another cell, or in a heading."""
_WIDE = ("excerpt", "question", "sentence", "products", "finding")


class QuestionPages:
    def __init__(self, cells: QuestionCells) -> None:
        self._cells = cells
        self._has_overall = any(platform == OVERALL for _, platform in cells.cohorts)

    def fields(self, question: str, typed: dict[str, str]) -> Iterator[Record]:
        """Each has its choices, the key of the one that was asked for, and any like it."""
        for name, value in typed.items():
            choices = dict(self._cells.names.get(name, {}))
            # Citations are not counted for the overall view.
            if name == "platform" and (question == "cited_domains" or not self._has_overall):
                del choices[OVERALL]
            wanted = value.strip()
            chosen = (k for k, v in choices.items() if _nocase(wanted) in (_nocase(k), _nocase(v)))
            yield {
                "name": name,
                "label": self._cells.heading(name),
                "value": value,
                "choices": choices,
                "chosen": next(chosen, None),
                "similar": [v for v in choices.values() if wanted.casefold() in v.casefold()],
            }

    async def results(
        self, database: Any, question: str, query: Record, rows: list[Any], truncated: bool
    ) -> Record:
        count = len(rows)
        if truncated:
            counted = await database.execute(
                f"SELECT count(*) FROM ({query['sql']})", query["params"]
            )
            count = counted.single_value()
        records = [dict(row) for row in rows[:SHOWN_ROWS]]
        if "excerpt" in records[0]:
            records = await database.execute_fn(partial(with_readable_excerpts, records))
        subjects = _TABLE_FOR_EACH.get(question) or [
            name
            for name in _SUBJECTS
            if records[0].get(name) and all(row[name] == records[0][name] for row in records)
        ]
        tables = [
            self._table(database, question, dict(subject), list(own))
            for subject, own in groupby(records, lambda row: [(key, row[key]) for key in subjects])
        ]
        return {"count": count, "shown": len(records), "tables": tables}

    def _table(self, database: Any, question: str, subject: Record, rows: list[Record]) -> Record:
        hidden = (*_HIDDEN, _ALSO_HIDDEN.get(question), *subject)
        order = dict.fromkeys([*_FIRST_COLUMNS.get(question, ()), *rows[0]])
        names = [name for name in order if name not in hidden]
        cells = [{name: self._cells.cell(database, name, row) for name in names} for row in rows]
        if "method" in names:
            for worded, change in zip(cells, _method_changes(rows), strict=True):
                worded["method"] = change
        columns = [
            {"name": name, "heading": self._cells.heading(name), "is_wide": name in _WIDE}
            | {"is_number": _is_number(name, rows)}
            for name in names
            if any(row[name] for row in cells)
        ]
        return {
            "subject": subject,
            "title": " · ".join(self._cells.worded(*pair) for pair in subject.items()),
            "finding": question == "leaderboard" and self._cells.finding(subject),
            "columns": columns,
            "rows": cells,
        }


def _nocase(text: str) -> bytes:
    """As in SQLite, only the case of ASCII letters is ignored."""
    return text.encode().lower()


def _is_number(column: str, rows: list[Record]) -> bool:
    return column not in FLAGS and any(isinstance(row[column], int | float) for row in rows)


def _method_changes(rows: list[Record]) -> Iterator[str]:
    """A method is a list of versions and settings. What a reader needs is whether it changed."""
    yield ""
    for before, row in pairwise(rows):
        is_same = row["method"] == before["method"]
        yield "Unchanged" if is_same else "Changed: do not compare with the scores above"
