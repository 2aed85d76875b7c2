"""The state table's changelog: restores the local stores from it, and appends commits to it.

The broker itself fences a partition's former owners. All the owners of a partition write under one producer
id, which is kept in the state, and each new owner takes the next producer epoch. Kafka refuses a batch from
an older epoch. So even a worker that froze with a commit on its way to the socket cannot overwrite newer
state when it runs again.
"""

from dataclasses import dataclass
from typing import Any

from aiokafka.errors import MessageSizeTooLargeError
from aiokafka.producer.message_accumulator import BatchBuilder
from aiokafka.record.default_records import DefaultRecordBatch

from trotline.schemas.errors import TrotlineError
from trotline.schemas.wire import MAX_MESSAGE_BYTES
from trotline.streams.engine.local_store import LocalStore
from trotline.streams.kafka.cluster import Cluster
from trotline.streams.kafka.reader import SHORT_POLL_SECONDS
from trotline.streams.kafka.retries import with_retries
from trotline.streams.state.store import Writes
from trotline.streams.stored_log import ROLLBACK_KEY
from trotline.streams.topics import Topic

# The state key whose value is the latest owner's "PRODUCER_ID EPOCH". Both are stored formats.
_PRODUCER_EPOCH_KEY = b"\0claim"
_NO_PRODUCER_YET = b"-1 0"
# Kafka's epochs are signed 16-bit numbers. Before they run out, we change to another producer id.
_LAST_EPOCH = 32_000
# Kafka's sequence numbers are signed 32-bit numbers, and wrap around to 0.
_SEQUENCE_MODULUS = 2**31


class SecondWriter(RuntimeError):
    """Another worker has written to this partition since it was restored. A restart reads what it wrote."""


@dataclass
class _ProducerEpoch:
    """The identity under which this worker writes to one partition of the changelog."""

    producer_id: int
    epoch: int
    next_sequence: int = 0

    def take_sequence_numbers(self, count: int) -> int:
        """Uses up the sequence numbers of `count` records, and returns the first."""
        first = self.next_sequence
        self.next_sequence = (first + count) % _SEQUENCE_MODULUS
        return first


class _FencedBatch(BatchBuilder):  # type: ignore[misc]
    """All the writes of a commit in one record batch, which Kafka appends atomically."""

    def __init__(self, writes: Writes, writer: _ProducerEpoch) -> None:
        super().__init__(MAX_MESSAGE_BYTES, DefaultRecordBatch.CODEC_GZIP)
        for key, value in writes.items():
            appended = self.append(key=key, value=value, timestamp=None)
            if appended is None:
                raise OverflowError(f"a commit of {len(writes)} keys does not fit one batch")
        self._writer = writer
        self._first_sequence = writer.take_sequence_numbers(len(writes))

    def _set_producer_state(self, *producers_own_state: int) -> None:
        """aiokafka stamps a batch with its producer's id, epoch and sequence. We use the partition's."""
        super()._set_producer_state(self._writer.producer_id, self._writer.epoch, self._first_sequence)


