"""Tell whether an everyday word, such as Close or Monday, is being used as a product's name."""

import re
from dataclasses import dataclass
from functools import lru_cache

from scorer.mentions.neighbours import Neighbours
from scorer.mentions.word_boundaries import unspaced_script
from scorer.text.language import CALENDAR, english_words, is_everyday, split_words


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_JOINERS = _words("and of the for by a")
_PRONOUNS = _words("nothing something anything everything one this that it you all none here there")
_FUNCTION_WORDS = _words("""
    a an the your my our their its his her this that these those more less all any every each some
    no to of in on at by from with without into out up down off over about as than it them you and
    or for is are be not how what why when where which while if else""")
_VERBS = _words("""
    is isn was wasn has hasn had does doesn did can cannot could will won would should may might
    must also still now just often usually generally currently recently really only already
    adds aims allows appears beats boasts brings builds came charges combines comes continues costs
    delivers does earns edges emphasizes enables excels feels fits focuses gets gives goes handles
    helps holds includes integrates keeps lacks launched lets looks made makes manages needs offered
    offers pairs performs provides ranks released remains requires runs scales scores seems sells
    shines ships sits specializes specialises stands starts stays suits supports takes targets tends
    tops tracks uses wins works""")

_SENTENCE_START = re.compile(r"(?:^|[\n\t\r.!?:;|•·→—–]|\s-|\xa0)[^\w,/&+(]*(?:\d{1,2}\)\W*)?$")
_A_LABEL = re.compile(r"[:→—–|?][ \xa0\r]*$")
_TO_LAST_LETTER = re.compile(r".*[^\W\d]", re.DOTALL)
_PREVIOUS_BACKWARDS = re.compile(r"\n?[ \xa0\r\"“'‘]+([^\W\d_]+)")
_HYPHENATED = re.compile(r"\w-$")
_CLAUSE_END = re.compile(r"[\n\t\r.:!?(—–]")
_LETTERS = re.compile(r"[^\W\d_]+")
_NEXT = re.compile(r"[ \xa0\r]+(\w+)")
_STANDS_ALONE = re.compile(r"[ \xa0]*(?:$|[\n\t:(®™|→—–\[$]|-\s)|\r[A-Z\W]")
_NEXT_IN_SERIES = re.compile(r"\s*(?:[/+&,]|,?\s(?:and|or|vs\.?|versus|over|[Ww]ith|by)\s)\s*(\w+)")
_LAST_IN_SERIES = re.compile(r"\b(\w++)\s*(?:[/+&,]|,?\s(?:and|or|vs\.?|versus|over)\s)\s*$")
_LIST_OF_WORDS = re.compile(r"(?:(?:^|[:,] )[A-Z][a-z]+){2}(?:, |,? and |,? or )$")
_TITLE_OPENERS = _words("""
    try use choose pick get buy consider avoid skip recommend unlike like both either neither
    with for if while but and or in on the a an add why whereas although though however new""")
_LEAD_OF_A_QUALITY = re.compile(
    r"\b(?:pros?|cons?|why|tag|features?|materials?|(?:step|stage|phase|week|day) \w+)\W*:\W*$"
    r"|→ \w+ → $",
    re.IGNORECASE,
)
_IS_AN_ASIDE = re.compile(r", \w+ [a-z]+(?<! and)(?<! or)\b")
_MODEL_NUMBER = re.compile(
    r"(?: [A-Z][\w-]*){0,2} \(?(?!20\d\d|\d+\(k)(?:[A-Za-z]*\d|Pro\b|Plus\b|CRM\b|AI\b|The )"
)
_AFTER_CAPITALS = re.compile(r"(?: [A-Z][\w-]*){1,4} (\w+)")
_SOME_VERB = re.compile(
    r" [a-z]+[^\Wsu]s (?:an?|the|your?|its|every|each) "
    r"|, (?:for example|for instance|however|though|meanwhile|by contrast|on the other hand), \w+s "
)
_POSSESSIVE = re.compile(r"['’]s\b")
_QUALIFIED = re.compile(r" (?:for|if|when|plus|because|at \W?\d|leads (?:the|in|on|for|with))\b")
_A_BUTTON = re.compile(r"\b(?:click|press|tap|hit)(?:s|ing)?(?: on)?\W+$", re.IGNORECASE)
_A_DATE = re.compile(
    r"\b(?:on|by|every|each|next|last|this|until|since|in|before|cyber|an?)\s$", re.I
)
_TIME_OF_DAY = re.compile(
    r"\W{1,3}(?:\d|(?:morning|afternoon|evening|night|(?:to |through )?\w+day)s?\b)"
    r"|[^.\n]{0,30} days? \b"
)
_ENDS_A_PLACE_NAME = re.compile(r" (?:County|City|Street|Avenue|Road|Valley|Beach|Island)\b")
_A_PLACE = re.compile(
    r" (?:the\b|U\.?S\.?A?\b|UK|EU|America|Europe|China|Italy|France|Germany|Japan|Britain)", re.I
)


