"""What the drafter is told. Whatever came from a page or an answer is fenced."""

from collections.abc import Iterator

from auditor.fixes.answers import CLAIMS_SHOWN, concerns_in
from auditor.fixes.outreach import PITCH
from auditor.record import Audit, Brand, Fix
from collector.forms import fenced

MOST_EVIDENCE = 12
LONGEST_EVIDENCE = 600

INSTRUCTIONS = (
    "You draft text that a company will check and then publish or send. Use only facts in the "
    "quoted material: invent no price, figure, feature, customer or quotation. Where a fact is "
    "missing, write around it, and leave no blank or bracket to fill in. Promise no change in "
    "rankings or in what assistants say. Write plain text of at most 300 words, in the language "
    "of the company's home page."
)

_ABOUT = (
    "about text",
    "Write two short paragraphs that say what the company is, whom it serves and where its site "
    "is. The first sentence must stand alone, with the name and the category.",
)
_TASKS = {
    PITCH: (
        "pitch",
        "Write a short note that asks whoever keeps the cited page to consider the company. Say "
        "that it comes from the company, and what this page's readers would gain. Suit it to "
        "the kind of page, and speak ill of no rival.",
    ),
    "fix-coverage": (
        "page outline",
        "Outline one page that answers the quoted questions: a title, then for each question a "
        "heading in its words and a line on what to say beneath it.",
    ),
    "fix-counter": (
        "comparison page",
        "Outline a fair comparison with the rivals whose pages are cited. Name the points to "
        "compare, and state nothing about a rival that the material does not show.",
    ),
    "fix-claims": (
        "statement of facts",
        "Write what the company can document on each quoted claim. Call a claim wrong only if "
        "its review is contradicted, and out of date only if it is stale. Accept one that is "
        "confirmed. Neither deny nor accept any other.",
    ),
    "fix-entity": _ABOUT,
    "fix-namesake": _ABOUT,
    "fix-schema": (
        "questions and answers",
        "Write up to five questions that a buyer would ask, each with a brief answer.",
    ),
    "fix-freshness": (
        "update checklist",
        "For each dated page, list the statements to check and offer a title with no year.",
    ),
}


def brief(audit: Audit, brand: Brand, fix: Fix) -> str:
    kind, task = _TASKS[PITCH if fix.id.startswith(PITCH) else fix.id]
    evidence = list(_evidence(audit, fix))[:MOST_EVIDENCE]
    return "\n\n".join(
        [
            f"Write: {kind}",
            task,
            fenced("COMPANY", _company(audit, brand)),
            fenced("FINDING", f"{fix.title}\n{fix.reason}"),
            fenced("EVIDENCE", "\n".join(line[:LONGEST_EVIDENCE] for line in evidence)),
        ]
    )


def second_brief(first: str, too_like: str) -> str:
    return (
        f"{first}\n\nYour draft was too like this note to another site. Write a new one around "
        f"what is particular to this page, and share no sentence with it.\n\n"
        f"{fenced('OTHER NOTE', too_like)}"
    )


def _company(audit: Audit, brand: Brand) -> str:
    facts = {
        "Name": brand.name,
        "Site": brand.site,
        "Category": brand.category,
        "Buyer": brand.buyer,
        "Products": "; ".join(brand.products),
        "Strengths": "; ".join(brand.strengths),
        "Problems it solves": "; ".join(brand.problems),
        "Home page": audit.crawl.pages[0].text if audit.crawl.pages else "",
    }
    return "\n".join(f"{label}: {fact[:LONGEST_EVIDENCE]}" for label, fact in facts.items() if fact)


def _evidence(audit: Audit, fix: Fix) -> Iterator[str]:
    """The most telling first, as only the first few are sent."""
    if fix.family == "claims":
        for concern in concerns_in(audit)[:CLAIMS_SHOWN]:
            yield f"Claim (review: {concern.status}): {concern.text}"
        return
    for cited in audit.cited:
        if cited.id in fix.evidence:
            yield f"Cited page ({cited.kind}): {cited.url} | {cited.title} | {cited.excerpt}"
    for page in audit.crawl.pages:
        if page.id in fix.evidence:
            yield f"Own page: {page.url} | {page.title} | {page.text}"
    draws = [draw for draw in audit.draws if draw.id in fix.evidence]
    if fix.family == "entity":
        yield from (f"Answer about a namesake: {draw.text}" for draw in draws)
    questions = {question.id: question.text for question in audit.questions}
    for id in dict.fromkeys([*fix.evidence, *(draw.question for draw in draws)]):
        if id in questions:
            yield f"Question: {questions[id]}"
