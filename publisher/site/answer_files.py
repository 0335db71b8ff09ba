"""The files under /answers/, which let the answers page list the answers behind any count.

An answer's text has one place, in the file for its category, platform and week. Each snapshot has
a small file for each category, which says how it read those answers. docs/data.md describes both.
"""

import hashlib
import logging
from collections import defaultdict
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json
from zlib_ng import gzip_ng, zlib_ng

from evidence.store.corrections import Corrections
from evidence.times import week_of
from publisher.cache import Cache
from publisher.site.archive import Archive, OpenSnapshots
from publisher.site.files import SiteFiles
from publisher.site.rendered_answers import RENDERING_INPUTS, RenderedAnswers, citations_of
from publisher.snapshot.database import Record, as_json
from publisher.snapshot.store import Snapshot

FORMAT = 1
_ANSWER_COLUMNS = ("id", "prompt_id", "answered_at", "model", "answer_hash")
_RUN_COLUMNS = (
    *("id", "platform", "prompt_id", "prompts_version", "model", "answered_at", "outcome"),
    *("error_code", "exclusion", "surface", "search", "locale", "searched", "citations_complete"),
    *("in_english", "refusal", "refusal_rule", "left_out", "text_withheld"),
)
_RUN_LISTS = {
    "mentions": """SELECT json_group_array(product_slug)
        FROM (SELECT product_slug FROM mentions WHERE run_id = id ORDER BY position)""",
    "spans": """SELECT json_group_array(json_array(product_slug, span_start, span_end))
        FROM spans WHERE run_id = id""",
    "picks": "SELECT json_group_array(product_slug) FROM picks WHERE run_id = id",
    "warnings": "SELECT json_group_array(product_slug) FROM negative_mentions WHERE run_id = id",
    "unresolved": """SELECT json_group_array(json_array(span_start, span_end))
        FROM unresolved WHERE run_id = id""",
    "domains": "SELECT json_group_array(DISTINCT domain) FROM citations WHERE run_id = id",
}
_RUNS = f"""SELECT json_array(
    {", ".join(_RUN_COLUMNS)}, {", ".join(f"({query})" for query in _RUN_LISTS.values())}
) FROM runs WHERE category = ? ORDER BY platform, prompt_id, answered_at, id"""
_COPIES = f"""SELECT category || '/' || platform, substr(answered_at, 1, 10), id, text_withheld,
    NOT in_english OR id IN (SELECT run_id FROM negative_mentions),
    json_array({", ".join(_ANSWER_COLUMNS)},
        (SELECT json_group_array(json_array(url, title, host)) FROM citations WHERE run_id = id))
FROM runs WHERE outcome IN ('answered', 'refused')"""
_ANSWERS = f"""SELECT {", ".join(_ANSWER_COLUMNS)}, source_id, answer, {RENDERING_INPUTS}
FROM runs WHERE id IN (SELECT value FROM json_each(?))"""
_ByWeek = dict[str, dict[str, dict[str, list[Any]]]]
_log = logging.getLogger(__name__)


class _Copy(NamedTuple):
    """What one snapshot has of an answer."""

    withheld: str | None
    may_warn: bool
    content: int
    """A checksum of the answer and its sources, since evidence.db may have been replaced."""


