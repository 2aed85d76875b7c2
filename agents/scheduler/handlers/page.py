"""Handles a page: it gives a record, its class and relevance reorder the queue, and its links are queued."""

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl
from trotline.agents.scheduler.frontier.feedback import reorder_after_page, reward_of
from trotline.agents.scheduler.frontier.outlinks import REFERRER_ID_LENGTH
from trotline.agents.scheduler.frontier.visits import VISITS, Visit
from trotline.agents.scheduler.handlers.context import VerdictContext
from trotline.agents.scheduler.handlers.guesses import count_guess
from trotline.agents.scheduler.handlers.items import track_items
from trotline.agents.scheduler.handlers.moved_seeds import extend_scope
from trotline.agents.scheduler.handlers.page_links import follow_links
from trotline.agents.scheduler.handlers.page_notices import (
    format_url_count,
    notify_of_learned_terms,
    notify_of_moves_up,
    notify_of_problems,
)
from trotline.agents.scheduler.handlers.revisit import (
    finish_gone,
    finish_unavailable,
    finish_unchanged,
    last_visit,
)
from trotline.agents.scheduler.quality.records import (
    CheckedPage,
    NoRecordReason,
    build_record,
    check_page,
    reaches_junk_threshold,
    reason_for_no_record,
    set_version,
)
from trotline.agents.scheduler.scoring.examples import is_example
from trotline.agents.scheduler.scoring.focus import focus_of
from trotline.agents.scheduler.scoring.harvest import ONE_HOT, PageOutcome, probabilities_of
from trotline.agents.scheduler.scoring.link_score import reward_for_links
from trotline.agents.scheduler.state.departures import STAND_INS
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.agents.scheduler.state.sitemap_guesses import plan_guess
from trotline.agents.transaction import Transaction
from trotline.agents.web.readings import has_changed, reading_of
from trotline.agents.web.scope import matches
from trotline.agents.web.urls import split
from trotline.schemas.control import ExampleTerms
from trotline.schemas.links import Referrer
from trotline.schemas.proposals import DEFAULT_THRESHOLDS
from trotline.schemas.stats import (
    RELEVANT,
    CrawlStats,
    count_reason,
    count_selectors,
    increment,
    note_latest_version,
)
from trotline.schemas.verdicts import Page


def handle_page(context: VerdictContext, crawl_url: CrawlUrl, page: Page) -> None:
    tx = context.tx
    crawl = context.crawl
    queue = context.queue

    before = last_visit(context, crawl_url)
    if before and _handle_known_page(context, crawl_url, page, before):
        return

    # 1. Correct the reader's verdict for duplicates, soft 404s and labels.
    is_example_page = is_example(crawl.definition.options, crawl_url.url, crawl_url.discovery_path)
    checked = check_page(
        tx.state, crawl, context.verdict, page, is_example=is_example_page, is_known=bool(before)
    )
    if before and before.is_live and checked.is_soft_404:
        finish_gone(context, crawl_url, before, checked.page.reasons[0])
        return
    notify_of_problems(queue, crawl_url, checked, context.verdict.reader_error)
    if is_example_page:
        _publish_example_terms(tx, queue, crawl_url, checked.example_terms)
    _count_page(context, crawl_url, checked.page)
    if page.attachments and not crawl.definition.options.documents:
        signs = context.crawl_partition.stats.out_of_reach
        count_reason(signs, "attachments", page.attachments[0].url, count=len(page.attachments))
    if crawl_url.guess:
        count_guess(queue, crawl_url, is_right=_is_worth_the_guess(context, checked))

    # 2. Write the record, and finish the URL.
    no_record_reason = reason_for_no_record(crawl, crawl_url.url, checked.page)
    if no_record_reason is None:
        _write_record(context, crawl_url, checked, before)
    else:
        _count_without_record(context.crawl_partition.stats, no_record_reason)
    _remember_visit(context, crawl_url, page, before, has_record=no_record_reason is None)
    detail = f"published {page.published}" if no_record_reason == "too-old" else ""
    outcome = _outcome_of(crawl_url, checked)
    crawl_url.outcome = outcome
    queue.finish(tx, crawl_url, "fetched", no_record_reason or "", detail)

    # 3. Reorder the queue by how the page turned out.
    reward = reward_of(queue.frontier, checked.page)
    moved_down = 0
    if not before:
        moved_down = reorder_after_page(queue.frontier, crawl_url, checked.page, outcome, reward)
    if moved_down:
        directory = split(crawl_url.url).directory
        queue.notify(f"junk under {directory}: {format_url_count(moved_down)} there moved down the queue")

    # 4. Follow its links.
    referrer = _as_referrer(context, crawl_url, checked.page, outcome, reward)
    extend_scope(context, crawl_url, checked.page)
    score_changes = follow_links(context, crawl_url, checked, referrer)
    if (
        crawl_url.is_seed
        and context.scope.reaches(crawl_url.url)
        and not context.verdict.is_from_first_release
        and not before
    ):
        plan_guess(queue, crawl_url)
    notify_of_learned_terms(queue)
    notify_of_moves_up(queue, context.crawl_partition.budget, crawl_url, checked.page, score_changes)


