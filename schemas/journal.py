"""The journal, or decisions topic: for each commit, what the logic was given and what it decided."""

from typing import Literal

import msgspec
from msgspec import field

from trotline.schemas.control import Worker
from trotline.schemas.rendering import Rendering, RenderOutcome
from trotline.schemas.wire import Decoder, Message

# The journal refers to a URL by this many characters of its record's id.
SHORT_ID = 8
Via = Literal["seed", "link", "redirect", "sitemap", "named-as-sitemap"]


class Score(msgspec.Struct, kw_only=True):
    """A URL's score: the sum of the parts that default to 0, multiplied by those that default to 1.

    The parts are stored as an array, so add parts only at the end.
    """

    base: float = 0.0  # What every link starts with.
    match: float = 0.0  # The crawl's terms in the URL and the anchor.
    meaning: float = 0.0  # How similar the anchor is to the crawl's description.
    path: float = 0.0  # The cost of a long path.
    source: float = 0.0  # The relevance of the pages that link to the URL.
    siblings: float = 0.0  # How relevant the links in the same block and page turned out to be.
    words: float = 0.0  # How relevant the pages with the anchor's words have been.
    avoid: float = 1.0  # Under 1 if the URL or the anchor has a term to avoid.
    trust: float = 1.0  # Under 1 if the pages that link to the URL are likely to be junk.
    directory: float = 1.0  # How the other pages in the URL's directory turned out.
    site: float = 1.0  # How the other pages of the URL's site turned out.
    plugin: float = 0.0  # What the operator's plug-in adds.
    nearby: float = 0.0  # The crawl's terms in the text around the link.
    exploration: float = 1.0  # Over 1 if the URL was moved to the front because recent pages were poor.

    @property
    def own(self) -> float:
        """The score without the factors that a whole directory or site shares. It is stored with the URL."""
        added = self.base + self.match + self.meaning + self.path + self.source + self.siblings + self.words
        return max(added + self.plugin + self.nearby, 0.01) * self.avoid * self.trust

    @property
    def total(self) -> float:
        return self.own * self.directory * self.site * self.exploration


_DEFAULT_PARTS = msgspec.structs.astuple(Score())


def pack_score(score: Score) -> list[float]:
    """Returns the score's parts in order, rounded, and without the defaults at the end."""
    parts = [round(part, 3) for part in msgspec.structs.astuple(score)]
    while parts and parts[-1] == _DEFAULT_PARTS[len(parts) - 1]:
        parts.pop()
    return parts


def unpack_score(parts: list[float]) -> Score:
    parts_by_name = dict(zip(Score.__struct_fields__, parts, strict=False))
    return Score(**parts_by_name)


class Decision(msgspec.Struct, kw_only=True, tag_field="type"):
    """Something that the logic decided. A replay must decide the same."""


class SiteFirstSeen(Decision, kw_only=True, tag="met"):
    """A crawl has reached a site for the first time. `state` is the throttle as earlier crawls left it."""

    crawl_id: str
    site: str
    state: dict[str, object]


class DiscoveredUrl(msgspec.Struct, array_like=True):
    """It is stored as an array, so add fields only at the end."""

    id: str  # The start of its record's id.
    url: str
    anchor: str
    score: list[float]  # See `pack_score`.


class UrlsDiscovered(Decision, kw_only=True, tag="found"):
    """URLs that are new to a crawl, or that a shorter path has brought within its depth limit."""

    crawl_id: str
    via: Via
    found_on: str = field(name="on")
    depth: int
    urls: list[DiscoveredUrl]


class LinksFiltered(Decision, kw_only=True, tag="dropped"):
    """Links of one page that are within the crawl's scope, but were not followed for another reason."""

    crawl_id: str
    found_on: str = field(name="on")
    reason: str
    ids: list[str]  # Only the first hundred are listed.


class RequestSent(Decision, kw_only=True, tag="requested"):
    id: str
    crawl_id: str
    url: str
    attempt: int
    score: Score | None = None  # None for robots.txt and for retries.
    for_page: str | msgspec.UnsetType = msgspec.UNSET  # The page in a browser that has asked for it.


