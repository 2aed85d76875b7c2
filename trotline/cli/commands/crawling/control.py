"""The commands that tell a running pipeline what to do: `seed`, `pause`, `resume` and `stop`."""

import shlex
from functools import partial
from typing import Literal, cast

from trotline.agents.intake.options import check_options
from trotline.agents.web.urls import site_named, split
from trotline.approval.service import login_name
from trotline.cli.commands.crawling.declarations import ControlArguments, SeedArguments
from trotline.cli.commands.crawling.includes import include_warnings
from trotline.cli.commands.crawling.plan import check_rerun, records_stay, refresh_notice, retry_notice
from trotline.cli.commands.crawling.seeds import gather_seeds, names_no_seed
from trotline.cli.config.arguments import ConfigFile
from trotline.cli.config.seed_login import seed_login_keys
from trotline.cli.config.site_tables import login_places
from trotline.cli.runtime.connection import NO_WORKER, Connection, run_connected
from trotline.cli.runtime.worker_group import warn_if_no_browser
from trotline.cli.terminal.output import Terminal
from trotline.formatting import counted
from trotline.schemas.access import HostPattern
from trotline.schemas.control import CrawlCommand, SiteCommand
from trotline.schemas.errors import UsageError
from trotline.schemas.options import with_options
from trotline.schemas.public import check_crawl_name
from trotline.schemas.stats import SITE_STOPPED
from trotline.schemas.status import CrawlStatus
from trotline.service.pipeline import Pipeline

Action = Literal["pause", "resume", "stop"]


def seed(arguments: SeedArguments) -> int:
    terminal = Terminal()
    name = check_crawl_name(arguments.name)
    options = check_options(arguments.crawl.options)
    check_rerun(fresh=arguments.fresh, refresh=arguments.refresh, retry_failed=arguments.retry_failed)
    if (arguments.retry_failed or arguments.refresh) and names_no_seed(arguments.crawl):
        work = partial(_run_again, name, arguments.refresh)
        return run_connected(arguments, work, terminal, creates_nothing=True)
    seeds = gather_seeds(arguments.crawl, terminal)
    urls = seeds.urls
    for warning in include_warnings(options, urls):
        terminal.warn(warning)
    places = _places_with_login(arguments, urls)

    async def publish(connection: Connection) -> int:
        await _check_workers_have_logins(connection, places, arguments.config_file)
        if options.renders:
            warn_if_no_browser(terminal, await connection.workers(), options)
        last = await _last_status(connection.pipeline, name)
        await connection.pipeline.seed(
            urls,
            name,
            arguments.crawl.options,
            meta={},
            metas=seeds.metas,
            fresh=arguments.fresh,
            retry_failed=arguments.retry_failed,
            refresh=arguments.refresh,
        )
        terminal.say(f"Published {counted(len(urls), 'seed')} for the crawl {name!r}.")
        if last and arguments.refresh and _is_same_crawl(last, arguments):
            terminal.say(refresh_notice(last))
        elif last and arguments.retry_failed:
            terminal.say(retry_notice(last))
        elif last and arguments.fresh:
            terminal.say(f"They start a new crawl. {records_stay(last.id)}")
        elif last and last.state == "finished":
            terminal.say(_what_follows_the_end(last, arguments))
        elif await connection.is_paused(name):
            terminal.warn("That crawl is paused; `trotline resume` lets it go on.")
        await _warn_if_no_worker(connection)
        return 0

    return run_connected(arguments, publish, terminal, topics=arguments.topics)


async def _run_again(name: str, refresh: bool, connection: Connection) -> int:
    crawl = await connection.pipeline.crawl(name)
    last = await _last_status(connection.pipeline, name)
    if last and not last.counts.failed and not refresh:
        connection.terminal.say(f"No URL of the crawl {crawl.name!r} has failed.")
        return 0
    await connection.pipeline.run_again(crawl, refresh=refresh)
    if last:
        connection.terminal.say(refresh_notice(last) if refresh else retry_notice(last))
    await _warn_if_no_worker(connection)
    return 0


async def _warn_if_no_worker(connection: Connection) -> None:
    if not any(worker.runs_any_crawl for worker in await connection.workers()):
        connection.terminal.warn(NO_WORKER)


def _is_same_crawl(last: CrawlStatus, arguments: SeedArguments) -> bool:
    requested = with_options(last.options, arguments.crawl.options)
    return last.options.same_crawl(requested)


async def _last_status(pipeline: Pipeline, name: str) -> CrawlStatus | None:
    crawl = (await pipeline.control_view()).find(name)
    statuses = await pipeline.listed()
    return next((status for status in statuses if crawl and status.id == crawl.crawl_id), None)


