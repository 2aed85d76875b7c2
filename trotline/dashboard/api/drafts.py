"""Shows a stored page, drafts a schema from the values that a person points at, and proposes it."""

import datetime
from typing import Annotated, Any, NamedTuple

import msgspec
import orjson
from msgspec import Meta, Struct

from trotline.agents.archive import StoredPage, page_at
from trotline.agents.web.scope import matches
from trotline.agents.web.urls import readable
from trotline.approval.schema_names import check_glob, glob_for_pages_like, name_for_glob, schema_name
from trotline.approval.service import ApprovalService
from trotline.dashboard.api.endpoint import ActionBody, Endpoint
from trotline.dashboard.api.records import RecordQuery
from trotline.dashboard.pointing.jobs import DraftJob, DraftResult, OutlineJob, Pick
from trotline.dashboard.record_search import JsonRecord, StoredRecord, latest_records, record_at
from trotline.dashboard.state import Dashboard
from trotline.files.versions import is_gone
from trotline.schemas.errors import TrotlineError, UsageError
from trotline.schemas.proposals import PageRef, SchemaContent
from trotline.schemas.wire import dump, load
from trotline.streams.process.child import ChildProcess, Unreadable

_MAX_EXAMPLE_PAGES = 10
_MAX_PICKS_ON_A_PAGE = 300
_OTHER_PAGES = 8
_SEARCHES_FOR_OTHER_PAGES = 3


class ExamplePage(Struct, forbid_unknown_fields=True):
    """A page, known by where its record is, and the values that were pointed at in it."""

    partition: int
    offset: int
    picks: Annotated[list[Pick], Meta(min_length=1, max_length=_MAX_PICKS_ON_A_PAGE)]


class DraftBody(ActionBody, kw_only=True):
    crawl: str
    match: str
    pages: Annotated[list[ExamplePage], Meta(min_length=1, max_length=_MAX_EXAMPLE_PAGES)]


class ProposeBody(DraftBody, kw_only=True):
    name: str = ""
    schema: dict[str, Any]  # The draft that the person was shown.


class _Sample(NamedTuple):
    stored: StoredRecord
    page: StoredPage
    picks: list[Pick]


async def _in_child_process(job: OutlineJob | DraftJob) -> bytes:
    child = ChildProcess("trotline.dashboard.pointing.child")
    try:
        return await child.call(dump(job))
    except Unreadable as error:
        raise TrotlineError(f"the page could not be used: {error}") from None
    finally:
        await child.stop()


async def _page_of(dashboard: Dashboard, record: JsonRecord) -> StoredPage | None:
    fetched_at = datetime.datetime.fromisoformat(record["fetched_at"]).timestamp()
    return await page_at(dashboard.pipeline.cluster, PageRef(record["url"], fetched_at))


async def _sample_at(dashboard: Dashboard, crawl_id: str, example: ExamplePage) -> _Sample:
    record = await record_at(dashboard.pipeline.cluster, crawl_id, example.partition, example.offset)
    page = await _page_of(dashboard, record)
    if page is None:
        raise TrotlineError(
            f"{record['url']} is no HTML page, or its stored copy has expired; choose another"
        )
    return _Sample(StoredRecord(example.partition, example.offset, record), page, example.picks)


async def _other_samples(
    dashboard: Dashboard, crawl_id: str, glob: str, known_urls: set[str]
) -> list[_Sample]:
    """Returns the latest pages of the crawl that the schema would be run on."""

    def is_wanted(record: JsonRecord) -> bool:
        is_page = record["page_class"] != "junk" and not record.get("file") and not is_gone(record)
        return is_page and record["url"] not in known_urls and matches(glob, record["url"])

    by_url: dict[str, StoredRecord] = {}
    cursor = ""
    for _ in range(_SEARCHES_FOR_OTHER_PAGES):
        found, cursor = await latest_records(dashboard.pipeline, crawl_id, is_wanted, cursor)
        for stored in found:
            by_url.setdefault(stored.record["url"], stored)
        if len(by_url) >= _OTHER_PAGES or not cursor:
            break

    samples = []
    for stored in list(by_url.values())[:_OTHER_PAGES]:
        page = await _page_of(dashboard, stored.record)
        if page:
            samples.append(_Sample(stored, page, picks=[]))
    return samples


