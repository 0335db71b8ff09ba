"""Every snapshot's permanent pages. They are drawn once, so that week 52 is as quick as week 5."""

import hashlib
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from evidence.casebook import Entry
from evidence.workspace import SHIPPED
from publisher.manifest import Manifest, file_hash
from publisher.promotion import Shelf, Snapshot
from publisher.proofreading import Notes, files_in
from publisher.site.templating import layers

_NOTES = "notes.json"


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

    @property
    def live(self) -> Snapshot:
        return next(each for each in self.snapshots if each.manifest.id == self.live_id)

    def superseding(self, manifest: Manifest) -> str | None:
        """The same day's latest standing revision, if that is a later one."""
        standing = (m for m in reversed(self.manifests) if m.id not in self.withdrawn)
        latest = next((m for m in standing if m.window_end == manifest.window_end), manifest)
        return latest.id if latest.order > manifest.order else None

    def seen_from(self, manifest: Manifest) -> "Archive":
        """All that a permanent page may know: its own day's snapshots, and their fate."""
        own = [s for s in self.snapshots if s.manifest.window_end == manifest.window_end]
        return Archive(own, manifest.id, self.withdrawn & {s.manifest.id for s in own}, [])


class DrawnPages:
    """Kept under a hash of all that went into them, so any change draws them again."""

    def __init__(self, root: Path, settings: object) -> None:
        self._folder = Shelf(root).editions / "archive"
        self._look = f"{_code()} {_contents(layers(root), '**/*')} {settings!r}"
        self._used: set[Path] = set()

    def copy(self, archive: Archive, draw: Callable[[Path], None], site: Path) -> Notes:
        """Of the archive's live snapshot. Returns a proofreader's notes on them."""
        facts = self._look, archive.live_id, sorted(archive.withdrawn), archive.manifests
        kept = self._folder / hashlib.sha256(repr(facts).encode()).hexdigest()
        self._used.add(kept)
        if not (kept / _NOTES).is_file():
            shutil.rmtree(kept, ignore_errors=True)
            draw(kept / "site")
            (notes := Notes()).read(kept / "site")
            # Last, and in one step: a build that was cut short leaves no notes.
            (kept / "unfinished").write_text(notes.model_dump_json(), encoding="utf-8")
            (kept / "unfinished").replace(kept / _NOTES)
        for file in files_in(kept / "site"):
            (site / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(kept / "site" / file, site / file)
        return Notes.model_validate_json((kept / _NOTES).read_bytes())

    def drop_unused(self) -> None:
        for unused in set(self._folder.iterdir()) - self._used:
            (unused / _NOTES).unlink(missing_ok=True)
            shutil.rmtree(unused)


@cache
def _code() -> str:
    """An install from git changes the code without changing the version."""
    return _contents([SHIPPED / name for name in ("evidence", "scorer", "publisher")], "**/*.py")


def _contents(folders: list[Path], pattern: str) -> str:
    digest = hashlib.sha256()
    for folder in folders:
        for path in sorted(filter(Path.is_file, folder.glob(pattern))):
            digest.update(f"{path.relative_to(folder)} {file_hash(path)}".encode())
    return digest.hexdigest()
