"""The small site that `trotline demo` crawls.

- `articles.toml` has the text of its articles.
- `site.py` builds its pages, and `shop.py` those of its shop.
- `server.py` serves them on loopback, behind a rate limit.
"""
