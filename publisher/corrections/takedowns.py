"""The one change ever made to a promoted snapshot: removing an answer's text."""

import shutil
import sqlite3
from pathlib import Path

from evidence.casebook import wording_hash
from publisher.database import FILE_NAME as DATABASE
from publisher.database import Index
from publisher.manifest import FILE_NAME as MANIFEST
from publisher.manifest import file_hash
from publisher.promotion import Snapshot
from publisher.search import index_answers


def take_down(snapshot: Snapshot, wording: str, reference: str, bench: Path) -> None:
    """The content hash stands, because it covers an answer by the answer's own hash."""
    with Index.open(snapshot.folder) as index:
        answers = index.connection.execute("SELECT id, answer FROM runs WHERE answer NOT NULL")
        runs = [run for run, answer in answers if wording_hash(answer) == wording]
    if not runs:
        return
    # Work on a copy: a server may be reading the original.
    copy = shutil.copyfile(snapshot.folder / DATABASE, bench / DATABASE)
    with Index(sqlite3.connect(copy)) as index:
        for run in runs:
            index.update("picks", {"run_id": run}, {"sentence": None, "condition": None})
            index.update("negative_mentions", {"run_id": run}, {"sentence": None})
            index.update("runs", {"id": run}, {"answer": None, "text_withheld": "takedown"})
        index_answers(index)
    snapshot.manifest.files[DATABASE] = file_hash(copy)
    snapshot.manifest.takedowns |= dict.fromkeys(runs, reference)
    snapshot.manifest.write(bench)
    # The text goes last: while it is there, a takedown that was cut short can be made again.
    for name in (MANIFEST, DATABASE):
        (bench / name).replace(snapshot.folder / name)
