"""Runs workers as child processes, and restarts one that exits or hangs."""

import asyncio
import contextlib
import re
import secrets
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO

from trotline import __version__
from trotline.agents.renderer.browser.executable import has_browser
from trotline.agents.worker.job import WorkerJob
from trotline.agents.worker.version import logic_digest
from trotline.schemas.access import Access
from trotline.schemas.control import CURRENT_RULES, Worker
from trotline.schemas.errors import TrotlineError, UsageError
from trotline.schemas.options import OperatorOptions
from trotline.schemas.verdicts import READER_VERSION
from trotline.service.home import Home
from trotline.service.worker_process import STATE_LOCK, STOP_TIMEOUT_SECONDS, EarlyWorker, WorkerProcess
from trotline.streams.kafka.cluster import Cluster
from trotline.streams.local.locks import is_locked, try_lock_file

# A worker that exits with an error within this time has failed to start.
_STARTUP_SECONDS = 15
_MAX_FAILED_STARTS = 5
_FIRST_BACKOFF_SECONDS = 0.1
_BACKOFF_FACTOR = 3
_MAX_BACKOFF_SECONDS = 5
_MAX_BACKOFF_STEPS = 10

# Only the supervisor holds this lock, so it is free as soon as the supervisor dies.
_SUPERVISOR_LOCK = "supervisor.lock"
_SUPERVISOR_LOCK_TIMEOUT_SECONDS = 0.3
_LOCK_POLL_SECONDS = 0.05

_CLUSTER_ID = re.compile(r"[\w.-]{8,100}", re.ASCII)


class HomeInUse(UsageError):
    """Another supervisor, or its workers, are using this home for the same topics."""


def has_died(worker: Worker, home: Home, prefix: str) -> bool:
    """Returns whether it is a worker of this home that was killed. The broker takes seconds to notice."""
    lock_path = home.workers(prefix) / _SUPERVISOR_LOCK
    if not lock_path.exists() or not worker.id.startswith(home.member):
        return False
    return not is_locked(lock_path, exclusively=True)


