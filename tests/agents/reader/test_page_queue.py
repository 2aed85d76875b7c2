"""Crawls share the parsers, and large pages leave room for the others."""

import asyncio

import pytest

from trotline.agents.reader import page_queue
from trotline.agents.reader.page_queue import PageQueue
from trotline.agents.reader.unread import UnreadFetches
from trotline.streams.topics import Incoming, Topic

LARGE = 5 << 20
SMALL = 1000


class Parsers:
    """Two parsers. Each finishes a page only when the test lets it."""

    def __init__(self):
        self.begun = []
        self.may_finish = asyncio.Event()
        self._unread = UnreadFetches()
        self._queue = PageQueue(self._unread, self._send, self._read_all, parsers=2)

    async def _send(self, verdicts):
        pass

    async def _read_all(self, values):
        self.begun += [value.decode() for value in values]
        await self.may_finish.wait()
        return list(values)

    async def add(self, crawl_id, name, size):
        message = Incoming(Topic.FETCHES, 0, 0, name.encode())
        self._queue.add(crawl_id, self._unread.add(message, name), size)
        self._queue.start_batches()
        await settle()


async def settle():
    await asyncio.sleep(0.05)


def test_large_pages_leave_the_last_parser_to_a_small_one():
    async def run():
        parsers = Parsers()
        await parsers.add("heavy", "large 1", LARGE)
        await parsers.add("heavy", "large 2", LARGE)
        await parsers.add("light", "small", SMALL)
        return parsers.begun

    assert asyncio.run(run()) == ["large 1", "small"]


@pytest.mark.parametrize(("crawl_of_small_page", "rests"), [("light", True), ("heavy", False)])
def test_there_is_a_rest_between_large_pages_only_beside_another_crawl(
    monkeypatch, crawl_of_small_page, rests
):
    for name in ("_REST_PER_SECOND_READ", "_MAX_REST_SECONDS", "_ACTIVE_SECONDS"):
        monkeypatch.setattr(page_queue, name, 1000)

    async def run():
        parsers = Parsers()
        await parsers.add(crawl_of_small_page, "small", SMALL)
        await parsers.add("heavy", "large 1", LARGE)
        await parsers.add("heavy", "large 2", LARGE)
        parsers.may_finish.set()
        await settle()
        await settle()
        return parsers.begun

    assert ("large 2" not in asyncio.run(run())) == rests
