"""`trotline up` and `trotline worker`: workers that run every crawl, until stopped."""

import asyncio
import signal
import socket

from trotline import status_page
from trotline.cli import interrupts
from trotline.cli.connection import Connection, beside, connected
from trotline.cli.screen import Screen
from trotline.cli.settings import Settings
from trotline.supervisor import Supervisor
from trotline.wording import counted

DEFAULT_PORT = 8642


def up(settings: Settings) -> int:
    with status_page.reserve(settings.get("port", DEFAULT_PORT)) as reserved:
        return _serve(settings, reserved)


def worker(settings: Settings) -> int:
    return _serve(settings, None)


def _serve(settings: Settings, reserved: socket.socket | None) -> int:
    bounds, count = settings.bounds, settings.get("workers", 1)
    dashboard = f"http://127.0.0.1:{reserved.getsockname()[1]}/" if reserved else None

    async def announce(connection: Connection, supervisor: Supervisor) -> None:
        screen = connection.screen
        screen.show(f"Starting {counted(count, 'worker')}")
        while not supervisor.ready:
            await asyncio.sleep(0.05)
        screen.clear()
        ready = f"Ready: {counted(count, 'worker')} on the broker at {connection.cluster.address.broker}."
        if reserved is None:
            screen.say(f"{ready} Ctrl-C stops.")
            return
        async with status_page.serve(reserved, connection.installation, lambda: supervisor.ready):
            screen.say(
                f"{ready} Status page: {dashboard}\nStart a crawl with `trotline seed URL`. Ctrl-C stops."
            )
            await asyncio.Event().wait()

    async def serve(connection: Connection) -> int:
        settings.home.create()
        say = connection.screen.say
        async with Supervisor(
            settings.home, connection.cluster, bounds, settings.access, say, count=count, dashboard=dashboard
        ) as supervisor:
            await beside(supervisor.run(), announce(connection, supervisor))
        return 0

    (screen := Screen()).warn(settings.proxy_warning)
    try:
        return connected(settings, screen, serve)
    except KeyboardInterrupt:
        if interrupts.received == signal.SIGTERM:  # how a service is meant to end
            return 0
        raise
