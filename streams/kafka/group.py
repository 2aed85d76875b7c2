"""The workers' consumer group, as seen from outside it: its committed offsets, its lag and its members."""

import asyncio
from typing import TYPE_CHECKING

from aiokafka import errors as kafka_errors
from aiokafka.admin import AIOKafkaAdminClient

from trotline.streams.kafka.offset_backups import Input
from trotline.streams.kafka.retries import with_retries
from trotline.streams.topics import CONSUMED, Topic

if TYPE_CHECKING:
    from trotline.streams.kafka.cluster import Cluster

_POLL_SECONDS = 0.1


class ConsumerGroup:
    """A connected cluster has one, as `cluster.group`."""

    def __init__(self, cluster: "Cluster", admin_client: AIOKafkaAdminClient) -> None:
        self._cluster = cluster
        self._admin_client = admin_client
        self._name = cluster.address.prefix  # The group is named like the topic prefix.
        self._topics_by_name = {cluster.address.name(topic): topic for topic in Topic}

    def _partitions_of(self, topic: Topic) -> range:
        return range(topic.partitions(self._cluster.partitions))

    async def _committed_offsets(self) -> dict[Input, int]:
        """A partition for which nothing has been committed has 0, or is left out."""
        commits = await with_retries(lambda: self._admin_client.list_consumer_group_offsets(self._name))
        if not commits:  # Kafka forgets them all at once, when no worker has run for days.
            return await self._cluster.offset_backups.load()
        offsets = {}
        for tp, commit in commits.items():
            topic = self._topics_by_name.get(tp.topic)
            if topic is not None:
                offsets[topic, tp.partition] = max(commit.offset, 0)
        return offsets

    async def consumed(self, topic: Topic) -> dict[int, int]:
        """Returns, by partition, the offsets that the workers have committed."""
        committed = await self._committed_offsets()
        return {partition: committed.get((topic, partition), 0) for partition in self._partitions_of(topic)}

    async def lags(self) -> dict[Topic, int]:
        """Returns, for each topic that the workers read, how many offsets lie beyond their commits."""
        committed = await self._committed_offsets()
        inputs = [(topic, partition) for topic in CONSUMED for partition in self._partitions_of(topic)]
        ends = await self._cluster.input_ends(inputs)
        lags = dict.fromkeys(CONSUMED, 0)
        for (topic, partition), end in ends.items():
            lags[topic] += max(end - committed.get((topic, partition), 0), 0)
        return lags

    async def unread(self, topic: Topic) -> int:
        """Returns about how many messages the workers have yet to commit, and exactly 0 if there are none."""
        committed = await self.consumed(topic)
        ends = await self._cluster.ends(topic)
        count = 0
        for partition, end in ends.items():
            if committed[partition] < end:
                first = await self._cluster.first_between(topic, partition, committed[partition], end)
                if first:
                    count += end - first.offset
        return count

    async def until_consumed(self, topic: Topic) -> None:
        """Returns when the workers have committed every message that the topic has now."""
        ends = await self._cluster.ends(topic)
        for partition, end in ends.items():
            if end > 0:
                await self._until_partition_consumed(topic, partition, end)

    async def _until_partition_consumed(self, topic: Topic, partition: int, end: int) -> None:
        # If the last offsets hold no message, the committed offset never reaches `end`. So we look for the
        # next message, wait until the workers are past it, and only then look again.
        awaited_offset = 0
        while True:
            offsets = await self.consumed(topic)
            committed = offsets[partition]
            if committed >= end:
                return
            if committed >= awaited_offset:
                next_message = await self._cluster.first_between(topic, partition, committed, end)
                if next_message is None:
                    return
                awaited_offset = next_message.offset + 1
            await asyncio.sleep(_POLL_SECONDS)

    async def members(self) -> list[str]:
        """Returns the workers' client ids. A worker that was killed is listed until its session times out."""

        async def describe_group() -> list[str]:
            (response,) = await self._admin_client.describe_consumer_groups([self._name])
            (group,) = response.groups
            code, _group_id, _state, _protocol_type, _protocol, members, *_ = group
            if code not in (kafka_errors.NoError.errno, kafka_errors.GroupIdNotFound.errno):
                error_class = kafka_errors.for_code(code)
                raise error_class()
            return [client_id for _member_id, client_id, *_ in members]

        return await with_retries(describe_group)
