"""Turns a fetch into its verdict: reads the status and the headers, and picks the parser for the body."""

import re
from collections.abc import Iterable, Iterator, Sequence
from http import HTTPStatus
from typing import NamedTuple

from msgspec.structs import replace

from trotline.agents.reader.documents import read_document, read_documents
from trotline.agents.reader.files.contents import BadFile
from trotline.agents.reader.files.page import read_file
from trotline.agents.reader.formats import sitemaps
from trotline.agents.reader.formats.base import Document
from trotline.agents.reader.plugin import Plugin
from trotline.agents.web.formats import expected_format, page_format_of
from trotline.agents.web.http import charsets, headers, robots_txt
from trotline.agents.web.http.bodies import Inflated, body_digest, inflate, too_large, unpack
from trotline.agents.web.http.file_names import file_name
from trotline.agents.web.urls import route_in
from trotline.schemas.fetches import Failure, Fetch, ReadOptions, Request, SchemaRef, decode_fetch
from trotline.schemas.options import MAX_DOCUMENT_BYTES, MAX_ROBOTS_BYTES
from trotline.schemas.verdicts import READER_VERSION, RobotsTxt, Sitemap, Verdict
from trotline.schemas.visits import Validators
from trotline.schemas.wire import encode

# The pages that are read at once have at most this many characters in all. Compression can hide many more.
MAX_BATCH_LENGTH = 2_000_000

_REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_TRY_LATER_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_HTML_TAG = re.compile(rb"<(?:!doctype html|html|head|body|title|div|p|a|h1|script)[\s>]", re.IGNORECASE)
_SNIFFED_BYTES = 1024
_SHOWN_LOCATION_LENGTH = 100


class _Response(NamedTuple):
    """A response of which all has been read but its page."""

    verdict: Verdict
    text: str = ""  # The decoded body, if it is text.
    document: Document | None = None  # The page, if the body is one.


def read_messages(values: Sequence[bytes], plugin: Plugin | None = None) -> list[bytes]:
    """Turns messages of the fetches topic into those of the verdicts topic, and reads their pages in batches.

    If one of them raises, there is no result for any. The caller then tries each alone.
    """
    results = list(values)  # A barrier passes through as it is.
    for batch in _batches(_responses_in(values)):
        verdicts = _read_pages(list(batch.values()), plugin)
        for number, verdict in zip(batch, verdicts, strict=True):
            results[number] = encode(verdict)
    return results


def read_message(value: bytes, plugin: Plugin | None = None) -> bytes:
    (result,) = read_messages([value], plugin)
    return result


def read_fetch(fetch: Fetch, body: bytes, plugin: Plugin | None = None) -> Verdict:
    """`body` is as the server sent it, so it may be compressed."""
    (verdict,) = _read_pages([_read_response(fetch, body)], plugin)
    return verdict


def _responses_in(values: Sequence[bytes]) -> Iterator[tuple[int, _Response]]:
    """Yields each with the number of its message."""
    for number, value in enumerate(values):
        fetch = decode_fetch(value)
        if isinstance(fetch, Fetch):
            yield number, _read_response(fetch, unpack(fetch, value))


def _batches(responses: Iterable[tuple[int, _Response]]) -> Iterator[dict[int, _Response]]:
    """A page that is larger than a batch is read alone, so it has the parser's memory to itself."""
    batch: dict[int, _Response] = {}
    batch_length = 0
    for number, response in responses:
        length = len(response.text) + (len(response.document.body) if response.document else 0)
        if batch and batch_length + length > MAX_BATCH_LENGTH:
            yield batch
            batch = {}
            batch_length = 0
        batch[number] = response
        batch_length += length
    if batch:
        yield batch


def _read_pages(responses: list[_Response], plugin: Plugin | None) -> list[Verdict]:
    documents = [response.document for response in responses if response.document]
    pages = iter(read_documents(documents))
    for response in responses:
        if response.document:
            response.verdict.page = next(pages)
        if plugin:
            plugin.apply(response.verdict, response.text)
    return [response.verdict for response in responses]


