"""Keeps the URLs that failed for a cause that may pass, and gives each one more try before its crawl ends.

Until then they count as failed, so a crawl that is stopped reports them. The coordinator says when.
"""

from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.agents.transaction import Transaction
from trotline.agents.web.urls import split
from trotline.streams.state.tables import Table, as_json

# Each URL is as it was before it failed.
LAST_TRIES = Table("last tries", "crawl/{crawl}/last-try/{id}", as_json(CrawlUrl))


def keep_for_last_try(tx: Transaction, queue: SiteQueue, crawl_url: CrawlUrl) -> None:
    """Call it just before the URL is finished as failed."""
    # A standing crawl has no end, and comes back to the URL anyway.
    if crawl_url.is_last_try or crawl_url.guess == "sitemap" or queue.crawl.definition.options.revisit:
        return
    rows = tx[LAST_TRIES].under(queue.crawl_id)
    if not rows.has(crawl_url.id):
        queue.frontier.stats.last_tries += 1
    rows.put(crawl_url.id, value=replace(crawl_url, rank="", is_last_try=True))
    queue.frontier.failures.hold(crawl_url.id)


def forget_last_try(tx: Transaction, queue: SiteQueue, url_id: str) -> None:
    if tx[LAST_TRIES].has(queue.crawl_id, url_id):
        tx[LAST_TRIES].delete(queue.crawl_id, url_id)
        queue.frontier.stats.last_tries -= 1


def start_last_try(tx: Transaction, queue: SiteQueue, crawl_url: CrawlUrl) -> None:
    frontier = queue.frontier
    forget_last_try(tx, queue, crawl_url.id)

    finished = frontier.require(crawl_url.id)
    if finished.state != "failed" and finished.reason != "bad-sitemap":
        return  # A person has seeded it again since.
    origin = split(crawl_url.url).origin
    robots = queue.robots.get(origin)
    if robots.failure:
        queue.robots.put(origin, robots.for_one_more_attempt())

    frontier.unfinish(finished)
    frontier.put_back(crawl_url)
