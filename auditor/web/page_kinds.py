"""What sort of page an answer cited, and whose it is."""

import re
from urllib.parse import unquote, urlsplit

from auditor.record import Brand, PageKind
from scorer.citations import Location, is_under, locate

_REVIEW_SITES = (
    "g2.com capterra.com getapp.com softwareadvice.com trustradius.com trustpilot.com gartner.com "
    "peerspot.com producthunt.com alternativeto.net sourceforge.net clutch.co yelp.com "
    "tripadvisor.com"
)
_FORUMS = (
    "reddit.com quora.com stackoverflow.com stackexchange.com serverfault.com superuser.com "
    "news.ycombinator.com indiehackers.com"
)
_WIKIS = "wikipedia.org wikidata.org fandom.com"
_VIDEO_SITES = "youtube.com youtu.be vimeo.com tiktok.com dailymotion.com twitch.tv"
_NEWS_SITES = (
    "reuters.com apnews.com bloomberg.com bbc.com bbc.co.uk cnbc.com forbes.com nytimes.com "
    "wsj.com ft.com theguardian.com techcrunch.com theverge.com wired.com zdnet.com "
    "venturebeat.com businesswire.com prnewswire.com"
)
_LIST = re.compile(r"\b(best|top \d+|\d+ (\w+ ){0,3}(tools|apps|platforms|alternatives))\b")
_COMPARISON = re.compile(r"\b(vs|versus|compared?|comparisons?|alternatives?)\b")


def owner_of(location: Location, brand: Brand) -> str | None:
    """The brand or rival on whose site a page is. On a shared host, the longest path wins."""
    sites = [(brand.site, brand.name), *((r.domain, r.name) for r in brand.rivals if r.domain)]
    owners = [
        (locate(site).page, name)
        for site, name in sites
        if is_under(location, site) and _port(location) == _port(locate(site))
    ]
    return max(owners, key=lambda owner: len(owner[0]))[1] if owners else None


def kind_of(location: Location, title: str, is_the_brands: bool) -> PageKind:
    host, address = location.host or "", urlsplit(location.page)
    # An opaque redirect's path says nothing about the page behind it.
    path = unquote(address.path).lower() if host.endswith(address.hostname or "") else ""
    words = re.sub(r"[\W_]+", " ", f"{path} {title.lower()}")

    def is_section(*names: str) -> bool:
        subdomain = host.partition(".")[0] if host != location.domain else ""
        return subdomain in names or path.lstrip("/").partition("/")[0] in names

    signs: dict[PageKind, object] = {
        "review_platform": _is_on(location, _REVIEW_SITES),
        "forum": _is_on(location, _FORUMS) or is_section("forum", "forums", "community", "discuss"),
        "wiki": _is_on(location, _WIKIS) or is_section("wiki"),
        "brand_owned": is_the_brands,
        "video": is_video(location),
        "listicle": _LIST.search(words.replace("best practice", "")),
        "comparison": _COMPARISON.search(words),
        "docs": is_section("docs", "documentation", "help", "support", "developer", "developers"),
        "news": _is_on(location, _NEWS_SITES) or is_section("news", "newsroom", "press"),
    }
    return next((kind for kind, sign in signs.items() if sign), "other")


def is_video(location: Location) -> bool:
    return _is_on(location, _VIDEO_SITES)


def _is_on(location: Location, sites: str) -> bool:
    return any(f".{location.host}".endswith(f".{site}") for site in sites.split())


def _port(location: Location) -> int | None:
    return urlsplit(location.page).port
