"""Takes one crawl from the start of a run to its end, and sends its seeds, grants, events and status.

open ─► closing ─► ended        A crawl is closing when a person or its time limit has stopped it, and
  └───────────────►  │          requests are still in flight. A new seed or a higher limit opens an
  ▲──────────────────┘          ended crawl again, as a new run.
"""

import math
from typing import Any

from msgspec.structs import replace

from trotline.agents.coordinator.budget import PartitionProgress, allocate
from trotline.agents.coordinator.changes import next_alert_at, take_changes
from trotline.agents.coordinator.crawl_state import CrawlState
from trotline.agents.coordinator.dry_spell import DrySpell
from trotline.agents.transaction import Transaction
from trotline.agents.web.urls import split
from trotline.schemas.control import ScopeExtended
from trotline.schemas.journal import EventPublished
from trotline.schemas.links import Link, Urls
from trotline.schemas.progress import NEAR_BEST, BudgetGrant, PartitionReport
from trotline.schemas.public import GRADES, Alert, EndReason, Finished, Started
from trotline.schemas.stats import total
from trotline.schemas.status import Notice, RunStart
from trotline.schemas.wire import digest, dump, timestamp
from trotline.streams.topics import Topic, partition_of

_STATUS_INTERVAL_SECONDS = 0.2
_KEPT_NOTICES = 20
# The partitions that owe an acknowledgement are reminded after this long without any report.
_REMINDER_SECONDS = 10.0
_ROOTS_PER_MESSAGE = 200
_LONG_LIST = 1000  # In seeds.
_SCORE_OF_SEEDS_ALONE = 50.0  # A seed scores about 100, and a link far less.
# Running time is a sum of floats, so it can fall just short of its limit.
_TIME_TOLERANCE_SECONDS = 0.001
_NEVER = math.inf


