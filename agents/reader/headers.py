"""What a response's headers say. Names are in lower case, and values are their bytes as Latin-1."""

import contextlib
import math
import re
from datetime import UTC
from email.utils import parsedate_to_datetime
from urllib.parse import quote_from_bytes

from trotline.agents.web.urls import resolve

Headers = list[tuple[str, str]]
HTML_TYPES = ("text/html", "application/xhtml+xml")
_PRINTABLE = bytes(range(0x20, 0x7F))
_RULES_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_MAX_WAIT_SECONDS = 7 * 86400


def first(headers: Headers, wanted: str) -> str:
    return next((value.strip() for name, value in headers if name == wanted), "")


def media_type(headers: Headers) -> str:
    return re.split("[;,]", first(headers, "content-type"))[0].strip().lower()[:100]


def may_be_a_page(media: str) -> bool:
    return media in (*HTML_TYPES, "text/plain", "")


def location(headers: Headers, base: str) -> str | None:
    # The bytes have no stated encoding, so they are passed on as they are.
    target = first(headers, "location")
    return (
        resolve(base, quote_from_bytes(target.encode("latin-1", "replace"), _PRINTABLE)) if target else None
    )


def _date(text: str) -> float | None:
    with contextlib.suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None


def retry_after(headers: Headers, now: float) -> float | None:
    """Seconds to wait. A date is measured against the server's own clock, if it gives that."""
    text = first(headers, "retry-after")
    if re.fullmatch(r"[0-9.]{1,20}(?:, *[0-9.]{1,20})*", text):
        with contextlib.suppress(ValueError):
            return min(math.ceil(max(map(float, text.split(",")))), _MAX_WAIT_SECONDS)
    if (until := _date(text)) is None:
        return None
    return min(max(until - (_date(first(headers, "date")) or now), 0.0), _MAX_WAIT_SECONDS)


def robots_rules(headers: Headers) -> list[str]:
    """The X-Robots-Tag lines that address every crawler, or this one."""
    lines = []
    for name, value in headers:
        addressee = re.match(r"\s*([\w-]+)\s*:", value.lower())
        if name == "x-robots-tag" and (not addressee or addressee[1] in ("trotline", *_RULES_WITH_VALUES)):
            lines.append(value)
    return lines
