"""Answers the API's GET requests. Each response is plain data, which the page shows as text.

The structs are the query strings. Their field names, and the keys of the responses, are public.
"""

import heapq
import time
from collections.abc import Callable
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from trotline import __version__
from trotline.agents.web.urls import check_routed_url, readable
from trotline.approval.evidence import (
    content_lines,
    display_status,
    drift_lines,
    proposal_json,
    proposal_title,
)
from trotline.approval.service import ApprovalService, find, listed, login_name
from trotline.approval.uncertain import least_certain
from trotline.audit.formatting import trace_lines
from trotline.audit.journal_reader import JournalReader
from trotline.audit.replay.what_if import what_if
from trotline.audit.why import SEARCH_SECONDS, UrlTracer
from trotline.dashboard.records import RecordFilter, latest_records
from trotline.files.typed_urls import repair
from trotline.formatting import one_line, score_formula, site_remark, term_lines, wait_line
from trotline.monitor.monitor import Monitor
from trotline.monitor.runbook import RUNBOOK
from trotline.monitor.samples import LONGEST_SPAN
from trotline.monitor.site_status import SiteRow, most_troubled, site_facts, state_of
from trotline.schemas.status import CrawlStatus
from trotline.schemas.wire import timestamp
from trotline.service.pipeline import status_json
from trotline.summary import summary

_SITES_PER_PAGE = 50
_MAX_CRAWLS = 200
_MAX_NOTICES = 8
_MAX_ALERTS = 200
_MAX_PROPOSALS = 200
_MAX_UNCERTAIN_PAGES = 30
_UNCERTAIN_SEARCH_LIMIT = 5000
_EXCERPT_CHARACTERS = 1500
_RECENT_ALERT_SECONDS = 3600  # The navigation counts the alerts that are newer than this.
_SITE_SORT_KEYS: dict[str, Callable[[SiteRow], Any]] = {
    "trouble": most_troubled,
    "site": lambda row: row.latest.site,
    "interval": lambda row: (-row.latest.interval, row.latest.site),
    "refusals": lambda row: (-row.latest.refusals, row.latest.site),
    "requests": lambda row: (-sum(row.requests.values()), row.latest.site),
}


class NoQuery(Struct):
    pass


class SeriesQuery(Struct):
    seconds: Annotated[float, Meta(ge=60, le=LONGEST_SPAN)] = 600


class ProposalQuery(Struct):
    id: str


class CrawlQuery(Struct):
    crawl: str


class UrlQuery(CrawlQuery):
    url: str


class RecordQuery(CrawlQuery):
    only: str = ""  # This is a page class.
    words: str = ""
    before: str = ""  # This is a cursor from an earlier response.


class SiteQuery(Struct):
    words: str = ""
    only: str = ""  # This is a gear or a state.
    sort: Literal["trouble", "site", "interval", "refusals", "requests"] = "trouble"
    page: Annotated[int, Meta(ge=0)] = 0


async def _crawl_id(monitor: Monitor, query: CrawlQuery) -> str:
    crawl = await monitor.pipeline.crawl(query.crawl)
    return crawl.crawl_id


def _crawl_json(status: CrawlStatus, now: float) -> dict[str, Any]:
    waits = status.waits if status.state == "running" else []
    latest_notices = status.notices[-_MAX_NOTICES:]
    return status_json(status) | {
        "limit": status.page_limit,
        "pages_before": status.pages_before,
        "summary": summary(status),
        "waits": [wait_line(wait, now) for wait in waits],
        "notes": [f"{notice.site}: {notice.text}" for notice in reversed(latest_notices)],
    }


async def cluster(monitor: Monitor, query: NoQuery) -> object:
    """Returns what every view needs: the crawls, the workers, and the counts for the navigation."""
    await monitor.refresh()
    now = time.time()
    # Unfinished crawls come first, and within each group the newest.
    crawls = sorted(monitor.crawls, key=lambda crawl: (crawl.state == "finished", -crawl.created_at))
    distinct_options = {worker.operator_options for worker in monitor.workers}
    all_proposals = monitor.control_view.approvals.proposals.values()
    recent_since = timestamp(now - _RECENT_ALERT_SECONDS)
    return {
        "version": __version__,
        "now": now,
        "broker": monitor.pipeline.cluster.address.broker,
        "broker_up": monitor.broker_is_up,
        "workers": len(monitor.workers),
        "bounds_differ": len(distinct_options) > 1,
        "user": login_name(),
        "crawls": [_crawl_json(crawl, now) for crawl in crawls[:_MAX_CRAWLS]],
        "pending": sum(proposed.state == "pending" for proposed in all_proposals),
        "alerts": sum(alert.grade != "note" and alert.at > recent_since for alert in monitor.alerts),
    }


async def series(monitor: Monitor, query: SeriesQuery) -> object:
    """Returns the points of the overview's charts."""
    return monitor.history.series(query.seconds)


def _matching_sites(monitor: Monitor, query: SiteQuery) -> list[SiteRow]:
    def has_gear_or_state(row: SiteRow) -> bool:
        return query.only in (row.latest.gear, state_of(row, monitor.control_view, monitor.busy_sites))

    search_text = query.words.strip().lower()
    rows = [row for site, row in monitor.sites.rows.items() if search_text in site]
    if query.only:
        rows = [row for row in rows if has_gear_or_state(row)]
    return rows


