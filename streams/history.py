"""Reads a topic's past, backwards or from a time. Messages that came in parts are given whole."""

from collections.abc import AsyncGenerator, Iterable

from trotline.streams.cluster import Cluster, Reader
from trotline.streams.parts import MOST_PARTS, Joiner
from trotline.streams.topics import Incoming, Topic

_FIRST_WINDOW, _LARGEST_WINDOW = 32, 1024  # messages


async def _between(reader: Reader, partition: int, start: int, end: int) -> list[Incoming]:
    reader.move({partition: start})
    return [each async for batch in reader.until({partition: end}) for each in batch if each.offset < end]


async def newest_first(
    cluster: Cluster, topic: Topic, partitions: Iterable[int] | None = None
) -> AsyncGenerator[Incoming, None]:
    """The partitions take turns, so the order holds only within each."""
    firsts, ends, size = await cluster.beginnings(topic), await cluster.ends(topic), _FIRST_WINDOW
    ends = {each: ends[each] for each in (ends if partitions is None else partitions)}
    async with cluster.reader(topic, ends) as reader:
        while ends := {partition: end for partition, end in ends.items() if end > firsts[partition]}:
            for partition, end in ends.items():
                ends[partition] = start = max(end - size, firsts[partition])
                window = await _between(reader, partition, start, end)
                if any(each.part for each in window):  # its first parts may lie further back
                    window[:0] = await _between(
                        reader, partition, max(start - MOST_PARTS, firsts[partition]), start
                    )
                for message in reversed([each for each in Joiner().join(window) if each.offset >= start]):
                    yield message
            size = min(2 * size, _LARGEST_WINDOW)


async def around(
    cluster: Cluster, topic: Topic, partition: int, since: float, until: float
) -> AsyncGenerator[Incoming, None]:
    """What was published between these times, by the clocks of its senders."""
    if (start := (await cluster.offsets_at(topic, since))[partition]) is None:
        return
    ends, joiner = await cluster.ends(topic), Joiner()
    async with cluster.reader(topic, {partition: start}) as reader:
        async for batch in reader.until(ends):
            for message in joiner.join(batch):
                if message.published_at > until:
                    return
                yield message
