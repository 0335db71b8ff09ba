"""A scripted HTTP server on this machine, standing in for a provider."""

import json
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    json: object


@dataclass
class Response:
    body: object
    """Bytes, an iterator of bytes to send as they come, or anything else as JSON."""
    status: int = 200
    headers: dict = field(default_factory=dict)


class Loopback:
    def __init__(self):
        self.requests = []
        self.respond = lambda request: Response({}, 500)
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.loopback = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def script(self, *responses):
        """Give these responses, or bodies, in order. The last one repeats."""
        queue = list(responses)
        self.respond = lambda request: queue.pop(0) if len(queue) > 1 else queue[0]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        address = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(
            address.path, dict(parse_qsl(address.query)), headers, json.loads(sent or "null")
        )
        self.server.loopback.requests.append(request)
        response = self.server.loopback.respond(request)
        if not isinstance(response, Response):
            response = Response(response)
        body, headers = response.body, {"content-type": "application/json"}
        if not isinstance(body, Iterator):
            whole = body if isinstance(body, bytes) else json.dumps(body).encode()
            body, headers["content-length"] = [whole], len(whole)
        headers |= response.headers
        with suppress(OSError):  # the client may have timed out
            self.send_response(response.status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            for chunk in body:
                self.wfile.write(chunk)

    do_GET = do_POST

    def log_message(self, *_):
        pass
