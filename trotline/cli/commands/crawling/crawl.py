"""`trotline crawl`: the whole job in one process tree."""

import asyncio
import contextlib
import secrets
import sys
from dataclasses import dataclass

import msgspec

from trotline.agents.coordinator.limits import lowers_a_limit
from trotline.agents.intake.seeds import check_options
from trotline.agents.web.urls import check_seed_url
from trotline.approval.service import ApprovalService
from trotline.cli.commands.crawling.declarations import CrawlArguments
from trotline.cli.commands.crawling.includes import include_warnings
from trotline.cli.commands.crawling.plan import make_plan
from trotline.cli.commands.crawling.seeds import gather_seeds
from trotline.cli.config.operator import Operator
from trotline.cli.config.seed_login import GivenLogin
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.cli.runtime.tasks import with_background
from trotline.cli.runtime.worker_group import WorkerGroup
from trotline.cli.terminal.output import Terminal
from trotline.cli.terminal.progress import Progress
from trotline.files.outputs import Write, check_output, open_output
from trotline.formatting import counted
from trotline.schemas.control import CrawlCommand, SiteCommand
from trotline.schemas.errors import UsageError
from trotline.schemas.public import Seed, check_crawl_name
from trotline.schemas.settings import flag
from trotline.schemas.status import CrawlStatus
from trotline.service.pipeline import Pipeline, seeds_digest
from trotline.streams.kafka.cluster import Offsets
from trotline.streams.topics import Incoming, Topic

# After Ctrl-C: how long to try to publish the pause, how long to wait for the final counts, and how long the
# last records may then take.
_PAUSE_SECONDS = 3
_SETTLE_SECONDS = 2
_LAST_RECORDS_SECONDS = 30


def crawl(arguments: CrawlArguments, terminal: Terminal | None = None) -> int:
    terminal = terminal or Terminal()
    job = CrawlJob(arguments, terminal)
    if arguments.dashboard or arguments.monitoring.alerts.webhook:
        return _run_monitored(arguments, terminal, job)
    for name in ("port", "host"):
        if name in arguments.typed:
            raise UsageError(f"{flag(name)} is for the dashboard; add --dashboard")
    return run_connected(arguments, job.run, terminal, topics=arguments.topics)


def _run_monitored(arguments: CrawlArguments, terminal: Terminal, job: "CrawlJob") -> int:
    # A web server is slow to import, and most crawls have none.
    from trotline.cli.runtime.monitoring import MonitoringServices

    # The crawl's progress already shows the alerts about single sites.
    services = MonitoringServices(
        arguments.monitoring, arguments.proxy, with_dashboard=arguments.dashboard, prints_site_alerts=False
    )
    job.dashboard_url = services.dashboard_url

    async def run_with_services(connection: Connection) -> int:
        async def announce_and_run() -> int:
            if job.dashboard_url:
                terminal.say(f"Dashboard: {job.dashboard_url}")
            return await job.run(connection)

        return await services.run_during(connection, announce_and_run, job.is_ready)

    with contextlib.closing(services):
        return run_connected(arguments, run_with_services, terminal, topics=arguments.topics)


@dataclass
class _RecordCopier:
    """Copies the crawl's records to the output, and shows the new ones on the terminal."""

    pipeline: Pipeline
    crawl_id: str
    progress: Progress
    write: Write
    # Where the records topic ended before this command. The records after that are new.
    first_new_offsets: Offsets
    has_earlier_records: bool
    has_output_file: bool
    shows_relevance: bool

    async def copy_until(self, crawling: asyncio.Task[CrawlStatus] | None) -> None:
        """Without a task, it copies the records that exist now."""
        is_on_terminal = sys.stdout.isatty()
        writes_records = self.has_output_file or not is_on_terminal
        starts = None if self.has_earlier_records and writes_records else self.first_new_offsets
        async with contextlib.aclosing(self.pipeline.records(self.crawl_id, crawling, starts)) as batches:
            async for batch in batches:
                if writes_records:
                    self.write(batch)
                if is_on_terminal:
                    new_records = [message for message in batch if self._is_new(message)]
                    self.progress.show_pages(new_records, with_relevance=self.shows_relevance)

    def _is_new(self, message: Incoming) -> bool:
        return message.offset >= self.first_new_offsets[message.partition]


