"""A response reaches the page's worker, and a page that has ended asks for no more."""

import asyncio

from trotline.agents.fetcher.cookies import Credentials
from trotline.agents.renderer import agent
from trotline.agents.web.http.bodies import pack
from trotline.schemas.control import Worker
from trotline.schemas.fetches import Exchange, Fetch, RenderJob, Request
from trotline.schemas.options import OperatorOptions
from trotline.schemas.progress import decode_urls
from trotline.schemas.rendering import RenderEnded
from trotline.streams.topics import Incoming, Topic

PAGE = Request(id="job", crawl_id="c", site="a.example", url="https://a.example/#/route", control=7)
JOB = RenderJob(request=PAGE, fetch_id="gone", is_shell=True, run=1, scroll=0, cache_seconds=1)


class OneWorker:
    def __init__(self):
        self.sent = asyncio.Queue()
        worker = Worker(id="w", version="test", operator_options=OperatorOptions())
        self.renderer = agent.Renderer(self._send, 4, worker, Credentials([]))

    async def _send(self, messages, control):
        for message in messages:
            self.sent.put_nowait((message, control))


def test_a_response_in_another_workers_partition_is_passed_on_to_the_page(monkeypatch):
    async def run():
        shown = asyncio.get_running_loop().create_future()

        async def render(pool, job, page, *_):
            shown.set_result(page.body)
            await asyncio.Event().wait()

        monkeypatch.setattr(agent, "render", render)
        ours, other = OneWorker(), OneWorker()
        ours.renderer.start(2, JOB)
        message, control = await ours.sent.get()
        asked = decode_urls(message.value)
        assert (asked.url, control) == ("https://a.example/", 7)

        request = Request(id="r", crawl_id="c", site="a.example", url=asked.url, resource=asked.resource)
        fetch = Fetch(request=request, exchange=Exchange(sent_at=1, answered_at=2, status=200))
        (for_reader,) = await other.renderer.take([Incoming(Topic.FETCHES, 3, 0, pack(fetch, b"<p>Hello"))])
        assert b"\n" not in for_reader.value
        copy, _ = await other.sent.get()
        assert await ours.renderer.take([Incoming(copy.topic, copy.partition, 0, copy.value)]) == []
        assert (copy.partition, await shown) == (2, b"<p>Hello")
        await ours.renderer.stop()

    asyncio.run(run())


def test_a_cancelled_job_withdraws_its_requests():
    async def run():
        worker = OneWorker()
        worker.renderer.start(2, JOB)
        await worker.sent.get()
        worker.renderer.cancel(2, "job")
        message, _ = await worker.sent.get()
        assert decode_urls(message.value) == RenderEnded(crawl_id="c", site="a.example", render_id="job")
        await worker.renderer.stop()
        assert worker.renderer.running(2) == []

    asyncio.run(run())
