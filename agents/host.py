"""Runs the shards that one worker owns: feeds them, commits their steps and shares out its request slots.

Everything outside is handed in, so that tests run this same code with no broker.
"""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from functools import partial

from trotline.agents.shard import Shard
from trotline.schemas.journal import Takeover
from trotline.schemas.pages import Request
from trotline.streams.commit import ONCE_TOPICS, Log, commit
from trotline.streams.topics import Incoming


class Host:
    def __init__(
        self, log: Log, clock: Callable[[], float], start: Callable[[int, Request], None], concurrency: int
    ) -> None:
        self._log, self._clock, self._start, self._concurrency = log, clock, start, concurrency
        self.shards: dict[int, Shard] = {}
        self.draining = True  # no further request is to start
        self._turns: defaultdict[int, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._starved: dict[int, None] = {}  # the partitions that wait for a slot, longest first

    async def take_over(self, shards: list[Shard], token: str) -> None:
        """`token` must differ from that of every earlier takeover."""
        self.shards = {shard.partition: shard for shard in shards}
        takeovers = {shard.partition: Takeover(worker=shard.worker, token=token) for shard in shards}
        for topic in ONCE_TOPICS:
            starts = {shard.partition: shard.position.ends[topic] for shard in shards}
            for partition, tail in (await self._log.tails(topic, starts)).items():
                takeovers[partition].published += tail.ids
                takeovers[partition].ends[topic.value] = tail.end
        await asyncio.gather(*(self._step(shard, deque(), takeovers[shard.partition]) for shard in shards))
        self.draining = False

    def release(self) -> None:
        self.shards, self._starved = {}, {}

    async def handle(self, messages: Iterable[Incoming]) -> None:
        """Returns when the messages' effects are durable."""
        by_partition: defaultdict[int, deque[Incoming]] = defaultdict(deque)
        for message in messages:
            by_partition[message.partition].append(message)
        await asyncio.gather(*(self._feed(self.shards[p], inputs) for p, inputs in by_partition.items()))

    async def _feed(self, shard: Shard, inputs: deque[Incoming]) -> None:
        async with self._turns[shard.partition]:
            inputs = deque(filter(shard.is_new, inputs))
            while inputs:
                await self._step(shard, inputs)

    def wake_at(self, partition: int) -> float:
        shard = self.shards[partition]
        return 0.0 if partition in self._starved and self._slots(partition) else shard.wake_at()

    async def tick(self, partition: int) -> None:
        """Takes a step without input, if one is due."""
        async with self._turns[partition]:
            if self.wake_at(partition) <= self._clock():
                await self._step(self.shards[partition], deque())

    def _slots(self, partition: int) -> int:
        """Free slots go to the waiting partition that holds the fewest."""
        held = {p: shard.scheduler.in_flight for p, shard in self.shards.items()}
        if self.draining or min([*self._starved, partition], key=held.__getitem__) != partition:
            return 0
        return max(self._concurrency - sum(held.values()), 0)

    async def _step(self, shard: Shard, inputs: deque[Incoming], takeover: Takeover | None = None) -> None:
        partition = shard.partition
        step = shard.begin(self._clock(), takeover)
        while inputs:
            shard.take(step, inputs.popleft())
            if step.full:
                break
        step.journal.slots = self._slots(partition)  # after the inputs, which free slots
        shard.decide(step)
        if step.requests or not shard.scheduler.starved:
            self._starved.pop(partition, None)
        if shard.scheduler.starved:
            self._starved[partition] = None
        await commit(self._log, partition, step.journal.control, step.outputs, partial(shard.seal, step))
        for request in step.requests:
            self._start(partition, request)
