"""Runs the tasks of one worker: feeds them, commits their transactions and shares out its request slots.

Kafka, the clock, the fetcher and the renderer are passed in, so that tests run this same code with no broker.
"""

import asyncio
import logging
import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from typing import Protocol

from trotline.agents.partition.stalls import StallDetector
from trotline.agents.partition.task import INPUT_TOPICS, PartitionTask
from trotline.agents.scheduler.slots import may_take_slot
from trotline.schemas.fetches import RenderJob, Request
from trotline.schemas.journal import TaskAssigned
from trotline.streams.commit import EXACTLY_ONCE_TOPICS, CommitIO, commit
from trotline.streams.state.tables import DamagedState
from trotline.streams.topics import Incoming

log = logging.getLogger(__name__)

# A crawl counts as active for this long after its last request has started.
_ACTIVE_SECONDS = 3


class RequestRunner(Protocol):
    """What the tasks need of the fetcher."""

    def start(self, partition: int, request: Request) -> None: ...

    def running(self, partition: int) -> list[str]:
        """Returns the ids of the requests whose responses are not yet in Kafka, or are known to take long."""


class JobRunner(Protocol):
    """What the tasks need of the renderer."""

    def start(self, partition: int, job: RenderJob) -> None: ...

    def running(self, partition: int) -> list[str]:
        """Returns the ids of the jobs whose results are not yet in Kafka."""

    def cancel(self, partition: int, job_id: str) -> None: ...


