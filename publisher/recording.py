"""Copy a window's evidence into a snapshot."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from evidence.casebook import Rulings, wording_hash
from evidence.runs import COUNTED, Run, public_id
from evidence.store import Store
from evidence.times import Window, stamp
from evidence.workspace import Workspace
from publisher.database import Index, Record
from publisher.rulings import apply_rulings
from publisher.run_rows import RunRows
from scorer.eligibility import Design, role_of
from scorer.mentions import Matcher, positions
from scorer.reading import EXTRACTION_VERSION, Reading
from scorer.score import METHODOLOGY_VERSION, SCORE_VERSION


@dataclass(frozen=True)
class Scope:
    """What goes into one snapshot."""

    window: Window
    published_at: datetime
    rulings: Rulings
    only: set[str] | None = None
    """For a revision, the public ids of the original's runs."""

    def runs(self, store: Store, category: str, platform: str) -> Iterator[Run]:
        runs = store.cohort(category, platform, self.window)
        return (run for run in runs if self.only is None or public_id(run.id) in self.only)


def record_inputs(
    index: Index, workspace: Workspace, store: Store, name: str, scope: Scope
) -> None:
    settings, window, rulings = workspace.settings, scope.window, scope.rulings
    thresholds = settings.method.model_dump() | settings.gates.model_dump()
    index.insert("settings", ({"name": key, "value": value} for key, value in thresholds.items()))
    index.insert(
        "platforms",
        (
            platform.model_dump(include={"name", "provider", "surface", "search", "repeats"})
            | {"platform": key, "locale": platform.locale, "weight": settings.overall.get(key)}
            for key, platform in settings.platforms.items()
        ),
    )
    providers: set[str] = {platform.provider for platform in settings.platforms.values()}
    for category, roster in workspace.rosters.items():
        matcher = Matcher(roster.products)
        pack = workspace.packs[category]
        products = {product.slug: product for product in roster.products}
        prompted = {p.id: [*positions(Reading.of(p.text, matcher).mentions)] for p in pack.prompts}
        roles = {prompt.id: role_of(prompt, prompted[prompt.id]) for prompt in pack.prompts}
        _record_category(index, workspace, category, prompted)
        for key, platform in settings.platforms.items():
            design = Design(platform, pack.version, roles, settings.site.base_url)
            rows: dict[str, list[Record]] = defaultdict(list)
            runs = scope.runs(store, category, key)
            for run, reading in read_once(store, runs, matcher, roster.digest):
                if not run.locale.startswith("en"):
                    reading = reading.without_english_rules()
                reading, overrides = apply_rulings(run, reading, products, rulings)
                rows["overrides"] += overrides
                exclusion = design.exclusion(run, reading.links)
                if public_id(run.id) in rulings.exclusions:
                    exclusion = exclusion or "correction"
                named = prompted[run.prompt_id] if run.prompts_version == pack.version else []
                down = bool(rulings.takedowns) and wording_hash(run.answer) in rulings.takedowns
                about = RunRows(run, reading, exclusion, products, named, settings.site, down)
                for table, row in about:
                    rows[table].append(row)
                providers.add(run.provider)
            for table in rows:
                index.insert(table, rows[table])
    snapshot = {
        "id": name,
        "window_start": str(window.start),
        "window_end": str(window.end),
        "published_at": stamp(scope.published_at),
        "methodology_version": METHODOLOGY_VERSION,
        "score_version": SCORE_VERSION,
        "extraction_version": EXTRACTION_VERSION,
        "title": settings.site.title,
        "licence": settings.site.licence,
        "answer_text": settings.site.answer_text,
        "site_url": settings.site.base_url,
        "simulated": "simulated" in providers,
    }
    index.insert("snapshot", [snapshot])


def _record_category(
    index: Index, workspace: Workspace, category: str, prompted: dict[str, list[str]]
) -> None:
    roster, pack = workspace.rosters[category], workspace.packs[category]
    versions = {
        "category": category,
        "name": workspace.settings.categories[category].name,
        "prompts_version": pack.version,
        "prompts_hash": pack.digest,
        "roster_version": roster.version,
        "roster_hash": roster.digest,
    }
    index.insert("categories", [versions])
    index.insert(
        "products",
        (
            product.model_dump(exclude={"name", "slug"})
            | {
                "category": category,
                "product_slug": product.slug,
                "product": product.name,
                "brand_slug": product.brand_slug,
                "aliases": _json(product.aliases),
                "not_phrases": _json(product.not_phrases),
                "facts": _json(product.facts),
            }
            for product in roster.products
        ),
    )
    index.insert(
        "prompts",
        (
            {
                "category": category,
                "prompt_id": prompt.id,
                "text": prompt.text,
                "intent": prompt.intent,
                "role": role_of(prompt, prompted[prompt.id]),
                "prompted": _json(prompted[prompt.id]),
            }
            for prompt in pack.prompts
        ),
    )


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def read_once(
    store: Store, runs: Iterator[Run], matcher: Matcher, roster_digest: str
) -> Iterator[tuple[Run, Reading]]:
    """A run is read once for each roster and extraction version, then taken from the store."""
    reader = f"{EXTRACTION_VERSION}/{roster_digest}"
    fresh = {}
    for run in runs:
        if run.outcome not in COUNTED:
            reading = Reading()
        elif kept := store.reading(run.id, reader):
            reading = Reading.model_validate_json(kept)
        else:
            reading = Reading.of(run.answer, matcher)
            fresh[run.id] = reading.model_dump_json()
        yield run, reading
    store.keep_readings(reader, fresh)
