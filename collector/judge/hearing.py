"""One case, from a judge's opinion to a verdict. Code has the last word."""

from dataclasses import dataclass
from functools import cached_property

from collector.judge.quotes import Quotable, Span
from collector.judge.rubric import MOST_CLAIMS, MOST_OTHER_BRANDS, Opinion
from collector.judge.rules import opinion_by_rules, prominence_of
from collector.judge.steering import steers, without_steering
from collector.judge.verdicts import Case, Claim, Mode, Verdict, claim_id
from evidence.names import fold
from scorer.mentions import Matcher
from scorer.reading import Reading
from scorer.sentences import quote as one_line


@dataclass(frozen=True)
class Hearing:
    case: Case
    matcher: Matcher
    mode: Mode

    @cached_property
    def reading(self) -> Reading:
        return Reading.of(self.case.answer, self.matcher)

    @property
    def present(self) -> bool:
        return self.case.brand.slug in self.reading.products

    def without_a_model(self) -> Verdict | None:
        """The verdict, where there is nothing that a model should be asked."""
        if not self.case.answer.strip():
            return self._bare()
        if not steers(self.case.answer):
            return None
        rest = without_steering(self.case.answer)
        opinion = opinion_by_rules(rest, self.case.brand, Reading.of(rest, self.matcher))
        return self._settled(opinion).model_copy(update={"caveat": "steered"})

    def verdict(self, opinion: Opinion, model: str | None) -> Verdict | None:
        """None if the opinion does not rest on the answer's words."""
        if opinion.mention_type != "absent":
            spans = self._text.find(opinion.quote)
            if opinion.mention_type == "recommended" and self.present:
                spans = [span for span in spans if self._is_about_the_brand(span, opinion)]
            if not spans:
                return None
        return self._settled(opinion).model_copy(update={"model": model})

    def failed(self, model: str | None) -> Verdict:
        return self._bare().model_copy(update={"model": model, "caveat": "failed"})

    @cached_property
    def _text(self) -> Quotable:
        return Quotable(self.case.answer)

    def _bare(self) -> Verdict:
        """All that presence alone can say."""
        return Verdict(
            label="neutral" if self.present else "absent",
            prominence="buried" if self.present else "none",
            sentiment="neutral",
            mode=self.mode,
        )

    def _settled(self, opinion: Opinion) -> Verdict:
        verdict = self._bare()
        verdict.other_brands = self._other_brands(opinion)[:MOST_OTHER_BRANDS]
        verdict.entity_confusion = opinion.entity_confusion and self.present
        if self.present == (opinion.mention_type == "absent"):
            verdict.caveat = "overruled"
        elif self.present:
            verdict.quote = self._text.as_written(opinion.quote)
            verdict.reasoning = one_line(opinion.reasoning)
            verdict.prominence = opinion.prominence
            if opinion.prominence == "none":
                verdict.prominence = prominence_of(self.case.brand, self.reading)
            if not verdict.entity_confusion:  # what is said of a namesake is not said of it
                verdict.label, verdict.sentiment = opinion.mention_type, opinion.sentiment
                verdict.claims = self._claims(opinion)[:MOST_CLAIMS]
        return verdict

    def _is_about_the_brand(self, span: Span, opinion: Opinion) -> bool:
        """By the names in it or, as with "it" under a heading, by the nearest name before it."""
        start, end = span
        names = [(m.start, m.product == self.case.brand.slug) for m in self.reading.mentions]
        if inside := [own for at, own in names if start <= at < end]:
            return any(inside)
        others = [at for name in self._other_brands(opinion) for at, _ in self._text.find(name)]
        names = sorted(names + [(at, False) for at in others])
        return next((own for at, own in reversed(names) if at < end), names[0][1])

    def _claims(self, opinion: Opinion) -> list[Claim]:
        claims: dict[str, Claim] = {}
        for said in opinion.claims:
            if (text := one_line(said.text)) and (quote := self._text.as_written(said.quote)):
                key = claim_id(self.case.brand, text)
                claims.setdefault(key, Claim(id=key, kind=said.kind, text=text, quote=quote))
        return list(claims.values())

    def _other_brands(self, opinion: Opinion) -> list[str]:
        names: dict[str, str] = {}
        for name in map(one_line, opinion.other_brands):
            if fold(name) not in self.case.brand.folded_names and self._text.find(name):
                names.setdefault(fold(name), name)
        return list(names.values())
