"""`trotline crawl`: the whole job in one process tree."""

import asyncio
import contextlib
import secrets

import msgspec

from trotline.agents.coordinator.limits import lowers_a_limit
from trotline.approval.service import ApprovalService
from trotline.cli.commands.crawling.copier import RecordCopier
from trotline.cli.commands.crawling.declarations import CrawlArguments
from trotline.cli.commands.crawling.inputs import CrawlInputs
from trotline.cli.commands.crawling.plan import Plan, make_plan
from trotline.cli.commands.crawling.seeds import as_failures
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.cli.runtime.originals import Originals
from trotline.cli.runtime.results import check_selection, write_failures
from trotline.cli.runtime.tasks import with_background
from trotline.cli.runtime.worker_group import WorkerGroup
from trotline.cli.terminal.output import Terminal
from trotline.cli.terminal.progress import Progress
from trotline.files.outputs import RecordOutput, open_records
from trotline.formatting import counted
from trotline.schemas.control import CrawlCommand, CrawlDefinition, SiteCommand
from trotline.schemas.errors import UsageError
from trotline.schemas.options import with_options
from trotline.schemas.public import Seed
from trotline.schemas.settings import flag
from trotline.schemas.status import CrawlStatus
from trotline.service.failures import check_topic_exists, publish_failures
from trotline.service.pipeline import Pipeline
from trotline.streams.topics import Topic

# After Ctrl-C: how long to try to publish the pause, how long to wait for the final counts, and how long the
# last records may then take.
_PAUSE_SECONDS = 3
_SETTLE_SECONDS = 2
_LAST_RECORDS_SECONDS = 30


def crawl(arguments: CrawlArguments, terminal: Terminal | None = None) -> int:
    terminal = terminal or Terminal()
    return run_job(CrawlJob(CrawlInputs(arguments, terminal), terminal), arguments, terminal)


def run_job(job: "CrawlJob", arguments: CrawlArguments, terminal: Terminal) -> int:
    if arguments.dashboard or arguments.monitoring.alerts.webhook:
        return _run_monitored(arguments, terminal, job)
    for name in ("port", "host"):
        if name in arguments.typed:
            raise UsageError(f"{flag(name)} is for the dashboard; add --dashboard")
    return run_connected(arguments, job.run, terminal, topics=arguments.topics, needs_worker=True)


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
        return run_connected(
            arguments, run_with_services, terminal, topics=arguments.topics, needs_worker=True
        )


