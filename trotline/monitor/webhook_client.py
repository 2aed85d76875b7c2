"""Makes one attempt to post an alert, and says why it failed. No reason quotes a secret."""

import asyncio
import contextlib
import ssl
import time
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, NamedTuple

import aiohttp
import httpx
import msgspec
import yarl

from trotline import __version__
from trotline.agents.fetcher.connections import ConnectionAttempt, Connector, current_attempt
from trotline.agents.fetcher.failures import explain
from trotline.agents.fetcher.socks import SocksConnector
from trotline.formatting import one_line
from trotline.monitor.webhook_formats import Format, Post
from trotline.schemas.access import redacted
from trotline.schemas.fetches import Exchange
from trotline.schemas.public import Alert

_TIMEOUT_SECONDS = 10
_MAX_ANSWER_BYTES = 1 << 16
_MAX_QUOTED_LENGTH = 200
# A part of the URL that is shorter than this is a word such as "send", and not a token.
_MIN_TOKEN_LENGTH = 8
_HEADERS = {"content-type": "application/json", "user-agent": f"trotline/{__version__}"}
_RETRIABLE_CLIENT_ERRORS = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
# A proxy answers with these when it cannot reach a host, or may not.
_PROXY_STATUSES = (403, 407, 502, 503, 504)


class Failure(NamedTuple):
    reason: str
    is_retriable: bool
    # In seconds, before the next attempt.
    least_wait: float = 0
    # Whether the post may not have reached the webhook, so that another route is worth trying.
    may_be_the_route: bool = False


@dataclass
class WebhookClient:
    url: httpx.URL = field(repr=False)
    format: Format
    ssl_context: ssl.SSLContext
    secret: str = field(default="", repr=False)
    # The proxies to try, in order. The empty string stands for a direct connection.
    routes: tuple[str, ...] = field(default=("",), repr=False)
    # How the last alert was delivered, in words.
    last_route: str = ""

    async def send(self, alert: Alert, runbook: str) -> Failure | None:
        """Returns None if the alert was delivered."""
        post = self.format.post(self.url, alert, runbook, self.secret, time.time())
        failures = []
        for proxy in self.routes:
            failure = await self._post(post, proxy)
            if failure is None:
                self.last_route = f"through the proxy {redacted(proxy)}" if proxy else "directly"
                return None
            failures.append(failure)
            if not failure.may_be_the_route:
                return failure
        reason = "; and without the proxy, ".join(failure.reason for failure in failures)
        return Failure(reason, is_retriable=any(failure.is_retriable for failure in failures))

    async def _post(self, post: Post, proxy: str) -> Failure | None:
        """Connects as the fetcher does, so that proxies and certificates work, and fail, as for sites."""
        exchange = Exchange(sent_at=0.0, answered_at=0.0)
        attempt = ConnectionAttempt(exchange, lambda: 0.0, asyncio.timeout(_TIMEOUT_SECONDS))
        current_attempt.set(attempt)
        body = b""
        try:
            async with (
                attempt.deadline,
                aiohttp.ClientSession(connector=self._connector(proxy)) as session,
                session.post(
                    yarl.URL(str(post.url), encoded=True),
                    data=post.body,
                    headers=_HEADERS,
                    proxy=proxy if proxy.startswith("http") else None,
                    allow_redirects=False,
                ) as response,
            ):
                exchange.status = response.status
                if self.format.confirms or response.content_type == "application/json":
                    body = await _read_start(response)
        except Exception as error:  # Whatever a server provokes fails this post, and not the crawl.
            if not exchange.status:
                return self._connection_failure(error, attempt, proxy)
        return self._refusal(exchange.status, _json_object(body))

    def _connector(self, proxy: str) -> Connector:
        if proxy.startswith("socks"):
            return SocksConnector(proxy, allow_private=True, ssl=self.ssl_context)
        return Connector(ssl=self.ssl_context)

    def _connection_failure(self, error: Exception, attempt: ConnectionAttempt, proxy: str) -> Failure:
        if attempt.written and isinstance(error, TimeoutError):
            reason = f"no answer within {_TIMEOUT_SECONDS} s"
        else:
            reason = explain(error, self.url.host, attempt, _TIMEOUT_SECONDS, redacted(proxy)).detail
        # The fetcher's advice names the options for sites.
        reason, _, _ = reason.partition("; if its TLS is out of date")
        reason = reason.replace("--proxy", "the webhook's proxy").replace("if no site can be reached, ", "")
        return Failure(reason, is_retriable=True, may_be_the_route=not attempt.written)

    def _refusal(self, status: int, answer: dict[str, Any]) -> Failure | None:
        name = self.format.name
        code = self.format.code_in(answer)
        is_temporary = status >= HTTPStatus.INTERNAL_SERVER_ERROR or status in _RETRIABLE_CLIENT_ERRORS
        if isinstance(code, int) and code:
            message = self._quotable(str(answer.get("errmsg") or answer.get("msg") or ""))
            reason = f'{name} answered with code {code}, "{message}"'
            if is_temporary or code in self.format.waits:
                return Failure(reason, is_retriable=True, least_wait=self.format.waits.get(code, 0))
            return Failure(f"{reason}; {self.format.advice_for(message)}", is_retriable=False)
        if not httpx.codes.is_success(status):
            reason = f"HTTP {status}" if is_temporary else f"HTTP {status}; check its URL"
            return Failure(reason, is_temporary, may_be_the_route=status in _PROXY_STATUSES)
        if self.format.confirms and code != 0:
            reason = f"the answer is not one that {name} gives; check the URL and --webhook-format"
            return Failure(reason, is_retriable=True)
        return None

    def _quotable(self, message: str) -> str:
        """A service may quote the token that it refuses."""
        url_parts = [*self.url.path.split("/"), *self.url.params.values()]
        tokens = [part for part in url_parts if len(part) >= _MIN_TOKEN_LENGTH]
        for secret in filter(None, [self.secret, self.url.password, *tokens]):
            message = message.replace(secret, "[secret]")
        return one_line(message)[:_MAX_QUOTED_LENGTH]


async def _read_start(response: aiohttp.ClientResponse) -> bytes:
    try:
        return await response.content.readexactly(_MAX_ANSWER_BYTES)
    except asyncio.IncompleteReadError as end:
        return end.partial


def _json_object(body: bytes) -> dict[str, Any]:
    with contextlib.suppress(msgspec.DecodeError, ValueError, RecursionError):
        return msgspec.json.decode(body, type=dict[str, Any])
    return {}
