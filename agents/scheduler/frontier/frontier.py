"""The URLs of one crawl on one site, and the queues on disk that hold them.

A URL is in at most one of three queues: the directory queue if it is queued, the too-deep queue if it lies
beyond the depth limit, and the retry queue if it is pending and not in flight. A queued URL may be in the
exploration queue as well.

This is the only code that changes `UrlCounts`, which decide the crawl's budget and its end.
"""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from msgspec import field

from trotline.agents.control.view import Crawl
from trotline.agents.scheduler.frontier.crawl_url import (
    CRAWL_URLS,
    CrawlUrl,
    Disposition,
    ScoredUrl,
    as_finished,
    url_id_of,
)
from trotline.agents.scheduler.frontier.directories import DirectoryQueue, UrlInDirectory
from trotline.agents.scheduler.frontier.exploration import Exploration, ExplorationState
from trotline.agents.scheduler.frontier.failures import FailureList
from trotline.agents.scheduler.frontier.guesses import NO_SITEMAP
from trotline.agents.scheduler.frontier.queues import (
    DiskQueue,
    depth_in,
    rank_by_depth,
    rank_by_score,
    rank_by_turn,
    score_in,
    turn_in,
)
from trotline.agents.scheduler.frontier.schedule import Schedule, ScheduleState
from trotline.agents.scheduler.frontier.seeds import SeedLedger
from trotline.agents.scheduler.frontier.sitemaps import sitemap_score
from trotline.agents.scheduler.scoring.focus import focus_of
from trotline.agents.scheduler.scoring.harvest import HarvestStats
from trotline.agents.scheduler.scoring.link_context import LinkContextModel, TermStats
from trotline.agents.scheduler.scoring.link_score import link_score
from trotline.agents.scheduler.scoring.term_weights import AnchorSample
from trotline.schemas.journal import Score
from trotline.schemas.stats import TOO_DEEP, CrawlStats, UrlCounts, count_reason
from trotline.streams.state.store import State
from trotline.streams.state.tables import AS_TEXT, Table

NO_DEPTH_LIMIT = 0
# A score may change by this share before its URL is moved in the queue.
_SCORE_TOLERANCE = 0.01


class FrontierState(msgspec.Struct, kw_only=True):
    """The part of a frontier that its owner keeps in memory and saves."""

    directories: DiskQueue = field(default_factory=DiskQueue)
    retries: DiskQueue = field(default_factory=DiskQueue)
    too_deep: DiskQueue = field(default_factory=DiskQueue)
    stopped: DiskQueue = field(default_factory=DiskQueue)  # What was skipped because the site was stopped.
    harvest: HarvestStats = field(default_factory=HarvestStats)
    term_stats: TermStats = field(default_factory=TermStats, name="lessons")
    entry_level: int = field(default=0, name="entrance")  # How many directories deep the first URL was.
    last_order: int = field(default=0, name="found")
    requests: int = field(default=0, name="asked")
    sitemaps: int = 0
    schedule: ScheduleState = field(default_factory=ScheduleState)
    exploration: ExplorationState = field(default_factory=ExplorationState)
    anchor_sample: AnchorSample = field(default_factory=AnchorSample)


class Accounts(NamedTuple):
    """What all of a crawl's frontiers in one partition write to."""

    url_counts: UrlCounts
    stats: CrawlStats
    failures: FailureList
    seeds: SeedLedger


# The values of both queues are URLs' ids.
RETRY_QUEUE = Table("retry queue", "crawl/{crawl}/site/{site}/retry/{rank}", AS_TEXT)
TOO_DEEP_QUEUE = Table("too-deep queue", "crawl/{crawl}/site/{site}/deep/{rank}", AS_TEXT)


