"""Apply reviewers' decisions to a run's reading."""

from collections.abc import Collection

from evidence.casebook import Entry, Rulings
from evidence.runs import Run, public_id
from publisher.database import Record
from scorer.reading import Reading


def apply_rulings(
    run: Run, reading: Reading, rostered: Collection[str], rulings: Rulings
) -> tuple[Reading, list[Record]]:
    """With the rows of `overrides` that let anyone do the same."""
    run_id = public_id(run.id)
    rows = []
    for product, entry in rulings.overrides.get(run_id, {}).items():
        if entry.remedy and product in rostered:
            reading = reading.overridden(run.answer, product, entry.remedy.span)
            rows.append(_row(run_id, entry, entry.remedy.kind, product, entry.remedy.span))
    if excluding := rulings.exclusions.get(run_id):
        rows.append(_row(run_id, excluding, "exclusion", None, None))
    return reading, rows


def _row(
    run_id: str, entry: Entry, kind: str, product: str | None, span: tuple[int, int] | None
) -> Record:
    start, end = span or (None, None)
    return {
        "run_id": run_id,
        "kind": kind,
        "product_slug": product,
        "span_start": start,
        "span_end": end,
        "reference": entry.reference,
        "reason": entry.reason,
    }
