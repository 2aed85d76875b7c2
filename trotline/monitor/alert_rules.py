"""The alerts that no single partition can raise, because they concern a whole crawl or pipeline.

The monitor calls `evaluate` after each poll of the topics, or `evaluate_outage` if the poll failed.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from trotline.formatting import counted, duration
from trotline.schemas.public import GRADES, Alert, AlertKind
from trotline.schemas.stats import total
from trotline.schemas.status import MAX_WAITS, CrawlStatus, SiteWait
from trotline.schemas.wire import digest, timestamp

# "stalled": a running crawl has made no progress for this long.
STALL_SECONDS = 300
# "growing-lag": the lag has been at least MIN_LAG for the whole window, and has grown by this factor in it.
LAG_WINDOW_SECONDS = 300
MIN_LAG = 1000
LAG_GROWTH_FACTOR = 1.2
# "rising-junk": in a window of this many pages or more, the share of junk is high, and above what it was.
JUNK_WINDOW_PAGES = 50
MIN_JUNK_SHARE = 0.5
MIN_JUNK_RISE = 0.2
# "no-broker": the broker has not answered for this long.
OUTAGE_SECONDS = 60
# An alert of one kind, for one crawl, is raised at most once in this time.
REPEAT_SECONDS = 1800


@dataclass(frozen=True)
class _Condition:
    """A rule that fires. It becomes an alert unless the same one was raised lately."""

    kind: AlertKind
    message: str
    crawl: CrawlStatus | None = None  # It is None if the whole pipeline is concerned.

    @property
    def crawl_id(self) -> str:
        return self.crawl.id if self.crawl else ""


@dataclass(frozen=True)
class _Progress:
    """The parts of a crawl's status that change when it gets anything done."""

    pages: int
    pending: int
    skipped: int
    waits: Sequence[SiteWait]


@dataclass(frozen=True)
class _LastChange:
    progress: _Progress
    at: float


@dataclass(frozen=True)
class _JunkCount:
    pages: int
    junk: int


@dataclass(frozen=True)
class _LagSample:
    at: float
    lag: int


