"""Compares the CPU time of a page that answers 304 with that of the same page in full.

    uv run python -m benchmarks.refresh FOLDER

FOLDER holds HTML files, such as Python's manual. Its pages of 10 to 60 KB are served on many loopback sites,
crawled, and refreshed. The time is that of the worker, its parser and the broker, after a warm-up.
"""

import argparse
import asyncio
import contextlib
import tempfile
import threading
from collections.abc import Callable, Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import trotline
from benchmarks.processes import Broker, Worker, cpu_seconds

_PAGE_SIZES = range(10_000, 60_000)
_PAGES_PER_SITE = 50
_WARM_UP_SITES = 5


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_: object) -> None:
        pass


@contextlib.contextmanager
def _serve(folder: Path, number: int) -> Iterator[str]:
    host = f"127.30.0.{number + 1}"
    with ThreadingHTTPServer((host, 0), partial(_Handler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://{host}:{server.server_port}"
        server.shutdown()


async def _milliseconds_per_page(
    address: str, name: str, urls: list[str], used_seconds: Callable[[], float]
) -> tuple[float, float]:
    """Returns the cost in the first run, and in the second."""
    used = [used_seconds()]
    async with trotline.Client(address) as client:
        for _ in range(2):
            await client.seed(urls, crawl=name, scope="seeds", sitemaps=False, refresh=True)
            status = await client.wait(name)
            used.append(used_seconds())
    if status["records"] != len(urls) or status["run"] != 2:
        raise RuntimeError(f"expected two runs, and one record for each of {len(urls)} pages: {status}")
    return 1000 * (used[1] - used[0]) / len(urls), 1000 * (used[2] - used[1]) / len(urls)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sites", type=int, default=40)
    options = parser.parse_args()
    files = [file for file in sorted(options.folder.rglob("*.html")) if file.stat().st_size in _PAGE_SIZES]
    paths = [file.relative_to(options.folder).as_posix() for file in files[:_PAGES_PER_SITE]]
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sites = [stack.enter_context(_serve(options.folder, number)) for number in range(options.sites)]
        broker = Broker(folder / "kafka")
        address = stack.enter_context(broker)
        worker = stack.enter_context(Worker(folder / "worker", address, "--floor=0", "--delay=0"))

        def used_seconds() -> float:
            return worker.cpu_seconds() + cpu_seconds(broker.process())

        for name, crawled in ("warm-up", sites[:_WARM_UP_SITES]), ("measured", sites):
            urls = [f"{site}/{path}" for site in crawled for path in paths]
            full, unchanged = asyncio.run(_milliseconds_per_page(address, name, urls, used_seconds))
    print(
        f"{len(urls):,} pages: {full:.1f} ms in full, {unchanged:.1f} ms as a 304, or {unchanged / full:.2f}"
    )


if __name__ == "__main__":
    main()
