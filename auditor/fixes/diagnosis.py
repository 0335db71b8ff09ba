"""From a stored audit to its ranked fixes, with no model, clock or network."""

from collections.abc import Mapping

from auditor.fixes.access import access_fixes
from auditor.fixes.answers import claim_fixes, namesake_fixes
from auditor.fixes.outreach import outreach_fixes
from auditor.fixes.pages import clarity_fixes, coverage_fixes, freshness_fixes, schema_fixes
from auditor.record import Audit, Fix
from evidence.settings import FixFamily

DEFAULT_WEIGHTS: dict[FixFamily, float] = {
    "access": 9.5,
    "coverage": 9.0,
    "outreach": 8.5,
    "claims": 7.0,
    "entity": 7.0,
    "schema": 5.5,
    "freshness": 4.0,
}
FEWEST_PAGES_FOR_A_MIX = 5


def diagnose(audit: Audit, weights: Mapping[FixFamily, float]) -> list[Fix]:
    """Heaviest first, and ties in the order below. `weights` holds only the pinned families."""
    if not (brand := audit.brand):
        return []
    weight = {**DEFAULT_WEIGHTS, **_by_citation_mix(audit, brand.name), **weights}
    fixes = [
        *access_fixes(audit, weight["access"]),
        *coverage_fixes(audit, weight["coverage"]),
        *outreach_fixes(audit, brand, weight["outreach"]),
        *claim_fixes(audit, brand, weight["claims"]),
        *namesake_fixes(audit, brand, weight["entity"]),
        *clarity_fixes(audit, brand, weight["entity"]),
        *schema_fixes(audit, brand, weight["schema"]),
        *freshness_fixes(audit, weight["freshness"]),
    ]
    return sorted(fixes, key=lambda fix: -fix.weight)


def _by_citation_mix(audit: Audit, brand: str) -> dict[FixFamily, float]:
    """The more that engines cite other people's pages, the less the brand's own can do."""
    if len(audit.cited) < FEWEST_PAGES_FOR_A_MIX:
        return {}
    own = sum(page.owner == brand or page.kind == "brand_owned" for page in audit.cited)
    third_party = 1 - own / len(audit.cited)
    return {
        "coverage": round(7 + 2 * (1 - third_party), 2),
        "outreach": round(7.5 + 1.5 * third_party, 2),
    }
