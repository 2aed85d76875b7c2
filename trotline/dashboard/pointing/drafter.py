"""Drafts a schema from a person's picks, and runs it on every page of the job."""

from itertools import chain
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from trotline.agents.extraction.elements import text_of
from trotline.agents.extraction.induction.locations import PointedElements, self_and_ancestors
from trotline.agents.extraction.run import TooCostly, items_of
from trotline.agents.extraction.schema import Schema, schema_of
from trotline.agents.extraction.testing import NamedPage
from trotline.approval.drafts import draft_from_examples
from trotline.dashboard.pointing.jobs import DraftJob, DraftResult, PageItems, Pick
from trotline.dashboard.pointing.lists import whole_list
from trotline.dashboard.pointing.outline import address_of, numbered_elements
from trotline.extracting import parse_tree
from trotline.schemas.errors import TrotlineError, UsageError

_MAX_SHOWN_ITEMS = 5
_MAX_NUMBER_LENGTH = 30


class _Examples(NamedTuple):
    values: dict[str, list[str]]  # By "field:type".
    elements: PointedElements


def _nearest_with_address(element: LexborNode, pick: Pick) -> LexborNode:
    """A click on a link's text lands on an element inside the link, or on one around it."""
    for candidate in chain(self_and_ancestors(element), element.css("a, img")):
        if address_of(candidate):
            return candidate
    raise UsageError(f"the value for {pick.field!r} is no link and no picture; choose another type")


def _nearest_with_digits(element: LexborNode) -> LexborNode:
    """A click on a price may land on its currency sign, which is often an element of its own."""
    for candidate in self_and_ancestors(element):
        text = text_of(candidate)
        if len(text) > _MAX_NUMBER_LENGTH:
            break
        if any(map(str.isdigit, text)):
            return candidate
    return element


def _element_of(pick: Pick, elements: list[LexborNode]) -> LexborNode:
    if pick.element >= len(elements):
        raise UsageError(f"the value for {pick.field!r} is not on its page; remove it, and point again")
    element = elements[pick.element]
    if pick.type == "url":
        return _nearest_with_address(element, pick)
    if pick.type != "text" and not pick.text:
        return _nearest_with_digits(element)
    return element


def _value_of(element: LexborNode, pick: Pick) -> str:
    if pick.type == "url":
        return address_of(element)
    return pick.text or text_of(element)


def _examples_from(page: NamedPage, picks: list[Pick]) -> _Examples:
    """The fields stay in the order that they were named in.

    Each field's values are put in the page's order, so that those of one row of a list line up.
    """
    all_elements = numbered_elements(page.tree)
    picks_by_field: dict[str, list[Pick]] = {pick.field: [] for pick in picks}
    for pick in sorted(picks, key=lambda pick: pick.element):
        picks_by_field[pick.field].append(pick)
    are_rows = len({len(each) for each in picks_by_field.values()}) == 1

    examples = _Examples({}, {})
    for field, field_picks in picks_by_field.items():
        first = field_picks[0]
        elements = [_element_of(pick, all_elements) for pick in field_picks]
        values = list(map(_value_of, elements, field_picks))
        if not all(values):
            raise UsageError(f"the value for {field!r} has no text; choose another type")
        if not are_rows and not any(pick.text for pick in field_picks):
            elements = whole_list(elements)
            values = [_value_of(element, first) for element in elements]
        examples.values[f"{field}:{first.type}"] = values
        examples.elements[field] = elements
    return examples


def _items_on(page: NamedPage, schema: Schema) -> PageItems:
    try:
        items = items_of(schema, page.tree, page.url)
    except TooCostly as error:
        return PageItems(problem=str(error))
    return PageItems(items[:_MAX_SHOWN_ITEMS], len(items))


def draft_from_picks(job: DraftJob) -> DraftResult:
    pages = [NamedPage(url, url, parse_tree(html)) for url, html in job.pages]
    try:
        examples = [_examples_from(page, picks) for page, picks in zip(pages, job.picks, strict=True)]
        values = [each.values for each in examples]
        elements = [each.elements for each in examples]
        draft = draft_from_examples(pages, values, pointed_at=elements)
    except TrotlineError as error:
        return DraftResult(failures=[str(error)])
    schema = schema_of(draft.schema)
    items = [_items_on(page, schema) for page in pages]
    return DraftResult(schema=draft.schema, evidence=draft.evidence, failures=draft.failures, items=items)
