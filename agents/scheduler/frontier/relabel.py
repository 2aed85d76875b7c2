"""Reorders the queue when a label corrects the class of a page that has already been fetched."""

from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl
from trotline.agents.scheduler.frontier.frontier import Frontier
from trotline.agents.scheduler.frontier.outlinks import Outlinks
from trotline.agents.scheduler.scoring.focus import focus_of
from trotline.agents.web.urls import split
from trotline.schemas.public import PageClass


def relabel_page(frontier: Frontier, crawl_url: CrawlUrl, label: PageClass | None) -> None:
    """Corrects what the page taught about its directory and its site. A label of None withdraws the label."""
    before = crawl_url.outcome
    assert before
    after = replace(before, label=label)
    crawl_url.outcome = after
    frontier.save(crawl_url)
    if not focus_of(frontier.crawl).uses_classes:
        return

    name = split(crawl_url.url).directory
    directory = frontier.directories.load(name)
    directory.harvest.relabel(before, after)
    frontier.stored.harvest.relabel(before, after)
    frontier.directories.reschedule(name, directory)


def rescore_outlinks(frontier: Frontier, outlinks: Outlinks, junk: float) -> None:
    """Rescores the URLs that were found on a page, which now has this probability of being junk."""
    focus = focus_of(frontier.crawl)
    junk_change = focus.junk_that_counts(junk) - focus.junk_that_counts(outlinks.junk)
    for link in outlinks.links:
        crawl_url = frontier.require(link.url_id)
        if crawl_url.state != "queued" or crawl_url.is_seed_or_sitemap:
            continue
        features = crawl_url.features.with_relabelled_referrer(
            junk_change, outlinks.relevance, focus, aside=link.aside
        )
        frontier.rescore(crawl_url, replace(crawl_url, features=features))
