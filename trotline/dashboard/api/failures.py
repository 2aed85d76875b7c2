"""Lists the URLs that a crawl failed on or skipped."""

from typing import Literal

from trotline.agents.web.urls import readable
from trotline.dashboard.api.endpoint import CrawlQuery, Endpoint, PageNumber, Paging
from trotline.dashboard.state import Dashboard
from trotline.formatting import reason_words
from trotline.service.failures import read_failures

_FAILURES_PER_PAGE = 50


class FailuresQuery(CrawlQuery):
    only: Literal["", "failed", "skipped"] = ""
    words: str = ""
    page: PageNumber = 0


async def failures(dashboard: Dashboard, query: FailuresQuery) -> object:
    pipeline = dashboard.pipeline
    crawl = await pipeline.crawl(query.crawl)
    status = await pipeline.status_of(crawl.crawl_id)
    async with read_failures(pipeline.cluster, crawl.crawl_id) as entries:
        counts = {state: entries.count(state) for state in ("failed", "skipped")}
        if query.words:
            matching = sum(1 for _ in entries.matching(query.only, query.words))
        else:
            matching = counts[query.only] if query.only else sum(counts.values())
        paging = Paging.of(matching, query.page, _FAILURES_PER_PAGE)
        rows = [
            entry | {"shown": readable(entry["url"]), "reason_words": reason_words(entry["reason"])}
            for entry in paging.cut(entries.matching(query.only, query.words))
        ]
        return paging.as_json() | counts | {"rows": rows, "warning": entries.warning(status)}


ENDPOINTS = [Endpoint("GET", "/api/failures", failures, FailuresQuery)]
