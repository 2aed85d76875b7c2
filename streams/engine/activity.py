"""Tells whether a worker has had input of late. One that has had none wakes up less often."""

import asyncio
import time

_IDLE_AFTER_SECONDS = 3


class Activity:
    def __init__(self) -> None:
        self._noted_at = time.monotonic()
        self._noted = asyncio.Event()

    def note(self) -> None:
        self._noted_at = time.monotonic()
        self._noted.set()

    @property
    def is_idle(self) -> bool:
        """Any thread may ask."""
        return time.monotonic() - self._noted_at > _IDLE_AFTER_SECONDS

    async def wait(self) -> None:
        """Returns once there has been input since it last returned. Only one task may call it."""
        await self._noted.wait()
        self._noted.clear()
