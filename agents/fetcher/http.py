"""Makes one HTTP request, within a deadline and a size limit. It follows no redirect."""

import asyncio
import ssl
import time
import warnings
from collections.abc import AsyncIterator, ItemsView
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, NamedTuple

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from trotline import __version__
from trotline.agents.fetcher.addresses import check_proxy_target, public_socket
from trotline.agents.fetcher.connections import ConnectionAttempt, Connector, SendDelay, current_attempt
from trotline.agents.fetcher.cookies import Credentials
from trotline.agents.fetcher.downloads import Downloads
from trotline.agents.fetcher.failures import explain
from trotline.agents.fetcher.open_files import open_file_limit, socket_budget
from trotline.agents.web.formats import accept_header
from trotline.agents.web.http.headers import Headers, conditions, values_of
from trotline.agents.web.urls import Url, split
from trotline.schemas.access import Access, redacted
from trotline.schemas.fetches import Exchange, Fetch, Request
from trotline.schemas.options import OperatorOptions

CONNECT_SECONDS = 10
_KEEP_ALIVE_SECONDS = 20  # This outlasts the slow gear, since a TLS handshake costs more than a page.
_HTTPS_PORT = 443
_OP_LEGACY_SERVER_CONNECT = 0x4  # The ssl module has this constant from Python 3.12 on.

_SECRET_HEADERS = {"set-cookie", "set-cookie2", "cookie", "authorization", "proxy-authorization"}
_HEADERS_THAT_THE_READER_NEEDS = {"content-type", "content-encoding", "content-length", "location"}


class Response(NamedTuple):
    fetch: Fetch
    body: bytes  # As the server sent it, so it may be compressed.


class _CasePreservingHeaders(httpx.Headers):
    """httpx hands names to the transport in lower case, which some servers do not understand."""

    def items(self) -> ItemsView[str, str]:
        return {name.decode(): value.decode() for name, value in self.raw}.items()

    def copy(self) -> "_CasePreservingHeaders":
        return _CasePreservingHeaders(self)


def user_agent(contact: str, version: str = __version__) -> str:
    if contact:
        return f"trotline/{version} (+{contact})"
    return f"trotline/{version}"


def _old_tls_context() -> ssl.SSLContext:
    """Accepts outdated protocols and ciphers. Certificates are still checked."""
    context = httpx.create_ssl_context()
    context.set_ciphers("DEFAULT:@SECLEVEL=0")
    context.options |= _OP_LEGACY_SERVER_CONNECT
    with warnings.catch_warnings(action="ignore"):
        context.minimum_version = ssl.TLSVersion.TLSv1
    return context


def _secret_headers(access: Access) -> set[str]:
    """Returns the headers whose values must not be stored. A server may echo those of a login."""
    names = set(_SECRET_HEADERS)
    for login in access.logins:
        names.update(name.lower() for name in login.headers)
    return names - _HEADERS_THAT_THE_READER_NEEDS


def _with_headers_of_page(
    ours: dict[str, str], of_page: dict[str, str], credentials: dict[str, str]
) -> dict[str, str]:
    """A page's header may replace our Accept, but not our User-Agent or a login's header."""
    fixed = {name.lower() for name in (*credentials, "User-Agent", "Accept-Encoding", "Cookie", "Host")}
    added = {name: value for name, value in of_page.items() if name.lower() not in fixed}
    replaced = {name.lower() for name in added}
    return {name: value for name, value in ours.items() if name.lower() not in replaced} | added


