"""One HTTP request, within a deadline and a size cap. Follows no redirect and keeps no cookie."""

import asyncio
import os
import socket
import ssl
import time
from collections.abc import AsyncIterator, ItemsView
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from trotline import __version__
from trotline.agents.fetcher.addresses import PrivateAddress, public_socket
from trotline.agents.fetcher.connections import Attempt, Connector, Gate, current_attempt
from trotline.agents.reader.headers import may_be_a_page, media_type
from trotline.schemas.options import MAX_PAGE_BYTES, MAX_ROBOTS_BYTES, Bounds
from trotline.schemas.pages import Exchange, Failure, Fetch, Request

CONNECT_SECONDS = 10
_KEEP_ALIVE_SECONDS = 20  # outlasts the slow gear, since a TLS handshake costs more than a page
# Only so many large bodies are held at a time. The rest wait in their servers' buffers.
_LARGE_BYTES, _LARGE_AT_ONCE = 512 << 10, 8
_SECRET_HEADERS = ("set-cookie", "set-cookie2")


class _AsWritten(httpx.Headers):
    """httpx hands names to the transport in lower case, which some servers do not understand."""

    def items(self) -> ItemsView[str, str]:
        return {name.decode(): value.decode() for name, value in self.raw}.items()


def user_agent(contact: str) -> str:
    return f"trotline/{__version__}" + (f" (+{contact})" if contact else "")


class Http:
    def __init__(self, bounds: Bounds) -> None:
        self._timeout, self._large = bounds.timeout, asyncio.Semaphore(_LARGE_AT_ONCE)
        self._headers = {
            "User-Agent": user_agent(bounds.contact),
            "Accept": "text/html,application/xhtml+xml,text/plain;q=0.9,*/*;q=0.1",
            "Accept-Encoding": "gzip",
        }
        trust = httpx.create_ssl_context()
        connector = Connector(
            limit=0,
            ssl=trust,
            keepalive_timeout=_KEEP_ALIVE_SECONDS,
            socket_factory=None if bounds.allow_private else public_socket,
        )
        session = aiohttp.ClientSession(
            connector=connector, cookie_jar=aiohttp.DummyCookieJar(), max_field_size=32 << 10
        )
        # Called directly: httpx's client would raise on an odd Location even with redirects off.
        self._transport = AiohttpTransport(verify=trust, client=session)

    async def close(self) -> None:
        await self._transport.aclose()

    @asynccontextmanager
    async def answer(self, request: Request, gate: Gate) -> AsyncIterator[tuple[Fetch, bytes]]:
        """The body counts as held in memory until the context is left."""
        exchange = Exchange(sent_at=time.time(), answered_at=0.0)
        fetch, body = Fetch(request=request, exchange=exchange), b""
        current_attempt.set(attempt := Attempt(exchange, gate, asyncio.timeout(self._timeout)))
        async with AsyncExitStack() as held:
            try:
                async with attempt.deadline:
                    body = await self._exchange(fetch, held)
            except (
                Exception
            ) as error:  # whatever a server can provoke is that URL's failure, not the worker's
                exchange.failure = self._explain(error, request.url, attempt)
            exchange.answered_at = exchange.answered_at or time.time()
            yield fetch, body

    async def get(self, request: Request) -> tuple[Fetch, bytes]:
        async with self.answer(request, gate=lambda: 0.0) as answer:
            return answer

    async def _exchange(self, fetch: Fetch, held: AsyncExitStack) -> bytes:
        limits = {"timeout": {"connect": CONNECT_SECONDS}}
        asked = httpx.Request("GET", fetch.request.url, headers=self._headers, extensions=limits)
        asked.headers = _AsWritten(asked.headers)
        response = await self._transport.handle_async_request(asked)
        try:
            fetch.exchange.answered_at, fetch.exchange.status = time.time(), response.status_code
            for raw_name, value in response.headers.raw:
                name = raw_name.decode("latin-1").lower()
                fetch.headers.append(
                    (name, "(redacted)" if name in _SECRET_HEADERS else value.decode("latin-1"))
                )
            return await self._read_body(fetch, response, held)
        finally:
            await response.aclose()

    async def _read_body(self, fetch: Fetch, response: httpx.Response, held: AsyncExitStack) -> bytes:
        """Leaves the body as the server encoded it. One that nothing will read is not downloaded."""
        for_robots, declared = (
            fetch.request.robots_for is not None,
            response.headers.get("content-length", ""),
        )
        size = int(declared) if declared.isascii() and declared.isdigit() else None
        wanted = response.is_success and (for_robots or may_be_a_page(media_type(fetch.headers)))
        if not wanted and (size is None or size > 16 << 10):  # a short one is read, to keep the connection
            return b""
        too_large = Failure("too-large", f"the body is over the limit of {MAX_PAGE_BYTES >> 20} MiB")
        if size and size > MAX_PAGE_BYTES and not for_robots:
            fetch.exchange.failure = too_large
            return b""
        body = bytearray()
        async for chunk in response.aiter_raw():
            if len(body) <= _LARGE_BYTES < len(body) + len(chunk):
                with current_attempt.get().off_the_clock():
                    await held.enter_async_context(self._large)
            body += chunk
            if for_robots and len(body) > MAX_ROBOTS_BYTES:
                break
            if len(body) > MAX_PAGE_BYTES:
                fetch.exchange.failure = too_large
                return b""
        return bytes(body)

    def _explain(self, error: BaseException, url: str, attempt: Attempt) -> Failure:
        host = url.split("/")[2]
        causes = [error]
        while cause := getattr(causes[-1], "os_error", None) or causes[-1].__cause__:
            if cause in causes:
                break
            causes.append(cause)
        for cause in reversed(causes):
            if isinstance(cause, PrivateAddress):
                return Failure("private-address", f"{host} is {cause}; add --allow-private to crawl it")
            if isinstance(cause, ssl.SSLCertVerificationError):
                return Failure("tls", f"the TLS certificate of {host} is not valid: {cause.verify_message}")
            if isinstance(cause, ssl.SSLError) and not attempt.written:
                return Failure("tls", f"the TLS handshake with {host} failed: {cause.reason or cause}")
            if isinstance(cause, socket.gaierror | aiohttp.ClientConnectorDNSError):
                return Failure("unknown-host", f"the name {host} was not found in DNS")
        timed_out = isinstance(error, TimeoutError | httpx.TimeoutException)
        code = getattr(causes[-1], "errno", None)
        said = os.strerror(code).lower() if code else " ".join(str(causes[-1]).split())[:200]
        if not attempt.written:
            return Failure("no-connection", f"no connection to {host}: {'timed out' if timed_out else said}")
        if timed_out:
            return Failure("timeout", f"no whole answer within {self._timeout:g} s (--timeout)")
        if attempt.exchange.status:
            return Failure("cut-short", "the body ended early")
        return Failure("reset", f"no usable answer: {said}")
