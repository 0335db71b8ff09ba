"""Sentences that cite an authority, as in "studies show", without linking to it."""

import re
from bisect import bisect_right
from operator import attrgetter

from ahocorasick_rs import BytesAhoCorasick

from scorer.text.blocks import Outline
from scorer.text.sentences import quote, sentence_around, skip

_AUTHORITY = re.compile(
    r"""\b(?:reviewers|reviews|experts|testers|analysts|researchers|critics|research|stud(?:y|ies)
      |surveys?|benchmarks|tests|testing|reports?|sources)[ ](?:\w+ly[ ]|have[ ]|has[ ]|often[ ])?$
    """,
    re.VERBOSE | re.IGNORECASE,
)
_REPORTING = re.compile(
    r"""(?:shows?|showed|shown|found|finds?|says?|said|suggests?|agree|recommend|reports?|notes?
      |rates?|ranks?|praise|indicates?)\b""",
    re.VERBOSE,
)
_CREDIT = re.compile(
    r"""according\s to\s (?!(?:your|my|our|their|its|how|what|the\s(?:size|number|type)|budget|size
        |needs?|price)\b)
      | (?:reported|tested|rated|ranked|recommended|reviewed|noted)\s by\s (?!you|me\b|\w+\s?:
        |price|budget|use\b|category)
      | based\s on\s (?:expert|independent|lab)\b""",
    re.VERBOSE,
)
# How _CREDIT and _REPORTING can begin. Finding these is far quicker than searching with them.
_STEMS = """according based tested reviewed show found find say said suggest agree recommend report
    note rate rank praise indicate"""
_CUES = BytesAhoCorasick(_STEMS.encode().split())
_REFERENCE = re.compile(r"\[\^?\d{1,3}(?:[,–-] ?\d{1,3})*\]|\[\^\w+\]|https?://|www\.|【|[¹²³⁴-⁹]")
_TRAILING_GAP = re.compile(r"[ \r(]*")


def unlinked_attributions(outline: Outline) -> list[str]:
    visible, lowered = outline.visible, outline.lowered
    text = visible.text
    cues = [
        at
        for _, at, _ in _CUES.find_matches_as_indexes(lowered.encode(), overlapping=True)
        if _CREDIT.match(lowered, at)
        or (_REPORTING.match(lowered, at) and _AUTHORITY.search(lowered, max(0, at - 30), at))
    ]
    links = [link for link in visible.elements if link.url] if cues else []
    sentences = []
    end = 0
    for cue in sorted(cues):
        if cue < end:
            continue
        start, end = sentence_around(text, cue, cue + 1)
        # Assistants often put the source just after the full stop.
        after_gap = skip(_TRAILING_GAP, text, end)
        first = bisect_right(links, start, key=attrgetter("end"))
        linked = first < len(links) and links[first].start <= after_gap
        if not (linked or _REFERENCE.search(text, start, end) or _REFERENCE.match(text, after_gap)):
            sentences.append(quote(text[start:end]))
    return sentences
