"""Build a snapshot that is not yet public."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evidence.store import Store
from evidence.workspace import Workspace
from publisher.baselines import choose_baseline, record_baseline
from publisher.database import Index
from publisher.figures import compute_figures
from publisher.history import record_history
from publisher.manifest import Manifest
from publisher.promotion import Shelf, Snapshot
from publisher.recording import Scope, record_inputs
from publisher.search import index_answers


@contextmanager
def workbench(root: Path) -> Iterator[Path]:
    """An empty folder on the shelf's file system. Only the holder of the lock may use it."""
    bench = Shelf(root).candidates / ".building"
    shutil.rmtree(bench, ignore_errors=True)
    bench.mkdir(parents=True)
    try:
        yield bench
    finally:
        shutil.rmtree(bench, ignore_errors=True)


def build_snapshot(workspace: Workspace, store: Store, bench: Path, scope: Scope) -> Snapshot:
    shelf, window, folder = Shelf(workspace.root), scope.window, bench / "snapshot"
    standing = shelf.standing()
    folder.mkdir()
    with Index.create(folder) as index:
        record_inputs(index, workspace, store, shelf.next_id(window.end), scope)
        if baseline := choose_baseline(standing, window.start):
            record_baseline(index, workspace, store, baseline, scope.rulings)
        record_history(index, standing, window.end)
        compute_figures(index)
        index_answers(index)
    earlier = [s.manifest for s in standing if s.manifest.window_end <= window.end]
    return Snapshot(folder, Manifest.describe(folder, earlier[-1] if earlier else None))
