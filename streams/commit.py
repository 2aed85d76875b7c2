"""The order in which one transaction of a partition's logic becomes durable.

Kafka's transactions are not used: Faust's are unsound, and they would show aborted duplicates to consumers
with default settings. Even so, a crash between any two of the steps in `commit` loses and doubles nothing:

- A message that is sent before the state is written will be sent again by the partition's next owner.
  Receivers of control messages and links ignore repeats. For records, failures and events, the state holds
  the end offset of their partitions, so the next owner reads what lies beyond it and leaves those ids out.
- A message such as a grant of budget must not be seen unless the state behind it is durable, so it is sent
  after the state is written. If a crash comes first, the next owner sends it.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from trotline.streams.state.store import Writes
from trotline.streams.topics import Outgoing, Tail, Topic

EXACTLY_ONCE_TOPICS = (Topic.RECORDS, Topic.FAILURES, Topic.EVENTS)


@dataclass(frozen=True)
class CommitIO:
    """What a commit needs of Kafka. Each call returns only when the broker has acknowledged it."""

    # Sends messages, stamped with an offset in the control topic, and returns their own offsets.
    send: Callable[[Sequence[Outgoing], int], Awaitable[list[int]]]
    # Appends to a partition of the changelog as one atomic batch, and then to the local store.
    write: Callable[[int, Writes], Awaitable[None]]
    # Returns, by partition, the ids that a topic holds from the given offsets on.
    tails: Callable[[Topic, dict[int, int]], Awaitable[dict[int, Tail]]]
    # Returns the end offset of each of a topic's partitions.
    ends: Callable[[Topic], Awaitable[dict[int, int]]]
    # The size of the largest message that the records topic takes.
    record_limit: int


@dataclass
class CommitOutputs:
    """The messages of one commit, grouped by when they are sent."""

    control: list[Outgoing] = field(default_factory=list)
    links: list[Outgoing] = field(default_factory=list)
    results: list[Outgoing] = field(default_factory=list)  # Records, failures, events and dead letters.
    after_commit: list[Outgoing] = field(default_factory=list)


class Committable(Protocol):
    """The logic's part in a commit."""

    def prepare_commit(self, link_offsets: list[int]) -> Outgoing:
        """Takes the offsets that the links were given, and returns the journal entry."""

    def take_writes(self, ends: dict[str, int]) -> Writes:
        """Takes the new end offsets of the exactly-once topics, and returns the changes to the state."""


async def commit(
    io: CommitIO, partition: int, control_offset: int, outputs: CommitOutputs, logic: Committable
) -> None:
    # 1. Send control messages, such as a new crawl's definition. What follows is stamped with their offset,
    #    so that no receiver acts before it knows them.
    for offset in await io.send(outputs.control, 0):
        control_offset = max(control_offset, offset + 1)

    # 2. Send links to their partitions. A crawl is not over until these offsets have been applied there.
    link_offsets = await io.send(outputs.links, control_offset)
    journal_entry = logic.prepare_commit(link_offsets)

    # 3. Send records, events and the journal entry.
    offsets = await io.send([*outputs.results, journal_entry], 0)
    ends = {}
    for message, offset in zip(outputs.results, offsets, strict=False):
        if message.topic in EXACTLY_ONCE_TOPICS:
            ends[message.topic.value] = offset + 1

    # 4. Write the state, which includes the offsets of the inputs. This is the moment of commit.
    await io.write(partition, logic.take_writes(ends))

    # 5. Send what had to wait for the commit. The caller then acknowledges inputs and starts requests.
    await io.send(outputs.after_commit, control_offset)
