"""Write a whole site into a folder."""

import logging
import traceback
from collections.abc import Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from evidence import clock
from evidence.errors import AnswerboardError
from evidence.formats.csv import csv_line
from evidence.workspace import Workspace
from publisher.cache import Cache, digest, folder_digest
from publisher.exports.corrections_log import remedy_in_words, write_log
from publisher.exports.queries import leaderboard_sql
from publisher.exports.tables import COMPRESSED, NOT_OFFERED, PER_ANSWER
from publisher.gates import answer as answer_gate
from publisher.gates.links import PageScan
from publisher.promotion import Editions
from publisher.site.answer_files import AnswerFiles
from publisher.site.archive import Archive, OpenSnapshots
from publisher.site.charts import trend
from publisher.site.decisions import Decisions
from publisher.site.downloads import write_downloads
from publisher.site.files import SiteFiles
from publisher.site.linked_data import dataset
from publisher.site.operator_files import add_operator_files
from publisher.site.operator_pages import read_notes, read_pages
from publisher.site.pages import archive_pages, live_pages, prompt_pages
from publisher.site.pictures import EMBED_PATH
from publisher.site.posts import due_posts, post_pages
from publisher.site.rendered_answers import RenderedAnswers
from publisher.site.retired import retired_cohorts, subjects_of
from publisher.site.stories import Stories, Story
from publisher.site.templating import TEMPLATES, environment, template_folders
from publisher.site.view import Page, View
from publisher.snapshot.baselines import OBSTACLES
from publisher.snapshot.database import Record
from publisher.snapshot.formats import tables
from publisher.snapshot.gone import GONE_FILE, GoneSnapshot
from publisher.snapshot.manifest import MANIFEST, order_of
from publisher.snapshot.store import Snapshot
from scorer.eligibility import EXCLUSIONS
from scorer.stats.measures import DEFINITIONS

PAGES_AT_ONCE = 20
# Templates get their explanations from the code, so that each is written only once.
_TEMPLATE_GLOBALS: dict[str, Any] = {
    "tables": tables(),
    "exclusions": EXCLUSIONS,
    "obstacles": OBSTACLES,
    "measures": DEFINITIONS,
    "answer_gate": answer_gate.REASONS,
    "answer_labels": answer_gate.LABELS,
    "remedy_in_words": remedy_in_words,
    "trend": trend,
    "dataset": dataset,
    "leaderboard_sql": leaderboard_sql,
    "compressed_tables": COMPRESSED,
    "per_answer_tables": PER_ANSWER,
    "left_out_of_compact": NOT_OFFERED,
}
_log = logging.getLogger(__name__)


def build_site(folder: Path, workspace: Workspace, archive: Archive, cache: Cache) -> PageScan:
    """Returns a scan of every page, for the gates that check markers and links."""
    files = SiteFiles(folder, Editions(workspace.root).public, cache)
    with OpenSnapshots(archive.live) as snapshots:
        site = _Site(workspace, archive, files, snapshots, cache)
        site.write_assets()
        answer_files = AnswerFiles(
            files, archive, snapshots, cache, workspace.settings.site.answer_text
        )
        subjects = [site.write_gone_pages(each) for each in archive.gone]
        for number, snapshot in enumerate(
            sorted(archive.snapshots, key=lambda s: s.manifest.order), 1
        ):
            _log.info("Writing the archive: snapshot %d of %d", number, len(archive.snapshots))
            subjects.append(site.write_permanent_pages(snapshot))
            answer_files.add_snapshot(snapshot)
        answer_files.finish()
        known = sorted(filter(None, subjects), key=lambda each: order_of(each["id"]))
        site.write_live_pages([s | {"withdrawn": s["id"] in archive.withdrawn} for s in known])
    add_operator_files(files, workspace.root)
    return files.scan


