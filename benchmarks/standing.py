"""Fetches a million pages in a standing crawl, and measures the worker while they wait on its schedule.

uv run python -m benchmarks.standing
"""

import argparse
import asyncio
import contextlib
import sys
import tempfile
import time
from pathlib import Path

import trotline
from benchmarks import web
from benchmarks.processes import Broker, PeakMemory, Worker
from trotline.service.disk import used_bytes

_SETTLE_SECONDS = 15
_IDLE_SECONDS = 45


async def _fetch_all(address: str, seeds: list[str], pages: int) -> None:
    async with trotline.Client(address) as client:
        await client.seed(seeds, max_pages=0, max_depth=0, sitemaps=False, revisit="30d")
        fetched = 0
        while fetched < pages:
            await asyncio.sleep(10)
            fetched = sum(status["fetched"] for status in await client.status())
            print(f"{fetched:,} fetched", file=sys.stderr)


def _describe_idle(worker: Worker, memory: PeakMemory) -> str:
    time.sleep(_SETTLE_SECONDS)
    before = worker.cpu_seconds()
    time.sleep(_IDLE_SECONDS)
    share = (worker.cpu_seconds() - before) / _IDLE_SECONDS
    return f"{share:.1%} of a core, {memory.take()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=1_000_000)
    parser.add_argument("--sites", type=int, default=1000)
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        address = stack.enter_context(Broker(folder / "kafka"))
        sites = stack.enter_context(web.serve(folder, options.sites, links=1, slowest=0))
        pages_per_site = options.pages // options.sites
        pages = pages_per_site * options.sites
        worker = stack.enter_context(Worker(folder / "worker", address, "--floor=0", "--delay=0"))
        memory = PeakMemory(worker)
        asyncio.run(_fetch_all(address, sites.text_indexes(pages_per_site - 1), pages))
        print(f"fetching {pages:,} pages of {options.sites:,} sites: {memory.take()}")
        print(f"idle: {_describe_idle(worker, memory)}")
        print(f"disk: {used_bytes(worker.home) / 1e6:.0f} MB for the worker")

        worker.kill_all()
        worker.start()
        print(f"idle after kill -9: {_describe_idle(worker, memory)}")


if __name__ == "__main__":
    main()
