"""Runs a model's answer on the sample pages, scores it, and corrects it by induction.

The model gives each field a selector and the value that it sees. The selector must give that value. If it
does not, and the page has the value, a selector is induced from the value.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from trotline.agents.extraction.elements import text_of
from trotline.agents.extraction.induction.fitting import fit_field
from trotline.agents.extraction.induction.induce import NoSchema, induce
from trotline.agents.extraction.induction.locations import (
    Region,
    SamplePage,
    is_on_every_page,
    sample_pages,
)
from trotline.agents.extraction.induction.readings import FieldExample
from trotline.agents.extraction.induction.values import ExampleValue, normalize
from trotline.agents.extraction.run import Item, TooCostly, items_of
from trotline.agents.extraction.schema import Schema, Spec, schema_of
from trotline.agents.extraction.selectors import compile_selector
from trotline.agents.extraction.testing import NamedPage, filled_fields, run_schema_test, shown
from trotline.llm.answers import Answer

# A value of this length is taken to be only the start of a text, since the prompt asks for no more.
_LONG_VALUE_LENGTH = 60
# An extracted text may be twice as long as the model's value, and this many characters more.
_EXTRA_CHARACTERS = 12
_MAX_FITTED_ROWS = 10  # On one page.


class Draft(NamedTuple):
    schema: Spec
    score: float  # The sum, over the fields, of the share of the pages on which each is filled.
    faults: dict[str, str]  # What is wrong, by field.
    failing: tuple[str, ...]  # The fields that are of no use. Those with other faults miss only some pages.
    induced: tuple[str, ...] = ()  # The fields whose selectors come from induction, and not from the model.


def best_draft(answer: Answer, samples: Sequence[NamedPage]) -> Draft:
    """Returns the model's own draft, unless induction does better. The model has seen the first sample."""
    best = None
    for draft in _candidate_drafts(answer, samples):
        if best is None or draft.score > best.score:
            best = draft
        if not best.faults:
            break
    assert best
    return best


def _candidate_drafts(answer: Answer, samples: Sequence[NamedPage]) -> Iterator[Draft]:
    """Yields the model's own draft, and then drafts that owe ever more to induction."""
    own = _evaluate(answer.base_selector, answer.fields, answer, samples)
    yield own

    values = _values_on_page(answer, SamplePage(samples[0].tree))
    yield _with_faults_refitted(own, values, answer, samples)
    if answer.base_selector == "html":
        return

    # The base selector may be what is wrong. If every field has a value, induction can find its own.
    if len(values) == len(answer.fields.keys() | answer.faults.keys()):
        induced = _induce_whole_schema(values, answer, samples)
        if induced:
            yield induced
    on_whole_page = _evaluate("html", answer.fields, answer, samples)
    yield _with_faults_refitted(on_whole_page, values, answer, samples)


def _values_on_page(answer: Answer, page: SamplePage) -> dict[str, str]:
    """Returns those of the model's values that the page has. A long one is completed from the page."""
    values = {}
    for name, value in answer.values.items():
        locations = page.places(ExampleValue(value))
        if not locations:
            continue
        if len(value) >= _LONG_VALUE_LENGTH and not (locations[0].attribute or locations[0].path):
            value = text_of(locations[0].element)
        if value:
            values[name] = value
    return values


def _induce_whole_schema(
    values: dict[str, str], answer: Answer, samples: Sequence[NamedPage]
) -> Draft | None:
    """Induces a schema from the values alone. This also finds the rows, if the page is a list."""
    # The model's values are compared with what the fields give, so a link must stay as it is written.
    as_texts = {f"{name}:text": value for name, value in values.items()}
    examples = [as_texts] + [{} for _ in samples[1:]]
    try:
        schema, _problems = induce([sample.tree for sample in samples], examples)
    except NoSchema:
        return None
    fields = {field["name"]: field for field in schema["fields"]}
    if fields.keys() != values.keys():
        return None
    draft = _evaluate(schema["baseSelector"], fields, answer, samples)
    return draft._replace(induced=tuple(fields))


