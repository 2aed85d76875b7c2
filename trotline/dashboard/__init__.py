"""The web dashboard, which shows a cluster and lets a person control it.

- `server.py` has the routes, and turns errors into HTTP statuses.
- `access_control.py` opens the port, and decides which requests are let in.
- `api/` answers the page's requests, with a file for each view. `state.py` is what those share.
- `record_search.py` pages through a crawl's records, and `change_index.py` through its changes.
- `downloads/` streams records and failures as files.
- `pointing/` shows a stored page, and drafts a schema from the values that a person points at.
- `static/` is the page itself, as plain ES modules with no build step. Start at `app.js`.
"""
