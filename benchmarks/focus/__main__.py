"""Runs focused crawls on a real broker and worker, over HTTP, and scores the order in the server's log.

    uv run python -m benchmarks.focus TASKS.json

A task has R relevant pages and a budget of 2R fetches. Its site is a file beside TASKS.json, or a Debian
package, which is downloaded into --cache. docs/focus.md says more.
"""

import argparse
import asyncio
import contextlib
import secrets
import tempfile
import time
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, cast

from benchmarks.focus import tasks
from benchmarks.focus.chart import Curves, chart
from benchmarks.focus.mixed_web import mixed_web
from benchmarks.focus.server import Server
from benchmarks.focus.tasks import Challenge, Site
from benchmarks.processes import Broker, Worker
from trotline import Client

_ROWS = ("tasks", "two-keywords", "new-tasks", "mixed-web", "real-urls")
_KEYWORDS_KEPT = {"two-keywords": 2, "described": 0, "two-keywords-described": 2, "tasks-described": None}
_LAYOUTS, _CURVE_STEPS = 5, 40


class Result(NamedTuple):
    curve: list[float]
    on_bad_sites: float
    seconds: float


def _result(challenge: Challenge, log: list[tuple[int, str]], seconds: float) -> Result:
    order = list(dict.fromkeys(log))[: challenge.budget]
    found = [0, *accumulate(int(each in challenge.relevant) for each in order)]
    places = (min(challenge.budget * step // _CURVE_STEPS, len(order)) for step in range(_CURVE_STEPS + 1))
    curve = [found[place] / len(challenge.relevant) for place in places]
    return Result(curve, fmean(site in challenge.bad_sites for site, _ in order), seconds)


async def _crawl(client: Client, server: Server, challenge: Challenge, scorer: str) -> Result:
    """`scorer` is one of ours, or the path of the peer's Python."""
    server.serve(challenge.sites)
    seeds, began = [server.origin(site) + path for site, path in challenge.seeds], time.monotonic()
    if "/" in scorer:
        script = Path(__file__).with_name("peer_crawl4ai.py")
        peer = await asyncio.create_subprocess_exec(
            scorer, "-P", script, seeds[0], str(challenge.budget), *challenge.keywords
        )
        if await peer.wait():
            raise RuntimeError("the peer has failed")
    else:
        name = secrets.token_hex(4)
        topic = {"about": challenge.keywords, "describe": challenge.description, "scorer": scorer}
        limits = {"max_pages": challenge.budget, "max_depth": 0, "include": ["http://127.30.0.*"]}
        await client.seed(seeds, crawl=name, meta={}, scope="any", text="none", **topic, **limits)
        await client.wait(name)
    return _result(challenge, server.log, time.monotonic() - began)


def _challenges(row: str, given: argparse.Namespace, server: Server) -> Iterator[Challenge]:
    file = Path(__file__).with_name("new_tasks.json") if row == "new-tasks" else given.tasks
    listed = tasks.load(file, given.cache, real_urls=row == "real-urls")
    if row == "mixed-web":
        for layout in range(_LAYOUTS):
            task = listed[layout % 3]  # the encyclopedia's
            site = cast(Site, task.sites[0])
            yield mixed_web(task, list(site.addresses.values()), layout, server.origin)
        return
    for each in listed:
        description = each.description if row.endswith("described") else ""
        yield each._replace(keywords=each.keywords[: _KEYWORDS_KEPT.get(row)], description=description)


async def _measure(given: argparse.Namespace, broker: str) -> dict[str, Curves]:
    panels: dict[str, Curves] = {}
    async with Server() as server, Client(broker) as client:
        for row in given.rows:
            scorers = {scorer: scorer for scorer in given.scorers}
            if given.crawl4ai and row == "real-urls":
                scorers["Crawl4AI"] = str(given.crawl4ai.absolute())
            for name, scorer in scorers.items():
                results = {
                    challenge.name: await _crawl(client, server, challenge, scorer)
                    for challenge in _challenges(row, given, server)
                }
                curves, wasted, seconds = zip(*results.values(), strict=True)
                curve = panels.setdefault(row, {})[name] = list(map(fmean, zip(*curves, strict=True)))
                on_bait = f", {fmean(wasted):.1%} on bad sites" * (row == "mixed-web")
                print(f"{row}, {name}: recall {curve[-1]:.3f}{on_bait}, {fmean(seconds):.0f} s a task")
                each_task = (f"{task} {result.curve[-1]:.2f}" for task, result in results.items())
                print("   ", "; ".join(each_task), flush=True)
    return panels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--rows", nargs="+", choices=sorted({*_ROWS, *_KEYWORDS_KEPT}), default=_ROWS)
    parser.add_argument("--scorers", nargs="+", default=["learning", "classless", "formula"])
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--paced", action="store_true", help="at the default gears, not with no delay")
    parser.add_argument("--crawl4ai", type=Path, help="a Python that has it, to run it on the row real-urls")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "trotline-focus")
    parser.add_argument("--chart", type=Path, help="write the curves to this SVG file")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as running:
        broker = running.enter_context(Broker(Path(folder, "broker")))
        for number in range(given.workers):
            pace = () if given.paced else ("--delay=0", "--floor=0")
            running.enter_context(Worker(Path(folder, f"worker-{number}"), broker, *pace))
        panels = asyncio.run(_measure(given, broker))
    if given.chart:
        given.chart.write_text(chart(panels))


if __name__ == "__main__":
    main()
