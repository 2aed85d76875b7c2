"""Reads sitemaps, sitemap indexes, RSS and Atom feeds, and the groups of records that Hanweb's lists load.

Real ones are often not well-formed, or are cut short, so tags are picked out without an XML parser and
whatever was read is kept. No DTD is loaded, and no entity is expanded beyond XML's own five.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from trotline.agents.reader.html.links.kept import MAX_ANCHOR_LENGTH, within_limits
from trotline.agents.reader.html.links.scripts import links_in_held_markup
from trotline.agents.reader.html.links.targets import Targets
from trotline.agents.web.text.dates import date_in
from trotline.agents.web.urls import resolve
from trotline.schemas.links import Link
from trotline.schemas.verdicts import Sitemap

_SNIFFED_BYTES = 8192
_MAX_TOKENS = 3_000_000
_MAX_LINES = 200_000
_MIN_SHARE_OF_URLS = 0.7
_MAX_DATE_LENGTH = 40

_ROOT_ELEMENT = re.compile(
    rb"""
    (?: [^<]++ | <\?[^>]*+> | <!--.*?--> | <!DOCTYPE (?: [^>\[] | \[[^\]]*+\] )*+ > )*+   # the prolog
    < (?:[\w.-]+:)? (?:urlset|sitemapindex|rss|feed|RDF|datastore) [\s>/]
    """,
    re.DOTALL | re.VERBOSE,
)
_TOKEN = re.compile(
    r"""
    <!-- .*? (?:-->|\Z)
    | <!\[CDATA\[ (?P<cdata>.*?) (?:\]\]>|\Z)
    | < (?P<slash>/?) (?P<tag>[\w:.-]++) (?P<attributes>[^<>]*+) >
    | (?P<characters>[^<]++)
    """,
    re.DOTALL | re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"""\s(href|rel|isPermaLink)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_ENTITY = re.compile(r"&(?:(?P<name>amp|lt|gt|quot|apos)|#(?P<decimal>\d{1,7})|#x(?P<hex>[\da-fA-F]{1,6}));")
_NAMED_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}

_ITEM_NAMES = ("url", "sitemap", "item", "entry")
_DATE_NAMES = ("lastmod", "pubdate", "published", "updated")
_FIELD_NAMES = ("loc", "link", "guid", "title", *_DATE_NAMES)
# Stands for the text at the start of an item. Some sitemap indexes put the URL there, without <loc>.
_OWN_TEXT = "#text"


class _Item(NamedTuple):
    name: str
    fields: dict[str, str]


def is_xml_list(body: bytes) -> bool:
    start = body[:_SNIFFED_BYTES].replace(b"\0", b"")  # Without its zero bytes, UTF-16 matches too.
    return bool(_ROOT_ELEMENT.match(start))


def _character_of(entity: re.Match[str]) -> str:
    if entity["name"]:
        return _NAMED_ENTITIES[entity["name"]]
    code = int(entity["decimal"]) if entity["decimal"] else int(entity["hex"], 16)
    # Control characters, surrogates and codes past the end of Unicode become a space.
    is_valid = 0x20 <= code < 0xD800 or 0xE000 <= code < 0x110000
    return chr(code) if is_valid else " "


def _unescape(text: str) -> str:
    return _ENTITY.sub(_character_of, text) if "&" in text else text


def _attributes_in(text: str) -> dict[str, str]:
    attributes = {}
    for name, double_quoted, single_quoted in _ATTRIBUTE.findall(text):
        attributes[name] = _unescape(double_quoted or single_quoted)
    return attributes


