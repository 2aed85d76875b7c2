"""Publishes each site's status: at once when its gear changes, it refuses or is paused; else now and then."""

from typing import NamedTuple

from trotline.agents.scheduler.politeness.throttle import Gear
from trotline.agents.scheduler.state.site import Site
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.agents.transaction import Transaction
from trotline.schemas.status import SiteStatus, site_key
from trotline.streams.topics import Topic

_REFRESH_SECONDS = 15


class _Summary(NamedTuple):
    """A change in any of these is published at once."""

    gear: Gear
    refusals: int
    retry_after: float
    crawl_delay: float


class _Published(NamedTuple):
    at: float
    summary: _Summary
    requests: int


class SiteStatusPublisher:
    def __init__(self) -> None:
        self._last_published: dict[SiteQueue, _Published] = {}

    def publish_if_due(self, tx: Transaction, site: Site, queue: SiteQueue, *, is_paused: bool) -> None:
        throttle = site.throttle
        if not throttle.sent_at:
            return
        summary = _Summary(throttle.gear, throttle.refusals, throttle.retry_after, throttle.crawl_delay)
        last = self._last_published.get(queue)
        requests = queue.request_count
        # No later commit would bring a paused site's count up to date.
        has_final_count = is_paused and last is not None and requests != last.requests
        if last is None or has_final_count or summary != last.summary or tx.now >= last.at + _REFRESH_SECONDS:
            self._last_published[queue] = _Published(tx.now, summary, requests)
            _publish(tx, site, queue, busy=True)

    def publish_idle(self, tx: Transaction, site: Site, queue: SiteQueue) -> None:
        """Says that the crawl has nothing more to do on the site, if it was ever said to be busy there."""
        if queue in self._last_published:
            del self._last_published[queue]
            _publish(tx, site, queue, busy=False)


def _publish(tx: Transaction, site: Site, queue: SiteQueue, *, busy: bool) -> None:
    throttle = site.throttle
    rejection = site.rejection(tx.now)
    status = SiteStatus(
        site=site.name,
        crawl_id=queue.crawl_id,
        at=tx.now,
        gear=throttle.gear,
        interval=round(throttle.interval(site.options), 3),
        cause=throttle.cause(site.options),
        refusals=throttle.refusals,
        refused_at=throttle.refused_at,
        blocked=rejection.detail if rejection else "",
        requests=queue.request_count,
        busy=busy,
    )
    tx.send_after_commit(Topic.SITES, tx.partition, site_key(queue.crawl_id, site.name), status)
