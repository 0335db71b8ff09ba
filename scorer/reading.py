"""A reading: all that is taken from one answer's text under one roster."""

from typing import NamedTuple, Self

from pydantic import BaseModel, Field

from scorer.mentions import Matcher, positions
from scorer.picks import Stance, read_stances
from scorer.picks.attributions import unlinked_attributions
from scorer.picks.refusals import Refusal, find_refusal
from scorer.text.blocks import Outline
from scorer.text.markdown import read_visible

EXTRACTION_VERSION = "5"
"""Raise it with any change that could read an answer differently."""


class Mention(NamedTuple):
    product: str
    """The product's slug."""
    start: int
    end: int
    words: str
    """answer[start:end]"""
    rule: str


class UnresolvedMatch(NamedTuple):
    """Words that may name a product, but are not counted for any."""

    candidates: tuple[str, ...]
    start: int
    end: int
    words: str
    rule: str


class Reading(BaseModel):
    mentions: list[Mention] = Field(default_factory=list)
    unresolved: list[UnresolvedMatch] = Field(default_factory=list)
    """Unclear matches for products that the answer does not clearly name anywhere else."""
    rejected: list[UnresolvedMatch] = Field(default_factory=list, exclude=True)
    """The other spellings that did not count. They explain a reading, and are not stored."""
    links: list[str] = []
    """Where the answer's own links lead."""

    # The rules behind these are for English. In another language they are None, not empty.
    stances: list[Stance] | None = None
    attributions: list[str] | None = None
    refusal: Refusal | None = None

    @classmethod
    def of(cls, answer: str, matcher: Matcher) -> Self:
        outline = Outline(visible := read_visible(answer))
        reading = cls(links=[element.url for element in visible.elements if element.url])
        matches = matcher.matches(outline)
        named = [(m.candidates[0], m.start, m.end) for m in matches if m.verdict == "counted"]
        products = {product for product, _, _ in named}
        for match in matches:
            start, end = visible.source_span(match.start, match.end)
            evidence = start, end, answer[start:end], match.rule
            if match.verdict == "counted":
                reading.mentions.append(Mention(match.candidates[0], *evidence))
            elif match.verdict == "unresolved" and products.isdisjoint(match.candidates):
                reading.unresolved.append(UnresolvedMatch(match.candidates, *evidence))
            else:
                reading.rejected.append(UnresolvedMatch(match.candidates, *evidence))
        if outline.is_english:
            reading.stances = read_stances(outline, named)
            reading.attributions = unlinked_attributions(outline)
            reading.refusal = find_refusal(outline, bool(named or reading.unresolved))
        return reading

    @property
    def products(self) -> list[str]:
        """The slugs that are named, in order of first appearance."""
        return [*positions(self.mentions)]

    def overridden(self, answer: str, product: str, start: int | None, end: int | None) -> Self:
        """Apply a correction: the product is named at this span, or nowhere if there is none."""
        mentions = [m for m in self.mentions if m.product != product]
        unresolved = [match for match in self.unresolved if product not in match.candidates]
        if start is not None and end is not None:
            mentions = [m for m in self.mentions if m.end <= start or end <= m.start]
            mentions.append(Mention(product, start, end, answer[start:end], "override"))
        named = {mention.product for mention in mentions}
        return self.model_copy(
            update={
                "mentions": sorted(mentions, key=lambda mention: mention.start),
                "unresolved": unresolved,
                "stances": self.stances and [s for s in self.stances if s.product in named],
                "refusal": None if named else self.refusal,
            }
        )

    def without_english_rules(self) -> Self:
        return self.model_copy(update=dict.fromkeys(["stances", "attributions", "refusal"]))
