"""Drafts a schema from the values that a person points at in stored pages.

- `outline.py` turns a page into plain data, from which the browser draws it. No markup, style or script of
  the page reaches the browser, so nothing in it can run or load.
- `drafter.py` reads the values that were pointed at, and drafts and tests the schema. `lists.py` completes
  a list of which only the start was pointed at.

All that runs in a child process, as the crawl's parser does. `child.py` is that process, and `jobs.py` has
its messages.
"""
