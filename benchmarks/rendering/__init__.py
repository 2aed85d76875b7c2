"""Measures rendering: how whole the pages are, how polite the requests, and what a page costs.

__main__.py       The measures.
sites.py          Serves sites that need scripts, and checks records against their truth.
peer_crawlee.py   Crawlee's PlaywrightCrawler, which runs in an environment of its own.
"""
