"""Compute a snapshot's figures from its own input tables, and from nothing else."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from datetime import date

from evidence.runs import FINISHED
from evidence.settings import Gates
from evidence.slugs import OVERALL
from evidence.times import Window
from publisher.database import Index, Record
from publisher.withholding import OVERALL_GATES, PLATFORM_GATES, Volume, objections, total
from scorer.eligibility import OTHER_DESIGN, filled_cells
from scorer.score import (
    TIE_DECIMALS,
    Positions,
    Standing,
    confidence,
    runs_naming,
    score_cohort,
    score_overall,
)


def compute_figures(index: Index) -> None:
    for category in index.rows("SELECT * FROM categories"):
        _Category(index, category).compute()
    index.connection.executescript("""
        INSERT INTO exclusions SELECT category, platform, exclusion, count(*)
        FROM runs WHERE NOT eligible GROUP BY 1, 2, 3;
        INSERT INTO models
        SELECT category, platform, model, count(*), date(min(answered_at)), date(max(answered_at))
        FROM runs WHERE eligible GROUP BY 1, 2, 3;
        INSERT INTO sources SELECT
            category, platform, domain, owner,
            count(*), count(DISTINCT page), count(DISTINCT id), min(id)
        FROM runs JOIN citations ON run_id = id WHERE eligible AND citations_complete
        GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 7 DESC, 5 DESC, 3;
        UPDATE cohorts SET
            (unresolved, ambiguous_family) = (
                SELECT count(*), count(*) FILTER (WHERE rule = 'ambiguous_family')
                FROM runs JOIN unresolved ON run_id = id
                WHERE eligible AND category = cohorts.category AND platform = cohorts.platform),
            (attributions, incomplete_source_lists) = (
                SELECT sum(runs.attributions), count(*) FILTER (WHERE NOT citations_complete)
                FROM runs
                WHERE eligible AND category = cohorts.category AND platform = cohorts.platform)
        WHERE platform != 'overall';
    """)


def limits_of(index: Index) -> Gates:
    return Gates(
        **{key: value for key, value in index.settings.items() if key in Gates.model_fields}
    )


class _Category:
    def __init__(self, index: Index, category: Record) -> None:
        self.index = index
        self.category = category
        self.key = category["category"]
        self.limits = limits_of(index)
        rows = index.rows("SELECT * FROM products WHERE category = ?", self.key)
        self.products = {row["product_slug"]: row for row in rows}
        self.prompts = index.column(
            "SELECT prompt_id FROM prompts WHERE category = ? AND role = 'ranked'", self.key
        )

    def compute(self) -> None:
        volumes, standings, weights = {}, {}, {}
        for platform in self.index.rows("SELECT * FROM platforms"):
            key = platform["platform"]
            runs = self._eligible_runs(key)
            volume = volumes[key] = self._volume(platform, len(runs))
            if platform["weight"]:
                weights[key] = platform["weight"]
            if self._admit(key, volume, objections(PLATFORM_GATES, volume, self.limits)):
                standings[key] = score_cohort(self.products, runs)
                self._rank(key, standings[key])
                self._roll_up_brands(key, standings[key], runs)
        if parts := [volumes[key] for key in weights]:
            against = objections(OVERALL_GATES, parts, self.limits)
            if self._admit(OVERALL, total(parts), against):
                self._rank(OVERALL, score_overall(standings, weights))

    def _eligible_runs(self, platform: str) -> list[Positions]:
        runs: dict[str, dict[str, int]] = defaultdict(dict)
        for run_id, product, position in self.index.connection.execute(
            """SELECT id, product_slug, position FROM runs LEFT JOIN mentions ON run_id = id
            WHERE category = ? AND platform = ? AND eligible""",
            [self.key, platform],
        ):
            runs[run_id] |= {product: position} if product else {}
        return list(runs.values())

    def _volume(self, platform: Record, eligible_runs: int) -> Volume:
        snapshot = self.index.snapshot
        recent = Window.ending(
            date.fromisoformat(snapshot["window_end"]), self.index.settings["recent_days"]
        )
        since = snapshot["window_start"] if platform["provider"] == "import" else str(recent.start)
        runs = self.index.rows(
            """SELECT prompt_id, outcome, exclusion FROM runs
            WHERE category = ? AND platform = ? AND answered_at >= ?""",
            self.key,
            platform["platform"],
            since,
        )
        finished = (
            run["prompt_id"]
            for run in runs
            if run["outcome"] in FINISHED
            and run["exclusion"] not in OTHER_DESIGN
            and run["prompt_id"] in self.prompts
        )
        return Volume(
            platform["name"],
            len(self.products),
            len(self.prompts),
            eligible_runs,
            filled_cells(finished, platform["repeats"]),
            len(self.prompts) * platform["repeats"],
        )

    def _admit(self, platform: str, volume: Volume, against: dict[str, str]) -> bool:
        """Record the cohort, and say whether it is published."""
        cohort = {
            "category": self.key,
            "platform": platform,
            "prompts_version": self.category["prompts_version"],
            "roster_version": self.category["roster_version"],
            "prompts": volume.prompts,
            "eligible_runs": volume.eligible_runs,
            "filled_cells": volume.filled_cells,
            "planned_cells": volume.planned_cells,
            "completion": volume.completion,
            "confidence": confidence(volume.eligible_runs),
            "status": "withheld" if against else "published",
            "withheld_by": next(iter(against), None),
            "reason": None,
        }
        if against:
            cohort["reason"] = " ".join([*against.values(), *self._mismatches(platform)])
        self.index.insert("cohorts", [cohort])
        return not against

    def _mismatches(self, platform: str) -> Iterator[str]:
        """Runs that were made but do not count, which is the likeliest surprise."""
        for setting in OTHER_DESIGN:
            for row in self.index.rows(
                f"""SELECT {setting} AS value, count(*) AS runs FROM runs
                WHERE category = ? AND platform = ? AND exclusion = ? GROUP BY 1""",
                self.key,
                platform,
                setting,
            ):
                value = bool(row["value"]) if setting == "search" else row["value"]
                yield f"{row['runs']} runs have another {setting} ({value}) and do not count."

    def _rank(self, platform: str, standings: dict[str, Standing]) -> None:
        self.index.insert(
            "rankings",
            (
                asdict(standing)
                | {
                    "category": self.key,
                    "platform": platform,
                    "product": self.products[slug]["product"],
                    "product_slug": slug,
                    "score": round(standing.score, TIE_DECIMALS),
                }
                for slug, standing in standings.items()
            ),
        )

    def _roll_up_brands(
        self, platform: str, standings: dict[str, Standing], runs: list[Positions]
    ) -> None:
        brands = defaultdict(list)
        for slug, product in sorted(self.products.items()):
            if product["brand"]:
                brands[product["brand_slug"]].append(slug)
        self.index.insert(
            "brands",
            (
                {
                    "category": self.key,
                    "platform": platform,
                    "brand": self.products[slugs[0]]["brand"],
                    "brand_slug": brand_slug,
                    "products": len(slugs),
                    "mentioned_runs": runs_naming(slugs, runs),
                    "eligible_runs": len(runs),
                    "best_rank": min(standings[slug].rank for slug in slugs),
                }
                for brand_slug, slugs in brands.items()
            ),
        )
