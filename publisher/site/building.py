"""Write a whole site into a folder."""

import json
import shutil
import traceback
from collections.abc import Iterable
from datetime import date
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

from jinja2 import BytecodeCache, Environment, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket

from evidence.problems import AnswerboardError
from evidence.settings import Site
from evidence.tables import write_csv
from publisher.baselines import OBSTACLES
from publisher.database import FILE_NAME as DATABASE
from publisher.database import Index, Record, tables
from publisher.manifest import FILE_NAME as MANIFEST
from publisher.promotion import Snapshot
from publisher.site.answers import is_linkable
from publisher.site.pages import Page, archive_pages, live_pages
from publisher.site.view import View
from scorer.eligibility import EXCLUSIONS

TEMPLATES = "site_templates"


class _Compiled(BytecodeCache):
    """Compiling takes longer than a small site takes to render, so a process does it once."""

    def __init__(self) -> None:
        self._code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key] = bucket.bytecode_to_string()


_COMPILED = _Compiled()


def build_site(
    folder: Path, root: Path, site: Site, snapshots: list[Snapshot], live_id: str
) -> None:
    layers = [root / TEMPLATES, Path(str(files(TEMPLATES)))]
    writer = _Writer(folder, layers, site)
    for layer in reversed(layers):
        for asset in (path for path in (layer / "static").rglob("*") if path.is_file()):
            writer.copy(asset, asset.relative_to(layer).as_posix())
    archive = sorted((snapshot.manifest for snapshot in snapshots), key=lambda m: m.order)
    for snapshot in snapshots:
        permanent = f"snapshots/{snapshot.manifest.id}/"
        with Index.open(snapshot.folder) as index:
            view = View(index, snapshot.manifest)
            writer.render(view, archive_pages(view))
            writer.offer_tables(view, permanent)
            writer.copy(snapshot.folder / MANIFEST, permanent + MANIFEST)
            if snapshot.manifest.id == live_id:
                writer.render(view, live_pages(view, archive))
                writer.offer_tables(view, "categories/")
                writer.copy(snapshot.folder / MANIFEST, MANIFEST)
                writer.copy(snapshot.folder / DATABASE, f"data/{DATABASE}")


class _Writer:
    def __init__(self, folder: Path, layers: list[Path], site: Site) -> None:
        self._folder = folder
        self._depth = 0
        self._jinja = Environment(
            loader=FileSystemLoader(layers, encoding="utf-8-sig"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            bytecode_cache=_COMPILED,
        )
        self._jinja.globals.update(
            site=site, url=self._url, tables=tables(), exclusions=EXCLUSIONS, obstacles=OBSTACLES
        )
        self._jinja.filters.update(day=_day, percent=_percent, counted=_counted, listed=_listed)
        self._jinja.tests.update(linkable=is_linkable)

    def render(self, view: View, pages: Iterable[Page]) -> None:
        for page in pages:
            self._depth = page.address.count("/")
            context = {"view": view, "snapshot": view.manifest, "address": page.address}
            try:
                text = self._jinja.get_template(page.template).render(context | page.context)
            except Exception as error:  # a workspace's own template can raise anything
                raise AnswerboardError(_template_failure(page, error)) from error
            name = page.address if Path(page.address).name == page.template else None
            self._path(name or f"{page.address}index.html").write_text(text, encoding="utf-8")

    def offer_tables(self, view: View, under: str) -> None:
        """rankings.csv and rankings.json beside each leaderboard. A withheld one has no rows."""
        columns = ["snapshot", *tables()["rankings"].columns, "simulated"]
        stamp = {"snapshot": view.manifest.id, "simulated": view.manifest.simulated}
        for cohort in view.cohorts:
            rows: list[Record] = [stamp | row for row in cohort["rankings"]]
            path = self._path(f"{under}{cohort['category']}/{cohort['platform']}/rankings.csv")
            with path.open("w", encoding="utf-8", newline="") as file:
                write_csv(file, columns, ([row[column] for column in columns] for row in rows))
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


def _day(moment: date | str) -> str:
    day = date.fromisoformat(str(moment)[:10])
    return f"{day.day} {day:%B %Y}"


def _percent(share: float) -> str:
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _listed(names: Iterable[str], most: int = 4) -> str:
    *first, last = names
    if len(first) >= most:
        first, last = first[: most - 1], f"{len(first) + 2 - most} others"
    return f"{', '.join(first)} and {last}" if first else last
