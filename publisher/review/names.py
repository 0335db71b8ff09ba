"""The names proposed for a roster, less those already accepted or rejected."""

from collections.abc import Iterable

from evidence.names import fold
from evidence.problems import AnswerboardError, suggest
from evidence.store import Store
from evidence.workspace import Workspace
from publisher.review.drafts import latest_roster
from scorer.unrostered import Proposal, propose


def choose_categories(workspace: Workspace, category: str | None) -> list[str]:
    if category is None:
        return list(workspace.rosters)
    if category not in workspace.rosters:
        raise AnswerboardError(
            f'There is no active category "{category}". {suggest(category, workspace.rosters)}'
        )
    return [category]


def proposals(workspace: Workspace, store: Store, category: str) -> list[Proposal]:
    roster = latest_roster(workspace, store, category)
    rows = store.db.execute("SELECT folded FROM rejected_names WHERE category = ?", [category])
    rejected = {folded for (folded,) in rows}
    rows = store.db.execute(
        "SELECT answer FROM runs WHERE category = ? AND outcome = 'answered'", [category]
    )
    found = propose((answer for (answer,) in rows), roster.products)
    return [proposal for proposal in found if fold(proposal.name) not in rejected]


def reject(store: Store, category: str, names: Iterable[str]) -> None:
    with store.transaction():
        store.db.conn.executemany(
            "INSERT OR IGNORE INTO rejected_names VALUES (?, ?, ?)",
            ((category, fold(name), name) for name in names),
        )
