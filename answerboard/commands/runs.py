"""Runs in, runs out, and what one answer names."""

import io
import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from answerboard.printing import json_option, print_json, progress
from evidence.problems import Problem, Problems

if TYPE_CHECKING:
    from scorer.reading import Reading

_FILE = click.Path(dir_okay=False, allow_dash=True, path_type=Path)


def find_file(root: Path, path: Path) -> Path:
    """As with git -C, a relative path starts at the workspace; failing that, where we are."""
    if str(path) == "-" or path.is_fifo() or path.is_char_device():
        # A file is read more than once, which a pipe does not allow.
        copy = Path(click.get_current_context().with_resource(TemporaryDirectory()), "input")
        with click.open_file(path, "rb") as pipe, copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        return copy
    return root / path if (root / path).exists() or not path.exists() else path


@click.command("import")
@click.argument("file", type=_FILE)
@json_option
@click.pass_obj
def import_(root: Path, file: Path, as_json: bool) -> None:
    """Add runs from JSON Lines or CSV: all of the file or none of it."""
    from collector.importing import import_runs
    from evidence.store import Store
    from evidence.workspace import load_workspace

    workspace = load_workspace(root)
    with Store.open(root, write=True) as store:
        result = import_runs(workspace, store, find_file(root, file))
    for mismatch, count in result.mismatches.items():
        progress(f"Warning: {count} runs will not count, because their {mismatch}.")
    if as_json:
        print_json(vars(result))
        return
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in result.outcomes.items())
    detail = f" ({outcomes})" if outcomes else ""
    click.echo(
        f"Imported {result.added} runs{detail}; {result.already_stored} were already stored."
    )


@click.command()
@click.option("--format", "kind", type=click.Choice(["jsonl", "csv"]), default="jsonl")
@click.pass_obj
def export(root: Path, kind: str) -> None:
    """Write every run to standard output, in the form that import reads."""
    from collector.exporting import export_csv, export_json_lines
    from evidence.store import Store
    from evidence.workspace import settings_path

    settings_path(root)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    with Store.open(root) as store:
        (export_csv if kind == "csv" else export_json_lines)(store, sys.stdout)


@click.command()
@click.argument("roster", type=_FILE)
@click.argument("file", type=_FILE)
@click.option("--explain", is_flag=True, help="Add the words matched and the rule behind each.")
@click.pass_obj
def match(root: Path, roster: Path, file: Path, explain: bool) -> None:
    """For each {id, answer} line, print the roster's products that it names, in order."""
    from evidence.rosters import Roster
    from evidence.runs import storable
    from evidence.tables import read_json_lines
    from scorer.mentions import Matcher, positions
    from scorer.reading import Reading

    products = Roster.read(find_file(root, roster)).products
    names = {product.slug: product.name for product in products}
    matcher = Matcher(products)
    problems: list[Problem] = []
    for line, row in read_json_lines(find_file(root, file), problems):
        if "id" not in row or not isinstance(row.get("answer", 0), str | None):
            message = 'it needs an "id" and, as text, an "answer". Add what is missing.'
            problems.append(Problem(str(file), f"line {line}", message))
            continue
        reading = Reading.of(storable(row["answer"] or ""), matcher)
        result = {"id": row["id"], "products": [names[s] for s in positions(reading.mentions)]}
        click.echo(json.dumps(result | (_explained(reading, names) if explain else {})))
    if problems:
        raise Problems(problems)


def _explained(reading: "Reading", names: dict[str, str]) -> dict[str, Any]:
    def named(found: Any) -> dict[str, Any]:
        fields: dict[str, Any] = found._asdict()
        if "product" in fields:
            return fields | {"product": names[found.product]}
        return fields | {"candidates": [names[slug] for slug in found.candidates]}

    stances = reading.stances
    return {
        "mentions": [*map(named, reading.mentions)],
        "unresolved": [*map(named, reading.unresolved)],
        "rejected": [*map(named, reading.rejected)],
        "picks": stances and [named(stance) for stance in stances if stance.kind == "pick"],
        "negative": stances and [named(stance) for stance in stances if stance.kind == "negative"],
        "refusal": reading.refusal._asdict() if reading.refusal else None,
    }
