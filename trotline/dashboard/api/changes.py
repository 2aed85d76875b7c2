"""Lists what a refresh or a standing crawl has found, and gives the diff of one change."""

import asyncio
from typing import Annotated, Literal

from msgspec import Meta

from trotline.agents.web.urls import readable
from trotline.dashboard.api.endpoint import CrawlQuery, Endpoint, PageNumber, Paging
from trotline.dashboard.record_search import record_at
from trotline.dashboard.state import Dashboard
from trotline.files.differences import describe
from trotline.files.versions import Change
from trotline.schemas.errors import TrotlineError
from trotline.schemas.options import MAX_NUMBER

_CHANGES_PER_PAGE = 20
_Ordinal = Annotated[int, Meta(ge=1, le=MAX_NUMBER)]


class ChangesQuery(CrawlQuery):
    run: _Ordinal | None = None  # By default, all runs.
    only: Literal["new", "changed", "gone"] | None = None
    page: PageNumber = 0


class ChangeQuery(CrawlQuery):
    page_id: str
    version: _Ordinal


async def changes(dashboard: Dashboard, query: ChangesQuery) -> object:
    """Until `is_complete`, it has only those that have been indexed, and each request indexes more."""
    crawl = await dashboard.pipeline.crawl(query.crawl)
    index = dashboard.change_indexes.of(crawl.crawl_id)
    is_complete = await index.catch_up(dashboard.pipeline)
    counts = index.counts(query.run)
    matching = counts[query.only] if query.only else sum(counts.values())
    paging = Paging.of(matching, query.page, _CHANGES_PER_PAGE)
    rows = index.newest(query.run, query.only, paging.start, paging.page_rows)
    return paging.as_json() | {
        "is_complete": is_complete,
        "counts": counts,
        "rows": [row | {"shown": readable(row["url"])} for row in rows],
    }


async def change(dashboard: Dashboard, query: ChangeQuery) -> object:
    """Returns what `trotline changes --json` prints of one version of a page."""
    cluster = dashboard.pipeline.cluster
    crawl = await dashboard.pipeline.crawl(query.crawl)
    index = dashboard.change_indexes.of(crawl.crawl_id)
    before_at = index.location(query.page_id, query.version - 1)
    after_at = index.location(query.page_id, query.version)
    if before_at is None or after_at is None:
        raise TrotlineError("Kafka no longer has the version before this one, so there is no diff")
    before = await record_at(cluster, crawl.crawl_id, *before_at)
    after = await record_at(cluster, crawl.crawl_id, *after_at)
    # The diff of a long text takes seconds, in which other requests must be answered.
    return await asyncio.to_thread(describe, Change(before, after))


ENDPOINTS = [
    Endpoint("GET", "/api/changes", changes, ChangesQuery),
    Endpoint("GET", "/api/change", change, ChangeQuery),
]
