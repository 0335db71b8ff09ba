"""Turn a cited address into its page, host, domain and vendor."""

import ipaddress
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from publicsuffixlist import PublicSuffixList

from evidence.rosters import Product
from evidence.runs import Source

CITATION_VERSION = "2"
"""Raise it with any change that could give an address another page, host, domain or owner,
or an answer other citations."""

TRACKING_PARAMETERS = (
    r"utm_\w*|ref|ref_src|fbclid|gclid|gbraid|wbraid|msclkid|srsltid|mc_[ce]id|_gsid|_ga|_gl"
)
REDIRECTS = (
    r"vertexaisearch\.cloud\.google\.com/",
    r"(translate\.)?google(\.\w+){1,2}/(url|goto|aclk|translate|amp/.*)$",
    r"[\w-]+\.translate\.goog/",
    r"(googleadservices\.com|bing\.com/ck|duckduckgo\.com/l)/",
    r"linkedin\.com/redir/|l\.facebook\.com/|youtube\.com/redirect",
    r"[\w.]+\.safelinks\.protection\.outlook\.com/",
    r"(t\.co|bit\.ly|tinyurl\.com|lnkd\.in|goo\.gl)/",
)
DESTINATION_PARAMETERS = ("url", "q", "u", "uddg", "adurl")
PLATFORM_PAGES = (
    r"(chatgpt\.com|(chat|images)\.openai\.com|claude\.ai|grok\.com|meta\.ai)/",
    r"(copilot\.microsoft\.com|chat\.deepseek\.com|chat\.mistral\.ai)/",
    r"perplexity\.ai/(search|shopping|products?|page|discover)/",
    r"google(\.com?)?\.(com|[a-z]{2})/(search|searchviewer|shopping|maps|local|imgres|aimode)/",
    r"(shopping|maps|gemini|bard|lens)\.google(\.com?)?\.(com|[a-z]{2})/",
    r"encrypted-tbn\d\.gstatic\.com/",
    r"(\w+\.)?bing\.com/((images/|videos/|news/)?search|shop|maps|chat|copilotsearch)/",
)
"""Conversations, and pages of search or shopping results. These companies' documentation and blogs
are sources like any other."""

_HOST = r"[\w-]+(\.[\w-]+)+"
_NO_SCHEME = re.compile(rf"^(//)?(?={_HOST}([/?#]|$))")
_TRACKING = re.compile(rf"({TRACKING_PARAMETERS})(=|$)", re.IGNORECASE)
_REDIRECT = re.compile("|".join(REDIRECTS))
_PLATFORM_PAGE = re.compile("|".join(PLATFORM_PAGES))
_LOCALE = re.compile(r"^/[a-z]{2}(-[a-z]{2})?(?=/|$)")
_LONGEST_HOST = 253


class Location(NamedTuple):
    page: str
    """The normalised address, which is the same however the page's address was written."""
    host: str | None = None
    domain: str | None = None
    """The registrable domain. None for an unresolved redirect, or for what is not a web page."""


@lru_cache(maxsize=1 << 14)
def locate(url: str, redirects_left: int = 3) -> Location:
    try:
        parts = urlsplit(_NO_SCHEME.sub("https://", url.strip().replace("&amp;", "&")))
        host, port = ascii_host(parts.hostname or ""), parts.port
    except ValueError:
        return Location(url)
    if parts.scheme not in ("http", "https") or not host:
        return Location(url)
    site = f"[{host}]" if ":" in host else host.removeprefix("www.")
    site += f":{port}" if port not in (None, 80, 443) else ""
    if _REDIRECT.match(site + parts.path):
        query = parse_qs(parts.query)
        targets = (value for key in DESTINATION_PARAMETERS for value in query.get(key, []))
        target = next((value for value in targets if value.startswith("http")), None)
        return locate(target, redirects_left - 1) if target and redirects_left else Location(url)
    kept = "&".join(sorted(p for p in parts.query.split("&") if p and not _TRACKING.match(p)))
    path = re.sub(r"(%[0-9a-fA-F]{2})+", _unescape_letters, parts.path).rstrip("/")
    return Location(f"https://{site}{path}{'?' * bool(kept)}{kept}", host, _registrable(host))


@lru_cache(maxsize=1 << 12)
def ascii_host(host: str) -> str:
    """The host in punycode, in which a letter of another script cannot pass for a Latin one."""
    letters = unicodedata.normalize("NFKC", unquote(host)).lower().replace("。", ".")
    # Decoding must not turn a host into a path or a port, as it would with %2F or a wide colon.
    if len(letters) > _LONGEST_HOST or re.search(r"[\x00-\x20/\\?#@:\[\]%]", letters):
        return host.rstrip(".")
    # Python's own "idna" codec is not used, because it makes one host of faß.de and fass.de.
    return ".".join(
        label if label.isascii() else f"xn--{label.encode('punycode').decode()}"
        for label in letters.rstrip(".").split(".")
    )


