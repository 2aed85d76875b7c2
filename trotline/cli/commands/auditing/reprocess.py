"""`trotline reprocess`: makes records from a crawl's stored pages again."""

from typing import Any

from msgspec.structs import replace

from trotline.agents.intake.options import check_options
from trotline.agents.reader.readers import Readers
from trotline.audit.journal_reader import JournalReader
from trotline.audit.replay.reprocess import ReprocessCounts, reprocess_crawl
from trotline.cli.commands.auditing.declarations import ReprocessArguments
from trotline.cli.commands.auditing.writing import say_written, warn_if_expired
from trotline.cli.config.operator import Operator
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.cli.runtime.originals import Originals, check_folder
from trotline.cli.runtime.results import check_selection, refuse_to_destroy, selection_of
from trotline.cli.terminal.output import Terminal
from trotline.files.output_paths import check_destination
from trotline.files.outputs import open_records
from trotline.formatting import one_line
from trotline.schemas.wire import encode
from trotline.streams.topics import Topic
from trotline.summary import selector_lines


def _overrides(arguments: ReprocessArguments) -> dict[str, Any]:
    """Returns the options that were given, which take the place of the crawl's."""
    values = {"text": arguments.text, "select": arguments.select, "strip": arguments.strip}
    given = {name: value for name, value in values.items() if value}
    checked = check_options(given)
    return {name: getattr(checked, name) for name in given}


def reprocess(arguments: ReprocessArguments) -> int:
    terminal = Terminal()
    destination = check_destination(arguments.output)
    refuse_to_destroy({"-o": destination.path}, arguments)
    selection = selection_of(arguments.table, arguments.only, destination)
    overrides = _overrides(arguments)
    if destination.is_folder:
        overrides.setdefault("text", "markdown")
    folder = check_folder(arguments.files)
    operator = Operator(arguments)
    operator.check(terminal.warn)

    async def write_records(connection: Connection) -> int:
        crawl = await connection.pipeline.crawl(arguments.name)
        options = replace(crawl.options, **overrides)
        await check_selection(selection, connection)
        journal = await JournalReader.of(connection.cluster)
        await warn_if_expired(terminal, journal, Topic.FETCHES, crawl.crawl_id)

        counts = ReprocessCounts()
        readers = Readers(operator.options)
        records = reprocess_crawl(journal, crawl.crawl_id, readers.read_all, overrides, counts)
        try:
            with open_records(destination, selection, terminal, options.text) as output:
                async for record in records:
                    output.write([encode(record)])
                    if destination.path:
                        terminal.show(f"Reading pages again: {output.record_count} of the crawl's")
        finally:
            await readers.stop()
        say_written(terminal, output.written, arguments.output, counts.left_out)
        for line in selector_lines(options, counts.stats):
            terminal.say(one_line(line))
        await Originals(folder, crawl.crawl_id, connection).finish(output.file_hashes, only_recorded=False)
        return 0

    return run_connected(arguments, write_records, terminal, creates_nothing=True)
