"""Publishes that a page is gone, once the rest of its site shows that this is no outage.

A broken server can answer 404 for every page, or redirect them all to a notice or a sign-in page. So a page
is gone only when another known page of its site has answered as before, and a redirect only once its target
has been read. Until then it is a `Departure`, which is settled when the site's queue is empty at the latest.
In a standing crawl that answer may be the end of an outage, so the page is asked for once more.
"""

import msgspec

from trotline.agents.scheduler.frontier.crawl_url import CrawlUrl, url_id_of
from trotline.agents.scheduler.frontier.visits import VISITS, Visit
from trotline.agents.scheduler.quality.records import gone_record
from trotline.agents.scheduler.state.revisits import schedule_visit
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.agents.transaction import Transaction
from trotline.agents.web.urls import split
from trotline.schemas.fetches import Exchange
from trotline.schemas.stats import UNAVAILABLE, note_latest_version
from trotline.streams.state.tables import Table, as_json

# These kinds of junk stand in for a page that is still there.
STAND_INS = ("error", "login", "bot-wall", "empty-shell")
# With fewer pages than this, a site may well have removed all that the crawl knows.
_MIN_PAGES_OF_OUTAGE = 3
# In a standing crawl, a redirect waits this long for its target, which the budget may never reach.
_TARGET_SECONDS = 600


class Departure(msgspec.Struct, kw_only=True, omit_defaults=True):
    crawl_url: CrawlUrl
    exchange: Exchange
    target: str = ""  # Where it redirects to.


DEPARTURES = Table("departures", "crawl/{crawl}/site/{site}/departure/{url_id}", as_json(Departure))


def add_departure(tx: Transaction, queue: SiteQueue, departure: Departure) -> None:
    """Takes a page that has a record, after its URL has been finished."""
    run = departure.crawl_url.last_run
    is_refresh = not queue.crawl.definition.options.revisit
    if is_refresh and queue.stored.answered_in_run == run and not departure.target:
        _publish_gone(tx, queue, departure)
        return
    tx[DEPARTURES].put(queue.crawl_id, queue.site, departure.crawl_url.id, value=departure)
    queue.stored.departures += 1
    queue.stored.departures_in_run += 1


def forget_departure(tx: Transaction, queue: SiteQueue, url_id: str) -> None:
    """A run that ended at a limit can leave one, and the next run asks for its page again."""
    if queue.stored.departures and tx[DEPARTURES].has(queue.crawl_id, queue.site, url_id):
        tx[DEPARTURES].delete(queue.crawl_id, queue.site, url_id)
        queue.stored.departures -= 1


def settle_departure(tx: Transaction, queue: SiteQueue) -> bool:
    """Returns whether it has dealt with one."""
    if not queue.stored.departures:
        return False
    rows = tx[DEPARTURES].under(queue.crawl_id, queue.site)
    departure = rows.require(next(rows.scan()))
    if not _can_be_settled(queue, departure):
        return False
    crawl_url = departure.crawl_url
    forget_departure(tx, queue, crawl_url.id)
    if _ask_once_more(tx, queue, crawl_url):
        return True

    doubt = _reason_to_doubt(tx, queue, departure)
    if doubt is None:
        _publish_gone(tx, queue, departure)
        return True
    queue.frontier.unfinish(queue.frontier.require(crawl_url.id))
    queue.frontier.reopen(crawl_url)
    queue.finish(tx, crawl_url, "failed", UNAVAILABLE, doubt)
    return True


def _can_be_settled(queue: SiteQueue, departure: Departure) -> bool:
    """Whether all that can speak for or against it is known."""
    stored = queue.stored
    if not queue.crawl.definition.options.revisit:
        return queue.is_idle and not queue.is_refilling
    # A standing crawl's queue may never be empty, and only an answer from after the departure counts.
    target = queue.frontier.get(url_id_of(queue.crawl_id, departure.target)) if departure.target else None
    has_waited_long = stored.answered_at > departure.exchange.answered_at + _TARGET_SECONDS
    is_target_coming = target is not None and not target.is_finished and not has_waited_long
    url_id = departure.crawl_url.id
    is_planned = queue.frontier.require(url_id).is_finished and url_id not in queue.just_finished
    if is_target_coming or not is_planned:
        return False
    is_small_site = stored.frontier.schedule.queue.size < _MIN_PAGES_OF_OUTAGE and not queue.has_work
    return is_small_site or stored.answered_at > departure.exchange.answered_at


def _ask_once_more(tx: Transaction, queue: SiteQueue, crawl_url: CrawlUrl) -> bool:
    """Returns whether it has planned that visit."""
    bounds = queue.crawl.definition.options.revisit_bounds
    schedule = queue.frontier.schedule
    plan = schedule.plans.get(crawl_url.id)
    if bounds is None or plan is None or plan.was_missing:
        return False
    plan.was_missing = True
    due_at = max(tx.now, plan.visited_at + bounds.shortest)
    reason = "it was missing, and one more visit shows whether it is gone"
    schedule_visit(tx, queue, crawl_url, plan, due_at, reason)
    return True


def _reason_to_doubt(tx: Transaction, queue: SiteQueue, departure: Departure) -> str | None:
    stored = queue.stored
    is_refresh = not queue.crawl.definition.options.revisit
    has_answered = stored.answered_in_run == departure.crawl_url.last_run
    if is_refresh and not has_answered and stored.departures_in_run >= _MIN_PAGES_OF_OUTAGE:
        return f"no known page of {queue.site} has answered as before, so none is taken as gone"
    if not departure.target or split(departure.target).site != queue.site:
        return None

    target_id = url_id_of(queue.crawl_id, departure.target)
    target = queue.frontier.get(target_id)
    visit = tx[VISITS].get(queue.crawl_id, target_id)
    is_stand_in = visit is not None and visit.reading.junk_kind in STAND_INS
    has_failed = (
        target is not None and target.state == "failed" and target.reason not in ("http-404", "http-410")
    )
    if is_stand_in or has_failed:
        return f"it redirects to {departure.target}, which is an error or a sign-in page"
    return None


def _publish_gone(tx: Transaction, queue: SiteQueue, departure: Departure) -> None:
    crawl_url = departure.crawl_url
    before = tx[VISITS].require(queue.crawl_id, crawl_url.id)
    # It keeps no validators, since a page that comes back is new even if it is the same.
    visit = Visit(version=before.version + 1)
    tx[VISITS].put(queue.crawl_id, crawl_url.id, value=visit)
    tx.publish_record(gone_record(queue.crawl, crawl_url, departure.exchange, before))
    queue.frontier.stats.records += 1
    queue.frontier.stats.gone += 1
    note_latest_version(queue.frontier.stats, crawl_url.url, visit.version)