def _site_json(monitor: Monitor, row: SiteRow) -> dict[str, Any]:
    return site_facts(row, monitor.control_view, monitor.busy_sites) | {
        "shifts": row.throttle_changes,
        "remark": site_remark(row.latest.blocked, row.latest.cause),
    }


async def sites(monitor: Monitor, query: SiteQuery) -> object:
    """Returns one page of the matching sites. A page number past the end gives the last page."""
    rows = _matching_sites(monitor, query)
    last_page = max(len(rows) - 1, 0) // _SITES_PER_PAGE
    page = min(query.page, last_page)
    start = page * _SITES_PER_PAGE
    up_to_this_page = heapq.nsmallest(start + _SITES_PER_PAGE, rows, key=_SITE_SORT_KEYS[query.sort])
    return {
        "matching": len(rows),
        "all": len(monitor.sites.rows),
        "page": page,
        "page_rows": _SITES_PER_PAGE,
        "rows": [_site_json(monitor, row) for row in up_to_this_page[start:]],
    }


async def frontier(monitor: Monitor, query: CrawlQuery) -> object:
    """Returns a crawl's best queued URLs, with the parts of their scores."""
    preview = await monitor.pipeline.frontier(await _crawl_id(monitor, query))
    urls = [
        queued | {"shown": readable(queued["url"]), "sum": score_formula(queued["parts"])}
        for queued in preview["urls"]
    ]
    return {
        "queued": preview["queued"],
        "urls": urls,
        "terms": term_lines(preview["liked_terms"], preview["learned_terms"]),
    }


async def why(monitor: Monitor, query: UrlQuery) -> object:
    """Returns what `trotline why` prints."""
    url = check_routed_url(repair(query.url))
    crawl_id = await _crawl_id(monitor, query)
    statuses = await monitor.pipeline.statuses()
    journal = await JournalReader.of(monitor.pipeline.cluster)
    tracer = UrlTracer(journal, crawl_id, url, statuses.get(crawl_id))
    trace = await tracer.trace(SEARCH_SECONDS)
    return {"state": trace.state, "lines": [one_line(line) for line in trace_lines(trace)]}


async def records(monitor: Monitor, query: RecordQuery) -> object:
    crawl_id = await _crawl_id(monitor, query)
    wanted = RecordFilter(crawl_id, page_class=query.only, words=query.words)
    page = await latest_records(monitor.pipeline.cluster, wanted, query.before)
    return {"records": page.records, "before": page.next_cursor}


async def proposals(monitor: Monitor, query: NoQuery) -> object:
    """Lists the proposals: the pending ones first, and within each group the newest."""
    approvals = monitor.control_view.approvals
    newest_first = reversed(listed(approvals))
    pending_first = sorted(newest_first, key=lambda proposed: proposed.state != "pending")
    rows = [
        {
            "id": proposed.proposal.id,
            "state": display_status(approvals, proposed),
            "what": proposal_title(proposed),
            "origin": proposed.proposal.origin,
        }
        for proposed in pending_first[:_MAX_PROPOSALS]
    ]
    return {"proposals": rows, "drifts": drift_lines(approvals)}


async def proposal(monitor: Monitor, query: ProposalQuery) -> object:
    """Returns one proposal with its evidence and, if it can be approved, what that would change."""
    approvals = await ApprovalService(monitor.pipeline).approvals()
    proposed = find(approvals, query.id)
    allowed_actions = [action for action in ("approve", "reject", "revoke") if proposed.allows(action)]
    response = proposal_json(approvals, proposed) | {
        "what": proposal_title(proposed),
        "actions": allowed_actions,
        "lines": [one_line(line) for line in content_lines(approvals, proposed)],
    }
    if "approve" in allowed_actions:
        journal = await JournalReader.of(monitor.pipeline.cluster)
        effect = await what_if(journal, proposed, None)
        response["effect"] = effect.lines("recently stored page") if effect.pages else []
    return response


async def uncertain(monitor: Monitor, query: CrawlQuery) -> object:
    """Lists the pages that are most worth labelling."""
    crawl_id = await _crawl_id(monitor, query)
    pages = await least_certain(monitor.pipeline, crawl_id, _MAX_UNCERTAIN_PAGES, _UNCERTAIN_SEARCH_LIMIT)
    return [
        {
            "url": verdict.request.url,
            "shown": readable(verdict.request.url),
            "links": len(page.links),
            "text": (page.text or "")[:_EXCERPT_CHARACTERS],
            "title": page.title,
            "language": page.language,
            "page_class": page.page_class,
            "probabilities": page.probabilities,
            "reasons": page.reasons,
        }
        for verdict, page in pages
    ]


async def alerts(monitor: Monitor, query: NoQuery) -> object:
    """Lists the latest alerts, and what to do about each kind."""
    latest = heapq.nlargest(_MAX_ALERTS, monitor.alerts, key=lambda alert: alert.at)
    return {"alerts": latest, "runbook": RUNBOOK}
