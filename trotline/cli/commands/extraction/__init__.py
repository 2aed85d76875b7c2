"""The commands that read single pages: `inspect` in its own file, and the `schema` commands in `schema.py`.

`samples.py` loads the pages that a user names, and `page_fetcher.py` fetches and renders them. `drafts.py`
makes the draft of `schema draft`, and `examples.py` finds the page of each `--example`.
"""
