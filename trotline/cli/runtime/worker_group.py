"""Makes sure that some worker runs a command's crawl: those already running, or else the command's own."""

import asyncio
import contextlib
import secrets
from dataclasses import dataclass, field

from trotline.agents.reader import embedder
from trotline.agents.renderer.browser.executable import HOW_TO_GET_ONE, find_browser
from trotline.agents.renderer.browser.pool import try_browser
from trotline.cli.config.operator import Operator
from trotline.cli.runtime.connection import Connection
from trotline.cli.runtime.tasks import with_background
from trotline.cli.terminal.output import Terminal
from trotline.cli.terminal.progress import Progress
from trotline.formatting import counted
from trotline.schemas.control import CrawlAttached, Worker
from trotline.schemas.errors import UsageError
from trotline.schemas.options import CrawlOptions
from trotline.schemas.settings import flag
from trotline.service.supervisor import HomeInUse, Supervisor
from trotline.streams.process.child import ChildProcess, Unreadable

_POLL_SECONDS = 1.0
_READY_CHECKS_PER_POLL = 10
_BROKER_TIMEOUT_SECONDS = 3.0


@dataclass
class WorkerGroup:
    connection: Connection
    operator: Operator
    crawl_id: str
    progress: Progress
    # These two apply to the workers that the command starts itself.
    worker_count: int = 1
    dashboard_url: str | None = None
    # The worker groups that have been told to run the crawl.
    _attached: set[str] = field(default_factory=set, init=False)

    async def check(self, crawl_options: CrawlOptions) -> None:
        """Refuses operator options that running workers would not apply, or a crawl that ours cannot run."""
        running = await self.connection.workers()
        if running:
            self._refuse_other_options(running)
            options = running[0].operator_options
            self.connection.terminal.say(
                f"Using the {counted(len(running), 'running worker')} "
                f"(--delay {options.delay:g}, --floor {options.floor:g})."
            )
            warn_if_no_browser(self.connection.terminal, running, crawl_options)
            return
        if crawl_options.render == "always":
            await try_browser(self.operator.options.browser)
        elif crawl_options.renders:
            # No page may turn out to need it, so it is not started yet.
            find_browser(self.operator.options.browser)
        # Without the extra, the crawl goes by the sentence's own words, and an alert says so.
        if crawl_options.describe and embedder.is_installed():
            await self._load_model(self.operator.options.embedding_model)

    async def keep_running(self) -> None:
        """Starts workers whenever none is running. It never returns.

        Another command's workers may leave at any time, such as when their own crawl ends.
        """
        while True:
            workers = await self._poll_workers()
            if workers is not None and not workers:
                # If the home is in use, another command was quicker to start its workers.
                with contextlib.suppress(HomeInUse):
                    await self._run_own_workers()
            await asyncio.sleep(_POLL_SECONDS)

    async def _run_own_workers(self) -> None:
        terminal = self.connection.terminal
        self.connection.home.create()
        group_id = secrets.token_hex(6)
        supervisor = Supervisor(
            self.connection.home,
            self.connection.cluster,
            self.operator.options,
            self.operator.access,
            terminal.say,
            count=self.worker_count,
            worker_group=group_id,
            dashboard=self.dashboard_url,
            json_logs=terminal.as_json,
            early_worker=self.connection.early_worker,
        )
        async with supervisor:
            await self._attach(group_id)
            await with_background(supervisor.run(), self._report_readiness(supervisor))

    async def _report_readiness(self, supervisor: Supervisor) -> None:
        while True:
            broker_answers = await self._poll_workers() is not None
            for _ in range(_READY_CHECKS_PER_POLL):
                if broker_answers:
                    self.progress.obstacle = None if supervisor.ready else "Waiting for the worker"
                await asyncio.sleep(_POLL_SECONDS / _READY_CHECKS_PER_POLL)

    async def _poll_workers(self) -> list[Worker] | None:
        """Tells any new workers to run the crawl, and returns all. Returns None while the broker is away."""
        try:
            async with asyncio.timeout(_BROKER_TIMEOUT_SECONDS):
                workers = await self.connection.workers()
        except TimeoutError:
            self.progress.obstacle = f"Waiting for the broker at {self.connection.cluster.address.broker}"
            return None
        for worker in workers:
            # A worker that has no group runs every crawl without being told.
            if worker.worker_group and worker.worker_group not in self._attached:
                self._refuse_other_options([worker])
        for worker in workers:
            if worker.worker_group:
                await self._attach(worker.worker_group)
        self.progress.obstacle = None
        return workers

    async def _attach(self, group_id: str) -> None:
        if group_id not in self._attached:
            await self.connection.pipeline.send_control(
                CrawlAttached(crawl_id=self.crawl_id, worker_group=group_id)
            )
            self._attached.add(group_id)

    async def _load_model(self, name: str) -> None:
        """Downloads and tries the model now, so that a failure is an error of this command."""
        self.connection.terminal.show(f"Loading the embedding model {name}")
        process = ChildProcess(embedder.__name__, name, seconds=embedder.LOAD_SECONDS)
        try:
            await process.call(b"")
        except Unreadable as error:
            raise UsageError(str(error).removeprefix("UsageError: ")) from None
        finally:
            await process.stop()

    def _refuse_other_options(self, workers: list[Worker]) -> None:
        """Compares only the options that this command was given."""
        # Workers publish only where their logins apply, so one for the same hosts may hold other secrets.
        if self.operator.seed_logins:
            raise UsageError(
                "workers are already running, and --header and --cookies cannot reach them; stop them "
                'or use another --home, or restart them with the login under [sites."HOST"] in their config'
            )
        ours = self.operator.options
        for name in self.operator.given:
            for worker in workers:
                their_value = getattr(worker.operator_options, name)
                if their_value != getattr(ours, name):
                    raise UsageError(_other_option_error(name, their_value))


def warn_if_no_browser(terminal: Terminal, workers: list[Worker], crawl_options: CrawlOptions) -> None:
    if crawl_options.renders and not all(worker.has_browser for worker in workers):
        terminal.warn(
            f"A running worker found no browser when it started, so pages that need one may fail. "
            f"On its machine, {HOW_TO_GET_ONE}."
        )


def _other_option_error(name: str, their_value: object) -> str:
    option = flag(name)
    if isinstance(their_value, tuple):
        option = "those"
        how = "with other settings or logins for single sites"
    elif their_value is False or their_value == "":
        how = f"without {option}"
    else:
        how = f"with {option} {their_value}"
    return (
        f"workers are already running {how}, and this command cannot change that; leave "
        f"{option} out, or restart them with the same, or use another --home"
    )