class AnswerFiles:
    def __init__(
        self,
        files: SiteFiles,
        archive: Archive,
        snapshots: OpenSnapshots,
        cache: Cache,
        answer_text: str,
    ) -> None:
        self._files, self._archive, self._snapshots, self._cache = files, archive, snapshots, cache
        self._answer_text = answer_text
        self._corrections = Corrections(takedowns=set(archive.takedowns))
        self._policy = answer_text, archive.takedowns
        self._versions: dict[str, dict[str, str]] = defaultdict(dict)
        """A digest of each file's bytes, by category and by the file's name within it."""
        self._weeks: dict[str, list[Snapshot]] = defaultdict(list)

    def add_snapshot(self, snapshot: Snapshot) -> None:
        manifest = snapshot.manifest
        write = partial(self._write_readings, snapshot)
        for category, version in self._files.part(
            f"readings/{manifest.id}", manifest.identity, write
        ).items():
            self._versions[category][manifest.id] = version
        days = range((manifest.window_end - manifest.window_start).days + 1)
        for week in {_week(str(manifest.window_start + timedelta(day))) for day in days}:
            self._weeks[week].append(snapshot)

    def finish(self) -> None:
        """Write the answer files, and the indexes that lead to every file."""
        ids: dict[str, dict[str, str]] = defaultdict(dict)
        for number, (week, snapshots) in enumerate(sorted(self._weeks.items()), 1):
            _log.info("Writing the answer files: week %d of %d", number, len(self._weeks))
            inputs = self._policy, [snapshot.manifest.identity for snapshot in snapshots]
            written = self._files.part(f"week/{week}", inputs, partial(self._write_week, week))
            for cohort, (version, run_ids) in written.items():
                category, platform = cohort.split("/")
                self._versions[category][f"{platform}/{week}"] = version
                ids[cohort][week] = run_ids
        for cohort, weeks in ids.items():
            self._files.write(f"answers/{cohort}/ids.json", to_json(weeks))
        for category, versions in self._versions.items():
            self._files.write(f"answers/{category}/index.json", to_json(versions))
        self._files.write("answers/index.json", to_json(self._index()))

    def _index(self) -> Record:
        archive = self._archive
        return {
            "format": FORMAT,
            "live": archive.live_id,
            "categories": {
                c["category"]: c["name"] for m in archive.manifests for c in m.categories
            },
            "snapshots": {
                manifest.id: {
                    "window_start": manifest.window_start,
                    "window_end": manifest.window_end,
                    "categories": [row["category"] for row in manifest.categories],
                    "withdrawn": manifest.id in archive.withdrawn,
                    "superseded_by": archive.superseding(manifest),
                }
                for manifest in archive.manifests
            },
        }

    def _write_readings(self, snapshot: Snapshot) -> dict[str, str]:
        db, versions = self._snapshots.view(snapshot).index, {}
        for category in db.find("categories"):
            key = category["category"]
            design = {"format": FORMAT, "snapshot": db.snapshot, "category": category}
            design |= {table: db.find(table) for table in ("settings", "platforms")}
            design |= {t: db.find(t, category=key) for t in ("products", "prompts", "cohorts")}
            design["overrides"] = db.rows(
                "SELECT o.* FROM overrides o JOIN runs ON id = run_id "
                "WHERE category = ? ORDER BY o.rowid",
                key,
            )
            runs = [*map(from_json, db.column(_RUNS, key))]
            # Written column by column, the file is two fifths smaller once it is compressed.
            names = enumerate([*_RUN_COLUMNS, *_RUN_LISTS])
            design["runs"] = {name: [run[place] for run in runs] for place, name in names}
            address = f"answers/{key}/{snapshot.manifest.id}.json.gz"
            versions[key] = self._write(address, to_json(design))
        return versions

    def _copies(self, snapshot: Snapshot) -> _ByWeek:
        """The fields of each answer's `_Copy`, by week, cohort and run."""

        def read() -> _ByWeek:
            weeks: _ByWeek = defaultdict(lambda: defaultdict(dict))
            rows = self._snapshots.view(snapshot).index.connection.execute(_COPIES)
            for cohort, day, run_id, *facts, content in rows:
                weeks[_week(day)][cohort][run_id] = [*facts, zlib_ng.crc32(content.encode())]
            return weeks

        return self._files.part(f"copies/{snapshot.manifest.id}", snapshot.manifest.identity, read)

    def _write_week(self, week: str) -> dict[str, tuple[str, str]]:
        copies: dict[str, dict[str, list[_Copy]]] = defaultdict(lambda: defaultdict(list))
        sources: dict[str, Snapshot] = {}
        contents: dict[str, int] = {}
        for snapshot in self._weeks[week]:
            for cohort, runs in self._copies(snapshot).get(week, {}).items():
                for run_id, fields in runs.items():
                    copies[cohort][run_id].append(copy := _Copy(*fields))
                    if not copy.withheld or run_id not in sources:
                        sources[run_id], contents[run_id] = snapshot, copy.content
        written = {}
        for cohort, found in sorted(copies.items()):
            withheld = {run_id: self._why_withheld(found[run_id]) for run_id in sorted(found)}
            name = f"answers/{cohort}/{week}.json.gz"
            inputs = self._policy, withheld, [contents[run_id] for run_id in withheld]
            write = partial(self._write_answers, name, withheld, sources)
            written[cohort] = self._files.part(name, inputs, write), " ".join(withheld)
        return written

    def _why_withheld(self, copies: list[_Copy]) -> str | None:
        """Text is public only if some snapshot has it, and today's setting allows it too."""
        if any(copy.withheld == "takedown" for copy in copies):
            return "takedown"
        if self._answer_text == "none" or all(copy.withheld for copy in copies):
            return "setting"
        may_warn = any(copy.may_warn for copy in copies)
        return "setting" if may_warn and self._answer_text == "not-negative" else None

    def _write_answers(
        self, address: str, withheld: dict[str, str | None], sources: dict[str, Snapshot]
    ) -> str:
        answers = []
        in_order = sorted(withheld, key=lambda run: sources[run].manifest.order)
        for snapshot, run_ids in groupby(in_order, sources.__getitem__):
            db = self._snapshots.view(snapshot).index
            is_live = snapshot.manifest.id == self._archive.live_id
            rendered = RenderedAnswers(db, self._cache if is_live else None)
            runs = db.rows(_ANSWERS, as_json([*run_ids]))
            for run in runs:
                is_taken_down = self._corrections.takes_down(run["answer"] or "")
                run["withheld"] = "takedown" if is_taken_down else withheld[run["id"]]
                run["citations"] = citations_of(run)
            html = rendered.with_offsets([r for r in runs if r["answer"] and not r["withheld"]])
            answers += [_answer(run, html.get(run["id"])) for run in runs]
        answers.sort(key=itemgetter("prompt_id", "answered_at", "id"))
        return self._write(address, to_json({"format": FORMAT, "answers": answers}))

    def _write(self, address: str, content: bytes) -> str:
        self._files.write(address, gzip_ng.compress(content, 6, mtime=0))
        return hashlib.sha256(content).hexdigest()[:12]


def _answer(run: Record, html: str | None) -> Record:
    """`html` is None if the answer has no text to show."""
    return {column: run[column] for column in (*_ANSWER_COLUMNS, "withheld")} | {
        "text": None if html is None else run["answer"],
        "html": html,
        "sources": [
            {"url": url, "title": title, "host": host}
            for _, url, title, _, host in run["citations"]
        ],
    }


@cache
def _week(day: str) -> str:
    return week_of(datetime.fromisoformat(f"{day}T00:00Z"))
