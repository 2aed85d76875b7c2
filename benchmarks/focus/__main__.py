"""Runs focused crawls on a real broker and worker, over HTTP, and scores the order in the server's log.

    uv run python -m benchmarks.focus TASKS.json

A task has R relevant pages and a budget of 2R fetches. Its site is a file beside TASKS.json, or a Debian
package, which is downloaded into --cache. docs/focus.md says more.
"""

import argparse
import asyncio
import contextlib
import tempfile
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

_ROWS = ("tasks", "two-keywords", "new-tasks", "mixed-web")
_LAYOUTS, _CURVE_STEPS = 5, 40


class Result(NamedTuple):
    curve: list[float]
    on_bad_sites: float


async def _crawl(client: Client, server: Server, challenge: Challenge, scorer: str, name: str) -> Result:
    server.serve(challenge.sites)
    seeds = [server.origin(site) + path for site, path in challenge.seeds]
    options = {"about": challenge.keywords, "scorer": scorer, "max_pages": challenge.budget, "max_depth": 0}
    await client.seed(
        seeds, crawl=name, meta={}, scope="any", include=["http://127.30.0.*"], text="none", **options
    )
    await client.wait(name)
    order = list(dict.fromkeys(server.log))[: challenge.budget]
    found = [0, *accumulate(int(each in challenge.relevant) for each in order)]
    places = (min(challenge.budget * step // _CURVE_STEPS, len(order)) for step in range(_CURVE_STEPS + 1))
    return Result(
        [found[place] / len(challenge.relevant) for place in places],
        fmean(site in challenge.bad_sites for site, _ in order),
    )


def _challenges(row: str, given: argparse.Namespace, server: Server) -> Iterator[Challenge]:
    listed = tasks.load(
        Path(__file__).with_name("new_tasks.json") if row == "new-tasks" else given.tasks, given.cache
    )
    if row == "mixed-web":
        for layout in range(_LAYOUTS):
            task = listed[layout % 3]  # the encyclopedia's
            site = cast(Site, task.sites[0])
            yield mixed_web(task, list(site.addresses.values()), layout, server.origin)
    else:
        yield from (
            each._replace(keywords=each.keywords[: 2 if row == "two-keywords" else None]) for each in listed
        )


async def _measure(given: argparse.Namespace, broker: str) -> dict[str, Curves]:
    panels: dict[str, Curves] = {}
    async with Server() as server, Client(broker) as client:
        for row in given.rows:
            for scorer in given.scorers:
                results = {
                    challenge.name: await _crawl(
                        client, server, challenge, scorer, f"{row} {scorer} {number}"
                    )
                    for number, challenge in enumerate(_challenges(row, given, server))
                }
                curve = list(map(fmean, zip(*(each.curve for each in results.values()), strict=True)))
                panels.setdefault(row, {})[scorer] = curve
                wasted = fmean(each.on_bad_sites for each in results.values())
                print(
                    f"{row}, {scorer}: recall {curve[-1]:.3f}"
                    + f", {wasted:.1%} on bad sites" * (row == "mixed-web")
                )
                print(
                    "   ",
                    "; ".join(f"{name} {each.curve[-1]:.2f}" for name, each in results.items()),
                    flush=True,
                )
    return panels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--rows", nargs="+", choices=_ROWS, default=_ROWS)
    parser.add_argument("--scorers", nargs="+", default=["learning", "classless", "formula"])
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--delay", type=float, default=0.0, help="seconds between a site's requests")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "trotline-focus")
    parser.add_argument("--chart", type=Path, help="write the curves to this SVG file")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as running:
        broker = running.enter_context(Broker(Path(folder, "broker")))
        for number in range(given.workers):
            pace = (f"--delay={given.delay}", f"--floor={given.delay}")
            running.enter_context(Worker(Path(folder, f"worker-{number}"), broker, *pace))
        panels = asyncio.run(_measure(given, broker))
    if given.chart:
        given.chart.write_text(chart(panels))


if __name__ == "__main__":
    main()
