"""The Python API that runs and drafts extraction schemas on pages that the caller has. It needs no broker."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from trotline.agents.extraction.induction.induce import induce
from trotline.agents.extraction.run import items_of
from trotline.agents.extraction.schema import schema_of
from trotline.agents.reader.html.dom.parsing import parse
from trotline.reading import checked_url, decoded
from trotline.schemas.errors import UsageError


def parse_tree(html: str | bytes) -> LexborHTMLParser:
    """Decodes and parses a page as a crawl would."""
    return parse(decoded(html).text).tree


def extract(schema: Mapping[str, Any], html: str | bytes, url: str | None = None) -> list[dict[str, Any]]:
    """Runs a JsonCssExtractionStrategy schema. `url` is what the step "url" resolves links against."""
    compiled_schema = schema_of(schema)
    tree = parse_tree(html)
    base_url = checked_url(url) if url else ""
    return items_of(compiled_schema, tree, base_url)


def draft_schema(
    pages: Sequence[str | bytes], examples: Sequence[Any], urls: Sequence[str] | None = None
) -> dict[str, Any]:
    """Induces a schema from pages of one template and the values that are wanted from them.

    For each page, `examples` has {field: value or [values]}, or a list of those for its rows. A page may
    lack some fields or all. A field may name its type, as in "price:number". `urls` are the pages' addresses.

    A field that cannot be found is left out, with a warning. If none can, this raises TrotlineError.
    """
    if isinstance(pages, str | bytes) or isinstance(examples, Mapping) or len(pages) != len(examples):
        raise UsageError("give a list of pages, and a list with one dict of examples for each")
    if urls is not None and (isinstance(urls, str) or len(urls) != len(pages)):
        raise UsageError("give `urls` as a list with one URL for each page")
    trees = [parse_tree(page) for page in pages]
    schema, problems = induce(trees, examples, [checked_url(url) for url in urls or ()])
    for problem in problems:
        warnings.warn(problem, stacklevel=2)
    return schema
