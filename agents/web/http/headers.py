"""Reads the headers of a response. Names are in lower case, and values are their bytes read as Latin-1."""

import math
import re
from collections.abc import Iterator
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import NamedTuple
from urllib.parse import quote_from_bytes

from trotline.agents.web.formats import HTML
from trotline.agents.web.urls import resolve
from trotline.schemas.links import Link
from trotline.schemas.visits import Validators

Headers = list[tuple[str, str]]
_MAX_VALIDATOR_LENGTH = 500
HTML_TYPES = HTML.media_types

_MAX_MEDIA_TYPE_LENGTH = 100
_MEDIA_TYPE_END = re.compile("[;,]")
_PRINTABLE_ASCII = bytes(range(0x20, 0x7F))

# The headers and values with which vendors mark a bot challenge.
_CHALLENGES = {
    "cf-mitigated": ("challenge",),
    "x-amzn-waf-action": ("challenge", "captcha"),
    "x-vercel-mitigated": ("challenge",),
}

_MAX_RETRY_AFTER_SECONDS = 7 * 86400
_LIST_OF_NUMBERS = re.compile(r"[0-9.]{1,30}(?:, *[0-9.]{1,30})*")

# The values of `rel` that name another page of the same series.
NEIGHBOUR_RELATIONS = frozenset(("next", "prev", "previous"))
_LINK = re.compile(r"<(?P<href>[^<>]*+)>(?P<parameters>[^<]*+)")
_RELATIONS = re.compile(r""";\s*+rel\s*+=\s*+(?:"([^"]*+)"|([\w-]++))""", re.IGNORECASE)
_REFRESH = re.compile(
    r"""\s*+(?P<seconds>\d*+)[\d.]*+(?<=[\d.])[;,\s]++(?:url\s*+=\s*+)?+["']?(?P<href>[^"']+)""",
    re.IGNORECASE,
)
# A page that waits longer is there to be read, and may only be ending an idle session.
_MAX_REDIRECT_SECONDS = 30

_CRAWLER_NAME = re.compile(r"[\w*-]+")
_DIRECTIVES_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")


class Refresh(NamedTuple):
    href: str
    is_prompt: bool  # It comes soon enough to count as a redirect.


def first(headers: Headers, wanted: str) -> str:
    """Returns the first value of a header, or an empty string."""
    for name, value in headers:
        if name == wanted:
            # A value is read as Latin-1, where the last byte of a character such as 章 counts as white space.
            return value.strip(" \t")
    return ""


def values_of(headers: Headers, wanted: str) -> list[str]:
    return [value for name, value in headers if name == wanted]


def media_type(headers: Headers) -> str:
    without_parameters = _MEDIA_TYPE_END.split(first(headers, "content-type"))[0]
    return without_parameters.strip().lower()[:_MAX_MEDIA_TYPE_LENGTH]


def challenge(headers: Headers) -> str | None:
    """Returns the header that marks the response as a bot challenge, if there is one."""
    for name, value in headers:
        if name in _CHALLENGES and value.strip().lower() in _CHALLENGES[name]:
            return f"{name}: {value}"
    return None


def location(headers: Headers, base: str) -> str | None:
    target = first(headers, "location")
    return _resolve(base, target) if target else None


def parse_refresh(value: str) -> Refresh | None:
    """Reads a Refresh header or its <meta>, such as "0; url=/next". None means that it names no URL."""
    match = _REFRESH.match(value)
    if not match:
        return None
    return Refresh(match["href"], is_prompt=float(match["seconds"] or 0) <= _MAX_REDIRECT_SECONDS)


def links(headers: Headers, url: str) -> Iterator[Link]:
    """Yields the links to other pages that the Refresh and Link headers name."""
    refresh = parse_refresh(first(headers, "refresh"))
    if refresh:
        target = _resolve(url, refresh.href)
        if target and target != url:
            yield Link(target, role="redirect" if refresh.is_prompt else "")

    for href, parameters in _LINK.findall(",".join(values_of(headers, "link"))):
        rel = _RELATIONS.search(parameters)
        if not rel:
            continue
        relations = (rel[1] or rel[2] or "").lower().split()
        if NEIGHBOUR_RELATIONS.isdisjoint(relations):
            continue
        target = _resolve(url, href)
        if target and target != url:
            yield Link(target, role="next")


def _resolve(base: str, target: str) -> str | None:
    # A header has no stated encoding, so its bytes are percent-encoded just as they are.
    target_bytes = target.encode("latin-1", "replace")
    return resolve(base, quote_from_bytes(target_bytes, _PRINTABLE_ASCII))


def _timestamp(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


def _seconds_to_wait(value: str, headers: Headers, now: float) -> float | None:
    if _LIST_OF_NUMBERS.fullmatch(value):
        try:
            longest = max(float(number) for number in value.split(","))
        except ValueError:
            return None
        return float(math.ceil(longest))

    retry_at = _timestamp(value)
    if retry_at is None:
        return None
    server_now = _timestamp(first(headers, "date")) or now
    return max(retry_at - server_now, 0.0)


def retry_after(headers: Headers, now: float) -> float | None:
    """Returns the seconds to wait. A date is measured against the server's own clock, if it gives that."""
    waits = []
    for value in values_of(headers, "retry-after"):
        seconds = _seconds_to_wait(value.strip(), headers, now)
        if seconds is not None:
            waits.append(seconds)
    if not waits:
        return None
    return min(max(waits), _MAX_RETRY_AFTER_SECONDS)


def robots_directives(headers: Headers) -> list[str]:
    """Returns the X-Robots-Tag directives that are meant for every crawler, or for this one."""
    directives = []
    for value in values_of(headers, "x-robots-tag"):
        applies = True
        # A proxy may have joined several headers into one, so a crawler's name can come after any comma.
        for directive in value.lower().split(","):
            name, colon, rest = directive.partition(":")
            name = name.strip()
            if colon and _CRAWLER_NAME.fullmatch(name) and name not in _DIRECTIVES_WITH_VALUES:
                applies = name in ("trotline", "*")
                directive = rest
            if applies:
                directives.append(directive)
    return directives


def validator(headers: Headers, name: str) -> str:
    """Returns an ETag or a Last-Modified as it was received, or "" if it could not be sent back."""
    value = first(headers, name)
    return value if len(value) <= _MAX_VALIDATOR_LENGTH and value.isascii() and value.isprintable() else ""


def conditions(validators: Validators | None) -> dict[str, str]:
    """Returns the headers that make a request conditional."""
    if validators is None:
        return {}
    values = {"If-None-Match": validators.etag, "If-Modified-Since": validators.last_modified}
    return {name: value for name, value in values.items() if value}
