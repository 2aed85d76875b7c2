"""Runs one field of a schema on regions of sample pages, to see what it matches and extracts there."""

from collections.abc import Sequence

from selectolax.lexbor import LexborNode

from trotline.agents.extraction.induction.locations import Region
from trotline.agents.extraction.induction.profiles import FieldValue
from trotline.agents.extraction.induction.values import ExampleValue
from trotline.agents.extraction.run import Extractor, is_filled, source_sibling
from trotline.agents.extraction.schema import LIST_TYPES, Field, Schema, Spec, schema_of

# A repair looks at no more than this many rows, or matches of a field, in one region.
MAX_SAMPLED_ROWS = 8


def compile_field(spec: Spec) -> Field:
    return _schema_with(spec).fields[0]


def matched_elements(spec: Spec, region: Region) -> list[LexborNode]:
    """Returns the element that the field reads in the region, or the first few if it reads every match."""
    field = compile_field(spec)
    scope = region.element if field.source is None else source_sibling(region.element, field.source)
    matches = []
    if scope is not None:
        matches = region.page.finder.all(field.selector, scope) if field.selector else [scope]
    if field.fallback and not matches:
        return matched_elements(spec["fallback"] | {"name": field.name}, region)
    if field.all or field.container in LIST_TYPES:
        return matches[:MAX_SAMPLED_ROWS]
    return matches[:1]


def extracted_values(spec: Spec, regions: Sequence[Region]) -> list[FieldValue]:
    """Returns the field's first value in each region in which it has one."""
    schema = _schema_with(spec)
    values = []
    for region in regions:
        extractor = Extractor(schema, region.page.finder, url="")
        value = extractor.field_value(schema.fields[0], region.element)
        if not is_filled(value):
            continue
        if isinstance(value, list):
            value = value[0]
        element = matched_elements(spec, region)[0]
        # A pattern may cut the value out of a large block, which says little about the value's own context.
        if schema.fields[0].pattern:
            locations = region.page.places(ExampleValue(str(value)), element, limit=1)
            element = locations[0].element if locations else element
        values.append(FieldValue(region.page, element, str(value)))
    return values


def all_values(spec: Spec, region: Region) -> list[str]:
    """Returns all that the field gives in a region, as texts."""
    schema = _schema_with(spec)
    extractor = Extractor(schema, region.page.finder, region.page.url)
    value = extractor.field_value(schema.fields[0], region.element)
    values = value if isinstance(value, list) else [value]
    return [str(member) for member in values if is_filled(member)]


def _schema_with(field_spec: Spec) -> Schema:
    return schema_of({"baseSelector": "html", "fields": [field_spec]})
