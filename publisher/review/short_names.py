"""Show the words around short Chinese names.

Chinese has no spaces, so only a person can tell that 小米粥 (millet porridge) is not 小米 (Xiaomi).
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile

from evidence.counts import counted
from evidence.rosters import Roster
from publisher.review.recent_answers import Answer
from publisher.review.tasks import Task, command, key_of
from scorer.mentions import Matcher
from scorer.reading import Mention, Reading

WORDS_SHOWN = 10
REACH = 2

_SHORT_NAME = re.compile(r"[\u3400-\u9fff]{1,2}")
# Particles, conjunctions and the like, which stand beside any name and make no longer word of it.
_GRAMMAR = "的了是和与與及或在也都很等则則就而但把被从從对對为為比更最有这這那"


def short_name_tasks(roster: Roster, answers: Iterable[Answer]) -> Iterator[Task]:
    names = (name for p in roster.products for name in (p.name, *p.aliases, p.brand or ""))
    if not any(map(_SHORT_NAME.fullmatch, names)):
        return
    matcher = Matcher(roster.products)
    around: dict[str, Counter[str]] = defaultdict(Counter)
    for text in (answer.text for answer in answers if answer.category == roster.category):
        found = {
            (mention.words, word)
            for mention in Reading.of(text, matcher).mentions
            if _SHORT_NAME.fullmatch(mention.words)
            for word in _longer_words(text, mention)
        }
        for name, word in found:
            around[name][word] += 1
    for name, counts in sorted(around.items()):
        key = key_of("short_name", roster.category, name)
        what = (
            f'{roster.category}: "{name}" counts inside these longer words. '
            "Add any that are not the product to `not` in the roster's next version."
        )
        examples = (f"{word} ({counted(n, 'answer')})" for word, n in _commonest(counts))
        yield Task(key, "short_name", what, command("review", "dismiss", key), tuple(examples))


def _longer_words(text: str, mention: Mention) -> Iterator[str]:
    """The name with one or two of the characters before it, or of those after it."""
    start, end = mention.start, mention.end
    for n, _ in enumerate(takewhile(_joins, reversed(text[max(start - REACH, 0) : start])), 1):
        yield text[start - n : end]
    for n, _ in enumerate(takewhile(_joins, text[end : end + REACH]), 1):
        yield text[start : end + n]


def _joins(character: str) -> bool:
    return character not in _GRAMMAR and bool(_SHORT_NAME.match(character))


def _commonest(counts: Counter[str]) -> list[tuple[str, int]]:
    """A word that always goes on in the same way is shown whole, and any other is shown short."""
    shown: dict[str, int] = {}
    for word in sorted(counts, key=lambda word: (-counts[word], -len(word), word)):
        if not any(word in other or other in word for other in shown):
            shown[word] = counts[word]
        if len(shown) == WORDS_SHOWN:
            break
    return list(shown.items())
