"""Lists and searches a crawl's records, and gives one whole."""

from typing import Literal

from trotline.agents.control.approvals import Approvals
from trotline.agents.web.urls import readable
from trotline.dashboard.api.endpoint import CrawlQuery, Endpoint
from trotline.dashboard.api.labels import label_json
from trotline.dashboard.record_search import JsonRecord, StoredRecord, latest_records, record_at
from trotline.dashboard.state import Dashboard
from trotline.files.rows import Selection

_MAX_LISTED_CHARACTERS = 6000
_MAX_LISTED_ITEMS = 30


class RecordsQuery(CrawlQuery):
    only: Literal["", "content", "nav-shell", "junk"] = ""
    words: str = ""
    before: str = ""  # This is a cursor from an earlier response.


class RecordQuery(CrawlQuery):
    partition: int
    offset: int


def _listed(stored: StoredRecord, approvals: Approvals) -> JsonRecord:
    """Cuts a record down for a list. Its partition and offset lead to the whole of it."""
    record = stored.record
    text = record["text"] or ""
    if len(text) > _MAX_LISTED_CHARACTERS:
        text = text[:_MAX_LISTED_CHARACTERS] + "…"
    label = approvals.label_of(record["url"])
    return record | {
        "text": text,
        "items": record["items"][:_MAX_LISTED_ITEMS],
        "json_ld": None,
        "item_count": len(record["items"]),
        "shown": readable(record["url"]),
        "label": label_json(label) if label else None,
        "partition": stored.partition,
        "offset": stored.offset,
    }


async def records(dashboard: Dashboard, query: RecordsQuery) -> object:
    pipeline = dashboard.pipeline
    crawl = await pipeline.crawl(query.crawl)
    selection = Selection(only=query.only, words=query.words)
    page = await latest_records(pipeline, crawl.crawl_id, selection.takes, query.before)
    approvals = (await pipeline.control_view()).approvals
    return {"records": [_listed(match, approvals) for match in page.matches], "before": page.next_cursor}


async def record(dashboard: Dashboard, query: RecordQuery) -> object:
    crawl = await dashboard.pipeline.crawl(query.crawl)
    return await record_at(dashboard.pipeline.cluster, crawl.crawl_id, query.partition, query.offset)


ENDPOINTS = [
    Endpoint("GET", "/api/records", records, RecordsQuery),
    Endpoint("GET", "/api/record", record, RecordQuery),
]
