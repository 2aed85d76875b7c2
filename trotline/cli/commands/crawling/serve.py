"""`trotline up` and `trotline worker`: workers that run every crawl, until they are stopped."""

import asyncio
import contextlib
import signal
from typing import TYPE_CHECKING

from trotline.cli.commands.crawling.declarations import UpArguments, WorkerArguments
from trotline.cli.config.operator import Operator
from trotline.cli.config.seed_login import seed_login_keys
from trotline.cli.runtime import interrupts
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.cli.runtime.tasks import with_background
from trotline.cli.terminal.output import Terminal
from trotline.formatting import counted
from trotline.service.supervisor import Supervisor

if TYPE_CHECKING:
    from trotline.cli.runtime.monitoring import MonitoringServices

_READY_POLL_SECONDS = 0.05


def up(arguments: UpArguments) -> int:
    # A web server is slow to import, and `worker` has none.
    from trotline.cli.runtime.monitoring import MonitoringServices

    services = MonitoringServices(arguments.monitoring, arguments.proxy, with_dashboard=True)
    with contextlib.closing(services):
        return _serve(arguments, services)


def worker(arguments: WorkerArguments) -> int:
    return _serve(arguments, None)


def _serve(arguments: WorkerArguments, services: "MonitoringServices | None") -> int:
    terminal = Terminal()
    operator = Operator(arguments)
    operator.check(terminal.warn)
    terminal.warn(operator.proxy_warning)
    for key in seed_login_keys(arguments.config_file):
        terminal.warn(f'The key {key} is for `crawl` and `inspect`. Workers take logins from [sites."HOST"].')

    async def run_workers(connection: Connection) -> int:
        connection.home.create()
        supervisor = Supervisor(
            connection.home,
            connection.cluster,
            operator.options,
            operator.access,
            terminal.warn,
            count=arguments.workers,
            dashboard=services.dashboard_url if services else None,
            json_logs=terminal.as_json,
        )
        async with supervisor:
            announcing = _announce_and_monitor(connection, supervisor, arguments.workers, services)
            await with_background(supervisor.run(), announcing)
        return 0

    try:
        return run_connected(arguments, run_workers, terminal, topics=arguments.topics)
    except KeyboardInterrupt:
        # SIGTERM is how a service is meant to end.
        if interrupts.received == signal.SIGTERM:
            return 0
        raise


async def _announce_and_monitor(
    connection: Connection, supervisor: Supervisor, worker_count: int, services: "MonitoringServices | None"
) -> None:
    terminal = connection.terminal
    workers = counted(worker_count, "worker")
    terminal.show(f"Starting {workers}")
    while not supervisor.ready:
        await asyncio.sleep(_READY_POLL_SECONDS)
    terminal.clear()
    ready = f"Ready: {workers} on the broker at {connection.cluster.address.broker}."
    if services is None:
        terminal.say(f"{ready} Ctrl-C stops.")
        return

    async def announce_and_wait_forever() -> None:
        hint = "Start a crawl there, or with `trotline seed URL`. Ctrl-C stops."
        terminal.say(f"{ready} Dashboard: {services.dashboard_url}\n{hint}")
        await asyncio.Event().wait()

    await services.run_during(connection, announce_and_wait_forever, lambda: supervisor.ready)
