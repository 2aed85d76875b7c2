"""Runs a pipeline, and talks to one that is running.

- `pipeline.py` is what the commands and the Python client use to seed, control and read crawls.
- `statuses.py` keeps each crawl's latest status, as read from the status topic.
- `record_ranges.py` finds one crawl's part of the records topic.
- `failures.py` reads a crawl's list of failed and skipped URLs.
- `supervisor.py` runs the workers as child processes, and restarts them. `worker_process.py` is one of those.
- `home.py` is the folder in which Trotline keeps its data.
- `power_cut.py` mends the files of the home's broker after it has lost its last writes.
- `disk.py` measures that folder, and stops Trotline before the disk is full.
"""
