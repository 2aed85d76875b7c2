"""The topics, and the envelopes in which messages enter and leave them."""

from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

from aiokafka.partitioner import murmur2

from trotline.schemas.public import Origin, dead_letter
from trotline.schemas.wire import MAX_MESSAGE_BYTES, encode

DEFAULT_PREFIX = "trotline"
DEFAULT_PARTITIONS = 8
SMALLEST_MESSAGE_LIMIT = 1_000_000  # that a topic may have; Kafka's default is a little more


class Topic(StrEnum):
    SEEDS = "seeds"
    URLS = "urls"
    FETCHES = "fetches"
    VERDICTS = "verdicts"
    RECORDS = "records"
    EVENTS = "events"
    PROGRESS = "progress"
    STATUS = "status"
    SITES = "sites"
    DECISIONS = "decisions"
    CONTROL = "control"
    DEAD_LETTERS = "dead-letters"
    STATE = "state"

    def partitions(self, count: int) -> int:
        return 1 if self in (Topic.CONTROL, Topic.DEAD_LETTERS) else count

    @property
    def may_expire(self) -> bool:
        """Whether the operator chooses its retention."""
        return self not in (Topic.CONTROL, Topic.STATE, Topic.STATUS, Topic.SITES)

    @property
    def needs(self) -> dict[str, str]:
        """The settings without which it would lose data."""
        if self == Topic.CONTROL:
            return {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
        return {"cleanup.policy": "delete" if self.may_expire else "compact"}

    @property
    def settings(self) -> dict[str, str]:
        """The settings that Trotline makes it with."""
        return _USUAL_SETTINGS | self.needs | _OWN_SETTINGS.get(self, {})


CONSUMED = (Topic.SEEDS, Topic.PROGRESS, Topic.URLS, Topic.FETCHES, Topic.VERDICTS)  # by the workers
# Only closed segments expire or are compacted, and Kafka's are of 1 GiB.
_USUAL_SETTINGS = {
    "max.message.bytes": str(MAX_MESSAGE_BYTES),
    "retention.ms": "-1",
    "retention.bytes": "-1",
    "segment.bytes": str(64 << 20),
}
_OWN_SETTINGS = {
    Topic.CONTROL: {"flush.messages": "1"},  # it is seldom written, and all the others depend on it
    Topic.STATUS: {"segment.bytes": str(1 << 20)},
    Topic.SITES: {"segment.bytes": str(1 << 20)},
    Topic.STATE: {"segment.bytes": str(16 << 20)},
}


@dataclass(frozen=True, slots=True)
class Outgoing:
    topic: Topic
    partition: int
    key: str | None
    value: bytes
    id: str | None = None  # on a topic where each message must appear once
    crawl_id: str | None = None  # lets a consumer pick one crawl's records without parsing all
    part: str | None = None


@dataclass(frozen=True, slots=True)
class Incoming:
    topic: Topic
    partition: int
    offset: int
    value: bytes
    key: str | None = None
    published_at: float = 0.0
    control: int = 0  # how much of the control topic its sender knew
    id: str | None = None
    crawl_id: str | None = None
    part: str | None = None

    @property
    def origin(self) -> Origin:
        return Origin(self.topic.value, self.partition, self.offset)


@dataclass(slots=True)
class Tail:
    ids: list[str]
    end: int


@lru_cache(maxsize=100_000)
def partition_of(key: str, count: int) -> int:
    """The partition that Kafka's Java client would choose for this key."""
    return int(murmur2(key.encode()) & 0x7FFFFFFF) % count


def to_dead_letters(origin: Origin, reason: object, value: bytes | None) -> Outgoing:
    return Outgoing(Topic.DEAD_LETTERS, 0, None, encode(dead_letter(origin, reason, value)))
