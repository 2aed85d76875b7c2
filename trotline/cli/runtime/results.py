"""What `crawl`, `records`, `reprocess` and `failures` share in getting results out."""

from pathlib import Path

from trotline.cli.config.arguments import Arguments
from trotline.cli.config.shared import TableSettings
from trotline.cli.runtime.connection import Connection
from trotline.files.output_paths import Destination, check_distinct
from trotline.files.outputs import write_rows
from trotline.files.rows import FAILURE_COLUMNS, Selection, parse_fields
from trotline.schemas.errors import UsageError
from trotline.service.failures import Failures, read_failures


def selection_of(table: TableSettings, only: str | None, destination: Destination) -> Selection:
    """It refuses what it can before any work is done. Call `check_selection` once there is a connection."""
    if table.items and destination.is_folder:
        raise UsageError(
            f"--items makes a table, and -o {destination} is a folder; name a file, such as items.xlsx"
        )
    selection = Selection(only=only, items=table.items, fields=parse_fields(table.fields))
    if not table.items:
        selection.check()
    return selection


async def check_selection(selection: Selection, connection: Connection) -> None:
    control_view = await connection.pipeline.control_view()
    selection.approvals = control_view.approvals
    selection.check()


def refuse_to_destroy(outputs: dict[str, Path | None], arguments: Arguments, **inputs: str | None) -> None:
    """`inputs` are the files that the command reads, by the name of their option."""
    files = {f"--{name}": file for name, file in inputs.items()}
    files["--config"] = arguments.config_file.name
    check_distinct(outputs, files)


async def warn_if_incomplete(failures: Failures, crawl_id: str, connection: Connection) -> None:
    status = await connection.pipeline.status_of(crawl_id)
    connection.terminal.warn(failures.warning(status))


async def write_failures(path: Path | None, crawl_id: str, connection: Connection) -> int:
    """Returns the number of rows."""
    async with read_failures(connection.cluster, crawl_id) as failures:
        count = write_rows(Destination(path), FAILURE_COLUMNS, failures, connection.terminal)
        await warn_if_incomplete(failures, crawl_id, connection)
    return count
