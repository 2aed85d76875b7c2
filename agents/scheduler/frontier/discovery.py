"""What a link, a seed or a redirect does to the frontier: it queues a new URL, or rescores a known one.

In each function, `batch` is the message that the link came in. It says where and how the link was found.
"""

from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import EMPTY_PATH, CrawlUrl, url_id_of
from trotline.agents.scheduler.frontier.frontier import Frontier
from trotline.agents.scheduler.frontier.guesses import NO_SITEMAP, STOPPED_GUESSING
from trotline.agents.scheduler.frontier.outlinks import add_outlink
from trotline.agents.scheduler.frontier.sitemaps import max_sitemaps
from trotline.agents.scheduler.scoring.focus import focus_of, focus_on_site
from trotline.agents.scheduler.scoring.link_score import LinkFeatures
from trotline.agents.web.urls import split
from trotline.schemas.journal import SHORT_ID, DiscoveredUrl, pack_score
from trotline.schemas.links import Link, Referrer, Urls
from trotline.schemas.stats import SITE_STOPPED, count_reason

_JOURNALLED_ANCHOR_LENGTH = 60


def add_link(frontier: Frontier, link: Link, batch: Urls, discovered: list[DiscoveredUrl]) -> float:
    """Returns how much the link has raised the score of a URL that was already queued.

    A URL that is new, or that has come within the depth limit, is appended to `discovered` for the journal.
    """
    url_id = url_id_of(frontier.crawl_id, link.url)
    known = frontier.get(url_id)
    if known is None:
        _add_new_url(frontier, url_id, link, batch, discovered)
    elif _gets_another_chance(known, link, batch):
        frontier.unfinish(known)
        _add_new_url(frontier, url_id, link, batch, discovered)
    elif batch.again and known.reason == "redirect":
        # A chain of redirects has set a cookie and come back to this URL.
        frontier.unfinish(known)
        _request_again(frontier, url_id, link, batch)
    elif known.state in ("queued", "too-deep") and not known.is_seed_or_sitemap and not batch.sitemaps:
        return _update_waiting_url(frontier, known, link, batch, discovered)
    else:
        _update_settled_url(frontier, known, link, batch)
    return 0.0


def _gets_another_chance(known: CrawlUrl, link: Link, batch: Urls) -> bool:
    if known.state == "failed" and batch.run > known.run > 0:
        return True  # It is a seed, and has been given to a later run of the crawl.
    if known.reason in (STOPPED_GUESSING, NO_SITEMAP):
        return not link.guess  # It was only a guess that led here before.
    # Such a URL is skipped again if its site is still stopped.
    return known.reason == SITE_STOPPED and batch.requeues_stopped


def _merged_with_link(known: CrawlUrl, link: Link, batch: Urls) -> CrawlUrl:
    """Returns a copy with the lesser depth. It stays a guess only if this link is a guess too."""
    guess = known.guess if link.guess else ""
    return replace(known, depth=min(known.depth, batch.depth), guess=guess)


def _update_settled_url(frontier: Frontier, known: CrawlUrl, link: Link, batch: Urls) -> None:
    """Takes a URL whose score and meta no link can change: a seed, a sitemap, or one already requested."""
    bounds = frontier.crawl.definition.options.revisit_bounds
    if bounds and link.date:
        frontier.schedule.take_hint(known.id, known.url, link.date, bounds.shortest)

    updated = known
    if known.state == "pending":
        updated = _merged_with_link(known, link, batch)
    if frontier.seeds.add_alias(known, link, batch):
        updated = replace(updated, has_aliases=True)
    if updated is not known and updated != known:
        frontier.save(updated)


def _add_new_url(
    frontier: Frontier, url_id: str, link: Link, batch: Urls, discovered: list[DiscoveredUrl]
) -> None:
    options = frontier.crawl.definition.options
    if batch.sitemaps and frontier.stored.sitemaps >= max_sitemaps(options):
        count_reason(frontier.stats.links_dropped, "sitemap-limit", link.url)
        return
    crawl_url = _new_crawl_url(frontier, url_id, link, batch)
    score = frontier.enqueue(crawl_url, options.max_depth)
    anchor = link.anchor[:_JOURNALLED_ANCHOR_LENGTH]
    discovered.append(DiscoveredUrl(url_id[:SHORT_ID], link.url, anchor, pack_score(score)))


