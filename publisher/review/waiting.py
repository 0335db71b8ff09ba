"""The tasks that wait for a decision. `status` reads these too, so nothing here scores."""

from evidence.casebook import Casebook
from evidence.store import Store
from publisher.promotion import Shelf
from publisher.review.tasks import Task, command

MESSAGE_WIDTH = 100


def held_candidate(shelf: Shelf) -> Task | None:
    if not (held := shelf.held()):
        return None
    what = f"Candidate {held.manifest.id} passed every gate, and is held for approval."
    return Task("held", "held", what, command("review", "approve"))


def open_corrections(store: Store) -> list[Task]:
    casebook = Casebook(store)
    decided = casebook.decisions()
    tasks = []
    for filing in casebook.filings():
        if filing.reference not in decided:
            about = "/".join(filter(None, [filing.category, filing.platform, filing.product]))
            message = filing.message[:MESSAGE_WIDTH] + "…" * (len(filing.message) > MESSAGE_WIDTH)
            what = f"{about} in {filing.snapshot}: {message}"
            show = command("corrections", "show", filing.reference)
            tasks.append(Task(filing.reference, "correction", what, show))
    return tasks
