"""Runs the production scheduler on every task of the testbed, with no broker, and prints its recall.

    uv run python -m benchmarks.focus.testbed TASKS.json --rows terms classless

TASKS.json has the tasks on the encyclopedia, and a few more. The first run reads the pages, and is slow.
"""

import argparse
import math
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from unittest import mock
from urllib.parse import unquote

from benchmarks.focus import tasks
from benchmarks.focus.mixed_web import mixed_webs
from benchmarks.focus.readings import Readings
from benchmarks.focus.tasks import PageAddress, Task
from tests.support import driver
from trotline.agents.coordinator import coordinator
from trotline.agents.reader.embedder import Embedder
from trotline.agents.web.urls import split
from trotline.schemas.control import CURRENT_SCORING

_ROWS = ("terms", "classless", "sentence", "mixed-web")
_ENCYCLOPEDIA = "schools"
_NETWORK = "127.30.0."


class Job(NamedTuple):
    row: str
    file: Path
    site: str
    cache: Path
    scoring: int
    embedding_model: str


class Result(NamedTuple):
    task: str
    site: str
    is_held_out: bool
    relevant: int
    recall: float
    share_on_spam_sites: float
    cpu_seconds: float


def origin(site: int) -> str:
    return f"http://{_NETWORK}{site + 1}"


def _address_of(url: str) -> PageAddress:
    parts = split(url)
    return PageAddress(int(parts.host.removeprefix(_NETWORK)) - 1, parts.path)


def _options_of(row: str, task: Task) -> dict[str, Any]:
    options: dict[str, Any] = {"max_pages": task.budget, "max_depth": 0, "text": "none", "sitemaps": False}
    options |= {"scope": "any", "include": [f"http://{_NETWORK}*"]}
    options |= {"describe": task.description} if row == "sentence" else {"about": task.keywords}
    return options | {"scorer": "classless" if row == "classless" else "learning"}


def crawl(row: str, task: Task, readings: Readings) -> Result:
    def page_at(url: str) -> str | None:
        site, path = _address_of(url)
        return task.sites[site](path)

    began = time.process_time()
    seeds = [origin(seed.site) + seed.path for seed in task.seeds]
    with (
        mock.patch.object(driver, "read_documents", readings.read_documents),
        mock.patch.object(driver, "_read_documents_once", readings.read_documents),
    ):
        # Sites compete for the budget only if they are paced.
        run: Any = driver.Driver(page_at, partitions=8 if len(task.sites) > 1 else 1, allow_private=True)
        run.seed(*seeds, **_options_of(row, task)).run()
    addresses = [_address_of(url) for url in dict.fromkeys(run.requested)][: task.budget]
    found = task.relevant.intersection(PageAddress(site, unquote(path)) for site, path in addresses)
    spam_share = fmean(address.site in task.spam_sites for address in addresses)
    relevant = len(task.relevant)
    recall = len(found) / relevant
    cpu_seconds = time.process_time() - began
    return Result(task.name, task.site_name, task.is_held_out, relevant, recall, spam_share, cpu_seconds)


@cache
def _embedder(model: str) -> Embedder | None:
    return Embedder(model) if model else None


def _run(job: Job) -> list[Result]:
    loaded = tasks.load(job.file, job.cache, site=job.site)
    if job.row == "mixed-web":
        loaded = list(mixed_webs(loaded, origin))
    readings = Readings(job.cache, _embedder(job.embedding_model))
    with mock.patch.object(coordinator, "CURRENT_SCORING", job.scoring):
        return [crawl(job.row, task, readings) for task in loaded]


def _jobs(row: str, options: argparse.Namespace) -> Iterator[Job]:
    for file in (options.tasks, tasks.TESTBED):
        for name, site in tasks.read_task_file(file).sites.items():
            if row == "mixed-web":
                is_wanted = name == _ENCYCLOPEDIA
            else:
                is_wanted = options.sites == "all" or site.is_held_out == (options.sites == "held-out")
            if is_wanted:
                yield Job(row, file, name, options.cache, options.scoring, options.embedding_model)


def _print(title: str, results: list[Result], *, with_tasks: bool) -> None:
    if not results:
        return
    recalls = sorted(result.recall for result in results)
    worst_tenth = fmean(recalls[: math.ceil(len(recalls) / 10)])
    sites = len({result.site for result in results})
    line = f"{title}: mean {fmean(recalls):.3f}, worst tenth {worst_tenth:.3f}"
    cpu_seconds = sum(result.cpu_seconds for result in results)
    line += f" ({len(results)} tasks on {sites} sites, {cpu_seconds:.0f} s of CPU)"
    if any(result.share_on_spam_sites for result in results):
        line += f", {fmean(result.share_on_spam_sites for result in results):.1%} on spam"
    print(line, flush=True)
    if with_tasks:
        print("   ", "; ".join(f"{each.task} ({each.relevant}) {each.recall:.2f}" for each in results))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--rows", nargs="+", choices=_ROWS, default=_ROWS)
    parser.add_argument("--sites", choices=("tuning", "held-out", "all"), default="all")
    parser.add_argument(
        "--scoring", type=int, default=CURRENT_SCORING, help="1 is the first release's weights"
    )
    parser.add_argument("--embedding-model", default="", help="compare meanings too, in the row sentence")
    parser.add_argument("--each", action="store_true", help="print each task's recall too")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "trotline-focus")
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for row in options.rows:
            results = [result for some in pool.map(_run, _jobs(row, options)) for result in some]
            for is_held_out, sites in ((False, "tuning sites"), (True, "held-out sites")):
                chosen = [result for result in results if result.is_held_out == is_held_out]
                _print(f"{row}, {sites}", chosen, with_tasks=options.each)


if __name__ == "__main__":
    main()
