"""Runs the scheduler's render jobs, and sends what their pages ask for to the sites' owners.

A job starts after the scheduler's commit, as a request does, and its result goes to the fetches topic. A job
that dies with its worker is noticed by the partition's next owner, which starts it again.
"""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Awaitable, Callable, Container
from dataclasses import dataclass, field
from functools import partial

from trotline.agents.fetcher.cookies import Credentials
from trotline.agents.renderer.browser.pool import BrowserPool
from trotline.agents.renderer.cache import Answer, ResourceCache
from trotline.agents.renderer.page import Rendered, failed, render
from trotline.agents.renderer.requests import Shared, answer_of, resource_of
from trotline.agents.renderer.rules import PageRequest
from trotline.agents.web.http.bodies import pack, unpack
from trotline.agents.web.http.headers import HTML_TYPES, media_type
from trotline.agents.web.urls import split
from trotline.schemas.control import Worker
from trotline.schemas.errors import BadMessage
from trotline.schemas.fetches import Failure, Fetch, RenderJob, ResourceResponse, decode_fetch
from trotline.schemas.rendering import (
    MAX_RESOURCE_WAIT_SECONDS,
    MissingResource,
    RenderEnded,
    Rendering,
    ResourceRequest,
)
from trotline.schemas.wire import body_of, encode, header_of
from trotline.streams.process.tasks import spawn
from trotline.streams.topics import Incoming, Outgoing, Topic, partition_of

# A page's response is kept for its job within this limit. If it has gone, it is fetched again.
_MAX_KEPT_BYTES = 32 << 20
# Another site, which may only count visitors, holds a page up for this long or for this many of its delays.
_WAIT_ELSEWHERE_SECONDS = 60
_WAIT_ELSEWHERE_DELAYS = 20
# Searching for these saves decoding every fetch.
_RESPONSE_START = b'{"type":"resource-response"'
_RESOURCE_MARK = b'"resource":{'
_RENDERS_MARK = b'"renders":true'

# A partition and a job's id.
JobKey = tuple[int, str]


@dataclass
class _Running:
    job: RenderJob
    partition: int
    unanswered: Counter[str] = field(default_factory=Counter)  # By site.