def _read_response(fetch: Fetch, body: bytes) -> _Response:
    exchange = fetch.exchange
    verdict = Verdict(
        request=_without_schema_source(fetch.request),
        exchange=exchange,
        reader=READER_VERSION,
        media_type=headers.media_type(fetch.headers),
        retry_after=headers.retry_after(fetch.headers, exchange.answered_at),
        challenge=headers.challenge(fetch.headers),
        sets_cookie=bool(headers.first(fetch.headers, "set-cookie")),
        rendering=fetch.rendering,
    )
    if exchange.failure or verdict.challenge or fetch.request.resource:
        return _Response(verdict)
    if exchange.status in _REDIRECT_STATUSES:
        _read_redirect(verdict, fetch)
    elif fetch.request.robots_for:
        _read_robots_txt(verdict, fetch, body)
    elif fetch.has_same_body or (fetch.request.validators and exchange.status == HTTPStatus.NOT_MODIFIED):
        verdict.is_not_modified = True
    elif exchange.status == HTTPStatus.OK:
        verdict.validators = _validators_of(fetch, body)
        if fetch.is_document:
            return _read_file(verdict, fetch, body)
        return _read_body(verdict, fetch, body)
    return _Response(verdict)


def _validators_of(fetch: Fetch, body: bytes) -> Validators:
    if fetch.rendering:
        return Validators(sent_at=fetch.exchange.sent_at)
    return Validators(
        etag=headers.validator(fetch.headers, "etag"),
        last_modified=headers.validator(fetch.headers, "last-modified"),
        body_digest=body_digest(body),
        sent_at=fetch.exchange.sent_at,
        size=len(body),
    )


def _without_schema_source(request: Request) -> Request:
    """A verdict names the schema that was used, but does not repeat it."""
    schema = request.read_options.schema
    if not schema:
        return request
    read_options = replace(request.read_options, schema=SchemaRef(schema.proposal))
    return replace(request, read_options=read_options)


def _read_redirect(verdict: Verdict, fetch: Fetch) -> None:
    verdict.location = headers.location(fetch.headers, fetch.request.url)
    if not verdict.location:
        target = headers.first(fetch.headers, "location")[:_SHOWN_LOCATION_LENGTH]
        verdict.exchange.failure = Failure("bad-redirect", f"HTTP {fetch.exchange.status} to {target!r}")
    elif fetch.request.read_options.renders:
        # As in a browser, a route stays unless the redirect names another.
        verdict.location += route_in(headers.first(fetch.headers, "location")) or route_in(fetch.request.url)


def _read_robots_txt(verdict: Verdict, fetch: Fetch, raw_body: bytes) -> None:
    """Leaves `verdict.robots` unset if the file is unreachable. Nothing may then be fetched."""
    status = fetch.exchange.status
    if 400 <= status < 500 and status not in _TRY_LATER_STATUSES:
        verdict.robots = RobotsTxt()
        return
    # Bot walls respond with 202 while they decide.
    if not 200 <= status < 300 or status == HTTPStatus.ACCEPTED:
        return

    body, failure = inflate(fetch.headers, raw_body, MAX_ROBOTS_BYTES)
    # The start of a file that is too long still counts, whether the fetcher cut it or `inflate` did.
    if failure and failure.kind != "too-large" and len(raw_body) <= MAX_ROBOTS_BYTES:
        verdict.exchange.failure = failure
        return
    robots = robots_txt.parse(body, fetch.request.url)
    if not robots.rules and _is_bot_wall(body, fetch.request.url):
        verdict.exchange.failure = Failure("unreadable", "it looks like a bot wall")
        return
    verdict.robots = robots


def _looks_like_html(body: bytes) -> bool:
    return bool(_HTML_TAG.search(body[:_SNIFFED_BYTES]))


