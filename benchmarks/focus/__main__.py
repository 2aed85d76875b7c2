"""Runs focused crawls on a real broker and worker, over HTTP, and scores the order in the server's log.

    uv run python -m benchmarks.focus TASKS.json

A task has R relevant pages and a budget of 2R fetches. Its site is a file beside TASKS.json, or a Debian
package, which is downloaded into --cache. docs/measurements.md says more.
"""

import argparse
import asyncio
import contextlib
import secrets
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.focus import tasks
from benchmarks.focus.chart import Curves, chart
from benchmarks.focus.mixed_web import mixed_webs
from benchmarks.focus.server import NETWORK, Server
from benchmarks.focus.tasks import PageAddress, Task
from benchmarks.processes import Broker, Worker
from trotline import Client

_DEFAULT_ROWS = ("tasks", "two-keywords", "held-out", "mixed-web", "real-urls")
# How many of each task's keywords a row keeps. None, as for any row that is not listed, keeps them all.
_KEYWORDS_KEPT = {"two-keywords": 2, "described": 0, "two-keywords-described": 2, "tasks-described": None}
_ROWS_WITH_PEER = ("held-out", "real-urls")
_CURVE_STEPS = 40

# Crawls a task from these seed URLs.
Crawler = Callable[[Task, list[str]], Awaitable[None]]


@dataclass
class Result:
    # The recall at even steps, from no fetches to the whole budget.
    curve: list[float]
    share_on_spam_sites: float
    seconds: float


async def _crawl_with_trotline(client: Client, scorer: str, task: Task, seeds: list[str]) -> None:
    name = secrets.token_hex(4)
    await client.seed(
        seeds,
        crawl=name,
        meta={},
        scope="any",
        include=[f"http://{NETWORK}*"],
        text="none",
        about=task.keywords,
        describe=task.description,
        scorer=scorer,
        max_pages=task.budget,
        max_depth=0,
    )
    await client.wait(name)


async def _crawl_with_crawl4ai(python: Path, task: Task, seeds: list[str]) -> None:
    script = Path(__file__).with_name("peer_crawl4ai.py")
    peer = await asyncio.create_subprocess_exec(
        python.absolute(), "-P", script, seeds[0], str(task.budget), *task.keywords
    )
    if await peer.wait():
        raise RuntimeError("the peer has failed")


def _score(task: Task, requests: list[PageAddress], seconds: float) -> Result:
    fetched = list(dict.fromkeys(requests))[: task.budget]
    curve = []
    for step in range(_CURVE_STEPS + 1):
        fetches = task.budget * step // _CURVE_STEPS
        found = task.relevant.intersection(fetched[:fetches])
        curve.append(len(found) / len(task.relevant))
    share_on_spam_sites = fmean(page.site in task.spam_sites for page in fetched)
    return Result(curve, share_on_spam_sites, seconds)


async def _run_task(task: Task, crawler: Crawler, server: Server) -> Result:
    server.serve(task.sites)
    seeds = [server.origin(seed.site) + seed.path for seed in task.seeds]
    began = time.monotonic()
    await crawler(task, seeds)
    return _score(task, server.log, time.monotonic() - began)


def _tasks_of(row: str, options: argparse.Namespace, server: Server) -> Iterator[Task]:
    if row == "mixed-web":
        yield from mixed_webs(tasks.load(options.tasks, options.cache, site="schools"), server.origin)
        return
    file = tasks.TESTBED if row == "held-out" else options.tasks
    for task in tasks.load(file, options.cache, real_urls=row == "real-urls"):
        if (row == "held-out" and not task.is_held_out) or task.name not in (options.only or [task.name]):
            continue
        keywords = task.keywords[: _KEYWORDS_KEPT.get(row)]
        description = task.description if row.endswith("described") else ""
        yield replace(task, keywords=keywords, description=description)


def _mean_curve(results: dict[str, Result]) -> list[float]:
    curves = [result.curve for result in results.values()]
    return [fmean(recalls) for recalls in zip(*curves, strict=True)]


def _print_results(row: str, crawler_name: str, results: dict[str, Result]) -> None:
    summary = f"{row}, {crawler_name}: recall {_mean_curve(results)[-1]:.3f}"
    if row == "mixed-web":
        wasted = fmean(result.share_on_spam_sites for result in results.values())
        summary += f", {wasted:.1%} on bad sites"
    seconds = fmean(result.seconds for result in results.values())
    print(f"{summary}, {seconds:.0f} s a task")
    recalls = [f"{name} {result.curve[-1]:.2f}" for name, result in results.items()]
    print("   ", "; ".join(recalls), flush=True)


async def _measure(options: argparse.Namespace, broker: str) -> dict[str, Curves]:
    """Prints the figures, and returns the curves of each row."""
    panels: dict[str, Curves] = {}
    async with Server() as server, Client(broker) as client:
        for row in options.rows:
            crawlers: dict[str, Crawler] = {
                scorer: partial(_crawl_with_trotline, client, scorer) for scorer in options.scorers
            }
            if options.crawl4ai and row in _ROWS_WITH_PEER:
                crawlers["Crawl4AI"] = partial(_crawl_with_crawl4ai, options.crawl4ai)
            panels[row] = {}
            for name, crawler in crawlers.items():
                results = {}
                for task in _tasks_of(row, options, server):
                    results[task.name] = await _run_task(task, crawler, server)
                _print_results(row, name, results)
                panels[row][name] = _mean_curve(results)
    return panels


def main() -> None:
    rows = sorted({*_DEFAULT_ROWS, *_KEYWORDS_KEPT})
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--rows", nargs="+", choices=rows, default=_DEFAULT_ROWS)
    parser.add_argument("--scorers", nargs="+", default=["learning", "classless", "formula"])
    parser.add_argument("--only", nargs="+", metavar="TASK")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--paced", action="store_true", help="at the default gears, not with no delay")
    parser.add_argument("--crawl4ai", type=Path, help="a Python that has it, for held-out and real-urls")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "trotline-focus")
    parser.add_argument("--chart", type=Path, help="write the curves to this SVG file")
    options = parser.parse_args()
    pace = () if options.paced else ("--delay=0", "--floor=0")
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        broker = stack.enter_context(Broker(Path(folder, "broker")))
        for number in range(options.workers):
            stack.enter_context(Worker(Path(folder, f"worker-{number}"), broker, *pace))
        panels = asyncio.run(_measure(options, broker))
    if options.chart:
        options.chart.write_text(chart(panels))


if __name__ == "__main__":
    main()
