"""One worker's Faust application: its agents, its state table, and the handing over of partitions.

Faust calls the methods of `App` in this order in every rebalance, including the one at the start:

1. `on_rebalance_start`: inputs stop flowing.
2. `_on_partitions_revoked`: the inputs that were begun are finished, and the owner releases all partitions.
3. `_on_partitions_assigned`: the local stores catch up with the changelog, in the background.
4. `on_rebalance_end`: former owners are fenced, the owner acquires the partitions, and inputs flow again.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Protocol

import faust
from faust.tables import TableManager
from faust.types import TP, Message, StreamT

from trotline.schemas.public import Origin
from trotline.streams.engine.activity import Activity
from trotline.streams.engine.changelog import Changelog
from trotline.streams.engine.consumer import Consumer
from trotline.streams.engine.seeds_watch import SeedsWatch
from trotline.streams.kafka.address import Security
from trotline.streams.kafka.cluster import Cluster
from trotline.streams.kafka.lease import SESSION_SECONDS, Lease
from trotline.streams.kafka.parts import Reassembler
from trotline.streams.process.tasks import die, spawn
from trotline.streams.topics import Incoming, Topic, to_dead_letters

_ROCKSDB_OPTIONS = {"block_cache_size": 8 << 20, "write_buffer_size": 4 << 20, "bloom_filter_size": 10}
_CHANGELOG_BUFFER_MESSAGES = 131_072
_BATCH_MESSAGES = 500
# Each of the producer's requests is delayed by this share of `App.linger`.
_PRODUCER_LINGER_SHARE = 0.03
_LEASE_POLL_SECONDS = 0.05
# Backpressure: a topic is not fetched from while more than this much of it waits for its agent.
_MAX_BACKLOG_BYTES = 16 << 20
# Each message counts for this much on top of its value, so that a backlog of small ones is bounded too.
_MESSAGE_OVERHEAD_BYTES = 8 << 10

Handler = Callable[[list[Incoming]], Awaitable[asyncio.Future[Any] | None]]


class Owner(Protocol):
    """What runs on the partitions that Faust assigns to this worker."""

    @property
    def fewest_in_flight(self) -> int:
        """How many HTTP requests are in flight, for the active crawl that has fewest."""

    async def acquire(self, partitions: list[int]) -> None:
        """Starts work on these partitions. Their state is restored, and their former owners are fenced."""

    async def release(self, stopping: bool) -> None:
        """Stops work on all partitions, for a rebalance or because the worker is stopping."""


class _TableManager(TableManager):
    async def on_start(self) -> None:
        """Faust sleeps for a second before it does this, which delays every start. We do not sleep."""
        await self._update_channels()
        await self.recovery.start()

    async def on_rebalance(self, *rebalance: Any) -> None:
        """Faust's recovery is slow. We restore the stores in bulk first, which leaves it nothing to do."""
        app: Any = self.app

        async def restore_and_recover() -> None:
            await app.changelog.restore(app.assigned_partitions())
            await TableManager.on_rebalance(self, *rebalance)

        # aiokafka sends no heartbeats until this method returns. A long restore would outlast the session
        # timeout, so it runs in the background.
        app.restore_task = spawn(restore_and_recover())


def _faust_credentials(security: Security) -> Any:
    if security.sasl:
        return faust.SASLCredentials(
            username=security.user,
            password=security.password,
            ssl_context=security.context,
            mechanism=security.sasl,
        )
    if security.context:
        return faust.SSLCredentials(security.context)
    return None


def _backlog_size(message: Message) -> int:
    return len(message.value or b"") + _MESSAGE_OVERHEAD_BYTES


