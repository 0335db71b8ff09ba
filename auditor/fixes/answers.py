"""Fixes for what the answers say of the brand: worrying or wrong claims, and namesakes."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from auditor.fixes.findings import voted
from auditor.record import Audit, Brand, Fix
from collector.judge.verdicts import ClaimStatus
from publisher.site.filters import counted

CLAIMS_SHOWN = 5
WIDE_AGREEMENT = 3
WIDE_AGREEMENT_BONUS = 0.5

_WRONG: tuple[ClaimStatus, ...] = ("contradicted", "stale")
_RESPONSES: dict[ClaimStatus, str] = {
    "not reviewed": "Find out whether it is true before you reply to it.",
    "confirmed": "Do not dispute it. Mend it, or say whom the product suits despite it.",
    "contradicted": "Publish the correct fact with its source.",
    "stale": "Publish what has changed, and when.",
    "unsupported": "Publish what you can document on the point.",
    "unresolved": "Settle the facts before you reply to it.",
}


@dataclass
class Concern:
    """One claim, with every voted answer that makes it."""

    text: str
    status: ClaimStatus
    engines: set[str] = field(default_factory=set)
    draws: list[str] = field(default_factory=list)


def concerns_in(audit: Audit) -> list[Concern]:
    """Risks, and any claim that a review found wrong. The one that most engines make is first."""
    found: dict[str, Concern] = {}
    for draw, verdict in voted(audit):
        if verdict.entity_confusion:
            continue  # its claims are about someone else
        for claim in {claim.id: claim for claim in verdict.claims}.values():
            status = audit.claim_reviews.get(claim.id, "not reviewed")
            if claim.kind == "risk" or status in _WRONG:
                concern = found.setdefault(claim.id, Concern(claim.text, status))
                concern.engines.add(draw.engine)
                concern.draws.append(draw.id)
    return sorted(found.values(), key=lambda c: (-len(c.engines), -len(c.draws), c.text))


def claim_fixes(audit: Audit, brand: Brand, weight: float) -> Iterator[Fix]:
    if not (concerns := concerns_in(audit)):
        return
    lead, agreeing = concerns[0], len(concerns[0].engines)
    answering = len({vote.engine for vote in audit.votes})
    reason = f"“{lead.text}” ({lead.status}) is said in {counted(len(lead.draws), 'voted answer')}"
    reason += f", by {agreeing} of {answering} engines." if agreeing > 1 else "."
    if others := len(concerns) - 1:
        reason += f" The answers raise {counted(others, 'other concern')}."
    yield Fix(
        id="fix-claims",
        family="claims",
        weight=weight + (WIDE_AGREEMENT_BONUS if agreeing >= WIDE_AGREEMENT else 0),
        title=f"Address the concerns that answers raise about {brand.name}",
        reason=reason,
        steps=[
            *(f"“{c.text}” ({c.status}). {_RESPONSES[c.status]}" for c in concerns[:CLAIMS_SHOWN]),
            "Keep the facts on one dated page, and link to it from the pages they concern.",
        ],
        evidence=list(dict.fromkeys(draw for concern in concerns for draw in concern.draws)),
    )


def namesake_fixes(audit: Audit, brand: Brand, weight: float) -> Iterator[Fix]:
    answers = voted(audit)
    if confused := [draw.id for draw, verdict in answers if verdict.entity_confusion]:
        yield Fix(
            id="fix-namesake",
            family="entity",
            weight=weight,
            title=f"Set {brand.name} apart from its namesake",
            reason=f"The judge read {len(confused)} of {counted(len(answers), 'answer')} as "
            f"being about something else called {brand.name}.",
            steps=[
                "Read those answers to learn which namesake they mean.",
                f"Write the category ({brand.category}) beside the name in titles and profiles.",
                "Publish an about page, and list your profiles as sameAs in Organization data.",
            ],
            evidence=confused,
        )
