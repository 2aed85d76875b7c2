"""Brings each crawl's coordinator and partitions into agreement, once they have gone back to different times.

The partitions' counts are taken as the truth. Unspent budget is taken back, and granted anew. Reports and
grants go on from a higher number than any before, so that those from undone commits are ignored as repeats.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from trotline.agents.control.view import ControlView
from trotline.agents.coordinator.budget import PartitionProgress
from trotline.agents.coordinator.coordinator import COORDINATED_CRAWLS, ORPHANED_PROGRESS
from trotline.agents.coordinator.crawl_state import CRAWLS, CrawlState
from trotline.agents.coordinator.lifecycle import CrawlLifecycle
from trotline.agents.recovery.rollback import Logs, is_budget_key
from trotline.agents.scheduler.state.crawl_partition import ACTIVE_CRAWLS, PARTITION_BUDGETS, PartitionBudget
from trotline.agents.transaction import Transaction
from trotline.schemas.control import CrawlDefinition, decode_control
from trotline.schemas.errors import BadMessage
from trotline.schemas.journal import Commit
from trotline.schemas.progress import BudgetGrant, PartitionReport
from trotline.schemas.stats import CrawlCounts
from trotline.schemas.wire import MAX_MESSAGE_BYTES, encode
from trotline.streams.state.store import State
from trotline.streams.stored_log import StoredLog
from trotline.streams.topics import Topic, partition_of

# No partition sends more reports or grants in a second, so a number made from the time is higher than all.
_NUMBERS_PER_SECOND = 1000


class _CrawlRows:
    """The few rows of a changelog that are about whole crawls. The frontier would not fit in memory."""

    def __init__(self, changelog: StoredLog) -> None:
        self._rows: dict[bytes, bytes | None] = {}
        prefixes = (CRAWLS.prefix(), ACTIVE_CRAWLS.prefix())
        for batch in changelog.batches():
            for key, value, _ in batch.messages:
                if key and (key.startswith(prefixes) or is_budget_key(key)):
                    self._rows[key] = value

    def get(self, key: bytes) -> bytes | None:
        return self._rows.get(key)

    def keys_from(self, start: bytes) -> Iterator[bytes]:
        return iter(sorted(key for key, value in self._rows.items() if value and key >= start))


def _read_control(log: StoredLog) -> ControlView:
    control_view = ControlView()
    for batch in log.batches():
        for message in batch.messages:
            try:
                control_view.apply(decode_control(message.value or b""))
            except BadMessage:
                continue  # The workers report it.
    return control_view


def reconcile(logs: Logs, partitions: int, now: float) -> list[str]:
    """Appends to the changelog and the status topic. Returns the names of the crawls that have work left."""
    control_view = _read_control(logs[Topic.CONTROL, 0])
    states = [State(_CrawlRows(logs[Topic.STATE, partition])) for partition in range(partitions)]
    unfinished = []
    for crawl_id, crawl in control_view.crawls.items():
        if crawl_id in control_view.deleted:
            continue
        name = crawl.definition.name
        crawl_state = _reconcile_crawl(crawl.definition, states, now)
        status = crawl_state.status(paused=crawl_id in control_view.paused)
        logs[Topic.STATUS, partition_of(name, partitions)].append({crawl_id.encode(): encode(status)})
        if not crawl_state.ended and name not in unfinished:
            unfinished.append(name)

    for partition, state in enumerate(states):
        writes = state.take_writes()
        if writes:
            logs[Topic.STATE, partition].append(writes)
    return unfinished


def _reconcile_crawl(definition: CrawlDefinition, states: list[State], now: float) -> CrawlState:
    crawl_id = definition.crawl_id
    budgets = []
    for state in states:
        stored = state[PARTITION_BUDGETS].get(crawl_id)
        budgets.append(stored or PartitionBudget(grant=BudgetGrant(crawl_id=crawl_id)))
    coordinator_partition = partition_of(definition.name, len(states))
    coordinator = states[coordinator_partition]
    crawl = coordinator[CRAWLS].get(crawl_id)

    has_gone_back = crawl is None or not _counts_agree(crawl, budgets)
    is_active = any(state[ACTIVE_CRAWLS].has(crawl_id) for state in states)
    if crawl and crawl.ended and not has_gone_back and not is_active:
        return crawl

    for state, budget in zip(states, budgets, strict=True):
        _restart_budget(budget, now)
        state[PARTITION_BUDGETS].put(crawl_id, value=budget)
    progress = {number: _progress(definition, number, budget) for number, budget in enumerate(budgets)}
    if crawl is None:
        # The coordinator has gone back to before the crawl began. Its seeds will define it again.
        coordinator[ORPHANED_PROGRESS].put(crawl_id, value=progress)
        return CrawlState(definition=definition, created_at=now, run=1)

    crawl.partitions = progress
    lifecycle = CrawlLifecycle(crawl, now)
    # A crawl that a person or its time limit has stopped stays so.
    if has_gone_back and crawl.ended in ("done", "max-pages"):
        journal = Commit(partition=coordinator_partition, number=0, now=now, control=0)
        lifecycle.open(Transaction(coordinator, journal, len(states), MAX_MESSAGE_BYTES), fresh_budget=False)
    else:
        lifecycle.request_reports()
    coordinator[CRAWLS].put(crawl_id, value=crawl)
    # The partition's next owner sends the grants of the crawls in this table.
    coordinator[COORDINATED_CRAWLS].put(crawl_id, value=True)
    return crawl


def _counts_agree(crawl: CrawlState, budgets: list[PartitionBudget]) -> bool:
    for partition, budget in enumerate(budgets):
        progress = crawl.partitions.get(partition)
        reported = progress.report.counts if progress else CrawlCounts()
        if reported.url_counts() != budget.saved_counts.url_counts():
            return False
    return True


def _restart_budget(budget: PartitionBudget, now: float) -> None:
    number = max(int(now * _NUMBERS_PER_SECOND), budget.reports, budget.grant.number)
    pages = budget.saved_counts.pages
    budget.grant = BudgetGrant(
        crawl_id=budget.grant.crawl_id, number=number, granted=pages, run=budget.grant.run
    )
    budget.returned = 0
    budget.last_tries_done = 0
    budget.releases_done = 0
    budget.retries_done = 0
    budget.reports = number


def _progress(definition: CrawlDefinition, partition: int, budget: PartitionBudget) -> PartitionProgress:
    report = PartitionReport(
        crawl=definition.name,
        crawl_id=definition.crawl_id,
        partition=partition,
        number=budget.reports,
        grant=budget.grant.number,
        returned=budget.returned,
        applied=budget.applied_offset,
        sent=budget.sent_offsets,
        in_flight=0,
        best=0.0,
        sites=0,
        counts=budget.saved_counts,
    )
    return PartitionProgress(report=report, grant=replace(budget.grant))
