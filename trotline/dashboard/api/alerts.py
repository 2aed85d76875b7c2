"""Lists the latest alerts."""

from msgspec import Struct

from trotline.dashboard.api.endpoint import Endpoint, PageNumber, Paging
from trotline.dashboard.state import Dashboard
from trotline.monitor.monitor import MAX_ALERTS
from trotline.monitor.runbook import RUNBOOK

_ALERTS_PER_PAGE = 200


class AlertsQuery(Struct):
    page: PageNumber = 0


async def alerts(dashboard: Dashboard, query: AlertsQuery) -> object:
    newest_first = sorted(dashboard.monitor.alerts, key=lambda alert: alert.at, reverse=True)
    paging = Paging.of(len(newest_first), query.page, _ALERTS_PER_PAGE)
    return paging.as_json() | {
        "alerts": paging.cut(newest_first),
        "may_lack_older": len(newest_first) == MAX_ALERTS,
        "runbook": RUNBOOK,
    }


ENDPOINTS = [Endpoint("GET", "/api/alerts", alerts, AlertsQuery)]