class CrawlLifecycle:
    def __init__(self, state: CrawlState, now: float) -> None:
        self.state = state
        self.has_unsaved_changes = True
        # Time counts against the crawl's limit only while this worker is running the crawl.
        self._is_running = False
        self._time_counted_to = now
        self._status_sent_at = 0.0
        self._status_due_at = 0.0
        self._silent_since = now
        self._remind_at = _NEVER
        self._changes_alert_at = _NEVER
        # What the present commit is to send. The dicts whose values are None are ordered sets.
        self._unsent_grants: dict[int, None] = {}  # By partition.
        self._unsent_seeds: dict[tuple[int, bytes], Urls] = {}  # By partition and meta.
        self._unsent_roots: dict[str, None] = {}

    def wake_at(self) -> float:
        """Returns when a commit is next needed, even if no message arrives."""
        state = self.state
        if state.outbox or (state.delete_pending and self.is_inactive):
            return 0.0
        times = [self._status_due_at, self._remind_at, self._changes_alert_at]
        if state.awaits_seeds_until:
            times.append(state.awaits_seeds_until)
        if self._is_running and state.is_open:
            times.append(self._time_counted_to + state.seconds_left)
        return min(times)

    @property
    def is_inactive(self) -> bool:
        """Whether the run has ended, and its last event and status have been published."""
        return bool(self.state.ended) and not self.state.outbox and self._status_due_at == _NEVER

    def mark_changed(self, *, publish_now: bool = False) -> None:
        """The state will be saved by this commit, and the status will be published soon."""
        self.has_unsaved_changes = True
        if publish_now:
            self._status_due_at = 0.0
        else:
            next_allowed_at = self._status_sent_at + _STATUS_INTERVAL_SECONDS
            self._status_due_at = min(self._status_due_at, next_allowed_at)

    def count_time(self, now: float) -> None:
        if self._is_running and not self.state.ended:
            self.state.seconds += max(now - self._time_counted_to, 0.0)
        self._time_counted_to = now

    # Opening and closing

    def open(self, tx: Transaction, *, fresh_budget: bool) -> None:
        state = self.state
        counts = state.counts()
        state.run_start = RunStart(counts.pages, counts.fetched)
        if fresh_budget:
            state.pages_before = counts.pages
            state.seconds_before = state.seconds
        state.run += 1
        state.closing = None
        state.ended = None
        # A run that visits known pages again is not searching, so it cannot run dry.
        options = state.definition.options
        is_revisiting = options.revisit or state.refresh_run == state.run
        state.dry_spell = DrySpell.starting_from(counts) if options.has_topic and not is_revisiting else None
        state.outbox.append(Started(**self._event_fields(tx, "started")))
        self.requeue_stopped_urls()

    def requeue_stopped_urls(self) -> None:
        """The partitions do it only when told, because the run could otherwise end just as they begin."""
        self.state.requeues += 1
        self.request_reports()

    def refresh(self, tx: Transaction) -> None:
        """Takes a crawl that has ended."""
        state = self.state
        state.refresh_run = state.run + 1
        self.open(tx, fresh_budget=True)
        counts = state.counts()
        state.run_start = RunStart(counts.pages, counts.fetched, refresh_counts=counts)
        state.told_counts = counts

    def retry_failed(self, tx: Transaction) -> None:
        state = self.state
        if state.ended == "max-time":
            state.seconds_before = state.seconds
        if state.ended:
            self.open(tx, fresh_budget=False)
        if state.run_start:
            state.run_start = replace(state.run_start, is_retry=True)
        # A partition that has not reported yet can have only failures that are newer than this call.
        for progress in state.partitions.values():
            progress.grant = replace(progress.grant, retries=progress.grant.retries + 1)
        self.request_reports()

    def recall_budget(self, lowerings: int) -> None:
        """After a limit has been lowered, all unspent pages come back and are divided anew."""
        self.state.definition = replace(self.state.definition, lowerings=lowerings)
        for progress in self.state.partitions.values():
            progress.grant = replace(progress.grant, keep=0)

    def close(self, reason: EndReason) -> None:
        if self.state.is_open:
            self.state.closing = reason
            self.request_reports()

    def close_if_dry(self, threshold: int | None) -> None:
        if threshold and self.state.dry_pages >= threshold and self.state.counts().queued:
            self.close("dry")

    def _end(self, tx: Transaction, reason: EndReason) -> None:
        if self.state.refresh_run == self.state.run or self.state.definition.options.revisit:
            self._alert_on_changes(tx)
        self.state.ended = reason
        counts = self.state.counts()
        run_start = self.state.run_start
        finished = Finished(
            **self._event_fields(tx, "finished"),
            reason=reason,
            pages=counts.pages,
            fetched=counts.fetched,
            records=counts.records,
            failed=total(counts.failed),
            skipped=total(counts.skipped),
            queued=counts.queued + counts.pending,
            fetched_in_run=counts.fetched - run_start.fetched if run_start else None,
            changes=self.state.status(paused=False).changes,
        )
        self.state.outbox.append(finished)
        self.request_reports()

    # Seeds

    def add_seed(self, tx: Transaction, url: str, meta: dict[str, Any], new_root: str | None) -> None:
        """`new_root` is what the seed adds to the crawl's scope, if anything."""
        partition = partition_of(split(url).site, tx.partitions)
        group = (partition, dump(meta))
        if group not in self._unsent_seeds:
            urls = Urls(
                crawl_id=self.state.crawl_id, links=[], meta=meta, run=self.state.run, requeues_stopped=True
            )
            self._unsent_seeds[group] = urls
        self._unsent_seeds[group].links.append(Link(url))
        if new_root:
            self._unsent_roots[new_root] = None
        self.mark_changed()

    def send_seeds(self, tx: Transaction) -> None:
        roots = list(self._unsent_roots)
        for start in range(0, len(roots), _ROOTS_PER_MESSAGE):
            some_roots = roots[start : start + _ROOTS_PER_MESSAGE]
            tx.send_control(ScopeExtended(crawl_id=self.state.crawl_id, roots=some_roots))
        for (partition, _), urls in self._unsent_seeds.items():
            site = split(urls.links[0].url).site
            tx.send_urls(partition, site, urls, self.state.sent_offsets)
        self._unsent_seeds = {}
        self._unsent_roots = {}

    # Grants and reports

    def _set_grant(self, progress: PartitionProgress, grant: BudgetGrant) -> None:
        progress.grant = replace(
            grant,
            number=progress.grant.number + 1,
            lowerings=self.state.definition.lowerings,
            requeues=self.state.requeues,
            run=self.state.run,
            refresh_run=self.state.refresh_run,
        )
        self._unsent_grants[progress.partition] = None

    def _tell_whether_open(self, progress: PartitionProgress) -> None:
        grant = replace(progress.grant, closed=not self.state.is_open, inactive=bool(self.state.ended))
        self._set_grant(progress, grant)

    def request_reports(self) -> None:
        """Tells every partition whether the crawl is open. The run cannot end until each has replied."""
        for progress in self.state.partitions.values():
            self._tell_whether_open(progress)
            progress.must_see = progress.grant.number
        self.mark_changed(publish_now=True)

    def resend_grants(self) -> None:
        self._unsent_grants = dict.fromkeys(self.state.partitions)

    def remind_silent_partitions(self, tx: Transaction) -> None:
        """A message that expired unread is never acknowledged. An empty message after it will be."""
        if tx.now < self._remind_at:
            return
        self._silent_since = tx.now
        self.has_unsaved_changes = True
        for partition in self.state.unacknowledged():
            no_urls = Urls(crawl_id=self.state.crawl_id, links=[])
            tx.send_urls(partition, None, no_urls, self.state.sent_offsets)
        self.resend_grants()

    def on_report(self, tx: Transaction, report: PartitionReport) -> None:
        state = self.state
        self._silent_since = tx.now
        progress = state.partitions.get(report.partition)
        if progress is None:
            progress = PartitionProgress(report=report, grant=BudgetGrant(crawl_id=state.crawl_id))
            state.partitions[report.partition] = progress
            if not state.is_open or state.definition.lowerings:
                self._tell_whether_open(progress)
        elif report.number <= progress.report.number:
            return

        progress.report = replace(report, notices=[])
        if state.dry_spell:
            state.dry_spell.update(state.counts())
        for notice in report.notices:
            self._add_notice(tx, notice)
        self.mark_changed()

    def _add_notice(self, tx: Transaction, notice: Notice) -> None:
        state = self.state
        state.notices = [*state.notices, notice][-_KEPT_NOTICES:]
        state.notice_count += 1
        if notice.alert:
            alert = Alert(
                **self._event_fields(tx, "alert", state.notice_count),
                kind=notice.alert,
                grade=GRADES[notice.alert],
                site=notice.site,
                message=notice.text,
            )
            state.outbox.append(alert)

    def _alert_on_changes(self, tx: Transaction) -> None:
        text = take_changes(self.state, tx.now)
        if text:
            self._add_notice(tx, Notice(site="", text=text, alert="changes"))
            self.mark_changed()

    def _alert_on_page_limit(self, tx: Transaction) -> None:
        """A standing crawl does not end at its limit, so nothing else would show that it misses new pages."""
        state = self.state
        if not state.definition.options.revisit or state.told_page_limit == state.page_limit:
            return
        counts = state.counts()
        if counts.pages >= state.page_limit and counts.queued:
            state.told_page_limit = state.page_limit
            text = (
                f"it has reached --max-pages, so it revisits its {counts.pages:,} URLs and takes no new ones"
            )
            self._add_notice(tx, Notice(site="", text=text, alert="page-limit"))

    # Events

    def _event_fields(self, tx: Transaction, *identity: object) -> dict[str, Any]:
        """`identity` tells the event from the others of its run. A repeat must get the same id."""
        state = self.state
        return {
            "id": digest(state.crawl_id, state.run, *identity),
            "crawl": state.definition.name,
            "crawl_id": state.crawl_id,
            "run": state.run,
            "at": timestamp(tx.now),
        }

    def publish_events(self, tx: Transaction) -> None:
        """Call it first in a transaction, so that it publishes only what an earlier commit decided."""
        for event in self.state.outbox:
            tx.publish_event(event)
            event_type = str(event.__struct_config__.tag)
            tx.log_decision(EventPublished(crawl_id=event.crawl_id, event=event_type, run=event.run))
            self.mark_changed(publish_now=True)
        self.state.outbox = []

    # The end of each transaction

    def prepare_commit(self, tx: Transaction, *, is_running: bool, is_paused: bool) -> None:
        state = self.state
        self._is_running = is_running
        if 0 < state.awaits_seeds_until <= tx.now:
            state.awaits_seeds_until = 0.0
            self.has_unsaved_changes = True
        if state.seconds_left <= _TIME_TOLERANCE_SECONDS:
            self.close("max-time")

        if self._changes_alert_at <= tx.now:
            self._alert_on_changes(tx)
        if self.has_unsaved_changes or self._changes_alert_at <= tx.now:
            self._changes_alert_at = next_alert_at(state)

        # No record may come before the `started` event, so nothing is granted until that is published.
        is_starting = any(isinstance(event, Started) for event in state.outbox)
        if self.has_unsaved_changes:
            if not state.ended and not is_starting:
                self._alert_on_page_limit(tx)
                self._end_or_allocate(tx)
            self._schedule_reminder(tx.now)
        if not is_starting:
            self._send_grants(tx)
        self._send_status_if_due(tx, is_paused)

    def _end_or_allocate(self, tx: Transaction) -> None:
        state = self.state
        reason = state.end_reason()
        if reason and state.is_due_last_tries:
            self._ask_for_last_tries()
        elif reason and state.counts().held_failures:
            self._ask_for_held_failures()
        elif reason:
            self._end(tx, reason)
        elif not state.closing:
            self._allocate()

    def _allocate(self) -> None:
        """While more seeds are to come, the budget is kept for seeds. Only a long list is begun early."""
        state = self.state
        lowest_score = None
        if state.awaits_seeds_until:
            if state.counts().queued < _LONG_LIST:
                return
            lowest_score = _SCORE_OF_SEEDS_ALONE
        near_best = NEAR_BEST[state.definition.scoring]
        for progress, grant in allocate(state.partitions.values(), state.page_limit, near_best, lowest_score):
            self._set_grant(progress, grant)

    def _ask_for_last_tries(self) -> None:
        for progress in self.state.partitions.values():
            if progress.report.counts.last_tries:
                grant = replace(progress.grant, last_tries=progress.grant.last_tries + 1)
                self._set_grant(progress, grant)
                progress.must_see = progress.grant.number

    def _ask_for_held_failures(self) -> None:
        """They must all be published before `finished` is."""
        for progress in self.state.partitions.values():
            if progress.report.counts.held_failures:
                grant = replace(progress.grant, releases=progress.grant.releases + 1)
                self._set_grant(progress, grant)
                progress.must_see = progress.grant.number

    def _schedule_reminder(self, now: float) -> None:
        if self._remind_at == _NEVER:
            self._silent_since = now
        if not self.state.ended and self.state.unacknowledged():
            self._remind_at = self._silent_since + _REMINDER_SECONDS
        else:
            self._remind_at = _NEVER

    def _send_grants(self, tx: Transaction) -> None:
        for partition in self._unsent_grants:
            tx.send_after_commit(Topic.URLS, partition, None, self.state.partitions[partition].grant)
        self._unsent_grants = {}

    def _send_status_if_due(self, tx: Transaction, is_paused: bool) -> None:
        state = self.state
        if tx.now < self._status_due_at:
            return
        # Whoever reads "finished" in the status must be able to find the `finished` event too.
        if state.ended and state.outbox:
            return
        tx.send_after_commit(Topic.STATUS, tx.partition, state.crawl_id, state.status(is_paused))
        self._status_sent_at = tx.now
        self._status_due_at = _NEVER
