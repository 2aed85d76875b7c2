"""All the logic of one partition: its scheduler, and the coordinator of the crawls whose names hash to it.

A task does no I/O and reads no clock. It has one transaction open at a time, which goes through these calls:

1. `begin` gives it the time, and applies what is new in the control topic.
2. `apply` gives it each input message.
3. `decide` lets it choose the next requests.
4. `prepare_commit` and `take_writes` are called by `streams/commit.py`.

The journal's entry for a transaction names everything that went into these calls, so a replay can repeat it.
"""

from collections.abc import Callable, Sequence

import msgspec

from trotline.agents.control.view import ControlView, RootsByCrawl
from trotline.agents.coordinator.coordinator import Coordinator
from trotline.agents.partition.purge import Purge
from trotline.agents.scheduler.scheduler import Scheduler
from trotline.agents.transaction import ALREADY_PUBLISHED, Transaction
from trotline.schemas.control import ControlEntry, CrawlDeleted, Worker
from trotline.schemas.errors import UsageError
from trotline.schemas.fetches import Barrier
from trotline.schemas.journal import Commit, ReplayPoint, TaskAssigned
from trotline.schemas.links import Urls
from trotline.schemas.migrations import STATE_FORMAT
from trotline.schemas.progress import (
    BudgetGrant,
    PartitionReport,
    SeedBatch,
    ValidatedSeed,
    decode_progress,
    decode_urls,
)
from trotline.schemas.public import DeadLetter
from trotline.schemas.rendering import RenderEnded, ResourceRequest
from trotline.schemas.verdicts import RobotsRequest, RobotsResponse, Verdict, decode_verdict, unreadable
from trotline.schemas.visits import Baselines
from trotline.schemas.wire import Decoder, Versioned, encode
from trotline.streams.commit import EXACTLY_ONCE_TOPICS
from trotline.streams.state.store import State, Store, Writes
from trotline.streams.state.tables import Codec, Table
from trotline.streams.topics import SMALLEST_MESSAGE_LIMIT, Incoming, Outgoing, Topic, to_dead_letters

_DECODERS: dict[Topic, Callable[[bytes], object]] = {
    Topic.URLS: decode_urls,
    Topic.VERDICTS: decode_verdict,
    Topic.PROGRESS: decode_progress,
}
INPUT_TOPICS = tuple(_DECODERS)


class Checkpoint(Versioned, kw_only=True):
    """How far a partition's state has got. Its version is that of the whole state's format."""

    v: int = STATE_FORMAT.version
    commits: int = 0
    # How far the control topic has been applied.
    control: int = 0
    # The token of the assignment that made the last commit.
    owner: str = ""
    # By input topic, the next offset to apply.
    inputs: dict[str, int] = msgspec.field(default_factory=dict)
    # For each exactly-once topic, the offset that follows the last message that a commit has published.
    ends: dict[str, int] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        # An earlier release had fewer such topics.
        for topic in EXACTLY_ONCE_TOPICS:
            self.ends.setdefault(topic.value, 0)


CHECKPOINT: Table[Checkpoint] = Table(
    "checkpoint", "position", Codec(msgspec.json.encode, Decoder([Checkpoint], STATE_FORMAT))
)