class CrawlJob:
    def __init__(self, inputs: CrawlInputs, terminal: Terminal) -> None:
        self._arguments = inputs.arguments
        self._inputs = inputs
        self._options = inputs.options
        self._terminal = terminal
        self._progress = Progress(terminal)
        self._is_paused = False
        self._begins_refresh = False
        self.dashboard_url: str | None = None

    @property
    def status(self) -> CrawlStatus | None:
        return self._progress.status

    def is_ready(self) -> bool:
        return self._progress.status is not None and not self._progress.obstacle

    async def _plan(self, pipeline: Pipeline) -> tuple[Plan, CrawlDefinition | None]:
        """Also returns the last crawl of this name. A command with no seeds takes its options from that."""
        arguments = self._arguments
        control_view = await pipeline.control_view()
        if self._inputs.seeds.urls:
            last = control_view.find(arguments.name)
            digest: str | None = self._inputs.seeds_digest(last)
        else:
            last = await pipeline.crawl(arguments.name)
            digest = last.seeds_digest
            self._options = with_options(last.options, arguments.crawl.options)
            if last.options.differences(self._options) or last.crawl_id in control_view.deleted:
                raise UsageError(
                    "with no seeds, the command takes a crawl as it is, and this one is deleted or has "
                    "other options; leave those out, or give the crawl's seeds and all its options"
                )
        if last and last.crawl_id in control_view.deleted:
            last = None

        status = await pipeline.status_of(last.crawl_id) if last else None
        plan = make_plan(
            last,
            status,
            self._options,
            digest,
            arguments.fresh,
            has_resumed_sites=bool(last and control_view.resumed_sites(last.crawl_id)),
            retry_failed=arguments.retry_failed,
            refresh=arguments.refresh,
        )
        if arguments.refresh and plan.action == "resume" and status:
            self._begins_refresh = status.state == "finished"
            if not self._inputs.destination.is_folder:
                self._inputs.selection.run = status.run + 1 if self._begins_refresh else status.run
        if plan.action != "start":
            self._progress = Progress(self._terminal, status)
        return plan, last

    async def run(self, connection: Connection) -> int:
        pipeline = connection.pipeline
        await check_selection(self._inputs.selection, connection)
        if self._inputs.failures_file:
            check_topic_exists(connection.cluster)
        plan, last = await self._plan(pipeline)
        resumed = last if plan.action != "start" else None
        crawl_id = resumed.crawl_id if resumed else secrets.token_hex(8)
        workers = WorkerGroup(
            connection,
            self._inputs.operator,
            crawl_id,
            self._progress,
            self._arguments.workers,
            self.dashboard_url,
        )
        if plan.action != "nothing":
            await workers.check(self._options)
            if plan.notice:
                self._terminal.say(plan.notice)

        originals = Originals(self._inputs.files_folder, crawl_id, connection)
        first_new_offsets = await connection.cluster.ends(Topic.RECORDS)
        # A file of one refresh needs nothing from before it.
        wants_earlier_records = self._inputs.destination.is_folder or not self._begins_refresh
        with open_records(
            self._inputs.destination,
            self._inputs.selection,
            self._terminal,
            self._options.text,
            crawl_id if resumed else None,
        ) as output:
            copier = RecordCopier(
                pipeline,
                crawl_id,
                self._progress,
                output,
                first_new_offsets,
                has_earlier_records=resumed is not None and wants_earlier_records,
                shows_relevance=self._options.has_topic,
            )
            if plan.action == "nothing":
                await copier.copy_until(None)
                status = (await pipeline.statuses())[crawl_id]
            else:
                # --name may have been the crawl's id.
                name = last.name if last else self._arguments.name
                status = await self._crawl(pipeline, workers, copier, originals, name, resumed)
        exit_status = await self._finish(connection, plan, status, output)
        await originals.finish(output.file_hashes, only_recorded=False)
        return exit_status

    async def _crawl(
        self,
        pipeline: Pipeline,
        workers: WorkerGroup,
        copier: RecordCopier,
        originals: Originals,
        name: str,
        resumed: CrawlDefinition | None,
    ) -> CrawlStatus:
        crawl_id = copier.crawl_id
        is_lowered = bool(resumed and lowers_a_limit(resumed.options, self._options))
        if is_lowered:
            # A crawl that was killed is not paused, and its workers would go on under the old limits.
            await pipeline.send_control(CrawlCommand(crawl_id=crawl_id, action="pause"))
        seeding = self._seed_and_wait(pipeline, name, crawl_id, resumed, lowers_limit=is_lowered)
        crawling = asyncio.create_task(
            with_background(
                seeding, workers.keep_running(), self._progress.display(), originals.keep_saving()
            )
        )
        await self._copy_or_pause(copier, crawling)
        return await crawling

    async def _publish(
        self, pipeline: Pipeline, name: str, crawl_id: str, resumed: CrawlDefinition | None
    ) -> None:
        """A resumed crawl gets its seeds again: some may be unpublished, and they carry the new limits."""
        urls = self._inputs.seeds.urls
        await publish_failures(pipeline.cluster, as_failures(self._inputs.seeds, name, crawl_id))
        if urls:
            options = msgspec.to_builtins(self._options)
            template = Seed(
                crawl=name,
                crawl_id=crawl_id,
                seeds_digest=self._inputs.seeds_digest(resumed),
                meta=self._inputs.meta,
                refresh=self._begins_refresh,
                **options,
            )
            await pipeline.publish(urls, template, metas=self._inputs.seeds.metas)
        elif resumed and self._begins_refresh:
            await pipeline.run_again(resumed, refresh=True)
        if resumed and self._arguments.retry_failed and not self._begins_refresh:
            await pipeline.run_again(resumed)

    async def _copy_or_pause(self, copier: RecordCopier, crawling: asyncio.Task[CrawlStatus]) -> None:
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
        self,
        pipeline: Pipeline,
        name: str,
        crawl_id: str,
        resumed: CrawlDefinition | None,
        *,
        lowers_limit: bool,
    ) -> CrawlStatus:
        try:
            await self._publish(pipeline, name, crawl_id, resumed)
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
        status = await pipeline.status_of(crawl_id)
        if status is None:
            return
        for wait in status.waits:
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

    async def _finish(
        self, connection: Connection, plan: Plan, status: CrawlStatus, output: RecordOutput
    ) -> int:
        terminal = self._terminal
        approval_service = ApprovalService(connection.pipeline)
        if plan.action != "nothing":
            await approval_service.repair_drift()
        self._progress.status = status
        exit_status = self._progress.summarise(status, await approval_service.approvals())
        if plan.action == "nothing":
            terminal.say(plan.notice or "")
            exit_status = 0

        if self._inputs.destination.path and output.row_count:
            what = "items" if self._inputs.selection.items else "records"
            so_far = "" if status.state == "finished" else " so far"
            terminal.say(f"The {what}{so_far} are in {self._inputs.destination}.")
        if self._inputs.failures_file:
            count = await write_failures(self._inputs.failures_file, status.id, connection)
            terminal.say(f"{self._inputs.failures_file} lists {counted(count, 'failed or skipped URL')}.")
        elif status.counts.failed and plan.action != "nothing":
            terminal.say("`trotline failures` lists what failed, and --retry-failed tries it again.")
        return exit_status
