"""Spends a share of a site's requests on exploring, the more the poorer its recent pages have been.

What fetched pages teach can keep a crawl among pages that only mention its terms. So a second queue orders
URLs by what the links themselves say, and leaves out all that was learnt.
"""

import msgspec
from msgspec import field
from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl
from trotline.agents.scheduler.frontier.queues import DiskQueue, rank_by_score
from trotline.agents.scheduler.scoring.focus import Focus
from trotline.agents.scheduler.scoring.link_context import MAX_COMMIT_BYTES
from trotline.schemas.journal import Score
from trotline.schemas.stats import RELEVANT
from trotline.streams.state.store import State
from trotline.streams.state.tables import AS_TEXT, Table

# What is kept of the recent relevance, from one page to the next.
_DECAY = 0.8
# A URL that is deeper than this is explored only if a term is in its link or near it.
_MAX_BLIND_DEPTH = 2
_MIN_TRUST = 0.5

# Its values are URLs' ids.
EXPLORATION_QUEUE = Table("exploration queue", "crawl/{crawl}/site/{site}/explore/{rank}", AS_TEXT)


class ExplorationState(msgspec.Struct, omit_defaults=True):
    queue: DiskQueue = field(default_factory=DiskQueue)
    recent_relevance: float = 0.0
    credit: float = 0.0  # Each poor page adds to it, and each request that explores takes 1.


class Exploration:
    """Its methods change the URL's `exploration_rank`, so the caller must save the URL."""

    def __init__(self, state: State, crawl_id: str, site: str, stored: ExplorationState) -> None:
        self._state = state
        self._stored = stored
        self._rows = state[EXPLORATION_QUEUE].under(crawl_id, site)

    def place(self, crawl_url: CrawlUrl, score: Score, focus: Focus) -> None:
        """Puts a URL where its link score says, which may be out of the queue."""
        if not focus.learns or not focus.weights.exploration:
            return
        rank = ""
        if _is_worth_exploring(crawl_url, score):
            unlearnt = replace(score, source=0.0, siblings=0.0, words=0.0)
            rank = rank_by_score(unlearnt.own, crawl_url.order)
        if rank == crawl_url.exploration_rank:
            return
        self.remove(crawl_url)
        if rank and self._state.unwritten_bytes < MAX_COMMIT_BYTES:
            self._stored.queue.push(self._rows, rank, crawl_url.id)
            crawl_url.exploration_rank = rank

    def remove(self, crawl_url: CrawlUrl) -> None:
        if crawl_url.exploration_rank:
            self._stored.queue.remove(self._rows, crawl_url.exploration_rank)
            crawl_url.exploration_rank = ""

    def due_url_id(self) -> str | None:
        """Returns the id of the URL to explore, if the next request is to explore."""
        if self._stored.credit < 1 or not self._stored.queue.size:
            return None
        return self._stored.queue.peek(self._rows)

    def note_request(self, crawl_url: CrawlUrl) -> None:
        if crawl_url.id == self.due_url_id():
            self._stored.credit = round(self._stored.credit - 1, 3)

    def note_page(self, relevance: float, focus: Focus) -> None:
        if not focus.weights.exploration:
            return
        stored = self._stored
        stored.recent_relevance = round(_DECAY * stored.recent_relevance + (1 - _DECAY) * relevance, 3)
        shortfall = max(1 - stored.recent_relevance / RELEVANT, 0)
        # Credit does not pile up while there is nothing to explore.
        stored.credit = round(min(stored.credit, 1) + focus.weights.exploration * shortfall, 3)


def _is_worth_exploring(crawl_url: CrawlUrl, score: Score) -> bool:
    if crawl_url.state != "queued" or crawl_url.is_seed_or_sitemap:
        return False
    # What a person or a plug-in has put last stays there.
    if score.avoid < 1 or score.plugin < 0 or score.trust < _MIN_TRUST:
        return False
    return crawl_url.depth <= _MAX_BLIND_DEPTH or score.match + score.meaning + score.nearby > 0
