"""Tells the user of what a page has shown: its problems, and what the frontier has learnt from it."""

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl
from trotline.agents.scheduler.quality.duplicates import SOFT_404_URLS
from trotline.agents.scheduler.quality.records import CheckedPage
from trotline.agents.scheduler.scoring.link_context import MAX_LEARNED_TERMS
from trotline.agents.scheduler.state.crawl_partition import PartitionBudget
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.agents.web.urls import split
from trotline.schemas.verdicts import Page

# The user is told the first few times that a page's links raise the scores of queued URLs by this much.
_NOTABLE_SCORE_CHANGE = 0.03
_MAX_MOVED_UP_NOTICES = 3


def notify_of_problems(
    queue: SiteQueue, crawl_url: CrawlUrl, checked: CheckedPage, reader_error: str | None
) -> None:
    # The user is told of a soft 404 once, when its body has been seen just often enough.
    if checked.is_soft_404 and checked.original and checked.original.urls == SOFT_404_URLS:
        queue.notify(f"soft 404 at {split(crawl_url.url).path}: {checked.page.reasons[0]}")
    if reader_error:
        queue.notify_once("trouble", reader_error, alert="reader-trouble")
    if checked.page.selected is False:
        path = split(crawl_url.url).path
        queue.notify_once("unselected", f"--select matches nothing at {path}, so the reader chose its text")


def notify_of_learned_terms(queue: SiteQueue) -> None:
    terms = queue.frontier.stored.term_stats.best_terms()
    if len(terms) == MAX_LEARNED_TERMS:
        queue.notify_once("terms", f"words that mark relevant pages here: {', '.join(terms)}")


def notify_of_moves_up(
    queue: SiteQueue, budget: PartitionBudget, crawl_url: CrawlUrl, page: Page, score_changes: list[float]
) -> None:
    is_relevant_content = page.page_class == "content" and page.relevance > 0
    if not is_relevant_content or budget.moved_up_notices >= _MAX_MOVED_UP_NOTICES:
        return
    moved_up = [change for change in score_changes if change > _NOTABLE_SCORE_CHANGE]
    if moved_up:
        budget.moved_up_notices += 1
        path = split(crawl_url.url).path
        queue.notify(f"{format_url_count(len(moved_up))} moved up the queue, linked from relevant {path}")


def format_url_count(count: int) -> str:
    return "1 URL" if count == 1 else f"{count:,} URLs"
