"""What a study takes from one run."""

from dataclasses import dataclass

from evidence.runs import Run, Source
from scorer.citations import Location, locate_source
from scorer.mentions import Matcher
from scorer.reading import Reading
from studies.registration import Study


@dataclass(frozen=True)
class Answer:
    run: Run
    control: bool
    prompted: set[str]
    named: set[str]
    """Without the prompted ones: repeating the buyer's word is no mention."""
    picks: set[str] | None
    refusal: str | None
    cited: list[Location]
    attributions: int | None


class Reader:
    def __init__(self, study: Study) -> None:
        self._matcher = Matcher(study.roster.products)
        self._controls = {p.id for p in study.pack.prompts if p.intent == "control"}
        self._prompted = {
            prompt.id: set(Reading.of(prompt.text, self._matcher).products)
            for prompt in study.pack.prompts
        }

    def read(self, run: Run) -> Answer:
        reading = Reading.of(run.answer, self._matcher)
        if not run.locale.startswith("en"):
            reading = reading.without_english_rules()
        prompted, stances = self._prompted[run.prompt_id], reading.stances
        linked = (Source(url=url) for url in reading.links if url.startswith("http"))
        return Answer(
            run,
            run.prompt_id in self._controls,
            prompted,
            set(reading.products) - prompted,
            None if stances is None else {s.product for s in stances if s.kind == "pick"},
            _refusal(run, reading),
            [locate_source(source) for source in run.citations or linked],
            None if reading.attributions is None else len(reading.attributions),
        )


def _refusal(run: Run, reading: Reading) -> str | None:
    if run.refusal:
        return run.refusal
    if reading.refusal:
        return reading.refusal.code
    return "policy" if run.outcome == "refused" else None
