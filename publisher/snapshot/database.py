"""A snapshot's database, whether it is whole or compacted, and its full-text search."""

import json
import os
import shutil
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import date
from functools import cached_property
from itertools import chain, islice, repeat
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, Self

from evidence.errors import AnswerboardError
from evidence.settings import Gates
from evidence.slugs import OVERALL
from evidence.times import Window
from publisher.snapshot.compaction import COMPACTED, read_compacted
from publisher.snapshot.formats import FORMAT, schema_sql
from scorer.score import TIE_DECIMALS

DATABASE = "index.db"
EXPANSIONS = ".expanded"
"""The folder, beside the snapshots, for temporary copies of compacted ones."""
BATCH = 500
CACHE_KB = 32_000
_ROWS_IN_A_STATEMENT = 100
_EXPANDED_MARK = int.from_bytes(b"ABex")

Record = dict[str, Any]


class SnapshotDatabase:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self._expanded_from: Path | None = None
        self._cleanup = ExitStack()
        connection.execute(f"PRAGMA cache_size = -{CACHE_KB}")

    @classmethod
    def create(cls, folder: Path, format: int = FORMAT) -> Self:
        return cls._writable(folder / DATABASE).upgrade(after=0, up_to=format)

    @classmethod
    def open(cls, folder: Path, only: Collection[str] | None = None) -> Self:
        """Open it for reading, in its own format, which may lack columns that were added later.

        A compacted snapshot is expanded into a temporary database, which has no search index. To
        save time, name in `only` the tables that you need besides `snapshot`.
        """
        with suppress(sqlite3.OperationalError):
            return cls._read_only(folder)
        with open_rows_file(folder) as file:
            if Path(file.name).name == DATABASE:
                return cls._read_only(folder)
            # SQLite gives this file no name, so not even a kill leaves an answer's text behind.
            db = cls._filled(cls._writable(""), file, only)
        db._expanded_from = folder
        return db

    @classmethod
    @contextmanager
    def open_upgraded(cls, folder: Path) -> Iterator[Self]:
        """Open it in today's format. An older database is upgraded in a temporary copy."""
        with cls.open(folder) as db:
            if db.format == FORMAT or db._expanded_from:
                yield db if db.format == FORMAT else db.upgrade(after=db.format)
                return
        with TemporaryDirectory() as scratch, cls.copy(folder, Path(scratch)) as db:
            yield db.upgrade(after=db.format)

    @classmethod
    def copy(cls, folder: Path, target: Path) -> Self:
        """A copy to change, in the original's format. A compacted one's has no search index."""
        with open_rows_file(folder) as file:
            if Path(file.name).name == COMPACTED:
                return cls._filled(cls._writable(target / DATABASE), file)
            with (target / DATABASE).open("wb") as copy:
                shutil.copyfileobj(file, copy)
        return cls._writable(target / DATABASE)

    @classmethod
    def _filled(cls, db: Self, file: BinaryIO, only: Collection[str] | None = None) -> Self:
        with ExitStack() as on_failure:
            on_failure.callback(db.connection.close)
            read_compacted(file, db.connection, only)
            on_failure.pop_all()
        return db

    @classmethod
    def _read_only(cls, folder: Path) -> Self:
        address = f"{(folder / DATABASE).resolve().as_uri()}?mode=ro"
        # `serve` reads each part of a long download on whichever thread is free.
        connection = sqlite3.connect(address, uri=True, check_same_thread=False)
        try:
            return cls(connection)
        except sqlite3.DatabaseError as error:
            connection.close()
            if isinstance(error, sqlite3.OperationalError):  # such as a fault of the disk
                raise
            raise AnswerboardError(
                f"{folder / DATABASE} is damaged ({error}). "
                "Put it back from a backup, or delete it."
            ) from None

    @classmethod
    def _writable(cls, path: Path | str) -> Self:
        connection = sqlite3.connect(path, check_same_thread=False)
        # A file that is not finished is thrown away, so it needs no journal.
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("PRAGMA page_size = 16384")  # answers leave small pages a quarter empty
        return cls(connection)

    def upgrade(self, *, after: int, up_to: int = FORMAT) -> Self:
        self.connection.executescript(f"BEGIN; {schema_sql(after=after, up_to=up_to)}; COMMIT")
        return self

    @contextmanager
    def attached(self, path: Path) -> Iterator[None]:
        """Inside this block, queries can read another database under the name `other`."""
        self.connection.commit()
        self.connection.execute("ATTACH ? AS other", [bytes(path)])
        yield
        self.connection.executescript("DETACH other")

    @cached_property
    def path(self) -> Path:
        """A file with these rows. For a compacted snapshot, it lasts until this is closed."""
        if not self._expanded_from:
            name = self.column("SELECT CAST(file AS BLOB) FROM pragma_database_list")[0]
            return Path(os.fsdecode(name))
        path = Path(self._cleanup.enter_context(expansion_folder(self._expanded_from)), DATABASE)
        with self._writable(path) as copy:
            self.connection.backup(copy.connection)
        return path

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.connection.commit()
        finally:
            self.connection.close()
            self._cleanup.close()

    def rows(self, query: str, *parameters: object) -> list[Record]:
        return list(self.stream(query, *parameters))

    def stream(self, query: str, *parameters: object) -> Iterator[Record]:
        cursor = self.connection.execute(query, parameters)
        names = [column[0] for column in cursor.description]
        return map(dict, map(zip, repeat(names), cursor))

    def batches(self, query: str) -> Iterator[list[tuple[Any, ...]]]:
        """Read a few rows at a time, so that a whole table need not fit in memory."""
        cursor = self.connection.execute(query)
        return iter(lambda: cursor.fetchmany(BATCH), [])

    def column(self, query: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.connection.execute(query, parameters)]

    def insert(self, table: str, rows: Iterable[Mapping[str, Any]]) -> None:
        """Many rows go in each statement, which takes a third less time than `executemany`."""
        rows = iter(rows)
        while batch := [*islice(rows, _ROWS_IN_A_STATEMENT)]:
            columns = list(batch[0])
            places = ", ".join([f"({', '.join('?' * len(columns))})"] * len(batch))
            self.connection.execute(
                f"INSERT INTO {table} ({', '.join(columns)}) VALUES {places}",
                [*chain.from_iterable(map(itemgetter(*columns), batch))],
            )

    def find(self, table: str, order_by: str = "rowid", **key: object) -> list[Record]:
        return self.rows(f"SELECT * FROM {table} {_where(key)} ORDER BY {order_by}", *key.values())

    def platforms_of(self, category: str) -> dict[str, Record]:
        """The platforms that a category is asked on, each with its weight in that category."""
        platforms = {row["platform"]: row for row in self.find("platforms")}
        if not (own := self.find("categories", category=category)[0].get("platforms")):
            return platforms
        weights = json.loads(own)
        return {k: row | {"weight": weights[k]} for k, row in platforms.items() if k in weights}

    def weights_of(self, category: str) -> dict[str, float]:
        return {k: row["weight"] for k, row in self.platforms_of(category).items() if row["weight"]}

    def platforms_behind(self, category: str, platform: str) -> list[str]:
        """The platforms whose answers a cohort counts. The overall view has several."""
        return [*self.weights_of(category)] if platform == OVERALL else [platform]

    def has_new_model(self, category: str, platform: str) -> bool:
        """Whether other models answered in the baseline, on any of the cohort's platforms."""
        changed = self.find("baselines", category=category, models_changed=True)
        parts = self.platforms_behind(category, platform)
        return any(row["platform"] in parts for row in changed)

    def column_types(self, table: str) -> dict[str, str]:
        # The `history` view declares no types, but it has the columns of `earlier_rankings`.
        declared = "earlier_rankings" if table == "history" else table
        return dict(
            self.connection.execute(f"SELECT name, type FROM pragma_table_info('{declared}')")
        )

    def primary_key(self, table: str) -> list[str]:
        return self.column("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", table)

    def update(self, table: str, key: Mapping[str, Any], values: Mapping[str, Any]) -> None:
        changes = ", ".join(f"{column} = ?" for column in values)
        query = f"UPDATE {table} SET {changes} {_where(key)}"
        self.connection.execute(query, [*values.values(), *key.values()])

    def delete(self, table: str, **key: object) -> None:
        self.connection.execute(f"DELETE FROM {table} {_where(key)}", [*key.values()])

    @property
    def format(self) -> int:
        """The format that it was written in. Format 1 does not state it."""
        return int(self.snapshot.get("format", 1))

    @property
    def limits(self) -> Gates:
        return Gates(
            **{key: value for key, value in self.settings.items() if key in Gates.model_fields}
        )

    @property
    def snapshot(self) -> Record:
        return self.find("snapshot")[0]

    @property
    def window(self) -> Window:
        return Window(*(date.fromisoformat(self.snapshot[f"window_{e}"]) for e in ("start", "end")))

    @property
    def settings(self) -> Record:
        return {row["name"]: row["value"] for row in self.find("settings")}


