"""One crawl in one partition: the budget that the coordinator grants it, and the reports that it sends back.

The budget also decides which site goes next. While it is scarce, only sites with good enough scores may
request new URLs. Of those, the one that has waited longest goes first.
"""

import heapq
import math
from collections.abc import Mapping

import msgspec
from msgspec import field

from trotline.agents.control.view import Crawl
from trotline.agents.scheduler.frontier.failures import FailureList
from trotline.agents.scheduler.frontier.frontier import Accounts
from trotline.agents.scheduler.frontier.queues import DiskQueue, SitePriorityQueue
from trotline.agents.scheduler.frontier.seeds import SeedLedger
from trotline.agents.scheduler.scoring.weights import WEIGHTS
from trotline.agents.scheduler.state.link_backlog import BacklogState, LinkBacklog
from trotline.agents.scheduler.state.notices import Notices
from trotline.agents.scheduler.state.preview import preview_frontier
from trotline.agents.scheduler.state.reserve_sites import ReserveSites
from trotline.agents.scheduler.state.site import Site
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.agents.transaction import SentOffsets, Transaction
from trotline.agents.web.urls import split
from trotline.schemas.control import Worker
from trotline.schemas.progress import NEAR_BEST, BudgetGrant, PartitionReport
from trotline.schemas.stats import CrawlCounts
from trotline.schemas.status import MAX_WAITS, RecordSpan, preview_key, site_caused_first
from trotline.streams.state.store import State
from trotline.streams.state.tables import AS_FLAG, Table, as_json
from trotline.streams.topics import Topic, partition_of

_REPORT_SECONDS = 1.0
# Reports come more often while the partitions compete for the budget.
_SCARCE_BUDGET_REPORT_SECONDS = 0.25
_PREVIEW_SECONDS = 4


class PartitionBudget(msgspec.Struct, kw_only=True):
    grant: BudgetGrant
    # The counts as of the last save. The live ones are the `url_counts` and `stats` of `CrawlPartition`.
    saved_counts: CrawlCounts = field(default_factory=CrawlCounts, name="tally")
    returned: int = 0  # The pages that have been given back to the coordinator.
    # The offset in this partition of the urls topic that follows the crawl's last applied message.
    applied_offset: int = field(default=0, name="applied")
    sent_offsets: SentOffsets = field(default_factory=dict, name="sent")
    reports: int = 0
    # A person has stopped the crawl, and the grant that closes it has yet to arrive.
    is_stopping: bool = False
    # The resumed sites whose skipped URLs are not all back in the queue yet.
    sites_to_requeue: list[str] = field(default_factory=list)
    # How often the user has been told that queued URLs moved up.
    moved_up_notices: int = field(default=0, name="rises_noted")
    last_tries_done: int = 0  # The grant's `last_tries` when all failed URLs had last been queued again.
    releases_done: int = 0  # The grant's `releases` when all held failures had last been published.
    retries_done: int = 0  # The grant's `retries` when --retry-failed had last gone through all URLs.
    retried_to: str = ""  # While it goes through them, the id of the last.
    # The same two for a refresh, which goes by the grant's `refresh_run`.
    refreshed_run: int = 0
    refreshed_to: str = ""
    reader: str = ""  # The version of the reader whose hashes all its pages have.
    backlog: BacklogState = field(default_factory=BacklogState)
    reserve: DiskQueue = field(default_factory=DiskQueue)
    records_from: int = 0  # None of its records lies before this offset of the partition.


PARTITION_BUDGETS = Table("partition budgets", "crawl/{crawl}/account", as_json(PartitionBudget))
# The crawls that a new owner of the partition has to load.
ACTIVE_CRAWLS = Table("active crawls", "awake/{crawl}", AS_FLAG)


