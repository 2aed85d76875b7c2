"""Gives a command its Kafka: the one named by --broker, or else the home's own, started if need be."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar

from aiokafka.errors import KafkaError

from trotline.cli import interrupts
from trotline.cli.screen import Screen
from trotline.cli.settings import Settings
from trotline.installation import Installation
from trotline.schemas.control import Worker
from trotline.schemas.errors import TrotlineError, UsageError
from trotline.streams.cluster import Address, Cluster
from trotline.streams.local.broker import LocalBroker
from trotline.streams.topics import DEFAULT_PREFIX
from trotline.supervisor import has_died

T = TypeVar("T")


@dataclass
class Connection:
    settings: Settings
    screen: Screen
    installation: Installation

    @property
    def cluster(self) -> Cluster:
        return self.installation.cluster

    async def workers(self) -> list[Worker]:
        home, prefix = self.settings.home, self.cluster.address.prefix
        return [worker for worker in await self.installation.workers() if not has_died(worker, home, prefix)]


async def beside(work: Awaitable[T], *helpers: Coroutine[Any, Any, None]) -> T:
    """Runs helpers for as long as `work` lasts. An error in any of them ends all."""
    main = asyncio.ensure_future(work)
    tasks: set[asyncio.Future[Any]] = {main, *map(asyncio.create_task, helpers)}
    try:
        while not main.done():
            done, tasks = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        return main.result()
    finally:
        main.cancel()  # first, so that it can clean up while its helpers still run
        await asyncio.gather(main, return_exceptions=True)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _restart_if_it_dies(broker: LocalBroker | None, screen: Screen) -> None:
    while broker:
        await asyncio.sleep(0.5)
        if not broker.is_alive():
            screen.say("Kafka has stopped; starting it again", "yellow")
            await asyncio.to_thread(broker.ensure_running, lambda _: None)


def connected(
    settings: Settings,
    screen: Screen,
    command: Callable[[Connection], Awaitable[int]],
    *,
    only_reports: bool = False,
) -> int:
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL + 1)  # it logs each retry; errors are raised too
    home, prefix = settings.home, settings.get("prefix", DEFAULT_PREFIX)
    address = Address(settings.get("broker", "localhost:9092"), prefix)  # refused before anything starts
    local = None if "broker" in settings else LocalBroker(home.kafka, screen.show)
    if local and only_reports and not home.kafka.exists():
        raise UsageError(
            f"nothing has run in {home.path}; start with `trotline crawl` or `trotline up`, "
            "or name another place with --home or --broker"
        )

    async def connect(address: Address) -> int:
        async with Cluster(
            address, settings.get("partitions"), create=bool(local) or not only_reports
        ) as cluster:
            screen.clear()
            return await beside(
                command(Connection(settings, screen, Installation(cluster))),
                _restart_if_it_dies(local, screen),
            )

    with screen, contextlib.ExitStack() as stack:
        if local:
            home.create()
            address = Address(stack.enter_context(local), prefix)
        try:
            return interrupts.run(connect(address))
        except (KafkaError, TimeoutError) as error:
            raise TrotlineError(
                f"lost the broker at {address.broker} ({error!r}); "
                "nothing is lost, so run the command again once it is back"
            ) from error
