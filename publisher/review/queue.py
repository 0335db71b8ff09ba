"""The tasks that need a person. They are computed each time, so a solved one disappears."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from evidence.clock import now
from evidence.counts import counted
from evidence.errors import AnswerboardError
from evidence.names import fold
from evidence.rosters import Roster
from evidence.store import Busy, Store
from evidence.workspace import Workspace
from publisher.corrections.roster_drafts import latest_roster
from publisher.report import rejected_reports, withheld_notes
from publisher.review.names import proposals
from publisher.review.off_topic import off_topic_tasks
from publisher.review.recent_answers import recent_answers
from publisher.review.short_names import short_name_tasks
from publisher.review.tasks import Task, command, key_of, open_corrections
from publisher.snapshot.database import Record, SnapshotDatabase
from publisher.snapshot.revising import revise
from publisher.snapshot.store import Snapshot, SnapshotStore

NAMES_SHOWN = 3
MANY_ANSWERS = 5
LOWEST_SCORE_PER_ANSWER = 0.15
"""Materials, parts and standards are named in many answers, but score less than this in each."""


@dataclass(frozen=True)
class Queue:
    tasks: list[Task]
    skipped: list[str]
    """What could not be checked, and why."""


@dataclass(frozen=True)
class _Edit:
    old: Roster
    new: Roster
    published: bool

    @property
    def key(self) -> str:
        """The key is the same before and after the edit is published."""
        return key_of("roster", self.new.category, self.old.digest, self.new.digest)


def review_queue(workspace: Workspace, store: Store) -> Queue:
    """Pass a store that is open for reading. The one check that needs the lock takes it itself."""
    snapshot_store, dismissed = SnapshotStore(workspace.root), _dismissed(store)
    tasks, skipped = _failed_gates(workspace), []
    if held := snapshot_store.held():
        what = f"Candidate {held.manifest.id} passed every gate, and is held for approval."
        tasks.append(Task("held", "held", what, command("review", "approve")))
    tasks += open_corrections(store)
    if live := snapshot_store.live():
        before = snapshot_store.before(live)
        tasks += _withheld(live)
        try:
            tasks += _roster_edits(workspace, store, live, before, dismissed)
        except Busy as busy:
            skipped.append(f"Roster edits were not checked against leading sets. {busy}")
        tasks += _model_changes(live, before)
        tasks += _unresolved(live)
    tasks += _false_matches(workspace, store)
    for category in workspace.rosters:
        names = (t for t in _unrostered(workspace, store, category) if t.key not in dismissed)
        tasks += islice(names, NAMES_SHOWN)
    return Queue([task for task in tasks if task.key not in dismissed], skipped)


def dismiss(workspace: Workspace, keys: Collection[str]) -> None:
    """Dismiss all of the tasks, or none if any of them cannot be dismissed."""
    with Store.open(workspace.root) as store:
        queue, dismissed = review_queue(workspace, store), _dismissed(store)
    tasks = {task.key: task for task in queue.tasks}
    for key in keys:
        if key not in tasks and key not in dismissed:
            hint = " ".join(queue.skipped) or "See `answerboard review`."
            raise AnswerboardError(f'There is no task "{key}". {hint}')
        if key in tasks and tasks[key].kind in ("correction", "held"):
            raise AnswerboardError(
                f"{key} needs a decision, and cannot be dismissed. Run `{tasks[key].command}`."
            )
    with Store.open(workspace.root, write=True) as store, store.transaction():
        rows = ([key] for key in keys)
        store.db.conn.executemany("INSERT OR IGNORE INTO dismissed_tasks VALUES (?)", rows)


def _dismissed(store: Store) -> set[str]:
    return {key for (key,) in store.db.execute("SELECT key FROM dismissed_tasks")}


def _rows(snapshot: Snapshot, query: str) -> list[Record]:
    with SnapshotDatabase.open(snapshot.folder) as db:
        return db.rows(query)


def _failed_gates(workspace: Workspace) -> list[Task]:
    latest = {
        gate.name: f"Candidate {report.snapshot} failed {gate.name}: {gate.failures[0]}"
        for report in rejected_reports(workspace.root)
        for gate in report.gates
        if gate.status == "failed"
    }
    retry = command("publish", "--dry-run")
    return [Task(key_of("gate", name), "gate", what, retry) for name, what in latest.items()]


def _withheld(live: Snapshot) -> Iterator[Task]:
    cohorts = _rows(live, "SELECT * FROM cohorts WHERE reason != ''")
    for cohort, note in zip(cohorts, withheld_notes(cohorts), strict=True):
        key = key_of("gate", cohort["category"], cohort["platform"], cohort["withheld_by"])
        yield Task(key, "gate", note, command("status"))


def _model_changes(live: Snapshot, before: Snapshot | None) -> Iterator[Task]:
    """The key names every model involved, so a change stays one task from window to window."""
    earlier = _models(before) if before else {}
    changes: dict[tuple[str, ...], list[str]] = defaultdict(list)
    descriptions = {}
    for (category, platform), models in _models(live).items():
        involved = list(dict.fromkeys(earlier.get((category, platform), []) + models))
        if len(involved) > 1:
            subject = (platform, *sorted(involved))
            changes[subject].append(category)
            where = "inside" if len(models) > 1 else "since the snapshot before"
            descriptions[subject] = f"{where} {live.manifest.id}: {', then '.join(involved)}"
    for subject, categories in changes.items():
        key = key_of("model", *subject)
        what = f"{subject[0]} changed model for {', '.join(categories)} {descriptions[subject]}."
        yield Task(key, "model", what, command("review", "dismiss", key))


def _models(snapshot: Snapshot) -> dict[tuple[str, str], list[str]]:
    models = defaultdict(list)
    with SnapshotDatabase.open(snapshot.folder, only=["models"]) as db:
        for row in db.rows("SELECT * FROM models WHERE model NOT NULL ORDER BY first_day"):
            models[row["category"], row["platform"]].append(row["model"])
    return models


def _unresolved(live: Snapshot) -> Iterator[Task]:
    groups: dict[tuple[str, str], list[Record]] = defaultdict(list)
    query = """SELECT category, run_id, words, rule FROM unresolved JOIN runs ON id = run_id
        ORDER BY category, run_id, span_start"""
    for row in _rows(live, query):
        groups[row["category"], fold(row["words"])].append(row)
    for (category, folded), rows in sorted(groups.items(), key=lambda group: -len(group[1])):
        words, answers = rows[0]["words"], len({row["run_id"] for row in rows})
        rules = ", ".join(sorted({row["rule"] for row in rows}))
        what = f'{category}: "{words}" credits nobody in {counted(answers, "answer")}'
        file = command(
            *("corrections", "file", "--snapshot", live.manifest.id, "--category", category),
            *("--run", rows[0]["run_id"], "--message", f'Resolve "{words}".'),
        )
        yield Task(key_of("unresolved", category, folded), "unresolved", f"{what} ({rules}).", file)


def _false_matches(workspace: Workspace, store: Store) -> Iterator[Task]:
    """A draft is used if there is one, so that a task goes as soon as its remedy is written."""
    rosters = [latest_roster(workspace, store, category) for category in workspace.rosters]
    answers = recent_answers(workspace, store)
    yield from off_topic_tasks(rosters, answers)
    for roster in rosters:
        yield from short_name_tasks(roster, answers)


def _unrostered(workspace: Workspace, store: Store, category: str) -> Iterator[Task]:
    for found in proposals(workspace, store, category):
        if found.answers >= MANY_ANSWERS and found.score / found.answers >= LOWEST_SCORE_PER_ANSWER:
            yield Task(
                key_of("unrostered", category, fold(found.name)),
                "unrostered",
                f'{category}: {found.answers} answers name "{found.name}", which the roster lacks.',
                command("review", "names", "--category", category, "--accept", found.name),
            )


def _roster_edits(
    workspace: Workspace,
    store: Store,
    live: Snapshot,
    before: Snapshot | None,
    dismissed: Collection[str],
) -> list[Task]:
    """Find the edits that alter a leading set. Rescoring takes the lock, so it may raise `Busy`."""
    edits = [edit for edit in _edits(workspace, store, live, before) if edit.key not in dismissed]
    if not edits:
        return []
    pending = {edit.new.category: edit.new for edit in edits if not edit.published}
    replaced = {edit.old.category: edit.old for edit in edits if edit.published}
    with Store.open(workspace.root, write=True) as writer:
        present = _leading(workspace, writer, live, {})
        future = _leading(workspace, writer, live, pending)
        past = _leading(workspace, writer, live, replaced)

    tasks = []
    for edit in edits:
        category = edit.new.category
        old, new = (past, present) if edit.published else (present, future)
        if changes := "; ".join(_leading_changes(old.get(category, {}), new.get(category, {}))):
            what = (
                f"{category}: roster {edit.new.version}, in place of {edit.old.version}, "
                f"{'altered' if edit.published else 'will alter'} the leading set {changes}."
            )
            todo = ("review", "dismiss", edit.key) if edit.published else ("publish", "--dry-run")
            tasks.append(Task(edit.key, "roster", what, command(*todo)))
    return tasks


def _edits(
    workspace: Workspace, store: Store, live: Snapshot, before: Snapshot | None
) -> Iterator[_Edit]:
    earlier = before.manifest.roster_versions if before else {}
    for category, version in live.manifest.roster_versions.items():
        if chosen := workspace.rosters.get(category):
            used = store.frozen_roster(category, version)
            if chosen.version != version:
                yield _Edit(used, chosen, published=False)
            if earlier.get(category, version) != version:
                old = store.frozen_roster(category, earlier[category])
                yield _Edit(old, used, published=True)


def _leading(
    workspace: Workspace, store: Store, snapshot: Snapshot, rosters: dict[str, Roster]
) -> dict[str, dict[str, dict[str, str]]]:
    """The names of leading products, by category, platform and slug."""
    found: dict[str, dict[str, dict[str, str]]] = {}
    with SnapshotStore(workspace.root).staging() as staging_dir:
        if rosters:
            snapshot = revise(workspace, store, staging_dir / "trial", snapshot, now(), rosters)
        with SnapshotDatabase.open(snapshot.folder, only=["rankings"]) as db:
            for row in db.find("rankings", order_by="rank, product", leading=True):
                names = found.setdefault(row["category"], {}).setdefault(row["platform"], {})
                names[row["product_slug"]] = row["product"]
    return found


def _leading_changes(
    old: dict[str, dict[str, str]], new: dict[str, dict[str, str]]
) -> Iterator[str]:
    for platform in sorted({*old, *new}):
        sets = old.get(platform, {}), new.get(platform, {})
        if sets[0].keys() != sets[1].keys():
            was, becomes = (", ".join(names.values()) or "nobody" for names in sets)
            yield f"on {platform} from {was} to {becomes}"
