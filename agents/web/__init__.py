"""What several stages need to know about the web. Nothing here does I/O or reads a clock.

urls.py               Resolves URLs as browsers do, and gives each its key, site and origin.
scope.py              Decides which links a crawl follows.
trap_patterns.py      Recognises the URLs of crawler traps.
harmful_links.py      Recognises the links that change something, such as "Log out".
sign_in.py            Recognises the URL of a sign-in page.
url_dates.py          Finds the month that a URL is filed under.
formats.py            Lists the formats that are read, with their media types and size limits.
file_formats.py       Lists the formats of documents, and tells them by their first bytes.
readings.py           Sums a page up in the values by which its versions are compared.
robots_directives.py  Applies noindex and nofollow to a page.
http/                 Headers, bodies, charsets and robots.txt.
text/                 Words, terms, dates and similarity.
"""
