"""Handles a sitemap, a sitemap index or a feed: the URLs that it lists are queued."""

from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl
from trotline.agents.scheduler.frontier.sitemaps import max_sitemaps
from trotline.agents.scheduler.handlers.context import VerdictContext
from trotline.agents.scheduler.handlers.links import filter_links, send_links
from trotline.agents.scheduler.handlers.moved_seeds import extend_scope
from trotline.agents.web.urls import split
from trotline.schemas.links import Link, Referrer, Urls
from trotline.schemas.verdicts import Sitemap


def handle_sitemap(context: VerdictContext, crawl_url: CrawlUrl, sitemap: Sitemap) -> None:
    tx = context.tx
    queue = context.queue

    # A seed or a link that turns out to be a sitemap counts as one, and so takes no page from the budget.
    has_room = queue.frontier.stored.sitemaps < max_sitemaps(context.crawl.definition.options)
    if not crawl_url.is_sitemap and (crawl_url.is_seed or has_room):
        crawl_url.sitemap_number = queue.frontier.next_sitemap_number()
    listed = len(sitemap.pages) + len(sitemap.sitemaps)
    queue.finish_without_page(tx, crawl_url, "skipped", "sitemap", f"{listed:,} URLs listed")
    # A standing crawl reads the same sitemap many times.
    if not (crawl_url.is_revisit and crawl_url.is_free):
        recent_enough = [link for link in sitemap.pages if not context.is_known_too_old(link)]
        queue.stored.listed_urls += len(recent_enough)

    extend_scope(context, crawl_url, page=None)
    scope = context.scope
    batch = Urls(
        crawl_id=queue.crawl_id,
        links=[],
        depth=crawl_url.depth,
        meta=crawl_url.meta,
        found_on=context.verdict.request.url,
        linked_from=context.linked_from,
    )
    sitemaps = [
        link for link in sitemap.sitemaps if split(link.url).site == queue.site or scope.reaches(link.url)
    ]
    if context.crawl.definition.since:
        # The limit on sitemaps must not be spent on the archive.
        sitemaps.sort(key=lambda link: link.date, reverse=True)
    send_links(tx, queue, replace(batch, links=sitemaps, sitemaps=True))

    def filter_reason(link: Link) -> str | None:
        reason = scope.filtered(link.url) if scope.kind == "seeds" else scope.filter_reason(link.url)
        return reason or context.reason_to_avoid(link)

    # If the crawl follows no links, a list that was given as a seed gives its URLs as seeds.
    pages = replace(batch, links=sitemap.pages)
    if scope.kind != "seeds":
        pages = replace(pages, depth=crawl_url.depth + 1, referrer=Referrer())
    send_links(tx, queue, filter_links(tx, context.crawl_partition.stats, pages, filter_reason))
