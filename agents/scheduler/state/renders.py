"""One site queue's pages that wait for the renderer, or are in it.

Such a page's URL stays pending, but it does not hold its site's slot: its own resources need that.
"""

from typing import Literal

import msgspec
from msgspec import field

from trotline.agents.scheduler.frontier.frontier import Frontier
from trotline.agents.scheduler.frontier.queues import DiskQueue, rank_by_order
from trotline.agents.scheduler.quality.render_trials import RenderTrials, SiteTrials
from trotline.agents.transaction import Transaction
from trotline.schemas.verdicts import Verdict
from trotline.streams.state.tables import Table, as_json

# Why a page is rendered. One that is there for "auto" is judged again when its turn comes.
RenderReason = Literal["always", "auto", "spot check", "route", "as before"]


class QueuedRender(msgspec.Struct, kw_only=True):
    url_id: str
    reason: RenderReason
    # The verdict on the page as it was fetched. Its `page` is left out if that is too large to store.
    verdict: Verdict


class RenderState(msgspec.Struct, kw_only=True, omit_defaults=True):
    waiting: DiskQueue = field(default_factory=DiskQueue)
    running: dict[str, str] = field(default_factory=dict)  # By job id, its rank.
    trials: SiteTrials = field(default_factory=SiteTrials)


WAITING_RENDERS = Table("waiting renders", "crawl/{crawl}/site/{site}/render/{rank}", as_json(str))
# A page's row stays until its render has finished.
QUEUED_RENDERS = Table("queued renders", "crawl/{crawl}/site/{site}/rendering/{rank}", as_json(QueuedRender))


class RenderQueue:
    def __init__(self, frontier: Frontier, stored: RenderState) -> None:
        state = frontier.state
        self._frontier = frontier
        self._waiting = stored.waiting
        self._waiting_rows = state[WAITING_RENDERS].under(frontier.crawl_id, frontier.site)
        self._rows = state[QUEUED_RENDERS].under(frontier.crawl_id, frontier.site)
        self.running = stored.running
        self.trials = RenderTrials(state, frontier.crawl_id, frontier.site, stored.trials)

    def __len__(self) -> int:
        """Counts the pages that wait and those that are running."""
        return self._waiting.size + len(self.running)

    def add(self, render: QueuedRender) -> None:
        rank = rank_by_order(self._frontier.next_order())
        self._rows.put(rank, value=render)
        self._waiting.push(self._waiting_rows, rank, "")

    def first_waiting(self) -> QueuedRender | None:
        return self._rows.require(self._waiting.first_rank) if self._waiting.size else None

    def remove_first(self) -> None:
        self._rows.delete(self._take_first_rank())

    def start_first(self, job_id: str) -> None:
        self.running[job_id] = self._take_first_rank()

    def _take_first_rank(self) -> str:
        rank = self._waiting.first_rank
        self._waiting.remove(self._waiting_rows, rank)
        return rank

    def finish(self, job_id: str) -> QueuedRender:
        rank = self.running.pop(job_id)
        render = self._rows.require(rank)
        self._rows.delete(rank)
        return render

    def put_back(self, job_id: str) -> None:
        """The page waits again, in its old place. That counts as no failed attempt."""
        self._waiting.push(self._waiting_rows, self.running.pop(job_id), "")

    def cancel_running(self, tx: Transaction) -> None:
        for job_id in list(self.running):
            tx.cancelled_renders.append(job_id)
            self.put_back(job_id)
