"""Faust's consumer, changed to fetch input only when it can be used, and to commit only what is durable."""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from aiokafka import errors as kafka_errors
from aiokafka.consumer.fetcher import READ_COMMITTED
from aiokafka.protocol.group import HeartbeatRequest, SyncGroupRequest
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, Message
from mode import Service

from trotline.schemas.status import OffsetBackup
from trotline.streams.kafka.lease import Lease
from trotline.streams.process.tasks import die, spawn
from trotline.streams.topics import CONSUMED

if TYPE_CHECKING:
    from trotline.streams.engine.app import App

# With one of these error codes, a response proves that the broker still counts us as a member of the group.
_STILL_A_MEMBER = (kafka_errors.NoError.errno, kafka_errors.RebalanceInProgressError.errno)

# How long the broker may hold a fetch request for which it has no messages.
_REBALANCE_FETCH_WAIT_MS = 20
_FETCH_WAIT_MS = 500
_IDLE_FETCH_WAIT_MS = 2000
# A worker with this many HTTP requests in flight is busy, and lets messages gather on the broker.
_BUSY_REQUESTS = 10
_BUSY_FETCH_MIN_BYTES = 2 << 20
_MAX_BUSY_FETCH_WAIT_MS = 200
# The timeout of a poll while some partitions are held back, so that we soon notice when they are wanted.
_HELD_BACK_POLL_SECONDS = 0.02
_BACKUP_INTERVAL_SECONDS = 5
# This brings an idle worker's heartbeats to a third of the session timeout, which is Kafka's own advice.
_IDLE_HEARTBEAT_DELAY_SECONDS = 1.5


class _ConsumerThread(driver.AIOKafkaConsumerThread):
    """The thread in which Faust runs aiokafka's consumer."""

    app: "App"

    async def on_start(self) -> None:
        await super().on_start()
        consumer = self._ensure_consumer()
        consumer._fetcher._fetch_max_wait_ms = _REBALANCE_FETCH_WAIT_MS
        # Unless it uses transactions itself, Faust reads messages from aborted Kafka transactions too.
        # A seed whose transaction was aborted must not be crawled.
        consumer._fetcher._isolation_level = READ_COMMITTED

        coordinator = consumer._coordinator
        self.app.group_coordinator = coordinator
        _renew_lease_on_heartbeats(coordinator, self.app)
        _exit_on_eviction(coordinator, self.app)


def _renew_lease_on_heartbeats(coordinator: Any, app: "App") -> None:
    """aiokafka tells nobody when a heartbeat succeeds, so we watch its requests to the group coordinator.

    It has no way to change their interval either, so an idle worker's are delayed here.
    """
    stock_send = coordinator._send_req

    async def send_and_renew(request: Any) -> Any:
        if isinstance(request, HeartbeatRequest) and app.ready and app.activity.is_idle:
            await asyncio.sleep(_IDLE_HEARTBEAT_DELAY_SECONDS)
        sent_at = Lease.now()
        response = await stock_send(request)
        restarts_session = isinstance(request, HeartbeatRequest | SyncGroupRequest)
        if restarts_session and response.error_code in _STILL_A_MEMBER:
            app.lease.renew(sent_at)
        return response

    coordinator._send_req = send_and_renew


def _exit_on_eviction(coordinator: Any, app: "App") -> None:
    """When the broker has evicted a member from the group, aiokafka simply joins again.

    That would renew the lease, and let out the writes that were held back for partitions that have had
    another owner since. So a worker that is evicted while it holds partitions exits instead.
    """
    stock_reset_generation = coordinator.reset_generation

    def reset_generation() -> None:
        if app.holding:
            die("evicted from the consumer group")
        stock_reset_generation()

    coordinator.reset_generation = reset_generation


class _PartitionFilter:
    """Stands in for a set of partitions, and decides whether it has one each time that it is asked.

    aiokafka takes an empty set to mean every partition. This object is never falsy, so it can mean none.
    """

    def __init__(self, accepts: Callable[[TP], bool]) -> None:
        self._accepts = accepts

    def __contains__(self, tp: TP) -> bool:
        return self._accepts(tp)


