"""Reads a crawl's stored pages again, under today's model, schemas, labels and thresholds.

The records are built by the same code as a live crawl's. That code needs two facts from the frontier, which a
stored page does not hold: the URL's final depth, and the redirects that led to it. They are looked up in the
crawl's records and in its journal.
"""

from collections import Counter
from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from trotline.agents.archive import try_decode_fetch
from trotline.agents.control.view import Crawl
from trotline.agents.reader.readers import ReadAll, is_full_batch
from trotline.agents.scheduler.frontier.crawl_url import record_id, url_id_of
from trotline.agents.scheduler.quality.records import (
    NoRecordReason,
    build_record,
    check_page,
    reason_for_no_record,
    set_version,
)
from trotline.agents.scheduler.redirect_hops import redirect_hop
from trotline.agents.scheduler.scoring.examples import is_example
from trotline.agents.scheduler.scoring.focus import read_options_for
from trotline.agents.scheduler.scoring.term_weights import AnchorSample
from trotline.audit.journal_reader import JournalReader, commits
from trotline.audit.rendered_pages import RenderedPages
from trotline.schemas.fetches import Fetch
from trotline.schemas.journal import UrlsDiscovered
from trotline.schemas.links import DiscoveryPath
from trotline.schemas.public import Record
from trotline.schemas.stats import CrawlStats, count_selectors
from trotline.schemas.verdicts import Verdict, decode_verdict
from trotline.schemas.wire import body_of, encode, timestamp
from trotline.streams.engine.rocks import TempStore
from trotline.streams.kafka.history import forwards
from trotline.streams.process.child import Unreadable
from trotline.streams.state.store import State
from trotline.streams.state.tables import AS_FLAG, Table, as_json
from trotline.streams.topics import Topic


class _LiveRecord(msgspec.Struct):
    """The only fields of a record that are decoded."""

    id: str
    crawl_id: str
    depth: int
    fetched_at: str
    url: str
    change: Literal["new", "changed", "gone"] = "new"
    version: int = 1
    run: int = 1
    rendered: bool = False


# These two tables exist only in a temporary store.
_SEEN_URLS = Table("seen URLs", "seen/{id}", AS_FLAG)
_LIVE_RECORDS = Table("live records", "record/{id}", as_json(_LiveRecord))

_LEFT_OUT: dict[NoRecordReason, str] = {
    "noindex": "said noindex",
    "not-kept": "outside --keep",
    "too-old": "older than --published-since",
    "withheld": "withheld as junk",
}


@dataclass
class ReprocessCounts:
    left_out: Counter[str] = field(default_factory=Counter)  # The pages that gave no record, by reason.
    stats: CrawlStats = field(default_factory=CrawlStats)  # Only the pages and the selectors are counted.


class _StoredPage(NamedTuple):
    message: bytes  # Its fetch, with today's options for the reader.
    is_example: bool
    was_taken: bool  # A rendered page is stored in two forms, and the crawl took only one.


async def reprocess_crawl(
    journal: JournalReader,
    crawl_id: str,
    read_all: ReadAll,
    overrides: Mapping[str, Any],
    counts: ReprocessCounts,
) -> AsyncGenerator[Record, None]:
    """`overrides` take the place of the crawl's `ReadOptions`. `counts` is filled in on the way."""
    crawl = journal.control_view.crawls[crawl_id]
    with TempStore() as store:
        await _store_live_records(journal, crawl_id, store)
        state = State(store)
        async for batch in _stored_pages(journal, crawl_id, overrides):
            results = await read_all([stored.message for stored in batch])
            for stored, result in zip(batch, results, strict=True):
                record = _record_of(state, crawl, stored, result, counts)
                store.apply(state.take_writes())
                if record:
                    yield record


async def _stored_pages(
    journal: JournalReader, crawl_id: str, overrides: Mapping[str, Any]
) -> AsyncGenerator[list[_StoredPage], None]:
    """Yields the crawl's pages in batches, which the parser reads faster than single pages."""
    crawl = journal.control_view.crawls[crawl_id]
    options = crawl.definition.options
    # The redirects matter only for recognising example pages.
    redirects = await _read_redirects(journal, crawl_id) if options.like else {}

    rendered_pages = await RenderedPages.of(journal, crawl_id)

    batch = []
    batch_bytes = 0
    starts = await journal.starts(Topic.FETCHES, crawl_id)
    async for message in forwards(journal.cluster, Topic.FETCHES, starts):
        fetch = try_decode_fetch(message)
        if fetch is None or not _may_be_page_of(crawl_id, fetch):
            continue
        url = fetch.request.url
        is_example_page = is_example(options, url, redirects.get(url, DiscoveryPath()))
        # No links are scored here, so only an example page needs its words read.
        read_options = replace(read_options_for(crawl, url, AnchorSample()), link_context=is_example_page)
        live_options = fetch.request.read_options
        if live_options.about == read_options.about:
            read_options = replace(read_options, term_weights=live_options.term_weights)
        fetch.request.read_options = replace(read_options, **overrides)

        encoded_fetch = encode(fetch, body_of(message.value))
        batch.append(_StoredPage(encoded_fetch, is_example_page, rendered_pages.was_taken(fetch)))
        batch_bytes += len(message.value)
        if is_full_batch(len(batch), batch_bytes):
            yield batch
            batch = []
            batch_bytes = 0
    if batch:
        yield batch


