"""One installation on a Kafka cluster: its topics, its consumer group and its clients."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka import errors as kafka_errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from trotline.schemas.errors import TrotlineError, UsageError
from trotline.schemas.wire import MAX_MESSAGE_BYTES
from trotline.streams.topics import DEFAULT_PARTITIONS, DEFAULT_PREFIX, Incoming, Outgoing, Tail, Topic

CONNECT_SECONDS = 10
GROUP_SECONDS = 30
Offsets = dict[int, int]  # by partition


@dataclass(frozen=True)
class Address:
    broker: str  # HOST:PORT, or several with commas between
    prefix: str = DEFAULT_PREFIX

    def __post_init__(self) -> None:
        for server in self.broker.split(","):
            found = re.fullmatch(r"(?:[\w.-]+|\[[\da-fA-F:]+\]):(\d{1,5})", server)
            if not found or not 0 < int(found[1]) < 65536:
                raise UsageError(
                    f"the broker must be given as HOST:PORT, like localhost:9092, not {server!r}"
                )
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", self.prefix):
            raise UsageError(f"a topic prefix takes letters, digits, '.', '_' and '-', not {self.prefix!r}")

    def name(self, topic: Topic) -> str:
        return f"{self.prefix}.{topic}"

    def incoming(self, record: Any) -> Incoming:
        """Wraps a record of aiokafka or a message of Faust. The latter counts time in seconds."""
        headers = {name: (value or b"").decode(errors="replace") for name, value in record.headers or ()}
        control = headers.get("control", "")
        return Incoming(
            Topic(record.topic[len(self.prefix) + 1 :]),
            record.partition,
            record.offset,
            record.value or b"",
            None if record.key is None else record.key.decode(errors="replace"),
            record.timestamp / 1000 if isinstance(record.timestamp, int) else record.timestamp,
            int(control) if re.fullmatch(r"[0-9]{1,18}", control) else 0,
            headers.get("id"),
            headers.get("crawl_id"),
        )


class Reader:
    """Reads one topic from given offsets, outside any consumer group."""

    def __init__(self, address: Address, consumer: AIOKafkaConsumer, topic: Topic, starts: Offsets) -> None:
        self._address, self._consumer = address, consumer
        self._assigned = [TopicPartition(address.name(topic), partition) for partition in starts]
        consumer.assign(self._assigned)
        for assigned in self._assigned:
            consumer.seek(assigned, starts[assigned.partition])

    async def poll_raw(self, seconds: float) -> dict[int, list[Any]]:
        """aiokafka's own records, by partition."""
        runs = await self._consumer.getmany(timeout_ms=int(seconds * 1000), max_records=5000)
        return {each.partition: run for each, run in runs.items()}

    async def poll(self, seconds: float) -> list[Incoming]:
        return [self._address.incoming(r) for run in (await self.poll_raw(seconds)).values() for r in run]

    async def reached(self, ends: Offsets) -> bool:
        return all([await self._consumer.position(each) >= ends[each.partition] for each in self._assigned])

    async def until(self, ends: Offsets) -> AsyncIterator[list[Incoming]]:
        while not await self.reached(ends):
            yield await self.poll(0.05)


