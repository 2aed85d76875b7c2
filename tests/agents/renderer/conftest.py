"""One real browser for the tests of this folder, which renders pages as `trotline inspect` does."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pytest

from trotline.agents.fetcher.http import Http
from trotline.agents.reader.verdict import read_fetch
from trotline.agents.renderer.browser.executable import has_browser
from trotline.agents.renderer.direct import DirectRenderer
from trotline.agents.renderer.requests import answer_of
from trotline.agents.web.urls import split
from trotline.schemas.access import Access
from trotline.schemas.fetches import ReadOptions, RenderJob, Request
from trotline.schemas.options import OperatorOptions
from trotline.schemas.verdicts import Verdict


class Result(NamedTuple):
    verdict: Verdict
    html: str

    @property
    def text(self):
        assert self.verdict.page, self.verdict.exchange.failure
        return self.verdict.page.text

    @property
    def links(self):
        return {link.url: link.role for link in self.verdict.page.links}

    @property
    def missing(self):
        return {each.url.rpartition("/")[2]: each.reason for each in self.verdict.rendering.missing}


class Browser:
    def __init__(self, access=None, **options):
        if not has_browser(options.get("browser", "")):
            pytest.skip("no Chromium is installed")
        # Playwright's event loop may hold the main thread.
        self._thread = ThreadPoolExecutor(1)
        self._loop = asyncio.new_event_loop()
        self._options = OperatorOptions(**{"allow_private": True, "floor": 0, **options})
        self.run(self._start(access or Access()))

    def run(self, coroutine):
        return self._thread.submit(self._loop.run_until_complete, coroutine).result()

    async def _start(self, access):
        self._http = Http(self._options, access)
        self._renderer = DirectRenderer(self._http, self._options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.run(self._renderer.close())
        self.run(self._http.close())
        self._loop.close()

    def render(self, url, scroll=0, wait_for="", text="body"):
        options = ReadOptions(text=text, renders=True, wait_for=wait_for)
        request = Request(id="", crawl_id="", site=split(url).site, url=url, read_options=options)
        job = RenderJob(request=request, fetch_id="", is_shell=True, run=1, scroll=scroll, cache_seconds=60)
        page = answer_of(*self.run(self._renderer.get(request)))
        fetch, body = self.run(self._renderer.render(job, page, may_fetch=True))
        return Result(read_fetch(fetch, body), body.decode())


@pytest.fixture(scope="session")
def browser():
    with Browser(timeout=6) as shared:
        yield shared