class Supervisor:
    """Use it as an async context manager, and keep `run` going inside it."""

    def __init__(
        self,
        home: Home,
        cluster: Cluster,
        operator_options: OperatorOptions,
        access: Access,
        say: Callable[[str], None],
        *,
        count: int = 1,
        worker_group: str | None = None,
        dashboard: str | None = None,
        json_logs: bool = False,
        early_worker: EarlyWorker | None = None,
    ) -> None:
        """Runs `count` workers, and reports each restart through `say`.

        Workers with a `worker_group` serve a single `crawl` command. They log to a file instead of standard
        error, and the supervisor gives up if they cannot start.
        """
        self.worker_group = worker_group
        self._home = home
        self._cluster = cluster
        self._operator_options = operator_options
        self._access = access
        self._say = say
        self._dashboard = dashboard
        self._json_logs = json_logs
        self._early_worker = early_worker
        self._folder = home.workers(cluster.address.prefix)
        # Each worker has a numbered slot, which passes to its replacement along with its local stores.
        self._slots = range(count)
        self._children: dict[int, WorkerProcess] = {}
        self._is_ready = dict.fromkeys(self._slots, False)
        self._log_file: IO[bytes] | None = None
        self._open_files = contextlib.ExitStack()

    @property
    def ready(self) -> bool:
        return all(self._is_ready.values())

    async def __aenter__(self) -> "Supervisor":
        await self._cluster.check_clock()
        self._folder.mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as open_files:
            supervisor_lock = open_files.enter_context((self._folder / _SUPERVISOR_LOCK).open("ab"))
            await self._lock(supervisor_lock, _SUPERVISOR_LOCK_TIMEOUT_SECONDS)
            if self._early_worker:
                self._state_lock = self._early_worker.state_lock
            else:
                self._state_lock = open_files.enter_context((self._folder / STATE_LOCK).open("ab"))
            await self._lock(self._state_lock, STOP_TIMEOUT_SECONDS)
            # Only now is an early worker's file ours to close. After a refusal, the next supervisor needs it.
            open_files.callback(self._state_lock.close)
            self._check_cluster_id()
            if self.worker_group:
                self._log_file = open_files.enter_context(self._home.log.open("ab"))
                self._log_file.truncate(0)
            self._open_files = open_files.pop_all()
        return self

    async def __aexit__(self, *error: object) -> None:
        with self._open_files:
            await asyncio.gather(*(child.stop() for child in self._children.values()))

    async def _lock(self, file: IO[bytes], timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while not try_lock_file(file):
            if time.monotonic() >= deadline:
                raise HomeInUse(
                    f"another worker is using the state in {self._home.path}; give each worker its own "
                    "home, as in `trotline worker --home .trotline-2 "
                    f"--broker {self._cluster.address.broker}`"
                )
            await asyncio.sleep(_LOCK_POLL_SECONDS)

    def _check_cluster_id(self) -> None:
        """Refuses a home whose local stores came from another Kafka cluster."""
        marker = self._folder / "cluster-id"
        known_id = marker.read_text(errors="replace") if marker.exists() else ""
        # A damaged marker is ignored. Each worker still checks that its own stores belong to these topics.
        if _CLUSTER_ID.fullmatch(known_id) and known_id != self._cluster.id:
            raise UsageError(
                f"the home {self._home.path} belongs to another Kafka cluster ({known_id}; this one is "
                f"{self._cluster.id}); choose another --home, or delete {self._folder}, which only holds "
                "a copy of what that cluster has"
            )
        marker.write_text(self._cluster.id)

    async def run(self) -> None:
        """Keeps the workers running. It never returns, so cancel it before leaving the context."""
        tasks = [asyncio.create_task(self._keep_running(slot)) for slot in self._slots]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

    async def _keep_running(self, slot: int) -> None:
        failed_starts = 0
        while True:
            started_at = time.monotonic()
            exit_status = await self._run_worker(slot)
            if time.monotonic() - started_at > _STARTUP_SECONDS:
                failed_starts = 0
            elif exit_status > 0:
                failed_starts += 1

            if self.worker_group and failed_starts >= _MAX_FAILED_STARTS:
                raise TrotlineError(
                    f"the worker keeps exiting: {_last_line(self._home.log)}\nIts log is {self._home.log}. "
                    "Nothing is lost: once the cause is fixed, the same command resumes"
                )
            self._report_restart(slot, exit_status)
            # Without a cap, the power would overflow after an hour of failed starts.
            backoff = _FIRST_BACKOFF_SECONDS * _BACKOFF_FACTOR ** min(failed_starts, _MAX_BACKOFF_STEPS)
            await asyncio.sleep(min(backoff, _MAX_BACKOFF_SECONDS))

    def _report_restart(self, slot: int, exit_status: int) -> None:
        if exit_status < 0:
            what_happened = f"was killed by signal {-exit_status}"
        else:
            what_happened = f"exited with status {exit_status}"
        message = f"Worker {slot + 1} {what_happened}; starting it again"
        if self.worker_group:
            message += f" (see {self._home.log})"
        self._say(message)

    def _new_job(self, slot: int) -> WorkerJob:
        # The member name is the same after a restart, but the worker's id is new.
        member = f"{self._home.member}-{slot}"
        worker = Worker(
            id=f"{member}-{secrets.token_hex(4)}",
            version=__version__,
            logic=logic_digest(),
            rules=CURRENT_RULES,
            reader=READER_VERSION,
            has_browser=has_browser(self._operator_options.browser),
            operator_options=self._operator_options,
            worker_group=self.worker_group,
            dashboard=self._dashboard,
        )
        return WorkerJob(
            worker=worker,
            address=self._cluster.address,
            access=self._access,
            folder=str(self._folder / str(slot)),
            member=member,
            json_logs=self._json_logs,
        )

    async def _run_worker(self, slot: int) -> int:
        """Runs one worker until it exits or hangs. Returns its exit status, or minus its fatal signal."""

        def note_heartbeat(is_ready: bool) -> None:
            self._is_ready[slot] = is_ready

        if self._early_worker:
            self._children[slot] = self._early_worker.process
            self._early_worker = None
        else:
            self._children[slot] = WorkerProcess(self._state_lock, self._log_file)
        return await self._children[slot].run(self._new_job(slot), note_heartbeat)


def _last_line(path: Path) -> str:
    text = path.read_text(errors="replace").strip()
    return text.rsplit("\n", 1)[-1]
