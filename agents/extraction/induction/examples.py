"""Checks the examples that a caller gives, and works out each field's type."""

import datetime
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from trotline.agents.extraction.induction.locations import SamplePage
from trotline.agents.extraction.induction.values import ExampleValue, normalize
from trotline.agents.extraction.schema import CONVERSION_STEPS
from trotline.schemas.errors import UsageError, did_you_mean

MAX_FIELDS = 100
EXAMPLE_TYPES = ("text", *CONVERSION_STEPS)

Row = dict[str, list[ExampleValue]]  # The example values of one data record, by field.
_GivenRow = dict[str, list[str]]

_TYPE_EXAMPLES = {"number": "1305", "date": "2026-12-25, from 1980 on", "url": "/item/7"}
# People may write these for a type, though they are too unlike ours for `did_you_mean` to notice.
_OTHER_TYPE_NAMES = ("int", "integer", "float", "string", "link")
_LINK_FIELD = re.compile(r"link|url|href|src|image|img|photo|picture|链接|图片", re.IGNORECASE)


# A field is often named after a meta tag, and what follows one of these is then no type.
_META_PREFIXES = ("og", "og:image", "og:video", "twitter", "article", "dc", "dcterms")


class Examples(NamedTuple):
    rows_by_page: dict[SamplePage, list[Row]]  # Without the values that their pages lack.
    problems: list[str]  # A sentence for each value that is left out, or name that looks mistyped.
    names: list[str]  # The fields for which a value was given.


def name_and_type(key: str) -> tuple[str, str]:
    """Reads "price:number". The type is "" if there is none, as in "price" or "og:url"."""
    match = re.fullmatch(r"(.*\S)\s*[:：]\s*(\w+)", key)
    if match and match[2] in EXAMPLE_TYPES and match[1].lower() not in _META_PREFIXES:
        return match[1], match[2]
    return key, ""


def example_value(page: SamplePage, name: str, text: str, value_type: str) -> ExampleValue:
    """With no type, the address of a link or a picture is a URL, and anything else is a text."""
    if value_type not in ("", "url"):
        value = ExampleValue(text, value_type)
        if not value.key(page.converter):
            raise UsageError(
                f"{text!r:.80}, the example for {name!r}, is no {value_type}; "
                f"write it like {_TYPE_EXAMPLES[value_type]}"
            )
        return value

    written = page.link_as_written(text)
    if value_type == "url":
        return ExampleValue(written or text, "url")
    # A link may show its own address, and a field such as "website" then means what is shown.
    is_shown = normalize(text) in page.text(page.root)
    if written and (not is_shown or _LINK_FIELD.search(name) or text.startswith(("/", "./", "../"))):
        return ExampleValue(written, "url")
    return ExampleValue(text)


def parse_examples(given_by_page: Mapping[SamplePage, object]) -> Examples:
    given_rows = {page: _given_rows(given) for page, given in given_by_page.items()}
    keys = list(dict.fromkeys(key for rows in given_rows.values() for row in rows for key in row))
    types = _field_types(keys, given_rows)
    problems = [problem for problem in map(_mistyped, keys) if problem]

    names = []
    rows_by_page: dict[SamplePage, list[Row]] = {}
    for page_number, (page, rows) in enumerate(given_rows.items(), 1):
        rows_by_page[page] = []
        for given in rows:
            row: Row = {}
            for key, texts in given.items():
                name, _ = name_and_type(key)
                values = [example_value(page, name, text, types[name]) for text in texts]
                pointed_at = frozenset(element.mem_id for element in page.pointed_at.get(name, ()))
                values = [value._replace(pointed_at=pointed_at) for value in values]
                if values:
                    names.append(name)
                found = [value for value in values if page.locate(value)]
                problems += [_not_on_page(page_number, name, value) for value in values if value not in found]
                # If none of its values is found, the page says nothing about the field.
                if found or not values:
                    row.setdefault(name, []).extend(found)
            rows_by_page[page].append(row)
    return Examples(rows_by_page, problems, list(dict.fromkeys(names)))


def _given_rows(given: object) -> list[_GivenRow]:
    """Checks one page's examples."""
    if isinstance(given, list | tuple):
        return [_given_row(row) for row in given]
    return [_given_row(given or {})]


def _given_row(given: object) -> _GivenRow:
    if (
        not isinstance(given, Mapping)
        or len(given) > MAX_FIELDS
        or not all(isinstance(name, str) for name in given)
    ):
        raise UsageError(f'an example is a dict of up to {MAX_FIELDS} fields, like {{"price": "¥199"}}')
    row = {}
    for name, example in given.items():
        if example is None:
            continue
        values = example if isinstance(example, list | tuple) else [example]
        if not all(isinstance(value, str | int | float | datetime.date) for value in values):
            raise UsageError(f"the example for {name!r} must be a text, or a list of texts")
        texts = [str(value) for value in values]
        row[name] = [text for text in texts if normalize(text)]
    return row


def declared_types(keys: Iterable[str]) -> dict[str, str]:
    """Returns each field's type, or "". It is enough that one of a field's examples names the type."""
    types: dict[str, str] = {}
    for name, value_type in map(name_and_type, keys):
        earlier = types.get(name)
        if earlier and value_type and earlier != value_type:
            raise UsageError(f"{name!r} is given both as {earlier} and as {value_type}; choose one")
        types[name] = earlier or value_type
    return types


def _field_types(keys: list[str], given_rows: dict[SamplePage, list[_GivenRow]]) -> dict[str, str]:
    """A field with no declared type is a URL if more than half of its examples are."""
    types = declared_types(keys)
    guesses: defaultdict[str, list[str]] = defaultdict(list)
    for page, rows in given_rows.items():
        for row in rows:
            for name, texts in row.items():
                if types.get(name) == "":
                    guesses[name] += [example_value(page, name, text, "").type for text in texts]
    for name, guessed in guesses.items():
        types[name] = "url" if guessed.count("url") > len(guessed) / 2 else "text"
    return types


def _mistyped(key: str) -> str | None:
    _, colon, suffix = key.rpartition(":")
    if not colon or suffix.strip() in EXAMPLE_TYPES:
        return None
    if not did_you_mean(suffix, EXAMPLE_TYPES) and suffix not in _OTHER_TYPE_NAMES:
        return None
    return (
        f"{suffix!r} is no type, so it is part of the name {key!r}; the types are {', '.join(EXAMPLE_TYPES)}"
    )


def _not_on_page(page_number: int, name: str, value: ExampleValue) -> str:
    return (
        f"page {page_number} does not have {value.text[:80]!r}, the example for {name!r}; "
        "copy it from the page's source, since what scripts add is not seen"
    )