def _headers_of(response: httpx.Response) -> Headers:
    return [(name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in response.headers.raw]


class Http:
    def __init__(self, operator_options: OperatorOptions, access: Access) -> None:
        self._options = operator_options
        self._proxy_url = access.proxy or ""
        self.credentials = Credentials(access.logins)
        self._secret_headers = _secret_headers(access)
        self._downloads = Downloads()
        self._default_headers = {
            "User-Agent": user_agent(operator_options.contact),
            "Accept": accept_header(),
            "Accept-Encoding": "gzip",
        }
        self._connectors: list[Connector] = []
        self._transport = self._new_transport(httpx.create_ssl_context())
        self._old_tls_transport: AiohttpTransport | None = None
        if operator_options.old_tls:
            self._old_tls_transport = self._new_transport(_old_tls_context())

    def _new_connector(self, ssl_context: ssl.SSLContext) -> Connector:
        allow_private = self._options.allow_private
        idle_hosts = socket_budget(open_file_limit(), self._options.concurrency).idle_hosts
        pool_options: dict[str, Any] = {
            "limit": 0,
            "keepalive_timeout": _KEEP_ALIVE_SECONDS,
            "idle_hosts": idle_hosts,
        }
        if self._proxy_url.startswith("socks"):
            # Few crawls use it, so the others do not wait for its library to load.
            from trotline.agents.fetcher.socks import SocksConnector

            return SocksConnector(
                self._proxy_url, allow_private=allow_private, ssl=ssl_context, **pool_options
            )
        # With a proxy, every socket goes to the proxy, so `check_proxy_target` checks the host instead.
        socket_factory = None if allow_private or self._proxy_url else public_socket
        return Connector(ssl=ssl_context, socket_factory=socket_factory, **pool_options)

    def _new_transport(self, ssl_context: ssl.SSLContext) -> AiohttpTransport:
        connector = self._new_connector(ssl_context)
        self._connectors.append(connector)
        session = aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())
        http_proxy = httpx.Proxy(self._proxy_url) if self._proxy_url.startswith("http") else None
        # The transport is called directly. httpx's client raises on an odd Location, even with redirects off.
        return AiohttpTransport(verify=ssl_context, client=session, proxy=http_proxy)

    def keep_fewer_idle(self) -> None:
        for connector in self._connectors:
            connector.keep_fewer_idle()

    async def close(self) -> None:
        await self._transport.aclose()
        if self._old_tls_transport:
            await self._old_tls_transport.aclose()

    @asynccontextmanager
    async def answer(self, request: Request, send_delay: SendDelay) -> AsyncIterator[Response]:
        """Makes the request. Its body counts as held in memory until the context is left."""
        timeout = self._options.at(request.site).timeout
        exchange = Exchange(sent_at=time.time(), answered_at=0.0)
        fetch = Fetch(request=request, exchange=exchange)
        attempt = ConnectionAttempt(exchange, send_delay, asyncio.timeout(timeout), timeout)
        current_attempt.set(attempt)
        body = b""
        async with AsyncExitStack() as held:
            try:
                async with attempt.deadline:
                    body = await self._send(fetch, held)
            except Exception as error:  # Whatever a server provokes fails that URL, and not the worker.
                host = split(request.url).authority
                exchange.failure = explain(error, host, attempt, timeout, self._options.proxy)
            if not exchange.answered_at:
                exchange.answered_at = time.time()
            yield Response(fetch, body)

    async def get(self, request: Request) -> Response:
        """Makes the request at once."""
        async with self.answer(request, send_delay=lambda: 0.0) as response:
            return response

    async def can_connect(self, origin: str) -> bool:
        """Opens a connection as a request would, through the proxy and the checks, but sends nothing."""
        has_connected = False

        def hang_up() -> float:
            nonlocal has_connected
            has_connected = True
            raise ConnectionAbortedError

        request = Request(id="", crawl_id="", site=split(origin).site, url=f"{origin}/")
        async with self.answer(request, send_delay=hang_up):
            return has_connected

    def _transport_for(self, url: Url, port: int) -> AiohttpTransport:
        allows_old_tls = any(pattern.covers(url.scheme, url.host, port) for pattern in self._options.old_tls)
        if allows_old_tls and self._old_tls_transport:
            return self._old_tls_transport
        return self._transport

    def _build_request(self, url: str, site: str, request: Request) -> httpx.Request:
        resource = request.resource
        credentials = self.credentials.headers(site, url) if self._uses_credentials(request) else {}
        headers = self._default_headers | credentials | conditions(request.validators)
        if resource:
            headers = _with_headers_of_page(headers, resource.headers, credentials)
        built = httpx.Request(
            resource.method if resource else "GET",
            url,
            headers=headers,
            content=resource.body if resource else None,
            extensions={"timeout": {"connect": CONNECT_SECONDS}},
        )
        built.headers = _CasePreservingHeaders(built.headers)
        return built

    def _uses_credentials(self, request: Request) -> bool:
        return not request.resource or self.credentials.may_send_for(request.resource.page_url, request.site)

    def _without_secrets(self, headers: Headers) -> Headers:
        return [
            (name, "(redacted)" if name in self._secret_headers else redacted(value))
            for name, value in headers
        ]

    async def _send(self, fetch: Fetch, held: AsyncExitStack) -> bytes:
        """Fills in `fetch`, and returns the body."""
        parts = split(fetch.request.url)
        url = parts.without_route if parts.route else fetch.request.url
        if self._proxy_url and not self._options.allow_private:
            await check_proxy_target(parts.host)
        request = self._build_request(url, parts.site, fetch.request)
        transport = self._transport_for(parts, request.url.port or _HTTPS_PORT)
        response = await transport.handle_async_request(request)
        try:
            fetch.exchange.answered_at = time.time()
            fetch.exchange.status = response.status_code
            headers = _headers_of(response)
            if self._uses_credentials(fetch.request):
                self.credentials.store_cookies(parts.site, url, values_of(headers, "set-cookie"))
            fetch.headers = self._without_secrets(headers)
            return await self._downloads.read_body(fetch, response, held)
        finally:
            await response.aclose()
