"""Lists the sites, with their throttles."""

import contextlib
import heapq
from collections.abc import Callable
from typing import Any, Literal

from msgspec import Struct

from trotline.agents.web.urls import site_named
from trotline.dashboard.api.endpoint import Endpoint, PageNumber, Paging
from trotline.dashboard.state import Dashboard
from trotline.files.typed_urls import repair
from trotline.formatting import site_remark
from trotline.monitor.monitor import Monitor
from trotline.monitor.site_status import SiteRow, most_troubled, site_facts, state_of
from trotline.schemas.errors import UsageError

_SITES_PER_PAGE = 50
_SORT_KEYS: dict[str, Callable[[SiteRow], Any]] = {
    "trouble": most_troubled,
    "site": lambda row: row.latest.site,
    "interval": lambda row: (-row.latest.interval, row.latest.site),
    "refusals": lambda row: (-row.latest.refusals, row.latest.site),
    "requests": lambda row: (-sum(row.requests.values()), row.latest.site),
}


class SiteQuery(Struct):
    words: str = ""  # A part of a site's name, or any host or URL of the site.
    only: str = ""  # This is a gear or a state.
    sort: Literal["trouble", "site", "interval", "refusals", "requests"] = "trouble"
    page: PageNumber = 0


def _matching_sites(monitor: Monitor, query: SiteQuery) -> list[SiteRow]:
    def has_gear_or_state(row: SiteRow) -> bool:
        return query.only in (row.latest.gear, state_of(row, monitor.control_view, monitor.busy_sites))

    text = query.words.strip().lower()
    named_site = None
    with contextlib.suppress(UsageError):
        named_site = site_named(repair(text))
    rows = [row for site, row in monitor.sites.rows.items() if text in site or site == named_site]
    if query.only:
        rows = [row for row in rows if has_gear_or_state(row)]
    return rows


def _site_json(monitor: Monitor, row: SiteRow) -> dict[str, Any]:
    return site_facts(row, monitor.control_view, monitor.busy_sites) | {
        "shifts": row.throttle_changes,
        "remark": site_remark(row.latest.blocked, row.latest.cause),
    }


async def sites(dashboard: Dashboard, query: SiteQuery) -> object:
    monitor = dashboard.monitor
    rows = _matching_sites(monitor, query)
    paging = Paging.of(len(rows), query.page, _SITES_PER_PAGE)
    up_to_this_page = heapq.nsmallest(paging.end, rows, key=_SORT_KEYS[query.sort])
    return paging.as_json() | {
        "all": len(monitor.sites.rows),
        "rows": [_site_json(monitor, row) for row in paging.cut(up_to_this_page)],
    }


ENDPOINTS = [Endpoint("GET", "/api/sites", sites, SiteQuery)]
