"""A snapshot's input rows, in the forms that the scorer takes."""

import json
from collections import defaultdict
from datetime import datetime

from evidence.times import week_of
from publisher.database import Index
from scorer.measures import Observation
from scorer.score import Positions


def eligible_runs(index: Index, category: str, platform: str) -> list[Observation]:
    rows = index.rows(
        """SELECT prompt_id, intent, answered_at, in_english, refusal, searched,
            (SELECT json_group_object(product_slug, position) FROM mentions WHERE run_id = id)
                AS named,
            (SELECT json_group_array(product_slug) FROM picks WHERE run_id = id) AS picked
        FROM runs JOIN prompts USING (category, prompt_id)
        WHERE category = ? AND platform = ? AND eligible ORDER BY id""",
        category,
        platform,
    )
    return [
        Observation(
            row["prompt_id"],
            row["intent"],
            week_of(datetime.fromisoformat(row["answered_at"])),
            json.loads(row["named"]),
            json.loads(row["picked"]) if row["in_english"] else None,
            bool(row["refusal"]) if row["refusal"] or row["in_english"] else None,
            row["searched"],
        )
        for row in rows
    ]


def baseline_runs(index: Index, category: str, platform: str) -> dict[str, list[Positions]]:
    """By prompt."""
    prompts = defaultdict(list)
    for row in index.rows(
        "SELECT * FROM baseline_runs WHERE category = ? AND platform = ? ORDER BY run_id",
        category,
        platform,
    ):
        named = json.loads(row["products"])
        prompts[row["prompt_id"]].append({slug: place for place, slug in enumerate(named, 1)})
    return dict(prompts)