class Consumer(driver.Consumer):
    app: "App"

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        address = self.app.cluster.address
        self._input_topics = {address.name(topic): topic for topic in CONSUMED}
        # The offset and the timestamp of each partition's last processed message, until it is backed up.
        self._not_backed_up: dict[TP, tuple[int, float]] = {}
        self._next_backup_at = 0.0

    def _new_consumer_thread(self) -> _ConsumerThread:
        return _ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    # Fetching

    async def _wait_next_records(self, timeout: float) -> Any:
        """Polls, and returns the records with the partitions whose records Faust may deliver.

        Faust fetches input before recovery is over. It then clears the agents' queues, and that input is
        lost. We fetch only the changelog until the app is ready, and we leave out congested topics.
        """
        await self.can_resume_flow.wait()
        self.tune_fetches()
        congested_topics = self.app.congested_topics()

        def is_wanted(tp: TP) -> bool:
            return tp.topic not in congested_topics and self._is_deliverable(tp)

        if congested_topics or not self.app.ready:
            timeout = _HELD_BACK_POLL_SECONDS
        elif self.app.activity.is_idle:
            timeout = _IDLE_FETCH_WAIT_MS / 1000
        wanted: Any = _PartitionFilter(is_wanted)
        records = await self._getmany(wanted, timeout)
        return records, _PartitionFilter(self._is_deliverable)

    def _is_deliverable(self, tp: TP) -> bool:
        if tp not in (self._active_partitions or ()):
            return False
        return self.app.ready or self._is_changelog_tp(tp)

    def tune_fetches(self) -> None:
        """Sets how long the broker waits for more messages before it answers a fetch request.

        A poll costs about the same for one message as for many, so a busy worker lets them gather. It waits
        a millisecond for each HTTP request in flight. A crawl of a single site is thus not slowed at all,
        even beside a busy one, since the crawl with the fewest requests counts.
        """
        thread: Any = self._thread
        fetcher = thread._ensure_consumer()._fetcher
        in_flight = self.app.owner.fewest_in_flight if self.app.ready else 0
        min_bytes = 1
        if in_flight >= _BUSY_REQUESTS:
            min_bytes = _BUSY_FETCH_MIN_BYTES
            max_wait_ms = min(in_flight, _MAX_BUSY_FETCH_WAIT_MS)
        elif not self.app.ready:
            # A rebalance needs offset look-ups, and those queue behind a fetch request that is waiting.
            max_wait_ms = _REBALANCE_FETCH_WAIT_MS
        else:
            max_wait_ms = _IDLE_FETCH_WAIT_MS if self.app.activity.is_idle else _FETCH_WAIT_MS
        fetcher._fetch_min_bytes = min_bytes
        fetcher._fetch_max_wait_ms = max_wait_ms

    async def wait_first(self, *awaitables: Any, timeout: Any = None) -> Any:
        """Delivers a message to its agent without starting any task, unless a rebalance is under way.

        For every message, Faust starts two tasks: one delivers it, and one waits for a rebalance that would
        block the delivery. That is slow, and needless while input flows. Faust also calls this method for
        other waits, which we pass on to it.
        """
        is_flowing = self.app.ready and self.app.flow_control.is_active()
        if is_flowing and getattr(awaitables[0], "__name__", "") == "on_message":
            delivery = awaitables[0]
            wait_for_rebalance = awaitables[1]
            wait_for_rebalance.close()
            return await delivery
        return await super().wait_first(*awaitables, timeout=timeout)

    # Committing offsets

    @Service.task
    async def _commit_handler(self) -> None:
        """Faust's own timer runs even when there is nothing to commit."""
        while not self.should_stop:
            if not self._not_backed_up and not self.app.has_unhandled_input:
                await self.app.activity.wait()
            await self.sleep(self.commit_interval)
            await self.commit()

    @Service.task
    async def _commit_livelock_detector(self) -> None:
        """Faust's would go through every partition twice a second, only to log the slow ones."""

    def _new_offset(self, tp: TP) -> int | None:
        """Returns the offset to commit.

        Faust works it out from its acknowledgements. Those also cover messages that it skipped or that an
        agent failed on, and they stall at a gap in the log. We discard them, and use the app's own record.
        """
        self._acked[tp].clear()
        self._acked_index[tp].clear()
        return self.app.durable_offset(tp)

    async def _add_gap(self, tp: TP, offset_from: int, offset_to: int) -> None:
        """Faust records each gap in the offsets for its own `_new_offset`. Ours has no use for them."""

    # Outlasting the broker's expiry of offsets and messages

    async def seek_to_committed(self) -> Mapping[TP, int]:
        """Faust calls this after each rebalance. We first replace the offsets that are gone or overtaken."""
        committed = await super().seek_to_committed()
        inputs = {
            (self._input_topics[tp.topic], tp.partition): offset
            for tp, offset in committed.items()
            if tp.topic in self._input_topics
        }
        cluster = self.app.cluster
        offsets = await cluster.offset_backups.resume_offsets(inputs)
        if not offsets:
            return committed
        await self._commit(
            {
                TP(cluster.address.name(topic), partition): offset
                for (topic, partition), offset in offsets.items()
            }
        )
        return await super().seek_to_committed()

    def ack(self, message: Message) -> bool:
        # Faust also acknowledges the messages that it skips.
        if self.app.processed_offsets.get(message.tp) == message.offset + 1:
            self._not_backed_up[message.tp] = (message.offset, message.timestamp)
        return super().ack(message)

    async def force_commit(self, *args: Any, **options: Any) -> bool:
        # A rebalance does not wait for the interval, or our backups could overwrite the next owner's.
        is_due = time.monotonic() >= self._next_backup_at or not self.app.ready
        if is_due and self._not_backed_up and not self.should_stop:
            spawn(self._back_up_offsets())
        did_commit: bool = await super().force_commit(*args, **options)
        return did_commit

    async def on_stop(self) -> None:
        await super().on_stop()
        await self._back_up_offsets()
        await self.app.cluster.producer.flush()  # An earlier backup may still be on its way.

    async def _back_up_offsets(self) -> None:
        backups = []
        for tp, (offset, published_at) in self._not_backed_up.items():
            topic = self._input_topics[tp.topic].value
            backups.append(
                OffsetBackup(
                    topic=topic, partition=tp.partition, offset=offset + 1, published_at=published_at
                )
            )
        self._not_backed_up = {}
        self._next_backup_at = time.monotonic() + _BACKUP_INTERVAL_SECONDS
        await self.app.cluster.offset_backups.save(backups)
