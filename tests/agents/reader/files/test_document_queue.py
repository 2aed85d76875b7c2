"""Documents wait for their parser in the background, and pages do not wait for them."""

import asyncio
from types import SimpleNamespace

from trotline.agents.reader.agent import ReaderAgent
from trotline.agents.reader.document_queue import DocumentQueue
from trotline.schemas.fetches import Barrier, Exchange, Fetch, Request
from trotline.schemas.wire import encode
from trotline.streams.topics import Incoming, Topic


def fetch(name, *, is_document=False):
    request = Request(id=name, crawl_id="c", site="a.example", url=f"https://a.example/{name}")
    return encode(
        Fetch(request=request, exchange=Exchange(sent_at=0, answered_at=0), is_document=is_document)
    )


def test_pages_overtake_a_slow_document_but_its_partitions_barrier_does_not():
    document = fetch("document", is_document=True)
    page = fetch("page")
    barrier = encode(Barrier(token="same partition"))
    other_barrier = encode(Barrier(token="other partition"))
    sent = []

    async def send(messages):
        sent.extend(message.value for message in messages)

    async def run():
        may_finish = asyncio.Event()

        async def read_all(values):
            if document in values:
                await may_finish.wait()
            return list(values)

        queue = DocumentQueue(send, read_all)
        app = SimpleNamespace(cluster=SimpleNamespace(send=send))
        agent = ReaderAgent(
            app, SimpleNamespace(read_all=read_all), queue, lambda batch: asyncio.sleep(0, batch)
        )
        inputs = [(0, document), (0, page), (0, barrier), (1, other_barrier)]
        await agent.handle(
            [Incoming(topic=Topic.FETCHES, partition=p, offset=0, key=None, value=v) for p, v in inputs]
        )
        assert (sent, queue.request_ids(0), queue.request_ids(1)) == ([page, other_barrier], ["document"], [])

        may_finish.set()
        async with asyncio.timeout(30):
            while barrier not in sent:
                await asyncio.sleep(0.01)
        assert (sent[2:], queue.request_ids(0)) == ([document, barrier], [])

    asyncio.run(run())
