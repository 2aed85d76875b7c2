"""`trotline changes`: shows what a refresh has found."""

import contextlib
import sqlite3
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import orjson
from rich.console import Console
from rich.text import Text

from trotline.agents.web.urls import readable
from trotline.cli.commands.reporting.declarations import ChangesArguments
from trotline.cli.config.times import parse_time
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.files.differences import describe
from trotline.files.versions import Versions
from trotline.formatting import one_line
from trotline.schemas.wire import timestamp

_STYLES = {"+": "green", "-": "red", "@": "dim"}


def changes(arguments: ChangesArguments) -> int:
    since = timestamp(parse_time("--since", arguments.since)) if arguments.since else ""

    async def report(connection: Connection) -> int:
        pipeline = connection.pipeline
        crawl = await pipeline.crawl(arguments.name)
        status = await pipeline.status_of(crawl.crawl_id)

        counts: Counter[str] = Counter()
        with contextlib.closing(sqlite3.connect("")) as database:
            versions = Versions(database)
            async with contextlib.aclosing(pipeline.records(crawl.crawl_id)) as batches:
                async for batch in batches:
                    for message in batch:
                        versions.add(orjson.loads(message.value), message.value)
            run = arguments.run
            if run is None and not since:
                # A deleted crawl has no status.
                run = status.run if status else versions.last_run()
            console = Console(highlight=False, soft_wrap=True)
            for description in map(describe, versions.changes(run=run, since=since)):
                counts[description["change"]] += 1
                if arguments.json:
                    sys.stdout.buffer.write(orjson.dumps(description, option=orjson.OPT_APPEND_NEWLINE))
                else:
                    console.print(*_lines_of(description), sep="\n")

        found = ", ".join(f"{counts[kind]:,} {kind}" for kind in ("new", "changed", "gone"))
        period = f"Run {run}" if run else f"Since {since}"
        connection.terminal.say(f"{period}: {found}.")
        return 0

    return run_connected(arguments, report, creates_nothing=True)


def _shown(value: object) -> str:
    return "nothing" if value is None else orjson.dumps(value).decode()


def _lines_of(description: dict[str, Any]) -> Iterator[Text]:
    heading = f"{description['change']:<9}{readable(description['url'])}  {description['title'] or ''}"
    yield Text(one_line(heading).rstrip(), "bold")
    for each in [*description["fields"], *description["items"]]:
        name = f"item {each['item']}, {each['field']}" if "item" in each else each["field"]
        yield Text(one_line(f"    {name}: {_shown(each['before'])} → {_shown(each['after'])}"))
    for line in description["diff"]:
        yield Text(f"    {one_line(line)}", _STYLES.get(line[:1], ""))
    has_differences = any(description[key] for key in ("fields", "items", "diff"))
    if description["change"] == "changed" and not has_differences:
        yield Text("    It changed outside the records' text, as in a link or a declared price.")
