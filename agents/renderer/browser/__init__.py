"""Chromium, driven over its DevTools pipe.

executable.py  Finds an installed browser.
process.py     Starts it with no network, and makes sure that nothing of it is left behind.
devtools.py    The client of the DevTools protocol.
tab.py         A browser with its one tab. page_script.js runs in every page, before the page's own scripts.
pool.py        Starts browsers when they are needed, and stops those that are idle, old or broken.
"""
