"""From a cited address to the page and the domain it stands for."""

import ipaddress
import re
from functools import cache, lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

from publicsuffixlist import PublicSuffixList

_NO_SCHEME = re.compile(r"^(//)?(?=[\w-]+(\.[\w-]+)+([/?#]|$))")
_TRACKING = re.compile(r"(utm_\w*|ref|fbclid|gclid|msclkid|srsltid)(=|$)", re.IGNORECASE)


class Location(NamedTuple):
    page: str
    """The same for every spelling of one page's address."""
    host: str | None = None
    domain: str | None = None
    """Registrable. None when the address is not a web page's."""


@lru_cache(maxsize=1 << 14)
def locate(url: str) -> Location:
    try:
        parts = urlsplit(_NO_SCHEME.sub("https://", url.strip()))
        host, port = (parts.hostname or "").rstrip("."), parts.port
    except ValueError:
        return Location(url)
    if parts.scheme not in ("http", "https") or not host:
        return Location(url)
    site = host.removeprefix("www.") + (f":{port}" if port not in (None, 80, 443) else "")
    query = "&".join(sorted(p for p in parts.query.split("&") if p and not _TRACKING.match(p)))
    page = f"https://{site}{parts.path.rstrip('/')}{'?' * bool(query)}{query}"
    return Location(page, host, _registrable(host))


def is_under(url: str, site: str) -> bool:
    """Whether an address is on a site, which may be a sub-path of a shared host."""
    page, root = locate(url).page, locate(site).page
    return page == root or page.startswith((f"{root}/", f"{root}?"))


def _registrable(host: str) -> str:
    try:
        return str(ipaddress.ip_address(host))
    except ValueError:
        return str(_suffixes().privatesuffix(host) or host)


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()
