"""Faust, changed so that it loses nothing. Every use of a private Faust or aiokafka API is in this file.

Stock Faust commits an offset when a send has failed, when an agent has raised, or when the changelog is
not yet flushed; it drops what it fetched during recovery; and it writes RocksDB before Kafka. So agents
here acknowledge by hand and in order, after `streams.commit` has run, and no input is taken from the
consumer until the state is recovered.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Protocol

import faust
from aiokafka.producer.message_accumulator import BatchBuilder
from aiokafka.protocol.group import HeartbeatRequest, SyncGroupRequest
from faust.tables import TableManager
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, StreamT
from rocksdict import Rdict, WriteBatch

from trotline.schemas.wire import MAX_MESSAGE_BYTES
from trotline.streams.cluster import Cluster
from trotline.streams.commit import SecondWriter
from trotline.streams.state import Writes
from trotline.streams.tasks import die, spawn
from trotline.streams.topics import Incoming, Topic

SESSION_SECONDS = 6.0  # the lowest that a broker with default settings accepts
_STILL_A_MEMBER = (0, 27)  # no error; rebalance in progress
_ROCKSDB = {"block_cache_size": 16 << 20, "write_buffer_size": 8 << 20, "bloom_filter_size": 10}

Handler = Callable[[list[Incoming]], Awaitable[None]]


class Owner(Protocol):
    """What runs on the partitions that Faust assigns."""

    async def acquire(self, partitions: list[int]) -> None: ...

    async def release(self, stopping: bool) -> None: ...


class RocksStore:
    def __init__(self, db: Rdict) -> None:
        self._db = db

    def get(self, key: bytes) -> bytes | None:
        value: bytes | None = self._db.get(key)
        return value

    def keys_from(self, start: bytes) -> Iterator[bytes]:
        keys: Any = self._db.keys(from_key=start)
        yield from keys


class _Thread(driver.AIOKafkaConsumerThread):
    app: "App"

    async def on_start(self) -> None:
        await super().on_start()
        consumer, app = self._ensure_consumer(), self.app
        consumer._fetcher._fetch_max_wait_ms = 100  # offset look-ups queue behind this long poll
        group = app.group = consumer._coordinator
        send, reset = group._send_req, group.reset_generation

        async def send_and_renew(request: Any) -> Any:
            asked, reply = time.monotonic(), await send(request)
            if (
                isinstance(request, HeartbeatRequest | SyncGroupRequest)
                and reply.error_code in _STILL_A_MEMBER
            ):
                app.member_until = asked + SESSION_SECONDS * 0.8
            return reply

        group._send_req = send_and_renew
        group.reset_generation = lambda: die("evicted from the consumer group") if app.holding else reset()


class _Consumer(driver.Consumer):
    """Takes no input from aiokafka until the app is ready, because Faust would drop it."""

    app: "App"

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    def __contains__(self, tp: TP) -> bool:
        return tp in (self._active_partitions or ()) and (self.app.ready or self._is_changelog_tp(tp))

    async def _wait_next_records(self, timeout: float) -> Any:
        await self.can_resume_flow.wait()
        # A live filter, never falsy: aiokafka reads an empty set as "every partition".
        wanted: Any = self
        return await self._getmany(wanted, timeout if self.app.ready else 0.02), wanted


class _Tables(TableManager):
    async def on_start(self) -> None:  # as in Faust, without its one-second sleep
        await self._update_channels()
        await self.recovery.start()

    async def on_rebalance(self, *change: Any) -> None:
        app: Any = self.app

        async def recover() -> None:
            await app.restore()
            await TableManager.on_rebalance(self, *change)

        # Heartbeats start only when this returns, so the restore runs beside it.
        app.restoring = spawn(recover())


class App(faust.App):
    """One worker's Faust application."""

    owner: Owner
    group: Any = None  # aiokafka's side of the consumer group
    ready = False  # the state is recovered and inputs may flow
    holding = False  # the owner may have writes under way
    member_until = 0.0  # before this time the broker cannot have given our partitions away
    restoring: asyncio.Task[None] | None = None
    _assigned: int | None = None  # the generation of the assignment, until it is revoked

    def __init__(self, cluster: Cluster, folder: Path, member: str, client_id: str) -> None:
        super().__init__(
            cluster.address.prefix,
            broker=[f"kafka://{server}" for server in cluster.address.broker.split(",")],
            datadir=folder,
            store="rocksdb://",
            TableManager=_Tables,
            key_serializer="raw",
            value_serializer="raw",
            web_enabled=False,
            table_standby_replicas=0,
            topic_disable_leader=True,
            topic_allow_declare=False,
            broker_client_id=client_id,
            consumer_group_instance_id=member,  # a restart need not wait for the session to time out
            broker_session_timeout=SESSION_SECONDS,
            broker_heartbeat_interval=0.5,
            broker_commit_interval=0.25,
            broker_max_poll_records=500,
            stream_buffer_maxsize=1024,
        )
        self.cluster = cluster
        self._changelog = cluster.address.name(Topic.STATE)
        changelog = self.topic(self._changelog, key_type=bytes, value_type=bytes, acks=False, maxsize=131_072)
        self._table: Any = self.Table(
            "state", key_type=bytes, value_type=bytes, options=_ROCKSDB, changelog_topic=changelog
        )
        self._handover = asyncio.Lock()

    def _new_transport(self) -> Any:
        transport: Any = super()._new_transport()
        transport.Consumer = _Consumer
        return transport

    def add_agent(self, name: str, topics: Iterable[Topic], handle: Handler) -> None:
        """A Faust agent that gives `handle` whatever has arrived, and acknowledges it once that returns."""

        async def agent(stream: StreamT[bytes]) -> None:
            arrived: asyncio.Queue[faust.EventT[bytes]] = asyncio.Queue(500)
            spawn(self._handle_batches(arrived, handle))
            async for event in stream.noack().events():  # type: ignore[attr-defined]
                await arrived.put(event)

        self.agent(self.topic(*map(self.cluster.address.name, topics)), name=name)(agent)

    async def _handle_batches(self, arrived: asyncio.Queue[faust.EventT[bytes]], handle: Handler) -> None:
        while True:
            events = [await arrived.get()]
            events += [arrived.get_nowait() for _ in range(arrived.qsize())]
            await handle([self.cluster.address.incoming(event.message) for event in events])
            for event in events:
                event.ack()

    async def run(self, owner: Owner, stop: asyncio.Event) -> None:
        self.owner = owner
        client = self.cluster.producer.client
        send = client.send

        async def fenced_send(node: int, request: Any, **options: Any) -> Any:
            # Checked where a request meets the socket, which covers queued batches and retries.
            await client.ready(node, **options)
            await self.fence()
            return await send(node, request, **options)

        client.send = fenced_send
        spawn(self.start())
        await stop.wait()
        self._assigned = None
        await self.owner.release(stopping=True)
        self.ready = False
        if self.group:  # aiokafka lets only a member without a fixed id say goodbye
            self.group._group_instance_id = None
        await self.stop()

    async def fence(self) -> None:
        """Wait for as long as another worker might have been given our partitions."""
        while self.holding and time.monotonic() > self.member_until:
            await asyncio.sleep(0.05)

    @property
    def healthy(self) -> bool:
        return self.ready and time.monotonic() < self.member_until

    async def on_stop(self) -> None:
        await super().on_stop()  # waits until every started event is acknowledged
        self.holding = False

    async def crash(self, reason: BaseException) -> None:
        die(reason)

    def on_rebalance_start(self) -> None:  # runs in the consumer's thread
        self.ready, self._assigned = False, None
        super().on_rebalance_start()

    async def _on_partitions_revoked(self, revoked: set[TP]) -> None:
        if self.restoring:
            self.restoring.cancel()
        await super()._on_partitions_revoked(revoked)  # waits until every started event is acknowledged
        async with self._handover:
            await self.owner.release(stopping=False)
            self.ready = self.holding = False

    async def _on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self._assigned = generation_id
        await super()._on_partitions_assigned(assigned, generation_id)

    def on_rebalance_end(self) -> None:
        super().on_rebalance_end()
        recovery: Any = self.tables.recovery  # type: ignore[attr-defined]
        if not recovery.signal_recovery_start.is_set():
            spawn(self._take_over(recovery._generation_id))

    async def _take_over(self, generation: int) -> None:
        async with self._handover:
            if generation == self._assigned:  # Faust also finishes recoveries that are out of date
                self.holding = True
                await self.owner.acquire(self._partitions())
                self.ready = generation == self._assigned

    def _partitions(self) -> list[int]:
        return sorted(tp.partition for tp in self.assignor.assigned_actives() if tp.topic == self._changelog)

    def _db(self, partition: int) -> Rdict:
        db: Rdict = self._table.data._db_for_partition(partition)
        return db

    def store(self, partition: int) -> RocksStore:
        return RocksStore(self._db(partition))

    def _log_end(self, partition: int) -> int:
        last = self._table.persisted_offset(TP(self._changelog, partition))
        return 0 if last is None else int(last) + 1

    def _apply(self, partition: int, writes: Writes, last_offset: int) -> None:
        batch = WriteBatch(raw_mode=True)
        for key, value in writes.items():
            if value is None:
                batch.delete(key)
            else:
                batch.put(key, value)
        batch.put(self._table.data.offset_key, b"%d" % last_offset)
        self._db(partition).write(batch)

    async def write(self, partition: int, writes: Writes) -> None:
        batch = BatchBuilder(MAX_MESSAGE_BYTES, 0)  # one record batch is atomic
        for key, value in writes.items():
            if batch.append(key=key, value=value, timestamp=None) is None:
                raise OverflowError(f"a commit of {len(writes)} keys does not fit one batch")
        sent = await self.cluster.producer.send_batch(batch, self._changelog, partition=partition)
        first = (await sent).offset
        if first != self._log_end(partition):
            raise SecondWriter(f"partition {partition} of the state has a second writer")
        self._apply(partition, writes, first + len(writes) - 1)

    async def restore(self) -> None:
        """Load the changelog in bulk. Faust's own recovery, which is far slower, then finds nothing to do."""
        ends = await self.cluster.ends(Topic.STATE)
        behind = {p: start for p in self._partitions() if (start := self._log_end(p)) < ends[p]}
        if not behind:
            return
        async with self.cluster.reader(Topic.STATE, behind) as reader:
            while not await reader.reached(ends):
                for partition, run in (await reader.poll_raw(0.05)).items():
                    self._apply(partition, {record.key: record.value for record in run}, run[-1].offset)