class App(faust.App):
    """Add the agents with `add_agent`, and then call `run`."""

    owner: Owner
    changelog: Changelog
    # aiokafka's client for the consumer group. The consumer's thread sets it when it starts.
    group_coordinator: Any = None
    # Whether the state is restored and inputs may flow.
    ready = False
    # Whether this worker holds partitions, so that the owner may have writes under way.
    holding = False
    # For how many seconds the reader has work waiting. No throughput is lost by waiting that long for more
    # messages, and a commit or a write costs about the same for many messages as for one.
    linger = 0.0
    restore_task: asyncio.Task[None] | None = None
    # The consumer group's generation in which we got our partitions, or None once they are being revoked.
    _assigned_generation: int | None = None

    def __init__(self, cluster: Cluster, folder: Path, member: str, client_id: str) -> None:
        """`folder` is for the local stores, and `member` is the worker's lasting name in the group."""
        super().__init__(
            cluster.address.prefix,
            broker=[f"kafka://{server}" for server in cluster.address.servers],
            broker_credentials=_faust_credentials(cluster.address.security),
            datadir=folder,
            store="rocksdb://",
            TableManager=_TableManager,
            key_serializer="raw",
            value_serializer="raw",
            web_enabled=False,
            table_standby_replicas=0,
            topic_disable_leader=True,
            topic_allow_declare=False,
            broker_client_id=client_id,
            # With static membership, a restarted worker need not wait for its old session to time out.
            consumer_group_instance_id=member,
            broker_session_timeout=SESSION_SECONDS,
            broker_heartbeat_interval=0.5,
            broker_commit_interval=0.25,
            broker_max_poll_records=_BATCH_MESSAGES,
        )
        self.cluster = cluster
        self.lease = Lease()
        self.activity = Activity()
        # The offset that follows the last input that its agent has handled.
        self.processed_offsets: dict[TP, int] = {}
        # For each batch whose agent is still finishing it in the background, its first offsets.
        self._unfinished: dict[asyncio.Future[Any], dict[TP, int]] = {}
        self._backlog_bytes: Counter[str] = Counter()  # By topic name.
        self._seeds_watch = SeedsWatch(self)
        self._state_topic = cluster.address.name(Topic.STATE)
        changelog_topic = self.topic(
            self._state_topic,
            key_type=bytes,
            value_type=bytes,
            acks=False,
            maxsize=_CHANGELOG_BUFFER_MESSAGES,
        )
        table: Any = self.Table(
            "state",
            key_type=bytes,
            value_type=bytes,
            options=_ROCKSDB_OPTIONS,
            changelog_topic=changelog_topic,
        )
        self.changelog = Changelog(cluster, table.data)
        # Keeps the release of partitions and their acquisition from overlapping.
        self._handover_lock = asyncio.Lock()

    def on_init_dependencies(self) -> list[Any]:
        """Leaves out Faust's monitor. Nothing reads it, and it costs time for each message and when idle."""
        services = [service for service in super().on_init_dependencies() if service is not self.monitor]
        self.sensors.remove(self.monitor)
        return services

    def _new_transport(self) -> Any:
        """Makes Faust use our consumer in place of its own."""
        transport: Any = super()._new_transport()
        transport.Consumer = Consumer
        return transport

    # Agents

    def add_agent(self, name: str, topics: Iterable[Topic], handle: Handler) -> None:
        """Adds a Faust agent that calls `handle` with each batch of messages from these topics.

        Faust acknowledges a message as soon as an agent moves on from it, even by raising. We turn that off.
        A batch counts as processed only when `handle` has returned, so its effects must be durable by then.
        Or else `handle` returns a future, and the batch's offsets are not committed until that is done.
        If `handle` raises, the worker exits.
        """

        async def agent(stream: StreamT[bytes]) -> None:
            arrived: asyncio.Queue[faust.EventT[bytes]] = asyncio.Queue()
            spawn(self._handle_batches(arrived, handle))
            async for first in stream.noack().events():  # type: ignore[attr-defined]
                for event in (first, *self._take_waiting(stream)):
                    self._backlog_bytes[event.message.topic] += _backlog_size(event.message)
                    arrived.put_nowait(event)
                self.activity.note()

        topic_names = [self.cluster.address.name(topic) for topic in topics]
        register = self.agent(self.topic(*topic_names), name=name)
        register(agent)

    def _take_waiting(self, stream: Any) -> Iterator[faust.EventT[bytes]]:
        """Takes the events behind the one that the stream has just given.

        A stream gives one event in each turn of the event loop, and a busy worker's turns are long. The
        stream has found that one event to be of the present assignment, so the later ones are too.
        """
        queue = stream.channel.queue
        while not queue.empty():
            event = queue.get_nowait()
            self.consumer.track_message(event.message)  # A rebalance now waits until it is acknowledged.
            yield event

    def durable_offset(self, tp: TP) -> int | None:
        """Returns the offset before which the effects of all inputs are durable. Only that is committed."""
        processed = self.processed_offsets.get(tp)
        if processed is None:
            return None
        unfinished = [starts[tp] for starts in self._unfinished.values() if tp in starts]
        return min([processed, *unfinished])

    @property
    def has_unhandled_input(self) -> bool:
        return self._backlog_bytes.total() > 0

    def congested_topics(self) -> list[str]:
        """Returns the names of the topics whose agents are too far behind to be given more."""
        return [topic for topic, size in self._backlog_bytes.items() if size > _MAX_BACKLOG_BYTES]

    async def _handle_batches(self, arrived: asyncio.Queue[faust.EventT[bytes]], handle: Handler) -> None:
        reassembler = Reassembler()
        while True:
            events = [await arrived.get()]
            for _ in range(min(arrived.qsize(), _BATCH_MESSAGES)):
                events.append(arrived.get_nowait())
            await self._handle_batch(events, reassembler, handle)
            del events  # Or an idle agent would keep its last pages in memory.

    async def _handle_batch(
        self, events: list[faust.EventT[bytes]], reassembler: Reassembler, handle: Handler
    ) -> None:
        if events[0].message.topic == self._seeds_watch.topic_name:
            await self._seeds_watch.exit_if_recreated()
        await self._check_for_gaps([event.message for event in events])
        messages = (self.cluster.address.incoming(event.message) for event in events)
        batch = list(reassembler.join(messages))
        finished = await handle(batch) if batch else None
        if finished:
            self._unfinished[finished] = {
                event.message.tp: event.message.offset for event in reversed(events)
            }
            finished.add_done_callback(self._on_finished)
        self.activity.note()
        for event in events:
            message = event.message
            self.processed_offsets[message.tp] = message.offset + 1
            self._backlog_bytes[message.topic] -= _backlog_size(message)
            event.ack()

    def _on_finished(self, batch: asyncio.Future[Any]) -> None:
        del self._unfinished[batch]
        self.activity.note()

    async def _check_for_gaps(self, messages: list[Message]) -> None:
        """Checks that each message directly follows the one before it in its partition."""
        expected_offsets = dict(self.processed_offsets)
        for message in messages:
            expected = expected_offsets.get(message.tp, 0)
            expected_offsets[message.tp] = message.offset + 1
            if message.offset > expected:
                await self._explain_gap(expected, self.cluster.address.incoming(message))

    async def _explain_gap(self, start: int, next_message: Incoming) -> None:
        """Finds out why the offsets from `start` up to this message did not arrive.

        A Kafka transaction leaves offsets that hold no message, which is harmless. Retention removes
        messages, which we report in a dead letter. But if the broker still has a message in the gap, Faust
        has dropped it. The worker then exits, and its successor reads on from the committed offset.
        """
        topic = next_message.topic
        partition = next_message.partition
        skipped = await self.cluster.first_between(topic, partition, start, next_message.offset)
        if skipped:
            die(f"Faust skipped {skipped.origin}")
        beginnings = await self.cluster.beginnings(topic)
        expired = beginnings[partition] - start
        if expired > 0:
            reason = f"{expired:,} messages from here on expired unread; raise the topic's retention"
            origin = Origin(topic.value, partition, start)
            await self.cluster.send([to_dead_letters(origin, reason, None)])

    # Running and stopping

    async def run(self, owner: Owner, stop: asyncio.Event) -> None:
        """Runs the agents until `stop` is set, and then stops cleanly."""
        self.owner = owner
        self._fence_producer()
        spawn(self.start())
        spawn(self._seeds_watch.run(stop))
        await stop.wait()

        self._assigned_generation = None
        await self.owner.release(stopping=True)
        self.ready = False
        if self.group_coordinator:
            # aiokafka does not tell the broker when a static member leaves, so its partitions would have no
            # owner until its session timed out. Without the id, aiokafka leaves the group at once.
            self.group_coordinator._group_instance_id = None
        await self.stop()

    def _fence_producer(self) -> None:
        """Holds back the producer's requests while another worker may have been given our partitions.

        aiokafka's producer knows nothing of the consumer group, and goes on sending after an eviction. We
        check the lease just before a request goes to the socket, which covers queued batches and retries too.
        """
        client = self.cluster.producer.client
        stock_send = client.send

        async def fenced_send(node_id: int, request: Any, **options: Any) -> Any:
            # Connecting can take long, so it comes before the check.
            await client.ready(node_id, **options)
            if self.linger:  # The next request fills up with messages while this one waits.
                await asyncio.sleep(self.linger * _PRODUCER_LINGER_SHARE)
            while self.holding and not self.lease.holds:
                await asyncio.sleep(_LEASE_POLL_SECONDS)
            return await stock_send(node_id, request, **options)

        client.send = fenced_send

    @property
    def healthy(self) -> bool:
        return self.ready and self.lease.holds

    async def on_stop(self) -> None:
        await super().on_stop()  # This waits until every event that an agent has begun is acknowledged.
        self.holding = False

    async def crash(self, reason: BaseException) -> None:
        """After an error, Faust shuts down in order and commits offsets on the way. We exit at once."""
        die(reason)

    # Rebalancing

    def on_rebalance_start(self) -> None:
        """Faust calls this in the consumer's thread."""
        self.ready = False
        self._assigned_generation = None
        self.consumer.tune_fetches()  # type: ignore[attr-defined]
        super().on_rebalance_start()
        # With no monitor, Faust's notes on the rebalance are empty, and it would warn that they are missing.
        self._rebalancing_sensor_state = {"is_started": True}

    async def _on_partitions_revoked(self, revoked: set[TP]) -> None:
        if self.restore_task:
            self.restore_task.cancel()
        # This waits until every event that an agent has begun is acknowledged.
        await super()._on_partitions_revoked(revoked)
        async with self._handover_lock:
            await self.owner.release(stopping=False)
            self.ready = False
            self.holding = False
            self.processed_offsets = {}

    async def _on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self._assigned_generation = generation_id
        await super()._on_partitions_assigned(assigned, generation_id)

    def on_rebalance_end(self) -> None:
        """Faust calls this when a recovery ends, even if another recovery is about to start."""
        super().on_rebalance_end()
        recovery: Any = self.tables.recovery  # type: ignore[attr-defined]
        another_recovery_is_due = recovery.signal_recovery_start.is_set()
        if not another_recovery_is_due:
            spawn(self._acquire_partitions(recovery._generation_id))

    async def _acquire_partitions(self, generation: int) -> None:
        async with self._handover_lock:
            # Faust also finishes the recovery of an assignment that has been revoked since. We ignore that.
            if generation != self._assigned_generation:
                return
            self.holding = True
            partitions = self.assigned_partitions()
            committed = self.consumer._committed_offset  # type: ignore[attr-defined]
            self.processed_offsets = {tp: offset for tp, offset in committed.items() if offset}
            await asyncio.gather(*(self.changelog.take_next_epoch(partition) for partition in partitions))
            await self.owner.acquire(partitions)
            # Another rebalance may have begun while we waited.
            self.ready = generation == self._assigned_generation
            self.activity.note()

    def assigned_partitions(self) -> list[int]:
        """Returns the partitions of the state that the consumer group has assigned to this worker."""
        assigned = self.assignor.assigned_actives()
        return sorted(tp.partition for tp in assigned if tp.topic == self._state_topic)
