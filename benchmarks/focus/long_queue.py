"""Measures a worker's CPU time for a page, with a short queue on its site and with a long one.

uv run python -m benchmarks.focus.long_queue
"""

import asyncio
import tempfile
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.focus.server import Server
from benchmarks.processes import Broker, Worker
from trotline import Client

_QUEUES, _PAGES, _LINKS_PER_INDEX, _LINKS_PER_PAGE = (2_000, 100_000), 1_000, 1_000, 20
_WORDS = [
    f"{first}{second}"
    for first in ("ba", "ce", "di", "fo", "gu", "ha")
    for second in ("lt", "rn", "sk", "mp")
]


def _page(queue: int, path: str) -> str:
    random = Random(path)
    if path.startswith("/index/"):
        start = int(path.removeprefix("/index/"))
        targets = list(range(start, start + _LINKS_PER_INDEX))
    else:
        targets = random.sample(range(queue), _LINKS_PER_PAGE)
    links = (f'<li><a href="/{n % 50}/{n}">{" ".join(Random(n).choices(_WORDS, k=3))}</a>' for n in targets)
    return (
        f"<title>{path}</title><p>{' and the '.join(random.choices(_WORDS, k=60))}.<ul>{''.join(links)}</ul>"
    )


async def _measure(broker: str, worker: Worker) -> None:
    async def crawl(name: str, seeds: list[str], pages: int) -> tuple[float, int]:
        before = sum(sum(each.cpu_times()[:2]) for each in worker.children())
        await client.seed(seeds, crawl=name, about=_WORDS[:2], max_pages=pages)
        queued = (await client.wait(name))["queued"]
        return sum(sum(each.cpu_times()[:2]) for each in worker.children()) - before, queued

    async with Server() as server, Client(broker) as client:
        for queue in _QUEUES:
            server.serve([partial(_page, queue)])
            indexes = [f"{server.origin(0)}/index/{start}" for start in range(0, queue, _LINKS_PER_INDEX)]
            _, queued = await crawl(str(queue), indexes, len(indexes))
            seconds, _ = await crawl(str(queue), indexes[:1], _PAGES)  # a seed reopens it with a fresh budget
            print(f"{queued:,} queued: {1000 * seconds / _PAGES:.1f} ms a page", flush=True)


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Broker(Path(folder, "broker")) as broker,
        Worker(Path(folder, "worker"), broker, "--delay=0", "--floor=0") as worker,
    ):
        asyncio.run(_measure(broker, worker))


if __name__ == "__main__":
    main()
