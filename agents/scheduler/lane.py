"""One crawl's work on one site: its frontier, its robots.txt files and its requests in flight."""

import msgspec
from msgspec import field

from trotline.agents.book import Crawl
from trotline.agents.scheduler.frontier import Ending, Entry, Frontier, Heads
from trotline.agents.scheduler.robots import Robots
from trotline.agents.step import Step
from trotline.agents.web.terms import terms_of
from trotline.agents.web.urls import split
from trotline.schemas.journal import Requested, Score, Settled
from trotline.schemas.pages import Request
from trotline.schemas.progress import Tally
from trotline.streams.state import State

_ROBOTS_IN_MEMORY = 16


class Flight(msgspec.Struct, array_like=True):
    """A request that has been journalled and has no verdict yet."""

    at: float
    entry_id: str | None  # None for robots.txt


class _Stored(msgspec.Struct, kw_only=True):
    heads: Heads = field(default_factory=Heads)
    flights: dict[str, Flight] = field(default_factory=dict)


def busy_lanes_prefix(crawl_id: str) -> bytes:
    return f"crawl/{crawl_id}/busy/".encode()


class Lane:
    def __init__(self, state: State, crawl: Crawl, site: str, tally: Tally) -> None:
        self._state, self.crawl, self.site = state, crawl, site
        self.crawl_id = crawl.definition.crawl_id
        self._key = f"crawl/{self.crawl_id}/site/{site}/lane".encode()
        stored = state.load(self._key, _Stored)
        self.is_new = stored is None
        self._stored = stored or _Stored()
        self.flights = self._stored.flights
        terms = terms_of(crawl.definition.options.about)
        self.frontier = Frontier(state, self.crawl_id, site, self._stored.heads, terms, tally)
        self._robots: dict[str, Robots] = {}
        self._indexed = self._needs_loading
        self.served_at = 0.0
        # The next URLs to ask for, as `screen` left them.
        self.fresh: tuple[Entry, Score] | None = None
        self.retry: Entry | None = None

    @property
    def has_work(self) -> bool:
        heads = self.frontier.heads
        return bool(heads.directories.size or heads.retries.size or self.flights)

    @property
    def _needs_loading(self) -> bool:
        return self.has_work or self.frontier.heads.too_deep.size > 0

    @property
    def awaits_robots(self) -> bool:
        return any(flight.entry_id is None for flight in self.flights.values())

    def save(self) -> None:
        self._state.save(self._key, self._stored)
        if self._needs_loading != self._indexed:
            self._indexed = self._needs_loading
            self._state.put(
                busy_lanes_prefix(self.crawl_id) + self.site.encode(), b"1" if self._indexed else None
            )

    def _robots_key(self, origin: str) -> bytes:
        return f"crawl/{self.crawl_id}/robots/{origin}".encode()

    def robots(self, origin: str) -> Robots:
        if origin not in self._robots:
            if len(self._robots) >= _ROBOTS_IN_MEMORY:
                self._robots.clear()
            self._robots[origin] = self._state.load(self._robots_key(origin), Robots) or Robots()
        return self._robots[origin]

    def set_robots(self, origin: str, robots: Robots) -> None:
        self._robots[origin] = robots
        self._state.save(self._robots_key(origin), robots)

    def settle(self, step: Step, entry: Entry, ending: Ending, reason: str = "", detail: str = "") -> None:
        self.frontier.settle(entry, ending, reason, detail)
        step.journal.decisions.append(
            Settled(crawl_id=self.crawl_id, url=entry.url, state=ending, reason=reason, detail=detail)
        )

    def screen(self, step: Step, ceiling: float, given_up: str | None) -> bool:
        """Settles the URLs at the front that need no request. Returns False if the step filled up first."""
        max_depth = self.crawl.definition.options.max_depth
        while not step.full:
            if self.frontier.admit_one(max_depth):
                continue
            self.fresh, self.retry = self.frontier.best(), self.frontier.next_retry()
            for entry in filter(None, (self.retry, self.fresh and self.fresh[0])):
                if barred := self._barred(entry, step.now, ceiling, given_up):
                    self.settle(step, entry, *barred)
                    break
            else:
                return True
        self.fresh = self.retry = None
        return False

    def _barred(
        self, entry: Entry, now: float, ceiling: float, given_up: str | None
    ) -> tuple[Ending, str, str] | None:
        if given_up:
            return "failed", "gave-up", given_up
        robots = self.robots(split(entry.url).origin)
        if not robots.known(now):
            return None
        if robots.failure:
            return "failed", *robots.failure
        if not robots.allows(entry.url):
            return "skipped", "robots", ""
        if robots.crawl_delay > ceiling:
            return "skipped", "crawl-delay", f"robots.txt asks for {robots.crawl_delay:g} s between requests"
        return None

    def ask(self, step: Step, entry: Entry, score: Score | None) -> None:
        """Requests the URL, or first the robots.txt that governs it."""
        journal, options = step.journal, self.crawl.definition.options
        request_id = f"{journal.partition}-{journal.number}-{len(step.requests)}"
        request = Request(id=request_id, crawl_id=self.crawl_id, site=self.site, url=entry.url)
        request.control = journal.control
        decision = Requested(id=request_id, crawl_id=self.crawl_id, url=entry.url, attempt=entry.attempts + 1)
        origin = split(entry.url).origin
        if (robots := self.robots(origin)).known(step.now):
            self.frontier.ask(entry)
            request.about, request.text, decision.score = options.about, options.text, score
        else:
            request.robots_for, decision.attempt = origin, robots.attempts + 1
            request.url = decision.url = robots.location or f"{origin}/robots.txt"
        self.flights[request_id] = Flight(step.now, None if request.robots_for else entry.id)
        self.served_at = step.now
        step.requests.append(request)
        journal.decisions.append(decision)

    def abandon(self, request_ids: list[str]) -> None:
        """A former owner's requests brought no answer. They are made again, at no cost to the URL."""
        for flight in map(self.flights.pop, request_ids):
            if flight.entry_id:
                self.frontier.retry(self.frontier.entry(flight.entry_id), behind=0)
