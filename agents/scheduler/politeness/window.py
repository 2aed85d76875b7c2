"""How many of a site's requests may await their verdicts, when the operator has set no delay for it.

The way from a response through the reader and a commit to the next request takes longer than a quick site
takes to answer. So the scheduler decides several requests ahead. The fetcher still sends them one at a time,
and sends none after a response that gives a reason to pause. See `agents/fetcher/turns.py`.

Like TCP's window, this one grows with the successes in a row, and closes at the first sign of trouble.
"""

from trotline.agents.scheduler.politeness.throttle import Throttle
from trotline.schemas.options import OperatorOptions

# This is also how many requests can follow a page whose trouble only the reader sees, such as a bot wall.
_MAX_WINDOW = 48
_SUCCESSES_PER_REQUEST = 4
# The window holds no more than the site answers in this time, so that a pause takes effect soon.
_WINDOW_SECONDS = 0.25


def window_of(throttle: Throttle, options: OperatorOptions) -> int:
    if throttle.gear != "fast" or throttle.interval(options):
        return 1
    window = min(throttle.streak // _SUCCESSES_PER_REQUEST, _MAX_WINDOW)
    if window * throttle.latency.recent > _WINDOW_SECONDS:
        window = int(_WINDOW_SECONDS / throttle.latency.recent)
    return max(window, 1)