@dataclass(slots=True)
class Context:
    """The words that matched a name, with the text on each side of them."""

    before: str
    words: str
    after: str
    emphasised: bool
    """Whether the words are the whole of a bold or italic span, a link or a heading."""
    start: int
    neighbours: Neighbours

    @property
    def is_in_a_series_of_products(self) -> bool:
        following = _NEXT_IN_SERIES.match(self.after)
        if following and self.neighbours.is_product(
            self.start + len(self.words) + following.start(1)
        ):
            return True
        before = self.before[-40:]
        last = _LAST_IN_SERIES.search(before)
        return bool(last and self.neighbours.is_product(self.start - len(before) + last.start(1)))

    @property
    def starts_sentence(self) -> bool:
        """Whether the words start a sentence, line or cell, where any word would have a capital."""
        letters = _TO_LAST_LETTER.match(self.before)  # no letter may be in the match
        opening = _SENTENCE_START.search(self.before, letters.end() if letters else 0)
        return bool(opening) and self.before[-4:].lower() != "vs. "

    @property
    def previous(self) -> str:
        return found[1][::-1] if (found := _PREVIOUS_BACKWARDS.match(self.before[:-31:-1])) else ""

    @property
    def next(self) -> str:
        return found[1] if (found := _NEXT.match(self.after)) else ""

    @property
    def stands_alone(self) -> bool:
        return bool(_STANDS_ALONE.match(self.after))

    @property
    def is_subject(self) -> bool:
        has_verb = self.next in _VERBS or bool(_SOME_VERB.match(self.after))
        return has_verb and self.words.lower() not in _PRONOUNS

    @property
    def reads_as_a_command(self) -> bool:
        """Such as "Close more deals" or "Nothing beats it"."""
        if self.words.lower() in _PRONOUNS and self.next.islower():
            return True
        return self.next in _FUNCTION_WORDS - {"for", "if", "when", "with", "at", "and", "or"}

    @property
    def could_be_a_name(self) -> bool:
        """A weaker test, for an unresolved word that the answer uses as a name elsewhere."""
        takes_an_object = self.next.islower() and self.next not in _FUNCTION_WORDS
        is_verb = _is_verb(self.words) and (takes_an_object or self.previous.lower() == "to")
        is_adjective = re.match("-[a-z]", self.after) or _LEAD_OF_A_QUALITY.search(
            self.before[-20:]
        )
        return not (is_verb or is_adjective or self.reads_as_a_command)

    @property
    def continues_as_prose(self) -> bool:
        """Such as "Zolto project management", where the roster has Zolto Project."""
        first, _, last = self.words.rpartition(" ")
        ends_in_a_word = first[:1].isupper() and last.islower() and is_everyday(last)
        return ends_in_a_word and self.next.islower() and self.next not in _FUNCTION_WORDS | _VERBS


def everyday_rule(context: Context, name: str) -> str:
    """The rule that decides an everyday word or phrase. `name` is the roster's spelling."""
    words = context.words
    if not _has_capitals(words, name):
        return _rule_for_lower_case(context) if words == name else "everyday_word"
    if "-" in words and "-" not in name:
        return "maybe_a_word"  # a hyphen makes an adjective: "High-Level Design"
    if _is_idiom(context):
        return "everyday_word"
    if _HYPHENATED.search(context.before[-3:]) and not context.before.lower().endswith("non-"):
        return "longer_name"
    if words == name and words.isupper():
        return "capitalised"
    if unspaced_script(context.before[-1:]) or unspaced_script(context.after[:1]):
        return "capitalised"
    if context.starts_sentence or words.isupper():
        return _rule_at_sentence_start(context)
    if _has_other_capitals(context) and not _is_phrase_of_its_own(context):
        return "set_apart" if context.is_in_a_series_of_products else "maybe_a_word"
    return "capitalised"


def _rule_for_lower_case(context: Context) -> str:
    """The rule for a name that the roster itself writes with no capital."""
    if context.starts_sentence and (context.stands_alone or context.emphasised):
        return "set_apart"
    if context.is_subject and re.search(r"(?:^|[\n\t]|[.!?] )$", context.before):
        return "subject"
    follows_a_name = re.search(r"[a-z,] [A-Z]\w+(?:,|,? and|,? or) $", context.before)
    return "set_apart" if follows_a_name and context.after[:1] in ",." else "everyday_word"


