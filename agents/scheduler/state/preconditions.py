"""Finds the next URLs of a site queue, and finishes those at its front that may not be fetched.

A URL is checked only when it reaches the front, because by then robots.txt or a limit may have changed.
"""

from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl, Rejection
from trotline.agents.scheduler.frontier.guesses import STOPPED_GUESSING
from trotline.agents.scheduler.frontier.sitemaps import max_listed_urls
from trotline.agents.scheduler.politeness.robots import Robots
from trotline.agents.scheduler.state.departures import settle_departure
from trotline.agents.scheduler.state.last_tries import keep_for_last_try
from trotline.agents.scheduler.state.paging import settle_pager_if_idle
from trotline.agents.scheduler.state.revisits import plan_revisits, queue_due_revisit
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.agents.scheduler.state.sitemap_guesses import queue_guess_if_idle
from trotline.agents.transaction import Transaction
from trotline.agents.web.http.robots_txt import forbidding_rule
from trotline.agents.web.urls import split
from trotline.schemas.options import OperatorOptions
from trotline.schemas.verdicts import RobotsRequest

# A `RobotsRequest` that has had no response for this long is sent again.
_ROBOTS_REQUEST_TIMEOUT_SECONDS = 600
_MAX_RULE_LENGTH = 300
_BYTES_PER_MEGABYTE = 1e6


def reject_disallowed(
    tx: Transaction, queue: SiteQueue, options: OperatorOptions, site_rejection: Rejection | None
) -> bool:
    """Sets the queue's `next_new` and `next_retry`. Returns False if the commit filled up first.

    `site_rejection` is given if the whole site is stopped. All the queue's URLs are then finished with it.
    """
    queue.robots_wait_until = None
    queue.expire_expected_links(tx.now)
    max_depth = queue.crawl.definition.options.max_depth
    bounds = queue.crawl.definition.options.revisit_bounds

    while not tx.is_full:
        if bounds:
            plan_revisits(tx, queue, bounds)
        if site_rejection and queue.robots_requests:
            queue.robots_requests.reject_next(tx, site_rejection.detail)
            continue
        if queue.frontier.admit_one_too_deep(max_depth):
            continue
        if not site_rejection and (settle_pager_if_idle(tx, queue) or queue_guess_if_idle(tx, queue)):
            continue
        if not site_rejection and settle_departure(tx, queue):
            continue
        # A site that is stopped or given up keeps its schedule for later.
        if bounds and not site_rejection and queue_due_revisit(tx, queue, bounds):
            continue
        front = _load_front(queue, tx.now)
        if not _reject_one(tx, queue, front, options, site_rejection):
            _wait_for_robots_txt(tx, queue, front)
            return True

    queue.next_new = None
    queue.next_retry = None
    return False


def rejection_by_limit(queue: SiteQueue, options: OperatorOptions) -> Rejection | None:
    """Returns why this crawl has had enough of the site, if it has."""
    downloaded = queue.stored.downloaded_bytes
    if options.site_megabytes and downloaded > options.site_megabytes * _BYTES_PER_MEGABYTE:
        return Rejection("skipped", "site-megabytes", f"{queue.site} has sent {downloaded:,} bytes")
    if queue.is_junk_site(queue.crawl.approvals.thresholds):
        harvest = queue.stored.frontier.harvest
        detail = f"{harvest.junk:,.0f} of its {harvest.pages:,} pages were junk"
        return Rejection("skipped", "junk-site", detail)
    return None


def _load_front(queue: SiteQueue, now: float) -> list[CrawlUrl]:
    """Returns the next retry and the best new URL, as far as they exist."""
    queue.next_new = queue.frontier.next_new()
    queue.next_retry = queue.frontier.next_retry()
    front = []
    if queue.next_retry:
        front.append(queue.next_retry)
    if queue.next_new:
        front.append(queue.next_new.crawl_url)

    robots = queue.robots
    robots.allowed_until = {
        each.id: robots.allowed_until[each.id] for each in front if robots.is_known_allowed(each.id, now)
    }
    return front


