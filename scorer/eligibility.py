"""Which runs count in a ranking, and why each of the others does not."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from evidence.packs import Pack
from evidence.runs import COUNTED, Run
from evidence.settings import CONDITIONS, Settings
from scorer.citations import any_under, locate, locate_source
from scorer.mentions import Matcher
from scorer.reading import Reading

Role = Literal["ranked", "branded", "control"]

EXCLUSIONS = {
    "prompts_version": "It answers a different version of the prompts.",
    "surface": "It came from the app when this leaderboard uses the API, or the other way round.",
    "search": "Web search was on when it should have been off, or the other way round.",
    "locale": "It was asked for a different language or country than this leaderboard uses.",
    "error": "The call failed, or the reply was empty or incomplete.",
    "skipped": "The call was not made, because there was no API key or no budget left.",
    "not_shown": "Google showed no overview.",
    "control": "It answers a control prompt, which is asked only for comparison.",
    "branded": "Its prompt names one of the products being ranked.",
    "self_citation": "It cites this index.",
    "correction": "A correction excluded it.",
}
"""The reasons are tested in this order."""

OTHER_DESIGN = ("prompts_version", *CONDITIONS)
"""These runs answer a different question, so they do not count towards completion either."""


def role_of(intent: str | None, prompted_products: Collection[str]) -> Role:
    if intent == "control":
        return "control"
    return "branded" if prompted_products else "ranked"


@dataclass(frozen=True)
class Design:
    """How one category is asked and published. A run must match it to count."""

    prompts_version: str
    roles: Mapping[str, Role]
    prompted: Mapping[str, list[str]]
    """The products that each prompt names."""
    platforms: Mapping[str, Mapping[str, Any]]
    """Each platform's surface, search setting and locale."""
    site_url: str
    answer_text: str
    carried: Mapping[str, list[str]]
    """For each prompt, the other versions of the pack whose runs of it count too."""

    @classmethod
    def of(
        cls,
        settings: Settings,
        pack: Pack,
        matcher: Matcher,
        same_in: Mapping[str, list[str]] | None = None,
    ) -> Self:
        """`same_in` has the other versions of the pack in which each prompt has the same text."""
        prompted = {p.id: Reading.of(p.text, matcher).products for p in pack.prompts}
        return cls(
            pack.version,
            {p.id: role_of(p.intent, prompted[p.id]) for p in pack.prompts},
            prompted,
            {key: platform.conditions for key, platform in settings.platforms.items()},
            settings.site.base_url,
            settings.site.answer_text,
            same_in if same_in and settings.method.carry_over_prompts else {},
        )

    def exclusion(self, run: Run, links: Iterable[str] = ()) -> str | None:
        """A key of EXCLUSIONS, or None for an eligible run."""
        if run.prompts_version not in (self.prompts_version, *self.carried.get(run.prompt_id, ())):
            return "prompts_version"
        # A labelled run or a study's run may come from a platform that is no longer configured.
        platform = self.platforms.get(run.platform, {})
        run = run.following(platform)
        for setting in CONDITIONS:
            if getattr(run, setting) != platform.get(setting):
                return setting
        if run.outcome not in COUNTED:
            return run.outcome
        if (role := self.roles[run.prompt_id]) != "ranked":
            return role
        cited = [*map(locate_source, run.citations), *map(locate, links)]
        return "self_citation" if any_under(cited, self.site_url) else None
