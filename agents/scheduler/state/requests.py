"""Makes a site queue's next request. The fetcher starts it once the commit is durable."""

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl
from trotline.agents.scheduler.frontier.visits import VISITS
from trotline.agents.scheduler.scoring.focus import read_options_for
from trotline.agents.scheduler.state.resources import WaitingResource
from trotline.agents.scheduler.state.site_queue import InFlightRequest, SiteQueue
from trotline.agents.transaction import Transaction
from trotline.agents.web.urls import split
from trotline.schemas.fetches import Request
from trotline.schemas.journal import RequestSent, Score


def request_url(
    tx: Transaction, queue: SiteQueue, crawl_url: CrawlUrl, score: Score | None, run: int
) -> None:
    """Requests the URL, or first the robots.txt that governs it. A retry has no score."""
    if not queue.robots.is_known_allowed(crawl_url.id, tx.now):
        _request_robots_txt(tx, queue, split(crawl_url.url).origin)
        return

    crawl_url.last_run = run
    queue.waiting_since = None
    queue.frontier.start_request(crawl_url)
    request = _new_request(tx, queue, crawl_url.url)
    request.read_options = read_options_for(queue.crawl, crawl_url.url, queue.stored.frontier.anchor_sample)
    request.may_list = crawl_url.is_seed or crawl_url.is_sitemap
    request.depth = crawl_url.depth
    request.meta = crawl_url.meta
    request.found_on = crawl_url.found_on
    request.requested_url = crawl_url.requested_url
    if request.read_options.documents:
        request.link_text = crawl_url.attachment_name or crawl_url.features.anchor
    visit = tx[VISITS].get(queue.crawl_id, crawl_url.id) if crawl_url.may_have_visit else None
    request.validators = visit.validators if visit else None
    in_flight = InFlightRequest(tx.now, url_id=crawl_url.id)
    _send(tx, queue, request, in_flight, attempt=crawl_url.failed_attempts + 1, score=score)


def request_resource(tx: Transaction, queue: SiteQueue, waiting: WaitingResource) -> None:
    """Requests what a page in a browser has asked for, or first the robots.txt that governs it."""
    origin = split(waiting.request.url).origin
    if not queue.robots.get(origin).is_known(tx.now):
        _request_robots_txt(tx, queue, origin, is_for_resource=True)
        return

    queue.resources.waiting.remove(waiting)
    queue.stored.resource_requests += 1
    queue.frontier.stats.resource_requests += 1
    request = _new_request(tx, queue, waiting.request.url)
    request.resource = waiting.request.resource
    _send(tx, queue, request, InFlightRequest(tx.now, resource=waiting), attempt=1)


def _request_robots_txt(
    tx: Transaction, queue: SiteQueue, origin: str, *, is_for_resource: bool = False
) -> None:
    robots = queue.robots.get(origin)
    request = _new_request(tx, queue, robots.location or f"{origin}/robots.txt")
    request.robots_for = origin
    in_flight = InFlightRequest(tx.now, is_needed_for_resource=is_for_resource)
    _send(tx, queue, request, in_flight, attempt=robots.attempts + 1)


def request_robots_txt_for_other_site(tx: Transaction, queue: SiteQueue) -> None:
    robots_request = queue.robots_requests.pop()
    request = _new_request(tx, queue, robots_request.url)
    request.robots_for = robots_request.origin
    _send(tx, queue, request, InFlightRequest(tx.now, robots_request=robots_request), attempt=1)


def _new_request(tx: Transaction, queue: SiteQueue, url: str) -> Request:
    request_id = f"{tx.partition}-{tx.journal.number}-{len(tx.requests)}"
    return Request(
        id=request_id, crawl_id=queue.crawl_id, site=queue.site, url=url, control=tx.journal.control
    )


def _send(
    tx: Transaction,
    queue: SiteQueue,
    request: Request,
    in_flight: InFlightRequest,
    attempt: int,
    score: Score | None = None,
) -> None:
    queue.in_flight[request.id] = in_flight
    queue.served_at = tx.now
    tx.requests.append(request)
    sent = RequestSent(id=request.id, crawl_id=queue.crawl_id, url=request.url, attempt=attempt, score=score)
    if request.resource:
        sent.for_page = request.resource.page_url
    tx.log_decision(sent)
