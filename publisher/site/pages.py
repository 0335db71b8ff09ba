"""Which pages there are, at which addresses, and what each is given to show."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from evidence.runs import COUNTED
from publisher.database import Record
from publisher.gates import FIGURE_GATES, SITE_GATES
from publisher.manifest import Manifest
from publisher.site.answers import render_answer
from publisher.site.view import View, group
from publisher.withholding import OVERALL_GATES, PLATFORM_GATES
from scorer.measures import DEFINITIONS
from scorer.picks import RULES as PICK_RULES
from scorer.rules import RULES as MENTION_RULES


@dataclass(frozen=True)
class Page:
    address: str
    """From the site's root. A folder's address ends in a slash."""
    template: str
    context: dict[str, Any]


def live_pages(view: View, archive: list[Manifest]) -> Iterator[Page]:
    cohorts = group(view.cohorts, "category")
    yield Page("", "home.html", {"cohorts": cohorts})
    yield Page("methodology/", "methodology.html", _method(view))
    yield Page("corrections/", "corrections.html", {})
    yield Page("data/", "data.html", {})
    yield Page("snapshots/", "snapshots.html", {"archive": archive})
    yield Page("feed.xml", "feed.xml", {"archive": archive, "news": _new_moves(archive)})
    yield Page("404.html", "404.html", {})
    for key, category in view.categories.items():
        yield from _category_pages(view, category, cohorts.get(key, []), archive)
    for slug, entries in group(view.products, "product_slug").items():
        yield Page(f"products/{slug}/", "product.html", _product(view, entries))
    for slug, products in group(view.products, "brand_slug").items():
        if slug:
            rows = [b for c in view.cohorts for b in c["brands"] if b["brand_slug"] == slug]
            yield Page(f"brands/{slug}/", "brand.html", {"products": products, "rows": rows})
    for key, platform in view.platforms.items():
        own = [cohort for cohort in view.cohorts if cohort["platform"] == key]
        yield Page(f"platforms/{key}/", "platform.html", {"platform": platform, "cohorts": own})


def archive_pages(view: View) -> Iterator[Page]:
    """A snapshot's permanent tables. They link to nothing that a later snapshot may drop."""
    folder = f"snapshots/{view.manifest.id}/"
    yield Page(folder, "snapshot.html", {})
    for cohort in view.cohorts:
        address = f"{folder}{cohort['category']}/{cohort['platform']}/"
        yield Page(address, "archived.html", {"cohort": cohort})


def _category_pages(
    view: View, category: Record, cohorts: list[Record], archive: list[Manifest]
) -> Iterator[Page]:
    key = category["category"]
    prompts = [prompt for prompt in view.prompts if prompt["category"] == key]
    products = {p["product_slug"]: p for p in view.products if p["category"] == key}
    shared = {"category": category, "cohorts": cohorts, "prompts": prompts, "products": products}
    yield Page(f"categories/{key}/", "category.html", shared)
    yield Page(f"sources/{key}/", "sources.html", shared | {"sources": _sources(view, key)})
    for cohort in cohorts:
        platform = cohort["platform"]
        with_table = [manifest.id for manifest in archive if (key, platform) in manifest.published]
        context = shared | {"cohort": cohort, "last_table": next(reversed(with_table), None)}
        yield Page(f"categories/{key}/{platform}/", "leaderboard.html", context)
    for prompt in prompts:
        for platform in view.platforms:
            context = shared | {"prompt": prompt, "platform": platform}
            address = f"prompts/{key}/{prompt['prompt_id']}/{platform}/"
            yield Page(address, "prompt.html", context | _answers(view, category, prompt, platform))


def _answers(view: View, category: Record, prompt: Record, platform: str) -> dict[str, Any]:
    where = "WHERE category = ? AND platform = ? AND prompt_id = ? AND prompts_version = ?"
    cell = category["category"], platform, prompt["prompt_id"], category["prompts_version"]
    runs = view.index.rows(f"SELECT * FROM runs {where} ORDER BY answered_at DESC, id", *cell)
    mentions, spans, picks, citations = (
        group(
            view.index.rows(
                f"SELECT t.* FROM runs JOIN {table} t ON run_id = id {where} ORDER BY t.rowid",
                *cell,
            ),
            "run_id",
        )
        for table in ("mentions", "spans", "picks", "citations")
    )
    answers = [
        run
        | {
            "html": render_answer(run["answer"], spans.get(run["id"], [])),
            "mentions": mentions.get(run["id"], []),
            "picks": picks.get(run["id"], []),
            "citations": citations.get(run["id"], []),
        }
        for run in runs
        if run["outcome"] in COUNTED
    ]
    unanswered = group((run for run in runs if run["outcome"] not in COUNTED), "outcome")
    return {"answers": answers, "unanswered": unanswered}


def _product(view: View, entries: list[Record]) -> dict[str, Any]:
    slug = entries[0]["product_slug"]
    by_prompt = view.index.rows(
        """SELECT category, platform, prompt_id, count(*) AS runs, count(position) AS named,
            min(iif(position IS NULL, NULL, id)) AS example
        FROM runs LEFT JOIN mentions ON run_id = id AND product_slug = ?1
        WHERE eligible AND category IN (SELECT category FROM products WHERE product_slug = ?1)
        GROUP BY 1, 2, 3""",
        slug,
    )
    standings = [r for c in view.cohorts for r in c["rankings"] if r["product_slug"] == slug]
    return {
        "entries": entries,
        "standings": group(standings, "category"),
        "by_prompt": {(r["category"], r["prompt_id"], r["platform"]): r for r in by_prompt},
    }


def _sources(view: View, category: str) -> dict[str, list[Record]]:
    rows = view.index.rows(
        """SELECT sources.*, prompt_id FROM sources JOIN runs ON id = example_run
        WHERE sources.category = ? ORDER BY sources.rowid""",
        category,
    )
    return group(rows, "platform")


def _new_moves(archive: list[Manifest]) -> dict[str, list[Record]]:
    """By snapshot. One shift is flagged until the baseline has passed it, but announced once."""
    last_flagged: dict[tuple[str, ...], str] = {}
    news: dict[str, list[Record]] = {}
    for manifest in archive:
        news[manifest.id] = []
        for move in manifest.moves:
            key = tuple(
                move[part] for part in ("category", "platform", "product_slug", "direction")
            )
            if last_flagged.get(key, "") < move["baseline_id"][:10]:
                news[manifest.id].append(move)
            last_flagged[key] = str(manifest.window_end)
    return news


def _method(view: View) -> dict[str, Any]:
    limits = view.index.limits.model_dump()
    return {
        "settings": view.index.settings,
        "mention_rules": MENTION_RULES,
        "measures": DEFINITIONS,
        "pick_rules": PICK_RULES,
        "cohort_gates": [g.explanation.format(**limits) for g in PLATFORM_GATES]
        + [g.explanation.format(**limits) for g in OVERALL_GATES],
        "candidate_gates": [g.explanation.format(**limits) for g in FIGURE_GATES + SITE_GATES],
    }
