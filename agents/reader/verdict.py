"""From a fetch to its verdict."""

import re

from trotline.agents.reader import headers as said
from trotline.agents.reader.bodies import BadBody, inflate, to_text, unpack
from trotline.agents.reader.page import read_html, read_plain_text
from trotline.schemas.options import MAX_ROBOTS_BYTES
from trotline.schemas.pages import READER_VERSION, Barrier, Fetch, Verdict, decode_fetch
from trotline.schemas.wire import encode

_REDIRECTS = (301, 302, 303, 307, 308)
_LOOKS_LIKE_HTML = re.compile(
    rb"<(?:!doctype html|html|head|body|title|div|p|a|h1|script)[\s>]", re.IGNORECASE
)


def judge_fetch(fetch: Fetch, body: bytes) -> Verdict:
    request, exchange = fetch.request, fetch.exchange
    verdict = Verdict(request=request, exchange=exchange, reader=READER_VERSION)
    verdict.media_type = said.media_type(fetch.headers)
    verdict.retry_after = said.retry_after(fetch.headers, exchange.answered_at)
    if exchange.failure:
        return verdict
    try:
        if exchange.status in _REDIRECTS:
            verdict.location = said.location(fetch.headers, request.url)
        elif request.robots_for and 200 <= exchange.status < 300:
            verdict.robots_txt = inflate(fetch, body, keep=MAX_ROBOTS_BYTES).decode("utf-8-sig", "replace")
        elif not request.robots_for and exchange.status == 200 and said.may_be_a_page(verdict.media_type):
            _read(verdict, fetch, inflate(fetch, body))
    except BadBody as bad:
        exchange.failure = bad.failure
    return verdict


def _read(verdict: Verdict, fetch: Fetch, body: bytes) -> None:
    request, rules = fetch.request, said.robots_rules(fetch.headers)
    if not verdict.media_type:
        verdict.media_type = "text/html" if _LOOKS_LIKE_HTML.search(body[:1024]) else "no stated type"
    if verdict.media_type in (*said.HTML_TYPES, "text/plain"):
        text = to_text(body, said.first(fetch.headers, "content-type"))
        if verdict.media_type == "text/plain":
            verdict.page = read_plain_text(text, request.about, request.text, rules)
        else:
            verdict.page = read_html(text, request.url, request.about, request.text, rules)


def judge_message(value: bytes) -> bytes:
    """From a message of the fetches topic to one of the verdicts topic."""
    fetch = decode_fetch(value)
    return value if isinstance(fetch, Barrier) else encode(judge_fetch(fetch, unpack(fetch, value)))