def _reject_one(
    tx: Transaction,
    queue: SiteQueue,
    front: list[CrawlUrl],
    options: OperatorOptions,
    site_rejection: Rejection | None,
) -> bool:
    """Finishes the first of these URLs that may not be fetched. Returns whether there was one."""
    for crawl_url in front:
        rejection = site_rejection or _check_url(queue, crawl_url, options, tx.now)
        if rejection:
            if not site_rejection and rejection.disposition == "failed":
                # Its robots.txt could not be read, which is as far as a try at this URL can get.
                queue.frontier.failures.count_try(crawl_url, status=0)
            if not site_rejection and queue.robots.get(split(crawl_url.url).origin).may_pass:
                keep_for_last_try(tx, queue, crawl_url)
            queue.reject(tx, crawl_url, rejection)
            return True
    return False


def _check_url(
    queue: SiteQueue, crawl_url: CrawlUrl, options: OperatorOptions, now: float
) -> Rejection | None:
    """Returns why the URL may not be fetched. If its robots.txt is known and allows it, that is noted."""
    is_new_sitemap = crawl_url.is_sitemap and not crawl_url.is_revisit
    if is_new_sitemap and queue.stored.listed_urls >= max_listed_urls(queue.crawl.definition.options):
        return Rejection("skipped", "sitemap-limit")
    guesses = queue.stored.guesses.get(crawl_url.guess)
    if guesses and guesses.is_given_up and crawl_url.state == "queued":
        return Rejection("skipped", STOPPED_GUESSING)
    if crawl_url.id in queue.robots.allowed_until:
        return None

    robots = queue.robots.get(split(crawl_url.url).origin)
    if not robots.is_known(now):
        return None
    rejection = rejection_by_robots(robots, crawl_url.url, options)
    if rejection is None:
        queue.robots.allowed_until[crawl_url.id] = robots.expires_at
    return rejection


def rejection_by_robots(robots: Robots, url: str, options: OperatorOptions) -> Rejection | None:
    if robots.failure:
        return Rejection("failed", robots.failure.code, robots.failure.detail)
    rule = forbidding_rule(robots.rules or "", url)
    if rule:
        return Rejection("skipped", "robots", rule[:_MAX_RULE_LENGTH])
    if robots.crawl_delay > options.ceiling:
        detail = f"robots.txt asks for {robots.crawl_delay:g} s between requests"
        return Rejection("skipped", "crawl-delay", detail)
    return None


def _wait_for_robots_txt(tx: Transaction, queue: SiteQueue, front: list[CrawlUrl]) -> None:
    """Makes the queue wait if one of these URLs needs a robots.txt that it cannot request itself now."""
    for crawl_url in front:
        if crawl_url.id in queue.robots.allowed_until:
            continue
        origin = split(crawl_url.url).origin
        forward_robots_redirect(tx, queue, origin)
        wait_until = queue.robots.get(origin).wait_until
        if wait_until > tx.now:
            queue.next_new = None
            queue.next_retry = None
            queue.robots_wait_until = wait_until


def forward_robots_redirect(tx: Transaction, queue: SiteQueue, origin: str) -> None:
    """If the origin's robots.txt has redirected to another site, asks that site's owner to follow it."""
    robots = queue.robots.get(origin)
    if robots.wait_until > tx.now or not robots.location:
        return
    other_site = split(robots.location).site
    if other_site == queue.site:
        return

    request_id = str(tx.journal.number)
    request = RobotsRequest(id=request_id, crawl_id=queue.crawl_id, origin=origin, url=robots.location)
    tx.send_to_site(other_site, request, queue.sent_offsets)
    timeout_at = tx.now + _ROBOTS_REQUEST_TIMEOUT_SECONDS
    queue.robots.put(origin, replace(robots, robots_request_id=request_id, wait_until=timeout_at))