class Frontier:
    def __init__(
        self, state: State, crawl: Crawl, site: str, stored: FrontierState, accounts: Accounts
    ) -> None:
        self.state = state
        self.crawl = crawl
        self.crawl_id = crawl.definition.crawl_id
        self.site = site
        self.stored = stored
        self.stats = accounts.stats
        self.failures = accounts.failures
        self.seeds = accounts.seeds
        self.directories = DirectoryQueue(state, crawl, site, stored.directories)
        self.link_contexts = LinkContextModel(
            state, self.crawl_id, site, stored.term_stats, focus_of(crawl).weights
        )
        self.schedule = Schedule(state, self.crawl_id, site, stored.schedule)
        self.exploration = Exploration(state, self.crawl_id, site, stored.exploration)
        self._url_counts = accounts.url_counts
        self._urls = state[CRAWL_URLS].under(self.crawl_id)
        self._retry_rows = state[RETRY_QUEUE].under(self.crawl_id, site)
        self._too_deep_rows = state[TOO_DEEP_QUEUE].under(self.crawl_id, site)

    # Looking URLs up

    def get(self, url_id: str) -> CrawlUrl | None:
        return self._urls.get(url_id)

    def require(self, url_id: str) -> CrawlUrl:
        return self._urls.require(url_id)

    def has(self, url: str) -> bool:
        return self._urls.has(url_id_of(self.crawl_id, url))

    def link_score_of(self, crawl_url: CrawlUrl) -> Score:
        """Returns the URL's score, without the factors of its directory and its site."""
        if crawl_url.sitemap_number:
            return Score(base=sitemap_score(crawl_url.sitemap_number))
        # A list's next page must not go before the entries of its first.
        depth = crawl_url.depth + 1 if crawl_url.is_next_page else crawl_url.depth
        return link_score(crawl_url.url, depth, crawl_url.features, focus_of(self.crawl))

    def best(self) -> ScoredUrl | None:
        if not self.stored.directories.size:
            return None
        return self._scored(self.directories.peek())

    def next_new(self) -> ScoredUrl | None:
        """Returns the best URL, unless it is time to explore."""
        best = self.best()
        url_id = self.exploration.due_url_id()
        if best is None or url_id is None or best.crawl_url.is_seed_or_sitemap:
            return best
        directory = self.directories.load(self.require(url_id).directory)
        if directory.harvest.is_mostly_waste:
            return best
        explored = self._scored(UrlInDirectory(url_id, directory))
        # It takes the best URL's turn, so it competes with other sites by that URL's score.
        if 0 < explored.score.total < best.score.total:
            explored.score.exploration = best.score.total / explored.score.total
        return explored

    def best_by_directory(self, limit: int) -> Iterator[Iterator[ScoredUrl]]:
        """For each of the best `limit` directories, yields its best `limit` URLs.

        Do not change the state while iterating.
        """
        for urls in self.directories.peek_many(limit):
            yield map(self._scored, urls)

    def _scored(self, queued: UrlInDirectory) -> ScoredUrl:
        crawl_url = self.require(queued.url_id)
        score = self.link_score_of(crawl_url)
        if not crawl_url.is_seed_or_sitemap:
            focus = focus_of(self.crawl)
            score.directory = queued.directory.harvest.directory_factor(focus)
            score.site = self.stored.harvest.site_factor(focus)
        return ScoredUrl(crawl_url, score)

    def next_retry(self) -> CrawlUrl | None:
        if not self.stored.retries.size:
            return None
        return self.require(self.stored.retries.peek(self._retry_rows))

    def is_retry_due(self, crawl_url: CrawlUrl) -> bool:
        """Whether the URLs that this retry was put behind have had their turn."""
        return turn_in(crawl_url.rank) <= self.stored.requests

    # Moving URLs between the queues

    def save(self, crawl_url: CrawlUrl) -> None:
        self._urls.put(crawl_url.id, value=crawl_url)

    def next_order(self) -> int:
        self.stored.last_order += 1
        return self.stored.last_order

    def next_sitemap_number(self) -> int:
        self.stored.sitemaps += 1
        return self.stored.sitemaps

    def enqueue(self, crawl_url: CrawlUrl, max_depth: int) -> Score:
        """Queues the URL, or sets it aside if it is too deep. Returns its link score."""
        # It may be a copy from the time when it was queued before.
        crawl_url.exploration_rank = ""
        return self._place(crawl_url, max_depth)

    def _place(self, crawl_url: CrawlUrl, max_depth: int) -> Score:
        score = self.link_score_of(crawl_url)
        if _is_too_deep(crawl_url.depth, max_depth):
            crawl_url.state = "too-deep"
            crawl_url.rank = rank_by_depth(crawl_url.depth, crawl_url.order)
            self.stored.too_deep.push(self._too_deep_rows, crawl_url.rank, crawl_url.id)
            count_reason(self.stats.skipped, TOO_DEEP, crawl_url.url)
            self.failures.hold(crawl_url.id)
        else:
            crawl_url.state = "queued"
            crawl_url.rank = rank_by_score(score.own, crawl_url.order)
            self.directories.push(crawl_url)
            self._url_counts.queued += 1
        self.exploration.place(crawl_url, score, focus_of(self.crawl))
        self.save(crawl_url)
        return score

    def _dequeue(self, crawl_url: CrawlUrl) -> None:
        """Takes the URL out of whichever queues hold it."""
        self.exploration.remove(crawl_url)
        self._unplace(crawl_url)

    def _unplace(self, crawl_url: CrawlUrl) -> None:
        """Leaves the URL in the exploration queue, where its place seldom changes."""
        if crawl_url.state == "queued":
            self.directories.remove(crawl_url)
            self._url_counts.queued -= 1
        elif crawl_url.state == "too-deep":
            self.stored.too_deep.remove(self._too_deep_rows, crawl_url.rank)
            count_reason(self.stats.skipped, TOO_DEEP, crawl_url.url, count=-1)
            self.failures.withdraw(crawl_url.id)
        elif crawl_url.rank:
            self.stored.retries.remove(self._retry_rows, crawl_url.rank)
        crawl_url.rank = ""

    def rescore(self, before: CrawlUrl, after: CrawlUrl, max_depth: int = NO_DEPTH_LIMIT) -> float:
        """Replaces a queued or too-deep URL with a changed copy. Returns how much its score has risen."""
        if after == before:
            return 0.0

        parts = self.link_score_of(after)
        score = parts.own
        score_change = score - score_in(before.rank) if before.state == "queued" else 0.0
        keeps_its_place = (
            abs(score_change) <= _SCORE_TOLERANCE * score
            and after.depth == before.depth
            and after.is_seed_or_sitemap == before.is_seed_or_sitemap
        )
        if keeps_its_place:
            self.exploration.place(after, parts, focus_of(self.crawl))
            self.save(after)
        else:
            self._unplace(before)
            self._place(after, max_depth)
        return score_change

    def admit_one_too_deep(self, max_depth: int) -> bool:
        """Queues one URL that a raised depth limit now allows. Returns whether there was one."""
        too_deep = self.stored.too_deep
        if not too_deep.size or _is_too_deep(depth_in(too_deep.first_rank), max_depth):
            return False
        crawl_url = self.require(too_deep.peek(self._too_deep_rows))
        self._dequeue(crawl_url)
        self.enqueue(crawl_url, max_depth)
        return True

    def set_aside_if_too_deep(self, crawl_url: CrawlUrl, max_depth: int) -> bool:
        """Sets aside a queued URL that a lowered depth limit no longer allows. Returns whether it did."""
        if not _is_too_deep(crawl_url.depth, max_depth):
            return False
        self._dequeue(crawl_url)
        self.enqueue(crawl_url, max_depth)
        return True

    def start_request(self, crawl_url: CrawlUrl) -> None:
        """A URL's first request takes one page from the budget. Its retries take nothing."""
        if crawl_url.state == "queued":
            self._url_counts.pages += 1
            self._url_counts.pending += 1
            self.exploration.note_request(crawl_url)
        self._dequeue(crawl_url)
        crawl_url.state = "pending"
        self.stored.requests += 1
        self.save(crawl_url)

    def retry(self, crawl_url: CrawlUrl, behind: int) -> None:
        """Queues a pending URL for another request, behind this many other requests to its site."""
        crawl_url.rank = rank_by_turn(self.stored.requests + behind, crawl_url.order)
        self.stored.retries.push(self._retry_rows, crawl_url.rank, crawl_url.id)
        self.save(crawl_url)

    def reopen(self, crawl_url: CrawlUrl, behind: int = 0) -> None:
        """Retries a URL that had finished. The budget has already paid for it."""
        crawl_url.state = "pending"
        self._url_counts.pending += 1
        self.retry(crawl_url, behind)

    def put_back(self, crawl_url: CrawlUrl) -> None:
        """Takes a finished URL as it was just before that. Call `unfinish` first."""
        # The budget has paid for a URL that was requested, unless it is a sitemap, whose page was given back.
        if crawl_url.state == "pending" and not crawl_url.is_refundable:
            self.reopen(crawl_url)
        else:
            self.enqueue(crawl_url, self.crawl.definition.options.max_depth)

    def make_free(self, crawl_url: CrawlUrl) -> None:
        """Lets a queued URL be requested whether or not any budget is left."""
        self._dequeue(crawl_url)
        crawl_url.is_free = True
        self.reopen(crawl_url)

    def finish(self, crawl_url: CrawlUrl, disposition: Disposition, reason: str, detail: str) -> None:
        if crawl_url.state == "pending":
            self._url_counts.pending -= 1
        self._dequeue(crawl_url)
        finished = as_finished(crawl_url, disposition, reason, may_refresh=self.failures.is_kept)
        self.save(finished)
        self.failures.add(crawl_url, disposition, reason, detail)
        if crawl_url.has_aliases:
            self.seeds.settle_aliases(finished)

        if disposition == "fetched":
            self.stats.fetched += 1
        elif disposition == "failed":
            count_reason(self.stats.failed, reason, crawl_url.url, detail)
        elif reason != NO_SITEMAP:  # Most sites have none, so that is not worth a count.
            count_reason(self.stats.skipped, reason, crawl_url.url, detail)

    def unfinish(self, finished: CrawlUrl) -> None:
        """Takes back what was said of a failed or skipped URL, which is about to be queued again."""
        counts = self.stats.failed if finished.state == "failed" else self.stats.skipped
        count_reason(counts, finished.reason, finished.url, count=-1)
        self.failures.withdraw(finished.id)

    def refund_page(self) -> None:
        """Gives the budget back the page that the request for a sitemap or a wrong guess took."""
        self._url_counts.pages -= 1

    def add_pending_work(self) -> None:
        """Keeps the crawl from ending while it has a request to make that is for none of its URLs."""
        self._url_counts.pending += 1

    def finish_pending_work(self) -> None:
        self._url_counts.pending -= 1


def _is_too_deep(depth: int, max_depth: int) -> bool:
    return max_depth != NO_DEPTH_LIMIT and depth > max_depth
