"""`trotline failures`: lists the URLs that a crawl failed on or skipped."""

import sys
from itertools import islice
from typing import Any

from trotline.agents.web.urls import readable
from trotline.cli.commands.reporting.declarations import FailuresArguments
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.cli.runtime.results import refuse_to_destroy, warn_if_incomplete, write_failures
from trotline.cli.terminal.tables import print_table
from trotline.files.output_paths import check_output
from trotline.formatting import HTTP_REASON_PREFIX, counted
from trotline.service.failures import read_failures

_SHOWN_ROWS = 1000


def failures(arguments: FailuresArguments) -> int:
    output = check_output(arguments.output)
    refuse_to_destroy({"-o": output}, arguments)

    async def report(connection: Connection) -> int:
        crawl = await connection.pipeline.crawl(arguments.name)
        if output is None and sys.stdout.isatty() and not arguments.json:
            await _show(crawl.crawl_id, connection)
            return 0
        count = await write_failures(output, crawl.crawl_id, connection)
        if output:
            connection.terminal.say(f"Wrote {counted(count, 'failed or skipped URL')} to {output}.")
        return 0

    return run_connected(arguments, report, creates_nothing=True)


async def _show(crawl_id: str, connection: Connection) -> None:
    async with read_failures(connection.cluster, crawl_id) as entries:
        rows = [_cells_of(entry) for entry in islice(entries, _SHOWN_ROWS)]
        if rows:
            print_table(["state", "reason", ">tries", "url", "detail"], rows)
        failed = entries.count("failed")
        skipped = entries.count("skipped")
        line = f"{counted(failed, 'URL')} failed, and {skipped:,} skipped."
        if failed + skipped > len(rows):
            line += f" These are the first {len(rows):,}; -o FILE writes all."
        if failed:
            line += " --retry-failed, of `crawl` or `seed`, tries the failed ones again."
        connection.terminal.say(line)
        await warn_if_incomplete(entries, crawl_id, connection)


def _cells_of(entry: dict[str, Any]) -> list[str]:
    notes = [] if entry["reason"].startswith(HTTP_REASON_PREFIX) else [entry["detail"]]
    if entry["final_url"] not in ("", entry["url"]):
        notes.append(f"at {readable(entry['final_url'])}")
    detail = ", ".join(filter(None, notes))
    return [entry["state"], entry["reason"], str(entry["tries"]), readable(entry["url"]), detail]
