"""Visible text that is not the assistant's own: addresses, sources and page controls."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

from scorer.text.markdown import Element, Visible
from scorer.text.sentences import skip

LONGEST_ADDRESS = 2000
SHORTEST_ANSWER = 5
LONGEST_FOOTER = 3000
"""A page's notice this close to the end is followed only by more of the page, such as sources."""

_ADDRESS = re.compile(
    r"(?:https?://|www\.|(?<![\w.-])(?:[a-z0-9-]+\.)+[a-z]{2,}(?=/))[!#-'*-;=?-Z\\^-~]+"
    r"|(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.-]+|@[a-z0-9-]+/[\w-]+",
    re.ASCII,
)
_HOST = re.compile(r"(?:[a-z0-9-]+\.)+[a-z]{2,}")
_SPACES = " \n\r\t"
_REST_OF_WORD = re.compile(r"\S*")

SOURCES_TITLE = re.compile(
    r"""(?:(?:key|main|top|cited|selected|my|\d+)[ ])?
    (?:sources?|references?|citations?|further[ ]reading|(?:learn|read)[ ]more|related[ ]links
      |works[ ]cited|quellen?|fuentes|fontes|fonti|bronnen|источники|出典|参考|来源|출처)
    (?:[ ](?:and|&)[ ][\w ]{1,20}|[ ](?:used|consulted|cited))? [ ]? (?:[:：]|$)""",
    re.VERBOSE | re.IGNORECASE,
)
_CREDIT = re.compile(
    r"""[(\[S] (?: (?<!S) (?: \d{1,3}\] | (?:[Ss]ources?:|[Vv]ia[ ]) [^()\[\]\n]{1,200} [)\]] )
    | (?<=[.!?][ ]S) ources?: [^\n\r]{1,300} | (?<=\[) \^\w{1,20}\]: [^\n\r]* )""",
    re.VERBOSE,
)
# A scraped chip has a site's name and how many more sources there are: "Quorva +2".
_CHIP_COUNT = re.compile(r"\+\d{1,2}(?=[ \xa0]*(?:$|[\n\r\t]|[A-Z][a-z]|\.(?!\d)))")
_CHIP = re.compile(r"(?:^|(?<=[.!?\n\r\t]))[ \xa0]*(?:[\w&'’-]++(?:\.[a-z]++)*[ \xa0\r\n]?){1,4}\Z")
_ENDS_A_SENTENCE = re.compile(r"(?<!\d)[.!?]\Z")
_TITLE_SIGN = re.compile(
    r"""[ ][|–—·-][ ](?![$£€\d]) | \? | \b(?:vs|versus|reviews?|reviewed|alternatives|comparison
    |compared|guide|tested|20\d\d(?!\)))\b
    | ^(?:the[ ])?(?:\d+[ ])?(?:best|top|why|how|what|is)[ ]""",
    re.VERBOSE | re.IGNORECASE,
)
_NOTICE = re.compile(
    r"""(?:AI[ ]responses|ChatGPT|Gemini|Claude|Copilot|Grok|AI)(?:[ ]is[ ]AI[ ]and)?
      [ ](?:can|may)[ ](?:include|make|contain|display)[ ](?:mistakes|inaccura)
    | (?:Your[ ]feedback[ ]helps|Google[ ]may[ ]use[ ]account|Generative[ ]AI[ ]is[ ]experimental
      |AI-generated[ ]content[ ]may|Copilot[ ]uses[ ]AI|Was[ ]this[ ](?:\w+[ ])?helpful\?
      |Is[ ]this[ ]conversation[ ]helpful|Share[ ]more[ ]feedback|Report[ ]a[ ]problem
      |We[ ]use[ ]cookies|\d{1,2}[ ]sites(?=[A-Z])|\b\w+[ ]can[ ]make[ ]mistakes\.[ ]Check)""",
    re.VERBOSE,
)
_NOTICE_CUES = AhoCorasick(
    [
        *("mistakes", "naccura", "feedback helps", "more feedback", "use account", "experimental"),
        *("helpful?", "conversation helpful", "Report a", "AI-gen", "uses AI", "use cookies"),
        " sites",
    ]
)
"""Each notice has one of these, which are far quicker to find."""
_BUTTON = r"""(?:Close|Copy|Share|Export|Rewrite|Retry|Regenerate|Edit|Like|Dislike|Save|Feedback
    |Sources|Related|Dismiss|Cancel|Submit|Continue|Next|Back|More|Menu|Search|Listen|Read[ ]aloud
    |Show[ ](?:more|all|less)|Learn[ ]more|(?:Good|Bad)[ ]response|New[ ]chat|Sign[ ]in|Log[ ]in
    |Thumbs[ ](?:up|down)|Try[ ]again|Copy[ ]link|Thank[ ]you|Ask[ ](?:anything|a[ ]follow-up)
    |Edit[ ]in[ ]a[ ]page|Export[ ]to[ ]\w+
    |(?:Message|Ask|Reply[ ]to)[ ](?:ChatGPT|Copilot|Gemini|Claude))"""
_HEADER = re.compile(
    rf"""(?:ChatGPT|Copilot|Gemini|Claude|Grok)[ ]said:?(?=[\n\r])
    | Skip[ ]to[ ](?:main[ ])?content (?:\r[^\r\n]{{1,20}}(?=[\r\n]))*
    | AI[ ](?:Overview|Mode) (?:\s+{_BUTTON}(?=[\r\n]))*""",
    re.VERBOSE,
)
_BUTTONS = re.compile(rf"{_BUTTON}(?:[\s|·•]*{_BUTTON})+\s*\Z", re.VERBOSE)


