"""Pages through a crawl's records, newest first.

A cursor, such as "0:120,2:85", gives for each partition the offset before which the next page starts. It
leaves out the partitions that have no older records. One search is limited in time, so a page may be short or
empty and still have a cursor.
"""

import asyncio
import contextlib
import heapq
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import orjson

from trotline.schemas.errors import TrotlineError, UsageError
from trotline.service.pipeline import Pipeline
from trotline.service.record_ranges import record_ends, record_starts
from trotline.streams.kafka.cluster import Cluster, Offsets
from trotline.streams.kafka.history import newest_first
from trotline.streams.topics import Topic

_RECORDS_PER_PAGE = 30
_SEARCH_SECONDS = 2
_MAX_CONCURRENT_READERS = 8

JsonRecord = dict[str, Any]


class StoredRecord(NamedTuple):
    partition: int
    offset: int
    record: JsonRecord


class RecordPage(NamedTuple):
    matches: list[StoredRecord]
    next_cursor: str  # This is empty on the last page.


class _PartitionSearch(NamedTuple):
    partition: int
    matches: list[StoredRecord]  # The newest comes first.
    stopped_at: int  # The messages before this offset have not been searched.


def _parse_cursor(cursor: str) -> Offsets:
    offsets = {}
    try:
        for pair in cursor.split(","):
            partition, offset = pair.split(":")
            offsets[int(partition)] = int(offset)
    except ValueError:
        raise UsageError("`before` is not one that an earlier answer gave") from None
    return offsets


def _format_cursor(offsets: Offsets) -> str:
    return ",".join(f"{partition}:{offset}" for partition, offset in offsets.items())


async def record_at(cluster: Cluster, crawl_id: str, partition: int, offset: int) -> JsonRecord:
    ends = await cluster.ends(Topic.RECORDS)
    message = None
    if 0 <= offset < ends.get(partition, 0):
        message = await cluster.first_between(Topic.RECORDS, partition, offset, offset + 1)
    if message is None or message.crawl_id != crawl_id:
        raise TrotlineError("Kafka no longer has that record")
    record: JsonRecord = orjson.loads(message.value)
    return record


async def _search_partition(
    cluster: Cluster, crawl_id: str, partition: int, offsets: range, is_match: Callable[[JsonRecord], bool]
) -> _PartitionSearch:
    """Reads back through the offsets until it has a page of matches, or its time is up."""
    matches: list[StoredRecord] = []
    deadline = time.monotonic() + _SEARCH_SECONDS
    messages = newest_first(cluster, Topic.RECORDS, {partition: offsets.stop})
    async with contextlib.aclosing(messages):
        async for message in messages:
            if message.offset < offsets.start:
                break
            if message.crawl_id == crawl_id:
                record = orjson.loads(message.value)
                if is_match(record):
                    matches.append(StoredRecord(partition, message.offset, record))
            if len(matches) == _RECORDS_PER_PAGE or time.monotonic() > deadline:
                return _PartitionSearch(partition, matches, stopped_at=message.offset)
    return _PartitionSearch(partition, matches, stopped_at=0)


async def _offsets_to_search(pipeline: Pipeline, crawl_id: str, cursor: str) -> dict[int, range]:
    """Returns, by partition, the offsets at which the crawl may have records that are before the cursor."""
    cluster = pipeline.cluster
    status = await pipeline.status_of(crawl_id)
    starts = record_starts(status, cluster.partitions)
    ends = record_ends(status, await cluster.ends(Topic.RECORDS))
    beginnings = await cluster.beginnings(Topic.RECORDS)
    limits = _parse_cursor(cursor) if cursor else ends

    ranges = {}
    for partition, end in ends.items():
        start = max(starts[partition], beginnings[partition])
        offsets = range(start, min(end, limits.get(partition, 0)))
        if offsets:
            ranges[partition] = offsets
    return ranges


async def latest_records(
    pipeline: Pipeline, crawl_id: str, is_match: Callable[[JsonRecord], bool], cursor: str = ""
) -> RecordPage:
    """Returns the page of matching records that a cursor points to, or the first page if it is empty."""
    ranges = await _offsets_to_search(pipeline, crawl_id, cursor)
    readers = asyncio.Semaphore(_MAX_CONCURRENT_READERS)

    async def search(partition: int) -> _PartitionSearch:
        async with readers:
            return await _search_partition(pipeline.cluster, crawl_id, partition, ranges[partition], is_match)

    searches = await asyncio.gather(*map(search, ranges))
    runs = [result.matches for result in searches]
    matches = list(heapq.merge(*runs, key=lambda match: match.record["fetched_at"], reverse=True))

    # The next page starts where each search stopped, or at its newest match that did not fit on this page.
    next_ends = {result.partition: result.stopped_at for result in searches}
    for match in matches[_RECORDS_PER_PAGE:]:
        next_ends[match.partition] = max(next_ends[match.partition], match.offset + 1)
    unfinished = {partition: end for partition, end in next_ends.items() if end > ranges[partition].start}
    return RecordPage(matches[:_RECORDS_PER_PAGE], _format_cursor(unfinished))
