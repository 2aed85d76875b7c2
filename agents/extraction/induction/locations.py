"""Sample pages, and how an example value is located in one."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import chain, repeat
from typing import NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.agents.extraction.conversions import Converter
from trotline.agents.extraction.elements import text_nodes_of, text_of
from trotline.agents.extraction.finder import Finder
from trotline.agents.extraction.induction.values import ExampleValue, is_whole_words, key_of, normalize
from trotline.agents.extraction.json_ld import JsonLd
from trotline.agents.extraction.selectors import MARKER_PREFIX, compile_selector

_INVISIBLE_TAGS = ("script", "style", "template")
# These attributes name or style an element, so they never hold a value. Nor do event handlers or markers.
_NON_DATA_ATTRIBUTES = frozenset("class id style type rel target width height name property itemprop".split())
_NON_DATA_PREFIXES = ("on", MARKER_PREFIX)
_LINK_ATTRIBUTE = re.compile(r"(?:.*[-_:])?(?:href|src|url|poster|original)")
_ABSOLUTE_URL = re.compile(r"(?:https?:)?//\S+")
_MAX_LOCATIONS = 12
_MAX_RANKED_ELEMENTS = 400
# A number or a date may be spread over the children of an element, or fill an attribute, of this length.
_MAX_CONVERTED_LENGTH = 60
_MAX_PARTLY_READ_LENGTH = 300
_MIN_PARTIAL_VALUE_LENGTH = 3

# By field, the elements in which a person has shown its values.
PointedElements = dict[str, list[LexborNode]]


def self_and_ancestors(element: LexborNode) -> Iterator[LexborNode]:
    node: LexborNode | None = element
    while node is not None and node.is_element_node:
        yield node
        node = node.parent


def visible_children(element: LexborNode) -> list[LexborNode]:
    return [child for child in element.iter() if child.is_element_node and child.tag not in _INVISIBLE_TAGS]


class ValueLocation(NamedTuple):
    element: LexborNode
    # With neither of these, the value is in the element's text.
    attribute: str = ""
    path: str = ""  # Into the element's JSON-LD.


class SamplePage:
    """A parsed page, with caches for the many searches that induction makes in it."""

    def __init__(self, tree: LexborHTMLParser, url: str = "") -> None:
        self.finder = Finder(tree)
        self.root = self.finder.root
        self.url = url
        self.converter = Converter(self.root, url)
        self.pointed_at: PointedElements = {}
        self._texts: dict[int, str] = {}
        self._read_texts: dict[tuple[object, int], str] = {}
        self._matches: dict[tuple[str, int], list[LexborNode]] = {}
        self._json_ld: dict[int, JsonLd] = {}
        self._locations_by_type: dict[str, dict[str, list[ValueLocation]]] = {}

    def read(self, read: Callable[[LexborNode], str], element: LexborNode) -> str:
        key = (read, element.mem_id)
        if key not in self._read_texts:
            self._read_texts[key] = read(element)
        return self._read_texts[key]

    def matches(self, selector: str, within: LexborNode) -> list[LexborNode]:
        key = (selector, within.mem_id)
        if key not in self._matches:
            self._matches[key] = self.finder.all(compile_selector(selector), within)
        return self._matches[key]

    def json_ld(self, element: LexborNode) -> JsonLd:
        if element.mem_id not in self._json_ld:
            self._json_ld[element.mem_id] = JsonLd(element)
        return self._json_ld[element.mem_id]

    def text(self, element: LexborNode) -> str:
        """Returns the element's normalised text."""
        key = element.mem_id
        if key not in self._texts:
            self._texts[key] = normalize(text_of(element))
        return self._texts[key]

    @cached_property
    def title(self) -> str:
        element = self.root.css_first("title")
        return self.text(element) if element else ""

    def places(
        self, value: ExampleValue, within: LexborNode | None = None, limit: int = _MAX_LOCATIONS
    ) -> list[ValueLocation]:
        """Locates a value in up to `limit` elements' text, and then in up to `limit` attributes or paths."""
        scope = within or self.root
        if value.type in ("text", "url"):
            elements = self._innermost_elements_with(normalize(value.text), scope)
        else:
            elements = self._elements_with_converted(value, scope)
        elements = [element for element in elements if _is_pointed_at(element, value)]
        ranked = sorted(elements[:_MAX_RANKED_ELEMENTS], key=lambda element: self._rank(value, element))
        in_text = [ValueLocation(element) for element in ranked[:limit]]
        in_data = self._data_locations(value.type).get(value.key(self.converter), [])
        in_data = [location for location in in_data if _is_within(location.element, scope)]
        # Nobody can point at JSON-LD, which is still of use as a fallback.
        in_data = [
            location for location in in_data if location.path or _is_pointed_at(location.element, value)
        ]
        return in_text + in_data[:limit]

    def locate(self, value: ExampleValue, within: LexborNode | None = None) -> list[ValueLocation]:
        """As a last resort, also finds a value that is only a part of an attribute or a JSON-LD value."""
        locations = self.places(value, within)
        if locations or len(value.text) < _MIN_PARTIAL_VALUE_LENGTH:
            return locations
        for text, location in self._data:
            if len(text) > _MAX_PARTLY_READ_LENGTH:
                continue
            is_found = any(is_whole_words(text, span) for span in value.spans_in(text, self.converter))
            if is_found and _is_within(location.element, within or self.root):
                locations.append(location)
        return locations[:_MAX_LOCATIONS]

    def text_before(self, location: ValueLocation, value: ExampleValue) -> str:
        """Returns what a reader meets last before the value, which may be its label."""
        if location.attribute:
            return ""
        text = self.read(text_nodes_of, location.element)
        spans = value.spans_in(text, self.converter)
        before = text[: spans[0][0]] if spans else ""
        for ancestor in self_and_ancestors(location.element):
            node = ancestor.prev
            while node is not None and not any(map(str.isalnum, before)):
                if node.is_text_node:
                    before = f"{node.text_content}\n{before}"
                elif node.is_element_node and node.tag not in _INVISIBLE_TAGS:
                    before = f"{self.read(text_nodes_of, node)}\n{before}"
                node = node.prev
        return before[-_MAX_PARTLY_READ_LENGTH:]

    def link_as_written(self, url: str) -> str | None:
        """Returns the address of the page's link or picture that leads to the URL, if there is one."""
        key = unquote(key_of(url, "url", self.converter))
        for address in self._link_addresses:
            if unquote(key_of(address, "url", self.converter)) == key:
                return address
        if not _ABSOLUTE_URL.fullmatch(url):
            is_in_data = url.startswith("/") and normalize(url) in self._data_locations("text")
            return url if is_in_data else None

        # A saved page has no address, so its relative links can only be compared with the URL's end.
        endings = [address for address in self._link_addresses if _is_end_of(key, unquote(address))]
        if endings:
            return max(endings, key=lambda address: len(address.lstrip("./")))
        return url if key_of(url, "url", self.converter) in self._data_locations("url") else None

    def _rank(self, value: ExampleValue, element: LexborNode) -> int:
        """A value that fills a text node is the likeliest, and one inside a longer word the least likely."""
        text = self.read(text_nodes_of, element)
        spans = value.spans_in(text, self.converter)
        if not spans or any(text[start:end] in text.split("\n") for start, end in spans[:_MAX_LOCATIONS]):
            return 0
        return 1 if is_whole_words(text, spans[0]) else 2

    def _elements_with_converted(self, value: ExampleValue, scope: LexborNode) -> list[LexborNode]:
        """Returns the elements whose own text has a number or a date, or whose children spell it out."""
        found = []
        stack = [scope]
        while stack:
            element = stack.pop()
            text = self.text(element)
            if not any(map(str.isdigit, text)):
                continue
            children = visible_children(element)
            stack.extend(reversed(children))
            own_text = element.text(deep=False, separator="\n")
            is_shown = len(text) <= _MAX_CONVERTED_LENGTH and self._shows(value, element)
            is_spelt_out = is_shown and not any(self._shows(value, child) for child in children)
            if is_spelt_out or value.spans_in(own_text, self.converter):
                found.append(element)
        return sorted(found, key=lambda element: len(self.text(element)))

    def _shows(self, value: ExampleValue, element: LexborNode) -> bool:
        return bool(value.spans_in(self.read(text_of, element), self.converter))

    def _innermost_elements_with(self, value: str, scope: LexborNode) -> list[LexborNode]:
        """Returns the elements that have the value more often than their children do, the shortest first."""
        if value not in self.text(scope):
            return []
        innermost = []
        stack = [scope]
        while stack:
            element = stack.pop()
            children = [child for child in visible_children(element) if value in self.text(child)]
            stack.extend(reversed(children))
            count_in_children = sum(self.text(child).count(value) for child in children)
            if self.text(element).count(value) > count_in_children:
                innermost.append(element)
        return sorted(innermost, key=lambda element: len(self.text(element)))

    def _data_locations(self, value_type: str) -> dict[str, list[ValueLocation]]:
        """Returns the attributes and JSON-LD paths by the key of their whole value."""
        if value_type not in self._locations_by_type:
            locations = defaultdict(list)
            for text, location in self._data:
                if _may_be_whole_value(text, value_type):
                    locations[key_of(text, value_type, self.converter)].append(location)
            self._locations_by_type[value_type] = locations
        return self._locations_by_type[value_type]

    @cached_property
    def _data(self) -> list[tuple[str, ValueLocation]]:
        """The texts that the page has but does not show."""
        data = []
        json_ld = self.json_ld(self.root)
        for path in json_ld.paths():
            data += [(text, ValueLocation(self.root, path=path)) for text in json_ld.values(path)]
        for element in self.root.css("*"):
            for name, text in element.attributes.items():
                if text and name not in _NON_DATA_ATTRIBUTES and not name.startswith(_NON_DATA_PREFIXES):
                    data.append((text, ValueLocation(element, name)))
        return data

    @cached_property
    def _link_addresses(self) -> list[str]:
        addresses = [
            text.strip() for text, location in self._data if _LINK_ATTRIBUTE.fullmatch(location.attribute)
        ]
        return list(dict.fromkeys(addresses))


