"""A partition's state as the logic sees it: named, typed tables over one key-value store.

- `store.py` is that store, overlaid with the changes that are not committed yet.
- `tables.py` declares a table, and reads and writes its rows.
"""
