"""The files of a site that is being built. Those that have not changed are linked, not written."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from publisher.cache import Cache, digest
from publisher.gates.links import PageScan

Result = TypeVar("Result")


class SiteFiles:
    def __init__(self, folder: Path, live_site: Path, cache: Cache) -> None:
        self._folder, self._live_site, self._cache = str(folder), str(live_site.resolve()), cache
        self._folders: set[str] = set()
        self._addresses: set[str] = set()
        self.stamps: dict[str, list[int]] = {}
        """Each file's size and time of writing, by address."""
        self.scan = PageScan()

    def part(self, name: str, inputs: object, build: Callable[[], Result]) -> Result:
        """Call `build`, unless the live site still has the files that it wrote for the same inputs.

        Its result is kept as JSON, and is returned either way.
        """
        key = digest(inputs)
        part = self._cache.get(name, key)
        if part and all(_stamp(f"{self._live_site}/{a}") == s for a, s in part["files"].items()):
            for address in part["files"]:
                self._link(address)
            scan = PageScan.model_validate(part["scan"])
        else:
            outer = self.stamps, self.scan
            self.stamps, self.scan = {}, (scan := PageScan())
            part = {"result": build(), "files": self.stamps}
            self._cache.save(name, key, part | {"scan": scan.model_dump(mode="json")})
            self.stamps, self.scan = outer
        self.stamps |= part["files"]
        self.scan.add(scan)
        result: Result = part["result"]
        return result

    def write(self, address: str, content: bytes) -> None:
        self.write_all({address: content})

    def write_all(self, contents: dict[str, bytes]) -> None:
        for address, content in contents.items():
            self.write_unscanned(address, content)
        for address, content in contents.items():
            if address.endswith(".html"):
                self.scan.read(address, content)

    def write_unscanned(self, address: str, content: bytes) -> None:
        """Write a file whose text and links the gates do not check."""
        live = f"{self._live_site}/{address}"
        if (
            (stamp := _stamp(live))
            and stamp[0] == len(content)
            and Path(live).read_bytes() == content
        ):
            self._link(address)
            self.stamps[address] = stamp
        else:
            with self.create(address) as path:
                path.write_bytes(content)

    @contextmanager
    def create(self, address: str) -> Iterator[Path]:
        """The path at which to write a file that is too large to hold in memory."""
        path = self._new_path(address)
        yield Path(path)
        self.stamps[address] = _stamp(path)

    def _link(self, address: str) -> None:
        live, path = f"{self._live_site}/{address}", self._new_path(address)
        try:
            os.link(live, path)
        except OSError:  # some file systems have no hard links
            shutil.copy2(live, path)

    def _new_path(self, address: str) -> str:
        """An earlier file is removed, since writing over a link would change the live site."""
        path = f"{self._folder}/{address}"
        if address in self._addresses:
            Path(path).unlink()
        self._addresses.add(address)
        if (folder := path.rpartition("/")[0]) not in self._folders:
            Path(folder).mkdir(parents=True, exist_ok=True)
            self._folders.add(folder)
        return path


def _stamp(path: str) -> list[int]:
    """Empty if there is no such file. It changes when someone edits the file in public/."""
    try:
        status = os.stat(path)  # noqa: PTH116  (a year's site has too many files to make Paths for)
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [status.st_size, status.st_mtime_ns]
