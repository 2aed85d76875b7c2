"""Links that have come in bulk, as from a sitemap or a list of seeds, and wait to enter the frontier.

Queueing a link takes far longer than storing it. So a large message is only stored when it arrives, and the
messages behind it are not held up. Its links are then queued in slices, between the worker's other commits.
"""

import msgspec
from msgspec import field
from msgspec.structs import replace

from trotline.agents.scheduler.frontier.queues import DiskQueue, rank_by_order
from trotline.schemas.links import Urls
from trotline.streams.state.store import State
from trotline.streams.state.tables import Table, as_json

_LINKS_PER_SLICE = 100
# A seed costs more, since it often brings a new site.
_MAX_SEEDS_AT_ONCE = 20


class LinkSlice(msgspec.Struct):
    offset: int  # That of its message in the urls topic.
    urls: Urls


LINK_BACKLOG = Table("link backlog", "crawl/{crawl}/backlog/{rank}", as_json(LinkSlice))


class BacklogState(msgspec.Struct, omit_defaults=True):
    queue: DiskQueue = field(default_factory=DiskQueue)
    last_order: int = 0
    links: int = 0


class LinkBacklog:
    def __init__(self, state: State, crawl_id: str, stored: BacklogState) -> None:
        self._stored = stored
        self._rows = state[LINK_BACKLOG].under(crawl_id)
        self.taken_in_commit = 0  # The number of the last commit that took a slice.

    def __bool__(self) -> bool:
        return self._stored.queue.size > 0

    def must_wait(self, urls: Urls) -> bool:
        """A crawl's links keep their order, so even a few wait behind those that are waiting already."""
        limit = _MAX_SEEDS_AT_ONCE if urls.run else _LINKS_PER_SLICE
        return len(urls.links) > limit or bool(self)

    def add(self, urls: Urls, offset: int) -> None:
        self._stored.links += len(urls.links)
        for start in range(0, len(urls.links), _LINKS_PER_SLICE):
            self._stored.last_order += 1
            some_urls = replace(urls, links=urls.links[start : start + _LINKS_PER_SLICE])
            rank = rank_by_order(self._stored.last_order)
            self._stored.queue.push(self._rows, rank, LinkSlice(offset, some_urls))

    def first_offset(self) -> int:
        return self._stored.queue.peek(self._rows).offset

    def pop(self, commit_number: int) -> Urls:
        self.taken_in_commit = commit_number
        queue = self._stored.queue
        urls = queue.peek(self._rows).urls
        queue.remove(self._rows, queue.first_rank)
        self._stored.links -= len(urls.links)
        return urls
