"""`trotline status`: the workers, the disk and the crawls."""

import time
from functools import partial
from typing import Any, NamedTuple

import msgspec

from trotline.cli.commands.reporting.declarations import StatusArguments
from trotline.cli.runtime.connection import Connection, count_dead_letters, run_connected
from trotline.cli.terminal.json_output import print_json
from trotline.cli.terminal.tables import print_table
from trotline.formatting import counted, safe, size, wait_line
from trotline.schemas.control import Worker
from trotline.schemas.status import CrawlStatus
from trotline.service import disk
from trotline.service.pipeline import status_json
from trotline.streams.kafka.retries import with_retries
from trotline.streams.topics import Topic
from trotline.summary import summary

_COUNT_COLUMNS = ("fetched", "queued", "records", "failed", "skipped")


class DiskUsage(NamedTuple):
    """The fields are JSON keys. None means unknown."""

    topics_bytes: int | None
    home_bytes: int | None
    free_bytes: int | None


def status(arguments: StatusArguments) -> int:
    return run_connected(arguments, partial(_report, arguments), creates_nothing=True)


async def _report(arguments: StatusArguments, connection: Connection) -> int:
    pipeline = connection.pipeline
    address = connection.cluster.address
    workers = await connection.workers()
    crawls = list(reversed(await pipeline.listed()))
    if arguments.name is not None:
        chosen = await pipeline.crawl(arguments.name)
        crawls = [crawl for crawl in crawls if crawl.id == chosen.crawl_id]
    dashboard_url = next((worker.dashboard for worker in workers if worker.dashboard), None)
    seeds_waiting = await pipeline.seeds_waiting()
    dead_letters = await count_dead_letters(connection.cluster)
    disk_usage = await _disk_usage(connection)

    if len({worker.operator_options for worker in workers}) > 1:
        connection.terminal.warn(
            "The workers' bounds differ, so a site's pace depends on its worker; share one --config."
        )
    if arguments.json:
        facts = {
            "broker": address.broker,
            "dashboard": dashboard_url,
            "workers": [_worker_facts(worker) for worker in workers],
            "seeds_waiting": seeds_waiting,
            "dead_letters": dead_letters,
            "disk": disk_usage._asdict(),
            "crawls": [status_json(crawl) for crawl in crawls],
        }
        print_json(facts)
        return 0

    print(f"Broker {address.broker}, {counted(len(workers), 'worker')} running.")
    if dashboard_url:
        print(safe(f"Dashboard: {dashboard_url}"))
    print(disk_line(disk_usage))
    if seeds_waiting:
        print(f"Seeds waiting for a worker: {seeds_waiting:,}.")
    if dead_letters:
        print(f"Unusable messages: {dead_letters:,}, in {address.name(Topic.DEAD_LETTERS)}.")
    _print_crawls(crawls)
    if arguments.name is not None:
        for crawl in crawls:
            _print_details(crawl, has_workers=bool(workers))
    return 0


def _worker_facts(worker: Worker) -> dict[str, Any]:
    return {
        "id": worker.id,
        "version": worker.version,
        "bounds": msgspec.to_builtins(worker.operator_options),
    }


async def _disk_usage(connection: Connection) -> DiskUsage:
    sizes = await with_retries(connection.cluster.admin.sizes)
    topics_bytes = None if sizes is None else sizes.total()
    home = connection.home
    if not home.exists:
        return DiskUsage(topics_bytes, home_bytes=None, free_bytes=None)
    return DiskUsage(topics_bytes, disk.used_bytes(home.path), disk.free_bytes(home.path))


def disk_line(usage: DiskUsage) -> str:
    if usage.topics_bytes is None:
        parts = ["the broker does not tell the topics' size"]
    else:
        parts = [f"the topics take {size(usage.topics_bytes)}"]
    if usage.home_bytes is not None:
        parts.append(f"this home takes {size(usage.home_bytes)}, with {size(usage.free_bytes or 0)} free")
    return f"Disk: {'; '.join(parts)}."


def _print_crawls(crawls: list[CrawlStatus]) -> None:
    if not crawls:
        print("No crawls yet.")
        return
    rows = []
    for crawl in crawls:
        facts = status_json(crawl)
        state = f"{facts['state']}: {facts['reason']}" if facts["reason"] else facts["state"]
        counts = [f"{facts[column]:,}" for column in _COUNT_COLUMNS]
        rows.append([facts["name"], facts["id"], state, *counts])
    print_table(["name", "id", "state", *(f">{column}" for column in _COUNT_COLUMNS)], rows)


def _print_details(crawl: CrawlStatus, *, has_workers: bool) -> None:
    lines = ["", *summary(crawl)]
    # Without a worker, the waits that were last reported are out of date.
    if has_workers and crawl.state == "running":
        lines += [wait_line(wait, time.time()) for wait in crawl.waits]
    print(safe("\n".join(lines)))