def cited_sources(listed: Sequence[Source], links: Iterable[str]) -> list[Source]:
    """The listed sources, in the places that footnotes refer to, then the other linked pages."""
    linked = [url for url in links if url.startswith("http")]
    if not listed or not linked:
        return [*listed, *(Source(url=url) for url in linked)]
    sources, pages = list(listed), {locate(source.url).page for source in listed}
    for url in linked:
        if (page := locate(url).page) not in pages:
            pages.add(page)
            sources.append(Source(url=url))
    return sources


@lru_cache(maxsize=1 << 14)
def is_platform_page(location: Location) -> bool:
    """Whether a page is an assistant's or a search engine's own, and so no third party's."""
    if not location.host:
        return False
    # A hidden redirect keeps its address as given, which may be too malformed to parse.
    path = re.sub(r"^https://[^/?]*|\?.*", "", location.page)
    return bool(_PLATFORM_PAGE.match(f"{location.host.removeprefix('www.')}/{path.lstrip('/')}/"))


def locate_source(source: Source) -> Location:
    """A redirect that hides its destination counts for the site that the reply names, if any."""
    location = locate(source.url)
    if location.domain or not source.url.startswith(("http", "/")):
        return location
    site = source.site or source.title or ""
    if re.fullmatch(_HOST, site) and (named := locate(site)).domain:
        return named._replace(page=location.page)
    return location


def is_under(location: Location, site: str) -> bool:
    """Whether a page is on a site. If the site has a path, a locale such as /en may precede it."""
    return any_under([location], site)


def any_under(locations: Iterable[Location], site: str) -> bool:
    """Whether any of the pages is on the site, which is located only once."""
    if not (root := locate(site)).host:
        return False
    ending, wanted = f".{root.host.removeprefix('www.')}", f"{urlsplit(root.page).path}/"
    on_host = [page for page in locations if page.host and f".{page.host}".endswith(ending)]
    return any(f"{path}/".startswith(wanted) for page in on_host for path in _paths(page))


def _paths(location: Location) -> set[str]:
    """A page's path, with and without its locale."""
    try:
        path = urlsplit(location.page).path
    except ValueError:  # a malformed address, whose host is only the site that the reply names
        path = ""
    return {path, _LOCALE.sub("", path)}


class Vendors:
    """Finds the product whose site a page is on. A name in another site's path does not count."""

    def __init__(self, products: Iterable[Product]) -> None:
        self._sites: dict[str, dict[str, tuple[str, Product]]] = defaultdict(dict)
        """The domain and product that own each host and path."""
        self._longest = 0
        for product in products:
            if product.domain and (site := locate(product.domain)).host:
                paths, path = self._sites[site.host], urlsplit(site.page).path
                if path not in paths or len(product.domain) > len(paths[path][0]):
                    paths[path] = product.domain, product
                self._longest = max(self._longest, len(site.host), len(path))
        self._order = {host: number for number, host in enumerate(self._sites)}

    def __bool__(self) -> bool:
        return bool(self._sites)

    def of(self, location: Location) -> Product | None:
        if not (hosts := self._hosts_above(location.host or "")):
            return None
        owners = [*self._sites_above(location, hosts)]
        if owners and is_platform_page(location):
            # google.com/search is no page of a product at google.com.
            owners = [owner for owner in owners if is_platform_page(locate(owner[0]))]
        return max(owners, key=lambda owner: len(owner[0]))[1] if owners else None

    def _hosts_above(self, host: str) -> list[str]:
        """Look up each end of the host, as far as any site is long."""
        end, hosts = f".{host}"[-self._longest - 1 :], []
        while end := end.partition(".")[2]:
            if end in self._sites:
                hosts.append(end)
        return hosts

    def _sites_above(self, location: Location, hosts: list[str]) -> Iterator[tuple[str, Product]]:
        """Look up each start of the path on these hosts, as far as any site is long."""
        for host in sorted(hosts, key=self._order.__getitem__):
            for whole in sorted(_paths(location)):
                path, sites = f"{whole}/"[: self._longest + 1], self._sites[host]
                starts = (path[: slash.start()] for slash in re.finditer("/", path))
                yield from (sites[start] for start in starts if start in sites)


def _unescape_letters(escapes: re.Match[str]) -> str:
    text = unquote(escapes[0])
    return text if re.fullmatch(r"[\w.~-]+", text) else escapes[0].upper()


@lru_cache(maxsize=1 << 12)
def _registrable(host: str) -> str:
    try:
        return str(ipaddress.ip_address(host))
    except ValueError:
        return str(_suffixes().privatesuffix(host) or host)


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()
