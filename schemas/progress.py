"""What a crawl's partitions and its coordinator tell each other.

Every figure is a running total, so a message that arrives twice changes nothing.
"""

from typing import Any, get_args

from msgspec import field

from trotline.schemas.links import Urls
from trotline.schemas.public import Origin
from trotline.schemas.rendering import RenderEnded, ResourceRequest
from trotline.schemas.stats import CrawlCounts
from trotline.schemas.status import Notice, RecordSpan, SiteWait
from trotline.schemas.verdicts import RobotsRequest, RobotsResponse
from trotline.schemas.visits import Baselines
from trotline.schemas.wire import Decoder, Message

# When the budget is scarce, a site is still fetched from if its best score is this fraction of the crawl's.
# The keys are those of `CrawlDefinition.scoring`.
NEAR_BEST = {1: 0.7, 2: 0.85}


class ValidatedSeed(Message, kw_only=True, tag="offer"):
    """A checked seed, on its way to its crawl's coordinator."""

    origin: Origin
    published_at: float
    url: str
    crawl: str
    options: dict[str, Any]
    meta: dict[str, Any]
    more: bool = False
    crawl_id: str | None = None
    seeds_digest: str | None = None
    fresh: bool = False
    retry_failed: bool = False
    refresh: bool = False
    route: str = ""  # A fragment such as "#/guide". Only a crawl that renders adds it to the URL.

    def as_published(self) -> dict[str, Any]:
        """Rebuilds the seed in its public form, for a dead letter to show."""
        # A dead letter is cut short, so the field that can be long comes last.
        others = ("crawl_id", "more", "fresh", "retry_failed", "refresh", "meta")
        given = {name: getattr(self, name) for name in others if getattr(self, name)}
        return {"url": self.url + self.route, "crawl": self.crawl, **self.options, **given}


class SeedBatch(Message, kw_only=True, tag="offers"):
    """Many seeds of one crawl. As single messages, they would hold up the reports behind them."""

    seeds: list[ValidatedSeed]


class PartitionReport(Message, kw_only=True, tag="report"):
    """One partition's progress with a crawl, on its way to the crawl's coordinator."""

    crawl: str
    crawl_id: str
    partition: int
    # Each report has a higher number than the last, so that a late repeat can be ignored.
    number: int
    # The number of the last grant that the partition has seen.
    grant: int
    # How many pages of its budget the partition has given back.
    returned: int
    # The offset in the urls topic that follows the last of the crawl's messages that it has applied.
    applied: int
    # By receiving partition, the offset that follows the last message that it has sent there.
    sent: dict[int, int]
    in_flight: int
    # The best score among the sites that are due soon, or 0 if there is none.
    best: float
    # How many sites have work left.
    sites: int
    counts: CrawlCounts = field(name="tally")
    waits: list[SiteWait] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list, name="notes")
    records: RecordSpan = RecordSpan()


class BudgetGrant(Message, kw_only=True, tag="grant"):
    """The part of a crawl's page budget that one partition may spend."""

    crawl_id: str
    number: int = 0
    # All the pages that have been granted so far.
    granted: int = 0
    # The partition gives back its unspent pages beyond this many.
    keep: int = 0
    # The definition's `lowerings` when this grant was made.
    lowerings: int = 0
    # It rises each time that the URLs which were skipped on resumed sites are to be queued again.
    requeues: int = 0
    # When the budget is scarce, the score that a URL needs.
    min_score: float | None = field(default=None, name="bar")
    # No more requests may start.
    closed: bool = False
    # The run has finished, so the crawl need not be kept in memory.
    inactive: bool = field(default=False, name="asleep")
    # It rises each time that the crawl would end, but has failed URLs that are due a last try.
    last_tries: int = 0
    # It rises each time that the run is about to end, and the partition has failures left to publish.
    releases: int = 0
    # It rises each time that a person asks for the failed URLs to be queued again.
    retries: int = 0
    # The crawl's present run, and the last run that was a refresh.
    run: int = 0
    refresh_run: int = 0


decode_validated_seed: Decoder[ValidatedSeed] = Decoder([ValidatedSeed])
ProgressMessage = ValidatedSeed | SeedBatch | PartitionReport
decode_progress: Decoder[ProgressMessage] = Decoder(get_args(ProgressMessage))
UrlsMessage = Urls | BudgetGrant | RobotsRequest | RobotsResponse | Baselines | ResourceRequest | RenderEnded
decode_urls: Decoder[UrlsMessage] = Decoder(get_args(UrlsMessage))
