"""Measures how many of the relevant pages a focused crawl finds within its budget.

__main__.py        The command: runs the crawls, and scores the order of their requests.
tasks.py           Loads the tasks, and the real sites that they are set on.
testbed.json       Tasks on sites that Debian packages.
mixed_web.py       Spreads one site's pages over many sites, and adds spam sites.
server.py          Serves a task's sites, and logs the requests.
chart.py           Draws recall against fetches.
peer_crawl4ai.py   Runs the same task with Crawl4AI.
testbed.py         A separate command, which runs the scheduler on every task with no broker.
readings.py        Reads each page of that testbed once, and keeps the result on disk.
long_queue.py      A separate command, for what a long queue costs in CPU time.
"""
