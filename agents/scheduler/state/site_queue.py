"""One crawl's work on one site: its frontier, its robots.txt files and its requests in flight."""

from typing import Any

import msgspec
from msgspec import field

from trotline.agents.control.view import Crawl
from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl, Disposition, Rejection, ScoredUrl
from trotline.agents.scheduler.frontier.discovery import add_link
from trotline.agents.scheduler.frontier.frontier import Accounts, Frontier, FrontierState
from trotline.agents.scheduler.frontier.guesses import NO_SITEMAP, GuessScore
from trotline.agents.scheduler.frontier.queues import DiskQueue
from trotline.agents.scheduler.state.login import LoginState
from trotline.agents.scheduler.state.notices import Notices
from trotline.agents.scheduler.state.renders import RenderQueue, RenderState
from trotline.agents.scheduler.state.resources import ResourceQueue, WaitingResource
from trotline.agents.scheduler.state.robots_cache import RobotsCache
from trotline.agents.scheduler.state.robots_requests import RobotsRequestQueue
from trotline.agents.transaction import SentOffsets, Transaction
from trotline.schemas.journal import DiscoveredUrl, UrlFinished
from trotline.schemas.links import Link, Urls
from trotline.schemas.proposals import Thresholds
from trotline.schemas.public import AlertKind
from trotline.schemas.verdicts import RobotsRequest
from trotline.streams.state.store import State
from trotline.streams.state.tables import AS_FLAG, Table, as_json

# The longest that the next request waits for the rest of a page's links.
_LINKS_TIMEOUT_SECONDS = 10


class InFlightRequest(msgspec.Struct, array_like=True):
    """A request that has been journalled and has no verdict yet.

    It is stored as an array, so add fields only at the end.
    """

    sent_at: float
    url_id: str | None = None  # It is None if the request is for a robots.txt or a resource.
    robots_request: RobotsRequest | None = None  # It is set if that robots.txt is another site's.
    resource: WaitingResource | None = None
    is_needed_for_resource: bool = False  # It is for a robots.txt that no URL of the crawl is waiting for.

    @property
    def is_for_robots_txt(self) -> bool:
        return self.url_id is None and self.resource is None


class SitemapGuess(msgspec.Struct):
    url: str
    seed: str
    meta: dict[str, Any]


class SiteQueueState(msgspec.Struct, kw_only=True, omit_defaults=True):
    frontier: FrontierState = field(default_factory=FrontierState, name="heads")
    in_flight: dict[str, InFlightRequest] = field(default_factory=dict, name="flights")  # By request id.
    robots_requests: DiskQueue = field(default_factory=DiskQueue, name="errands")
    downloaded_bytes: int = field(default=0, name="bytes")
    listed_urls: int = field(default=0, name="listed")  # The URLs that its sitemaps have listed.
    new_pages: int = 0  # The pages that were not duplicates.
    suspects: dict[str, int] = field(default_factory=dict)  # By kind, the URLs that may lead into a trap.
    # The links from its own pages that are on their way through Kafka, and how long to wait for them.
    expected_links: int = field(default=0, name="expected")
    expected_by: float = 0.0
    notified: list[str] = field(default_factory=list, name="noted")  # The keys given to `notify_once`.
    guesses: dict[str, GuessScore] = field(default_factory=dict)  # By the way of guessing.
    sitemap_guesses: list[SitemapGuess] = field(default_factory=list)  # Those that have not been tried.
    login: LoginState = field(default_factory=LoginState)
    pagers: int = 0  # The lists whose further pages are waiting. See paging.py.
    refreshed_in_run: int = 0
    # When a known page last answered as before, and in which run.
    answered_at: float = 0.0
    answered_in_run: int = 0
    # The pages that may be gone: those still in doubt, and all of this run. See departures.py.
    departures: int = 0
    departures_in_run: int = 0
    new_roots: list[str] = field(default_factory=list)  # What seeds that moved here have added to the scope.
    renders: RenderState | None = None  # It is None unless the crawl renders.
    resources: list[WaitingResource] = field(default_factory=list)
    resource_requests: int = 0
    reserve_rank: str = ""  # It is set while the site is kept on disk. See reserve_sites.py.


SITE_QUEUES = Table("site queues", "crawl/{crawl}/site/{site}/lane", as_json(SiteQueueState))
# The site queues that must be loaded with their crawl.
BUSY_SITES = Table("busy sites", "crawl/{crawl}/busy/{site}", AS_FLAG)


