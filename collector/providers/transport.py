"""How every adapter's HTTP client reads a reply: never more of it than a reply can need."""

import ssl
import zlib
from functools import cache
from typing import Any

import httpx

from collector.providers.failures import Failure
from evidence.settings import Platform

LARGEST_BODY = 16_000_000
"""In bytes, both as sent and as unpacked."""


def plain_client(platform: Platform, origin: str = "", **options: Any) -> httpx.AsyncClient:
    """For a provider that is called without an SDK."""
    return httpx.AsyncClient(
        base_url=platform.base_url or origin,
        timeout=platform.timeout_seconds,
        limits=httpx.Limits(max_connections=platform.concurrency),
        verify=_trusted_certificates(),
        event_hooks=bounding_hooks(),
        **options,
    )


def bounding_hooks() -> dict[str, list[Any]]:
    """The `event_hooks` for a client of httpx, or of the SDKs' httpx2."""
    return {"request": [_accept_only_gzip], "response": [_read_within_limit]}


@cache
def _trusted_certificates() -> ssl.SSLContext:
    """Loading them is most of the cost of making a client."""
    return httpx.create_ssl_context()


async def _accept_only_gzip(request: httpx.Request) -> None:
    request.headers["accept-encoding"] = "gzip"


async def _read_within_limit(response: httpx.Response) -> None:
    """It unpacks the body itself, because httpx lets one small chunk swell to any size."""
    is_packed = response.headers.get("content-encoding", "").lower() == "gzip"
    unpacker = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
    body = bytearray()
    async for chunk in response.aiter_raw():
        body += unpacker.decompress(chunk, LARGEST_BODY + 1 - len(body)) if is_packed else chunk
        if max(len(body), response.num_bytes_downloaded) > LARGEST_BODY:
            raise Failure("bad_reply", f"The body is over {LARGEST_BODY // 10**6} MB.")
    response._content = bytes(body)  # where the client keeps a body that it has read
