"""Answers the requests of one page: from the cache, by a fetch, or with a refusal."""

import asyncio
import base64
import contextlib
import secrets
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from http import HTTPStatus

from trotline.agents.fetcher.cookies import Credentials
from trotline.agents.renderer import rules
from trotline.agents.renderer.browser.devtools import Json
from trotline.agents.renderer.browser.tab import Tab
from trotline.agents.renderer.cache import Answer, ResourceCache, seconds_to_keep
from trotline.agents.renderer.polling import PollingDetector
from trotline.agents.renderer.rules import PageRequest
from trotline.agents.web.http import headers
from trotline.agents.web.http.bodies import inflate
from trotline.agents.web.urls import route_in, split
from trotline.schemas.fetches import Fetch, RenderJob
from trotline.schemas.options import OperatorOptions
from trotline.schemas.rendering import MAX_RESOURCE_BYTES, STATIC_KINDS, MissingResource, Rendering, Resource

# The limits for one page. What the cache answers does not count, and each scroll adds to the first.
MAX_REQUESTS = 200
MAX_REQUESTS_ELSEWHERE = 50
MAX_BYTES = 100 << 20
_REQUESTS_PER_SCROLL = 5
_MAX_NAVIGATIONS = 5
_MAX_LISTED_MISSING = 30
_ATTEMPTS = 3
_ATTEMPTS_ELSEWHERE = 2
_QUEUED_PER_SITE = 3
_REPEAT_DELAY_SECONDS = 0.5
_RETRIED_FAILURES = ("unknown-host", "no-connection", "reset", "cut-short")
# Many scripts wait for a picture to load, or try another when it fails. So each picture is this empty GIF.
_BLANK_PICTURE = Answer(
    status=200,
    headers=[("content-type", "image/gif"), ("access-control-allow-origin", "*")],
    body=base64.b64decode("R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw=="),
)

# Makes a request at its site's pace. The second argument says that an earlier try has failed.
FetchResource = Callable[[PageRequest, bool], Awaitable[Answer]]


@dataclass(frozen=True)
class Shared:
    """What all the pages of one process have in common."""

    options: OperatorOptions
    credentials: Credentials
    cache: ResourceCache


def answer_of(fetch: Fetch, raw_body: bytes) -> Answer:
    exchange = fetch.exchange
    url = fetch.request.url
    kind = fetch.request.resource.kind if fetch.request.resource else "page"
    seconds = exchange.answered_at - exchange.sent_at
    body, failure = inflate(fetch.headers, raw_body, MAX_RESOURCE_BYTES)
    failure = exchange.failure or failure
    if failure:
        may_pass = failure.kind in (*_RETRIED_FAILURES, "timeout")
        return Answer(
            seconds=seconds, missing=MissingResource(url, kind, failure.kind, failure.detail, may_pass)
        )
    challenge = headers.challenge(fetch.headers)
    if challenge:
        return Answer(missing=MissingResource(url, kind, "challenged", challenge))

    missing = None
    if exchange.status >= HTTPStatus.BAD_REQUEST:
        may_pass = exchange.status in (408, 429) or exchange.status >= HTTPStatus.INTERNAL_SERVER_ERROR
        missing = MissingResource(url, kind, f"http-{exchange.status}", may_pass=may_pass)
    return Answer(status=exchange.status, headers=fetch.headers, body=body, seconds=seconds, missing=missing)


def resource_of(job: RenderJob, request: PageRequest, *, partition: int, is_retry: bool) -> Resource:
    assert request.kind
    return Resource(
        id=secrets.token_hex(8),
        render_id=job.request.id,
        page_url=job.request.url,
        partition=partition,
        kind=request.kind,
        method="POST" if request.method == "POST" else "GET",
        headers=rules.headers_to_send(request),
        body=request.body,
        is_retry=is_retry,
    )


