"""Loads one page, waits until it is done, scrolls it, and takes its HTML.

Time is counted in polls of the page and not in seconds. So neither a busy CPU nor the wait for a site's turn
cuts a page short.
"""

import asyncio
import contextlib
import json
import re
import time
from typing import Any, NamedTuple

import msgspec

from trotline.agents.reader.html.links.labels import KIND_BY_LABEL
from trotline.agents.renderer.browser.devtools import BrowserError, CallFailed
from trotline.agents.renderer.browser.executable import NoBrowser
from trotline.agents.renderer.browser.pool import BrowserPool
from trotline.agents.renderer.browser.tab import Tab
from trotline.agents.renderer.cache import Answer
from trotline.agents.renderer.requests import FetchResource, PageRequests, Shared
from trotline.agents.renderer.rows import keep_lost_rows
from trotline.agents.renderer.snapshot import Snapshot, html_of, read_snapshot
from trotline.agents.web.http.bodies import too_large
from trotline.schemas.fetches import Exchange, Failure, Fetch, RenderJob
from trotline.schemas.options import MAX_PAGE_BYTES
from trotline.schemas.rendering import MissingResource, Rendering, Shortfall

_POLL_SECONDS = 0.1
# A page is done after this many polls with no change, or after more if it shows next to no text.
_QUIET_POLLS = 5
_QUIET_POLLS_WHEN_BARE = 30
_QUIET_POLLS_PER_SCREEN = 1
_BARE_LENGTH = 200
# A page that keeps changing is done this many polls after it has last grown or had an answer.
_POLLS_WITHOUT_PROGRESS = 50
# A page is waited for if it has set a timer of up to this many seconds, or of more if it is bare.
_AWAITED_TIMER_SECONDS = 3
_AWAITED_TIMER_SECONDS_WHEN_BARE = 10
HUNG_SECONDS = 10
_SNAPSHOT_SECONDS = 60
_MAX_ELEMENTS = 200_000
_MAX_SCREENS_PER_SCROLL = 200
_HEADERS_OF_PAGE = ("x-robots-tag", "link")

# On a page that is to be scrolled, vaguer words than the reader's are worth a try too.
_MORE_LABELS = [label for label, kind in KIND_BY_LABEL.items() if kind == "more"]
_VAGUE_MORE_LABELS = [
    "show more",
    "view more",
    "see more",
    "查看更多",
    "点击查看更多",
    "显示更多",
    "展开更多",
]
_MORE_PATTERN = rf"^[^\w一-鿿]*(?:{'|'.join(_MORE_LABELS + _VAGUE_MORE_LABELS)})[^a-z一-鿿]*$"


class _PageState(msgspec.Struct):
    """What `state` in page_script.js returns."""

    is_loading: bool = True
    length: int = 0
    digest: int = 0
    exact_digest: int = 0
    timer_seconds: float = 3600
    has_awaited: bool = False
    elements: int = 0
    sockets: list[str] = msgspec.field(default_factory=list)

    @property
    def is_bare(self) -> bool:
        return self.length < _BARE_LENGTH


class _Hung(Exception):
    """A script has not ended."""


class Rendered(NamedTuple):
    fetch: Fetch
    body: bytes


async def render(
    pool: BrowserPool, job: RenderJob, page: Answer, fetch_resource: FetchResource, shared: Shared
) -> Rendered:
    """`page` is the page's own response. A page that cannot be rendered gives a fetch with a failure."""
    owner = (job.request.crawl_id, job.run, job.request.site)
    report = Rendering()
    try:
        async with pool.tab_for(owner) as tab:
            requests = PageRequests(tab, job, page, fetch_resource, shared)
            report = requests.report
            report.warning = pool.confinement.warning if pool.confinement else ""
            html = await _PageLoad(tab, job, requests, shared).run()
    except NoBrowser as error:
        return failed(job, Failure("no-browser", str(error)), report)
    except BrowserError as error:
        return failed(job, Failure("not-rendered", str(error)), report)
    except Exception as error:  # Whatever a page provokes fails that page, and not the worker.
        return failed(job, Failure("not-rendered", repr(error)[:200]), report)

    body = html.encode(errors="replace")
    if len(body) > MAX_PAGE_BYTES:
        return failed(job, too_large(MAX_PAGE_BYTES), report)
    now = time.time()
    headers = [(name, value) for name, value in page.headers if name in _HEADERS_OF_PAGE]
    fetch = Fetch(
        request=job.request,
        exchange=Exchange(sent_at=now, answered_at=now, status=200, size=len(body)),
        headers=[("content-type", "text/html; charset=utf-8"), *headers],
        rendering=report,
    )
    return Rendered(fetch, body)


