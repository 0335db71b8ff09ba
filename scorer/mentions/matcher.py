"""Which rostered products an answer names, where, in what order, and by which rule."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import NamedTuple, Protocol

from evidence.names import fold
from evidence.rosters import Product
from scorer.mentions.common_words import Context, everyday_rule
from scorer.mentions.neighbours import Neighbours
from scorer.mentions.rules import RULES, MatchStatus
from scorer.mentions.search import NameSearch
from scorer.mentions.terms import Term, not_phrases_of, terms_of
from scorer.mentions.word_boundaries import boundaries, right_boundary
from scorer.text.blocks import LONGEST_LABEL, Outline
from scorer.text.foreign_text import in_address
from scorer.text.language import is_everyday, split_words

_COUNTED = {name for name, rule in RULES.items() if rule.verdict == "counted"}
_PLAIN_ENDING = re.compile(r"[ \t,:;)]|[\r\n](?!\+)|\.\s")
_DOMAIN_ENDING = re.compile(r"(?:\.(?:[a-z][a-z0-9-]*|IO|AI|NET|JS|COM)(?![A-Za-z]))+")
_SYMBOL_ENDING = re.compile(r"[+#]+(?![\w+#])|\+\+")
_MORE_SOURCES = re.compile(r"[\r\n]?\+\d{1,2}(?![\d%])")  # a scraped citation: "Quorva+2"
_OFFERED = re.compile(r"\b(?:choose|pick|recommend|suggest|try|consider|go with|get)\s$", re.I)
_PRODUCT_ENDINGS = (".ai", ".io", ".com", ".app", ".co", ".dev", ".so")
_LEADS_TO_A_PAGE = {"", "at", "on", "to", "from", "see", "visit", "per", "via", "check", "by", "of"}
_LEADS_TO_A_PLATFORM = {"in", "on", "into", "inside", "by"}
_CASE_ENDING = re.compile(r"[^\W\d_A-ZА-Я\u0e00-\uffff]{1,6}(?!\w)")
_STEM_ENDING = re.compile(r"[aeiouyęąěůàáâéèíóôőаеиоуыюяё][^\W\d_A-Z]{0,3}(?!\w)")
_JOINED_WORD = re.compile(r"(?<![\w'])[A-Z][a-z]{1,20}\Z")
_PREVIOUS_WORD = re.compile(r"(?<![\w'’])(\w++)(?: \d\w*+)?(?: Pro)?[ \xa0]\Z")
_SHOPPING = re.compile(
    r"\b(?:(?:where|places?) to (?:buy|get|shop)|available|sold|buy (?:it|at|from)|retailers?"
    r"|sellers?|stores?:|shop:|price:|in stock)",
    re.IGNORECASE,
)
_EMPHASIS = ("Strong", "Emphasis", "Link", "Heading")
_CONTEXT_LENGTH = 80  # characters on each side of a name
_LONGEST_DOMAIN = 253


class NameMatch(NamedTuple):
    """One occurrence of a name in the visible text, with the rule that decided it."""

    start: int
    end: int
    candidates: tuple[str, ...]
    """The slugs of the products that it may mean. A match that counts has exactly one."""
    rule: str

    @property
    def verdict(self) -> MatchStatus:
        return RULES[self.rule].verdict


class Matcher:
    def __init__(self, products: Iterable[Product]) -> None:
        products = list(products)
        self.terms = terms_of(products)
        self.not_phrases = not_phrases_of(products)
        self.search = NameSearch([*self.terms, *self.not_phrases])

    def matches(self, outline: Outline) -> list[NameMatch]:
        """Every match in the text, in reading order. No two of them overlap."""
        return _AnswerMatcher(self, outline).matches()


class _HasProduct(Protocol):
    @property
    def product(self) -> str: ...


def positions(mentions: Iterable[_HasProduct]) -> dict[str, int]:
    """Each product's place, by first appearance, among the distinct products named."""
    products = dict.fromkeys(mention.product for mention in mentions)
    return {product: place for place, product in enumerate(products, 1)}


