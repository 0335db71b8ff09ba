"""A snapshot as the templates see it."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from operator import itemgetter
from typing import Any

from evidence.slugs import OVERALL
from publisher.site.findings import is_real_move
from publisher.site.trend_points import trend_points
from publisher.snapshot.database import Record, SnapshotDatabase
from publisher.snapshot.manifest import Manifest
from publisher.snapshot.missing_weeks import missing_weeks

_PARTS = {
    "rankings": """
        WITH picked AS MATERIALIZED (SELECT * FROM measures WHERE measure = 'recommendation_rate')
        SELECT rankings.*, direction, change, numerator AS picked, denominator AS pickable
        FROM rankings LEFT JOIN movements USING (category, platform, product_slug)
        LEFT JOIN picked USING (category, platform, product_slug)
        ORDER BY rankings.rowid""",
    "measures": """
        SELECT * FROM measures JOIN definitions USING (measure)
        WHERE product_slug IS NULL AND value NOT NULL ORDER BY measures.rowid""",
} | {
    table: f"SELECT * FROM {table} ORDER BY rowid"
    for table in ("baselines", "brands", "exclusions", "models", "model_scores", "unranked_prompts")
}


@dataclass(frozen=True)
class Page:
    address: str
    """From the site's root. A folder's address ends in a slash."""
    template: str
    context: dict[str, Any]
    encode: Callable[[str], bytes] = str.encode
    """Turns the template's text into the file's bytes."""

    @property
    def file(self) -> str:
        is_folder = self.address[-1:] in ("", "/")
        return self.address + "index.html" * is_folder


DOMAIN_RUNS = """iif(count(*) = 1, s.runs, (
    SELECT count(DISTINCT id) FROM runs r JOIN citations c ON run_id = id
    WHERE r.category = s.category AND r.platform = s.platform AND c.domain IS s.domain
        AND eligible AND citations_complete
))"""
"""How many answers cite a domain, for a query on `sources s` that is grouped by cohort and domain.

A domain has a row for each owner of a part of it, and one answer may cite several of them.
"""


def group(rows: Iterable[Record], *keys: str) -> dict[Any, list[Record]]:
    """Group rows by the value of one column, or by a tuple of the values of several."""
    groups, key = defaultdict(list), itemgetter(*keys)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


class View:
    """The small tables, joined up in memory. Answers are read from `index` a page at a time."""

    def __init__(self, db: SnapshotDatabase, manifest: Manifest) -> None:
        self.index = db
        self.manifest = manifest
        self.categories = {row["category"]: row for row in self._table("categories")}
        self.platforms = {row["platform"]: row for row in self._table("platforms")}
        self.platforms_in = {key: db.platforms_of(key) for key in self.categories}
        """The platforms that each category is asked on, with their weights in it."""
        self.products = self._table("products", "aliases", "not_phrases", "facts")
        self.prompts = self._table("prompts", "prompted")
        self.prompts_in = group(self.prompts, "category")
        self.entries = group(self.products, "product_slug")
        """For each slug, the product's row in each of its categories."""
        self._history: dict[str, dict[tuple[str, str], list[Record]]] = {}

    def platform_name(self, key: str) -> str:
        return "Overall" if key == OVERALL else str(self.platforms[key]["name"])

    @cached_property
    def cohorts(self) -> list[Record]:
        """Each cohort, with its own rows from the queries in _PARTS."""
        parts = {
            name: group(self.index.rows(query), "category", "platform")
            for name, query in _PARTS.items()
        }
        cohorts = self._table("cohorts")
        for cohort in cohorts:
            key = cohort["category"], cohort["platform"]
            cohort.update({name: rows.get(key, []) for name, rows in parts.items()})
            for row in cohort["rankings"]:
                if row["direction"] and not is_real_move(row):
                    row["direction"] = None
                row["model_changed"] = row["direction"] and self.index.has_new_model(*key)
            # If no product was named, all share rank 1 in the data, but the pages show no rank.
            cohort["has_ranks"] = any(row["mentioned_runs"] for row in cohort["rankings"])
            cohort["leading_count"] = sum(bool(row["leading"]) for row in cohort["rankings"])
            cohort["rank_counts"] = Counter(row["rank"] for row in cohort["rankings"])
        return cohorts

    @cached_property
    def standings(self) -> dict[tuple[str, str], list[Record]]:
        """A product's rankings on every platform, by (category, slug)."""
        return group((r for c in self.cohorts for r in c["rankings"]), "category", "product_slug")

    @cached_property
    def cohorts_in(self) -> dict[str, list[Record]]:
        """The cohorts of each category."""
        return {key: [] for key in self.categories} | group(self.cohorts, "category")

    @cached_property
    def prompt_changes(self) -> dict[str, list[Record]]:
        """Each category's, newest first."""
        return group(
            self.index.find("prompt_changes", order_by="window_end DESC, rowid"), "category"
        )

    def answer_days(self, cohort: Record) -> tuple[str, str]:
        """The days of the first and last answers that a published cohort counts."""
        platforms = self.index.platforms_behind(cohort["category"], cohort["platform"])
        own = (c for c in self.cohorts_in[cohort["category"]] if c["platform"] in platforms)
        models = [model for each in own for model in each["models"]]
        return min(m["first_day"] for m in models), max(m["last_day"] for m in models)

    def weeks_missed(self, cohort: Record) -> dict[str, list[date]]:
        """The Mondays of a cohort's missing weeks, by platform. The overall view has several."""
        platforms = self.index.platforms_behind(cohort["category"], cohort["platform"])
        found = {key: self._missing_weeks.get((cohort["category"], key)) for key in platforms}
        return {key: mondays for key, mondays in found.items() if mondays}

    @cached_property
    def _missing_weeks(self) -> dict[tuple[str, str], list[date]]:
        return missing_weeks(self.index)

    def history(self, row: Record, most: int = -1) -> list[Record]:
        """A ranking's latest scores, oldest first.

        A year's history is large, so only the category that was last asked for is kept.
        """
        if (category := row["category"]) not in self._history:
            points = trend_points(self.index, category)
            self._history = {category: group(points, "platform", "product_slug")}
        scores = self._history[category].get((row["platform"], row["product_slug"]), [])
        return scores[max(len(scores) - most, 0) :] if most >= 0 else scores

    def is_restated(self, cohort: Record, most: int) -> bool:
        """Whether any of the cohort's latest scores differs from the one that was published."""
        return any(p["restated"] for row in cohort["rankings"] for p in self.history(row, most))

    def _table(self, name: str, *json_columns: str) -> list[Record]:
        rows = self.index.find(name)
        return [row | {column: json.loads(row[column]) for column in json_columns} for row in rows]
