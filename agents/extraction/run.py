"""Runs a compiled schema on one page, within limits on its CPU time and on the size of its items."""

import time
from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.agents.extraction.conversions import Converter
from trotline.agents.extraction.elements import (
    attribute_of,
    glued_text_of,
    lines_of,
    own_text_of,
    text_nodes_of,
    text_of,
)
from trotline.agents.extraction.finder import Finder
from trotline.agents.extraction.json_ld import JsonLd
from trotline.agents.extraction.outer_html import html_of, lxml_html_of
from trotline.agents.extraction.schema import LINE_STEPS, LIST_TYPES, READING_STEPS, TRANSFORMS, Field, Schema
from trotline.schemas.errors import TrotlineError

# The limits for one page.
MAX_CPU_SECONDS = 2.0
MAX_CHARACTERS = 4_000_000
# Each item and each value counts for this many characters, besides its own.
_OVERHEAD_CHARACTERS = 20

_MIN_PATTERN_SECONDS = 0.001
_CRAWL4AI_STEPS = frozenset(["text", "html", "attribute", "regex"])
_LINK_ATTRIBUTES = ("href", "src", "content")

Item = dict[str, Any]


class TooCostly(TrotlineError):
    """A schema has gone over MAX_CPU_SECONDS or MAX_CHARACTERS on a page."""


class _FailsInCrawl4AI(Exception):
    """Crawl4AI would raise an error here and give a default, and the schema's "glue" asks for the same."""


def items_of(schema: Schema, tree: LexborHTMLParser, url: str) -> list[Item]:
    """Returns a page's items. `url` may be empty, which leaves relative links as they are."""
    with Finder(tree) as finder:
        return Extractor(schema, finder, url).items()


def is_filled(value: object) -> bool:
    return value not in (None, "", [], {})


def worded_parts(parts: Iterable[str | None]) -> list[str]:
    """Strips the parts of a text that was split, and drops those that are only punctuation."""
    return [part.strip() for part in parts if part and any(map(str.isalnum, part))]


def source_sibling(element: LexborNode, source: str) -> LexborNode | None:
    """Follows a field's "source": "+ tr.details" is the first later <tr> with "details" in its classes."""
    source = source.strip()
    if not source.startswith("+"):
        return None
    tag, *class_names = source.removeprefix("+").strip().split(".")
    sibling = element.next
    while sibling is not None:
        if sibling.is_element_node and tag in ("", sibling.tag):
            classes = sibling.attributes.get("class") or ""
            if all(name.strip() in classes for name in class_names):
                return sibling
        sibling = sibling.next
    return None


