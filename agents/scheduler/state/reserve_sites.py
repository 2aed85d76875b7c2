"""Keeps a crawl's less promising sites on disk, so that memory does not grow with the number of sites.

Only a site that is doing nothing but waiting for its turn can be moved there. It comes back when there is
room, when its best URL beats that of a site in memory, or when a link or a command arrives for it.
"""

from trotline.agents.scheduler.frontier.queues import DiskQueue, SitePriorityQueue, rank_by_score, score_in
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.streams.state.store import State
from trotline.streams.state.tables import AS_TEXT, Table

# For each crawl and partition. That many sites ask for more pages than a worker can read.
MAX_WAITING_SITES = 400
# Sites are unloaded only at the end of a commit. Until then, it may have loaded this many too many.
_MAX_EXTRA_SITES = 100

# Its values are sites.
RESERVE_SITES = Table("reserve sites", "crawl/{crawl}/reserve/{rank}", AS_TEXT)


class ReserveSites:
    def __init__(self, state: State, crawl_id: str, stored: DiskQueue) -> None:
        self._stored = stored
        self._rows = state[RESERVE_SITES].under(crawl_id)
        # The sites in memory that could be moved to disk, by their best score.
        self._movable = SitePriorityQueue()

    def __len__(self) -> int:
        return self._stored.size

    def note_site(self, queue: SiteQueue, *, due_soon: bool) -> None:
        """Call it whenever a site in memory has been rescheduled."""
        if queue.next_new and due_soon and queue.only_awaits_its_turn:
            self._movable.set(queue.site, queue.next_new.score.total)
        else:
            self._movable.set(queue.site, None)

    def site_to_load(self) -> str | None:
        if not self._stored.size:
            return None
        # Some room is left, or each site that is done with a request would push out the one loaded for it.
        has_room = len(self._movable) < MAX_WAITING_SITES / 2
        if has_room or score_in(self._stored.first_rank) > self._movable.first_priority():
            return self._stored.peek(self._rows)
        return None

    @property
    def must_unload_first(self) -> bool:
        return len(self._movable) >= MAX_WAITING_SITES + _MAX_EXTRA_SITES

    def site_to_unload(self) -> str | None:
        return self._movable.first_site() if len(self._movable) > MAX_WAITING_SITES else None

    def add(self, queue: SiteQueue) -> None:
        """The caller must save the queue, which is then unloaded."""
        score = self._movable.priority_of(queue.site)
        self._movable.set(queue.site, None)
        queue.stored.reserve_rank = rank_by_score(score, order=0) + queue.site
        self._stored.push(self._rows, queue.stored.reserve_rank, queue.site)

    def remove(self, queue: SiteQueue) -> None:
        """The caller must save the queue."""
        self._stored.remove(self._rows, queue.stored.reserve_rank)
        queue.stored.reserve_rank = ""