def _with_faults_refitted(
    draft: Draft, values: dict[str, str], answer: Answer, samples: Sequence[NamedPage]
) -> Draft:
    """Keeps the draft's base selector, and induces each faulty field anew from its value."""
    base_selector = draft.schema["baseSelector"]
    faulty_values = {name: value for name, value in values.items() if name in draft.faults}
    fitted = _fit_fields(base_selector, faulty_values, samples)
    refitted = _evaluate(base_selector, answer.fields | fitted, answer, samples)
    return refitted._replace(induced=tuple(fitted))


def _fit_fields(
    base_selector: str, values: Mapping[str, str], samples: Sequence[NamedPage]
) -> dict[str, Spec]:
    fields = {}
    with sample_pages(sample.tree for sample in samples) as pages:
        is_label = partial(is_on_every_page, pages)
        rows = []
        for page in pages:
            elements = page.finder.all(compile_selector(base_selector))[:_MAX_FITTED_ROWS]
            rows += [Region(page, element) for element in elements]

        for name, value in values.items():
            # The first row of the first page that has the value is the example. The rest are unlabelled.
            labelled_row = _first_row_with(value, pages[0], rows)
            if labelled_row is None:
                continue
            examples = []
            for row in rows:
                row_values = [ExampleValue(value)] if row is labelled_row else None
                examples.append(FieldExample(row.page, row.element, row_values))
            rule = fit_field(name, examples, is_label)
            if rule:
                fields[name] = rule.spec
    return fields


def _first_row_with(value: str, page: SamplePage, rows: list[Region]) -> Region | None:
    for row in rows:
        if row.page is page and page.places(ExampleValue(value), row.element):
            return row
    return None


def _evaluate(
    base_selector: str, fields: Mapping[str, Spec], answer: Answer, samples: Sequence[NamedPage]
) -> Draft:
    """Runs the fields on the samples, and compares what they give on the first with the answer's values."""
    spec = {"baseSelector": base_selector, "fields": list(fields.values())}
    schema = schema_of(spec)
    faults = {name: fault for name, fault in answer.faults.items() if name not in fields}
    try:
        items_by_page = [items_of(schema, sample.tree, sample.url) for sample in samples]
    except TooCostly as error:
        for name in fields:
            faults[name] = str(error)
        return Draft(spec, score=0, faults=faults, failing=tuple(faults))

    score = 0.0
    failing = list(faults)
    for result in run_schema_test(schema, samples).fields:
        name = result.name
        expected = answer.values.get(name)
        extracted = [item[name] for item in items_by_page[0] if name in item]
        if expected and extracted and not _agrees(extracted, expected):
            faults[name] = (
                f"its selector gives {shown(extracted[0])}, but its value was said to be {shown(expected)}"
            )
            failing.append(name)
            continue
        share = _share_of_pages_filled(schema, name, items_by_page)
        score += share
        if share < 1:
            faults[name] = result.why_empty or "it is empty"
        if share == 0:
            failing.append(name)
    return Draft(spec, score, faults, tuple(failing))


def _share_of_pages_filled(schema: Schema, name: str, items_by_page: list[list[Item]]) -> float:
    filled_pages = 0
    for items in items_by_page:
        if any(name in filled_fields(schema, item) for item in items):
            filled_pages += 1
    return filled_pages / len(items_by_page)


def _agrees(extracted: object, value: str) -> bool:
    """Tells whether an extracted value, or any in a list, is roughly the value that the model gave."""
    if isinstance(extracted, list):
        return any(_agrees(member, value) for member in extracted)
    actual = _letters_and_digits(str(extracted))
    expected = _letters_and_digits(value)
    if expected in actual:
        return len(value) >= _LONG_VALUE_LENGTH or len(actual) <= 2 * len(expected) + _EXTRA_CHARACTERS
    return actual in expected and len(actual) > len(expected) / 2


def _letters_and_digits(text: str) -> str:
    return "".join(filter(str.isalnum, normalize(text))).lower()
