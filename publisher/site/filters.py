"""How figures and dates are worded on a page."""

from collections.abc import Iterable
from datetime import date


def day(moment: date | str) -> str:
    parsed = date.fromisoformat(str(moment)[:10])
    return f"{parsed.day} {parsed:%B %Y}"


def points(score: float) -> str:
    return f"{score:.1f}"


def percent(share: float) -> str:
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str], most: int = 4) -> str:
    *first, last = names
    if len(first) >= most:
        first, last = first[: most - 1], f"{len(first) + 2 - most} others"
    return f"{', '.join(first)} and {last}" if first else last
