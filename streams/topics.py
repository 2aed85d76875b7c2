"""Declares every topic, and the envelopes in which messages enter and leave the topics.

To add a topic, add a member to `Topic`. Creating it, checking its settings and showing its size all follow
from that. If an agent reads it, add it to `CONSUMED` too, and connect the agent in `agents/topology.py`.
"""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from functools import lru_cache
from typing import Self

from aiokafka.partitioner import murmur2

from trotline.schemas.public import Origin, dead_letter
from trotline.schemas.wire import MAX_MESSAGE_BYTES, encode

DEFAULT_PREFIX = "trotline"
DEFAULT_PARTITIONS = 8
# Every topic must accept a message of this many bytes. Kafka's default limit is a little higher.
SMALLEST_MESSAGE_LIMIT = 1_000_000

_MIB = 1 << 20
_NO_RETENTION_LIMIT = {"retention.ms": "-1", "retention.bytes": "-1"}


class Retention(Enum):
    """Which of a topic's messages the broker must keep."""

    CONFIGURABLE = auto()  # All of them, until the operator sets a limit.
    FOREVER = auto()  # All of them, always.
    COMPACTED = auto()  # The latest message of each key.


@dataclass(frozen=True)
class TopicSpec:
    """What a topic holds, and how it is set up on the broker."""

    holds: str
    retention: Retention = Retention.CONFIGURABLE
    # All other topics have the same number of partitions, so that a key has the same partition in each.
    single_partition: bool = False
    # The broker expires and compacts only closed segments, and its default segment takes 1 GiB to close.
    segment_bytes: int = 64 * _MIB
    # Whether the broker syncs each message to disk at once.
    flush_each_message: bool = False
    # A pipeline whose topics an administrator made for an earlier release lacks it, and must still run.
    is_optional: bool = False


class Topic(StrEnum):
    """A topic. Its value is its name without the prefix, and `spec` has the rest of its declaration."""

    SEEDS = "seeds", TopicSpec("The URLs that crawls start from, as users publish them.")
    URLS = "urls", TopicSpec("Links, budget grants and requests for a site, on their way to a partition.")
    FETCHES = "fetches", TopicSpec("HTTP responses, with their headers and bodies, and rendered pages.")
    VERDICTS = "verdicts", TopicSpec("What the reader found in each response.")
    RECORDS = "records", TopicSpec("The output of a crawl: one record for each page.")
    FAILURES = "failures", TopicSpec("The URLs that gave no record, and why.", is_optional=True)
    EVENTS = "events", TopicSpec("Each crawl's start, alerts and end.")
    PROGRESS = "progress", TopicSpec("Validated seeds, and the partitions' reports to a crawl's coordinator.")
    STATUS = (
        "status",
        TopicSpec(
            "Each crawl's latest counts, the front of its queues, and backups of the workers' offsets.",
            retention=Retention.COMPACTED,
            segment_bytes=_MIB,
        ),
    )
    SITES = (
        "sites",
        TopicSpec(
            "Each site's latest gear, interval and refusals.",
            retention=Retention.COMPACTED,
            segment_bytes=_MIB,
        ),
    )
    DECISIONS = "decisions", TopicSpec("The journal: each commit's inputs and decisions.")
    CONTROL = (
        "control",
        TopicSpec(
            "Crawl definitions, commands, proposals, approvals, labels and each worker's options.",
            retention=Retention.FOREVER,
            single_partition=True,
            flush_each_message=True,  # It is seldom written, and all the other topics depend on it.
        ),
    )
    DEAD_LETTERS = "dead-letters", TopicSpec("Messages that could not be used.", single_partition=True)
    STATE = (
        "state",
        TopicSpec(
            "The changelog of the state table.",
            retention=Retention.COMPACTED,
            segment_bytes=16 * _MIB,
        ),
    )

    spec: TopicSpec

    def __new__(cls, name: str, spec: TopicSpec | None = None) -> Self:
        # `spec` has a default only so that type checkers accept a look-up by name, as in Topic("urls").
        if spec is None:
            raise TypeError(f"the topic {name} is declared without a TopicSpec")
        topic = str.__new__(cls, name)
        topic._value_ = name
        topic.spec = spec
        return topic

    def partitions(self, count: int) -> int:
        """Returns how many partitions this topic has in a pipeline that has `count`."""
        return 1 if self.spec.single_partition else count

    @property
    def may_expire(self) -> bool:
        """Whether the operator may limit its retention."""
        return self.spec.retention is Retention.CONFIGURABLE

    @property
    def required_settings(self) -> dict[str, str]:
        """The broker settings without which it would lose data."""
        if self.spec.retention is Retention.COMPACTED:
            return {"cleanup.policy": "compact"}
        if self.spec.retention is Retention.FOREVER:
            return {"cleanup.policy": "delete", **_NO_RETENTION_LIMIT}
        return {"cleanup.policy": "delete"}

    @property
    def settings(self) -> dict[str, str]:
        """The broker settings that Trotline creates it with."""
        settings = {
            "max.message.bytes": str(MAX_MESSAGE_BYTES),
            **_NO_RETENTION_LIMIT,
            "segment.bytes": str(self.spec.segment_bytes),
            **self.required_settings,
        }
        if self.spec.flush_each_message:
            settings["flush.messages"] = "1"
        return settings


# The topics that the workers' consumer group reads, in the order in which a seed passes through them.
# The workers' lag is measured on these.
CONSUMED = (Topic.SEEDS, Topic.PROGRESS, Topic.URLS, Topic.FETCHES, Topic.VERDICTS)


@dataclass(frozen=True, slots=True)
class Outgoing:
    """A message that is to be sent. The last three fields become Kafka headers."""

    topic: Topic
    partition: int
    key: str | None
    value: bytes  # An empty one is sent as a tombstone, which removes its key from a compacted topic.
    id: str | None = None  # Set on the topics where each message must appear exactly once.
    crawl_id: str | None = None  # Lets a consumer pick out one crawl's records without parsing them all.
    part: str | None = None  # Set on each part of a large message. See kafka/parts.py.


@dataclass(frozen=True, slots=True)
class Incoming:
    """A message that was read from a topic. The last four fields come from Kafka headers."""

    topic: Topic
    partition: int
    offset: int
    value: bytes
    key: str | None = None
    published_at: float = 0.0  # In seconds since the Unix epoch, by the sender's clock.
    control: int = 0  # The offset up to which its sender had read the control topic.
    id: str | None = None
    crawl_id: str | None = None
    part: str | None = None

    @property
    def origin(self) -> Origin:
        return Origin(self.topic.value, self.partition, self.offset)


@dataclass(slots=True)
class Tail:
    """The ids of a partition's messages from some offset on, and the partition's end offset."""

    ids: list[str]
    end: int


@lru_cache(maxsize=20_000)
def partition_of(key: str, count: int) -> int:
    """Returns the partition that Kafka's Java client would choose for this key."""
    key_hash = int(murmur2(key.encode()))
    without_sign_bit = key_hash & 0x7FFFFFFF
    return without_sign_bit % count


def to_dead_letters(origin: Origin, reason: object, value: bytes | None) -> Outgoing:
    """Returns the dead letter for a message that could not be used."""
    return Outgoing(Topic.DEAD_LETTERS, 0, None, encode(dead_letter(origin, reason, value)))
