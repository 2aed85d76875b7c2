"""The connection to one pipeline's topics: it sends messages, reads them and looks up offsets."""

import asyncio
import secrets
import time
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Coroutine,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
)
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka import errors as kafka_errors
from aiokafka.admin import AIOKafkaAdminClient

from trotline.schemas.errors import TrotlineError
from trotline.schemas.wire import MAX_MESSAGE_BYTES
from trotline.streams.kafka import parts
from trotline.streams.kafka.address import Address
from trotline.streams.kafka.admin import Admin, TopicLayout
from trotline.streams.kafka.compression import use_quick_gzip
from trotline.streams.kafka.group import ConsumerGroup
from trotline.streams.kafka.handshake import explain_connection_failure
from trotline.streams.kafka.offset_backups import Input, OffsetBackups
from trotline.streams.kafka.reader import SHORT_POLL_SECONDS, Reader
from trotline.streams.kafka.retries import with_retries
from trotline.streams.topics import Incoming, Outgoing, Tail, Topic

_CONNECT_TIMEOUT_SECONDS = 8
_RETRIED_CONNECT_TIMEOUT_SECONDS = 40
_CLOSE_TIMEOUT_SECONDS = 2
# A broker that has just started refuses some first requests, and each refusal delays the crawl by this much.
_CLIENT_BACKOFF_MS = 25
_FETCH_WAIT_SECONDS = 1
_PRODUCER_BATCH_BYTES = 512 << 10
_CLOCK_CHECK_KEY = b"clock-check"
# The offset of a message that was sent to a missing optional topic. The offset after it, the end, is then 0.
_NO_OFFSET = -1

Offsets = dict[int, int]  # By partition.


async def _close_clients(*close_calls: Coroutine[Any, Any, None]) -> None:
    """Closes each client in a task of its own.

    While it closes, aiokafka can leak the CancelledError of one of its own tasks, which would cancel our
    caller. Every send has been awaited or given up by now, so we do not wait long for a broker that is down.
    """
    tasks = [asyncio.create_task(call) for call in close_calls]
    await asyncio.wait(tasks, timeout=_CLOSE_TIMEOUT_SECONDS)


