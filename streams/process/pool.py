"""Several child processes that do the same work. Each starts only when those before it are busy."""

import asyncio
from collections.abc import Sequence

from trotline.streams.process.child import ChildProcess, Unreadable


class ProcessPool:
    def __init__(self, size: int, module: str, *arguments: str, seconds: float | None = None) -> None:
        """The other arguments are those of `ChildProcess`."""
        self.size = size
        self._children = [ChildProcess(module, *arguments, seconds=seconds) for _ in range(size)]
        self._idle = asyncio.Semaphore(size)

    async def start_first(self) -> None:
        await self._children[0].start()

    async def call_all(self, values: Sequence[bytes], *, then_stop: bool = False) -> list[bytes | Unreadable]:
        """Waits for a child that is idle, and gives all the inputs to that one."""
        async with self._idle:
            child = next(child for child in self._children if not child.is_busy)
            return await child.call_all(values, then_stop=then_stop)

    async def stop(self) -> None:
        for child in self._children:
            await child.stop()
