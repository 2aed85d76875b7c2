"""The scheduler of one partition.

Each commit goes through three steps. The `on_...` methods apply its inputs, which change the frontiers and
the throttles. `decide` then has the `Dispatcher` make the next requests. `prepare_commit` saves the result.
A site that is waiting holds no slot.
"""

import math
from collections.abc import Iterator

from trotline.agents.control.view import ControlView
from trotline.agents.scheduler.dispatcher import Dispatcher
from trotline.agents.scheduler.handlers.labels import LabelCorrections
from trotline.agents.scheduler.handlers.links import handle_urls
from trotline.agents.scheduler.handlers.refresh import apply_baselines, queue_known_urls
from trotline.agents.scheduler.handlers.retries import queue_failed_urls, queue_last_tries, release_failures
from trotline.agents.scheduler.handlers.verdict import (
    check_urls,
    handle_render_verdict,
    handle_robots_response,
    handle_verdict,
)
from trotline.agents.scheduler.state.crawl_partition import CrawlPartition
from trotline.agents.scheduler.state.revisits import plan_revisits
from trotline.agents.scheduler.state.site import CLOCK_SKEW_SECONDS
from trotline.agents.scheduler.state.stopped_urls import has_stopped_urls
from trotline.agents.scheduler.state.working_set import WorkingSet
from trotline.agents.transaction import LINKS_PER_MESSAGE, Transaction
from trotline.agents.web.urls import split
from trotline.schemas.control import (
    ControlMessage,
    CrawlAttached,
    CrawlCommand,
    CrawlDefinition,
    CrawlDeleted,
    SiteCommand,
    Worker,
)
from trotline.schemas.errors import BadMessage
from trotline.schemas.fetches import Barrier
from trotline.schemas.journal import TaskAssigned
from trotline.schemas.links import Urls
from trotline.schemas.progress import BudgetGrant
from trotline.schemas.rendering import RenderEnded, ResourceRequest
from trotline.schemas.verdicts import RobotsRequest, RobotsResponse, Verdict
from trotline.schemas.visits import Baselines
from trotline.streams.state.store import State
from trotline.streams.topics import Topic, partition_of