class AlertRules:
    def __init__(self, now: float) -> None:
        self._evaluated_at = now
        self._raised_at: dict[tuple[AlertKind, str], float] = {}  # By kind and crawl id.
        self._last_changes: dict[str, _LastChange] = {}  # By crawl id.
        self._junk_baselines: dict[str, _JunkCount] = {}  # By crawl id: its counts when its window began.
        self._lag_samples: deque[_LagSample] = deque()
        # How many dead letters were there at the start, or have been reported since.
        self._known_dead_letters: int | None = None

    def note_raised(self, alert: Alert, at: float) -> None:
        """Takes an alert from the events topic. Another monitor may have raised it, or an earlier run."""
        self._raised_at[alert.kind, alert.crawl_id] = at

    def evaluate(
        self, now: float, crawls: Sequence[CrawlStatus], *, workers: int, lag: int, dead_letters: int
    ) -> list[Alert]:
        """Returns the new alerts, given the pipeline's latest figures."""
        if now - self._evaluated_at > OUTAGE_SECONDS:
            # No crawl could make progress without the broker, so that time does not count towards a stall.
            self._last_changes = {}
        self._evaluated_at = now
        conditions = [
            *self._stalls(now, crawls, workers),
            *self._rising_junk(crawls),
            *self._growing_lag(now, lag),
            *self._new_dead_letters(now, dead_letters),
        ]
        return self._raise(now, conditions)

    def evaluate_outage(self, now: float, broker: str) -> list[Alert]:
        """Returns the new alerts, given that the broker has just failed to answer."""
        outage_seconds = now - self._evaluated_at
        if outage_seconds < OUTAGE_SECONDS:
            return []
        message = f"the broker at {broker} has not answered for {duration(outage_seconds)}"
        return self._raise(now, [_Condition("no-broker", message)])

    def _may_raise(self, now: float, kind: AlertKind, crawl_id: str = "") -> bool:
        raised_at = self._raised_at.get((kind, crawl_id), -math.inf)
        return now >= raised_at + REPEAT_SECONDS

    def _raise(self, now: float, conditions: Iterable[_Condition]) -> list[Alert]:
        alerts = []
        for condition in conditions:
            if self._may_raise(now, condition.kind, condition.crawl_id):
                self._raised_at[condition.kind, condition.crawl_id] = now
                alerts.append(_to_alert(condition, now))
        return alerts

    def _stalls(self, now: float, crawls: Sequence[CrawlStatus], workers: int) -> Iterator[_Condition]:
        earlier_changes = self._last_changes
        self._last_changes = {}  # This forgets the crawls that are no longer running.
        for crawl in crawls:
            if crawl.state != "running":
                continue
            counts = crawl.counts
            progress = _Progress(
                counts.pages + counts.fetched, counts.pending, total(counts.skipped), crawl.waits
            )
            last_change = earlier_changes.get(crawl.id)
            if last_change is None or last_change.progress != progress:
                last_change = _LastChange(progress, at=now)
            self._last_changes[crawl.id] = last_change

            stalled_seconds = now - last_change.at
            if stalled_seconds < STALL_SECONDS:
                continue
            if workers > 0 and _has_reason_to_wait(crawl, now):
                continue
            # A standing crawl has nothing to do between its visits.
            if workers > 0 and crawl.options.revisit and not counts.pending:
                continue
            message = (
                f"the crawl has not moved for {duration(stalled_seconds)}, "
                f"with {counted(counts.queued, 'URL')} queued and {counted(workers, 'worker')} running"
            )
            yield _Condition("stalled", message, crawl)

    def _rising_junk(self, crawls: Sequence[CrawlStatus]) -> Iterator[_Condition]:
        for crawl in crawls:
            current = _JunkCount(pages=crawl.counts.fetched, junk=crawl.counts.classes.get("junk", 0))
            if crawl.id not in self._junk_baselines:
                # The pages from before we first saw the crawl raise no alert, unless it has only just begun.
                has_just_begun = current.pages < JUNK_WINDOW_PAGES
                self._junk_baselines[crawl.id] = _JunkCount(pages=0, junk=0) if has_just_begun else current
            baseline = self._junk_baselines[crawl.id]
            new_pages = current.pages - baseline.pages
            if new_pages < JUNK_WINDOW_PAGES:
                continue
            self._junk_baselines[crawl.id] = current

            share = (current.junk - baseline.junk) / new_pages
            earlier_share = baseline.junk / max(baseline.pages, 1)
            if share >= MIN_JUNK_SHARE and share >= earlier_share + MIN_JUNK_RISE:
                message = f"{share:.0%} of the last {new_pages:,} pages were junk"
                if baseline.pages:
                    message += f", against {earlier_share:.0%} before"
                yield _Condition("rising-junk", message, crawl)

    def _growing_lag(self, now: float, lag: int) -> Iterator[_Condition]:
        samples = self._lag_samples
        if lag < MIN_LAG:
            samples.clear()
            return
        samples.append(_LagSample(now, lag))
        # Of the samples from before the window, keep only the latest.
        while len(samples) > 1 and samples[1].at <= now - LAG_WINDOW_SECONDS:
            samples.popleft()

        oldest = samples[0]
        seconds = now - oldest.at
        if seconds >= LAG_WINDOW_SECONDS and lag >= LAG_GROWTH_FACTOR * oldest.lag:
            message = (
                f"the workers are {lag:,} messages behind, up from {oldest.lag:,} in {duration(seconds)}"
            )
            yield _Condition("growing-lag", message)

    def _new_dead_letters(self, now: float, count: int) -> Iterator[_Condition]:
        if self._known_dead_letters is None:
            self._known_dead_letters = count
        new_count = count - self._known_dead_letters
        # While the alert may not repeat, new dead letters stay unreported, so the next alert counts them.
        if new_count > 0 and self._may_raise(now, "dead-letters"):
            self._known_dead_letters = count
            yield _Condition("dead-letters", f"{counted(new_count, 'message')} could not be used")


def _has_reason_to_wait(crawl: CrawlStatus, now: float) -> bool:
    """Returns whether each of the crawl's sites is paused, or has a wait that is not long overdue."""
    # A status lists at most MAX_WAITS waits. If it lists fewer than it could, some site has none.
    if not crawl.waits or len(crawl.waits) < min(crawl.sites, MAX_WAITS):
        return False
    return all(wait.why == "paused" or wait.at > now - STALL_SECONDS for wait in crawl.waits)


def _to_alert(condition: _Condition, now: float) -> Alert:
    crawl = condition.crawl
    # Two monitors that raise the same alert in the same period give it the same id.
    period = now // REPEAT_SECONDS
    return Alert(
        id=digest(condition.kind, condition.crawl_id, period),
        crawl=crawl.name if crawl else "",
        crawl_id=condition.crawl_id,
        run=crawl.run if crawl else 0,
        at=timestamp(now),
        kind=condition.kind,
        grade=GRADES[condition.kind],
        message=condition.message,
    )
