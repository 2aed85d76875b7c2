"""Handles the response to a request for a robots.txt."""

from trotline.agents.scheduler.handlers.context import VerdictContext
from trotline.agents.scheduler.handlers.links import send_links
from trotline.agents.scheduler.handlers.throttle import update_throttle
from trotline.agents.scheduler.state.site_queue import InFlightRequest
from trotline.schemas.links import Link, Urls

# Retries back off from the site's interval. With a floor of 0, they back off from at least this.
_MIN_RETRY_SECONDS = 0.1


def handle_robots_txt(context: VerdictContext, request: InFlightRequest) -> None:
    verdict = context.verdict
    origin = verdict.request.robots_for or ""
    robots = context.queue.robots.get(origin)
    # One dead host must not slow down the rest of its site.
    if not robots.has_never_connected(verdict):
        update_throttle(context.tx, context.site, context.queue, verdict, is_retry=robots.attempts > 0)
    # A host that only serves a page's resources is not being crawled, and its sitemaps are of no use.
    is_crawled = not request.is_needed_for_resource or context.scope.reaches(f"{origin}/")
    update_robots(context, origin, is_crawled=is_crawled)


def handle_robots_txt_for_other_site(context: VerdictContext, request: InFlightRequest) -> None:
    assert request.robots_request
    update_throttle(context.tx, context.site, context.queue, context.verdict, is_retry=False)
    context.queue.robots_requests.respond(context.tx, request.robots_request, context.verdict)


def update_robots(context: VerdictContext, origin: str, *, is_crawled: bool) -> None:
    """Stores what the verdict says about the origin's robots.txt, and acts on the file if it has arrived."""
    verdict = context.verdict
    site = context.site
    queue = context.queue

    min_interval = site.options.floor or _MIN_RETRY_SECONDS
    interval = max(site.throttle.interval(site.options), min_interval)
    robots = queue.robots.get(origin).after_response(verdict, context.tx.now, interval)
    queue.robots.put(origin, robots)
    if robots.failure and is_crawled and not verdict.challenge:
        queue.notify(f"cannot crawl {origin}: {robots.failure.detail}", alert="unreachable")
    if not verdict.robots:
        return

    site.set_crawl_delay(origin, robots.crawl_delay)
    if not is_crawled:
        return
    if robots.crawl_delay > site.options.ceiling:
        text = f"not crawling {origin}: its Crawl-delay of {robots.crawl_delay:g} s is over --ceiling"
        queue.notify(text, alert="blocked")
    status = verdict.exchange.status
    if status in (401, 403):
        queue.notify_once("robots", f"{origin}/robots.txt gave HTTP {status}, which sets no rules")
    _queue_sitemaps(context, verdict.robots.sitemaps)


def _queue_sitemaps(context: VerdictContext, sitemaps: list[str]) -> None:
    queue = context.queue
    options = queue.crawl.definition.options
    if not sitemaps or not options.sitemaps or options.scope == "seeds":
        return

    # The best queued URL is taken to be the one that the robots.txt was fetched for.
    best = queue.frontier.best()
    is_for_seed = best is not None and best.crawl_url.is_seed
    if options.scope == "any" and not is_for_seed:
        # A crawl of the whole web would spend more requests on sitemaps than on pages.
        return

    batch = Urls(
        crawl_id=queue.crawl_id,
        links=[Link(url) for url in sitemaps],
        meta=best.crawl_url.meta if best else {},
        sitemaps=True,
        found_on=context.verdict.request.url,
        linked_from=context.linked_from,
    )
    send_links(context.tx, queue, batch)
