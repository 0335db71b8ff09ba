"""Put cases to the panel. Each question is paid for once, however often it is put."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from collector.errands import Desk, Errand
from collector.forms import filled_in
from collector.judge.docket import keep_verdicts
from collector.judge.hearing import Hearing
from collector.judge.panel import Panel
from collector.judge.rubric import (
    ANSWER_CHARACTERS,
    CONTEXT_CHARACTERS,
    FORM,
    SECOND_TRY,
    Opinion,
    prompt_for,
)
from collector.judge.verdicts import Case, Purpose, Verdict
from collector.lanes import Tally
from collector.pricing import Tariff
from evidence.problems import AnswerboardError
from scorer.mentions import Matcher

TRIES = (1, 2)


@dataclass
class Judged:
    decided: list[tuple[Case, Verdict]] = field(default_factory=list)
    """A case that is still owed, for want of budget, a key or a provider, is not here."""
    tallies: list[Tally] = field(default_factory=list)
    """For each judge that was called: one for first tries, and one for any second."""

    @property
    def verdicts(self) -> dict[str, Verdict]:
        """By run, where each answer was judged for one brand."""
        return {case.run_id: verdict for case, verdict in self.decided}

    @property
    def spent_usd(self) -> float:
        return round(sum(tally.spent_usd for tally in self.tallies), 6)


def judge(
    desk: Desk,
    panel: Panel,
    cases: Iterable[Case],
    most_usd: float | None = None,
    purpose: Purpose = "audit",
) -> Judged:
    """Earlier cases have first call on the money. The verdicts are stored too."""
    judged, waiting = Judged(), []
    for hearing in _hearings(panel, cases):
        if verdict := hearing.without_a_model():
            judged.decided.append((hearing.case, verdict))
        else:
            waiting.append(hearing)
    for attempt in TRIES:
        asked = [(hearing, _errand(panel, hearing, purpose, attempt)) for hearing in waiting]
        left = None if most_usd is None else most_usd - judged.spent_usd
        sent = desk.send(panel.platforms, (errand for _, errand in asked), left)
        judged.tallies += sent.tallies
        waiting = []
        for hearing, errand in asked:
            if not (run := sent.runs.get(errand.key)):
                continue
            model = run.model or panel.platforms[errand.platform].model
            if (opinion := filled_in(Opinion, run)) and (found := hearing.verdict(opinion, model)):
                judged.decided.append((hearing.case, found))
            elif attempt == TRIES[-1]:
                judged.decided.append((hearing.case, hearing.failed(model)))
            else:
                waiting.append(hearing)
    keep_verdicts(desk.store, purpose, judged.decided)
    return judged


def estimate(panel: Panel, engine_key: str, on: datetime) -> tuple[float, float]:
    """Typical and high USD for one answer. High is the longest prompt at the cap, tried twice."""
    key = panel.judge_of(engine_key)

    def tariff(characters: int) -> Tariff:
        return Tariff(panel.platforms[key], on, Errand("", key, " " * characters, FORM).tokens)

    usual = tariff(ANSWER_CHARACTERS // 2)
    if usual.problem:
        raise AnswerboardError(f"{key}: {usual.problem}")
    return usual.typical, len(TRIES) * tariff(ANSWER_CHARACTERS + 3 * CONTEXT_CHARACTERS).high


def account_of(purpose: Purpose) -> str:
    """How the keys of its errands begin."""
    return f"judge/{purpose}/"


def _hearings(panel: Panel, cases: Iterable[Case]) -> list[Hearing]:
    cases = list(cases)
    rosters = {id(case.roster): case.roster for case in cases}
    matchers = {key: Matcher(roster) for key, roster in rosters.items()}
    return [Hearing(case, matchers[id(case.roster)], panel.mode_of(case.engine)) for case in cases]


def _errand(panel: Panel, hearing: Hearing, purpose: Purpose, attempt: int) -> Errand:
    key = panel.judge_of(hearing.case.engine)
    text, platform = prompt_for(hearing.case, hearing.reading), panel.platforms[key]
    who: list[object] = [platform.provider, platform.model]
    if attempt > 1:
        text += f"\n\n{SECOND_TRY}"
        who += [platform.base_url, platform.max_output_tokens]  # mending these earns another try
    asked = json.dumps([who, FORM.instructions, FORM.schema, text])
    digest = hashlib.sha256(asked.encode()).hexdigest()[:32]
    return Errand(account_of(purpose) + digest, key, text, FORM, attempts=1, outlasts_outages=True)
