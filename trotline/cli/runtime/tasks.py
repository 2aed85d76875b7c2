"""Runs background tasks for as long as a main task lasts."""

import asyncio
from collections.abc import Awaitable, Coroutine
from typing import Any, TypeVar

T = TypeVar("T")
# A background task that is still running this long after it was cancelled is cancelled again.
_CLEAN_UP_SECONDS = 10.0


async def with_background(work: Awaitable[T], *background: Coroutine[Any, Any, None]) -> T:
    """Returns the result of `work`. An error in any of the tasks ends them all, and is raised."""
    main = asyncio.ensure_future(work)
    tasks: set[asyncio.Future[Any]] = {main, *map(asyncio.create_task, background)}
    try:
        while not main.done():
            done, tasks = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        return main.result()
    finally:
        # The main task ends first, so that it can clean up while the others still run.
        main.cancel()
        await asyncio.gather(main, return_exceptions=True)
        await _cancel_until_done(tasks)


async def _cancel_until_done(tasks: set[asyncio.Future[Any]]) -> None:
    """A library can lose one cancellation, as `asyncio.wait_for` does in Python 3.11."""
    running = tasks
    while running:
        for task in running:
            task.cancel()
        _, running = await asyncio.wait(running, timeout=_CLEAN_UP_SECONDS)
    await asyncio.gather(*tasks, return_exceptions=True)
