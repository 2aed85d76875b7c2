"""One worker's process, as its supervisor sees it.

A worker gets its job as one line on its standard input, and stops when that is closed. It writes a line to
its standard output as a heartbeat, which says whether it is ready.
"""

import asyncio
import contextlib
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from trotline.agents.worker.job import READY, WorkerJob
from trotline.schemas.wire import dump
from trotline.service.home import Home

STOP_TIMEOUT_SECONDS = 10
# The workers inherit this lock, so it outlasts a killed supervisor until they have stopped too.
STATE_LOCK = "state.lock"

_COMMAND = (sys.executable, "-P", "-m", "trotline.agents.worker")
_HEARTBEAT_TIMEOUT_SECONDS = 60  # A worker that is silent for this long has hung.
_EXIT_POLL_SECONDS = 0.01


class WorkerProcess:
    """It starts at once, loads its code, and waits for its job."""

    def __init__(self, state_lock: IO[bytes], log: IO[bytes] | None) -> None:
        """It shares the open file `state_lock`, so it also holds a lock that is taken on that later."""
        self._process = subprocess.Popen(
            _COMMAND,
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            pass_fds=[state_lock.fileno()],
            start_new_session=True,  # Ctrl-C then reaches only this process, which stops things in order.
        )

    async def run(self, job: WorkerJob, on_heartbeat: Callable[[bool], None]) -> int:
        """Returns when it has exited or hung, with its exit status or minus its fatal signal."""
        assert self._process.stdin
        loop = asyncio.get_running_loop()
        heartbeats = asyncio.StreamReader()
        await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(heartbeats), self._process.stdout)
        try:
            async with asyncio.timeout(_HEARTBEAT_TIMEOUT_SECONDS) as deadline:
                with contextlib.suppress(BrokenPipeError):
                    await asyncio.to_thread(self._process.stdin.write, dump(job) + b"\n")
                async for heartbeat in heartbeats:
                    deadline.reschedule(loop.time() + _HEARTBEAT_TIMEOUT_SECONDS)
                    on_heartbeat(heartbeat == READY)
        except TimeoutError:
            self._process.kill()
        on_heartbeat(False)
        return await self.stop()

    async def stop(self) -> int:
        """Asks it to stop, and kills it if it takes too long."""
        assert self._process.stdin
        self._process.stdin.close()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(STOP_TIMEOUT_SECONDS):
                while self._process.poll() is None:
                    await asyncio.sleep(_EXIT_POLL_SECONDS)
        return self.kill()

    def kill(self) -> int:
        """Does nothing to one that has exited, and returns the exit status."""
        self._process.kill()
        return self._process.wait()


class EarlyWorker(NamedTuple):
    """A worker that loads its code while the broker starts. Its supervisor has yet to take the lock."""

    process: WorkerProcess
    state_lock: IO[bytes]


@contextlib.contextmanager
def early_worker(home: Home, prefix: str) -> Iterator[EarlyWorker]:
    folder = home.workers(prefix)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / STATE_LOCK).open("ab") as state_lock:
        with home.log.open("ab") as log:
            process = WorkerProcess(state_lock, log)
        try:
            yield EarlyWorker(process, state_lock)
        finally:
            process.kill()