def _request_again(frontier: Frontier, url_id: str, link: Link, batch: Urls) -> None:
    crawl_url = _new_crawl_url(frontier, url_id, link, batch)
    if crawl_url.is_sitemap:
        # A sitemap's page went back to the budget when it finished, so it is queued like a new one.
        frontier.enqueue(crawl_url, frontier.crawl.definition.options.max_depth)
    else:
        frontier.reopen(crawl_url)


def _new_crawl_url(frontier: Frontier, url_id: str, link: Link, batch: Urls) -> CrawlUrl:
    crawl_url = CrawlUrl(
        id=url_id,
        url=link.url,
        state="queued",
        order=frontier.next_order(),
        depth=batch.depth,
        meta=batch.meta,
        run=batch.run,
        guess=link.guess,
        is_next_page=link.role == "next",
        found_on=batch.linked_from,
        requested_url=batch.requested_url,
        attachment_name=link.anchor if link.role == "document" else "",
    )
    frontier.seeds.add_first(url_id, link, batch)
    # An empty path keeps the field's default object, because only that object is left out when it is stored.
    if batch.discovery_path != EMPTY_PATH:
        crawl_url.discovery_path = batch.discovery_path

    level = split(link.url).directory.count("/")
    if not frontier.stored.entry_level:
        frontier.stored.entry_level = level

    referrer = batch.referrer
    if batch.sitemaps:
        crawl_url.sitemap_number = frontier.next_sitemap_number()
    elif referrer:
        focus = focus_of(frontier.crawl)
        crawl_url.features = _features_with_link(frontier, crawl_url, link, referrer, batch.found_on)
        if focus.learns:
            crawl_url.features.levels = max(level - frontier.stored.entry_level, 0)
            crawl_url.features.hub = referrer.hub
        if referrer.id and focus.uses_classes:
            add_outlink(frontier.state, frontier.crawl_id, frontier.site, referrer, url_id, aside=link.aside)
    return crawl_url


def _update_waiting_url(
    frontier: Frontier, known: CrawlUrl, link: Link, batch: Urls, discovered: list[DiscoveredUrl]
) -> float:
    updated = _merged_with_link(known, link, batch)
    if batch.depth < known.depth:
        updated.is_next_page = link.role == "next"
    if link.role == "document":
        updated.attachment_name = known.attachment_name or link.anchor
    if batch.referrer:
        updated.features = _features_with_link(frontier, known, link, batch.referrer, batch.found_on)
    else:
        # The URL has now been given as a seed.
        updated.features = LinkFeatures()
        updated.meta = batch.meta
        updated.run = batch.run
        updated.found_on = batch.linked_from
        updated.requested_url = batch.requested_url
        frontier.seeds.add_first(known.id, link, batch)

    was_too_deep = known.state == "too-deep"
    score_change = frontier.rescore(known, updated, frontier.crawl.definition.options.max_depth)
    if was_too_deep and updated.state == "queued":
        score = frontier.link_score_of(updated)
        discovered.append(DiscoveredUrl(updated.id[:SHORT_ID], updated.url, "", pack_score(score)))
    return score_change


def _features_with_link(
    frontier: Frontier, crawl_url: CrawlUrl, link: Link, referrer: Referrer, found_on: str
) -> LinkFeatures:
    focus = focus_on_site(frontier.crawl, frontier.stored.anchor_sample)
    if referrer.hub and found_on and split(found_on).site != frontier.site:
        referrer = replace(referrer, reward=referrer.reward * focus.weights.listing_to_other_sites)
    features = crawl_url.features.with_link(crawl_url.url, link, referrer, focus)
    has_changed = features is not crawl_url.features
    if focus.learns and has_changed:
        frontier.link_contexts.add_contexts(crawl_url.id, features, link, referrer)
        frontier.link_contexts.update_scores(features)
    return features
