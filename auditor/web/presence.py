"""Which of the brand and its rivals a page names."""

from typing import NamedTuple

from auditor.record import Brand
from scorer.mentions import Matcher
from scorer.visible import Visible

EXCERPT_REACH = 160


class Presence(NamedTuple):
    brand: bool
    rivals: list[str]
    excerpt: str


class Names:
    def __init__(self, brand: Brand) -> None:
        self._own, *self._rivals = roster = brand.roster
        self._matcher = Matcher(roster)

    def on(self, text: str) -> Presence:
        spans: dict[str, tuple[int, int]] = {}
        for sighting in self._matcher.sightings(_as_written(text)):
            if sighting.verdict == "counted":
                spans.setdefault(sighting.candidates[0], (sighting.start, sighting.end))
        excerpt = ""
        if spans:
            start, end = spans.get(self._own.slug) or min(spans.values())
            excerpt = " ".join(text[max(start - EXCERPT_REACH, 0) : end + EXCERPT_REACH].split())
        rivals = [rival.name for rival in self._rivals if rival.slug in spans]
        return Presence(self._own.slug in spans, rivals, excerpt)


def _as_written(text: str) -> Visible:
    """A page's text is not Markdown: a bracket or an asterisk in it hides nothing."""
    source = text.encode()
    return Visible(source, text, [], [text], [{"start": 0, "end": len(source)}])
