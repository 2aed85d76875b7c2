"""Learns from the response to a guessed link. A wrong guess is no failure, and costs no budget."""

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl
from trotline.agents.scheduler.frontier.guesses import WRONG_GUESS, GuessScore
from trotline.agents.scheduler.handlers.context import VerdictContext
from trotline.agents.scheduler.politeness.responses import is_refusal, what_came_instead
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.schemas.verdicts import Verdict


def is_wrong_guess(queue: SiteQueue, crawl_url: CrawlUrl, verdict: Verdict) -> bool:
    """Whether the URL was a guess, and the response shows that no page is there."""
    if not crawl_url.guess or verdict.challenge:
        return False
    status = verdict.exchange.status
    if status == 500:
        # Many sites answer so for a URL that makes no sense. Where such guesses have worked, it is a fault.
        return not queue.stored.guesses.get(crawl_url.guess, GuessScore()).right
    if is_refusal(verdict) or verdict.location or status == 401:
        return False
    if crawl_url.guess == "sitemap":
        return verdict.sitemap is None
    return not verdict.exchange.failure and verdict.page is None and verdict.sitemap is None


def handle_wrong_guess(context: VerdictContext, crawl_url: CrawlUrl) -> None:
    verdict = context.verdict
    queue = context.queue
    count_guess(queue, crawl_url, is_right=False)
    detail = what_came_instead(verdict)
    if not crawl_url.is_sitemap:
        queue.frontier.refund_page()
    queue.finish_without_page(context.tx, crawl_url, "skipped", WRONG_GUESS, detail)


def count_guess(queue: SiteQueue, crawl_url: CrawlUrl, *, is_right: bool) -> None:
    """It does nothing for a URL that was no guess. Each host has only one guess at its sitemap."""
    if crawl_url.guess in ("", "sitemap"):
        return
    score = queue.stored.guesses.setdefault(crawl_url.guess, GuessScore())
    if is_right:
        score.right += 1
    else:
        score.wrong += 1
