"""Reads a crawl's stored pages again before any is revisited, if another version of the reader read them.

A revisit compares hashes, and two versions of the reader give different ones for the same page. The first
release kept none at all.
"""

import asyncio
import logging
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable

from aiokafka.errors import KafkaError

from trotline.agents.archive import try_decode_fetch
from trotline.agents.reader.readers import ReadAll, is_full_batch
from trotline.agents.web.readings import reading_of
from trotline.schemas.verdicts import READER_VERSION, Verdict, decode_verdict
from trotline.schemas.visits import Baseline, Baselines
from trotline.schemas.wire import encode
from trotline.streams.kafka.cluster import Cluster
from trotline.streams.kafka.history import forwards
from trotline.streams.topics import Incoming, Outgoing, Topic

_POLL_SECONDS = 0.5
log = logging.getLogger(__name__)


def _is_page_of(crawl_id: str, message: Incoming) -> bool:
    fetch = try_decode_fetch(message)
    if fetch is None or fetch.request.crawl_id != crawl_id or not fetch.request.is_for_page:
        return False
    return fetch.exchange.status == 200 and not fetch.has_same_body


async def _read(values: list[bytes], read_all: ReadAll) -> list[Baseline]:
    baselines = []
    for result in await read_all(values):
        verdict = decode_verdict(result) if isinstance(result, bytes) else None
        if isinstance(verdict, Verdict) and verdict.page and verdict.validators:
            request = verdict.request
            baseline = Baseline(
                url=request.url,
                depth=request.depth,
                meta=request.meta,
                validators=verdict.validators,
                reading=reading_of(verdict, verdict.page),
            )
            baselines.append(baseline)
    return baselines


async def baseline_messages(
    crawl_id: str, partition: int, fetches: AsyncIterable[Incoming], read_all: ReadAll
) -> AsyncIterator[Outgoing]:
    """`fetches` are the partition's, with the oldest first."""

    async def message_for(values: list[bytes], *, is_last: bool) -> Outgoing:
        pages = await _read(values, read_all) if values else []
        message = Baselines(crawl_id=crawl_id, reader=READER_VERSION, pages=pages, is_last=is_last)
        return Outgoing(Topic.URLS, partition, None, encode(message))

    batch: list[bytes] = []
    async for fetch in fetches:
        if not _is_page_of(crawl_id, fetch):
            continue
        batch.append(fetch.value)
        if is_full_batch(len(batch), sum(map(len, batch))):
            yield await message_for(batch, is_last=False)
            batch = []
    yield await message_for(batch, is_last=True)


async def supply_baselines(
    cluster: Cluster, read_all: ReadAll, wanted: Callable[[], Iterable[tuple[str, int]]]
) -> None:
    """Runs for ever. `wanted` gives the crawls and partitions that are waiting."""
    supplied: set[tuple[str, int]] = set()
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        waiting = set(wanted())
        supplied &= waiting
        for crawl_id, partition in waiting - supplied:
            fetches = forwards(cluster, Topic.FETCHES, {partition: 0})
            try:
                async for message in baseline_messages(crawl_id, partition, fetches, read_all):
                    await cluster.send([message])
                supplied.add((crawl_id, partition))
            except (KafkaError, TimeoutError) as error:
                log.warning("could not read the stored pages of %s, and will try again: %r", crawl_id, error)
