"""The renderer stage, which runs pages in a browser that has no network of its own.

agent.py      Runs the scheduler's jobs, and sends what their pages ask for to the sites' owners.
direct.py     Does the same for `inspect` and `schema`, which have no broker.
page.py       Loads one page, waits until it is done, scrolls it, and takes its HTML.
requests.py   Answers that page's requests: from the cache, by a fetch, or with a refusal.
rules.py      Says which requests are refused, and which headers pass.
polling.py    Notices that a page keeps asking for the same thing.
cache.py      Keeps scripts and styles for the next pages.
snapshot.py   Turns the browser's snapshot into HTML, with its shadow roots and frames.
rows.py       Joins the snapshots of a list that drops its rows as it is scrolled.
browser/      Finds, starts and drives Chromium.
"""
