"""A plugin that makes Datasette safe for untrusted answers, and links related rows."""

import re
import sqlite3
import sys
from importlib import import_module
from json import JSONDecodeError
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlencode

from datasette import Response, hookimpl
from datasette.plugins import pm
from datasette.utils import allowed_sql_res, tilde_encode, truncate_url
from datasette.utils.asgi import BadRequest, NotFound
from datasette.views.base import DatasetteError
from markupsafe import Markup, escape

from publisher.server.datasette_csv import CsvWriter
from publisher.server.long_pages import let_others_run
from publisher.server.rank_links import RANKS, rank_link
from publisher.server.sql_worker import add_functions
from publisher.snapshot.database import Record

# Datasette cannot follow a key of two columns, so these link to a filtered table.
KEYS = {"product_slug": "products", "vendor_slug": "products", "prompt_id": "prompts"}

MAX_LINK = 8000
# If this were imported before datasette.plugins, its hook would never be registered.
_ERROR_PAGES = import_module("datasette.handle_exception")


def install() -> None:
    # This hook runs last, so that its SQL functions replace Datasette's own.
    hookimpl(trylast=True)(prepare_connection)
    hookimpl(render_cell)
    hookimpl(handle_exception)
    pm.register(sys.modules[__name__])
    # If rich happens to be installed, Datasette uses it to print request headers with each error.
    vars(_ERROR_PAGES)["rich"] = None
    # Datasette has no hook for CSV, and its output no longer tells the text "-5" from the number.
    vars(import_module("datasette.views.base"))["csv"] = SimpleNamespace(writer=CsvWriter)
    # These patterns backtrack over a long run of spaces for seconds, while no page is served.
    allowed_sql_res[:] = [re.compile(r.pattern.replace(r"\s*", r"\s*+")) for r in allowed_sql_res]


def prepare_connection(conn: sqlite3.Connection) -> None:
    add_functions(conn)


def handle_exception(datasette: Any, request: Any, exception: Exception) -> Any:
    if isinstance(exception, OSError):  # Datasette would show its message, which names a file
        return Response.text("That file cannot be read.", 500)
    if mistake := _mistake_in(request, exception):
        return _ERROR_PAGES.handle_exception(datasette, request, mistake)
    return None


def _mistake_in(request: Any, exception: Exception) -> Any:
    """The error for a mistake in the address, where Datasette would blame the server, or None."""
    message = str(exception)
    if isinstance(exception, DatasetteError):
        is_of_the_file = isinstance(exception.__context__, sqlite3.Error)
        is_mistake = exception.status == 500 and not is_of_the_file
        return BadRequest(exception.message) if is_mistake else None
    if "pks" in request.url_vars and message.startswith("You did not supply a value"):
        return NotFound("This address has only a part of a row's key. It may have been cut short.")
    if "_through" in request.args and isinstance(exception, JSONDecodeError | KeyError | TypeError):
        return BadRequest("_through must be a JSON object with a table, a column and a value.")
    if request.url_vars.get("format") == "csv" and message == "'columns'":
        return BadRequest("A whole database cannot be one CSV file. Choose a table or a question.")
    for name in ("_timelimit", "_next"):
        if isinstance(exception, ValueError) and f": {request.args.get(name)!r:.200}" in message:
            return BadRequest(f"{name} must be a whole number.")
    return None


async def render_cell(
    row: Any, value: object, column: str, table: str | None, database: str, datasette: Any
) -> Markup | None:
    await let_others_run()
    if column in RANKS and value:
        return await rank_link(datasette, database, _values(row), column)
    if not isinstance(value, str):
        return None
    if len(value) > MAX_LINK:  # a link would hold the whole value, however little of it is shown
        return escape(value[: datasette.setting("truncate_cells_html")] + "…")
    if re.fullmatch(r"https?://\S+", url := value.strip(), re.I):
        link = Markup('<a href="{}" rel="nofollow noopener">{}</a>')
        return link.format(url, truncate_url(url, 80))
    if column == "run_id":
        address = f"{datasette.urls.table(database, 'runs')}/{tilde_encode(value)}"
    elif column in KEYS and KEYS[column] != table:
        filters = {column.replace("vendor", "product"): value}
        if category := _values(row).get("category"):
            filters["category"] = category
        address = f"{datasette.urls.table(database, KEYS[column])}?{urlencode(filters)}"
    else:
        return None
    return Markup('<a href="{}">{}</a>').format(address, value)


def _values(row: Any) -> Record:
    """A labelled foreign key is a dictionary, which holds the value."""
    return {name: c["value"] if isinstance(c, dict) else c for name, c in dict(row).items()}
