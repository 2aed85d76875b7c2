"""One commit's view of the world, and what the logic has decided in it so far."""

from dataclasses import dataclass, field

from trotline.schemas.control import Control
from trotline.schemas.journal import Commit
from trotline.schemas.pages import Request, Urls
from trotline.schemas.public import Event, Record
from trotline.schemas.wire import Versioned, encode
from trotline.streams.commit import Outputs
from trotline.streams.state import State
from trotline.streams.topics import Outgoing, Topic

# Work that can wait is left to the next commit once this much state has changed.
FULL_AT_BYTES = 256 << 10
LINKS_PER_MESSAGE = 500
PUBLISHED = b"published/"  # marks the ids that a commit which never landed has already published


@dataclass
class Step:
    state: State
    journal: Commit
    partitions: int
    ends: dict[str, int]
    outputs: Outputs = field(default_factory=Outputs)
    requests: list[Request] = field(default_factory=list)
    _ledgers: list[dict[int, int]] = field(default_factory=list)

    @property
    def now(self) -> float:
        return self.journal.now

    @property
    def full(self) -> bool:
        return self.state.unwritten_bytes > FULL_AT_BYTES

    def announce(self, entry: Control) -> None:
        self.outputs.early.append(Outgoing(Topic.CONTROL, 0, None, encode(entry)))

    def send_urls(self, partition: int, site: str, urls: Urls, ledger: dict[int, int]) -> None:
        """`ledger` is told, by partition, the offset that follows what was sent."""
        links = urls.links
        for start in range(0, len(links), LINKS_PER_MESSAGE):
            urls.links = links[start : start + LINKS_PER_MESSAGE]
            self.outputs.links.append(Outgoing(Topic.URLS, partition, site, encode(urls)))
            self._ledgers.append(ledger)

    def take_receipts(self, offsets: list[int]) -> None:
        self.journal.receipts = offsets
        for message, ledger, offset in zip(self.outputs.links, self._ledgers, offsets, strict=True):
            ledger[message.partition] = offset + 1

    def publish_once(self, message: Record | Event) -> None:
        if self.state.get(mark := PUBLISHED + message.id.encode()) is not None:
            self.state.put(mark, None)
            return
        topic, key = (
            (Topic.RECORDS, message.id) if isinstance(message, Record) else (Topic.EVENTS, message.crawl)
        )
        self.ends[topic.value] += 1
        self.outputs.main.append(
            Outgoing(topic, self.journal.partition, key, encode(message), message.id, message.crawl_id)
        )

    def promise(self, topic: Topic, partition: int, key: str | None, message: Versioned) -> None:
        """Sends the message once this commit is durable."""
        self.outputs.late.append(Outgoing(topic, partition, key, encode(message)))
