"""Shows what one heavy job does to the other work of a worker.

- `__main__.py`: the heavy jobs, and what is measured beside each.
- `server.py`: the sites.
"""
