"""Queues alerts for the operator's webhook: the most severe first, and no faster than it takes them."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import get_args

from trotline.formatting import counted, duration
from trotline.monitor.runbook import advice_for
from trotline.monitor.webhook_client import WebhookClient
from trotline.schemas.public import Alert, Grade

MAX_QUEUED_ALERTS = 200
_SEVERITY: dict[Grade, int] = {grade: rank for rank, grade in enumerate(get_args(Grade))}
# The waits between the attempts to post one alert.
_BACKOFF_SECONDS = (1, 4, 15, 60)
# At the end, the queued alerts get this long plus the waits between posts, up to the maximum.
_DRAIN_SECONDS = 10
_MAX_DRAIN_SECONDS = 60


class Webhook:
    """Keep `run` going in a task, and pass each alert to `offer`."""

    def __init__(self, client: WebhookClient, lowest: Grade, warn: Callable[[str], None]) -> None:
        """Alerts below the grade `lowest` are ignored. `warn` is called when a post has failed for good."""
        self.lost = 0  # How many alerts were dropped from a full queue, or could not be posted.
        self._client = client
        self._interval = client.format.seconds_between_posts
        self._min_severity = _SEVERITY[lowest]
        self._warn = warn
        self._queue: list[Alert] = []  # The most severe first, and otherwise in the order of arrival.
        self._is_posting = False
        self._has_overflowed = False  # Since the queue was last empty.
        self._has_work = asyncio.Event()
        self._is_idle = asyncio.Event()
        self._is_idle.set()

    def offer(self, alert: Alert) -> None:
        """Queues an alert. If the queue is full, the least severe alert is dropped."""
        if _SEVERITY[alert.grade] < self._min_severity:
            return
        self._queue.append(alert)
        self._queue.sort(key=lambda queued: -_SEVERITY[queued.grade])
        if len(self._queue) > MAX_QUEUED_ALERTS:
            self._queue.pop()
            self.lost += 1
            if not self._has_overflowed:
                self._warn("Alerts come faster than the webhook takes them, so the least severe are dropped.")
            self._has_overflowed = True
        self._has_work.set()
        self._is_idle.clear()

    async def drain(self) -> None:
        """Waits, for a limited time, until every queued alert has been posted or given up."""
        seconds = min(_DRAIN_SECONDS + self._interval * len(self._queue), _MAX_DRAIN_SECONDS)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._is_idle.wait()

    async def run(self) -> None:
        """Posts alerts until it is cancelled, and then reports those that are left."""
        try:
            while True:
                await self._has_work.wait()
                self._is_posting = True
                await self._deliver(self._queue.pop(0))
                self._is_posting = False
                if not self._queue:
                    self._has_overflowed = False
                    self._has_work.clear()
                    self._is_idle.set()
                await asyncio.sleep(self._interval)
        finally:
            left = len(self._queue)
            if self._is_posting:
                left += 1
            if left:
                self._warn(
                    f"Ended with {counted(left, 'alert')} not yet posted to the webhook. "
                    "`trotline test-alert` checks it."
                )

    async def _deliver(self, alert: Alert) -> None:
        backoffs = list(_BACKOFF_SECONDS)
        while True:
            # Each attempt is signed anew, since a signature expires.
            failure = await self._client.send(alert, advice_for(alert))
            if failure is None:
                return
            if not failure.is_retriable or not backoffs:
                break
            wait = max(backoffs.pop(0), failure.least_wait, self._interval)
            if failure.least_wait:
                self._warn(f"Alerts must wait {duration(wait)}: {failure.reason}.")
            await asyncio.sleep(wait)
        self.lost += 1
        self._warn(f"The webhook did not take an alert: {failure.reason}. The events topic has the alert.")
