"""Queues a million URLs over ten thousand sites, then kills the worker, and then also wipes its state.

uv run python -m benchmarks.scale
"""

import argparse
import asyncio
import contextlib
import shutil
import sys
import tempfile
import time
from pathlib import Path

import trotline
from benchmarks import web
from benchmarks.processes import Broker, PeakMemory, Worker, until
from trotline.service.disk import used_bytes

# After a restart, memory is watched for this much more crawling.
_WATCH_SECONDS = 20


async def _fill_queue(address: str, sites: web.Web, urls: int) -> int:
    """Crawls until at least this many URLs are queued, and returns their number."""
    async with trotline.Client(address) as client:
        await client.seed(sites.front_pages(), max_pages=0, max_depth=0)
        while True:
            await asyncio.sleep(5)
            for status in await client.status():
                print(f"{status['queued']:,} queued, {status['fetched']:,} fetched", file=sys.stderr)
                if status["queued"] >= urls:
                    return int(status["queued"])


def _restart(worker: Worker, sites: web.Web, memory: PeakMemory, *, wipe: bool) -> str:
    worker.kill_all()
    if wipe:
        shutil.rmtree(worker.home / "workers")
    began = time.time()
    worker.start()
    # The server may still be reading the dead worker's requests.
    time.sleep(0.5)
    earlier_hits = len(sites.hits())
    until(lambda: len(sites.hits()) > earlier_hits, 600, "a request")
    first_hit = sites.hits()[earlier_hits]
    time.sleep(_WATCH_SECONDS)
    return f"first request after {first_hit.at - began:.1f} s, {memory.take()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=1_000_000)
    parser.add_argument("--sites", type=int, default=10_000)
    options = parser.parse_args()
    # The front pages alone link to enough URLs.
    links_per_page = options.urls // options.sites + 1
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        address = stack.enter_context(Broker(folder / "kafka"))
        sites = stack.enter_context(web.serve(folder, options.sites, links=links_per_page, slowest=0))
        worker = stack.enter_context(Worker(folder / "worker", address))
        memory = PeakMemory(worker)
        queued = asyncio.run(_fill_queue(address, sites, options.urls))
        print(f"{queued:,} URLs queued over {options.sites:,} sites: {memory.take()}")
        worker_megabytes = used_bytes(worker.home) / 1e6
        kafka_megabytes = used_bytes(folder / "kafka") / 1e6
        print(f"disk: {worker_megabytes:.0f} MB for the worker, {kafka_megabytes:.0f} MB for Kafka")
        print(f"restart after kill -9: {_restart(worker, sites, memory, wipe=False)}")
        print(f"rebuild from Kafka: {_restart(worker, sites, memory, wipe=True)}")


if __name__ == "__main__":
    main()