def is_compacted(folder: Path) -> bool:
    """A kill can leave both files. Then index.db is the one that counts."""
    return not (folder / DATABASE).is_file() and (folder / COMPACTED).is_file()


def has_rows_file(folder: Path) -> bool:
    """It looks three times, for the reason that `open_rows_file` gives."""
    return any((folder / name).is_file() for name in (DATABASE, COMPACTED, DATABASE))


def open_rows_file(folder: Path) -> BinaryIO:
    """index.db, or else the compacted file.

    Another process may be replacing either with the other. It adds the new file before it deletes
    the old one, so one of three tries succeeds.
    """
    for name in (DATABASE, COMPACTED):
        with suppress(FileNotFoundError):
            return (folder / name).open("rb")
    return (folder / DATABASE).open("rb")


def expansion_folder(snapshot: Path, prefix: str = "") -> TemporaryDirectory[str]:
    """A temporary folder where a takedown will find it, unless the workspace is read-only."""
    parent = snapshot.parent / EXPANSIONS
    with suppress(OSError):
        parent.mkdir(exist_ok=True)
        return TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True)
    return TemporaryDirectory(prefix=prefix)


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def rounded(figure: Any) -> float:
    """Machines disagree past six decimals, and a snapshot's hash must be the same on all."""
    return round(float(figure), TIE_DECIMALS) + 0.0


