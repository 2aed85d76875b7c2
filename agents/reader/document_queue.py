"""Reads documents in the background, with parsers of their own, so that a slow one holds up no page."""

import asyncio

from trotline.agents.reader.readers import DOCUMENT_PARSERS, LARGE_DOCUMENT_BYTES, ReadAll, read
from trotline.agents.reader.unread import Send, UnreadFetch, UnreadFetches
from trotline.streams.process.tasks import spawn


class DocumentQueue:
    def __init__(self, unread: UnreadFetches, send: Send, read_all: ReadAll) -> None:
        self._unread = unread
        self._send = send
        self._read_all = read_all
        # Large files take turns with one parser, which bounds the memory, and leaves the others to the rest.
        self._large_slot = asyncio.Semaphore(1)
        self._small_slots = asyncio.Semaphore(DOCUMENT_PARSERS - 1)

    def add(self, document: UnreadFetch) -> None:
        spawn(self._read(document))

    async def _read(self, document: UnreadFetch) -> None:
        is_large = document.stored_bytes > LARGE_DOCUMENT_BYTES
        async with self._large_slot if is_large else self._small_slots:
            await self._send(await read([document.take_message()], self._read_all))
        self._unread.remove(document)
