"""Carry earlier snapshots' rankings into a new one, so that trends need no other file."""

from datetime import date

from publisher.database import Index
from publisher.promotion import Snapshot


def record_history(index: Index, promoted: list[Snapshot], as_of: date) -> None:
    """One snapshot for each earlier day: its last revision."""
    latest = {s.manifest.window_end: s for s in promoted if s.manifest.window_end < as_of}
    for snapshot in latest.values():
        with Index.open(snapshot.folder) as earlier:
            rows = earlier.rows("SELECT * FROM history WHERE snapshot_id = ?", snapshot.manifest.id)
            index.insert("earlier_rankings", rows)
