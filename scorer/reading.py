"""A reading: all that is taken from one answer's text under one roster."""

from typing import Self

from pydantic import BaseModel

from scorer.mentions import Matcher, Mention
from scorer.visible import read_visible

EXTRACTION_VERSION = "1"
"""Raise it with any change that could read an answer differently."""


class Reading(BaseModel):
    mentions: list[Mention] = []
    links: list[str] = []
    """Where the answer's own links lead."""

    @classmethod
    def of(cls, answer: str, matcher: Matcher) -> Self:
        visible = read_visible(answer)
        links = [element.url for element in visible.elements if element.url]
        return cls(mentions=matcher.find(visible), links=links)
