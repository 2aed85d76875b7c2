"""Reorders a site's queue by how a fetched page turned out."""

from itertools import islice

from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl
from trotline.agents.scheduler.frontier.frontier import Frontier
from trotline.agents.scheduler.scoring.focus import Focus, focus_of, sentence_words_of
from trotline.agents.scheduler.scoring.harvest import HarvestStats, PageOutcome
from trotline.agents.scheduler.scoring.link_score import match_score
from trotline.agents.web.urls import split
from trotline.schemas.verdicts import Page

_MAX_RECHECKED_URLS = 8
# A page of an endless listing links to at least this many new URLs.
_MIN_NEW_URLS = 5
# The benefit of the doubt ends after this many pages without content, or listings could take all the budget.
_MAX_SPARED_IN_A_ROW = 10
_MAX_SAMPLED_LINKS = 40


def reward_of(frontier: Frontier, page: Page) -> float:
    """Returns the page's relevance, raised by the words that it shares with earlier relevant pages."""
    if not focus_of(frontier.crawl).learns:
        return page.relevance
    return min(page.relevance + frontier.link_contexts.word_bonus(page), 1.0)


def reorder_after_page(
    frontier: Frontier, crawl_url: CrawlUrl, page: Page, outcome: PageOutcome, reward: float
) -> int:
    """Moves the page's directory, its site, and the URLs that share a link context with it.

    If the page has made its directory mostly junk, returns how many URLs are queued there, and otherwise 0.
    """
    focus = focus_of(frontier.crawl)
    name = split(crawl_url.url).directory
    directory = frontier.directories.load(name)
    was_mostly_junk = directory.harvest.is_mostly_junk
    spared_by_directory = 0.0
    spared_by_site = 0.0
    # A label leaves no doubt.
    if focus.learns and focus.weights.spares_nav_shells and not outcome.label:
        spared_by_directory = _spared_by_directory(frontier, directory.harvest, crawl_url, page)
        spared_by_site = _spared_by_site(frontier.stored.harvest, page, focus)
    directory.harvest.add(outcome, focus, is_directory=True, spared=spared_by_directory)
    frontier.stored.harvest.add(outcome, focus, is_directory=False, spared=spared_by_site)
    frontier.directories.reschedule(name, directory)

    if focus.learns:
        _learn(frontier, crawl_url, page, outcome, reward)

    if directory.harvest.is_mostly_junk and not was_mostly_junk:
        return directory.queue.size
    return 0


def _spared_by_directory(frontier: Frontier, harvest: HarvestStats, crawl_url: CrawlUrl, page: Page) -> float:
    """Honest sites have many nav-shells. In an endless listing, each is found on one and leads to more."""
    is_suspect = bool(crawl_url.features.hub) or harvest.pages_since_content >= _MAX_SPARED_IN_A_ROW
    if page.page_class != "nav-shell" or not is_suspect:
        return 1.0
    own_links = (link for link in page.links if split(link.url).site == frontier.site)
    new_links = (link for link in own_links if not frontier.has(link.url))
    leads_to_more = len(list(islice(new_links, _MIN_NEW_URLS))) == _MIN_NEW_URLS
    return 0.0 if leads_to_more else 1.0


def _spared_by_site(harvest: HarvestStats, page: Page, focus: Focus) -> float:
    """A site's front pages are often nav-shells. Spam differs: most of its links have the crawl's terms."""
    if harvest.pages_since_content >= _MAX_SPARED_IN_A_ROW:
        return 0.0
    links = page.links[:_MAX_SAMPLED_LINKS]
    matching = [link for link in links if match_score(link.url, link.anchor, focus.terms) > 0]
    matching_share = len(matching) / max(len(links), 1)
    return 1 - matching_share**2


def _learn(frontier: Frontier, crawl_url: CrawlUrl, page: Page, outcome: PageOutcome, reward: float) -> None:
    focus = focus_of(frontier.crawl)
    not_junk = 1 - focus.junk_that_counts(outcome.probabilities.junk)
    _credit_hub(frontier, crawl_url.features.hub, outcome.probabilities.content)

    contexts = frontier.link_contexts
    for url_id in contexts.learn(crawl_url.id, crawl_url.features, page, reward * not_junk, focus.terms):
        _update_context_scores(frontier, frontier.require(url_id))
    _recheck_best_urls(frontier)

    frontier.exploration.note_page(outcome.relevance * not_junk, focus)
    _stop_exploring_waste(frontier)

    sentence_words = sentence_words_of(frontier.crawl)
    if sentence_words:
        frontier.stored.anchor_sample.add(page.links, sentence_words)


def _credit_hub(frontier: Frontier, name: str, content: float) -> None:
    """Credits the directory of the nav-shell that led to a page with this probability of content."""
    if not name:
        return
    hub = frontier.directories.load(name)
    if hub.harvest.credit_nav_shell(content, focus_of(frontier.crawl)):
        frontier.directories.reschedule(name, hub)


def _recheck_best_urls(frontier: Frontier) -> None:
    """Each link context keeps only a few URLs to rescore, so other URLs can have stale scores."""
    for _ in range(_MAX_RECHECKED_URLS):
        best = frontier.best()
        if best is None:
            return
        score_change = _update_context_scores(frontier, best.crawl_url)
        if score_change >= 0:
            return


def _update_context_scores(frontier: Frontier, crawl_url: CrawlUrl) -> float:
    """Returns how much the URL's score has risen."""
    if crawl_url.state != "queued" or crawl_url.is_seed_or_sitemap:
        return 0.0
    features = replace(crawl_url.features)
    frontier.link_contexts.update_scores(features)
    return frontier.rescore(crawl_url, replace(crawl_url, features=features))


def _stop_exploring_waste(frontier: Frontier) -> None:
    """The exploration queue knows nothing of directories, so its front is checked when it is due."""
    for _ in range(_MAX_RECHECKED_URLS):
        url_id = frontier.exploration.due_url_id()
        if url_id is None:
            return
        crawl_url = frontier.require(url_id)
        if not frontier.directories.load(crawl_url.directory).harvest.is_mostly_waste:
            return
        frontier.exploration.remove(crawl_url)
        frontier.save(crawl_url)
