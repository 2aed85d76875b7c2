"""Measures the time and the peak memory of writing a table of made-up items in each format.

    uv run python -m benchmarks.outputs

Each format is written by a process of its own, from one record for each item.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import orjson

from trotline.cli.terminal.output import Terminal
from trotline.files.output_paths import Destination
from trotline.files.outputs import open_records
from trotline.files.rows import Selection
from trotline.schemas.wire import digest

_ENDINGS = (".jsonl", ".csv", ".parquet", ".xlsx")
_RSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


def _records(count: int) -> Iterator[bytes]:
    for number in range(count):
        item = {"title": f"黄铜罗盘 {digest(number)}", "price": number / 4, "sku": f"{number:08}"}
        record = {
            "id": digest(number),
            "url": f"https://shop.example/item/{number}",
            "fetched_at": "2026-12-25T08:00:00.120Z",
            "schema": "shop@1",
            "items": [item],
        }
        yield orjson.dumps(record)


def _write(path: Path, count: int) -> tuple[float, float]:
    """Returns the seconds, and the process's peak memory in MB."""
    started_at = time.monotonic()
    with open_records(Destination(path), Selection(items=True), Terminal()) as output:
        output.write(_records(count))
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT_BYTES
    return time.monotonic() - started_at, peak_bytes / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 1_000_000])
    options = parser.parse_args()
    for ending in _ENDINGS:
        for count in options.rows:
            with (
                tempfile.TemporaryDirectory() as folder,
                ProcessPoolExecutor(1, get_context("spawn")) as pool,
            ):
                seconds, megabytes = pool.submit(_write, Path(folder, f"items{ending}"), count).result()
            print(f"{ending:<9}{count:>10,} rows {seconds:6.1f} s {megabytes:5.0f} MB", flush=True)


if __name__ == "__main__":
    main()
