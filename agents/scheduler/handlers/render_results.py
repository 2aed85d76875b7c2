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
from trotline.agents.scheduler.quality.render_trials import Gain
from trotline.agents.scheduler.state.last_tries import keep_for_last_try
from trotline.agents.scheduler.state.renders import QueuedRender
from trotline.agents.web.readings import has_other_text
from trotline.schemas.fetches import Failure
from trotline.schemas.journal import RenderFinished
from trotline.schemas.rendering import MissingResource, RenderOutcome
from trotline.schemas.stats import count_reason
from trotline.schemas.verdicts import Page, Verdict
from trotline.schemas.visits import Validators

NOT_RENDERED: Final = "not-rendered"
RESOURCE_FAILED = "resource-failed"
# A page with no sign of needing a browser gains if its text grows by this many characters.
_MIN_GAIN_LENGTH = 60
_WALL_CONFIDENCE = 0.9
_MAX_ERROR_LENGTH = 300
# The reasons that say only that a site lacks something, as a person's browser would find too.
_ABSENT = ("http-404", "http-410")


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
    gain = _gain_of(context, fetched, verdict.page) if fetched else Gain(is_in_record=True)
    has_gained = bool(gain)
    cause = _likely_cause_of_gap(verdict.rendering.missing, verdict.page, has_gained=has_gained)
    has_no_text = _is_empty(verdict.page) or not has_gained
    if cause and cause.may_pass and has_no_text and (fetched is None or _lacks_text(fetched)):
        _fail_for_now(context, crawl_url, cause)
        return
    # A page that was kept from its data says nothing about the pages like it, unless that will be so again.
    if fetched and fetched.script_signs and (has_gained or not (cause and cause.may_pass)):
        is_spot_check = render.reason == "spot check"
        queue.renders.trials.learn(crawl_url.url, fetched.script_signs, gain, is_spot_check=is_spot_check)

    outcome = _outcome_of(render, verdict.page, has_gained=has_gained)
    _log(context, outcome)
    _count(context, crawl_url, outcome, cause)
    if outcome == "used":
        take_page(context, crawl_url)
    else:
        _take_as_fetched(context, crawl_url, render, renders_next_time=outcome == "spoilt")


def take_page(context: VerdictContext, crawl_url: CrawlUrl) -> None:
    """Does for the context's verdict what was put off when the page went to the renderer."""
    queue = context.queue
    if _is_surely_bot_wall(context.verdict):
        update_throttle(context.tx, context.site, queue, context.verdict, is_retry=False)
    known_urls = queue.stored.frontier.last_order
    handle_final_response(context, crawl_url)
    queue.note_new_urls(crawl_url.id, known_urls)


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


def _gain_of(context: VerdictContext, fetched: Page, rendered: Page) -> Gain:
    assert fetched.script_signs and rendered.script_signs
    if _has_better_record(context, fetched, rendered):
        return Gain(is_in_record=True)
    growth = rendered.script_signs.shown_length - fetched.script_signs.shown_length
    return Gain(side_growth=growth if growth >= _MIN_GAIN_LENGTH else 0)


def _has_better_record(context: VerdictContext, fetched: Page, rendered: Page) -> bool:
    assert fetched.script_signs and rendered.script_signs
    growth = rendered.script_signs.subject_length - fetched.script_signs.subject_length
    is_expected = fetched.script_signs.need != "possible"
    if has_other_text(fetched, rendered) and (growth >= _MIN_GAIN_LENGTH or is_expected):
        return True
    if rendered.extracted and fetched.extracted and rendered.extracted.items != fetched.extracted.items:
        return True
    fetched_urls = {link.url for link in fetched.links}
    added = [link for link in rendered.links if link.url not in fetched_urls and not link.guess]
    # A menu that a script adds to every page is a gain only once.
    return any(not context.scope_reason(link) and not context.queue.frontier.has(link.url) for link in added)


def _is_empty(page: Page) -> bool:
    """Whether it shows nothing, or only an app's error."""
    assert page.script_signs
    is_error = page.junk_kind == "error" and page.script_signs.subject_length < _MAX_ERROR_LENGTH
    return is_error or page.junk_kind == "empty-shell" or page.script_signs.need == "shell"


def _lacks_text(page: Page) -> bool:
    return _is_empty(page) or page.seems_to_need_browser


def _likely_cause_of_gap(
    missing: list[MissingResource], page: Page, *, has_gained: bool
) -> MissingResource | None:
    """Most pages ask for something that is refused, such as a tracker, and are whole without it."""
    suspects = [each for each in missing if each.kind != "style" and each.reason not in _ABSENT]
    if page.junk_kind == "not-found" or (has_gained and not _lacks_text(page)):
        # These two hold back data that the page's own site would have given.
        suspects = [each for each in suspects if each.reason in ("post", "page-limit")]
    elif not _lacks_text(page):
        suspects = [each for each in suspects if each.kind == "data"]
    return max(suspects, key=lambda each: (each.may_pass, each.reason == "post"), default=None)


def _outcome_of(render: QueuedRender, rendered: Page, *, has_gained: bool) -> RenderOutcome:
    fetched = render.verdict.page
    if fetched is None or fetched.seems_to_need_browser:
        return "used"
    assert fetched.script_signs and rendered.script_signs
    has_shrunk = rendered.script_signs.shown_length < fetched.script_signs.shown_length / 2
    if has_shrunk and _is_empty(rendered) and render.reason != "route":
        return "spoilt"
    return "used" if has_gained or render.reason in ("always", "route", "as before") else "no-gain"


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

    fetched = render.verdict.page
    visit = last_visit(context, crawl_url)
    # In place of a version that was rendered, the page as it was fetched would pass for a change.
    has_rendered_version = render.reason == "route" or bool(
        visit and visit.is_live and visit.validators and visit.validators.is_of_rendered_page
    )
    if fetched is None or _lacks_text(fetched) or has_rendered_version:
        queue.finish(context.tx, crawl_url, "failed", failure.kind, failure.detail)
        return
    assert queue.renders is not None and fetched.script_signs
    queue.renders.trials.learn(crawl_url.url, fetched.script_signs, Gain(), is_spot_check=False)
    count_reason(context.crawl_partition.stats.out_of_reach, NOT_RENDERED, crawl_url.url, failure.detail)
    _take_as_fetched(context, crawl_url, render, renders_next_time=True)
