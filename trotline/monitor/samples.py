"""The pipeline's figures at one moment, and how a history of those becomes the points of a chart."""

from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, get_args

from trotline.schemas.public import PageClass
from trotline.schemas.stats import CrawlCounts, total
from trotline.schemas.status import CrawlStatus

PAGE_CLASSES: tuple[PageClass, ...] = get_args(PageClass)
FILL_UNITS_PER_PAGE = 1000  # A field's fill is counted in thousandths of a page.

LONGEST_SPAN = 86_400  # The seconds of history that are kept.
# Every sample is kept for this long. After that, only one in each interval is.
_RECENT_SECONDS = 3600
_OLDER_INTERVAL_SECONDS = 60

# Samples that are further apart than this have a gap between them, in which nothing was measured.
_MAX_STEP_SECONDS = 90

_POINTS_PER_CHART = 120
_MIN_WINDOW_SECONDS = 12
_MAX_CHARTED_FIELDS = 6


@dataclass(frozen=True, slots=True)
class MetricsSample:
    """It is stored in the home, so a new field needs a default."""

    at: float
    counters: dict[str, int]  # Running totals, which never fall.
    gauges: dict[str, int]  # Values that go up and down: the queue, the lag and the sites in each gear.
    fills: dict[str, int]  # A running total of each schema field's fill, by "version/field".
    schema_pages: dict[str, int]  # A running total of the pages that each schema version ran on.


def sample_of(
    at: float,
    statuses: Iterable[CrawlStatus],
    totals: CrawlCounts,
    *,
    lag: int,
    sites_by_gear: dict[str, int],
    refusals: int,
) -> MetricsSample:
    """`totals` is the sum of the statuses' counts. Pass the deleted crawls too, so that no counter falls."""
    counters = Counter(totals.classes)
    counters.update(fetched=totals.fetched, failed=total(totals.failed), refusals=refusals)
    queued = 0
    for status in statuses:
        if status.options.has_topic:
            counters["topical"] += status.counts.fetched
            counters["relevant"] += status.counts.relevant
        if status.state != "finished":
            queued += status.counts.queued
    gauges = {"queued": queued, "lag": lag, **sites_by_gear}
    return MetricsSample(
        at, dict(counters), gauges, fills=totals.field_fills, schema_pages=totals.schema_pages
    )


class History:
    """Every sample of the last hour, and one a minute for a day."""

    def __init__(self) -> None:
        self._recent: deque[MetricsSample] = deque()
        self._older: deque[MetricsSample] = deque(maxlen=LONGEST_SPAN // _OLDER_INTERVAL_SECONDS)

    def add(self, sample: MetricsSample) -> list[MetricsSample]:
        """Returns the samples that it has thinned out."""
        if self._recent and sample.at <= self._recent[-1].at:  # The clock was set back.
            return [sample]
        self._recent.append(sample)
        dropped = []
        while sample.at - self._recent[0].at > _RECENT_SECONDS:
            expired = self._recent.popleft()
            if not self._older or expired.at - self._older[-1].at >= _OLDER_INTERVAL_SECONDS:
                self._older.append(expired)
            else:
                dropped.append(expired)
        return dropped

    def series(self, span: float) -> dict[str, Any]:
        """Returns the points of the last `span` seconds, and the names of the schema fields that they hold.

        The rates and shares of each point are taken over a window of time that ends at it.
        """
        samples = [*self._older, *self._recent]
        if not samples:
            return {"points": [], "fields": []}
        last = samples[-1]
        # The baseline gets no point of its own. It is only what the later samples are compared with.
        baseline = samples[_index_at(samples, last.at - span)]

        step = span / _POINTS_PER_CHART
        if last.at - baseline.at <= span / 2:  # While the history is short, the points are closer together.
            step /= 4

        fields = _least_filled_fields(baseline, last)
        points: list[dict[str, Any]] = []
        for unbroken in _split_at_gaps(samples):
            new_points = _points(unbroken, baseline.at, step, fields)
            if points and new_points:
                new_points[0]["after_gap"] = True
            points += new_points
        return {"points": points, "fields": fields}


def _split_at_gaps(samples: list[MetricsSample]) -> list[list[MetricsSample]]:
    groups = [[samples[0]]]
    for earlier, sample in pairwise(samples):
        if sample.at - earlier.at > _MAX_STEP_SECONDS:
            groups.append([])
        groups[-1].append(sample)
    return groups


def _points(
    samples: list[MetricsSample], since: float, step: float, fields: list[str]
) -> list[dict[str, Any]]:
    """The first sample gets no point, since there is nothing to compare it with."""
    last_of_each_step = {sample.at // step: sample for sample in samples[1:] if sample.at > since}
    window = max(step, _MIN_WINDOW_SECONDS)
    points = []
    for after in last_of_each_step.values():
        before = samples[_index_at(samples, after.at - window)]
        points.append(_point(before, after, fields))
    return points


def _index_at(samples: list[MetricsSample], at: float) -> int:
    """Returns the index of the latest sample at or before that time, or 0 if all are later."""
    count_until = bisect_right(samples, at, key=lambda sample: sample.at)
    return max(count_until - 1, 0)


def _least_filled_fields(before: MetricsSample, after: MetricsSample) -> list[str]:
    """Returns the few fields with the lowest fill rates between two samples, sorted by name."""
    rates = {}
    for field in after.fills:
        rate = _fill_rate(field, before, after)
        if rate is not None:
            rates[field] = rate
    lowest_first = sorted(rates, key=lambda field: rates[field])
    return sorted(lowest_first[:_MAX_CHARTED_FIELDS])


def _point(before: MetricsSample, after: MetricsSample, fields: list[str]) -> dict[str, Any]:
    gained = Counter(after.counters) - Counter(before.counters)
    seconds = after.at - before.at
    point: dict[str, Any] = {
        "at": round(after.at, 1),
        **after.gauges,
        "pages": round(gained["fetched"] / seconds, 3),
        "failed": round(gained["failed"] / seconds, 3),
        "refusals": round(60 * gained["refusals"] / seconds, 2),  # This rate is per minute.
    }
    classified = sum(gained[page_class] for page_class in PAGE_CLASSES)
    for page_class in PAGE_CLASSES:
        point[page_class] = _share(gained[page_class], classified)
    point["relevant"] = _share(gained["relevant"], gained["topical"])
    for field in fields:
        point[field] = _fill_rate(field, before, after)
    return point


def _fill_rate(field: str, before: MetricsSample, after: MetricsSample) -> float | None:
    """Returns the share of its schema's pages that had the field, which is given as "version/field"."""
    version, _, _name = field.partition("/")
    pages = after.schema_pages.get(version, 0) - before.schema_pages.get(version, 0)
    fill = after.fills.get(field, 0) - before.fills.get(field, 0)
    return _share(fill, FILL_UNITS_PER_PAGE * pages)


def _share(part: float, whole: float) -> float | None:
    if whole <= 0:
        return None
    return round(part / whole, 4)
