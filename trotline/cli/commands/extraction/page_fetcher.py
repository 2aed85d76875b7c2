"""Fetches single pages that a person has named, and renders them if that was asked for."""

import contextlib
from collections.abc import AsyncIterator
from typing import NamedTuple

from msgspec.structs import replace

from trotline.agents.fetcher.http import Http
from trotline.agents.reader.verdict import read_fetch
from trotline.agents.renderer.browser.executable import NoBrowser, find_browser
from trotline.agents.renderer.cache import Answer
from trotline.agents.renderer.direct import DirectRenderer
from trotline.agents.renderer.requests import answer_of
from trotline.agents.scheduler.politeness.responses import describe
from trotline.agents.web.http import charsets
from trotline.agents.web.http.headers import HTML_TYPES
from trotline.agents.web.readings import has_other_text
from trotline.agents.web.urls import split
from trotline.cli.config.operator import Operator
from trotline.cli.terminal.output import Terminal
from trotline.schemas.errors import TrotlineError
from trotline.schemas.fetches import Exchange, Fetch, ReadOptions, RenderJob, Request
from trotline.schemas.links import MAX_REDIRECTS
from trotline.schemas.options import CrawlOptions
from trotline.schemas.rendering import MAX_CACHE_SECONDS
from trotline.schemas.verdicts import Page, Verdict


class FetchedPage(NamedTuple):
    url: str  # After any redirects.
    page: Page
    fetch: Fetch
    body: bytes


class PageFetcher:
    def __init__(self, operator: Operator, options: CrawlOptions, terminal: Terminal) -> None:
        """Of the crawl's `options`, only those for rendering count."""
        self._options = options
        self._terminal = terminal
        self._has_warned = False
        self._http = Http(operator.options, operator.access)
        self._renderer = DirectRenderer(self._http, operator.options)

    async def close(self) -> None:
        await self._renderer.close()
        await self._http.close()

    async def fetch(self, url: str, read_options: ReadOptions) -> FetchedPage:
        """The page itself is fetched as a browser would fetch it: robots.txt is not consulted."""
        if not self._options.renders:
            url = split(url).without_route
        for _ in range(MAX_REDIRECTS + 1):
            request = self._request_for(url, read_options)
            response = await self._renderer.get(request)
            verdict = read_fetch(*response)
            if verdict.page:
                fetched = FetchedPage(request.url, verdict.page, *response)
                if verdict.media_type not in HTML_TYPES:
                    return fetched
                return await self._render_if_needed(fetched, answer_of(*response))
            if not verdict.location:
                raise TrotlineError(f"cannot read {url}: {_why_no_page(verdict)}")
            url = verdict.location
        raise TrotlineError(f"cannot read {url}: more than {MAX_REDIRECTS} redirects")

    async def read_saved(
        self, body: bytes, url: str, read_options: ReadOptions, *, may_fetch: bool
    ) -> FetchedPage:
        """Reads a saved page as if it had come from that URL."""
        exchange = Exchange(sent_at=0, answered_at=0, status=200)
        headers = [("content-type", "text/html")]
        fetch = Fetch(request=self._request_for(url, read_options), exchange=exchange, headers=headers)
        verdict = read_fetch(fetch, body)
        if verdict.page is None:
            raise TrotlineError(f"cannot read the file: {_why_no_page(verdict)}")
        # A browser that is told no encoding takes a page for Western, where the reader looks at its bytes.
        html = charsets.decode(body).text.encode()
        answer = Answer(status=200, headers=[("content-type", "text/html; charset=utf-8")], body=html)
        return await self._render_if_needed(
            FetchedPage(url, verdict.page, fetch, body), answer, may_fetch=may_fetch
        )

    def _request_for(self, url: str, read_options: ReadOptions) -> Request:
        read_options = replace(read_options, renders=self._options.renders, wait_for=self._options.wait_for)
        return Request(id="", crawl_id="", site=split(url).site, url=url, read_options=read_options)

    async def _render_if_needed(
        self, fetched: FetchedPage, answer: Answer, *, may_fetch: bool = True
    ) -> FetchedPage:
        """With nothing learnt of the site, `auto` gives any page with a script a trial."""
        mode = self._options.render
        signs = fetched.page.script_signs
        if mode == "never" or (mode == "auto" and not (signs and signs.need)):
            return fetched

        job = RenderJob(
            request=fetched.fetch.request,
            fetch_id="",
            is_shell=fetched.page.seems_to_need_browser,
            run=1,
            scroll=self._options.scroll,
            cache_seconds=MAX_CACHE_SECONDS,
        )
        fetch, body = await self._renderer.render(job, answer, may_fetch=may_fetch)
        verdict = read_fetch(fetch, body)
        failure = verdict.exchange.failure
        if failure and failure.kind == "no-browser":
            raise NoBrowser(failure.detail)
        if verdict.page is None or fetch.rendering is None:
            raise TrotlineError(f"cannot render {fetched.url}: {_why_no_page(verdict)}")
        if fetch.rendering.warning and not self._has_warned:
            self._has_warned = True
            self._terminal.warn(fetch.rendering.warning)

        page = verdict.page
        has_gained = (
            has_other_text(fetched.page, page)
            or page.script_signs != signs
            or page.links != fetched.page.links
        )
        if mode == "always" or has_gained or fetch.rendering.missing:
            return FetchedPage(fetched.url, page, fetch, body)
        return fetched


@contextlib.asynccontextmanager
async def page_fetcher(
    operator: Operator, options: CrawlOptions, terminal: Terminal
) -> AsyncIterator[PageFetcher]:
    if options.renders:
        find_browser(operator.options.browser)
    fetcher = PageFetcher(operator, options, terminal)
    try:
        yield fetcher
    finally:
        await fetcher.close()


def _why_no_page(verdict: Verdict) -> str:
    if verdict.sitemap:
        count = len(verdict.sitemap.pages) + len(verdict.sitemap.sitemaps)
        return f"it is no page but a sitemap or feed of {count:,} URLs; use it as a seed"
    if verdict.exchange.status == 200 and not verdict.exchange.failure and not verdict.challenge:
        return f"it is {verdict.media_type}, not HTML or plain text"
    _, detail = describe(verdict)
    return detail
