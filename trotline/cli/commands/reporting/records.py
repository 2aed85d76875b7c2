"""`trotline records`: copies a crawl's records to a file, a folder or standard output."""

import contextlib
from collections.abc import AsyncGenerator
from pathlib import Path

from trotline.cli.commands.reporting.declarations import RecordsArguments
from trotline.cli.commands.reporting.wait import warn_if_stuck
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.cli.runtime.originals import Originals, check_folder
from trotline.cli.runtime.results import check_selection, refuse_to_destroy, selection_of
from trotline.cli.runtime.tasks import with_background
from trotline.files.output_paths import Destination, check_destination
from trotline.files.outputs import RecordOutput, open_records
from trotline.files.rows import Selection
from trotline.schemas.errors import UsageError
from trotline.streams.topics import Incoming


def records(arguments: RecordsArguments) -> int:
    destination = check_destination(arguments.output)
    refuse_to_destroy({"-o": destination.path}, arguments)
    selection = selection_of(arguments.table, arguments.only, destination)
    if arguments.latest and arguments.run:
        raise UsageError("--latest is of all runs, and --run of one; give only one")
    folder = check_folder(arguments.files)
    selection.run = arguments.run
    selection.latest = arguments.latest or (destination.is_folder and not arguments.follow)

    async def copy(connection: Connection) -> int:
        copying = _copy_records(arguments, destination, folder, selection, connection)
        if arguments.follow:
            await with_background(copying, warn_if_stuck(connection, arguments.name))
        else:
            await copying
        return 0

    return run_connected(arguments, copy, creates_nothing=True)


async def _copy_records(
    arguments: RecordsArguments,
    destination: Destination,
    folder: Path | None,
    selection: Selection,
    connection: Connection,
) -> None:
    pipeline = connection.pipeline
    terminal = connection.terminal
    if arguments.follow:
        await pipeline.wait_for_seeds()
    crawl = await pipeline.crawl(arguments.name)
    await check_selection(selection, connection)
    if destination.is_folder and crawl.options.text != "markdown":
        terminal.warn(
            f"This crawl has --text {crawl.options.text}. For Markdown's headings, lists and links, "
            f"read its pages again with `trotline reprocess -o {destination}`."
        )

    originals = Originals(folder, crawl.crawl_id, connection)
    source = pipeline.follow(crawl.crawl_id) if arguments.follow else pipeline.records(crawl.crawl_id)
    with open_records(destination, selection, terminal, crawl.options.text) as output:
        copying = _write_all(source, output)
        if arguments.follow:
            await with_background(copying, originals.keep_saving())
        else:
            await copying
    if destination.path and output.row_count:
        terminal.say(f"Wrote {output.written} to {destination}.")
    await originals.finish(output.file_hashes, only_recorded=arguments.latest or bool(arguments.run))


async def _write_all(source: AsyncGenerator[list[Incoming], None], output: RecordOutput) -> None:
    async with contextlib.aclosing(source) as batches:
        async for batch in batches:
            output.write(message.value for message in batch)
