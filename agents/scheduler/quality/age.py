"""Tells which pages and links are too old for a crawl with --published-since.

Every date here is written as YYYY-MM-DD, so dates compare as text.
"""

import re
from datetime import date, timedelta
from itertools import pairwise

from trotline.agents.web.url_dates import month_in_url
from trotline.agents.web.urls import split
from trotline.schemas.links import Link
from trotline.schemas.verdicts import Page

# A URL often has the date of the article's first draft, and a sitemap's date may be in another time zone.
_URL_MARGIN = timedelta(days=31)
_SITEMAP_MARGIN = timedelta(days=1)
# A list can be mistaken for content. It then has many links in its main text, and the class is less sure.
_SURE_CONFIDENCE = 0.9
_MIN_LINKS_OF_LIST = 5
_MAX_SHARE_OUT_OF_ORDER = 0.25
_WITH_DIGIT = re.compile(r"[^/]*\d[^/]*")
_VALUE = re.compile(r"=[^&]*")


def _before(since: str, margin: timedelta) -> str:
    return (date.fromisoformat(since) - margin).isoformat()


def is_too_old(page: Page, since: str) -> bool:
    """A document's date says when it was begun, and a new notice may have an old form attached."""
    return bool(since and not page.file and page.published and page.published < since)


def old_date_of(link: Link, since: str) -> str | None:
    """Returns a date for a link that is too old to be worth a request, or None if it may be recent."""
    if link.date:
        return link.date if link.date < _before(since, _SITEMAP_MARGIN) else None
    month = month_in_url(link.url)
    # A list that was begun years ago has that date in the URLs of all its pages.
    if month is None or link.role or f"{month}-31" >= _before(since, _URL_MARGIN):
        return None
    return f"{month}-01"


def is_old_article(page: Page, since: str) -> bool:
    if not is_too_old(page, since) or page.page_class == "nav-shell":
        return False
    links_in_text = [link for link in page.links if not link.aside]
    return page.confidence >= _SURE_CONFIDENCE or len(links_in_text) < _MIN_LINKS_OF_LIST


def _shape_of(url: str) -> str:
    """Articles of one kind have the same shape, such as /news/#/* for /news/2019/floods."""
    parts = split(url)
    folder = parts.path.rstrip("/").rpartition("/")[0]
    return f"{parts.authority}{_WITH_DIGIT.sub('#', folder)}/*{_VALUE.sub('', parts.query)}"


def leads_into_archive(link: Link, article_url: str, old_pages_before: int, since: str) -> bool:
    """Whether a link on an old article would only lead to more of them, as "previous" and "related" do.

    The first old article on a path may still be the way to a section of the site.
    """
    month = month_in_url(link.url)
    if link.role == "redirect" or (month and f"{month}-31" >= since):
        return False
    if old_pages_before or link.role == "document":
        return True
    return link.role != "next" and _shape_of(link.url) == _shape_of(article_url)


def has_passed_date(entry_dates: list[str], since: str) -> bool:
    """Whether the pages after this one of a list must be too old. An entry with no date has "".

    That can be known only of a list that has its newest entries first.
    """
    dates = [each for each in entry_dates if each]
    if len(dates) <= len(entry_dates) / 2 or max(dates) >= since:
        return False
    out_of_order = sum(1 for earlier, later in pairwise(dates) if earlier < later)
    return out_of_order <= _MAX_SHARE_OUT_OF_ORDER * (len(dates) - 1)