def failed(job: RenderJob, failure: Failure, report: Rendering) -> Rendered:
    now = time.time()
    exchange = Exchange(sent_at=now, answered_at=now, failure=failure)
    return Rendered(Fetch(request=job.request, exchange=exchange, rendering=report), b"")


class _PageLoad:
    def __init__(self, tab: Tab, job: RenderJob, requests: PageRequests, shared: Shared) -> None:
        self._tab = tab
        self._job = job
        self._requests = requests
        self.report = requests.report
        self._max_polls = round(shared.options.at(job.request.site).timeout / _POLL_SECONDS)
        self._state = _PageState()
        self._snapshot: Snapshot | None = None
        self._snapshot_digest: int | None = None

    async def run(self) -> str:
        url = self._job.request.url
        self._tab.on_request = self._requests.handle
        try:
            await self._load_and_scroll()
        except _Hung:
            await self._stop_scripts()
        finally:
            self._requests.cancel()
            self._tab.on_request = None
        snapshot = await self._take_snapshot()

        for address in self._state.sockets:
            self._requests.note_missing(MissingResource(address[:200], "data", "stream"))
        self.report.charset = snapshot.charset
        if re.sub(r"#[/!]*$", "", snapshot.url) != url:
            self.report.moved_to = snapshot.url[:2000]
        return await asyncio.to_thread(html_of, snapshot, url, self._requests.refused_move)

    async def _load_and_scroll(self) -> None:
        navigation = await self._call("Page.navigate", url=self._job.request.url)
        if navigation.get("errorText"):
            raise BrowserError(f"the browser would not show it: {navigation['errorText']}")
        if not await self._settle(_QUIET_POLLS, is_first=True):
            self._note("never-quiet" if self._state.has_awaited else "wait-for")

        self._requests.may_navigate = False
        for _ in range(self._job.scroll):
            if not await self._scroll_once():
                return
        if self._job.scroll and await self._has_more():
            self._note("scroll-limit")

    def _note(self, shortfall: Shortfall) -> None:
        self.report.shortfalls.append(shortfall)

    # Waiting

    async def _settle(self, quiet_polls: int, *, is_first: bool = False) -> bool:
        """Returns False if the page's time ran out first."""
        quiet = 0
        without_progress = 0
        longest = self._state.length
        answers = self._requests.answers
        for _ in range(self._max_polls):
            await asyncio.sleep(_POLL_SECONDS)
            await self._wait_for_answers()
            has_changed = await self._poll()
            state = self._state
            has_progressed = self._requests.answers > answers or state.length > longest or state.is_loading
            has_progressed = has_progressed or self._requests.are_open
            answers = self._requests.answers
            longest = max(longest, state.length)
            quiet = 0 if has_changed or has_progressed else quiet + 1
            without_progress = 0 if has_progressed else without_progress + 1

            if is_first and not state.has_awaited:
                continue
            if is_first and state.is_bare:
                if quiet >= _QUIET_POLLS_WHEN_BARE and state.timer_seconds > _AWAITED_TIMER_SECONDS_WHEN_BARE:
                    return True
                max_without_progress = _AWAITED_TIMER_SECONDS_WHEN_BARE / _POLL_SECONDS + _QUIET_POLLS
            else:
                awaits_timer = quiet_polls == _QUIET_POLLS and state.timer_seconds <= _AWAITED_TIMER_SECONDS
                if quiet >= quiet_polls and not awaits_timer:
                    return True
                max_without_progress = _POLLS_WITHOUT_PROGRESS
            if without_progress >= max_without_progress:
                return True
        return False

    async def _wait_for_answers(self) -> None:
        if not self._requests.are_open:
            return
        # A page that is in a synchronous request would not answer these.
        self._tab.send("Runtime.evaluate", expression="__trotline.hold(true)")
        await self._requests.wait_until_answered()
        self._tab.send("Runtime.evaluate", expression="__trotline.hold(false)")

    async def _poll(self) -> bool:
        """Returns whether the page's text has changed."""
        before = self._state
        value = await self._evaluate("state", self._job.request.read_options.wait_for)
        self._state = msgspec.convert(value, _PageState) if value else _PageState()
        if self._state.elements > _MAX_ELEMENTS:
            raise BrowserError(f"the page has more than {_MAX_ELEMENTS:,} elements")
        if not self._state.is_bare:
            self._requests.may_navigate = False
        if self._state.digest == before.digest:
            return False
        self._requests.polling.note_new_text()
        return True

    async def _evaluate(self, function: str, *arguments: object) -> Any:
        """Calls a function of page_script.js. Returns None while one page is giving way to another."""
        expression = f"__trotline.{function}(...{json.dumps(arguments)})"
        try:
            answer = await self._call("Runtime.evaluate", expression=expression, returnByValue=True)
        except CallFailed:
            return None
        problem = answer.get("exceptionDetails", {}).get("exception", {}).get("description", "")
        if "is not a valid selector" in problem:
            raise BrowserError("the browser does not take the selector of --wait-for")
        return answer["result"].get("value")

    async def _call(self, method: str, **parameters: Any) -> dict[str, Any]:
        """The time in which the page waits for an answer of ours does not count towards a hang."""
        call = asyncio.create_task(self._tab.call(method, **parameters))
        try:
            silent_seconds = 0
            while silent_seconds < HUNG_SECONDS:
                done, _ = await asyncio.wait([call], timeout=1)
                if done:
                    return call.result()
                silent_seconds = 0 if self._requests.are_open else silent_seconds + 1
            raise _Hung
        finally:
            call.cancel()

    async def _stop_scripts(self) -> None:
        """What the page has built so far is kept. Its browser is not used again."""
        self._note("hung")
        self._tab.is_spent = True
        self._tab.send("Emulation.setScriptExecutionDisabled", value=True)
        with contextlib.suppress(CallFailed, TimeoutError):
            async with asyncio.timeout(HUNG_SECONDS):
                await self._tab.call("Runtime.terminateExecution")

    # Scrolling

    async def _scroll_once(self) -> bool:
        """Goes to the page's end, and presses "load more" there. Returns whether that showed anything new."""
        await self._keep_rows()
        screens = await self._evaluate("screensLeft") or 0
        first_digest = self._state.exact_digest
        for _ in range(min(screens, _MAX_SCREENS_PER_SCROLL)):
            await self._evaluate("scrollOneScreen")
            await self._settle(_QUIET_POLLS_PER_SCREEN)
            await self._keep_rows()
        await self._evaluate("pressMore", _MORE_PATTERN, False)
        await self._settle(_QUIET_POLLS)
        return self._state.exact_digest != first_digest or screens > _MAX_SCREENS_PER_SCROLL

    async def _has_more(self) -> bool:
        return bool(
            await self._evaluate("screensLeft") or await self._evaluate("pressMore", _MORE_PATTERN, True)
        )

    async def _keep_rows(self) -> None:
        if self._state.exact_digest != self._snapshot_digest:
            await self._take_snapshot()

    async def _take_snapshot(self) -> Snapshot:
        seconds = HUNG_SECONDS if self._tab.is_spent else _SNAPSHOT_SECONDS
        try:
            async with asyncio.timeout(seconds):
                captured = await self._tab.call("DOMSnapshot.captureSnapshot", computedStyles=[])
        except TimeoutError:
            raise BrowserError("one of its scripts did not end") from None
        snapshot = await asyncio.to_thread(read_snapshot, captured)
        if not snapshot.url.startswith("http"):
            raise BrowserError("its scripts left it for a page that is not on the web")
        if self._snapshot:
            await asyncio.to_thread(keep_lost_rows, self._snapshot.root, snapshot.root)
        self._snapshot = snapshot
        self._snapshot_digest = self._state.exact_digest
        return snapshot
