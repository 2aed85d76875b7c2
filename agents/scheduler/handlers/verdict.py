"""Takes every verdict, and picks its handler by the purpose of the request.

To add a kind of request, write its handler, and add it to `Purpose`, `_purpose_of` and `_HANDLERS`. A request
that one site needs from another goes to that site's owner, as a `RobotsRequest` does, and waits there for
the same throttle as any other request.
"""

from collections.abc import Callable
from typing import Literal

from trotline.agents.scheduler.handlers.context import VerdictContext
from trotline.agents.scheduler.handlers.render_results import handle_rendered_page
from trotline.agents.scheduler.handlers.resource import handle_resource
from trotline.agents.scheduler.handlers.robots import (
    handle_robots_txt,
    handle_robots_txt_for_other_site,
    update_robots,
)
from trotline.agents.scheduler.handlers.url import handle_url
from trotline.agents.scheduler.state.site_queue import InFlightRequest, SiteQueue
from trotline.agents.scheduler.state.working_set import WorkingSet
from trotline.agents.transaction import Transaction
from trotline.agents.web.urls import split
from trotline.schemas.fetches import Failure
from trotline.schemas.verdicts import RobotsResponse, Verdict

Purpose = Literal["url", "resource", "robots.txt", "robots.txt for another site"]
Handler = Callable[[VerdictContext, InFlightRequest], None]

_HANDLERS: dict[Purpose, Handler] = {
    "url": handle_url,
    "resource": handle_resource,
    "robots.txt": handle_robots_txt,
    "robots.txt for another site": handle_robots_txt_for_other_site,
}


def _purpose_of(request: InFlightRequest) -> Purpose:
    if request.url_id:
        return "url"
    if request.resource:
        return "resource"
    if request.robots_request:
        return "robots.txt for another site"
    return "robots.txt"


def handle_verdict(tx: Transaction, loaded: WorkingSet, verdict: Verdict) -> None:
    """The verdict's request must be in flight."""
    context = _context_of(tx, loaded, verdict.request.crawl_id, verdict.request.site, verdict)
    context.crawl_partition.in_flight -= 1
    exchange = verdict.exchange
    if exchange.failure and exchange.failure.kind == "local":
        _handle_local_failure(context, exchange.failure)
        return

    request = context.queue.in_flight.pop(verdict.request.id)
    context.site.throttle = context.site.throttle.after_request(exchange.sent_at, exchange.answered_at)
    queue = context.queue
    # Revisits would otherwise bring every standing crawl to --site-megabytes in the end.
    is_standing = context.crawl.definition.options.revisit
    if not (is_standing and _may_be_for_revisit(queue, request)):
        queue.stored.downloaded_bytes += exchange.size

    last_order_before = queue.stored.frontier.last_order
    handler = _HANDLERS[_purpose_of(request)]
    handler(context, request)
    if request.url_id:
        queue.note_new_urls(request.url_id, last_order_before)


def _may_be_for_revisit(queue: SiteQueue, request: InFlightRequest) -> bool:
    if request.resource:
        return True
    if not request.url_id:
        return False
    return queue.frontier.require(request.url_id).is_revisit


def handle_render_verdict(tx: Transaction, loaded: WorkingSet, verdict: Verdict) -> None:
    """The verdict's job must be in the renderer."""
    context = _context_of(tx, loaded, verdict.request.crawl_id, verdict.request.site, verdict)
    handle_rendered_page(context)


def _handle_local_failure(context: VerdictContext, failure: Failure) -> None:
    """The site has seen nothing, so neither its pace nor the URL's attempts change."""
    context.queue.requeue_lost(context.verdict.request.id)
    if context.verdict.request.is_ahead:
        context.site.close_window()
    if failure.is_news:
        context.queue.notify(f"waiting, with every URL kept: {failure.detail}", alert="no-network")


def handle_robots_response(tx: Transaction, loaded: WorkingSet, response: RobotsResponse) -> None:
    """Takes the verdict on a robots.txt that another site's owner has fetched for one of our origins."""
    origin = response.robots_request.origin
    context = _context_of(tx, loaded, response.crawl_id, split(origin).site, response.verdict)
    is_awaited = context.queue.robots.get(origin).robots_request_id == response.robots_request.id
    if is_awaited:
        is_crawled = not context.queue.resources or context.scope.reaches(f"{origin}/")
        update_robots(context, origin, is_crawled=is_crawled)


def _context_of(
    tx: Transaction, loaded: WorkingSet, crawl_id: str, site: str, verdict: Verdict
) -> VerdictContext:
    queue = loaded.queue_for_update(tx, crawl_id, site)
    return VerdictContext(
        tx=tx,
        verdict=verdict,
        crawl=queue.crawl,
        crawl_partition=loaded.crawls[crawl_id],
        site=loaded.sites[site],
        queue=queue,
    )


def check_urls(verdict: Verdict) -> None:
    """Raises if the verdict names a malformed URL, so that no handler fails half way through."""
    urls = [verdict.location]
    if verdict.page:
        urls += [link.url for link in verdict.page.links]
    elif verdict.sitemap:
        urls += [link.url for link in verdict.sitemap.pages]
        urls += [link.url for link in verdict.sitemap.sitemaps]
    if verdict.robots:
        urls += verdict.robots.sitemaps
    for url in urls:
        if url:
            split(url)
