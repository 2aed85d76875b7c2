"""A browser with its one tab.

A browser shows one page at a time. So every request that it makes is that page's, whichever frame or worker
it comes from, and a crash costs no other page.
"""

import asyncio
from collections.abc import Callable, Hashable
from functools import cache
from importlib import resources
from typing import Any

from trotline import __version__
from trotline.agents.renderer.browser.devtools import BrowserError, CallFailed, Json
from trotline.agents.renderer.browser.process import BrowserProcess

_SET_UP_SECONDS = 30
_BLANK_SECONDS = 5
_BLANK_URL = "about:blank"


@cache
def _page_script() -> str:
    return resources.files(__package__).joinpath("page_script.js").read_text(encoding="utf-8")


class Tab:
    def __init__(self, process: BrowserProcess) -> None:
        self.process = process
        self.devtools = process.devtools
        self.devtools.on_event = self._on_event
        # Pages share cookies, storage and the browser's own cache only if they have the same owner.
        self.owner: Hashable = None
        self.pages = 0
        self.is_spent = False  # It must not be given another page.
        self.frame_id = ""
        # While a page is being rendered, this is given each of its requests, and must answer it.
        self.on_request: Callable[[Json], None] | None = None
        self._context_id = ""
        self._session = ""
        self._is_blank = asyncio.Event()

    async def prepare_for(self, owner: Hashable) -> None:
        if self._session and owner == self.owner:
            return
        try:
            async with asyncio.timeout(_SET_UP_SECONDS):
                await self._open()
        except (TimeoutError, CallFailed) as error:
            raise BrowserError(f"the browser could not open a tab: {error!r}") from None
        self.owner = owner

    async def _open(self) -> None:
        devtools = self.devtools
        if self._context_id:
            self._session = ""
            await devtools.call("Target.disposeBrowserContext", browserContextId=self._context_id)
        else:
            # Sent to a tab, this would miss the requests of shared workers, of pop-ups and of redirects.
            await devtools.call("Fetch.enable")
        context = await devtools.call("Target.createBrowserContext")
        self._context_id = context["browserContextId"]
        await devtools.call("Browser.setDownloadBehavior", behavior="deny", **context)
        target = await devtools.call("Target.createTarget", url=_BLANK_URL, **context)
        self.frame_id = target["targetId"]
        attached = await devtools.call("Target.attachToTarget", flatten=True, **target)
        self._session = attached["sessionId"]

        await self.call("Page.enable")
        await self.call("Page.addScriptToEvaluateOnNewDocument", source=_page_script())
        # Only scripts see this. Many refuse to run unless it names a browser.
        user_agent = f"{self.process.user_agent} trotline/{__version__}"
        await self.call("Emulation.setUserAgentOverride", userAgent=user_agent)

    async def call(self, method: str, /, **parameters: Any) -> Json:
        return await self.devtools.call(method, self._session, **parameters)

    def send(self, method: str, /, **parameters: Any) -> None:
        self.devtools.send(method, self._session, **parameters)

    async def leave_page(self) -> None:
        """Ends the page's scripts. Without this, a URL that differs only in its route would not load anew."""
        self.on_request = None
        self.pages += 1
        if self.is_spent:
            return
        try:
            async with asyncio.timeout(_BLANK_SECONDS):
                await self._show_blank_page()
        except (TimeoutError, CallFailed, BrowserError):
            self.is_spent = True

    async def _show_blank_page(self) -> None:
        # A script that ran as its page was left could make a request in the next page's name, or hang it.
        await self.call("Emulation.setScriptExecutionDisabled", value=True)
        self._is_blank.clear()
        # This call is answered before the old page has gone.
        await self.call("Page.navigate", url=_BLANK_URL)
        await self._is_blank.wait()
        await self.call("Emulation.setScriptExecutionDisabled", value=False)

    def _on_event(self, method: str, parameters: Json) -> None:
        if method == "Fetch.requestPaused" and self.on_request:
            self.on_request(parameters)
        elif method == "Fetch.requestPaused":
            self.devtools.send("Fetch.failRequest", requestId=parameters["requestId"], errorReason="Aborted")
        elif method == "Page.frameNavigated":
            frame = parameters["frame"]
            if frame["id"] == self.frame_id and frame["url"] == _BLANK_URL:
                self._is_blank.set()
        elif method == "Page.javascriptDialogOpening":
            # To confirm anything else might be to agree to a change.
            self.send("Page.handleJavaScriptDialog", accept=parameters["type"] == "beforeunload")
        elif method == "Inspector.targetCrashed" and self._session:
            self.devtools.mark_broken("the page crashed the browser's tab, or used too much memory")