def _what_follows_the_end(last: CrawlStatus, arguments: SeedArguments) -> str:
    if not _is_same_crawl(last, arguments):
        return f"They start a new crawl, because of other options. {records_stay(last.id)}"
    return (
        "They reopen a crawl that had finished. What it has fetched is not fetched again, even as a seed; "
        "for that, add --refresh, or --fresh for a new crawl."
    )


def _places_with_login(arguments: SeedArguments, urls: list[str]) -> list[HostPattern]:
    """Returns the places that the config file has a login for, of those that the crawl can reach."""
    config_file = arguments.config_file
    keys = seed_login_keys(config_file)
    if keys:
        raise UsageError(
            f"{config_file.name} sets {' and '.join(keys)}, which `seed` cannot hand to the workers; use "
            '`trotline crawl`, or move the login under [sites."HOST"] and start the workers with that file'
        )
    places = login_places(config_file.site_tables)
    if not places or arguments.crawl.options.get("scope") == "any":
        return list(places)
    seed_sites = {split(url).site for url in urls}
    return [place for place, site in places.items() if site in seed_sites]


async def _check_workers_have_logins(
    connection: Connection, places: list[HostPattern], config_file: ConfigFile
) -> None:
    """A seed cannot carry a login, because Kafka would keep it."""
    if not places:
        return
    workers = [worker for worker in await connection.workers() if worker.runs_any_crawl]
    for place in places:
        if workers and all(place in worker.operator_options.logins for worker in workers):
            continue
        if workers:
            cause = "workers are already running without it; restart them"
        else:
            cause = "no worker is running to hold it; first start one"
        raise UsageError(
            f"{config_file.name} has a login for {place}, which `seed` cannot publish, and {cause} "
            f"with `trotline up --config {shlex.quote(config_file.name or '')}`"
        )
    connection.terminal.say("The workers send the logins that they were started with.")


def control(arguments: ControlArguments) -> int:
    action = cast(Action, arguments.command)
    if arguments.site is None:
        work = partial(_control_crawl, action, arguments.name)
    else:
        # A site is controlled in every crawl, unless one is named on the command line.
        crawl_name = arguments.name if "name" in arguments.typed else None
        work = partial(_control_site, action, site_named(arguments.site), crawl_name)
    return run_connected(arguments, work, creates_nothing=True)


async def _control_crawl(action: Action, name: str, connection: Connection) -> int:
    pipeline = connection.pipeline
    terminal = connection.terminal
    crawl = await pipeline.crawl(name)
    status = await pipeline.status_of(crawl.crawl_id)
    if status and status.state == "finished":
        terminal.say(f"The crawl {crawl.name!r} has already finished; a new seed reopens it.")
        return 0
    await pipeline.send_control(CrawlCommand(crawl_id=crawl.crawl_id, action=action, by=login_name()))
    terminal.say(f"Told the workers to {action} the crawl {crawl.name!r}.")
    if not await connection.workers():
        terminal.warn(NO_WORKER)
    return 0


async def _control_site(action: Action, site: str, crawl_name: str | None, connection: Connection) -> int:
    pipeline = connection.pipeline
    terminal = connection.terminal
    crawl = None if crawl_name is None else await pipeline.crawl(crawl_name)
    crawl_id = crawl.crawl_id if crawl else None
    await pipeline.send_control(SiteCommand(site=site, action=action, crawl_id=crawl_id, by=login_name()))
    where = f"the crawl {crawl.name!r}" if crawl else "every crawl"
    terminal.say(f"Told the workers to {action} the site {site}, in {where}.")
    if crawl and action == "resume":
        control_view = await pipeline.control_view()
        if control_view.site_command(site, crawl.crawl_id):
            terminal.warn("The site is still held for every crawl; resume it without --name.")
            return 0
    if action == "resume":
        await _say_how_to_get_skipped_urls(connection, site, crawl_id)
    return 0


async def _say_how_to_get_skipped_urls(connection: Connection, site: str, crawl_id: str | None) -> None:
    """A crawl that is running queues them again by itself."""
    control_view = await connection.pipeline.control_view()
    newest_by_name = {status.name: status for status in await connection.pipeline.listed()}
    for status in newest_by_name.values():
        has_skipped = status.state == "finished" and SITE_STOPPED in status.counts.skipped
        if has_skipped and crawl_id in (None, status.id) and site in control_view.resumed_sites(status.id):
            connection.terminal.say(
                f"The crawl {status.name!r} has finished. To fetch what it skipped, run its `crawl` or "
                "`seed` command again."
            )
