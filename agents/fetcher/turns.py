"""Sends the requests that the scheduler has decided ahead, one after another.

The scheduler has not seen the responses that come before such a request. So the request is withdrawn if one
of those could have changed its mind, and so are all that follow it. The scheduler then decides anew.
"""

import asyncio
from collections import OrderedDict
from http import HTTPStatus
from typing import NamedTuple

from trotline.agents.web.http import headers
from trotline.schemas.fetches import Fetch, Request, unsent

# A request that has waited this long is withdrawn, since its crawl may have been paused meanwhile.
_LONGEST_WAIT_SECONDS = 1
# A request that follows one which has been forgotten is withdrawn.
_REMEMBERED_SITES = 2000
_HARMLESS_ERRORS = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)


def lets_next_follow(fetch: Fetch) -> bool:
    if fetch.exchange.failure or headers.challenge(fetch.headers):
        return False
    if headers.first(fetch.headers, "retry-after"):
        return False
    status = fetch.exchange.status
    return status < HTTPStatus.BAD_REQUEST or status in _HARMLESS_ERRORS


def withdrawn(request: Request, now: float) -> Fetch:
    return unsent(request, "it was decided ahead, and has been withdrawn", now)


class Turn(NamedTuple):
    """Each future says whether the request after its own may be sent."""

    previous: asyncio.Future[bool] | None
    own: asyncio.Future[bool]

    async def comes(self) -> bool:
        """Waits for the previous request to end. Returns False if this one is to be withdrawn."""
        if self.previous is None:
            return False
        await asyncio.wait([self.previous], timeout=_LONGEST_WAIT_SECONDS)
        return self.previous.done() and self.previous.result()


class Turns:
    def __init__(self) -> None:
        self._last: OrderedDict[str, asyncio.Future[bool]] = OrderedDict()  # By site.

    def take(self, site: str) -> Turn:
        """Call it for every request, in the order in which they were decided."""
        turn = Turn(self._last.pop(site, None), asyncio.get_running_loop().create_future())
        self._last[site] = turn.own
        if len(self._last) > _REMEMBERED_SITES:
            self._last.popitem(last=False)
        return turn
