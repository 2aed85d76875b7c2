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


def _examples_from(page: NamedPage, picks: list[Pick]) -> _Examples:
    """The fields stay in the order that they were named in.

    Each field's values are put in the page's order, so that those of one row of a list line up.
    """
    elements = numbered_elements(page.tree)
    examples = _Examples({f"{pick.field}:{pick.type}": [] for pick in picks}, {})
    for pick in sorted(picks, key=lambda pick: pick.element):
        if pick.element >= len(elements):
            raise UsageError(f"the value for {pick.field!r} is not on its page; remove it, and point again")
        element = elements[pick.element]
        if pick.type == "url":
            element = _nearest_with_address(element, pick)
            value = address_of(element)
        elif pick.text or pick.type == "text":
            value = pick.text or text_of(element)
        else:
            element = _nearest_with_digits(element)
            value = text_of(element)
        if not value:
            raise UsageError(f"the value for {pick.field!r} has no text; choose another type")
        examples.values[f"{pick.field}:{pick.type}"].append(value)
        examples.elements.setdefault(pick.field, []).append(element)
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
