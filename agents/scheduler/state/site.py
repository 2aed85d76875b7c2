"""One site: its throttle, and the queues of the crawls that take turns at it."""

import math
from typing import NamedTuple

from msgspec.structs import replace

from trotline.agents.scheduler.frontier.crawl_url import Rejection
from trotline.agents.scheduler.politeness.throttle import THROTTLES, Throttle
from trotline.agents.scheduler.politeness.window import window_of
from trotline.agents.scheduler.state.site_queue import SiteQueue
from trotline.schemas.options import OperatorOptions
from trotline.schemas.status import SiteWait
from trotline.schemas.wire import timestamp
from trotline.streams.state.store import State

# A site with good scores holds back the others only while it is due soon. That means within this many
# seconds, or within the slow gear's interval if that is longer.
_DUE_SOON_SECONDS = 5.0
_DUE_SOON_DELAYS = 3
# A new owner allows for the former owner's clock being this far behind its own.
CLOCK_SKEW_SECONDS = 1.0
# A challenge stops a site for this long, or until a person seeds the site again.
_CHALLENGE_SECONDS = 24 * 3600


class Readiness(NamedTuple):
    ready: bool  # It may be sent a request now.
    due_soon: bool  # It is ready, or can be expected to be ready soon.
    recheck_at: float | None  # When either of those may change without any input.


class Site:
    def __init__(self, state: State, name: str, options: OperatorOptions, took_over_at: float) -> None:
        self._state = state
        self.name = name
        self.options = options.at(name)
        self.queues: dict[str, SiteQueue] = {}  # By crawl id.
        self.throttle = state[THROTTLES].get(name) or Throttle()
        self._saved_throttle = self.throttle

        # The former owner's clock may be behind ours, so its last request may be more recent than it looks.
        self._not_before = 0.0
        if self.throttle.sent_at:
            self._not_before = took_over_at + min(self.options.floor, CLOCK_SKEW_SECONDS)

    def save(self) -> None:
        if self.throttle != self._saved_throttle:
            self._state[THROTTLES].put(self.name, value=self.throttle)
            self._saved_throttle = self.throttle

    def set_crawl_delay(self, origin: str, delay: float) -> None:
        """The longest delay that an origin asks for holds for the whole site, until that origin lowers it."""
        if delay > self.options.ceiling:
            # Such an origin is not crawled at all, so it does not slow the site's other origins.
            delay = 0.0
        self.throttle = self.throttle.with_crawl_delay(origin, delay)

    def forget_challenge(self) -> None:
        if self.throttle.challenge:
            self.throttle = replace(self.throttle, challenge="")

    def _in_flight_since(self) -> list[float]:
        """Returns when each of its requests in flight was sent."""
        return [request.sent_at for queue in self.queues.values() for request in queue.in_flight.values()]

    def _most_in_flight(self, *, may_decide_ahead: bool) -> int:
        if self.throttle.gear == "cool-down":
            return 1
        if self.options.site_concurrency > 1 or not may_decide_ahead:
            return self.options.site_concurrency
        window = window_of(self.throttle, self.options)
        return window if window > 1 and not self._needs_each_verdict() else 1

    def _needs_each_verdict(self) -> bool:
        """Whether a page may change the choice of the next URL, or show that a login has expired."""
        if self.options.signed_in or len(self.queues) != 1:
            return True
        (queue,) = self.queues.values()
        options = queue.crawl.definition.options
        # A page in the browser must not wait behind many others for what it requests.
        is_rendering = options.render == "always" or bool(queue.renders or queue.resources)
        return options.has_topic or is_rendering

    @property
    def is_next_request_ahead(self) -> bool:
        """Whether a request that is decided now must wait for the one before it."""
        return self.options.site_concurrency == 1 and any(queue.in_flight for queue in self.queues.values())

    def close_window(self) -> None:
        if self.throttle.gear == "fast":
            self.throttle = replace(self.throttle, streak=0)

    def readiness(self, now: float, *, may_decide_ahead: bool) -> Readiness:
        sent_times = self._in_flight_since()
        if sent_times and len(sent_times) >= self._most_in_flight(may_decide_ahead=may_decide_ahead):
            stalled_at = max(sent_times) + _DUE_SOON_SECONDS
            if now >= stalled_at:
                return Readiness(ready=False, due_soon=False, recheck_at=None)
            return Readiness(ready=False, due_soon=True, recheck_at=stalled_at)

        due_at = max(self.throttle.due_at(self.options), self._not_before)
        if due_at <= now:
            return Readiness(ready=True, due_soon=True, recheck_at=None)
        soon = max(_DUE_SOON_SECONDS, _DUE_SOON_DELAYS * self.options.delay)
        return Readiness(ready=False, due_soon=due_at - now <= soon, recheck_at=due_at)

    def rejection(self, now: float) -> Rejection | None:
        """Returns why all its URLs fail without a request, if they do."""
        throttle = self.throttle
        if throttle.challenge and now < throttle.challenged_at + _CHALLENGE_SECONDS:
            why = f"{self.name} admits only people ({throttle.challenge}); ask its owner to let trotline in"
            return Rejection("failed", "challenged", why)
        if throttle.has_given_up(self.options, now):
            return Rejection("failed", "gave-up", f"{self.name} {self._why_given_up()} (--give-up)")
        return None

    @property
    def is_probing(self) -> bool:
        """Whether a request is under way that may show that a site which was given up has come back."""
        return not self.throttle.challenge and bool(self._in_flight_since())

    @property
    def asks_for_too_long_a_wait(self) -> bool:
        """Whether one Retry-After is enough to give the site up."""
        return self.throttle.retry_after - self.throttle.sent_at > self.options.give_up

    @property
    def wait_asked_for(self) -> float:
        """The seconds of its last Retry-After, which count from the response."""
        throttle = self.throttle
        return throttle.retry_after - max(throttle.sent_at, throttle.refused_at)

    def _why_given_up(self) -> str:
        limit = f"{self.options.give_up:g} s"
        if not self.asks_for_too_long_a_wait:
            return f"kept refusing or sending Retry-After for over {limit}"
        until = timestamp(math.ceil(self.throttle.retry_after)).replace(".000", "")
        wait = f"{self.wait_asked_for:.0f} s"
        return f"asked us to wait {wait} (Retry-After), until {until}, which is over {limit}"

    def describe_wait(self, queue: SiteQueue, now: float) -> SiteWait:
        """Returns what one of its queues is waiting for, to show to the user."""
        throttle = self.throttle
        due_at = throttle.due_at(self.options)
        interval = throttle.interval(self.options)
        wait = SiteWait(site=self.name, why="pace", at=due_at, gear=throttle.gear, interval=interval)

        sent_times = self._in_flight_since()
        if sent_times:
            wait.why = "answer"
            wait.at = min(sent_times)
        elif queue.paused:
            wait.why = "login" if queue.stored.login.is_lost else "paused"
        elif queue.robots_wait_until:
            wait.why = "robots"
            wait.at = max(due_at, queue.robots_wait_until)
        elif queue.render_ids and not queue.next_resource and (due_at <= now or not queue.next_new):
            wait.why = "browser"
            wait.at = now
        elif not queue.has_work and queue.frontier.schedule.first_due_at:
            wait.why = "revisit"
            wait.at = queue.frontier.schedule.first_due_at
        elif due_at <= now:
            wait.why = "turn"
        elif due_at == throttle.retry_after:
            is_parked = due_at - throttle.sent_at > self.options.ceiling
            wait.why = "parked" if is_parked else "retry-after"
        else:
            wait.why = throttle.cause(self.options)
        return wait
