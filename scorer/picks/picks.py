"""Which products an English answer tells the buyer to get, and which to avoid.

Each sentence is put to the rules in `phrases`, `labels` and `remarks`. One is skipped if it could
add nothing, because it has no name or cue word, or is about products that are picked already.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal, NamedTuple

from scorer.picks import labels, phrases
from scorer.picks.advice import Advice
from scorer.picks.clauses import REACH, Clause, Name, clauses_in, tidy
from scorer.picks.entries import Entries, Products
from scorer.picks.remarks import from_remark
from scorer.picks.wording import PRAISE_CUES, WARNING_CUES
from scorer.text.blocks import FIELD, Block, Outline
from scorer.text.sentences import quote, sentences_in

_LEADS_TO_A_NAME = re.compile(r"(?:[:→—–,-]|\b(?:is|are|be|remains)(?: \w+)?)$")
_WHICH = re.compile(r" (?:the )?(former|latter|either(?= of them| one|\W*$))")


class Stance(NamedTuple):
    product: str
    kind: Literal["pick", "negative"]
    rule: str
    sentence: str
    condition: str | None


def read_stances(outline: Outline, named: Sequence[Name]) -> list[Stance]:
    """The first pick of each product and the first warning against it, in order."""
    return _Reader(outline, named).stances() if named else []


class _Sentence(NamedTuple):
    start: int
    end: int
    names: Sequence[Name]
    may_warn: bool


class _Reader:
    def __init__(self, outline: Outline, named: Sequence[Name]) -> None:
        self._outline, self._text, self._entries = outline, outline.text, Entries(outline, named)
        self._warnings = WARNING_CUES.places(outline.lowered)
        self._cues = sorted(PRAISE_CUES.places(outline.lowered) + self._warnings)
        self._unpicked = set(self._entries.products)
        self._lists_of_needs: set[Block | None] = set()
        self._found: dict[tuple[str, str], Stance] = {}

    def stances(self) -> list[Stance]:
        places = sorted(self._entries.name_starts + self._cues)
        for block in dict.fromkeys(map(self._outline.block_at, places)):
            if self._unpicked or _has(self._warnings, block.start, block.end):
                (self._read_row if block.kind == "row" else self._read_line)(block)
        return [*self._found.values()]

    def _read_line(self, block: Block) -> None:
        subject: Products | None = None  # until a name is met, it is the entry that the line is in
        above = block.previous
        question = self._question(above.start, above.end) if above and above.kind == "text" else ""
        for start, end in sentences_in(self._text, block.start, block.end):
            names = self._entries.names_in(block.margin if start == block.start else start, end)
            sentence = _Sentence(start, end, names, _has(self._warnings, start, end))
            if _has(self._cues, start, names[0][1] if names else end):
                self._read_opening(block, sentence, subject)
            if names:
                subject = self._read_names(block, sentence, question)
            question = self._question(start, end)

    def _read_opening(self, block: Block, sentence: _Sentence, subject: Products | None) -> None:
        """The words before any name are about the last subject, as in "It is my top pick"."""
        start, end, names, _ = sentence
        if not names:
            self._read_former_or_latter(sentence)
        if subject is not None and not self._may_add(subject, sentence):
            return
        words = self._words(start, names[0][1] if names else end)
        if names and _leads_to_a_name(words):
            return
        entry = self._entries.subject_of(block)
        if self._may_add(about := entry if subject is None else subject, sentence):
            remark = f"{words} X" if names else words
            self._note(about, from_remark(remark, is_in_entry=about == entry), sentence)

    def _read_names(self, block: Block, sentence: _Sentence, question: str) -> Products:
        """Returns the products that a following "it" would mean."""
        start, end, names, _ = sentence
        products = tuple(dict.fromkeys(name[0] for name in names))
        if not self._may_add(products, sentence):
            return products[:1] if len(products) == 1 or names[0][1] - start < 3 else ()
        clauses, found = [*clauses_in(self._text, start, end, names)], None
        for clause in clauses:
            follows_a_pick = found is not None and found.kind == "pick"
            opens = block if start == block.start and clause is clauses[0] else None
            found = (
                (phrases.warning(clause) if sentence.may_warn else None)
                or phrases.from_phrase(clause, follows_a_pick=follows_a_pick)
                or self._from_place(clause, phrases.lead_of(clause, question), opens)
            )
            if found and not phrases.is_hedged(clause):
                self._note(clause.products, found, sentence)
        if len(products) > 1:
            self._read_former_or_latter(sentence)
        return clauses[0].products if len(products) == 1 or phrases.is_subject(clauses[0]) else ()

    def _from_place(self, clause: Clause, lead: str | None, opens: Block | None) -> Advice | None:
        """From the name's lead, the remark after it, or the heading over the block it opens."""
        entry = opens if lead is not None else None
        above = self._entries.advice_over(entry) if entry else None
        is_among_needs = above == "by need" or bool(entry and entry.parent in self._lists_of_needs)
        if lead and (found := phrases.from_lead(clause, lead, is_among_needs=is_among_needs)):
            if (
                entry
                and entry.kind == "item"
                and found.rule == "pick.conditional"
                and lead[-1] != ","
            ):
                self._lists_of_needs.add(entry.parent)
            return found
        is_described = clause.remark and (lead is not None or phrases.is_subject(clause))
        if is_described and (found := from_remark(f"It {clause.remark}", is_in_entry=bool(entry))):
            return found
        return None if lead or above == "by need" else above

    def _read_former_or_latter(self, sentence: _Sentence) -> None:
        if not (told := _WHICH.search(self._text, sentence.start, sentence.end)):
            return
        pair = self._entries.names_in(told.start() - 2 * REACH, told.start())[-2:]
        words = self._words(max(sentence.start, told.start() - REACH), told.start())
        if len(pair) == 2 and phrases.TELLS.search(words):
            meant = {"former": pair[:1], "latter": pair[1:]}.get(told[1], pair)
            self._note(tuple(name[0] for name in meant), Advice("pick.told"), sentence)

    def _read_row(self, row: Block) -> None:
        names, header = self._entries.names_in(row.start, row.end), row.parent
        whole = _Sentence(row.start, row.end, names, _has(self._warnings, row.start, row.end))
        if not header or header.kind != "row" or not self._may_add([n[0] for n in names], whole):
            return
        cells = self._outline.words(row).split("\t")
        by_column = labels.from_row(self._outline.words(header, 2 * REACH).split("\t"), cells)
        start = row.start
        for column, cell in enumerate(cells if by_column or whole.may_warn else ()):
            end = start + len(cell)
            for clause in clauses_in(self._text, start, end, self._entries.names_in(start, end)):
                by_place = None if clause.before else by_column.get(column)
                self._note(clause.products, phrases.warning(clause) or by_place, whole)
            start = end + 1

    def _may_add(self, products: Sequence[str], sentence: _Sentence) -> bool:
        return bool(products) and (sentence.may_warn or not self._unpicked.isdisjoint(products))

    def _question(self, start: int, end: int) -> str:
        return self._words(max(start, end - REACH), end) if self._text[end - 1] == "?" else ""

    def _words(self, start: int, end: int) -> str:
        return tidy(self._text[start : min(end, start + REACH)])

    def _note(self, products: Products, found: Advice | None, sentence: _Sentence) -> None:
        if not found or not (new := [p for p in products if (p, found.kind) not in self._found]):
            return
        words = quote(self._text[sentence.start : min(sentence.end, sentence.start + 2 * REACH)])
        condition = found.condition and quote(found.condition)
        for product in new:
            self._found[product, found.kind] = Stance(
                product, found.kind, found.rule, words, condition
            )
        if found.kind == "pick":
            self._unpicked.difference_update(new)


def _leads_to_a_name(words: str) -> bool:
    """The pattern is of two words at most, so only the last two are searched."""
    last_two = words.rfind(" ", 0, max(words.rfind(" "), 0)) + 1
    return bool(_LEADS_TO_A_NAME.search(words, last_two)) and not FIELD.match(words[:9])


def _has(places: list[int], start: int, end: int) -> bool:
    return bisect_left(places, start) < bisect_left(places, end)
