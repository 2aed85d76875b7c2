"""Connects a worker's tasks to Faust, the clock, the fetcher and the renderer.

It is the agent of both the scheduler and the coordinator, since those share each partition's commits.
"""

import asyncio
import math
import secrets
import time

from trotline.agents.control.view import RootsByCrawl
from trotline.agents.fetcher.agent import Fetcher
from trotline.agents.partition.task import PartitionTask
from trotline.agents.partition.task_manager import TaskManager
from trotline.agents.renderer.agent import Renderer
from trotline.schemas.control import Worker
from trotline.schemas.wire import MAX_MESSAGE_BYTES
from trotline.streams.commit import CommitIO
from trotline.streams.engine.app import App
from trotline.streams.kafka.control_log import ControlLog
from trotline.streams.process.tasks import spawn
from trotline.streams.topics import Incoming, Topic

# How long the requests in flight get to finish. Every site waits meanwhile, also those of a dead worker.
STOP_DRAIN_SECONDS = 2.0
REBALANCE_DRAIN_SECONDS = 3.0
# With this many sites, timers are rounded up, so that sites which are due at nearly one time share a commit.
_MANY_SITES = 50
_TIMER_STEP_SECONDS = 0.04
_LONGEST_TIMER_SECONDS = 60
# The event loop's timers can fire a little early.
_TIMER_MARGIN_SECONDS = 0.001


def _new_token() -> str:
    return secrets.token_hex(8)


class PartitionAgent:
    def __init__(
        self, app: App, worker: Worker, control: ControlLog, fetcher: Fetcher, renderer: Renderer
    ) -> None:
        self._app = app
        self._worker = worker
        self._control = control
        self._fetcher = fetcher
        self._renderer = renderer
        cluster = app.cluster
        io = CommitIO(
            send=cluster.send,
            write=app.changelog.write,
            tails=cluster.tails,
            ends=cluster.ends,
            record_limit=min(cluster.admin.message_limit(Topic.RECORDS), MAX_MESSAGE_BYTES),
        )
        self._manager = TaskManager(io, time.time, _new_token, fetcher, renderer, fetcher.concurrency)
        # By partition, the transactions without input that are under way.
        self._ticks: dict[int, asyncio.Task[None]] = {}
        self._timer: asyncio.TimerHandle | None = None

    @property
    def fewest_in_flight(self) -> int:
        return self._manager.fewest_in_flight()

    def owns(self, partition: int) -> bool:
        return partition in self._manager.tasks

    def awaited_baselines(self) -> list[tuple[str, int]]:
        return self._manager.awaited_baselines()

    async def handle(self, batch: list[Incoming]) -> None:
        # A message may refer to anything in the control topic that its sender knew, such as a new crawl.
        await self._control.reach(max(message.control for message in batch))
        await self._manager.handle(batch)
        self.wake()
        await asyncio.sleep(self._app.linger)

    def wake(self) -> None:
        """Starts the transactions that are due without input, and sets the timer for the next."""
        if self._timer:
            self._timer.cancel()
        if self._manager.draining:
            return

        now = time.time()
        next_due_at = now + _LONGEST_TIMER_SECONDS
        for partition in self._manager.tasks.keys() - self._ticks.keys():
            due_at = self._manager.wake_at(partition)
            if due_at <= now:
                self._ticks[partition] = spawn(self._tick(partition))
            else:
                next_due_at = min(next_due_at, due_at)

        if self._manager.site_count >= _MANY_SITES:
            step = max(_TIMER_STEP_SECONDS, self._app.linger)
            next_due_at = math.ceil(next_due_at / step) * step
        delay = next_due_at - now + _TIMER_MARGIN_SECONDS
        self._timer = asyncio.get_running_loop().call_later(delay, self.wake)

    async def _tick(self, partition: int) -> None:
        await self._manager.tick(partition)
        del self._ticks[partition]
        self.wake()

    async def acquire(self, partitions: list[int]) -> None:
        """Faust has assigned these partitions to the worker, and their state has been restored."""
        cluster = self._app.cluster
        # A former owner may have applied anything that the control topic now holds.
        control_ends = await cluster.ends(Topic.CONTROL)
        await self._control.reach(control_ends[0])

        tasks = []
        entries = self._control.entries
        roots: RootsByCrawl = {}
        for partition in partitions:
            store = self._app.changelog.stores[partition]
            tasks.append(
                PartitionTask(partition, cluster.partitions, store, self._worker, entries, shared_roots=roots)
            )
        await self._manager.take_over(tasks)

        still_awaited = set()
        for task in tasks:
            for request_id in task.scheduler.in_flight_ids():
                still_awaited.add((task.partition, request_id))
        self._fetcher.resume(still_awaited)
        self._renderer.keep_only(still_awaited)
        self.wake()

    async def release(self, stopping: bool) -> None:
        """The worker is about to lose its partitions, because of a rebalance or because it is stopping."""
        self._manager.draining = True
        await asyncio.gather(*self._ticks.values())
        await self._fetcher.hold(STOP_DRAIN_SECONDS if stopping else REBALANCE_DRAIN_SECONDS)
        # A worker that is stopping keeps its tasks, to finish the inputs that it has begun.
        if not stopping:
            self._manager.release()
        else:
            await self._renderer.stop()
