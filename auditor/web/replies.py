"""What comes of a fetch: a reply within the size limit, or the reason for none."""

import zlib
from dataclasses import dataclass
from typing import Literal

import httpx

REFUSALS = (401, 403, 429)
"""The statuses with which a server turns a visitor away."""


@dataclass(frozen=True)
class Reply:
    url: str
    """Where the redirects ended."""
    status: int
    headers: httpx.Headers
    body: bytes

    @property
    def is_success(self) -> bool:
        return httpx.codes.is_success(self.status)

    @property
    def status_line(self) -> str:
        return f"HTTP {self.status} {httpx.codes.get_reason_phrase(self.status)}".strip()

    @property
    def content_type(self) -> str:
        return str(self.headers.get("content-type", ""))

    @property
    def media_type(self) -> str:
        return self.content_type.partition(";")[0].strip().lower()

    @property
    def is_html(self) -> bool:
        return self.media_type in ("text/html", "application/xhtml+xml")


@dataclass
class NotFetched(Exception):
    url: str
    """Where it stopped, which may be after a redirect."""
    cause: Literal["address", "private", "robots", "no_response", "bad_reply"]
    reason: str
    """A sentence for the reader."""


async def read_body(url: str, response: httpx.Response, largest: int) -> bytes:
    """It unpacks the body itself, because httpx lets one small chunk swell to any size."""
    packing = response.headers.get("content-encoding", "").lower()
    if packing in ("br", "compress", "deflate", "zstd"):
        raise NotFetched(url, "bad_reply", f"The reply is packed as {packing}, not as was asked.")
    is_packed = packing in ("gzip", "x-gzip")
    unpacker = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
    body, received = bytearray(), 0
    assert isinstance(response.stream, httpx.AsyncByteStream)
    async for chunk in response.stream:
        received += len(chunk)
        try:
            body += unpacker.decompress(chunk, largest + 1 - len(body)) if is_packed else chunk
        except zlib.error:
            raise NotFetched(url, "bad_reply", "The reply is not valid gzip.") from None
        if max(len(body), received) > largest:
            raise NotFetched(url, "bad_reply", f"The reply is over {largest / 10**6:g} MB.")
    if is_packed and received and not unpacker.eof:
        raise NotFetched(url, "bad_reply", "The reply was cut short.")
    return bytes(body)
