"""What a person checks: the names a roster lacks, and how well answers are read."""

import io
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from answerboard.commands.runs import find_file
from answerboard.printing import json_option, print_json, print_table, printable, progress

if TYPE_CHECKING:
    from publisher.review.accuracy import Accuracy
    from publisher.review.sampling import Agreement
    from scorer.unrostered import Proposal

_FILE = click.Path(dir_okay=False, allow_dash=True, path_type=Path)
_EXAMPLE_WIDTH = 160


@click.group()
def review() -> None:
    """Find the names a roster lacks, and check how well answers are read."""


def _tidy(_: click.Context, __: click.Parameter, names: Sequence[str]) -> list[str]:
    tidied = [" ".join(printable(name).split()) for name in names]
    if not all(tidied):
        raise click.BadParameter("a name cannot be empty.")
    return list(dict.fromkeys(tidied))


@review.command()
@click.option("--category", help="Only this category.")
@click.option("--limit", type=click.IntRange(1), default=20, help="Names for each category.")
@click.option(
    "--accept", multiple=True, metavar="NAME", callback=_tidy, help="Add it to the next roster."
)
@click.option("--alias-of", metavar="PRODUCT", multiple=True, help="Accept it as an alias of this.")
@click.option(
    "--reject", multiple=True, metavar="NAME", callback=_tidy, help="Never propose it again."
)
@json_option
@click.pass_obj
def names(
    root: Path,
    category: str | None,
    limit: int,
    accept: list[str],
    alias_of: tuple[str, ...],
    reject: list[str],
    as_json: bool,
) -> None:
    """Rank the names that answers keep using and the roster lacks."""
    from evidence.store import Store
    from evidence.workspace import load_workspace
    from publisher.review import drafts
    from publisher.review import names as candidates

    if alias_of and (not accept or len(alias_of) > 1):
        raise click.UsageError("Give --alias-of once, with --accept. It holds for every name.")
    if {*accept} & {*reject}:
        raise click.UsageError("A name cannot be both accepted and rejected.")
    workspace = load_workspace(root)
    categories = candidates.choose_categories(workspace, category)
    if not accept and not reject:
        with Store.open(root) as store:
            found = {key: candidates.proposals(workspace, store, key)[:limit] for key in categories}
        _print_proposals(found, as_json)
        return
    if len(categories) != 1:
        raise click.UsageError(f"Say which roster with --category: {', '.join(categories)}.")
    (category,), product = categories, next(iter(alias_of), None)
    with Store.open(root, write=True) as store:
        draft = drafts.accept(workspace, store, category, accept, product) if accept else None
        candidates.reject(store, category, reject)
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
@click.argument("labels", type=_FILE, nargs=-1, required=True)
@json_option
@click.pass_obj
def accuracy(root: Path, labels: tuple[Path, ...], as_json: bool) -> None:
    """Measure how well answers are read, against labels in JSON Lines or CSV."""
    from evidence.store import Store
    from evidence.workspace import load_workspace
    from publisher.review.accuracy import measure_accuracy

    workspace = load_workspace(root)
    with Store.open(root) as store:
        report = measure_accuracy(workspace, store, [find_file(root, path) for path in labels])
    if as_json:
        print_json(asdict(report))
    else:
        _print_accuracy(report)


@review.command()
@click.option("--seed", type=int, default=0, help="Another seed draws other answers.")
@click.option(
    "--share",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.1,
    help="The share of answered runs to draw.",
)
@click.option("--format", "kind", type=click.Choice(["jsonl", "csv"]), default="jsonl")
@click.option("--agreement", "sheet", type=_FILE, help="Compare this filled-in sheet instead.")
@json_option
@click.pass_obj
def sample(
    root: Path, seed: int, share: float, kind: str, sheet: Path | None, as_json: bool
) -> None:
    """Write a blind sample of answers for a second scorer, or report their agreement."""
    from evidence.store import Store
    from evidence.workspace import load_workspace
    from publisher.review.sampling import draw, measure_agreement, write_sheet

    if not share > 0:  # "nan" passes any range
        raise click.BadParameter("it must be above 0 and at most 1.", param_hint="--share")
    workspace = load_workspace(root)
    if sheet:
        with Store.open(root) as store:
            report = measure_agreement(workspace, store, find_file(root, sheet))
        if as_json:
            print_json(asdict(report))
        else:
            _print_agreement(report)
        return
    with Store.open(root) as store:
        runs = draw(workspace, store, seed, share)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    write_sheet(sys.stdout, runs, kind)
    progress(
        f"Drew {len(runs)} answers. Under products and picks, write the rostered names in order, "
        'split by |, or "none". What is left empty is not compared.'
    )


def _print_proposals(found: dict[str, list["Proposal"]], as_json: bool) -> None:
    if as_json:
        print_json([{"category": key} | asdict(each) for key in found for each in found[key]])
        return
    for category, proposals in found.items():
        click.echo(f"{category}:" if proposals else f"{category}: no names to propose.")
        for place, proposal in enumerate(proposals, 1):
            count = f"{proposal.answers} answer{'s' * (proposal.answers != 1)}"
            near = f"; near {', '.join(proposal.near)}" if proposal.near else ""
            click.echo(printable(f"{place:3}. {proposal.name} ({count}{near})"))
            for example in proposal.examples[:2]:
                cut = "…" * (len(example) > _EXAMPLE_WIDTH)
                click.echo(f"       {printable(example[:_EXAMPLE_WIDTH])}{cut}")


def _print_accuracy(report: "Accuracy") -> None:
    picks = report.picks
    counts: dict[str, tuple[int, int] | None] = {
        "Mention precision": (report.mentions.agreed, report.mentions.found),
        "Mention recall": (report.mentions.agreed, report.mentions.labelled),
        "Position agreement": (report.positions.count, report.positions.total),
        "Pick precision": (picks.agreed, picks.found) if picks else None,
        "Pick recall": (picks.agreed, picks.labelled) if picks else None,
        "Unresolved": (report.unresolved.count, report.unresolved.total),
    }
    _print_coverage(report)
    print_table(
        ["Measure", "Count", "Rate"],
        ([name, *(_rate(*pair) if pair else (None, None))] for name, pair in counts.items()),
    )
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


def _print_agreement(report: "Agreement") -> None:
    _print_coverage(report)
    rows = [
        [
            name,
            *_rate(concord.exact.count, concord.exact.total),
            None if concord.kappa is None else f"{concord.kappa:.3f}",
            concord.cells,
        ]
        for name, concord in (("Mentions", report.mentions), ("Picks", report.picks))
        if concord
    ]
    print_table(["Reading", "Same answers", "Rate", "Kappa", "Cells"], rows)
    _print_disagreements(report)


def _print_coverage(report: "Accuracy | Agreement") -> None:
    click.echo(
        f"Compared {report.answers} answers. Skipped {report.skipped} that are not in this "
        f"workspace and {report.unfilled} that are not filled in.\n"
    )


def _print_disagreements(report: "Accuracy | Agreement") -> None:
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
