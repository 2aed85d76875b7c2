"""Collects what an audit checks: the requests as the fetcher recorded them, and each robots.txt as it came.

Retry-After is parsed and robots.txt is decoded here a second time, on purpose. If the audit used the
crawler's code for that, it would share the crawler's faults.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import NamedTuple

import webencodings

from trotline.agents.archive import body_in, try_decode_fetch
from trotline.agents.web.http.bodies import inflate
from trotline.agents.web.http.headers import Headers, challenge
from trotline.agents.web.urls import split
from trotline.audit.journal_reader import SKEW_SECONDS, JournalReader, commits
from trotline.schemas.fetches import Fetch
from trotline.schemas.journal import GearChanged, RequestSent
from trotline.schemas.options import MAX_ROBOTS_BYTES
from trotline.streams.kafka.cluster import Cluster, Offsets
from trotline.streams.kafka.history import forwards, has_lost, offsets_since
from trotline.streams.topics import Incoming, Topic, partition_of

TRY_LATER_STATUSES = (408, 429)  # Unlike the other 4xx statuses, these say nothing about the URL.
_DAY_SECONDS = 24 * 60 * 60
_MAX_RETRY_AFTER_SECONDS = 7 * _DAY_SECONDS
_MAX_RETRY_AFTER_DIGITS = 30
# A robots.txt is fetched again after a day, so the one that applied at any time is no older than this.
_ROBOTS_LOOK_BACK_SECONDS = 2 * _DAY_SECONDS
# The first request is checked against the one before it, and against that one's Retry-After.
_REQUEST_LOOK_BACK_SECONDS = 900


class AuditScope(NamedTuple):
    """Which requests an audit reports on. None stands for every crawl, or every site."""

    crawl_id: str | None = None
    site: str | None = None
    since: float = 0.0
    until: float = math.inf

    def includes(self, at: float, crawl_id: str) -> bool:
        return self.since <= at <= self.until and self.crawl_id in (None, crawl_id)

    def includes_site(self, site: str) -> bool:
        return self.site in (None, site)


class LoggedRequest(NamedTuple):
    """A request with its response. The field names are keys of `trotline audit --json`."""

    at: float  # This comes first, so that requests sort by the time they were sent.
    answered_at: float
    url: str
    crawl_id: str
    worker: str
    status: int
    size: int
    trouble: str  # This is the kind of failure, or "challenge" for a bot challenge, or empty.
    retry_after: float
    is_robots: bool
    method: str = "GET"
    for_page: str | None = None  # The rendered page that has asked for it.


class UnansweredRequest(NamedTuple):
    """A request that the journal holds, but for which no response is recorded."""

    at: float
    site: str
    crawl_id: str


class RobotsFile(NamedTuple):
    at: float  # This comes first, so that files sort by the time they arrived.
    crawl_id: str
    status: int
    text: str  # This is empty if the site has no robots.txt.


class LoggedGearChange(NamedTuple):
    at: float
    old: str
    new: str


@dataclass
class RequestLog:
    """Each list is in order of time."""

    requests_by_site: dict[str, list[LoggedRequest]] = field(default_factory=lambda: defaultdict(list))
    robots_by_origin: dict[str, list[RobotsFile]] = field(default_factory=lambda: defaultdict(list))
    gear_changes_by_site: dict[str, list[LoggedGearChange]] = field(default_factory=lambda: defaultdict(list))
    unanswered_by_id: dict[str, UnansweredRequest] = field(default_factory=dict)
    is_complete: bool = True  # This is false if retention may have removed requests.


def _parse_http_date(text: str) -> float:
    if "GMT" not in text:
        text += " GMT"  # The asctime format names no time zone.
    return parsedate_to_datetime(text).timestamp()


def _parse_retry_after(headers: Headers, received_at: float) -> float:
    """Returns the seconds that a response asks the client to wait, or 0 if it has no valid Retry-After."""
    values = dict(headers)
    text = values.get("retry-after", "0").strip()
    is_number = text.replace(".", "", 1).isdecimal()
    if is_number and len(text) > _MAX_RETRY_AFTER_DIGITS:
        return 0.0

    try:
        if is_number:
            wait = float(text)
        else:
            # A date is compared with the server's own clock, if the response gives that.
            now = _parse_http_date(values["date"]) if "date" in values else received_at
            wait = max(_parse_http_date(text) - now, 0)
    except (ValueError, OverflowError):
        return 0.0
    return min(wait, _MAX_RETRY_AFTER_SECONDS)


def _robots_file(fetch: Fetch, message: Incoming) -> RobotsFile | None:
    """Returns the rules that a response to a request for robots.txt sets, or None if it decides nothing.

    By RFC 9309, a 2xx holds the rules, and a 4xx means that there are none.
    """
    exchange = fetch.exchange
    if exchange.failure:
        return None
    if 200 <= exchange.status < 300:
        body, _failure = inflate(fetch.headers, body_in(fetch, message), MAX_ROBOTS_BYTES)
        text, _encoding = webencodings.decode(body, "utf-8")  # A byte order mark overrides the encoding.
    elif 400 <= exchange.status < 500 and exchange.status not in TRY_LATER_STATUSES:
        text = ""
    else:
        return None
    return RobotsFile(exchange.answered_at, fetch.request.crawl_id, exchange.status, text)


def _error_kind(fetch: Fetch) -> str:
    if fetch.exchange.failure:
        return fetch.exchange.failure.kind
    if challenge(fetch.headers):
        return "challenge"
    return ""


def _logged_request(fetch: Fetch) -> LoggedRequest:
    exchange = fetch.exchange
    resource = fetch.request.resource
    retry_after = 0.0
    if exchange.status >= 300:
        retry_after = _parse_retry_after(fetch.headers, exchange.answered_at)

    return LoggedRequest(
        at=exchange.sent_at,
        answered_at=exchange.answered_at,
        url=fetch.request.url,
        crawl_id=fetch.request.crawl_id,
        worker=fetch.worker,
        status=exchange.status,
        size=exchange.size,
        trouble=_error_kind(fetch),
        retry_after=retry_after,
        is_robots=bool(fetch.request.robots_for),
        method=resource.method if resource else "GET",
        for_page=resource.page_url if resource else None,
    )


async def _read_decisions(cluster: Cluster, starts: Offsets, scope: AuditScope, log: RequestLog) -> None:
    """Adds the gear changes to the log, and every request as unanswered until its response is read."""
    async for commit in commits(cluster, starts, b'"requested"', b'"shifted"'):
        for decision in commit.decisions:
            if isinstance(decision, GearChanged) and scope.includes_site(decision.site):
                change = LoggedGearChange(commit.now, decision.old, decision.new)
                log.gear_changes_by_site[decision.site].append(change)
            elif isinstance(decision, RequestSent):
                site = split(decision.url).site
                if scope.includes_site(site):
                    log.unanswered_by_id[decision.id] = UnansweredRequest(commit.now, site, decision.crawl_id)


async def _read_fetches(cluster: Cluster, starts: Offsets, scope: AuditScope, log: RequestLog) -> None:
    """Adds the answered requests and the robots.txt files to the log."""
    async for message in forwards(cluster, Topic.FETCHES, starts):
        fetch = try_decode_fetch(message)
        if not fetch or fetch.rendering:
            continue
        request = fetch.request
        if request.robots_for:
            robots_file = _robots_file(fetch, message)
            if robots_file:
                log.robots_by_origin[request.robots_for].append(robots_file)
        log.unanswered_by_id.pop(request.id, None)
        # A request that failed for a local cause never left this machine.
        if scope.includes_site(request.site) and _error_kind(fetch) != "local":
            log.requests_by_site[request.site].append(_logged_request(fetch))


def _has_redirected_robots(requests: list[LoggedRequest]) -> bool:
    return any(request.is_robots and 300 <= request.status < 400 for request in requests)


async def read_request_log(journal: JournalReader, scope: AuditScope) -> RequestLog:
    """Reads from before the scope's range of time, to find the robots.txt that applied at its start."""
    cluster = journal.cluster
    partition = partition_of(scope.site, cluster.partitions) if scope.site else None
    crawl_began = journal.began(scope.crawl_id) if scope.crawl_id else 0
    since = max(crawl_began, scope.since - _ROBOTS_LOOK_BACK_SECONDS)

    log = RequestLog()
    log.is_complete = not await has_lost(cluster, Topic.FETCHES, since, partition)

    decision_starts = await offsets_since(cluster, Topic.DECISIONS, since - SKEW_SECONDS, partition)
    await _read_decisions(cluster, decision_starts, scope, log)

    fetch_starts = await offsets_since(cluster, Topic.FETCHES, since - _REQUEST_LOOK_BACK_SECONDS)
    if scope.site and partition is not None:
        own_start = {partition: fetch_starts.pop(partition)}
        await _read_fetches(cluster, own_start, scope, log)
        # A robots.txt that redirects to another site is fetched by that site's partition.
        if _has_redirected_robots(log.requests_by_site[scope.site]):
            await _read_fetches(cluster, fetch_starts, scope, log)
    else:
        await _read_fetches(cluster, fetch_starts, scope, log)

    for requests in log.requests_by_site.values():
        requests[:] = sorted(set(requests))  # The topic may hold a response twice.
    for robots_files in log.robots_by_origin.values():
        robots_files.sort()
    return log