class PageRequests:
    def __init__(self, tab: Tab, job: RenderJob, page: Answer, fetch: FetchResource, shared: Shared) -> None:
        """`page` is the page's own response, which has been fetched already."""
        self._tab = tab
        self._job = job
        self._page: Answer | None = page
        self._fetch = fetch
        self._shared = shared
        self._url = split(job.request.url)
        self._tasks: set[asyncio.Task[None]] = set()
        self._awaited: set[asyncio.Task[None]] = set()
        # A page has few requests in a site's queue at a time, so that other pages get their turn there.
        self._site_slots: defaultdict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(_QUEUED_PER_SITE)
        )
        self._requests_elsewhere = 0
        self._bytes = 0
        self._navigations = 0
        self._shown_cookies: dict[str, str] = {}

        self.report = Rendering(was_shell=job.is_shell)
        self.polling = PollingDetector()
        self.answers = 0  # How many requests have been answered, apart from pictures and repeats.
        # Once the page shows its text, it is kept, and where it wants to go is only noted.
        self.may_navigate = True
        self.refused_move = ""

    @property
    def are_open(self) -> bool:
        return bool(self._awaited)

    async def wait_until_answered(self) -> None:
        while self._awaited:
            await self._tab.devtools.wait_for(next(iter(self._awaited)))
            await asyncio.sleep(0)  # The task's callbacks take it off the list.

    def cancel(self) -> None:
        for task in self._tasks:
            task.cancel()

    def note_missing(self, missing: MissingResource) -> None:
        if missing not in self.report.missing and len(self.report.missing) < _MAX_LISTED_MISSING:
            self.report.missing.append(missing)

    def handle(self, paused: Json) -> None:
        request = PageRequest.of(paused, self._tab.frame_id)
        if request.kind == "page" and self._page:
            self._respond(request, self._page)
            self._page = None
        elif request.resource_type == "Image":
            self._respond(request, _BLANK_PICTURE, cache_seconds=int(self._job.cache_seconds))
        elif request.method == "OPTIONS" and request.header("access-control-request-method"):
            self._respond(request, Answer(status=204, headers=rules.preflight_headers(request)))
        elif rules.is_needless(request):
            self._fail(request)
        else:
            self._handle_needed(request)

    def _handle_needed(self, request: PageRequest) -> None:
        refusal = rules.refusal_of(request, self._url.site, allows_post=self._shared.options.allow_post)
        if refusal:
            self._respond(request, Answer(missing=refusal))
            return
        if request.kind == "page" and not self._may_move_to(request.url):
            self.refused_move = request.url + route_in(request.raw_url)
            self._fail(request)
            return

        repeated = self.polling.answer_to_repeat(request.url, request.body, time.monotonic())
        task = asyncio.create_task(self._repeat(request, repeated) if repeated else self._serve(request))
        self._tasks.add(task)
        if not repeated:
            self._awaited.add(task)
        task.add_done_callback(self._on_done)

    def _on_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        self._awaited.discard(task)
        if not task.cancelled() and task.exception():
            self._tab.devtools.mark_broken(f"a request could not be answered: {task.exception()!r}")

    def _may_move_to(self, url: str) -> bool:
        """Another origin's page is not this one. It is left to the scope, as a redirect is."""
        self._navigations += 1
        is_same_origin = split(url).origin == self._url.origin
        return self.may_navigate and is_same_origin and self._navigations <= _MAX_NAVIGATIONS

    async def _repeat(self, request: PageRequest, answer: Answer) -> None:
        await asyncio.sleep(_REPEAT_DELAY_SECONDS)
        self._respond(request, answer)

    async def _serve(self, request: PageRequest) -> None:
        cache = self._shared.cache
        key = self._cache_key(request)
        is_static = request.kind in STATIC_KINDS
        async with cache.locked(key) if is_static else contextlib.nullcontext():
            answer = cache.get(key)
            if answer:
                self.report.cached += 1
            else:
                answer = await self._fetch_within_limits(request, key)
        self.polling.note_answer(request.url, request.body, answer, time.monotonic())
        self.answers += 1
        self._respond(request, answer, cache.seconds_left(key))

    def _cache_key(self, request: PageRequest) -> tuple[object, ...]:
        """A response may depend on the headers that a script has set, and on whether cookies were sent."""
        sent = {name: value for name, value in rules.headers_to_send(request).items() if name != "Referer"}
        is_own_site = split(request.url).site == self._url.site
        crawl = (self._job.request.crawl_id, self._job.run)
        return (crawl, request.method, request.url, request.body, is_own_site, tuple(sorted(sent.items())))

    async def _fetch_within_limits(self, request: PageRequest, key: tuple[object, ...]) -> Answer:
        assert request.kind
        site = split(request.url).site
        is_own_site = site == self._url.site
        attempts = _ATTEMPTS if is_own_site else _ATTEMPTS_ELSEWHERE
        for attempt in range(attempts):
            async with self._site_slots[site]:
                limit = self._reached_limit(is_own_site=is_own_site)
                if limit:
                    return Answer(missing=request.refused("page-limit", limit))
                self.report.requests += 1
                if is_own_site:
                    self._take_cookies(request)
                else:
                    self._requests_elsewhere += 1
                answer = await self._fetch(request, attempt > 0)
            self._bytes += len(answer.body)
            if not _is_worth_retrying(request, answer):
                break

        if request.method == "GET" and request.kind != "page":
            seconds = seconds_to_keep(answer, request.kind, self._job.cache_seconds, is_own_site=is_own_site)
            self._shared.cache.put(key, answer, seconds)
        return answer

    def _reached_limit(self, *, is_own_site: bool) -> str:
        max_requests = MAX_REQUESTS + _REQUESTS_PER_SCROLL * self._job.scroll
        if self.report.requests >= max_requests:
            return f"{max_requests:,} requests"
        if not is_own_site and self._requests_elsewhere >= MAX_REQUESTS_ELSEWHERE:
            return f"{MAX_REQUESTS_ELSEWHERE} requests to other sites"
        return f"{MAX_BYTES >> 20} MiB" if self._bytes > MAX_BYTES else ""

    # The fetcher keeps the cookies. These two keep the browser's in step, for the page's own site.

    def _take_cookies(self, request: PageRequest) -> None:
        pairs = [pair.strip().partition("=") for pair in request.header("cookie").split(";")]
        changed = {
            name: value for name, sign, value in pairs if sign and self._shown_cookies.get(name) != value
        }
        self._shown_cookies |= changed
        self._shared.credentials.store_script_cookies(request.url, changed)

    def _cookie_headers(self, request: PageRequest) -> headers.Headers:
        if request.kind not in ("page", "data") or split(request.url).site != self._url.site:
            return []
        visible = self._shared.credentials.cookies_for_scripts(request.url)
        changed = {name: value for name, value in visible.items() if self._shown_cookies.get(name) != value}
        self._shown_cookies |= changed
        return [("set-cookie", f"{name}={value}; Path=/") for name, value in changed.items()]

    def _respond(self, request: PageRequest, answer: Answer, cache_seconds: int = 0) -> None:
        if answer.missing:
            self.note_missing(answer.missing)
        # The page stays as it is if the one that it moves to is not there.
        if not answer.status or (answer.missing and request.kind == "page"):
            self._fail(request)
            return
        shown = rules.headers_to_show(answer.headers, request.kind, cache_seconds)
        shown += self._cookie_headers(request)
        lines = [f"{name}: {value}".encode("latin-1", "replace") for name, value in shown]
        self._tab.devtools.send(
            "Fetch.fulfillRequest",
            requestId=request.id,
            responseCode=answer.status,
            responsePhrase="OK",  # Without one, the browser refuses a status that it does not know.
            binaryResponseHeaders=base64.b64encode(b"\0".join(lines)).decode(),
            body=base64.b64encode(answer.body).decode(),
        )

    def _fail(self, request: PageRequest) -> None:
        # With any other reason, the browser would put its own error page in a frame.
        reason = "Aborted" if request.kind in ("page", "frame") else "BlockedByClient"
        self._tab.devtools.send("Fetch.failRequest", requestId=request.id, errorReason=reason)


def _is_worth_retrying(request: PageRequest, answer: Answer) -> bool:
    """A POST is made again only if the site has said that it did not take it."""
    if not answer.missing or not answer.missing.may_pass:
        return False
    if request.method == "POST":
        return answer.status == HTTPStatus.TOO_MANY_REQUESTS
    return bool(answer.status) or answer.missing.reason in _RETRIED_FAILURES
