"""Recognises a URL as a person typed it."""

import re

from trotline.agents.web.urls import has_public_suffix
from trotline.files.ranges import RANGE

SPACES_AND_QUOTES = " \t\u00a0\u3000\u200b\"'<>“”‘’"

_SCHEME = re.compile(r"https?[:：]//", re.IGNORECASE)
_URL_WITHOUT_SCHEME = re.compile(r"(?P<host>[\w-]+(?:\.[\w-]+)+|localhost)(:\d+)?(?:[/?]\S*)?")
_SEPARATOR = re.compile(r"(\s*[,;|，；、]\s*|\s+)")
_IPV4_ADDRESS = re.compile(r"\d+(?:\.\d+){3}")


def repair(text: str) -> str:
    """Fixes the slips in a URL that can mean only one thing: quotes, a full-width colon, no scheme."""
    text = text.strip(SPACES_AND_QUOTES)
    if _SCHEME.match(text):
        return text.replace("：//", "://", 1)

    match = _URL_WITHOUT_SCHEME.fullmatch(text)
    if match is None:
        return text
    host = match["host"]
    if has_public_suffix(host):
        return f"https://{text}"
    # A server with no public name seldom has a certificate.
    if host == "localhost" or _IPV4_ADDRESS.fullmatch(host):
        return f"http://{text}"
    return text


def is_url(cell: str) -> bool:
    # A range may be in the host.
    return _SCHEME.match(repair(RANGE.sub("1", cell))) is not None


def urls_in_line(line: str) -> list[str]:
    """Cuts a line wherever a further URL starts. Other spaces and commas may be a part of a URL, and stay."""
    first, *rest = _SEPARATOR.split(line.strip().rstrip(",;，；、"))
    urls = [first]
    for separator, piece in zip(rest[::2], rest[1::2], strict=True):
        # In a query, a bare comma may list hosts, as in ?sites=a.com,b.com.
        may_be_in_query = "?" in urls[-1] and separator in (",", ";", "|")
        starts_with_scheme = _SCHEME.match(piece.strip(SPACES_AND_QUOTES))
        if starts_with_scheme or (is_url(piece) and not may_be_in_query):
            urls.append(piece)
        else:
            urls[-1] += separator + piece
    return [url for url in urls if url]
