"""Handles the response to a request for one of the crawl's URLs, by what kind of response it is."""

from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl
from trotline.agents.scheduler.handlers.context import VerdictContext
from trotline.agents.scheduler.handlers.guesses import handle_wrong_guess, is_wrong_guess
from trotline.agents.scheduler.handlers.page import handle_page
from trotline.agents.scheduler.handlers.redirect import handle_redirect
from trotline.agents.scheduler.handlers.render_choice import queue_render, reason_to_render
from trotline.agents.scheduler.handlers.revisit import handle_revisit
from trotline.agents.scheduler.handlers.sign_in import handle_sign_in
from trotline.agents.scheduler.handlers.sitemap import handle_sitemap
from trotline.agents.scheduler.handlers.throttle import update_throttle
from trotline.agents.scheduler.politeness.responses import (
    describe,
    is_bot_wall,
    is_refusal,
    may_pass,
    what_came_instead,
)
from trotline.agents.scheduler.state.last_tries import keep_for_last_try
from trotline.agents.scheduler.state.site_queue import InFlightRequest, SiteQueue
from trotline.agents.transaction import Transaction
from trotline.agents.web.scope import Scope
from trotline.schemas.fetches import Exchange
from trotline.schemas.proposals import DEFAULT_THRESHOLDS
from trotline.schemas.verdicts import Page, Verdict

_MAX_ATTEMPTS = 4
# For each failed attempt, a retry waits behind this many other requests to its site.
_RETRY_BEHIND = 5


def handle_url(context: VerdictContext, request: InFlightRequest) -> None:
    assert request.url_id
    tx = context.tx
    verdict = context.verdict
    queue = context.queue
    crawl_url = queue.frontier.require(request.url_id)

    queue.frontier.failures.count_try(crawl_url, verdict.exchange.status)
    is_retry = crawl_url.failed_attempts > 0
    is_wrong = is_wrong_guess(queue, crawl_url, verdict)
    render_reason = None if is_wrong else reason_to_render(context, crawl_url)
    # An error that our own guess has caused says nothing about the site's load.
    if not (is_wrong and is_refusal(verdict)):
        # An app's shell may look like a bot wall, so it is judged once it has been rendered.
        is_shell = render_reason and is_bot_wall(verdict)
        for_throttle = replace(verdict, page=None) if is_shell else verdict
        update_throttle(tx, context.site, queue, for_throttle, is_retry=is_retry)
    if not is_retry and _default_thresholds_would_skip(queue, crawl_url):
        context.crawl_partition.stats.would_skip += 1

    if is_wrong:
        handle_wrong_guess(context, crawl_url)
    elif verdict.challenge:
        _fail(tx, queue, crawl_url, verdict)
    elif is_refusal(verdict) and _may_retry(crawl_url):
        crawl_url.failed_attempts += 1
        queue.frontier.retry(crawl_url, behind=_RETRY_BEHIND * crawl_url.failed_attempts)
    elif render_reason:
        queue_render(context, crawl_url, render_reason)
    else:
        handle_final_response(context, crawl_url)


def handle_final_response(context: VerdictContext, crawl_url: CrawlUrl) -> None:
    """Takes a response that is neither to be tried again nor to be rendered."""
    tx = context.tx
    verdict = context.verdict
    queue = context.queue
    if handle_sign_in(context, crawl_url) or handle_revisit(context, crawl_url):
        return
    if verdict.location:
        handle_redirect(context, crawl_url, verdict.location)
    elif _is_failure(verdict.exchange):
        _fail(tx, queue, crawl_url, verdict)
    elif verdict.sitemap:
        handle_sitemap(context, crawl_url, verdict.sitemap)
    elif verdict.page and _may_be_a_page(crawl_url, verdict.page, context.scope):
        handle_page(context, crawl_url, verdict.page)
    else:
        detail = what_came_instead(verdict)
        queue.finish_without_page(tx, crawl_url, "skipped", "not-a-page", detail)


def _is_failure(exchange: Exchange) -> bool:
    """Only a 2xx status succeeds. A 304 gets here only if the request was not conditional."""
    return exchange.failure is not None or not 200 <= exchange.status < 300


def _may_retry(crawl_url: CrawlUrl) -> bool:
    if crawl_url.guess == "sitemap" or (crawl_url.is_last_try and crawl_url.failed_attempts):
        return False
    return crawl_url.failed_attempts + 1 < _MAX_ATTEMPTS


def _fail(tx: Transaction, queue: SiteQueue, crawl_url: CrawlUrl, verdict: Verdict) -> None:
    if may_pass(verdict):
        keep_for_last_try(tx, queue, crawl_url)
    reason = describe(verdict)
    queue.finish_without_page(tx, crawl_url, "failed", reason.code, reason.detail)


def _may_be_a_page(crawl_url: CrawlUrl, page: Page, scope: Scope) -> bool:
    """A sitemap or an attachment may lie out of scope, which matters if it turns out to be a page."""
    was_taken_for_attachment = crawl_url.attachment_name and not crawl_url.is_seed and not page.file
    if crawl_url.is_sitemap or was_taken_for_attachment:
        return scope.filter_reason(crawl_url.url) is None
    return True


def _default_thresholds_would_skip(queue: SiteQueue, crawl_url: CrawlUrl) -> bool:
    """Whether the default thresholds would have skipped this URL. The URLs that it leads to are left out."""
    features = crawl_url.features
    prune_threshold = DEFAULT_THRESHOLDS.prune
    assert prune_threshold
    if features.link_weight and features.junk_sum >= prune_threshold * features.link_weight:
        return True
    return queue.is_junk_site(DEFAULT_THRESHOLDS)
