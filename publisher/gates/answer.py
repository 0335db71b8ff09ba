"""Which answers are labelled on the prompt pages, or left off them. They still count."""

import re
from collections.abc import Iterable

from scorer.citations import is_under, locate
from scorer.text.markdown import element_name, markdown_events

REASONS = {
    "not_direct": "it refuses, or does not answer the question.",
    "incomplete": "it clearly stops before its end.",
    "unresolved_marker": "it contains leftover citation code or an unfilled placeholder.",
    "not_cited": "it comes from a platform that searches the web, but cites no outside source.",
}
"""They are tested in this order. Each completes the sentence "An answer is labelled when"."""
LABELS = {
    "not_direct": "declines to answer",
    "incomplete": "cut off",
    "unresolved_marker": "has leftover code",
    "not_cited": "cites no source",
}

# Each pattern opens with a fixed character, which lets a search skip ahead to it.
_LEAKED_TOKENS = (
    *map(chr, range(0xE200, 0xE207)),
    r"【[\d:]+†",
    r"turn(?:(?<=citeturn)|(?<=\bturn))\d+(?:search|news|view|fetch|product|image|file)\d",
    r"oai_citation:(?<=\boai_citation:)",
    r"\[(?:oaicite\b|cite_start\]|(?<=\bentity\[)\")",
)
# These match less than the markers for the operator's own text, because real advice may say
# "search for [your city]" or "price TBD", and a link's label may begin with any word.
_PLACEHOLDERS = (
    r"\{\{\s*(?i:product|brand|entity|category|vendor)\w{0,20}\s*\}\}",
    *(
        rf"\{bracket}(?i:insert [^\]>}}\n]{{1,60}}|placeholder|(?:product|brand)[ _](?:name|\d))"
        r"[\]>}](?![(\[:])"
        for bracket in "[<{"
    ),
)
_MARKERS = [re.compile(pattern) for pattern in (*_LEAKED_TOKENS, *_PLACEHOLDERS)]
# Lists and headings often end without a full stop, so that alone proves nothing.
_UNFINISHED_ENDING = re.compile(
    r"[, ](?:(?<=\w,)|(?<=\w )(?:the|an|and|or|but|because|such as|including))\Z"
)
_LONGEST_ENDING = 20
"""Only this many characters are searched, so no ending above may be longer."""
_LINK_OPENING = re.compile(r"\]\(https?://")


def left_out(
    answer: str, *, refused: bool, search: bool, cited: Iterable[str], site_url: str
) -> str | None:
    """A key of REASONS, or None for an answer that has none of these faults."""
    if refused:
        return "not_direct"
    # Parsing is slow, so code is removed only if it might contain a marker or end the answer.
    text = answer.strip()
    may_have_fault = "`" in text.rpartition("\n")[2] or _fault_in(text)
    if may_have_fault and (fault := _fault_in(_without_code(answer))):
        return fault
    if search and not any(_is_external(url, site_url) for url in cited):
        return "not_cited"
    return None


def _fault_in(prose: str) -> str | None:
    if not prose or _UNFINISHED_ENDING.search(prose, len(prose) - _LONGEST_ENDING):
        return "incomplete"
    unclosed_ending = prose.rsplit(maxsplit=1)[-1].rpartition(")")[2]
    if _LINK_OPENING.search(unclosed_ending):
        return "incomplete"
    if any(marker.search(prose) for marker in _MARKERS):
        return "unresolved_marker"
    return None


def _without_code(answer: str) -> str:
    """Replace each piece of code with a neutral word, because code may contain anything."""
    source, kept, cursor = answer.encode(), [], 0
    for kind, detail, origin in markdown_events(answer):
        if kind == "Code" or (kind == "Start" and element_name(detail) == "CodeBlock"):
            kept += [source[cursor : origin["start"]], b"code"]
            cursor = origin["end"]
    return b"".join([*kept, source[cursor:]]).decode().strip()


def _is_external(url: str, site_url: str) -> bool:
    is_web = url.strip().lower().startswith(("http://", "https://"))
    return is_web and not is_under(locate(url), site_url)
