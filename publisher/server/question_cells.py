"""A question's columns and values in words. Its JSON and CSV keep them as they are."""

from typing import Any

from datasette.utils import tilde_encode
from markupsafe import Markup

from evidence.slugs import OVERALL
from publisher.server.rank_links import evidence_link
from publisher.site import findings
from publisher.site.archive import Archive
from publisher.site.filters import day, points
from publisher.site.view import group
from publisher.snapshot.database import Record, SnapshotDatabase

_HEADINGS = {
    "answered_at": "Date",
    "answers_there": "Answers from those",
    "assistants_naming_it": "Assistants that name it",
    "change": "Change from the adjusted score",
    "domain": "Site",
    "eligible": "Counts in the ranking",
    "eligible_runs": "Answers counted",
    "mentioned_runs": "Named in",
    "model_changed": "The model changed",
    "owner_known": "With a known owner",
    "p_value": "p-value",
    "percent_picked": "Share picked",
    "percent_vendor_owned": "Vendors’ share",
    "platform": "Assistant",
    "position": "Place in the answer",
    "products": "At the top",
    "prompted": "Named in the prompt",
    "rank_best": "Likely rank",
    "run_id": "Answer",
    "score_before": "Earlier score, adjusted",
    "score_low": "Interval",
    "snapshot_id": "Snapshot",
    "vendor_owned": "To a vendor’s site",
}
"""Any other column's heading is its name."""
_EVIDENCE: dict[str, dict[str, str]] = {
    **{column: {} for column in ("rank", "mentioned_runs", "published", "published_now")},
    "published_before": {"snapshot_id": "baseline_id"},
    "highest": {"platform": "highest_on"},
    "lowest": {"platform": "lowest_on"},
}
"""The figures that link to their answers, and which other column says where those are."""
_RANGES = {"score_low": "score_high", "rank_best": "rank_worst"}
_UNKNOWN = {"intervals_overlap": "Not enough prompts to tell", "percent_vendor_owned": "Unknown"}
FLAGS = ("eligible", "prompted", "model_changed", "intervals_overlap")
_PLATFORMS = ("platform", "highest_on", "lowest_on", "cited_on", "never_named_on")
_OWNERS = {"vendor": "A vendor", "third_party": "A third party", "platform": "An assistant"}


class QuestionCells:
    def __init__(self, db: SnapshotDatabase, archive: Archive) -> None:
        def names(sql: str) -> dict[str, str]:
            return dict(db.connection.execute(f"{sql} ORDER BY 2"))

        self.names = {
            "category": names("SELECT category, name FROM categories"),
            "platform": names("SELECT platform, name FROM platforms") | {OVERALL: "Overall"},
            "product": names("SELECT product_slug, product FROM products"),
        }
        rankings = group(db.find("rankings"), "category", "platform")
        self.cohorts = {
            key: cohort | {"rankings": rankings.get(key, [])}
            for key, [cohort] in group(db.find("cohorts"), "category", "platform").items()
        }
        self._manifest = archive.manifest(db.snapshot["id"])
        self._is_past = self._manifest.id != archive.live_id

    def heading(self, column: str) -> str:
        published = {
            "published_before": self._manifest.baseline_id,
            "published_now": self._manifest.id,
        }
        if snapshot_id := published.get(column):
            return f"Score in {findings.snapshot_name(snapshot_id)}"
        return _HEADINGS.get(column, column.replace("_", " ").capitalize())

    def finding(self, row: Record) -> Markup:
        return findings.finding(self.cohorts[row["category"], row["platform"]], past=self._is_past)

    def cell(self, database: Any, column: str, row: Record) -> str:
        datasette, value = database.ds, row[column]
        if column == "excerpt":
            return value or Markup("<em>No excerpt is published.</em>")
        if column == "finding":
            return self._move(row) if "change" in row else self.finding(row)
        if column == "published_before" and value is None and row["product"]:
            return "Not listed"
        if value is None or (column == "vendor_owned" and not row["owner_known"]):
            return _UNKNOWN.get(column, "")
        if column.startswith("rank") and row["rank"] == 1 and not row["score"]:
            return "No rank" if column == "rank" else ""  # no product was named
        if column == "products" and not row["top_score"]:
            return ""
        if column == "run_id":
            run = f"{datasette.urls.table(database.name, 'runs')}/{tilde_encode(value)}"
            label = "Read one" if "domain" in row else "Read it"
            return Markup('<a href="{}">{}</a>').format(run, label)
        text = self.worded(column, value)
        if column in _RANGES and row[_RANGES[column]] != value:
            text += f" to {self.worded(column, row[_RANGES[column]])}"
        if column == "mentioned_runs":
            text += f" of {row['eligible_runs']:,}"
        if column not in _EVIDENCE:
            return text
        where = row | {key: row[source] for key, source in _EVIDENCE[column].items()}
        return evidence_link(datasette, database.name, where, text) or text

    def worded(self, column: str, value: Any) -> str:
        if column in FLAGS:
            return "Yes" if value else "No"
        if column == "answered_at":
            return day(value)
        if column == "snapshot_id":
            revision = value.partition(".")[2]
            return day(value) + (f", revision {revision}" if revision else "")
        if column == "category":
            return self.names[column].get(value, str(value))
        if column in (*_PLATFORMS, "owner"):
            names = _OWNERS if column == "owner" else self.names["platform"]
            return ", ".join(names.get(key, key) for key in map(str.strip, value.split(",")))
        if column == "p_value":
            return "under 0.001" if value < 0.001 else f"{value:.3f}"
        if column == "difference":  # rounding would hide what this column is there to show
            return f"{value:g}"
        if isinstance(value, float):
            sign = "+" if column == "change" and value > 0 else ""
            return sign + points(value) + ("%" if column.startswith("percent") else "")
        return f"{value:,}" if isinstance(value, int) else str(value)

    def _move(self, row: Record) -> str:
        if row["product"]:
            return str(row["finding"]).capitalize()
        own = [self.cohorts[row["category"], row["platform"]]]
        untested = "".join(findings.not_compared(self._manifest, own))
        return findings.no_moves(self._manifest, own) or untested or self.finding(row)