class PartitionTask:
    # The open transaction. It exists from `begin` until `take_writes`.
    tx: Transaction

    def __init__(
        self,
        partition: int,
        partitions: int,
        store: Store,
        worker: Worker,
        control: Sequence[ControlEntry],
        initial: Checkpoint | None = None,
        shared_roots: RootsByCrawl | None = None,
    ) -> None:
        """`control` is the control topic, by offset. It may grow between transactions.

        `initial` is where to start if the store has no checkpoint. `ControlView` explains `shared_roots`.
        """
        self.partition = partition
        self.worker = worker
        self._partitions = partitions
        self._store = store
        self._state = State(store)
        self._control = control
        self._shared_roots = shared_roots
        self._record_limit = SMALLEST_MESSAGE_LIMIT
        self.checkpoint = self._state[CHECKPOINT].get() or initial or Checkpoint()
        self._control_view = ControlView(control[: self.checkpoint.control], shared_roots)
        self.scheduler = Scheduler(self._state, self._control_view, worker)
        self._coordinator = Coordinator(self._control_view, worker)
        self._purge = Purge(self._state)

    @classmethod
    def for_replay(
        cls, first: Commit, partitions: int, store: Store, worker: Worker, control: Sequence[ControlEntry]
    ) -> tuple["PartitionTask", Writes]:
        """Returns a task that is about to make the commit `first`, and the writes that its empty store needs.

        That commit must be the partition's first, or have a replay point.
        """
        control_offset = first.replay_point.control if first.replay_point else 0
        checkpoint = Checkpoint(commits=first.number, control=control_offset, owner=first.owner)
        task = cls(first.partition, partitions, store, worker, control, checkpoint)
        task.scheduler.label_corrections.skip_all()
        return task, task._state.take_writes()

    def reloaded(self) -> "PartitionTask":
        """Returns this task as it was after its last commit."""
        return PartitionTask(
            self.partition,
            self._partitions,
            self._store,
            self.worker,
            self._control,
            shared_roots=self._shared_roots,
        )

    def wake_at(self) -> float:
        """Returns when a transaction is next needed, even if no input arrives."""
        if len(self._control) > self.checkpoint.control or self._purge.pending:
            return 0.0
        return min(self.scheduler.wake_at(), self._coordinator.wake_at())

    def is_new(self, message: Incoming) -> bool:
        """Kafka delivers messages again after a crash. The checkpoint tells which of them were committed."""
        return message.offset >= self.checkpoint.inputs.get(message.topic, 0)

    # 1. Begin

    def begin(self, now: float, assigned: TaskAssigned | None = None) -> None:
        """`assigned` is given for the first transaction after a worker has taken the partition over."""
        checkpoint = self.checkpoint
        if assigned:
            assigned.previous = checkpoint.owner
            checkpoint.owner = assigned.token
            self._record_limit = assigned.record_limit
        journal = Commit(
            partition=self.partition,
            number=checkpoint.commits,
            now=now,
            control=len(self._control),
            owner=checkpoint.owner,
            task_assigned=assigned,
        )
        ends = assigned.ends if assigned else checkpoint.ends
        records_end = ends.get(Topic.RECORDS, 0)
        self.tx = Transaction(self._state, journal, self._partitions, self._record_limit, records_end)

        if assigned:
            self._take_over(assigned)
        self._coordinator.begin(self.tx)
        if self._is_idle():
            next_record = checkpoint.ends[Topic.RECORDS]
            journal.replay_point = ReplayPoint(self.worker.id, checkpoint.control, next_record)
        for entry in self._control[checkpoint.control :]:
            self._apply_control(entry)
        checkpoint.control = journal.control

    def _is_idle(self) -> bool:
        return self._coordinator.is_idle and self.scheduler.is_idle(self.tx) and not self._purge.pending

    def _take_over(self, assigned: TaskAssigned) -> None:
        checkpoint = self.checkpoint
        checkpoint.ends = {topic: assigned.ends.get(topic, 0) for topic in checkpoint.ends}
        # A broker that has lost its last writes gives their offsets to new messages, which must be applied.
        for topic, next_offset in checkpoint.inputs.items():
            checkpoint.inputs[topic] = min(next_offset, assigned.ends[topic])
        for message_id in assigned.published:
            self.tx[ALREADY_PUBLISHED].put(message_id, value=True)
        self.scheduler.take_over(self.tx, assigned)
        self._coordinator.take_over(self.tx)

    def _apply_control(self, entry: ControlEntry) -> None:
        if entry is None:
            return
        if isinstance(entry, DeadLetter):
            # Every partition sees the bad message, and one report is enough.
            if self.partition == 0:
                self.tx.send_dead_letter(entry)
            return
        self._control_view.apply(entry)
        self.scheduler.on_control(self.tx, entry)
        self._coordinator.on_control(self.tx, entry)
        if isinstance(entry, CrawlDeleted):
            self._purge.add(self.tx, entry.crawl_id)

    # 2. Apply

    def apply(self, message: Incoming, poison: str | None = None) -> None:
        """`poison` is the error that this message caused in an earlier try. It is then not tried again."""
        self._log_input(message)
        if poison:
            self.tx.journal.poison.append((message.topic.value, message.offset, poison))
            self._reject(message, poison)
            return
        try:
            self._dispatch(message)
        except UsageError as error:
            # The logic raises this only before the message has changed anything.
            self._reject(message, str(error))

    def _log_input(self, message: Incoming) -> None:
        topic = message.topic.value
        self.checkpoint.inputs[topic] = message.offset + 1

        # Consecutive messages of one topic are logged as one range.
        ranges = self.tx.journal.inputs
        if ranges:
            last_topic, first_offset, _ = ranges[-1]
            if last_topic == topic:
                ranges[-1] = (topic, first_offset, message.offset)
                return
        ranges.append((topic, message.offset, message.offset))

    def _dispatch(self, incoming: Incoming) -> None:
        tx = self.tx
        decode = _DECODERS[incoming.topic]
        message = decode(incoming.value)
        match message:
            case Urls():
                self.scheduler.on_urls(tx, message, incoming.offset)
            case Verdict():
                self.scheduler.on_verdict(tx, message)
            case BudgetGrant():
                self.scheduler.on_grant(tx, message)
            case Baselines():
                self.scheduler.on_baselines(tx, message)
            case Barrier():
                self.scheduler.on_barrier(tx, message)
            case RobotsRequest():
                self.scheduler.on_robots_request(tx, message, incoming.offset)
            case RobotsResponse():
                self.scheduler.on_robots_response(tx, message, incoming.offset)
            case ResourceRequest():
                self.scheduler.on_resource_request(tx, message, incoming.offset)
            case RenderEnded():
                self.scheduler.on_render_ended(tx, message, incoming.offset)
            case PartitionReport():
                self._coordinator.on_report(tx, message)
            case ValidatedSeed():
                self._coordinator.on_seed(tx, message)
            case SeedBatch():
                self._apply_seeds(incoming, message)

    def _apply_seeds(self, incoming: Incoming, batch: SeedBatch) -> None:
        for seed in batch.seeds:
            try:
                self._coordinator.on_seed(self.tx, seed)
            except UsageError as error:
                self.tx.outputs.results.append(to_dead_letters(incoming.origin, error, encode(seed)))

    def _reject(self, message: Incoming, reason: str) -> None:
        self.tx.outputs.results.append(to_dead_letters(message.origin, reason, message.value))
        if message.topic != Topic.VERDICTS:
            return
        # The page's site may be waiting for this verdict, so the page is failed as unreadable.
        try:
            verdict = decode_verdict(message.value)
            if isinstance(verdict, Verdict):
                self.scheduler.on_verdict(self.tx, unreadable(verdict, reason))
        except UsageError:
            return  # The message does not even say which request it is for.

    # 3. Decide

    def decide(self, slots: int, slots_held_elsewhere: dict[str, int], *, takes_backlog: bool) -> None:
        """`Commit` explains the arguments."""
        self.tx.journal.slots = slots
        self.tx.journal.slots_held_elsewhere = slots_held_elsewhere
        self.tx.journal.takes_backlog = takes_backlog
        self._coordinator.decide(self.tx)
        self.scheduler.decide(self.tx)
        self._purge.advance(self.tx)

    # 4. Commit

    def prepare_commit(self, link_offsets: list[int]) -> Outgoing:
        self.tx.take_link_offsets(link_offsets)
        self.scheduler.prepare_commit(self.tx)
        self._coordinator.prepare_commit(self.tx)
        return Outgoing(Topic.DECISIONS, self.partition, None, encode(self.tx.journal))

    def take_writes(self, ends: dict[str, int]) -> Writes:
        self.checkpoint.commits += 1
        self.checkpoint.ends |= ends
        self.tx[CHECKPOINT].put(value=self.checkpoint)
        # Without this, an idle task would keep its last records in memory.
        del self.tx
        return self._state.take_writes()
