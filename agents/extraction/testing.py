"""Runs a schema on pages, reports how well it fills its fields, and says why a field is empty."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import orjson
from selectolax.lexbor import LexborHTMLParser, LexborNode

from trotline.agents.extraction.elements import text_of
from trotline.agents.extraction.finder import Finder
from trotline.agents.extraction.json_ld import JsonLd
from trotline.agents.extraction.run import Extractor, Item, TooCostly, is_filled, items_of, source_sibling
from trotline.agents.extraction.schema import Field, Schema, compile_schema
from trotline.agents.extraction.selectors import Selector, compile_selector, prefixes_of
from trotline.schemas.errors import TrotlineError
from trotline.schemas.proposals import FieldResult, PageResult, SchemaTestResult
from trotline.schemas.verdicts import Extracted

_MAX_SHOWN_VALUES = 3  # For each field.
_MAX_SHOWN_LENGTH = 120
# This many of a page's items are searched for one in which a field is empty.
_MAX_EXAMINED_ITEMS = 20


class NamedPage(NamedTuple):
    name: str
    url: str  # Empty for a file.
    tree: LexborHTMLParser


def shown(value: object) -> str:
    """Returns a value as JSON, cut short for a report."""
    text = orjson.dumps(value).decode()
    if len(text) <= _MAX_SHOWN_LENGTH:
        return text
    return text[: _MAX_SHOWN_LENGTH - 1] + "…"


def filled_fields(schema: Schema, item: Item) -> list[str]:
    """Returns the names of the fields that the page, and not a default, has filled."""
    names = []
    for name, field in schema.top_fields.items():
        value = item.get(name)
        if is_filled(value) and value != field.default:
            names.append(name)
    return names


def extract_with_fill_rates(source: str, tree: LexborHTMLParser, url: str) -> Extracted:
    """Runs a schema, given as JSON, on a crawled page, and measures each field's fill rate.

    A schema that fails costs the page its items, and nothing else.
    """
    try:
        schema = compile_schema(source)
        items = items_of(schema, tree, url)
    except TrotlineError as error:
        return Extracted(problem=str(error))
    counts = Counter(name for item in items for name in filled_fields(schema, item))
    item_count = max(len(items), 1)
    fill_rates = {name: round(counts[name] / item_count, 3) for name in schema.top_fields}
    return Extracted(items=items, filled=fill_rates)


def run_schema_test(schema: Schema, pages: Sequence[NamedPage]) -> SchemaTestResult:
    page_results = []
    field_results = [FieldResult(name=name) for name in schema.top_fields]
    for page in pages:
        items = []
        problem = None
        try:
            items = items_of(schema, page.tree, page.url)
        except TooCostly as error:
            problem = str(error)
        page_results.append(PageResult(page=page.name, items=len(items), problem=problem))

        values_by_field = _values_by_field(schema, items)
        item_count = max(len(items), 1)  # A page without items counts as one empty item.
        shown_per_page = max(_MAX_SHOWN_VALUES // len(pages), 1)
        for result in field_results:
            values = values_by_field[result.name]
            result.filled += len(values)
            result.of += item_count
            result.values.extend(shown(value) for value in values[:shown_per_page])
            del result.values[_MAX_SHOWN_VALUES:]
            if len(values) < item_count and not result.why_empty:
                reason = problem or _why_empty(schema, schema.top_fields[result.name], page)
                result.why_empty = f"on {page.name}, {reason}"
    return SchemaTestResult(pages=page_results, fields=field_results, warnings=schema.warnings)


def _values_by_field(schema: Schema, items: list[Item]) -> dict[str, list[object]]:
    values: dict[str, list[object]] = {name: [] for name in schema.top_fields}
    for item in items:
        for name in filled_fields(schema, item):
            values[name].append(item[name])
    return values


def _why_empty(schema: Schema, field: Field, page: NamedPage) -> str:
    with Finder(page.tree) as finder:
        item_elements = finder.all(schema.base_selector)[:_MAX_EXAMINED_ITEMS]
        if not item_elements:
            return f"baseSelector: {_where_selector_fails(finder, schema.base_selector, None)}"
        if field.computed:
            return "a computed field has only its default"
        extractor = Extractor(schema, finder, page.url)
        lacking = [
            element for element in item_elements if not is_filled(extractor.field_value(field, element))
        ]
        if not lacking:
            return "its items lack a required field"
        return _why_empty_in_item(finder, field, lacking[0])


def _why_empty_in_item(finder: Finder, field: Field, item_element: LexborNode) -> str:
    """Retraces the extractor's steps, and describes the first one that finds nothing."""
    element = item_element
    if field.source is not None:
        sibling = source_sibling(element, field.source)
        if sibling is None:
            return f"no later sibling fits the source {field.source!r}"
        element = sibling
    if field.selector:
        match = finder.first(field.selector, element)
        if match is None:
            return _where_selector_fails(finder, field.selector, element)
        element = match

    if field.container:
        return "it matches, but its own fields are empty"
    if field.path:
        json_ld = JsonLd(element)
        if not json_ld.values(field.path):
            present = ", ".join(json_ld.types) or "none"
            return f"the JSON-LD in <{element.tag}> has no {field.path}; its types are: {present}"
        return f"its {field.steps[-1]} step finds nothing in {shown(json_ld.values(field.path)[0])}"
    attribute_value = element.attributes.get(field.attribute)
    if field.attribute and not attribute_value:
        present = ", ".join(element.attributes) or "no attributes"
        return f"<{element.tag}> has no {field.attribute}; it has {present}"
    text = attribute_value or text_of(element)
    if not text:
        return f"the <{element.tag}> that it matches has no text"
    return f"its {field.steps[-1]} step finds nothing in {shown(text)}"


def _where_selector_fails(finder: Finder, selector: Selector, within: LexborNode | None) -> str:
    """Names the shortest beginning of the selector that matches nothing, and the one before it."""
    last_success = ""
    for prefix in prefixes_of(selector.source):
        count = len(finder.all(compile_selector(prefix), within))
        # By itself, ":scope" is the element that is searched, which never counts as a match.
        if count == 0 and prefix != ":scope":
            return f"{last_success}`{prefix}` matches nothing"
        last_success = f"`{prefix}` matches {count:,}, but "
    return f"`{selector.source}` matches nothing"
