"""Runs extraction schemas on pages. A schema is in the format of Crawl4AI's JsonCssExtractionStrategy.

- `schema.py` checks a schema and compiles it.
- `selectors.py` translates its CSS selectors for lexbor, and `finder.py` runs them on a page.
- `run.py` runs a compiled schema on a page, and returns the items.
- `elements.py`, `outer_html.py` and `json_ld.py` read a value from an element.
- `conversions.py` and `numbers.py` turn it into a number, a date or a URL.
- `testing.py` reports how well a schema fills its fields, and why a field is empty.
- `induction/` drafts schemas from examples, and repairs them. Nothing in this folder imports it.
"""
