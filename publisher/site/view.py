"""A snapshot as the templates see it."""

import json
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from evidence.slugs import OVERALL
from publisher.database import Index, Record
from publisher.manifest import Manifest

_PARTS = (
    "rankings",
    "movements",
    "baselines",
    "brands",
    "exclusions",
    "models",
    "unranked_prompts",
)


def group(rows: Iterable[Record], *keys: str) -> dict[Any, list[Record]]:
    """Rows by one key's value, or by a tuple of several."""
    groups = defaultdict(list)
    for row in rows:
        groups[row[keys[0]] if len(keys) == 1 else tuple(row[key] for key in keys)].append(row)
    return dict(groups)


class View:
    """The small tables, joined up in memory. Answers are read from `index` a page at a time."""

    def __init__(self, index: Index, manifest: Manifest) -> None:
        self.index = index
        self.manifest = manifest
        self.categories = {row["category"]: row for row in self._table("categories")}
        self.platforms = {row["platform"]: row for row in self._table("platforms")}

    def platform_name(self, key: str) -> str:
        return "Overall" if key == OVERALL else str(self.platforms[key]["name"])

    @cached_property
    def products(self) -> list[Record]:
        return [row | {"aliases": json.loads(row["aliases"])} for row in self._table("products")]

    @cached_property
    def prompts(self) -> list[Record]:
        return [row | {"prompted": json.loads(row["prompted"])} for row in self._table("prompts")]

    @cached_property
    def cohorts(self) -> list[Record]:
        """Each with its rows of the tables in _PARTS."""
        parts = {table: group(self._table(table), "category", "platform") for table in _PARTS}
        return [
            cohort
            | {
                table: rows.get((cohort["category"], cohort["platform"]), [])
                for table, rows in parts.items()
            }
            for cohort in self._table("cohorts")
        ]

    def _table(self, name: str) -> list[Record]:
        return self.index.rows(f"SELECT * FROM {name} ORDER BY rowid")
