"""The supervisor ends when it is told to, and its workers hold their lock."""

import asyncio
from types import SimpleNamespace

from trotline.schemas.access import Access
from trotline.schemas.options import OperatorOptions
from trotline.service import supervisor, worker_process
from trotline.service.home import Home
from trotline.streams.kafka.address import Address
from trotline.streams.local.locks import is_locked


def new_supervisor(home, **options):
    async def check_clock():
        pass

    cluster = SimpleNamespace(id="cluster-id", address=Address("127.0.0.1:1"), check_clock=check_clock)
    return supervisor.Supervisor(home, cluster, OperatorOptions(), Access(), print, **options)


async def run_until_ready(workers):
    running = asyncio.create_task(workers.run())
    while not workers.ready:
        await asyncio.sleep(0.01)
    return running


def test_a_cancellation_that_meets_a_heartbeat_is_not_lost(tmp_path, monkeypatch):
    """Ctrl-C cancels it only once. This worker has many heartbeats waiting to be read."""
    heartbeat = worker_process.READY.decode().strip()
    # It reads its job first. Otherwise `cat` would echo that, as a heartbeat which says that it is not ready.
    script = f"read job; yes {heartbeat} | head -n 10000; cat"
    monkeypatch.setattr(worker_process, "_COMMAND", ("sh", "-c", script))

    async def is_ended_by_one_cancellation():
        home = Home(tmp_path)
        home.create()
        async with new_supervisor(home) as workers:
            running = await run_until_ready(workers)
            running.cancel()
            await asyncio.wait([running], timeout=5)
            return running.done()

    assert asyncio.run(is_ended_by_one_cancellation())


def test_a_worker_that_was_started_early_holds_the_state_lock_from_its_job_to_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(worker_process, "_COMMAND", ("sh", "-c", "read job; echo ready; cat"))
    home = Home(tmp_path)
    home.create()
    state_lock = home.workers("trotline") / worker_process.STATE_LOCK

    async def run_and_stop(early):
        async with new_supervisor(home, early_worker=early) as workers:
            running = await run_until_ready(workers)
            # A supervisor that is killed loses its own file in the same way.
            early.state_lock.close()
            assert is_locked(state_lock)
            running.cancel()

    with worker_process.early_worker(home, "trotline") as early:
        assert not is_locked(state_lock)
        asyncio.run(run_and_stop(early))
        assert not is_locked(state_lock)
