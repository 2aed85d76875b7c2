"""`trotline wait`: follows a crawl until it has finished."""

import asyncio
from functools import partial

from trotline.cli.commands.reporting.declarations import WaitArguments
from trotline.cli.runtime.connection import NO_WORKER, Connection, run_connected
from trotline.cli.runtime.tasks import with_background
from trotline.cli.terminal.json_output import print_json
from trotline.cli.terminal.progress import Progress
from trotline.schemas.errors import TrotlineError
from trotline.service.pipeline import status_json

# A crawl that ends within this time needs no warning.
_WARN_AFTER_SECONDS = 2


def wait(arguments: WaitArguments) -> int:
    return run_connected(arguments, partial(_wait, arguments), creates_nothing=True)


async def _wait(arguments: WaitArguments, connection: Connection) -> int:
    pipeline = connection.pipeline
    crawl = (await pipeline.control_view()).find(arguments.name)
    earlier = await pipeline.status_of(crawl.crawl_id) if crawl else None
    progress = Progress(connection.terminal, earlier)
    try:
        async with asyncio.timeout(arguments.timeout) as deadline:
            status = await with_background(
                pipeline.finish(arguments.name, progress.update),
                progress.display(),
                warn_if_stuck(connection, arguments.name),
            )
    except TimeoutError:
        if not deadline.expired():
            raise
        raise TrotlineError(
            f"the crawl {arguments.name!r} has not finished after {arguments.timeout:g} s (--timeout)"
        ) from None

    if arguments.json:
        print_json(status_json(status))
    control_view = await pipeline.control_view()
    return progress.summarise(status, control_view.approvals)


async def warn_if_stuck(connection: Connection, crawl_name: str) -> None:
    """Warns if the crawl cannot go on, because it has no worker or is paused."""
    await asyncio.sleep(_WARN_AFTER_SECONDS)
    if not await connection.workers():
        connection.terminal.warn(NO_WORKER)
    elif await connection.is_paused(crawl_name):
        connection.terminal.warn("The crawl is paused; `trotline resume` lets it go on.")