class TaskManager:
    def __init__(
        self,
        io: CommitIO,
        clock: Callable[[], float],
        new_token: Callable[[], str],
        fetcher: RequestRunner,
        renderer: JobRunner,
        concurrency: int,
    ) -> None:
        """`new_token` must never return the same text twice, on any worker."""
        self._io = io
        self._clock = clock
        self._new_token = new_token
        self._fetcher = fetcher
        self._renderer = renderer
        self._concurrency = concurrency
        self.tasks: dict[int, PartitionTask] = {}  # By partition.
        # While this is set, no further request starts.
        self.draining = True
        # A task has one transaction at a time.
        self._locks: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        # An ordered set of the partitions that are waiting for a request slot. The first has waited longest.
        self._starved: dict[int, None] = {}
        # Only one partition at a time queues links from its backlog, which leaves gaps for all other work.
        self._is_taking_backlog = False
        self._last_to_take_backlog = 0
        self._last_request_at: dict[str, float] = {}  # By crawl id.
        self._stall_detectors: defaultdict[int, StallDetector] = defaultdict(StallDetector)

    @property
    def site_count(self) -> int:
        """How many sites have work left."""
        return sum(task.scheduler.site_count for task in self.tasks.values())

    @property
    def in_flight(self) -> int:
        return sum(task.scheduler.in_flight for task in self.tasks.values())

    def fewest_in_flight(self) -> int:
        """Returns how many requests are in flight, for the active crawl that has fewest."""
        active_since = self._clock() - _ACTIVE_SECONDS
        self._last_request_at = {each: at for each, at in self._last_request_at.items() if at > active_since}
        held = self._slots_by_crawl()
        return min((held[crawl_id] for crawl_id in self._last_request_at), default=0)

    def awaited_baselines(self) -> list[tuple[str, int]]:
        """Returns each crawl's id with a partition that needs its stored pages read again."""
        awaited = []
        for partition, task in self.tasks.items():
            awaited += [(crawl_id, partition) for crawl_id in task.scheduler.crawls_awaiting_baselines()]
        return awaited

    # Gaining and losing partitions

    async def take_over(self, tasks: list[PartitionTask]) -> None:
        await self._start(tasks)
        self.draining = False

    def release(self) -> None:
        self.tasks = {}
        self._starved = {}

    async def _start(self, tasks: list[PartitionTask]) -> None:
        assignments = await self._assignments(tasks)
        for task in tasks:
            self.tasks[task.partition] = task
        for task in tasks:
            task.begin(self._clock(), assignments[task.partition])
        await asyncio.gather(*map(self._decide_and_commit, tasks))

    def _running(self, partition: int) -> list[str]:
        return self._fetcher.running(partition) + self._renderer.running(partition)

    async def _assignments(self, tasks: list[PartitionTask]) -> dict[int, TaskAssigned]:
        """Finds out, by partition, what has happened since the last commit."""
        assignments = {}
        for task in tasks:
            assignments[task.partition] = TaskAssigned(
                worker=task.worker,
                token=self._new_token(),
                record_limit=self._io.record_limit,
                running=self._running(task.partition),
            )

        for topic in EXACTLY_ONCE_TOPICS:
            committed_ends = {task.partition: task.checkpoint.ends[topic] for task in tasks}
            tails = await self._io.tails(topic, committed_ends)
            for partition, tail in tails.items():
                assignments[partition].published += tail.ids
                assignments[partition].ends[topic.value] = tail.end

        for topic in INPUT_TOPICS:
            ends = await self._io.ends(topic)
            for partition, assigned in assignments.items():
                assigned.ends[topic.value] = ends[partition]
        return assignments

    # Transactions with input

    async def handle(self, messages: Iterable[Incoming]) -> None:
        """Returns when the messages' effects are durable."""
        by_partition: defaultdict[int, list[Incoming]] = defaultdict(list)
        for message in messages:
            by_partition[message.partition].append(message)
        await asyncio.gather(*(self._feed(partition, inputs) for partition, inputs in by_partition.items()))

    async def _feed(self, partition: int, messages: list[Incoming]) -> None:
        """Applies the messages in as many transactions as they need."""
        async with self._locks[partition]:
            waiting = deque(filter(self.tasks[partition].is_new, messages))
            # The messages that have made the logic raise, each with its error.
            poison: dict[Incoming, str] = {}
            while waiting:
                task = self.tasks[partition]
                task.begin(self._clock())
                if self._apply_until_full(task, waiting, poison):
                    await self._decide_and_commit(task)
                else:
                    # The failed message may have changed anything in memory, so start again from the store.
                    await self._start([task.reloaded()])

    def _apply_until_full(
        self, task: PartitionTask, waiting: deque[Incoming], poison: dict[Incoming, str]
    ) -> bool:
        """Returns False if a message made the logic raise. All the messages are then back in `waiting`."""
        applied = []
        while waiting:
            message = waiting.popleft()
            applied.append(message)
            # Looking a message up hashes its whole value, so that is avoided while there is no poison.
            earlier_error = poison.get(message) if poison else None
            try:
                task.apply(message, earlier_error)
            except Exception as error:
                if isinstance(error, DamagedState) or earlier_error:
                    raise
                log.exception("%s broke the logic, and goes to the dead letters", message.origin)
                poison[message] = f"the message could not be applied: {error!r}"
                waiting.extendleft(reversed(applied))
                return False
            if task.tx.is_full:
                break
        return True

    # Transactions without input

    def wake_at(self, partition: int) -> float:
        return min(self._transaction_due_at(partition), self._stall_check_due_at(partition))

    def _stall_check_due_at(self, partition: int) -> float:
        scheduler = self.tasks[partition].scheduler
        if scheduler.in_flight or scheduler.awaited_barrier or scheduler.is_rendering:
            return self._stall_detectors[partition].check_at
        return math.inf

    def _transaction_due_at(self, partition: int) -> float:
        if partition in self._starved and self._first_in_line(self._able_to_send()) == partition:
            return 0.0
        if self._is_backlog_due(partition):
            return 0.0
        return self.tasks[partition].wake_at()

    def _is_backlog_due(self, partition: int) -> bool:
        """The partitions take turns, in the order of their numbers."""
        if self._is_taking_backlog or not self.tasks[partition].scheduler.has_backlog:
            return False
        waiting = sorted(each for each, task in self.tasks.items() if task.scheduler.has_backlog)
        later = [each for each in waiting if each > self._last_to_take_backlog]
        return partition == (later or waiting)[0]

    async def tick(self, partition: int) -> None:
        """Runs a transaction without input, if one is due."""
        async with self._locks[partition]:
            task = self.tasks[partition]
            if self._stall_check_due_at(partition) <= self._clock() and self._is_stalled(task):
                log.warning("partition %d has waited too long for a response; sending a barrier", partition)
                # A takeover sends a barrier, and repeats the requests that are still open after it.
                await self._start([task.reloaded()])
            elif self._is_backlog_due(partition):
                await self._take_backlog(task)
            elif self._transaction_due_at(partition) <= self._clock():
                task.begin(self._clock())
                await self._decide_and_commit(task)

    async def _take_backlog(self, task: PartitionTask) -> None:
        self._is_taking_backlog = True
        self._last_to_take_backlog = task.partition
        task.begin(self._clock())
        await self._decide_and_commit(task, takes_backlog=True)
        self._is_taking_backlog = False

    def _is_stalled(self, task: PartitionTask) -> bool:
        # The fetcher itself ends a running request at its timeout.
        awaited = set(task.scheduler.in_flight_ids()) - set(self._running(task.partition))
        if task.scheduler.awaited_barrier:
            awaited.add(task.scheduler.awaited_barrier)
        return self._stall_detectors[task.partition].check(self._clock(), awaited)

    # The end of every transaction

    def _slots_by_crawl(self) -> Counter[str]:
        held: Counter[str] = Counter()
        for task in self.tasks.values():
            held.update(task.scheduler.in_flight_by_crawl())
        return held

    def _free_slots(self) -> int:
        return 0 if self.draining else max(self._concurrency - self.in_flight, 0)

    def _able_to_send(self) -> list[int]:
        """Returns the waiting partitions that have a crawl which may take a slot now."""
        free = self._free_slots()
        if not self._starved or not free:
            return []
        held = self._slots_by_crawl()
        able = []
        for partition in self._starved:
            crawl_ids = self.tasks[partition].scheduler.starved_crawls
            if any(may_take_slot(held[crawl_id], free) for crawl_id in crawl_ids):
                able.append(partition)
        return able

    def _first_in_line(self, partitions: list[int]) -> int | None:
        """The free slots go to whichever of these has the fewest requests in flight."""
        return min(partitions, key=lambda each: self.tasks[each].scheduler.in_flight, default=None)

    def _decide(self, task: PartitionTask, *, takes_backlog: bool) -> None:
        is_first = self._first_in_line([*self._able_to_send(), task.partition]) == task.partition
        held = self._slots_by_crawl()
        held_elsewhere = {}
        for crawl_id, held_here in task.scheduler.in_flight_by_crawl().items():
            if held[crawl_id] > held_here:
                held_elsewhere[crawl_id] = held[crawl_id] - held_here
        slots = self._free_slots() if is_first else 0
        task.decide(slots, held_elsewhere, takes_backlog=takes_backlog)

    async def _decide_and_commit(self, task: PartitionTask, *, takes_backlog: bool = False) -> None:
        tx = task.tx
        # The slots are counted after the inputs have been applied, since each verdict frees one.
        self._decide(task, takes_backlog=takes_backlog)

        # A partition that got some slots and wants more goes to the back of the line.
        if tx.requests or not task.scheduler.starved_crawls:
            self._starved.pop(task.partition, None)
        if task.scheduler.starved_crawls:
            self._starved[task.partition] = None

        await commit(self._io, task.partition, tx.journal.control, tx.outputs, task)
        for request in tx.requests:
            self._fetcher.start(task.partition, request)
            self._last_request_at[request.crawl_id] = tx.now
        for job in tx.render_jobs:
            self._renderer.start(task.partition, job)
        for job_id in tx.cancelled_renders:
            self._renderer.cancel(task.partition, job_id)