class ForeignSpan(NamedTuple):
    start: int
    end: int
    rule: str
    """The id of the rule that rejects a name in it."""


def foreign_spans(visible: Visible) -> Iterator[ForeignSpan]:
    """A list of sources is not found here, because only the answer's outline shows its end."""
    text = visible.text
    for span in (
        *_cited_links(visible),
        *_chips(text),
        *(m.span() for m in _CREDIT.finditer(text)),
    ):
        yield ForeignSpan(*span, "citation")
    for span in _interface_text(text):
        yield ForeignSpan(*span, "interface_text")


def in_address(text: str, start: int, end: int) -> bool:
    first, last = start, end
    if text[start - 1 : start] not in _SPACES:
        floor = max(start - LONGEST_ADDRESS, 0)
        first = max(floor, *[text.rfind(space, floor, start) + 1 for space in _SPACES])
    if text[end : end + 1] not in _SPACES:
        last = skip(_REST_OF_WORD, text, end, end + LONGEST_ADDRESS)
    words = text[first:last]
    if not ("/" in words or "@" in words or "www." in words):
        return False
    return any(
        found.start() < end and start < found.end() and not _is_slash_list(found[0])
        for found in _ADDRESS.finditer(text, first, last)
    )


def _is_slash_list(address: str) -> bool:
    """Whether it is a list of names that only looks like an address, such as brix.io/Quorva."""
    return bool(re.fullmatch(r"[a-z0-9-]+\.[a-z]+(/[A-Z]\w+)+[.,;:]?", address)) and not (
        address.startswith(("github.", "gitlab.", "twitter.", "x.", "youtube.", "facebook."))
    )


def _cited_links(visible: Visible) -> Iterator[tuple[int, int]]:
    """The links that name a source. A link that is an entry, or part of a sentence, does not."""
    text = visible.text
    groups: list[list[Element]] = []
    for link in [element for element in visible.elements if element.name == "Link"]:
        if not groups or text[groups[-1][-1].end : link.start].strip(" ,;"):
            groups.append([])
        groups[-1].append(link)
    for links in groups:
        start, end = links[0].start, links[-1].end
        before, after = text[max(start - 12, 0) : start], text[end : end + 3]
        opening, closing = before.rstrip(" "), after.lstrip(" ")
        if opening.endswith(("(", "[")) and closing.startswith((")", "]")):
            yield start - len(before) + len(opening) - 1, end + len(after) - len(closing) + 1
        elif _ENDS_A_SENTENCE.search(opening) and _is_trailing(text[start:end], closing):
            yield start, end
        else:
            yield from ((e.start, e.end) for e in links if _is_title(visible, e))


def _is_trailing(label: str, following: str) -> bool:
    """Whether a link that follows a full stop has no sentence of its own."""
    return following[:1] in ("", "\n", "\r", "\t") or (
        bool(_HOST.fullmatch(label)) and not following[:1].islower()
    )


def _is_title(visible: Visible, link: Element) -> bool:
    """Whether a link's label is a page's title. A product card has a name, and often a price."""
    text = visible.text
    label, before = text[link.start : link.end], text[max(link.start - 1, 0) : link.start]
    is_whole_line = before in "\n\r" and text[link.end : link.end + 1] in "\n\r"
    if link.start in visible.emphasised or not (is_whole_line or label[:1].isupper()):
        return False
    is_above_an_entry = is_whole_line and text[link.end : link.end + 1] == "\r"
    is_above_an_entry &= link.end + 1 in visible.emphasised and text[link.end + 1] not in "$£€"
    return is_above_an_entry or (label.count(" ") > 1 and bool(_TITLE_SIGN.search(label)))


def _chips(text: str) -> Iterator[tuple[int, int]]:
    for count in _CHIP_COUNT.finditer(text):
        if site := _CHIP.search(text, max(count.start() - 60, 0), count.start()):
            yield site.start(), count.end()


def _interface_text(text: str) -> Iterator[tuple[int, int]]:
    """A page's notices, and the buttons after an answer."""
    end = len(text)
    if header := _HEADER.match(text):
        yield header.span()
    for _, cue, _ in _NOTICE_CUES.find_matches_as_indexes(text):
        notice = _NOTICE.search(text, max(cue - 45, 0), cue + 45)
        if not notice or _is_advice(text, notice):
            continue
        if notice.start() >= max(len(text) - LONGEST_FOOTER, SHORTEST_ANSWER):
            end = notice.start()
            yield end, len(text)
            break
        yield notice.span()
    ends_a_sentence = text[max(end - 10, 0) : end].rstrip().endswith((".", "?", "!", ")"))
    if not ends_a_sentence and (buttons := _BUTTONS.search(text, max(end - 150, 0), end)):
        yield buttons.span()


def _is_advice(text: str, notice: re.Match[str]) -> bool:
    """Whether the words are inside a sentence, as in "Remember that Copilot can make mistakes"."""
    goes_on = text.startswith((",", '"', "”", " and ", " so "), notice.end())
    return goes_on or bool(
        re.fullmatch(r"[a-z,] ", text[max(notice.start() - 2, 0) : notice.start()])
    )
