"""The links that a page offers to follow."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote_from_bytes

from trotline.agents.web.urls import resolve
from trotline.schemas.pages import Link

MAX_LINKS = 50_000
MAX_LINK_BYTES = 16 << 20
MAX_ANCHOR_LENGTH = 200
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_OTHER_SCHEME = re.compile(r"\s*(?!https?:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


def _hrefs(document: Any) -> Iterator[tuple[str, str]]:
    for node in document.query_selector_all("a[href], area[href]")[:]:
        if "nofollow" not in node.getattr("rel", "").lower().replace(",", " ").split():
            anchor = node.text.strip() or node.getattr("title", "") or node.getattr("alt", "")
            if not anchor and (image := node.query_selector("img[alt]")):
                anchor = image.getattr("alt", "")
            yield node.getattr("href", ""), anchor
    for node in document.query_selector_all("frame[src]")[:]:
        yield node.getattr("src", ""), ""
    for node in document.query_selector_all("meta[http-equiv]")[:]:
        if node.getattr("http-equiv", "").lower() == "refresh" and (
            to := _REFRESH.match(node.getattr("content", ""))
        ):
            yield to[1], ""


def _with_query_in(codec: str, href: str) -> str:
    """A browser encodes a path in UTF-8, but a query in the page's own encoding."""

    def escape(character: re.Match[str]) -> str:
        return quote_from_bytes(character[0].encode(codec, "xmlcharrefreplace"), "")

    path, mark, query = href.partition("?")
    return path + mark + _NOT_ASCII.sub(escape, query)


def within_limits(links: Iterable[Link]) -> list[Link]:
    """Each target once, in order, with its first anchor that has words."""
    kept: dict[str, Link] = {}
    room = MAX_LINK_BYTES
    for link in links:
        if link.url not in kept or not kept[link.url].anchor:
            kept[link.url] = link
            if (room := room - len(link.url) - 3 * len(link.anchor)) < 0 or len(kept) >= MAX_LINKS:
                break
    return list(kept.values())


def links_of(document: Any, url: str, codec: str) -> tuple[list[Link], list[str]]:
    """Also returns the hrefs that are meant for the web but cannot be used."""
    base_tag = document.query_selector("base[href]")
    base = (base_tag and resolve(url, base_tag.getattr("href", ""))) or url
    targets: dict[str, str | None] = {}

    def found() -> Iterator[Link]:
        for href, text in _hrefs(document):
            if (href := href.partition("#")[0]) not in targets:
                as_utf8 = href.isascii() or codec.startswith("utf")
                targets[href] = resolve(base, href if as_utf8 else _with_query_in(codec, href))
            if (target := targets[href]) and target != url:
                yield Link(target, " ".join(text[: 4 * MAX_ANCHOR_LENGTH].split())[:MAX_ANCHOR_LENGTH])

    links = within_limits(found())
    return links, [href for href, target in targets.items() if not target and not _OTHER_SCHEME.match(href)]
