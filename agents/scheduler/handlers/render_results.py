"""Handles what the renderer has made of a page: takes it, takes the page as it was fetched, or fails it."""

import dataclasses
from typing import Final

from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl
from trotline.agents.scheduler.handlers.context import VerdictContext
from trotline.agents.scheduler.handlers.revisit import last_visit
from trotline.agents.scheduler.handlers.throttle import update_throttle
from trotline.agents.scheduler.handlers.url import handle_final_response
from trotline.agents.scheduler.politeness.responses import is_bot_wall
from trotline.agents.scheduler.quality.rendered_page import (
    Gain,
    gain_of,
    is_empty,
    is_spoilt,
    lacks_text,
    likely_cause_of_gap,
)
from trotline.agents.scheduler.state.last_tries import keep_for_last_try
from trotline.agents.scheduler.state.renders import QueuedRender
from trotline.schemas.fetches import Failure
from trotline.schemas.journal import RenderFinished
from trotline.schemas.links import Link
from trotline.schemas.rendering import MissingResource, RenderOutcome
from trotline.schemas.stats import count_reason
from trotline.schemas.verdicts import Page, Verdict
from trotline.schemas.visits import Validators

NOT_RENDERED: Final = "not-rendered"
RESOURCE_FAILED = "resource-failed"
_WALL_CONFIDENCE = 0.9


def handle_rendered_page(context: VerdictContext) -> None:
    verdict = context.verdict
    queue = context.queue
    assert queue.renders is not None and verdict.rendering
    render = queue.renders.finish(verdict.request.id)
    crawl_url = queue.frontier.require(render.url_id)
    if verdict.rendering.warning:
        queue.notify_once("sandbox", verdict.rendering.warning)
    if verdict.page is None or verdict.page.script_signs is None:
        failure = verdict.exchange.failure or Failure(NOT_RENDERED, "it gave no page")
        _handle_failure(context, crawl_url, render, failure)
        return

    fetched = render.verdict.page
    gain = _gain_of(context, fetched, verdict.page)
    has_gained = bool(gain)
    cause = likely_cause_of_gap(verdict.rendering.missing, verdict.page, queue.site, has_gained=has_gained)
    has_no_text = is_empty(verdict.page) or not has_gained
    if cause and cause.may_pass and has_no_text and not _can_do_without_browser(context, crawl_url, render):
        _fail_for_now(context, crawl_url, cause)
        return
    # A page that met a fault says nothing about the pages like it.
    has_met_fault = bool(cause and cause.may_pass) or "hung" in verdict.rendering.shortfalls
    if fetched and fetched.script_signs and (has_gained or not has_met_fault):
        is_spot_check = render.reason == "spot check"
        queue.renders.trials.learn(crawl_url.url, fetched.script_signs, gain, is_spot_check=is_spot_check)

    outcome = _outcome_of(render, verdict.page, has_gained=has_gained)
    _log(context, outcome)
    _count(context, crawl_url, outcome, cause)
    if outcome == "used":
        take_page(context, crawl_url)
    else:
        _take_as_fetched(context, crawl_url, render, renders_next_time=outcome == "spoilt" or has_met_fault)


def take_page(context: VerdictContext, crawl_url: CrawlUrl) -> None:
    """Does for the context's verdict what was put off when the page went to the renderer."""
    queue = context.queue
    if _is_surely_bot_wall(context.verdict):
        update_throttle(context.tx, context.site, queue, context.verdict, is_retry=False)
    last_order_before = queue.stored.frontier.last_order
    handle_final_response(context, crawl_url)
    queue.note_new_urls(crawl_url.id, last_order_before)


def _is_surely_bot_wall(verdict: Verdict) -> bool:
    """The model has learnt from fetched pages, and is less sure of one that a browser has built."""
    if verdict.page is None or not is_bot_wall(verdict):
        return False
    return verdict.rendering is None or verdict.page.confidence >= _WALL_CONFIDENCE


