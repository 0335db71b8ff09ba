"""Write a whole site into a folder."""

import json
import shutil
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from evidence.casebook import Entry
from evidence.problems import AnswerboardError
from evidence.slugs import slugify
from evidence.tables import write_csv
from evidence.workspace import Workspace
from publisher.baselines import OBSTACLES
from publisher.corrections.log import remedy_in_words, write_log
from publisher.database import FILE_NAME as DATABASE
from publisher.database import Index, tables
from publisher.manifest import FILE_NAME as MANIFEST
from publisher.manifest import Manifest
from publisher.promotion import Snapshot
from publisher.queries import leaderboard_sql
from publisher.site.charts import trend
from publisher.site.downloads import write_downloads
from publisher.site.editorial import read_essays
from publisher.site.linked_data import dataset
from publisher.site.pages import Page, archive_pages, live_pages
from publisher.site.templating import TEMPLATES, environment, layers
from publisher.site.view import View
from scorer import answer_gate
from scorer.eligibility import EXCLUSIONS
from scorer.measures import DEFINITIONS

# Pages explain things in the words that the code defines them with.
_VOCABULARY: dict[str, Any] = {
    "tables": tables(),
    "exclusions": EXCLUSIONS,
    "obstacles": OBSTACLES,
    "measures": DEFINITIONS,
    "answer_gate": answer_gate.REASONS,
    "remedy_in_words": remedy_in_words,
    "trend": trend,
    "dataset": dataset,
    "leaderboard_sql": leaderboard_sql,
}


@dataclass(frozen=True)
class Archive:
    """All that a site is built from."""

    snapshots: list[Snapshot]
    live_id: str
    withdrawn: set[str]
    log: list[Entry]

    @cached_property
    def manifests(self) -> list[Manifest]:
        return sorted((snapshot.manifest for snapshot in self.snapshots), key=lambda m: m.order)

    @cached_property
    def ids(self) -> set[str]:
        return {manifest.id for manifest in self.manifests}

    def superseding(self, manifest: Manifest) -> str | None:
        """The same day's latest standing revision, if that is a later one."""
        standing = (m for m in reversed(self.manifests) if m.id not in self.withdrawn)
        latest = next((m for m in standing if m.window_end == manifest.window_end), manifest)
        return latest.id if latest.order > manifest.order else None


def build_site(folder: Path, workspace: Workspace, archive: Archive) -> None:
    root, site = workspace.root, workspace.settings.site
    essays = read_essays(root / "pages")
    notes = read_essays(root / "notes", [*map(slugify, workspace.settings.categories)])
    logo = f"logo{Path(site.logo or 'logo.svg').suffix.lower()}"
    own = {"site": site, "logo": logo, "essays": essays, "notes": notes, "archive": archive}
    writer = _Writer(folder, root, own)
    for layer in reversed(layers(root)):
        for asset in (path for path in (layer / "static").rglob("*") if path.is_file()):
            writer.copy(asset, asset.relative_to(layer).as_posix())
    if site.logo:
        writer.copy(root / site.logo, f"static/{logo}")
    standing = [manifest for manifest in archive.manifests if manifest.id not in archive.withdrawn]
    for snapshot in archive.snapshots:
        permanent = f"snapshots/{snapshot.manifest.id}/"
        with Index.open(snapshot.folder) as index:
            view = View(index, snapshot.manifest)
            writer.render(view, archive_pages(view))
            writer.offer_tables(view, permanent)
            writer.copy(snapshot.folder / MANIFEST, permanent + MANIFEST)
            if snapshot.manifest.id == archive.live_id:
                writer.render(view, live_pages(view, standing, essays))
                write_downloads(folder, view, site)
                write_log(folder / "downloads" / "corrections.db", archive.log)
                writer.offer_tables(view, "categories/")
                writer.copy(snapshot.folder / MANIFEST, MANIFEST)
                writer.copy(snapshot.folder / DATABASE, f"data/{DATABASE}")
                live = view
    listed = [address for address in writer.addresses if not address.startswith("data/")]
    writer.render(live, [Page("sitemap.xml", "sitemap.xml", {"addresses": listed})])


class _Writer:
    def __init__(self, folder: Path, root: Path, own: dict[str, Any]) -> None:
        self._folder = folder
        self._depth = 0
        self._jinja = environment(root)
        self._jinja.globals.update(_VOCABULARY | own, url=self._url)
        self.addresses: list[str] = []

    def render(self, view: View, pages: Iterable[Page]) -> None:
        for page in pages:
            self._depth = page.address.count("/")
            context = {"view": view, "snapshot": view.manifest, "address": page.address}
            try:
                text = self._jinja.get_template(page.template).render(context | page.context)
            except Exception as error:  # a workspace's own template can raise anything
                raise AnswerboardError(_template_failure(page, error)) from error
            is_folder = page.address[-1:] in ("", "/")
            self.addresses += [page.address] * is_folder
            self._path(page.address + "index.html" * is_folder).write_text(text, encoding="utf-8")

    def offer_tables(self, view: View, under: str) -> None:
        """rankings.csv and rankings.json beside each leaderboard. A withheld one has no rows."""
        columns = ["snapshot", *tables()["rankings"].columns, "simulated"]
        stamp = {"snapshot": view.manifest.id, "simulated": view.manifest.simulated}
        for cohort in view.cohorts:
            rows = [{c: (stamp | row)[c] for c in columns} for row in cohort["rankings"]]
            path = self._path(f"{under}{cohort['category']}/{cohort['platform']}/rankings.csv")
            with path.open("w", encoding="utf-8", newline="") as file:
                write_csv(file, columns, (row.values() for row in rows))
            path.with_suffix(".json").write_text(json.dumps(rows), encoding="utf-8")

    def copy(self, source: Path, address: str) -> None:
        shutil.copyfile(source, self._path(address))

    def _path(self, address: str) -> Path:
        path = self._folder / address
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _url(self, *folders: str, file: str = "") -> str:
        """Relative to the page being written, so that the site works under any path."""
        return "../" * self._depth + quote("".join(f"{name}/" for name in folders) + file) or "./"


def _template_failure(page: Page, error: Exception) -> str:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if TEMPLATES in f.filename]
    where = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else page.template
    return f"{where}: {error}. Mend the template, or remove it to use the built-in one."
