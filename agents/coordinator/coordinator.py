"""The coordinator of the crawls whose names hash to one partition. It alone defines and reopens them."""

import math

from msgspec.structs import replace

from trotline.agents.control.view import ControlView
from trotline.agents.coordinator.budget import PartitionProgress
from trotline.agents.coordinator.crawl_state import CRAWLS, CrawlState
from trotline.agents.coordinator.lifecycle import CrawlLifecycle
from trotline.agents.coordinator.limits import lowers_a_limit
from trotline.agents.coordinator.seed_offsets import is_repeat, mark_applied
from trotline.agents.transaction import Transaction
from trotline.agents.web.scope import root_of
from trotline.agents.web.urls import check_seed_url, route_in
from trotline.schemas.control import (
    CURRENT_SCORING,
    ControlMessage,
    CrawlCommand,
    CrawlDefinition,
    CrawlDeleted,
    SiteCommand,
    Worker,
)
from trotline.schemas.errors import BadMessage, UsageError
from trotline.schemas.options import CrawlOptions, contradiction, first_day, with_options
from trotline.schemas.progress import PartitionReport, ValidatedSeed
from trotline.schemas.public import check_crawl_name
from trotline.schemas.stats import SITE_STOPPED
from trotline.schemas.wire import digest, dump
from trotline.streams.state.tables import AS_FLAG, Table, as_json
from trotline.streams.topics import to_dead_letters

# How long a crawl waits after a seed that says `more`. It is limited because the publisher may have died.
MORE_SEEDS_TIMEOUT_SECONDS = 10.0

# The crawls that are in memory, which the partition's next owner must load.
COORDINATED_CRAWLS = Table("coordinated crawls", "coordinator/open/{crawl_id}", AS_FLAG)
# The id of the newest crawl of each name.
CRAWL_IDS = Table("crawl ids", "coordinator/name/{name}", as_json(str))
# What the partitions have already done of a crawl that a power cut took from its coordinator.
ORPHANED_PROGRESS = Table(
    "orphaned progress", "coordinator/orphaned/{crawl_id}", as_json(dict[int, PartitionProgress])
)


def new_crawl_id(seed: ValidatedSeed) -> str:
    """The id is made from the seed alone, so that a commit which is done again gives the same one.

    A replay works out the ids of old crawls again, so the text that is hashed must never change.
    """
    origin = seed.origin
    position = f"Origin(topic={origin.topic!r}, partition={origin.partition}, offset={origin.offset})"
    return digest(seed.crawl, position, seed.published_at, size=8)


def _is_of_same_batch(seed: ValidatedSeed, state: CrawlState) -> bool:
    """Whether a `fresh` seed belongs with those that began this crawl.

    A publisher may well say `fresh` on every seed of a list. Each would otherwise end the crawl of the last.
    """
    if state.fresh_seed_at is None or not state.is_open:
        return False
    options = state.definition.options
    if options.differences(with_options(options, seed.options)):
        return False
    is_soon_after = abs(seed.published_at - state.fresh_seed_at) <= MORE_SEEDS_TIMEOUT_SECONDS
    return is_soon_after or bool(state.awaits_seeds_until)