def _take_as_fetched(
    context: VerdictContext, crawl_url: CrawlUrl, render: QueuedRender, *, renders_next_time: bool
) -> None:
    verdict = render.verdict
    if renders_next_time:
        verdict = replace(verdict, validators=Validators(sent_at=verdict.exchange.sent_at))
    take_page(dataclasses.replace(context, verdict=verdict), crawl_url)


def _gain_of(context: VerdictContext, fetched: Page | None, rendered: Page) -> Gain:
    def is_new_and_wanted(link: Link) -> bool:
        return not context.scope_reason(link) and not context.queue.frontier.has(link.url)

    return gain_of(fetched, rendered, is_new_and_wanted) if fetched else Gain(is_in_record=True)


def _outcome_of(render: QueuedRender, rendered: Page, *, has_gained: bool) -> RenderOutcome:
    fetched = render.verdict.page
    if fetched is None or fetched.seems_to_need_browser or render.reason == "route":
        return "used"
    if is_spoilt(fetched, rendered):
        return "spoilt"
    return "used" if has_gained or render.reason in ("always", "as before") else "no-gain"


def _can_do_without_browser(context: VerdictContext, crawl_url: CrawlUrl, render: QueuedRender) -> bool:
    """In place of a version that was rendered, the page as it was fetched would pass for a change."""
    fetched = render.verdict.page
    if fetched is None or lacks_text(fetched) or render.reason == "route":
        return False
    visit = last_visit(context, crawl_url)
    return not (visit and visit.is_live and visit.validators and visit.validators.is_of_rendered_page)


def _log(context: VerdictContext, outcome: RenderOutcome, detail: str = "") -> None:
    request = context.verdict.request
    assert context.verdict.rendering
    finished = RenderFinished(
        id=request.id,
        crawl_id=request.crawl_id,
        url=request.url,
        outcome=outcome,
        detail=detail,
        rendering=context.verdict.rendering,
    )
    context.tx.log_decision(finished)


def _count(
    context: VerdictContext, crawl_url: CrawlUrl, outcome: RenderOutcome, cause: MissingResource | None
) -> None:
    assert context.verdict.rendering
    stats = context.crawl_partition.stats
    if outcome == "used":
        stats.rendered += 1
    else:
        stats.rendered_in_vain += 1
    if cause:
        count_reason(stats.missing_resources, cause.reason, crawl_url.url, cause.url)
    for shortfall in context.verdict.rendering.shortfalls:
        count_reason(stats.out_of_reach, shortfall, crawl_url.url)


def _fail_for_now(context: VerdictContext, crawl_url: CrawlUrl, cause: MissingResource) -> None:
    """An empty record would hide the fault. As a failure it gets a last try, and --retry-failed finds it."""
    detail = f"{cause.url}: {cause.detail or cause.reason}"
    _log(context, "failed", detail)
    keep_for_last_try(context.tx, context.queue, crawl_url)
    context.queue.finish(context.tx, crawl_url, "failed", RESOURCE_FAILED, detail)


def _handle_failure(
    context: VerdictContext, crawl_url: CrawlUrl, render: QueuedRender, failure: Failure
) -> None:
    queue = context.queue
    _log(context, "failed", failure.detail)
    if failure.kind == "no-browser":
        queue.notify_once("no-browser", failure.detail, alert="browser-trouble")
    elif failure.kind == NOT_RENDERED and not crawl_url.failed_renders:
        crawl_url.failed_renders += 1
        queue.frontier.retry(crawl_url, behind=0)
        return

    if _can_do_without_browser(context, crawl_url, render):
        count_reason(context.crawl_partition.stats.out_of_reach, NOT_RENDERED, crawl_url.url, failure.detail)
        _take_as_fetched(context, crawl_url, render, renders_next_time=True)
    else:
        queue.finish(context.tx, crawl_url, "failed", failure.kind, failure.detail)
