"""Polls the topics at intervals, and keeps what the dashboard and the metrics show."""

import asyncio
import contextlib
import time
from collections import Counter, deque
from collections.abc import Callable

from aiokafka.errors import KafkaError

from trotline.agents.control.view import ControlView
from trotline.monitor.alert_rules import AlertRules
from trotline.monitor.history_file import HistoryFile
from trotline.monitor.samples import LONGEST_SPAN, History, MetricsSample, sample_of
from trotline.monitor.site_status import SiteStatusView
from trotline.schemas.control import Worker
from trotline.schemas.errors import BadMessage
from trotline.schemas.public import Alert, decode_event
from trotline.schemas.stats import CrawlCounts, add_counts
from trotline.schemas.status import CrawlStatus
from trotline.schemas.wire import encode
from trotline.service.pipeline import Pipeline
from trotline.service.statuses import current_crawls
from trotline.streams.kafka.cluster import Offsets
from trotline.streams.kafka.history import offsets_since
from trotline.streams.topics import Outgoing, Topic, partition_of

# The time between polls while a crawl is running, and while none is.
_BUSY_INTERVAL_SECONDS = 3.0
_IDLE_INTERVAL_SECONDS = 15.0
_POLL_TIMEOUT_SECONDS = 20.0
# `refresh` asks for a poll if the figures are older than the first, and waits up to the second for it.
_MAX_AGE_SECONDS = 1.0
_REFRESH_TIMEOUT_SECONDS = 3.0
MAX_SITES = 100_000
MAX_ALERTS = 500


