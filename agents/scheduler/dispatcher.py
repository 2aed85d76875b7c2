"""Requests the best URLs of the sites that are ready, as far as the budget and the worker's slots allow."""

from trotline.agents.control.view import ControlView
from trotline.agents.scheduler.frontier.crawl_url import Rejection
from trotline.agents.scheduler.handlers.render_jobs import (
    has_render_backlog,
    return_to_frontier,
    start_renders,
)
from trotline.agents.scheduler.slots import may_take_slot
from trotline.agents.scheduler.state.crawl_partition import CrawlPartition
from trotline.agents.scheduler.state.preconditions import reject_disallowed, rejection_by_limit
from trotline.agents.scheduler.state.requests import (
    request_resource,
    request_robots_txt_for_other_site,
    request_url,
)
from trotline.agents.scheduler.state.resource_checks import check_resources
from trotline.agents.scheduler.state.site import Site
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.agents.scheduler.state.stopped_urls import STOPPED_BY_COMMAND, requeue_stopped, skip_and_keep
from trotline.agents.scheduler.state.working_set import WorkingSet
from trotline.agents.transaction import Transaction
from trotline.schemas.control import Worker

_LONGEST_WAIT_IN_BROWSER_SECONDS = 20


class Dispatcher:
    def __init__(self, loaded: WorkingSet, control_view: ControlView, worker: Worker) -> None:
        self._loaded = loaded
        self._control_view = control_view
        self._worker = worker
        # The last commit filled up before every request that was due had been made.
        self.has_more_requests = False
        # The ids of the crawls that have a request due, but no slot for it.
        self.starved_crawls: set[str] = set()

    def begin_commit(self) -> None:
        self.has_more_requests = False
        self.starved_crawls = set()

    def make_requests(self, tx: Transaction) -> None:
        self._fire_timers(tx.now)
        for name in list(self._loaded.sites_to_reschedule):
            self._reschedule(tx, self._loaded.sites[name])

        while True:
            self._load_reserve_sites(tx)
            site = self._next_site(tx)
            if site is None:
                return
            if tx.is_full and tx.requests:
                self.has_more_requests = True
                return
            self._serve(tx, site)

    def _load_reserve_sites(self, tx: Transaction) -> None:
        for crawl_partition in self._loaded.crawls.values():
            while True:
                name = crawl_partition.reserve.site_to_load()
                if not name or not self._is_running(crawl_partition):
                    break
                if tx.is_full or crawl_partition.reserve.must_unload_first:
                    self.has_more_requests = True
                    break
                self._loaded.queue_for_update(tx, crawl_partition.crawl_id, name)
                self._reschedule(tx, self._loaded.sites[name])

    def _fire_timers(self, now: float) -> None:
        timers = self._loaded.timers
        while timers and timers.first_priority() <= now:
            site = timers.first_site()
            timers.set(site, None)
            self._loaded.mark_for_rescheduling(site)

    def _reschedule(self, tx: Transaction, site: Site) -> None:
        """Finds the site's next URLs, puts it in its place in each crawl, and sets its timer."""
        readiness = site.readiness(tx.now, may_decide_ahead=not self._worker.is_from_first_release)
        all_checked = True
        for queue in site.queues.values():
            puts_before = tx.state.puts
            if not self._check_front(tx, site, queue):
                all_checked = False
            crawl_partition = self._loaded.crawls[queue.crawl_id]
            if readiness.ready and queue.waiting_since is None:
                queue.waiting_since = tx.now
            crawl_partition.reschedule(queue, ready=readiness.ready, due_soon=readiness.due_soon)
            # A queue that has no work left is unloaded when it is saved.
            if tx.state.puts != puts_before or not queue.must_stay_loaded:
                self._loaded.mark_unsaved(queue)

        wake_times = [readiness.recheck_at]
        for queue in site.queues.values():
            wake_times += [queue.wake_at, queue.resources_wait_until]
        future_times = [time for time in wake_times if time and time > tx.now]
        self._loaded.timers.set(site.name, min(future_times, default=None))

        if all_checked:
            self._loaded.sites_to_reschedule.pop(site.name, None)
        else:
            self._loaded.mark_for_rescheduling(site.name)

    def _check_front(self, tx: Transaction, site: Site, queue: SiteQueue) -> bool:
        """Applies site commands and preconditions. Returns False if the commit filled up first."""
        command = self._control_view.site_command(site.name, queue.crawl_id)
        queue.paused = command == "pause" or queue.stored.login.is_lost
        crawl_partition = self._loaded.crawls[queue.crawl_id]
        if queue.render_ids and (queue.paused or not self._is_running(crawl_partition)):
            # Their requests would get no turn, and their records could come after the crawl's end.
            assert queue.renders is not None
            queue.renders.cancel_running(tx)
            self._loaded.mark_unsaved(queue)
        if crawl_partition.is_closed:
            return True

        queue.is_refilling = crawl_partition.is_refreshing
        sites_to_requeue = crawl_partition.budget.sites_to_requeue
        if site.name in sites_to_requeue and (command == "stop" or requeue_stopped(tx, queue)):
            sites_to_requeue.remove(site.name)

        site_rejection = STOPPED_BY_COMMAND if command == "stop" else site.rejection(tx.now)
        if site.is_probing and command != "stop" and not self._worker.is_from_first_release:
            site_rejection = None
        site_rejection = site_rejection or rejection_by_limit(queue, site.options)
        has_started_all = self._advance_rendering(tx, site, queue, site_rejection)
        if command == "stop" and not self._worker.is_from_first_release:
            skip_and_keep(tx, queue)
        while reject_disallowed(tx, queue, site.options, site_rejection):
            if not _set_aside_next_if_too_deep(queue):
                if has_render_backlog(queue):
                    queue.next_new = None
                return has_started_all
        return False

    def _advance_rendering(
        self, tx: Transaction, site: Site, queue: SiteQueue, site_rejection: Rejection | None
    ) -> bool:
        """Returns False if the commit filled up first."""
        if queue.renders is None:
            return True
        if check_resources(tx, queue, site.options, site_rejection):
            self._loaded.mark_unsaved(queue)
        if not queue.renders:
            return True
        self._loaded.mark_unsaved(queue)
        if site_rejection:
            return return_to_frontier(tx, queue)
        crawl_partition = self._loaded.crawls[queue.crawl_id]
        # A page would hold its browser for all of a long wait.
        is_due_soon = site.throttle.due_at(site.options) <= tx.now + _LONGEST_WAIT_IN_BROWSER_SECONDS
        if queue.paused or not self._is_running(crawl_partition) or not is_due_soon:
            return True
        return start_renders(tx, crawl_partition, site, queue)

    def _is_running(self, crawl_partition: CrawlPartition) -> bool:
        if crawl_partition.is_closed or crawl_partition.has_outdated_grant or crawl_partition.is_refreshing:
            return False
        if crawl_partition.awaits_baselines:
            return False
        return self._control_view.is_run_by(crawl_partition.crawl_id, self._worker)

    def _has_slot(self, tx: Transaction, crawl_partition: CrawlPartition) -> bool:
        free = tx.journal.slots - len(tx.requests)
        if self._worker.is_from_first_release:
            return free > 0
        held_elsewhere = tx.journal.slots_held_elsewhere.get(crawl_partition.crawl_id, 0)
        return may_take_slot(crawl_partition.in_flight + held_elsewhere, free)

    def _next_site(self, tx: Transaction) -> Site | None:
        """The crawls take turns, and each chooses among its own sites."""
        running = [each for each in self._loaded.crawls.values() if self._is_running(each)]
        running.sort(key=lambda crawl_partition: crawl_partition.served_at)
        for crawl_partition in running:
            if not crawl_partition.has_request_due:
                continue
            if self._has_slot(tx, crawl_partition):
                return self._loaded.sites[crawl_partition.choose_site()]
            self.starved_crawls.add(crawl_partition.crawl_id)
        return None

    def _serve(self, tx: Transaction, site: Site) -> None:
        """Of the crawls that have a request for this site, serves the one that has waited longest."""
        for queue in sorted(site.queues.values(), key=lambda queue: queue.served_at):
            crawl_partition = self._loaded.crawls[queue.crawl_id]
            if not self._is_running(crawl_partition) or queue.is_held:
                continue
            if not self._has_slot(tx, crawl_partition):
                continue
            is_ahead = site.is_next_request_ahead
            if not _make_request(tx, crawl_partition, site, queue):
                continue
            tx.requests[-1].is_ahead = is_ahead
            crawl_partition.in_flight += 1
            crawl_partition.served_at = tx.now
            site.throttle = site.throttle.after_request(tx.now)
            self._loaded.mark_unsaved(queue)
            self._reschedule(tx, site)
            return
        raise AssertionError(f"{site.name} was scheduled as ready, but has no request to make")


def _set_aside_next_if_too_deep(queue: SiteQueue) -> bool:
    """Only a lowered depth limit can leave such a URL in the queue."""
    definition = queue.crawl.definition
    if not definition.lowerings or queue.next_new is None:
        return False
    return queue.frontier.set_aside_if_too_deep(queue.next_new.crawl_url, definition.options.max_depth)


def _make_request(tx: Transaction, crawl_partition: CrawlPartition, site: Site, queue: SiteQueue) -> bool:
    """Makes the queue's most urgent request. Returns False if it has none that the budget allows."""
    if queue.robots_requests:
        request_robots_txt_for_other_site(tx, queue)
        return True
    if queue.next_resource:
        request_resource(tx, queue, queue.next_resource)
        return True

    run = crawl_partition.budget.grant.run
    new = queue.next_new
    retry = queue.next_retry
    # While the site is failing, an untried URL is a better probe than one that has already failed.
    retry_goes_first = retry and queue.frontier.is_retry_due(retry) and not site.throttle.failing_for
    if new and not retry_goes_first and crawl_partition.can_afford(new.score.total):
        request_url(tx, queue, new.crawl_url, new.score, run)
        return True
    if retry:
        request_url(tx, queue, retry, None, run)
        return True
    return False
