"""What the operator asks of an audit."""

from dataclasses import dataclass, field
from typing import Literal

from auditor.record import Question

ProfileName = Literal["full", "smoke"]


@dataclass(frozen=True)
class Profile:
    samples: int
    """Of each scored question, on each engine."""
    breaks_ties: bool
    crawled_pages: int
    cited_pages: int
    drafts: int
    claude_searches: int


PROFILES: dict[ProfileName, Profile] = {
    "full": Profile(2, True, crawled_pages=25, cited_pages=60, drafts=5, claude_searches=2),
    "smoke": Profile(1, False, crawled_pages=8, cited_pages=12, drafts=2, claude_searches=1),
}


@dataclass(frozen=True)
class Overrides:
    """What the operator knows of the brand. It holds over whatever a model infers."""

    name: str | None = None
    aliases: tuple[str, ...] = ()
    category: str | None = None
    buyer: str | None = None
    problems: tuple[str, ...] = ()
    rivals: tuple[str, ...] | None = None
    """Each a name, or name=domain."""


@dataclass(frozen=True)
class Options:
    site: str
    profile: ProfileName = "full"
    samples: int | None = None
    engines: tuple[str, ...] = ()
    questions: tuple[Question, ...] = ()
    """The operator's own, in place of the templates."""
    overrides: Overrides = field(default_factory=Overrides)
    allow_private: bool = False