def _handle_known_page(context: VerdictContext, crawl_url: CrawlUrl, page: Page, before: Visit) -> bool:
    """Returns False if the page has changed, and is to be handled like a new one."""
    reading = reading_of(context.verdict, page)
    has_become_junk = page.junk_kind != before.reading.junk_kind
    is_same = not has_changed(before.reading, reading) and (before.is_live or not before.version)
    if before.is_live and page.noindex:
        finish_gone(context, crawl_url, before, "it says noindex")
    elif is_same and (before.is_live or _gives_no_record(context, crawl_url, page)):
        _remember_visit(context, crawl_url, page, before, has_record=False)
        finish_unchanged(context, crawl_url, before)
    elif before.version and has_become_junk and page.junk_kind in STAND_INS:
        finish_unavailable(context, crawl_url, f"it came as junk: {page.junk_kind}")
        return True
    elif before.version and has_become_junk and page.junk_kind in ("not-found", "parked"):
        finish_gone(context, crawl_url, before, f"it came as junk: {page.junk_kind}")
        return True
    else:
        if reading.title_hash == before.reading.title_hash and not page.junk_kind:
            context.queue.note_usual_answer(crawl_url, context.tx.now)
        return False

    # Its menus may lead to new pages although its text is the same.
    checked = CheckedPage(
        page=page,
        unlabelled=page,
        label=None,
        original=None,
        look_alike=None,
        is_soft_404=False,
        example_terms=(),
    )
    reward = reward_of(context.queue.frontier, page)
    referrer = _as_referrer(context, crawl_url, page, _outcome_of(crawl_url, checked), reward)
    follow_links(context, crawl_url, checked, referrer)
    return True


def _gives_no_record(context: VerdictContext, crawl_url: CrawlUrl, page: Page) -> bool:
    return reason_for_no_record(context.crawl, crawl_url.url, page) is not None


def _remember_visit(
    context: VerdictContext, crawl_url: CrawlUrl, page: Page, before: Visit | None, *, has_record: bool
) -> None:
    verdict = context.verdict
    if verdict.is_from_first_release:
        return
    before = before or Visit()
    visit = Visit(
        validators=verdict.validators,
        reading=reading_of(verdict, page),
        version=before.version + 1 if has_record else before.version,
        is_live=before.is_live or has_record,
    )
    context.tx[VISITS].put(context.queue.crawl_id, crawl_url.id, value=visit)


def _publish_example_terms(
    tx: Transaction, queue: SiteQueue, crawl_url: CrawlUrl, terms: tuple[str, ...]
) -> None:
    if terms:
        tx.send_control(ExampleTerms(crawl_id=queue.crawl_id, terms=terms))
        queue.notify(f"from {crawl_url.url}, looking for: {', '.join(terms)}")
    else:
        text = f"cannot learn from --like {crawl_url.url}: it is junk, or has no words"
        queue.notify(text, alert="no-example")


