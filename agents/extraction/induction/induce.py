"""Induces a schema from pages and the values that are wanted from them, with no language model.

It first tries to read the examples as the rows of a list. If they are not, each page is one record.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser

from trotline.agents.extraction.induction.examples import Row, parse_examples
from trotline.agents.extraction.induction.landmarks import LabelTest
from trotline.agents.extraction.induction.layouts import fit_layouts, missed_values
from trotline.agents.extraction.induction.locations import PointedElements, SamplePage, sample_pages
from trotline.agents.extraction.induction.readings import FieldExample
from trotline.agents.extraction.induction.rows import field_names, schema_for_rows
from trotline.agents.extraction.induction.values import normalize
from trotline.agents.extraction.run import Extractor, Item
from trotline.agents.extraction.schema import Schema, Spec, schema_of
from trotline.agents.extraction.testing import filled_fields
from trotline.schemas.errors import TrotlineError, UsageError

MAX_PAGES = 50

# How many similar rows make a page a list: if the examples have several rows, and if they have only one.
_MIN_ROWS_IF_SEVERAL_GIVEN = 2
_MIN_ROWS_IF_ONE_GIVEN = 3
# A shorter value may well be a part of a label by chance.
_MIN_DISTINCTIVE_VALUE_LENGTH = 4
_SAME_TEMPLATE = "check that the pages share a template"


class NoSchema(TrotlineError, ValueError):
    """No field can be drafted from the examples."""


class Induced(NamedTuple):
    schema: Spec
    problems: list[str]  # A sentence for each example or field that the schema does not give back.


def induce(
    trees: Sequence[LexborHTMLParser],
    examples: Sequence[Any],
    urls: Sequence[str] = (),
    pointed_at: Sequence[PointedElements] = (),
) -> Induced:
    """For each page, `examples` has {field: value or [values]}, or a list of those for its rows.

    A page may show a value in several places. `pointed_at` can say for each page which one is meant.
    """
    if len(trees) > MAX_PAGES:
        raise UsageError(f"a draft takes up to {MAX_PAGES} pages; three that differ are usually enough")
    with sample_pages(trees, urls) as pages:
        for page, elements in zip(pages, pointed_at, strict=False):
            page.pointed_at = elements
        rows_by_page, problems, names = parse_examples(dict(zip(pages, examples, strict=True)))
        if not names:
            raise UsageError('there is no example; give at least one, like {"price": "¥199"}')
        rows = [row for page_rows in rows_by_page.values() for row in page_rows]
        found_names = field_names(rows)
        if not found_names:
            raise NoSchema(problems[-1])
        is_label = _label_test(pages, rows)
        induced = _induce_list(rows_by_page, is_label) or _induce_single_record(rows_by_page, is_label)

    drafted = {field["name"] for field in induced.schema["fields"]}
    problems += induced.problems
    for name in names:
        if name not in found_names:
            problems.append(f"{name!r} is left out, because none of its examples is on its page")
        elif name not in drafted:
            problems.append(f"{name!r} is left out, because no selector gives its examples; {_SAME_TEMPLATE}")
    if not drafted:
        raise NoSchema(f"no selector gives the examples of {found_names[0]!r}; {_SAME_TEMPLATE}")
    return Induced(induced.schema, problems)


def _label_test(pages: list[SamplePage], rows: list[Row]) -> LabelTest:
    """A text can be a label if most pages have it, and it does not overlap with an example value."""
    values = {normalize(value.text) for row in rows for field in row.values() for value in field}

    @cache
    def is_label(text: str) -> bool:
        label = normalize(text)
        stem = label.removesuffix(":")
        # Before a colon, a text is a label even if few pages state that fact, or a value includes it.
        pages_with_colon = sum(f"{stem}:" in page.text(page.root) for page in pages)
        is_in_value = any(stem in value for value in values)
        threshold = len(pages) / 2 if is_in_value else 0
        if stem not in values and pages_with_colon > threshold:
            return True
        for value in values:
            if label in value:
                return False
            if len(value) >= _MIN_DISTINCTIVE_VALUE_LENGTH and value in label:
                return False
        return sum(label in page.text(page.root) for page in pages) > len(pages) / 2

    return is_label


def _induce_list(given_rows: dict[SamplePage, list[Row]], is_label: LabelTest) -> Induced | None:
    """Returns a schema with an item for each row, or None if the examples are not the rows of a list."""
    rows_by_page = {}
    for page, given in given_rows.items():
        rows = given if len(given) > 1 else _columns_to_rows(_merge_rows(given))
        if rows is None:
            return None
        if rows:
            rows_by_page[page] = rows

    several_given = any(len(rows) > 1 for rows in rows_by_page.values())
    column_count = max(len(row) for rows in rows_by_page.values() for row in rows)
    if not several_given and column_count <= 1:
        return None
    # Whoever gives one field more values on one page than on another has given them all.
    counts_differ = len({len(rows) for rows in rows_by_page.values()}) > 1
    given_as_rows = any(len(given) > 1 for given in given_rows.values())
    if column_count == 1 and counts_differ and not given_as_rows:
        return None
    min_rows = _MIN_ROWS_IF_SEVERAL_GIVEN if several_given else _MIN_ROWS_IF_ONE_GIVEN
    spec = schema_for_rows(rows_by_page, is_label, min_rows, allow_missing=several_given)
    if spec is None:
        return None

    schema = schema_of(spec)
    for page, rows in rows_by_page.items():
        items = Extractor(schema, page.finder, page.url).items()
        if not several_given and not _has_enough_complete_items(schema, items):
            return None
        if not several_given and _is_about(page, rows[0], items):
            return None
        # One column may as well be a field with several values, unless those values start the list.
        if column_count == 1 and not _starts_with_rows(page, items, rows):
            return None
    return Induced(spec, problems=[])


def _is_about(page: SamplePage, row: Row, items: list[Item]) -> bool:
    """A page whose heading names the example is about that alone, even if a menu lists it among others."""
    heading = page.root.css_first("h1")
    headings = page.title + (page.text(heading) if heading else "")
    for name, values in row.items():
        key = normalize(values[0].text) if values else ""
        count = sum(normalize(str(item.get(name))) == key for item in items)
        if len(key) >= _MIN_DISTINCTIVE_VALUE_LENGTH and key in headings and count == 1:
            return True
    return False


def _has_enough_complete_items(schema: Schema, items: list[Item]) -> bool:
    complete = [item for item in items if len(filled_fields(schema, item)) == len(schema.fields)]
    return len(complete) >= max(_MIN_ROWS_IF_ONE_GIVEN, len(items) / 2)


def _starts_with_rows(page: SamplePage, items: list[Item], rows: list[Row]) -> bool:
    extracted = []
    for item in items[: len(rows)]:
        extracted += [normalize(str(value)) for value in item.values()]
    wanted = []
    for values in _merge_rows(rows).values():
        wanted += [normalize(value.key(page.converter)) for value in values]
    return extracted == wanted


def _induce_single_record(rows_by_page: dict[SamplePage, list[Row]], is_label: LabelTest) -> Induced:
    """Returns a schema with one item for each page. It lacks the fields that no rule fits."""
    records = {page: _merge_rows(rows) for page, rows in rows_by_page.items()}
    fields = []
    problems = []
    for name in field_names(list(records.values())):
        examples = [FieldExample(page, page.root, record.get(name)) for page, record in records.items()]
        rule = fit_layouts(name, examples, is_label)
        if rule is None:
            continue
        fields.append(rule.spec)
        for page_number, example in enumerate(examples, 1):
            for value in missed_values(rule, example)[:1]:
                problems.append(
                    f"{name!r} does not give {value.text[:80]!r}, its example on page {page_number}; "
                    f"{_SAME_TEMPLATE}"
                )
    return Induced({"baseSelector": "html", "fields": fields}, problems)


def _merge_rows(rows: list[Row]) -> Row:
    """Returns one record in which each field has its values from all the rows."""
    merged: Row = {}
    for row in rows:
        for name, values in row.items():
            merged.setdefault(name, []).extend(values)
    return merged


def _columns_to_rows(record: Row) -> list[Row] | None:
    """Reads a record's lists of values as the columns of a table. Returns None if their lengths differ."""
    columns = {name: values for name, values in record.items() if values}
    lengths = {len(values) for values in columns.values()}
    if len(lengths) > 1:
        return None
    rows = []
    for index in range(max(lengths, default=0)):
        rows.append({name: [values[index]] for name, values in columns.items()})
    return rows