class Changelog:
    """After each rebalance, call `restore`, and then `take_next_epoch` for each partition before `write`."""

    def __init__(self, cluster: Cluster, faust_store: Any) -> None:
        self._cluster = cluster
        self._faust_store = faust_store
        self._topic_name = cluster.address.name(Topic.STATE)
        self._epochs: dict[int, _ProducerEpoch] = {}  # By partition.
        self.stores: dict[int, LocalStore] = {}  # The local store of each assigned partition.

    async def restore(self, partitions: list[int]) -> None:
        """Brings the local stores of these partitions up to the end of the changelog.

        Faust's own recovery is far slower than this bulk load. It runs afterwards, and finds nothing to do.
        """
        ends = await self._cluster.ends(Topic.STATE)
        self.stores = {partition: self._open_store(partition) for partition in partitions}
        for partition, store in self.stores.items():
            self._discard_if_unusable(store, ends[partition])

        await self._catch_up(ends)
        # The second round rebuilds the stores that the first one has discarded.
        await self._catch_up(ends)

    async def _catch_up(self, ends: dict[int, int]) -> None:
        behind = {
            partition: store.end for partition, store in self.stores.items() if store.end < ends[partition]
        }
        if not behind:
            return
        discarded: set[int] = set()
        async with self._cluster.reader(Topic.STATE, behind) as reader:
            while not await reader.reached(ends):
                batches = await reader.poll_raw(SHORT_POLL_SECONDS)
                for partition, records in batches.items():
                    if partition in discarded:
                        continue
                    writes = {record.key: record.value for record in records if record.key}
                    # A store that holds undone commits must never get past the mark. If it did, and the
                    # restore were interrupted, nothing would show that it is wrong.
                    if ROLLBACK_KEY in writes and behind[partition] > 0:
                        self.stores[partition].discard("the broker has gone back to an earlier commit")
                        discarded.add(partition)
                    else:
                        self.stores[partition].apply(writes, records[-1].offset + 1)

            # If the changelog's last records were deletions, compaction may have removed them. The reader
            # is then past the last record that it returned.
            positions = await reader.positions()
            for partition, position in positions.items():
                if partition not in discarded and position > self.stores[partition].end:
                    self.stores[partition].apply({}, position)

    def _open_store(self, partition: int) -> LocalStore:
        if partition in self.stores:
            return self.stores[partition]
        return LocalStore(self._faust_store, partition)

    def _discard_if_unusable(self, store: LocalStore, changelog_end: int) -> None:
        """Empties a store that reading on in the changelog would not make right."""
        # The broker keeps tombstones for a limited time. We rely on only half of that.
        max_age = self._cluster.admin.tombstone_seconds / 2
        if store.end > changelog_end:
            store.discard("it is ahead of the broker, which must have lost its last writes")
        elif 0 < store.end < changelog_end and store.age > max_age:
            store.discard("it is too old to learn of every deletion since")

    async def take_next_epoch(self, partition: int) -> None:
        """Fences the partition's former owners: once this returns, the broker refuses their writes."""
        stored = self.stores[partition].get(_PRODUCER_EPOCH_KEY) or _NO_PRODUCER_YET
        producer_id, last_epoch = map(int, stored.split())
        if producer_id < 0 or last_epoch >= _LAST_EPOCH:
            # Start anew, with the id that the broker gave to this worker's own producer.
            transaction_manager = self._cluster.producer._txn_manager
            await transaction_manager.wait_for_pid()
            producer_id = transaction_manager.producer_id
            last_epoch = 0
        epoch = last_epoch + 1
        self._epochs[partition] = _ProducerEpoch(producer_id, epoch)
        await self.write(partition, {_PRODUCER_EPOCH_KEY: b"%d %d" % (producer_id, epoch)})

    async def write(self, partition: int, writes: Writes) -> None:
        """Appends the writes to the changelog as one atomic batch, and then applies them to the local store.

        Faust writes to RocksDB first. After a crash, a store that is ahead of the changelog would make an
        input look processed, though its commit never happened. So we wait for the broker's acknowledgement.
        """
        batch = _FencedBatch(writes, self._epochs[partition])
        store = self.stores[partition]
        acknowledgement = await with_retries(
            lambda: self._cluster.producer.send_batch(batch, self._topic_name, partition=partition)
        )
        try:
            metadata = await acknowledgement
        except MessageSizeTooLargeError:
            raise TrotlineError(
                f"{self._topic_name} refused a commit of {batch.size():,} bytes; raise its max.message.bytes"
            ) from None
        first_offset = metadata.offset
        if first_offset != store.end:
            raise SecondWriter(f"partition {partition} of the state has a second writer")
        store.apply(writes, first_offset + len(writes))
