"""Benchmarks of extraction schemas.

- `differential.py` compares their results with Crawl4AI's. `generated.py` makes its schemas, and
  `peer_crawl4ai.py` runs Crawl4AI.
- `drafting.py` and `lists.py` score the schemas that are induced for detail pages and for lists.
- `repair.py` scores the repairs after a change of layout.
- `llm.py` scores a local language model at drafting and at labelling.
- `testbed/` has further templates for `drafting.py`, half of them held out.
- `swde.py` loads the SWDE data set, and scores a schema on it.
"""
