"""When a site may be fetched.

throttle.py     A site's request rate. `Throttle.after_success` and `Throttle.after_refusal` change gear.
rate_limit.py   The rate limit that a site has shown by refusing requests.
latency.py      Slows down when a site's responses get slower.
window.py       How many requests are decided ahead for a site with no delay.
robots.py       What a crawl knows of an origin's robots.txt, and how it retries for it.
responses.py    Which responses count as refusals, and how to describe a response.
"""