class Scheduler:
    def __init__(self, state: State, control_view: ControlView, worker: Worker) -> None:
        self._control_view = control_view
        self._worker = worker
        self._loaded = WorkingSet(control_view, worker)
        self.label_corrections = LabelCorrections(state, control_view)
        # This is set from a takeover until its barrier comes back. No request is made in that time.
        self._takeover: TaskAssigned | None = None
        self._dispatcher = Dispatcher(self._loaded, control_view, worker)

    @property
    def starved_crawls(self) -> set[str]:
        """The ids of the crawls that have a request due, but no slot for it."""
        return self._dispatcher.starved_crawls

    @property
    def has_backlog(self) -> bool:
        """Whether links are waiting to be queued, and could be now."""
        return not self._takeover and any(each.backlog for each in self._loaded.crawls.values())

    def in_flight_by_crawl(self) -> dict[str, int]:
        return {crawl_id: each.in_flight for crawl_id, each in self._loaded.crawls.items()}

    @property
    def in_flight(self) -> int:
        return sum(crawl_partition.in_flight for crawl_partition in self._loaded.crawls.values())

    @property
    def is_rendering(self) -> bool:
        crawls = [each for each in self._loaded.crawls.values() if each.crawl.definition.options.renders]
        return any(queue.render_ids for each in crawls for queue in each.queues.values())

    @property
    def site_count(self) -> int:
        return len(self._loaded.sites)

    @property
    def awaited_barrier(self) -> str | None:
        """The token of the barrier that has yet to come back, if any."""
        return self._takeover.token if self._takeover else None

    def in_flight_ids(self) -> Iterator[str]:
        """Yields the ids of the requests in flight, and of the jobs in the renderer."""
        for crawl_partition in self._loaded.crawls.values():
            for queue in crawl_partition.queues.values():
                yield from queue.in_flight
                yield from queue.render_ids

    def crawls_awaiting_baselines(self) -> list[str]:
        return [crawl_id for crawl_id, each in self._loaded.crawls.items() if each.awaits_baselines]

    def wake_at(self) -> float:
        """Returns when a commit is next needed, even if no input arrives."""
        if self._takeover:
            return math.inf
        if self._loaded.sites_to_reschedule or self._dispatcher.has_more_requests:
            return 0.0
        if self.label_corrections.pending:
            return 0.0
        for crawl_partition in self._loaded.crawls.values():
            if (
                crawl_partition.owes_last_tries
                or crawl_partition.owes_release
                or crawl_partition.owes_retries
                or crawl_partition.owes_revisits
            ):
                return 0.0
        times = [crawl_partition.report_at() for crawl_partition in self._loaded.crawls.values()]
        if self._loaded.timers:
            times.append(self._loaded.timers.first_priority())
        return min(times, default=math.inf)

    def is_idle(self, tx: Transaction) -> bool:
        """Whether it has nothing in memory that a replay which starts at this commit would lack."""
        if self._loaded.crawls or self.label_corrections.pending:
            return False
        if tx.journal.task_assigned:
            # A replay goes through this commit's takeover itself.
            return True
        return not self._takeover and tx.now > self._loaded.took_over_at + CLOCK_SKEW_SECONDS

    # Taking over a partition

    def take_over(self, tx: Transaction, task_assigned: TaskAssigned) -> None:
        """Sends a barrier after the former owner's fetches. Their verdicts will all come back before it."""
        self._takeover = task_assigned
        self._loaded.took_over_at = tx.now
        self._loaded.load_active_crawls(tx)
        for crawl_partition in self._loaded.crawls.values():
            self._load_sites_to_requeue(tx, crawl_partition)
        tx.send_after_commit(Topic.FETCHES, tx.partition, None, Barrier(token=task_assigned.token))

    def on_barrier(self, tx: Transaction, barrier: Barrier) -> None:
        if not self._takeover or barrier.token != self._takeover.token:
            return
        still_running = set(self._takeover.running)
        self._takeover = None
        for crawl_partition in self._loaded.crawls.values():
            for queue in list(crawl_partition.queues.values()):
                lost = [request_id for request_id in queue.in_flight if request_id not in still_running]
                if lost:
                    self._requeue_lost(tx, crawl_partition, queue.site, lost)
                for job_id in queue.render_ids:
                    if queue.renders and job_id not in still_running:
                        queue.renders.put_back(job_id)
                        self._loaded.queue_for_update(tx, queue.crawl_id, queue.site)

    def _requeue_lost(
        self, tx: Transaction, crawl_partition: CrawlPartition, site_name: str, request_ids: list[str]
    ) -> None:
        queue = self._loaded.queue_for_update(tx, crawl_partition.crawl_id, site_name)
        for request_id in request_ids:
            queue.requeue_lost(request_id)
        crawl_partition.in_flight -= len(request_ids)
        # The former owner may have sent them at any time up to now.
        site = self._loaded.sites[site_name]
        site.throttle = site.throttle.after_request(tx.now)

    # Inputs. Each of these rejects a bad message before it has changed anything.

    def on_control(self, tx: Transaction, entry: ControlMessage) -> None:
        loaded = self._loaded
        if (
            isinstance(entry, CrawlDefinition | CrawlCommand | CrawlAttached)
            and entry.crawl_id in loaded.crawls
        ):
            self._recheck_renders(loaded.crawls[entry.crawl_id])
        if isinstance(entry, CrawlDefinition) and entry.crawl_id in loaded.crawls:
            # The depth limit may have been raised, which gives work to queues that had none.
            loaded.load_busy_queues(tx, entry.crawl_id)
        elif isinstance(entry, CrawlDeleted) and entry.crawl_id in loaded.crawls:
            loaded.unload_crawl(tx, entry.crawl_id)
        elif isinstance(entry, CrawlCommand) and entry.crawl_id in loaded.crawls:
            self._on_crawl_command(loaded.crawls[entry.crawl_id], entry)
        elif isinstance(entry, SiteCommand) and entry.site in loaded.sites:
            loaded.mark_for_rescheduling(entry.site)
            for queue in loaded.sites[entry.site].queues.values():
                if entry.action != "pause" and entry.crawl_id in (None, queue.crawl_id):
                    queue.set_login_lost(is_lost=False)
                loaded.mark_unsaved(queue)

    def _recheck_renders(self, crawl_partition: CrawlPartition) -> None:
        """Renders are cancelled when their crawl stops running, and started again when it goes on."""
        if crawl_partition.crawl.definition.options.renders:
            for queue in crawl_partition.queues.values():
                if queue.renders:
                    self._loaded.mark_for_rescheduling(queue.site)

    def _on_crawl_command(self, crawl_partition: CrawlPartition, command: CrawlCommand) -> None:
        if self._worker.is_from_first_release:
            return
        if command.action in ("stop", "delete"):
            crawl_partition.expect_closing()
        elif command.action == "pause":
            # Saving a queue publishes its site's counts.
            for queue in crawl_partition.queues.values():
                self._loaded.mark_unsaved(queue)

    def on_grant(self, tx: Transaction, grant: BudgetGrant) -> None:
        if grant.crawl_id in self._control_view.deleted:
            return
        crawl_partition = self._loaded.load_crawl(tx, grant.crawl_id)
        if crawl_partition.is_closed and not grant.closed:
            self._reschedule_sites_of(crawl_partition)
        if grant.requeues > crawl_partition.budget.grant.requeues:
            resumed = self._control_view.resumed_sites(grant.crawl_id)
            sites = [site for site in resumed if has_stopped_urls(tx, grant.crawl_id, site)]
            crawl_partition.budget.sites_to_requeue = sites
            self._load_sites_to_requeue(tx, crawl_partition)
        crawl_partition.apply_grant(grant)
        self._recheck_renders(crawl_partition)

    def _load_sites_to_requeue(self, tx: Transaction, crawl_partition: CrawlPartition) -> None:
        for site in crawl_partition.budget.sites_to_requeue:
            self._loaded.queue_for_update(tx, crawl_partition.crawl_id, site)

    def on_urls(self, tx: Transaction, urls: Urls, offset: int) -> None:
        sites = [split(link.url).site for link in urls.links]
        if len(sites) > LINKS_PER_MESSAGE:
            raise BadMessage(f"more than {LINKS_PER_MESSAGE} links in one message")
        if not self._accept(tx, urls.crawl_id, sites, offset):
            return
        backlog = self._loaded.crawls[urls.crawl_id].backlog
        if backlog.must_wait(urls) and not self._worker.is_from_first_release:
            backlog.add(urls, offset)
        else:
            handle_urls(tx, self._loaded, urls)

    def on_baselines(self, tx: Transaction, baselines: Baselines) -> None:
        for baseline in baselines.pages:
            split(baseline.url)  # This raises for a malformed one.
        crawl_partition = self._loaded.crawls.get(baselines.crawl_id)
        # Those of a former owner may come late.
        if crawl_partition and crawl_partition.awaits_baselines:
            apply_baselines(tx, crawl_partition, baselines)
            crawl_partition.has_unreported_changes = True

    def on_robots_request(self, tx: Transaction, robots_request: RobotsRequest, offset: int) -> None:
        site = split(robots_request.url).site
        split(robots_request.origin)  # This raises if the response could not be addressed.
        if self._accept(tx, robots_request.crawl_id, [site], offset):
            queue = self._loaded.queue_for_update(tx, robots_request.crawl_id, site)
            queue.robots_requests.add(robots_request)

    def on_robots_response(self, tx: Transaction, response: RobotsResponse, offset: int) -> None:
        site = split(response.robots_request.origin).site
        check_urls(response.verdict)
        if self._accept(tx, response.crawl_id, [site], offset):
            handle_robots_response(tx, self._loaded, response)

    def on_resource_request(self, tx: Transaction, request: ResourceRequest, offset: int) -> None:
        site = split(request.url).site
        split(request.resource.page_url)  # This raises if the response could not be addressed.
        if not self._loaded.require_crawl(request.crawl_id).definition.options.renders:
            raise BadMessage("a resource was requested for a crawl that does not render")
        if not 0 <= request.resource.partition < tx.partitions:
            raise BadMessage("a resource was requested by a partition that does not exist")
        if self._accept(tx, request.crawl_id, [site], offset):
            self._loaded.queue_for_update(tx, request.crawl_id, site).resources.add(request, tx.now)

    def on_render_ended(self, tx: Transaction, ended: RenderEnded, offset: int) -> None:
        if self._accept(tx, ended.crawl_id, [ended.site], offset):
            queue = self._loaded.queue_for_update(tx, ended.crawl_id, ended.site)
            queue.resources.drop_those_of(ended.render_id)

    def _accept(self, tx: Transaction, crawl_id: str, sites: list[str], offset: int) -> bool:
        """Counts a message from the urls topic as applied. Returns False if its crawl has been deleted."""
        if any(partition_of(site, tx.partitions) != tx.partition for site in sites):
            raise BadMessage("a link is not on its site's partition; publish URLs to the seeds topic")
        if crawl_id in self._control_view.deleted:
            return False
        self._loaded.load_crawl(tx, crawl_id).mark_applied(offset)
        return True

    def on_verdict(self, tx: Transaction, verdict: Verdict) -> None:
        request = verdict.request
        self._loaded.require_crawl(request.crawl_id)
        crawl_partition = self._loaded.crawls.get(request.crawl_id)
        queue = crawl_partition.queues.get(request.site) if crawl_partition else None
        if queue is None or request.id not in (queue.render_ids if verdict.rendering else queue.in_flight):
            # This is a repeat, or the late response to a request that has since been made again.
            return
        check_urls(verdict)
        if verdict.rendering:
            handle_render_verdict(tx, self._loaded, verdict)
        else:
            handle_verdict(tx, self._loaded, verdict)

    # Choosing the next requests

    def decide(self, tx: Transaction) -> None:
        self._dispatcher.begin_commit()
        if not self._takeover:
            self.label_corrections.advance(tx, self._loaded)
            self._follow_grants(tx)
            if tx.journal.takes_backlog:
                self._queue_waiting_links(tx)
            self._dispatcher.make_requests(tx)
        self._plan_revisits(tx)
        for crawl_partition in self._loaded.crawls.values():
            crawl_partition.send_unsent(tx)
        if not self._worker.is_from_first_release:
            self._loaded.move_sites_to_reserve()

    def _queue_waiting_links(self, tx: Transaction) -> None:
        waiting = [each for each in self._loaded.crawls.values() if each.backlog]
        if waiting:
            # The crawls take turns.
            crawl_partition = min(waiting, key=lambda each: each.backlog.taken_in_commit)
            handle_urls(tx, self._loaded, crawl_partition.backlog.pop(tx.journal.number))
            crawl_partition.has_unreported_changes = True

    def _plan_revisits(self, tx: Transaction) -> None:
        """No finished URL may be left without its next visit when the commit ends."""
        for queue in self._loaded.unsaved_queues():
            bounds = queue.crawl.definition.options.revisit_bounds
            if bounds and queue.just_finished:
                plan_revisits(tx, queue, bounds)
                self._loaded.mark_for_rescheduling(queue.site)

    def _follow_grants(self, tx: Transaction) -> None:
        for crawl_partition in self._loaded.crawls.values():
            if crawl_partition.owes_revisits:
                queue_known_urls(tx, self._loaded, crawl_partition)
                if not crawl_partition.is_refreshing:
                    self._reschedule_sites_of(crawl_partition)
            if crawl_partition.owes_retries:
                queue_failed_urls(tx, self._loaded, crawl_partition)
            if crawl_partition.owes_last_tries:
                queue_last_tries(tx, self._loaded, crawl_partition)
            if crawl_partition.owes_release:
                release_failures(tx, crawl_partition)

    def _reschedule_sites_of(self, crawl_partition: CrawlPartition) -> None:
        for site in crawl_partition.queues:
            self._loaded.mark_for_rescheduling(site)

    def prepare_commit(self, tx: Transaction) -> None:
        # A report could wrongly say "idle" while the responses to a former owner's requests are outstanding.
        self._loaded.save(tx, may_report=self._takeover is None)
