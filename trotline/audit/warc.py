"""Writes stored responses as WARC 1.1 records.

What went over the wire is not kept byte for byte. The request and the status line are written anew, header
names are in lower case, chunking is undone, and cookies are redacted. A body is as the server encoded it.
"""

import re
import uuid
from collections.abc import Iterable
from http import HTTPStatus

from trotline import __version__
from trotline.agents.web.http.bodies import body_digest, inflate
from trotline.agents.web.http.headers import conditions, first, robots_directives
from trotline.agents.web.urls import split
from trotline.schemas.fetches import Fetch, Request
from trotline.schemas.options import MAX_PAGE_BYTES
from trotline.schemas.wire import timestamp

_CRLF = b"\r\n"
# This maps the kind of a fetch's failure to a value of the WARC-Truncated field.
_TRUNCATION_REASONS = {
    "too-large": "length",
    "timeout": "time",
    "cut-short": "disconnect",
    "reset": "disconnect",
}
_REASON_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_STATUSES_WITHOUT_BODY = (HTTPStatus.NO_CONTENT, HTTPStatus.NOT_MODIFIED)
_META_TAG = re.compile(rb"<meta\s[^<>]{0,500}", re.IGNORECASE)
_NAMES_THIS_CRAWLER = re.compile(rb"""name\s*=\s*["']?(?:robots|trotline)\b""", re.IGNORECASE)


def _record_id(*identity: object) -> str:
    """Derives a record's id from what identifies it, so that every export gives it the same one."""
    return f"<urn:uuid:{uuid.uuid5(uuid.NAMESPACE_URL, repr(identity))}>"


def _field_lines(fields: Iterable[tuple[str, str]], encoding: str = "utf-8") -> bytes:
    """Writes a line for each field. A line break in a value becomes a space, or it would start a field."""
    lines = []
    for name, value in fields:
        line = re.sub(r"[\r\n]+", " ", f"{name}: {value}")
        lines.append(line.encode(encoding, errors="replace") + _CRLF)
    return b"".join(lines)


def _head(start_line: str, fields: Iterable[tuple[str, str]], encoding: str = "utf-8") -> bytes:
    """Writes a start line, fields and an empty line, which is how both WARC and HTTP begin a message."""
    return start_line.encode(encoding, errors="replace") + _CRLF + _field_lines(fields, encoding) + _CRLF


def _record(warc_type: str, record_id: str, at: float, block: bytes, extra_fields: dict[str, str]) -> bytes:
    fields = {
        "WARC-Type": warc_type,
        "WARC-Record-ID": record_id,
        "WARC-Date": timestamp(at),
        **extra_fields,
        "WARC-Block-Digest": body_digest(block),
        "Content-Length": str(len(block)),
    }
    return _head("WARC/1.1", fields.items()) + block + _CRLF + _CRLF


def warcinfo(crawl_name: str, crawl_id: str, at: float) -> bytes:
    """Returns the record that opens a WARC file."""
    fields = {
        "software": f"trotline/{__version__}",
        "format": "WARC File Format 1.1",
        "isPartOf": crawl_name,
        "robots": "obey",
    }
    block = _field_lines(fields.items())
    return _record("warcinfo", _record_id(crawl_id), at, block, {"Content-Type": "application/warc-fields"})


def says_noarchive(fetch: Fetch, body: bytes) -> bool:
    """Tells whether a response asks not to be archived, in an X-Robots-Tag header or a meta tag."""
    if any("noarchive" in rule for rule in robots_directives(fetch.headers)):
        return True
    html, _failure = inflate(fetch.headers, body, MAX_PAGE_BYTES)
    robots_tags = [tag for tag in _META_TAG.findall(html) if _NAMES_THIS_CRAWLER.search(tag)]
    return any(b"noarchive" in tag.lower() for tag in robots_tags)


def _truncation_reason(fetch: Fetch, body: bytes) -> str | None:
    """Returns the value for WARC-Truncated, or None if the stored body is complete."""
    exchange = fetch.exchange
    if exchange.failure:
        return _TRUNCATION_REASONS.get(exchange.failure.kind, "unspecified")

    content_length = first(fetch.headers, "content-length")
    if content_length:
        is_complete = content_length == str(len(body))
    else:
        is_complete = bool(body) or exchange.status in _STATUSES_WITHOUT_BODY
    return None if is_complete else "unspecified"


