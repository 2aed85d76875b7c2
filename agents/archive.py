"""Finds the responses and verdicts that Kafka has kept, so that a page need not be fetched again."""

import contextlib
from collections.abc import AsyncGenerator, Callable
from typing import NamedTuple

from zstandard import ZstdError

from trotline.agents.web.http import headers
from trotline.agents.web.http.bodies import inflate, unpack
from trotline.agents.web.http.charsets import decode
from trotline.agents.web.urls import split
from trotline.schemas.errors import BadMessage
from trotline.schemas.fetches import Fetch, decode_fetch
from trotline.schemas.options import MAX_PAGE_BYTES
from trotline.schemas.proposals import PageRef
from trotline.schemas.verdicts import Page, Verdict, decode_verdict
from trotline.streams.kafka.cluster import Cluster
from trotline.streams.kafka.history import around, newest_first
from trotline.streams.topics import Incoming, Topic, partition_of

SEND_SECONDS = 150  # A response reaches Kafka within this time.
_MAX_SEARCHED_MESSAGES = 50_000  # `latest_pages` gives up after this many.


class StoredPage(NamedTuple):
    url: str
    html: str


def html_of(fetch: Fetch, body: bytes) -> str | None:
    """Decompresses and decodes a body. Returns None if it is damaged or too large."""
    content, failure = inflate(fetch.headers, body, MAX_PAGE_BYTES)
    if failure:
        return None
    content_type = headers.first(fetch.headers, "content-type")
    return decode(content, content_type).text


def try_decode_fetch(message: Incoming) -> Fetch | None:
    """Decodes a message of the fetches topic. Returns None if it is malformed or of another type."""
    try:
        decoded = decode_fetch(message.value)
    except BadMessage:
        return None
    return decoded if isinstance(decoded, Fetch) else None


def try_decode_verdict(message: Incoming) -> Verdict | None:
    """Decodes a message of the verdicts topic. Returns None if it is malformed or of another type."""
    try:
        decoded = decode_verdict(message.value)
    except BadMessage:
        return None
    return decoded if isinstance(decoded, Verdict) else None


def body_in(fetch: Fetch, message: Incoming) -> bytes:
    """Returns a response's body as the server encoded it, or no bytes if the stored copy is damaged."""
    try:
        return unpack(fetch, message.value)
    except (ValueError, ZstdError):
        return b""


def _is_html_page(fetch: Fetch) -> bool:
    if fetch.exchange.status != 200 or fetch.exchange.failure or not fetch.request.is_for_page:
        return False
    if fetch.has_same_body or fetch.is_document:
        return False
    media_type = headers.media_type(fetch.headers)
    return not media_type or media_type in headers.HTML_TYPES


def page_in(message: Incoming, is_wanted: Callable[[Fetch], bool]) -> StoredPage | None:
    """Returns the HTML page in a message of the fetches topic. Only a wanted page's body is decoded."""
    fetch = try_decode_fetch(message)
    if not fetch or not _is_html_page(fetch) or not is_wanted(fetch):
        return None
    html = html_of(fetch, body_in(fetch, message))
    if html is None:
        return None
    return StoredPage(fetch.request.url, html)


async def page_at(cluster: Cluster, page_ref: PageRef) -> StoredPage | None:
    """Returns the page that was fetched at that time, or None if retention has removed it."""

    def has_the_url(fetch: Fetch) -> bool:
        # A page that was rendered soon after it was fetched is stored in both forms.
        return fetch.request.url == page_ref.url and fetch.exchange.answered_at >= page_ref.at

    partition = partition_of(split(page_ref.url).site, cluster.partitions)
    messages = around(cluster, Topic.FETCHES, partition, page_ref.at - 1, page_ref.at + SEND_SECONDS)
    async with contextlib.aclosing(messages):
        async for message in messages:
            page = page_in(message, has_the_url)
            if page:
                return page
    return None


async def latest_pages(cluster: Cluster, is_wanted: Callable[[str], bool], limit: int) -> list[StoredPage]:
    """Returns the latest stored page of each wanted URL, for up to `limit` URLs."""
    pages: dict[str, StoredPage] = {}

    def is_new_and_wanted(fetch: Fetch) -> bool:
        return fetch.request.url not in pages and is_wanted(fetch.request.url)

    searched = 0
    async with contextlib.aclosing(newest_first(cluster, Topic.FETCHES)) as messages:
        async for message in messages:
            page = page_in(message, is_new_and_wanted)
            if page:
                pages[page.url] = page
            searched += 1
            if len(pages) >= limit or searched >= _MAX_SEARCHED_MESSAGES:
                break
    return list(pages.values())


async def page_verdicts(
    cluster: Cluster, *, containing: bytes = b"", site: str | None = None
) -> AsyncGenerator[Verdict, None]:
    """Yields the verdicts on pages, newest first within each partition.

    A page that was rendered comes only in that form. To save time, only the messages that contain the bytes
    `containing` are decoded.
    """
    ends = await cluster.ends(Topic.VERDICTS)
    if site:
        partition = partition_of(site, cluster.partitions)
        ends = {partition: ends[partition]}

    rendered: set[tuple[str, str]] = set()
    async with contextlib.aclosing(newest_first(cluster, Topic.VERDICTS, ends)) as messages:
        async for message in messages:
            if containing not in message.value or site not in (None, message.key):
                continue
            verdict = try_decode_verdict(message)
            if verdict is None or verdict.page is None:
                continue
            page_key = (verdict.request.crawl_id, verdict.request.url)
            if verdict.rendering:
                rendered.add(page_key)
            if verdict.rendering or page_key not in rendered:
                yield verdict


async def stored_reading(cluster: Cluster, url: str) -> Page | None:
    """Returns what the reader made of the page, if Kafka still has that."""
    wanted = split(url)
    async with contextlib.aclosing(page_verdicts(cluster, site=wanted.site)) as verdicts:
        async for verdict in verdicts:
            if split(verdict.request.url).key == wanted.key:
                return verdict.page
    return None