@lru_cache(maxsize=1 << 12)
def _reads_as_words(words: str) -> bool:
    """An acronym is an everyday word after one in lower case, as in "an email SDK"."""
    if is_everyday(words):
        return True
    first, *rest = split_words(words)
    return (
        first.islower()
        and bool(rest)
        and all(w.isupper() or is_everyday(w) for w in (first, *rest))
    )


class _AnswerMatcher:
    """Applies the rules to one answer, and caches what it works out about the text."""

    def __init__(self, matcher: Matcher, outline: Outline) -> None:
        self.matcher = matcher
        self.outline = outline
        self.text = outline.visible.text
        self.occurrences = matcher.search.find(self.text)

    def matches(self) -> list[NameMatch]:
        found = self._without_overlaps()
        named = {m.candidates[0] for m in found if m.rule in _COUNTED}
        also_words = {m.candidates[0] for m in found if m.rule == "everyday_word"}
        for number, match in enumerate(found):
            if match.rule != "maybe_a_word" or (product := match.candidates[0]) not in named:
                continue
            context = self._context(match.start, match.end)
            is_doubtful = (
                product in also_words and context.starts_sentence and context.next.islower()
            )
            if context.could_be_a_name and not is_doubtful:
                found[number] = match._replace(rule="named_elsewhere")
        return found

    def _without_overlaps(self) -> list[NameMatch]:
        """Of two that overlap, prefer the one that counts, and then the longer one."""
        terms, taken = self.matcher.terms, bytearray(len(self.text))
        kept, others = [], []
        for key, start, end in sorted(self.occurrences, key=lambda o: (o[1] - o[2], o[1])):
            if taken.find(1, start, end) >= 0 or not (term := terms.get(key)):
                continue
            if not self.outline.is_english and (ending := self._case_ending(term, start, end)):
                end = ending
                rule = self._foreign_rule(start) or self._rejection_rule(term, start, end)
                rule = rule or "inflected"
            else:
                rule = self._rule_for(term, start, end)
            if rule in _COUNTED:
                taken[start:end] = b"\1" * (end - start)
                kept.append(NameMatch(start, end, term.slugs, rule))
            elif rule:
                others.append(NameMatch(start, end, term.slugs, rule))
        for other in others:
            if taken.find(1, other.start, other.end) < 0:
                taken[other.start : other.end] = b"\1" * (other.end - other.start)
                kept.append(other)
        return sorted(kept)

    def _rule_for(self, term: Term, start: int, end: int) -> str | None:
        """The id of the rule that decides an occurrence, or None if it is not the name at all."""
        words = self.text[start:end]
        if self.outline.text[start] != words[0]:
            is_whole = term.kind != "stem" and "inside" not in boundaries(self.text, start, end)
            return self._foreign_rule(start) if is_whole else None
        if term.kind == "stem" or not term.is_written_as(words):
            return None
        if not (rule := self._boundary_rule(term, start, end)):
            return None
        if rejection := self._rejection_rule(term, start, end):
            return rejection
        if term.kind == "brand":
            return self._brand_rule(term, start, end) if rule in _COUNTED else None
        if rule not in _COUNTED:
            return rule
        everyday = term.products[0].everyday
        if _reads_as_words(words) if everyday is None else everyday:
            if rule == "own_site":
                return rule
            if self._is_in_another_name(term, start, end):
                return "longer_name"
            word_rule = everyday_rule(self._context(start, end), term.expected_spelling)
            return rule if rule == "lost_line_break" and word_rule == "capitalised" else word_rule
        is_respelled = " " in words and words != term.spellings[0]
        if is_respelled and self._context(start, end).continues_as_prose:
            return "maybe_a_word"
        return term.kind if rule == "name" else rule

    def _boundary_rule(self, term: Term, start: int, end: int) -> str | None:
        """Whether the spelling is a whole name, judging by the characters that touch it."""
        text = self.text
        if text[start - 1 : start] in " \n\r\t(" and _PLAIN_ENDING.match(text, end):
            return "name"  # the usual case, which no test below would change
        words = text[start:end]
        left, right = boundaries(text, start, end)
        if right == "inside" and left == "clean" and self._is_plural(start, end):
            return "plural"
        if "inside" in (left, right):
            return None
        if _MORE_SOURCES.match(text, end):
            return "citation"
        if "joined" in (left, right):
            return "lost_line_break" if self.outline.is_scraped else "longer_name"
        if _SYMBOL_ENDING.match(text, end):
            return "longer_name"
        if ending := _DOMAIN_ENDING.match(text, end, end + _LONGEST_DOMAIN):
            return self._domain_rule(term, start, ending)
        if words[0].islower() and re.fullmatch(r"\w\.", text[max(start - 2, 0) : start]):
            return (
                "lost_line_break"
                if self.outline.is_scraped and words in term.spellings
                else "address"
            )
        return "name"

    def _domain_rule(self, term: Term, start: int, ending: re.Match[str]) -> str:
        """A name with a domain's ending is the product if it is offered, and else an address."""
        words, own = self.text[start : ending.start()], term.products[0].domain
        is_own = f"{words}{ending[0]}".lower() == own
        is_plausible = ending[0].lower() in _PRODUCT_ENDINGS and not is_everyday(words)
        if not words.islower():
            return "own_site" if is_own or is_plausible else "longer_name"
        context = self._context(start, ending.end())
        is_entry = context.starts_sentence and self.outline.block_at(start).start == start
        is_entry &= context.is_subject or self.outline.block_at(start).kind != "text"
        # In the middle of a sentence it is offered too, unless it is somewhere to go or to read.
        is_offered = is_entry or context.is_in_a_series_of_products
        is_offered |= context.previous.lower() not in _LEADS_TO_A_PAGE
        is_site = is_own or (is_plausible and not own)
        return (
            "own_site"
            if is_site and is_offered and self.text[start - 1 : start] != "."
            else "address"
        )

    def _case_ending(self, term: Term, start: int, end: int) -> int | None:
        """Where the word ends, if it is the name with an ending such as the Finnish -ssa."""
        words = self.text[start:end]
        if term.kind == "brand" or len(words) < 4 or not words[0].isupper() or is_everyday(words):
            return None
        ending = (_STEM_ENDING if term.kind == "stem" else _CASE_ENDING).match(self.text, end)
        if ending and len(words) < 5 and len(ending[0]) > 3:
            return None  # a short name is more likely to begin some other word
        if not ending or is_everyday(words + ending[0]) or not term.is_written_as(words):
            return None
        return ending.end() if boundaries(self.text, start, end)[0] == "clean" else None

    def _is_in_another_name(self, term: Term, start: int, end: int) -> bool:
        """As Max is in "Quorva Max" and Crisp in "SmartCrisp". Its own maker may come first."""
        product, before = term.products[0], self.text[max(start - 40, 0) : start]
        if " " in self.text[start:end]:
            return False
        if before[-1:].isalpha() and _JOINED_WORD.search(before):
            return self.text[start].isupper() and not self.text[start:end].isupper()
        if not (previous := _PREVIOUS_WORD.search(before, before.rfind(" ", 0, -20) + 1)):
            return False
        if not self._neighbours.is_product(start - len(before) + previous.start(1)):
            return False
        own = (product.name, product.brand, product.family, product.domain, *product.aliases)
        return not any(fold(previous[1]) in fold(name) for name in own if name)

    def _is_plural(self, start: int, end: int) -> bool:
        words = self.text[start : end + 1]
        is_whole = words.endswith("s") and right_boundary(self.text, end + 1) == "clean"
        return is_whole and len(words) > 5 and not words.islower() and not is_everyday(words)

    def _rejection_rule(self, term: Term, start: int, end: int) -> str | None:
        if in_address(self.text, start, end):
            return "address"
        for at in range(start, end) if self._not_phrases else ():
            for first, last, slugs in self._not_phrases.get(at, ()):
                is_longer = start <= first and last <= end
                if not is_longer and term.products[0].slug in slugs:
                    return "not_phrase"
        return None

    def _foreign_rule(self, index: int) -> str | None:
        """The rule that rejects a name here, if these are not the assistant's own words."""
        if self.outline.text[index] == self.text[index]:
            return None
        foreign = self.outline.foreign
        return foreign[bisect_right(foreign, index, key=itemgetter(0)) - 1].rule

    def _brand_rule(self, term: Term, start: int, end: int) -> str | None:
        context = self._context(start, end)
        if context.words.islower() or context.next[:1].isupper():
            return None  # a word, or the start of some other product's name
        if is_everyday(context.words):
            rule = everyday_rule(context, term.expected_spelling)
            if rule not in _COUNTED:
                return None
        if len(term.products) > 1:
            return "ambiguous_family"
        # If the product's own name appears too, a brand used as a subject means the company.
        is_subject = context.is_subject and self._spelled.isdisjoint(term.products[0].folded_names)
        offered = (is_subject or context.stands_alone) and context.starts_sentence
        offered |= bool(_OFFERED.search(context.before[-12:])) and not context.after.startswith("'")
        if not offered or self._is_a_shop(start):
            return "bare_brand"
        key = fold(context.words)
        is_sole = fold(term.products[0].name).startswith(key) and key not in self._used_otherwise
        return "sole_product" if is_sole else "bare_brand"

    def _is_a_shop(self, start: int) -> bool:
        """Whether the name follows, or stands under, a label such as "Where to buy"."""
        block = self.outline.block_at(start)
        above = self.outline.words(block.parent, LONGEST_LABEL) if block.parent else ""
        return bool(_SHOPPING.search(f"{above} {self.text[max(block.start, start - 80) : start]}"))

    def _context(self, start: int, end: int) -> Context:
        block, text = self.outline.block_at(start), self.outline.text
        before = text[max(start - _CONTEXT_LENGTH, min(block.start, start)) : start]
        after = text[end : end + _CONTEXT_LENGTH]
        is_emphasised = (start, end) in self._emphasised
        return Context(before, text[start:end], after, is_emphasised, start, self._neighbours)

    @cached_property
    def _neighbours(self) -> Neighbours:
        terms, text = self.matcher.terms, self.outline.text
        starts = {
            start
            for key, start, end in self.occurrences
            if key in terms
            and (text[start].isupper() or text[start:end] in terms[key].products[0].name)
            and not text[end : end + 1].islower()
        }
        return Neighbours(self.outline, starts)

    @cached_property
    def _used_otherwise(self) -> set[str]:
        """The brands that the answer also uses for a company, a platform or another product."""
        terms, starts = self.matcher.terms, Counter(start for _, start, _ in self.occurrences)
        alone = (
            (key, self._context(start, end))
            for key, start, end in self.occurrences
            if starts[start] == 1 and key in terms and terms[key].kind == "brand"
        )
        return {
            key
            for key, context in alone
            if context.next[:1].isupper() or context.previous in _LEADS_TO_A_PLATFORM
        }

    @cached_property
    def _spelled(self) -> set[str]:
        return {key for key, _, _ in self.occurrences}

    @cached_property
    def _emphasised(self) -> set[tuple[int, int]]:
        return {(e.start, e.end) for e in self.outline.visible.elements if e.name in _EMPHASIS}

    @cached_property
    def _not_phrases(self) -> dict[int, list[tuple[int, int, set[str]]]]:
        """For each character, the roster's `not` phrases that cover it: (start, end, slugs)."""
        phrases = defaultdict(list)
        for key, start, end in self.occurrences:
            slugs = self.matcher.not_phrases.get(key)
            if slugs and "inside" not in boundaries(self.text, start, end):
                for at in range(start, end):
                    phrases[at].append((start, end, slugs))
        return phrases