class Region(NamedTuple):
    """What a field's selector searches: a whole page, a row of a list, or a part of either."""

    page: SamplePage
    element: LexborNode


@contextmanager
def sample_pages(trees: Iterable[LexborHTMLParser], urls: Sequence[str] = ()) -> Iterator[list[SamplePage]]:
    """Gives a SamplePage for each tree, and afterwards removes the markers that their finders have set."""
    pages = [SamplePage(tree, url) for tree, url in zip(trees, chain(urls, repeat("")), strict=False)]
    with ExitStack() as stack:
        for page in pages:
            stack.enter_context(page.finder)
        yield pages


def is_on_every_page(pages: Sequence[SamplePage], text: str) -> bool:
    """A text that every page has is likely to belong to the template, so it can serve as a landmark."""
    text = normalize(text)
    return all(text in page.text(page.root) for page in pages)


def _may_be_whole_value(text: str, value_type: str) -> bool:
    """Almost any attribute has some number in it, but few are one."""
    if value_type == "number":
        return len(text) <= _MAX_CONVERTED_LENGTH and not re.search(r"[A-Za-z]\S*\d|/", text)
    return value_type != "date" or len(text) <= _MAX_CONVERTED_LENGTH


def _is_end_of(url: str, address: str) -> bool:
    ending = address.lstrip("./")
    if not any(map(str.isalnum, ending)) or ending.startswith("#"):
        return False
    return url.endswith(ending if ending.startswith("?") else f"/{ending}")


def _is_pointed_at(element: LexborNode, value: ExampleValue) -> bool:
    if not value.pointed_at:
        return True
    return any(ancestor.mem_id in value.pointed_at for ancestor in self_and_ancestors(element))


def _is_within(element: LexborNode, scope: LexborNode) -> bool:
    return any(ancestor.mem_id == scope.mem_id for ancestor in self_and_ancestors(element))
