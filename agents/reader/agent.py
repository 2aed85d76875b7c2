"""The Faust agent of the fetches topic. It publishes a verdict for each fetch."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator

from trotline.agents.reader.document_queue import DocumentQueue
from trotline.agents.reader.readers import Readers, is_full_batch, read
from trotline.streams.engine.app import App
from trotline.streams.topics import Incoming, Outgoing

# The reader tells the other agents roughly how long its backlog will take. See `App.linger`.
_SECONDS_PER_PAGE = 0.004
_MAX_LINGER_SECONDS = 0.5

Filter = Callable[[list[Incoming]], Awaitable[list[Incoming]]]


def _chunks(batch: list[Incoming]) -> Iterator[list[Incoming]]:
    """A large batch is read in chunks, so that its first verdicts do not wait for its last."""
    chunk = []
    chunk_bytes = 0
    for message in batch:
        chunk.append(message)
        chunk_bytes += len(message.value)
        if is_full_batch(len(chunk), chunk_bytes):
            yield chunk
            chunk = []
            chunk_bytes = 0
    if chunk:
        yield chunk


class ReaderAgent:
    def __init__(self, app: App, readers: Readers, documents: DocumentQueue, to_renderer: Filter) -> None:
        """`to_renderer` takes what pages in a browser are waiting for, and returns what is to be read."""
        self._to_renderer = to_renderer
        self._app = app
        self._documents = documents
        self._readers = readers

    async def handle(self, batch: list[Incoming]) -> None:
        unsent: list[Outgoing] = []
        batch = await self._to_renderer(batch)
        pages = [message for message in batch if not self._documents.take_document(message)]
        backlog = len(pages)
        for chunk in _chunks(pages):
            backlog -= len(chunk)
            self._app.linger = min(backlog * _SECONDS_PER_PAGE, _MAX_LINGER_SECONDS)
            # The parser works on this chunk while the verdicts of the last one are sent.
            unsent, _ = await asyncio.gather(read(chunk, self._readers.read_all), self._send(unsent))
        await self._send(unsent)

    async def _send(self, verdicts: list[Outgoing]) -> None:
        barriers = [each for each in verdicts if self._documents.must_wait(each)]
        await self._app.cluster.send([each for each in verdicts if each not in barriers])
        for barrier in barriers:
            self._documents.send_later(barrier)
