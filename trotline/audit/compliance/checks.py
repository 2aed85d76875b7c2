"""Checks a site's recorded requests against the operator options, Retry-After and robots.txt.

None of the scheduler's code takes part, and robots.txt is parsed by Protego, so that a fault in the
scheduler or in its parser shows up as a violation.
"""

import math
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from trotline.agents.web.urls import split
from trotline.audit.compliance.request_log import AuditScope, LoggedRequest, RequestLog, RobotsFile
from trotline.audit.compliance.robots_rules import crawl_delay, is_allowed
from trotline.schemas.options import OperatorOptions

_CLOCK_TOLERANCE_SECONDS = 0.002
# If a site may have several requests in flight, one can start before another's Retry-After has been read.
_RETRY_AFTER_GRACE_SECONDS = 2


class Violation(NamedTuple):
    """The field names are keys of `trotline audit --json`."""

    at: float  # This comes first, so that violations sort by time.
    site: str
    rule: str
    url: str
    detail: str


class _SiteChecker:
    """Takes a site's requests in order of time, and remembers what the earlier ones demand of the next."""

    def __init__(self, log: RequestLog, site: str, options_by_worker: Mapping[str, OperatorOptions]) -> None:
        self._log = log
        self._site = site
        self._options_by_worker = options_by_worker
        self._previous_at = -math.inf
        self._in_flight: list[LoggedRequest] = []
        self._with_retry_after: list[LoggedRequest] = []  # Their Retry-After has not run out.

    def advance_to(self, at: float) -> None:
        """Forgets the requests that demand nothing of one that is sent at this time."""
        now = at + _CLOCK_TOLERANCE_SECONDS
        self._in_flight = [request for request in self._in_flight if request.answered_at > now]
        self._with_retry_after = [
            request for request in self._with_retry_after if request.answered_at + request.retry_after > now
        ]

    def remember(self, request: LoggedRequest) -> None:
        self._previous_at = request.at
        self._in_flight.append(request)
        if request.retry_after:
            self._with_retry_after.append(request)

    def check(self, request: LoggedRequest) -> Iterator[Violation]:
        worker_options = self._options_by_worker.get(request.worker)
        options = worker_options.at(self._site) if worker_options else None
        yield from self._check_operator_options(request, options)
        yield from self._check_retry_after(request, options)
        if not request.is_robots:
            yield from self._check_robots(request)

    def _violation(self, request: LoggedRequest, rule: str, detail: str) -> Violation:
        return Violation(request.at, self._site, rule, request.url, detail)

    def _check_operator_options(
        self, request: LoggedRequest, options: OperatorOptions | None
    ) -> Iterator[Violation]:
        if not options:
            yield self._violation(request, "bounds", "the worker that made it has not recorded its bounds")
            return

        gap = request.at - self._previous_at
        if gap + _CLOCK_TOLERANCE_SECONDS < options.floor:
            detail = f"{gap:.3f} s after the request before; the floor is {options.floor:g} s"
            yield self._violation(request, "floor", detail)

        if request.method != "GET" and not options.allow_post:
            yield self._violation(request, "method", f"it was a {request.method}, without --allow-post")

        concurrency = len(self._in_flight) + 1
        if concurrency > options.site_concurrency:
            detail = f"{concurrency} were open; the limit is {options.site_concurrency}"
            yield self._violation(request, "concurrency", detail)

    def _check_retry_after(
        self, request: LoggedRequest, options: OperatorOptions | None
    ) -> Iterator[Violation]:
        grace = _RETRY_AFTER_GRACE_SECONDS if options and options.site_concurrency > 1 else 0
        for earlier in self._with_retry_after:
            if earlier.answered_at + grace < request.at:
                waited = request.at - earlier.answered_at
                detail = f"{waited:.3f} s after an answer that asked for {earlier.retry_after:g} s"
                yield self._violation(request, "retry-after", detail)
                return

    def _check_robots(self, request: LoggedRequest) -> Iterator[Violation]:
        """A crawl obeys the latest robots.txt that it has read itself."""
        files = self._robots_files_before(request)
        own_file = next((file for file in reversed(files) if file.crawl_id == request.crawl_id), None)
        if not own_file:
            # In an incomplete log, the file may have been read and then removed by retention.
            if self._log.is_complete:
                detail = "it was asked for before its crawl had read robots.txt"
                yield self._violation(request, "robots", detail)
            return

        if not is_allowed(own_file.text, split(request.url).without_route):
            yield self._violation(request, "robots", "the robots.txt of that time disallows it")

        # All crawls share a site's pace, so a shorter delay that another crawl has read since also counts.
        delay = min(crawl_delay(own_file.text), crawl_delay(files[-1].text))
        gap = request.at - self._previous_at
        if gap + _CLOCK_TOLERANCE_SECONDS < delay:
            detail = f"{gap:.3f} s after the request before; robots.txt asks for {delay:g} s"
            yield self._violation(request, "crawl-delay", detail)

    def _robots_files_before(self, request: LoggedRequest) -> list[RobotsFile]:
        files = self._log.robots_by_origin.get(split(request.url).origin, [])
        end = bisect_right(files, request.at, key=lambda file: file.at)
        return files[:end]


def find_violations(
    log: RequestLog, site: str, scope: AuditScope, options_by_worker: Mapping[str, OperatorOptions]
) -> list[Violation]:
    """Checks a site's requests within the scope. Each is checked against the earlier ones of every crawl."""
    checker = _SiteChecker(log, site, options_by_worker)
    violations: list[Violation] = []
    for request in log.requests_by_site[site]:
        checker.advance_to(request.at)
        if scope.includes(request.at, request.crawl_id):
            violations += checker.check(request)
        checker.remember(request)
    return violations