class _Site:
    def __init__(
        self,
        workspace: Workspace,
        archive: Archive,
        files: SiteFiles,
        snapshots: OpenSnapshots,
        cache: Cache,
    ) -> None:
        self._root, self._site = workspace.root, workspace.settings.site
        self._archive, self._files, self._snapshots = archive, files, snapshots
        self._cache, self._stories = cache, Stories(archive, snapshots, cache)
        self._story_of: dict[str, Story] = {}
        self._operator_pages = read_pages(workspace)
        self._posts = due_posts(self._root, clock.now())
        self._logo = f"logo{Path(self._site.logo or 'logo.svg').suffix.lower()}"
        own = {
            "site": self._site,
            "logo": self._logo,
            "essays": self._operator_pages,
            "notes": read_notes(workspace),
            "has_posts": bool(self._posts),
        }
        self._jinja = environment(self._root)
        self._jinja.globals.update(
            _TEMPLATE_GLOBALS | own,
            posts=self._posts,
            stories=self._story_of,
            decisions_in=partial(Decisions, cache=cache),
        )
        self._look = digest([*map(folder_digest, template_folders(self._root))], own)
        """A digest of everything besides the snapshots that a page depends on."""

    def write_assets(self) -> None:
        assets = {
            path.relative_to(folder).as_posix(): path
            for folder in reversed(template_folders(self._root))
            for path in (folder / "static").rglob("*")
            if path.is_file()
        }
        for post in self._posts:
            assets |= post.images
        if self._site.logo:
            assets[f"static/{self._logo}"] = self._root / self._site.logo
        for address, path in assets.items():
            self._files.write(address, path.read_bytes())

    def write_permanent_pages(self, snapshot: Snapshot) -> Record:
        """Returns the subjects that the snapshot had pages for."""
        manifest, folder = snapshot.manifest, f"snapshots/{snapshot.manifest.id}/"
        seen, is_current = self._archive.seen_from(manifest), manifest.id == self._archive.live_id
        # This may open other snapshots, which would close the view that the pages use.
        story = self._story_of[manifest.id] = self._stories.of(manifest)

        def write_pages() -> None:
            view = self._snapshots.view(snapshot)
            self._render(view, seen, archive_pages(view, is_current))

        def write_tables() -> Record:
            view = self._snapshots.view(snapshot)
            self._write_rankings(view, folder, view.cohorts)
            return subjects_of(manifest.id, view.index.find)

        self._files.write(folder + MANIFEST, (snapshot.folder / MANIFEST).read_bytes())
        inputs = self._look, seen.manifests, sorted(seen.withdrawn), seen.log, story, is_current
        self._files.part(f"pages/{manifest.id}", inputs, write_pages)
        return self._files.part(f"tables/{manifest.id}", manifest.identity, write_tables)

    def write_gone_pages(self, gone: GoneSnapshot) -> Record | None:
        """Each of its addresses says that it is gone. Returns its subjects, if they are known."""
        view, folder = self._snapshots.view(self._archive.live), f"snapshots/{gone.id}/"
        addresses = [folder, *(f"{folder}{category}/{key}/" for category, key in gone.tables)]
        self._render(view, self._archive, [Page(a, "gone.html", {"gone": gone}) for a in addresses])
        empty = [{"category": c, "platform": key, "rankings": []} for c, key in gone.tables]
        self._write_rankings(view, folder, empty)
        self._files.write(folder + GONE_FILE, gone.model_dump_json().encode())
        if gone.manifest:
            self._files.write(folder + MANIFEST, gone.manifest.as_file())
        return gone.subjects

    def write_live_pages(self, subjects: list[Record]) -> None:
        archive, live = self._archive, self._archive.live
        archived = list(self._files.stamps)

        def write() -> None:
            view = self._snapshots.view(live)
            _log.info("Writing the leaderboards and product pages")
            pages = live_pages(view, archive, self._story_of, self._operator_pages, subjects)
            self._render(view, archive, pages)
            self._render(view, archive, post_pages(self._posts))
            self._write_rankings(
                view, "categories/", view.cohorts + retired_cohorts(view, subjects)
            )
            _log.info("Writing the prompt pages")
            answers = RenderedAnswers(view.index, self._cache, self._site.answer_gate)
            answers.forget_others()
            self._render(view, archive, prompt_pages(view, answers))
            addresses = _page_addresses([*archived, *self._files.stamps])
            self._render(
                view, archive, [Page("sitemap.xml", "sitemap.xml", {"addresses": addresses})]
            )
            with self._files.create("downloads/corrections.db") as path:
                write_log(path, archive.log)

        def write_data() -> None:
            _log.info("Writing the downloads")
            write_downloads(self._files, self._snapshots.view(live), self._site, live.folder)

        self._files.write(MANIFEST, (live.folder / MANIFEST).read_bytes())
        inputs = (
            self._look,
            archive.manifests,
            archive.live_id,
            archive.gone,
            sorted(archive.withdrawn),
            archive.log,
            [(post.slug, post.title, post.html) for post in self._posts],
        )
        self._files.part("live pages", inputs, write)
        self._files.part("downloads", (self._site, live.manifest, archive.takedowns), write_data)

    def _render(self, view: View, archive: Archive, pages: Iterable[Page]) -> None:
        """Each step is done for several pages in a row, while the processor has its code cached."""
        shared, pages = {"view": view, "snapshot": view.manifest, "archive": archive}, iter(pages)
        while batch := [*islice(pages, PAGES_AT_ONCE)]:
            self._files.write_all({page.file: self._content(page, shared) for page in batch})

    def _content(self, page: Page, shared: Record) -> bytes:
        self._jinja.depth = page.address.count("/")
        context = shared | {"address": page.address} | page.context
        try:
            text = self._jinja.get_template(page.template).render(context)
        except Exception as error:  # a workspace's own template can raise anything
            raise AnswerboardError(_template_failure(page, error)) from error
        return page.encode(text)

    def _write_rankings(self, view: View, under: str, cohorts: list[Record]) -> None:
        """Write each leaderboard's rankings.csv and .json. A withheld one has no rows."""
        columns = ["snapshot", *tables()["rankings"].columns, "simulated"]
        stamp = {"snapshot": view.manifest.id, "simulated": view.manifest.simulated}
        for cohort in cohorts:
            rows = [
                [each[c] for c in columns] for each in (stamp | row for row in cohort["rankings"])
            ]
            name = f"{under}{cohort['category']}/{cohort['platform']}/rankings"
            self._files.write(f"{name}.csv", "".join(map(csv_line, [columns, *rows])).encode())
            self._files.write(
                f"{name}.json", to_json([dict(zip(columns, row, strict=True)) for row in rows])
            )


def _page_addresses(files: list[str]) -> list[str]:
    pages = (f for f in files if f.endswith("index.html") and not f.startswith("data/"))
    addresses = (page.removesuffix("index.html") for page in pages)
    return sorted(address for address in addresses if not EMBED_PATH.fullmatch(f"/{address}"))


def _template_failure(page: Page, error: Exception) -> str:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if TEMPLATES in f.filename]
    where = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else page.template
    return f"{where}: {error}. Fix the template, or remove it to use the built-in one."
