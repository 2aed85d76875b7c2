"""The control topic, held in memory and kept up to date."""

import asyncio
import logging
from collections.abc import Callable

from trotline.schemas.control import Control, decode_control
from trotline.schemas.errors import BadMessage
from trotline.streams.cluster import Cluster
from trotline.streams.topics import Incoming, Topic

log = logging.getLogger(__name__)


class ControlLog:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._grown = asyncio.Event()
        # By offset: the topic has no gaps. An unusable message is kept as it came.
        self.entries: list[Control | Incoming] = []

    def _append(self, message: Incoming) -> None:
        if message.offset < len(self.entries):
            return
        if message.offset > len(self.entries):
            raise RuntimeError(f"the control topic has lost offset {len(self.entries)}; it must never expire")
        try:
            self.entries.append(decode_control(message.value))
        except BadMessage as error:
            log.debug("control offset %d is unusable: %s", message.offset, error)
            self.entries.append(message)

    async def refresh(self) -> None:
        async for message in self._cluster.read(Topic.CONTROL, {0: len(self.entries)}):
            self._append(message)

    async def follow(self, on_growth: Callable[[], None]) -> None:
        async with self._cluster.reader(Topic.CONTROL, {0: len(self.entries)}) as reader:
            while True:
                if batch := await reader.poll(60):
                    for message in batch:
                        self._append(message)
                    self._grown.set()
                    on_growth()

    async def reach(self, offset: int) -> None:
        """While following: wait for `offset`, or for the topic's end if that comes first."""
        if offset > len(self.entries):
            offset = min(offset, (await self._cluster.ends(Topic.CONTROL))[0])
        while offset > len(self.entries):
            self._grown.clear()
            await self._grown.wait()
