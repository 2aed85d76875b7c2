"""The robots.txt files of one crawl on one site, with the small ones kept in memory."""

from trotline.agents.scheduler.politeness.robots import ROBOTS, Robots
from trotline.streams.state.store import State

_MAX_ORIGINS = 16
_MAX_RULES_LENGTH = 4000


class RobotsCache:
    def __init__(self, state: State, crawl_id: str) -> None:
        self._stored = state[ROBOTS].under(crawl_id)
        self._in_memory: dict[str, Robots] = {}
        # By id, until when the URLs at the front of the queue are known to be allowed. This saves matching
        # them against the rules each time that the site is rescheduled.
        self.allowed_until: dict[str, float] = {}

    def get(self, origin: str) -> Robots:
        robots = self._in_memory.get(origin) or self._stored.get(origin) or Robots()
        if len(self._in_memory) >= _MAX_ORIGINS:
            self._in_memory.clear()
        if len(robots.rules or "") <= _MAX_RULES_LENGTH:
            self._in_memory[origin] = robots
        return robots

    def put(self, origin: str, robots: Robots) -> None:
        self._in_memory.pop(origin, None)
        self.allowed_until = {}
        self._stored.put(origin, value=robots)

    def forget_failure(self, origin: str) -> None:
        """If the origin's robots.txt could not be read, it will be requested afresh."""
        if self.get(origin).failure:
            self.put(origin, Robots())

    def is_known_allowed(self, url_id: str, now: float) -> bool:
        return self.allowed_until.get(url_id, 0) > now