class CrawlPartition:
    def __init__(self, state: State, crawl: Crawl, worker: Worker, records_end: int) -> None:
        """`records_end` is that of `Transaction`."""
        self._state = state
        self.crawl = crawl
        self.crawl_id = crawl.definition.crawl_id

        stored = state[PARTITION_BUDGETS].get(self.crawl_id)
        self.budget = stored or PartitionBudget(
            grant=BudgetGrant(crawl_id=self.crawl_id), reader=worker.reader, records_from=records_end
        )
        self._reader = worker.reader
        self.stats = self.budget.saved_counts.stats()
        self._url_counts = self.budget.saved_counts.url_counts()
        self._notices = Notices()
        self.backlog = LinkBacklog(state, self.crawl_id, self.budget.backlog)
        self.reserve = ReserveSites(state, self.crawl_id, self.budget.reserve)
        self.failures = FailureList(state, crawl, self.stats, is_kept=not worker.is_from_first_release)
        self._seeds = SeedLedger(state, self.crawl_id, self.failures)

        self.queues: dict[str, SiteQueue] = {}  # By site. Only those that have work stay here.
        self.in_flight = 0
        self.is_paused = False
        self.served_at = 0.0
        # These two hold sites by their best score, negated so that the best comes first.
        self._ready = SitePriorityQueue()
        self._due_soon = SitePriorityQueue()
        # The sites that are ready and have a prepaid request, by when they were last served.
        self._prepaid = SitePriorityQueue()
        # The sites of `_ready` by how long they have waited. Those found to be unaffordable are dropped.
        self._waiting = SitePriorityQueue()
        self._sites_take_turns = not worker.is_from_first_release

        self.has_unreported_changes = True
        self._reported_at = 0.0
        self._previewed_at = 0.0
        self._reported_urgent_state: tuple[float, ...] | None = None

    def load_queue(self, site: str) -> SiteQueue:
        accounts = Accounts(self._url_counts, self.stats, self.failures, self._seeds)
        queue = SiteQueue(self._state, self.crawl, site, accounts, self.budget.sent_offsets, self._notices)
        self.queues[site] = queue
        self.in_flight += len(queue.in_flight)
        return queue

    def unload_queue(self, queue: SiteQueue) -> None:
        self.reschedule(queue, ready=False, due_soon=False)
        del self.queues[queue.site]

    def save(self) -> None:
        self.budget.saved_counts = CrawlCounts.of(self._url_counts, self.stats)
        self._state[PARTITION_BUDGETS].put(self.crawl_id, value=self.budget)

    def send_unsent(self, tx: Transaction) -> None:
        """The frontiers have no transaction to write to, so their messages wait for this call."""
        for message_id, entry in self.failures.take_unsent():
            tx.publish_failure(message_id, entry)
        for alias in self._seeds.take_unsent():
            site = split(alias.links[0].url).site
            tx.send_urls(partition_of(site, tx.partitions), site, alias, self.budget.sent_offsets)

    # The budget

    @property
    def is_closed(self) -> bool:
        """Whether the coordinator has said that no further request may start."""
        return self.budget.grant.closed

    @property
    def owes_last_tries(self) -> bool:
        return self.budget.grant.last_tries > self.budget.last_tries_done and not self.is_closed

    @property
    def owes_release(self) -> bool:
        return self.budget.grant.releases > self.budget.releases_done

    @property
    def owes_retries(self) -> bool:
        return self.budget.grant.retries > self.budget.retries_done and not self.is_closed

    @property
    def is_refreshing(self) -> bool:
        """Whether a refresh has yet to queue some of its known URLs."""
        return self.budget.grant.refresh_run > self.budget.refreshed_run and not self.is_closed

    @property
    def awaits_baselines(self) -> bool:
        """Whether it is about to compare pages with hashes from another version of the reader."""
        is_standing = bool(self.crawl.definition.options.revisit) and not self.is_closed
        return (self.is_refreshing or is_standing) and self.budget.reader != self._reader

    @property
    def owes_revisits(self) -> bool:
        return self.is_refreshing and not self.awaits_baselines

    @property
    def has_outdated_grant(self) -> bool:
        """Whether a person has stopped the crawl or lowered a limit since its grant was made."""
        return self.budget.is_stopping or self.budget.grant.lowerings < self.crawl.definition.lowerings

    def expect_closing(self) -> None:
        if not self.is_closed:
            self.budget.is_stopping = True
            self.has_unreported_changes = True

    @property
    def _pages_left(self) -> int:
        return self.budget.grant.granted - self.budget.returned - self._url_counts.pages

    @property
    def _will_run_short(self) -> bool:
        """Whether more URLs are queued than it has pages for, and the grant does not yet allow for that."""
        return self.budget.grant.min_score is None and self._url_counts.queued > self._pages_left

    @property
    def _best_score(self) -> float:
        """The best score among the sites that are due soon."""
        return -self._due_soon.first_priority() if self._due_soon else 0.0

    def apply_grant(self, grant: BudgetGrant) -> None:
        if grant.number <= self.budget.grant.number:
            return
        self.budget.grant = grant
        if grant.closed:
            self.budget.is_stopping = False
        self.budget.returned += max(self._pages_left - grant.keep, 0)
        self.has_unreported_changes = True

    def can_afford(self, score: float) -> bool:
        """Whether the budget allows a first request for a URL with this score."""
        if self._pages_left <= 0:
            return False
        min_score = self.budget.grant.min_score
        scoring = self.crawl.definition.scoring
        if min_score is None:
            # The next grant will bring more pages or a minimum score. A fast site of spam must not outrun it.
            return not self._will_run_short or score >= WEIGHTS[scoring].poor_score
        return score >= max(min_score, NEAR_BEST[scoring] * self._best_score)

    @property
    def has_request_due(self) -> bool:
        return bool(self._prepaid) or (bool(self._ready) and self.can_afford(-self._ready.first_priority()))

    def choose_site(self) -> str:
        """Returns the site that gets the request which is due."""
        if self._prepaid:
            return self._prepaid.first_site()
        best_site = self._ready.first_site()
        if not self._sites_take_turns or self._will_run_short:
            return best_site

        # The budget allows the best site, so the search ends there at the latest.
        self._waiting.set(best_site, self.queues[best_site].waiting_since)
        while True:
            site = self._waiting.first_site()
            if self.can_afford(-self._ready.priority_of(site)):
                return site
            self._waiting.set(site, None)

    def reschedule(self, queue: SiteQueue, *, ready: bool, due_soon: bool) -> None:
        """Moves the queue's site to its place among the others. The flags are the site's `Readiness`."""
        priority = -queue.next_new.score.total if queue.next_new else None
        can_send = ready and not queue.is_held
        self.reserve.note_site(queue, due_soon=due_soon)
        self._ready.set(queue.site, priority if can_send else None)
        self._waiting.set(queue.site, queue.waiting_since if can_send and queue.next_new else None)
        self._due_soon.set(queue.site, self._claim_of(queue) if due_soon and not queue.paused else None)
        self._prepaid.set(queue.site, queue.served_at if can_send and queue.has_prepaid_request else None)
        self.has_unreported_changes = True

    def _claim_of(self, queue: SiteQueue) -> float | None:
        """Returns the priority with which the site competes for the budget."""
        if queue.next_new:
            return -queue.next_new.score.total
        scoring = self.crawl.definition.scoring
        poor_score = WEIGHTS[scoring].poor_score
        if poor_score and queue.awaits_links:
            # Its next URL is not known yet. Poor URLs wait for it, or fast spam would use the budget up.
            return -poor_score / NEAR_BEST[scoring]
        return None

    # Reports to the coordinator

    def mark_applied(self, offset: int) -> None:
        """Notes that the crawl's message at this offset of the urls topic has been applied."""
        self.budget.applied_offset = offset + 1
        self.has_unreported_changes = True

    def report_at(self) -> float:
        """Returns when the next report is due."""
        # A report says that the grant has been acted on, so the crawl could end on it.
        if not self.has_unreported_changes or self.owes_release or self.owes_retries or self.is_refreshing:
            return math.inf
        urgent_state = self._urgent_state()
        if urgent_state is not None and urgent_state != self._reported_urgent_state:
            return 0.0
        if self.budget.grant.min_score is None:
            return self._reported_at + _REPORT_SECONDS
        return self._reported_at + _SCARCE_BUDGET_REPORT_SECONDS

    def _urgent_state(self) -> tuple[float, ...] | None:
        """Returns the values that this partition or another is waiting for the coordinator to act on.

        They are only compared with those of the last report. If any has changed, a report is due at once.
        """
        budget = self.budget
        counts = self._url_counts
        applied = (budget.applied_offset, bool(self.backlog))
        if self.is_paused and not self.is_closed:
            # A person is waiting to hear how far the crawl got.
            return (*applied, budget.grant.number, self.in_flight == 0)
        if self.is_closed or not counts.queued:
            # The coordinator may be waiting for this partition to go idle, so as to end the crawl.
            unfinished = self.in_flight if self.is_closed else counts.pending
            if unfinished:
                return None
            return (*applied, budget.grant.number, counts.pages, budget.returned)

        is_blocked_by_min_score = bool(self._ready) and not self.has_request_due
        if self._pages_left <= 0 or is_blocked_by_min_score:
            return (self._best_score, counts.pages, counts.pending == 0, budget.returned)

        return (budget.returned, self._will_run_short, bool(self.backlog))

    def _record_span(self, tx: Transaction) -> RecordSpan:
        # The end goes back if the topic is deleted and created again.
        self.budget.records_from = min(self.budget.records_from, tx.records_end)
        # The offsets of this commit's own records are not known yet.
        has_new_records = any(
            message.topic == Topic.RECORDS and message.crawl_id == self.crawl_id
            for message in tx.outputs.results
        )
        return RecordSpan(self.budget.records_from, None if has_new_records else tx.records_end)

    def report(self, tx: Transaction, sites: Mapping[str, Site]) -> None:
        waits = [sites[name].describe_wait(queue, tx.now) for name, queue in self.queues.items()]
        crawl_name = self.crawl.definition.name
        counts = CrawlCounts.of(self._url_counts, self.stats)
        counts.queued += self.budget.backlog.links
        self.budget.reports += 1
        report = PartitionReport(
            crawl=crawl_name,
            crawl_id=self.crawl_id,
            partition=tx.partition,
            number=self.budget.reports,
            grant=self.budget.grant.number,
            returned=self.budget.returned,
            # The crawl must not end while links are waiting, so their message does not count as applied.
            applied=self.backlog.first_offset() if self.backlog else self.budget.applied_offset,
            sent=self.budget.sent_offsets,
            in_flight=self.in_flight,
            best=self._best_score,
            sites=len(self.queues) + len(self.reserve),
            counts=counts,
            waits=heapq.nsmallest(MAX_WAITS, waits, key=site_caused_first),
            notices=self._notices.take_all(),
            records=self._record_span(tx),
        )
        tx.send_after_commit(Topic.PROGRESS, partition_of(crawl_name, tx.partitions), crawl_name, report)
        self.has_unreported_changes = False
        self._reported_at = tx.now
        self._reported_urgent_state = self._urgent_state()

        if not self.in_flight or tx.now >= self._previewed_at + _PREVIEW_SECONDS:
            self._previewed_at = tx.now
            preview = preview_frontier(self.crawl_id, tx.partition, self.queues.values())
            tx.send_after_commit(
                Topic.STATUS, tx.partition, preview_key(self.crawl_id, tx.partition), preview
            )
