"""The shapes of data: messages, options and errors. This package imports nothing else from Trotline.

Tags and field names are stored formats. Where the code has a clearer name for a field, `field(name=...)`
keeps the stored one. `migrations.py` says how a format may change.

- `public.py` has the messages that other programs write and read, and `json/` has their JSON Schemas.
- `control.py` is the control topic, and `proposals.py` has its messages about approvals.
- `progress.py` has what a crawl's partitions and its coordinator tell each other.
- `links.py` has the links on their way to a frontier.
- `fetches.py` has a request and its response, and `verdicts.py` has what the reader made of that.
- `rendering.py` has what the scheduler and the renderer tell each other.
- `visits.py` has what a crawl remembers of a page for a refresh.
- `journal.py` is the decisions topic.
- `status.py` is the status and sites topics, and `stats.py` has what a crawl counts.
- `options.py` declares the options of a crawl and of the operator, in the form that `settings.py` defines.
- `access.py` has the operator's logins and proxy.
- `wire.py` turns messages into bytes, and `migrations.py` has the version of each stored format.
- `errors.py` has the errors whose text is meant for the user.
"""
