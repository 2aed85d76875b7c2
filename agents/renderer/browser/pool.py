"""Starts browsers when they are needed, and stops those that are idle, old or broken."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Hashable

from trotline.agents.renderer.browser.devtools import BrowserError
from trotline.agents.renderer.browser.executable import NoBrowser, find_browser
from trotline.agents.renderer.browser.process import (
    BrowserProcess,
    Confinement,
    confinements,
    remove_orphaned_profiles,
)
from trotline.agents.renderer.browser.tab import Tab
from trotline.streams.process.tasks import spawn

# A browser's memory grows with the pages that it has shown.
_PAGES_PER_BROWSER = 100
_IDLE_SECONDS = 60


class BrowserPool:
    def __init__(self, given_path: str, size: int) -> None:
        """`given_path` is the operator's --browser."""
        self._given_path = given_path
        self._slots = asyncio.Semaphore(size)
        self._tabs: set[Tab] = set()
        # Each has the timer that will stop it. The last was used most recently.
        self._idle: dict[Tab, asyncio.TimerHandle] = {}
        self._first_start = asyncio.Lock()
        self.confinement: Confinement | None = None  # It is known once a browser has started.

    @contextlib.asynccontextmanager
    async def tab_for(self, owner: Hashable) -> AsyncIterator[Tab]:
        """Raises NoBrowser if none starts. The browser of a page that raises is not used again."""
        async with self._slots:
            tab = self._take_idle(owner) or await self._start(owner)
            try:
                await tab.prepare_for(owner)
                yield tab
                await tab.leave_page()
            except BaseException:
                await self._stop(tab)
                raise
            if tab.is_spent or tab.pages >= _PAGES_PER_BROWSER:
                await self._stop(tab)
            else:
                self._idle[tab] = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._stop_idle, tab)

    def _take_idle(self, owner: Hashable) -> Tab | None:
        for tab in list(self._idle):
            if tab.devtools.broken.done():
                self._stop_idle(tab)
        if not self._idle:
            return None
        # Changing a browser's owner costs about as much as a page.
        of_owner = [tab for tab in self._idle if tab.owner == owner]
        tab = of_owner[-1] if of_owner else next(iter(self._idle))
        self._idle.pop(tab).cancel()
        return tab

    def _stop_idle(self, tab: Tab) -> None:
        self._idle.pop(tab).cancel()
        spawn(self._stop(tab))

    async def _start(self, owner: Hashable) -> Tab:
        executable = find_browser(self._given_path)
        async with self._first_start:
            if self.confinement is None:
                return await self._start_first(executable, owner)
        return await self._start_with(executable, self.confinement, owner)

    async def _start_first(self, executable: str, owner: Hashable) -> Tab:
        """Only a try shows whether the system allows a sandbox and a namespace."""
        remove_orphaned_profiles()
        problem = ""
        for confinement in confinements():
            try:
                tab = await self._start_with(executable, confinement, owner)
            except (NoBrowser, BrowserError) as error:
                problem = str(error)
            else:
                self.confinement = confinement
                return tab
        raise NoBrowser(problem)

    async def _start_with(self, executable: str, confinement: Confinement, owner: Hashable) -> Tab:
        tab = Tab(await BrowserProcess.start(executable, confinement))
        self._tabs.add(tab)
        try:
            await tab.prepare_for(owner)
        except BaseException:
            await self._stop(tab)
            raise
        return tab

    async def _stop(self, tab: Tab) -> None:
        if tab in self._tabs:
            self._tabs.remove(tab)
            await tab.process.kill()

    async def close(self) -> None:
        for timer in self._idle.values():
            timer.cancel()
        self._idle.clear()
        await asyncio.gather(*map(self._stop, list(self._tabs)))


async def try_browser(given_path: str) -> tuple[str, Confinement]:
    """Starts a browser and stops it. Returns its version and how it was confined, or raises NoBrowser."""
    pool = BrowserPool(given_path, size=1)
    try:
        async with pool.tab_for(None) as tab:
            assert pool.confinement
            return tab.process.version, pool.confinement
    finally:
        await pool.close()
