"""Renders single pages with no broker. Their requests still keep to robots.txt and to each site's floor."""

import asyncio
import time
from collections import defaultdict
from functools import partial

from trotline.agents.fetcher.http import Http, Response
from trotline.agents.reader.verdict import read_fetch
from trotline.agents.renderer.browser.pool import BrowserPool
from trotline.agents.renderer.cache import Answer, ResourceCache
from trotline.agents.renderer.page import Rendered, render
from trotline.agents.renderer.requests import Shared, answer_of, resource_of
from trotline.agents.renderer.rules import PageRequest
from trotline.agents.scheduler.politeness.responses import describe, never_connected
from trotline.agents.web.harmful_links import sign_of_harm
from trotline.agents.web.http.headers import retry_after
from trotline.agents.web.http.robots_txt import forbidding_rule
from trotline.agents.web.urls import split
from trotline.schemas.fetches import RenderJob, Request
from trotline.schemas.links import Link
from trotline.schemas.options import OperatorOptions
from trotline.schemas.rendering import STATIC_KINDS
from trotline.schemas.verdicts import Verdict

_MAX_ROBOTS_REDIRECTS = 5
# A person is waiting, so a site that asks for a longer wait is not asked at all.
_MAX_WAIT_SECONDS = 60


class DirectRenderer:
    def __init__(self, http: Http, options: OperatorOptions) -> None:
        self._http = http
        self._shared = Shared(options, http.credentials, ResourceCache())
        self._pool = BrowserPool(options.browser, size=1)
        self._site_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._origin_locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._next_allowed_at: defaultdict[str, float] = defaultdict(float)  # By site.
        self._crawl_delays: defaultdict[str, float] = defaultdict(float)  # By site.
        self._robots: dict[str, Verdict] = {}  # By origin.

    async def close(self) -> None:
        await self._pool.close()

    async def get(self, request: Request) -> Response:
        """Makes a request when its site's floor allows."""
        site = request.site
        async with self._site_locks[site]:
            await asyncio.sleep(self._next_allowed_at[site] + self._crawl_delays[site] - time.time())
            response = await self._http.get(request)
            now = time.time()
            asked_for = retry_after(response.fetch.headers, now) or 0
            floor = self._shared.options.at(site).floor
            self._next_allowed_at[site] = now + max(floor - self._crawl_delays[site], asked_for, 0)
        return response

    async def render(self, job: RenderJob, page: Answer, *, may_fetch: bool) -> Rendered:
        fetch_resource = partial(self._fetch_resource, job) if may_fetch else _refuse
        return await render(self._pool, job, page, fetch_resource, self._shared)

    async def _fetch_resource(self, job: RenderJob, request: PageRequest, is_retry: bool) -> Answer:
        url = split(request.url)
        verdict = await self._robots_of(url.origin)
        robots = verdict.robots
        if robots is None:
            reason = describe(verdict)
            code = reason.code if never_connected(verdict) else "robots-unreachable"
            return Answer(missing=request.refused(code, reason.detail))
        rule = forbidding_rule(robots.rules, request.url)
        if rule:
            return Answer(missing=request.refused("robots", rule))
        if self._next_allowed_at[url.site] + robots.crawl_delay > time.time() + _MAX_WAIT_SECONDS:
            return Answer(missing=request.refused("no-turn"))
        if request.kind not in STATIC_KINDS and sign_of_harm(Link(request.url)):
            return Answer(missing=request.refused("harmful"))
        resource = resource_of(job, request, partition=0, is_retry=is_retry)
        fetch, body = await self.get(
            Request(id="", crawl_id="", site=url.site, url=request.url, resource=resource)
        )
        return answer_of(fetch, body)

    async def _robots_of(self, origin: str) -> Verdict:
        async with self._origin_locks[origin]:
            if origin not in self._robots:
                self._robots[origin] = await self._fetch_robots(origin)
        return self._robots[origin]

    async def _fetch_robots(self, origin: str) -> Verdict:
        url = f"{origin}/robots.txt"
        for _ in range(_MAX_ROBOTS_REDIRECTS + 1):
            request = Request(id="", crawl_id="", site=split(url).site, url=url, robots_for=origin)
            verdict = read_fetch(*await self.get(request))
            if not verdict.location:
                break
            url = verdict.location
        if verdict.robots and verdict.robots.crawl_delay <= _MAX_WAIT_SECONDS:
            site = split(origin).site
            self._crawl_delays[site] = max(self._crawl_delays[site], verdict.robots.crawl_delay)
        return verdict


async def _refuse(request: PageRequest, is_retry: bool) -> Answer:
    return Answer(missing=request.refused("no-address"))
