"""`trotline delete`: removes a crawl's state."""

from functools import partial

from trotline.cli.commands.maintenance.declarations import DeleteArguments
from trotline.cli.config.operator import Operator
from trotline.cli.runtime.connection import Connection, run_connected
from trotline.cli.runtime.tasks import with_background
from trotline.cli.runtime.worker_group import WorkerGroup
from trotline.cli.terminal.progress import Progress
from trotline.schemas.errors import UsageError


def delete(arguments: DeleteArguments) -> int:
    return run_connected(arguments, partial(_delete, arguments), creates_nothing=True)


async def _delete(arguments: DeleteArguments, connection: Connection) -> int:
    pipeline = connection.pipeline
    terminal = connection.terminal
    crawl = await pipeline.crawl(arguments.name)
    status = await pipeline.status_of(crawl.crawl_id)
    control_view = await pipeline.control_view()
    if crawl.crawl_id in control_view.deleted:
        terminal.say(f"The crawl {crawl.name!r} ({crawl.crawl_id}) was already deleted.")
        return 0
    has_finished = status is not None and status.state == "finished"
    if not has_finished and not arguments.force:
        raise UsageError(
            f"the crawl {crawl.name!r} has not finished; add --force to end it and drop its queued URLs"
        )

    terminal.show(f"Deleting the state of the crawl {crawl.name!r}")
    # Only a worker can change the state.
    workers = WorkerGroup(connection, Operator(arguments), crawl.crawl_id, Progress(terminal))
    await with_background(pipeline.delete(crawl.crawl_id), workers.keep_running())
    terminal.clear()
    terminal.say(
        f"Deleted the state of the crawl {crawl.name!r}. Its records stay, with --name {crawl.crawl_id}, "
        "until they expire; see `trotline topics`."
    )
    return 0