class Cluster:
    """Use it as an async context manager. If it has a layout, entering it creates a missing pipeline."""

    def __init__(self, address: Address, layout: TopicLayout | None, *, retry_connect: bool = False) -> None:
        """With `retry_connect`, it waits for a broker that is down. Set that if the address is right."""
        self.address = address
        self.id = ""  # Kafka's id for the cluster. It is known once we have connected.
        self._layout = layout
        self._retry_connect = retry_connect
        self._parts_lock = asyncio.Lock()
        self.offset_backups = OffsetBackups(self)

    @property
    def partitions(self) -> int:
        return self.admin.partitions

    def _topic_partitions(self, topic: Topic) -> list[TopicPartition]:
        name = self.address.name(topic)
        return [TopicPartition(name, partition) for partition in range(topic.partitions(self.partitions))]

    def _topic_partition(self, source: Input) -> TopicPartition:
        topic, partition = source
        return TopicPartition(self.address.name(topic), partition)

    def _lacks(self, topic: Topic) -> bool:
        """An optional topic that could not be created takes any message, and stays empty."""
        return topic.spec.is_optional and not self.admin.has(topic)

    # Connecting

    async def __aenter__(self) -> "Cluster":
        options = self.address.client_options
        self._admin_client = AIOKafkaAdminClient(**options)
        self.admin = Admin(self.address, self._admin_client)
        self.group = ConsumerGroup(self, self._admin_client)
        # This consumer never polls, so its offset look-ups do not queue behind a long poll.
        self._offsets_consumer = self._new_consumer()
        use_quick_gzip()
        self.producer = AIOKafkaProducer(
            **options,
            enable_idempotence=True,
            compression_type="gzip",
            retry_backoff_ms=_CLIENT_BACKOFF_MS,
            max_batch_size=_PRODUCER_BATCH_BYTES,
            max_request_size=MAX_MESSAGE_BYTES,
        )
        try:
            await self._connect()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *error: object) -> None:
        await _close_clients(self._admin_client.close(), self._offsets_consumer.stop(), self.producer.stop())

    async def _connect(self) -> None:
        timeout = _RETRIED_CONNECT_TIMEOUT_SECONDS if self._retry_connect else _CONNECT_TIMEOUT_SECONDS
        try:
            async with asyncio.timeout(timeout):
                if self._retry_connect:
                    await with_retries(self._admin_client.start)
                else:
                    await self._admin_client.start()
                description = await with_retries(self._admin_client.describe_cluster)
                self.id = str(description["cluster_id"])
        except (kafka_errors.KafkaError, OSError) as error:
            raise TrotlineError(await explain_connection_failure(self.address)) from error
        await with_retries(lambda: self.admin.prepare(self._layout))
        await asyncio.gather(self._offsets_consumer.start(), self.producer.start())
        # Otherwise aiokafka would back off once in the first look-up for each topic.
        topic_names = [self.address.name(topic) for topic in Topic if self.admin.has(topic)]
        await self._offsets_consumer._client.set_topics(topic_names)
        # A new topic is listed before it has a leader. A look-up waits for that, but a send logs a warning.
        if self.admin.has_new_seeds_topic:
            await self.ends(Topic.SEEDS)

    def _new_consumer(self, fetch_wait: int = _FETCH_WAIT_SECONDS) -> AIOKafkaConsumer:
        return AIOKafkaConsumer(
            **self.address.client_options,
            auto_offset_reset="earliest",
            retry_backoff_ms=_CLIENT_BACKOFF_MS,
            fetch_max_wait_ms=fetch_wait * 1000,
            isolation_level="read_committed",  # Other programs may publish seeds in Kafka transactions.
        )

    async def _start_consumer(self, fetch_wait: int) -> AIOKafkaConsumer:
        consumer = self._new_consumer(fetch_wait)
        try:
            await consumer.start()
        except BaseException:
            await _close_clients(consumer.stop())
            raise
        return consumer

    # Sending

    async def send(self, messages: Sequence[Outgoing], control: int = 0) -> list[int]:
        """Returns the messages' offsets, once the broker has acknowledged them all.

        `control` is how far the sender has read the control topic. Each message carries it in a header.
        """
        with self._explaining_refused_timestamps():
            return await self._send(messages, control)

    async def check_clock(self) -> None:
        """Raises an error if the broker refuses messages with this machine's time.

        A broker does not tell its own time, so this sends a tombstone for a key that holds nothing.
        """
        topic_name = self.address.name(Topic.STATUS)
        with self._explaining_refused_timestamps():
            await with_retries(lambda: self.producer.send_and_wait(topic_name, None, _CLOCK_CHECK_KEY, 0))

    @contextmanager
    def _explaining_refused_timestamps(self) -> Iterator[None]:
        try:
            yield
        except kafka_errors.InvalidTimestampError:
            now = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(time.time()))
            raise TrotlineError(
                f"this machine's clock says {now}, which is too far from the clock of the broker at "
                f"{self.address.broker}, so the broker refuses our messages (by default, from an hour ahead: "
                "message.timestamp.after.max.ms); set the wrong clock right, as with NTP, and try again"
            ) from None

    async def _send(self, messages: Sequence[Outgoing], control: int) -> list[int]:
        acknowledgements: list[asyncio.Future[Any] | None] = []
        for message in messages:
            if self._lacks(message.topic):
                acknowledgement = None
            elif parts.needs_parts(message):
                acknowledgement = await self._enqueue_in_parts(message, control)
            else:
                acknowledgement = await self._enqueue(message, control)
            acknowledgements.append(acknowledgement)

        offsets = []
        for acknowledgement in acknowledgements:
            if acknowledgement is None:
                offsets.append(_NO_OFFSET)
                continue
            metadata = await acknowledgement
            offsets.append(metadata.offset)
        return offsets

    async def _enqueue(self, message: Outgoing, control: int) -> asyncio.Future[Any]:
        """Hands a message to the producer, and returns a future for the broker's acknowledgement."""
        topic_name = self.address.name(message.topic)
        key = None if message.key is None else message.key.encode()
        value = message.value or None
        fields = {"control": control, "id": message.id, "crawl_id": message.crawl_id, "part": message.part}
        headers = [(name, str(field).encode()) for name, field in fields.items() if field]
        acknowledgement: asyncio.Future[Any] = await with_retries(
            lambda: self.producer.send(topic_name, value, key, message.partition, headers=headers)
        )
        return acknowledgement

    async def _enqueue_in_parts(self, message: Outgoing, control: int) -> asyncio.Future[Any]:
        """Like `_enqueue`. The last part is sent only when the broker has acknowledged all the others."""
        # Send one such message at a time, so that a reader never has many incomplete messages to hold.
        async with self._parts_lock:
            *first_parts, last_part = parts.split(message, token=secrets.token_hex(4))
            acknowledgements = [await self._enqueue(part, control) for part in first_parts]
            await asyncio.gather(*acknowledgements)
            return await self._enqueue(last_part, control)

    # Looking up offsets

    async def ends(self, topic: Topic) -> Offsets:
        """Returns the offset that follows each partition's last message."""
        if self._lacks(topic):
            return dict.fromkeys(range(self.partitions), 0)
        offsets = await with_retries(
            lambda: self._offsets_consumer.end_offsets(self._topic_partitions(topic))
        )
        return {tp.partition: offset for tp, offset in offsets.items()}

    async def beginnings(self, topic: Topic) -> Offsets:
        """Returns each partition's first offset. Retention has removed what came before it."""
        offsets = await with_retries(
            lambda: self._offsets_consumer.beginning_offsets(self._topic_partitions(topic))
        )
        return {tp.partition: offset for tp, offset in offsets.items()}

    async def input_beginnings(self, inputs: Iterable[Input]) -> dict[Input, int]:
        """Like `beginnings`, for partitions of several topics at once."""
        return await self._look_up(self._offsets_consumer.beginning_offsets, inputs)

    async def input_ends(self, inputs: Iterable[Input]) -> dict[Input, int]:
        """Like `ends`, for partitions of several topics at once."""
        return await self._look_up(self._offsets_consumer.end_offsets, inputs)

    async def _look_up(
        self, request: Callable[[list[TopicPartition]], Awaitable[Any]], inputs: Iterable[Input]
    ) -> dict[Input, int]:
        by_partition = {self._topic_partition(source): source for source in inputs}
        if not by_partition:
            return {}
        offsets = await with_retries(lambda: request(list(by_partition)))
        return {by_partition[tp]: offset for tp, offset in offsets.items()}

    async def offsets_at(self, topic: Topic, since: float) -> dict[int, int | None]:
        """Returns the offset of each partition's first message from that time on, or None if it has none."""
        since_ms = max(int(since * 1000), 0)
        timestamps = dict.fromkeys(self._topic_partitions(topic), since_ms)
        results = await with_retries(lambda: self._offsets_consumer.offsets_for_times(timestamps))
        return {tp.partition: result.offset if result else None for tp, result in results.items()}

    # Reading

    @asynccontextmanager
    async def reader(
        self, topic: Topic, starts: Mapping[int, int] | None = None, *, fetch_wait: int = _FETCH_WAIT_SECONDS
    ) -> AsyncIterator[Reader]:
        """Opens a reader at `starts`. By default it reads every partition from its beginning.

        The broker holds a request for up to `fetch_wait` seconds while it has no new message.
        """
        consumer = await with_retries(lambda: self._start_consumer(fetch_wait))
        try:
            if starts is None:
                starts = {tp.partition: 0 for tp in self._topic_partitions(topic)}
            yield Reader(self.address, consumer, topic, starts)
        finally:
            await _close_clients(consumer.stop())

    async def read(self, topic: Topic, starts: Mapping[int, int] | None = None) -> AsyncIterator[Incoming]:
        """Yields the messages from `starts`, or from the beginning, at least up to the present end."""
        ends = await self.ends(topic)
        if starts is None:
            starts = dict.fromkeys(ends, 0)
        behind = {partition: start for partition, start in starts.items() if start < ends[partition]}
        if not behind:
            return
        async with self.reader(topic, behind) as reader:
            async for batch in reader.until(ends):
                for message in batch:
                    yield message

    async def first_between(self, topic: Topic, partition: int, start: int, end: int) -> Incoming | None:
        """Returns the first message in this range of offsets.

        There may be none, because Kafka transactions and retention leave offsets that hold no message.
        """
        async with self.reader(topic, {partition: start}) as reader:
            while not await reader.reached({partition: end}):
                batch = await reader.poll(SHORT_POLL_SECONDS)
                if batch:
                    first = batch[0]
                    return first if first.offset < end else None
        return None

    async def tails(self, topic: Topic, starts: Offsets) -> dict[int, Tail]:
        """Returns, by partition, the ids of the messages from `starts` on."""
        ends = await self.ends(topic)
        tails = {partition: Tail(ids=[], end=ends[partition]) for partition in starts}
        async for message in self.read(topic, starts):
            tail = tails[message.partition]
            tail.end = max(tail.end, message.offset + 1)
            if message.id:
                tail.ids.append(message.id)
        return tails
