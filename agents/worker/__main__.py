"""A worker process: every stage, on one Faust application. Its supervisor starts it with `python -m`.

The supervisor writes the job to the worker's standard input, as one line. Closing that input stops the
worker, so a worker never outlives its supervisor. The worker writes a heartbeat line to its standard output,
which says whether it is ready.
"""

# ruff: noqa: E402

import asyncio
import contextlib
import gc
import logging
import os
import resource
import shutil
import signal
import sys
from pathlib import Path

import uvloop

# httpx would import its own command line, which takes a tenth of a worker's start. It does without it.
sys.modules["httpx._main"] = None  # type: ignore[assignment]

from trotline.agents import topology
from trotline.agents.reader.readers import Readers
from trotline.agents.worker.job import HEARTBEAT_SECONDS, READY, WAITING, WorkerJob
from trotline.schemas.errors import TrotlineError
from trotline.schemas.wire import encode, load
from trotline.streams.engine.app import App
from trotline.streams.kafka.cluster import Cluster
from trotline.streams.kafka.control_log import ControlLog
from trotline.streams.process.logs import start_logging
from trotline.streams.process.tasks import die, spawn
from trotline.streams.topics import Outgoing, Topic

STOP_SECONDS = 8
# Heartbeats are quicker while the worker is not ready, so that the supervisor hears at once when it is.
_WAITING_HEARTBEAT_SECONDS = 0.05
# The local stores are only copies of the changelog, so those of another version are rebuilt, not migrated.
_LOCAL_STORE_VERSION = 1
_OPEN_FILES = 10_000
_ALLOCATIONS_PER_COLLECTION = 20_000
log = logging.getLogger("trotline.worker")


async def _send_heartbeats(app: App, stop: asyncio.Event) -> None:
    was_cut_off = False
    while True:
        is_cut_off = app.holding and not app.lease.holds
        if is_cut_off and not was_cut_off:
            log.warning("no word from the broker; holding every request")
        elif was_cut_off and not is_cut_off:
            log.warning("the broker is back")
        was_cut_off = is_cut_off

        try:
            os.write(sys.stdout.fileno(), READY if app.healthy else WAITING)
        except BrokenPipeError:
            stop.set()
            return
        await asyncio.sleep(HEARTBEAT_SECONDS if app.healthy else _WAITING_HEARTBEAT_SECONDS)


async def _exit_if_stop_is_slow(stop: asyncio.Event) -> None:
    """A clean stop needs the broker, which may be gone. Exiting without one loses nothing."""
    await stop.wait()
    asyncio.get_running_loop().remove_reader(sys.stdin.fileno())
    await asyncio.sleep(STOP_SECONDS)
    die("a clean stop took too long")


def _prepare_folder(folder: Path, pipeline_identity: str) -> None:
    """Empties the folder unless its stores are copies of these topics, not of others with their names."""
    marker = folder / "installation"
    expected = f"{_LOCAL_STORE_VERSION} {pipeline_identity}".encode()
    if marker.is_file() and marker.read_bytes() == expected:
        return
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    marker.write_bytes(expected)


async def run(job: WorkerJob) -> None:
    stop = asyncio.Event()
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGTERM, stop.set)
    loop.add_reader(sys.stdin.fileno(), stop.set)
    spawn(_exit_if_stop_is_slow(stop))

    readers = Readers(job.worker.operator_options)
    await readers.page_parsers.start_first()
    async with Cluster(job.address, layout=None, retry_connect=True) as cluster:
        await cluster.send([Outgoing(Topic.CONTROL, 0, None, encode(job.worker))])
        control = ControlLog(cluster)
        await control.refresh()
        folder = Path(job.folder)
        _prepare_folder(folder, control.identity)

        app = App(cluster, folder, job.member, client_id=job.worker.id)
        partition_agent = topology.connect(app, job.worker, job.access, control, readers)
        spawn(_send_heartbeats(app, stop))
        # Without this, each garbage collection would walk all the objects that the imports made.
        gc.freeze()
        gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
        await app.run(partition_agent, stop)

        await readers.stop()
        logging.shutdown()
        # Everything is committed by now, and Faust's threads can take seconds to end.
        os._exit(0)


def _raise_open_file_limit() -> None:
    """By default, macOS lets a process open only 256 files."""
    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard_limit, _OPEN_FILES), hard_limit))


def main() -> None:
    line = sys.stdin.buffer.readline()
    if not line:
        return  # The command that started it has ended without a job for it.
    job = load(line, WorkerJob)
    start_logging(as_json=job.json_logs)
    # These log each retry. The errors that matter are raised.
    for noisy_logger in ("aiokafka", "mode.timers"):
        logging.getLogger(noisy_logger).setLevel(logging.CRITICAL)
    _raise_open_file_limit()
    try:
        uvloop.run(run(job))
    except TrotlineError as error:
        die(error)


if __name__ == "__main__":
    main()