class SiteQueue:
    def __init__(
        self,
        state: State,
        crawl: Crawl,
        site: str,
        accounts: Accounts,
        sent_offsets: SentOffsets,
        notices: Notices,
    ) -> None:
        """The last three arguments are shared by all the crawl's site queues in this partition."""
        self._state = state
        self._notices = notices
        self.crawl = crawl
        self.crawl_id = crawl.definition.crawl_id
        self.site = site
        self.sent_offsets = sent_offsets

        stored = state[SITE_QUEUES].get(self.crawl_id, site)
        self.is_new = stored is None
        self.stored = stored or SiteQueueState()
        self.in_flight = self.stored.in_flight
        self.frontier = Frontier(state, crawl, site, self.stored.frontier, accounts)
        self.robots = RobotsCache(state, self.crawl_id)
        self.robots_requests = RobotsRequestQueue(self.frontier, self.stored.robots_requests, sent_offsets)
        self.resources = ResourceQueue(self.frontier, self.stored.resources)
        self.renders: RenderQueue | None = None
        if crawl.definition.options.renders:
            self.stored.renders = self.stored.renders or RenderState()
            self.renders = RenderQueue(self.frontier, self.stored.renders)
        self._saved_as_busy = self._is_busy

        self.served_at = 0.0
        # When the site was first ready after its last request for a URL. A robots.txt does not end the wait.
        self.waiting_since: float | None = None
        self.paused = False
        # In a standing crawl, the ids of the URLs that need a next visit, with whether each led to new URLs.
        self.just_finished: dict[str, bool] = {}
        # A refresh is still queueing the known URLs, so an empty queue does not mean that the site is done.
        self.is_refilling = False
        # preconditions.py sets these: what to request next, or how long that waits for a robots.txt.
        self.next_new: ScoredUrl | None = None
        self.next_retry: CrawlUrl | None = None
        self.robots_wait_until: float | None = None
        self.next_resource: WaitingResource | None = None
        self.resources_wait_until: float | None = None

    @property
    def has_work(self) -> bool:
        frontier = self.stored.frontier
        has_urls = frontier.directories.size > 0 or frontier.retries.size > 0
        return has_urls or bool(self.in_flight or self.robots_requests or self.resources or self.renders)

    @property
    def is_idle(self) -> bool:
        """Whether it has no work, and no links are on their way that could give it some."""
        return not self.has_work and not self.stored.expected_links

    @property
    def request_count(self) -> int:
        """The requests for its URLs and for pages' resources, but not those for robots.txt."""
        return self.stored.frontier.requests + self.stored.resource_requests

    @property
    def render_ids(self) -> list[str]:
        """The ids of its jobs in the renderer."""
        return list(self.renders.running) if self.renders else []

    @property
    def must_stay_loaded(self) -> bool:
        """A site with a schedule keeps its timer."""
        if self.stored.reserve_rank:
            return False
        return self.has_work or self.stored.frontier.schedule.queue.size > 0

    @property
    def only_awaits_its_turn(self) -> bool:
        """Whether it has nothing under way, and no timer of its own."""
        if self.in_flight or self.is_held or self.has_prepaid_request or self.is_refilling:
            return False
        # Its turn has begun if its robots.txt has been requested.
        if self.waiting_since is not None and self.served_at >= self.waiting_since:
            return False
        return not (self.resources or self.renders or self.crawl.definition.options.revisit)

    @property
    def _is_busy(self) -> bool:
        if self.stored.reserve_rank:
            return False
        # URLs that are too deep become work if the depth limit is raised.
        waiting = self.stored.frontier.too_deep.size + self.stored.pagers + self.stored.departures
        return self.must_stay_loaded or waiting > 0

    @property
    def has_prepaid_request(self) -> bool:
        """Whether it has a request to make that takes nothing from the budget."""
        return bool(self.next_retry or self.next_resource or self.robots_requests)

    @property
    def is_held(self) -> bool:
        """Whether it must not make a request yet, even if its site is ready for one."""
        if self.paused or self.stored.expected_links > 0:
            return True
        # Nothing else is requested while a robots.txt is in flight.
        return any(request.is_for_robots_txt for request in self.in_flight.values())

    @property
    def awaits_links(self) -> bool:
        """Whether one of its pages is being fetched, or that page's links are on their way."""
        is_fetching_page = any(request.url_id for request in self.in_flight.values())
        return is_fetching_page or self.stored.expected_links > 0

    @property
    def wake_at(self) -> float | None:
        """When its wait for links, for a robots.txt or for its next revisit ends."""
        if self.stored.expected_links:
            return self.stored.expected_by
        return self.robots_wait_until or self.frontier.schedule.first_due_at

    def is_junk_site(self, thresholds: Thresholds) -> bool:
        harvest = self.stored.frontier.harvest
        return thresholds.should_abandon(harvest.pages, harvest.junk)

    def expect_links(self, count: int, now: float) -> None:
        """Holds the next request until these links have come back through Kafka.

        The best URL may be among them, and the order of the crawl must not depend on how fast they travel.
        """
        self.stored.expected_links += count
        self.stored.expected_by = now + _LINKS_TIMEOUT_SECONDS

    def expire_expected_links(self, now: float) -> None:
        if self.stored.expected_by <= now:
            self.stored.expected_links = 0
            self.stored.expected_by = 0.0

    def receive_link(self, link: Link, batch: Urls, discovered: list[DiscoveredUrl]) -> None:
        """Adds a link that has come through Kafka."""
        if self.stored.expected_links > 0:
            self.stored.expected_links -= 1
        add_link(self.frontier, link, batch, discovered)

    def finish(
        self, tx: Transaction, crawl_url: CrawlUrl, disposition: Disposition, reason: str, detail: str = ""
    ) -> None:
        if crawl_url.guess == "sitemap" and reason != "sitemap":
            disposition = "skipped"
            reason = NO_SITEMAP
        self.frontier.finish(crawl_url, disposition, reason, detail)
        if self.crawl.definition.options.revisit:
            self.just_finished.setdefault(crawl_url.id, False)
        finished = UrlFinished(
            crawl_id=self.crawl_id, url=crawl_url.url, state=disposition, reason=reason, detail=detail
        )
        tx.log_decision(finished)

    def finish_without_page(
        self, tx: Transaction, crawl_url: CrawlUrl, disposition: Disposition, reason: str, detail: str
    ) -> None:
        """Finishes a URL that was requested, and whose response was not a page."""
        if crawl_url.is_refundable:
            self.frontier.refund_page()
        if crawl_url.is_sitemap:
            # A sitemap does not count as one of the crawl's failures.
            disposition = "skipped"
            if reason not in ("sitemap", "redirect"):
                reason = "bad-sitemap"
        self.finish(tx, crawl_url, disposition, reason, detail)

    def reject(self, tx: Transaction, crawl_url: CrawlUrl, rejection: Rejection) -> None:
        """Finishes a URL in place of its next request, which may have been a retry."""
        was_requested = crawl_url.state == "pending"
        # The first release kept such a sitemap's page, and a replay of its commits must do the same.
        if was_requested and crawl_url.is_refundable and self.frontier.failures.is_kept:
            self.frontier.refund_page()
        self.finish(tx, crawl_url, *rejection)

    def note_new_urls(self, url_id: str, last_order_before: int) -> None:
        """Notes for a standing crawl whether a URL that has just finished led to any that are new."""
        if url_id in self.just_finished:
            self.just_finished[url_id] = self.stored.frontier.last_order > last_order_before

    def note_usual_answer(self, crawl_url: CrawlUrl, now: float) -> None:
        """Notes that a known page has answered as before, so the site is not down."""
        self.stored.answered_at = now
        self.stored.answered_in_run = crawl_url.last_run

    def set_login_lost(self, *, is_lost: bool) -> None:
        """While its login is lost, the site is paused for this crawl."""
        if is_lost != self.stored.login.is_lost:
            self.stored.login.is_lost = is_lost
            self.frontier.stats.signed_out_sites += 1 if is_lost else -1

    def requeue_lost(self, request_id: str) -> None:
        """A former owner's request brought no response. It is made again, and counts as no failed attempt."""
        request = self.in_flight.pop(request_id)
        if request.url_id:
            self.frontier.retry(self.frontier.require(request.url_id), behind=0)
        elif request.robots_request:
            self.robots_requests.requeue(request.robots_request)
        elif request.resource:
            self.resources.waiting.insert(0, request.resource)

    def notify(self, text: str, *, alert: AlertKind | None = None) -> None:
        """Tells the user something about this site."""
        self._notices.add(self.site, text, alert)

    def notify_once(self, key: str, text: str, *, alert: AlertKind | None = None) -> None:
        """Does so only the first time that the crawl uses this key on this site. The keys are stored."""
        if key not in self.stored.notified:
            self.stored.notified.append(key)
            self.notify(text, alert=alert)

    def save(self) -> None:
        self._state[SITE_QUEUES].put(self.crawl_id, self.site, value=self.stored)
        is_busy = self._is_busy
        if is_busy and not self._saved_as_busy:
            self._state[BUSY_SITES].put(self.crawl_id, self.site, value=True)
        elif self._saved_as_busy and not is_busy:
            self._state[BUSY_SITES].delete(self.crawl_id, self.site)
        self._saved_as_busy = is_busy
