"""Takes the browser's place in the driver, so that the scheduler's part in rendering is tested by itself.

    driver.renderer.pages["https://a.example/"] = Built(article(), asks_for=["https://a.example/data.json"])

A page asks for its resources one after another, by the production messages.
"""

import itertools
import math
from dataclasses import dataclass, field

from trotline.agents.web.http.bodies import pack
from trotline.agents.web.urls import split
from trotline.schemas.fetches import Exchange, Failure, Fetch, RenderJob, ResourceResponse, decode_fetch
from trotline.schemas.rendering import MissingResource, RenderEnded, Rendering, Resource, ResourceRequest
from trotline.schemas.wire import encode
from trotline.streams.topics import Outgoing, Topic, partition_of

EMPTY_APP = '<html><body><div id="app"></div><script src="/app.js"></script></body></html>'


@dataclass
class Built:
    html: str  # What it shows once it has all that it asks for.
    asks_for: list[str] = field(default_factory=list)
    seconds: float = 0.5
    failures: list[str] = field(default_factory=list)  # The kinds of failure that its first renders end in.
    method: str = "GET"


@dataclass
class _Job:
    job: RenderJob
    partition: int
    page: Built
    to_ask: list[str]
    missing: list[MissingResource] = field(default_factory=list)
    awaited: ResourceRequest | None = None
    done_at: float = math.inf


class ScriptedRenderer:
    def __init__(self, driver):
        self._driver = driver
        self.pages = {}  # By URL. Any other page stays as it was fetched.
        self.started = []  # The URLs of all jobs.
        self.most_at_once = 0
        self._jobs = {}
        self._outbox = []
        self._ids = itertools.count()

    def start(self, partition, job):
        url = job.request.url
        page = self.pages.get(url) or Built(self._driver.pages[url.partition("#")[0]])
        self.started.append(url)
        running = self._jobs[job.request.id] = _Job(job, partition, page, list(page.asks_for))
        self.most_at_once = max(self.most_at_once, len(self._jobs))
        self._go_on(running)

    def running(self, partition):
        return [job_id for job_id, each in self._jobs.items() if each.partition == partition]

    def cancel(self, partition, job_id):
        running = self._jobs.pop(job_id, None)
        if running and running.awaited:
            site = split(running.awaited.url).site
            self._to_owner(site, RenderEnded(crawl_id=running.awaited.crawl_id, site=site, render_id=job_id))

    def crash(self):
        self._jobs = {}
        self._outbox = []

    def next_done_at(self):
        if self._outbox:
            return self._driver.now
        return min((each.done_at for each in self._jobs.values()), default=math.inf)

    def take_outbox(self):
        for job_id, running in list(self._jobs.items()):
            if running.done_at <= self._driver.now:
                self._finish(self._jobs.pop(job_id))
        outbox, self._outbox = self._outbox, []
        return outbox

    def take(self, batch):
        """Returns the messages of the fetches topic that are for the reader."""
        to_read = []
        for message in batch:
            decoded = decode_fetch(message.value) if b"resource" in message.value[:2000] else None
            if isinstance(decoded, ResourceResponse):
                self._answer(decoded.resource_id, decoded.missing)
                continue
            if decoded and decoded.request.resource:
                status = decoded.exchange.status
                missing = MissingResource(
                    decoded.request.url, "data", f"http-{status}", may_pass=status >= 500
                )
                self._answer(decoded.request.resource.id, None if status == 200 else missing)
            to_read.append(message)
        return to_read

    def _answer(self, resource_id, missing):
        for running in self._jobs.values():
            if running.awaited and running.awaited.resource.id == resource_id:
                running.missing += [missing] if missing else []
                self._go_on(running)

    def _to_owner(self, site, message):
        self._outbox.append(
            Outgoing(Topic.URLS, partition_of(site, self._driver.partitions), site, encode(message))
        )

    def _go_on(self, running):
        running.awaited = None
        if not running.to_ask:
            running.done_at = self._driver.now + running.page.seconds
            return
        request = running.job.request
        url = running.to_ask.pop(0)
        resource = Resource(
            id=str(next(self._ids)),
            render_id=request.id,
            page_url=request.url,
            partition=running.partition,
            kind="script" if url.endswith(".js") else "data",
            method=running.page.method,
        )
        running.awaited = ResourceRequest(crawl_id=request.crawl_id, url=url, resource=resource)
        self._to_owner(split(url).site, running.awaited)

    def _finish(self, running):
        request = running.job.request
        exchange = Exchange(sent_at=self._driver.now, answered_at=self._driver.now, status=200)
        html = EMPTY_APP if running.missing else running.page.html
        if running.page.failures:
            exchange.status = 0
            exchange.failure = Failure(running.page.failures.pop(0), "as the test asked")
        headers = [("content-type", "text/html; charset=utf-8")]
        fetch = Fetch(
            request=request, exchange=exchange, headers=headers, rendering=Rendering(missing=running.missing)
        )
        self._outbox.append(
            Outgoing(Topic.FETCHES, running.partition, request.site, pack(fetch, html.encode()))
        )
