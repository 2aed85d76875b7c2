"""The Faust agent of the fetches topic. It queues each fetch for a parser, which gives a verdict on it."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from trotline.agents.reader.document_queue import DocumentQueue
from trotline.agents.reader.page_queue import PageQueue
from trotline.agents.reader.readers import Readers, fetch_in, read_unless_barrier
from trotline.agents.reader.unread import UnreadFetch, UnreadFetches
from trotline.agents.web.http.bodies import estimated_size
from trotline.streams.engine.app import App
from trotline.streams.process.tasks import spawn
from trotline.streams.topics import Incoming, Outgoing

# The reader tells the other agents roughly how long its backlog will take. See `App.linger`.
_SECONDS_PER_PAGE = 0.004
_MAX_LINGER_SECONDS = 0.5
# Each unread page holds a request slot, so there are more than this only when old fetches are read again.
_MAX_UNREAD_PAGES = 2000

Filter = Callable[[list[Incoming]], Awaitable[list[Incoming]]]


class ReaderAgent:
    def __init__(self, app: App, readers: Readers, unread: UnreadFetches, to_renderer: Filter) -> None:
        """`to_renderer` takes what pages in a browser are waiting for, and returns what is to be read."""
        self._app = app
        self._readers = readers
        self._unread = unread
        self._to_renderer = to_renderer
        self._documents = DocumentQueue(unread, app.cluster.send, readers.read_all)
        self._pages = PageQueue(unread, self._send_verdicts, readers.read_all, readers.page_parsers.size)

    async def handle(self, batch: list[Incoming]) -> asyncio.Future[Any]:
        """Returns a future for the verdicts on the batch's pages.

        A document counts as consumed at once, since it can take minutes. If the worker dies with it, the
        partition's next owner finds its request still open, and makes it again.
        """
        published: list[Awaitable[None]] = []
        for message in await self._to_renderer(batch):
            fetch = fetch_in(message.value)
            if fetch is None:
                published.append(spawn(self._pass_on(message, after=self._unread.of(message.partition))))
                continue
            unread = self._unread.add(message, fetch.request.id)
            if fetch.has_document_to_read:
                self._documents.add(unread)
            else:
                self._pages.add(fetch.request.crawl_id, unread, estimated_size(fetch, message.value))
                published.append(unread.published)
        self._pages.start_batches()

        all_published: asyncio.Future[Any] = asyncio.gather(*published)
        if len(self._unread) > _MAX_UNREAD_PAGES:
            await all_published
        return all_published

    async def _send_verdicts(self, verdicts: list[Outgoing]) -> None:
        self._app.linger = min(self._pages.shortest_backlog * _SECONDS_PER_PAGE, _MAX_LINGER_SECONDS)
        await self._app.cluster.send(verdicts)

    async def _pass_on(self, message: Incoming, after: list[UnreadFetch]) -> None:
        """Takes a barrier or a bad message. A barrier says that all earlier responses have been read."""
        await asyncio.gather(*(fetch.published for fetch in after))
        await self._app.cluster.send(await read_unless_barrier(message, self._readers.read_all))
