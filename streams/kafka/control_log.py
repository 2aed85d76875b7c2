"""The control topic, held in memory and kept up to date."""

import asyncio
from collections.abc import Callable

from trotline.schemas.control import ControlEntry, decode_control
from trotline.schemas.errors import BadMessage, TrotlineError
from trotline.schemas.public import dead_letter
from trotline.schemas.wire import digest
from trotline.streams.kafka.cluster import Cluster
from trotline.streams.kafka.reader import SHORT_POLL_SECONDS, Reader
from trotline.streams.topics import Incoming, Topic

_PARTITION = 0  # The control topic has only this one.
_FOLLOW_POLL_SECONDS = 10


def entry_of(message: Incoming) -> ControlEntry:
    """Decodes a control message. One that cannot be decoded becomes a dead letter."""
    try:
        return decode_control(message.value)
    except BadMessage as error:
        return dead_letter(message.origin, error, message.value)


class ControlLog:
    """Call `refresh` to read what is there now, or run `follow` in the background."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._has_grown = asyncio.Event()
        # The index of an entry is its offset. An offset that holds no message has None.
        self.entries: list[ControlEntry] = []
        # A hash of the first message. It changes if the topics are deleted and created again.
        self.identity = ""

    async def refresh(self) -> None:
        """Reads up to the topic's present end."""
        end = await self._end_offset()
        if end <= len(self.entries):
            return
        async with self._cluster.reader(Topic.CONTROL, {_PARTITION: len(self.entries)}) as reader:
            while len(self.entries) < end:
                await self._poll(reader, SHORT_POLL_SECONDS)

    async def follow(self, on_growth: Callable[[], None]) -> None:
        """Reads new entries until it is cancelled, and calls `on_growth` after each batch of them."""
        start = {_PARTITION: len(self.entries)}
        async with self._cluster.reader(Topic.CONTROL, start, fetch_wait=_FOLLOW_POLL_SECONDS) as reader:
            while True:
                has_grown = await self._poll(reader, _FOLLOW_POLL_SECONDS)
                if has_grown:
                    self._has_grown.set()
                    on_growth()

    async def reach(self, offset: int) -> None:
        """Waits until `follow` has read up to `offset`, or to the topic's end if that comes first."""
        if offset > len(self.entries):
            offset = min(offset, await self._end_offset())
        while offset > len(self.entries):
            self._has_grown.clear()
            await self._has_grown.wait()

    async def _end_offset(self) -> int:
        ends = await self._cluster.ends(Topic.CONTROL)
        return ends[_PARTITION]

    async def _poll(self, reader: Reader, timeout: float) -> bool:
        """Appends what one poll brings to `entries`, and returns whether they have grown."""
        start = len(self.entries)
        batch = await reader.poll(timeout)
        positions = await reader.positions()
        position = positions[_PARTITION]

        has_gap = position - start > len(batch)
        if has_gap:
            await self._check_not_expired(start)
        if batch and not self.identity:
            first = batch[0]
            self.identity = digest(first.published_at, first.value, size=8)

        entries_by_offset = {message.offset: entry_of(message) for message in batch}
        for offset in range(len(self.entries), position):
            self.entries.append(entries_by_offset.get(offset))
        return len(self.entries) > start

    async def _check_not_expired(self, offset: int) -> None:
        """A gap that a Kafka transaction left is harmless, but one that retention left is not."""
        beginnings = await self._cluster.beginnings(Topic.CONTROL)
        if beginnings[_PARTITION] > offset:
            raise TrotlineError(
                f"{self._cluster.address.name(Topic.CONTROL)} has lost its first messages, which define the "
                "crawls; it must never expire. Restore it from a backup, or start anew with another --prefix"
            )
