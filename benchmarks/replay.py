"""Crawls 100,000 small pages with no delay, and then times `replay`, `why` and `audit` on that crawl.

uv run python -m benchmarks.replay
"""

import argparse
import asyncio
import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import orjson
import psutil

import trotline
from benchmarks import web
from benchmarks.processes import Broker, Worker


def _timed(address: str, *arguments: str) -> tuple[Any, float, float]:
    """The command's JSON, its seconds, and the peak RSS of its largest process in MB."""
    command, began, peak = (
        [sys.executable, "-m", "trotline", *arguments, "--json", f"--broker={address}"],
        time.monotonic(),
        0,
    )
    with (
        tempfile.TemporaryFile() as out,
        psutil.Popen(command, stdout=out, stderr=subprocess.DEVNULL) as process,
    ):
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, *(each.memory_info().rss for each in (process, *process.children())))
            time.sleep(0.1)
        out.seek(0)
        return orjson.loads(out.read()), time.monotonic() - began, peak / 1e6


async def _crawl(address: str, urls: list[str]) -> dict[str, Any]:
    async with trotline.Client(address) as client:
        await client.seed(urls, max_pages=0, max_depth=0)
        return await client.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--sites", type=int, default=200)
    parser.add_argument("--delay", type=float, default=0)
    given = parser.parse_args()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        address = stack.enter_context(Broker(folder / "kafka"))
        sites = stack.enter_context(web.serve(folder, given.sites, links=5, slowest=0))
        last = sites.close_at(given.pages // given.sites) - 1
        with Worker(folder / "worker", address, f"--delay={given.delay}", "--floor=0"):
            crawl = asyncio.run(_crawl(address, [sites.url(site) for site in range(given.sites)]))
        print(f"crawl: {crawl['records']:,} pages in {crawl['seconds']:.0f} s")
        facts, seconds, megabytes = _timed(address, "replay")
        print(f"replay: {facts['result']}, {facts['decisions']:,} decisions in {seconds:.1f} s", end=", ")
        print(f"{crawl['seconds'] / seconds:.1f} times as fast, {megabytes:.0f} MB a process")
        print(f"journal: {facts['journal_bytes'] / crawl['records']:,.0f} bytes a page, before compression")
        for url in (sites.url(7, last), sites.url(7, last + 9)):
            facts, seconds, _ = _timed(address, "why", url)
            print(f"why: {facts['state']} in {seconds:.1f} s")
        facts, seconds, megabytes = _timed(address, "audit")
        counts = f"{facts['requests']:,} requests ({len(sites.read_log()):,} in the server's log)"
        print(f"audit: {counts}, {facts['violations']} violations, in {seconds:.1f} s and {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
