"""The Python client of a running pipeline."""

import asyncio
import contextlib
import logging
import os
from collections.abc import AsyncIterator, Iterable
from pathlib import Path
from typing import Any

import orjson

from trotline.schemas.control import CrawlDefinition
from trotline.schemas.errors import UsageError
from trotline.schemas.options import LISTS, with_options
from trotline.schemas.public import DEFAULT_CRAWL
from trotline.service.failures import read_failures
from trotline.service.home import Home
from trotline.service.pipeline import Pipeline, status_json
from trotline.streams.kafka.address import Address, Security
from trotline.streams.kafka.admin import TopicLayout
from trotline.streams.kafka.cluster import Cluster
from trotline.streams.local.broker import LocalBroker
from trotline.streams.topics import DEFAULT_PREFIX

# How long `seed` waits to hear the id of a crawl that it has started.
_DEFINITION_SECONDS = 10
_POLL_SECONDS = 0.02


def _running_broker(home: Home) -> str:
    broker = LocalBroker(home.kafka, print)
    if not home.kafka.is_dir() or not broker.is_alive():
        raise UsageError(
            f"no broker is running in {home.path}; start one with `trotline up --home {home.path}`, "
            "or crawl with no service by trotline.crawl(url)"
        )
    return broker.address


class Client:
    """Publishes seeds and reads records. The crawling is done by workers, such as those of `trotline up`.

    async with trotline.Client("localhost:9092") as client:
        await client.seed("https://news.example/", crawl="batteries", about=["固态电池"])
        async for record in client.records("batteries"):
            print(record["url"])
    """

    def __init__(
        self,
        broker: str | None = None,
        *,
        home: str | os.PathLike[str] | None = None,
        prefix: str = DEFAULT_PREFIX,
        security: Security | None = None,
    ) -> None:
        """Give a broker's HOST:PORT, or the `home` of a running `trotline up`."""
        if broker is None and home is not None:
            broker = _running_broker(Home(Path(home)))
        elif broker is None or home is not None:
            raise UsageError('give either a broker, as in Client("localhost:9092"), or home=".trotline"')
        address = Address(broker, prefix, security or Security())
        self._cluster = Cluster(address, TopicLayout())
        self._open_pipeline: Pipeline | None = None

    async def __aenter__(self) -> "Client":
        cluster = await self._cluster.__aenter__()
        for notice in cluster.admin.notices:
            logging.getLogger("trotline").warning(notice)
        self._open_pipeline = Pipeline(cluster)
        return self

    async def __aexit__(self, *error: object) -> None:
        self._open_pipeline = None
        await self._cluster.__aexit__()

    @property
    def _pipeline(self) -> Pipeline:
        if self._open_pipeline is None:
            raise UsageError(
                "the client is not connected; use `async with trotline.Client(broker) as client`"
            )
        return self._open_pipeline

    async def seed(
        self,
        urls: str | Iterable[str] = (),
        /,
        *more: str,
        crawl: str = DEFAULT_CRAWL,
        meta: dict[str, Any] | None = None,
        fresh: bool = False,
        retry_failed: bool = False,
        refresh: bool = False,
        **options: Any,
    ) -> dict[str, Any]:
        """Returns once the broker has the seeds. `options` are the crawl options, such as `max_pages`.

        A crawl fetches each URL once. With `fresh`, a new crawl takes the name and fetches everything again.
        With `refresh`, a finished crawl asks for its pages again, and records what has changed.

        The result has `crawl`, `crawl_id` and `outcome`: "started", "joined" or "reopened". It is a worker
        that gives a new crawl its id, so that is None if no worker is running.
        """
        all_urls = [urls, *more] if isinstance(urls, str) else [*urls, *more]
        given = {name: value for name, value in options.items() if value is not None}
        for name in LISTS:
            if isinstance(given.get(name), str):
                given[name] = [given[name]]
        if fresh and (retry_failed or refresh):
            raise UsageError("fresh starts a new crawl, so it goes with neither retry_failed nor refresh")

        pipeline = self._pipeline
        last = await self._newest(crawl)
        status = await pipeline.status_of(last.crawl_id) if last else None
        new_id = None
        if (retry_failed or refresh) and not all_urls:
            await pipeline.run_again(await pipeline.crawl(crawl), refresh=refresh)
        else:
            new_id = await pipeline.seed(
                all_urls, crawl, given, meta or {}, fresh=fresh, retry_failed=retry_failed, refresh=refresh
            )

        name = last.name if last else crawl
        if last and not fresh and last.options.same_crawl(with_options(last.options, given)):
            outcome = "reopened" if status and status.state == "finished" else "joined"
            return {"crawl": name, "crawl_id": last.crawl_id, "outcome": outcome}
        crawl_id = new_id or await self._id_after(name, last)
        return {"crawl": name, "crawl_id": crawl_id, "outcome": "started"}

    async def _newest(self, name_or_id: str) -> CrawlDefinition | None:
        """A seed goes by its crawl's name, so an old crawl's id leads to the newest of that name."""
        control_view = await self._pipeline.control_view()
        named = control_view.find(name_or_id)
        newest = control_view.find(named.name) if named else None
        return None if newest is None or newest.crawl_id in control_view.deleted else newest

    async def _id_after(self, name: str, last: CrawlDefinition | None) -> str | None:
        """Waits for a worker to define the crawl that follows `last`."""
        if not await self._pipeline.workers():
            return None
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_DEFINITION_SECONDS):
                while True:
                    newest = await self._newest(name)
                    if newest and (last is None or newest.crawl_id != last.crawl_id):
                        return newest.crawl_id
                    await asyncio.sleep(_POLL_SECONDS)
        return None

    async def records(
        self, crawl: str = DEFAULT_CRAWL, *, follow: bool = True
    ) -> AsyncIterator[dict[str, Any]]:
        """Yields each of the crawl's records once.

        It ends when the crawl does. Without `follow`, it ends after the records that exist now.
        """
        if follow:
            source = self._pipeline.follow(crawl)
        else:
            definition = await self._pipeline.crawl(crawl)
            source = self._pipeline.records(definition.crawl_id)
        async with contextlib.aclosing(source) as batches:
            async for batch in batches:
                for message in batch:
                    yield orjson.loads(message.value)

    async def failures(self, crawl: str = DEFAULT_CRAWL) -> AsyncIterator[dict[str, Any]]:
        """Yields each URL that the crawl has failed on or skipped so far."""
        definition = await self._pipeline.crawl(crawl)
        async with read_failures(self._cluster, definition.crawl_id) as failures:
            for entry in failures:
                yield entry

    async def wait(self, crawl: str = DEFAULT_CRAWL, *, timeout: float | None = None) -> dict[str, Any]:
        """Returns the crawl's status once it has finished. Raises TimeoutError after `timeout` seconds."""
        async with asyncio.timeout(timeout):
            status = await self._pipeline.finish(crawl)
        return status_json(status)

    async def status(self) -> list[dict[str, Any]]:
        """Returns the status of every crawl, oldest first."""
        return [status_json(status) for status in await self._pipeline.listed()]