class Coordinator:
    def __init__(self, control_view: ControlView, worker: Worker) -> None:
        self._control_view = control_view
        self._worker = worker
        self._active: dict[str, CrawlLifecycle] = {}  # By crawl id.
        # The control view hears of a deletion only some commits after it was decided here.
        self._deleted_here: set[str] = set()

    def wake_at(self) -> float:
        return min((crawl.wake_at() for crawl in self._active.values()), default=math.inf)

    @property
    def is_idle(self) -> bool:
        return not self._active

    # The steps of a transaction, in their order

    def take_over(self, tx: Transaction) -> None:
        for crawl_id in list(tx[COORDINATED_CRAWLS].scan()):
            crawl = self._load(tx, crawl_id)
            if crawl is None:
                continue
            # The former owner may have crashed between its commit and sending the grants.
            crawl.resend_grants()
            if crawl.state.awaits_seeds_until:
                crawl.state.awaits_seeds_until = tx.now + MORE_SEEDS_TIMEOUT_SECONDS

    def begin(self, tx: Transaction) -> None:
        for crawl_id, crawl in list(self._active.items()):
            if not crawl.is_inactive:
                crawl.count_time(tx.now)
                crawl.publish_events(tx)
                continue
            # Only now, one transaction later, is it certain that its last grants and status were sent.
            self._unload(tx, crawl.state)
            if crawl.state.delete_pending:
                tx.send_control(CrawlDeleted(crawl_id=crawl_id))

    def on_control(self, tx: Transaction, message: ControlMessage) -> None:
        match message:
            case CrawlCommand() | CrawlDeleted():
                self._on_crawl_command(tx, message)
            case SiteCommand(action="resume") if not self._worker.is_from_first_release:
                self._on_site_resumed(message.site)
            case CrawlDefinition() if message.lowerings:
                self._on_lowered_limit(tx, message)

    def _on_site_resumed(self, site: str) -> None:
        for crawl_id, crawl in self._active.items():
            if crawl.state.is_open and site in self._control_view.resumed_sites(crawl_id):
                crawl.requeue_stopped_urls()

    def _on_lowered_limit(self, tx: Transaction, definition: CrawlDefinition) -> None:
        """The partitions now wait for a new grant, even if a crash has undone the commit that sent this."""
        crawl = self._load(tx, definition.crawl_id)
        if crawl and crawl.state.definition.lowerings < definition.lowerings:
            crawl.recall_budget(definition.lowerings)
            crawl.request_reports()

    def _on_crawl_command(self, tx: Transaction, message: CrawlCommand | CrawlDeleted) -> None:
        crawl = self._load(tx, message.crawl_id)
        if crawl is None:
            return

        if isinstance(message, CrawlDeleted):
            # The crawl is still here, so the commit that sent this message was lost in a crash.
            self._mark_for_deletion(tx, crawl.state)
            self._unload(tx, crawl.state)
            return

        crawl.mark_changed(publish_now=True)
        if message.action == "delete":
            self._mark_for_deletion(tx, crawl.state)
        if message.action in ("stop", "delete"):
            crawl.close("stopped")
        if message.action == "pause" and crawl.state.is_open and not self._worker.is_from_first_release:
            crawl.request_reports()

    def on_report(self, tx: Transaction, report: PartitionReport) -> None:
        crawl = self._load(tx, report.crawl_id)
        if crawl is None and self._is_deleted(report.crawl_id):
            return
        if crawl is None and tx[ORPHANED_PROGRESS].has(report.crawl_id):
            # Its seeds will define the crawl again, and every partition is then asked for a new report.
            return
        named_partitions = (report.partition, *report.sent)
        partitions_exist = all(0 <= partition < tx.partitions for partition in named_partitions)
        if crawl is None or not partitions_exist:
            raise BadMessage(
                f"a report from an unknown partition, or for an unknown crawl {report.crawl_id!r}"
            )
        crawl.on_report(tx, report)
        crawl.close_if_dry(self._control_view.approvals.thresholds.dry_after)

    def on_seed(self, tx: Transaction, seed: ValidatedSeed) -> None:
        needs_url = not seed.retry_failed and not seed.refresh
        url = ""
        if seed.url or needs_url:
            url = check_seed_url(seed.url)
        check_crawl_name(seed.crawl)

        # Intake repeats itself after a crash, and a repeated seed must not reopen its crawl.
        if is_repeat(tx, seed):
            return
        mark_applied(tx, seed)

        try:
            crawl = self._crawl_for(tx, seed) if url else self._existing_crawl(tx, seed)
        except UsageError as error:
            tx.outputs.results.append(to_dead_letters(seed.origin, error, dump(seed.as_published())))
            return
        if crawl.state.ended and (seed.refresh or seed.retry_failed):
            self._resume_if_paused(tx, crawl.state)
        if crawl.state.ended and seed.refresh:
            crawl.refresh(tx)
        elif seed.retry_failed:
            crawl.retry_failed(tx)
        if crawl.state.ended or not url:
            return

        if crawl.state.definition.options.renders:
            url += route_in(seed.route)
        crawl.add_seed(tx, url, seed.meta, self._new_root(crawl.state, url))
        crawl.state.awaits_seeds_until = tx.now + MORE_SEEDS_TIMEOUT_SECONDS if seed.more else 0.0

    def _resume_if_paused(self, tx: Transaction, state: CrawlState) -> None:
        if state.crawl_id in self._control_view.paused:
            tx.send_control(CrawlCommand(crawl_id=state.crawl_id, action="resume"))

    def decide(self, tx: Transaction) -> None:
        for crawl in self._active.values():
            crawl.send_seeds(tx)
            crawl.remind_silent_partitions(tx)

    def prepare_commit(self, tx: Transaction) -> None:
        for crawl_id, crawl in self._active.items():
            is_running = self._control_view.is_run_by(crawl_id, self._worker)
            is_paused = crawl_id in self._control_view.paused
            crawl.prepare_commit(tx, is_running=is_running, is_paused=is_paused)
            if crawl.has_unsaved_changes:
                tx[CRAWLS].put(crawl_id, value=crawl.state)
                crawl.has_unsaved_changes = False

    # Which crawl a seed belongs to

    def _newest_crawl(self, tx: Transaction, name: str) -> CrawlLifecycle | None:
        crawl_id = tx[CRAWL_IDS].get(name)
        return self._load(tx, crawl_id) if crawl_id else None

    def _existing_crawl(self, tx: Transaction, seed: ValidatedSeed) -> CrawlLifecycle:
        """Finds the crawl of a seed that has no URL, and so can neither start a crawl nor change one."""
        current = self._newest_crawl(tx, seed.crawl)
        if current is None or seed.crawl_id not in (None, current.state.crawl_id):
            raise BadMessage(
                f"a seed with no URL needs the newest crawl named {seed.crawl!r}, and there is no such"
            )
        return current

    def _crawl_for(self, tx: Transaction, seed: ValidatedSeed) -> CrawlLifecycle:
        """Finds, reopens or defines the seed's crawl.

        A seed with a crawl id is from a command that starts or resumes exactly that crawl. A seed with only a
        name joins the newest crawl of that name, unless it says `fresh`.
        """
        current = self._newest_crawl(tx, seed.crawl)
        if current is None or seed.crawl_id not in (None, current.state.crawl_id):
            return self._define(tx, seed, replaced=current)

        state = current.state
        if seed.fresh and not seed.crawl_id:
            if not _is_of_same_batch(seed, state):
                return self._define(tx, seed, replaced=current)
            state.fresh_seed_at = seed.published_at

        old_options = state.definition.options
        new_options = with_options(old_options, seed.options)
        is_same_crawl = old_options.same_crawl(new_options)
        if not is_same_crawl and state.ended and not seed.crawl_id:
            return self._define(tx, seed, replaced=current)

        changes_limits = bool(old_options.differences(new_options))
        may_change_limits = bool(seed.crawl_id or state.ended)
        if not is_same_crawl or (changes_limits and not may_change_limits):
            raise BadMessage(contradiction(seed.crawl, old_options, new_options))

        if changes_limits:
            state.definition = replace(state.definition, options=new_options)
            if lowers_a_limit(old_options, new_options) and not self._worker.is_from_first_release:
                current.recall_budget(state.definition.lowerings + 1)
            tx.send_control(state.definition)
            current.request_reports()
        has_more_to_do = state.ended == "dry" or self._has_resumed_sites(state)
        reopens = changes_limits or not seed.crawl_id or has_more_to_do
        if state.ended and reopens and not seed.refresh:
            current.open(tx, fresh_budget=not seed.crawl_id)
            self._resume_if_paused(tx, state)
        return current

    def _has_resumed_sites(self, state: CrawlState) -> bool:
        """Whether a finished crawl may have skipped URLs that it is now free to fetch."""
        if self._worker.is_from_first_release or state.ended != "done":
            return False
        if SITE_STOPPED not in state.counts().skipped:
            return False
        return bool(self._control_view.resumed_sites(state.crawl_id))

    def _define(
        self, tx: Transaction, seed: ValidatedSeed, replaced: CrawlLifecycle | None
    ) -> CrawlLifecycle:
        crawl_id = seed.crawl_id or new_crawl_id(seed)
        if self._is_id_taken(tx, crawl_id, seed.crawl):
            raise BadMessage(
                f"the id {crawl_id} belongs to a crawl that has been replaced or deleted, or has another name"
            )
        options = with_options(CrawlOptions(), seed.options)
        definition = CrawlDefinition(
            crawl_id=crawl_id,
            name=seed.crawl,
            options=options,
            seeds_digest=seed.seeds_digest,
            since=first_day(options.published_since, seed.published_at),
            scoring=1 if self._worker.is_from_first_release else CURRENT_SCORING,
        )
        if replaced:
            replaced.close("replaced")
        tx.send_control(definition)
        tx[CRAWL_IDS].put(seed.crawl, value=crawl_id)

        crawl = self._activate(tx, CrawlState(definition=definition, created_at=tx.now))
        if seed.fresh:
            crawl.state.fresh_seed_at = seed.published_at
        orphaned_progress = tx[ORPHANED_PROGRESS].get(crawl_id)
        if orphaned_progress:
            crawl.state.partitions = orphaned_progress
            tx[ORPHANED_PROGRESS].delete(crawl_id)
        crawl.open(tx, fresh_budget=not orphaned_progress)
        # Example pages are fetched as seeds are, but they do not widen the scope.
        for example_url in options.like:
            crawl.add_seed(tx, check_seed_url(example_url), seed.meta, new_root=None)
        return crawl

    def _is_id_taken(self, tx: Transaction, crawl_id: str, name: str) -> bool:
        if tx[CRAWLS].has(crawl_id) or crawl_id in self._active or self._is_deleted(crawl_id):
            return True
        # The control topic may have this crawl under the same name, from a commit that a crash undid.
        known = self._control_view.crawls.get(crawl_id)
        return known is not None and known.definition.name != name

    def _new_root(self, state: CrawlState, seed_url: str) -> str | None:
        """Returns the host, prefix or site that the seed adds to the crawl's scope, if it adds any."""
        root = root_of(seed_url, state.definition.options.scope)
        known = self._control_view.crawls.get(state.crawl_id)
        if known and root in known.scope.roots:
            return None
        return root

    # Which crawls are in memory

    def _load(self, tx: Transaction, crawl_id: str) -> CrawlLifecycle | None:
        if crawl_id in self._active:
            return self._active[crawl_id]
        state = tx[CRAWLS].get(crawl_id)
        if state is None:
            return None
        return self._activate(tx, state)

    def _activate(self, tx: Transaction, state: CrawlState) -> CrawlLifecycle:
        crawl = CrawlLifecycle(state, tx.now)
        self._active[state.crawl_id] = crawl
        tx[COORDINATED_CRAWLS].put(state.crawl_id, value=True)
        return crawl

    def _unload(self, tx: Transaction, state: CrawlState) -> None:
        del self._active[state.crawl_id]
        tx[COORDINATED_CRAWLS].delete(state.crawl_id)
        if state.delete_pending:
            tx[CRAWLS].delete(state.crawl_id)
            self._deleted_here.add(state.crawl_id)

    def _mark_for_deletion(self, tx: Transaction, state: CrawlState) -> None:
        state.delete_pending = True
        name = state.definition.name
        if tx[CRAWL_IDS].get(name) == state.crawl_id:
            tx[CRAWL_IDS].delete(name)

    def _is_deleted(self, crawl_id: str) -> bool:
        return crawl_id in self._deleted_here or crawl_id in self._control_view.deleted
