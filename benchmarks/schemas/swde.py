"""Loads the pages of the SWDE data set, and scores a schema against their true values."""

import lzma
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import orjson

import trotline
from trotline.agents.extraction.induction.values import normalize
from trotline.agents.extraction.testing import NamedPage
from trotline.extracting import parse_tree

# Each page has its "html", and its true values under "fields".
Pages = list[dict[str, Any]]


class FieldScore(NamedTuple):
    lenient_f1: float  # A page counts as right if all that is extracted is true.
    strict_f1: float  # It counts only if none of its true values is missing, too.


def load_templates(data: Path) -> dict[str, Pages]:
    """Returns the pages of each template, in the order of their ids."""
    with lzma.open(data / "swde/pages.jsonl.xz") as lines:
        pages = [orjson.loads(line) for line in lines]
    templates = defaultdict(list)
    for page in sorted(pages, key=lambda page: str(page["id"])):
        templates[page["template"]].append(page)
    return templates


def parse_pages(pages: Pages) -> list[NamedPage]:
    return [NamedPage(name="", url="", tree=parse_tree(page["html"])) for page in pages]


def draft_from(examples: Pages) -> dict[str, Any]:
    htmls = [page["html"] for page in examples]
    true_values = [page["fields"] for page in examples]
    return trotline.draft_schema(htmls, true_values)


def score_fields(schema: dict[str, Any], pages: Pages) -> dict[str, FieldScore]:
    """Leaves out a field that has neither true nor extracted values on any page."""
    records = []
    for page in pages:
        items = trotline.extract(schema, page["html"])
        records.append(items[0] if items else {})
    scores = {}
    for name in pages[0]["fields"]:
        # A name such as "price:number" has a type, which is no part of its key in an item.
        item_key, _, value_type = name.partition(":")
        extracted = [_value_set(record.get(item_key)) for record in records]
        true = [_value_set(page["fields"][name]) for page in pages]
        if value_type == "number":
            true = [{repr(float(text)) for text in texts} for texts in true]
        if any(extracted) or any(true):
            scores[name] = _score(extracted, true)
    return scores


def _score(extracted: list[set[str]], true: list[set[str]]) -> FieldScore:
    """Takes one field's values on each page."""
    lenient_hits = 0
    strict_hits = 0
    for extracted_values, true_values in zip(extracted, true, strict=True):
        if extracted_values and extracted_values <= true_values:
            lenient_hits += 1
            if extracted_values == true_values:
                strict_hits += 1
    pages_extracted = sum(1 for values in extracted if values)
    pages_with_truth = sum(1 for values in true if values)
    total = pages_extracted + pages_with_truth
    return FieldScore(lenient_f1=2 * lenient_hits / total, strict_f1=2 * strict_hits / total)


def _value_set(value: str | float | list[str] | None) -> set[str]:
    if value is None:
        return set()
    if isinstance(value, int | float):
        return {repr(float(value))}
    values = [value] if isinstance(value, str) else value
    return {normalize(text).strip(":") for text in values} - {""}
