"""Pages through a list one page at a time, so that a crawl with --published-since can stop at its date.

A list seldom shows dates that can be trusted, but its entries have them. So the next page is queued as soon
as an entry turns out to be recent. Otherwise it waits until the site's queue is empty, when all the entries
have been read, and is dropped if they were all too old.

A page's entries are the links that the page before it did not have. That leaves out menus, pinned articles
and boxes of the latest news. A list's first page has no page before it, so the second is always queued.
"""

import re
from collections import defaultdict

import msgspec
from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl, url_id_of
from trotline.agents.scheduler.frontier.discovery import add_link
from trotline.agents.scheduler.quality.age import has_passed_date, old_date_of
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.agents.transaction import Transaction
from trotline.agents.web.urls import split
from trotline.schemas.journal import SHORT_ID, DiscoveredUrl, LinksFiltered
from trotline.schemas.links import Link, Urls
from trotline.schemas.stats import PAST_DATE, count_reason
from trotline.schemas.verdicts import Page
from trotline.streams.state.tables import AS_TEXT, Table, as_json

_MAX_LINKS = 1000
_MAX_FURTHER_PAGES = 100
_NUMBER = re.compile(r"\d+")


class Entry(msgspec.Struct, array_like=True):
    url_id: str
    date_in_url: str | None  # It is set only if the entry is too old to be requested.


class Pager(msgspec.Struct, kw_only=True):
    further: Urls  # The list's pages that have not been queued, with the nearest first.
    link_ids: list[str]  # The short ids of the links on the last page that was read.
    entries: list[Entry] = []  # It is empty until the page that the pager is stored under has been read.


# Each is stored under the list's latest page.
PAGERS = Table("pagers", "crawl/{crawl}/site/{site}/pager/{url_id}", as_json(Pager))
# The date of each page that may be a list's entry. It is empty for a page with no date.
PUBLISHED_DATES = Table("published dates", "crawl/{crawl}/published/{url_id}", AS_TEXT)


def note_date(tx: Transaction, queue: SiteQueue, crawl_url: CrawlUrl, page: Page) -> None:
    """Takes each page that is read. A recent one lets the list that it was found on go on."""
    if page.page_class == "nav-shell":
        return
    for url in {crawl_url.url, crawl_url.requested_url or crawl_url.url}:
        tx[PUBLISHED_DATES].put(queue.crawl_id, url_id_of(queue.crawl_id, url), value=page.published or "")

    if not crawl_url.found_on or (page.published or "") < queue.crawl.definition.since:
        return
    pager = _take(tx, queue, url_id_of(queue.crawl_id, crawl_url.found_on))
    if pager:
        _queue_next_page(tx, queue, pager)


def follow_pager(tx: Transaction, queue: SiteQueue, crawl_url: CrawlUrl, page: Page, further: Urls) -> None:
    """`further` has the page's links to other pages of its list, on the same site."""
    requested_id = url_id_of(queue.crawl_id, crawl_url.requested_url or crawl_url.url)
    earlier = _take(tx, queue, requested_id)
    if earlier is None and not further.links:
        return

    since = queue.crawl.definition.since
    links = [link for link in page.links if link.role != "next" and split(link.url).site == queue.site]
    links_by_id = {url_id_of(queue.crawl_id, link.url): link for link in links[:_MAX_LINKS]}
    link_ids = [url_id[:SHORT_ID] for url_id in links_by_id]
    if earlier is None:
        for pages in _by_list(further.links):
            _queue_next_page(tx, queue, Pager(further=replace(further, links=pages), link_ids=link_ids))
        return

    own_pattern = _pattern_of(crawl_url.url)
    pages = sorted(further.links, key=lambda link: _pattern_of(link.url) != own_pattern)
    pager = Pager(further=replace(further, links=pages + earlier.further.links), link_ids=link_ids)
    earlier_ids = set(earlier.link_ids)
    for url_id, link in links_by_id.items():
        if url_id[:SHORT_ID] not in earlier_ids:
            pager.entries.append(Entry(url_id, old_date_of(link, since)))

    # The further pages of a recent article are wanted, however old the articles that it links to.
    is_recent_article = page.page_class == "content" and (page.published or "") >= since
    if is_recent_article or any(date >= since for date in _entry_dates(tx, queue, pager)):
        _queue_next_page(tx, queue, pager)
    else:
        _put(tx, queue, crawl_url.id, pager)


def settle_pager_if_idle(tx: Transaction, queue: SiteQueue) -> bool:
    """Returns whether it has dealt with a pager."""
    if not queue.stored.pagers or not queue.is_idle:
        return False
    url_id = next(tx[PAGERS].scan(queue.crawl_id, queue.site))
    pager = _take(tx, queue, url_id)
    assert pager
    if has_passed_date(_entry_dates(tx, queue, pager), queue.crawl.definition.since):
        _drop_further_pages(tx, queue, pager.further)
    else:
        _queue_next_page(tx, queue, pager)
    return True


def _pattern_of(url: str) -> str:
    return _NUMBER.sub("#", url)


def _by_list(links: list[Link]) -> list[list[Link]]:
    """A page may have several lists, each with a pager."""
    by_pattern = defaultdict(list)
    for link in links:
        by_pattern[_pattern_of(link.url)].append(link)
    return list(by_pattern.values())


def _entry_dates(tx: Transaction, queue: SiteQueue, pager: Pager) -> list[str]:
    """Leaves out the entries that have not been read, and those that are lists themselves."""
    known = tx[PUBLISHED_DATES].under(queue.crawl_id)
    dates = [entry.date_in_url or known.get(entry.url_id) for entry in pager.entries]
    return [date for date in dates if date is not None]


def _unknown(queue: SiteQueue, links: list[Link]) -> list[Link]:
    by_url = {link.url: link for link in links if not queue.frontier.has(link.url)}
    return list(by_url.values())


def _queue_next_page(tx: Transaction, queue: SiteQueue, pager: Pager) -> None:
    """The other pages are kept, in case this one fails."""
    pages = _unknown(queue, pager.further.links)
    if not pages:
        return
    discovered: list[DiscoveredUrl] = []
    add_link(queue.frontier, pages[0], pager.further, discovered)
    tx.log_discovered(pager.further, discovered)
    waiting = Pager(further=replace(pager.further, links=pages[1:]), link_ids=pager.link_ids)
    _put(tx, queue, url_id_of(queue.crawl_id, pages[0].url), waiting)


def _drop_further_pages(tx: Transaction, queue: SiteQueue, further: Urls) -> None:
    pages = _unknown(queue, further.links)
    if not pages:
        return
    count_reason(queue.frontier.stats.links_dropped, PAST_DATE, pages[0].url, count=len(pages))
    ids = [url_id_of(queue.crawl_id, link.url)[:SHORT_ID] for link in pages]
    tx.log_decision(
        LinksFiltered(crawl_id=queue.crawl_id, found_on=further.found_on, reason=PAST_DATE, ids=ids)
    )


def _put(tx: Transaction, queue: SiteQueue, url_id: str, pager: Pager) -> None:
    rows = tx[PAGERS].under(queue.crawl_id, queue.site)
    if not rows.has(url_id):
        queue.stored.pagers += 1
    del pager.further.links[_MAX_FURTHER_PAGES:]
    rows.put(url_id, value=pager)


def _take(tx: Transaction, queue: SiteQueue, url_id: str) -> Pager | None:
    rows = tx[PAGERS].under(queue.crawl_id, queue.site)
    pager = rows.get(url_id) if queue.stored.pagers else None
    if pager:
        rows.delete(url_id)
        queue.stored.pagers -= 1
    return pager
