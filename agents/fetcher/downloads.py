"""Downloads as much of a response's body as the reader will use, within the limits on size and memory."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from typing import IO

import httpx

from trotline.agents.fetcher.connections import current_attempt
from trotline.agents.fetcher.framing import BadResponse
from trotline.agents.web.file_formats import SNIFFED_BYTES, is_document
from trotline.agents.web.formats import expected_format, page_format_of
from trotline.agents.web.http.bodies import inflate, too_large
from trotline.agents.web.http.file_names import file_name, stated_name
from trotline.agents.web.http.headers import media_type
from trotline.schemas.fetches import Fetch
from trotline.schemas.options import MAX_DOCUMENT_BYTES, MAX_ROBOTS_BYTES
from trotline.schemas.rendering import MAX_RESOURCE_BYTES

# A large body is downloaded to disk, so that a slow one keeps no other waiting. Only a few of those that are
# complete are held in memory at a time.
_LARGE_BODY_BYTES = 512 << 10
_MAX_LARGE_BODIES = 8
_LARGE_CHUNKS_AT_ONCE = 2
# A body of no use is still read if it is this short, so that the connection can be used again.
_MAX_DRAINED_BYTES = 16 << 10
_DRAIN_SECONDS = 2
# A document that keeps coming at this rate does not time out.
_MIN_DOCUMENT_BYTES_PER_SECOND = 100_000
_TYPES_WITHOUT_TEXT = ("image/", "video/", "audio/", "font/", "text/event-stream")

Chunks = AsyncIterator[bytes]


def _content_length(response: httpx.Response) -> int | None:
    value = response.headers.get("content-length", "")
    return int(value) if value.isascii() and value.isdigit() else None


async def _drain_if_short(response: httpx.Response, chunks: Chunks) -> bytes:
    length = _content_length(response)
    if length is None or length > _MAX_DRAINED_BYTES:
        return b""
    try:
        async with asyncio.timeout(_DRAIN_SECONDS):
            return b"".join([chunk async for chunk in chunks])
    except (httpx.TransportError, BadResponse, OSError):
        return b""  # A redirect or a 404 stands, even if its body is shorter than it says.


async def _head_of(chunks: Chunks) -> bytes:
    head = b""
    async for chunk in chunks:
        head += chunk
        if len(head) >= SNIFFED_BYTES:
            break
    return head


async def _after(head: bytes, chunks: Chunks) -> Chunks:
    yield head
    async for chunk in chunks:
        yield chunk


def _is_document(fetch: Fetch, head: bytes) -> bool:
    return is_document(
        inflate(fetch.headers, head, SNIFFED_BYTES).body,
        media_type(fetch.headers),
        file_name(fetch.headers, fetch.request.url),
        is_download=bool(stated_name(fetch.headers)),
    )


async def _load(file: IO[bytes], slots: asyncio.Semaphore, held: AsyncExitStack) -> bytes:
    """Returns what has been written to the file. If that is large, it first waits for one of the slots."""
    if file.tell() > _LARGE_BODY_BYTES:
        with current_attempt.get().deadline_paused():
            await held.enter_async_context(slots)
    file.seek(0)
    return file.read()


class Downloads:
    def __init__(self) -> None:
        self._large_body_slots = asyncio.Semaphore(_MAX_LARGE_BODIES)
        self._large_chunk_turns = asyncio.Semaphore(_LARGE_CHUNKS_AT_ONCE)
        self._large_document_slot = asyncio.Semaphore(1)

    async def read_body(self, fetch: Fetch, response: httpx.Response, held: AsyncExitStack) -> bytes:
        """The body counts as held in memory until `held` is closed."""
        chunks = response.aiter_raw()
        if fetch.request.resource and not response.is_redirect:
            return await self._download_resource(fetch, response, chunks, held)
        if not response.is_success:
            return await _drain_if_short(response, chunks)
        if fetch.request.robots_for:
            return await self._download(fetch, chunks, MAX_ROBOTS_BYTES, held)
        declared_length = _content_length(response) or 0
        if fetch.request.wants_document and response.status_code == httpx.codes.OK:
            head = await _head_of(chunks)
            chunks = _after(head, chunks)
            if _is_document(fetch, head):
                return await self._download_document(fetch, chunks, declared_length, held)

        expected = expected_format(fetch.request, media_type(fetch.headers))
        if expected is None:
            return await _drain_if_short(response, chunks)
        limit = expected.max_bytes
        if expected.may_list_urls:
            return await self._download(fetch, chunks, limit, held)
        return await self._download_whole(fetch, chunks, declared_length, limit, held)

    async def _download_resource(
        self, fetch: Fetch, response: httpx.Response, chunks: Chunks, held: AsyncExitStack
    ) -> bytes:
        """A page's scripts may read the body of an error too."""
        assert fetch.request.resource
        stated_type = media_type(fetch.headers)
        is_shown = fetch.request.resource.kind in ("page", "frame")
        is_file = is_shown and bool(stated_type) and page_format_of(stated_type) is None
        if is_file or stated_type.startswith(_TYPES_WITHOUT_TEXT):
            return await _drain_if_short(response, chunks)
        declared_length = _content_length(response) or 0
        return await self._download_whole(fetch, chunks, declared_length, MAX_RESOURCE_BYTES, held)

    async def _download_whole(
        self, fetch: Fetch, chunks: Chunks, declared_length: int, limit: int, held: AsyncExitStack
    ) -> bytes:
        """A part of a page or a resource is of no use, so one that is longer than `limit` fails the fetch."""
        if declared_length <= limit:
            body = await self._download(fetch, chunks, limit, held)
            if len(body) <= limit:
                return body
        fetch.exchange.failure = too_large(limit)
        return b""

    async def _download(self, fetch: Fetch, chunks: Chunks, limit: int, held: AsyncExitStack) -> bytes:
        """Reads the body to its end, or until it is longer than `limit`."""
        with tempfile.SpooledTemporaryFile(_LARGE_BODY_BYTES) as file:
            async for chunk in chunks:
                fetch.exchange.size += file.write(chunk)
                if fetch.exchange.size > limit:
                    break
                if fetch.exchange.size > _LARGE_BODY_BYTES:
                    await self._wait_for_turn()
            return await _load(file, self._large_body_slots, held)

    async def _wait_for_turn(self) -> None:
        """Many quick downloads would make each turn of the event loop long, and all other work slow."""
        with current_attempt.get().deadline_paused():
            async with self._large_chunk_turns:
                await asyncio.sleep(0)

    async def _download_document(
        self, fetch: Fetch, chunks: Chunks, declared_length: int, held: AsyncExitStack
    ) -> bytes:
        exchange = fetch.exchange
        if declared_length > MAX_DOCUMENT_BYTES:
            exchange.failure = too_large(MAX_DOCUMENT_BYTES)
            return b""
        attempt = current_attempt.get()
        with tempfile.SpooledTemporaryFile(_LARGE_BODY_BYTES) as file:
            async for chunk in chunks:
                exchange.size += file.write(chunk)
                if exchange.size > MAX_DOCUMENT_BYTES:
                    exchange.failure = too_large(MAX_DOCUMENT_BYTES)
                    return b""
                attempt.extend_deadline(len(chunk) / _MIN_DOCUMENT_BYTES_PER_SECOND)
            fetch.is_document = True
            return await _load(file, self._large_document_slot, held)
