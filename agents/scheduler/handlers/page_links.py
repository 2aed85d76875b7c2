"""Follows a page's links, apart from those that are out of scope, harmful or part of a trap."""

from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl
from trotline.agents.scheduler.handlers.context import VerdictContext
from trotline.agents.scheduler.handlers.links import filter_links, send_links
from trotline.agents.scheduler.handlers.redirect import follow_seeds_refresh
from trotline.agents.scheduler.quality.age import is_old_article, leads_into_archive
from trotline.agents.scheduler.quality.duplicates import differs_only_in_dates
from trotline.agents.scheduler.quality.records import CheckedPage, reaches_junk_threshold
from trotline.agents.scheduler.quality.traps import TrapFilter
from trotline.agents.scheduler.state.paging import follow_pager, note_date
from trotline.agents.web.urls import split
from trotline.schemas.links import DiscoveryPath, Link, Referrer, Urls
from trotline.schemas.stats import count_reason
from trotline.schemas.verdicts import Page


def follow_links(
    context: VerdictContext, crawl_url: CrawlUrl, checked: CheckedPage, referrer: Referrer
) -> list[float]:
    """Returns how much the links have raised the scores of the site's queued URLs."""
    stats = context.crawl_partition.stats
    is_pruned = reaches_junk_threshold(checked.page, context.crawl.approvals.thresholds.prune)
    traps = _check_for_traps(context, crawl_url, checked)
    since = context.crawl.definition.since
    is_in_archive = is_old_article(checked.page, since) and not crawl_url.is_seed
    old_pages_before = crawl_url.discovery_path.old_pages

    def filter_reason(link: Link) -> str | None:
        scope_reason = context.scope_reason(link)
        if scope_reason == "out-of-scope":
            _count_if_near(context, crawl_url, link)
        if scope_reason:
            return scope_reason
        own_reason = context.reason_to_avoid(link)
        if own_reason:
            return own_reason
        if is_in_archive and leads_into_archive(link, crawl_url.url, old_pages_before, since):
            return "on-old-page"
        if is_pruned:
            return "pruned"
        # Notices that are nearly alike may differ in just their attachments.
        is_attached = link.role == "document" and not checked.page.file and not checked.original
        return None if is_attached else traps.filter_reason(link.url)

    links = _with_attachments_marked(context, checked.page)
    batch = Urls(
        crawl_id=context.queue.crawl_id,
        links=_without_seeds_refresh(context, crawl_url, links),
        depth=crawl_url.depth + 1,
        referrer=referrer,
        meta=crawl_url.meta,
        discovery_path=DiscoveryPath(
            copies=traps.copies_in_a_row, old_pages=old_pages_before + 1 if is_in_archive else 0
        ),
        found_on=context.verdict.request.url,
        linked_from=context.linked_from,
    )
    batch = filter_links(context.tx, stats, batch, filter_reason)

    # A list may offer a next page for ever, so once its pages say nothing new, --max-depth applies again.
    may_be_endless = bool(traps.look_alike) or traps.differs_only_in_dates or bool(checked.page.junk_kind)
    level_roles: tuple[str, ...] = ("redirect",) if may_be_endless else ("redirect", "next")
    if not checked.page.file:
        level_roles += ("document",)  # An attachment is a part of its page.
    if since:
        depth = batch.depth if may_be_endless else crawl_url.depth
        batch = _without_pager(context, crawl_url, checked, batch, depth)
    deeper = replace(batch, links=[link for link in batch.links if link.role not in level_roles])
    level = replace(batch, links=[link for link in batch.links if link.role in level_roles])
    level.depth = crawl_url.depth
    score_changes = send_links(context.tx, context.queue, deeper)
    score_changes += send_links(context.tx, context.queue, level)
    return score_changes


def _with_attachments_marked(context: VerdictContext, page: Page) -> list[Link]:
    """The reader marks only the sure ones, since a crawl without --documents asks for the others as pages."""
    if not page.attachments or not context.crawl.definition.options.documents:
        return page.links
    names = {attachment.url: attachment.name for attachment in page.attachments}
    links = []
    for link in page.links:
        is_attachment = link.url in names and link.role in ("", "document")
        links.append(replace(link, role="document", anchor=names[link.url]) if is_attachment else link)
    return links


def _without_pager(
    context: VerdictContext, crawl_url: CrawlUrl, checked: CheckedPage, batch: Urls, depth: int
) -> Urls:
    """Hands the links to a list's other pages to paging.py, and returns the rest."""
    page = checked.page
    queue = context.queue
    note_date(context.tx, queue, crawl_url, page)
    further = []
    others = []
    for link in batch.links:
        if link.role == "next" and split(link.url).site == queue.site:
            further.append(link)
        else:
            others.append(link)
    follow_pager(context.tx, queue, crawl_url, page, replace(batch, links=further, depth=depth))
    return replace(batch, links=others)


def _without_seeds_refresh(context: VerdictContext, crawl_url: CrawlUrl, links: list[Link]) -> list[Link]:
    """Follows the redirects among a seed's links, and returns the other links."""
    if not crawl_url.is_seed:
        return links
    others = []
    for link in links:
        is_followed = link.role == "redirect" and follow_seeds_refresh(context, crawl_url, link)
        if not is_followed:
            others.append(link)
    return others


def _count_if_near(context: VerdictContext, crawl_url: CrawlUrl, link: Link) -> None:
    """Counts a link that is out of scope, if the next wider scope would reach it."""
    scope = context.scope
    stats = context.crawl_partition.stats
    options = context.crawl.definition.options
    page_url = split(crawl_url.url)
    link_url = split(link.url)
    if link.role == "document":
        if options.documents:
            count_reason(stats.out_of_reach, "documents-elsewhere", link.url)
    elif scope.kind == "prefix" and link_url.authority == page_url.authority:
        count_reason(stats.out_of_reach, "rest-of-host", link.url)
    elif scope.kind == "host" and link_url.site == page_url.site and link_url.host != page_url.host:
        count_reason(stats.out_of_reach, "rest-of-site", link.url)


def _check_for_traps(context: VerdictContext, crawl_url: CrawlUrl, checked: CheckedPage) -> TrapFilter:
    """Counts the page if it says something new, and returns the filter for its links."""
    queue = context.queue
    only_dates_differ = differs_only_in_dates(context.tx.state, queue.crawl_id, queue.site, checked.page)
    look_alike = checked.look_alike

    # The pages of a series, such as daily figures, may look alike and yet each have something of their own.
    fingerprint = checked.page.fingerprint
    is_in_series = bool(fingerprint and fingerprint.undated) and not context.verdict.is_from_first_release
    if is_in_series and not only_dates_differ and not checked.original:
        look_alike = None

    if not look_alike and not only_dates_differ:
        queue.stored.new_pages += 1
    return TrapFilter(
        page_url=crawl_url.url,
        look_alike=look_alike,
        copies_in_a_row=crawl_url.discovery_path.copies + 1 if look_alike else 0,
        differs_only_in_dates=only_dates_differ,
        now=context.tx.now,
        new_pages=queue.stored.new_pages,
        suspects=queue.stored.suspects,
        is_known=queue.frontier.has,
    )