def index_answers(db: SnapshotDatabase) -> None:
    """Build the search index. Call it again after an answer is changed or nulled."""
    connection = db.connection
    if has_search(db):
        # VACUUM wipes the old words from the file. It may renumber rowids, so it comes first.
        connection.executescript("DROP TABLE runs_fts; VACUUM")
    # Datasette finds the index by this exact spelling of content="runs".
    connection.execute('CREATE VIRTUAL TABLE runs_fts USING FTS5 (answer, content="runs")')
    connection.execute("INSERT INTO runs_fts (runs_fts) VALUES ('rebuild')")


def has_search(db: SnapshotDatabase) -> bool:
    return bool(db.column("SELECT 1 FROM sqlite_master WHERE name = 'runs_fts'"))


def mark_as_expanded(db: SnapshotDatabase) -> None:
    """Say that this is a temporary copy of a compacted snapshot, which no file hash describes."""
    db.connection.execute(f"PRAGMA application_id = {_EXPANDED_MARK}")


def is_marked_as_expanded(db: SnapshotDatabase) -> bool:
    return db.column("PRAGMA application_id") == [_EXPANDED_MARK]


def _where(key: Mapping[str, object]) -> str:
    return "WHERE " + " AND ".join(f"{column} = ?" for column in key) if key else ""
