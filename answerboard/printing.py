"""Results go to standard output, and progress to standard error."""

import json
import re
from collections.abc import Iterable, Sequence

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")

_NUMBER = re.compile(r"[-+$]?\d[\d.,]*%?|\d+ of \d+|[\d.]+[-–][\d.]+|-?")


def progress(message: str) -> None:
    click.echo(message, err=True)


def print_json(result: object) -> None:
    click.echo(json.dumps(result, indent=2, default=str))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns of numbers are set to the right."""
    body = [["-" if cell is None else printable(str(cell)) for cell in row] for row in rows]
    columns = []
    for title, *cells in zip(header, *body, strict=True):
        width = max(map(len, [title, *cells]))
        pad = str.rjust if all(map(_NUMBER.fullmatch, cells)) else str.ljust
        columns.append([pad(cell, width) for cell in (title, *cells)])
    for line in zip(*columns, strict=True):
        click.echo("  ".join(line).rstrip())


def printable(text: str) -> str:
    """On one line, and with no control character for a terminal to obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)
