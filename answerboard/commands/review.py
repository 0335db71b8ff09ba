"""`review`: the task queue, the names that a roster lacks, and how well answers are read."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from answerboard.commands.inputs import (
    INPUT_FILE,
    current_workspace,
    deploy_option,
    find_file,
    json_option,
)
from answerboard.commands.report_printing import print_outcome
from answerboard.printing import (
    file_output,
    print_json,
    print_result,
    print_table,
    printable,
    progress,
)
from evidence.counts import counted

if TYPE_CHECKING:
    from publisher.review.accuracy import Accuracy
    from publisher.review.queue import Queue
    from publisher.review.sampling import SampleAgreement
    from scorer.mentions.unrostered import Proposal


_EXAMPLE_WIDTH = 160


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def review(context: click.Context, as_json: bool) -> None:
    """List what needs a person, find the names a roster lacks, and check readings."""
    if context.invoked_subcommand:
        if as_json:
            raise click.UsageError("--json alone lists the queue. Put options after the command.")
        return
    from publisher.review.queue import review_queue

    with current_workspace() as (workspace, store):
        print_result(review_queue(workspace, store), as_json, print_queue)


@review.command()
@click.argument("keys", metavar="KEY...", nargs=-1, required=True)
@click.pass_obj
def dismiss(root: Path, keys: tuple[str, ...]) -> None:
    """Remove tasks from the queue permanently."""
    from evidence.workspace import load_workspace
    from publisher.review import queue

    queue.dismiss(load_workspace(root), keys)
    click.echo(f"Dismissed {', '.join(dict.fromkeys(keys))}.")


@review.command()
@deploy_option
@json_option
def approve(deploy: bool, as_json: bool) -> None:
    """Promote what was previewed, or else the held candidate, if it still passes every gate."""
    from publisher import publishing
    from publisher.preview import Preview

    with current_workspace(write=True) as (workspace, store):
        preview = Preview.last(workspace.root)
        report = publishing.approve(workspace, store, deploy=deploy)
    if preview and report.outcome != "rejected":
        progress(f"Approved {report.snapshot}, exactly as it was previewed.")
    print_outcome(report, as_json)


def _cleaned(_: click.Context, __: click.Parameter, names: Sequence[str]) -> list[str]:
    cleaned = [" ".join(printable(name).split()) for name in names]
    if not all(cleaned):
        raise click.BadParameter("a name cannot be empty.")
    return list(dict.fromkeys(cleaned))


@review.command()
@click.option("--category", help="Look at this category only.")
@click.option("--limit", type=click.IntRange(1), default=20, help="Show this many per category.")
@click.option(
    "--accept", multiple=True, metavar="NAME", callback=_cleaned, help="Add it to the next roster."
)
@click.option("--alias-of", metavar="PRODUCT", multiple=True, help="Make it this product's alias.")
@click.option(
    "--reject", multiple=True, metavar="NAME", callback=_cleaned, help="Never propose it again."
)
@json_option
def names(
    category: str | None,
    limit: int,
    accept: list[str],
    alias_of: tuple[str, ...],
    reject: list[str],
    as_json: bool,
) -> None:
    """Rank the names that answers keep using and the roster lacks."""
    from publisher.corrections import roster_drafts
    from publisher.review import names as unrostered

    if alias_of and (not accept or len(alias_of) > 1):
        raise click.UsageError("Give --alias-of once, with --accept. It applies to every name.")
    if {*accept} & {*reject}:
        raise click.UsageError("A name cannot be both accepted and rejected.")
    with current_workspace(write=bool(accept or reject)) as (workspace, store):
        categories = unrostered.choose_categories(workspace, category)
        if not accept and not reject:
            found = {key: unrostered.proposals(workspace, store, key)[:limit] for key in categories}
            print_proposals(found, as_json)
            return
        if len(categories) != 1:
            raise click.UsageError(f"Say which roster with --category: {', '.join(categories)}.")
        (category,), product = categories, next(iter(alias_of), None)
        unrostered.refuse_absent(workspace, store, category, [*accept, *reject])
        draft = (
            roster_drafts.accept(workspace, store, category, accept, product) if accept else None
        )
        unrostered.reject(store, category, reject)
    if as_json:
        written = {"file": draft, "version": draft and draft.stem}
        print_json({"category": category, "accepted": accept, "rejected": reject} | written)
        return
    if reject:
        click.echo(f"Rejected {', '.join(reject)} for {category}.")
    if draft:
        click.echo(
            f"Added {', '.join(accept)} to {draft}. To use it, "
            f'set roster = "{draft.stem}" in [categories.{category}] of answerboard.toml.'
        )


@review.command()
@click.argument("labels", type=INPUT_FILE, nargs=-1, required=True)
@json_option
def accuracy(labels: tuple[Path, ...], as_json: bool) -> None:
    """Measure how well answers are read, against labels in JSON Lines or CSV."""
    from publisher.review.accuracy import measure_accuracy

    with current_workspace() as (workspace, store):
        report = measure_accuracy(workspace, store, [find_file(path) for path in labels])
    print_result(report, as_json, print_accuracy)


@review.command()
@click.option("--seed", type=int, default=0, help="A different seed draws different answers.")
@click.option(
    "--share",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.1,
    help="The share of answered runs to draw.",
)
@click.option(
    "--format",
    "kind",
    type=click.Choice(["jsonl", "csv"]),
    default="jsonl",
    help="The format of the sheet.",
)
@click.option("--agreement", "sheet", type=INPUT_FILE, help="Report on this filled-in sheet.")
@json_option
def sample(seed: int, share: float, kind: str, sheet: Path | None, as_json: bool) -> None:
    """Write a blind sample of answers for someone to label, or measure how their labels agree."""
    from publisher.review.sampling import draw, measure_agreement, write_sheet

    if not share > 0:  # FloatRange lets "nan" through
        raise click.BadParameter("it must be above 0 and at most 1.", param_hint="--share")
    with current_workspace() as (workspace, store):
        if sheet:
            report = measure_agreement(workspace, store, find_file(sheet))
            print_result(report, as_json, print_agreement)
            return
        runs = draw(workspace, store, seed, share)
    write_sheet(file_output(), runs, kind)
    progress(
        f"Drew {counted(len(runs), 'answer')}. Under products and picks, write the rostered names "
        'in order, split by |, or "none". An empty cell is not compared.'
    )


def print_queue(queue: "Queue") -> None:
    for task in queue.tasks:
        click.echo(f"{task.key:10}  {task.kind:10}  {printable(task.what)}")
        for example in task.examples:
            click.echo(f"{'':26}{printable(example)}")
        click.echo(f"{'':24}{printable(task.command)}")
    for note in queue.skipped:
        click.echo(f"Skipped: {note}")
    if not queue.tasks and not queue.skipped:
        click.echo("Nothing needs a person.")


def print_proposals(found: dict[str, list["Proposal"]], as_json: bool) -> None:
    if as_json:
        print_json([{"category": key} | vars(each) for key in found for each in found[key]])
        return
    for category, proposals in found.items():
        click.echo(f"{category}:" if proposals else f"{category}: no names to propose.")
        for place, proposal in enumerate(proposals, 1):
            count = counted(proposal.answers, "answer")
            near = f"; near {', '.join(proposal.near)}" if proposal.near else ""
            click.echo(printable(f"{place:3}. {proposal.name} ({count}{near})"))
            for example in proposal.examples[:2]:
                cut = "…" * (len(example) > _EXAMPLE_WIDTH)
                click.echo(f"       {printable(example[:_EXAMPLE_WIDTH])}{cut}")


def print_accuracy(report: "Accuracy") -> None:
    measures = {
        "Mention": report.mentions,
        "Pick": report.picks,
        "Negative mention": report.negatives,
        "Refusal": report.refusals,
    }
    for each in report.platforms if len(report.platforms) > 1 else ():
        measures |= {
            f"{each.platform}: mention": each.mentions,
            f"{each.platform}: pick": each.picks,
        }
    counts = {
        f"{name} {side}": (found.agreed, total)
        for name, found in measures.items()
        if found
        for side, total in (("precision", found.found), ("recall", found.labelled))
    }
    counts["Position agreement"] = report.positions.count, report.positions.total
    counts["Unresolved"] = report.unresolved.count, report.unresolved.total
    _print_coverage(report)
    print_table(["Measure", "Count", "Rate"], ([name, *_rate(*n)] for name, n in counts.items()))
    moves = [
        [
            *(cohort.category, cohort.platform, case),
            f"{move.changed_runs} of {cohort.eligible_runs}",
            move.largest_rank_change,
            f"{move.largest_score_change:.1f}",
            "changes" if move.top_changes else "same",
        ]
        for cohort in report.cohorts
        for case, move in (
            ("doubtful names counted", cohort.if_doubtful_counted),
            ("labels were used", cohort.if_labels_used),
        )
        if move
    ]
    if moves:
        click.echo("\nThe largest moves in rank and score:")
        print_table(["Category", "Platform", "If", "Runs changed", "Rank", "Score", "Top"], moves)
    _print_disagreements(report)


def print_agreement(report: "SampleAgreement") -> None:
    _print_coverage(report)
    rows = [
        [
            name,
            *_rate(agreement.exact.count, agreement.exact.total),
            None if agreement.kappa is None else f"{agreement.kappa:.3f}",
            agreement.cells,
        ]
        for name, agreement in (("Mentions", report.mentions), ("Picks", report.picks))
        if agreement
    ]
    print_table(["Reading", "Same answers", "Rate", "Kappa", "Cells"], rows)
    _print_disagreements(report)


def _print_coverage(report: "Accuracy | SampleAgreement") -> None:
    click.echo(
        f"Compared {counted(report.answers, 'answer')}. Skipped {report.skipped} not in this "
        f"workspace and {report.unfilled} not filled in.\n"
    )


def _print_disagreements(report: "Accuracy | SampleAgreement") -> None:
    if report.disagreements:
        click.echo("\nDisagreements:")
        print_table(
            ["Run", "About", "Found", "Labelled"],
            (
                [each.id, each.about, *(", ".join(s) or None for s in (each.found, each.labelled))]
                for each in report.disagreements
            ),
        )


def _rate(count: int, total: int) -> tuple[str, str | None]:
    return f"{count} of {total}", f"{count / total:.1%}" if total else None
