"""All the logic of one partition: its scheduler, and the coordinators of the crawls whose names hash to it.

It does no I/O and reads no clock. A step goes `begin`, `take` for each input, `decide`, `seal`, and the
journal entry of a step names everything that went into it.
"""

from collections.abc import Sequence

import msgspec

from trotline.agents.book import Book
from trotline.agents.coordinator.coordinator import Coordinator
from trotline.agents.scheduler.scheduler import Scheduler
from trotline.agents.step import PUBLISHED, Step
from trotline.schemas.control import Control, Worker, decode_control
from trotline.schemas.errors import BadMessage, UsageError
from trotline.schemas.journal import Commit, Takeover
from trotline.schemas.pages import Barrier, Urls, decode_verdict
from trotline.schemas.progress import Offer, decode_progress, decode_urls
from trotline.schemas.wire import Decoder, Versioned, encode
from trotline.streams.commit import ONCE_TOPICS, Sealed
from trotline.streams.state import State, Store
from trotline.streams.topics import Incoming, Outgoing, Topic, to_dead_letters

_POSITION = b"position"


class Position(Versioned, kw_only=True):
    """How far this partition's state has got. Its version is that of the whole table's format."""

    commits: int = 0
    control: int = 0
    inputs: dict[str, int] = msgspec.field(default_factory=dict)  # by topic, the next offset to apply
    ends: dict[str, int] = msgspec.field(default_factory=lambda: {topic.value: 0 for topic in ONCE_TOPICS})


class Shard:
    def __init__(
        self,
        partition: int,
        partitions: int,
        store: Store,
        worker: Worker,
        control: Sequence[Control | Incoming],
    ) -> None:
        """`control` is the control topic by offset. It may grow between steps."""
        self.partition, self._partitions, self._control = partition, partitions, control
        self.worker, self._state = worker, State(store)
        stored = self._state.get(_POSITION)
        self.position = Decoder[Position]([Position])(stored) if stored else Position()
        self._book = Book(control[: self.position.control])
        self.scheduler = Scheduler(self._state, self._book, worker)
        self._coordinator = Coordinator(self._state, self._book, worker)

    def wake_at(self) -> float:
        """When a step is next needed even if no input arrives."""
        if len(self._control) > self.position.control:
            return 0.0
        return min(self.scheduler.wake_at(), self._coordinator.wake_at())

    def is_new(self, message: Incoming) -> bool:
        return message.offset >= self.position.inputs.get(message.topic, 0)

    def begin(self, now: float, takeover: Takeover | None = None) -> Step:
        position = self.position
        journal = Commit(
            partition=self.partition,
            number=position.commits,
            now=now,
            control=len(self._control),
            takeover=takeover,
        )
        step = Step(self._state, journal, self._partitions, position.ends)
        if takeover:
            position.ends.update(takeover.ends)
            for published in takeover.published:
                self._state.put(PUBLISHED + published.encode(), b"1")
            self.scheduler.take_over(step, takeover.token)
            self._coordinator.take_over(step)
        self._coordinator.begin(step)
        for entry in self._control[position.control :]:
            self._apply_control(step, entry)
        position.control = journal.control
        return step

    def _apply_control(self, step: Step, entry: Control | Incoming) -> None:
        if not isinstance(entry, Incoming):
            self._book.apply(entry)
            self.scheduler.on_control(step, entry)
            self._coordinator.on_control(step, entry)
        elif self.partition == 0:  # every partition sees it; one reports it
            try:
                decode_control(entry.value)
            except BadMessage as error:
                step.outputs.main.append(to_dead_letters(entry.origin, error, entry.value))

    def take(self, step: Step, message: Incoming) -> None:
        topic, inputs = message.topic.value, step.journal.inputs
        self.position.inputs[topic] = message.offset + 1
        first = inputs.pop()[1] if inputs and inputs[-1][0] == topic else message.offset
        inputs.append((topic, first, message.offset))
        try:
            self._dispatch(step, message)
        except UsageError as error:  # raised only before a message has changed anything
            step.outputs.main.append(to_dead_letters(message.origin, error, message.value))

    def _dispatch(self, step: Step, message: Incoming) -> None:
        if message.topic == Topic.URLS:
            if isinstance(urls_or_grant := decode_urls(message.value), Urls):
                self.scheduler.on_urls(step, urls_or_grant, message.offset)
            else:
                self.scheduler.on_grant(step, urls_or_grant)
        elif message.topic == Topic.VERDICTS:
            if isinstance(verdict := decode_verdict(message.value), Barrier):
                self.scheduler.on_barrier(step, verdict)
            else:
                self.scheduler.on_verdict(step, verdict)
        elif isinstance(offer_or_report := decode_progress(message.value), Offer):
            self._coordinator.on_offer(step, offer_or_report)
        else:
            self._coordinator.on_report(step, offer_or_report)

    def decide(self, step: Step) -> None:
        self._coordinator.decide(step)
        self.scheduler.decide(step)

    def seal(self, step: Step, receipts: list[int]) -> Sealed:
        step.take_receipts(receipts)
        self.scheduler.seal(step)
        self._coordinator.seal(step)
        self.position.commits += 1
        self._state.save(_POSITION, self.position)
        journal = Outgoing(Topic.DECISIONS, self.partition, None, encode(step.journal))
        return Sealed(journal, self._state.take_writes(), self.position.ends)
