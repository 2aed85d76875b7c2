"""Handles a page that was visited before, and is now unchanged, gone or unavailable."""

from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl
from trotline.agents.scheduler.frontier.visits import VISITS, Visit
from trotline.agents.scheduler.handlers.context import VerdictContext
from trotline.agents.scheduler.handlers.redirect import handle_redirect
from trotline.agents.scheduler.state.departures import Departure, add_departure, forget_departure
from trotline.agents.web.sign_in import is_sign_in_url
from trotline.schemas.stats import GONE, UNAVAILABLE, UNCHANGED

_GONE_STATUSES = (404, 410)


def last_visit(context: VerdictContext, crawl_url: CrawlUrl) -> Visit | None:
    if not crawl_url.may_have_visit:
        return None
    return context.tx[VISITS].get(context.queue.crawl_id, crawl_url.id)


def handle_revisit(context: VerdictContext, crawl_url: CrawlUrl) -> bool:
    """Looks at each response that is not to be tried again. Returns True if it has dealt with the URL."""
    verdict = context.verdict
    visit = last_visit(context, crawl_url)
    if visit is None or verdict.exchange.failure:
        return False
    # A redirect that only set a cookie has come back to this page.
    forget_departure(context.tx, context.queue, crawl_url.id)

    if verdict.is_not_modified and visit.validators:
        if verdict.exchange.status == 304:
            context.crawl_partition.stats.bytes_saved += visit.validators.size
        finish_unchanged(context, crawl_url, visit)
    elif verdict.exchange.status in _GONE_STATUSES and visit.version:
        finish_gone(context, crawl_url, visit, f"HTTP {verdict.exchange.status}")
    elif verdict.location and visit.is_live:
        _handle_move(context, crawl_url, verdict.location)
    else:
        return False
    return True


def finish_unchanged(context: VerdictContext, crawl_url: CrawlUrl, visit: Visit) -> None:
    context.crawl_partition.stats.unchanged += 1
    if not visit.reading.junk_kind:
        context.queue.note_usual_answer(crawl_url, context.tx.now)
    context.queue.finish(context.tx, crawl_url, "fetched", UNCHANGED)


def finish_gone(context: VerdictContext, crawl_url: CrawlUrl, visit: Visit, detail: str) -> None:
    departure = Departure(crawl_url=replace(crawl_url), exchange=context.verdict.exchange)
    context.queue.finish(context.tx, crawl_url, "skipped", GONE, detail)
    if visit.is_live:
        add_departure(context.tx, context.queue, departure)


def finish_unavailable(context: VerdictContext, crawl_url: CrawlUrl, detail: str) -> None:
    """The page's last record stands."""
    context.queue.finish(context.tx, crawl_url, "failed", UNAVAILABLE, detail)


def _handle_move(context: VerdictContext, crawl_url: CrawlUrl, target: str) -> None:
    if is_sign_in_url(target):
        finish_unavailable(context, crawl_url, f"it redirects to the sign-in page {target}")
        return
    departure = Departure(crawl_url=replace(crawl_url), exchange=context.verdict.exchange, target=target)
    handle_redirect(context, crawl_url, target)
    # A redirect that only sets a cookie comes back to its URL, and one that loops has failed.
    is_back_or_failed = context.queue.frontier.require(crawl_url.id).state != "skipped"
    if not is_back_or_failed:
        add_departure(context.tx, context.queue, departure)
