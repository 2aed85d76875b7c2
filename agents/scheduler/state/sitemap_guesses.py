"""Tries /sitemap.xml on a seed's origin whose robots.txt names no sitemap.

It is tried only once the site's links have run out, and needs no budget. A crawl that ends at a limit
therefore spends no request on it, and one that just fits its limit still ends as done.
"""

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl, url_id_of
from trotline.agents.scheduler.frontier.discovery import add_link
from trotline.agents.scheduler.state.site_queue import SitemapGuess, SiteQueue
from trotline.agents.transaction import Transaction
from trotline.agents.web.http.robots_txt import forbidding_rule
from trotline.agents.web.urls import split
from trotline.schemas.journal import DiscoveredUrl
from trotline.schemas.links import Link, Urls

# The waiting guesses are saved with every change to the site's queue.
_MAX_WAITING = 20


def plan_guess(queue: SiteQueue, seed: CrawlUrl) -> None:
    options = queue.crawl.definition.options
    if not options.sitemaps or options.scope == "seeds":
        return
    origin = split(seed.url).origin
    url = f"{origin}/sitemap.xml"
    robots = queue.robots.get(origin)
    if robots.has_sitemaps or forbidding_rule(robots.rules or "", url) or queue.frontier.has(url):
        return
    waiting = queue.stored.sitemap_guesses
    if len(waiting) < _MAX_WAITING and all(guess.url != url for guess in waiting):
        waiting.append(SitemapGuess(url, seed.url, seed.meta))


def queue_guess_if_idle(tx: Transaction, queue: SiteQueue) -> bool:
    """Returns whether it has used up a guess."""
    if not queue.stored.sitemap_guesses or not queue.is_idle:
        return False
    guess = queue.stored.sitemap_guesses.pop(0)
    link = Link(guess.url, guess="sitemap")
    batch = Urls(crawl_id=queue.crawl_id, links=[link], meta=guess.meta, sitemaps=True, found_on=guess.seed)
    discovered: list[DiscoveredUrl] = []
    add_link(queue.frontier, link, batch, discovered)
    if discovered:
        queue.frontier.make_free(queue.frontier.require(url_id_of(queue.crawl_id, guess.url)))
        tx.log_discovered(batch, discovered)
    return True
