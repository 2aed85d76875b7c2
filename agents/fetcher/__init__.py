"""The fetcher stage, which makes the requests that the scheduler has committed.

agent.py        Runs requests as tasks, and publishes their responses.
turns.py        Sends the requests that were decided ahead one after another, or withdraws them.
http.py         Makes one request, within a deadline and a size limit.
downloads.py    Reads as much of a body as the reader will use, within the limits on size and memory.
connections.py  The connection pool, which can delay a request just before it is written.
socks.py        The same pool, for connections through a SOCKS proxy.
protocol.py     One connection, which is closed after a faulty response.
repair.py       Rewrites a faulty response that curl or a browser would take.
framing.py      Finds where the body of a response ends.
addresses.py    Keeps the crawler out of private networks.
cookies.py      Keeps the cookies of each site, and the operator's logins.
network.py      Tells an outage of our own network from sites that are down.
open_files.py   Shares the limit on open files between requests and idle connections.
failures.py     Turns an exception into a failure that names its cause.
"""