async def _draft(dashboard: Dashboard, body: DraftBody) -> tuple[DraftResult, list[_Sample]]:
    check_glob(body.match)
    crawl = await dashboard.pipeline.crawl(body.crawl)
    samples = [await _sample_at(dashboard, crawl.crawl_id, example) for example in body.pages]
    for sample in samples:
        if not matches(body.match, sample.page.url):
            raise UsageError(f"{body.match} does not match {sample.page.url}, where you pointed; widen it")
    known_urls = {sample.page.url for sample in samples}
    samples += await _other_samples(dashboard, crawl.crawl_id, body.match, known_urls)

    job = DraftJob([sample.page for sample in samples], [sample.picks for sample in samples])
    return load(await _in_child_process(job), DraftResult), samples


def _page_json(stored: StoredRecord) -> dict[str, Any]:
    record = stored.record
    return {
        "partition": stored.partition,
        "offset": stored.offset,
        "url": record["url"],
        "shown": readable(record["url"]),
        "title": record["title"],
        "language": record["language"],
    }


async def stored_page(dashboard: Dashboard, query: RecordQuery) -> object:
    """Returns the outline of a record's page, and a glob for the pages like it."""
    crawl = await dashboard.pipeline.crawl(query.crawl)
    sample = await _sample_at(dashboard, crawl.crawl_id, ExamplePage(query.partition, query.offset, picks=[]))
    outline = await _in_child_process(OutlineJob(sample.page.html))
    glob = glob_for_pages_like(sample.page.url)
    return _page_json(sample.stored) | {"outline": orjson.loads(outline), "match": glob}


async def draft(dashboard: Dashboard, body: DraftBody) -> object:
    """Returns the draft, and its items on each page. It stores nothing."""
    result, samples = await _draft(dashboard, body)
    pages = [
        _page_json(sample.stored) | {"is_example": bool(sample.picks), **msgspec.to_builtins(items)}
        for sample, items in zip(samples, result.items, strict=False)
    ]
    return {
        "schema": result.schema,
        "name": name_for_glob(body.match),
        "failures": result.failures,
        "notes": result.evidence.notes,
        "pages": pages,
    }


async def propose(dashboard: Dashboard, body: ProposeBody) -> object:
    """Drafts again, so that the evidence is the server's own and not what a browser has sent."""
    name = schema_name(body.name.strip() or None, default=name_for_glob(body.match))
    origin = f"values that {body.author()} pointed at"
    result, _ = await _draft(dashboard, body)
    if result.schema is None or result.failures:
        raise TrotlineError(f"the draft fails, so it is not proposed: {result.failures[0]}")
    if result.schema != body.schema:
        raise TrotlineError("newer pages have changed the draft since you were shown it; look at it again")

    content = SchemaContent(name=name, match=body.match, schema=result.schema)
    proposed = await ApprovalService(dashboard.pipeline).propose(content, origin, result.evidence)
    await dashboard.monitor.refresh(after_a_change=True)
    proposal_id = proposed.proposal.id
    if proposed.state != "pending":
        return {"id": proposal_id, "said": f"The same was proposed before as {proposal_id}."}
    return {"id": proposal_id, "said": f"Proposed {proposal_id}. It has no effect until it is approved."}


ENDPOINTS = [
    Endpoint("GET", "/api/page", stored_page, RecordQuery),
    Endpoint("POST", "/api/draft", draft, DraftBody),
    Endpoint("POST", "/api/propose", propose, ProposeBody),
]
