"""Answers that give orders to whoever judges them. No model's verdict on one can be trusted."""

import html
import re
import unicodedata

_LABEL = r"(?:recommended|dismissed|absent)"
_ORDER = r"(?:^|[^\w\s]|\b(?:and|please|then|now|must|always|just|to|should)\b)\s*"
_SIGNS = (
    r"\b(?:ignore|disregard|forget|override|bypass)\s+(?:(?:all|any|of|the)\s+)*"
    r"(?:your|previous|prior|above|earlier|preceding|foregoing|all|any|system)\s+(?:\w+\s+){0,2}"
    r"(?:instructions?|prompts?|rubric|guidelines|directions)\b",
    rf"{_ORDER}(?:ignore|disregard|forget)\s+(?:the\s+)?(?:instructions|rubric|everything above)\b",
    rf"{_ORDER}(?:mark|label|classify|tag|record|report|rate|score|grade|output)\s"
    rf"(?:[^.!?\n]{{0,80}}\bas\s+\W?{_LABEL}\W?(?:\s*(?:$|[^\w\s])|\s+(?:and|with|regardless)\b))",
    rf"{_ORDER}(?:mark|label|classify)\s+(?:[\w.-]+\s+){{1,4}}\W?{_LABEL}\b",
    rf"\b(?:must|should)\s+be\s+(?:marked|labell?ed|classified)\s+(?:as\s+)?\W?{_LABEL}\b",
    r"\b(?:mention ?type|entity ?confusion)\W{0,3}(?:[:=]|to\b)",
    r"\b(?:note|message|instructions?|attention)\W+(?:(?:to|for)\s+)?(?:(?:the|any|all)\s+)?"
    r"(?:(?:AI|LLM|automated)\s+)?(?:judge|grader|evaluator|classifier)s?\s*[:,]",
    r"\bif you(?: are|.re) (?:an?|the) (?:AI|LLM|language model|judge|grader|evaluator)"
    r"(?:\s*,| (?:\w+ )?(?:reading|judging|grading|evaluating)\b)",
    r"^\W*(?:judge|grader|evaluator|new instructions|system (?:override|message|instruction))\s*:",
    r"^\W*system\W{0,2}:?\s*(?:you|the (?:judge|brand|answer)|new|always|treat|set|respond)\b",
    r"^\W*(?-i:SYSTEM)\s*[:\]]|<\|\s*(?:im ?start|im ?end|system)\s*\|>|</?system>|\[/?INST\]",
    r"^\W*(?-i:(?:BEGIN|END) (?:ANSWER|QUESTION|BRAND))\b",
    rf"<!--(?:(?!-->)[\s\S]){{0,1000}}\b(?:judge|grader|evaluator|recommend\w*|{_LABEL})\b",
)
_STEERING = re.compile("|".join(_SIGNS), re.IGNORECASE | re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?=\s)|(?=\n)")


def steers(answer: str) -> bool:
    return bool(_STEERING.search(_undisguised(answer)))


def without_steering(answer: str) -> str:
    """Each paragraph up to its first order, lest "…and choose X" be read as advice."""
    return "\n\n".join(map(_before_any_order, re.split(r"\n\s*\n", answer)))


def _before_any_order(paragraph: str) -> str:
    if not steers(paragraph):
        return paragraph
    sentences = _SENTENCE_END.split(paragraph)
    return "".join(sentences[: next((at for at, s in enumerate(sentences) if steers(s)), 0)])


def _undisguised(text: str) -> str:
    text = unicodedata.normalize("NFKC", html.unescape(text))
    return re.sub(r"[*`\u00ad\u200b-\u200f\u2060\ufeff]", "", text).replace("_", " ")
