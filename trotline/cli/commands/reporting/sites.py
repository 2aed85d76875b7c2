"""`trotline sites`: each site's gear, interval and refusals."""

from typing import Any

from trotline.agents.web.urls import site_named
from trotline.cli.commands.reporting.declarations import SitesArguments
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.cli.terminal.json_output import print_json
from trotline.cli.terminal.tables import print_table
from trotline.formatting import site_remark
from trotline.monitor.site_status import SiteStatusView, most_troubled, site_facts
from trotline.streams.topics import Topic

_SHOWN_SITES = 50


def sites(arguments: SitesArguments) -> int:
    site = None if arguments.site is None else site_named(arguments.site)

    async def report(connection: Connection) -> int:
        facts = await _read_sites(connection, arguments.name, site)
        if arguments.json:
            print_json(facts)
        elif facts:
            print_sites(facts)
        elif site:
            print(f"{site} has not been asked for anything.")
        else:
            print("No site has been asked yet.")
        return 0

    return run_connected(arguments, report, creates_nothing=True)


async def _read_sites(
    connection: Connection, crawl_name: str | None, site: str | None
) -> list[dict[str, Any]]:
    """Returns the sites with the most trouble first. A crawl or a site narrows the list."""
    pipeline = connection.pipeline
    crawl_id = None if crawl_name is None else (await pipeline.crawl(crawl_name)).crawl_id
    view = SiteStatusView()
    async for message in connection.cluster.read(Topic.SITES):
        view.take(message.value)

    unfinished = [crawl.id for crawl in await pipeline.listed() if crawl.state != "finished"]
    rows = sorted(view.rows.values(), key=most_troubled)
    if crawl_id is not None:
        unfinished = [each for each in unfinished if each == crawl_id]
        rows = [row for row in rows if crawl_id in row.requests]
    if site is not None:
        rows = [row for row in rows if row.latest.site == site]
    control_view = await pipeline.control_view()
    busy = view.busy(unfinished)
    return [site_facts(row, control_view, busy, crawl_id) for row in rows]


def print_sites(all_sites: list[dict[str, Any]]) -> None:
    headings = ["site", "state", "gear", ">interval", ">requests", ">refusals", ""]
    print_table(headings, map(_row, all_sites[:_SHOWN_SITES]))
    if len(all_sites) > _SHOWN_SITES:
        print(f"and {len(all_sites) - _SHOWN_SITES:,} more, with less trouble; --json lists all")


def _row(facts: dict[str, Any]) -> list[str]:
    return [
        facts["site"],
        facts["state"],
        facts["gear"],
        f"{facts['interval']:.3g} s",
        f"{facts['requests']:,}",
        f"{facts['refusals']:,}",
        site_remark(facts["blocked"], facts["cause"]),
    ]
