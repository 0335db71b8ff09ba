"""Read a built site as a visitor would, for leftover markers and links that lead nowhere."""

import posixpath
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborHTMLParser

from evidence.markers import MARKER


@dataclass
class Proof:
    markers: list[str] = field(default_factory=list)
    broken_links: list[str] = field(default_factory=list)


def proofread(site: Path) -> Proof:
    files = {path.relative_to(site).as_posix() for path in site.rglob("*") if path.is_file()}
    anchors: dict[str, set[str | None]] = {}
    # Each fault is reported once, with the first page that shows it.
    markers: dict[str, str] = {}
    links: dict[tuple[str, str], str] = {}
    for page in sorted(file for file in files if file.endswith(".html")):
        tree = LexborHTMLParser((site / page).read_bytes())
        # What assistants wrote is evidence: it may say anything, and links only outwards.
        for quoted in reversed(tree.css("[data-quoted]")):
            quoted.decompose()
        anchors[page] = {node.id for node in tree.css("[id]")}
        tree.strip_tags(["style", "script"])
        descriptions = (node.attrs.get("content") or "" for node in tree.css("meta[content]"))
        for marker in MARKER.findall("\n".join([tree.text(separator="\n"), *descriptions])):
            markers.setdefault(marker, page)
        for node in tree.css("[href], [src]"):
            link = urlsplit(node.attrs.get("href") or node.attrs.get("src") or "")
            if not link.scheme and not link.netloc:
                links.setdefault((_target(page, link.path), unquote(link.fragment)), page)

    proof = Proof(
        [f'"{marker}" is on {page}. Finish that text.' for marker, page in markers.items()]
    )
    for (target, anchor), page in links.items():
        found = target if target in files else posixpath.normpath(f"{target}/index.html")
        if found not in files:
            proof.broken_links.append(f"{page} links to {target}, which does not exist.")
        elif anchor and found in anchors and anchor not in anchors[found]:
            proof.broken_links.append(f"{page} links to {found}#{anchor}, which does not exist.")
    return proof


def _target(page: str, path: str) -> str:
    if not path:
        return page
    return (
        posixpath.normpath(posixpath.join(posixpath.dirname(page), unquote(path))).lstrip("/")
        or "."
    )
