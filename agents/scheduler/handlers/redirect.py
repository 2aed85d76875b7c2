"""Handles a redirect. Its target is queued like any link, so scope, robots.txt and the throttle all apply."""

from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl
from trotline.agents.scheduler.handlers.context import VerdictContext
from trotline.agents.scheduler.handlers.guesses import count_guess
from trotline.agents.scheduler.handlers.links import send_links
from trotline.agents.scheduler.handlers.moved_seeds import moved_root
from trotline.agents.scheduler.redirect_hops import redirect_hop
from trotline.agents.scheduler.scoring.examples import is_example
from trotline.agents.web.sign_in import is_sign_in_url
from trotline.schemas.links import MAX_REDIRECTS, DiscoveryPath, Link, Referrer, Urls


def handle_redirect(context: VerdictContext, crawl_url: CrawlUrl, target: str) -> None:
    tx = context.tx
    queue = context.queue
    detail = f"to {target}"

    path = _path_through(context, crawl_url)
    # A chain that has set a cookie may come back to a URL once, to see whether we keep the cookie.
    allowed_visits = 1 if path.cookie else 0
    earlier_visits = path.hops.count(redirect_hop(target))
    if len(path.hops) > MAX_REDIRECTS or earlier_visits > allowed_visits:
        queue.finish_without_page(tx, crawl_url, "failed", "redirect-loop", detail)
        return

    link = Link(target, role="next" if crawl_url.is_next_page else "", guess=crawl_url.guess)
    if crawl_url.attachment_name:
        link.role = "document"
    filter_reason, path = _check_target(context, crawl_url, link, path)
    if filter_reason or queue.frontier.has(target):
        count_guess(queue, crawl_url, is_right=False)
    if filter_reason:
        queue.finish_without_page(tx, crawl_url, "skipped", f"redirect-{filter_reason}", detail)
        return

    batch = _batch_for(context, crawl_url, link, path)
    batch.again = earlier_visits > 0
    queue.frontier.seeds.note_redirect(crawl_url.id, target)
    queue.finish_without_page(tx, crawl_url, "skipped", "redirect", detail)
    send_links(tx, queue, batch)


def follow_seeds_refresh(context: VerdictContext, seed: CrawlUrl, link: Link) -> bool:
    """Follows a refresh or a script on a seed's page as the seed's redirect. Returns False if it may not."""
    filter_reason, path = _check_target(context, seed, link, _path_through(context, seed))
    if filter_reason or len(path.hops) > MAX_REDIRECTS:
        return False
    send_links(context.tx, context.queue, _batch_for(context, seed, link, path))
    return True


def _path_through(context: VerdictContext, crawl_url: CrawlUrl) -> DiscoveryPath:
    path = crawl_url.discovery_path
    hops = (*path.hops, redirect_hop(crawl_url.url))
    return replace(path, hops=hops, cookie=path.cookie or context.verdict.sets_cookie)


def _check_target(
    context: VerdictContext, crawl_url: CrawlUrl, link: Link, path: DiscoveryPath
) -> tuple[str | None, DiscoveryPath]:
    """Returns the reason not to follow the link, if any, and its path. That of a moved seed gains a root."""
    # Sitemaps and example pages may lie outside the scope, and so may the URLs that they redirect to.
    options = context.crawl.definition.options
    if crawl_url.is_sitemap or is_example(options, crawl_url.url, crawl_url.discovery_path):
        return None, path

    if crawl_url.is_seed:
        reason = context.scope.filter_reason(link.url, redirect_of_seed=True)
    else:
        reason = context.scope_reason(link)
    if reason == "out-of-scope" and crawl_url.is_seed:
        root = moved_root(context, crawl_url, link.url)
        if root:
            reason = "excluded" if context.scope.excludes(link.url) else None
            path = replace(path, root=root)
        elif is_sign_in_url(link.url) and not context.verdict.is_from_first_release:
            reason = "to-sign-in"
    if not reason and context.is_harmful(link):
        reason = "harmful"
    return reason, path


def _batch_for(context: VerdictContext, crawl_url: CrawlUrl, link: Link, path: DiscoveryPath) -> Urls:
    """The target inherits all that was known about the URL that redirects to it."""
    features = crawl_url.features
    # A revisit has no features, and must not pass its target off as a seed.
    was_link = crawl_url.is_revisit and not crawl_url.is_seed and not crawl_url.is_sitemap
    anchor = crawl_url.attachment_name or features.anchor
    target = replace(link, anchor=anchor, similarity=features.similarity, bonus=features.bonus)
    target.nearby = features.nearby
    target.nesting = features.nesting
    return Urls(
        crawl_id=context.queue.crawl_id,
        links=[target],
        depth=crawl_url.depth,
        referrer=Referrer() if was_link else features.as_referrer(),
        meta=crawl_url.meta,
        discovery_path=path,
        sitemaps=crawl_url.is_sitemap,
        run=crawl_url.run,
        found_on=context.verdict.request.url,
        linked_from=crawl_url.found_on,
        requested_url=crawl_url.requested_url or context.linked_from,
    )