class Extractor:
    """One run of a schema on a page. Its limits count from when it is created."""

    def __init__(self, schema: Schema, finder: Finder, url: str) -> None:
        self._schema = schema
        self._finder = finder
        self._converter = Converter(finder.root, url)
        self._read_text = glued_text_of if schema.glue else text_of
        self._read_html: Callable[[LexborNode], str] = lxml_html_of if schema.glue else html_of
        self._characters_left = MAX_CHARACTERS
        # This is the only clock that the reader has. The verdict keeps its effects, so a replay needs none.
        self._cpu_deadline = time.thread_time() + MAX_CPU_SECONDS
        # The CPU deadline cannot pass before this one, whose clock is far cheaper to read.
        self._wall_deadline = time.monotonic() + MAX_CPU_SECONDS
        # What each function has read from each element, because nested rows share their elements.
        self._read_cache: dict[tuple[object, int], str] = {}
        self._json_ld_cache: dict[int, JsonLd] = {}

    def items(self) -> list[Item]:
        """Returns an item for each match of the base selector, but no empty ones."""
        fields = (*self._schema.base_fields, *self._schema.fields)
        items = []
        for element in self._finder.all(self._schema.base_selector):
            item = self._item(fields, element)
            if item:
                items.append(item)
        return items

    def _item(self, fields: tuple[Field, ...], element: LexborNode, *, in_list: bool = False) -> Item | None:
        """Returns None if the item lacks a required field."""
        item: Item = {}
        self._characters_left -= _OVERHEAD_CHARACTERS
        for field in fields:
            # In Crawl4AI, a field that fails inside a "list" takes the whole list with it.
            value = self._value(field, element) if in_list else self.field_value(field, element)
            if field.required and not is_filled(value):
                return None
            if value is None and field.default is not None:
                value = deepcopy(field.default)
                self._characters_left -= len(str(value))
            if value is not None:
                item[field.name] = value
            self._count_value(field)
        return item

    def field_value(self, field: Field, item_element: LexborNode) -> Any:
        """Returns a field's value in one item, without applying its default."""
        try:
            return self._value(field, item_element)
        except _FailsInCrawl4AI:
            return None

    def _value(self, field: Field, item_element: LexborNode) -> Any:
        value = self._own_value(field, item_element)
        if field.fallback and not is_filled(value):
            return self._value(field.fallback, item_element)
        return value

    def _own_value(self, field: Field, item_element: LexborNode) -> Any:
        scope = item_element if field.source is None else source_sibling(item_element, field.source)
        if scope is None or field.computed:
            return None

        if field.all or field.container in LIST_TYPES:
            matches = self._finder.all(field.selector, scope) if field.selector else [scope]
            if field.container:
                return self._nested_items(field, matches)
            return self._all_values(field, matches)

        match = self._finder.first(field.selector, scope) if field.selector else scope
        if match is None:
            return {} if field.container else None
        if field.container:
            return self._item(field.fields, match)
        raw_value = self._read(field, match)
        if field.path:
            raw_value = raw_value[0] if raw_value else None
        return self._convert(field, match, raw_value)

    def _nested_items(self, field: Field, elements: list[LexborNode]) -> list[Item]:
        items = []
        for element in elements:
            item = self._item(field.fields, element, in_list=field.container == "list")
            if item is not None:
                items.append(item)
        return items

    def _all_values(self, field: Field, elements: list[LexborNode]) -> list[Any]:
        """Returns a value for each element, or for each of its lines, parts or values in JSON-LD."""
        values: list[Any] = []
        for element in elements:
            self._count_value(field)
            for raw_value in self._read_all(field, element):
                value = self._convert(field, element, raw_value)
                if is_filled(value):
                    values += value if field.separator else [value]
        return values

    def _read_all(self, field: Field, element: LexborNode) -> list[Any]:
        content = self._read(field, element)
        if field.path:
            return list(content)
        if field.steps[0] in LINE_STEPS:
            return list(content.split("\n"))
        return [content]

    def _read(self, field: Field, element: LexborNode) -> Any:
        """Returns the raw value: the part of the element that the field's first step works on."""
        match field.steps[0]:
            case "attribute":
                return attribute_of(element, field.attribute)
            case "html":
                return self._read_cached(self._read_html, element)
            case "lines":
                return self._read_cached(lines_of, element)
            case "text-nodes":
                return self._read_cached(text_nodes_of, element)
            case "json-ld":
                if element.mem_id not in self._json_ld_cache:
                    self._json_ld_cache[element.mem_id] = JsonLd(element)
                return self._json_ld_cache[element.mem_id].values(field.path)
            case "own-text":
                return own_text_of(element)
            case "url":
                return _link_of(element)
            case "date":
                return element.attributes.get("datetime") or self._read_cached(self._read_text, element)
            case _:
                return self._read_cached(self._read_text, element)

    def _read_cached(self, read: Callable[[LexborNode], str], element: LexborNode) -> str:
        key = (read, element.mem_id)
        if key not in self._read_cache:
            self._read_cache[key] = read(element)
        return self._read_cache[key]

    def _convert(self, field: Field, element: LexborNode, raw_value: Any) -> Any:
        """Takes a raw value through the field's steps and its transform."""
        if (
            self._follows_crawl4ai(field)
            and isinstance(raw_value, list)
            and (field.pattern or field.transform)
        ):
            raise _FailsInCrawl4AI
        value = self._apply_steps(field, field.steps, raw_value)
        # A pattern that was written for Crawl4AI may match only the glued text.
        if value is None and field.pattern and field.steps[0] in ("text", "regex") and not self._schema.glue:
            glued_text = self._read_cached(glued_text_of, element)
            value = self._apply_steps(field, field.steps, glued_text)
        if field.transform:
            if value is None and self._follows_crawl4ai(field):
                raise _FailsInCrawl4AI
            transform = TRANSFORMS[field.transform]
            if isinstance(value, list):
                value = [transform(part) if isinstance(part, str) else part for part in value]
            elif isinstance(value, str):
                value = transform(value)
        self._characters_left -= len(str(value))
        return value

    def _follows_crawl4ai(self, field: Field) -> bool:
        """A field that uses one of Trotline's additions has no result in Crawl4AI to agree with."""
        if not self._schema.glue or field.all or field.fallback:
            return False
        return _CRAWL4AI_STEPS.issuperset(field.steps)

    def _apply_steps(self, field: Field, steps: tuple[str, ...], value: Any) -> Any:
        for index, step in enumerate(steps):
            if value is None:
                break
            if step in READING_STEPS:
                continue
            text = " ".join(value) if isinstance(value, list) else str(value)
            if step == "split":
                return self._split(field, text, later_steps=steps[index + 1 :])
            value = self._search(field, text) if step == "regex" else self._converter.convert(step, text)
        return value

    def _split(self, field: Field, text: str, later_steps: tuple[str, ...]) -> list[Any]:
        """Takes each part through the later steps."""
        assert field.separator
        try:
            parts = field.separator.split(text, timeout=self._seconds_left())
        except (TimeoutError, MemoryError):
            raise _too_slow(field) from None
        values = []
        # The result of `split` also has the separator's groups, between the parts.
        for part in worded_parts(parts[:: field.separator.groups + 1]):
            self._count_value(field)
            value = self._apply_steps(field, later_steps, part)
            if is_filled(value):
                values.append(value)
        return values

    def _search(self, field: Field, text: str) -> str | None:
        assert field.pattern
        try:
            match = field.pattern.search(text, timeout=self._seconds_left())
        except (TimeoutError, MemoryError):
            raise _too_slow(field) from None
        return match[field.group] if match else None

    def _seconds_left(self) -> float:
        return max(self._cpu_deadline - time.thread_time(), _MIN_PATTERN_SECONDS)

    def _count_value(self, field: Field) -> None:
        """Counts the overhead of one more value, and raises TooCostly if the run is over a limit."""
        self._characters_left -= _OVERHEAD_CHARACTERS
        if self._characters_left < 0:
            raise TooCostly(f"the items have over {MAX_CHARACTERS:,} characters; narrow the selectors")
        if time.monotonic() > self._wall_deadline and time.thread_time() > self._cpu_deadline:
            raise _too_slow(field)


def _link_of(element: LexborNode) -> str | None:
    attributes = element.attributes
    for name in _LINK_ATTRIBUTES:
        if attributes.get(name):
            return attributes[name]
    return None


def _too_slow(field: Field) -> TooCostly:
    return TooCostly(
        f"the schema took over {MAX_CPU_SECONDS:g} s, at the field {field.name!r}; "
        "simplify its pattern or selector"
    )
