"""Which runs count in a ranking, and why each of the others does not."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal

from evidence.packs import Prompt
from evidence.runs import COUNTED, Run
from evidence.settings import CONDITIONS, Platform
from scorer.citations import is_under, locate, locate_source

Role = Literal["ranked", "branded", "control"]

EXCLUSIONS = {
    "prompts_version": "It answers another version of the prompt pack.",
    "surface": "It came from another surface than the platform's.",
    "search": "Its search setting differs from the platform's.",
    "locale": "Its locale differs from the platform's.",
    "error": "The call failed, or the reply was empty or cut short.",
    "skipped": "The call was not made, for want of a key or of budget.",
    "not_shown": "Google showed no overview.",
    "control": "It answers a control prompt.",
    "branded": "Its prompt names a rostered product.",
    "self_citation": "It cites this index.",
    "correction": "A correction excluded it.",
}
"""In the order they are tested."""

OTHER_DESIGN = ("prompts_version", *CONDITIONS)
"""These runs answer a different question, so they do not complete a cohort either."""


def role_of(prompt: Prompt, prompted_products: Collection[str]) -> Role:
    if prompt.intent == "control":
        return "control"
    return "branded" if prompted_products else "ranked"


@dataclass(frozen=True)
class Design:
    """What a run must match to count in one cohort."""

    platform: Platform
    prompts_version: str
    roles: dict[str, Role]
    site_url: str

    def exclusion(self, run: Run, links: Iterable[str] = ()) -> str | None:
        """A key of EXCLUSIONS, or None for an eligible run."""
        if run.prompts_version != self.prompts_version:
            return "prompts_version"
        for setting in CONDITIONS:
            if getattr(run, setting) != getattr(self.platform, setting):
                return setting
        if run.outcome not in COUNTED:
            return run.outcome
        if (role := self.roles[run.prompt_id]) != "ranked":
            return role
        cited = [*map(locate_source, run.citations), *map(locate, links)]
        return "self_citation" if any(is_under(page, self.site_url) for page in cited) else None


def filled_cells(finished_prompts: Iterable[str], repeats: int) -> int:
    """Completion's numerator. Extra runs of one prompt cannot make up for another's."""
    return sum(min(runs, repeats) for runs in Counter(finished_prompts).values())