def _rule_at_sentence_start(context: Context) -> str:
    after = context.after
    is_pronoun = context.words.lower() in _PRONOUNS
    if context.is_in_a_series_of_products and not (is_pronoun or _IS_AN_ASIDE.match(after)):
        return "set_apart"
    if context.is_subject or (not is_pronoun and _POSSESSIVE.match(after)):
        return "subject"
    if not is_pronoun and _QUALIFIED.match(after) and not context.reads_as_a_command:
        return "subject"
    if _is_phrase_of_its_own(context):
        return "capitalised"
    if not is_pronoun and _is_a_value(context):
        return "set_apart"
    if not context.before and after.strip() == "." and not is_pronoun:
        return "set_apart"  # an answer of one word
    is_bold = context.emphasised and not is_pronoun and not context.reads_as_a_command
    if is_bold or context.stands_alone:
        return (
            "set_apart" if context.neighbours.is_among_products(context.start) else "maybe_a_word"
        )
    if _is_model(context) and (
        _has_model_number(after) or context.neighbours.is_among_products(context.start)
    ):
        return "with_model"
    has_verb = context.next.endswith("s") and _is_verb(context.next[:-1]) and not is_pronoun
    if (
        has_verb
        and context.next.islower()
        and not context.before
        and context.neighbours.is_among_products(context.start, or_alone=False)
    ):
        return "subject"
    return "maybe_a_word"


def _is_phrase_of_its_own(context: Context) -> bool:
    """Two everyday words are seldom capitalised together by chance, except in a title."""
    capitals = sum(word[0].isupper() for word in split_words(context.words))
    return capitals > 1 and (
        not context.next.istitle() or split_words(context.words.lower())[-1] not in _FUNCTION_WORDS
    )


def _has_model_number(after: str) -> bool:
    """Or a model's name that is the subject of a sentence: "Ring Stick Up Cam is cheap"."""
    verb = _AFTER_CAPITALS.match(after)
    return bool(_MODEL_NUMBER.match(after) or (verb and verb[1] in _VERBS))


def _is_a_value(context: Context) -> bool:
    """Whether the words complete a label: "Most stylish: Away." or "On a Mac: Zed with AI"."""
    before, after = context.before[-20:], context.after
    if not _A_LABEL.search(before) or _LEAD_OF_A_QUALITY.search(before):
        return False
    if context.stands_alone or context.emphasised or after.startswith((".", ";")):
        return True
    if after.startswith(","):
        return bool(
            re.match(
                r", (?:[A-Z]|\w+ly \w+|which|because|since|as|with|for|if|then|an?|the|its)\b",
                after,
            )
        )
    return context.next in ("as", "with") and not _is_verb(context.words)


def _is_verb(word: str) -> bool:
    word = re.sub("ise$", "ize", word.lower()) if len(word) > 7 else word.lower()  # American list
    return not english_words().isdisjoint(
        [f"{word}ing", f"{word[:-1]}ing" * word.endswith("e"), f"{word}{word[-1]}ing"]
    )


def _is_model(context: Context) -> bool:
    word, after = context.next, context.after
    if word == "The":  # a title would leave it in lower case
        return bool(re.match(r"\sThe [A-Z]", after))
    if word[:1].isdecimal():
        counted = re.match(r"\s\d+(?:%|x? (?:more|\w+s)\b)", after)
        return not counted or counted[0].split()[-1] in _VERBS
    lower = word.lower()
    is_grammar = lower in _FUNCTION_WORDS or lower in _VERBS
    is_grammar |= lower.endswith("ing") and _is_verb(context.words)
    return not word.islower() and bool(word) and not (is_grammar and is_everyday(lower))


@lru_cache(maxsize=1 << 12)
def _has_capitals(words: str, name: str) -> bool:
    may_be_lower_case = _JOINERS | (set() if name.islower() else {*split_words(name)[1:]})
    first, *rest = re.split(r"\s+", words)
    return not first.islower() and all(not w.islower() or w in may_be_lower_case for w in rest)


def _is_idiom(context: Context) -> bool:
    words = context.words.lower()
    if words in CALENDAR and (_A_DATE.search(context.before) or _TIME_OF_DAY.match(context.after)):
        return True
    if _ENDS_A_PLACE_NAME.match(context.after):
        return True
    if words.endswith((" in", "-in")) and _A_PLACE.match(context.after):
        return True
    return bool(_A_BUTTON.search(context.before[-20:]))


def _has_other_capitals(context: Context) -> bool:
    """Whether the everyday words beside it have capitals too, as in a title or a list of modes."""
    if _LIST_OF_WORDS.search(context.before[-40:]):
        return True
    before = _LETTERS.findall(_CLAUSE_END.split(context.before)[-1])
    if before and before[-1].istitle() and is_everyday(before[-1]):
        if not context.previous:  # a comma or an ampersand is between them
            return (
                all(word[0].isupper() for word in before)
                and before[-1].lower() not in _TITLE_OPENERS
            )
        is_opener = before[-1].lower() in _TITLE_OPENERS and len(before) == 1
        return not (is_opener or _has_model_number(context.after))
    # In "How to Close More Deals", only the short words are in lower case.
    words = before + _LETTERS.findall(_CLAUSE_END.split(context.after, 1)[0])
    is_title = _FUNCTION_WORDS.issuperset(word for word in words if word.islower())
    follows_a_name = before and not is_everyday(before[-1])
    is_heading = is_title and sum(word.istitle() and is_everyday(word) for word in words) > 1
    return (
        is_heading
        and not follows_a_name
        and context.next not in ("", "and", "or")
        and is_everyday(context.next)
    )
