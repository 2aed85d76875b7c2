"""Gives a command its Kafka: the one named by --broker, or else the home's own, started if need be."""

import asyncio
import contextlib
import logging
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path

from aiokafka.errors import KafkaError

from trotline.cli.config.arguments import Arguments, BrokerSecurity
from trotline.cli.config.shared import TopicSettings
from trotline.cli.runtime import interrupts
from trotline.cli.runtime.tasks import with_background
from trotline.cli.terminal.output import Terminal
from trotline.files.text import read_secret
from trotline.schemas.control import Worker
from trotline.schemas.errors import TrotlineError, UsageError
from trotline.schemas.settings import flag
from trotline.service import disk
from trotline.service.home import Home
from trotline.service.pipeline import Pipeline
from trotline.service.power_cut import HomeBroker
from trotline.service.supervisor import has_died
from trotline.service.worker_process import EarlyWorker, early_worker
from trotline.streams.kafka.address import Address, Security
from trotline.streams.kafka.admin import TopicLayout
from trotline.streams.kafka.cluster import Cluster
from trotline.streams.local.broker import LocalBroker
from trotline.streams.topics import DEFAULT_PREFIX, Topic

NO_WORKER = "No worker is running; start one with `trotline up`."
_DEFAULT_HOME = ".trotline"
_HEALTH_CHECK_SECONDS = 1


@dataclass
class Connection:
    home: Home
    terminal: Terminal
    pipeline: Pipeline
    early_worker: EarlyWorker | None = None

    @property
    def cluster(self) -> Cluster:
        return self.pipeline.cluster

    async def workers(self) -> list[Worker]:
        """Returns the running workers, without those of this home that Kafka does not yet know have died."""
        prefix = self.cluster.address.prefix
        return [worker for worker in await self.pipeline.workers() if not has_died(worker, self.home, prefix)]

    async def is_paused(self, crawl_name: str) -> bool:
        control_view = await self.pipeline.control_view()
        crawl = control_view.find(crawl_name)
        if crawl is None or crawl.crawl_id in control_view.deleted:
            return False
        return crawl.crawl_id in control_view.paused


async def count_dead_letters(cluster: Cluster) -> int:
    # The topic has one partition.
    ends = await cluster.ends(Topic.DEAD_LETTERS)
    return ends[0]


def home_of(arguments: Arguments) -> Home:
    folder = arguments.location.home
    return Home(Path(_DEFAULT_HOME if folder is None else folder))


def address_of(arguments: Arguments) -> Address:
    """For the home's own broker, the host and port are placeholders until it runs."""
    location = arguments.location
    prefix = DEFAULT_PREFIX if location.prefix is None else location.prefix
    if location.broker is not None:
        return Address(location.broker, prefix, _security(arguments.security))
    for name in BrokerSecurity.__struct_fields__:
        if name in arguments.typed:
            raise UsageError(f"{flag(name)} needs --broker; the home's own broker is on loopback, and open")
    return Address("localhost:9092", prefix)


def _security(settings: BrokerSecurity) -> Security:
    if settings.broker_password_file:
        password: str | None = read_secret(settings.broker_password_file)
    else:
        password = os.environ.get("TROTLINE_BROKER_PASSWORD")
    return Security(
        tls=settings.broker_tls,
        ca=settings.broker_ca,
        ignore_hostname=settings.broker_ignore_hostname,
        cert=settings.broker_cert,
        key=settings.broker_key,
        sasl=settings.broker_sasl.upper() or None,
        user=settings.broker_user,
        password=password,
    )


def run_connected(
    arguments: Arguments,
    work: Callable[[Connection], Awaitable[int]],
    terminal: Terminal | None = None,
    *,
    creates_nothing: bool = False,
    topics: TopicSettings | None = None,
    needs_worker: bool = False,
) -> int:
    """Runs `work` with a connection, and returns its exit status.

    A command that `creates_nothing` makes no home and no topics, and may run on a nearly full disk.
    If one that `needs_worker` has to start the broker, it gets a worker that has loaded meanwhile.
    """
    # These libraries log each retry. The errors that matter are raised.
    for library in ("aiokafka", "asyncio"):
        logging.getLogger(library).setLevel(logging.CRITICAL + 1)
    terminal = terminal or Terminal()
    home = home_of(arguments)
    address = address_of(arguments)
    local_broker = None
    if arguments.location.broker is None:
        local_broker = HomeBroker(home.kafka, terminal.show, terminal.warn)
    if local_broker and creates_nothing and not home.kafka.exists():
        raise UsageError(
            f"nothing has run in {home.path}; start with `trotline crawl` or `trotline up`, "
            "or name another place with --home or --broker"
        )

    topics = topics or TopicSettings()
    # Without a layout, missing topics are not made.
    layout = None
    if local_broker or not creates_nothing:
        layout = TopicLayout(topics.partitions, topics.replication_factor)
    # Seeding another machine's broker writes nothing to this disk.
    is_remote_seed = arguments.command == "seed" and local_broker is None

    def check_disk() -> None:
        if not creates_nothing and not is_remote_seed:
            disk.check_room(home.path)

    async def connect_and_work(worker: EarlyWorker | None) -> int:
        async with Cluster(address, layout) as cluster:
            terminal.clear()
            for notice in cluster.admin.notices:
                terminal.warn(notice)
            return await work(Connection(home, terminal, Pipeline(cluster), worker))

    check_disk()
    with terminal, contextlib.ExitStack() as stack:
        worker = None
        if local_broker:
            home.create()
            if needs_worker and not (home.kafka.exists() and local_broker.is_alive()):
                worker = stack.enter_context(early_worker(home, address.prefix))
            address = Address(stack.enter_context(local_broker), address.prefix)
        try:
            health_checks = _check_health(local_broker, check_disk, terminal)
            return interrupts.run(with_background(connect_and_work(worker), health_checks))
        except (KafkaError, OSError, TrotlineError) as error:
            # A full disk causes many other errors, so it is reported in their place.
            check_disk()
            if isinstance(error, KafkaError | TimeoutError):
                raise TrotlineError(_explain(error, address)) from error
            raise


async def _check_health(
    local_broker: LocalBroker | None, check_disk: Callable[[], None], terminal: Terminal
) -> None:
    """Raises an error when the disk fills up, and restarts the home's broker if it dies."""
    while True:
        await asyncio.sleep(_HEALTH_CHECK_SECONDS)
        check_disk()
        if local_broker and not local_broker.is_alive():
            terminal.warn("Kafka has stopped; starting it again")
            await asyncio.to_thread(local_broker.ensure_running, lambda progress: None)


def _explain(error: Exception, address: Address) -> str:
    if "Authorization" in type(error).__name__:
        return (
            f"the broker at {address.broker} denies us access ({error}); ask its administrator for the "
            "permissions that docs/operating.md lists"
        )
    return (
        f"lost the broker at {address.broker} ({error!r}); "
        "nothing is lost, so run the command again once it is back"
    )