class Renderer:
    def __init__(
        self,
        send: Callable[[list[Outgoing], int], Awaitable[object]],
        partitions: int,
        worker: Worker,
        credentials: Credentials,
    ) -> None:
        """`send` also takes how far a receiver must have read the control topic."""
        options = worker.operator_options
        self._send = send
        self._partitions = partitions
        self._worker = worker
        self._shared = Shared(options, credentials, ResourceCache())
        self._pool = BrowserPool(options.browser, options.render_concurrency)
        self._tasks: dict[JobKey, asyncio.Task[None]] = {}
        self._awaited: dict[str, asyncio.Future[Answer]] = {}  # By resource id.
        self._pages: dict[str, bytes] = {}  # Messages of the fetches topic by request id, the oldest first.
        self._kept_bytes = 0
        self._warned_crawls: set[str] = set()
        self._is_stopped = False

    # What the scheduler's agent calls

    def start(self, partition: int, job: RenderJob) -> None:
        if self._is_stopped:
            return  # The next worker starts it again.
        key = (partition, job.request.id)
        task = spawn(self._run(_Running(job, partition)))
        self._tasks[key] = task
        task.add_done_callback(lambda _: self._tasks.pop(key))

    def running(self, partition: int) -> list[str]:
        return [job_id for its_partition, job_id in self._tasks if its_partition == partition]

    def cancel(self, partition: int, job_id: str) -> None:
        task = self._tasks.get((partition, job_id))
        if task and not task.cancelling():
            task.cancel()

    def keep_only(self, still_awaited: Container[JobKey]) -> None:
        for key in self._tasks:
            if key not in still_awaited:
                self.cancel(*key)

    async def stop(self) -> None:
        self._is_stopped = True
        self.keep_only(())
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)
        await self._pool.close()

    # What the reader's agent calls

    async def take(self, batch: list[Incoming]) -> list[Incoming]:
        """Takes from a batch of the fetches topic what pages are waiting for. Returns what is to be read."""
        to_read = []
        forwarded = []
        for message in batch:
            header = header_of(message.value)
            decoded = _decode_if_ours(header)
            if isinstance(decoded, ResourceResponse):
                self._deliver(decoded, message.value)
                continue
            if decoded and decoded.request.resource:
                forwarded += self._pass_to_page(decoded, message)
                # The scheduler needs only its status and its headers.
                message = Incoming(message.topic, message.partition, message.offset, header, message.key)
            elif decoded and _may_be_rendered(decoded):
                self._keep_page(decoded.request.id, message.value)
            to_read.append(message)
        if forwarded:
            await self._send(forwarded, 0)
        return to_read

    def _pass_to_page(self, fetch: Fetch, message: Incoming) -> list[Outgoing]:
        """Returns a copy for the page's partition, unless the page is in one of this worker's browsers."""
        resource = fetch.request.resource
        assert resource
        failure = fetch.exchange.failure
        if failure and failure.kind == "local":
            return []  # The scheduler makes the request again.
        response = ResourceResponse(resource_id=resource.id, fetch=fetch)
        if resource.id in self._awaited or resource.partition == message.partition:
            self._deliver(response, message.value)
            return []
        value = encode(response, body_of(message.value))
        return [Outgoing(Topic.FETCHES, resource.partition, split(resource.page_url).site, value)]

    def _deliver(self, response: ResourceResponse, value: bytes) -> None:
        future = self._awaited.get(response.resource_id)
        if future is None or future.done():
            return
        if response.fetch:
            future.set_result(answer_of(response.fetch, unpack(response.fetch, value)))
        else:
            future.set_result(Answer(missing=response.missing))

    def _keep_page(self, request_id: str, value: bytes) -> None:
        self._take_page(request_id)
        self._pages[request_id] = value
        self._kept_bytes += len(value)
        while self._kept_bytes > _MAX_KEPT_BYTES:
            self._take_page(next(iter(self._pages)))

    def _take_page(self, request_id: str) -> bytes:
        value = self._pages.pop(request_id, b"")
        self._kept_bytes -= len(value)
        return value

    # One job

    async def _run(self, running: _Running) -> None:
        try:
            fetch, body = await self._render(running)
        finally:
            self._withdraw(running)
        fetch.worker = self._worker.id
        self._warn_only_once(fetch)
        site = running.job.request.site
        await self._send([Outgoing(Topic.FETCHES, running.partition, site, pack(fetch, body))], 0)

    def _warn_only_once(self, fetch: Fetch) -> None:
        """A crawl of many sites would otherwise hear it from each."""
        if fetch.rendering and fetch.request.crawl_id in self._warned_crawls:
            fetch.rendering.warning = ""
        elif fetch.rendering and fetch.rendering.warning:
            self._warned_crawls.add(fetch.request.crawl_id)

    def _withdraw(self, running: _Running) -> None:
        request = running.job.request
        messages = []
        for site, count in running.unanswered.items():
            if count <= 0:
                continue
            ended = RenderEnded(crawl_id=request.crawl_id, site=site, render_id=request.id)
            messages.append(self._to_owner(site, encode(ended)))

        async def send() -> None:
            await self._send(messages, request.control)

        if messages:
            spawn(send())

    def _to_owner(self, site: str, value: bytes) -> Outgoing:
        return Outgoing(Topic.URLS, partition_of(site, self._partitions), site, value)

    async def _render(self, running: _Running) -> Rendered:
        job = running.job
        page = await self._page_of(running)
        if page.status != 200:
            cause = page.missing.reason if page.missing else f"HTTP {page.status}"
            return failed(
                job, Failure("not-rendered", f"it could not be fetched again: {cause}"), Rendering()
            )
        return await render(self._pool, job, page, partial(self._fetch_resource, running), self._shared)

    async def _page_of(self, running: _Running) -> Answer:
        value = self._take_page(running.job.fetch_id)
        if value:
            fetch = decode_fetch(value)
            assert isinstance(fetch, Fetch)
            return answer_of(fetch, unpack(fetch, value))
        url = split(running.job.request.url).without_route
        request = PageRequest(
            id="",
            url=url,
            raw_url=url,
            resource_type="Document",
            kind="page",
            method="GET",
            headers={},
            body=b"",
        )
        return await self._fetch_resource(running, request, is_retry=False)

    async def _fetch_resource(self, running: _Running, request: PageRequest, is_retry: bool) -> Answer:
        job = running.job
        site = split(request.url).site
        resource = resource_of(job, request, partition=running.partition, is_retry=is_retry)
        message = ResourceRequest(crawl_id=job.request.crawl_id, url=request.url, resource=resource)
        future: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._awaited[resource.id] = future
        running.unanswered[site] += 1
        try:
            await self._send([self._to_owner(site, encode(message))], job.request.control)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._longest_wait(site, job)):
                    answer = await future
                running.unanswered[site] -= 1
                return answer
            return Answer(missing=MissingResource(request.url, resource.kind, "no-turn", may_pass=True))
        finally:
            del self._awaited[resource.id]

    def _longest_wait(self, site: str, job: RenderJob) -> float:
        if site == job.request.site:
            return MAX_RESOURCE_WAIT_SECONDS
        delay = self._shared.options.at(site).delay
        return min(max(_WAIT_ELSEWHERE_SECONDS, _WAIT_ELSEWHERE_DELAYS * delay), MAX_RESOURCE_WAIT_SECONDS)


def _decode_if_ours(header: bytes) -> Fetch | ResourceResponse | None:
    if not (header.startswith(_RESPONSE_START) or _RESOURCE_MARK in header or _RENDERS_MARK in header):
        return None
    try:
        decoded = decode_fetch(header)
    except BadMessage:
        return None  # The reader reports it.
    return decoded if isinstance(decoded, Fetch | ResourceResponse) else None


def _may_be_rendered(fetch: Fetch) -> bool:
    is_html = media_type(fetch.headers) in (*HTML_TYPES, "") and not fetch.is_document
    is_whole = fetch.exchange.status == 200 and not fetch.exchange.failure and not fetch.has_same_body
    return fetch.request.read_options.renders and not fetch.rendering and is_html and is_whole
