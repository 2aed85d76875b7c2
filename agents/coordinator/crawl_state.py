"""One crawl as its coordinator stores it, and the rule for when it is over.

A crawl is over when every partition reports that it has nothing left to do, and has applied all the URLs that
the others report to have sent it. The reports are not simultaneous, but that is safe. A partition can get new
work only by a message from one that has work, and such a message shows as an offset that has been sent and
not yet applied.
"""

import msgspec
from msgspec import field

from trotline.agents.coordinator.budget import PartitionProgress
from trotline.agents.coordinator.dry_spell import DrySpell
from trotline.schemas.control import CrawlDefinition
from trotline.schemas.public import EndReason, Event
from trotline.schemas.stats import CrawlCounts, add_counts
from trotline.schemas.status import MAX_WAITS, CrawlStatus, Notice, RunStart, site_caused_first
from trotline.streams.state.tables import Table, as_json

NO_LIMIT = 10**15
_QUICK_FAILURE_SECONDS = 30


class CrawlState(msgspec.Struct, kw_only=True):
    definition: CrawlDefinition
    created_at: float
    # A crawl that has ended can be run again. Its first run has the number 1.
    run: int = field(default=0, name="number")
    # Why the run is ending. It ends once the requests in flight have finished.
    closing: EndReason | None = None
    # Why the run has ended.
    ended: EndReason | None = None
    # The crawl is to be deleted once it is inactive.
    delete_pending: bool = field(default=False, name="doomed")
    # The pages that were spent before the present budget began.
    pages_before: int = 0
    run_start: RunStart | None = None
    # When the last `fresh` seed was published, if such a seed began the crawl.
    fresh_seed_at: float | None = None
    # How often the partitions have been told to queue again what they skipped on sites that are now resumed.
    requeues: int = 0
    refresh_run: int = 0  # The last run that was a refresh.
    # The counts when its changes were last told in an alert, and that time.
    told_counts: CrawlCounts | None = None
    told_at: float = 0.0
    told_page_limit: int = 0  # The last limit that a standing crawl was said to have reached.
    dry_spell: DrySpell | None = None  # It is None unless the present run looks for a topic.
    # How long workers have been running the crawl, and how much of that was before the present budget began.
    seconds: float = 0.0
    seconds_before: float = 0.0
    # A seed has said that more will follow. Until this time, the crawl waits for them.
    awaits_seeds_until: float = field(default=0.0, name="held_until")
    # By partition, the offset that follows the last message that the coordinator has sent to the urls topic.
    sent_offsets: dict[int, int] = field(default_factory=dict, name="sent")
    partitions: dict[int, PartitionProgress] = field(default_factory=dict, name="partners")
    # An event is published by the commit after the one that decided it, so that no crash can take it back.
    outbox: list[Event] = field(default_factory=list)
    # The latest notices, and how many there have been in all.
    notices: list[Notice] = field(default_factory=list, name="notes")
    notice_count: int = field(default=0, name="note_count")

    @property
    def crawl_id(self) -> str:
        return self.definition.crawl_id

    @property
    def is_open(self) -> bool:
        """Whether requests may start."""
        return not self.closing and not self.ended

    @property
    def page_limit(self) -> int:
        max_pages = self.definition.options.max_pages
        return self.pages_before + max_pages if max_pages else NO_LIMIT

    @property
    def seconds_left(self) -> float:
        max_time = self.definition.options.max_time or NO_LIMIT
        return self.seconds_before + max_time - self.seconds

    def counts(self) -> CrawlCounts:
        return add_counts(progress.report.counts for progress in self.partitions.values())

    @property
    def dry_pages(self) -> int:
        return self.dry_spell.pages(self.counts()) if self.dry_spell else 0

    def unacknowledged(self) -> list[int]:
        """Returns the partitions that have yet to acknowledge a grant or URLs that were sent to them."""
        behind = set()
        all_sent_offsets = [self.sent_offsets]
        for partition, progress in self.partitions.items():
            all_sent_offsets.append(progress.report.sent)
            if progress.report.grant < progress.must_see:
                behind.add(partition)

        for sent_offsets in all_sent_offsets:
            for partition, offset in sent_offsets.items():
                receiver = self.partitions.get(partition)
                if receiver is None or receiver.report.applied < offset:
                    behind.add(partition)
        return sorted(behind)

    @property
    def is_due_last_tries(self) -> bool:
        """A crawl whose seeds are simply dead should say so at once."""
        counts = self.counts()
        has_failed_at_once = not counts.fetched and self.seconds < _QUICK_FAILURE_SECONDS
        return counts.last_tries > 0 and not self.closing and not has_failed_at_once

    def _is_settled(self) -> bool:
        in_flight = any(progress.report.in_flight for progress in self.partitions.values())
        return not in_flight and not self.unacknowledged()

    def end_reason(self) -> EndReason | None:
        """Returns why the run is over, or None if it goes on."""
        if self.awaits_seeds_until or self.unacknowledged():
            return None

        reports = [progress.report for progress in self.partitions.values()]
        if self.closing:
            if any(report.in_flight for report in reports):
                return None
            return self.closing

        # A standing crawl waits for its next visits, unless it has found nothing to visit.
        if self.definition.options.revisit and any(report.counts.fetched for report in reports):
            return None
        if any(report.counts.pending for report in reports):
            return None
        if not any(report.counts.queued for report in reports):
            return "done"

        pages_spent = sum(report.counts.pages for report in reports)
        has_unspent_pages = any(progress.unspent for progress in self.partitions.values())
        if pages_spent >= self.page_limit and not has_unspent_pages:
            return "max-pages"
        return None

    def status(self, paused: bool) -> CrawlStatus:
        sites = 0
        waits = []
        if not self.ended:
            for progress in self.partitions.values():
                sites += progress.report.sites
                waits += progress.report.waits
        waits.sort(key=site_caused_first)

        status = CrawlStatus(
            name=self.definition.name,
            id=self.crawl_id,
            state="running",
            reason=self.ended,
            run=self.run,
            created_at=self.created_at,
            seconds=round(self.seconds, 3),
            options=self.definition.options,
            page_limit=self.page_limit if self.definition.options.max_pages else None,
            counts=self.counts(),
            sites=sites,
            waits=waits[:MAX_WAITS],
            notices=self.notices,
            notice_count=self.notice_count,
            run_start=self.run_start,
            is_settled=self._is_settled(),
            since=self.definition.since,
            dry_pages=self.dry_pages,
            record_spans={number: progress.report.records for number, progress in self.partitions.items()},
        )
        if self.ended:
            status.state = "finished"
        elif paused:
            status.state = "paused"
        return status


CRAWLS = Table("crawls", "coordinator/crawl/{crawl_id}", as_json(CrawlState))
