"""An Excel workbook as the CSV that it would be saved as."""

import csv
import io
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from zipfile import BadZipFile

from evidence.problems import Problem, Problems


def sheet_lines(path: Path) -> Iterator[str]:
    """The first sheet, one record an item, so that line numbers are the sheet's row numbers."""
    import openpyxl

    try:
        with (
            path.open("rb") as file,
            closing(openpyxl.load_workbook(file, True, data_only=True)) as book,
        ):
            for row in book.worksheets[0].iter_rows(values_only=True):
                record = io.StringIO()
                csv.writer(record).writerow(row)
                yield record.getvalue()
    except (BadZipFile, LookupError, SyntaxError, ValueError):
        message = "this is not a workbook that can be read. Save it as .xlsx or as CSV UTF-8."
        raise Problems([Problem(str(path), "", message)]) from None
