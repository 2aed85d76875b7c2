"""The crawls and sites that the scheduler has in memory.

A `CrawlPartition` is one crawl in this partition, and a `Site` is one site for all crawls. Where a crawl has
work on a site, the two share a `SiteQueue`, which holds the frontier.

working_set.py       Loads these three when they have work, saves them at each commit, and unloads them.
crawl_partition.py   A crawl's budget, its choice among its sites, and its reports to the coordinator.
link_backlog.py      A crawl's links that have come in bulk, and wait to enter the frontier.
reserve_sites.py     Keeps a crawl's less promising sites on disk.
site.py              A site's throttle, and whether the site is ready for a request.
site_queue.py        One crawl's work on one site.
preconditions.py     Finds a site queue's next URLs, and rejects those that may not be fetched.
stopped_urls.py      Skips a stopped site's URLs, and queues them again when it is resumed.
requests.py          Makes the request for such a URL.
last_tries.py        Keeps failed URLs for one more try before their crawl ends.
sitemap_guesses.py   Tries /sitemap.xml once a site's links have run out.
login.py             Tells whether a site's login has stopped working.
paging.py            Pages through a list only as far as --published-since needs.
departures.py        Publishes that a page is gone, unless its site seems to be down.
revisits.py          Plans and queues the revisits of a standing crawl.
known_urls.py        Goes through all of a crawl's URLs, for a retry or a refresh.
robots_cache.py      A site queue's robots.txt files.
robots_requests.py   Requests that a site queue makes for the robots.txt of other sites.
renders.py           A site queue's pages that wait for the renderer, or are in it.
resources.py         The requests that pages in a browser have for a site.
resource_checks.py   Finds the next of those requests, and refuses those that may not be made.
notices.py           Lines for the user's screen.
preview.py           The best queued URLs, for `trotline frontier`.
site_status.py       Publishes each site's status.
"""
