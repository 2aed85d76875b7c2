"""How a queued URL is scored, and what fetched pages teach about the URLs that are still queued.

A URL's score is its link score, times its directory's factor, times its site's factor.

focus.py          What a crawl looks for.
examples.py       The example pages of --like, and the terms that a crawl takes from them.
weights.py        The weights that a crawl keeps from its start.
term_weights.py   How much each of its terms weighs on one site.
link_score.py     The features of the links to a URL, and the score that they give.
link_context.py   Learns which words and which blocks of links lead to relevant pages.
harvest.py        How the pages of a directory or a site turned out, and the factor that follows from that.
change_rates.py   How often a page changes, and so how soon a standing crawl visits it again.
"""
