"""An answer's HTML, for its answer file and for its prompt's page.

The page is written again every week, so its HTML is kept in the cache. The file is written once.
"""

import hashlib
from collections import Counter
from typing import Any, NamedTuple

from markupsafe import Markup
from pydantic_core import from_json

from publisher.cache import Cache
from publisher.gates.links import QUOTE_END, QUOTE_START
from publisher.site.answers import Citation, ParsedAnswer, render_sources, with_footnotes
from publisher.snapshot.database import Record, SnapshotDatabase, as_json

RENDERING_INPUTS = """
    (SELECT json_group_array(json_array(span_start, span_end, product_slug))
        FROM spans WHERE run_id = id) AS spans_json,
    (SELECT json_group_array(json_array(position, url, title, page, host))
        FROM citations WHERE run_id = id) AS citations_json"""
"""With these columns, a row of `runs` has all that its rendering depends on."""
_ON_A_PAGE = f"""SELECT *, {RENDERING_INPUTS},
    (SELECT json_group_array(json_object(
        'run_id', run_id, 'product', product, 'product_slug', product_slug, 'prompted', prompted
    )) FROM (SELECT * FROM mentions WHERE run_id = id ORDER BY rowid)) AS mentions,
    (SELECT json_group_array(json_object(
        'run_id', run_id, 'product', product, 'product_slug', product_slug, 'prompted', prompted,
        'sentence', sentence, 'condition', condition
    )) FROM (SELECT * FROM picks WHERE run_id = id ORDER BY rowid)) AS picks
FROM runs WHERE category = ? AND platform = ? AND prompt_id = ?
    AND exclusion IS NOT 'prompts_version' ORDER BY answered_at DESC, id"""


class Rendering(NamedTuple):
    highlighted: str
    sources: str


class _Answer(dict[str, Any]):
    """The built-in page needs no spans or citations, so they are read only if a template asks."""

    db: SnapshotDatabase

    def __missing__(self, table: str) -> list[Record]:
        if table not in ("spans", "citations"):
            raise KeyError(table)
        return self.db.find(table, run_id=self["id"])


class RenderedAnswers:
    def __init__(
        self, db: SnapshotDatabase, cache: Cache | None, answer_gate: str = "label"
    ) -> None:
        """Only the live snapshot's answers are needed again, so an older one is given no cache."""
        self._db, self._cache, self._omits = db, cache and cache.connection, answer_gate == "omit"
        if self._cache:
            columns = ", ".join(Rendering._fields)
            self._cache.execute(
                f"CREATE TABLE IF NOT EXISTS rendered (id PRIMARY KEY, inputs, {columns})"
            )

    def with_offsets(self, runs: list[Record]) -> dict[str, str]:
        """The HTML for an answer file, by id.

        Each run has its text and RENDERING_INPUTS, and its `citations_of` under "citations".
        """
        parsed = [ParsedAnswer(run["answer"]) for run in runs]
        citations = [run["citations"] for run in runs]
        if self._cache:  # so that the answers need not be parsed again for their pages
            self._save(runs, [*map(_rendering, runs, parsed, citations)])
        html = map(with_footnotes, map(ParsedAnswer.with_offsets, parsed), runs, citations)
        return {run["id"]: each for run, each in zip(runs, html, strict=True)}

    def _for_page(self, run: Record) -> Rendering:
        query = "SELECT highlighted, sources FROM rendered WHERE id = ? AND inputs = ?"
        if self._cache and (found := self._cache.execute(query, _key(run)).fetchone()):
            return Rendering(*found)
        rendering = _rendering(run, ParsedAnswer(run["answer"]), citations_of(run))
        self._save([run], [rendering])
        return rendering

    def _save(self, runs: list[Record], renderings: list[Rendering]) -> None:
        if self._cache:
            rows = [_key(run) + each for run, each in zip(runs, renderings, strict=True)]
            self._cache.executemany("INSERT OR REPLACE INTO rendered VALUES (?, ?, ?, ?)", rows)

    def forget_others(self) -> None:
        """Drop the renderings of the answers that this snapshot does not have."""
        assert self._cache
        query = "DELETE FROM rendered WHERE id NOT IN (SELECT value FROM json_each(?))"
        self._cache.execute(query, [as_json(self._db.column("SELECT id FROM runs"))])

    def answers_to(self, category: Record, prompt: Record, platform: str) -> Record:
        """The answers on a prompt's page, and counts of the runs that are not shown, by reason.

        The newest come first, and those that the answer gate labels come after the others.
        """
        answers, not_shown = [], Counter[str]()
        for run in self._db.rows(_ON_A_PAGE, category["category"], platform, prompt["prompt_id"]):
            if prompt["role"] == "control":  # it is not a buyer's question, so no label applies
                run["left_out"] = None
            if run["answer"] is None or (run["left_out"] and self._omits):
                not_shown[run["text_withheld"] or run["left_out"] or run["outcome"]] += 1
                continue
            rendering = self._for_page(run)
            answer = _Answer(run, shown=True, html=_quoted(rendering.highlighted))
            answer["sources_html"] = rendering.sources and _quoted(rendering.sources)
            answer.update(mentions=from_json(run["mentions"]), picks=from_json(run["picks"]))
            answer.db = self._db
            answers.append(answer)
        answers.sort(key=lambda answer: bool(answer["left_out"]))
        return {"answers": answers, "not_shown": not_shown}


def citations_of(run: Record) -> list[Citation]:
    """The run must have RENDERING_INPUTS."""
    return sorted(map(Citation._make, from_json(run["citations_json"])))


def _rendering(run: Record, parsed: ParsedAnswer, citations: list[Citation]) -> Rendering:
    highlighted = parsed.highlighted(from_json(run["spans_json"]))
    return Rendering(with_footnotes(highlighted, run, citations), render_sources(citations))


def _key(run: Record) -> tuple[str, bytes]:
    inputs = run["answer_hash"] + run["spans_json"] + run["citations_json"]
    return run["id"], hashlib.sha256(inputs.encode()).digest()


def _quoted(html: str) -> Markup:
    return Markup(f"{QUOTE_START}{html}{QUOTE_END}")