def _count_page(context: VerdictContext, crawl_url: CrawlUrl, page: Page) -> None:
    stats = context.crawl_partition.stats
    is_rendered = context.verdict.rendering is not None
    increment(stats.classes, page.page_class)
    if page.page_class == "content" and page.relevance >= RELEVANT:
        stats.relevant += 1
    if page.junk_kind:
        increment(stats.junk_kinds, page.junk_kind)
    if page.bad_links:
        count_reason(stats.links_dropped, "malformed", crawl_url.url, count=page.bad_links)
    count_selectors(stats, page.selected, page.selector_matches)
    if page.seems_to_need_browser and not is_rendered:
        count_reason(stats.out_of_reach, "needs-browser", crawl_url.url)
    for obstacle in page.obstacles:
        count_reason(stats.out_of_reach, obstacle, crawl_url.url)
    for glob in context.crawl.definition.options.include:
        if not matches(glob, crawl_url.url):
            increment(stats.include_misses, glob)


def _count_without_record(stats: CrawlStats, reason: NoRecordReason) -> None:
    """Pages that say noindex have no count of their own, since it follows from the other counts."""
    if reason == "withheld":
        stats.withheld += 1
    elif reason == "not-kept":
        stats.not_kept += 1
    elif reason == "too-old":
        stats.too_old += 1


def _is_worth_the_guess(context: VerdictContext, checked: CheckedPage) -> bool:
    """A site may answer any URL with one page. The pages of a list may read alike too, but link to more."""
    if checked.original is None:
        return checked.page.junk_kind not in ("not-found", "error")
    scope = context.scope
    queue = context.queue
    urls = [link.url for link in checked.page.links if not link.guess and split(link.url).site == queue.site]
    return any(not queue.frontier.has(url) and not scope.filter_reason(url) for url in urls)


def _write_record(
    context: VerdictContext, crawl_url: CrawlUrl, checked: CheckedPage, before: Visit | None
) -> None:
    record = build_record(context.crawl, context.verdict, checked, crawl_url.depth)
    if not context.verdict.is_from_first_release:
        set_version(record, before, crawl_url.last_run or 1)
    context.tx.publish_record(record)

    stats = context.crawl_partition.stats
    stats.records += 1
    if record.change == "changed":
        stats.changed += 1
    if record.version and (crawl_url.last_run > 1 or context.crawl.definition.options.revisit):
        note_latest_version(stats, record.url, record.version)
    stats.items += len(record.items)
    if checked.original:
        stats.duplicates += 1
    if context.crawl.definition.since and record.page_class == "content" and not record.published:
        stats.undated += 1
    if reaches_junk_threshold(checked.page, DEFAULT_THRESHOLDS.withhold):
        stats.would_withhold += 1
    track_items(context.tx, context.queue, stats, context.verdict, checked)


def _outcome_of(crawl_url: CrawlUrl, checked: CheckedPage) -> PageOutcome:
    predicted = probabilities_of(checked.unlabelled)
    if crawl_url.is_seed and checked.unlabelled.page_class != "junk":
        # A person chose this page, so it counts as content however unsure the model is.
        predicted = ONE_HOT["content"]
    label = checked.label.page_class if checked.label else None
    return PageOutcome(checked.page.relevance, predicted, label)


def _as_referrer(
    context: VerdictContext, crawl_url: CrawlUrl, page: Page, outcome: PageOutcome, reward: float
) -> Referrer:
    """Returns what the page passes on to the scores of its links."""
    reward = reward_for_links(reward, crawl_url.features, focus_of(context.crawl))
    return Referrer(
        reward=round(reward, 4),
        junk=outcome.probabilities.junk,
        hub=split(crawl_url.url).directory if page.page_class == "nav-shell" else "",
        id=crawl_url.id[:REFERRER_ID_LENGTH],
        predicted_junk=outcome.predicted.junk if outcome.label else None,
    )
