"""One publication: build a candidate, run its gates, and promote it or leave all as it was."""

import shutil
from datetime import date, datetime
from pathlib import Path

from evidence.store import Store
from evidence.times import Window
from evidence.workspace import Workspace
from publisher.baselines import choose_baseline, record_baseline
from publisher.database import Index
from publisher.figures import compute_figures
from publisher.gates import FIGURE_GATES, SITE_GATES, WITHHELD_SHARE, Candidate, Gate
from publisher.history import record_history
from publisher.manifest import Manifest
from publisher.promotion import Shelf, Snapshot
from publisher.recording import record_inputs
from publisher.report import CANDIDATES, GateResult, Report, changes_from, report_path
from publisher.search import index_answers
from publisher.site.building import build_site


def publish(
    workspace: Workspace,
    store: Store,
    as_of: date,
    now: datetime,
    *,
    dry_run: bool = False,
    accept_withheld: bool = False,
) -> Report:
    """The store must be open for writing: its lock keeps other publications out."""
    shelf = Shelf(workspace.root)
    if not dry_run:
        shelf.recover()
    bench = workspace.root / CANDIDATES / ".building"
    shutil.rmtree(bench, ignore_errors=True)
    try:
        new = _build_snapshot(workspace, store, shelf, bench / "snapshot", as_of, now)
        return _decide(workspace, store, shelf, new, bench / "site", dry_run, accept_withheld)
    finally:
        shutil.rmtree(bench, ignore_errors=True)


def _build_snapshot(
    workspace: Workspace, store: Store, shelf: Shelf, folder: Path, as_of: date, now: datetime
) -> Snapshot:
    folder.mkdir(parents=True)
    window = Window.ending(as_of, workspace.settings.method.window_days)
    with Index.create(folder) as index:
        record_inputs(index, workspace, store, shelf.next_id(as_of), window, now)
        if baseline := choose_baseline(shelf.promoted(), window.start):
            record_baseline(index, workspace, store, baseline)
        record_history(index, shelf.promoted(), as_of)
        compute_figures(index)
        index_answers(index)
    earlier = [s.manifest for s in shelf.promoted() if s.manifest.window_end <= as_of]
    return Snapshot(folder, Manifest.describe(folder, earlier[-1] if earlier else None))


def _decide(
    workspace: Workspace,
    store: Store,
    shelf: Shelf,
    new: Snapshot,
    site: Path,
    dry_run: bool,
    accept_withheld: bool,
) -> Report:
    live = shelf.live()
    # The same content is no revision, but the site is still rebuilt: its templates may be new.
    previous = new.manifest.previous
    same = previous if previous and previous.content_hash == new.manifest.content_hash else None
    name = same.id if same else new.manifest.id
    # A live snapshot that was dated ahead by mistake must not hold back the ones that follow.
    today = date.fromisoformat(new.manifest.published_at[:10])
    backdated = (
        live if live and new.manifest.window_end < live.manifest.window_end <= today else None
    )
    shown = backdated.manifest.id if backdated else name

    with Index.open(new.folder) as index:
        candidate = Candidate(index, None, live.manifest if live and not backdated else None)
        waived = [WITHHELD_SHARE] if accept_withheld else []
        results = [_run(gate, candidate, waived) for gate in FIGURE_GATES]
        new.manifest.overrides = {r.name: r.failures for r in results if r.status == "accepted"}
        new.manifest.write(new.folder)
        if _all_pass(results):
            snapshots = shelf.promoted() + ([] if same else [new])
            build_site(site, workspace, snapshots, shown)
            candidate.site = site
            results += [_run(gate, candidate, waived) for gate in SITE_GATES]
        else:
            results += [GateResult(name=gate.name, status="not run") for gate in SITE_GATES]
        report = Report(
            snapshot=name,
            outcome="passed" if _all_pass(results) else "rejected",
            live=live.manifest.id if live else None,
            cohorts=index.rows("SELECT * FROM cohorts"),
            gates=results,
            changes=[] if backdated else changes_from(live, index),
        )

    if dry_run:
        return report
    if report.outcome == "rejected":
        text = report.model_dump_json(indent=2) + "\n"
        report_path(workspace.root, name).write_text(text, encoding="utf-8")
        return report
    for version in (*workspace.rosters.values(), *workspace.packs.values()):
        store.freeze(version)
    shelf.promote(site, shown, None if same else new)
    report.live = shown
    report.outcome = "unchanged" if same else "archived" if backdated else "promoted"
    return report


def _run(gate: Gate, candidate: Candidate, waived: list[Gate]) -> GateResult:
    if not (failures := list(gate.failures(candidate))):
        return GateResult(name=gate.name, status="passed")
    return GateResult(
        name=gate.name, status="accepted" if gate in waived else "failed", failures=failures
    )


def _all_pass(results: list[GateResult]) -> bool:
    return all(result.status != "failed" for result in results)