class Monitor:
    """Keep `run` going in a task. The public attributes then hold the figures of the latest poll."""

    def __init__(
        self, pipeline: Pipeline, on_alert: Callable[[Alert], None], history_file: HistoryFile | None = None
    ) -> None:
        """`on_alert` is called with each alert that is raised from now on, here or in any other process."""
        self.pipeline = pipeline
        self.control_view = ControlView()
        self.crawls: list[CrawlStatus] = []  # Without the deleted ones.
        self.counts = CrawlCounts()  # The sum over all crawls, with the deleted ones.
        self.workers: list[Worker] = []
        self.sites = SiteStatusView(MAX_SITES)
        self.busy_sites: set[str] = set()  # The sites on which an unfinished crawl has work left.
        self.lags: dict[Topic, int] = {}
        self.dead_letters = 0
        self.sample: MetricsSample | None = None
        self.history = History()
        self.alerts: deque[Alert] = deque(maxlen=MAX_ALERTS)
        self.alert_counts: Counter[str] = Counter()  # By kind, since this monitor started.

        self._cluster = pipeline.cluster
        self._on_alert = on_alert
        self._started_at = time.time()
        self._alert_rules = AlertRules(self._started_at)
        self._unpublished_alerts: list[Alert] = []
        self._sites_offsets: Offsets = dict.fromkeys(range(self._cluster.partitions), 0)
        self._events_offsets: Offsets = {}
        self._poll_requested = asyncio.Event()
        self._poll_ended = asyncio.Event()  # Each poll has its own.
        self._last_poll_failed = False
        self._history_file = history_file
        if history_file:
            samples, self.sites.saved_changes = history_file.load(self._started_at)
            for sample in samples:
                self.history.add(sample)

    @property
    def broker_is_up(self) -> bool:
        """Whether the last poll succeeded, and was recent."""
        if self._last_poll_failed or self.sample is None:
            return False
        return time.time() - self.sample.at < 2 * _IDLE_INTERVAL_SECONDS

    async def refresh(self, *, after_a_change: bool = False) -> None:
        """Waits for a new poll, unless the figures are fresh and the caller has changed nothing since.

        If the broker is down, it returns without an error, and the figures stay as they were.
        """
        now = time.time()
        is_fresh = self.sample is not None and now - self.sample.at <= _MAX_AGE_SECONDS
        if is_fresh and not after_a_change:
            return
        timeout = 0 if self._last_poll_failed else _REFRESH_TIMEOUT_SECONDS
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                # A poll that is under way began too early, so we may have to wait for two.
                while self.sample is None or self.sample.at < now:
                    self._poll_requested.set()
                    await self._poll_ended.wait()

    async def run(self) -> None:
        """Polls until it is cancelled."""
        while True:
            self._poll_requested.clear()
            try:
                async with asyncio.timeout(_POLL_TIMEOUT_SECONDS):
                    await self._poll()
                self._last_poll_failed = False
            except (KafkaError, OSError):  # A TimeoutError is an OSError too.
                self._last_poll_failed = True
                alerts = self._alert_rules.evaluate_outage(time.time(), self._cluster.address.broker)
                self._raise(alerts)
            self._poll_ended.set()
            self._poll_ended = asyncio.Event()

            is_busy = any(crawl.state == "running" for crawl in self.crawls)
            interval = _BUSY_INTERVAL_SECONDS if is_busy else _IDLE_INTERVAL_SECONDS
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(interval):
                    await self._poll_requested.wait()

    async def _poll(self) -> None:
        now = time.time()

        # 1. Read the topics.
        self.control_view = await self.pipeline.control_view()
        statuses = await self.pipeline.statuses()
        self.crawls = current_crawls(statuses, self.control_view)
        workers = await self.pipeline.workers()
        self.lags = await self._cluster.group.lags()
        self.workers = workers
        dead_letter_ends = await self._cluster.ends(Topic.DEAD_LETTERS)
        self.dead_letters = dead_letter_ends[0]
        await self._read_sites()
        await self._read_alerts()

        # 2. Take a sample of the figures.
        unfinished_ids = [crawl.id for crawl in self.crawls if crawl.state != "finished"]
        self.busy_sites = self.sites.busy(unfinished_ids)
        lag = sum(self.lags.values())
        self.counts = add_counts(status.counts for status in statuses.values())
        self.sample = sample_of(
            now,
            statuses.values(),
            self.counts,
            lag=lag,
            sites_by_gear=self.sites.count_by_gear(self.busy_sites),
            refusals=self.sites.refusals,
        )
        dropped_samples = self.history.add(self.sample)
        throttle_changes = self.sites.take_unsaved_changes()
        if self._history_file:
            self._history_file.save(self.sample, dropped_samples, throttle_changes)

        # 3. Raise alerts, and publish them along with any that were raised while the broker was down.
        alerts = self._alert_rules.evaluate(
            now, self.crawls, workers=len(self.workers), lag=lag, dead_letters=self.dead_letters
        )
        self._raise(alerts)
        await self._cluster.send([self._to_event(alert) for alert in self._unpublished_alerts])
        self._unpublished_alerts = []

    async def _read_sites(self) -> None:
        async for message in self._cluster.read(Topic.SITES, self._sites_offsets):
            self._sites_offsets[message.partition] = message.offset + 1
            self.sites.take(message.value)

    async def _read_alerts(self) -> None:
        if not self._events_offsets:  # The first poll reads as far back as the charts go.
            since = self._started_at - LONGEST_SPAN
            self._events_offsets = await offsets_since(self._cluster, Topic.EVENTS, since)
        async for message in self._cluster.read(Topic.EVENTS, self._events_offsets):
            self._events_offsets[message.partition] = message.offset + 1
            try:
                event = decode_event(message.value)
            except BadMessage:
                continue
            if isinstance(event, Alert):
                self._alert_rules.note_raised(event, message.published_at)
                self._remember(event, is_new=message.published_at >= self._started_at)

    def _raise(self, alerts: list[Alert]) -> None:
        self._unpublished_alerts += alerts
        for alert in alerts:
            self._remember(alert, is_new=True)

    def _remember(self, alert: Alert, *, is_new: bool) -> None:
        # Our own alerts come back to us through the events topic.
        if any(known.id == alert.id for known in self.alerts):
            return
        self.alerts.append(alert)
        if is_new:
            self.alert_counts[alert.kind] += 1
            self._on_alert(alert)

    def _to_event(self, alert: Alert) -> Outgoing:
        # It has no id header. The partition's next owner would take it for an event that a crashed owner
        # had published early, and keep that id in the state to leave out a repeat that never comes.
        partition = partition_of(alert.crawl, self._cluster.partitions)
        return Outgoing(Topic.EVENTS, partition, alert.crawl, encode(alert), crawl_id=alert.crawl_id)
