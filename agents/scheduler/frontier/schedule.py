"""When each page of a standing crawl is next due. The schedule is a queue on disk, one for each site."""

import msgspec

from trotline.agents.scheduler.frontier.queues import DiskQueue
from trotline.agents.scheduler.scoring.change_rates import History
from trotline.schemas.wire import timestamp
from trotline.streams.state.store import State
from trotline.streams.state.tables import AS_TEXT, Table, as_json

# A site's dates are ignored after this many have been wrong, and a few more for each that was right.
_WRONG_HINTS_ALLOWED = 20
_WRONG_HINTS_PER_RIGHT = 4
_TIME_DIGITS = 12
_DAY_LENGTH = len("2026-12-25")


class Plan(msgspec.Struct, kw_only=True, omit_defaults=True):
    visited_at: float
    rank: str = ""  # Its key in the schedule. It is empty while the page is being visited.
    history: History = msgspec.field(default_factory=History)
    version: int = 0  # That of its last record.
    hinted_date: str = ""  # The last date that a sitemap or a feed gave for it.
    is_hinted: bool = False  # That date has brought its next visit forward.
    was_missing: bool = False  # It was missing while its site answered, and has not been back since.


class ScheduleState(msgspec.Struct, kw_only=True, omit_defaults=True):
    queue: DiskQueue = msgspec.field(default_factory=DiskQueue)
    right_hints: int = 0
    wrong_hints: int = 0
    alerted_at: float = 0.0


PLANS = Table("revisit plans", "crawl/{crawl}/plan/{url_id}", as_json(Plan))
SCHEDULE = Table("schedule", "crawl/{crawl}/site/{site}/due/{rank}", AS_TEXT)
GROUP_HISTORIES = Table("group histories", "crawl/{crawl}/history/{kind}/{directory}", as_json(History))


def _due_at_in(rank: str) -> float:
    return int(rank[:_TIME_DIGITS], 16) / 1000


class Schedule:
    def __init__(self, state: State, crawl_id: str, site: str, stored: ScheduleState) -> None:
        self.stored = stored
        self.plans = state[PLANS].under(crawl_id)
        self._rows = state[SCHEDULE].under(crawl_id, site)
        # The visits that hints have brought forward, until they are journalled.
        self.moved: list[tuple[str, float]] = []

    @property
    def first_due_at(self) -> float | None:
        return _due_at_in(self.stored.queue.first_rank) if self.stored.queue.size else None

    def put(self, url_id: str, plan: Plan, due_at: float) -> None:
        if plan.rank:
            self.stored.queue.remove(self._rows, plan.rank)
        due_milliseconds = int(due_at * 1000) + 1  # It is rounded up, so that no visit comes early.
        plan.rank = f"{due_milliseconds:0{_TIME_DIGITS}x}{url_id[:8]}"
        self.stored.queue.push(self._rows, plan.rank, url_id)
        self.plans.put(url_id, value=plan)

    def pop(self) -> tuple[str, Plan]:
        url_id = self.stored.queue.peek(self._rows)
        plan = self.plans.require(url_id)
        self.stored.queue.remove(self._rows, plan.rank)
        plan.rank = ""
        self.plans.put(url_id, value=plan)
        return url_id, plan

    def take_hint(self, url_id: str, url: str, date: str, shortest: float) -> None:
        """Brings a visit forward if a sitemap or a feed has a new date for its page."""
        stored = self.stored
        is_trusted = stored.wrong_hints < _WRONG_HINTS_ALLOWED + _WRONG_HINTS_PER_RIGHT * stored.right_hints
        plan = self.plans.get(url_id) if is_trusted else None
        if plan is None or not plan.rank or date == plan.hinted_date:
            return
        # With no earlier date to compare it with, only one after the last visit is news.
        is_news = bool(plan.hinted_date) or date > timestamp(plan.visited_at)[:_DAY_LENGTH]
        plan.hinted_date = date
        due_at = plan.visited_at + shortest
        if is_news and due_at < _due_at_in(plan.rank):
            plan.is_hinted = True
            self.put(url_id, plan, due_at)
            self.moved.append((url, due_at))
        else:
            self.plans.put(url_id, value=plan)

    def count_hint(self, plan: Plan, *, has_changed: bool) -> None:
        if not plan.is_hinted:
            return
        plan.is_hinted = False
        if has_changed:
            self.stored.right_hints += 1
        else:
            self.stored.wrong_hints += 1
