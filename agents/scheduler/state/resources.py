"""The requests that pages in a browser have for this site. They go before the site's own URLs.

The page may be another site's, and in another worker's browser. The response reaches it by the fetches topic.
"""

import msgspec

from trotline.agents.scheduler.frontier.frontier import Frontier
from trotline.agents.transaction import Transaction
from trotline.agents.web.urls import split
from trotline.schemas.fetches import ResourceResponse
from trotline.schemas.rendering import MAX_RESOURCE_WAIT_SECONDS, MissingResource, ResourceRequest
from trotline.streams.topics import Topic


class WaitingResource(msgspec.Struct):
    request: ResourceRequest
    expires_at: float  # By then its page has given up, or has died with its worker.


class ResourceQueue:
    """First in, first out. It is short, since each page has only a few requests here at a time."""

    def __init__(self, frontier: Frontier, stored: list[WaitingResource]) -> None:
        self._frontier = frontier
        self.waiting = stored

    def __bool__(self) -> bool:
        return bool(self.waiting)

    def add(self, request: ResourceRequest, now: float) -> None:
        # The crawl must not end before the response is in.
        self._frontier.add_pending_work()
        self.waiting.append(WaitingResource(request, now + MAX_RESOURCE_WAIT_SECONDS))

    def drop(self, waiting: WaitingResource) -> None:
        self.waiting.remove(waiting)
        self._frontier.finish_pending_work()

    def drop_those_of(self, render_id: str) -> None:
        for waiting in list(self.waiting):
            if waiting.request.resource.render_id == render_id:
                self.drop(waiting)

    def refuse(
        self, tx: Transaction, waiting: WaitingResource, reason: str, detail: str, *, may_pass: bool
    ) -> None:
        self.drop(waiting)
        resource = waiting.request.resource
        missing = MissingResource(waiting.request.url, resource.kind, reason, detail, may_pass)
        response = ResourceResponse(resource_id=resource.id, missing=missing)
        tx.send_after_commit(Topic.FETCHES, resource.partition, split(resource.page_url).site, response)
