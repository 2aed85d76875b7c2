"""For a standing crawl, plans each finished URL's next visit, and queues the pages that are due.

A due page joins the retries, which need no budget, one at a time and behind one other request. So revisits
and new pages take turns, and neither can starve the other.
"""

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl, for_revisit, is_worth_revisiting
from trotline.agents.scheduler.frontier.schedule import GROUP_HISTORIES, Plan
from trotline.agents.scheduler.frontier.visits import VISITS, Visit
from trotline.agents.scheduler.scoring.change_rates import History, PageKind, learn, next_visit
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.agents.transaction import Transaction
from trotline.agents.web.urls import split
from trotline.schemas.journal import RevisitPlanned
from trotline.schemas.options import RevisitBounds

# A visit is late once it has waited this much longer than the longest interval.
_LATE_SHARE = 0.25
_MIN_LATE_SECONDS = 5
_MIN_ALERT_SECONDS = 3600


def plan_revisits(tx: Transaction, queue: SiteQueue, bounds: RevisitBounds) -> None:
    """Takes the URLs that have finished since the last call."""
    schedule = queue.frontier.schedule
    for url_id, has_led_to_new_urls in queue.just_finished.items():
        finished = queue.frontier.require(url_id)
        visit = tx[VISITS].get(queue.crawl_id, url_id)
        if finished.is_finished and is_worth_revisiting(finished, was_page=visit is not None):
            _plan(tx, queue, bounds, finished, visit, has_led_to_new_urls=has_led_to_new_urls)
    queue.just_finished = {}

    for url, due_at in schedule.moved:
        reason = "a sitemap or a feed has a new date for it"
        tx.log_decision(RevisitPlanned(crawl_id=queue.crawl_id, url=url, due_at=due_at, reason=reason))
    schedule.moved = []


def _kind_of(finished: CrawlUrl, visit: Visit | None) -> PageKind:
    if finished.reason == "sitemap":
        return "list"
    # A page that fails for now keeps its kind, so that an outage does not put it off for long.
    if visit is None or visit.reading.page_class in ("", "junk"):
        return "content" if finished.state == "failed" and finished.reason != "http-404" else "junk"
    return "list" if visit.reading.page_class == "nav-shell" else "content"


def _plan(
    tx: Transaction,
    queue: SiteQueue,
    bounds: RevisitBounds,
    finished: CrawlUrl,
    visit: Visit | None,
    *,
    has_led_to_new_urls: bool,
) -> None:
    schedule = queue.frontier.schedule
    kind = _kind_of(finished, visit)
    groups = tx[GROUP_HISTORIES].under(queue.crawl_id, kind)
    directory = split(finished.url).directory
    group = groups.get(directory) or History()
    version = visit.version if visit else 0

    plan = schedule.plans.get(finished.id)
    if plan is None:
        plan = Plan(visited_at=tx.now)
    elif finished.state != "failed":
        has_changed = version != plan.version or has_led_to_new_urls
        learn(plan.history, group, kind, bounds, tx.now - plan.visited_at, has_changed=has_changed)
        groups.put(directory, value=group)
        schedule.count_hint(plan, has_changed=has_changed)
    plan.visited_at = tx.now
    plan.version = version
    if finished.state == "fetched":
        plan.was_missing = False

    has_topic = queue.crawl.definition.options.has_topic
    relevance = finished.outcome.relevance if has_topic and finished.outcome else None
    interval, reason = next_visit(plan.history, group, kind, bounds, relevance)
    schedule_visit(tx, queue, finished, plan, tx.now + interval, reason)


def schedule_visit(
    tx: Transaction, queue: SiteQueue, crawl_url: CrawlUrl, plan: Plan, due_at: float, reason: str
) -> None:
    queue.frontier.schedule.put(crawl_url.id, plan, due_at)
    tx.log_decision(RevisitPlanned(crawl_id=queue.crawl_id, url=crawl_url.url, due_at=due_at, reason=reason))


def queue_due_revisit(tx: Transaction, queue: SiteQueue, bounds: RevisitBounds) -> bool:
    """Returns whether it has taken a page from the schedule."""
    frontier = queue.frontier
    due_at = frontier.schedule.first_due_at
    if due_at is None or due_at > tx.now or frontier.stored.retries.size:
        return False
    url_id, plan = frontier.schedule.pop()
    finished = frontier.require(url_id)
    if not finished.is_finished:
        return True  # A seed or a retry has queued it meanwhile.

    _alert_if_late(tx, queue, bounds, waited=tx.now - plan.visited_at)
    if finished.state != "fetched":
        frontier.unfinish(finished)
    crawl_url = for_revisit(finished, frontier.next_order())
    crawl_url.is_free = True
    frontier.reopen(crawl_url, behind=1)
    return True


def _alert_if_late(tx: Transaction, queue: SiteQueue, bounds: RevisitBounds, waited: float) -> None:
    stored = queue.frontier.schedule.stored
    is_late = waited - bounds.longest > max(_LATE_SHARE * bounds.longest, _MIN_LATE_SECONDS)
    if not is_late or tx.now < stored.alerted_at + max(bounds.longest, _MIN_ALERT_SECONDS):
        return
    stored.alerted_at = tx.now
    text = (
        f"a page has waited {waited:,.0f} s for its revisit, and --revisit allows {bounds.longest:,.0f} s; "
        f"{stored.queue.size + 1:,} pages share this site's pace"
    )
    queue.notify(text, alert="behind-schedule")
