"""The judge's optional reading of the index's answers. Nothing that is published looks at it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import NamedTuple, cast

from collector.errands import Desk
from collector.judge.docket import verdicts_on
from collector.judge.judging import account_of, estimate, judge
from collector.judge.panel import Panel
from collector.judge.verdicts import Case, Verdict
from collector.ledger import Ledger
from evidence.casebook import Casebook
from evidence.rosters import Product
from evidence.runs import Run, public_id
from evidence.store import Store
from evidence.times import Window, week_of
from evidence.workspace import Workspace
from scorer.mentions import Matcher
from scorer.reading import Reading

LARGEST_BATCH = 500


class Naming(NamedTuple):
    """One product in one answer, without the answer's text: a window may hold very many."""

    answered_at: datetime
    run_id: str
    category: str
    platform: str
    product: Product
    verdict: Verdict | None


@dataclass(frozen=True)
class Forecast:
    owed: int
    typical_usd: float
    high_usd: float
    allowance_usd: float


@dataclass
class Sitting:
    judged: int = 0
    owed: int = 0
    spent_usd: float = 0
    problems: list[str] = field(default_factory=list)
    """Running out of money is none: the allowance is there to be used up."""


@dataclass
class Summary:
    category: str
    product: str
    mentions: int = 0
    judged: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    sentiment: Counter[str] = field(default_factory=Counter)
    caveats: Counter[str] = field(default_factory=Counter)
    modes: Counter[str] = field(default_factory=Counter)
    models: Counter[str] = field(default_factory=Counter)

    def add(self, verdict: Verdict | None) -> None:
        self.mentions += 1
        if verdict:
            self.judged += 1
            self.labels[verdict.label] += 1
            self.sentiment[verdict.sentiment] += 1
            self.modes[verdict.mode] += 1
            self.caveats.update(filter(None, [verdict.caveat]))
            self.models.update(filter(None, [verdict.model]))


def unjudged(workspace: Workspace, store: Store, as_of: date) -> list[Naming]:
    """Newest first."""
    owed = (naming for naming in _namings(workspace, store, as_of) if not naming.verdict)
    return sorted(owed, key=lambda naming: naming.answered_at, reverse=True)


def forecast(desk: Desk, panel: Panel, owed: list[Naming]) -> Forecast:
    typical = high = 0.0
    for platform, count in Counter(naming.platform for naming in owed).items():
        each_typical, each_high = estimate(panel, platform, desk.clock())
        typical, high = typical + count * each_typical, high + count * each_high
    return Forecast(len(owed), round(typical, 6), round(high, 6), _allowance(desk))


def judge_index(desk: Desk, panel: Panel, owed: list[Naming]) -> Sitting:
    """In batches that the allowance should cover, since a call that is skipped is stored too."""
    sitting = Sitting(owed=len(owed))
    platforms = {naming.platform for naming in owed}
    price = max((estimate(panel, key, desk.clock())[0] for key in platforms), default=0)
    while sitting.owed and not desk.stopping.is_set():
        allowance = _allowance(desk)
        size = min(int(allowance / price) + 1, LARGEST_BATCH) if price else LARGEST_BATCH
        batch = [_case(desk, naming) for naming in owed[sitting.judged : sitting.judged + size]]
        judged = judge(desk, panel, batch, allowance, "index")
        sitting.judged += len(judged.decided)
        sitting.owed -= len(judged.decided)
        sitting.spent_usd = round(sitting.spent_usd + judged.spent_usd, 6)
        if len(judged.decided) < len(batch):
            sitting.problems = [
                f"{tally.platform}: {tally.problem if tally.stopped else tally.last_error}"
                for tally in judged.tallies
                if tally.stopped or tally.last_error
            ]
            break
    return sitting


def summaries(workspace: Workspace, store: Store, as_of: date) -> list[Summary]:
    """By category, the most mentioned first."""
    verdicts = defaultdict(list)
    for naming in _namings(workspace, store, as_of):
        verdicts[naming.category, naming.product.slug].append(naming.verdict)
    rows = [Summary(*key) for key in verdicts]
    for row in rows:
        for verdict in verdicts[row.category, row.product]:
            row.add(verdict)
    return sorted(rows, key=lambda row: (row.category, -row.mentions, row.product))


def _namings(workspace: Workspace, store: Store, as_of: date) -> Iterator[Naming]:
    window = Window.ending(as_of, workspace.settings.method.window_days)
    rulings = Casebook(store).rulings()
    for category, roster in workspace.rosters.items():
        matcher, products = Matcher(roster.products), {p.slug: p for p in roster.products}
        for platform in workspace.settings.platforms:
            for run in store.cohort(category, platform, window):
                if run.outcome != "answered" or public_id(run.id) in rulings.exclusions:
                    continue
                overrides = rulings.overrides.get(public_id(run.id), {}).items()
                struck = {slug for slug, e in overrides if e.remedy and not e.remedy.span}
                verdicts = verdicts_on(store, "index", run.id)
                for slug in Reading.of(run.answer, matcher).products:
                    if slug not in struck:
                        origin = run.answered_at, run.id, category, platform
                        yield Naming(*origin, products[slug], verdicts.get(slug))


def _case(desk: Desk, naming: Naming) -> Case:
    run = cast(Run, desk.store.run(naming.run_id))
    roster = desk.workspace.rosters[run.category].products
    about = f"A product in the category: {desk.workspace.settings.categories[run.category].name}"
    return Case(run.id, run.platform, run.prompt, run.answer, naming.product, roster, about)


def _allowance(desk: Desk) -> float:
    """What is left of the judge's part of the week, or of the whole week if that is less."""
    settings, week = desk.workspace.settings, week_of(desk.clock())
    own = settings.judge.weekly_usd - desk.store.errand_cost(account_of("index"), week)
    whole = settings.budget.weekly_usd - Ledger(desk.store, week).spent()
    return max(round(min(own, whole), 6), 0)
