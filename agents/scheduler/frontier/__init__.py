"""The queues of one crawl on one site, and the state of each URL.

crawl_url.py     What is stored for a URL, and the states that it goes through.
frontier.py      Moves URLs between those states.
feedback.py      Reorders the queue by how each fetched page turned out.
discovery.py     What a link does: it queues a new URL, or rescores a known one.
failures.py      The list of failed and skipped URLs.
seeds.py         Accounts for the seeds that lead to the same page as another.
visits.py        What a refresh compares a page with.
schedule.py      When each page of a standing crawl is next due.
relabel.py       What a label does, when it corrects the class of a page that was fetched earlier.
outlinks.py      Remembers which URLs were found on which page, for relabel.py.
directories.py   The priority queue of a site, in two levels: directories, and the URLs in each.
exploration.py   A second queue, which gets a share of the requests while the pages are poor.
queues.py        The priority queues that the others are built from.
guesses.py       How well each way of guessing links has done on the site.
sitemaps.py      How much of a crawl goes to sitemaps.
"""
