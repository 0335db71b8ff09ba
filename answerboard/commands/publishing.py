"""Publishing a snapshot and serving it."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from answerboard.printing import json_option, print_table, printable, progress
from evidence.problems import AnswerboardError

if TYPE_CHECKING:
    from publisher.report import Report

SHOWN_FAILURES = 10

_VERDICTS = {
    "promoted": "Promoted {0.snapshot}. The site is in public/; `answerboard serve` shows it.",
    "archived": "Added {0.snapshot} to the archive. {0.live} is newer, and stays live.",
    "unchanged": "Nothing has changed since {0.snapshot}, so only its site was rebuilt.",
    "passed": "{0.snapshot} passes every gate. This was a dry run: nothing was published.",
    "held": "{0.snapshot} passed, and is held. `answerboard review approve` promotes it.",
    "rejected": "Rejected {0.snapshot}. Nothing public has changed.",
}


@click.command()
@click.option(
    "--as-of",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="DATE",
    help="The window's last day; today in UTC by default.",
)
@click.option("--dry-run", is_flag=True, help="Show the gates and what would move; change nothing.")
@click.option(
    "--accept-withheld", is_flag=True, help="Publish although most live cohorts are withheld."
)
@json_option
@click.pass_obj
def publish(
    root: Path, as_of: datetime | None, dry_run: bool, accept_withheld: bool, as_json: bool
) -> None:
    """Read, score and validate a window of runs, and promote it if every gate passes."""
    from evidence.clock import now
    from evidence.store import Store
    from evidence.workspace import load_workspace
    from publisher import publishing
    from publisher.report import report_path

    workspace = load_workspace(root)
    day = (as_of or now()).date()
    if day.year < 1970:
        raise click.BadParameter("check the year.", param_hint="--as-of")
    if day > now().date():
        progress(f"Warning: {day} has not come yet in UTC, so the window's last days are empty.")
    with Store.open(root, write=True) as store:
        report = publishing.publish(
            workspace, store, day, now(), dry_run=dry_run, accept_withheld=accept_withheld
        )
    if as_json:
        click.echo(report.model_dump_json(indent=2))
    else:
        print_report(report, with_changes=dry_run)
    if report.outcome == "rejected":
        if not dry_run:
            progress(f"The report is kept in {report_path(root, report.snapshot)}")
        raise SystemExit(1)


def said_aloud(_: click.Context, __: click.Parameter, text: str) -> str:
    """Words for the public log."""
    if not text.strip():
        raise click.BadParameter("it may not be empty.")
    return printable(text).strip()


@click.command()
@click.option("--reviewer", default="the operator", callback=said_aloud, help="Who. It is public.")
@click.option(
    "--reason", default="No reason was given.", callback=said_aloud, help="Why. It is public."
)
@json_option
@click.pass_obj
def rollback(root: Path, reviewer: str, reason: str, as_json: bool) -> None:
    """Put the snapshot before the live one back, and say so in the public log."""
    from evidence.clock import now
    from evidence.store import Store
    from evidence.workspace import load_workspace
    from publisher import publishing

    workspace = load_workspace(root)
    with Store.open(root, write=True) as store, noting_a_dropped_candidate(root):
        report = publishing.rollback(workspace, store, now(), reviewer, reason)
    conclude(report, as_json, f"Rolled back. {report.live} is live.")


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.pass_obj
def serve(root: Path, port: int, host: str) -> None:
    """Serve the live site at / and Datasette at /data/, following each promotion."""
    import socket

    import uvicorn

    from publisher.promotion import Shelf
    from publisher.serving import Server

    if not (Shelf(root).public / "index.html").is_file():
        raise AnswerboardError("Nothing has been promoted yet. Run `answerboard publish` first.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family) as listener:
        progress(f"Serving on http://{host}:{listener.getsockname()[1]}/ (Ctrl+C stops it)")
        config = uvicorn.Config(Server(root), lifespan="off", log_level="warning", ws="none")
        uvicorn.Server(config).run([listener])


def print_report(report: "Report", *, with_changes: bool = False) -> None:
    print_table(
        ["Category", "Platform", "Runs", "Complete", "Status"],
        (
            [
                cohort["category"],
                cohort["platform"],
                cohort["eligible_runs"],
                f"{cohort['completion']:.0%}",
                f"withheld: {cohort['reason']}" if cohort["reason"] else "passed",
            ]
            for cohort in report.cohorts
        ),
    )
    click.echo()
    for gate in report.gates:
        click.echo(f"{gate.status:8}  {gate.name}")
        for failure in gate.failures[:SHOWN_FAILURES]:
            click.echo(f"{'':12}{printable(failure)}")
        if len(gate.failures) > SHOWN_FAILURES:
            click.echo(f"{'':12}and {len(gate.failures) - SHOWN_FAILURES} more")
    if with_changes:
        print_changes(report)
    click.echo("\n" + _VERDICTS[report.outcome].format(report))


def print_changes(report: "Report") -> None:
    click.echo(f"\nRows that differ: {len(report.changes)}")
    if report.changes:
        print_table(
            [
                "Category",
                "Platform",
                "Product",
                "Rank was",
                "Rank",
                "Score was",
                "Score",
                "Named was",
                "Named",
            ],
            (
                [
                    *(change.category, change.platform, change.product),
                    *(change.rank_before, change.rank),
                    *(_score(change.score_before), _score(change.score)),
                    *(change.named_before, change.named),
                ]
                for change in report.changes
            ),
        )


@contextmanager
def noting_a_dropped_candidate(root: Path) -> Iterator[None]:
    from publisher.promotion import Shelf

    held = Shelf(root).held()
    yield
    if held and not Shelf(root).held():
        day = held.manifest.window_end
        progress(
            f"The held candidate is out of date. Run `answerboard publish --as-of {day}` again."
        )


def conclude(report: "Report", as_json: bool, success: str) -> None:
    """Say in one line that it worked, or show the gate that refused."""
    if as_json:
        click.echo(report.model_dump_json(indent=2))
    elif report.outcome == "rejected":
        print_report(report)
    else:
        click.echo(success)
    if report.outcome == "rejected":
        raise SystemExit(1)


def print_leaderboard(root: Path) -> None:
    """The live snapshot's first table."""
    from publisher.database import Index
    from publisher.promotion import Shelf

    with Index.open(Shelf(root).current) as index:
        cohort = index.rows("""
            SELECT cohorts.*, categories.name || ' on ' || platforms.name AS title
            FROM cohorts JOIN categories USING (category) JOIN platforms USING (platform)
            WHERE status = 'published' ORDER BY cohorts.rowid""")[0]
        rows = index.rows(
            "SELECT * FROM rankings WHERE category = ? AND platform = ? ORDER BY rank",
            cohort["category"],
            cohort["platform"],
        )
        label = " (simulated data)" if index.snapshot["simulated"] else ""
        click.echo(f"\n{cohort['title']}, {index.snapshot['id']}{label}\n")
    print_table(
        ["Rank", "Range", "Product", "Score", "Interval", "Named in"],
        (
            [
                row["rank"],
                row["rank_best"] and f"{row['rank_best']}-{row['rank_worst']}",
                row["product"],
                _score(row["score"]),
                row["rank_best"] and f"{row['score_low']:.1f}-{row['score_high']:.1f}",
                f"{row['mentioned_runs']} of {row['eligible_runs']}",
            ]
            for row in rows
        ),
    )
    leading = ", ".join(row["product"] for row in rows if row["leading"])
    click.echo(f"\n{cohort['finding'].capitalize()}{': ' * bool(leading)}{leading}")


def _score(score: float | None) -> str | None:
    return None if score is None else f"{score:.1f}"
