"""What became of a candidate: its gates, and how it differs from the live snapshot."""

from typing import Literal

from pydantic import BaseModel

from publisher.database import Index, Record
from publisher.promotion import Snapshot


class GateResult(BaseModel):
    name: str
    status: Literal["passed", "failed", "accepted", "not run"]
    failures: list[str] = []


class Change(BaseModel):
    """A row that would differ. It is no claim that the difference is more than noise."""

    category: str
    platform: str
    product: str
    rank_before: int | None
    rank: int | None
    score_before: float | None
    score: float | None


class Report(BaseModel):
    snapshot: str
    outcome: Literal["promoted", "archived", "unchanged", "rejected", "passed"]
    """`archived` is older than the live snapshot; `passed` is a dry run that would promote."""
    live: str | None
    """The snapshot that is live afterwards."""
    cohorts: list[Record]
    gates: list[GateResult]
    changes: list[Change]


def changes_from(live: Snapshot | None, candidate: Index) -> list[Change]:
    after = _rankings(candidate)
    before = {}
    if live:
        with Index.open(live.folder) as index:
            before = _rankings(index)
    changes = []
    for key, row in (after | {key: row for key, row in before.items() if key not in after}).items():
        old, new = before.get(key, {}), after.get(key, {})
        if (old.get("rank"), old.get("score")) != (new.get("rank"), new.get("score")):
            changes.append(
                Change(
                    category=row["category"],
                    platform=row["platform"],
                    product=row["product"] or row["product_slug"],
                    rank_before=old.get("rank"),
                    rank=new.get("rank"),
                    score_before=old.get("score"),
                    score=new.get("score"),
                )
            )
    return changes


def _rankings(index: Index) -> dict[tuple[str, str, str], Record]:
    rows = index.rows("SELECT * FROM rankings ORDER BY category, platform, rank, product")
    return {(row["category"], row["platform"], row["product_slug"]): row for row in rows}
