"""Begins a refresh in one partition, by queueing its known URLs again."""

from trotline.agents.scheduler.frontier.crawl_url import (
    CRAWL_URLS,
    CrawlUrl,
    for_revisit,
    is_worth_revisiting,
    url_id_of,
)
from trotline.agents.scheduler.frontier.visits import VISITS, Visit
from trotline.agents.scheduler.state import known_urls
from trotline.agents.scheduler.state.crawl_partition import CrawlPartition
from trotline.agents.scheduler.state.departures import forget_departure
from trotline.agents.scheduler.state.last_tries import forget_last_try
from trotline.agents.scheduler.state.working_set import WorkingSet
from trotline.agents.transaction import Transaction
from trotline.agents.web.urls import split
from trotline.schemas.journal import UrlRequeued
from trotline.schemas.visits import Baselines

_SITEMAP_REASONS = ("sitemap", "bad-sitemap", "sitemap-limit")


def apply_baselines(tx: Transaction, crawl_partition: CrawlPartition, baselines: Baselines) -> None:
    crawl_id = crawl_partition.crawl_id
    for baseline in baselines.pages:
        url_id = url_id_of(crawl_id, baseline.url)
        known = tx[CRAWL_URLS].get(crawl_id, url_id)
        visit = tx[VISITS].get(crawl_id, url_id)
        if known and known.state == "fetched" and not known.last_run:
            # The first release fetched it, and kept nothing of it.
            known.depth = baseline.depth
            known.meta = baseline.meta
            tx[CRAWL_URLS].put(crawl_id, url_id, value=known)
            visit = _visit_of_first_release(known)
            visit.validators = baseline.validators
        if visit and visit.validators and visit.validators.sent_at == baseline.validators.sent_at:
            visit.reading = baseline.reading
            tx[VISITS].put(crawl_id, url_id, value=visit)
    if baselines.is_last:
        crawl_partition.budget.reader = baselines.reader


def _visit_of_first_release(finished: CrawlUrl) -> Visit:
    """A fetched page has a reason only if it gave no record."""
    if finished.reason:
        return Visit()
    return Visit(version=1, is_live=True)


def queue_known_urls(tx: Transaction, loaded: WorkingSet, crawl_partition: CrawlPartition) -> None:
    """It stops when the commit is full, and must then be called again."""
    budget = crawl_partition.budget
    run = budget.grant.refresh_run
    urls = tx[CRAWL_URLS].under(crawl_partition.crawl_id)
    crawl_partition.has_unreported_changes = True

    url_ids = known_urls.next_url_ids(tx, crawl_partition.crawl_id, after=budget.refreshed_to)
    for url_id in url_ids:
        if tx.is_full:
            return
        budget.refreshed_to = url_id
        known = urls.require(url_id)
        if not known.is_finished or known.last_run >= run:
            continue
        if is_worth_revisiting(known, was_page=tx[VISITS].has(crawl_partition.crawl_id, url_id)):
            _queue_again(tx, loaded, crawl_partition.crawl_id, known, run)

    if len(url_ids) < known_urls.SCANNED_PER_COMMIT:
        budget.refreshed_run = run
        budget.refreshed_to = ""


def _queue_again(tx: Transaction, loaded: WorkingSet, crawl_id: str, finished: CrawlUrl, run: int) -> None:
    url = split(finished.url)
    queue = loaded.queue_for_update(tx, crawl_id, url.site)
    frontier = queue.frontier
    if queue.stored.refreshed_in_run < run:
        # A site's limits count each refresh by itself.
        queue.stored.refreshed_in_run = run
        queue.stored.downloaded_bytes = 0
        queue.stored.listed_urls = 0
        queue.stored.departures_in_run = 0
        loaded.sites[url.site].forget_challenge()
    queue.robots.forget_failure(url.origin)

    if finished.state != "fetched":
        frontier.unfinish(finished)
    elif not tx[VISITS].has(crawl_id, finished.id):
        tx[VISITS].put(crawl_id, finished.id, value=_visit_of_first_release(finished))
    forget_last_try(tx, queue, finished.id)
    forget_departure(tx, queue, finished.id)

    crawl_url = for_revisit(finished, frontier.next_order())
    if finished.reason in _SITEMAP_REASONS and not crawl_url.is_sitemap:
        crawl_url.sitemap_number = frontier.next_sitemap_number()
    frontier.enqueue(crawl_url, queue.crawl.definition.options.max_depth)
    tx.log_decision(UrlRequeued(crawl_id=crawl_id, url=finished.url))
