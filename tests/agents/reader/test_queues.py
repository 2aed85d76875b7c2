"""What waits for a parser, and what does not have to."""

import asyncio
import gzip
from types import SimpleNamespace

import pytest

from trotline.agents.reader.agent import ReaderAgent
from trotline.agents.reader.unread import UnreadFetches
from trotline.agents.web.http.bodies import pack
from trotline.schemas.fetches import Barrier, Exchange, Fetch, Request, decode_fetch
from trotline.schemas.wire import encode
from trotline.streams.topics import Incoming, Topic

LARGE = b"a" * (3 << 20)


def fetch(name, crawl="c", body=b"", *, is_document=False):
    request = Request(id=name, crawl_id=crawl, site="a.example", url=f"https://a.example/{name}")
    exchange = Exchange(sent_at=0, answered_at=0, size=len(body))
    return pack(Fetch(request=request, exchange=exchange, is_document=is_document), body)


def name_of(value):
    message = decode_fetch(value)
    return message.token if isinstance(message, Barrier) else message.request.id


class Reader:
    """The agent, with two parsers that do not finish a fetch named "slow..." until they are let."""

    def __init__(self):
        self.sent = []
        self.batches = []
        self.may_finish = asyncio.Event()
        self.unread = UnreadFetches()
        app = SimpleNamespace(cluster=SimpleNamespace(send=self._send))
        readers = SimpleNamespace(read_all=self._read_all, page_parsers=SimpleNamespace(size=2))
        self._agent = ReaderAgent(app, readers, self.unread, lambda batch: asyncio.sleep(0, batch))

    async def _send(self, messages):
        self.sent += [name_of(message.value) for message in messages]

    async def _read_all(self, values):
        self.batches.append([name_of(value) for value in values])
        if any(name.startswith("slow") for name in self.batches[-1]):
            await self.may_finish.wait()
        return list(values)

    async def take(self, *values, partition=0):
        return await self._agent.handle([Incoming(Topic.FETCHES, partition, 0, value) for value in values])

    async def until_sent(self, name):
        async with asyncio.timeout(30):
            while name not in self.sent:
                await asyncio.sleep(0.01)


@pytest.mark.parametrize("is_document", [True, False], ids=["document", "page"])
def test_pages_overtake_a_slow_fetch_but_its_partitions_barrier_does_not(is_document):
    async def run():
        reader = Reader()
        await reader.take(fetch("slow", is_document=is_document))
        await reader.take(fetch("page"), encode(Barrier(token="same partition")))
        await reader.take(encode(Barrier(token="other partition")), partition=1)
        await reader.until_sent("page")
        assert sorted(reader.sent) == ["other partition", "page"]
        assert (reader.unread.request_ids(0), reader.unread.request_ids(1)) == (["slow"], [])

        reader.may_finish.set()
        await reader.until_sent("same partition")
        assert (reader.sent[2:], reader.unread.request_ids(0)) == (["slow", "same partition"], [])

    asyncio.run(run())


def test_a_batch_is_not_finished_until_its_last_page_has_a_verdict():
    async def run():
        reader = Reader()
        finished = await reader.take(fetch("slow", "one"), fetch("page", "other"))
        await reader.until_sent("page")
        assert not finished.done()
        reader.may_finish.set()
        await finished
        assert reader.sent == ["page", "slow"]

    asyncio.run(run())


@pytest.mark.parametrize("body", [LARGE, gzip.compress(LARGE)], ids=["plain", "gzipped"])
def test_large_pages_leave_a_parser_to_the_rest(body):
    async def run():
        reader = Reader()
        await reader.take(*(fetch(f"slow {number}", f"heavy {number}", body) for number in range(3)))
        await reader.take(fetch("page", "light"))
        await reader.until_sent("page")
        assert reader.batches == [["slow 0"], ["page"]]
        reader.may_finish.set()
        await reader.until_sent("slow 2")

    asyncio.run(run())


def test_a_crawl_with_one_page_does_not_wait_behind_anothers_backlog():
    async def run():
        reader = Reader()
        backlog = [fetch(str(number), "heavy", b"a" * 900_000) for number in range(20)]
        await (await reader.take(*backlog, fetch("page", "light")))
        assert reader.batches[:2] == [["0", "1"], ["page"]]
        assert len(reader.sent) == 21

    asyncio.run(run())
