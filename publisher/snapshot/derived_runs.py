"""Each run is derived once, into the cache. Snapshots copy their rows from there in SQL."""

import logging
from collections.abc import Iterable

from evidence.runs import public_id
from evidence.store import Store
from evidence.store.corrections import Corrections
from evidence.times import Window, stamp
from evidence.workspace import Workspace
from publisher.cache import Cache, digest
from publisher.snapshot.database import BATCH, SnapshotDatabase, as_json
from publisher.snapshot.derive import PreparedRoster, derive_run
from publisher.snapshot.formats import RUN_TABLES, tables
from scorer.eligibility import Design
from scorer.mentions import Matcher

_TABLES = {"runs": "id"} | dict.fromkeys(RUN_TABLES, "run_id")
"""The column of each table that holds the run's id."""
_log = logging.getLogger(__name__)


class DerivedRuns:
    """The runs of a workspace, under today's rosters, settings and corrections."""

    def __init__(
        self, workspace: Workspace, store: Store, cache: Cache, corrections: Corrections
    ) -> None:
        self._workspace, self._store, self._corrections = workspace, store, corrections
        self._db = SnapshotDatabase(cache.connection)
        self._oldest: dict[str, str] = {}
        self.designs = {
            key: Design.of(
                workspace.settings, pack, Matcher(roster.products), store.carried_versions(pack)
            )
            for key, roster in workspace.rosters.items()
            for pack in [workspace.packs[key]]
        }
        script = """CREATE TABLE IF NOT EXISTS derived
            (id PRIMARY KEY, inputs, category, answered_at);"""
        for table, key in _TABLES.items():
            script += f"""CREATE TABLE IF NOT EXISTS {table} ({", ".join(tables()[table].columns)});
                CREATE INDEX IF NOT EXISTS {table}_by_run ON {table} ({key});"""
        cache.connection.executescript(script)

    def inputs_of(self, category: str, window: Window) -> dict[str, str]:
        """A digest of all that each run's rows depend on, by id, in the snapshot's order."""
        roster, corrections = self._workspace.rosters[category], self._corrections
        shared = digest(roster.products, self.designs[category], sorted(corrections.takedowns))
        return {
            run_id: digest(shared, content, corrections.overrides.get(public_id(run_id)))
            for platform in self._workspace.settings.platforms_of(category)
            for run_id, content in self._store.run_digests(category, platform, window)
        }

    def derive(self, wanted: dict[str, dict[str, str]]) -> None:
        """Bring the cache up to date. `wanted` holds each category's `inputs_of`."""
        cached = dict(self._db.connection.execute("SELECT id, inputs FROM derived"))
        missing = {
            key: [run for run, inputs in runs.items() if cached.get(public_id(run)) != inputs]
            for key, runs in wanted.items()
        }
        total, done = sum(map(len, missing.values())), 0
        for key, ids in missing.items():
            self._delete(run for run in map(public_id, ids) if run in cached)
            roster, design = (
                PreparedRoster(self._workspace.rosters[key].products),
                self.designs[key],
            )
            for first in range(0, len(ids), BATCH):
                runs = self._store.runs_by_id(ids[first : first + BATCH])
                # Reading them in a row is quicker, as the processor keeps that code cached.
                read = [(run, roster.read(run)) for run in runs]
                derived = [derive_run(r, roster, design, self._corrections, its) for r, its in read]
                for table in _TABLES:
                    self._db.insert(table, (row for rows in derived for row in rows[table]))
                self._db.connection.executemany(
                    "INSERT INTO derived VALUES (?, ?, ?, ?)",
                    ((public_id(r.id), wanted[key][r.id], key, stamp(r.answered_at)) for r in runs),
                )
                done += len(runs)
                _log.info("Reading answers: %d of %d", done, total)
            self._db.connection.commit()

    def copy_into(self, db: SnapshotDatabase, run_ids: Iterable[str]) -> None:
        wanted = as_json([*map(public_id, run_ids)])
        with db.attached(self._db.path):
            for table, key in _TABLES.items():
                # CROSS JOIN keeps the order of the ids, so no row's place depends on the cache.
                db.connection.execute(
                    f"""INSERT INTO main.{table} SELECT t.* FROM json_each(?) wanted CROSS JOIN
                    other.{table} t INDEXED BY {table}_by_run ON t.{key} = +wanted.value""",
                    [wanted],
                )

    def named_in(self, category: str, window: Window) -> dict[str, list[str]]:
        """The products that each run of an earlier window names, in order, by its public id."""
        wanted = self.inputs_of(category, window)
        self.derive({category: wanted})
        self._oldest[category] = str(window.start)
        query = "SELECT product_slug FROM mentions WHERE run_id = ? ORDER BY position"
        return {run: self._db.column(query, run) for run in map(public_id, wanted)}

    def drop_before(self, window: Window) -> None:
        """Forget the runs that are older than any that this snapshot needed."""
        runs = self._db.connection.execute(
            "SELECT id, category, answered_at FROM derived"
        ).fetchall()
        start = str(window.start)
        self._delete(run for run, key, at in runs if at < self._oldest.get(key, start))

    def _delete(self, public_ids: Iterable[str]) -> None:
        rows = [[run] for run in public_ids]
        for table, key in (_TABLES | {"derived": "id"}).items():
            self._db.connection.executemany(f"DELETE FROM {table} WHERE {key} = ?", rows)
