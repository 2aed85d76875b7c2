"""The series of /metrics. No label names a site or a crawl, so their number does not grow with the work."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from trotline import __version__
from trotline.monitor.monitor import Monitor
from trotline.monitor.samples import FILL_UNITS_PER_PAGE, PAGE_CLASSES, MetricsSample
from trotline.monitor.site_status import GEARS
from trotline.monitor.webhook import Webhook
from trotline.schemas.public import GRADES
from trotline.schemas.stats import ReasonCount

MAX_SCHEMA_FIELDS = 100
_CRAWL_STATES = ("running", "paused", "finished")
_HTTP_REASON = re.compile(r"^http-(\d)\d*$")


class Metrics:
    """A collector for prometheus_client."""

    def __init__(self, monitor: Monitor, webhook: Webhook | None) -> None:
        self._monitor = monitor
        self._webhook = webhook

    def collect(self) -> Iterator[Metric]:
        yield from self._own_metrics()
        sample = self._monitor.sample
        if sample:
            yield from self._flow_metrics(sample)
            yield from self._quality_metrics(sample)

    def _own_metrics(self) -> Iterator[Metric]:
        monitor = self._monitor
        alerts = {(kind, grade): monitor.alert_counts[kind] for kind, grade in GRADES.items()}
        lost_alerts = self._webhook.lost if self._webhook else 0
        yield _family("build_info", "Always 1.", {__version__: 1}, "version")
        yield _family("broker_up", "Whether the broker answers.", int(monitor.broker_is_up))
        yield _family("alerts_total", "Alerts since this process began.", alerts, "kind", "grade")
        yield _family("webhook_lost_total", "Alerts that the webhook did not get.", lost_alerts)

    def _flow_metrics(self, sample: MetricsSample) -> Iterator[Metric]:
        monitor = self._monitor
        counts = monitor.counts
        crawls_by_state = dict.fromkeys(_CRAWL_STATES, 0)
        for crawl in monitor.crawls:
            crawls_by_state[crawl.state] += 1
        sites_by_gear = {gear: sample.gauges[gear] for gear in GEARS}

        yield _family("workers", "Workers in the consumer group.", len(monitor.workers))
        yield _family("crawls", "Crawls that are not deleted.", crawls_by_state, "state")
        yield _family("pages_total", "Distinct URLs asked for.", counts.pages)
        yield _family("records_total", "Records published.", counts.records)
        yield _family("failed_urls", "URLs that stand as failed.", _by_reason(counts.failed), "reason")
        yield _family("skipped_urls", "URLs that stand as skipped.", _by_reason(counts.skipped), "reason")
        yield _family("queued_urls", "URLs queued in unfinished crawls.", sample.gauges["queued"])
        yield _family("lag_messages", "Messages that the workers have yet to commit.", monitor.lags, "topic")
        yield _family("dead_letters_total", "Messages that could not be used.", monitor.dead_letters)
        yield _family("sites", "Sites with work left.", sites_by_gear, "gear")
        yield _family("refusals_total", "Answers that slowed a site down.", sample.counters["refusals"])

    def _quality_metrics(self, sample: MetricsSample) -> Iterator[Metric]:
        counters = Counter(sample.counters)
        pages_by_class = {page_class: counters[page_class] for page_class in PAGE_CLASSES}
        filled = _filled_pages(sample, self._active_schema_versions())
        schema_pages = {version: sample.schema_pages[version] for version, _field in filled}
        proposals = self._monitor.control_view.approvals.proposals.values()
        pending = [proposal for proposal in proposals if proposal.state == "pending"]

        yield _family("fetched_total", "Pages read.", pages_by_class, "class")
        yield _family("topical_total", "Pages read for crawls with a topic.", counters["topical"])
        yield _family("relevant_total", "Of those, the relevant content.", counters["relevant"])
        yield _family("schema_pages_total", "Pages that a live schema ran on.", schema_pages, "schema")
        yield _family("schema_filled_total", "Of those, the pages with the field.", filled, "schema", "field")
        yield _family("proposals_pending", "Proposals that await a person.", len(pending))

    def _active_schema_versions(self) -> set[str]:
        approvals = self._monitor.control_view.approvals
        versions = set()
        for proposal in approvals.proposals.values():
            is_active = proposal.state == "approved" and not approvals.is_superseded(proposal)
            if is_active and proposal.version:
                versions.add(proposal.version)
        return versions


def _family(name: str, help_text: str, values: float | Mapping[Any, float], *labels: str) -> Metric:
    """Returns a counter if the name ends in "_total", and otherwise a gauge.

    With no labels, `values` is a number. With one, it maps that label's values to numbers. With several,
    its keys are tuples of their values.
    """
    family_type = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = family_type(f"trotline_{name}", help_text, labels=labels)
    if not isinstance(values, Mapping):
        family.add_metric([], values)
        return family
    for key, value in values.items():
        label_values = key if isinstance(key, tuple) else [str(key)]
        family.add_metric(label_values, value)
    return family


def _by_reason(reason_counts: dict[str, ReasonCount]) -> Counter[str]:
    """Groups HTTP statuses by their first digit, as in "http-4xx", to keep the series few."""
    counts: Counter[str] = Counter()
    for reason, reason_count in reason_counts.items():
        label = _HTTP_REASON.sub(r"http-\1xx", reason)
        counts[label] += reason_count.count
    return counts


def _filled_pages(sample: MetricsSample, versions: set[str]) -> dict[tuple[str, str], float]:
    """Returns on how many pages each field of these schema versions was filled, by version and field."""
    filled = {}
    for key, fill in sample.fills.items():
        version, _, field = key.partition("/")
        if version in versions:
            filled[version, field] = fill / FILL_UNITS_PER_PAGE
    kept_keys = sorted(filled)[:MAX_SCHEMA_FIELDS]
    return {key: filled[key] for key in kept_keys}