class Cluster:
    """Use as an async context manager. Entering it creates the topics that are missing."""

    def __init__(self, address: Address, partitions: int | None = None, create: bool = True) -> None:
        self.address = address
        self.partitions = partitions or DEFAULT_PARTITIONS
        self._asked_partitions, self._create = partitions, create
        self.id = ""

    async def __aenter__(self) -> "Cluster":
        servers = {"bootstrap_servers": self.address.broker, "client_id": "trotline"}
        self._admin = AIOKafkaAdminClient(**servers)
        # It never polls, so its look-ups do not queue behind a long poll.
        self._offsets = AIOKafkaConsumer(**servers)
        self.producer = AIOKafkaProducer(
            **servers, enable_idempotence=True, max_batch_size=512 << 10, max_request_size=MAX_MESSAGE_BYTES
        )
        try:
            await self._connect()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *error: object) -> None:
        await asyncio.gather(self._admin.close(), self._offsets.stop(), self.producer.stop())

    async def _connect(self) -> None:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                await self._admin.start()
                self.id = str((await self._admin.describe_cluster())["cluster_id"])
        except (kafka_errors.KafkaError, OSError) as error:
            raise TrotlineError(
                f"no Kafka broker answers at {self.address.broker}; check --broker (TROTLINE_BROKER), "
                "or leave it out to have Trotline run its own"
            ) from error
        await self._ensure_topics()
        await asyncio.gather(self._offsets.start(), self.producer.start())

    async def _partition_counts(self) -> dict[Topic, int]:
        names = {self.address.name(topic): topic for topic in Topic}
        # Asking for all topics keeps a broker from creating the missing ones with its own defaults.
        described = await self._admin.describe_topics(None)
        return {names[t["topic"]]: len(t["partitions"]) for t in described if t["topic"] in names}

    async def _ensure_topics(self) -> None:
        counts = await self._partition_counts()
        if not self._create and Topic.CONTROL not in counts:
            raise UsageError(
                f"{self.address.broker} has no topics with the prefix {self.address.prefix!r}; "
                "check --prefix, or start with `trotline up` or `trotline seed`"
            )
        # A broker may have made the seeds topic by itself, for a producer that came first.
        known = counts.get(Topic.URLS) or self._asked_partitions or counts.get(Topic.SEEDS)
        self.partitions = known or self.partitions
        if self._asked_partitions not in (None, self.partitions):
            raise UsageError(
                f"--partitions {self._asked_partitions} cannot apply: the topics exist with "
                f"{self.partitions}, which is fixed for good; leave it out, or choose another --prefix"
            )
        if missing := [topic for topic in Topic if topic not in counts]:
            await self._create_topics(missing)
            async with asyncio.timeout(GROUP_SECONDS):
                while len(counts := await self._partition_counts()) < len(Topic):
                    await asyncio.sleep(0.05)
        for topic, count in counts.items():
            if count != (needed := topic.partitions(self.partitions)):
                raise TrotlineError(
                    f"the topic {self.address.name(topic)} has {count} partitions but needs {needed}; "
                    "create it again with that many, or choose another --prefix"
                )

    async def _create_topics(self, topics: Iterable[Topic]) -> None:
        copies = min(3, len((await self._admin.describe_cluster())["brokers"]))
        wanted = [
            NewTopic(self.address.name(t), t.partitions(self.partitions), copies, topic_configs=t.settings)
            for t in topics
        ]
        for name, code, *detail in (await self._admin.create_topics(wanted)).topic_errors:
            if code not in (0, kafka_errors.TopicAlreadyExistsError.errno):
                raise TrotlineError(
                    f"the broker refused to create {name}: {kafka_errors.for_code(code).__name__} {detail}; "
                    "ask its administrator to create the topics listed in docs/messages.md"
                )

    async def send(self, messages: Sequence[Outgoing], control: int = 0) -> list[int]:
        """Returns the offsets once the broker has acknowledged every message."""
        acknowledgements = []
        for message in messages:
            headers = (("control", control), ("id", message.id), ("crawl_id", message.crawl_id))
            acknowledgements.append(
                await self.producer.send(
                    self.address.name(message.topic),
                    message.value,
                    None if message.key is None else message.key.encode(),
                    message.partition,
                    headers=[(name, str(value).encode()) for name, value in headers if value],
                )
            )
        return [(await acknowledgement).offset for acknowledgement in acknowledgements]

    def _all(self, topic: Topic) -> list[TopicPartition]:
        return [TopicPartition(self.address.name(topic), p) for p in range(topic.partitions(self.partitions))]

    async def ends(self, topic: Topic) -> Offsets:
        return {
            each.partition: end for each, end in (await self._offsets.end_offsets(self._all(topic))).items()
        }

    @asynccontextmanager
    async def reader(self, topic: Topic, starts: Mapping[int, int] | None = None) -> AsyncIterator[Reader]:
        """Without `starts`, every partition from its beginning."""
        consumer = AIOKafkaConsumer(
            bootstrap_servers=self.address.broker, auto_offset_reset="earliest", fetch_max_wait_ms=1000
        )
        try:
            await consumer.start()
            everything = {each.partition: 0 for each in self._all(topic)}
            yield Reader(self.address, consumer, topic, everything if starts is None else dict(starts))
        finally:
            await consumer.stop()

    async def read(self, topic: Topic, starts: Mapping[int, int] | None = None) -> AsyncIterator[Incoming]:
        """From `starts` to the present end."""
        ends = await self.ends(topic)
        begin = dict.fromkeys(ends, 0) if starts is None else starts
        if behind := {partition: start for partition, start in begin.items() if start < ends[partition]}:
            async with self.reader(topic, behind) as reader:
                async for batch in reader.until(ends):
                    for message in batch:
                        yield message

    async def tails(self, topic: Topic, starts: Offsets) -> dict[int, Tail]:
        ends = await self.ends(topic)
        tails = {partition: Tail([], ends[partition]) for partition in starts}
        async for message in self.read(topic, starts):
            tail = tails[message.partition]
            tail.end = max(tail.end, message.offset + 1)
            tail.ids += [message.id] if message.id else []
        return tails

    async def consumed(self, topic: Topic) -> Offsets:
        """How far the workers have committed."""
        found = await self._ask_group(self._admin.list_consumer_group_offsets, self.address.prefix)
        return {
            each.partition: max(found[each].offset, 0) if each in found else 0 for each in self._all(topic)
        }

    async def has_consumed(self, topic: Topic, ends: Offsets) -> bool:
        consumed = await self.consumed(topic)
        return all(consumed[partition] >= end for partition, end in ends.items())

    async def members(self) -> list[str]:
        """The client ids of the workers in the group. A killed one stays for the session timeout."""

        async def describe(group: str) -> list[str]:
            (answer,) = await self._admin.describe_consumer_groups([group])
            ((code, _, _, _, _, members, *_),) = answer.groups
            if code not in (0, kafka_errors.GroupIdNotFound.errno):
                raise kafka_errors.for_code(code)()
            return [client_id for _, client_id, *_ in members]

        found: list[str] = await self._ask_group(describe, self.address.prefix)
        return found

    async def _ask_group(self, question: Any, group: str) -> Any:
        # A broker that has just started needs a moment to load the groups.
        async with asyncio.timeout(GROUP_SECONDS):
            while True:
                try:
                    return await question(group)
                except kafka_errors.KafkaError as error:
                    if not error.retriable:
                        raise
                await asyncio.sleep(0.05)
