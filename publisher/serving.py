"""One ASGI application: the live site at /, and Datasette on its database at /data/."""

import asyncio
import mimetypes
from collections.abc import Awaitable, Callable, MutableMapping
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote

from datasette.app import Datasette
from datasette.utils.asgi import Response, asgi_send_file

from publisher.database import FILE_NAME as DATABASE
from publisher.database import tables
from publisher.manifest import Manifest
from publisher.promotion import Shelf

Scope = MutableMapping[str, Any]
Channel = Callable[..., Awaitable[Any]]

DATA = "/data"
RETIRE_AFTER_SECONDS = 300

# If rich happens to be installed, Datasette uses it to print request headers with each error.
vars(import_module("datasette.handle_exception"))["rich"] = None


class Server:
    def __init__(self, root: Path) -> None:
        self._shelf = Shelf(root)
        self._switching = asyncio.Lock()
        self._folder: Path | None = None
        self._datasette: Any = None
        self._application: Any = None

    async def __call__(self, scope: Scope, receive: Channel, send: Channel) -> None:
        if scope["type"] != "http":
            return
        if scope["path"].startswith(f"{DATA}/"):
            application = await self._follow_promotion()
            # Datasette adds base_url to its links, and would double a prefix left on the path.
            inner = {"path": scope["path"][len(DATA) :], "raw_path": scope["raw_path"][len(DATA) :]}
            await application({**scope, **inner}, receive, send)
        elif scope["method"] in ("GET", "HEAD"):
            await self._send_page(scope["path"], send)
        else:
            refusal = Response.text("Method not allowed", 405, {"allow": "GET, HEAD"})
            await refusal.asgi_send(send)

    async def _follow_promotion(self) -> Any:
        """Each snapshot gets a new Datasette: one that is running never rereads its file."""
        async with self._switching:
            folder = self._shelf.current.resolve()
            if folder != self._folder:
                datasette = open_datasette(folder)
                await datasette.invoke_startup()
                if self._datasette:
                    retire = self._datasette.executor.shutdown
                    asyncio.get_running_loop().call_later(RETIRE_AFTER_SECONDS, retire, False)
                self._folder, self._datasette, self._application = (
                    folder,
                    datasette,
                    datasette.app(),
                )
            return self._application

    async def _send_page(self, path: str, send: Channel) -> None:
        site = self._shelf.public.resolve()
        file = _within(site, path + "index.html" * path.endswith("/"))
        if file and file.is_dir():
            await Response.redirect(quote(f"/{path.strip('/')}/"), 301).asgi_send(send)
        elif file:
            kind = mimetypes.guess_type(file.name)[0] or "application/octet-stream"
            await asgi_send_file(
                send,
                file,
                content_type=f"{kind}; charset=utf-8" if kind.startswith("text/") else kind,
                chunk_size=1 << 18,
                headers={"x-content-type-options": "nosniff", "cache-control": "no-cache"},
            )
        else:
            page = (site / "404.html").read_text(encoding="utf-8")
            await Response.html(page, 404).asgi_send(send)


def open_datasette(folder: Path) -> Any:
    manifest = Manifest.read(folder)
    described = {
        name: {"description": table.description, "columns": table.columns}
        for name, table in tables().items()
    }
    return Datasette(
        immutables=[str(folder / DATABASE)],
        cache_headers=False,
        settings={"base_url": f"{DATA}/"},
        metadata={
            "title": f"Snapshot {manifest.id}",
            "source": "Simulated data" if manifest.simulated else "The index",
            "source_url": "/",
            "databases": {"index": {"tables": described}},
        },
    )


def _within(site: Path, path: str) -> Path | None:
    """The file or folder at a path, if there is one and it is inside the site."""
    try:
        found = (site / path.lstrip("/")).resolve(strict=True)
    except (OSError, ValueError):
        return None
    return found if found.is_relative_to(site) else None
