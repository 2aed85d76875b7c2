"""How links reach their frontiers: filtered, then added at once or sent through the urls topic."""

from collections import defaultdict
from collections.abc import Callable

from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import url_id_of
from trotline.agents.scheduler.frontier.discovery import add_link
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.agents.scheduler.state.working_set import WorkingSet
from trotline.agents.transaction import Transaction, how_many_fit
from trotline.agents.web.scope import SCOPE_FILTER_REASONS
from trotline.agents.web.urls import split
from trotline.schemas.journal import SHORT_ID, DiscoveredUrl, LinksFiltered
from trotline.schemas.links import Link, Urls
from trotline.schemas.stats import CrawlStats, count_reason
from trotline.streams.topics import partition_of

# For each reason, the journal names this many of the links that were dropped from one page.
_MAX_JOURNALLED_IDS = 100


def filter_links(
    tx: Transaction, stats: CrawlStats, batch: Urls, filter_reason: Callable[[Link], str | None]
) -> Urls:
    """Returns the batch without the links that `filter_reason` gives a reason for. Those are counted."""
    kept = []
    dropped_ids: defaultdict[str, list[str]] = defaultdict(list)
    for link in batch.links:
        reason = filter_reason(link)
        if not reason:
            kept.append(link)
            continue
        count_reason(stats.links_dropped, reason, link.url)
        # What the scope drops is not journalled, because it can be worked out again from the verdict.
        if reason not in SCOPE_FILTER_REASONS and len(dropped_ids[reason]) < _MAX_JOURNALLED_IDS:
            dropped_ids[reason].append(url_id_of(batch.crawl_id, link.url)[:SHORT_ID])

    for reason, ids in dropped_ids.items():
        filtered = LinksFiltered(crawl_id=batch.crawl_id, found_on=batch.found_on, reason=reason, ids=ids)
        tx.log_decision(filtered)
    return replace(batch, links=kept)


def send_links(tx: Transaction, queue: SiteQueue, batch: Urls) -> list[float]:
    """Adds the links to the queue's own site at once, as far as this commit has room, and sends the rest.

    For each link that was added at once, returns how much it raised the score of a queued URL.
    """
    own_links: list[Link] = []
    by_partition: defaultdict[int, list[Link]] = defaultdict(list)
    for link in batch.links:
        site = split(link.url).site
        if site == queue.site:
            own_links.append(link)
        else:
            by_partition[partition_of(site, tx.partitions)].append(link)

    room = how_many_fit(own_links, batch)
    discovered: list[DiscoveredUrl] = []
    score_changes = []
    for link in own_links[:room]:
        score_changes.append(add_link(queue.frontier, link, batch, discovered))
    tx.log_discovered(batch, discovered)

    overflow = own_links[room:]
    if overflow:
        by_partition[tx.partition].extend(overflow)
        queue.expect_links(len(overflow), tx.now)

    for partition, links in by_partition.items():
        first_site = split(links[0].url).site
        tx.send_urls(partition, first_site, replace(batch, links=links), queue.sent_offsets)
    return score_changes


def handle_urls(tx: Transaction, loaded: WorkingSet, batch: Urls) -> None:
    """Adds the seeds or links that have come through the urls topic."""
    are_seeds = batch.run > 0 and not batch.discovery_path.hops
    discovered: list[DiscoveredUrl] = []
    for link in batch.links:
        url = split(link.url)
        queue = loaded.queue_for_update(tx, batch.crawl_id, url.site)
        if are_seeds:
            # A person who gives a seed wants a fresh try, whatever stopped the site before.
            loaded.sites[url.site].forget_challenge()
            queue.set_login_lost(is_lost=False)
            queue.robots.forget_failure(url.origin)
        queue.receive_link(link, batch, discovered)
    tx.log_discovered(batch, discovered)
