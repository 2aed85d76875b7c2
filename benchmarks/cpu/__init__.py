"""Measures the CPU time that a page costs Trotline, and what it costs other crawlers (the peers).

__main__.py   The command, and the rounds: each is one experiment, and prints its figures.
crawlers.py   Runs one crawl with Trotline or with a peer.
meter.py      Measures the CPU time and the memory of a process tree.
release.py    Compares this checkout with an earlier release.
server.py     Serves the site from a process of its own, and logs the requests.
"""
