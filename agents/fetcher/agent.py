"""Runs requests as tasks and publishes their answers.

The scheduler's agent starts them after its commit. They do not pass through a topic, because an offset
held across a slow request would stall its whole partition.
"""

import asyncio
import time
from functools import partial

from trotline.agents.fetcher.http import Http
from trotline.agents.reader.bodies import pack
from trotline.schemas.options import Bounds
from trotline.schemas.pages import Request
from trotline.streams.faust_app import App
from trotline.streams.tasks import spawn
from trotline.streams.topics import Outgoing, Topic


class Fetcher:
    def __init__(self, app: App, bounds: Bounds) -> None:
        self._app, self._bounds = app, bounds
        self._http = Http(bounds)
        self._tasks: set[asyncio.Task[None]] = set()
        self._written_at: dict[str, float] = {}  # by site, within the last floor

    def start(self, partition: int, request: Request) -> None:
        self._tasks.add(task := spawn(self._fetch(partition, request)))
        task.add_done_callback(self._tasks.discard)

    async def _fetch(self, partition: int, request: Request) -> None:
        fetch, body = await self._http.get(request, partial(self._gate, request.site))
        await self._app.cluster.send([Outgoing(Topic.FETCHES, partition, request.site, pack(fetch, body))])

    async def _gate(self, site: str) -> None:
        await self._app.fence()
        if self._bounds.site_concurrency == 1 or not (floor := self._bounds.floor):
            return
        # With several requests open, a slow handshake can bring two closer than they were scheduled.
        while (wait := self._written_at.get(site, 0.0) + floor - time.time()) > 0:
            await asyncio.sleep(wait)
            await self._app.fence()
        self._written_at.pop(site, None)
        self._written_at[site] = now = time.time()
        while self._written_at[oldest := next(iter(self._written_at))] < now - floor:
            del self._written_at[oldest]

    async def drain(self, seconds: float) -> None:
        """Requests that take longer are dropped, and the partition's next owner makes them again."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=seconds)
        for task in self._tasks:
            task.cancel()

    async def close(self) -> None:
        await self._http.close()
