"""Finds the next resource that a site queue may request, and refuses those that it may not."""

from trotline.agents.scheduler.frontier.crawl_url import Rejection
from trotline.agents.scheduler.state.preconditions import forward_robots_redirect, rejection_by_robots
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.agents.transaction import Transaction
from trotline.agents.web.harmful_links import sign_of_harm
from trotline.agents.web.urls import split
from trotline.schemas.links import Link
from trotline.schemas.options import OperatorOptions
from trotline.schemas.rendering import STATIC_KINDS, ResourceRequest


def check_resources(
    tx: Transaction, queue: SiteQueue, options: OperatorOptions, site_rejection: Rejection | None
) -> bool:
    """Sets the queue's `next_resource`. Returns whether the queue has changed."""
    resources = queue.resources
    count_before = len(resources.waiting)
    queue.next_resource = None
    wake_times = []
    for waiting in list(resources.waiting):
        if waiting.expires_at <= tx.now:
            resources.drop(waiting)
            continue
        rejection = site_rejection or _rejection_of(queue, waiting.request, options, tx.now)
        if rejection:
            may_pass = rejection.disposition == "failed" and rejection.reason != "private-address"
            resources.refuse(tx, waiting, rejection.reason, rejection.detail, may_pass=may_pass)
            continue

        # One host's robots.txt may be due for another attempt only later. The other hosts go on meanwhile.
        origin = split(waiting.request.url).origin
        if not queue.robots.get(origin).is_known(tx.now):
            forward_robots_redirect(tx, queue, origin)
        robots_wait_until = queue.robots.get(origin).wait_until
        wake_times.append(waiting.expires_at)
        if robots_wait_until > tx.now:
            wake_times.append(robots_wait_until)
        elif queue.next_resource is None:
            queue.next_resource = waiting
    queue.resources_wait_until = min(wake_times, default=None)
    return len(resources.waiting) != count_before


def _rejection_of(
    queue: SiteQueue, request: ResourceRequest, options: OperatorOptions, now: float
) -> Rejection | None:
    url = request.url
    resource = request.resource
    is_own_site = split(resource.page_url).site == queue.site
    is_static = resource.kind in STATIC_KINDS
    if resource.method == "POST" and not (options.allow_post and is_own_site):
        return Rejection("skipped", "post")
    if queue.paused and not is_own_site:
        return Rejection("failed", "paused")
    # A glob such as "*?*" is meant for pages, and must not take a site's own scripts away.
    is_page_itself = url == split(resource.page_url).without_route
    if not is_page_itself and not (is_own_site and is_static) and queue.crawl.scope.excludes(url):
        return Rejection("skipped", "excluded")
    if not is_page_itself and not is_static:
        sign = sign_of_harm(Link(url), is_logged_in=bool(options.signed_in))
        if sign and not queue.crawl.scope.includes_by_name(url, sign):
            return Rejection("skipped", "harmful")
    robots = queue.robots.get(split(url).origin)
    return rejection_by_robots(robots, url, options) if robots.is_known(now) else None
