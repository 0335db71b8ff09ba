"""What is live, and the one rename that changes it.

    public            -> .editions/live/site
    snapshots/current -> ../.editions/live/snapshot
    .editions/live    -> 7
    .editions/7/         site/, and snapshot -> ../../snapshots/2026-08-24

Both public paths pass through `live`, so replacing that link moves them together.
"""

import shutil
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from evidence.problems import AnswerboardError
from publisher.manifest import FILE_NAME as MANIFEST
from publisher.manifest import Manifest

SITE = "site"
SNAPSHOT = "snapshot"


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    manifest: Manifest


class Shelf:
    """A workspace's promoted snapshots, and the editions of its site."""

    def __init__(self, root: Path) -> None:
        self.public = root / "public"
        self.snapshots = root / "snapshots"
        self.current = self.snapshots / "current"
        self.candidates = root / "candidates"
        self.editions = root / ".editions"
        self.pointer = self.editions / "live"

    def promoted(self) -> list[Snapshot]:
        """Oldest first."""
        folders = (path.parent for path in self.snapshots.glob(f"[0-9]*/{MANIFEST}"))
        snapshots = (Snapshot(folder, Manifest.read(folder)) for folder in folders)
        return sorted(snapshots, key=lambda snapshot: snapshot.manifest.order)

    def withdrawn(self) -> set[str]:
        """Marked beside the snapshot, whose own files never change."""
        return {path.stem for path in self.snapshots.glob("*.withdrawn")}

    def withdraw(self, name: str) -> None:
        (self.snapshots / f"{name}.withdrawn").touch()

    def standing(self) -> list[Snapshot]:
        """Promoted and not rolled back, oldest first."""
        withdrawn = self.withdrawn()
        return [snapshot for snapshot in self.promoted() if snapshot.manifest.id not in withdrawn]

    def find(self, name: str) -> Snapshot:
        return Snapshot(self.snapshots / name, Manifest.read(self.snapshots / name))

    def held(self) -> Snapshot | None:
        """The validated candidate that awaits approval."""
        folder = self.candidates / "held"
        return Snapshot(folder, Manifest.read(folder)) if (folder / MANIFEST).is_file() else None

    def hold(self, candidate: Snapshot) -> None:
        self.discard_held()
        candidate.folder.rename(self.candidates / "held")

    def discard_held(self) -> None:
        shutil.rmtree(self.candidates / "held", ignore_errors=True)

    def live(self) -> Snapshot | None:
        if (self.current / MANIFEST).is_file():
            manifest = Manifest.read(self.current)
            return Snapshot(self.snapshots / manifest.id, manifest)
        return next(reversed(self.standing()), None)  # a backup that kept no links

    def next_id(self, as_of: date) -> str:
        name, revision = str(as_of), 1
        while (self.snapshots / name).exists():
            revision += 1
            name = f"{as_of}.{revision}"
        return name

    def promote(self, site: Path, live_id: str, new: Snapshot | None) -> None:
        """Put a built site live, with the snapshot it shows and any new one that it needs."""
        self._refuse_to_displace_files()
        edition = self.editions / str(max(self._edition_numbers(), default=0) + 1)
        edition.mkdir(parents=True)
        self.snapshots.mkdir(exist_ok=True)
        site.rename(edition / SITE)
        (edition / SNAPSHOT).symlink_to(Path("..", "..", "snapshots", live_id))
        if new:
            new.folder.rename(self.snapshots / new.manifest.id)
        self._switch_to(edition)
        if new:
            self.discard_held()  # one that was built before this is out of date

    def drop_earlier_editions(self, *but: str) -> None:
        for number in self._edition_numbers():
            if str(number) not in (self.pointer.resolve().name, *but):
                shutil.rmtree(self.editions / str(number))

    def recover(self) -> None:
        """Finish a promotion that was cut short after its snapshot reached the shelf."""
        newest = self.editions / str(max(self._edition_numbers(), default=0))
        shelved = {snapshot.manifest.id for snapshot in self.promoted()}
        needed = {page.parent.name for page in newest.glob(f"{SITE}/snapshots/*/{MANIFEST}")}
        if (newest / SNAPSHOT).exists() and needed <= shelved:
            self._refuse_to_displace_files()
            self._switch_to(newest)

    def _switch_to(self, edition: Path) -> None:
        previous = self.pointer.resolve().name
        _point(self.public, Path(".editions", "live", SITE))
        _point(self.current, Path("..", ".editions", "live", SNAPSHOT))
        _point(self.pointer, Path(edition.name))
        # The edition before stays, for requests that are still reading it.
        if previous != edition.name:
            self.drop_earlier_editions(previous)

    def _edition_numbers(self) -> list[int]:
        return [int(path.name) for path in self.editions.glob("*") if path.name.isdigit()]

    def _refuse_to_displace_files(self) -> None:
        for path in (self.public, self.current):
            if path.is_symlink() or not path.exists() or (path / MANIFEST).is_file():
                continue
            if path.is_file() or any(not file.name.startswith(".git") for file in path.iterdir()):
                raise AnswerboardError(
                    f"{path} holds files that Answerboard did not write. Move them elsewhere."
                )


def _point(link: Path, target: Path) -> None:
    if link.is_symlink() and link.readlink() == target:
        return
    if link.is_dir() and not link.is_symlink():
        shutil.rmtree(link)  # copying a workspace often turns its links into folders
    staged = link.with_name(f".{link.name}.next")
    staged.unlink(missing_ok=True)
    staged.symlink_to(target, target_is_directory=True)
    staged.replace(link)
