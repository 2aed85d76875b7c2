"""What the logic has decided for one commit so far: changes to the state, messages and requests.

This is Trotline's own transaction, not Kafka's. The logic only adds to it, and `streams/commit.py` makes it
durable.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from msgspec.structs import replace

from trotline.schemas.control import ControlMessage
from trotline.schemas.fetches import RenderJob, Request
from trotline.schemas.journal import AnyDecision, Commit, DiscoveredUrl, UrlsDiscovered
from trotline.schemas.links import Link, Urls
from trotline.schemas.public import DeadLetter, Event, FailedUrl, Record
from trotline.schemas.verdicts import RobotsRequest, RobotsResponse
from trotline.schemas.wire import Versioned, dump, encode
from trotline.streams.commit import CommitOutputs
from trotline.streams.state.store import State
from trotline.streams.state.tables import AS_FLAG, Table, TableView
from trotline.streams.topics import Outgoing, Topic, partition_of

# Work that can wait is left to the next commit once this much state has changed.
FULL_AT_BYTES = 256 << 10
LINKS_PER_MESSAGE = 500
# The most that the links of one message may add to the state.
_LINK_BYTES_PER_MESSAGE = 384 << 10
# A generous estimate of a queued link's keys and numbers.
_FIXED_BYTES_PER_LINK = 500
# Room for the key, the headers and Kafka's own framing around a record.
_ENVELOPE_BYTES = 1000

# The ids of the exactly-once messages that a former owner published just before it crashed. The logic will
# produce them again, and must then leave them out.
ALREADY_PUBLISHED = Table("already published", "published/{id}", AS_FLAG)

# By partition of the urls topic, the offset that follows the last message that a crawl has sent there.
SentOffsets = dict[int, int]
V = TypeVar("V")


def how_many_fit(links: Sequence[Link], batch: Urls) -> int:
    """Returns how many of these links one commit can queue, even with Kafka's default message limit."""
    overhead = len(dump(batch.meta)) + len(batch.linked_from) + _FIXED_BYTES_PER_LINK
    total_bytes = 0
    for count, link in enumerate(links[:LINKS_PER_MESSAGE]):
        # A URL also appears in its directory's keys. A character of a Chinese anchor takes three bytes.
        total_bytes += 2 * len(link.url) + 3 * len(link.anchor) + overhead
        if total_bytes > _LINK_BYTES_PER_MESSAGE:
            return max(count, 1)
    return min(len(links), LINKS_PER_MESSAGE)


