"""The status and sites topics, which commands and the dashboard show."""

from typing import Literal

import msgspec
from msgspec import field

from trotline.schemas.journal import Score
from trotline.schemas.options import CrawlOptions
from trotline.schemas.public import AlertKind, EndReason
from trotline.schemas.stats import Changes, CrawlCounts, changes_between
from trotline.schemas.wire import Decoder, Message

# A topic counts as dry once this many pages in a row have brought only a stray relevant one or two.
_DRY_PAGES = 100
STRAY_RELEVANT_PAGES = 2

MAX_WAITS = 6
MAX_PREVIEW_URLS = 20


class SiteWait(msgspec.Struct, kw_only=True):
    """What one site with work left is waiting for."""

    site: str
    why: Literal[
        "pace",
        "limit",
        "latency",
        "crawl-delay",
        "retry-after",
        "parked",
        "paused",
        "login",
        "revisit",
        "robots",
        "answer",
        "browser",
        "turn",
    ]
    at: float  # When the wait ends. For "answer", it is when the wait began.
    gear: str
    interval: float


def site_caused_first(wait: SiteWait) -> tuple[float, str]:
    """A sort key that puts the waits which a site has caused before the routine ones."""
    # A time since the epoch is far larger than any interval.
    if wait.why in ("retry-after", "parked", "paused", "login"):
        return -wait.at, wait.site
    return -wait.interval, wait.site


class Notice(msgspec.Struct):
    """Something worth a line on the user's screen."""

    site: str
    text: str
    alert: AlertKind | None = None


class QueuedUrl(msgspec.Struct, kw_only=True):
    """One of the best queued URLs."""

    url: str
    anchor: str
    score: Score


class FrontierPreview(Message, kw_only=True, tag="outlook"):
    """The front of one partition's queue. It goes to the status topic, beside the crawl's status."""

    crawl_id: str
    partition: int
    queued_urls: list[QueuedUrl] = field(name="prospects")
    learned_terms: dict[str, list[str]]  # By site.


class RunStart(msgspec.Struct, frozen=True):
    """A crawl's counts when its present run began."""

    pages: int
    fetched: int
    is_retry: bool = False  # The run tries the failed URLs again.
    # For a refresh, all the counts, since its summary is of that run alone.
    refresh_counts: CrawlCounts | None = None


class RecordSpan(msgspec.Struct, frozen=True, array_like=True):
    """The offsets between which a crawl's records lie, in one partition of the records topic."""

    start: int = 0
    end: int | None = None  # It is None if it is not known.


class CrawlStatus(Message, kw_only=True, tag="status"):
    name: str
    id: str
    state: Literal["running", "paused", "finished"]
    reason: EndReason | None = None
    run: int
    created_at: float
    seconds: float
    options: CrawlOptions
    page_limit: int | None  # max_pages, plus the pages of earlier runs.
    counts: CrawlCounts = field(name="tally")
    sites: int = 0
    waits: list[SiteWait] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list, name="notes")  # Only the latest.
    notice_count: int = field(default=0, name="note_count")
    run_start: RunStart | None = None  # It is None for a run that the first release began.
    # No request is in flight and every partition has replied, so the counts of a paused crawl are final.
    is_settled: bool = False
    since: str = ""  # The first day that --published-since keeps.
    # How many of the run's latest pages have no more than `STRAY_RELEVANT_PAGES` relevant ones among them.
    dry_pages: int = 0
    # For each partition that has reported. It is empty in a status from the first release.
    record_spans: dict[int, RecordSpan] = field(default_factory=dict)

    @property
    def has_run_dry(self) -> bool:
        """Whether a crawl that has more to fetch has all but ceased to find relevant pages."""
        return self.reason == "dry" or (self.dry_pages >= _DRY_PAGES and self.counts.queued > 0)

    @property
    def changes(self) -> Changes | None:
        """What the present run has found, if it is a refresh."""
        before = self.run_start.refresh_counts if self.run_start else None
        return changes_between(before, self.counts) if before else None

    @property
    def pages_before(self) -> int:
        """The pages that do not count against max_pages, because a seed has since reopened the crawl."""
        return self.page_limit - self.options.max_pages if self.page_limit else 0

    @property
    def fetched_in_run(self) -> int | None:
        return self.counts.fetched - self.run_start.fetched if self.run_start else None


class SiteStatus(Message, kw_only=True, tag="site"):
    """A site's throttle, which all crawls share, and one crawl's work there."""

    site: str
    crawl_id: str
    at: float
    gear: str
    interval: float
    cause: str  # What sets the interval.
    refusals: int
    refused_at: float
    blocked: str  # Why the site's URLs fail without being requested, if they do.
    requests: int  # How many were sent for this crawl's pages.
    busy: bool


class OffsetBackup(Message, kw_only=True, tag="offset"):
    """How far the workers have processed one partition of an input topic."""

    topic: str
    partition: int
    offset: int  # The next to read.
    published_at: float | None = None  # The timestamp of the message before it, unless that had expired.


def preview_key(crawl_id: str, partition: int) -> str:
    return f"{crawl_id}/{partition}"


def site_key(crawl_id: str, site: str) -> str:
    return f"{crawl_id}/{site}"


decode_offset_backup: Decoder[OffsetBackup] = Decoder([OffsetBackup])
decode_site: Decoder[SiteStatus] = Decoder([SiteStatus])
decode_status: Decoder[CrawlStatus | FrontierPreview] = Decoder([CrawlStatus, FrontierPreview])
