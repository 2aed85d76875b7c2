"""Does what a crawl's coordinator has asked for with its failed URLs.

Each function stops when the commit is full, and must then be called again.
"""

from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import CRAWL_URLS, CrawlUrl
from trotline.agents.scheduler.state import known_urls
from trotline.agents.scheduler.state.crawl_partition import CrawlPartition
from trotline.agents.scheduler.state.last_tries import LAST_TRIES, forget_last_try, start_last_try
from trotline.agents.scheduler.state.working_set import WorkingSet
from trotline.agents.transaction import Transaction
from trotline.agents.web.urls import split
from trotline.schemas.journal import UrlRequeued
from trotline.schemas.stats import total


def queue_last_tries(tx: Transaction, loaded: WorkingSet, crawl_partition: CrawlPartition) -> None:
    """Queues the URLs that failed for a cause that may pass, just before the crawl would end."""
    rows = tx[LAST_TRIES].under(crawl_partition.crawl_id)
    crawl_partition.has_unreported_changes = True
    last_url_id = ""
    while not tx.is_full:
        url_id = next(rows.scan(start=last_url_id), None)
        if url_id is None:
            crawl_partition.budget.last_tries_done = crawl_partition.budget.grant.last_tries
            return
        crawl_url = rows.require(url_id)
        queue = loaded.queue_for_update(tx, crawl_partition.crawl_id, split(crawl_url.url).site)
        start_last_try(tx, queue, crawl_url)
        last_url_id = url_id


def release_failures(tx: Transaction, crawl_partition: CrawlPartition) -> None:
    """Publishes the failures that were held back, now that the run will not try them again."""
    crawl_partition.has_unreported_changes = True
    for _ in crawl_partition.failures.release_held():
        if tx.is_full:
            return
    crawl_partition.budget.releases_done = crawl_partition.budget.grant.releases


def queue_failed_urls(tx: Transaction, loaded: WorkingSet, crawl_partition: CrawlPartition) -> None:
    """This is --retry-failed. It goes through all URLs, because the first release listed no failures."""
    budget = crawl_partition.budget
    urls = tx[CRAWL_URLS].under(crawl_partition.crawl_id)
    crawl_partition.has_unreported_changes = True

    url_ids = []
    if total(crawl_partition.stats.failed):
        url_ids = known_urls.next_url_ids(tx, crawl_partition.crawl_id, after=budget.retried_to)
    for url_id in url_ids:
        if tx.is_full:
            return
        budget.retried_to = url_id
        finished = urls.require(url_id)
        if finished.state == "failed":
            _retry(tx, loaded, crawl_partition, finished)

    if len(url_ids) < known_urls.SCANNED_PER_COMMIT:
        budget.retries_done = budget.grant.retries
        budget.retried_to = ""


def _retry(tx: Transaction, loaded: WorkingSet, crawl_partition: CrawlPartition, finished: CrawlUrl) -> None:
    url = split(finished.url)
    queue = loaded.queue_for_update(tx, crawl_partition.crawl_id, url.site)
    loaded.sites[url.site].forget_challenge()
    queue.robots.forget_failure(url.origin)

    crawl_url = crawl_partition.failures.as_it_failed(finished.id)
    if crawl_url is None:
        # The first release kept only its address.
        crawl_url = replace(finished, state="queued", reason="", order=queue.frontier.next_order())
    forget_last_try(tx, queue, finished.id)
    queue.frontier.unfinish(finished)
    queue.frontier.put_back(replace(crawl_url, failed_attempts=0, is_last_try=False, met_sign_in=False))
    tx.log_decision(UrlRequeued(crawl_id=queue.crawl_id, url=finished.url))
