"""Resolves a page's hrefs, and says whether a string that may be anything looks like a page's URL."""

import re
from urllib.parse import quote_from_bytes

from trotline.agents.reader.html.dom.document import Document
from trotline.agents.web.urls import MAX_URL_LENGTH, resolve, route_in

_NON_HTTP_SCHEME = re.compile(r"\s*(?!https?:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_NON_ASCII = re.compile(r"[^\x00-\x7f]")

# These belong to a template, such as {{id}}, ${id}, <%= id %>, %s, :id or __ID__, or to code.
_PLACEHOLDER = re.compile(
    r"""[{}<>"`\\^*\n]|%7[Bb]|%(?:\d\$)?s|%d(?![\da-fA-F])|(?:^|[/=])(?:[$:]\w|\[|@\w+@|%[A-Z_]{3,}%)"""
    r"""|__[A-Z][A-Z_]{1,40}__|(?:url|id)__|\#\w++\#|@[@(]|^@|'\s*+\+|\+\s*+'|^\+"""
)
_PAGE_EXTENSIONS = r"[sxpj]?html?|php\d?|aspx?|jsp[ax]?|jsf|do|action|cfm|cgi|pl|md|txt|pdf|docx?|xlsx?|pptx?"
_PAGE_FILE = re.compile(rf"[^/.]\.(?:{_PAGE_EXTENSIONS})(?:$|[/;])", re.IGNORECASE)
_OTHER_FILE = re.compile(
    r"\.(?:m?js|json|css|xml|png|jpe?g|gif|webp|avif|svg|ico|bmp|mp[34]|m3u8|webm|swf|woff2?|ashx)(?:$|[!@])",
    re.IGNORECASE,
)
_START_OF_URL = re.compile(r"https?://\w|//[\w-]+\.\w|\.{0,2}/[\w%~?]|\.\.?/|\?[\w\[\]-]+=", re.IGNORECASE)
# A relative path has no sure start, and "text/html", "Europe/Paris" and "1/2" are none.
_RELATIVE_PATH = re.compile(r"[\w-]+(?:/[\w-]+)*+(?:/$|/?\?\w+=)")
_ENDPOINT = re.compile(r"ajax|(?<![a-z])(?:api|wp-json|graphql|oembed)/|[?&]format=json", re.IGNORECASE)


class Targets:
    """Turns the hrefs of one page into absolute URLs."""

    def __init__(self, url: str, base: str, codec: str = "utf-8", *, keeps_routes: bool = False) -> None:
        self.url = url
        self.base = base
        self._codec = codec
        self._keeps_routes = keeps_routes
        # Its keys have been through `without_place`. A value is None if the href cannot be resolved.
        self.by_href: dict[str, str | None] = {}

    def resolve(self, href: str) -> str | None:
        if "#" in href:
            target = self.resolve(href.partition("#")[0])
            return target and target + route_in(href)
        return resolve(self.base, href if href.isascii() else _encode_query(href, self._codec))

    def without_place(self, href: str) -> str:
        """Cuts off a fragment that only names a place in the page."""
        return href if self._keeps_routes and route_in(href) else href.partition("#")[0]

    def of_link(self, href: str) -> str | None:
        """Returns None unless the href leads to another page."""
        href = self.without_place(href)
        if not href:
            return None
        target = self.resolve(href)
        self.by_href[href] = target
        return None if target == self.url else target

    def of_guess(self, href: str) -> str | None:
        """The same for what may be a template or a picture. A guess that fails is no bad href."""
        href = href.strip()
        if len(href) > MAX_URL_LENGTH or has_placeholder(href):
            return None
        href = self.without_place(href)
        if not href or _OTHER_FILE.search(href.partition("?")[0]):
            return None
        target = self.resolve(href)
        return None if target == self.url else target

    def bad_hrefs(self) -> list[str]:
        unresolved = [href for href, target in self.by_href.items() if not target]
        return [href for href in unresolved if not _NON_HTTP_SCHEME.match(href)]


def base_of(document: Document, url: str) -> str:
    """Returns the URL that relative links are resolved against: that of <base>, or else the page's own."""
    for element in document.named("base"):
        href = element.get("href")
        if href:
            return resolve(url, href) or url
    return url


def has_placeholder(href: str) -> bool:
    return bool(_PLACEHOLDER.search(href))


def looks_like_url(text: str) -> bool:
    """Whether a string is probably a page's URL, when nothing around it says so."""
    text = text.strip()
    # One that ends in "=" is waiting for a script to add the value.
    if len(text) > MAX_URL_LENGTH or " " in text or text.endswith("=") or _ENDPOINT.search(text):
        return False
    if _START_OF_URL.match(text) or _RELATIVE_PATH.match(text):
        return True
    path = text.partition("#")[0].partition("?")[0]
    return not path.startswith("www.") and bool(_PAGE_FILE.search(path))


def _encode_query(href: str, codec: str) -> str:
    """A browser encodes a path in UTF-8, but a query in the page's own encoding."""
    if codec.startswith("utf"):
        return href
    path, question_mark, query = href.partition("?")
    encoded_query = _NON_ASCII.sub(lambda match: _percent_encode(match[0], codec), query)
    return path + question_mark + encoded_query


def _percent_encode(character: str, codec: str) -> str:
    return quote_from_bytes(character.encode(codec, "xmlcharrefreplace"), safe="")
