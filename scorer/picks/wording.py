"""The English words that advise and warn. The other files build their patterns from these."""

import re

from ahocorasick_rs import BytesAhoCorasick


def pattern(source: str) -> re.Pattern[str]:
    """Compile a pattern, ignoring its line breaks and indentation. Other spaces count."""
    return re.compile(re.sub(r"\n *", "", source), re.IGNORECASE)


START = r"(?:^\W*|[,;:—–→?(] ?| - |\b(?:but|so|then|otherwise|and|or) )"
PHRASE = r"[^,;:—→.\[]{3,120}"
ADVERBS = r"""(?:(?:\w+ly|still|just|now|often|also|by far|hands down|overall|today|instead|perhaps
    |therefore|both|all|another) ){0,3}"""
IS = rf"""(?:is|are|remains?|would be|will be|'s|(?:stands? out|comes out|emerges) as
    |(?:sounds|seems|looks) like) {ADVERBS}"""
CALLED = r"(?:(?:considered|regarded|cited|seen|praised|rated|recommended|recogni.ed) (?:as )?)?"
GET = r"""(?:pick|choose|get|buy|go with|go for|start with|opt for|stick with|default to|grab
    |reach for|lean towards?|lean|begin with|sign up for|apply for)"""
WOULD_NOT = r"""(?:do not|don't|never|not|can no longer|wouldn't|would not|shouldn't|should not
    |can't|cannot)"""
AVOID = r"(?:avoid|skip|pass on|(?:stay|steer|keep) (?:away from|clear of))"
CHOICE = r"(?:pick|choice|bet|option|recommendation|answer|fit|default|buy|starting point|match)s?"
BEST = rf"""(?:(?:(?:single|overall|clear|very|absolute|current) )?
    (?:best(?![- ](?:known|sell|way|avoided|funded|documented))|strongest|winner|go-tos?
    |top performer|(?:top|safest|default|right|obvious|clear|better|stronger|standout|ideal|natural
    |easiest|smartest|simplest|recommended|first|value|budget|safe|most [\w-]+)[ ]
    (?:[\w/-]+ ){{0,2}}{CHOICE}
    |one(?: to (?:get|buy|pick|choose|beat)| I(?:'d| would) (?:get|buy|pick|choose|recommend)|[.!])
    |way to go|pick|recommendation|favou?rite|answer|default)(?!\w))"""
GOOD = r"""(?:great|excellent|fantastic|safe|good|solid|strong|top|smart|ideal|perfect|better|best
    |suitable|well.suited|reliable|premium|winner|strongest|handy|useful)"""
IS_GOOD = rf"""(?:{IS}(?:(?:an? |the )?(?:\w+ )?{GOOD}\b|(?:hard|tough) to beat|worth|a no-brainer)
    |(?:excels?|stands? out|shines?|fits|makes (?:\w+ )*sense)\b)"""
IS_BAD = rf"""(?:(?:{IS}|[—–:(,-] ?)
    (?:(?:not|no longer) (?:recommended|worth|a good|a great|suitable|for you|the right)
    |don't bother
    |unsuitable|overkill|overpriced|best avoided|(?:the )?one to (?:avoid|skip)|the (?:worst|wrong)
    |(?:avoid|skip)\b(?! (?!it\b|this\b|if\b|unless\b)[a-z])|hard to (?:recommend|justify)
    |an? (?:bad|poor|terrible) (?:\w+ )?(?:{CHOICE}|value|tool|deal)|a (?:waste|mistake))
    |(?:isn't|aren't) (?:recommended|worth|a good|a great|the right)
    |should (?:be avoided|not be used))"""
IF_YOU_WANT = r"if you(?:'re| are)? (?:want|need|prefer|looking|value|prioriti[sz]e) "
FOR_NOBODY = r"for:? ?(?:\w+,? )?(?:no ?one|no-one|nobody|none|nothing|n/a)\b"
BUYERS = r"""(?:teams?|shops?|users?|buyers?|devs|developers|orgs?|beginners?|needs|students?
    |people|gamers|families|startups|enterprises?|travell?ers|businesses|owners)"""

DOUBT = pattern(
    r"""(?:\b(?:not|no(?!-brainer)|less|never|lacks?|might|could|may|hardly|cannot|unless|used to)
    |n't)\b[^,;:—]*$"""
)
"""A doubt or denial that still holds at the end of the words."""


class Cues:
    """Words that a pattern cannot match without. They are far quicker to find than it is."""

    def __init__(self, *listed: str) -> None:
        self._search = BytesAhoCorasick(re.sub(r"\n *", "", ",".join(listed)).encode().split(b","))

    def places(self, lowered: str) -> list[int]:
        return [at for _, at, _ in self._search.find_matches_as_indexes(lowered.encode())]


PRAISE_CUES = Cues(
    """best,top,pick,choice,choose,winner,ideal,recommend,strong,go-to,default,favo,one i,one to
    ,one.,one!,way to go,great,excel,fantastic,safe,good,solid,smart,perfect,better,suit,reliable
    ,premium,budget,value,handy,useful,option,get it,get this,buy it,buy this,go with,start ,if you
    ,to beat,worth,works well,designed for,former,latter,either"""
)
_NEGATED = "recommend suggest be bother use hire pick choose get buy go start opt stick worth suit"
WARNING_CUES = Cues(
    """avoid,skip,steer,away from,clear of,pass on,rule out,hold off,forget,elsewhere,hard pass
    ,neither,against,never,no longer,unsuitable,overkill,worst,wrong,hard to,a bad,poor,terrible
    ,waste,a mistake,overpriced,t a good,t a great,t trust,t for you,t the right""",
    *(f"{no} {verb}" for no in ("not", "n't", "n?t", "ly") for verb in _NEGATED.split()),
)