def _record_of(
    state: State, crawl: Crawl, stored: _StoredPage, result: bytes | Unreadable, counts: ReprocessCounts
) -> Record | None:
    if isinstance(result, Unreadable):
        counts.left_out["could not be read"] += 1
        return None
    verdict = decode_verdict(result)
    if not isinstance(verdict, Verdict) or not verdict.page:
        return None
    request = verdict.request
    live = state[_LIVE_RECORDS].get(record_id(request.crawl_id, request.url))
    if not live and not stored.was_taken:
        return None
    if _was_ignored(crawl, verdict, live) or seen_before(state, request.crawl_id, request.url):
        return None

    counts.stats.fetched += 1
    count_selectors(counts.stats, verdict.page.selected, verdict.page.selector_matches)

    checked = check_page(state, crawl, verdict, verdict.page, is_example=stored.is_example)
    reason = reason_for_no_record(crawl, request.url, checked.page)
    if reason:
        counts.left_out[_LEFT_OUT[reason]] += 1
        return None

    # A page that has no record from the live crawl keeps the depth that it was requested at.
    record = build_record(crawl, verdict, checked, live.depth if live else request.depth)
    set_version(record, before=None, run=1)
    if live:
        record = replace(record, id=live.id, change=live.change, version=live.version, run=live.run)
    return record


def _was_ignored(crawl: Crawl, verdict: Verdict, live: _LiveRecord | None) -> bool:
    """Whether a later response has replaced this one, or it is a page in place of a sitemap or a document."""
    if live:
        is_other_form = live.rendered != (verdict.rendering is not None)
        return is_other_form or live.change == "gone" or timestamp(verdict.exchange.sent_at) < live.fetched_at
    request = verdict.request
    if request.may_list:
        return request.url.endswith("/sitemap.xml")
    is_document = bool(verdict.page and verdict.page.file)
    return bool(request.link_text) and not is_document and not crawl.scope.reaches(request.url)


def seen_before(state: State, crawl_id: str, url: str) -> bool:
    """Whether this was called for the URL before. After a crash, a page may have been fetched twice."""
    url_id = url_id_of(crawl_id, url)
    if state[_SEEN_URLS].has(url_id):
        return True
    state[_SEEN_URLS].put(url_id, value=True)
    return False


def _may_be_page_of(crawl_id: str, fetch: Fetch) -> bool:
    request = fetch.request
    has_body = fetch.exchange.status == 200 and not fetch.has_same_body
    return request.crawl_id == crawl_id and request.is_for_page and has_body


async def _store_live_records(journal: JournalReader, crawl_id: str, store: TempStore) -> None:
    state = State(store)
    starts = await journal.starts(Topic.RECORDS, crawl_id)
    async for message in forwards(journal.cluster, Topic.RECORDS, starts):
        try:
            record = msgspec.json.decode(message.value, type=_LiveRecord)
        except msgspec.DecodeError:
            # Anyone may write to the topic.
            continue
        if record.crawl_id == crawl_id:
            # A page's versions come in order, so its latest stays.
            state[_LIVE_RECORDS].put(url_id_of(crawl_id, record.url), value=record)
            store.apply(state.take_writes())


async def _read_redirects(journal: JournalReader, crawl_id: str) -> dict[str, DiscoveryPath]:
    """Returns the path to each URL that the crawl discovered through a redirect."""
    redirected_from: dict[str, str] = {}
    starts = await journal.starts(Topic.DECISIONS, crawl_id)
    async for commit in commits(journal.cluster, starts, b'"via":"redirect"'):
        for decision in commit.decisions:
            if not isinstance(decision, UrlsDiscovered):
                continue
            if decision.crawl_id == crawl_id and decision.via == "redirect":
                for discovered in decision.urls:
                    redirected_from[discovered.url] = decision.found_on
    return {url: _path_to(url, redirected_from) for url in redirected_from}


def _path_to(url: str, redirected_from: dict[str, str]) -> DiscoveryPath:
    chain = [url]
    while chain[0] in redirected_from and redirected_from[chain[0]] not in chain:
        chain.insert(0, redirected_from[chain[0]])
    return DiscoveryPath(hops=tuple(redirect_hop(each) for each in chain[:-1]))
