"""What is stored for each URL of a crawl.

queued ─► pending ─► fetched, skipped or failed      (pending: in flight, or waiting for a retry)
  ▲ └──────────────► skipped or failed               (robots.txt forbids it, or its site cannot be reached)
too-deep                                             (until a shorter path is found, or the limit is raised)
"""

from functools import lru_cache
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import field
from msgspec.structs import replace

from trotline.agents.scheduler.frontier.guesses import NO_SITEMAP, STOPPED_GUESSING, WRONG_GUESS
from trotline.agents.scheduler.scoring.harvest import PageOutcome
from trotline.agents.scheduler.scoring.link_score import LinkFeatures
from trotline.agents.web.urls import split
from trotline.schemas.journal import Score
from trotline.schemas.links import DiscoveryPath, Guess
from trotline.schemas.stats import SITE_STOPPED, TOO_OLD
from trotline.schemas.wire import digest
from trotline.streams.state.tables import Table, as_json

Disposition = Literal["fetched", "skipped", "failed"]
EMPTY_PATH = DiscoveryPath()
# Seeds and sitemaps have a directory of their own, which no verdict moves.
_SEEDS_DIRECTORY = ""
_NEVER_PAGES = (NO_SITEMAP, STOPPED_GUESSING, WRONG_GUESS, "not-a-page")


class CrawlUrl(msgspec.Struct, kw_only=True, omit_defaults=True):
    id: str
    url: str
    state: Literal["queued", "too-deep", "pending"] | Disposition
    order: int  # Its site's URLs are numbered as they are discovered. This breaks ties in the queues.
    depth: int = 0
    features: LinkFeatures = field(default_factory=LinkFeatures, name="evidence")
    meta: dict[str, Any] = field(default_factory=dict)
    rank: str = ""  # Its key in the queue that its state puts it in.
    failed_attempts: int = field(default=0, name="attempts")
    discovery_path: DiscoveryPath = field(default=EMPTY_PATH, name="trail")
    sitemap_number: int = field(default=0, name="sitemap")  # A site's sitemaps are numbered from 1.
    run: int = 0  # For a seed, the run of the crawl that it was given to.
    reason: str = ""  # Why it was skipped, failed or gave no record.
    # How its page turned out. This is kept in case a label corrects the page's class.
    outcome: PageOutcome | None = field(default=None, name="reading")
    guess: Guess = ""  # It is empty once any sure link has led here.
    is_next_page: bool = False  # It has the depth of the page before it.
    is_last_try: bool = False  # It has failed once, and is tried again before its crawl ends.
    is_free: bool = False  # Its request takes no page from the budget.
    met_sign_in: bool = False  # It has been put back once, because it asked to sign in.
    found_on: str = ""  # The page whose link first led here, through any redirects.
    requested_url: str = ""  # The URL that redirected here first, if any did.
    has_aliases: bool = False  # Further seeds have led here. See seeds.py.
    tries: int = 0  # Unlike `failed_attempts`, this counts on when it is queued again.
    status: int = 0  # That of its last response.
    last_run: int = 0  # The run in which it was last requested. The first release left it at 0.
    is_revisit: bool = False  # A refresh or the schedule has queued it.
    attachment_name: str = ""  # It is set if a page has linked to it as a document.
    failed_renders: int = 0
    exploration_rank: str = field(default="", name="explore")  # Its key in the exploration queue, if any.

    @property
    def is_finished(self) -> bool:
        return self.state in ("fetched", "skipped", "failed")

    @property
    def may_have_visit(self) -> bool:
        """This spares a crawl's first run from looking for earlier visits."""
        return self.is_revisit or self.last_run > 1 or bool(self.discovery_path.hops)

    @property
    def is_sitemap(self) -> bool:
        return self.sitemap_number > 0

    @property
    def is_refundable(self) -> bool:
        """Whether the page that its request takes from the budget is given back when it finishes."""
        return self.is_sitemap and not self.is_free

    @property
    def is_seed_or_sitemap(self) -> bool:
        """Every other URL is queued by the links that lead to it. A revisit has none, and so counts too."""
        return not self.features.link_weight

    @property
    def is_seed(self) -> bool:
        was_link = self.is_revisit and not self.run
        return self.is_seed_or_sitemap and not self.is_sitemap and not was_link

    @property
    def directory(self) -> str:
        """The directory that it is queued in."""
        return _SEEDS_DIRECTORY if self.is_seed_or_sitemap else split(self.url).directory


CRAWL_URLS = Table("URLs", "crawl/{crawl}/url/{id}", as_json(CrawlUrl))


class ScoredUrl(NamedTuple):
    crawl_url: CrawlUrl
    score: Score


class Rejection(NamedTuple):
    """How a URL is finished without a request."""

    disposition: Disposition
    reason: str
    detail: str = ""


def as_finished(crawl_url: CrawlUrl, disposition: Disposition, reason: str, *, may_refresh: bool) -> CrawlUrl:
    """Returns what is kept of a finished URL. The first release kept nothing for a refresh."""
    finished = CrawlUrl(
        id=crawl_url.id,
        url=crawl_url.url,
        state=disposition,
        order=0,
        run=crawl_url.run,
        reason=reason,
        outcome=crawl_url.outcome,
    )
    if may_refresh:
        finished.depth = crawl_url.depth
        finished.meta = crawl_url.meta
        finished.found_on = crawl_url.found_on
        finished.requested_url = crawl_url.requested_url
        finished.sitemap_number = crawl_url.sitemap_number
        finished.last_run = crawl_url.last_run
        finished.attachment_name = crawl_url.attachment_name
    return finished


def is_worth_revisiting(finished: CrawlUrl, *, was_page: bool) -> bool:
    if finished.reason == TOO_OLD and finished.outcome:
        # An article does not get younger, but a list with an old date may gain new entries.
        return finished.outcome.probabilities.content < 0.5
    # A stopped site's URLs come back when it is resumed.
    return finished.reason != SITE_STOPPED and (was_page or finished.reason not in _NEVER_PAGES)


def for_revisit(finished: CrawlUrl, order: int) -> CrawlUrl:
    return replace(finished, state="queued", order=order, reason="", is_revisit=True)


@lru_cache(maxsize=20_000)
def url_id_of(crawl_id: str, url: str) -> str:
    """Returns the URL's id in the frontier. All spellings of one URL have the same id."""
    return digest(crawl_id, split(url).key)


def page_id(url: str) -> str:
    """Returns an id that the URL has in every crawl."""
    return digest(split(url).key)


def record_id(crawl_id: str, url: str) -> str:
    """Returns the id of the URL's first record, which is the URL's own."""
    return url_id_of(crawl_id, url)
