"""Reads documents in the background, so that a slow one holds up no page.

A document counts as consumed once it is in this queue. If the worker dies with it, the partition's next owner
finds its request still open, and makes it again.
"""

import asyncio
import tempfile
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import IO, NamedTuple

from trotline.agents.reader.readers import ReadAll, document_in, read
from trotline.streams.topics import Incoming, Outgoing

_MAX_BYTES_IN_MEMORY = 256 << 10
_BARRIER_START = b'{"type":"barrier"'


class _Document(NamedTuple):
    message: Incoming  # Without its value.
    value: IO[bytes]
    request_id: str


class DocumentQueue:
    def __init__(self, send: Callable[[list[Outgoing]], Awaitable[object]], read_all: ReadAll) -> None:
        self._send = send
        self._read_all = read_all
        # It holds documents, and the barriers that came after them. The first is being dealt with.
        self._waiting: deque[_Document | Outgoing] = deque()
        self._has_work = asyncio.Event()

    def request_ids(self, partition: int) -> list[str]:
        documents = [each for each in self._waiting if isinstance(each, _Document)]
        return [each.request_id for each in documents if each.message.partition == partition]

    def take_document(self, message: Incoming) -> bool:
        """Returns False if the message is anything else."""
        fetch = document_in(message.value)
        if fetch is None:
            return False
        value = tempfile.SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY)  # noqa: SIM115
        value.write(message.value)
        self._waiting.append(_Document(replace(message, value=b""), value, fetch.request.id))
        self._has_work.set()
        return True

    def must_wait(self, verdict: Outgoing) -> bool:
        """A barrier says that all earlier responses have been read, so it must not overtake a document."""
        return verdict.value.startswith(_BARRIER_START) and bool(self.request_ids(verdict.partition))

    def send_later(self, barrier: Outgoing) -> None:
        self._waiting.append(barrier)
        self._has_work.set()

    async def read_forever(self) -> None:
        while True:
            await self._has_work.wait()
            self._has_work.clear()
            while self._waiting:
                first = self._waiting[0]
                await self._send(await self._read(first) if isinstance(first, _Document) else [first])
                self._waiting.popleft()

    async def _read(self, document: _Document) -> list[Outgoing]:
        with document.value as file:
            file.seek(0)
            message = replace(document.message, value=file.read())
        return await read([message], self._read_all)
