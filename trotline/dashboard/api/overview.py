"""What every view needs to know of the cluster, and the points of the charts."""

import time
from typing import Annotated

from msgspec import Meta, Struct

from trotline import __version__
from trotline.approval.service import login_name
from trotline.dashboard.api.crawls import crawl_json, unfinished_first
from trotline.dashboard.api.endpoint import Endpoint, NoQuery
from trotline.dashboard.state import Dashboard
from trotline.monitor.samples import LONGEST_SPAN
from trotline.schemas.wire import timestamp

_MAX_CRAWLS = 200
_RECENT_ALERT_SECONDS = 3600  # The navigation counts the alerts that are newer than this.


class SeriesQuery(Struct):
    seconds: Annotated[float, Meta(ge=60, le=LONGEST_SPAN)] = 600


async def cluster(dashboard: Dashboard, query: NoQuery) -> object:
    """Returns the latest crawls, the workers, and the counts for the navigation."""
    monitor = dashboard.monitor
    await monitor.refresh()
    now = time.time()
    crawls = unfinished_first(monitor.crawls)
    distinct_options = {worker.operator_options for worker in monitor.workers}
    all_proposals = monitor.control_view.approvals.proposals.values()
    recent_since = timestamp(now - _RECENT_ALERT_SECONDS)
    return {
        "version": __version__,
        "now": now,
        "measured_at": monitor.sample.at if monitor.sample else None,
        "broker": monitor.pipeline.cluster.address.broker,
        "broker_up": monitor.broker_is_up,
        "workers": len(monitor.workers),
        "bounds_differ": len(distinct_options) > 1,
        "user": login_name(),
        "crawls": [crawl_json(crawl, monitor.control_view, now) for crawl in crawls[:_MAX_CRAWLS]],
        "crawl_count": len(crawls),
        "pending": sum(proposed.state == "pending" for proposed in all_proposals),
        "alerts": sum(alert.grade != "note" and alert.at > recent_since for alert in monitor.alerts),
    }


async def series(dashboard: Dashboard, query: SeriesQuery) -> object:
    return dashboard.monitor.history.series(query.seconds)


ENDPOINTS = [
    Endpoint("GET", "/api/cluster", cluster, NoQuery),
    Endpoint("GET", "/api/series", series, SeriesQuery),
]
