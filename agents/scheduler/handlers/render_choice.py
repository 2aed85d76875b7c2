"""Decides whether a page that has been fetched goes to the renderer, before anything is made of it."""

from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl
from trotline.agents.scheduler.handlers.context import VerdictContext
from trotline.agents.scheduler.handlers.revisit import last_visit
from trotline.agents.scheduler.state.renders import QueuedRender, RenderReason
from trotline.agents.web.http.headers import HTML_TYPES
from trotline.agents.web.urls import split
from trotline.schemas.verdicts import Verdict
from trotline.schemas.wire import dump

# A commit must fit into one Kafka message.
_MAX_STORED_VERDICT_BYTES = 300 << 10
_MAX_SPOT_CHECK_BYTES = 100 << 10


def reason_to_render(context: VerdictContext, crawl_url: CrawlUrl) -> RenderReason | None:
    verdict = context.verdict
    renders = context.queue.renders
    signs = verdict.page.script_signs if verdict.page else None
    if renders is None or signs is None or verdict.media_type not in HTML_TYPES or crawl_url.is_sitemap:
        return None
    if context.crawl.definition.options.render == "always":
        return "always"
    if signs.need is None:
        return None
    if split(crawl_url.url).route:
        return "route"
    visit = last_visit(context, crawl_url)
    if visit and visit.validators and visit.validators.is_of_rendered_page:
        return "as before"

    advice = renders.trials.advice_for(crawl_url.url, signs)
    if advice == "skip":
        is_cheap = verdict.exchange.size <= _MAX_SPOT_CHECK_BYTES
        is_spot_check = renders.trials.take_spot_check(is_cheap=is_cheap)
        return "spot check" if is_spot_check and _fits(verdict) else None
    # A trial needs the page as it was fetched, to compare it with.
    return "auto" if advice == "render" or _fits(verdict) else None


def queue_render(context: VerdictContext, crawl_url: CrawlUrl, reason: RenderReason) -> None:
    assert context.queue.renders is not None
    verdict = context.verdict
    stored = verdict if _fits(verdict) else replace(verdict, page=None)
    context.queue.frontier.save(crawl_url)
    context.queue.renders.add(QueuedRender(url_id=crawl_url.id, reason=reason, verdict=stored))


def _fits(verdict: Verdict) -> bool:
    return len(dump(verdict)) <= _MAX_STORED_VERDICT_BYTES