def _encode_within(record: Record, limit: int) -> bytes:
    """Cuts a record that is too large for its topic: first its text, and then its last items.

    Its JSON-LD is dropped if that alone would take half the room. Its attachments keep up to a quarter.
    """
    value = encode(record)
    if len(value) <= limit:
        return value

    record = replace(record, truncated=True)
    if len(dump(record.json_ld)) > limit / 2:
        record.json_ld = []
    while record.attachments and len(dump(record.attachments)) > limit / 4:
        record.attachments = record.attachments[: len(record.attachments) // 2]
    value = encode(record)
    while len(value) > limit and (record.text or record.items):
        share_to_keep = min(limit / len(value), 0.98)
        if not record.text:
            record.items = record.items[: int(len(record.items) * share_to_keep)]
        elif len(dump(record.items)) < limit:
            record.text = record.text[: int(len(record.text) * share_to_keep)]
        else:
            record.text = ""
        value = encode(record)
    return value


@dataclass
class Transaction:
    state: State
    journal: Commit
    partitions: int
    record_limit: int
    # The offset that follows the records which this partition's earlier commits have published.
    records_end: int = 0
    outputs: CommitOutputs = field(default_factory=CommitOutputs)
    # The fetcher starts these after the commit.
    requests: list[Request] = field(default_factory=list)
    # The renderer starts these, and drops the jobs with these ids.
    render_jobs: list[RenderJob] = field(default_factory=list)
    cancelled_renders: list[str] = field(default_factory=list)
    # For each message in `outputs.links`, the offsets of the crawl that sent it.
    _senders: list[SentOffsets] = field(default_factory=list)

    def __getitem__(self, table: Table[V]) -> TableView[V]:
        return self.state[table]

    @property
    def now(self) -> float:
        """The only time that the logic knows. It is journalled, so that a replay sees the same."""
        return self.journal.now

    @property
    def partition(self) -> int:
        return self.journal.partition

    @property
    def is_full(self) -> bool:
        return self.state.unwritten_bytes > FULL_AT_BYTES

    def log_decision(self, decision: AnyDecision) -> None:
        self.journal.decisions.append(decision)

    def log_discovered(self, found: Urls, discovered: list[DiscoveredUrl]) -> None:
        if not discovered:
            return
        decision = UrlsDiscovered(
            crawl_id=found.crawl_id,
            via=found.via,
            found_on=found.found_on,
            depth=found.depth,
            urls=discovered,
        )
        self.log_decision(decision)

    def send_control(self, message: ControlMessage) -> None:
        self.outputs.control.append(Outgoing(Topic.CONTROL, 0, None, encode(message)))

    def send_urls(self, partition: int, site: str | None, urls: Urls, sent_offsets: SentOffsets) -> None:
        """Sends the links in as many messages as they need. With no links, it sends one empty message."""
        start = 0
        while True:
            candidates = urls.links[start : start + LINKS_PER_MESSAGE]
            links = candidates[: how_many_fit(candidates, urls)]
            self._send_to_frontier(partition, site, replace(urls, links=links), sent_offsets)
            start += len(links)
            if start >= len(urls.links):
                return

    def send_to_site(
        self, site: str, message: RobotsRequest | RobotsResponse, sent_offsets: SentOffsets
    ) -> None:
        self._send_to_frontier(partition_of(site, self.partitions), site, message, sent_offsets)

    def _send_to_frontier(
        self, partition: int, site: str | None, message: Versioned, sent_offsets: SentOffsets
    ) -> None:
        self.outputs.links.append(Outgoing(Topic.URLS, partition, site, encode(message)))
        self._senders.append(sent_offsets)

    def take_link_offsets(self, offsets: list[int]) -> None:
        """Tells each sender where Kafka put its messages. Its crawl cannot end until those are applied."""
        self.journal.link_offsets = offsets
        for message, sent_offsets, offset in zip(self.outputs.links, self._senders, offsets, strict=True):
            sent_offsets[message.partition] = offset + 1

    def publish_record(self, record: Record) -> None:
        value = _encode_within(record, self.record_limit - _ENVELOPE_BYTES)
        self._publish_once(
            Outgoing(Topic.RECORDS, self.partition, record.id, value, record.id, record.crawl_id)
        )

    def publish_failure(self, message_id: str, entry: FailedUrl) -> None:
        value = encode(entry)
        self._publish_once(
            Outgoing(Topic.FAILURES, self.partition, entry.id, value, message_id, entry.crawl_id)
        )

    def publish_event(self, event: Event) -> None:
        value = encode(event)
        self._publish_once(
            Outgoing(Topic.EVENTS, self.partition, event.crawl, value, event.id, event.crawl_id)
        )

    def _publish_once(self, message: Outgoing) -> None:
        if self[ALREADY_PUBLISHED].has(message.id):
            self[ALREADY_PUBLISHED].delete(message.id)
        else:
            self.outputs.results.append(message)

    def send_dead_letter(self, letter: DeadLetter) -> None:
        self.outputs.results.append(Outgoing(Topic.DEAD_LETTERS, 0, None, encode(letter)))

    def send_tombstone(self, topic: Topic, key: str) -> None:
        """It goes out before the commit, so that a crash can repeat it but not lose it."""
        self.outputs.results.append(Outgoing(topic, self.partition, key, b""))

    def send_after_commit(self, topic: Topic, partition: int, key: str | None, message: Versioned) -> None:
        """For a message that must not be seen unless this commit is durable."""
        self.outputs.after_commit.append(Outgoing(topic, partition, key, encode(message)))