class CrawlJob:
    def __init__(self, arguments: CrawlArguments, terminal: Terminal) -> None:
        """Refuses wrong use before anything starts."""
        self._arguments = arguments
        self._terminal = terminal
        check_crawl_name(arguments.name)
        self._options = check_options(arguments.crawl.options)
        self._output = check_output(arguments.output)
        self._operator = Operator(arguments)
        self._operator.check()
        login = GivenLogin(arguments.login)
        self._urls = gather_seeds(arguments.crawl, terminal, self._check_seed)
        self._operator.seed_logins = login.for_seeds(self._urls, terminal.say, terminal.warn)
        terminal.warn(self._operator.proxy_warning)
        for warning in include_warnings(self._options, self._urls):
            terminal.warn(warning)

        self._progress = Progress(terminal)
        self._is_paused = False
        self.dashboard_url: str | None = None

    def _check_seed(self, text: str) -> str:
        return check_seed_url(self._operator.take_login(text))

    def is_ready(self) -> bool:
        return self._progress.status is not None and not self._progress.obstacle

    async def run(self, connection: Connection) -> int:
        pipeline = connection.pipeline
        control_view = await pipeline.control_view()
        last = control_view.find(self._arguments.name)
        if last and last.crawl_id in control_view.deleted:
            last = None
        last_status = (await pipeline.statuses()).get(last.crawl_id) if last else None
        digest = seeds_digest(self._urls)
        has_resumed_sites = bool(last and control_view.resumed_sites(last.crawl_id))
        plan = make_plan(
            last,
            last_status,
            self._options,
            digest,
            self._arguments.fresh,
            has_resumed_sites=has_resumed_sites,
        )

        if last and plan.action != "start":
            crawl_id = last.crawl_id
            self._progress = Progress(self._terminal, last_status)
        else:
            crawl_id = secrets.token_hex(8)
        workers = WorkerGroup(
            connection, self._operator, crawl_id, self._progress, self._arguments.workers, self.dashboard_url
        )
        if plan.action != "nothing":
            await workers.check(needs_model=bool(self._options.describe))
            if plan.notice:
                self._terminal.say(plan.notice)

        first_new_offsets = await connection.cluster.ends(Topic.RECORDS)
        with open_output(self._output, self._terminal.warn, resume_crawl_id=crawl_id) as write:
            copier = _RecordCopier(
                pipeline,
                crawl_id,
                self._progress,
                write,
                first_new_offsets,
                has_earlier_records=plan.action != "start",
                has_output_file=self._output is not None,
                shows_relevance=self._options.has_topic,
            )
            if plan.action == "nothing" and last_status:
                await copier.copy_until(None)
                self._progress.summarise(last_status, control_view.approvals)
                self._terminal.say(plan.notice or "")
                return 0
            # --name may have been the crawl's id.
            name = last.name if last else self._arguments.name
            options = msgspec.to_builtins(self._options)
            template = Seed(url="", crawl=name, crawl_id=crawl_id, seeds_digest=digest, **options)
            is_lowered = bool(
                last and plan.action == "resume" and lowers_a_limit(last.options, self._options)
            )
            if is_lowered:
                # A crawl that was killed is not paused, and its workers would go on under the old limits.
                await pipeline.send_control(CrawlCommand(crawl_id=crawl_id, action="pause"))
            seeding = self._seed_and_wait(pipeline, crawl_id, template, lowers_limit=is_lowered)
            crawling = asyncio.create_task(
                with_background(seeding, workers.keep_running(), self._progress.display())
            )
            await self._copy_or_pause(copier, crawling)
        return await self._finish(pipeline, await crawling)

    async def _copy_or_pause(self, copier: _RecordCopier, crawling: asyncio.Task[CrawlStatus]) -> None:
        """Copies records until the crawl ends. If that is interrupted, it pauses the crawl."""
        copying = asyncio.create_task(copier.copy_until(crawling))
        try:
            await asyncio.shield(copying)
        except BaseException:
            # This is Ctrl-C, or the output cannot be written. Cancelling the crawl pauses it.
            crawling.cancel()
            await asyncio.gather(crawling, return_exceptions=True)
            await asyncio.wait([copying], timeout=_LAST_RECORDS_SECONDS if self._is_paused else 0)
            copying.cancel()
            self._say_paused()
            raise

    async def _seed_and_wait(
        self, pipeline: Pipeline, crawl_id: str, template: Seed, *, lowers_limit: bool
    ) -> CrawlStatus:
        try:
            # A resumed crawl gets its seeds again: some may not have been published, and they carry the
            # new limits.
            await pipeline.publish(self._urls, template)
            if lowers_limit:
                await pipeline.wait_for_seeds()
            control_view = await pipeline.control_view()
            if crawl_id in control_view.paused:
                await pipeline.send_control(CrawlCommand(crawl_id=crawl_id, action="resume"))
            await self._resume_signed_out_sites(pipeline, crawl_id)
            return await self._finish_or_need_login(pipeline, crawl_id)
        except asyncio.CancelledError:
            pause = CrawlCommand(crawl_id=crawl_id, action="pause")
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_PAUSE_SECONDS):
                    await pipeline.send_control(pause)
                self._is_paused = True
                async with asyncio.timeout(_SETTLE_SECONDS):
                    await pipeline.settled(crawl_id, self._progress.update)
            raise

    async def _resume_signed_out_sites(self, pipeline: Pipeline, crawl_id: str) -> None:
        """A seed resumes its own site, but the config file may give other sites a login too."""
        status = (await pipeline.statuses()).get(crawl_id)
        for wait in status.waits if status else []:
            if wait.why == "login":
                await pipeline.send_control(SiteCommand(site=wait.site, action="resume", crawl_id=crawl_id))

    async def _finish_or_need_login(self, pipeline: Pipeline, crawl_id: str) -> CrawlStatus:
        """Nobody can give this command a new login while it runs, so it does not wait for one."""
        finishing = asyncio.create_task(pipeline.finish(crawl_id, self._progress.update))
        needing_login = asyncio.create_task(self._progress.needs_login.wait())
        tasks = (finishing, needing_login)
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        if finishing in done:
            return finishing.result()
        await pipeline.send_control(CrawlCommand(crawl_id=crawl_id, action="pause"))
        assert self._progress.status
        return self._progress.status

    def _say_paused(self) -> None:
        self._terminal.clear()
        status = self._progress.status
        how_far = f" after {counted(status.counts.pages, 'page')}" if status else ""
        self._terminal.say(f"Paused{how_far}. Run the same command again to resume.", "bold")

    async def _finish(self, pipeline: Pipeline, status: CrawlStatus) -> int:
        approval_service = ApprovalService(pipeline)
        await approval_service.repair_drift()
        exit_status = self._progress.summarise(status, await approval_service.approvals())
        if self._output and exit_status == 0:
            self._terminal.say(f"The records are in {self._output}.")
        elif self._output and status.state != "finished":
            self._terminal.say(f"The records so far are in {self._output}.")
        return exit_status
