"""Reads documents in the background, so that a slow one holds up no page.

A document counts as consumed once it is in this queue. If the worker dies with it, the partition's next owner
finds its request still open, and makes it again.
"""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import IO, NamedTuple

from trotline.agents.reader.readers import DOCUMENT_PARSERS, LARGE_DOCUMENT_BYTES, ReadAll, document_in, read
from trotline.streams.process.tasks import spawn
from trotline.streams.topics import Incoming, Outgoing

_MAX_BYTES_IN_MEMORY = 256 << 10
_BARRIER_START = b'{"type":"barrier"'


class _Request(NamedTuple):
    partition: int
    id: str


class DocumentQueue:
    def __init__(self, send: Callable[[list[Outgoing]], Awaitable[object]], read_all: ReadAll) -> None:
        self._send = send
        self._read_all = read_all
        self._requests: dict[asyncio.Task[None], _Request] = {}
        # Large files take turns with one parser, which bounds the memory, and leaves the others to the rest.
        self._large_slot = asyncio.Semaphore(1)
        self._small_slots = asyncio.Semaphore(DOCUMENT_PARSERS - 1)

    def request_ids(self, partition: int) -> list[str]:
        return [request.id for request in self._requests.values() if request.partition == partition]

    def take_document(self, message: Incoming) -> bool:
        """Returns False if the message is anything else."""
        fetch = document_in(message.value)
        if fetch is None:
            return False
        value = tempfile.SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY)  # noqa: SIM115
        size = value.write(message.value)
        slots = self._large_slot if size > LARGE_DOCUMENT_BYTES else self._small_slots
        task = spawn(self._read(replace(message, value=b""), value, slots))
        self._requests[task] = _Request(message.partition, fetch.request.id)
        task.add_done_callback(self._requests.pop)
        return True

    async def _read(self, message: Incoming, value: IO[bytes], slots: asyncio.Semaphore) -> None:
        async with slots:
            with value:
                value.seek(0)
                message = replace(message, value=value.read())
            await self._send(await read([message], self._read_all))

    def must_wait(self, verdict: Outgoing) -> bool:
        """A barrier says that all earlier responses have been read, so it must not overtake a document."""
        return verdict.value.startswith(_BARRIER_START) and bool(self.request_ids(verdict.partition))

    def send_later(self, barrier: Outgoing) -> None:
        earlier = [task for task, request in self._requests.items() if request.partition == barrier.partition]

        async def send_after_earlier() -> None:
            await asyncio.gather(*earlier)
            await self._send([barrier])

        spawn(send_after_earlier())
