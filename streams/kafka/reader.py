"""Reads one topic from given offsets, outside any consumer group. `Cluster.reader` opens a reader."""

from collections.abc import AsyncIterator, Mapping
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition

from trotline.streams.kafka.address import Address
from trotline.streams.topics import Incoming, Topic

# The timeout of a poll for messages that are known to be in the topic already.
SHORT_POLL_SECONDS = 0.05
_MAX_POLL_RECORDS = 5000


class Reader:
    """All the offsets that it takes and returns are by partition."""

    def __init__(
        self, address: Address, consumer: AIOKafkaConsumer, topic: Topic, starts: Mapping[int, int]
    ) -> None:
        self._address = address
        self._consumer = consumer
        self._topic_name = address.name(topic)
        self.move(starts)

    def move(self, starts: Mapping[int, int]) -> None:
        """From now on, reads only these partitions, from these offsets."""
        self._assigned = [TopicPartition(self._topic_name, partition) for partition in starts]
        self._consumer.assign(self._assigned)
        for tp in self._assigned:
            self._consumer.seek(tp, starts[tp.partition])

    async def poll_raw(self, timeout: float) -> dict[int, list[Any]]:
        """Like `poll`, but returns aiokafka's own records, by partition."""
        batches = await self._consumer.getmany(timeout_ms=int(timeout * 1000), max_records=_MAX_POLL_RECORDS)
        return {tp.partition: records for tp, records in batches.items()}

    async def poll(self, timeout: float) -> list[Incoming]:
        """Returns the next messages, or none if none arrive within `timeout` seconds."""
        batches = await self.poll_raw(timeout)
        messages: list[Incoming] = []
        for records in batches.values():
            messages.extend(map(self._address.incoming, records))
        return messages

    async def positions(self) -> dict[int, int]:
        """Returns the offsets that will be read next."""
        return {tp.partition: await self._consumer.position(tp) for tp in self._assigned}

    async def reached(self, ends: Mapping[int, int]) -> bool:
        positions = await self.positions()
        return all(position >= ends[partition] for partition, position in positions.items())

    async def until(self, ends: Mapping[int, int]) -> AsyncIterator[list[Incoming]]:
        """Yields batches until every partition has reached its end. A batch may go beyond `ends`."""
        while not await self.reached(ends):
            yield await self.poll(SHORT_POLL_SECONDS)

    async def only_until(self, ends: Mapping[int, int]) -> AsyncIterator[list[Incoming]]:
        """Like `until`, but stops reading each partition once that has reached its end."""
        while True:
            positions = await self.positions()
            behind = {partition: at for partition, at in positions.items() if at < ends[partition]}
            if not behind:
                return
            if len(behind) < len(positions):
                self.move(behind)
            yield await self.poll(SHORT_POLL_SECONDS)