class GearChanged(Decision, kw_only=True, tag="shifted"):
    site: str
    old: str
    new: str
    interval: float
    cause: str


class UrlFinished(Decision, kw_only=True, tag="settled"):
    crawl_id: str
    url: str
    state: str
    reason: str = ""
    detail: str = ""


class UrlRequeued(Decision, kw_only=True, tag="requeued"):
    """A person has put a URL back in the queue, by resuming its site or by retrying the failed ones."""

    crawl_id: str
    url: str


class RevisitPlanned(Decision, kw_only=True, tag="planned"):
    crawl_id: str
    url: str
    due_at: float
    reason: str


class RenderStarted(Decision, kw_only=True, tag="render-started"):
    id: str
    crawl_id: str
    url: str
    reason: str


class RenderFinished(Decision, kw_only=True, tag="render-finished"):
    id: str
    crawl_id: str
    url: str
    outcome: RenderOutcome
    detail: str = ""  # Why it failed.
    rendering: Rendering


class LabelApplied(Decision, kw_only=True, tag="corrected"):
    """A label on a page that was already fetched has changed the frontier. None means it was withdrawn."""

    crawl_id: str
    url: str
    page_class: str | None


class EventPublished(Decision, kw_only=True, tag="announced"):
    crawl_id: str
    event: str
    run: int


class CrawlPurged(Decision, kw_only=True, tag="purged"):
    """The last of a deleted crawl's keys has left this partition's state."""

    crawl_id: str


class TaskAssigned(msgspec.Struct, kw_only=True):
    """A worker has become the owner of a partition."""

    worker: Worker
    # Identifies this assignment. No two have the same token.
    token: str
    # The size in bytes of the largest message that the records topic takes.
    record_limit: int
    # The token of the assignment that made the last commit.
    previous: str = ""
    # The ids of the requests that this worker started before a rebalance, and is still waiting for.
    running: list[str] = field(default_factory=list)
    # The ids of the records and events that the former owner published and then failed to commit.
    published: list[str] = field(default_factory=list)
    # This partition's end offset in each input topic, in `records` and in `events`.
    ends: dict[str, int] = field(default_factory=dict)


class ReplayPoint(msgspec.Struct, array_like=True):
    """The partition had no active crawl when this commit began, so a replay can start here.

    It is stored as an array, so add fields only at the end.
    """

    worker: str
    control: int
    records: int  # The offset of the partition's next record.


AnyDecision = (
    SiteFirstSeen
    | UrlsDiscovered
    | LinksFiltered
    | RequestSent
    | GearChanged
    | UrlFinished
    | UrlRequeued
    | RevisitPlanned
    | RenderStarted
    | RenderFinished
    | LabelApplied
    | EventPublished
    | CrawlPurged
)


class Commit(Message, kw_only=True, tag="commit"):
    """The journal's entry for one transaction.

    It is sent before the state is written, so a crash can leave an entry that was never committed. An entry
    was committed if the entry with the next number has the same owner, or names that owner as `previous`.
    """

    partition: int
    number: int
    now: float
    control: int  # How far the control topic had been read.
    owner: str = ""  # The token of the assignment that made this commit.
    replay_point: ReplayPoint | None = field(default=None, name="rest")
    slots: int = 0  # How many more requests the worker had room for.
    # For the crawls of this partition, how many slots they held in the worker's other partitions.
    slots_held_elsewhere: dict[str, int] = field(default_factory=dict, name="held")
    takes_backlog: bool = False  # It was this partition's turn to queue a slice of the links that wait.
    task_assigned: TaskAssigned | None = field(default=None, name="takeover")
    # The ranges of messages that were applied, each as its topic, first offset and last offset.
    inputs: list[tuple[str, int, int]] = field(default_factory=list)
    # The messages that made the logic raise, each as its topic, its offset and the error.
    poison: list[tuple[str, int, str]] = field(default_factory=list)
    # The offsets that Kafka gave to the messages that were sent to the urls topic.
    link_offsets: list[int] = field(default_factory=list, name="receipts")
    decisions: list[AnyDecision] = field(default_factory=list)


decode_commit: Decoder[Commit] = Decoder([Commit])
