"""What `up`, and `crawl` if asked, run beside their workers: the monitor, the dashboard and the webhook."""

import contextlib
import os
from collections.abc import Awaitable, Callable
from typing import TypeVar

from trotline.cli.config.shared import MonitoringSettings
from trotline.cli.runtime.connection import Connection
from trotline.cli.runtime.tasks import with_background
from trotline.cli.runtime.webhook import open_webhook
from trotline.dashboard.access_control import AccessControl
from trotline.dashboard.server import serve
from trotline.dashboard.state import Dashboard
from trotline.files.text import read_secret
from trotline.formatting import alert_line
from trotline.monitor.history_file import HistoryFile
from trotline.monitor.metrics import Metrics
from trotline.monitor.monitor import Monitor
from trotline.monitor.webhook import Webhook
from trotline.schemas.public import Alert
from trotline.service.pipeline import Pipeline

_GRADE_STYLES = {"note": "", "warning": "yellow", "page": "red"}
T = TypeVar("T")


class MonitoringServices:
    def __init__(
        self,
        settings: MonitoringSettings,
        proxy: str | None,
        *,
        with_dashboard: bool,
        prints_site_alerts: bool = True,
    ) -> None:
        """Refuses bad settings, and takes the port, before anything starts."""
        self._webhook_client = open_webhook(settings.alerts, proxy) if settings.alerts.webhook else None
        self._webhook_grade = settings.alerts.webhook_grade
        self._prints_site_alerts = prints_site_alerts
        token = _read_token(settings)
        self._access = AccessControl.open(settings.host, settings.port, token) if with_dashboard else None
        self.dashboard_url = self._access.url if self._access else None

    def close(self) -> None:
        if self._access:
            self._access.socket.close()

    async def run_during(
        self, connection: Connection, work: Callable[[], Awaitable[T]], is_ready: Callable[[], bool]
    ) -> T:
        """Starts `work` once the dashboard answers, and runs the services until it ends."""
        terminal = connection.terminal
        webhook = None
        if self._webhook_client:
            webhook = Webhook(self._webhook_client, self._webhook_grade, terminal.warn)

        def on_alert(alert: Alert) -> None:
            if self._prints_site_alerts or not alert.site:
                fields = {"kind": alert.kind, "grade": alert.grade, "crawl": alert.crawl, "site": alert.site}
                terminal.say(f"Alert, {alert_line(alert)}", _GRADE_STYLES[alert.grade], **fields)
            if webhook:
                webhook.offer(alert)

        home = connection.home
        if self._access:
            home.create()
        history_file = HistoryFile(home.charts(connection.cluster.address.prefix), terminal.warn)
        # A pipeline hands each status to only one reader, and the command's own progress must miss none.
        pipeline = Pipeline(connection.cluster)
        monitor = Monitor(pipeline, on_alert, history_file if self._access else None)

        async def work_and_drain() -> T:
            await monitor.refresh()
            async with contextlib.AsyncExitStack() as stack:
                if self._access:
                    dashboard = Dashboard(monitor, scratch_folder=home.path)
                    server = serve(self._access, dashboard, Metrics(monitor, webhook), is_ready)
                    await stack.enter_async_context(server)
                result = await work()
            if webhook:
                await monitor.refresh(after_a_change=True)
                await webhook.drain()
            return result

        services = [monitor.run()]
        if webhook:
            services.append(webhook.run())
        with contextlib.closing(history_file):
            return await with_background(work_and_drain(), *services)


def _read_token(settings: MonitoringSettings) -> str | None:
    if settings.token_file:
        return read_secret(settings.token_file).strip()
    return os.environ.get("TROTLINE_TOKEN") or None
