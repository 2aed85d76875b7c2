"""Loads crawls, sites and site queues when they have work, saves them at each commit, and unloads them."""

import msgspec

from trotline.agents.control.view import ControlView, Crawl
from trotline.agents.scheduler.frontier.queues import SitePriorityQueue
from trotline.agents.scheduler.state.crawl_partition import ACTIVE_CRAWLS, CrawlPartition
from trotline.agents.scheduler.state.site import Site
from trotline.agents.scheduler.state.site_queue import BUSY_SITES, SiteQueue
from trotline.agents.scheduler.state.site_status import SiteStatusPublisher
from trotline.agents.transaction import Transaction
from trotline.schemas.control import Worker
from trotline.schemas.errors import BadMessage
from trotline.schemas.journal import SiteFirstSeen

_SHOWN_ID_LENGTH = 100


class WorkingSet:
    def __init__(self, control_view: ControlView, worker: Worker) -> None:
        self._control_view = control_view
        self._worker = worker
        self._status_publisher = SiteStatusPublisher()
        self.took_over_at = 0.0
        self.crawls: dict[str, CrawlPartition] = {}  # By crawl id.
        self.sites: dict[str, Site] = {}
        # The sites that are waiting, by when they must be rescheduled.
        self.timers = SitePriorityQueue()
        # These two are sets, kept as dicts because a replay must go through them in the same order.
        self.sites_to_reschedule: dict[str, None] = {}
        self._unsaved: dict[SiteQueue, None] = {}

    def mark_for_rescheduling(self, site: str) -> None:
        self.sites_to_reschedule[site] = None

    def mark_unsaved(self, queue: SiteQueue) -> None:
        self._unsaved[queue] = None

    def unsaved_queues(self) -> list[SiteQueue]:
        return list(self._unsaved)

    # Loading

    def require_crawl(self, crawl_id: str) -> Crawl:
        """Rejects a message that names a crawl which was never defined."""
        if crawl_id not in self._control_view.crawls:
            shown_id = crawl_id[:_SHOWN_ID_LENGTH]
            raise BadMessage(f"no crawl has the id {shown_id!r}; publish URLs to the seeds topic")
        return self._control_view.crawls[crawl_id]

    def load_active_crawls(self, tx: Transaction) -> None:
        for crawl_id in list(tx[ACTIVE_CRAWLS].scan()):
            self.load_crawl(tx, crawl_id)

    def load_crawl(self, tx: Transaction, crawl_id: str) -> CrawlPartition:
        if crawl_id not in self.crawls:
            crawl = self.require_crawl(crawl_id)
            self.crawls[crawl_id] = CrawlPartition(tx.state, crawl, self._worker, tx.records_end)
            tx[ACTIVE_CRAWLS].put(crawl_id, value=True)
            self.load_busy_queues(tx, crawl_id)
        return self.crawls[crawl_id]

    def load_busy_queues(self, tx: Transaction, crawl_id: str) -> None:
        for site in list(tx[BUSY_SITES].scan(crawl_id)):
            self._load_queue(tx, self.crawls[crawl_id], site)

    def queue_for_update(self, tx: Transaction, crawl_id: str, site: str) -> SiteQueue:
        """Returns a queue that the caller is about to change. It will be rescheduled and saved."""
        queue = self._load_queue(tx, self.load_crawl(tx, crawl_id), site)
        self.mark_unsaved(queue)
        return queue

    def _load_queue(self, tx: Transaction, crawl_partition: CrawlPartition, name: str) -> SiteQueue:
        self.mark_for_rescheduling(name)
        if name in crawl_partition.queues:
            return crawl_partition.queues[name]

        if name not in self.sites:
            self.sites[name] = Site(tx.state, name, self._worker.operator_options, self.took_over_at)
        site = self.sites[name]
        queue = crawl_partition.load_queue(name)
        site.queues[queue.crawl_id] = queue
        if queue.stored.reserve_rank:
            crawl_partition.reserve.remove(queue)
            self.mark_unsaved(queue)
        if queue.is_new:
            throttle = msgspec.to_builtins(site.throttle)
            tx.log_decision(SiteFirstSeen(crawl_id=queue.crawl_id, site=name, state=throttle))
        return queue

    # Saving and unloading

    def move_sites_to_reserve(self) -> None:
        """Call it last before saving, since those sites must not be given any more work."""
        for crawl_partition in self.crawls.values():
            while True:
                site = crawl_partition.reserve.site_to_unload()
                if site is None or site in self.sites_to_reschedule:
                    break
                queue = crawl_partition.queues[site]
                crawl_partition.reserve.add(queue)
                self.mark_unsaved(queue)

    def save(self, tx: Transaction, *, may_report: bool) -> None:
        """Saves all that has changed, sends the reports that are due, and unloads what has no work left."""
        changed_queues = list(self._unsaved)
        self._unsaved.clear()
        for queue in changed_queues:
            site = self.sites[queue.site]
            queue.save()
            site.save()
            is_paused = queue.paused or queue.crawl_id in self._control_view.paused
            self._status_publisher.publish_if_due(tx, site, queue, is_paused=is_paused)
        for queue in changed_queues:
            if not queue.must_stay_loaded and queue.site not in self.sites_to_reschedule:
                self._unload_queue(tx, queue)

        changed_crawl_ids = {queue.crawl_id for queue in changed_queues}
        for crawl_partition in list(self.crawls.values()):
            if crawl_partition.has_unreported_changes or crawl_partition.crawl_id in changed_crawl_ids:
                self._save_crawl(tx, crawl_partition, may_report=may_report)

    def _save_crawl(self, tx: Transaction, crawl_partition: CrawlPartition, *, may_report: bool) -> None:
        crawl_partition.is_paused = crawl_partition.crawl_id in self._control_view.paused
        # A report could wrongly say "idle" while one of the crawl's sites has yet to be rescheduled.
        is_up_to_date = crawl_partition.queues.keys().isdisjoint(self.sites_to_reschedule.keys())
        if may_report and is_up_to_date and crawl_partition.report_at() <= tx.now:
            crawl_partition.report(tx, self.sites)
        crawl_partition.save()
        has_work = crawl_partition.has_unreported_changes or crawl_partition.backlog
        if crawl_partition.budget.grant.inactive and not has_work:
            self.unload_crawl(tx, crawl_partition.crawl_id)

    def unload_crawl(self, tx: Transaction, crawl_id: str) -> None:
        """Its unsaved changes are dropped."""
        for queue in list(self.crawls[crawl_id].queues.values()):
            self._unsaved.pop(queue, None)
            tx.cancelled_renders += queue.render_ids
            self._unload_queue(tx, queue)
        del self.crawls[crawl_id]
        tx[ACTIVE_CRAWLS].delete(crawl_id)

    def _unload_queue(self, tx: Transaction, queue: SiteQueue) -> None:
        site = self.sites[queue.site]
        self._status_publisher.publish_idle(tx, site, queue)
        self.crawls[queue.crawl_id].unload_queue(queue)
        del site.queues[queue.crawl_id]
        if not site.queues:
            del self.sites[site.name]
            self.timers.set(site.name, None)
            self.sites_to_reschedule.pop(site.name, None)