def _http_request(request: Request, user_agent: str) -> bytes:
    parts = split(request.url)
    headers = [("Host", parts.authority), ("User-Agent", user_agent), *conditions(request.validators).items()]
    resource = request.resource
    if resource is None:
        return _head(f"GET {parts.path}{parts.query} HTTP/1.1", headers)
    headers += resource.headers.items()
    if resource.body:
        headers.append(("Content-Length", str(len(resource.body))))
    return _head(f"{resource.method} {parts.path}{parts.query} HTTP/1.1", headers) + resource.body


def _http_response(fetch: Fetch, body: bytes, *, is_truncated: bool) -> bytes:
    # Headers that no longer describe the stored body are renamed, so that readers do not act on them.
    stale_headers = {"transfer-encoding"}
    if is_truncated:
        stale_headers.add("content-length")
    headers = []
    for name, value in fetch.headers:
        stored_name = f"x-crawler-{name}" if name in stale_headers else name
        headers.append((stored_name, value))

    status = fetch.exchange.status
    status_line = f"HTTP/1.1 {status} {_REASON_PHRASES.get(status, 'Unknown')}"
    return _head(status_line, headers, "latin-1") + body


def _revisit_fields(fetch: Fetch) -> dict[str, str] | None:
    """Returns what points to the earlier response, if this one has its body."""
    validators = fetch.request.validators
    is_not_modified = fetch.exchange.status == HTTPStatus.NOT_MODIFIED
    if validators is None or not (is_not_modified or fetch.has_same_body):
        return None
    profile = "server-not-modified" if is_not_modified else "identical-payload-digest"
    return {
        "WARC-Profile": f"http://netpreserve.org/warc/1.1/revisit/{profile}",
        "WARC-Payload-Digest": validators.body_digest,
        "WARC-Refers-To-Target-URI": fetch.request.url.replace(" ", "%20"),
        "WARC-Refers-To-Date": timestamp(validators.sent_at),
    }


def conversion_record(fetch: Fetch, body: bytes) -> bytes:
    """Returns the record of a page as the browser has built it."""
    request = fetch.request
    at = fetch.exchange.sent_at
    fields = {
        "WARC-Target-URI": request.url.replace(" ", "%20"),
        "WARC-Warcinfo-ID": _record_id(request.crawl_id),
        "Content-Type": first(fetch.headers, "content-type"),
    }
    return _record("conversion", _record_id(request.crawl_id, request.id, at), at, body, fields)


def exchange_records(fetch: Fetch, body: bytes, user_agent: str) -> list[bytes]:
    """Returns the record of a request, and the record of its response."""
    request = fetch.request
    sent_at = fetch.exchange.sent_at
    response_id = _record_id(request.crawl_id, request.id, sent_at, 1)
    request_id = _record_id(request.crawl_id, request.id, sent_at, 2)
    common_fields = {
        "WARC-Target-URI": split(request.url).without_route.replace(" ", "%20"),
        "WARC-Warcinfo-ID": _record_id(request.crawl_id),
    }

    request_fields = common_fields | {
        "Content-Type": "application/http;msgtype=request",
        "WARC-Concurrent-To": response_id,
    }
    request_block = _http_request(request, user_agent)
    request_record = _record("request", request_id, sent_at, request_block, request_fields)

    response_fields = common_fields | {
        "Content-Type": "application/http;msgtype=response",
        "WARC-Payload-Digest": body_digest(body),
    }
    revisit_fields = _revisit_fields(fetch)
    if revisit_fields:
        response_block = _http_response(fetch, b"", is_truncated=False)
        response_fields |= revisit_fields
        return [request_record, _record("revisit", response_id, sent_at, response_block, response_fields)]

    truncation_reason = _truncation_reason(fetch, body)
    if truncation_reason:
        response_fields["WARC-Truncated"] = truncation_reason
    response_block = _http_response(fetch, body, is_truncated=bool(truncation_reason))
    return [request_record, _record("response", response_id, sent_at, response_block, response_fields)]
