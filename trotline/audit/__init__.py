"""Explains what a crawl did, from its topics alone: no request to the web, and no worker's state.

- `journal_reader.py` reads the control topic and the committed entries of the journal.
- `why.py` traces what became of one URL, and `url_trace.py` is its result.
- `link_search.py` finds a link to a URL that the journal does not name.
- `robots_search.py` finds the robots.txt that a crawl has in hand.
- `rendered_pages.py` tells whether a crawl took a page as it was fetched or as it was rendered.
- `formatting.py` turns a URL's trace into text.
- `warc.py` writes stored responses as WARC records.
- `compliance/` checks that the recorded requests kept the politeness rules.
- `replay/` runs the recorded inputs through the logic again.
"""