def _is_bot_wall(body: bytes, url: str) -> bool:
    if not _looks_like_html(body):
        return False
    page = read_document(charsets.decode(body).text, url, ReadOptions())
    return page.junk_kind == "bot-wall"


def _read_file(verdict: Verdict, fetch: Fetch, raw_body: bytes) -> _Response:
    body, verdict.exchange.failure = inflate(fetch.headers, raw_body, MAX_DOCUMENT_BYTES)
    if verdict.exchange.failure:
        return _Response(verdict)
    request = fetch.request
    document = Document(
        url=request.url,
        read_options=request.read_options,
        text="",
        codec="utf-8",
        body=body,
        directives=tuple(headers.robots_directives(fetch.headers)),
        header_links=tuple(headers.links(fetch.headers, request.url)),
    )
    name = file_name(fetch.headers, request.url)
    try:
        verdict.page, verdict.media_type = read_file(document, name, request.link_text)
    except BadFile as error:
        verdict.exchange.failure = error.failure
        # If the server has sent all that it said it would, its own copy is cut, and a retry is of no use.
        if error.failure.kind == "cut-short" and headers.first(fetch.headers, "content-length"):
            error.failure.kind = "damaged"
    return _Response(verdict)


def _read_body(verdict: Verdict, fetch: Fetch, raw_body: bytes) -> _Response:
    expected = expected_format(fetch.request, verdict.media_type)
    if expected is None:
        return _Response(verdict)
    inflated = inflate(fetch.headers, raw_body, expected.max_bytes)
    if not verdict.media_type:
        verdict.media_type = "text/html" if _looks_like_html(inflated.body) else "no stated type"

    text = ""
    if expected.is_text:
        decoded = charsets.decode(inflated.body, headers.first(fetch.headers, "content-type"))
        text = decoded.text
        verdict.charset = decoded.codec
        verdict.charset_overruled = decoded.overruled
        verdict.sitemap = _read_sitemap(fetch.request, verdict.media_type, inflated, text)
    if verdict.sitemap:
        return _Response(verdict, text)
    return _Response(verdict, text, _document_of(verdict, fetch, inflated, text))


def _read_sitemap(request: Request, media_type: str, inflated: Inflated, text: str) -> Sitemap | None:
    """Returns None if the body is not a list of URLs. A list that was cut short is read as far as it goes."""
    if sitemaps.is_xml_list(inflated.body):
        return sitemaps.read_xml_list(text, request.url)

    page_format = page_format_of(media_type, request.url)
    if page_format and not page_format.may_list_urls:
        return None
    if not (request.may_list or "sitemap" in request.url.lower()):
        return None
    if inflated.failure:
        text = text.rpartition("\n")[0]  # The last URL may be incomplete.
    return sitemaps.read_text_list(text, request.url)


def _codec_of_links(verdict: Verdict) -> str:
    """A rendered page is stored as UTF-8, but its links' queries are in the encoding that it came in."""
    if verdict.rendering:
        return charsets.decode(b"", f"text/html; charset={verdict.rendering.charset}").codec
    return verdict.charset or "utf-8"


def _document_of(verdict: Verdict, fetch: Fetch, inflated: Inflated, text: str) -> Document | None:
    if inflated.failure:
        verdict.exchange.failure = inflated.failure
        return None
    page_format = page_format_of(verdict.media_type, fetch.request.url)
    if page_format is None:
        return None
    # A page whose URL looks like a sitemap's was downloaded under the sitemap's limit.
    if len(inflated.body) > page_format.max_bytes:
        verdict.exchange.failure = too_large(page_format.max_bytes)
        return None
    return Document(
        url=fetch.request.url,
        read_options=fetch.request.read_options,
        text=text,
        codec=_codec_of_links(verdict),
        body=b"" if page_format.is_text else inflated.body,
        page_format=page_format,
        directives=tuple(headers.robots_directives(fetch.headers)),
        header_links=tuple(headers.links(fetch.headers, fetch.request.url)),
        is_app=bool(fetch.rendering and fetch.rendering.was_shell),
    )
