"""Decides, for the sites of one partition, which URL to request and when, and turns pages into records.

The scheduler does no I/O and reads no clock. It takes messages, and adds what it decides to a `Transaction`.
Start at scheduler.py. Each folder below imports only from the folders after it.

handlers/     What each kind of response does. page.py is the main path.
state/        The crawls and sites that are in memory, and the making of requests.
quality/      Duplicates, crawler traps, schema drift, and the record of a page.
frontier/     The queues, and the state of each URL.
scoring/      How a URL is scored.
politeness/   When a site may be fetched: its throttle and its robots.txt.

Any of them may use redirect_hops.py, which names the URLs in a chain of redirects.

Where to find the main decisions:

- The next request is chosen in dispatcher.py, and made in state/requests.py. slots.py limits a crawl's share.
- The throttle changes gear in politeness/throttle.py, which handlers/throttle.py calls for each response.
- A page's class changes the queue in `reorder_after_page`, in frontier/feedback.py. It also goes
  with the page's links into their scores, in scoring/link_score.py.
- A record is built in quality/records.py, and written in handlers/page.py.

Each piece of stored state is a `Table` constant, such as `THROTTLES`. Search for it to find every write.
"""
