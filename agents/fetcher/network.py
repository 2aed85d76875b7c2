"""Tells an outage of our own network from sites that are down, and holds requests until it is over.

An outage is suspected when many sites in a row cannot be connected to. It is believed if the sites that
answered last cannot be connected to either. A probe only opens a connection, and sends no request.
"""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable

from trotline.agents.web.urls import split
from trotline.streams.process.tasks import spawn

# An outage is suspected when this many sites have failed in a row, or this many that had answered before.
_MANY_SITES = 8
_MANY_KNOWN_SITES = 3
_MAX_REMEMBERED_SITES = 1000
# A site that answered longer ago than this may have gone since.
_KNOWN_FOR_SECONDS = 600
# A round probes this many sites that have answered, and as many that have failed.
_PROBES = 3
_PROBE_INTERVAL_SECONDS = 2.0
# After a probe has connected, failures are the sites' own for this long.
_TRUSTED_SECONDS = 5.0
# If hardly any site has ever answered, the seeds may really all be dead, so the wait is limited.
_MAX_UNPROVEN_SECONDS = 300

# Takes an origin, and returns whether a connection to it could be opened.
Probe = Callable[[str], Awaitable[bool]]

log = logging.getLogger(__name__)


class Network:
    def __init__(self, probe: Probe, give_up_seconds: float) -> None:
        self._probe = probe
        self._max_unproven_seconds = min(give_up_seconds, _MAX_UNPROVEN_SECONDS)
        # By site, its origin and when it last answered. The most recent comes last.
        self._answered: dict[str, tuple[str, float]] = {}
        # By site, the origins that have failed since any site answered.
        self._failed: dict[str, str] = {}
        self._trusted_until = 0.0
        self._checking = asyncio.Lock()
        self._is_up = asyncio.Event()
        self._is_up.set()
        self.outages = 0  # How many there have been.

    @property
    def is_down(self) -> bool:
        return not self._is_up.is_set()

    async def wait_until_up(self, seconds: float) -> bool:
        """Returns False if the network is still down after this long."""
        if self.is_down:
            try:
                async with asyncio.timeout(seconds):
                    await self._is_up.wait()
            except TimeoutError:
                return False
        return True

    def note_answer(self, url: str) -> None:
        parts = split(url)
        self._answered.pop(parts.site, None)
        self._answered[parts.site] = (parts.origin, time.monotonic())
        if len(self._answered) > _MAX_REMEMBERED_SITES:
            del self._answered[next(iter(self._answered))]
        self._failed = {}
        self._trusted_until = 0.0

    async def is_to_blame(self, url: str) -> bool:
        """Takes a URL to which no connection could be made. Returns whether the network is down."""
        parts = split(url)
        if len(self._failed) < _MAX_REMEMBERED_SITES:
            self._failed[parts.site] = parts.origin
        async with self._checking:
            if not self.is_down and self._is_suspect():
                await self._check()
        return self.is_down

    def _known_origins(self) -> dict[str, str]:
        """Returns, by site, those that have answered lately. The most recent comes last."""
        since = time.monotonic() - _KNOWN_FOR_SECONDS
        return {site: origin for site, (origin, at) in self._answered.items() if at >= since}

    def _is_suspect(self) -> bool:
        if time.monotonic() < self._trusted_until or len(self._failed) < _MANY_KNOWN_SITES:
            return False
        known_failures = self._failed.keys() & self._known_origins().keys()
        return len(self._failed) >= _MANY_SITES or len(known_failures) >= _MANY_KNOWN_SITES

    async def _check(self) -> None:
        known = list(self._known_origins().values())
        if await self._any_connects(known[-_PROBES:]):
            self._failed = {}
            self._trusted_until = time.monotonic() + _TRUSTED_SECONDS
            return
        log.warning("no site can be reached; holding every request until the network is back")
        self._is_up.clear()
        self.outages += 1
        spawn(self._probe_until_up(known, list(self._failed.values())))

    async def _probe_until_up(self, known: list[str], failed: list[str]) -> None:
        """A probe may hang for longer than the interval, so a round does not wait for the one before."""
        is_proven = len(known) >= _MANY_KNOWN_SITES
        give_up_at = math.inf if is_proven else time.monotonic() + self._max_unproven_seconds
        rounds: set[asyncio.Task[bool]] = set()
        number = 0
        has_connected = False
        while not has_connected and time.monotonic() < give_up_at:
            origins = _turn_of(known, number) + _turn_of([*failed, *self._failed.values()], number)
            rounds.add(asyncio.create_task(self._any_connects(origins)))
            number += 1
            await asyncio.sleep(_PROBE_INTERVAL_SECONDS)
            finished = {each for each in rounds if each.done()}
            has_connected = any(each.result() for each in finished)
            rounds -= finished
        for unfinished in rounds:
            unfinished.cancel()

        log.warning("the network is back" if has_connected else "no site has answered; taking them for dead")
        self._failed = {}
        self._trusted_until = 0.0 if has_connected else time.monotonic() + _KNOWN_FOR_SECONDS
        self._is_up.set()

    async def _any_connects(self, origins: list[str]) -> bool:
        probes = [asyncio.ensure_future(self._probe(origin)) for origin in dict.fromkeys(origins)]
        try:
            for probe in asyncio.as_completed(probes):
                if await probe:
                    return True
            return False
        finally:
            for unfinished in probes:
                unfinished.cancel()


def _turn_of(origins: list[str], number: int) -> list[str]:
    """Returns the origins that a round probes. Each round takes the next few."""
    first = number * _PROBES
    return [origins[(first + offset) % len(origins)] for offset in range(_PROBES)] if origins else []
