"""Works out which page each `--example NAME=VALUE` is from."""

from collections.abc import Sequence
from typing import NamedTuple

from trotline.agents.extraction.induction.examples import declared_types, example_value, name_and_type
from trotline.agents.extraction.induction.locations import SamplePage
from trotline.agents.extraction.testing import NamedPage
from trotline.schemas.errors import UsageError

# For each page, its values by field. A field's name ends with its type, if one was given.
Examples = list[dict[str, list[str]]]

_IN_SOURCE = "copy it from the page's source, since what scripts add is not seen"


class PlacedExamples(NamedTuple):
    by_page: Examples
    problems: list[str]  # A sentence for each example that no page has, and each field that this leaves out.


def valid_text(argument: str) -> str:
    """Replaces the bytes of a command-line argument that were not valid in the locale's encoding."""
    return argument.encode(errors="replace").decode()


def field_name(example: str) -> str:
    """Returns "price" for "price:number=1305"."""
    key, _, _ = valid_text(example).partition("=")
    name, _ = name_and_type(key.strip())
    return name


def examples_for(samples: Sequence[NamedPage], given: Sequence[str]) -> PlacedExamples:
    """Groups the examples into records, and gives each record to a page that holds it.

    A whole record goes to a page that has no example yet, if one holds it. Other records stay with the
    record before them.
    """
    records = _group_into_records(given)
    pages = [SamplePage(sample.tree, sample.url) for sample in samples]
    examples: Examples = [{} for _ in samples]
    problems = []
    previous_page = 0
    for record in records:
        fields_by_page = _fields_by_page(pages, record)
        is_whole = len(record) == len(records[0])
        ranking = _rank_pages(fields_by_page, examples, previous_page, wants_unused=is_whole)
        for key, value in record.items():
            holders = [index for index in ranking if key in fields_by_page[index]]
            if holders:
                examples[holders[0]].setdefault(key, []).append(value)
            else:
                name, _ = name_and_type(key)
                problems.append(f"no sample page has {value!r:.80}, the example for {name!r}; {_IN_SOURCE}")
        previous_page = ranking[0]

    if problems and not any(examples):
        raise UsageError(problems[0])
    first_record = records[0] if records else {}
    for key in first_record:
        if not any(key in page_examples for page_examples in examples):
            name, _ = name_and_type(key)
            problems.append(f"{name!r} is left out, because none of its examples was found")
    return PlacedExamples(examples, problems)


def _group_into_records(given: Sequence[str]) -> list[dict[str, str]]:
    """The first value of each field makes one record, the second value another, and so on."""
    pairs = [_key_and_value(text) for text in given]
    types = declared_types(key for key, _ in pairs)
    records: list[dict[str, str]] = []
    for given_key, value in pairs:
        name, _ = name_and_type(given_key)
        key = f"{name}:{types[name]}" if types[name] else name
        for record in records:
            if key not in record:
                record[key] = value
                break
        else:
            records.append({key: value})
    return records


def _key_and_value(text: str) -> tuple[str, str]:
    key, _, value = valid_text(text).partition("=")
    if not key.strip() or not value.strip():
        raise UsageError(
            f'--example {text!r:.80} must be a field and its value, like "title=Oar" or "price:number=19"'
        )
    return key.strip(), value.strip()


def _fields_by_page(pages: list[SamplePage], record: dict[str, str]) -> list[set[str]]:
    """Returns the record's fields whose values each page has."""
    found: list[set[str]] = [set() for _ in pages]
    for key, text in record.items():
        name, value_type = name_and_type(key)
        values = [example_value(page, name, text, value_type) for page in pages]
        # A part of an attribute counts only if no page has the value in a likelier place.
        holders = [index for index, page in enumerate(pages) if page.places(values[index])]
        if not holders:
            holders = [index for index, page in enumerate(pages) if page.locate(values[index])]
        for index in holders:
            found[index].add(key)
    return found


def _rank_pages(
    fields_by_page: list[set[str]], examples: Examples, previous_page: int, *, wants_unused: bool
) -> list[int]:
    """Returns the indexes of the pages, with the best page for a record first."""

    def rank(index: int) -> tuple[int, bool, bool]:
        is_taken = wants_unused and bool(examples[index])
        return -len(fields_by_page[index]), is_taken, index != previous_page

    return sorted(range(len(fields_by_page)), key=rank)
