"""The links that a page offers to follow."""

import re
from collections.abc import Iterator
from typing import Any

from trotline.agents.web.urls import resolve
from trotline.schemas.pages import Link

MAX_LINKS = 50_000
MAX_LINK_BYTES = 6 << 20
MAX_ANCHOR_LENGTH = 200
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,\s]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)


def _hrefs(document: Any) -> Iterator[tuple[str, str]]:
    for node in document.query_selector_all("a[href], area[href]")[:]:
        if "nofollow" not in node.getattr("rel", "").lower().split():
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


def links_of(document: Any, url: str) -> list[Link]:
    """Each target once, in the order of the page, with its first anchor that has words."""
    base_tag = document.query_selector("base[href]")
    base = (base_tag and resolve(url, base_tag.getattr("href", ""))) or url
    targets: dict[str, str | None] = {}
    links: dict[str, Link] = {}
    room = MAX_LINK_BYTES
    for href, text in _hrefs(document):
        if (href := href.partition("#")[0]) not in targets:
            targets[href] = resolve(base, href)
        target = targets[href]
        if target is None or target == url or (target in links and links[target].anchor):
            continue
        anchor = " ".join(text[: 4 * MAX_ANCHOR_LENGTH].split())[:MAX_ANCHOR_LENGTH]
        links[target] = Link(target, anchor)
        room -= len(target) + 3 * len(anchor)
        if len(links) >= MAX_LINKS or room < 0:
            break
    return list(links.values())