class _OpenItem:
    """Collects the fields that stand directly under one item. The first of each name counts."""

    def __init__(self, name: str, prefix: str) -> None:
        self.name = name
        self.prefix = prefix  # Of its namespace. Children with another prefix are extensions.
        self.fields: dict[str, str] = {}
        self.open_field = _OWN_TEXT  # The field whose text is being read, or an empty string.
        self.text_parts: list[str] = []
        self._depth = 0

    def start_child(self, tag: str, prefix: str, name: str, attribute_text: str) -> None:
        if self.open_field == _OWN_TEXT:
            self.open_field = ""
        is_empty = attribute_text.endswith("/")
        is_own_child = self._depth == 0 and prefix == self.prefix
        if not is_empty:
            self._depth += 1
        if name not in _FIELD_NAMES or not (is_own_child or tag == "news:title"):
            return

        attributes = _attributes_in(attribute_text)
        if "href" in attributes:  # This is how Atom gives a link.
            if attributes.get("rel", "alternate") == "alternate":
                self.fields.setdefault(name, attributes["href"])
        elif not is_empty and attributes.get("isPermaLink") != "false":
            self.open_field = name
            self.text_parts = []

    def end_child(self, name: str) -> None:
        if name == self.open_field:
            self.fields.setdefault(name, self._text())
            self.open_field = ""
        if self._depth:
            self._depth -= 1

    def end(self) -> None:
        if self.name == "sitemap" and self.open_field == _OWN_TEXT:
            self.fields["loc"] = self._text()

    def _text(self) -> str:
        return "".join(self.text_parts).strip()


def _items(text: str) -> Iterator[_Item]:
    item: _OpenItem | None = None
    for token in itertools.islice(_TOKEN.finditer(text), _MAX_TOKENS):
        cdata, is_end_tag, tag, attribute_text, characters = token.groups()
        if not tag:
            if item and item.open_field:
                item.text_parts.append(cdata or _unescape(characters or ""))
            continue

        prefix, _, name = tag.lower().rpartition(":")
        if item is None:
            if name in _ITEM_NAMES and not is_end_tag:
                item = _OpenItem(name, prefix)
        elif name != item.name or prefix != item.prefix:
            if is_end_tag:
                item.end_child(name)
            else:
                item.start_child(tag, prefix, name, attribute_text)
        elif is_end_tag:
            item.end()
            yield _Item(item.name, item.fields)
            item = None
        else:  # The next item starts, although this one was never closed.
            yield _Item(item.name, item.fields)
            item = _OpenItem(name, prefix)
    if item:
        yield _Item(item.name, item.fields)


def _href_of(item: _Item) -> str:
    href = item.fields.get("loc") or item.fields.get("link")
    if href:
        return href
    guid = item.fields.get("guid", "")
    return guid if guid.startswith("http") else ""


def _latest_date_of(item: _Item) -> str:
    texts = [item.fields[name][:_MAX_DATE_LENGTH] for name in _DATE_NAMES if name in item.fields]
    return max((date_in(text) or "" for text in texts), default="")


def _links_of_items(items: Iterable[_Item], base: str) -> Iterator[Link]:
    for item in items:
        href = _href_of(item)
        target = resolve(base, href) if href else None
        if target:
            title = item.fields.get("title", "")[:MAX_ANCHOR_LENGTH]
            yield Link(target, " ".join(title.split()), date=_latest_date_of(item))


def _read_record_group(text: str, url: str) -> Sitemap:
    """The next group is a further list, as in a sitemap index, so it adds no depth."""
    links = within_limits(links_in_held_markup(text, Targets(url, base=url)))
    return Sitemap(
        pages=[link for link in links if link.guess != "paging"],
        sitemaps=[link for link in links if link.guess == "paging"],
    )


def read_xml_list(text: str, url: str) -> Sitemap:
    if "<datastore>" in text[:_SNIFFED_BYTES] and "<recordset" in text:
        return _read_record_group(text, url)
    items = [item for item in _items(text) if item.fields]
    pages = [item for item in items if item.name != "sitemap"]
    sitemaps = [item for item in items if item.name == "sitemap"]
    return Sitemap(
        pages=within_limits(_links_of_items(pages, url)),
        sitemaps=within_limits(_links_of_items(sitemaps, url)),
    )


def read_text_list(text: str, url: str) -> Sitemap | None:
    """Returns None unless most of the lines are URLs."""
    lines = text.split(maxsplit=_MAX_LINES)
    hrefs = [line for line in lines if line.startswith(("http://", "https://"))]
    if not hrefs or len(hrefs) < _MIN_SHARE_OF_URLS * len(lines):
        return None
    targets = (resolve(url, href) for href in hrefs)
    return Sitemap(pages=within_limits(Link(target) for target in targets if target))
