"""Scripted websites, and a network on which nothing but they can be reached.

    site = Website({"/": html("Quorva", "<p>Hello</p>"), "/robots.txt": robots("User-agent: *")})
    site.statuses["GPTBot"] = 403
    network = Web({"quorva.example": site}).network

A website answers in memory. Inside `with site:` it is served on loopback instead, at `site.url`.
"""

import json
import socket
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from auditor.web.fetching import Network

PUBLIC_ADDRESS = "11.22.33.44"
"""Made up. It passes the guard, and no connection is ever opened to it."""


@dataclass
class Served:
    body: str | bytes | Iterable[bytes] = ""
    """Chunks are sent as they come, on loopback only."""
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Visit:
    path: str
    headers: dict

    @property
    def user_agent(self):
        return self.headers["user-agent"]


def html(title, body="", *, head="", links=(), schema=None):
    anchors = "".join(f'<a href="{link}">More</a>' for link in links)
    if schema:
        head += f'<script type="application/ld+json">{json.dumps(schema)}</script>'
    return (
        f'<!doctype html><html><head><meta charset="utf-8"><title>{title}</title>{head}</head>'
        f"<body>{body}<nav>{anchors}</nav></body></html>"
    )


def robots(*lines):
    return Served("\n".join(lines) + "\n", headers={"content-type": "text/plain"})


def redirect(location, status=301):
    return Served(status=status, headers={"location": location})


class Website:
    def __init__(self, pages=None, statuses=None):
        self.pages = dict(pages or {})
        """By path: HTML or a Served. Any other path is a 404."""
        self.statuses = dict(statuses or {})
        """By a word of the user agent: the status that it gets for all but robots.txt."""
        self.visits = []
        self.port = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"

    @property
    def paths(self):
        return [visit.path for visit in self.visits]

    def answer(self, path, headers):
        self.visits.append(visit := Visit(path, headers))
        page = self.pages.get(path, self.pages.get(path.partition("?")[0], Served("Gone", 404)))
        for word, status in self.statuses.items():
            if word in visit.user_agent and path != "/robots.txt":
                page = Served("Turned away", status)
        if not isinstance(page, Served):
            page = Served(page)
        body = page.body.encode() if isinstance(page.body, str) else page.body
        return Served(body, page.status, {"content-type": "text/html"} | page.headers)

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.website, self.port = self, self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class Web(httpx.AsyncBaseTransport):
    """Websites by host name. Any other name fails to resolve, unless `addresses` has it."""

    def __init__(self, sites=None, addresses=None):
        self.sites = dict(sites or {})
        self.addresses = dict(addresses or {})
        """What a name resolves to, in place of the public address. Nothing connects there."""
        self.looked_up, self.requests, self.waits = [], [], []
        self.network = Network(self._resolve, self, self._wait)

    def _resolve(self, host):
        self.looked_up.append(host)
        if host not in self.sites and host not in self.addresses:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return self.addresses.get(host, [PUBLIC_ADDRESS])

    async def _wait(self, seconds):
        self.waits.append(seconds)

    async def handle_async_request(self, request):
        self.requests.append(request)
        site = self.sites.get(request.extensions["sni_hostname"])
        if site is None:
            raise httpx.ConnectError("Connection refused")
        if site.port is None:
            served = site.answer(request.url.raw_path.decode(), dict(request.headers))
            stream = httpx.ByteStream(served.body)
            return httpx.Response(served.status, headers=served.headers, stream=stream)
        url = request.url.copy_with(scheme="http", host="127.0.0.1", port=site.port)
        # Plain HTTP needs no certificates, and loading them is slow.
        loopback = httpx.AsyncHTTPTransport(False, limits=httpx.Limits(max_keepalive_connections=0))
        return await loopback.handle_async_request(
            httpx.Request("GET", url, headers=request.headers)
        )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        served = self.server.website.answer(self.path, headers)
        with suppress(OSError):  # the fetcher may have hung up
            self.send_response(served.status)
            for name, value in served.headers.items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in [served.body] if isinstance(served.body, bytes) else served.body:
                self.wfile.write(chunk)

    def log_message(self, *_):
        pass
