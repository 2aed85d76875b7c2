"""Skips the URLs of a site that a person has stopped, and queues them again when the site is resumed.

A finished URL loses its place and its features, so a copy of each is kept here.
"""

from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl, Rejection
from trotline.agents.scheduler.frontier.queues import rank_by_order
from trotline.agents.scheduler.state.site_queue import SITE_QUEUES, SiteQueue
from trotline.agents.transaction import Transaction
from trotline.schemas.journal import UrlRequeued
from trotline.schemas.stats import SITE_STOPPED
from trotline.streams.state.tables import Table, as_json

STOPPED_BY_COMMAND = Rejection("skipped", SITE_STOPPED, "`trotline resume --site` lifts this")
STOPPED_URLS = Table("stopped URLs", "crawl/{crawl}/site/{site}/stopped/{rank}", as_json(CrawlUrl))


def has_stopped_urls(tx: Transaction, crawl_id: str, site: str) -> bool:
    stored = tx[SITE_QUEUES].get(crawl_id, site)
    return stored is not None and stored.frontier.stopped.size > 0


def skip_and_keep(tx: Transaction, queue: SiteQueue) -> None:
    """Skips as many of the queue's URLs as this commit has room for."""
    frontier = queue.frontier
    rows = tx[STOPPED_URLS].under(queue.crawl_id, queue.site)
    while not tx.is_full:
        best = frontier.best()
        crawl_url = best.crawl_url if best else frontier.next_retry()
        if crawl_url is None:
            return
        frontier.stored.stopped.push(rows, rank_by_order(crawl_url.order), replace(crawl_url, rank=""))
        queue.reject(tx, crawl_url, STOPPED_BY_COMMAND)


def requeue_stopped(tx: Transaction, queue: SiteQueue) -> bool:
    """Returns False if the commit filled up first."""
    stopped = queue.frontier.stored.stopped
    rows = tx[STOPPED_URLS].under(queue.crawl_id, queue.site)
    while stopped.size and not tx.is_full:
        crawl_url = stopped.peek(rows)
        stopped.remove(rows, stopped.first_rank)
        # A person may have seeded it since.
        if queue.frontier.require(crawl_url.id).reason == SITE_STOPPED:
            _requeue(tx, queue, crawl_url)
    return not stopped.size


def _requeue(tx: Transaction, queue: SiteQueue, crawl_url: CrawlUrl) -> None:
    frontier = queue.frontier
    frontier.unfinish(frontier.require(crawl_url.id))
    frontier.put_back(crawl_url)
    tx.log_decision(UrlRequeued(crawl_id=queue.crawl_id, url=crawl_url.url))
