"""Copy a window's evidence into a snapshot. Only what is named here can become public."""

import hashlib
import json
import re
from collections.abc import Iterator
from datetime import datetime

from evidence.runs import COUNTED, Run, public_id
from evidence.store import Store
from evidence.times import Window, stamp
from evidence.workspace import Workspace
from publisher.database import Index
from scorer.citations import locate
from scorer.eligibility import Design, Role, role_of
from scorer.mentions import Matcher, positions
from scorer.reading import EXTRACTION_VERSION, Reading
from scorer.score import METHODOLOGY_VERSION, SCORE_VERSION

_PUBLIC_RUN_FIELDS = {
    *("category", "platform", "prompt_id", "prompts_version", "model", "answered_at", "outcome"),
    *("surface", "search", "locale", "searched"),
}


def record_inputs(
    index: Index, workspace: Workspace, store: Store, name: str, window: Window, now: datetime
) -> None:
    settings = workspace.settings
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
        roles = _record_category(index, workspace, category, matcher)
        names = {product.slug: product.name for product in roster.products}
        for key, platform in settings.platforms.items():
            version = workspace.packs[category].version
            design = Design(platform, version, roles, settings.site.base_url)
            runs = store.cohort(category, key, window)
            for run, reading in _read_once(store, runs, matcher, roster.digest):
                _record_run(index, run, reading, design.exclusion(run, reading.links), names)
                providers.add(run.provider)
    snapshot = {
        "id": name,
        "window_start": str(window.start),
        "window_end": str(window.end),
        "published_at": stamp(now),
        "methodology_version": METHODOLOGY_VERSION,
        "score_version": SCORE_VERSION,
        "extraction_version": EXTRACTION_VERSION,
        "site_url": settings.site.base_url,
        "simulated": "simulated" in providers,
    }
    index.insert("snapshot", [snapshot])


def _record_category(
    index: Index, workspace: Workspace, category: str, matcher: Matcher
) -> dict[str, Role]:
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
            product.model_dump(include={"brand", "domain", "state"})
            | {
                "category": category,
                "product_slug": product.slug,
                "product": product.name,
                "brand_slug": product.brand_slug,
                "aliases": json.dumps(product.aliases, ensure_ascii=False),
            }
            for product in roster.products
        ),
    )
    roles = {}
    for prompt in pack.prompts:
        prompted = list(positions(Reading.of(prompt.text, matcher).mentions))
        roles[prompt.id] = role_of(prompt, prompted)
        row = {
            "category": category,
            "prompt_id": prompt.id,
            "text": prompt.text,
            "intent": prompt.intent,
            "role": roles[prompt.id],
            "prompted": json.dumps(prompted, ensure_ascii=False),
        }
        index.insert("prompts", [row])
    return roles


def _read_once(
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


def _record_run(
    index: Index, run: Run, reading: Reading, exclusion: str | None, names: dict[str, str]
) -> None:
    run_id = public_id(run.id)
    # A failure's own words can hold a key or an account's name.
    answer = run.answer if run.outcome in COUNTED else ""
    code = run.error_code
    row = run.model_dump(include=_PUBLIC_RUN_FIELDS) | {
        "error_code": "other" if code and not re.fullmatch(r"\w{1,40}", code) else code,
        "answer": answer or None,
        "id": run_id,
        "source_id": run.id if run.imported else None,
        "eligible": exclusion is None,
        "exclusion": exclusion,
        "answer_hash": hashlib.sha256(answer.encode()).hexdigest(),
    }
    index.insert("runs", [row])
    index.insert(
        "mentions",
        (
            {"run_id": run_id, "product": names[slug], "product_slug": slug, "position": place}
            for slug, place in positions(reading.mentions).items()
        ),
    )
    index.insert(
        "spans",
        (
            {
                "run_id": run_id,
                "product_slug": mention.product,
                "span_start": mention.start,
                "span_end": mention.end,
                "words": mention.words,
            }
            for mention in reading.mentions
        ),
    )
    index.insert(
        "citations",
        (
            {"run_id": run_id, "position": place, "url": source.url, "title": source.title}
            | locate(source.url)._asdict()
            for place, source in enumerate(run.citations, 1)
        ),
    )
