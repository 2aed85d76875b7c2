"""Runs a heavy job on a real broker and worker, and measures what becomes of the work beside it.

    uv run python -m benchmarks.fairness

Each row has a broker and a worker of its own.
"""

import argparse
import asyncio
import contextlib
import math
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmarks.fairness.server import SMALL_SITE_PAGES, Sites, serve
from benchmarks.processes import Broker, PeakMemory, Worker
from trotline import Client
from trotline.streams.kafka.address import Address
from trotline.streams.kafka.cluster import Cluster
from trotline.streams.topics import Topic

_NO_DELAY = ("--delay=0", "--floor=0")
_INTERVAL_SECONDS = 2
_PACED = (f"--delay={_INTERVAL_SECONDS}", f"--floor={_INTERVAL_SECONDS}")
_PACED_SECONDS = 60
_NO_LIMITS: dict[str, Any] = {"max_pages": 0, "max_depth": 0, "sitemaps": False}
_POLL_SECONDS = 0.05
_TIMEOUT_SECONDS = 120
# A small crawl is run again and again for this long, since the heavy job's worst moment is not known.
_BESIDE_SECONDS = 10


@dataclass
class Bench:
    broker: str
    client: Client
    sites: Sites
    scale: float
    small_crawls: int = 0

    def urls(self, kind: str, count: int) -> list[str]:
        return [self.sites.url(kind, number) for number in range(math.ceil(count * self.scale))]

    async def until_requested(self, kind: str, requests: int) -> None:
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            while len(self.sites.hits(kind)) < requests:
                await asyncio.sleep(_POLL_SECONDS)

    async def time_small_crawl(self, kind: str) -> float:
        self.small_crawls += 1
        name = f"small-{self.small_crawls}"
        began = time.monotonic()
        await self.client.seed(self.sites.url(kind, self.small_crawls), crawl=name, **_NO_LIMITS)
        status = await self.client.wait(name)
        seconds = time.monotonic() - began
        if status["records"] != (SMALL_SITE_PAGES if kind == "small" else 1):
            raise RuntimeError(f"a small crawl has lost pages: {status}")
        return seconds


async def _beside(bench: Bench, heavy_kind: str, count: int, small_kind: str = "small") -> str:
    # The first crawl warms the worker up.
    await bench.time_small_crawl(small_kind)
    alone = statistics.median([await bench.time_small_crawl(small_kind) for _ in range(3)])

    await bench.client.seed(bench.urls(heavy_kind, count), crawl="heavy", **_NO_LIMITS)
    await bench.until_requested(heavy_kind, 1)
    began = time.monotonic()
    times: list[float] = []
    while time.monotonic() - began < _BESIDE_SECONDS:
        times.append(await bench.time_small_crawl(small_kind))
    return f"a small crawl takes {alone:.1f} s alone, and beside them {max(times):.1f} s at worst"


async def _paced(bench: Bench) -> str:
    urls = bench.urls("endless", 2000)
    await bench.client.seed(urls, crawl="heavy", **_NO_LIMITS)
    await asyncio.sleep(_PACED_SECONDS)
    times_by_host = defaultdict(list)
    for hit in bench.sites.hits("endless"):
        times_by_host[hit.host].append(hit.at)

    # A wait that is still going on counts too, or a site that is never served again would not show.
    now = time.time()
    waits: list[float] = []
    for times in times_by_host.values():
        waits += [later - earlier - _INTERVAL_SECONDS for earlier, later in pairwise([*times, now])]
    waits += [_PACED_SECONDS] * (len(urls) - len(times_by_host))
    percentiles = statistics.quantiles(waits, n=100)
    return f"a site waits {percentiles[49]:.1f} s in the median, and {percentiles[98]:.1f} s at 99%"


async def _seeds(bench: Bench) -> str:
    urls = bench.urls("endless", 200_000)
    called_at = time.time()
    await bench.client.seed(urls, crawl="heavy", **_NO_LIMITS)
    began = await _first_seed_at(bench.broker)
    taken_in = 0
    while taken_in < len(urls) and time.time() - began < _TIMEOUT_SECONDS:
        await asyncio.sleep(1)
        taken_in = sum(status["queued"] + status["pages"] for status in await bench.client.status())
    hits = bench.sites.hits("endless")
    first = f"the first request after {hits[0].at - began:.1f} s" if hits else "no request"
    pages = sum(hit.path != "/robots.txt" for hit in hits)
    taken_in = min(taken_in, len(urls))
    return (
        f"the client checks the list for {began - called_at:.1f} s; from the first seed, {first}; "
        f"{taken_in:,} taken in and {pages:,} requested after {time.time() - began:.0f} s"
    )


async def _first_seed_at(broker: str) -> float:
    async with Cluster(Address(broker), layout=None) as cluster:
        ends = await cluster.ends(Topic.SEEDS)
        partition = max(ends, key=ends.__getitem__)
        first = await cluster.first_between(Topic.SEEDS, partition, 0, ends[partition])
    assert first
    return first.published_at


async def _records(bench: Bench) -> str:
    async def time_reading(name: str) -> float:
        began = time.monotonic()
        records = [record async for record in bench.client.records(name)]
        if len(records) != SMALL_SITE_PAGES:
            raise RuntimeError(f"{name} has {len(records)} records")
        return time.monotonic() - began

    await bench.time_small_crawl("small")
    alone = await time_reading("small-1")
    await bench.client.seed(bench.urls("megabyte", 200), crawl="heavy", **_NO_LIMITS)
    await bench.client.wait("heavy")
    await bench.time_small_crawl("small")
    slowest = max(await time_reading("small-1"), await time_reading("small-2"))
    return f"a small crawl's records take {alone:.2f} s alone, and {slowest:.2f} s among the others"


_ROWS: dict[str, Callable[[Bench], Awaitable[str]]] = {
    "seeds": _seeds,
    "sitemaps": partial(_beside, heavy_kind="sitemap", count=4),
    "huge-pages": partial(_beside, heavy_kind="huge", count=30),
    "hanging": partial(_beside, heavy_kind="hang", count=200),
    "dripping": partial(_beside, heavy_kind="drip", count=16, small_kind="megabyte"),
    "paced": _paced,
    "records": _records,
}


async def _measure(row: str, broker: str, sites: Sites, scale: float) -> str:
    async with Client(broker) as client:
        return await _ROWS[row](Bench(broker, client, sites, scale))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", nargs="+", choices=_ROWS, default=list(_ROWS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of each heavy job")
    options = parser.parse_args()
    for row in options.rows:
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            broker = stack.enter_context(Broker(folder / "broker"))
            sites = stack.enter_context(serve(folder))
            pace = _PACED if row in ("paced", "seeds") else _NO_DELAY
            memory = PeakMemory(stack.enter_context(Worker(folder / "worker", broker, *pace)))
            result = asyncio.run(_measure(row, broker, sites, options.scale))
            print(f"{row}: {result}; {memory.take()}", flush=True)


if __name__ == "__main__":
    main()
