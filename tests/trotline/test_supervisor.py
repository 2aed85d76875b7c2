"""The supervisor ends when it is told to."""

import asyncio
from types import SimpleNamespace

from trotline.schemas.access import Access
from trotline.schemas.options import OperatorOptions
from trotline.service import supervisor
from trotline.service.home import Home
from trotline.streams.kafka.address import Address


def test_a_cancellation_that_meets_a_heartbeat_is_not_lost(tmp_path, monkeypatch):
    """Ctrl-C cancels it only once. This worker has many heartbeats waiting to be read."""
    heartbeat = supervisor.READY.decode().strip()
    # It reads its job first. Otherwise `cat` would echo that, as a heartbeat which says that it is not ready.
    script = f"read job; yes {heartbeat} | head -n 10000; cat"
    monkeypatch.setattr(supervisor, "_WORKER_COMMAND", ("sh", "-c", script))

    async def check_clock():
        pass

    async def is_ended_by_one_cancellation():
        cluster = SimpleNamespace(id="cluster-id", address=Address("127.0.0.1:1"), check_clock=check_clock)
        home = Home(tmp_path)
        home.create()
        async with supervisor.Supervisor(home, cluster, OperatorOptions(), Access(), print) as workers:
            running = asyncio.create_task(workers.run())
            while not workers.ready:
                await asyncio.sleep(0.01)
            running.cancel()
            await asyncio.wait([running], timeout=5)
            return running.done()

    assert asyncio.run(is_ended_by_one_cancellation())
