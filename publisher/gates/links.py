"""Scan a built site for broken links and for markers, such as drafting notes and placeholders."""

import os
import posixpath
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel
from selectolax.lexbor import LexborHTMLParser

from evidence.markers import MARKER

QUOTE_START, QUOTE_END = "<!--quote-->", "<!--/quote-->"
"""Whatever lies between these is cut out before a page is parsed, which is most of its bytes."""


class PageScan(BaseModel):
    """What was found on the pages. Each marker and link is kept with the first page that has it."""

    anchors: dict[str, set[str | None]] = {}
    """The ids on each page."""
    markers: dict[str, str] = {}
    links: dict[str, dict[str, str]] = {}
    """The page that has each link, keyed by the link's target and then by its anchor."""

    def broken_links(self, site: Path) -> list[str]:
        files, broken = set(files_in(site)), []
        for target, anchors in self.links.items():
            found = target if target in files else posixpath.normpath(f"{target}/index.html")
            if found not in files:
                broken.append((min(anchors.values()), target))
            elif (known := self.anchors.get(found)) is not None:
                missing = anchors.keys() - known - {""}
                broken += [(anchors[anchor], f"{found}#{anchor}") for anchor in missing]
        return [f"{page} links to {to}, which does not exist." for page, to in sorted(broken)]

    def add(self, other: "PageScan") -> None:
        self.anchors |= other.anchors
        self.markers = other.markers | self.markers
        for target, anchors in other.links.items():
            self.links[target] = anchors | self.links.get(target, {})

    def read(self, page: str, html: bytes) -> None:
        first, *rest = html.split(QUOTE_START.encode())
        tree = LexborHTMLParser(
            first + b"".join(part.partition(QUOTE_END.encode())[2] for part in rest)
        )
        # Quoted answers are skipped. They may say anything, and they link only to other sites.
        for quoted in reversed(tree.css("[data-quoted]")):
            quoted.decompose()
        self.anchors[page] = {node.id for node in tree.css("[id]")}
        tree.strip_tags(["style", "script"])
        descriptions = (node.attrs.get("content") or "" for node in tree.css("meta[content]"))
        for marker in MARKER.findall("\n".join([tree.text(separator="\n"), *descriptions])):
            self.markers.setdefault(marker, page)
        linking = (node.attrs for node in tree.css("[href], [src]"))
        links = ((each.get("href") or each.get("src") or "").partition("#") for each in linking)
        for address, anchor in dict.fromkeys(
            (a.partition("?")[0], anchor) for a, _, anchor in links
        ):
            if target := _target(page, address):
                self.links.setdefault(target, {}).setdefault(unquote(anchor), page)


def files_in(site: Path) -> Iterator[str]:
    for folder, _, names in os.walk(site, followlinks=True):
        prefix = f"{Path(folder).relative_to(site).as_posix()}/".removeprefix("./")
        yield from (prefix + name for name in names)


def _target(page: str, address: str) -> str | None:
    """The path that a link on this page leads to, or None if it leads to another site."""
    if (path := _own_path(address)) is None:
        return None
    if not path:
        return page
    # Most links go by way of the root, so all pages can share the work of following them.
    if path.startswith(to_root := "../" * page.count("/")):
        return _followed("", path.removeprefix(to_root))
    return _followed(page.rpartition("/")[0], path)


@lru_cache(maxsize=1 << 12)
def _followed(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path)).lstrip("/") or "."


@lru_cache(maxsize=1 << 12)
def _own_path(address: str) -> str | None:
    link = urlsplit(address)
    return None if link.scheme or link.netloc else unquote(link.path)
