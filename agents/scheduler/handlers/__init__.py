"""What each input does to the scheduler's state. scheduler.py checks a message, and then calls a handler.

verdict.py           Takes every verdict, and picks its handler from a table, by the purpose of the request.
context.py           The data that such a handler is given.
robots.py            A response to a request for a robots.txt.
url.py               A response for one of the crawl's URLs. It retries, fails, or calls one of:
  page.py            A page. This writes its record and reorders the queue.
  page_links.py      That page's links.
  redirect.py        A redirect.
  sitemap.py         A sitemap or a feed.
  guesses.py         A guessed link that was wrong.
  revisit.py         A known page that is unchanged, gone or unavailable.
  sign_in.py         A response that asks to sign in.
  render_choice.py   A page that goes to the renderer first.
render_jobs.py       Starts such a page's render when there is room.
render_results.py    What the renderer has made of such a page.
resource.py          A response to a request that a page in a browser has made.
retries.py           The coordinator's calls to try failed URLs again, or to publish them.
refresh.py           The coordinator's call to ask for every known page again.
labels.py            A label that corrects the class of a page which has already been fetched.

The handlers share these steps, each of which takes only what it needs:

throttle.py          Updates the site's throttle after any response.
links.py             Filters links, sends them to their frontiers, and receives them there.
moved_seeds.py       Adds to the scope the place that a seed has moved to.
page_notices.py      Tells the user of what a page has shown.
items.py             Counts a page's items, and tests their schema for drift.
"""
