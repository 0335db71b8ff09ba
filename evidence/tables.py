"""The one reader of people's files, and the one writer of CSV."""

import csv
import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes

from evidence.problems import Problem, Problems
from evidence.sheets import sheet_lines

Row = tuple[int, dict[str, Any]]
"""A record and the line it starts on."""

ENCODING_SAMPLE_BYTES = 4 << 20
HEADER_SEARCH_LINES = 20

# A spreadsheet runs a cell that starts like this. A leading apostrophe makes it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")

csv.field_size_limit(16 << 20)


def read_lines(path: Path) -> Iterator[str]:
    """Stream a file's lines, with their endings, however it was saved."""
    with path.open("rb") as file:
        sample = file.read(ENCODING_SAMPLE_BYTES)
        if file.read(1):
            sample = sample.rpartition(b"\n")[0]
    if sample.startswith(b"PK\x03\x04"):
        yield from sheet_lines(path)
        return
    readings = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10)
    try:
        # Not best(): it takes UTF-8 that is rich in emoji or zero-width marks for Windows text.
        encoding = min((reading.encoding for reading in readings), key="cp1252".__eq__)
        with path.open(encoding=encoding.replace("utf_8", "utf_8_sig"), newline="") as text:
            yield from text
    except ValueError:
        message = "this is not text that can be read. Save it as UTF-8 (in Excel: CSV UTF-8)."
        raise Problems([Problem(str(path), "", message)]) from None


def read_table(path: Path, required: Collection[str], problems: list[Problem]) -> Iterator[Row]:
    """Stream a table's non-empty rows. Those that cannot be read go to `problems`."""
    header_line, separator, header = _find_header(path, required)
    reader = csv.reader(
        islice(read_lines(path), header_line, None), delimiter=separator, strict=True
    )
    while True:
        line = header_line + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            message = f'{error}. Close the quotation mark, and write one inside a cell as "".'
            problems.append(Problem(str(path), f"line {line}", message))
            continue
        names = header + [""] * (len(cells) - len(header))
        if any(cell.strip() and not name for name, cell in zip(names, cells, strict=False)):
            message = (
                f'a cell has no column. Name the column, or put text with a "{separator}" '
                "in double quotes."
            )
            problems.append(Problem(str(path), f"line {line}", message))
        elif any(cell.strip() for cell in cells):
            yield line, {n: _unguard(c) for n, c in zip(names, cells, strict=False) if n}


def read_json_lines(path: Path, problems: list[Problem]) -> Iterator[Row]:
    """Stream a file of one JSON object a line. Lines that are not one go to `problems`."""
    for line, text in enumerate(read_lines(path), 1):
        if not (text := text.strip().lstrip("\ufeff")):
            continue
        try:
            record = json.loads(text)
        except (ValueError, RecursionError) as error:
            record = getattr(error, "msg", "too deep or too long")
        if isinstance(record, dict):
            yield line, record
        else:
            cause = f" ({record})" if isinstance(record, str) else ""
            message = f"not a JSON object{cause}. Write one whole object on each line."
            problems.append(Problem(str(path), f"line {line}", message))


def write_csv(file: IO[str], header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a table in which no text can run as a formula, and numbers stay numbers."""
    writer = csv.writer(file)
    writer.writerow(header)
    for row in rows:
        writer.writerow(f"'{c}" if isinstance(c, str) and _FORMULA.match(c) else c for c in row)


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _find_header(path: Path, required: Collection[str]) -> tuple[int, str, list[str]]:
    """The first line that holds the required columns, so a title may stand above it."""
    candidates = [
        (line, separator, [_column(cell) for cell in _cells(text, separator)])
        for line, text in enumerate(islice(read_lines(path), HEADER_SEARCH_LINES), 1)
        for separator in ",;\t"
    ]
    line, separator, header = max(
        candidates, key=lambda found: len(set(required) & set(found[2])), default=(1, ",", [])
    )
    messages = [
        f'no "{name}" column. The header needs: {", ".join(required)}.'
        for name in required
        if name not in header
    ] + [
        f'two columns are called "{name}". Remove or rename one.'
        for name in header
        if name and header.count(name) > 1
    ]
    if messages:
        raise Problems(Problem(str(path), f"line {line}", message) for message in messages)
    return line, separator, header


def _cells(line: str, separator: str) -> list[str]:
    """A workbook's row may hold line breaks, which a reader with the wrong separator refuses."""
    return next(csv.reader([" ".join(line.splitlines())], delimiter=separator), [])


def _column(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().casefold())
