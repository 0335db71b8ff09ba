"""The weekly cycle: collect, publish, deploy, and tell a person what went wrong."""

import html
import os
import signal
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Event

from collector.collecting import Collection, collect
from collector.keys import environment, key_variables
from collector.lanes import Tally
from collector.ledger import Ledger
from collector.plan import collected_platforms, week_cells
from evidence.clock import Clock
from evidence.problems import AnswerboardError
from evidence.store import Store
from evidence.workspace import Workspace
from publisher.publishing import publish
from publisher.report import Report, withheld_notes

DEPLOY_SECONDS = 3600
WEBHOOK_VARIABLE = "ANSWERBOARD_WEBHOOK"


@dataclass
class Cycle:
    collection: Collection | None = None
    report: Report | None = None
    alerts: list[str] = field(default_factory=list)
    failed: bool = False

    def fail(self, alert: str) -> None:
        self.failed = True
        self.alerts.append(alert)


def run_cycle(
    workspace: Workspace,
    store: Store,
    clock: Clock,
    on_progress: Callable[[Tally], None],
    stopping: Event,
) -> Cycle:
    """A cycle that fails is still recorded as done: only one that was interrupted stays due."""
    started = clock()
    cycle = Cycle()
    try:
        cycle.collection = collect(workspace, store, clock, on_progress, stopping)
        cycle.failed = cycle.collection.failed
        if cycle.collection.interrupted:
            return cycle
        cycle.alerts += _collection_alerts(workspace, store, cycle.collection)
        cycle.report = publish(workspace, store, clock().date(), clock())
        _deploy_or_object(workspace, cycle, cycle.report)
    except Exception as error:  # unattended, any failure must reach a person
        expected = isinstance(error, AnswerboardError | OSError | sqlite3.Error)
        cycle.fail(f"The cycle failed: {error if expected else repr(error)}")
    cycle.alerts += send_alerts(workspace, cycle.alerts)
    store.record_cycle(started, clock(), cycle.report.live if cycle.report else None, cycle.alerts)
    return cycle


def send_alerts(workspace: Workspace, alerts: list[str]) -> list[str]:
    """Post to the webhook, if there is one. Returns a further alert if that fails."""
    import httpx

    url = environment(workspace.root).get(WEBHOOK_VARIABLE, workspace.settings.schedule.webhook)
    if not url or not alerts:
        return []
    text = "\n".join([f"{workspace.settings.site.title} needs attention.", *alerts])
    try:
        # Chat services read <...> in `text` as a command.
        body = {"text": html.escape(text, quote=False), "alerts": alerts}
        response = httpx.post(url, json=body, timeout=15)
        failure = None if response.is_success else f"HTTP {response.status_code}"
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        failure = type(error).__name__  # its message may hold the address, which is a secret
    return [f"The webhook could not be told ({failure})."] if failure else []


def _collection_alerts(workspace: Workspace, store: Store, collection: Collection) -> Iterator[str]:
    cells = week_cells(workspace, Ledger(store, collection.week))
    for tally in collection.platforms:
        finished = [cell.finished for cell in cells if cell.platform == tally.platform]
        if tally.problem or sum(finished) < workspace.settings.gates.min_completion * len(finished):
            summary = (
                f"{tally.platform} finished {sum(finished)} of this week's {len(finished)} calls."
            )
            yield f"{summary} {tally.problem or tally.last_error or ''}".strip()
    if collection.overshoot_usd:
        yield f"Calls in flight took the week ${collection.overshoot_usd:.2f} over its budget."


def _deploy_or_object(workspace: Workspace, cycle: Cycle, report: Report) -> None:
    if report.outcome == "rejected":
        cycle.fail(report.rejection)
        return
    cycle.alerts += withheld_notes(report.cohorts)
    if (command := workspace.settings.schedule.deploy) and (said := _deploy(workspace, command)):
        cycle.fail(f"{report.snapshot} was promoted, but the deploy command {said}.")


def _deploy(workspace: Workspace, command: str) -> str | None:
    """What went wrong, if anything. The command is not given the providers' keys."""
    keys = {
        name
        for platform in collected_platforms(workspace).values()
        for names in key_variables(platform)
        for name in names
    }
    variables = {k: v for k, v in environment(workspace.root).items() if k not in keys}
    with subprocess.Popen(
        command,
        shell=True,
        cwd=workspace.root,
        env=variables,
        stdin=subprocess.DEVNULL,
        stdout=sys.__stderr__,
        start_new_session=True,
    ) as process:
        with suppress(subprocess.TimeoutExpired):
            return (
                f"exited with status {status}" if (status := process.wait(DEPLOY_SECONDS)) else None
            )
        os.killpg(process.pid, signal.SIGKILL)
    return f"was stopped after {DEPLOY_SECONDS} s"
