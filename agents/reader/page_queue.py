"""Shares a worker's parsers among its crawls.

Each crawl has a queue of pages, and the crawls take turns to have a batch read. A batch is short, unless it
is one large page. Large pages never get the last parser, so no crawl waits long for its turn.
"""

import asyncio
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from trotline.agents.reader.readers import BATCH_MESSAGES, ReadAll, read
from trotline.agents.reader.unread import Send, UnreadFetch, UnreadFetches
from trotline.streams.process.tasks import spawn

# A batch has no more than this, decompressed. A page that has more counts as large, and is read alone.
_BATCH_BYTES = 2 << 20
# A page costs more in a small batch, so fewer pages than this wait for the parser that their crawl has.
_PAGES_FOR_FURTHER_PARSER = 16
# After this long, a batch counts as slow, and its crawl's next pages no longer wait for it.
_SLOW_SECONDS = 0.5
# The scheduler needs about as long for a large page's verdict as the parser did, and does nothing else then.
# So while other crawls are active, there is a rest before the next large page, which leaves them a gap.
_REST_PER_SECOND_READ = 2
_MAX_REST_SECONDS = 2
# A crawl counts as active for this long after its last page.
_ACTIVE_SECONDS = 3


class _Page(NamedTuple):
    fetch: UnreadFetch
    size: int


@dataclass
class _CrawlQueue:
    pages: deque[_Page] = field(default_factory=deque)
    quick_batches: int = 0  # Those that are being read, and have not turned out to be slow.
    last_page_at: float = 0.0

    @property
    def starts_with_large_page(self) -> bool:
        return self.pages[0].size > _BATCH_BYTES

    def batch_length(self) -> int:
        total_bytes = 0
        for count, page in enumerate(self.pages):
            total_bytes += page.size
            if count == BATCH_MESSAGES or total_bytes > _BATCH_BYTES:
                return max(count, 1)
        return len(self.pages)


class PageQueue:
    def __init__(self, unread: UnreadFetches, send: Send, read_all: ReadAll, parsers: int) -> None:
        """There must be at least two parsers."""
        self._unread = unread
        self._send = send
        self._read_all = read_all
        self._free_parsers = parsers
        self._free_for_large_pages = parsers - 1
        self._crawls: dict[str, _CrawlQueue] = {}  # By crawl id. The first has the next turn.
        self._loop = asyncio.get_running_loop()

    def add(self, crawl_id: str, fetch: UnreadFetch, size: int) -> None:
        """Call `start_batches` after adding the pages that have come together."""
        queue = self._crawls.setdefault(crawl_id, _CrawlQueue())
        queue.pages.append(_Page(fetch, size))
        queue.last_page_at = self._loop.time()

    @property
    def shortest_backlog(self) -> int:
        """How many pages are waiting, of the active crawl that has fewest."""
        return min((len(queue.pages) for queue in self._crawls.values()), default=0)

    def start_batches(self) -> None:
        self._forget_inactive_crawls()
        while self._free_parsers:
            crawl_id = next((each for each, queue in self._crawls.items() if self._is_due(queue)), None)
            if crawl_id is None:
                return
            # Adding it again moves it to the end.
            queue = self._crawls.pop(crawl_id)
            self._crawls[crawl_id] = queue
            self._start_batch(queue)

    def _forget_inactive_crawls(self) -> None:
        inactive_before = self._loop.time() - _ACTIVE_SECONDS
        for crawl_id, queue in list(self._crawls.items()):
            if not queue.pages and queue.last_page_at < inactive_before:
                del self._crawls[crawl_id]

    def _is_due(self, queue: _CrawlQueue) -> bool:
        if not queue.pages:
            return False
        if queue.starts_with_large_page:
            return self._free_for_large_pages > 0
        if not queue.quick_batches:
            return True
        is_full_batch = queue.batch_length() < len(queue.pages)
        return is_full_batch or len(queue.pages) >= _PAGES_FOR_FURTHER_PARSER

    def _start_batch(self, queue: _CrawlQueue) -> None:
        is_large = queue.starts_with_large_page
        fetches = [queue.pages.popleft().fetch for _ in range(queue.batch_length())]
        self._free_parsers -= 1
        if is_large:
            self._free_for_large_pages -= 1
        queue.quick_batches += 1
        spawn(self._read_batch(queue, fetches, is_large))

    async def _read_batch(self, queue: _CrawlQueue, fetches: list[UnreadFetch], is_large: bool) -> None:
        began = self._loop.time()
        reading = asyncio.create_task(read([fetch.take_message() for fetch in fetches], self._read_all))
        await asyncio.wait([reading], timeout=_SLOW_SECONDS)
        queue.quick_batches -= 1
        if not reading.done():
            self.start_batches()
        verdicts = await reading

        # The parser works on its next batch while these verdicts are sent.
        self._free_parsers += 1
        if is_large:
            is_shared = any(other is not queue for other in self._crawls.values())
            rest = _REST_PER_SECOND_READ * (self._loop.time() - began) if is_shared else 0.0
            self._loop.call_later(min(rest, _MAX_REST_SECONDS), self._allow_large_page)
        self.start_batches()
        await self._send(verdicts)
        for fetch in fetches:
            self._unread.remove(fetch)

    def _allow_large_page(self) -> None:
        self._free_for_large_pages += 1
        self.start_batches()
