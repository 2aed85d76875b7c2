"""Lists crawls, and sends them commands."""

import time
from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct

from trotline.agents.control.view import ControlView
from trotline.agents.web.urls import site_named
from trotline.dashboard.api.endpoint import (
    ActionBody,
    Confirmation,
    CrawlQuery,
    Endpoint,
    PageNumber,
    Paging,
    refresh_and_confirm,
)
from trotline.dashboard.state import Dashboard
from trotline.formatting import notice_line, wait_line
from trotline.schemas.control import CrawlCommand, CrawlDefinition, SiteCommand
from trotline.schemas.errors import TrotlineError, UsageError
from trotline.schemas.status import CrawlStatus
from trotline.service.pipeline import status_json
from trotline.summary import summary

_CRAWLS_PER_PAGE = 10
_MAX_NOTICES = 8
_PAST_TENSE = {"pause": "Paused", "resume": "Resumed", "stop": "Stopped"}


class CrawlsQuery(Struct):
    words: str = ""
    page: PageNumber = 0


class CommandBody(ActionBody, kw_only=True):
    action: Literal["pause", "resume", "stop"]
    crawl: str = ""
    site: str = ""


class RunAgainBody(ActionBody, kw_only=True):
    crawl: str
    action: Literal["retry", "refresh"]


def unfinished_first(crawls: Iterable[CrawlStatus]) -> list[CrawlStatus]:
    """Within each group, the newest comes first."""
    return sorted(crawls, key=lambda crawl: (crawl.state == "finished", -crawl.created_at))


def crawl_json(status: CrawlStatus, control_view: ControlView, now: float) -> dict[str, Any]:
    waits = status.waits if status.state == "running" else []
    latest_notices = status.notices[-_MAX_NOTICES:]
    newest_of_its_name = control_view.find(status.name)
    return status_json(status) | {
        "is_replaced": newest_of_its_name is not None and newest_of_its_name.crawl_id != status.id,
        "limit": status.page_limit,
        "pages_before": status.pages_before,
        "summary": summary(status),
        "waits": [wait_line(wait, now) for wait in waits],
        "notes": [notice_line(notice) for notice in reversed(latest_notices)],
    }


def _refuse_if_deleted(dashboard: Dashboard, definition: CrawlDefinition) -> None:
    if definition.crawl_id in dashboard.monitor.control_view.deleted:
        raise UsageError(f"the crawl {definition.name} has been deleted")


async def crawls(dashboard: Dashboard, query: CrawlsQuery) -> object:
    """Returns one page of the crawls whose name or id has the words."""
    words = query.words.strip().casefold()
    all_crawls = unfinished_first(dashboard.monitor.crawls)
    matching = [crawl for crawl in all_crawls if words in crawl.name.casefold() or words == crawl.id]
    paging = Paging.of(len(matching), query.page, _CRAWLS_PER_PAGE)
    now = time.time()
    rows = [crawl_json(crawl, dashboard.monitor.control_view, now) for crawl in paging.cut(matching)]
    return paging.as_json() | {"rows": rows}


async def crawl(dashboard: Dashboard, query: CrawlQuery) -> object:
    """Returns one crawl, which may be too old for /api/cluster to list."""
    definition = await dashboard.pipeline.crawl(query.crawl)
    for status in await dashboard.pipeline.listed():
        if status.id == definition.crawl_id:
            return crawl_json(status, dashboard.monitor.control_view, time.time())
    _refuse_if_deleted(dashboard, definition)
    raise TrotlineError(f"the crawl {definition.name} is only just starting")


async def send_command(dashboard: Dashboard, body: CommandBody) -> Confirmation:
    """Pauses, resumes or stops a crawl or a site."""
    if bool(body.site) == bool(body.crawl):
        raise UsageError("name either a crawl or a site")
    pipeline = dashboard.pipeline
    done = _PAST_TENSE[body.action]

    if body.site:
        site = site_named(body.site)
        await pipeline.send_control(SiteCommand(site=site, action=body.action, by=body.author()))
        return await refresh_and_confirm(dashboard, f"{done} {site}, in every crawl.")

    definition = await pipeline.crawl(body.crawl)
    status = await pipeline.status_of(definition.crawl_id)
    if status and status.state == "finished":
        raise TrotlineError(f"the crawl {definition.name} has already finished; a new seed reopens it")
    command = CrawlCommand(crawl_id=definition.crawl_id, action=body.action, by=body.author())
    await pipeline.send_control(command)
    return await refresh_and_confirm(dashboard, f"{done} the crawl {definition.name}.")


async def run_again(dashboard: Dashboard, body: RunAgainBody) -> Confirmation:
    definition = await dashboard.pipeline.crawl(body.crawl)
    _refuse_if_deleted(dashboard, definition)
    is_refresh = body.action == "refresh"
    await dashboard.pipeline.run_again(definition, refresh=is_refresh)
    pages = "its known pages" if is_refresh else "its failed URLs"
    return await refresh_and_confirm(dashboard, f"The crawl {definition.name} will ask again for {pages}.")


ENDPOINTS = [
    Endpoint("GET", "/api/crawls", crawls, CrawlsQuery),
    Endpoint("GET", "/api/crawl", crawl, CrawlQuery),
    Endpoint("POST", "/api/order", send_command, CommandBody),
    Endpoint("POST", "/api/again", run_again, RunAgainBody),
]
